"""A time limit that Python code can recover from. `workers` enforces the limit that it cannot."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_AGAIN = 0.25


class OutOfTime(BaseException):
    """Not an `Exception`, so that no handler in an algebra takes it for a local failure."""


def _ring(_signal: int, _frame: FrameType | None) -> None:
    raise OutOfTime


def install() -> None:
    """Lets `limit` interrupt this process. Only a worker calls it: a host's signals are not ours."""
    signal.signal(signal.SIGALRM, _ring)
    # Python swallows an exception inside a finaliser, and prints it. The alarm then rings again.
    sys.unraisablehook = lambda lost: None if lost.exc_type is OutOfTime else sys.__unraisablehook__(lost)


@contextmanager
def limit(seconds: float) -> Iterator[None]:
    if not hasattr(signal, "SIGALRM") or signal.getsignal(signal.SIGALRM) is not _ring:
        yield
        return
    signal.setitimer(signal.ITIMER_REAL, max(seconds, 1e-3), _AGAIN)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
