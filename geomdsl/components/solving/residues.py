"""Scalars modulo a prime at random values of their generators: a quick guide to what is worth trying."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from math import gcd
from random import Random

from flint import fmpq

from geomdsl.scalars import NONPOSITIVE, Generator, Scalar, Scalars
from geomdsl.scalars.generator import with_relations

# It is −1 modulo 8·3·5·7·11·13, so these primes are squares, and a square has a root of each small order.
PRIME = 17_592_186_131_519
_SQUARES = (PRIME - 1) // 2
_MOST_DRAWS = 400
_LARGEST_FRACTION = 3000


class _Unlucky(Exception):
    """A denominator is zero, or a root does not exist."""


class Point:
    def __init__(self, field: Scalars) -> None:
        self._ring = field.ring
        self.arguments = [fmpq(0)] * field.ring.capacity
        self._values: dict[Scalar, int] = {}

    def choose(self, generator: Generator, rng: Random) -> None:
        if generator.power is None:
            negative = (
                generator.is_leaf and generator.value.field.possible_signs(generator.value) <= NONPOSITIVE
            )
            value = rng.randrange(2, 1 << 12) ** 2 * (-1 if negative else 1)
        else:
            power = self(generator.power)
            if gcd(generator.order, _SQUARES) > 1 or pow(power, _SQUARES, PRIME) != 1:
                raise _Unlucky
            value = pow(power, pow(generator.order, -1, _SQUARES), PRIME)
            value *= rng.choice((1, -1)) if generator.order % 2 == 0 else 1
        self.arguments[self._ring.position(generator.index)] = fmpq(value)

    def __call__(self, value: Scalar) -> int:
        if value not in self._values:
            above = value.poly(*self.arguments) if value.constant is None else value.constant
            below = int(above.q % PRIME)
            for factor, exponent in value.below.items():
                below = below * pow(self(factor.value), exponent, PRIME) % PRIME
            if not below:
                raise _Unlucky
            self._values[value] = int(above.p % PRIME) * pow(below, -1, PRIME) % PRIME
        return self._values[value]


def samples(field: Scalars, scalars: Collection[Scalar], varies: Callable[[Scalar], bool]) -> Iterator[Point]:
    """Points at which all the scalars have values, and at which those that do not vary are the same."""
    generators = with_relations(g for scalar in scalars for g in scalar.generators)
    moving = [generator for generator in generators if varies(generator.value)]
    rng, last = Random(0), None
    for _ in range(_MOST_DRAWS):
        point = Point(field)
        if last:
            point.arguments = list(last.arguments)
        try:
            for generator in moving if last else generators:
                point.choose(generator, rng)
            for scalar in scalars:
                point(scalar)
        except _Unlucky:
            continue
        yield (last := point)


def small_fraction(residue: int) -> Fraction | None:
    """The fraction of small height with this residue, by Euclid's algorithm."""
    r0, r1, t0, t1 = PRIME, residue % PRIME, 0, 1
    while r1 > _LARGEST_FRACTION:
        r0, r1, t0, t1 = r1, r0 % r1, t1, t0 - r0 // r1 * t1
    return Fraction(r1, t1) if abs(t1) <= _LARGEST_FRACTION else None
