"""What is known of each function's values, given a way to find the signs of its arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from math import ceil, floor

from geomdsl.scalars.conditions import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    Signs,
    plus,
    times,
)
from geomdsl.scalars.generator import Generator, Limit
from geomdsl.scalars.numeric import ball, exact
from geomdsl.scalars.scalar import Scalar, polynomial
from geomdsl.scalars.structure import by_degree, merged_powers, summands, terms

SignsOf = Callable[[Scalar], Signs]

_LONGEST_SQUARE = 24
# The generator minus this scalar has these signs.
Comparison = tuple[Scalar | int | Fraction, Signs]


def _sine_signs(angle: Scalar, signs: SignsOf) -> Signs:
    pi = angle.field.pi
    for k in (0, -1, 1, 2, -2):
        if (above := signs(angle - k * pi)) <= NONNEGATIVE and (
            below := signs((k + 1) * pi - angle)
        ) <= NONNEGATIVE:
            return times(times(above, below), NEGATIVE if k % 2 else POSITIVE)
    return ANY


def _may_vanish(generator: Generator, signs: SignsOf) -> bool:
    """exp(a log|f|) stands for |f|^a, which has a value at f = 0 too."""
    logs = (g for g in generator.arguments[0].generators if g.kind == "log")
    return any(0 in signs(log.arguments[0]) for log in logs)


def _comparisons(generator: Generator, signs: SignsOf) -> Iterator[Comparison]:
    kind, u = generator.kind, generator.arguments[-1]
    pi = u.field.pi
    if kind == "exp" and _may_vanish(generator, signs):
        yield 0, NONNEGATIVE
    elif kind == "exp":
        yield from ((0, POSITIVE), (1, signs(u)), (1 + u, times(signs(u), signs(u)) - NEGATIVE))
    elif kind == "root":
        yield 0, frozenset(map(abs, signs(u)))
    elif kind == "log":
        yield 0, signs(u * u - 1)
        if signs(u) <= NONNEGATIVE:
            gap = frozenset(map(abs, signs(u - 1)))
            yield from ((u - 1, times(gap, NEGATIVE)), (1 - u.inverse(), gap))
    elif kind in ("cos", "sin"):
        own, other = _sine_signs(u, signs), _sine_signs(u + pi / 2, signs)
        own, other = (own, other) if kind == "sin" else (other, own)
        gap = NONNEGATIVE if 0 in other else POSITIVE
        yield from ((0, own), (-1, gap), (1, times(gap, NEGATIVE)))
        if kind == "sin":
            yield u, signs(-u)
    elif kind in ("sign", "parity"):
        yield from ((-1, NONNEGATIVE), (1, NONPOSITIVE), (0, NONZERO))
    elif kind in ("asin", "atan"):
        gap = POSITIVE if kind == "atan" or 0 not in signs(1 - u * u) else NONNEGATIVE
        yield from ((0, signs(u)), (-pi / 2, gap), (pi / 2, times(gap, NEGATIVE)))
    elif kind == "normal_cdf":
        yield from ((0, POSITIVE), (1, NEGATIVE), (Fraction(1, 2), signs(u)))
    elif kind == "Gamma":
        yield 0, POSITIVE if signs(u) <= POSITIVE else NONZERO
    elif kind == "polygamma" and signs(u) <= POSITIVE:
        n = int(generator.arguments[0].constant.p)
        if n:
            yield 0, POSITIVE if n % 2 else NEGATIVE
        if n == 1:  # 1/u + 1/(2u²) < ψ'(u) < 1/u + 1/u²
            yield from ((u.inverse() + u.raised(-2) / 2, POSITIVE), (u.inverse() + u.raised(-2), NEGATIVE))
    elif kind == "zeta" and signs(u - 1) <= POSITIVE:
        yield 1, POSITIVE
    elif kind in ("gamma_upper", "besselk"):
        yield 0, POSITIVE
    elif kind == "beta_lower":
        yield 0, signs(u) & NONNEGATIVE
    elif kind == "besseli" and not generator.arguments[0]:
        yield 1, NONNEGATIVE
    elif kind == "besseli" and signs(generator.arguments[0] + 1) | signs(u) <= POSITIVE:
        yield 0, POSITIVE


def comparisons(generator: Generator, signs: SignsOf) -> list[tuple[Scalar, Signs]]:
    """Scalars in earlier generators, each with the signs of the generator minus it."""
    field = generator.value.field
    if generator.is_leaf:
        return [(field.zero, generator.hooks.signs)] if generator.hooks else []
    known: list[Comparison] = []
    if not generator.leaves:
        value = ball(generator.value, {}, 40)
        if 2.0**-200 < abs(value) < 2.0**200 and value.rel_accuracy_bits() > 30:
            middle = exact(value)
            known = [(middle - abs(middle) / 2**20, POSITIVE), (middle + abs(middle) / 2**20, NEGATIVE)]
    if not known or generator.kind == "normal_cdf":
        known += _comparisons(generator, signs)
    return [(field.zero + other, found) for other, found in known if found != ANY]


def as_limit(value: Scalar, signs: Signs, names: frozenset[str]) -> Limit | None:
    """The limit on a generator whose difference from the value has these signs."""
    if signs <= NONNEGATIVE or signs <= NONPOSITIVE:
        return Limit(value, signs <= NONNEGATIVE, 0 not in signs, names)
    return None


def tightened(generator: Generator, limit: Limit) -> Limit:
    """An integer above 0 is at least 1."""
    edge, side = limit.value.rational, 1 if limit.lower else -1
    if not generator.integer or edge is None:
        return limit
    whole = floor(edge * side) + 1 if limit.strict else ceil(edge * side)
    return limit._replace(value=limit.value.field.number(whole * side), strict=False)


def by_monotony(value: Scalar, signs: SignsOf) -> Signs:
    """The signs of a polynomial that compares two values of an increasing function."""
    field, generators = value.field, value.generators
    kinds = {generator.kind for generator in generators}
    if kinds == {"log"} and value.poly.total_degree() == 1:
        weights = summands(value)
        if field.one not in weights and all(w.denominator == 1 and abs(w) <= 8 for w in weights.values()):
            product = field.product(g.arguments[0].raised(int(weights[g.value])) for g in generators)
            return signs(product * product - 1)
    if "exp" in kinds and kinds <= {"exp", "root"} and value.size == 2:
        first, second = terms(value)
        if not any(g.kind == "exp" and _may_vanish(g, signs) for g in generators):
            content, whole, real, argument = merged_powers(first * second.inverse())
            if content == -1 and not whole and not any(0 in signs(base) for base in real):
                logs = field.dot((e, field.function("log", (base,))) for base, e in real.items())
                return times(signs(second), signs(-argument - logs))
    if kinds in ({"normal_cdf"}, {"atan"}, {"asin"}) and len(generators) == 2:
        (a, b), offset = generators, int(kinds == {"normal_cdf"})
        if value == a.value - b.value:
            return signs(a.arguments[0] - b.arguments[0])
        if value == a.value + b.value - offset:
            return signs(a.arguments[0] + b.arguments[0])
    return ANY


def by_squaring(value: Scalar, root: Generator, signs: SignsOf) -> Signs:
    """The signs of a + b r, from those of a, of b, and of the difference of their n-th powers."""
    parts = by_degree(value, root)
    if set(parts) != {0, 1} or root.power is None or root.order > 5:
        return ANY
    a, b = parts[0], parts[1]
    # a + b r has the sign of a^n + b^n r^n for odd n.
    if root.order % 2:
        return signs(a.raised(root.order) + b.raised(root.order) * root.power)
    first, second = signs(a), times(signs(b), signs(root.value))
    if (direct := plus(first, second)) != ANY:
        return direct
    gap = signs(a * a - b * b * root.power)
    found: set[int] = set()
    for x in first:
        for y in second:
            if x * y < 0:
                found |= times(gap, frozenset([x]))
            elif x == y != 0 or abs(x) - abs(y) in gap:
                found.add(x or y)
    return frozenset(found)


def by_completing_the_square(value: Scalar, signs: SignsOf) -> Signs:
    """The signs of c s² + r, where s is the square root of the polynomial as far as it has one."""
    field, poly = value.field, value.poly
    exponents, scale = poly.monomial(0), poly.leading_coefficient()
    if any(exponent % 2 for exponent in exponents) or value.has_singular:
        return ANY
    root = first = field.ring.context.term(1, [exponent // 2 for exponent in exponents])
    while len(root) < _LONGEST_SQUARE and (quotient := (poly / scale - root * root) // (2 * first)):
        root += field.ring.context.term(quotient.leading_coefficient(), quotient.monomial(0))
    if len(root) == 1:
        return ANY
    rest = value - polynomial(field, root).raised(2).scaled(scale)
    return plus(NONNEGATIVE if scale > 0 else NONPOSITIVE, signs(rest))
