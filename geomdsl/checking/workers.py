"""A function that runs in a child process, where it can be stopped even inside FLINT or SymPy."""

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
from collections.abc import Callable, Collection, Iterable
from operator import methodcaller
from typing import Any, Generic, NoReturn, TypeVar

from geomdsl.checking import clock
from geomdsl.core.algebra import translated
from geomdsl.errors import GeomError

Order = TypeVar("Order")
Answer = TypeVar("Answer")

CAN_FORK = hasattr(os, "fork")
_RECURSION_LIMIT = 10_000
_HEADER = 8


class Lost(Exception):
    """An order that got no answer. The message is the reason."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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


def dedicate() -> None:
    """Sets up a process that does nothing but check."""
    sys.setrecursionlimit(_RECURSION_LIMIT)
    # Normal forms are large and long-lived, and collecting among them finds nothing.
    gc.freeze()
    gc.set_threshold(200_000, 20, 100)
    clock.install()


def _serve(function: Callable[[Any], Any], orders: int, answers: int) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDWR), 1)  # FLINT prints before it aborts
        dedicate()
        while True:
            order, seconds = _receive(orders)
            # Ends this process if its parent is no longer there to do so.
            signal.setitimer(signal.ITIMER_PROF, 2 * seconds + 10)
            _send(answers, function(order))
    finally:
        os._exit(0)


class Worker(Generic[Order, Answer]):
    """Calls `function` in this process, where no time limit holds. `order` is what it has yet to answer."""

    def __init__(self, function: Callable[[Order], Answer]) -> None:
        self._function = function
        self.order: Order | None = None
        self.started = self.deadline = 0.0

    def give(self, order: Order, seconds: float) -> None:
        self.order, self.started = order, time.monotonic()
        self.deadline = self.started + seconds

    def answer(self) -> Answer:
        """Raises `Lost`, after which the worker must be stopped."""
        assert self.order is not None
        answer, self.order = self._function(self.order), None
        return answer

    def stop(self) -> None:
        self.order = None


class Forked(Worker[Order, Answer]):
    """Calls `function` in a child process. `others` are the workers that are running."""

    def __init__(self, function: Callable[[Order], Answer], others: Iterable[Worker[Any, Any]] = ()) -> None:
        super().__init__(function)
        their_orders, self._orders = os.pipe()
        self._answers, their_answers = os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # a host's threads
            self._pid = os.fork()
        if self._pid == 0:
            for worker in (self, *others):
                assert isinstance(worker, Forked)
                worker._close()
            _serve(function, their_orders, their_answers)
        os.close(their_orders)
        os.close(their_answers)

    def fileno(self) -> int:
        return self._answers

    def give(self, order: Order, seconds: float) -> None:
        super().give(order, seconds)
        with contextlib.suppress(BrokenPipeError):  # `answer` finds that it has died
            _send(self._orders, (order, seconds))

    def answer(self) -> Answer:
        if not select.select([self], [], [], max(self.deadline - time.monotonic(), 0))[0]:
            raise Lost(f"out of time after {self.deadline - self.started:g} s")
        try:
            answer, self.order = _receive(self._answers), None
        except EOFError:
            raise Lost("the computation stopped, most likely out of memory") from None
        return answer

    def _close(self) -> None:
        os.close(self._orders)
        os.close(self._answers)

    def stop(self) -> None:
        super().stop()
        pid, self._pid = self._pid, 0
        if pid:
            self._close()
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def ready(busy: Collection[Worker[Order, Answer]], seconds: float) -> list[Worker[Order, Answer]]:
    """Those whose `answer` would not wait. It waits up to so many seconds for one."""
    forked = [worker for worker in busy if isinstance(worker, Forked)]
    if len(forked) < len(busy):
        return list(busy)
    wait = min(seconds, *(worker.deadline - time.monotonic() for worker in busy))
    heard = select.select(forked, [], [], max(wait, 0))[0]
    return [worker for worker in forked if worker in heard or worker.deadline <= time.monotonic()]


class Guard:
    """Calls the methods of a worker's copy of `subject`. After a `Lost` call it takes a fresh one."""

    def __init__(self, subject: object) -> None:
        self._subject = subject
        self._worker: Worker[methodcaller, Any] | None = None

    def _apply(self, call: methodcaller) -> Any:
        try:
            with translated():
                return call(self._subject)
        except GeomError as error:
            return error

    def call(self, seconds: float, method: str, *arguments: object) -> Any:
        self._worker = self._worker or (Forked if CAN_FORK else Worker)(self._apply)
        self._worker.give(methodcaller(method, *arguments), seconds)
        try:
            answer = self._worker.answer()
        except Lost:
            self.close()
            raise
        if isinstance(answer, GeomError):
            raise answer
        return answer

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
        self._worker = None
