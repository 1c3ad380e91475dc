"""`geomdsl priors`: a model's matching priors as a table."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

from geomdsl.checking.run import check_timeout
from geomdsl.checking.session import DEFAULT_TIMEOUT, open_scope
from geomdsl.checking.workers import Guard, Lost
from geomdsl.errors import GeomError
from geomdsl.frontends import options
from geomdsl.inference.priors import Finder, Row

# The table gives a longer equation by the name of its condition. JSON has it whole.
_LONGEST_EQUATION = 160
_LONGEST_ALIGNED = 40

Shared = list[tuple[str, list[str]]]


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_script(parser)
    add = parser.add_argument
    add("--timeout", type=float, default=20.0, metavar="SECONDS", help="for each row (default: %(default)g)")
    add("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    check_timeout(arguments.timeout)
    session = open_scope(options.script(arguments.script), arguments.model)
    session.engines.timeout = arguments.timeout
    rows, shared = _table(Finder(session), arguments.timeout)
    coordinates = list(session.coordinates)
    if arguments.json:
        table = {
            "model": session.name,
            "coordinates": coordinates,
            "priors": [row._asdict() for row in rows],
            "shared": [{"prior": prior, "jobs": jobs} for prior, jobs in shared],
        }
        print(json.dumps(table, ensure_ascii=False, indent=2))
    else:
        print(f"{session.name}: priors for {', '.join(coordinates)}, each up to a constant factor\n")
        print("\n".join(_lines(rows, shared)))
    return 0


def _table(finder: Finder, seconds: float) -> tuple[list[Row], Shared]:
    """A row that overruns its time is left open, and the others are still found."""
    shared: Shared = []
    with closing(Guard(finder)) as guard:
        try:
            rows = guard.call(seconds + DEFAULT_TIMEOUT, "blank_rows")
        except Lost as lost:
            raise GeomError(f"the model's conditions could not be listed: {lost}") from None
        for number, blank in enumerate(rows):
            try:
                rows[number] = guard.call(seconds, "row", number)
            except Lost as lost:
                rows[number] = blank._replace(obstruction=str(lost))
        with suppress(Lost):
            shared = guard.call(seconds, "shared", [k for k, row in enumerate(rows) if row.prior])
    return rows, shared


def _answer(row: Row, width: int) -> str:
    if row.prior:
        return f"{row.prior:<{width}}  ({row.generality})" if row.parameters else row.prior
    if row.status == "unsolvable":
        return "none exists"
    if row.obstruction.startswith(("none exists", "not defined")):
        return row.obstruction
    return f"no formula found for {row.equation if len(row.equation) <= _LONGEST_EQUATION else row.condition}"


def _lines(rows: Sequence[Row], shared: Shared) -> Iterator[str]:
    left = max(len(row.job) for row in rows)
    width = max(
        (len(row.prior) for row in rows if row.prior and len(row.prior) < _LONGEST_ALIGNED), default=0
    )
    yield from (f"  {row.job:<{left}}  {_answer(row, width)}" for row in rows)
    if shared:
        yield from ("", "Priors that do several jobs", "")
    for prior, jobs in shared:
        yield f"  {prior}"
        yield from (f"      {label}" for label in jobs)
