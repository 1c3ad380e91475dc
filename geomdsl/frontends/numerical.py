"""What the commands that compute with NumPy share."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from geomdsl.elaborate.modules import Loader
from geomdsl.extras import require
from geomdsl.frontends import options
from geomdsl.frontends.files import replacing


def prepare(extra: str, *modules: str) -> None:
    """To be called before NumPy is imported. `modules` are what is needed of the extra besides SciPy."""
    require(extra, "scipy", *modules)
    # The matrices are tiny, so a pool of BLAS threads only costs its start and competes with --jobs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _sources(script: str) -> Iterator[Path]:
    yield from Loader().load(options.script(script)).files()


def output(arguments: argparse.Namespace) -> AbstractContextManager[Path | None]:
    """Where to write --output, if it is given. It may be neither the script nor a file that this imports."""
    return replacing(arguments.output, _sources(arguments.script)) if arguments.output else nullcontext()
