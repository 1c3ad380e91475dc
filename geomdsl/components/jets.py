"""Derivatives of arbitrary functions, as generators of the field."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from geomdsl.core import build
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Binding, Block, Derivative, Expr, Field, Inverse, Substitute, Variable
from geomdsl.scalars import Opaque, Scalar

if TYPE_CHECKING:
    from geomdsl.components.evaluator import Evaluator


class Jet(NamedTuple):
    """A component of a field, differentiated `orders` times by each of its arguments, at `arguments`.

    The arguments are the coordinates of the field's own chart on which it depends, then its observations.
    """

    field: Field
    component: tuple[Block, ...]
    orders: tuple[int, ...]
    arguments: tuple[Scalar, ...]

    def __repr__(self) -> str:
        return self.field.name

    def raised(self, position: int, by: int = 1) -> Jet:
        return self._replace(
            orders=tuple(order + by * (k == position) for k, order in enumerate(self.orders))
        )


def jet_of(scalar: Scalar) -> Jet | None:
    generator = scalar.generator
    return (
        generator.key if generator and generator.kind == "opaque" and isinstance(generator.key, Jet) else None
    )


def has_function_of_observations(scalar: Scalar) -> bool:
    return any(jet.field.observations for leaf in scalar.leaves if (jet := jet_of(leaf)))


class Jets:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self._leaves: dict[Jet, Scalar] = {}
        self._arguments: dict[Field, tuple[Scalar, ...]] = {}

    def entries(self, field: Field) -> dict[tuple[Block, ...], Scalar]:
        parts = [*(build.take(field.chart, [block]) for block in field.depends), *field.observations]
        arguments = self._arguments[field] = tuple(map(self.evaluator.scalar, parts))
        entries = {}
        for index in product(*field.shape):
            sign, component = _representative(field, index)
            if sign:
                entries[index] = sign * self.leaf(Jet(field, component, (0,) * len(arguments), arguments))
        return entries

    def is_local(self, jet: Jet) -> bool:
        """Whether the jet is taken at the current point."""
        return jet.arguments == self._arguments[jet.field]

    def leaf(self, jet: Jet) -> Scalar:
        if jet not in self._leaves:
            field = self.evaluator.field
            leaf = self._leaves[jet] = field.opaque(jet, _Hooks(self, jet))
            for target, limit, lower, strict in () if any(jet.orders) else jet.field.bounds:
                if target is build.take(jet.field, jet.component):
                    value = self.evaluator.scalar(limit)
                    if self.is_local(jet) or not value.leaves:
                        self.evaluator.hypotheses.bound(leaf, value, lower, strict)
        return self._leaves[jet]


def _representative(field: Field, index: tuple[Block, ...]) -> tuple[int, tuple[Block, ...]]:
    """The sign and the component that stand for `index` under the field's symmetry."""
    if field.symmetry is None:
        return 1, index
    slots, swap = field.symmetry
    range_ = field.shape[slots[0]]
    places = [range_.index(index[slot]) for slot in slots]
    if swap < 0 and len(set(places)) < len(places):
        return 0, index
    ordered = dict(zip(slots, sorted(places), strict=True))
    inversions = sum(a > b for k, a in enumerate(places) for b in places[k + 1 :])
    return swap**inversions, tuple(
        range_[ordered[k]] if k in ordered else block for k, block in enumerate(index)
    )


class _Hooks(Opaque):
    def __init__(self, jets: Jets, jet: Jet) -> None:
        self._jets, self._jet, self._field = jets, jet, jets.evaluator.field
        # Jets at two points are not independent, for the points may coincide.
        self.free = jets.is_local(jet)
        self.depends = jets.evaluator.symbols_under(*jet.arguments)

    def derivative(self, symbol: Scalar) -> Scalar:
        rates = [self._field.diff(argument, symbol) for argument in self._jet.arguments]
        return self._field.dot(
            [(rate, self._jets.leaf(self._jet.raised(k))) for k, rate in enumerate(rates) if rate]
        )

    def substitute(self, values: Mapping[Scalar, Scalar]) -> Scalar:
        moved = tuple(
            self._field.substitute(argument, values, closed=True) for argument in self._jet.arguments
        )
        return self._jets.leaf(self._jet._replace(arguments=moved))

    def expr(self) -> Expr:
        field, component, orders, arguments = self._jet
        coordinates = self._jets.evaluator.context.coordinates
        places: list[tuple[Variable, Block | None]] = [(coordinates, block) for block in field.depends]
        places += [(observation, None) for observation in field.observations]
        expr = build.take(field, component)
        for (variable, block), order in reversed(list(zip(places, orders, strict=True))):
            for _ in range(order):
                expr = (
                    Derivative(expr, variable, None)
                    if block is None
                    else _along(expr, field.chart, variable, block)
                )
        if self.free:
            return expr
        if field.chart is not coordinates:
            raise Unsupported(f"cannot write {field.name} at a point that is given in another chart")
        moved = [
            Binding(*place, self._field.to_expr(value))
            for place, value in zip(places, arguments, strict=True)
        ]
        return Substitute(
            expr, tuple(b for b in moved if b.value is not build.take(b.variable, filter(None, [b.block])))
        )


def _along(scalar: Expr, chart: Expr, coordinates: Variable, block: Block) -> Expr:
    """The derivative by one coordinate of a chart."""
    if chart is coordinates:
        return build.take(Derivative(scalar, coordinates, (block,)), [block])
    blocks = coordinates.shape[0]
    row = build.take(Inverse(Derivative(chart, coordinates, blocks)), [block, blocks])
    return build.contract([(row, "b"), (Derivative(scalar, coordinates, blocks), "b")], "")
