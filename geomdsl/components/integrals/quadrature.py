"""Integrals and sums in ball arithmetic.

The rule is the double exponential one of Takahasi and Mori (1974), centred on the integrand's peak. It
doubles its digits with each halving of the step, so the last change, which is added to the radius, is far
above the error. That is an estimate and not a proof.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import count, pairwise
from math import sinh
from typing import NamedTuple

from flint import arb, ctx

from geomdsl.core.algebra import Unsupported

Function = Callable[[arb], arb]

_LEVELS = 9
_REACH = 16
_TERMS = 50_000
_MOST_EXTRA_BITS = 20_000
# Where peaks are looked for, and how far below both of two peaks a valley must be to part them.
_GRID = [sinh((n + 0.3) / 6) for n in range(-27, 27)]
_DEEP = 2**16
# After each run of so many terms, Gregory's formula is tried on the rest of a series, to this order.
_RUN = 1000
_ORDER = 40
# A series ends after so many terms in a row whose geometric tails are negligible.
_SETTLED = 16


class _Peak(NamedTuple):
    """A function stays within a factor of 8 of its `height` as far as `width` from `centre`."""

    centre: float
    width: float
    height: arb


def integrate(function: Function, lower: arb | None, upper: arb | None, bits: int, cuts: int = 2) -> arb:
    """The integral, to about `bits` bits of the integral of the absolute value.

    Peaks that a deep valley parts are integrated one by one, or all but one might fall between the nodes.
    """

    def unbounded(s: arb) -> arb:
        # Far out, x is told from a finite end, and has an exponential, only with more bits.
        for extra in 0, int(min(1.5 * abs(float(s)), _MOST_EXTRA_BITS)):
            with ctx.workprec(ctx.prec + extra):
                x, slope = _place(s, lower, upper)
                value = function(x) * slope
            if value.is_finite() and (abs(s) < 4 or value.rel_accuracy_bits() >= bits):
                break
        return value

    @cache
    def height(s: float) -> arb:
        value = unbounded(arb(s))
        return abs(value).mid() if value.is_finite() else arb(0)

    hills = [(hill[0], _peak(height, max(hill, key=height))) for hill in _hills(height)]
    largest = max(peak.height * peak.width for _, peak in hills)
    hills = [(foot, peak) for foot, peak in hills if peak.height * peak.width * 2**bits >= largest]
    if len(hills) == 1:
        return _trapezoid(unbounded, hills[0][1], bits)
    if not cuts:
        raise Unsupported("an integrand has too many peaks for quadrature")
    valleys = [_place(arb(foot), lower, upper)[0].mid() for foot, _ in hills[1:]]
    return sum(
        (integrate(function, *ends, bits, cuts - 1) for ends in pairwise([lower, *valleys, upper])), arb(0)
    )


def _hills(height: Callable[[float], arb]) -> list[list[float]]:
    """The grid, cut at the bottom of each deep valley."""
    hills: list[list[float]] = [[]]
    for before, s, after in zip(_GRID, _GRID[1:], _GRID[2:], strict=False):
        if hills[-1] and height(before) >= height(s) and height(s) < height(after):
            sides = hills[-1], [later for later in _GRID if later > s]
            if all(max(map(height, side)) > height(s) * _DEEP for side in sides):
                hills.append([])
        hills[-1].append(s)
    return hills


def _peak(height: Callable[[float], arb], centre: float) -> _Peak:
    width = max(abs(centre), 1) / 8
    for _ in range(200):
        low, high = sorted((centre - width, centre + width), key=height)
        if height(high) > height(centre):
            centre = high
        elif height(low) * 8 >= height(centre):
            break
        else:
            width /= 2
    while width < 1 and min(height(centre - 2 * width), height(centre + 2 * width)) * 8 > height(centre):
        width *= 2
    return _Peak(centre, width, height(centre))


def _trapezoid(function: Function, peak: _Peak, bits: int) -> arb:
    """The trapezoid rule in t, where s = centre + width · sinh(t)."""
    tolerance = arb(2) ** -bits
    total, size, estimate = arb(0), arb(0), None
    reach = {1: 1.0, -1: 1.0}
    for level in range(_LEVELS):
        step = 0.5 ** (level + 1)
        for side in 1, -1:
            for n in count(1, 2) if level else count(side < 0):
                offset, slope = arb(side * n * step).sinh_cosh()
                term = function(peak.centre + peak.width * offset) * slope * peak.width
                if not term.is_finite() or n * step > _REACH:
                    raise Unsupported("an integral with no closed form may diverge at this point")
                total += term
                size += abs(term).upper()
                if abs(term) * 256 > tolerance * size:
                    reach[side] = max(reach[side], n * step)
                elif n * step > reach[side]:
                    break
        previous, estimate = estimate, total * step
        if previous is not None:
            error, allowed = abs(estimate.mid() - previous.mid()), tolerance * size * step
            if not error > allowed + estimate.rad() + previous.rad():
                return estimate + arb(0, (error + allowed).upper())
    raise Unsupported("quadrature does not settle on an integral with no closed form")


def _place(s: arb, lower: arb | None, upper: arb | None) -> tuple[arb, arb]:
    """The point of the interval that the real s stands for, and the derivative of that map."""
    if lower is None:
        return s.sinh_cosh() if upper is None else (upper - (-s).exp(), (-s).exp())
    e = s.exp()
    if upper is None:
        return lower + e, e
    share = (upper - lower) / (1 + e)
    return lower + share * e if s < 0 else upper - share, share * e / (1 + e)


def add_up(
    term: Function,
    lower: arb,
    length: int | None,
    bits: int,
    envelope: Function | None = None,
    least: float = 0,
) -> arb:
    """The sum of `length` terms, or of an endless series whose last hump is within the `least` first.

    A term that oscillates says nothing of the later ones, so it needs an `envelope` that does not.
    """
    total, size, previous, settled = arb(0), arb(0), arb(0), 0
    for n in range(_TERMS):
        if n == length:
            return total
        value = term(lower + n)
        if not value.is_finite():
            return value
        total += value
        size += abs(value).upper()
        magnitude = abs(envelope(lower + n) if envelope else value).upper()
        allowed = (size * arb(2) ** -bits).upper()
        falling = length is None and n > least and magnitude < previous
        settled = settled + 1 if falling and magnitude * previous < allowed * (previous - magnitude) else 0
        if settled == _SETTLED:
            return total + arb(0, allowed)
        if falling and not envelope and n % _RUN == 0:
            excess = _gregory(term, lower + n + 1, allowed)
            if excess is not None:
                return total + excess + integrate(term, lower + n + 1, None, bits)
        previous = magnitude
    raise Unsupported(f"a sum with no closed form needs more than {_TERMS} terms")


def _gregory(term: Function, start: arb, allowed: arb) -> arb | None:
    """By how much a smooth series exceeds its integral: Σ G(k + 1) Δ^k, where z/log(1 + z) = Σ G(k) z^k."""
    with ctx.workprec(ctx.prec + _ORDER):
        differences = [term(start + n) for n in range(_ORDER)]
        weights, total = [arb(1)], arb(0)
        while differences:
            weights.append(
                -sum((g * (-1) ** k / (k + 1) for k, g in enumerate(reversed(weights), 1)), arb(0))
            )
            total += weights[-1] * differences[0]
            if all(abs(difference.mid()) < allowed + difference.rad() for difference in differences):
                return total + arb(0, allowed + abs(differences[0]).upper())
            differences = [b - a for a, b in pairwise(differences)]
    return None
