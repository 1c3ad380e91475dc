"""One statement of one block, as a worker is asked for it and answers."""

from __future__ import annotations

import os
import traceback
from collections.abc import Sequence
from typing import NamedTuple

from geomdsl.checking import statements
from geomdsl.checking.results import Result
from geomdsl.checking.session import REPORTED, Session
from geomdsl.checking.statements import Options
from geomdsl.elaborate.modules import Space
from geomdsl.errors import GeomError, ScriptError

Outcome = Result | GeomError


class Job(NamedTuple):
    """The statement at `position` of the block numbered `space`. With no position, the block is only opened.

    The statements in `abandoned` have run out of time, and are not tried again.
    """

    space: int
    position: int | None
    abandoned: frozenset[int] = frozenset()


class Reply(NamedTuple):
    """`fatal` ends the block, for all that follows may rest on the mistake."""

    outcomes: list[Outcome]
    fatal: bool = False


class Runner:
    """Keeps the session of the block that was opened last, so that its claims share their work."""

    def __init__(self, spaces: Sequence[Space], options: Options) -> None:
        self.spaces = spaces
        self.options = options
        self._session: Session | None = None

    def __call__(self, job: Job) -> Reply:
        space, position = self.spaces[job.space], job.position
        outcomes: list[Outcome] = []
        try:
            if position is None:
                self._session = None  # frees the last block's memory first
                self._session = Session(space, self.options.timeout)
            else:
                assert self._session
                self._session.abandoned = job.abandoned
                outcomes.extend(statements.run(self._session, position, self.options))
        except GeomError as error:
            return Reply([*outcomes, error], position is None or space.line(position).keyword not in REPORTED)
        except RecursionError:
            span = space.span if position is None else space.line(position).span
            return Reply([ScriptError("this statement is nested too deeply", span)], fatal=True)
        except Exception as fault:
            # Whatever went wrong, the verdict is `unknown`, and nothing computed so far is trusted.
            if os.environ.get("GEOMDSL_DEBUG"):
                traceback.print_exc()
            reason = f"geomdsl failed ({type(fault).__name__}: {fault}): please report this script"
            if position is None:
                return Reply([ScriptError(reason, space.span)], fatal=True)
            outcomes.append(statements.blank(space, position)._replace(reason=reason))
            if self._session:
                self._session.engines.forget()
        return Reply(outcomes)
