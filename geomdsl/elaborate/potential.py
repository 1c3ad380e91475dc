"""The terms of an expanded log density that are free of the observations, which define ψ."""

from __future__ import annotations

from fractions import Fraction
from functools import cache

from geomdsl.core import build
from geomdsl.core.expr import (
    Assemble,
    Call,
    Contract,
    Density,
    Derivative,
    Expr,
    LogMass,
    Number,
    Pi,
    Power,
    Sum,
    Take,
)
from geomdsl.core.linear import with_children

# Higher powers of a sum stay unexpanded.
_MAX_POWER = 16

# A product of powers of things that depend on the observations, and a sum of those with free coefficients.
Monomial = frozenset[tuple[Expr, Fraction]]
Expansion = dict[Monomial, Expr]
_FREE: Monomial = frozenset()


def potential(density: Density) -> Expr:
    free = _Expander(density).logarithm(density.kernel).get(_FREE, build.ZERO)
    return build.subtract(LogMass(density), free)


def _sum(*expansions: Expansion) -> Expansion:
    terms: dict[Monomial, list[Expr]] = {}
    for expansion in expansions:
        for monomial, coefficient in expansion.items():
            terms.setdefault(monomial, []).append(coefficient)
    return {monomial: build.add(*coefficients) for monomial, coefficients in terms.items()}


def _times(one: Monomial, other: Monomial) -> Monomial:
    exponents = dict(one)
    for atom, exponent in other:
        exponents[atom] = exponents.get(atom, 0) + exponent
    return frozenset(pair for pair in exponents.items() if pair[1])


def _product(*expansions: Expansion) -> Expansion:
    result: Expansion = {_FREE: build.ONE}
    for factor in expansions:
        result = _sum(
            *({_times(m, n): build.multiply(a, b)} for m, a in result.items() for n, b in factor.items())
        )
    return result


def _atom(expr: Expr, exponent: Fraction = Fraction(1)) -> Expansion:
    return {frozenset([(expr, exponent)]): build.ONE}


def _log_size(expr: Expr) -> Expr:
    return build.ZERO if expr in (build.ONE, build.MINUS_ONE) else build.call("log", build.call("abs", expr))


class _Expander:
    def __init__(self, density: Density) -> None:
        self.observations = frozenset(density.observations)
        self.expand, self._free_part = cache(self._expansion), cache(self._free_terms)

    def is_free(self, expr: Expr) -> bool:
        return self.observations.isdisjoint(expr.variables)

    def _expansion(self, expr: Expr) -> Expansion:
        if self.is_free(expr):
            return {_FREE: expr}
        match expr:
            case Sum(terms):
                return _sum(*map(self.expand, terms))
            case Contract(factors) if not any(factor.shape for factor in factors):
                return _product(*map(self.expand, factors))
            case Call("log", (argument,)):
                return self.logarithm(argument)
            case Power(base, Number(value)):
                return self._power(base, value)
        free = self._free_part(expr)
        return _atom(expr) if free is None else {_FREE: free} | _atom(build.subtract(expr, free))

    def _free_terms(self, expr: Expr) -> Expr | None:
        """The free terms of what is linear in each of its tensors, such as θ^i a_i of θ^i (F_i + a_i)."""
        if not isinstance(expr, Sum | Contract | Take | Assemble | Derivative):
            return expr if self.is_free(expr) else None
        parts = [self._free_part(c) if c.shape else self.expand(c).get(_FREE) for c in expr.children]
        kept = [part for part in parts if part is not None]
        match expr:
            case Sum() if kept:
                return build.add(*kept)
            case Assemble(ranges, placed) if kept or not placed:
                pairs = zip(placed, parts, strict=True)
                return Assemble(
                    ranges, tuple((picks, part) for (picks, _), part in pairs if part is not None)
                )
            case Contract() | Take() if len(kept) == len(parts):
                return with_children(expr, kept)
            case Derivative(_, variable, range_) if kept and variable not in self.observations:
                return Derivative(kept[0], variable, range_)
        return None

    def _power(self, base: Expr, exponent: Fraction) -> Expansion:
        inner = self.expand(base)
        if exponent.denominator == 1 and len(inner) == 1:
            ((monomial, coefficient),) = inner.items()
            raised = _times(_FREE, frozenset((atom, n * exponent) for atom, n in monomial))
            return {raised: build.power(coefficient, Number(exponent))}
        if exponent.denominator == 1 and 0 <= exponent * len(inner) <= 2 * _MAX_POWER:
            return _product(*[inner] * int(exponent))
        return _atom(base, exponent)

    def logarithm(self, expr: Expr) -> Expansion:
        """The expansion of log |expr|."""
        match expr:
            case Call("exp", (argument,)):
                return self.expand(argument)
            case Contract(factors) if not any(factor.shape for factor in factors):
                return _sum(*map(self.logarithm, factors))
            case Power(base, exponent):
                return _product(self.expand(exponent), self.logarithm(base))
            case Call("abs", (argument,)):
                return self.logarithm(argument)
            case Call("normal_pdf", (z,)):
                constant = build.call("log", build.multiply(build.number(2), Pi()))
                square = _sum(self._power(z, Fraction(2)), {_FREE: constant})
                return _product({_FREE: build.negate(build.HALF)}, square)
            case Sum() if not self.is_free(expr):
                # log(θ + θ x) is log θ + log(1 + x).
                coefficients = set(self.expand(expr).values())
                if len(coefficients) == 1:
                    return _sum({_FREE: _log_size(coefficients.pop())}, _atom(_log_size(expr)))
        return {_FREE: _log_size(expr)} if self.is_free(expr) else _atom(_log_size(expr))
