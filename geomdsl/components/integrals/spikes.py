"""Narrow features of an integrand, found from its formula, which the nodes of a quadrature might all miss."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations
from typing import Any, NamedTuple

from flint import arb, fmpq, fmpq_poly

from geomdsl.components.integrals.segment import Segment, Stuck, remembered
from geomdsl.scalars import Scalar
from geomdsl.scalars.generator import under
from geomdsl.scalars.numeric import exact

# A feature is narrow if its profile changes by 1/2 within this part of the spacing that the nodes have there.
_NARROW = 14
_MOST_COEFFICIENTS = 64


class _Profile(NamedTuple):
    """A function that shapes the integrand, and a polynomial at whose roots it does so.

    If `lone`, one real root is the integrand's only peak, which quadrature finds by itself.
    """

    function: Scalar
    coefficients: list[Scalar]
    lone: bool = False


@remembered
def _profiles(segment: Segment, integrand: Scalar) -> list[_Profile]:
    field, found = segment.field, []

    def add(function: Scalar, level: Scalar, lone: bool = False) -> None:
        with suppress(Stuck):
            found.append(_Profile(function, segment.polynomial(level.numerator), lone))

    exponent = segment.split(integrand).argument
    add(exponent, segment.diff(exponent), lone=True)
    functions = [g for g in under(integrand) if g.arguments and segment.varies(g.value)]
    for generator in functions:
        if generator.kind in ("normal_cdf", "atan"):
            add(generator.arguments[0], generator.arguments[0])
    parts = [integrand.denominator, *(argument for g in functions for argument in g.arguments)]
    for total in dict.fromkeys(
        [exponent, *(factor for part in parts for factor, _ in segment.factors(part))]
    ):
        if not segment.is_rational(total):
            # Of two terms, one may be a spike on the other, or take over from it in a step.
            for (first, a), (second, b) in combinations(field.collect(total, [segment.x]), 2):
                scale, _, gap = segment.split(first * a / (second * b))
                add(gap, segment.diff(gap))
                add(gap, gap + field.log(field.abs(scale)))
        elif total.size > 1 and total is not exponent:
            add(field.log(field.abs(total)), segment.diff(total))
    return [profile for profile in found if 1 < len(profile.coefficients) <= _MOST_COEFFICIENTS]


def _real_roots(coefficients: list[arb]) -> list[arb]:
    if not all(coefficient.is_finite() for coefficient in coefficients):
        return []
    poly: Any = fmpq_poly([fmpq(*exact(coefficient).as_integer_ratio()) for coefficient in coefficients])
    return [root.real.mid() for root, _ in poly.complex_roots() if root.imag.contains(0)] if poly else []


def landmarks(
    segment: Segment, integrand: Scalar, point: Mapping[Scalar, arb]
) -> Iterator[tuple[arb, Scalar]]:
    """The place of each feature, with its profile."""
    for function, coefficients, lone in _profiles(segment, integrand):
        roots = _real_roots([segment.field.enclose(coefficient, point) for coefficient in coefficients])
        if not lone or len(roots) > 1:
            yield from ((root, function) for root in roots)


def spikes(
    segment: Segment, integrand: Scalar, point: Mapping[Scalar, arb], lower: arb | None, upper: arb | None
) -> Iterator[arb]:
    """The places between the ends at which to cut the interval, for the nodes are dense at an end."""
    for root, function in landmarks(segment, integrand, point):
        depths = [(root - end) * side for end, side in ((lower, 1), (upper, -1)) if end is not None]
        if all(depth > 0 for depth in depths):
            profile = segment.field.graph(function, point, segment.x)
            spacing = min(depths, key=float) if depths else abs(root).max(arb(1))
            changes = (profile(root + side * spacing / _NARROW) - profile(root) for side in (1, -1))
            if any(2 * abs(change) > 1 for change in changes):
                yield root
