"""Signs, from declared ranges, from assumed inequalities and from the ranges of functions.

A polynomial's sign is found by eliminating its top generator g: between limits L and U it is
g = (L u + U t)/(u + t) with u, t >= 0, and the coefficients of the powers of u and t, which are
free of g, may all have one sign. Every answer is a superset of the true signs.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import comb, prod
from typing import Any

import flint

from geomdsl.scalars import ranges
from geomdsl.scalars.calculus import compose
from geomdsl.scalars.conditions import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Condition,
    Signs,
    plus,
    raised,
    times,
)
from geomdsl.scalars.generator import Generator, Limit
from geomdsl.scalars.numeric import ball, ball_signs
from geomdsl.scalars.scalar import Scalar, polynomial
from geomdsl.scalars.structure import Factors, by_degree, factor

Names = frozenset[str]
Answer = tuple[Signs, Names]
NO_NAMES: Names = frozenset()

_STEPS = 400
_GLANCE = 40
_LARGEST = 400
_MOST_PRODUCTS = 10_000
_HIGHEST_DEGREE = 24
_MOST_FACTORS = 6
_LONGEST_COEFFICIENT = 200


class Budget:
    """Steps left for one question, shared by all the cases into which it splits."""

    def __init__(self) -> None:
        self.steps = _STEPS


class Knowledge:
    """Facts about signs. Each search adds the names of the assumptions that it needed to `used`."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        self.used: set[str] = set()
        self._facts: dict[Scalar, Answer] = {}
        self._products: list[tuple[Factors, Signs, Names]] = []
        self._limits: dict[Generator, tuple[Limit, ...]] = {}
        self._divisors: list[Scalar] = []
        # Strict signs that rest on no assumption. Nothing that is learnt later can change them.
        self._certain: dict[Scalar, Answer] = {}
        self._memo: dict[Scalar, Answer] = {}
        self._asked: dict[tuple[Scalar, int], Answer] = {}
        self._comparisons: dict[Generator, list[tuple[Scalar, Signs, Names]]] = {}
        self._depths: dict[Generator, int] = {}

    def forget(self, about: int = -1) -> None:
        """Drop what was derived about the generators in a mask, once more is known."""
        self._memo = {value: known for value, known in self._memo.items() if not value.support & about}
        self._asked = {key: known for key, known in self._asked.items() if not key[0].support & about}
        self._comparisons = {g: known for g, known in self._comparisons.items() if not g.value.mask & about}
        self._depths = {}

    def copy(self) -> Knowledge:
        other = Knowledge(self.budget)
        other._facts, other._limits = self._facts.copy(), self._limits.copy()
        other._products, other._divisors = self._products.copy(), self._divisors.copy()
        other._certain = self._certain.copy()
        return other

    def rank(self, generator: Generator) -> tuple[int, int]:
        """A generator ranks above everything in its arguments and its declared limits."""
        if generator not in self._depths:
            parts = [*generator.arguments, *(limit.value for limit in generator.limits)]
            depths = (self.rank(inner)[0] for part in parts for inner in part.generators)
            self._depths[generator] = 1 + max(depths, default=0) if generator.leaves else 0
        return self._depths[generator], generator.index

    def ask(self, value: Scalar, steps: int = _STEPS) -> Answer:
        """The signs of a scalar, with a fresh budget."""
        answer = self._asked.get((value, steps))
        if answer is None:
            self.budget.steps = steps
            answer = self._asked[value, steps] = self._tracked(value)
        self.budget.steps = _STEPS
        return answer

    def _glance(self, value: Scalar) -> Answer:
        """The signs, from a small part of what is left of the budget."""
        kept = max(self.budget.steps - _GLANCE, 0)
        self.budget.steps -= kept
        answer = self._tracked(value)
        self.budget.steps += kept
        return answer

    def _tracked(self, value: Scalar) -> Answer:
        if value.constant is not None:
            return (POSITIVE if value.constant.p > 0 else NEGATIVE if value else ZERO), NO_NAMES
        if answer := self._certain.get(value) or self._memo.get(value):
            return answer
        self._memo[value] = self._facts.get(value, (ANY, NO_NAMES))  # It ends any circular search.
        outer, self.used = self.used, set()
        try:
            signs = self._scalar(value)
            answer = self._memo[value] = signs, frozenset(self.used if signs != ANY else ())
        finally:
            self.used = outer
        if signs in (POSITIVE, NEGATIVE) and not answer[1]:
            self._certain[value] = answer
        if self.budget.steps <= 0:
            del self._memo[value]
        return answer

    def signs(self, value: Scalar) -> Signs:
        signs, names = self._tracked(value)
        self.used |= names
        return signs

    def _scalar(self, value: Scalar) -> Signs:
        cost = value.size * (1 + value.poly.leading_coefficient().height_bits() // 128) // 3
        if self.budget.steps <= 0 and cost > _GLANCE:  # It is not even worth factoring.
            return ANY
        self.budget.steps -= 1 + cost
        if not value.leaves and (signs := ball_signs(ball(value, {}, 8))) != ANY:
            return signs
        content, factors = factor(value)
        if factors == [(value, 1)]:
            signs = self._irreducible(value)
        else:
            signs = self._of_product(factors)
            signs = times(signs, POSITIVE if content > 0 else NEGATIVE)
        if -1 in times(signs, signs) and self.budget.steps > 0:
            signs &= self._by_cases(value, factors)
        if 0 in signs and len(factors) > 1 and value.has_singular:
            return ANY  # A zero may meet a pole.
        return signs

    def _of_product(self, factors: Factors) -> Signs:
        signs = POSITIVE
        for base, exponent in factors:
            own = self.signs(base)
            if exponent < 0:  # It is not zero, but it may be infinite, as Γ(k) and 0^a may.
                infinite = (
                    g.singular or (g.kind == "exp" and 0 in self.signs(g.value)) for g in base.generators
                )
                own = own | ZERO if any(infinite) else own - ZERO or ANY
            signs = times(signs, raised(own, exponent))
        return signs

    def _by_cases(self, value: Scalar, factors: Factors) -> Signs:
        """Split on a sign generator, or on the factors of the products whose signs are known."""
        for generator in value.generators:
            if generator.kind == "sign":
                found: Signs = frozenset()
                for sign, case in self.split(generator.arguments[0]):
                    images = {generator: value.field.number(sign or 1)}
                    if all(compose(factor.value, images) for factor in value.below):
                        found |= case.signs(compose(value, images))
                    else:
                        found = ANY
                    self.used |= case.used
                return found
        bases = [base for base, _ in factors]
        linked = [base for parts, _, _ in self._products for base, _ in parts]
        if len(bases) > _MOST_FACTORS or not any(base in linked for base in bases):
            return ANY
        found = frozenset()
        for case in self.cases(list(dict.fromkeys(bases + linked))[:_MOST_FACTORS]):
            found |= case._of_product(factors)
            self.used |= case.used
        return times(found, NEGATIVE if value.leads_negative else POSITIVE)

    def split(self, base: Scalar) -> Iterator[tuple[int, Knowledge]]:
        """Each sign that an irreducible factor may have, with what is then known."""
        for sign in sorted(self.signs(base), reverse=True):
            case = self.copy()
            if case._add_factor(base, frozenset([sign]), NO_NAMES) and case._products_hold():
                yield sign, case
            self.used |= case.used

    def cases(self, bases: Sequence[Scalar]) -> Iterator[Knowledge]:
        if not bases:
            yield self
            return
        for _, case in self.split(bases[0]):
            yield from case.cases(bases[1:])

    def _products_hold(self) -> bool:
        products, self._products = self._products, []
        try:
            for factors, signs, names in products:
                if not self._of_product(factors) & signs:
                    self.used |= names
                    return False
            return True
        finally:
            self._products = products
            self._memo = {}

    def _irreducible(self, value: Scalar) -> Signs:
        signs, names = self._facts.get(value, (ANY, NO_NAMES))
        searches = self._searches(value)
        kept = set(names)
        while len(signs) > 1 and self.budget.steps > 0 and value.size <= _LARGEST:
            self.used = set()
            found = next(searches, None)
            if found is None:
                break
            if not signs <= found:
                kept = self.used if found <= signs else kept | self.used
                signs &= found
        self.used = kept
        return signs

    def _searches(self, value: Scalar) -> Iterator[Signs]:
        """Supersets of the signs of an irreducible polynomial, cheapest first."""
        yield self._plainly(value)
        top = max(value.generators, key=self.rank)
        parts = by_degree(value, top)
        degree = max(parts)
        compared = self._compared(top)
        if degree == 1:
            for other, signs, names in compared:
                if not parts[1] * other + parts.get(0, 0):
                    self.used |= names
                    yield times(signs, self.signs(parts[1]))
        coefficients = [parts.get(k, value.field.zero) for k in range(degree + 1)]
        if value.size > 3:
            yield ranges.by_completing_the_square(value, self.signs)
        if degree <= _HIGHEST_DEGREE:
            limits = self.limits(top)
            open_end: list[Limit | None] = [None]
            lowers, uppers = ([limit for limit in limits if limit.lower == side] for side in (True, False))
            for lower, upper in product([*lowers] or open_end, [*uppers] or open_end):
                yield self._between(coefficients, lower, upper)
                if degree > 1:
                    yield self._without_roots(coefficients, lower, upper)
            if lowers and uppers:
                for limit in limits:
                    yield self._between(coefficients, *((limit, None) if limit.lower else (None, limit)))
        if degree > 1:
            yield self._termwise(parts, top)
        if (
            degree == 2
            and (gap := self.signs(parts[2] * coefficients[0] * 4 - coefficients[1] ** 2)) <= NONNEGATIVE
        ):
            ends = self.signs(parts[2]) | self.signs(coefficients[0])
            yield ends - ZERO if gap <= POSITIVE else ends | ZERO
        if top.power is not None:
            yield ranges.by_squaring(value, top, self.signs)
        yield ranges.by_monotony(value, self.signs)
        for divisor in self._divisors:
            quotient, rest = (polynomial(value.field, part) for part in divmod(value.poly, divisor.poly))
            if quotient and not divisor.support & value.field.ring.algebraic:
                yield plus(times(self.signs(quotient), self.signs(divisor)), self.signs(rest))

    def _plainly(self, value: Scalar) -> Signs:
        """A sum with positive coefficients, in generators that are known to be positive."""
        positive = all(self._certain.get(g.value) == (POSITIVE, NO_NAMES) for g in value.generators)
        return POSITIVE if positive and all(c.p > 0 for c in value.poly.coeffs()) else ANY

    def _termwise(self, parts: Mapping[int, Scalar], top: Generator) -> Signs:
        total = ZERO
        for k, part in parts.items():
            total = plus(total, times(self.signs(part), raised(self.signs(top.value), k) if k else POSITIVE))
        return total

    def _compared(self, generator: Generator) -> list[tuple[Scalar, Signs, Names]]:
        if generator not in self._comparisons:
            outer, self.used = self.used, set()
            found = ranges.comparisons(generator, self.signs)
            plain = ranges.comparisons(generator, lambda _: ANY) if self.used else found
            names, self.used = frozenset(self.used), outer
            compared = [(*pair, NO_NAMES) for pair in plain] + [(*p, names) for p in found if p not in plain]
            if self.budget.steps <= 0:
                return compared
            self._comparisons[generator] = compared
        return self._comparisons[generator]

    def limits(self, generator: Generator) -> list[Limit]:
        known = (ranges.as_limit(*comparison) for comparison in self._compared(generator))
        return [*generator.limits, *filter(None, known), *self._limits.get(generator, ())]

    def _between(self, coefficients: list[Scalar], lower: Limit | None, upper: Limit | None) -> Signs:
        """An infinite end is the point (±1 : 0) of the projective line, which is never reached."""
        field, degree = coefficients[0].field, len(coefficients) - 1
        if not lower and not upper:
            return ANY
        ends = []
        for limit, infinity in ((lower, -field.one), (upper, field.one)):
            ends.append((limit.value, 1) if limit else (infinity, 0))
            self.used |= limit.names if limit else NO_NAMES
        (a, b), (c, d) = ends
        lows, highs = ([end.raised(k) for k in range(degree + 1)] for end in (a, c))
        # Σ coefficients[k] (a u + c t)^k (b u + d t)^(degree − k), by powers of t.
        rows: list[list[tuple[Scalar, ...]]] = [[] for _ in coefficients]
        for k, coefficient in enumerate(coefficients):
            for i, j in product(range(k + 1), range(degree - k + 1)) if coefficient else ():
                weight = comb(k, i) * comb(degree - k, j) * b ** (degree - k - j) * d**j
                if weight and lows[k - i] and highs[i]:
                    rows[i + j].append((field.number(weight), coefficient, lows[k - i], highs[i]))
        total, edges = ZERO, frozenset[int]()
        for power, row in enumerate(rows):
            if sum(prod(part.size for part in term) for term in row) > _MOST_PRODUCTS:
                return ANY
            signs = self.signs(field.dot(row))
            if (total := plus(total, signs)) == ANY:
                return ANY
            if limit := lower if power == 0 else upper if power == degree else None:
                edges |= frozenset() if limit.strict else signs
        return total | edges

    def _without_roots(self, coefficients: list[Scalar], lower: Limit | None, upper: Limit | None) -> Signs:
        """For rational coefficients: one sign if no real root can lie between the limits."""
        if any(c.constant is None or c.constant.height_bits() > _LONGEST_COEFFICIENT for c in coefficients):
            return ANY
        low, high = (limit.value.constant if limit else None for limit in (lower, upper))
        poly: Any = flint.fmpq_poly([coefficient.constant for coefficient in coefficients])
        for root, _ in poly.complex_roots():
            outside = (low is not None and root.real < low) or (high is not None and root.real > high)
            if root.imag.contains(0) and not outside:
                return ANY
        self.used.update(*(limit.names for limit in (lower, upper) if limit))
        return POSITIVE if poly(low if low is not None else high if high is not None else 0) > 0 else NEGATIVE

    def learn(self, condition: Condition, names: Names = NO_NAMES) -> bool:
        """As `add`, with a fresh budget. That factors are not zero is noted without a search."""
        value, signs = condition
        self.budget.steps = _STEPS
        if signs == NONZERO and value and not any(g.kind == "sign" or g.singular for g in value.generators):
            return all(self._add_factor(base, signs, names) for base, _ in factor(value)[1])
        return self.add(value, signs, names)

    def add(self, value: Scalar, signs: Signs, names: Names = NO_NAMES) -> bool:
        """Learn that the value has these signs. False if that is certainly impossible."""
        known, because = self._glance(value)
        if not known & signs:
            self.used |= because
            return False
        if known <= signs and because <= names:
            return True
        content, factors = factor(value)
        signs = times(signs, POSITIVE if content > 0 else NEGATIVE)
        if value.has_singular and len(factors) > 1:
            return True
        unknown = []
        for base, exponent in factors:
            if 0 not in signs and not self._add_factor(base, NONZERO, names):
                return False
            own, because = self._glance(base)
            own = raised(own, exponent)
            if own in (POSITIVE, NEGATIVE):
                signs, names = times(signs, own), names | because
            else:
                unknown.append((base, exponent))
        if len(unknown) == 1:
            ((base, exponent),) = unknown
            allowed = frozenset(sign for sign in ANY if sign ** (exponent % 2 or 2) in signs)
            return self._add_factor(base, allowed, names)
        if unknown and signs not in (NONZERO, ANY):
            self._products.append((unknown, signs, names))
            self.forget()
            if len(unknown) == 2 and (unknown[0][0] - unknown[1][0]).constant is not None:
                return self._add_interval([base for base, _ in unknown], names)
        return bool(unknown) or 1 in signs

    def _add_interval(self, bases: list[Scalar], names: Names) -> bool:
        """Keep the signs that are left in some case, as (x − 1)(x + 1) < 0 gives −1 < x < 1."""
        cases = list(self.cases(bases))
        found = [frozenset().union(*(case._facts[base][0] for case in cases)) for base in bases]
        names |= self.used
        return all(self._add_factor(base, signs, names) for base, signs in zip(bases, found, strict=True))

    def _add_factor(self, base: Scalar, signs: Signs, names: Names) -> bool:
        known, because = self._facts.get(base, (ANY, NO_NAMES))
        if known <= signs:
            return True
        signs, names = signs & known, names if signs <= known else names | because
        if not signs:
            self.used |= names
            return False
        self._facts[base] = signs, names
        self.forget()
        if signs == NONZERO:
            return True
        top = max(base.generators, key=self.rank)
        parts = by_degree(base, top)
        slope, because = self._glance(parts[1]) if max(parts) == 1 else (ANY, NO_NAMES)
        if slope not in (POSITIVE, NEGATIVE):
            self._divisors.append(base)
            return all(self._add_discriminant(by_degree(base, g), signs, names) for g in base.generators[:3])
        edge = -parts.get(0, base.field.zero) * parts[1].inverse()
        side = times(signs, slope)
        return all(
            self._add_limit(top, Limit(edge, lower, 0 not in side, names | because))
            for lower in (True, False)
            if side <= (NONNEGATIVE if lower else NONPOSITIVE)
        )

    def _add_discriminant(self, parts: Mapping[int, Scalar], signs: Signs, names: Names) -> bool:
        """A quadratic that takes the sign opposite to its leading coefficient's has real roots."""
        if max(parts) != 2 or self.budget.steps <= 0:
            return True
        leading, because = self._glance(parts[2])
        if 0 in leading or 1 in times(signs, leading):
            return True
        b, c = (parts.get(k, parts[2].field.zero) for k in (1, 0))
        return self.add(b * b - 4 * parts[2] * c, NONNEGATIVE if 0 in signs else POSITIVE, names | because)

    def _add_limit(self, generator: Generator, limit: Limit) -> bool:
        """Each lower limit is below each upper one, which is a fact about earlier generators."""
        limit = ranges.tightened(generator, limit)
        opposite = [other for other in self.limits(generator) if other.lower != limit.lower]
        self._limits[generator] = (*self._limits.get(generator, ()), limit)
        self.forget()
        for other in opposite:
            gap = (other.value - limit.value) * (1 if limit.lower else -1)
            names = limit.names | other.names
            if self.budget.steps > 0 and not self.add(
                gap, POSITIVE if limit.strict or other.strict else NONNEGATIVE, names
            ):
                self.used |= names
                return False
        return True
