"""`geomdsl report`: a script with its verdicts, typeset."""

from __future__ import annotations

import argparse
import sys
from importlib import import_module
from pathlib import Path

from geomdsl.checking.run import check
from geomdsl.elaborate.modules import Loader
from geomdsl.errors import UsageError
from geomdsl.frontends import options, terminal
from geomdsl.frontends.files import replacing

_WRITERS = {".html": "web", ".htm": "web", ".tex": "tex"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("script", help="a .geo file, or the name of a library file")
    add("--output", "-o", required=True, metavar="FILE", help="an .html or .tex file")
    options.add_judging(parser)


def run(arguments: argparse.Namespace) -> int:
    """Exits as `check` does. A script with an error leaves no file."""
    from geomdsl.frontends.report.document import document

    writer = _WRITERS.get(Path(arguments.output).suffix.lower())
    if writer is None:
        raise UsageError(f"cannot write {arguments.output}", hints=["a report's name ends in .html or .tex"])
    module = Loader().load(arguments.script)
    with replacing(arguments.output, module.files()) as scratch:
        report = check([module.source], arguments.timeout, arguments.audit, None, arguments.accept_numerical)
        if report.errors:
            for error in report.errors[:-1]:
                print(error, file=sys.stderr)
            raise report.errors[-1]
        render = import_module(f"{__name__}.{writer}").render
        scratch.write_text(render(document(module, report)), encoding="utf-8")
    print(f"{arguments.output}: {terminal.summary(report)}")
    return report.exit_code
