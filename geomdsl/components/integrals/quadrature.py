"""Integrals and sums in ball arithmetic.

The rule is the double exponential one of Takahasi and Mori (1974), centred on the integrand's peak. It
doubles its digits with each halving of the step, so the last change, which is added to the radius, is far
above the error. That is an estimate and not a proof.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import count

from flint import arb, ctx

from geomdsl.core.algebra import Unsupported

Function = Callable[[arb], arb]

_LEVELS = 9
_REACH = 16
_TERMS = 50_000
# The most extra bits with which a node is told from the finite end beside it.
_NEAREST = 20_000


def integrate(function: Function, lower: arb | None, upper: arb | None, bits: int) -> arb:
    """The integral, to about `bits` bits of the integral of the absolute value."""

    def unbounded(s: arb) -> arb:
        near = lower is not None and not lower.is_zero() or upper is not None and not upper.is_zero()
        extra = int(min(1.5 * abs(float(s)), _NEAREST)) if near else 0
        with ctx.workprec(ctx.prec + extra):
            x, slope = _place(s, lower, upper)
            return function(x) * slope

    centre, width = _peak(unbounded)
    tolerance = arb(2) ** -bits
    total, size, estimate = arb(0), arb(0), None
    reach = {1: 1.0, -1: 1.0}
    for level in range(_LEVELS):
        step = 0.5 ** (level + 1)
        for side in 1, -1:
            for n in count(1, 2) if level else count(side < 0):
                t = arb(side * n * step)
                sinh, cosh = t.sinh_cosh()
                term = unbounded(centre + width * sinh) * cosh
                if not term.is_finite() or n * step > _REACH:
                    raise Unsupported("an integral with no closed form may diverge at this point")
                total += term
                size += abs(term).upper()
                if abs(term) * 256 > tolerance * size:
                    reach[side] = max(reach[side], n * step)
                elif n * step > reach[side]:
                    break
        previous, estimate = estimate, total * step * width
        if previous is not None:
            error, allowed = abs(estimate.mid() - previous.mid()), tolerance * size * step * width
            if not error > allowed + estimate.rad() + previous.rad():
                return estimate + arb(0, (error + allowed).upper())
    raise Unsupported("quadrature does not settle on an integral with no closed form")


def _place(s: arb, lower: arb | None, upper: arb | None) -> tuple[arb, arb]:
    """The point of the interval that the real s stands for, and the derivative of that map."""
    if lower is None:
        return s.sinh_cosh() if upper is None else (upper - s.exp(), s.exp())
    e = s.exp()
    if upper is None:
        return lower + e, e
    share = (upper - lower) / (1 + e)
    return lower + share * e if s < 0 else upper - share, share * e / (1 + e)


def _peak(function: Function) -> tuple[arb, arb]:
    """About where the function is largest, and how far from there it stays within a factor of 8."""

    def height(s: float) -> arb:
        value = function(arb(s))
        return abs(value).mid() if value.is_finite() else arb(0)

    grid = [0.3, *(side * 2.0**n for n in range(-1, 7) for side in (1, -1))]
    top, centre = max((height(s), s) for s in grid)
    width = max(abs(centre) / 2, 0.5)
    for _ in range(200):
        (low, _), (high, best) = sorted((height(s), s) for s in (centre - width, centre + width))
        if high > top:
            top, centre = high, best
        elif low * 8 >= top:
            break
        else:
            width /= 2
    return arb(centre), arb(width)


def add_up(term: Function, lower: arb, length: int | None, bits: int) -> arb:
    """The sum of `length` terms, or of an endless series whose terms come to fall geometrically."""
    total, size, previous, settled = arb(0), arb(0), arb(0), 0
    for n in range(_TERMS):
        if n == length:
            return total
        value = term(lower + n)
        total += value
        magnitude = abs(value).upper()
        size += magnitude
        if length is None:
            remainder = magnitude * previous / (previous - magnitude)
            settled = settled + 1 if magnitude < previous and remainder < size * arb(2) ** -bits else 0
            if settled == 16:
                return total + arb(0, (size * arb(2) ** -bits).upper())
        previous = magnitude
    raise Unsupported(f"a sum with no closed form needs more than {_TERMS} terms")
