"""Rigorous values in ball arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction

from flint import acb, arb, ctx, fmpq

from geomdsl.core.algebra import Unsupported
from geomdsl.scalars.conditions import ANY, NEGATIVE, POSITIVE, ZERO, Signs
from geomdsl.scalars.generator import Generator
from geomdsl.scalars.scalar import Scalar

Point = Mapping[Scalar, Fraction | int | arb | Scalar]

_MAX_EXTRA_BITS = 4096


def _sign(x: arb) -> arb:
    return arb(1) if x >= 0 else arb(-1) if x < 0 else arb(0, 1)


def _parity(base: arb, n: arb) -> arb:
    return arb(1) if base >= 0 else n.cos_pi() if base < 0 and n.is_integer() else arb.nan()


def _root(x: arb, degree: int) -> arb:
    if x.is_zero():
        return x
    return abs(x).root(degree) if not x.contains(0) else x.abs_upper().root(degree).union(arb(0))


_FUNCTIONS: dict[str, Callable[..., arb]] = {
    "pi": arb.pi,
    "exp": arb.exp,
    "log": lambda x: abs(x).log(),
    "sign": _sign,
    "parity": _parity,
    "cos": arb.cos,
    "sin": arb.sin,
    "asin": arb.asin,
    "atan": arb.atan,
    "Gamma": arb.gamma,
    "polygamma": lambda n, x: acb(x).polygamma(acb(n)).real,
    "zeta": arb.zeta,
    "normal_cdf": lambda x: (-x / arb(2).sqrt()).erfc() / 2,
    "gamma_upper": lambda a, x: x.gamma_upper(a),
    "beta_lower": lambda a, b, x: x.beta_lower(a, b),
    "besseli": lambda order, x: x.bessel_i(order),
    "besselj": lambda order, x: x.bessel_j(order),
    "besselk": lambda order, x: x.bessel_k(order),
    "bessely": lambda order, x: x.bessel_y(order),
}


class Enclosure:
    """The values of scalars at one point, at the current precision."""

    def __init__(self, point: Point) -> None:
        self._point = point
        self._values: dict[Generator, arb] = {}
        self._powers: dict[tuple[int, int], arb] = {}

    def _generator(self, generator: Generator) -> arb:
        if generator not in self._values:
            self._values[generator] = self._compute(generator)
        return self._values[generator]

    def _compute(self, generator: Generator) -> arb:
        given = self._point.get(generator.value) if generator.is_leaf else None
        if isinstance(given, Scalar):
            return self(given)
        if given is not None:
            return given if isinstance(given, arb) else arb(fmpq(given.numerator, given.denominator))
        if generator.hooks:
            return generator.hooks.ball({symbol: self(symbol) for symbol in generator.hooks.depends})
        if generator.is_leaf:
            raise Unsupported(f"{generator!r} has no value")
        arguments = [self(argument) for argument in generator.arguments]
        if not all(argument.is_finite() for argument in arguments):
            return arb.nan()
        if generator.kind == "root":
            return _root(arguments[0], generator.degree)
        return _FUNCTIONS[generator.kind](*arguments)

    def __call__(self, value: Scalar) -> arb:
        if value.constant is not None:
            return arb(value.constant)
        powers, generators = self._powers, value.field.generators
        total = arb(0)
        for coefficient, monomial in value.monomials:
            term = arb(coefficient)
            for pair in monomial:
                if pair not in powers:
                    powers[pair] = _power(self._generator(generators[pair[0]]), pair[1])
                term *= powers[pair]
            total += term
        for factor, exponent in value.below.items():
            total /= _power(self(factor.value), exponent)
        return total


def _power(x: arb, exponent: int) -> arb:
    """Arb's own power of a ball that contains zero is not finite."""
    if exponent == 1:
        return x
    half = _power(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


def ball(value: Scalar, point: Point, bits: int) -> arb:
    extra = 32
    while True:
        with ctx.workprec(bits + extra):
            result = Enclosure(point)(value)
        if (result.is_finite() and result.rel_accuracy_bits() >= bits) or extra >= _MAX_EXTRA_BITS:
            return result
        extra *= 4


def ball_signs(x: arb) -> Signs:
    return POSITIVE if x > 0 else NEGATIVE if x < 0 else ZERO if x.is_zero() else ANY


def exact(x: arb) -> Fraction:
    """The midpoint of a finite ball."""
    mantissa, exponent = x.mid().man_exp()
    if abs(exponent) > _MAX_EXTRA_BITS:
        raise Unsupported("a number is too large or too small")
    return int(mantissa) * Fraction(2) ** int(exponent)
