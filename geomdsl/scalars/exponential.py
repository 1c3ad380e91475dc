"""Absolute values, roots, real powers, exponentials and logarithms.

Each splits over the irreducible factors f of its argument as a function of |f|, which is right
wherever the whole is defined, whatever the signs of the parts.
"""

from __future__ import annotations

from fractions import Fraction
from math import floor

from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.scalars.conditions import ANY, NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE
from geomdsl.scalars.limits import MAX_DEGREE
from geomdsl.scalars.scalar import Scalar
from geomdsl.scalars.structure import factor_with_sines, is_integer, primes, summands

# exp(q t) is a power of an earlier exp(q0 t) if q/q0 is within these; otherwise it is a new generator.
_LARGEST_MULTIPLE = 1000
_FINEST_ROOT = 64
_MOST_SUMMANDS = 500
_BASE = "the base of a root or of a fractional power"


def _factor_sign(base: Scalar) -> Scalar:
    field, generator = base.field, base.generator
    if generator and generator.kind in ("sign", "parity"):
        return base
    signs = field.signs(base, enough=(NONNEGATIVE, NONPOSITIVE))
    if signs <= NONNEGATIVE:
        return field.one
    if signs <= NONPOSITIVE:
        return -field.one
    return field.function("sign", (base,), order=2, power=field.one)


def sign(value: Scalar) -> Scalar:
    """A scalar with square 1 whose product with the value is |value|."""
    field = value.field
    content, factors = factor_with_sines(value)
    result = field.product(_factor_sign(base) for base, exponent in factors if exponent % 2)
    result = -result if content < 0 else result
    if result.constant is None:  # A product may have a known sign though its factors have none.
        signs = field.signs(value, enough=(NONNEGATIVE, NONPOSITIVE))
        if signs <= NONNEGATIVE or signs <= NONPOSITIVE:
            return field.one if signs <= NONNEGATIVE else -field.one
    return result


def absolute(value: Scalar) -> Scalar:
    return sign(value) * value


def prime_power_parts(value: Fraction) -> tuple[int, list[tuple[int, int, int]]]:
    """The integer n and the triples (a, p, k), 0 < a < p^k, with value = n + Σ a / p^k."""
    parts = []
    for prime, count in primes(Fraction(value.denominator)):
        modulus = prime**count
        parts.append(
            (value.numerator * pow(value.denominator // modulus, -1, modulus) % modulus, prime, count)
        )
    return int(value - sum(Fraction(a, p**k) for a, p, k in parts)), parts


def _factor_power(base: Scalar, exponent: Fraction) -> Scalar:
    """|base|^exponent, through the tower of roots of degree p, p², … for each prime p."""
    field, generator = base.field, base.generator
    if generator and generator.kind == "root":
        return _factor_power(generator.arguments[0], exponent / generator.degree)
    if generator and generator.kind in ("sign", "parity"):
        return field.one
    if exponent.denominator == 1 and exponent % 2 == 0:
        return base.raised(int(exponent))
    if exponent.denominator > MAX_DEGREE**2:
        raise Unsupported(f"the degree of a root is past the limit of {MAX_DEGREE**2:,}")
    size = _factor_sign(base) * base
    whole, parts = prime_power_parts(exponent)
    result = size.raised(whole)
    for numerator, prime, count in parts:
        root = size
        for level in range(1, count + 1):
            root = field.function("root", (base,), degree=prime**level, order=prime, power=root)
            result *= root.raised(numerator // prime ** (count - level) % prime)
    return result


def absolute_power(value: Scalar, exponent: Fraction) -> Scalar:
    """|value|^exponent, for an exponent that is not zero."""
    field = value.field
    if not value:
        return value if exponent > 0 else value.inverse()
    content, factors = factor_with_sines(value)
    factors += [(field.number(prime), count) for prime, count in primes(content)]
    return field.product(_factor_power(base, exponent * count) for base, count in factors)


def _factor_log(base: Scalar) -> Scalar:
    field, generator = base.field, base.generator
    if generator and generator.kind == "exp":
        return generator.arguments[0]
    if generator and generator.kind == "root":
        return _factor_log(generator.arguments[0]) / generator.degree
    if generator and generator.kind in ("sign", "parity"):
        return field.zero
    return field.function("log", (base,))


def absolute_log(value: Scalar) -> Scalar:
    field = value.field
    if not value:
        raise Undefined("the logarithm of zero has no value")
    content, factors = factor_with_sines(value)
    factors += [(field.number(prime), count) for prime, count in primes(content)]
    return field.dot((field.number(count), _factor_log(base)) for base, count in factors)


def log(value: Scalar) -> Scalar:
    value.field.require(value, POSITIVE, "the argument of log")
    return absolute_log(value)


def _monomial_exp(monomial: Scalar, coefficient: Fraction) -> Scalar:
    field, generator = monomial.field, monomial.generator
    if generator and generator.kind == "log":
        return _factor_power(generator.arguments[0], coefficient)
    units = field.exponential_units.setdefault(monomial, [])
    for unit in units:
        ratio = coefficient / unit
        if abs(ratio) <= _LARGEST_MULTIPLE and ratio.denominator <= _FINEST_ROOT:
            break
    else:
        unit = Fraction(1, coefficient.denominator)
        unit = unit if abs(coefficient.numerator) <= _LARGEST_MULTIPLE else abs(coefficient)
        units.append(unit)
    return _factor_power(field.function("exp", (monomial * unit,)), coefficient / unit)


def exp(value: Scalar) -> Scalar:
    if value.size > _MOST_SUMMANDS:  # Each would be a generator.
        raise Unsupported(f"an exponent grows past the limit of {_MOST_SUMMANDS:,} terms")
    return value.field.product(_monomial_exp(*term) for term in summands(value).items())


def _sign_carrier(value: Scalar) -> Scalar:
    """A simpler scalar with the same sign at every point."""
    field = value.field
    content, factors = factor_with_sines(value)
    result = field.one if content > 0 else -field.one
    for base, exponent in factors:
        signs = field.signs(base, enough=(POSITIVE, NEGATIVE))
        result *= (field.number(*signs) if signs in (POSITIVE, NEGATIVE) else base).raised(exponent % 2 or 2)
    return result


def parity(base: Scalar, exponent: Scalar) -> Scalar:
    """base^exponent / |base|^exponent. Where the base is negative, the exponent must be an integer."""
    field = base.field
    if field.signs(base, enough=(NONNEGATIVE,)) <= NONNEGATIVE:
        return field.one
    exponent = -exponent if exponent.leads_negative else exponent
    whole = floor(summands(exponent).get(field.one, 0))
    parts = [exponent - whole]
    if is_integer(exponent):
        parts = [monomial for monomial, count in summands(exponent - whole).items() if count % 2]
    elif not exponent.leaves and not field.ball(exponent, {}).contains_integer():
        field.require(base, NONNEGATIVE, _BASE)
        return field.one
    carrier = _sign_carrier(base)
    result = field.product(field.function("parity", (carrier, p), order=2, power=field.one) for p in parts)
    if not is_integer(exponent):
        field.require(result, ANY)
    return result * sign(base) if whole % 2 else result


def power(base: Scalar, exponent: Scalar) -> Scalar:
    """The power with an exponent that is not a known integer, though it may be one at some points."""
    field = base.field
    if not base:
        if 0 in field.signs(exponent):  # 0^0 is 1.
            raise Unsupported("a power of zero has an exponent that may be zero")
        field.require(exponent, POSITIVE, "the exponent of zero")
        return base
    negative = field.possible_signs(exponent) <= NEGATIVE
    if exponent.rational is not None:
        field.require(base, POSITIVE if negative else NONNEGATIVE, _BASE)
        return absolute_power(base, exponent.rational)
    if negative:
        field.require(base, NONZERO)
    size = exp(exponent * absolute_log(base))
    if 0 in field.possible_signs(base):
        field.require(size, ANY)
    return size * parity(base, exponent)
