"""A limit on the work of a search, counted in steps and not in seconds."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf


class _Spent(Exception):
    pass


class Budget:
    """A step is about the cost of labelling one vertex."""

    def __init__(self) -> None:
        self._left = inf

    def spend(self, steps: float) -> None:
        self._left -= steps
        if self._left < 0:
            raise _Spent

    @contextmanager
    def of(self, steps: int) -> Iterator[None]:
        """Leave the block early if it takes more steps. Memo tables hold only finished results."""
        self._left = steps
        try:
            yield
        except _Spent:
            pass
        finally:
            self._left = inf
