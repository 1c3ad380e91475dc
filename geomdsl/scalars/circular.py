"""Sines, cosines and their inverses. Sums and multiples of angles are expanded."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from math import prod

from geomdsl.scalars.conditions import NONNEGATIVE
from geomdsl.scalars.exponential import absolute_power, parity, prime_power_parts
from geomdsl.scalars.scalar import Scalar
from geomdsl.scalars.structure import is_integer, summands

# The cosine and the sine of one angle.
Turn = tuple[Scalar, Scalar]

_HALF = Fraction(1, 2)
LARGEST_MULTIPLE = 64
_MOST_TERMS = 256
# The inverse functions recognise the multiples of π over this.
_KNOWN_PARTS = 120


def added(first: Turn, second: Turn) -> Turn:
    (a, b), (c, d) = first, second
    return a * c - b * d, a * d + b * c


def multiple(turn: Turn, count: int) -> Turn:
    field = turn[0].field
    result, step = (field.one, field.zero), (turn[0], turn[1] if count > 0 else -turn[1])
    for _ in range(abs(count)):
        result = added(result, step)
    return result


def generators_at(angle: Scalar) -> Turn:
    """The sine is always the generator just after its cosine."""
    cosine = angle.field.function("cos", (angle,))
    return cosine, angle.field.function("sin", (angle,), order=2, power=1 - cosine * cosine)


def _part_of_pi(pi: Scalar, parts: int) -> Turn:
    """The angle π / parts."""
    field = pi.field
    if parts == 2:
        return field.zero, field.one
    if parts == 3:
        cosine = field.number(_HALF)
    elif parts == 5:
        cosine = (1 + absolute_power(field.number(5), _HALF)) / 4
    elif parts in (4, 8):
        cosine = absolute_power((1 + _part_of_pi(pi, parts // 2)[0]) / 2, _HALF)
    else:
        return generators_at(pi / parts)
    return cosine, absolute_power(1 - cosine * cosine, _HALF)


def _monomial_turn(monomial: Scalar, coefficient: Fraction) -> Turn:
    field, generator = monomial.field, monomial.generator
    if monomial == field.pi and coefficient.denominator <= _KNOWN_PARTS:
        whole, parts = prime_power_parts(coefficient)
        turn = field.number((-1) ** (whole % 2)), field.zero
        for count, prime, level in parts:
            turn = added(turn, multiple(_part_of_pi(monomial, prime**level), count))
        return turn
    if monomial.support & field.pi.support and is_integer(turns := monomial / field.pi * coefficient):
        return parity(-field.one, turns), field.zero
    if abs(coefficient.numerator) > LARGEST_MULTIPLE:
        return multiple(generators_at(monomial * abs(coefficient)), 1 if coefficient > 0 else -1)
    if generator and generator.kind in ("asin", "atan") and coefficient.denominator == 1:
        (u,) = generator.arguments
        if generator.kind == "asin":
            turn = absolute_power(1 - u * u, _HALF), u
        else:
            cosine = absolute_power(1 + u * u, -_HALF)
            turn = cosine, u * cosine
    else:
        turn = generators_at(monomial / coefficient.denominator)
    return multiple(turn, coefficient.numerator)


def cos_sin(angle: Scalar) -> Turn:
    field, parts = angle.field, dict(summands(angle))
    turn = field.one, field.zero
    moving = {monomial: c for monomial, c in parts.items() if monomial != field.pi}
    counts = (abs(c.numerator) for c in moving.values())
    if prod(count + 1 if count <= LARGEST_MULTIPLE else 2 for count in counts) > _MOST_TERMS:
        # The expansion would have about that many terms, so the angle is kept whole.
        parts = {monomial: c for monomial, c in parts.items() if monomial not in moving}
        whole = angle - field.pi * parts.get(field.pi, 0)
        turn = multiple(generators_at(-whole), -1) if whole.leads_negative else generators_at(whole)
    for term in parts.items():
        turn = added(turn, _monomial_turn(*term))
    return turn


def _candidates(name: str, value: Scalar) -> Iterator[Scalar]:
    """Angles that may be the inverse function's value."""
    field = value.field
    if not value.leaves:
        ball = field.ball(value, {})
        guess = float(getattr(ball, name)() * _KNOWN_PARTS / ball.pi())
        if abs(guess) <= _KNOWN_PARTS and abs(guess - round(guess)) < 1e-9:
            yield field.pi * Fraction(round(guess), _KNOWN_PARTS)
    for angle in dict.fromkeys(g.arguments[0] for g in value.generators if g.kind in ("cos", "sin")):
        for turned in (angle, 2 * angle):
            for quarter in range(-4, 5):
                yield turned + field.pi * Fraction(quarter, 2)
                yield field.pi * Fraction(quarter, 2) - turned


def _inverse(name: str, value: Scalar) -> Scalar:
    field = value.field
    if value.leads_negative:
        return -_inverse(name, -value)
    if value == field.one:
        return field.pi / (2 if name == "asin" else 4)
    for angle in _candidates(name, value):
        cosine, sine = cos_sin(angle)
        if not sine - (value if name == "asin" else value * cosine) and all(
            field.signs(field.pi / 2 + side, enough=(NONNEGATIVE,)) <= NONNEGATIVE for side in (angle, -angle)
        ):
            return angle
    return field.function(name, (value,))


def asin(value: Scalar) -> Scalar:
    value.field.require(1 - value * value, NONNEGATIVE, "1 − x², for the x of asin(x) or acos(x),")
    return _inverse("asin", value)


def atan(value: Scalar) -> Scalar:
    return _inverse("atan", value)
