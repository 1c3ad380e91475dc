"""Factored denominators. Cancelling is trial division by known factors, so that no gcd is ever taken."""

from __future__ import annotations

from math import lcm
from typing import TYPE_CHECKING

from flint.utils.flint_exceptions import DomainError

from geomdsl.scalars.limits import (
    FEW_PAIRS,
    MAX_DEGREE,
    Poly,
    check_degree,
    is_laborious,
    multiply,
    power,
    typical_height,
)

if TYPE_CHECKING:
    from geomdsl.scalars.conjugates import Norm
    from geomdsl.scalars.scalar import Scalar

_SHORT_COEFFICIENT = 128
# Below this, grouping the parts of a sum costs more than the products that it saves.
_FEW_TERMS = 60


class Factor:
    """An irreducible polynomial. A field has one of each, so denominators compare by identity."""

    __slots__ = ("_context", "_powers", "mask", "norm", "size", "value")

    def __init__(self, value: Scalar) -> None:
        self.value = value
        self.mask, self.size = value.support, value.size
        self.norm: Norm | None = None  # For a sum with square roots.
        self._context = None
        self._powers: dict[int, Poly] = {}

    def power(self, exponent: int) -> Poly:
        context = self.value.field.ring.context
        if context is not self._context:
            self._context, self._powers = context, {1: self.value.poly}
        if exponent not in self._powers:
            self._powers[exponent] = power(self._powers[1], exponent)
        return self._powers[exponent]


# Never changed once a scalar holds it.
Denominator = dict[Factor, int]
NO_FACTORS: Denominator = {}
# One fraction of a sum, not yet reduced or cancelled.
Part = tuple[Denominator, Poly]


def cancel(poly: Poly, below: Denominator, mask: int) -> tuple[Poly, Denominator]:
    """The fraction in lowest terms, as polynomials. `mask` has a bit for each generator of the numerator."""
    kept = below
    for factor, exponent in below.items():
        terms = len(poly)
        if factor.mask & ~mask or terms == 1 < factor.size:
            continue
        divisor, left = factor.power(1), exponent
        if terms * factor.size > FEW_PAIRS and not _is_worth_dividing(poly, divisor):
            continue
        try:
            while left:
                poly = poly / divisor
                left -= 1
        except DomainError:
            if left == exponent:
                continue
        kept = kept | {factor: left}
        if not left:
            del kept[factor]
    return poly, kept


def _is_worth_dividing(poly: Poly, divisor: Poly) -> bool:
    """With long coefficients a division is slow to fail. A primitive divisor divides each whole value."""
    if is_laborious(poly, divisor):
        return False
    if typical_height(poly) <= _SHORT_COEFFICIENT:
        return True
    point = range(2, 2 + poly.context().nvars())
    scale = lcm(*[int(coefficient.q) for coefficient in poly.coeffs()])
    below = divisor(*point)
    return not below or (poly(*point) * scale / below).q == 1


def crossed(poly: Poly, below: Denominator, mask: int, other: Scalar) -> tuple[Poly, Denominator]:
    """The product of two fractions, with each numerator first cancelled against the other denominator."""
    left, right_below = cancel(poly, other.below, mask)
    right, left_below = cancel(other.poly, below, other.mask)
    return multiply(left, right), merged(left_below, right_below)


def merged(left: Denominator, right: Denominator) -> Denominator:
    if not left or not right:
        return left or right
    product = left.copy()
    for factor, exponent in right.items():
        product[factor] = total = product.get(factor, 0) + exponent
        if total > MAX_DEGREE:
            check_degree(total)
    return product


def _horner(parts: list[Part], common: list[tuple[Factor, int]]) -> Poly:
    """The sum of the parts times the `common` powers, by Horner's rule in the last of those factors."""
    if len(parts) <= 2 or not common or len(parts[0][1]) * common[-1][0].size <= _FEW_TERMS:
        total = None
        for below, poly in parts:
            for factor, exponent in common:
                if missing := exponent - below.get(factor, 0):
                    poly = multiply(poly, factor.power(missing))
            total = poly if total is None else total + poly
        return total
    *inner, (factor, exponent) = common
    levels: dict[int, list[Part]] = {}
    for part in parts:
        levels.setdefault(part[0].get(factor, 0), []).append(part)
    total, reached = None, 0
    for level in sorted(levels):
        poly = _horner(levels[level], inner)
        total = poly if total is None else multiply(total, factor.power(level - reached)) + poly
        reached = level
    return total if reached == exponent else multiply(total, factor.power(exponent - reached))


def added(parts: list[Part]) -> tuple[Poly, Denominator, int]:
    """The sum over the least common denominator, and a bit for each generator that was multiplied in."""
    common, shared = NO_FACTORS.copy(), set(parts[0][0].items())
    for below, _ in parts:
        shared.intersection_update(below.items())
        for factor, exponent in below.items():
            if exponent > common.get(factor, 0):
                common[factor] = exponent
    uneven = sorted([pair for pair in common.items() if pair not in shared], key=lambda pair: pair[0].size)
    mask = 0
    for factor, _ in uneven:
        mask |= factor.mask
    return _horner(parts, uneven), common, mask
