"""Chooses the algebra for a context, and shares a claim's time between it and the evaluator."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from geomdsl.checking import clock
from geomdsl.checking.verdict import Evidence
from geomdsl.core.algebra import Algebra, Context, Relation, Trial, Unsupported, Witness
from geomdsl.elaborate.density import open_fields

if TYPE_CHECKING:
    from geomdsl.abstract.algebra import AbstractAlgebra
    from geomdsl.components.algebra import ComponentAlgebra

T = TypeVar("T")

# The share of the time left that one exact step may take.
_EXACT_SHARE = 0.7
# The seconds of a search for a witness, and the instances after which it stops.
_SHORT_SEARCH, _LONG_SEARCH = 1.0, 10.0
_POINTS = 60


@lru_cache(maxsize=64)
def is_concrete(context: Context) -> bool:
    """Whether every coordinate has a name and the density, if there is one, a formula."""
    single = all(block.single for block in context.blocks)
    return single and not (context.density and open_fields(*context.density.parts))


class Engines:
    """One algebra for each context, so that claims share their work."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._algebras: dict[Context, Algebra] = {}
        self.restart()

    def restart(self) -> None:
        """Gives the next statement its full time."""
        self._deadline = time.monotonic() + self.timeout

    def forget(self) -> None:
        self._algebras.clear()

    @property
    def _left(self) -> float:
        return self._deadline - time.monotonic()

    def algebra(self, context: Context) -> Algebra:
        if context not in self._algebras:
            if is_concrete(context):
                from geomdsl.components.algebra import ComponentAlgebra

                self._algebras[context] = ComponentAlgebra(context)
            else:
                from geomdsl.abstract.algebra import AbstractAlgebra

                self._algebras[context] = AbstractAlgebra(context)
        return self._algebras[context]

    def exactly(self, context: Context, step: Callable[[Algebra], T], seconds: float | None = None) -> T:
        """Runs one step of an algebra. One that is cut short may be left inconsistent, so it is dropped."""
        algebra = self.algebra(context)
        try:
            with clock.limit(min(self._left * _EXACT_SHARE, seconds or self.timeout)):
                return step(algebra)
        except (clock.OutOfTime, RecursionError, MemoryError) as stop:
            del self._algebras[context]
            resource = "time" if isinstance(stop, clock.OutOfTime) else "memory"
            raise Unsupported(f"the exact computation ran out of {resource}") from None
        except KeyboardInterrupt:
            del self._algebras[context]
            raise

    def concretely(self, context: Context, step: Callable[[ComponentAlgebra], T]) -> T:
        """The same, for what only a model's algebra can do."""
        if not is_concrete(context):
            raise Unsupported(
                "this needs a model, in which every coordinate is named and the density is given"
            )
        return self.exactly(context, step)  # type: ignore[arg-type]

    def abstractly(self, context: Context, step: Callable[[AbstractAlgebra], T]) -> T:
        assert not is_concrete(context)
        return self.exactly(context, step)  # type: ignore[arg-type]

    def evidence(self, context: Context) -> Evidence:
        return Evidence(
            lambda relation: self.exactly(context, lambda algebra: algebra.decide(relation)),
            lambda relation, points: self._confirm(context, relation, points),
            lambda relation: self._hunt(context, relation),
        )

    def _search(self, context: Context, relation: Relation, points: int, seconds: float) -> Trial:
        from geomdsl.witness.search import search

        try:
            with clock.limit(self._left * 0.9):
                return search(context, relation, min(self._left * 0.7, seconds), points)
        except (clock.OutOfTime, RecursionError, MemoryError):
            return Trial(reason="the search ran out of time or memory")

    def _confirm(self, context: Context, relation: Relation, points: int) -> Trial:
        """The first instance is worth a long wait, and the others are not."""
        first = self._search(context, relation, 1, _LONG_SEARCH)
        if points == 1 or first.witness or not first.points:
            return first
        more = self._search(context, relation, points, _SHORT_SEARCH)
        return more if more.witness or more.points else first

    def _hunt(self, context: Context, relation: Relation) -> Trial:
        """In a model, closed forms reach what quadrature cannot, but never overrule a general search."""
        if not is_concrete(context):
            return self._search(context, relation, _POINTS, _LONG_SEARCH)
        start = time.monotonic()
        trial = self._search(context, relation, _POINTS, _SHORT_SEARCH)
        cut_short = time.monotonic() - start >= _SHORT_SEARCH / 2
        if trial.witness:
            return trial
        with contextlib.suppress(Unsupported):
            closed = self.concretely(context, lambda algebra: algebra.counterexample(relation))
            if closed.witness and (not trial.points or trial.reason or _agree(closed.witness, trial.digits)):
                return closed
        return self._search(context, relation, _POINTS, _LONG_SEARCH) if cut_short else trial


def _agree(witness: Witness, digits: int) -> bool:
    """Whether the sides differ by less than a search to so many digits could see."""
    try:
        left, right = Decimal(witness.left), Decimal(witness.right)
    except InvalidOperation:
        return False
    return abs(left - right) <= Decimal(10) ** -digits * max(abs(left), abs(right), Decimal(1))
