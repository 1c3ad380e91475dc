"""Checks one text for the server, in a process that can be killed once the text is stale.

It reads one JSON object, and prints a `Finding` on a line of its own as soon as it has one.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from typing import NamedTuple

from geomdsl.checking.ahead import preload
from geomdsl.checking.results import WANTED, Result
from geomdsl.checking.run import check_spaces
from geomdsl.checking.statements import Options
from geomdsl.elaborate.modules import HEADER, Loader
from geomdsl.errors import GeomError, Source, Span
from geomdsl.frontends import terminal
from geomdsl.syntax.layout import Line, sections

_LONGEST_MESSAGE = 2000


class Finding(NamedTuple):
    """`start` and `end` are offsets in the text, and `severity` is one of the protocol's names."""

    start: int
    end: int
    severity: str
    code: str
    message: str


def _mistake(error: GeomError, source: Source) -> Finding:
    """An error in an imported file is shown at the first import."""
    message = "\n".join([error.message, *(f"hint: {hint}" for hint in error.hints)])
    span = error.span
    if span is None or span.source != source:
        heads = (head.span for head, _ in sections(source) if head.keyword == "import")
        span, message = (next(heads), f"{span!r}: {message}") if span else (Span(source, 0, 0), message)
    return Finding(span.start, span.end, "Error", "error", message)


def _verdict(result: Result, line: Line) -> Finding:
    passes = result.passes()
    span = line.label or line.span._replace(end=line.span.start + len(line.code.split()[0]))
    lines = [result.status if passes else f"{result.status}, but should be {WANTED[result.kind]}"]
    lines += (text for text in terminal.details(result, passes) if not text.startswith("| "))
    if passes and result.witness:
        lines += terminal.witness_lines(result.witness)
    if result.status == "shown":
        severity, lines = "Information", lines[1:]
    else:
        severity = "Hint" if passes else "Warning" if result.status in ("unknown", "numerical") else "Error"
    return Finding(span.start, span.end, severity, result.status, "\n".join(lines)[:_LONGEST_MESSAGE])


def examine(source: Source, timeout: float, tell: Callable[[Finding], None]) -> None:
    module = Loader().load(source)
    spaces = list(module.spaces.values())
    for error in module.errors:
        tell(_mistake(error, source))
    # A slip of the keyboard should not wait for the proofs above it.
    for space in spaces:
        for position in range(len(space.lines)):
            try:
                space.statement(position)
            except GeomError as error:
                tell(_mistake(error, source))
    statements = (line for space in spaces for line in (space.line(HEADER), *space.lines))
    lines = {(line.span.line, line.span.text): line for line in statements}

    def listen(event: Result | GeomError) -> None:
        if isinstance(event, GeomError):
            tell(_mistake(event, source))
        else:
            tell(_verdict(event, lines[event.line, event.text]))

    check_spaces(spaces, Options(timeout), tell=listen)


def main() -> None:
    # This process is started ahead of its text, so the imports cost the user no time.
    preload()
    if request := sys.stdin.read():
        name, text, timeout = json.loads(request)
        examine(Source(name, text), timeout, lambda finding: print(json.dumps(finding), flush=True))


if __name__ == "__main__":
    main()
