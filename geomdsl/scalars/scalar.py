"""Fractions of polynomials with factored denominators, and their arithmetic.

The numerator is reduced by the relations. Denominators are never multiplied by conjugates, which
could vanish where the function has a value. So a scalar is zero exactly when its numerator is,
but equal scalars with roots in a denominator may be written differently.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from flint import fmpq
from flint.utils.flint_exceptions import DomainError

from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.scalars.conditions import NONZERO
from geomdsl.scalars.ring import MAX_BITS, MAX_DEGREE, Monomial, Poly, bits_of, check_power, multiply

if TYPE_CHECKING:
    from geomdsl.scalars.field import Scalars
    from geomdsl.scalars.generator import Generator

Rational = int | Fraction | fmpq


class Factor:
    """An irreducible polynomial. A field has one of each, so denominators compare by identity."""

    __slots__ = ("_context", "_powers", "mask", "value")

    def __init__(self, value: Scalar) -> None:
        self.value = value
        self.mask = value.support
        self._context = None
        self._powers: dict[int, Poly] = {}

    def power(self, exponent: int) -> Poly:
        context = self.value.field.ring.context
        if context is not self._context:
            self._context, self._powers = context, {1: self.value.poly}
        if exponent not in self._powers:
            check_power(self._powers[1], exponent)
            self._powers[exponent] = self._powers[1] ** exponent
        return self._powers[exponent]


# Never changed once a scalar holds it.
Denominator = dict[Factor, int]
NO_FACTORS: Denominator = {}


class Scalar:
    """`poly` over `below`, or else the rational `constant`.

    `mask` has a bit for each generator of the numerator, and perhaps more.
    """

    __slots__ = (
        "_context",
        "_generators",
        "_hash",
        "_leaves",
        "_monomials",
        "_poly",
        "_support",
        "below",
        "constant",
        "field",
        "mask",
    )

    def __init__(self, field: Scalars, constant: Any, poly: Poly, below: Denominator, mask: int) -> None:
        self.field = field
        self.constant = constant
        self._poly = poly
        self._context = None if poly is None else field.ring.context
        self.below = below
        self.mask = mask
        self._hash: int | None = None
        self._support: int | None = None
        self._generators: tuple[Generator, ...] | None = None
        self._monomials: list[Monomial] | None = None
        self._leaves: frozenset[Scalar] | None = None

    @property
    def poly(self) -> Poly:
        ring = self.field.ring
        if self._context is not ring.context:
            constant = self.constant
            self._poly = ring.lift(self._poly) if constant is None else ring.context.constant(constant)
            self._context = ring.context
        return self._poly

    @property
    def rational(self) -> Fraction | None:
        return None if self.constant is None else Fraction(int(self.constant.p), int(self.constant.q))

    @property
    def size(self) -> int:
        return len(self.poly)

    @property
    def support(self) -> int:
        """A bit for each generator that occurs, above or below."""
        if self._support is None:
            self._support = self.mask = self.mask and self.field.ring.mask(self.poly)
            for factor in self.below:
                self._support |= factor.mask
        return self._support

    @property
    def generators(self) -> tuple[Generator, ...]:
        """Latest first."""
        if self._generators is None:
            self._generators = tuple([self.field.generators[index] for index in bits_of(self.support)])
        return self._generators

    @property
    def generator(self) -> Generator | None:
        generators = self._generators or self.generators
        if len(generators) != 1:
            return None
        return generators[0] if generators[0].value is self or generators[0].value == self else None

    @property
    def monomials(self) -> list[Monomial]:
        """The terms of the numerator."""
        if self._monomials is None:
            self._monomials = list(self.field.ring.monomials(self.poly))
        return self._monomials

    @property
    def leaves(self) -> frozenset[Scalar]:
        if self._leaves is None:
            self._leaves = frozenset().union(*[generator.leaves for generator in self.generators])
        return self._leaves

    @property
    def numerator(self) -> Scalar:
        return fraction(self.field, self.poly, NO_FACTORS, self.mask) if self.below else self

    @property
    def denominator(self) -> Scalar:
        return self.field.product(factor.value**exponent for factor, exponent in self.below.items())

    @property
    def safe_pivot(self) -> bool:
        return bool(self) and not self.numerator.support & self.field.ring.algebraic

    @property
    def leads_negative(self) -> bool:
        """True for exactly one of u and −u, unless u is zero."""
        return bool(self) and self.poly.leading_coefficient() < 0

    def __bool__(self) -> bool:
        return self.constant is None or bool(self.constant)

    def __hash__(self) -> int:
        if self._hash is None:
            if self.constant is not None:
                self._hash = hash((self.constant.p, self.constant.q))
            else:  # Neither the names of the variables nor the order of the terms change as the ring grows.
                poly = self.poly
                text = str(poly) if len(poly) < 12 else (len(poly), self.support, str(poly.coefficient(0)))
                self._hash = hash((text, frozenset(self.below.items())))
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Scalar):
            return NotImplemented
        if self.constant is not None or other.constant is not None:
            return (
                self.constant is not None and other.constant is not None and self.constant == other.constant
            )
        return self.below == other.below and self.poly == other.poly

    def __repr__(self) -> str:
        terms = (
            "*".join([str(c), *(f"{self.field.generators[k]!r}^{e}" for k, e in powers)])
            for c, powers in self.monomials
        )
        return "".join([f"({' + '.join(terms) or 0})", *(f"/{f.value!r}^{e}" for f, e in self.below.items())])

    def __neg__(self) -> Scalar:
        if self.constant is not None:
            return Scalar(self.field, -self.constant, None, NO_FACTORS, 0)
        return Scalar(self.field, None, -self.poly, self.below, self.mask)

    def scaled(self, factor: fmpq) -> Scalar:
        if self.constant is not None:
            return Scalar(self.field, self.constant * factor, None, NO_FACTORS, 0)
        if not factor:
            return self.field.zero
        return self if factor == 1 else Scalar(self.field, None, self.poly * factor, self.below, self.mask)

    def __add__(self, other: Scalar | Rational) -> Scalar:
        field = self.field
        if not isinstance(other, Scalar):
            other = field.number(other)
        if self.constant is not None:
            if other.constant is not None:
                return Scalar(field, self.constant + other.constant, None, NO_FACTORS, 0)
            if not self.constant:
                return other
        elif not other:
            return self
        if self.below == other.below:
            return cancelled(field, self.poly + other.poly, self.below, self.mask | other.mask)
        return _combine(
            field, [(self.below, self.poly), (other.below, other.poly)], self.mask | other.mask, 0
        )

    __radd__ = __add__

    def __sub__(self, other: Scalar | Rational) -> Scalar:
        return self + -other

    def __rsub__(self, other: Rational) -> Scalar:
        return -self + other

    def __mul__(self, other: Scalar | Rational) -> Scalar:
        field = self.field
        if not isinstance(other, Scalar):
            other = field.number(other)
        if other.constant is not None:
            return self.scaled(other.constant)
        if self.constant is not None:
            return other.scaled(self.constant)
        left, right_below = _cancel(self.poly, other.below, self.mask)
        right, left_below = _cancel(other.poly, self.below, other.mask)
        poly, below, mask = multiply(left, right), _merged(left_below, right_below), self.mask | other.mask
        if suspects := self.mask & other.mask & field.ring.algebraic:
            poly, brought = field.ring.reduce(poly, suspects)
            return cancelled(field, poly, below, mask | brought)
        return fraction(field, poly, below, mask)

    __rmul__ = __mul__

    def __truediv__(self, other: Scalar | Rational) -> Scalar:
        return self * (other if isinstance(other, Scalar) else self.field.number(other)) ** -1

    def __rtruediv__(self, other: Rational) -> Scalar:
        return self**-1 * other

    def __pow__(self, exponent: int) -> Scalar:
        if exponent < 0 and self.constant is None:
            self.field.require(self, NONZERO, "a denominator")
        return self.raised(exponent)

    def raised(self, exponent: int) -> Scalar:
        """The integer power, with no condition recorded."""
        field = self.field
        if exponent < 0:
            return self.inverse().raised(-exponent)
        if exponent < 2:
            return self if exponent else field.one
        if self.constant is not None:
            if (self.constant.height_bits() - 1) * exponent > MAX_BITS:
                raise Unsupported(f"a number has more than {MAX_BITS} bits")
            return field.number(self.rational**exponent)  # type: ignore[operator]
        if exponent * max(self.below.values(), default=1) > MAX_DEGREE:
            raise Unsupported(f"a power has a degree above {MAX_DEGREE}")
        check_power(self.poly, exponent)
        if self.mask & field.ring.algebraic:
            half = self.raised(exponent // 2)
            return half * half * self if exponent % 2 else half * half
        below = {factor: e * exponent for factor, e in self.below.items()}
        return Scalar(field, None, self.poly**exponent, below, self.mask)

    def inverse(self) -> Scalar:
        """1 / self, with no condition recorded."""
        field = self.field
        if not self:
            raise Undefined("division by zero: a denominator is zero everywhere")
        if self.constant is not None:
            return field.number(1 / self.constant)
        content, factors = field.factorise(self.numerator)
        result = self.denominator.scaled(1 / content)
        below = {}
        for factor, exponent in factors:
            generator = factor.value.generator
            if generator and generator.power is not None:  # 1/g = g^(n−1) / g^n
                result *= (factor.value.raised(generator.order - 1) * generator.power.inverse()).raised(
                    exponent
                )
            else:
                below[factor] = exponent
        return result * fraction(field, field.one.poly, below, 0)


def fraction(field: Scalars, poly: Poly, below: Denominator, mask: int) -> Scalar:
    """The scalar with a numerator that is already reduced and cancelled."""
    terms = len(poly)
    if not terms:
        return field.zero
    if terms == 1 and not below and not poly.total_degree():
        return Scalar(field, poly.leading_coefficient(), None, NO_FACTORS, 0)
    return Scalar(field, None, poly, below, mask)


def polynomial(field: Scalars, poly: Poly) -> Scalar:
    """The scalar for a polynomial that is already reduced."""
    return fraction(field, poly, NO_FACTORS, field.ring.mask(poly))


def cancelled(field: Scalars, poly: Poly, below: Denominator, mask: int) -> Scalar:
    if below and poly:
        poly, below = _cancel(poly, below, mask)
    return fraction(field, poly, below, mask)


def _cancel(poly: Poly, below: Denominator, mask: int) -> tuple[Poly, Denominator]:
    kept = below
    for factor, exponent in below.items():
        if factor.mask & ~mask:
            continue
        divisor, left = factor.power(1), exponent
        try:
            while left:
                poly = poly / divisor
                left -= 1
        except DomainError:
            if left == exponent:
                continue
        kept = {f: left if f is factor else e for f, e in kept.items() if left or f is not factor}
    return poly, kept


def _merged(left: Denominator, right: Denominator) -> Denominator:
    if not left or not right:
        return left or right
    merged = left.copy()
    for factor, exponent in right.items():
        merged[factor] = merged.get(factor, 0) + exponent
    return merged


def _combine(field: Scalars, parts: list[tuple[Denominator, Poly]], mask: int, suspects: int) -> Scalar:
    """The sum of fractions, over their least common denominator."""
    common, total = parts[0]
    if len(parts) > 1:
        common = {}
        for below, _ in parts:
            for factor, exponent in below.items():
                if exponent > common.get(factor, 0):
                    common[factor] = exponent
        total = None
        for below, poly in parts:
            for factor, exponent in common.items():
                if missing := exponent - below.get(factor, 0):
                    poly = multiply(poly, factor.power(missing))
                    mask |= factor.mask
                    suspects |= factor.mask
            total = poly if total is None else total + poly
    if suspects & field.ring.algebraic:
        total, brought = field.ring.reduce(total, suspects)
        mask |= brought
    return cancelled(field, total, common, mask)


def dot(field: Scalars, products: Iterable[Iterable[Scalar]]) -> Scalar:
    """The sum of products, reduced and cancelled once."""
    # `products` may create generators, so it is consumed before any polynomial is held.
    rows = [tuple(product) for product in products]
    rational = fmpq()
    groups: dict[Any, list[Any]] = {}
    mask = suspects = 0
    for row in rows:
        coefficient = poly = None
        below, seen = NO_FACTORS, 0
        for value in row:
            if value.constant is not None:
                coefficient = value.constant if coefficient is None else coefficient * value.constant
                if not coefficient:
                    break
                continue
            poly = value.poly if poly is None else multiply(poly, value.poly)
            if value.below:
                below = _merged(below, value.below)
            suspects |= seen & value.mask
            seen |= value.mask
        else:
            if poly is None:
                rational += 1 if coefficient is None else coefficient
                continue
            if coefficient is not None:
                poly = poly * coefficient
            mask |= seen
            key = frozenset(below.items()) if below else None
            if group := groups.get(key):
                group[1] = group[1] + poly
            else:
                groups[key] = [below, poly]
    parts = [(below, poly) for below, poly in groups.values() if poly]
    if not parts:
        return Scalar(field, rational, None, NO_FACTORS, 0)
    if rational:
        parts.append((NO_FACTORS, field.ring.context.constant(rational)))
    return _combine(field, parts, mask, suspects)
