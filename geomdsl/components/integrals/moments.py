"""Integrals with no closed form, as generators of the field: the logarithm of the mass, and means E[h]."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from flint import arb

from geomdsl.components.integrals.segment import remembered, sign_of
from geomdsl.components.integrals.support import Region
from geomdsl.core import build
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import (
    Binding,
    Block,
    Call,
    Contract,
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
from geomdsl.scalars.generator import under


class Moments:
    """The generators of one law, whose kernel is `scale` · `kernel`, a function of `variables`.

    These stand for the first observations, or for all. `mean` gives the expectation of a function of the
    observations, and `mass` is the integral of `kernel` if that is known.
    """

    def __init__(
        self,
        region: Region,
        variables: list[Scalar],
        kernel: Scalar,
        scale: Scalar,
        mean: Callable[[Scalar], Scalar],
        mass: Scalar | None,
    ) -> None:
        self.region, self.field, self.kernel = region, region.field, kernel
        self.memo: dict[Hashable, Any] = {}
        self._observations = dict(zip(variables, region.observations, strict=False))
        self._scale, self._mean = scale, mean
        self.mass = self.field.exp(self.generator(None, {})) if mass is None else mass

    def generator(self, h: Scalar | None, values: Mapping[Scalar, Scalar]) -> Scalar:
        """E[h], or the logarithm of the mass for `None`, with `values` in place of some parameters."""
        values = {symbol: value for symbol, value in values.items() if value != symbol}
        return self.field.opaque((self, h, frozenset(values.items())), _Moment(self, h, values))

    @remembered
    def parameters(self, h: Scalar | None) -> list[Scalar]:
        parts = [self.kernel, *self.region.limits(), *([] if h is None else [h])]
        leaves = {leaf for part in parts for leaf in part.leaves}
        leaves -= {*self._observations, *self.region.observations}
        if any(leaf.generator is None or leaf.generator.kind != "symbol" for leaf in leaves):
            raise Unsupported("an integral with no closed form has an arbitrary function or a mean inside it")
        return sorted(leaves, key=lambda leaf: leaf.support)

    @remembered
    def derivative(self, h: Scalar | None, symbol: Scalar) -> Scalar:
        field = self.field
        integrand = self.kernel if h is None else h * self.kernel
        slope = field.substitute(field.diff(integrand, symbol) / self.kernel, self._observations, closed=True)
        try:
            change = self._mean(slope) + self.flux(integrand, symbol) / self.mass
        except Undefined:
            raise Unsupported("cannot differentiate under an integral, for the result diverges") from None
        if h is None:
            return change
        return change - self.generator(h, {}) * field.diff(self.mass, symbol) / self.mass

    def flux(self, integrand: Scalar, symbol: Scalar) -> Scalar:
        """What moving ends and singularities add to a derivative. Over several observations none may move."""
        field = self.field
        edges = [g.arguments[0] for g in under(integrand) if g.kind in ("sign", "parity", "root", "log")]
        edges += [factor for factor, _ in field.factor(integrand.denominator)[1]]
        inside = [e for e in edges if field.depends(e, *self._observations) and not self.region.sign(e)]
        if any(field.depends(edge, symbol) for edge in inside + self.region.limits()):
            raise Unsupported("cannot differentiate a multiple integral by something that moves its boundary")
        return field.zero

    def kinks(self, h: Scalar | None) -> list[Scalar]:
        """Scalars at whose zeros a mean may have no derivative. Integration smooths a kink away."""
        return []

    def expr(self, h: Scalar | None) -> Expr:
        field, density = self.field, self.region.density
        if h is None:
            return build.subtract(LogMass(density), field.to_expr(field.log(self._scale)))
        meanings = dict(zip(self._observations, self.region.meanings(), strict=False))
        if any(h.leaves & meaning.leaves - {*self.region.observations} for meaning in meanings.values()):
            # The location and the scale cancel.
            return Expectation(field.to_expr(field.substitute(h, meanings, closed=True)), density)
        names = {field.to_expr(variable): field.to_expr(meaning) for variable, meaning in meanings.items()}
        return Expectation(_renamed(field.to_expr(h), names), density)

    def ball(self, h: Scalar | None, point: Mapping[Scalar, arb]) -> arb:
        raise Unsupported("a multiple integral with no closed form has no value here")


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


class _Moment(Opaque):
    def __init__(self, moments: Moments, h: Scalar | None, values: Mapping[Scalar, Scalar]) -> None:
        self.moments, self.h, self.field = moments, h, moments.field
        self.changed = values
        self.values = {symbol: values.get(symbol, symbol) for symbol in moments.parameters(h)}
        self.depends = frozenset(leaf for value in self.values.values() for leaf in value.leaves)
        if any(leaf.generator is None or leaf.generator.kind != "symbol" for leaf in self.depends):
            raise Unsupported("cannot put an arbitrary function into an integral with no closed form")
        if h is not None and sign_of(self.field, h) == 1:
            self.signs = POSITIVE

    def derivative(self, symbol: Scalar) -> Scalar:
        field = self.field
        return field.dot(
            (field.substitute(self.moments.derivative(self.h, parameter), self.changed, closed=True), speed)
            for parameter, value in self.values.items()
            if (speed := field.diff(value, symbol))
        )

    def substitute(self, values: Mapping[Scalar, Scalar]) -> Scalar:
        moved = {p: self.field.substitute(value, values, closed=True) for p, value in self.values.items()}
        return self.moments.generator(self.h, moved)

    def kinks(self) -> list[Scalar]:
        return [self.field.substitute(u, self.changed, closed=True) for u in self.moments.kinks(self.h)]

    def ball(self, point: Mapping[Scalar, arb]) -> arb:
        return self.moments.ball(self.h, {p: self.field.enclose(v, point) for p, v in self.values.items()})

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
        plain = self.moments.expr(self.h)
        return Substitute(plain, tuple(bindings)) if bindings else plain
