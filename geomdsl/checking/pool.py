"""Shares the statements of some blocks among workers, and sees that each gets an outcome."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable
from math import inf
from typing import NamedTuple

from geomdsl.checking import statements, workers
from geomdsl.checking.jobs import Job, Outcome, Reply, Runner
from geomdsl.checking.session import REPORTED
from geomdsl.elaborate.modules import CLAIMS, HEADER, Space
from geomdsl.syntax.layout import Line

# The claims of a block share their work, so it gets a further worker only if it is slow or long.
_SLOW_SECONDS, _MANY_STATEMENTS = 0.3, 100
_OPENING_SECONDS = 60.0
# A second Ctrl-C within this many seconds gives up on the claims that remain.
_DOUBLE_INTERRUPT = 2.0

Worker = workers.Worker[Job, Reply]


class Listener(NamedTuple):
    """Hears of each claim that starts, by its position, and of each outcome. A block goes by its number."""

    begin: Callable[[int, int], None]
    tell: Callable[[int, Outcome], None]


class _Lane:
    """The statements of one block, which are handed out in order. None passes a running declaration."""

    def __init__(self, number: int, space: Space, wanted: Callable[[Line], bool]) -> None:
        self.number, self.space = number, space
        kept = (k for k, line in enumerate(space.lines) if line.keyword not in REPORTED or wanted(line))
        self.waiting = deque([HEADER, *kept])
        self.unanswered = set(self.waiting)
        self.abandoned: frozenset[int] = frozenset()
        self.declaring: int | None = None
        self.first_claim = inf  # when it started

    @property
    def has_work(self) -> bool:
        return bool(self.waiting) and self.declaring is None

    @property
    def needs_help(self) -> bool:
        slow = time.monotonic() - self.first_claim > _SLOW_SECONDS
        return self.has_work and (slow or len(self.waiting) > _MANY_STATEMENTS)

    def take(self) -> Job:
        position = self.waiting.popleft()
        if self.space.line(position).keyword in CLAIMS:
            self.first_claim = min(self.first_claim, time.monotonic())
        else:
            self.declaring = position
        return Job(self.number, position, self.abandoned)


class Pool:
    """Checks every declaration and the `wanted` claims, on up to `size` processes, or with 0 in this one."""

    def __init__(self, runner: Runner, wanted: Callable[[Line], bool], size: int, listener: Listener) -> None:
        self._runner, self._listener = runner, listener
        self._size = size if workers.CAN_FORK else 0
        self._lanes = {number: _Lane(number, space, wanted) for number, space in enumerate(runner.spaces)}
        self._workers: dict[Worker, _Lane] = {}

    @property
    def _busy(self) -> list[Worker]:
        return [worker for worker in self._workers if worker.order]

    def run(self, first: Worker | None = None) -> None:
        """`first` is a worker that is already running, and has the scripts."""
        interrupted = -inf
        try:
            if first and (lane := self._neediest()):
                self._enter(first, lane)
            while self._lanes:
                try:
                    if not self._step():
                        break
                except KeyboardInterrupt:
                    if time.monotonic() - interrupted < _DOUBLE_INTERRUPT:
                        break
                    for worker in self._busy:
                        self._abandon(worker, "interrupted")
                    interrupted = time.monotonic()
        finally:
            for worker in self._workers:
                worker.stop()
        # Wherever Ctrl-C struck, no claim goes missing from the report.
        for lane in list(self._lanes.values()):
            self._give_up(lane, lane.unanswered, "interrupted")

    def _step(self) -> bool:
        """Hands out what it can and hears what is ready. False if nothing is running."""
        for worker, lane in self._workers.items():
            if worker.order:
                continue
            if lane.has_work:
                self._give(worker, lane)
            elif other := self._neediest():
                self._enter(worker, other)
        while len(self._workers) < max(self._size, 1) and (other := self._neediest()):
            fresh = (
                workers.Forked(self._runner, self._workers) if self._size else workers.Worker(self._runner)
            )
            self._enter(fresh, other)
        busy = self._busy
        for worker in workers.ready(busy, _SLOW_SECONDS / 3) if busy else ():
            self._hear(worker)
        return bool(busy)

    def _neediest(self) -> _Lane | None:
        attended = dict.fromkeys(self._workers.values())
        unattended = (lane for lane in self._lanes.values() if lane.has_work and lane not in attended)
        slow = (lane for lane in attended if lane.needs_help and len(lane.waiting) > self._opening(lane))
        return next(unattended, None) or max(slow, key=lambda lane: len(lane.waiting), default=None)

    def _opening(self, lane: _Lane) -> int:
        return sum(worker.order == Job(lane.number, None) for worker in self._workers)

    def _enter(self, worker: Worker, lane: _Lane) -> None:
        self._workers[worker] = lane
        worker.give(Job(lane.number, None), self._runner.options.timeout + _OPENING_SECONDS)

    def _give(self, worker: Worker, lane: _Lane) -> None:
        job = lane.take()
        worker.give(job, self._runner.options.timeout)
        assert job.position is not None
        if lane.space.line(job.position).keyword in REPORTED:
            self._listener.begin(lane.number, job.position)

    def _hear(self, worker: Worker) -> None:
        lane, job = self._workers[worker], worker.order
        assert job
        try:
            outcomes, fatal = worker.answer()
        except workers.Lost as lost:
            self._abandon(worker, str(lost))
            return
        for outcome in outcomes:
            self._listener.tell(lane.number, outcome)
        self._settle(lane, [job.position, *(lane.waiting if fatal else ())])

    def _abandon(self, worker: Worker, reason: str) -> None:
        """Gives up the statement that a worker is on, or the block that it could not open."""
        lane, job = self._workers.pop(worker), worker.order
        assert job
        worker.stop()
        if job.position is None:
            self._give_up(lane, lane.waiting, reason)
        else:
            lane.abandoned |= {job.position}
            self._give_up(lane, [job.position], reason, round(time.monotonic() - worker.started, 4))

    def _give_up(self, lane: _Lane, positions: Iterable[int], reason: str, seconds: float = 0.0) -> None:
        """Of several statements, the claims say enough."""
        positions = sorted(positions)
        claims = [k for k in positions if lane.space.line(k).keyword in REPORTED]
        for position in claims or positions[:1]:
            blank = statements.blank(lane.space, position)
            self._listener.tell(lane.number, blank._replace(reason=reason, seconds=seconds))
        self._settle(lane, positions)

    def _settle(self, lane: _Lane, positions: Iterable[int | None]) -> None:
        lane.unanswered.difference_update(positions)
        while lane.waiting and lane.waiting[0] not in lane.unanswered:
            lane.waiting.popleft()
        if lane.declaring not in lane.unanswered:
            lane.declaring = None
        if not lane.unanswered:
            self._lanes.pop(lane.number, None)
