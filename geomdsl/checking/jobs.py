"""Splits scripts into jobs, and runs a job as a stream of events."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from geomdsl.checking import statements
from geomdsl.checking.results import Result
from geomdsl.checking.session import REPORTED, Session
from geomdsl.checking.statements import Options
from geomdsl.elaborate.modules import Space
from geomdsl.errors import GeomError, ScriptError
from geomdsl.syntax.layout import Line

# Claims of one block share their work, so only a long block is worth dividing.
_CLAIMS_PER_JOB = 100


class Job(NamedTuple):
    """Some claims of the block numbered `space`, and its declarations before the position `stop`.

    The statements in `abandoned` have run out of time, and are not tried again.
    """

    space: int
    claims: tuple[int, ...]
    stop: int
    abandoned: frozenset[int] = frozenset()

    def without(self, position: int) -> Job:
        """What is left once the statement at `position` has been given up."""
        later = tuple(claim for claim in self.claims if claim > position)
        return self._replace(claims=later, abandoned=self.abandoned | {position})


# A position announces that its statement starts; its results or its error follow.
Event = int | Result | GeomError


def plan(spaces: Sequence[Space], wanted: Callable[[Line], bool]) -> Iterator[Job]:
    for number, space in enumerate(spaces):
        claims = [k for k, line in enumerate(space.lines) if line.keyword in REPORTED and wanted(line)]
        for start in range(0, len(claims) or 1, _CLAIMS_PER_JOB):
            part = tuple(claims[start : start + _CLAIMS_PER_JOB])
            yield Job(number, part, part[-1] if part and part[-1] != claims[-1] else len(space.lines))


class Runner:
    """Keeps the session of the last block, for the next job is often more of the same."""

    def __init__(self, spaces: Sequence[Space], options: Options) -> None:
        self.spaces = spaces
        self.options = options
        self._session: Session | None = None
        self._checked: set[int] = set()

    def events(self, job: Job) -> Iterator[Event]:
        space = self.spaces[job.space]
        if self._session is None or self._session.space is not space:
            self._session, self._checked = None, set()
            try:
                self._session = Session(space, self.options.timeout, job.abandoned)
            except GeomError as error:
                yield error
                return
        session = self._session
        declarations = {k for k in range(job.stop) if space.lines[k].keyword not in REPORTED}
        for position in sorted((declarations - self._checked - job.abandoned).union(job.claims)):
            yield position
            try:
                yield from statements.run(session, position, self.options)
            except GeomError as error:
                yield error
                if position in declarations:
                    return  # all that follows may rest on it
            except RecursionError:
                yield ScriptError("this statement is nested too deeply", space.lines[position].span)
                return
            except Exception as fault:
                # Whatever went wrong, the verdict is `unknown`, and nothing computed so far is trusted.
                if os.environ.get("GEOMDSL_DEBUG"):
                    traceback.print_exc()
                reason = f"geomdsl failed ({type(fault).__name__}: {fault}): please report this script"
                yield statements.blank(space, position)._replace(reason=reason)
                session.engines.forget()
            self._checked.add(position)
