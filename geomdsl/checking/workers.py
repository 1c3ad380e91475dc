"""Runs jobs in child processes, which can be stopped even inside FLINT or SymPy."""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import select
import signal
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from geomdsl.checking import clock, statements
from geomdsl.checking.jobs import Event, Job, Runner

# A second Ctrl-C within this many seconds gives up on the claims that remain.
_DOUBLE_INTERRUPT = 2.0
_RECURSION_LIMIT = 10_000
_HEADER = 8

Listener = Callable[[Job, Event], None]


def _send(pipe: int, message: Any) -> None:
    data = pickle.dumps(message)
    rest = memoryview(len(data).to_bytes(_HEADER) + data)
    while rest:
        rest = rest[os.write(pipe, rest) :]


def _read(pipe: int, count: int) -> bytes:
    data = bytearray()
    while len(data) < count:
        if not (chunk := os.read(pipe, count - len(data))):
            raise EOFError
        data += chunk
    return bytes(data)


def _receive(pipe: int) -> Any:
    return pickle.loads(_read(pipe, int.from_bytes(_read(pipe, _HEADER))))


def _serve(runner: Runner, orders: int, replies: int) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDWR), 1)  # FLINT prints before it aborts
        sys.setrecursionlimit(_RECURSION_LIMIT)
        # Normal forms are large and long-lived, and collecting among them finds nothing.
        gc.freeze()
        gc.set_threshold(200_000, 20, 100)
        clock.install()
        while True:
            for event in runner.events(_receive(orders)):
                # Ends this process if its parent is no longer there to do so.
                signal.setitimer(signal.ITIMER_PROF, 2 * runner.options.timeout + 10)
                _send(replies, event)
            _send(replies, None)
    finally:
        os._exit(0)


class _Worker:
    def __init__(self, runner: Runner, others: Iterable[_Worker]) -> None:
        their_orders, self.orders = os.pipe()
        self.replies, their_replies = os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # a host's threads
            self.pid = os.fork()
        if self.pid == 0:
            for worker in (self, *others):
                worker._close()
            _serve(runner, their_orders, their_replies)
        os.close(their_orders)
        os.close(their_replies)
        self.job: Job | None = None
        self.position: int | None = None
        self.started = 0.0

    def give(self, job: Job) -> None:
        self.job, self.position, self.started = job, None, time.monotonic()
        _send(self.orders, job)

    def _close(self) -> None:
        os.close(self.orders)
        os.close(self.replies)

    def kill(self) -> None:
        self._close()
        with contextlib.suppress(ProcessLookupError, ChildProcessError):
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)


class _Pool:
    def __init__(self, runner: Runner, jobs: Iterable[Job], size: int, listener: Listener) -> None:
        self.runner = runner
        self.queue = deque(jobs)
        self.size = size
        self.listener = listener
        self.workers: list[_Worker] = []

    @property
    def busy(self) -> list[_Worker]:
        return [worker for worker in self.workers if worker.job]

    def run(self) -> None:
        interrupted = -_DOUBLE_INTERRUPT
        try:
            while self.queue or self.busy:
                try:
                    self._step()
                except KeyboardInterrupt:
                    for worker in self.busy:
                        self._abandon(worker, "interrupted")
                    while self.queue and time.monotonic() - interrupted < _DOUBLE_INTERRUPT:
                        job = self.queue.popleft()
                        self._give_up(job, job.claims, "interrupted")
                    interrupted = time.monotonic()
        finally:
            for worker in self.workers:
                worker.kill()

    def _step(self) -> None:
        while self.queue and len(self.busy) < self.size:
            if len(self.busy) == len(self.workers):
                self.workers.append(_Worker(self.runner, self.workers))
            next(worker for worker in self.workers if not worker.job).give(self.queue.popleft())
        timeout = self.runner.options.timeout
        wait = min(worker.started for worker in self.busy) + timeout - time.monotonic()
        ready, _, _ = select.select([worker.replies for worker in self.busy], [], [], max(wait, 0.01))
        for worker in self.busy:
            if worker.replies in ready:
                self._hear(worker)
            elif time.monotonic() > worker.started + (
                timeout if worker.position is not None else timeout + 60
            ):
                self._abandon(worker, f"out of time after {timeout:g} s")

    def _hear(self, worker: _Worker) -> None:
        assert worker.job
        try:
            event = _receive(worker.replies)
        except EOFError:
            self._abandon(worker, "the computation stopped, most likely out of memory")
            return
        if event is None:
            worker.job = None
            return
        if isinstance(event, int):
            worker.position, worker.started = event, time.monotonic()
        self.listener(worker.job, event)

    def _abandon(self, worker: _Worker, reason: str) -> None:
        """Gives up the statement that a worker is on, and queues the rest of its job."""
        job, position = worker.job, worker.position
        assert job
        self.workers.remove(worker)
        worker.kill()
        self._give_up(job, (job.claims or [0]) if position is None else [position], reason, worker.started)
        if position is not None:
            self.queue.appendleft(job.without(position))

    def _give_up(self, job: Job, positions: Iterable[int], reason: str, started: float | None = None) -> None:
        space, seconds = (
            self.runner.spaces[job.space],
            round(time.monotonic() - started, 4) if started else 0.0,
        )
        for position in positions if space.lines else ():
            self.listener(job, statements.blank(space, position)._replace(reason=reason, seconds=seconds))


def run(runner: Runner, jobs: Iterable[Job], size: int, listener: Listener) -> None:
    """With `size` 0, or where there is no `fork`, the jobs run here and no time limit holds."""
    if size and hasattr(os, "fork"):
        _Pool(runner, jobs, size, listener).run()
        return
    for job in jobs:
        for event in runner.events(job):
            listener(job, event)
