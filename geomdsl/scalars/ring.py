"""Polynomials over the rationals in a growing list of generators, modulo their relations.

Later generators are more significant in the lexicographic order. Each relation is monic in its
own generator, over earlier ones, so the relations are a Gröbner basis and remainders are unique.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress, count
from math import comb
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from geomdsl.core.algebra import Unsupported

# An fmpq_mpoly. It belongs to the context of the moment, and is stale once a generator is added.
Poly = Any
# A coefficient, and pairs of a generator's index and its exponent.
Monomial = tuple[fmpq, list[tuple[int, int]]]

MAX_DEGREE = 100_000
MAX_TERMS = 1_000_000
MAX_BITS = 1_000_000
_MAX_PAIRS = 400_000_000
# Past these a polynomial is kept whole, which loses cancellation and never soundness.
_FACTORED_DEGREE = 400
_FACTORED_TERMS = 50_000


def bits_of(mask: int) -> Iterator[int]:
    """The positions of the set bits, highest first."""
    while mask:
        index = mask.bit_length() - 1
        yield index
        mask ^= 1 << index


def multiply(left: Poly, right: Poly) -> Poly:
    if len(left) * len(right) <= _MAX_PAIRS:
        product = left * right
        if len(product) <= MAX_TERMS:
            return product
    raise Unsupported(f"a polynomial grows past {MAX_TERMS} terms")


def check_power(poly: Poly, exponent: int) -> None:
    degree = int(poly.total_degree()) * exponent
    if degree > MAX_DEGREE:
        raise Unsupported(f"a power has a degree above {MAX_DEGREE}")
    if len(poly) > 1 and exponent > 3:
        variables = sum(1 for d in poly.degrees() if d)
        terms = min(comb(len(poly) + exponent - 1, exponent), comb(degree + variables, variables))
        if terms > MAX_TERMS or terms * exponent > 20 * MAX_TERMS:
            raise Unsupported(f"a power of a sum grows past {MAX_TERMS} terms")


class Ring:
    """Generator k is the variable named `xk`. `algebraic` has a bit for each that has a relation."""

    def __init__(self) -> None:
        self.size = 0
        self.algebraic = 0
        self._relations: dict[int, tuple[Poly, int]] = {}
        self._resize(8)

    def _resize(self, capacity: int) -> None:
        self.capacity = capacity
        self.context: Any = fmpq_mpoly_ctx.get(tuple(f"x{k}" for k in reversed(range(capacity))), "lex")
        self._relations = {k: (self.lift(poly), mask) for k, (poly, mask) in self._relations.items()}

    def lift(self, poly: Poly) -> Poly:
        return poly.project_to_context(self.context)

    def extend(self) -> int:
        """The index of a new generator."""
        if self.size == self.capacity:
            self._resize(self.capacity + max(8, self.capacity // 16 * 8))
        self.size += 1
        return self.size - 1

    def position(self, index: int) -> int:
        return self.capacity - 1 - index

    def variable(self, index: int) -> Poly:
        return self.context.gen(self.position(index))

    def relate(self, index: int, order: int, power: Poly) -> None:
        self._relations[index] = self.variable(index) ** order - power, self.mask(power)
        self.algebraic |= 1 << index

    def mask(self, poly: Poly) -> int:
        """A bit for each generator that occurs."""
        top = self.capacity - 1
        return sum([1 << (top - k) for k in compress(count(), poly.degrees())]) if poly else 0

    def reduce(self, poly: Poly, suspects: int) -> tuple[Poly, int]:
        """The remainder, if only `suspects` can be past their order, and the generators brought in."""
        brought = 0
        suspects &= self.algebraic
        while suspects:
            index = suspects.bit_length() - 1
            relation, mask = self._relations[index]
            poly %= relation
            brought |= mask
            suspects = (suspects ^ 1 << index) | mask & self.algebraic
        return poly, brought

    def coefficients(self, poly: Poly, index: int) -> dict[int, Poly]:
        """The non-zero coefficients of the powers of one generator."""
        variable = self.variable(index)
        found, exponent = {}, 0
        while poly:
            poly, rest = divmod(poly, variable)
            if rest:
                found[exponent] = rest
            exponent += 1
        return found

    def monomials(self, poly: Poly) -> Iterator[Monomial]:
        top = self.capacity - 1
        for exponents, coefficient in zip(poly.monoms(), poly.coeffs(), strict=True):
            yield coefficient, [(top - k, int(exponents[k])) for k in compress(count(), exponents)]

    def factor(self, poly: Poly) -> tuple[fmpq, list[tuple[int, int]], list[tuple[Poly, int]]]:
        """A number, powers of generators, and primitive sums with positive leading coefficients."""
        content = poly.term_content()
        _, powers = next(self.monomials(content))
        if len(poly) == 1:
            return poly.leading_coefficient(), powers, []
        poly = poly / content
        if poly.total_degree() > _FACTORED_DEGREE or len(poly) > _FACTORED_TERMS:
            return poly.leading_coefficient(), powers, [(poly / poly.leading_coefficient(), 1)]
        if self.capacity <= 32:
            constant, rest = poly.factor()
        else:  # FLINT's time grows quickly with the number of variables, even of unused ones.
            names = tuple(f"x{k}" for k in bits_of(self.mask(poly)))
            constant, rest = poly.project_to_context(fmpq_mpoly_ctx.get(names, "lex")).factor()
            rest = [(self.lift(factor), exponent) for factor, exponent in rest]
        return constant, powers, [(factor, int(exponent)) for factor, exponent in rest]
