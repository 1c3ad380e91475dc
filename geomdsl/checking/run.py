"""Checks scripts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

from geomdsl.checking import ahead, statements, workers
from geomdsl.checking.jobs import Outcome, Runner
from geomdsl.checking.pool import Listener, Pool, Worker
from geomdsl.checking.results import Report, Result
from geomdsl.checking.session import DEFAULT_TIMEOUT, REPORTED
from geomdsl.checking.statements import Options
from geomdsl.elaborate.modules import Loader, Space, locate
from geomdsl.errors import GeomError, Source, UsageError
from geomdsl.resources import library_files
from geomdsl.syntax.complaints import suggest
from geomdsl.syntax.layout import Line

Script = str | Path | Source
# Called as a claim starts, with how many have started, how many there are, and its blank result.
Progress = Callable[[int, int, Result], None]

MAX_TIMEOUT = 1e6


def check(
    scripts: Iterable[Script] = (),
    timeout: float = DEFAULT_TIMEOUT,
    audit: bool = False,
    explain: str | None = None,
    accept_numerical: bool = False,
    processes: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Checks files, folders, library files by name and sources; with none, the whole library."""
    options = Options(timeout, audit, explain is not None)

    def wanted(line: Line) -> bool:
        return explain is None or (line.label is not None and line.label.text == explain)

    with ahead.early_worker(_size(processes)) as early:
        spaces, errors = _load(list(scripts) or list(library_files()))
        if explain is not None:
            labels = {line.label.text for space in spaces for line in space.lines if line.label}
            if explain not in labels and not errors:
                raise UsageError(f"there is no claim named `{explain}`", hints=suggest(explain, labels))
            spaces = [space for space in spaces if any(map(wanted, space.lines))]
        report = check_spaces(spaces, options, wanted, processes=processes, progress=progress, early=early)
    return Report(
        report.results, list({_place(e): e for e in (*errors, *report.errors)}.values()), accept_numerical
    )


def check_timeout(seconds: float) -> None:
    if not 0 < seconds <= MAX_TIMEOUT:
        raise UsageError(f"the timeout must be above 0 and at most {MAX_TIMEOUT:.0f} seconds")


def check_spaces(
    spaces: Sequence[Space],
    options: Options,
    wanted: Callable[[Line], bool] = lambda _line: True,
    tell: Callable[[Outcome], None] = lambda _outcome: None,
    processes: int | None = None,
    progress: Progress | None = None,
    early: Worker | None = None,
) -> Report:
    """Checks every declaration, and the `wanted` claims. `tell` hears of each outcome at once.

    Results come in the order of the text, on however many processes.
    """
    check_timeout(options.timeout)
    total = sum(line.keyword in REPORTED and wanted(line) for space in spaces for line in space.lines)
    started = count(1)
    outcomes: dict[object, tuple[int, Outcome]] = {}

    def note(number: int, outcome: Outcome) -> None:
        key = (
            (number, outcome.line, outcome.name, outcome.text)
            if isinstance(outcome, Result)
            else _place(outcome)
        )
        if key not in outcomes:
            outcomes[key] = number, outcome
            tell(outcome)

    def begin(number: int, position: int) -> None:
        if progress:
            progress(next(started), total, statements.blank(spaces[number], position))

    for number, space in enumerate(spaces):
        for error in space.repeated_labels():
            note(number, error)
    runner = Runner(spaces, options)
    first = early if early and ahead.brief(early, runner) else None
    Pool(runner, wanted, _size(processes), Listener(begin, note)).run(first)
    ordered = [
        outcome for _, outcome in sorted(outcomes.values(), key=lambda pair: (pair[0], pair[1].line or 0))
    ]
    return Report(
        [r for r in ordered if isinstance(r, Result)], [e for e in ordered if isinstance(e, GeomError)]
    )


def _size(processes: int | None) -> int:
    return workers.cores() if processes is None else processes


def _place(error: GeomError) -> tuple[object, ...]:
    """A mistake in a parent or an imported file is met by each user of it, and reported once."""
    return error.file, error.line, error.column, error.message


def expanded(script: Script) -> Iterator[Script]:
    """The .geo files of a folder, or else the script itself."""
    if isinstance(script, Source) or not (path := locate(script)).is_dir():
        yield script
        return
    visible = (
        file for file in path.rglob("*.geo") if not any(p[0] == "." for p in file.relative_to(path).parts)
    )
    files = sorted(file for file in visible if file.is_file())
    if not files:
        raise UsageError(f"there is no .geo file in {path}")
    yield from files


def _load(scripts: Sequence[Script]) -> tuple[list[Space], list[GeomError]]:
    loader = Loader()
    spaces: dict[Space, None] = {}
    errors: list[GeomError] = []
    for script in scripts:
        try:
            files = list(expanded(script))
        except GeomError as error:
            errors.append(error)
            continue
        for file in files:
            try:
                module = loader.load(file)
            except GeomError as error:
                errors.append(error)
            else:
                spaces |= dict.fromkeys(module.spaces.values())
                errors.extend(module.errors)
    return list(spaces), errors
