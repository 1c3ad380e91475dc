"""The inequalities that a normal form may rest on, which must hold again wherever it is moved to."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from geomdsl.abstract.calculus import Calculus, Coordinate, Transform
from geomdsl.abstract.leaves import bounds_of
from geomdsl.abstract.tensors import Tensor, difference, variables_of
from geomdsl.core.algebra import Context
from geomdsl.core.build import call
from geomdsl.core.expr import Block, Bound, Expr, Field, Interval, LogMass, Substitute, Variable, walk
from geomdsl.scalars import NONNEGATIVE, POSITIVE, Condition, Ledger


class Region:
    """`value` gives the normal form of one block of an expression."""

    def __init__(
        self, context: Context, calculus: Calculus, value: Callable[[Expr, tuple[Block, ...]], Tensor]
    ) -> None:
        self._context = context
        self._calculus = calculus
        self._value = value
        self._confined = [leaf for leaf in walk(*context.confined) if isinstance(leaf, Field | Variable)]
        # The assumed inequalities, by name.
        self.assumed: dict[str, list[Condition]] = {}
        # That each interval of the support is not empty, where the declared ranges do not say so.
        self.widths: list[Condition] = []
        # Where the assumed equations are defined.
        self.equations: list[Condition] = []

    def gap(self, bound: Bound, closed: bool = False) -> Condition:
        """A bound as a condition."""
        gap = difference(self._value(bound.target, ()), self._value(bound.limit, ()))
        scalar = self._calculus.coefficients.promote(gap)
        signs = POSITIVE if bound.strict and not closed else NONNEGATIVE
        return Condition(scalar if bound.lower else -scalar, signs)

    def of_operand(self, node: Substitute, ledger: Ledger) -> Iterator[Condition]:
        """What the operand may have been simplified by, given the ledger of its normal form."""
        yield from ledger.conditions
        for name in ledger.assumptions:
            yield from self.assumed.get(name, ())
        moved = dict.fromkeys(binding.variable for binding in node.bindings)
        for variable in moved:
            closed = variable.kind in ("observation", "random")
            yield from (self.gap(bound, closed) for bound in bounds_of(variable))
        lift = self._calculus.coefficients.lift
        yield from (width for width in self.widths if not variables_of(lift(width.value)).isdisjoint(moved))
        # The range of another object, such as b > a, holds for the old a. That of f(t) > t holds for every t.
        ties = [
            bound
            for leaf in self._confined
            for bound in (leaf.bounds if leaf not in moved else ())
            if (tied := bound.limit.variables.intersection(moved))
            and not (isinstance(leaf, Field) and _sees_all(leaf, tied))
        ]
        if ties and (ledger.assumptions or not set(walk(node.operand)).isdisjoint(self._confined)):
            yield from map(self.gap, ties)

    def of_support(self, operand: Expr, transform: Transform) -> Iterator[Condition]:
        """ℓ has a value only on the support. An end that moves away from the observation needs no check."""
        density = self._context.density
        if density is None or operand.variables.isdisjoint(density.observations):
            return
        moving = [
            Bound(x, end, lower, strict=False)
            for x, support in zip(density.observations, density.supports, strict=True)
            if isinstance(support, Interval)
            for end, lower in ((support.lower, True), (support.upper, False))
            if end is not None and self._context.coordinates in end.variables
        ]
        if moving and {call("log", density.kernel), LogMass(density)} <= set(walk(operand)):
            for gap in map(self.gap, moving):
                if not self._calculus.field.signs(transform.scalar(gap.value) - gap.value) <= NONNEGATIVE:
                    yield gap

    def of_rule(self, names: Iterable[str]) -> Iterator[Condition]:
        """Where an equation that rests on these assumptions is known to hold."""
        for name, conditions in self.assumed.items():
            yield from conditions if name in names else filter(self._is_range, conditions)
        yield from filter(self._is_range, self.equations)

    def _is_range(self, condition: Condition) -> bool:
        """Whether it speaks of independent variables alone."""
        graphs = self._calculus.coefficients.graphs
        return all(
            leaf in graphs and isinstance(graphs[leaf].scalar, Coordinate) for leaf in condition.value.leaves
        )

    def carry(self, conditions: Iterable[Condition], transform: Transform) -> None:
        """Require the images of the conditions."""
        what = "at these values, a denominator, an argument or a distance to a bound"
        for value, signs in list(conditions):
            self._calculus.field.require(transform.scalar(value), signs, what)


def _sees_all(field: Field, variables: frozenset[Variable]) -> bool:
    """Whether the field is a function of every part of the variables."""
    return variables <= field.variables and all(
        field.depends == variable.shape[0] for variable in variables if variable.shape
    )
