"""The start of a short run on two cores: a worker imports the algebras while its parent parses."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

from geomdsl.checking import workers
from geomdsl.checking.jobs import Job, Reply, Runner
from geomdsl.elaborate.modules import CLAIMS, Space
from geomdsl.errors import GeomError

# So much text is parsed in about the time that the worker would take to load a parser of its own.
_CHARACTERS = 10_000
_PATIENCE = 60.0


def preload() -> None:
    """For a process that checks again and again: what it has not imported, each of its workers would."""
    _import_algebras()
    for name in ("abstract.show", "components.display", "witness.search", "syntax.lalr"):
        import_module(f"geomdsl.{name}")


def _import_algebras() -> None:
    for name in ("abstract", "components"):
        import_module(f"geomdsl.{name}.algebra")


class _Late:
    """A runner that is sent its scripts later. Until then it imports."""

    def __call__(self, order: Job | Runner | str) -> Reply | None:
        if isinstance(order, Job):
            return self._runner(order)
        if isinstance(order, Runner):
            self._runner: Runner = order
        else:
            _import_algebras()
        return None


@contextlib.contextmanager
def early_worker(size: int) -> Iterator[workers.Worker[Any, Any] | None]:
    """None where there is nothing to gain: with one process, or once the parser has been loaded."""
    if size < 2 or not workers.CAN_FORK or "lark" in sys.modules:
        yield None
        return
    worker = workers.Forked(_Late())
    try:
        worker.give("import", _PATIENCE)
        yield worker
    finally:
        worker.stop()


def brief(worker: workers.Worker[Any, Any], runner: Runner) -> bool:
    """Sends it the scripts. If they nest too deeply for that, a worker must be forked as usual."""
    try:
        _parse_ahead(runner.spaces)
        worker.answer()
        worker.give(runner, _PATIENCE)
        worker.answer()
    except (RecursionError, workers.Lost):
        worker.stop()
        return False
    return True


def _needed(spaces: Sequence[Space]) -> Iterator[tuple[Space, int]]:
    for space in spaces:
        for block in (*space.ancestors, space):
            kept = (k for k, line in enumerate(block.lines) if block is space or line.keyword not in CLAIMS)
            yield from ((block, position) for position in kept)


def _parse_ahead(spaces: Sequence[Space]) -> None:
    left = _CHARACTERS
    for space, position in _needed(spaces):
        left -= len(space.lines[position].code)
        if left < 0:
            return
        with contextlib.suppress(GeomError):  # the worker reports it in its turn
            space.statement(position)
