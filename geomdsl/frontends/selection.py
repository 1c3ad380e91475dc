"""Checks some claims of some blocks, for the interfaces that do not take whole files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module

from geomdsl.checking import workers
from geomdsl.checking.jobs import Event, Job, Runner, plan
from geomdsl.checking.results import Report, Result
from geomdsl.checking.run import MAX_TIMEOUT
from geomdsl.checking.statements import Options
from geomdsl.elaborate.modules import Space
from geomdsl.errors import GeomError, UsageError
from geomdsl.syntax.layout import Line

_PROCESSES = 2


def check_timeout(seconds: float) -> None:
    if not 0 < seconds <= MAX_TIMEOUT:
        raise UsageError(f"the timeout must be above 0 and at most {MAX_TIMEOUT:.0f} seconds")


def preload() -> None:
    """Each check forks its workers afresh, so what this process has not imported, each would import again."""
    for name in ("abstract.algebra", "components.algebra", "components.display", "witness.search"):
        import_module(f"geomdsl.{name}")


def check_selected(
    spaces: Sequence[Space],
    options: Options,
    wanted: Callable[[Line], bool] = lambda _line: True,
    tell: Callable[[Result | GeomError], None] = lambda _event: None,
) -> Report:
    """Every declaration is checked, and the `wanted` claims. `tell` hears of each outcome at once."""
    check_timeout(options.timeout)
    preload()
    outcomes: dict[object, Result | GeomError] = {}

    def note(outcome: Result | GeomError) -> None:
        key = (outcome[:3], outcome.name, outcome.text) if isinstance(outcome, Result) else str(outcome)
        if outcomes.setdefault(key, outcome) is outcome:
            tell(outcome)

    def listen(_job: Job, event: Event) -> None:
        if not isinstance(event, int):
            note(event)

    for error in (error for space in spaces for error in space.repeated_labels()):
        note(error)
    jobs = (
        job._replace(claims=tuple(k for k in job.claims if wanted(spaces[job.space].lines[k])))
        for job in plan(spaces, None)
    )
    workers.run(Runner(spaces, options), jobs, _PROCESSES, listen)
    results = sorted((r for r in outcomes.values() if isinstance(r, Result)), key=lambda result: result.line)
    return Report(results, [error for error in outcomes.values() if isinstance(error, GeomError)])
