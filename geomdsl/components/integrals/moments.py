"""Integrals with no closed form, as generators of the field: the logarithm of the mass, and means E[h]."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from flint import arb, ctx

from geomdsl.components.integrals.convergence import Piece, pieces
from geomdsl.components.integrals.line import Line
from geomdsl.components.integrals.quadrature import add_up, integrate
from geomdsl.components.integrals.segment import Partial, Stuck, remembered, sign_of
from geomdsl.components.integrals.series import Series
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import (
    Binding,
    Block,
    Call,
    Contract,
    Density,
    Expectation,
    Expr,
    LogMass,
    Power,
    Substitute,
    Sum,
    Take,
    Variable,
)
from geomdsl.scalars import POSITIVE, Opaque, Scalar

# Quadrature stops here, however many bits are asked for.
_MOST_BITS = 256


class Marginal:
    """The law of the first observation, which turns what could not be integrated into generators.

    `kernel` is a function of `axis.x`, and `total` is its integral. `mean` gives the expectation of a
    function of the `observation`.
    """

    def __init__(
        self,
        density: Density,
        observation: Scalar,
        axis: Line | Series,
        kernel: Scalar,
        total: Partial,
        mean: Callable[[Scalar], Scalar],
    ) -> None:
        self.density, self.observation, self.axis, self.kernel = density, observation, axis, kernel
        self.field = axis.field
        self.memo: dict[Hashable, Any] = {}
        self._mean = mean
        self._known: dict[Scalar, Scalar] = {}
        self.mass = self.field.exp(self.generator(None, {})) if total.rest else total.closed
        # The mass is one of the basic integrals or a combination of them: it takes the place of one.
        terms = self._terms(total)
        self._known[self.field.one] = self.mass
        pivot = next((h for h, c in terms.items() if c.safe_pivot), None)
        if pivot is not None and self.field.one not in terms:
            others = self.field.dot((c, self._integral(h)) for h, c in terms.items() if h != pivot)
            self._known[pivot] = (self.mass - total.closed - others) / terms[pivot]

    def value(self, partial: Partial) -> Scalar:
        return partial.closed + self.field.dot(
            (c, self._integral(h)) for h, c in self._terms(partial).items()
        )

    def _terms(self, partial: Partial) -> dict[Scalar, Scalar]:
        """The coefficient of each ∫ h·kernel. A function is split only into terms that do not diverge."""
        field, axis = self.field, self.axis
        terms: dict[Scalar, Scalar] = {}
        for coefficient, integrand in partial.rest:
            h = integrand / self.kernel
            parts = field.collect(h, [axis.x])
            if len(parts) > 1 and any(axis.convergence(part * self.kernel).necessary for part, _ in parts):
                parts = [(h, field.one)]
            for part, c in parts:
                terms[part] = terms.get(part, field.zero) + coefficient * c
        return terms

    def _integral(self, h: Scalar) -> Scalar:
        return self._known[h] if h in self._known else self.mass * self.generator(h, {})

    def generator(self, h: Scalar | None, values: Mapping[Scalar, Scalar]) -> Scalar:
        """E[h], or the logarithm of the mass for `None`, with `values` in place of some parameters."""
        values = {symbol: value for symbol, value in values.items() if value != symbol}
        return self.field.opaque((self, h, frozenset(values.items())), _Moment(self, h, values))

    @remembered
    def parameters(self, h: Scalar | None) -> list[Scalar]:
        axis = self.axis
        parts = [part for part in (h, self.kernel, axis.lower, axis.upper) if part is not None]
        leaves = {leaf for part in parts for leaf in part.leaves} - {axis.x}
        if any(leaf.generator is None or leaf.generator.kind != "symbol" for leaf in leaves):
            raise Unsupported("an integral with no closed form has an arbitrary function or a mean inside it")
        return sorted(leaves, key=lambda leaf: repr(self.field.to_expr(leaf)))

    @remembered
    def derivative(self, h: Scalar | None, symbol: Scalar) -> Scalar:
        field = self.field
        integrand = self.kernel if h is None else h * self.kernel
        try:
            inside = self._mean(self.axis.at(field.diff(integrand, symbol) / self.kernel, self.observation))
        except Undefined:
            raise Unsupported("cannot differentiate under an integral, for the result diverges") from None
        change = inside + self.axis.flux(integrand, symbol) / self.mass
        if h is None:
            return change
        return change - self.generator(h, {}) * field.diff(self.mass, symbol) / self.mass

    def expr(self, h: Scalar | None) -> Expr:
        if h is None:
            return LogMass(self.density)
        names: dict[Expr, Expr] = {self.field.to_expr(self.axis.x): self.density.observations[0]}
        return Expectation(_renamed(self.field.to_expr(h), names), self.density)

    def ball(self, h: Scalar | None, point: Mapping[Scalar, arb]) -> arb:
        if h is None:
            return self._quadrature(self.kernel, point).log()
        return self._quadrature(h * self.kernel, point) / self.field.enclose(self.mass, point)

    @remembered
    def _components(self, integrand: Scalar) -> list[Scalar]:
        """The components of a mixture, each of which has a peak of its own."""
        parts = [monomial * polynomial for monomial, polynomial in self.axis.groups(integrand).items()]
        if len(parts) > 1 and any(self.axis.convergence(part).necessary for part in parts):
            return [integrand]
        return parts

    def _quadrature(self, integrand: Scalar, point: Mapping[Scalar, arb]) -> arb:
        bits = min(ctx.prec - 16, _MOST_BITS)
        where = [point[symbol] for symbol in self.parameters(integrand)]
        key = (integrand, bits, *((value.mid().man_exp(), value.rad().man_exp()) for value in where))
        if key not in self.memo:
            numeric = _summed if isinstance(self.axis, Series) else _integrated
            parts = self._components(integrand)
            self.memo[key] = sum((numeric(self.axis, part, point, bits) for part in parts), arb(0))
        return self.memo[key]


def _renamed(expr: Expr, names: Mapping[Expr, Expr]) -> Expr:
    """A formula, as the field writes it, with other variables."""
    children = tuple(_renamed(child, names) for child in expr.children)
    match expr:
        case Sum():
            return Sum(children)
        case Contract(_, labels, output):
            return Contract(children, labels, output)
        case Power():
            return Power(*children)
        case Call(name):
            return Call(name, children)
    return names.get(expr, expr)


def _integrated(axis: Line | Series, integrand: Scalar, point: Mapping[Scalar, arb], bits: int) -> arb:
    field = axis.field
    try:
        found = pieces(axis, integrand)
    except Stuck:
        found = [Piece(field.one, axis, integrand)]

    def over(piece: Piece) -> arb:
        weight, segment, smooth = piece
        if field.enclose(weight, point).is_zero():
            return arb(0)
        lower, upper = (
            None if end is None else field.enclose(end, point) for end in (segment.lower, segment.upper)
        )
        value = integrate(lambda x: field.enclose(smooth, {**point, segment.x: x}), lower, upper, bits)
        return field.enclose(weight, point) * value

    return sum(map(over, found), arb(0))


def _summed(axis: Line | Series, term: Scalar, point: Mapping[Scalar, arb], bits: int) -> arb:
    field = axis.field
    assert axis.lower is not None
    length = None
    if axis.upper is not None:
        count = field.enclose(axis.upper - axis.lower + 1, point)
        if not count.is_exact() or not count.is_integer() or count < 0:
            return arb("nan")
        length = int(float(count))
    start = field.enclose(axis.lower, point)
    return add_up(lambda x: field.enclose(term, {**point, axis.x: x}), start, length, bits)


class _Moment(Opaque):
    def __init__(self, marginal: Marginal, h: Scalar | None, values: Mapping[Scalar, Scalar]) -> None:
        self.marginal, self.h, self.field = marginal, h, marginal.field
        self.changed = values
        self.values = {symbol: values.get(symbol, symbol) for symbol in marginal.parameters(h)}
        self.depends = frozenset(leaf for value in self.values.values() for leaf in value.leaves)
        if any(leaf.generator is None or leaf.generator.kind != "symbol" for leaf in self.depends):
            raise Unsupported("cannot put an arbitrary function into an integral with no closed form")
        if h is not None and sign_of(self.field, h) == 1:
            self.signs = POSITIVE

    def derivative(self, symbol: Scalar) -> Scalar:
        field = self.field
        return field.dot(
            (field.substitute(self.marginal.derivative(self.h, parameter), self.changed, closed=True), speed)
            for parameter, value in self.values.items()
            if (speed := field.diff(value, symbol))
        )

    def substitute(self, values: Mapping[Scalar, Scalar]) -> Scalar:
        moved = {p: self.field.substitute(value, values, closed=True) for p, value in self.values.items()}
        return self.marginal.generator(self.h, moved)

    def ball(self, point: Mapping[Scalar, arb]) -> arb:
        return self.marginal.ball(self.h, {p: self.field.enclose(v, point) for p, v in self.values.items()})

    def expr(self) -> Expr:
        bindings = []
        for symbol, value in self.changed.items():
            match self.field.to_expr(symbol):
                case Variable() as variable:
                    bindings.append(Binding(variable, None, self.field.to_expr(value)))
                case Take(Variable() as variable, (Block() as block,)):
                    bindings.append(Binding(variable, block, self.field.to_expr(value)))
                case _:
                    raise Unsupported("cannot write a mean at other values of an arbitrary function")
        plain = self.marginal.expr(self.h)
        return Substitute(plain, tuple(bindings)) if bindings else plain
