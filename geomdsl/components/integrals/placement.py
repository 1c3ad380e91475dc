"""The location and the scale of a density, in whose units its integrals have fewer parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.scalars import POSITIVE, Scalar


class Placement(NamedTuple):
    """x = location + scale · z, with a positive scale. One symbol stands for x and for z."""

    x: Scalar
    location: Scalar
    scale: Scalar

    def inward(self, function: Scalar) -> Scalar:
        """A function of x as a function of z."""
        return self.x.field.substitute(function, {self.x: self.location + self.scale * self.x}, closed=True)

    def simplifies(self, function: Scalar) -> bool:
        """Whether a function is a sum of functions of z, with the location and scale in its coefficients."""
        parameters = self.location.leaves | self.scale.leaves
        terms = self.x.field.collect(self.inward(function), [self.x])
        return all(parameters.isdisjoint(term.leaves) for term, _ in terms)

    def standard(self, point: Scalar) -> Scalar:
        """The z of an x."""
        return (point - self.location) / self.scale

    def shape(self, kernel: Scalar) -> Scalar:
        """The kernel of z, without its constant factors."""
        field, moved = self.x.field, self.inward(kernel)
        return moved / field.abs(
            field.product(part**n for part, n in field.factor(moved)[1] if not field.depends(part, self.x))
        )


def find_placement(x: Scalar, kernel: Scalar, ends: Sequence[Scalar]) -> Placement | None:
    """A location and then a scale, each of which takes a parameter out of the kernel and its ends."""
    field = x.field

    def parameters(placement: Placement) -> set[Scalar]:
        parts = [placement.shape(kernel), *map(placement.standard, ends)]
        return {leaf for part in parts for leaf in part.leaves} - {x}

    def locations(symbol: Scalar) -> Iterator[Placement]:
        yield best._replace(location=symbol)

    def scales(symbol: Scalar) -> Iterator[Placement]:
        if field.signs(symbol) <= POSITIVE:
            for scale in symbol, 1 / symbol, field.sqrt(symbol), 1 / field.sqrt(symbol):
                yield best._replace(scale=scale)

    best = plain = Placement(x, field.zero, field.one)
    for candidates in locations, scales:
        left = parameters(best)
        for trial in [p for symbol in sorted(left, key=lambda s: s.support) for p in candidates(symbol)]:
            with suppress(Undefined, Unsupported):
                if parameters(trial) < left:
                    best = trial
                    break
    return None if best == plain else best
