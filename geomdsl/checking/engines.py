"""Chooses the algebra for a context, and shares a claim's time between it and the evaluator."""

from __future__ import annotations

import time
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, TypeVar

from geomdsl.checking import clock
from geomdsl.checking.verdict import Evidence
from geomdsl.core.algebra import Algebra, Context, Relation, Trial, Unsupported, Witness
from geomdsl.elaborate.density import open_fields

if TYPE_CHECKING:
    from geomdsl.abstract.algebra import AbstractAlgebra
    from geomdsl.components.algebra import ComponentAlgebra

T = TypeVar("T")

# The share of the time left that one exact step may take, and the longest search for a witness.
_EXACT_SHARE = 0.7
_SEARCH_SECONDS = 10.0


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
            lambda relation, points: self._sample(context, relation, points),
        )

    def _sample(self, context: Context, relation: Relation, points: int) -> Trial:
        from geomdsl.witness.search import search

        try:
            with clock.limit(self._left * 0.9):
                trial = search(context, relation, min(self._left * 0.7, _SEARCH_SECONDS), points)
        except (clock.OutOfTime, RecursionError, MemoryError):
            trial = Trial(reason="the search ran out of time or memory")
        if trial.witness or trial.points >= points == 1 or not is_concrete(context):
            return trial
        # Closed forms reach what the search cannot, but they never overrule one that was general.
        try:
            closed = self.concretely(context, lambda algebra: algebra.counterexample(relation))
        except Unsupported:
            return trial
        if closed.witness and (not trial.points or trial.reason or _agree(closed.witness, trial.digits)):
            return closed
        return trial


def _agree(witness: Witness, digits: int) -> bool:
    """Whether the sides differ by less than a search to so many digits could see."""
    try:
        left, right = Decimal(witness.left), Decimal(witness.right)
    except InvalidOperation:
        return False
    return abs(left - right) <= Decimal(10) ** -digits * max(abs(left), abs(right), Decimal(1))
