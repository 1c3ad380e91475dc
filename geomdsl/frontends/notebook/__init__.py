"""`%load_ext geomdsl`: the `%%geo` cell, and `%geo NAME`, which hands a block to Python."""

from __future__ import annotations

import argparse
import io
import shlex
import time
from typing import Any

from geomdsl.checking.ahead import preload
from geomdsl.checking.results import Report
from geomdsl.checking.run import check_spaces
from geomdsl.checking.session import DEFAULT_TIMEOUT
from geomdsl.checking.statements import Options
from geomdsl.core.algebra import translated
from geomdsl.elaborate.modules import Space
from geomdsl.errors import GeomError, Source
from geomdsl.frontends import api, options, terminal
from geomdsl.frontends.cli import Parser
from geomdsl.frontends.notebook import markdown
from geomdsl.frontends.notebook.cells import Declarations
from geomdsl.frontends.report.entries import entries

_USAGE = "%%geo [BLOCK] [--timeout SECONDS] [--audit] [--plot EXPR] [--range NAME=FROM:TO] [--at …] [--set …]"


class CellError(GeomError):
    """The errors of a cell, which IPython shows with no traceback."""

    def __init__(self, errors: list[GeomError]) -> None:
        super().__init__(errors[0].message, errors[0].span, errors[0].hints)
        self.errors = errors

    def _render_traceback_(self) -> list[str]:
        return [str(error) for error in self.errors]


def _arguments(line: str) -> argparse.Namespace:
    parser = Parser(_USAGE, add_help=False)
    parser.add_argument("block", nargs="?")
    parser.add_argument("--timeout", type=float, default=DEFAULT_TIMEOUT)
    parser.add_argument("--audit", action="store_true")
    for option in ("--plot", "--range", "--at", "--set"):
        parser.add_argument(option, action="append", default=[])
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.quotes, words.escape = True, '"', ""  # γ' and \theta are names
    try:
        return parser.parse_args(list(words))
    except ValueError:
        parser.error("a quotation is not closed")


class Magics:
    def __init__(self) -> None:
        self._declarations = Declarations()
        self._cell: str | None = None
        self._runs = 0

    def notice(self, info: Any) -> None:
        """JupyterLab and VS Code say which cell is about to run."""
        self._cell = getattr(info, "cell_id", None)

    def geo(self, line: str, cell: str | None = None) -> api.Model | None:
        """Checks a cell of .geo text and keeps its declarations. As a line, gives a block to Python."""
        try:
            with translated():
                arguments = _arguments(line)
                if cell is not None:
                    self._run(cell, arguments)
                if cell is None or arguments.plot:
                    (space,) = self._declarations.spaces([self._declarations.key(arguments.block)])
                    if not arguments.plot:
                        return api.Model(space)
                    _plot(api.Model(space), arguments)
                return None
        except CellError:
            raise
        except GeomError as error:
            raise CellError([error]) from None

    def _run(self, text: str, arguments: argparse.Namespace) -> None:
        self._runs += 1
        source, start = Source(f"<cell {self._runs}>", text), time.monotonic()
        declarations, touched = self._declarations.after(source, self._cell, arguments.block)
        spaces = declarations.spaces(touched)
        report = check_spaces(
            spaces, Options(arguments.timeout, arguments.audit), lambda line: line.span.source is source
        )
        _show(spaces, report, source, time.monotonic() - start)
        if report.errors:
            raise CellError(report.errors)
        self._declarations = declarations.settled()


def _show(spaces: list[Space], report: Report, source: Source, seconds: float) -> None:
    from IPython.display import display

    parts = []
    for space in spaces:
        results = (r for r in report.results if (r.scope, r.file) == (space.name, source.name))
        parts.append(markdown.render(space.name, entries(space, results, declarations=False)))
    if typeset := "\n\n".join(filter(None, parts)):
        display({"text/markdown": typeset, "text/plain": terminal.render(report, seconds)}, raw=True)


def _plot(model: api.Model, arguments: argparse.Namespace) -> None:
    from IPython.display import Image, display

    figure = api.plot(
        model,
        *arguments.plot,
        ranges=options.ranges(arguments.range),
        at=options.numbers(arguments.at, "--at"),
        constants=options.numbers(arguments.set, "--set"),
    )
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=180)
    display(Image(picture.getvalue(), format="png", retina=True))


def load_ipython_extension(shell: Any) -> None:
    preload()
    magics = Magics()
    shell.events.register("pre_run_cell", magics.notice)

    def geo(line: str, cell: str | None = None) -> api.Model | None:
        return magics.geo(line, cell)

    geo.__doc__ = f"{Magics.geo.__doc__}\n\n{_USAGE}"
    shell.register_magic_function(geo, "line_cell")
