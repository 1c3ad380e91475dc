"""Division by a sum f that has square roots.

Reducing a multiple of f by r² = u hides the factor. Its product with the conjugates of f is still a plain
multiple of the norm of f, which is free of the roots. That test is costly, so a value at one zero of f,
modulo a prime, first rules out what is no multiple.
"""

from __future__ import annotations

from functools import cached_property
from random import Random

from flint import fmpq, nmod_poly
from flint.utils.flint_exceptions import DomainError

from geomdsl.scalars.calculus import compose
from geomdsl.scalars.denominators import Denominator, Factor, merged
from geomdsl.scalars.generator import Generator, with_relations
from geomdsl.scalars.limits import Poly
from geomdsl.scalars.scalar import Scalar, cancelled, polynomial
from geomdsl.scalars.structure import by_degree, factor

# It is −1 modulo 8·3·5·7·11·13, so that these primes have square roots.
_PRIME = 840839
_DRAWS = 40
_LARGEST_CONJUGATED = 400
_LARGEST_PRINTED = 50
_MOST_PAIRS = 20_000


def _conjugated(base: Scalar, largest: int) -> tuple[Scalar, Scalar | None]:
    """The product of the conjugates of a polynomial, and its norm if that is found and is not zero."""
    conjugates, norm = base.field.one, base
    while (roots := [g for g in norm.generators if g.order == 2]) and norm.size < largest:
        conjugate = compose(norm, {roots[0]: -roots[0].value})
        conjugates, norm = conjugates * conjugate, norm * conjugate
    return conjugates, norm if norm and not norm.support & base.field.ring.algebraic else None


def rationalised(value: Scalar) -> Scalar:
    """For print: without each small algebraic factor of the denominator that radicands alone can replace."""
    for below, exponent in value.below.items():
        if not below.mask & value.field.ring.algebraic or value.size * below.size > _MOST_PAIRS:
            continue
        conjugates, norm = _conjugated(below.value, _LARGEST_PRINTED)
        if not norm:
            continue
        radicands = [g.power.numerator for g in below.value.generators if g.power is not None]
        harmless = {base for radicand in radicands for base, _ in factor(radicand)[1]}
        for _ in range(exponent):
            candidate = value * below.value * conjugates * norm.inverse()
            if not all(f in value.below or f.value in harmless for f in candidate.below):
                break
            value = candidate
    return value


class Norm:
    def __init__(self, divisor: Factor) -> None:
        self._factor, self._field = divisor, divisor.value.field
        self._arguments: list[fmpq] = []

    def divide(self, value: Scalar) -> Scalar | None:
        """The value with the factor cancelled from its denominator, if it divides the numerator."""
        if not self._zero or self._residue(value.poly, self._at_zero()) or not self._rationalised:
            return None
        conjugates, norm, radicands = self._rationalised
        try:
            quotient = polynomial(self._field, (value.numerator * conjugates).poly / norm.poly)
        except DomainError:
            return None
        scale = self._field.product(part.value.raised(count) for part, count in radicands.items())
        if quotient * self._factor.value != value.numerator * scale:  # A conjugate may be a zero divisor.
            return None
        below = {f: e - (f is self._factor) for f, e in value.below.items() if (f, e) != (self._factor, 1)}
        return cancelled(self._field, quotient.poly, merged(below, radicands), quotient.mask)

    @cached_property
    def _rationalised(self) -> tuple[Scalar, Scalar, Denominator] | None:
        """The product of the conjugates, and the norm as a sum times the radicands that divide it."""
        field = self._field
        conjugates, norm = _conjugated(self._factor.value, _LARGEST_CONJUGATED)
        if not norm:
            return None
        content = polynomial(field, norm.poly.term_content())
        radicands = dict(field.factorise(content)[1]) if content.generators else {}
        return conjugates, polynomial(field, norm.poly / content.poly), radicands

    @cached_property
    def _zero(self) -> dict[Generator, int] | None:
        """Values of the factor's generators, modulo the prime, that meet their relations and make it zero."""
        value, rng = self._factor.value, Random(0)
        generators = with_relations(value.generators)
        bound = {inner for g in generators if g.power is not None for inner in (g, *g.power.generators)}
        free = next((generator for generator in generators if generator not in bound), None)
        if free is None or any(g.power is not None and g.power.below for g in generators):
            return None
        for _ in range(_DRAWS):
            point: dict[Generator, int] = {}
            for generator in sorted(generators, key=lambda generator: generator is free):
                if generator is free:
                    parts = by_degree(value, free)
                    terms = [parts.get(k, self._field.zero) for k in range(max(parts) + 1)]
                elif generator.power is not None:
                    terms = [-generator.power, *[self._field.zero] * (generator.order - 1), self._field.one]
                else:
                    point[generator] = rng.randrange(2, _PRIME)
                    continue
                arguments = self._listed(point)
                roots = nmod_poly([self._residue(term.poly, arguments) for term in terms], _PRIME)
                if not roots or not (found := roots.roots()):
                    break
                point[generator] = int(found[0][0])
            else:
                return point
        return None

    def _at_zero(self) -> list[fmpq]:
        if len(self._arguments) != self._field.ring.capacity:
            self._arguments = self._listed(self._zero or {})
        return self._arguments

    def _listed(self, point: dict[Generator, int]) -> list[fmpq]:
        """A value for each variable of the ring. Those outside the point are arbitrary."""
        ring = self._field.ring
        arguments = [fmpq(2 + k) for k in range(ring.capacity)]
        for generator, value in point.items():
            arguments[ring.position(generator.index)] = fmpq(value)
        return arguments

    @staticmethod
    def _residue(poly: Poly, arguments: list[fmpq]) -> int:
        value = poly(*arguments)
        return int(value.p * pow(int(value.q), _PRIME - 2, _PRIME) % _PRIME)
