"""The terms of an expanded log density that are free of the observations, which define ψ."""

from __future__ import annotations

from fractions import Fraction

from geomdsl.core import build
from geomdsl.core.expr import Call, Contract, Density, Expr, LogMass, Number, Pi, Power, Sum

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

    def is_free(self, expr: Expr) -> bool:
        return self.observations.isdisjoint(expr.variables)

    def expand(self, expr: Expr) -> Expansion:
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
        return _atom(expr)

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
