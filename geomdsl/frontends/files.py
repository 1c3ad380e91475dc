"""Writing a command's output: whole or not at all, and never over one of its inputs."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from geomdsl.errors import UsageError


@contextmanager
def replacing(path: str | Path, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """A scratch path with the same name, which takes the place of `path` if the block succeeds.

    A path that cannot be written is refused on entry, so enter before any long computation.
    """
    target = Path(os.path.realpath(path))
    try:
        if target.exists():
            if not target.is_file():
                raise UsageError(f"cannot write {path}: it is not a regular file")
            if any(os.path.exists(source) and target.samefile(source) for source in inputs):
                raise UsageError(f"{path} is an input of this command", hints=["choose another output file"])
        with tempfile.TemporaryDirectory(prefix=".geomdsl-", dir=target.parent) as folder:
            scratch = Path(folder, Path(path).name)
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror or error}") from error
