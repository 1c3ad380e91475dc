"""Rigorous values in ball arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache

import flint
from flint import arb, ctx, fmpq

from geomdsl.core.algebra import Unsupported
from geomdsl.scalars.conditions import ANY, NEGATIVE, POSITIVE, ZERO, Signs
from geomdsl.scalars.generator import Generator
from geomdsl.scalars.scalar import Scalar

# Values for the leaves, and for any other generator that is not to be computed.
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
    "polygamma": lambda n, x: flint.acb(x).polygamma(flint.acb(n)).real,
    "zeta": arb.zeta,
    "normal_cdf": lambda x: (-x / arb(2).sqrt()).erfc() / 2,
    "gamma_upper": lambda a, x: x.gamma_upper(a),
    "beta_lower": lambda a, b, x: x.beta_lower(a, b),
    "besseli": lambda order, x: x.bessel_i(order),
    "besselj": lambda order, x: x.bessel_j(order),
    "besselk": lambda order, x: x.bessel_k(order),
    "bessely": lambda order, x: x.bessel_y(order),
}


def _apply(generator: Generator, arguments: list[arb]) -> arb:
    for argument in arguments:
        if not argument.is_finite():
            return arb.nan()
    if generator.kind == "root":
        return _root(arguments[0], generator.degree)
    return _FUNCTIONS[generator.kind](*arguments)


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
        given = self._point.get(generator.value)
        if isinstance(given, Scalar):
            return self(given)
        if given is not None:
            return given if isinstance(given, arb) else arb(fmpq(given.numerator, given.denominator))
        if generator.hooks:
            return generator.hooks.ball({symbol: self(symbol) for symbol in generator.hooks.depends})
        if generator.is_leaf:
            raise Unsupported(f"{generator!r} has no value")
        return _apply(generator, [self(argument) for argument in generator.arguments])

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


class _Program:
    """A scalar as steps in one symbol, each of which fills a slot. The rest is evaluated once."""

    def __init__(self, value: Scalar, point: Point, symbol: Scalar) -> None:
        self._point, self._fixed, self._symbol = point, Enclosure(point), symbol
        self._slots: dict[Scalar | tuple[int, int], int] = {symbol: 0}
        self._steps: list[Callable[[list[arb]], arb]] = []
        self._result = self._slot(value)

    def __call__(self, x: arb) -> arb:
        values = [x]
        for step in self._steps:
            values.append(step(values))
        return values[self._result]

    def _add(self, key: Scalar | tuple[int, int], step: Callable[[list[arb]], arb]) -> None:
        self._steps.append(step)
        self._slots[key] = len(self._steps)

    def _slot(self, value: Scalar) -> int:
        if value not in self._slots:
            if self._symbol not in value.leaves or value in self._point:
                constant = self._fixed(value)
                self._add(value, lambda _: constant)
            elif generator := value.generator:
                slots = [self._slot(argument) for argument in generator.arguments]
                self._add(value, lambda values: _apply(generator, [values[slot] for slot in slots]))
            else:
                self._add(value, self._fraction(value))
        return self._slots[value]

    def _raised(self, base: Scalar, exponent: int) -> int:
        slot = self._slot(base)
        if exponent > 1 and (slot, exponent) not in self._slots:
            low, high = self._raised(base, exponent // 2), self._raised(base, exponent - exponent // 2)
            self._add((slot, exponent), lambda values: values[low] * values[high])
        return self._slots[slot, exponent] if exponent > 1 else slot

    def _fraction(self, value: Scalar) -> Callable[[list[arb]], arb]:
        weights: dict[tuple[int, ...], arb] = {}
        for coefficient, powers in value.monomials:
            weight, slots = arb(coefficient), []
            for index, exponent in powers:
                base = value.field.generators[index].value
                if self._symbol in base.leaves:
                    slots.append(self._raised(base, exponent))
                else:
                    weight *= _power(self._fixed(base), exponent)
            weights[tuple(slots)] = weights.get(tuple(slots), 0) + weight
        divisors = [self._raised(factor.value, exponent) for factor, exponent in value.below.items()]

        def step(values: list[arb]) -> arb:
            total = arb(0)
            for slots, term in weights.items():
                for slot in slots:
                    term *= values[slot]
                total += term
            for slot in divisors:
                total /= values[slot]
            return total

        return step


def graph(value: Scalar, point: Point, symbol: Scalar) -> Callable[[arb], arb]:
    """The value as a function of a symbol on which no opaque depends, at the precision of each call."""

    @cache
    def program(doublings: int) -> _Program:
        with ctx.workprec(64 << doublings):
            return _Program(value, point, symbol)

    return lambda x: program((ctx.prec // 64).bit_length())(x)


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
