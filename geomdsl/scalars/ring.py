"""Polynomials over the rationals in a growing list of generators, modulo their relations.

Later generators are more significant in the lexicographic order. Each relation is monic in its
own generator, over earlier ones, so the relations are a Gröbner basis and remainders are unique.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress, count
from math import lcm
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from geomdsl.scalars.limits import Poly, remainder, typical_height

# A coefficient, and pairs of a generator's index and its exponent.
Monomial = tuple[fmpq, list[tuple[int, int]]]

# Past these a polynomial is kept whole, which loses cancellation and never soundness.
_FACTORED_DEGREE = 400
_FACTORED_TERMS = 50_000
_FACTORED_BITS = 4000
_FACTORED_DEGREE_IN_SEVERAL = 160
# With more variables than this, FLINT's time grows quickly even with those that a polynomial does not have.
_FEW_VARIABLES = 32


def bits_of(mask: int) -> Iterator[int]:
    """The positions of the set bits, highest first."""
    while mask:
        index = mask.bit_length() - 1
        yield index
        mask ^= 1 << index


def _moved(poly: Poly, context: Any) -> Poly:
    """The polynomial in another context. Projection costs the product of their sizes, and text does not."""
    if context.nvars() * poly.context().nvars() > _FEW_VARIABLES**2 * (1 if len(poly) < 16 else 4):
        return fmpq_mpoly(str(poly), context)
    return poly.project_to_context(context)


def _primitive(poly: Poly) -> Poly:
    """The multiple with coprime integer coefficients, of which the leading one is positive."""
    monic = poly / poly.leading_coefficient()
    return monic * lcm(*[int(coefficient.q) for coefficient in monic.coeffs()])


def _irreducibles(poly: Poly) -> list[tuple[Poly, int]]:
    """The primitive factors of a polynomial that no generator divides."""
    context, degrees = poly.context(), poly.degrees()
    used = list(compress(count(), degrees))
    if len(poly) > _FACTORED_TERMS or typical_height(poly) > _FACTORED_BITS:
        return [(_primitive(poly), 1)]
    for position in used:
        if degrees[position] == 1:  # a g + b is the gcd of a and b times an irreducible polynomial.
            slope = poly.derivative(position)
            common = slope.gcd(poly) if len(slope) > 1 else context.constant(1)
            return [(_primitive(poly / common), 1), *(_irreducibles(common) if len(common) > 1 else ())]
    if poly.total_degree() > (_FACTORED_DEGREE if len(used) == 1 else _FACTORED_DEGREE_IN_SEVERAL):
        return [(_primitive(poly), 1)]
    narrow = poly
    if len(degrees) > _FEW_VARIABLES:
        names = context.names()
        narrow = _moved(poly, fmpq_mpoly_ctx.get(tuple(names[k] for k in used), "lex"))
    _, found = narrow.factor()
    return [(factor if narrow is poly else _moved(factor, context), int(power)) for factor, power in found]


class Ring:
    """Generator k is the variable named `xk`. `algebraic` has a bit for each that has a relation."""

    def __init__(self) -> None:
        self.size = 0
        self.algebraic = 0
        self._relations: dict[int, tuple[Poly, int]] = {}
        self._resize(16)

    def _resize(self, capacity: int) -> None:
        self.capacity = capacity
        self.context: Any = fmpq_mpoly_ctx.get(tuple(f"x{k}" for k in reversed(range(capacity))), "lex")
        self._bits = [1 << k for k in reversed(range(capacity))]

    def lift(self, poly: Poly, mask: int) -> Poly:
        """A stale polynomial in the present context. `mask` has a bit for each of its generators."""
        if len(poly) == 1 and mask.bit_count() == 1:
            return self.variable(mask.bit_length() - 1) ** poly.total_degree() * poly.leading_coefficient()
        return _moved(poly, self.context)

    def extend(self) -> int:
        """The index of a new generator."""
        if self.size == self.capacity:
            self._resize(self.capacity + max(16, self.capacity // 16 * 8))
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
        return sum(compress(self._bits, poly.degrees())) if poly else 0

    def reduce(self, poly: Poly, suspects: int) -> tuple[Poly, int]:
        """The remainder, if only `suspects` can be past their order, and the generators brought in."""
        brought = 0
        suspects &= self.algebraic
        while suspects:
            index = suspects.bit_length() - 1
            relation, mask = self._relations[index]
            if relation.context() is not self.context:
                relation = _moved(relation, self.context)
                self._relations[index] = relation, mask
            poly = remainder(poly, relation)
            brought |= mask
            suspects = (suspects ^ 1 << index) | mask & self.algebraic
        return poly, brought

    def coefficients(self, poly: Poly, index: int) -> dict[int, Poly]:
        """The non-zero coefficients of the powers of one generator g, lowest first."""
        variable = self.variable(index)
        found: dict[int, Poly] = {}
        # Each is a part of the polynomial over g^start, of a degree below `span` in g.
        pending = [(poly, 0, int(poly.degrees()[self.position(index)]) + 1)] if poly else []
        while pending:
            part, start, span = pending.pop()
            if span == 1:
                found[start] = part
                continue
            half = span // 2
            high, low = divmod(part, variable**half if half > 1 else variable)
            if high:
                pending.append((high, start + half, span - half))
            if low:
                pending.append((low, start, half))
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
        factors = _irreducibles(poly / content)
        constant = poly.leading_coefficient()
        for factor, exponent in factors:
            constant /= factor.leading_coefficient() ** exponent
        return constant, powers, factors
