"""What the support of a model's density asks of a free observation, and of other values of the symbols."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from geomdsl.core import build
from geomdsl.core.algebra import Undefined
from geomdsl.core.expr import Expr, Finite, Lattice, LogMass, Support, Variable, walk
from geomdsl.scalars import NONNEGATIVE, Condition, Scalar

if TYPE_CHECKING:
    from geomdsl.components.evaluator import Evaluator

Moves = Mapping[Scalar, Scalar]


class Supports:
    """Without a density there is nothing to ask."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._field, self._density = evaluator, evaluator.field, evaluator.context.density
        self._supports: dict[Variable, Support] = {}
        if self._density:
            self._supports = dict(zip(self._density.observations, self._density.supports, strict=True))

    def between_ends(self) -> list[Condition]:
        """That each observation lies between the ends of its support."""
        return [
            Condition(sign * self._gap(x, end), NONNEGATIVE)
            for x, support in self._supports.items()
            if not isinstance(support, Finite)
            for sign, end in zip((1, -1), support, strict=True)
            if end is not None
        ]

    def are_free_in(self, *exprs: Expr) -> bool:
        return any(not expr.variables.isdisjoint(self._supports) for expr in exprs)

    def require(self) -> None:
        """Note that the observations lie in their support. A sample point may miss a discrete one."""
        for condition in self.between_ends():
            self._field.require(*condition)
        if any(isinstance(support, Lattice | Finite) for support in self._supports.values()):
            self._evaluator.averages.provided(None)

    def require_at(self, moves: Moves) -> None:
        """The same, once symbols have other values."""
        field, move = self._field, self._evaluator.move
        for value, signs in self.between_ends():
            field.require(move(value, moves), signs, "an observation's distance inside its support")
        for x, support in self._supports.items():
            if isinstance(support, Lattice) and self._becomes_fractional(self._gap(x, support.lower), moves):
                raise Undefined(f"this value of {x.name} lies between the points of its support")
            if isinstance(support, Finite):
                gaps = (move(self._gap(x, member), moves) for member in support.values)
                if not any(0 in field.signs(gap) for gap in gaps):
                    raise Undefined(f"this value of {x.name} is not in its support")

    def check_move(self, operand: Expr, moves: Moves) -> None:
        """A sum has a whole number of terms, and ℓ has a value only on the support."""
        for x, support in self._supports.items():
            if isinstance(support, Lattice) and support.upper is not None:
                steps = self._gap(support.upper, support.lower)
                if self._becomes_fractional(steps, moves):
                    raise Undefined(f"here the ends of the support of {x.name} are not a whole number apart")
        if self._density and self.are_free_in(operand):
            parts = {build.call("log", self._density.kernel), LogMass(self._density)}
            if parts <= set(walk(operand)):
                self.require_at(moves)

    def _gap(self, left: Expr, right: Expr) -> Scalar:
        return self._evaluator.scalar(build.subtract(left, right))

    def _becomes_fractional(self, count: Scalar, moves: Moves) -> bool:
        moved = self._evaluator.move(count, moves)
        return bool(count.leaves) and moved.rational is not None and moved.integer is None
