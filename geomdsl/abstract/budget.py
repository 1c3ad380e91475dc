"""Limits on the work of a search and on repeated steps, counted in steps and not in seconds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

from geomdsl.abstract.tensors import Tensor, graphs_of
from geomdsl.core.algebra import Unsupported

# Up to this many terms, a step is cheap whatever follows.
_WATCHED_TERMS = 500
_MOST_TERMS = 1_000_000
_MOST_VERTICES = 100_000_000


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


def within_limits(step: Callable[[Tensor], Tensor], tensor: Tensor, ahead: int) -> Tensor:
    """One derivative or pairing, unless it and the `ahead` still to come point past a limit."""
    ahead = min(ahead, 100)
    # Each vertex of a graph gives a graph to label, and each later step adds at least a little.
    graphs = graphs_of(tensor) if len(tensor) > _WATCHED_TERMS else ()
    if sum(len(graph.vertices) * graph.edges for graph in graphs) * 1.2**ahead <= _MOST_VERTICES:
        rate = step(tensor)
        terms = len(rate)
        if terms <= _WATCHED_TERMS or terms * min(terms / len(tensor), 2) ** ahead <= _MOST_TERMS:
            return rate
    raise Unsupported("repeated derivatives or pairings would grow too large")
