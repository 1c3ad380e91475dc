"""Solutions and invariants of a linear system of the first order, X w + b = 0."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, combinations_with_replacement
from math import lcm
from typing import NamedTuple

from geomdsl.components.solving.ansatz import Entry, combination, dependencies, likely_terms, varying_factors
from geomdsl.components.solving.domain import Domain
from geomdsl.components.solving.quadrature import along_characteristics, antiderivative
from geomdsl.components.solving.rows import Echelon, Row, along
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.scalars import NEGATIVE, Scalar

# Limits on the candidates of an ansatz, and on the terms of a system for which the wider searches are made.
_MOST_FACTORS = 16
_MOST_TERMS = 80


class Primitive(NamedTuple):
    """w = Σ exponent · log |base| + rest"""

    powers: Mapping[Scalar, Scalar]
    rest: Scalar


def _smallest(weights: list[Scalar], step: list[Scalar]) -> list[Scalar]:
    """The point of the line weights + t·step with the least sum of squares among those with a zero entry."""
    if any(entry.rational is None for entry in (*weights, *step)):
        return weights
    options = [
        [w - a / b * s for w, s in zip(weights, step, strict=True)]
        for a, b in zip(weights, step, strict=True)
        if b
    ]
    return min([weights, *options], key=lambda option: sum((entry.rational or 0) ** 2 for entry in option))


class FirstOrder:
    """`volumes` are functions with no zeros whose powers are likely factors of exp(w)."""

    def __init__(self, domain: Domain, rows: Sequence[Row], volumes: Sequence[Scalar]) -> None:
        self._domain, self._field, self.rows = domain, domain.field, rows
        self._volumes = [volume for volume in volumes if domain.varies(volume)]
        entries = [entry for row in rows for entry in row if entry]
        self._small = sum(entry.size for entry in entries) <= _MOST_TERMS
        sources = [
            *domain.coordinates,
            *volumes,
            *(factor.value for entry in entries for factor in entry.below),
        ]
        sources += [a for row in rows for a in row[:-1] if a and a.size <= _MOST_TERMS]
        self._factors = varying_factors(domain, sources)[:_MOST_FACTORS]
        self._plain = [f for f in self._factors if all(g.kind in ("symbol", "pi") for g in f.generators)]

    def _along(self, row: Row, value: Scalar) -> Scalar:
        return along(self._field, row, self._domain.coordinates, value)

    def _equations(self, bases: Sequence[Scalar], terms: Sequence[Scalar]) -> list[list[Entry]]:
        """Each row applied to log |base| and to each term, and then its b."""
        field, coordinates = self._field, self._domain.coordinates
        weights = [*(base.inverse() for base in bases), *(field.one for _ in terms)]
        gradients = [[field.diff(value, x) for x in coordinates] for value in (*bases, *terms)]
        return [
            [
                *(
                    [(a, slope, weight) for a, slope in zip(row, gradient, strict=False) if a and slope]
                    for gradient, weight in zip(gradients, weights, strict=True)
                ),
                [(row[-1],)],
            ]
            for row in self.rows
        ]

    def _primitive(
        self, bases: Sequence[Scalar], terms: Sequence[Scalar], weights: Sequence[Scalar]
    ) -> Primitive:
        powers = {base: weight for base, weight in zip(bases, weights, strict=False) if weight}
        return Primitive(powers, self._field.dot(list(zip(terms, weights[len(bases) :], strict=True))))

    def _ansatz(
        self, bases: Sequence[Scalar], terms: Sequence[Scalar] = (), plainest: bool = False
    ) -> Primitive | None:
        domain = self._domain
        bases = [base for base in dict.fromkeys(bases) if base in self._volumes or domain.never_zero(base)]
        terms = [term for term in terms if domain.smooth(term)]
        equations = self._equations(bases, terms)
        weights = combination(domain, equations, len(bases) + len(terms))
        if weights is None or not all(domain.never_zero(weight.denominator) for weight in weights):
            return None
        if plainest:
            for step in dependencies(domain, equations, len(bases)):
                weights = _smallest(weights, step)
        return self._primitive(bases, terms, weights)

    def simple_solution(self) -> Primitive | None:
        """A product of powers of polynomials in the coordinates and of the volumes."""
        found = self._ansatz([*self._volumes, *self._plain])
        return found and (self._ansatz(self._plain, plainest=True) or found)

    def solution(self, system: Echelon) -> Primitive | None:
        """By wider searches, given the system in involution."""
        domain = self._domain
        slopes = [(row[-1], domain.coordinates[column]) for column, row in system.rows.items()]
        factors = [
            *self._factors,
            *varying_factors(domain, [slope.denominator for slope, _ in slopes])[:_MOST_FACTORS],
        ]
        found = self._ansatz(factors) if set(factors) - set(self._plain) else None
        if found or not self._small:
            return found
        slopes += [
            (row[-1] / a, x) for row in self.rows for a, x in zip(row, domain.coordinates, strict=False) if a
        ]
        terms = likely_terms(domain, slopes)
        terms += [
            self._field.call("atan", x / y)
            for x, y in combinations(domain.coordinates, 2)
            if domain.never_zero(y)
        ]
        if found := self._ansatz(factors, terms):
            return found
        for invariants in (self.invariants(system, ()), []):
            with suppress(Undefined, Unsupported):
                w = along_characteristics(domain, system, invariants)
                if w is not None and domain.smooth(w) and self._annihilates(w, homogeneous=False):
                    return Primitive({}, w)
        return None

    def _annihilates(self, value: Scalar, homogeneous: bool = True) -> bool:
        residuals = (self._along(row, value) + (0 if homogeneous else row[-1]) for row in self.rows)
        return not any(residuals)

    def invariants(self, system: Echelon, known: Sequence[Scalar]) -> list[Scalar]:
        """Independent functions that every X annihilates, as many as are found. `known` go first."""
        field, coordinates = self._field, self._domain.coordinates
        gradients, found = Echelon(field, len(coordinates)), list[Scalar]()
        candidates = self._likely_invariants(system, known)
        while (
            len(found) + len(system.rows) < len(coordinates) and (value := next(candidates, None)) is not None
        ):
            gradient = [*(field.diff(value, x) for x in coordinates), field.zero]
            if (
                self._annihilates(value)
                and (value in known or self._domain.smooth(value))
                and gradients.add(gradient)
            ):
                found.append(value)
        return found

    def _likely_invariants(self, system: Echelon, known: Sequence[Scalar]) -> Iterator[Scalar]:
        field, domain = self._field, self._domain
        yield from domain.coordinates
        yield from known
        if not self._small:
            return
        monomials = [*domain.coordinates, *(1 / x for x in domain.coordinates if domain.never_zero(x))]
        monomials += [x * y for x, y in combinations_with_replacement(monomials, 2) if domain.varies(x * y)]
        for bases, terms in (((), domain.coordinates), (self._factors, ()), (self._factors, monomials)):
            for weights in dependencies(domain, self._equations(bases, terms), len(bases) + len(terms)):
                yield from self._level_sets(self._primitive(bases, terms, weights))
        # Separation of variables: dx/a = dy/b with a/b = f(x)/h(y).
        for column, row in system.rows.items():
            x = domain.coordinates[column]
            for k, y in enumerate(domain.coordinates):
                if k != column and row[k]:
                    part = field.product([f**n for f, n in field.factor(row[k])[1] if field.depends(f, y)])
                    first, second = (
                        antiderivative(domain, row[k] / part, x),
                        antiderivative(domain, 1 / part, y),
                    )
                    if first is not None and second is not None:
                        yield second - first
                        yield field.exp(second - first)

    def _level_sets(self, primitive: Primitive) -> Iterator[Scalar]:
        """Functions with the level sets of a primitive, the plainest first."""
        field = self._field
        exponents = [exponent.rational for exponent in primitive.powers.values()]
        rational = [exponent for exponent in exponents if isinstance(exponent, Fraction)]
        if rational and not primitive.rest and len(rational) == len(exponents):
            scale = lcm(*(exponent.denominator for exponent in rational))
            value = field.product(
                [base ** int(e * scale) for base, e in zip(primitive.powers, rational, strict=True)]
            )
            value = -value if field.signs(value) == NEGATIVE else value
            yield from sorted([value, 1 / value], key=lambda option: option.denominator.size)
        yield self.total(primitive)

    def total(self, primitive: Primitive) -> Scalar:
        field = self._field
        logarithms = [(exponent, field.log(field.abs(base))) for base, exponent in primitive.powers.items()]
        return primitive.rest + field.dot(logarithms)
