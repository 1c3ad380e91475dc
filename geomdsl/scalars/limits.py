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
# The bits past the first word in all the coefficients of a polynomial.
_MAX_SIZE = 30_000_000
# The products of terms in one multiplication or division. One of long coefficients counts for several.
_MAX_STEPS = 200_000_000
_DENSE_GAIN = 5
_WORD = 64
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


def _room(bits: int) -> int:
    """How many terms a polynomial may have whose coefficients have so many bits."""
    return min(MAX_TERMS, _MAX_SIZE // max(bits - _WORD, 1))


def _check_terms(terms: int, bits: int) -> None:
    """For a polynomial of so many terms, whose largest coefficient has so many bits."""
    check_bits(bits)
    if terms > MAX_TERMS:
        raise Unsupported(f"a polynomial grows past the limit of {MAX_TERMS:,} terms")
    if terms > _room(bits):
        raise Unsupported(
            f"the coefficients of a polynomial grow past the limit of {_MAX_SIZE:,} bits in all"
        )


def _height(poly: Poly) -> int:
    return int(max(map(fmpq.height_bits, poly.coeffs())))


def typical_height(poly: Poly) -> int:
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


def is_laborious(left: Poly, right: Poly) -> bool:
    """Whether multiplying or dividing them term by term takes too many steps."""
    weight = 1 + typical_height(left) * typical_height(right) // (2 * _WORD) ** 2
    return len(left) * len(right) * weight > _MAX_STEPS


def multiply(left: Poly, right: Poly) -> Poly:
    pairs = len(left) * len(right)
    if pairs <= FEW_PAIRS:
        return left * right
    bits = typical_height(left) + typical_height(right)
    most, laborious = _room(bits), is_laborious(left, right)
    if laborious or pairs > _SLACK * most:
        degrees = [a + b for a, b in zip(left.degrees(), right.degrees(), strict=True)]
        bound = _most_terms(degrees, left.total_degree() + right.total_degree())
        # FLINT is much faster where the product is dense, and in one variable nearly linear in the bits.
        dense = bound <= _SLACK * most and (sum(map(bool, degrees)) == 1 or bits <= 2 * _WORD)
        if laborious and not (dense and pairs <= _DENSE_GAIN * _MAX_STEPS):
            raise Unsupported(f"a product grows past the limit of {_MAX_STEPS:,} steps")
        if bound > _SLACK * most:
            # That bound is far too high if many terms coincide, which a product with a sample shows.
            short, long = sorted((left, right), key=len)
            sample = dict.fromkeys(short.monoms()[:: 1 + pairs // (2 * most)], 1)
            _check_terms(len(short.context().from_dict(sample) * long), bits)
    product = left * right
    _check_terms(len(product), bits)
    return product


def remainder(poly: Poly, relation: Poly) -> Poly:
    """Modulo a monic relation. By a long one it is found in products, whose size can be foreseen."""
    if len(poly) * (len(relation) - 2) <= MAX_TERMS:
        poly %= relation
    else:
        lead = relation.context().term(1, relation.monomial(0))
        while len(poly) <= MAX_TERMS and (parts := divmod(poly, lead))[0]:
            poly = parts[1] + multiply(parts[0], lead - relation)
    if len(poly) > FEW_PAIRS:
        _check_terms(len(poly), typical_height(poly))
    return poly


def power(poly: Poly, exponent: int) -> Poly:
    if exponent == 2:
        return checked(multiply(poly, poly))
    degree, size = poly.total_degree() * exponent, len(poly)
    check_degree(degree)
    terms = comb(size + exponent - 1, exponent)
    bits = exponent * (_height(poly) + (size - 1).bit_length() - 1)
    if terms > _room(bits):
        terms = min(terms, _most_terms([d * exponent for d in poly.degrees()], degree))
        if exponent == 3:
            return checked(multiply(power(poly, 2), poly))
    _check_terms(terms, bits)
    return poly**exponent
