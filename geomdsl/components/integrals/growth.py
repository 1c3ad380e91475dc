"""How a function behaves at one end of a segment.

The end is approached as τ → ∞, with x = ±τ or x = end ± 1/τ. A function is described by its leading
terms. There are several where their order depends on the parameters, as in x^a + x^b.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import product
from typing import Any, NamedTuple

from geomdsl.components.integrals.segment import Segment, Stuck, remembered, sign_of
from geomdsl.scalars import Generator, Scalar

# Smooth and bounded on the whole line.
BOUNDED = frozenset(["sin", "cos", "atan", "normal_cdf"])
# Smooth where their arguments are positive.
SMOOTH_IF_POSITIVE = frozenset(["Gamma", "polygamma", "gamma_upper", "besseli", "besselk"])
# How often l'Hôpital's rule is applied in a row.
_DEPTH = 4


class Term(NamedTuple):
    """coefficient · exp(rate) · τ^power · log(τ)^logs. With no coefficient it is only an upper bound.

    `rate` is a function of x that is zero or unbounded.
    """

    coefficient: Scalar | None
    rate: Scalar
    power: Scalar
    logs: Scalar

    def times(self, other: Term) -> Term:
        a, b = self.coefficient, other.coefficient
        return Term(
            None if a is None or b is None else a * b,
            self.rate + other.rate,
            self.power + other.power,
            self.logs + other.logs,
        )


class End:
    """One end of a segment. Each method raises `Stuck` where the behaviour cannot be told."""

    def __init__(self, segment: Segment, upper: bool) -> None:
        self.segment, self.field = segment, segment.field
        self.memo: dict[Hashable, Any] = {}
        self.point = segment.upper if upper else segment.lower
        self.outward = 1 if upper else -1
        self._depth = 0

    def term(self, coefficient: Scalar | None, power: Scalar | int = 0, logs: Scalar | int = 0) -> Term:
        zero = self.field.zero
        return Term(coefficient, zero, zero + power, zero + logs)

    @remembered
    def growth(self, value: Scalar) -> list[Term]:
        if not self.segment.varies(value):
            return [self.term(value)] if value else []
        constant, powers, argument = self.segment.split(value)
        terms = [self.term(constant).times(self._exponential(argument))]
        for base, exponent in powers.items():
            terms = [a.times(b) for a, b in product(terms, self._power(self._base(base), exponent))]
        return self._leading(terms)

    def leading(self, value: Scalar) -> tuple[Scalar, Term]:
        """The one leading term, and its coefficient."""
        return _exact(self.growth(value))

    def order(self, term: Term) -> int | None:
        """1 if the term is unbounded, 0 if it is constant, −1 if it vanishes."""
        if term.rate:
            signs = {sign_of(self.field, c) for c in self.drivers(term.rate)}
            return signs.pop() if len(signs) == 1 else None
        return sign_of(self.field, term.power or term.logs)

    def drivers(self, rate: Scalar) -> list[Scalar]:
        """The leading coefficients of a rate. Its terms outgrow log τ, so exp(rate) beats any power."""
        terms = self.growth(rate)
        if any(self.order(t._replace(logs=t.logs - 1)) != 1 for t in terms):
            raise Stuck
        return [_exact([t])[0] for t in terms]

    def limit(self, value: Scalar) -> Scalar | None:
        """`None` is an infinite limit."""
        terms = [t for t in self.growth(value) if self.order(t) != -1]
        if not terms:
            return self.field.zero
        coefficient, term = _exact(terms)
        order = self.order(term)
        if order is None:
            raise Stuck
        return None if order else coefficient

    def _is_bounded(self, value: Scalar) -> bool:
        return all(self.order(t) in (0, -1) for t in self.growth(value))

    def _compare(self, a: Term, b: Term) -> int | None:
        try:
            return self.order(Term(None, a.rate - b.rate, a.power - b.power, a.logs - b.logs))
        except Stuck:
            return None

    def _leading(self, terms: Iterable[Term]) -> list[Term]:
        """The terms that no other outgrows. Those that cancel leave an upper bound."""
        merged: dict[tuple[Scalar, ...], Scalar | None] = {}
        for term in terms:
            a, b = merged.get(term[1:], self.field.zero), term.coefficient
            merged[term[1:]] = None if a is None or b is None else a + b
        kept: list[Term] = []
        for scale, coefficient in merged.items():
            term = Term(coefficient or None, *scale)
            orders = [self._compare(term, other) for other in kept]
            if -1 not in orders:
                kept = [*(other for other, order in zip(kept, orders, strict=True) if order != 1), term]
        return kept

    def _power(self, terms: list[Term], exponent: Scalar) -> list[Term]:
        field, n = self.field, exponent.integer
        if n is not None and n > 0:
            result = terms
            for _ in range(n - 1):
                result = self._leading(a.times(b) for a, b in product(result, terms))
            return result
        if len(terms) > 1 and {sign_of(field, _exact([term])[0]) for term in terms} in ({1}, {-1}):
            # Terms of one sign do not cancel, so their sum is of the order of one of them.
            return [self._power([term], exponent)[0]._replace(coefficient=None) for term in terms]
        coefficient, term = _exact(terms)
        coefficient = field.power(field.abs(coefficient), exponent) if n is None else coefficient**n
        return [Term(coefficient, term.rate * exponent, term.power * exponent, term.logs * exponent)]

    def _exponential(self, argument: Scalar) -> Term:
        field = self.field
        rate = field.zero
        if not self._is_bounded(argument):
            parts = field.collect(argument, [self.segment.x])
            rate = field.sum(c * part for part, c in parts if not self._is_bounded(part))
        try:
            limit = self.limit(argument - rate)
        except Stuck:
            limit = None
        return Term(None if limit is None else field.exp(limit), rate, field.zero, field.zero)

    @remembered
    def _base(self, base: Scalar) -> list[Term]:
        """The growth of an irreducible polynomial in the generators."""
        if self.segment.is_rational(base):
            return [self._polynomial(base)]
        if base.generator is not None:
            return self._function(base.generator)
        terms = self._leading(
            self._polynomial(polynomial).times(term)
            for monomial, polynomial in self.segment.groups(base).items()
            for term in self.growth(monomial)
        )
        if any(t.coefficient is None for t in terms) and self._cancels(base):
            return self._vanishing(base)
        return terms

    def _cancels(self, base: Scalar) -> bool:
        """Whether the terms of a sum have finite limits that add up to zero."""
        try:
            parts = [(self.limit(part), c) for part, c in self.field.collect(base, [self.segment.x])]
        except Stuck:
            return False
        finite = [(limit, c) for limit, c in parts if limit is not None]
        return len(finite) == len(parts) and not self.field.dot(finite)

    def _polynomial(self, value: Scalar) -> Term:
        if self.point is None:
            *lower, top = self.segment.polynomial(value)
            return self.term(top * self.outward ** len(lower), len(lower))
        n = 0
        while not (coefficient := self.segment.at(value, self.point)):
            n += 1
            value = self.segment.diff(value) / (-self.outward * n)
        return self.term(coefficient, -n)

    def _vanishing(self, value: Scalar) -> list[Term]:
        """l'Hôpital's rule: a function that tends to zero is the integral of its derivative."""
        if self._depth == _DEPTH:
            raise Stuck
        self._depth += 1
        try:
            coefficient, slope = self.leading(self.segment.diff(value))
        finally:
            self._depth -= 1
        if slope.rate:
            return [slope.times(*self._power(self.growth(self.segment.diff(slope.rate)), -self.field.one))]
        # dx/dτ is ±1 towards infinity and ±τ^−2 towards a point.
        power = slope.power + (1 if self.point is None else -1)
        if not power:
            raise Stuck
        return [self.term(coefficient * self.outward / power, power, slope.logs)]

    def _function(self, generator: Generator) -> list[Term]:
        field, kind = self.field, generator.kind
        if kind in ("sign", "parity"):
            return [self.term(None)]
        if kind not in BOUNDED | SMOOTH_IF_POSITIVE | {"log"}:
            raise Stuck
        *orders, argument = generator.arguments
        if any(map(self.segment.varies, orders)):
            raise Stuck
        try:
            limit = self.limit(argument)
        except Stuck:
            if kind in BOUNDED:
                return [self.term(None)]
            raise
        if limit is None or (not limit and kind not in BOUNDED):
            return self._singular(generator, limit is None)
        if kind in SMOOTH_IF_POSITIVE and sign_of(field, limit) != 1:
            raise Stuck
        value = field.log(field.abs(limit)) if kind == "log" else field.call(kind, *orders, limit)
        return [self.term(value)] if value else self._vanishing(generator.value)

    def _singular(self, generator: Generator, infinite: bool) -> list[Term]:
        """The growth of a function whose last argument is unbounded, or else tends to zero."""
        field, kind = self.field, generator.kind
        first, argument = generator.arguments[0], generator.arguments[-1]
        coefficient, term = self.leading(argument)
        side = sign_of(field, coefficient)
        if kind == "log" and (term.rate or term.power):
            return self.growth(term.rate) if term.rate else [self.term(term.power, 0, 1)]
        if kind in ("atan", "normal_cdf") and side:
            if kind == "atan":
                return [self.term(field.pi * side / 2)]
            return [self.term(field.one)] if side > 0 else self._vanishing(generator.value)
        if kind in BOUNDED:
            return [self.term(None)]
        if side != 1:
            raise Stuck
        if kind == "gamma_upper" and (infinite or sign_of(field, first) == 1):
            return self._vanishing(generator.value) if infinite else [self.term(field.call("Gamma", first))]
        if kind == "besseli" and not infinite and sign_of(field, first + 1) == 1:
            return self.growth(field.power(argument / 2, first) / field.call("Gamma", first + 1))
        if kind in ("besseli", "besselk") and infinite:
            scale = field.exp(argument) if kind == "besseli" else field.pi * field.exp(-argument)
            return self.growth(scale / field.sqrt(2 * field.pi * argument))
        if kind == "polygamma" and infinite:
            return [t._replace(coefficient=None) for t in self.growth(field.log(argument))]
        if kind == "Gamma" and infinite:
            # Stirling: Γ(y + d) ~ √(2π) y^(y + d − 1/2) e^−y
            shift, slope = self.segment.polynomial(argument, 1)
            y = slope * self.segment.x
            rest = field.sqrt(2 * field.pi / y) * field.power(y, shift)
            return [t._replace(rate=y * (field.log(y) - 1)) for t in self.growth(rest)]
        raise Stuck


def _exact(terms: list[Term]) -> tuple[Scalar, Term]:
    if len(terms) != 1 or terms[0].coefficient is None:
        raise Stuck
    return terms[0].coefficient, terms[0]


@remembered
def ends(segment: Segment) -> tuple[End, End]:
    return End(segment, False), End(segment, True)
