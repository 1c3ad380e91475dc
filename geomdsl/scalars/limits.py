"""The limits on growth. An operation that would go far past one is given up before it is begun."""

from __future__ import annotations

from math import comb, prod
from typing import Any

from flint import fmpq

from geomdsl.core.algebra import Unsupported

# An fmpq_mpoly. It belongs to the context of the moment, and is stale once a generator is added.
Poly = Any

MAX_DEGREE = 100_000
MAX_TERMS = 1_000_000
MAX_BITS = 1_000_000
# The bits in all the coefficients of a polynomial, and the products of terms in one multiplication.
_MAX_SIZE = 100_000_000
_MAX_PAIRS = 400_000_000
# A product of so few pairs of terms is cheaper to make than to foresee.
FEW_PAIRS = 2000
# A product is made, and then measured, if it cannot be more than so many times too large.
_SLACK = 4


def check_degree(degree: int) -> None:
    if degree > MAX_DEGREE:
        raise Unsupported(f"a degree grows past the limit of {MAX_DEGREE:,}")


def check_bits(bits: int) -> None:
    if bits > MAX_BITS:
        raise Unsupported(f"a number grows past the limit of {MAX_BITS:,} bits")


def _check_terms(terms: int, bits: int) -> None:
    """For a polynomial of so many terms, whose largest coefficient has so many bits."""
    check_bits(bits)
    if terms > MAX_TERMS:
        raise Unsupported(f"a polynomial grows past the limit of {MAX_TERMS:,} terms")
    if terms * bits > _MAX_SIZE:
        raise Unsupported(
            f"the coefficients of a polynomial grow past the limit of {_MAX_SIZE:,} bits in all"
        )


def _height(poly: Poly) -> int:
    return int(max(map(fmpq.height_bits, poly.coeffs())))


def _typical_height(poly: Poly) -> int:
    return int(max(poly.coefficient(k * (len(poly) - 1) // 2).height_bits() for k in range(3)))


def _most_terms(degrees: list[int], total: int) -> int:
    """How many monomials lie within these degrees in each variable and this degree in all."""
    used = [int(degree) for degree in degrees if degree]
    return min(prod(degree + 1 for degree in used), comb(int(total) + len(used), len(used)))


def checked(poly: Poly) -> Poly:
    """A product that `multiply` made without looking ahead. One coefficient stands for the few others."""
    # Either degree will do, and each is the cheaper to find at its size.
    check_degree(poly.total_degree() if len(poly) < 32 else max(poly.degrees()))
    check_bits(poly.leading_coefficient().height_bits())
    return poly


def multiply(left: Poly, right: Poly) -> Poly:
    pairs = len(left) * len(right)
    if pairs <= FEW_PAIRS:
        return left * right
    if pairs > _MAX_PAIRS:
        raise Unsupported(f"a product grows past the limit of {_MAX_PAIRS:,} pairs of terms")
    bits = _typical_height(left) + _typical_height(right)
    most = min(MAX_TERMS, _MAX_SIZE // bits)
    if pairs > _SLACK * most:
        degrees = [a + b for a, b in zip(left.degrees(), right.degrees(), strict=True)]
        if _most_terms(degrees, left.total_degree() + right.total_degree()) > _SLACK * most:
            # That bound is far too high if many terms coincide, which a product with a sample shows.
            short, long = sorted((left, right), key=len)
            sample = dict.fromkeys(short.monoms()[:: 1 + pairs // (2 * most)], 1)
            _check_terms(len(short.context().from_dict(sample) * long), bits)
    product = left * right
    _check_terms(len(product), bits)
    return product


def power(poly: Poly, exponent: int) -> Poly:
    if exponent == 2:
        return checked(multiply(poly, poly))
    degree, size = poly.total_degree() * exponent, len(poly)
    check_degree(degree)
    terms = comb(size + exponent - 1, exponent)
    bits = exponent * (_height(poly) + (size - 1).bit_length() - 1)
    if terms > MAX_TERMS or terms * bits > _MAX_SIZE:
        terms = min(terms, _most_terms([d * exponent for d in poly.degrees()], degree))
        if exponent == 3:
            return checked(multiply(power(poly, 2), poly))
    _check_terms(terms, bits)
    return poly**exponent
