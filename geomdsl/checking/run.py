"""Checks scripts."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from geomdsl.checking import statements, workers
from geomdsl.checking.jobs import Event, Job, Runner, plan
from geomdsl.checking.results import Report, Result
from geomdsl.checking.session import DEFAULT_TIMEOUT, REPORTED
from geomdsl.checking.statements import Options
from geomdsl.elaborate.modules import Loader, Space, locate
from geomdsl.errors import GeomError, Source, UsageError
from geomdsl.resources import library_files
from geomdsl.syntax.complaints import suggest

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
    if not 0 < timeout <= MAX_TIMEOUT:
        raise UsageError(f"the timeout is a number of seconds above 0, and at most {MAX_TIMEOUT:.0f}")
    spaces, errors = _load(list(scripts) or list(library_files()))
    report = check_spaces(spaces, Options(timeout, audit, explain), processes, progress)
    if explain is not None and not (report.results or report.errors or errors):
        labels = (statements.blank(space, k).name for space in spaces for k in range(len(space.lines)))
        errors.append(UsageError(f"there is no claim named `{explain}`", hints=suggest(explain, labels)))
    return Report(report.results, _distinct([*errors, *report.errors]), accept_numerical)


def check_spaces(
    spaces: Sequence[Space], options: Options, processes: int | None = None, progress: Progress | None = None
) -> Report:
    """Results come in the order of the text, on however many processes."""
    jobs = list(plan(spaces, options.explain))
    total = sum(len(job.claims) for job in jobs)
    started: set[tuple[int, int]] = set()
    results: dict[tuple[int, int, str], Result] = {}
    errors: list[tuple[int, GeomError]] = []

    def listen(job: Job, event: Event) -> None:
        if isinstance(event, Result):
            results.setdefault((job.space, event.line, event.name), event)
        elif isinstance(event, GeomError):
            errors.append((job.space, event))
        elif progress and spaces[job.space].lines[event].keyword in REPORTED:
            started.add((job.space, event))
            progress(len(started), total, statements.blank(spaces[job.space], event))

    workers.run(Runner(spaces, options), jobs, _cores() if processes is None else processes, listen)
    errors.extend((number, error) for number, space in enumerate(spaces) for error in space.repeated_labels())
    errors.sort(key=lambda pair: (pair[0], pair[1].line or 0))
    return Report([results[key] for key in sorted(results)], _distinct([error for _, error in errors]))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _distinct(errors: Sequence[GeomError]) -> list[GeomError]:
    """A mistake in a parent or an imported file is met once by each user of it."""
    return list({(error.file, error.line, error.column, error.message): error for error in errors}.values())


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
