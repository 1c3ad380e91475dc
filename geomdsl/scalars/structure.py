"""Ways to take a scalar apart: factors, terms, coefficients and powers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from functools import wraps
from math import factorial, log
from typing import Any, TypeVar, cast

from flint import fmpz

from geomdsl.scalars.denominators import Denominator
from geomdsl.scalars.generator import Generator
from geomdsl.scalars.scalar import Scalar, cancelled, fraction, polynomial, to_fraction

_SMALL_PRIMES = 1000

Factors = list[tuple[Scalar, int]]
Function = TypeVar("Function", bound=Callable[..., Any])


def _shared(function: Function) -> Function:
    """Memoise what depends on no range or assumption. Equal scalars then share their parts, unchanged."""

    @wraps(function)
    def recall(value: Scalar, *arguments: Hashable) -> Any:
        key, known = (function, value, *arguments), value.field.parts
        found = known.get(key)
        if found is None:
            found = known[key] = function(value, *arguments)
        return found

    return cast(Function, recall)


def primes(value: Fraction) -> list[tuple[int, int]]:
    """|value| as a product of powers. A large cofactor may stay composite."""
    return [
        (int(prime), sign * int(exponent))
        for whole, sign in ((abs(value.numerator), 1), (value.denominator, -1))
        for prime, exponent in _prime_powers(fmpz(whole))
    ]


def _prime_powers(whole: fmpz) -> list[tuple[fmpz, int]]:
    if whole.bit_length() <= 100:
        return whole.factor()
    if whole.bit_length() <= 4000:
        return whole.factor_smooth(16)
    # FLINT would go on to test the cofactor, so it is given only the part that has small primes.
    smooth = whole.gcd(factorial(_SMALL_PRIMES))
    found = []
    for prime, _ in smooth.factor():
        part = whole.gcd(prime ** (whole.bit_length() // (prime.bit_length() - 1)))
        found += [(prime, round(log(int(part), int(prime))))]
        whole //= part
    return [*found, (whole, 1)] if whole > 1 else found


@_shared
def factor(value: Scalar) -> tuple[Fraction, Factors]:
    if value.constant is not None:
        return to_fraction(value.constant), []
    content, above = value.field.factorise(value.numerator)
    below = [(f.value, -exponent) for f, exponent in value.below.items()]
    return to_fraction(content), [(f.value, exponent) for f, exponent in above] + below


def pair_sines(exponents: dict[Scalar, int], cosine: Scalar, sine: Scalar) -> int:
    """Move the powers of (cosine − 1)(cosine + 1) to sine², and return how many there were."""
    pair = cosine - 1, cosine + 1
    first, second = (exponents.get(part, 0) for part in pair)
    if first * second <= 0:
        return 0
    shared = min(first, second, key=abs)
    exponents.update({pair[0]: first - shared, pair[1]: second - shared})
    exponents[sine] = exponents.get(sine, 0) + 2 * shared
    return shared


def factor_with_sines(value: Scalar) -> tuple[Fraction, Factors]:
    """As `factor`, with (cos − 1)(cos + 1) put back together as −sin²."""
    content, factors = factor(value)
    exponents = dict(factors)
    for cosine in value.generators:
        if cosine.kind == "cos":
            sine = value.field.generators[cosine.index + 1]
            content *= (-1) ** (pair_sines(exponents, cosine.value, sine.value) % 2)
    return content, [(base, exponent) for base, exponent in exponents.items() if exponent]


def over(value: Scalar, below: Denominator) -> Scalar:
    """A polynomial over a denominator."""
    return cancelled(value.field, value.poly, below, value.mask) if below else value


def terms(value: Scalar) -> list[Scalar]:
    field, poly = value.field, value.poly
    if len(poly) == 1:
        return [value]
    monomials = (field.ring.context.term(c, exponents) for exponents, c in poly.terms())
    return [cancelled(field, monomial, value.below, value.mask) for monomial in monomials]


@_shared
def summands(value: Scalar) -> Mapping[Scalar, Fraction]:
    """The value as a rational combination of monic monomials over denominators.

    The polynomial part is divided out first, so that u + 1 has the summands of u, and 1.
    """
    field = value.field
    found: dict[Scalar, Fraction] = {}
    pending = [value]
    while pending:
        part = pending.pop()
        sums = {f: e for f, e in part.below.items() if f.value.size > 1 and not f.mask & field.ring.algebraic}
        if sums:
            quotient, rest = divmod(part.poly, fraction(field, field.one.poly, sums, 0).denominator.poly)
            if quotient:
                others = {f: e for f, e in part.below.items() if f not in sums}
                pending += [
                    over(polynomial(field, quotient), others),
                    over(polynomial(field, rest), part.below),
                ]
                continue
        for term in terms(part):
            coefficient = term.poly.leading_coefficient()
            monic = term.scaled(1 / coefficient)
            found[monic] = found.get(monic, 0) + to_fraction(coefficient)
    return {monic: coefficient for monic, coefficient in found.items() if coefficient}


@_shared
def by_degree(value: Scalar, generator: Generator) -> Mapping[int, Scalar]:
    """The coefficients of the numerator, as a polynomial in one generator."""
    field = value.field
    if not value.mask >> generator.index & 1:
        return {0: value.numerator} if value else {}
    found = field.ring.coefficients(value.poly, generator.index)
    return {k: fraction(field, poly, {}, value.mask & ~(1 << generator.index)) for k, poly in found.items()}


def coefficients(value: Scalar, variable: Scalar) -> dict[int, Scalar] | None:
    generator = variable.generator
    assert generator is not None
    below = {f: e for f, e in value.below.items() if f.value != variable}
    if any(f.mask & variable.support for f in below):
        return None
    shift = sum(value.below.values()) - sum(below.values())
    return {k - shift: over(part, below) for k, part in by_degree(value, generator).items()}


@_shared
def collect(value: Scalar, *chosen: Generator) -> list[tuple[Scalar, Scalar]]:
    """Pairs of a monomial in the chosen generators, over the factors that have any, and its coefficient."""
    one = value.field.one
    parts, mask = [(one, value.numerator)] if value else [], 0
    for generator in chosen:
        mask |= 1 << generator.index
        parts = [
            (monomial * generator.value.raised(k), coefficient)
            for monomial, rest in parts
            for k, coefficient in by_degree(rest, generator).items()
        ]
    inside = {f: e for f, e in value.below.items() if f.mask & mask}
    outside = {f: e for f, e in value.below.items() if not f.mask & mask}
    return [(over(monomial, inside), over(coefficient, outside)) for monomial, coefficient in parts]


def logarithm_in(argument: Scalar) -> tuple[Scalar, Scalar] | None:
    """The f and c of a monomial c log|f|. Of several logarithms it takes that of the latest leaf."""
    found = []
    for generator in argument.generators:
        if generator.kind == "log" and set(parts := coefficients(argument, generator.value) or {}) == {1}:
            found.append((generator.arguments[0], parts[1]))
    return max(
        found, key=lambda pair: max((leaf.support for leaf in pair[0].leaves), default=0), default=None
    )


def merged_powers(value: Scalar) -> tuple[Fraction, dict[Scalar, int], dict[Scalar, Scalar], Scalar]:
    """q, n, e and u with value = q Π f^n[f] Π |f|^e[f] exp(u), where each n[f] is an integer."""
    field = value.field
    content, factors = factor_with_sines(value)
    whole: dict[Scalar, int] = {}
    real: dict[Scalar, Scalar] = {}
    argument = field.zero
    for base, count in factors:
        exponent, generator = field.number(count), base.generator
        if generator and generator.kind == "root":
            base, exponent = generator.arguments[0], exponent / generator.degree
            generator = base.generator
        elif not generator or generator.kind != "exp":
            whole[base] = count
            continue
        if generator and generator.kind == "exp":
            power = logarithm_in(generator.arguments[0])
            if power is None:
                argument += exponent * generator.arguments[0]
                continue
            base, exponent = power[0], exponent * power[1]
        real[base] = real.get(base, field.zero) + exponent
    return content, whole, real, argument


def powers(value: Scalar) -> tuple[Fraction, dict[Scalar, Scalar], Scalar]:
    field = value.field
    content, whole, real, argument = merged_powers(value)
    merged: dict[Scalar, Scalar] = {}
    for base, exponent in real.items():
        size = field.abs(base)
        if base in whole and size in (base, -base):
            count = whole.pop(base)
            exponent += count
            content *= 1 if size == base else (-1) ** (count % 2)
        merged[size] = exponent
    merged = {base: field.number(count) for base, count in whole.items()} | merged
    return content, {base: exponent for base, exponent in merged.items() if exponent}, argument


def is_integer(value: Scalar) -> bool:
    """Whether it is a polynomial with integer coefficients in integer symbols."""
    return (
        not value.below
        and all(generator.integer for generator in value.generators)
        and all(coefficient.q == 1 for coefficient in value.poly.coeffs())
    )
