"""Fractions of polynomials with factored denominators, and their arithmetic.

The numerator is reduced by the relations. A denominator is never left multiplied by a conjugate, which
could vanish where the function has a value. So a scalar is zero exactly when its numerator is,
but equal scalars with roots in a denominator may be written differently.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from flint import fmpq

from geomdsl.core.algebra import Undefined
from geomdsl.scalars.conditions import NONZERO
from geomdsl.scalars.denominators import NO_FACTORS, Denominator, Factor, Part, added, cancel, crossed, merged
from geomdsl.scalars.limits import FEW_PAIRS, Poly, check_bits, check_degree, checked, multiply, power
from geomdsl.scalars.ring import Monomial

if TYPE_CHECKING:
    from geomdsl.scalars.field import Scalars
    from geomdsl.scalars.generator import Generator

Rational = int | Fraction | fmpq
T = TypeVar("T")


class _lazy(Generic[T]):
    """As `functools.cached_property`, without its lock, which costs more than most of what is cached here."""

    def __init__(self, compute: Callable[[Scalar], T]) -> None:
        self._compute = compute

    def __get__(self, owner: Scalar, _: type) -> T:
        value = self._compute(owner)
        setattr(owner, self._compute.__name__, value)
        return value


class Scalar:
    """`poly` over `below`, or else the rational `constant`.

    `mask` has a bit for each generator of the numerator, and perhaps more.
    """

    _hash: int | None = None

    def __init__(self, field: Scalars, constant: Any, poly: Poly, below: Denominator, mask: int) -> None:
        self.field = field
        self.constant = constant
        self._poly = poly
        self._context = None if poly is None else field.ring.context
        self.below = below
        self.mask = mask

    @property
    def poly(self) -> Poly:
        ring = self.field.ring
        if self._context is not ring.context:
            constant = self.constant
            self._poly = (
                ring.lift(self._poly, self.mask) if constant is None else ring.context.constant(constant)
            )
            self._context = ring.context
        return self._poly

    @_lazy
    def rational(self) -> Fraction | None:
        return None if self.constant is None else to_fraction(self.constant)

    @property
    def integer(self) -> int | None:
        return int(self.constant.p) if self.constant is not None and self.constant.q == 1 else None

    @property
    def size(self) -> int:
        """The number of terms of the numerator."""
        return len(self._poly) if self.constant is None else int(bool(self.constant))

    @_lazy
    def support(self) -> int:
        """A bit for each generator that occurs, above or below."""
        if self.below or self.mask & self.mask - 1:  # A lone bit of a polynomial is exact.
            self.mask = self.mask and self.field.ring.mask(self.poly)
        support = self.mask
        for factor in self.below:
            support |= factor.mask
        return support

    @_lazy
    def generators(self) -> tuple[Generator, ...]:
        """Latest first."""
        return self.field.spanned(self.support)[0]

    @_lazy
    def leaves(self) -> frozenset[Scalar]:
        """The symbols and opaques that occur at any depth."""
        return self.field.spanned(self.support)[1]

    @_lazy
    def generator(self) -> Generator | None:
        """The generator that this scalar is, if it is one."""
        generators = self.generators
        return generators[0] if len(generators) == 1 and generators[0].value == self else None

    @_lazy
    def monomials(self) -> list[Monomial]:
        """The terms of the numerator."""
        return list(self.field.ring.monomials(self.poly))

    @property
    def numerator(self) -> Scalar:
        return self._above if self.below else self

    @_lazy
    def _above(self) -> Scalar:
        return fraction(self.field, self.poly, NO_FACTORS, self.mask)

    @_lazy
    def denominator(self) -> Scalar:
        return self.field.product(factor.value**exponent for factor, exponent in self.below.items())

    @property
    def has_singular(self) -> bool:
        """Whether a generator may be infinite where this is finite, so that a zero factor shows nothing."""
        return any(generator.singular for generator in self.generators)

    @property
    def safe_pivot(self) -> bool:
        return bool(self) and not self.numerator.support & self.field.ring.algebraic

    @property
    def leads_negative(self) -> bool:
        """True for exactly one of u and −u, unless u is zero."""
        return bool((self._poly.leading_coefficient() if self.constant is None else self.constant).p < 0)

    def __bool__(self) -> bool:
        return self.constant is None or bool(self.constant)

    def __hash__(self) -> int:
        if self._hash is None:
            if self.constant is not None:
                self._hash = hash((self.constant.p, self.constant.q))
            else:  # Neither the names of the variables nor the order of the terms change as the ring grows.
                poly = self._poly
                text = str(poly) if len(poly) < 12 else (len(poly), self.support, str(poly.coefficient(0)))
                self._hash = hash((text, frozenset(self.below.items())) if self.below else text)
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
        if self.below != other.below or len(self._poly) != len(other._poly):
            return False
        if self._context is other._context:
            return bool(self._poly == other._poly)
        return hash(self) == hash(other) and self.poly == other.poly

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
            return _number(self.field, self.constant * factor)
        if not factor:
            return self.field.zero
        if factor == 1:
            return self
        poly = self.poly * factor
        check_bits(poly.leading_coefficient().height_bits())
        return Scalar(self.field, None, poly, self.below, self.mask)

    def __add__(self, other: Scalar | Rational) -> Scalar:
        field = self.field
        if not isinstance(other, Scalar):
            other = field.number(other)
        if self.constant is not None:
            if other.constant is not None:
                return _number(field, self.constant + other.constant)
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
        poly, below = crossed(self.poly, self.below, self.mask, other)
        poly, mask = checked(poly), self.mask | other.mask
        if suspects := self.mask & other.mask & field.ring.algebraic:
            poly, brought = field.ring.reduce(poly, suspects)
            return cancelled(field, poly, below, mask | brought)
        return _through_roots(fraction(field, poly, below, mask))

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
            check_bits((self.constant.height_bits() - 1) * exponent)
            unit = self.constant.height_bits() < 2  # FLINT takes no exponent past a machine word.
            return _number(field, self.constant ** (2 + exponent % 2 if unit else exponent))
        check_degree(exponent * max(self.below.values(), default=1))
        if self.mask & field.ring.algebraic:
            half = self.raised(exponent // 2)
            return half * half * self if exponent % 2 else half * half
        below = {factor: e * exponent for factor, e in self.below.items()}
        return Scalar(field, None, power(self.poly, exponent), below, self.mask)

    def inverse(self) -> Scalar:
        """1 / self, with no condition recorded."""
        return self._inverse

    @_lazy
    def _inverse(self) -> Scalar:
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


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def _number(field: Scalars, value: fmpq) -> Scalar:
    check_bits(value.height_bits())
    return Scalar(field, value, None, NO_FACTORS, 0)


def fraction(field: Scalars, poly: Poly, below: Denominator, mask: int) -> Scalar:
    """The scalar with a numerator that is already reduced and cancelled."""
    terms = len(poly)
    if not terms:
        return field.zero
    if terms == 1 and not below and not (mask and poly.total_degree()):
        return Scalar(field, poly.leading_coefficient(), None, NO_FACTORS, 0)
    return Scalar(field, None, poly, below, mask)


def polynomial(field: Scalars, poly: Poly) -> Scalar:
    """The scalar for a polynomial that is already reduced."""
    return fraction(field, poly, NO_FACTORS, field.ring.mask(poly))


def cancelled(field: Scalars, poly: Poly, below: Denominator, mask: int) -> Scalar:
    if below and poly:
        poly, below = cancel(poly, below, mask)
    return _through_roots(fraction(field, poly, below, mask))


def _through_roots(value: Scalar) -> Scalar:
    """Cancel the factors that divide the numerator only by way of the relation of a square root."""
    for factor in value.below:
        if factor.norm and value.size > 1 and (quotient := factor.norm.divide(value)):
            return quotient
    return value


def _combine(field: Scalars, parts: list[Part], mask: int, suspects: int) -> Scalar:
    """The sum of fractions, over their least common denominator."""
    common, total = parts[0]
    if len(parts) > 1:
        total, common, brought = added(parts)
        mask, suspects = mask | brought, suspects | brought
    if suspects & field.ring.algebraic:
        total, brought = field.ring.reduce(total, suspects)
        mask |= brought
    return cancelled(field, checked(total), common, mask) if total else field.zero


def _summed(polys: list[Poly]) -> Poly:
    """A long sum is halved, for each addition costs the length of its result."""
    if len(polys) <= 16:
        return reduce(add, polys)
    return _summed(polys[: len(polys) // 2]) + _summed(polys[len(polys) // 2 :])


def dot(field: Scalars, products: Iterable[Iterable[Scalar]]) -> Scalar:
    """The sum of products, reduced and cancelled once."""
    # `products` may create generators, so it is consumed before any polynomial is held.
    rows = [*map(tuple, products)]
    context, one = field.ring.context, field.one
    rational = field.zero.constant
    groups: dict[frozenset[tuple[Factor, int]], tuple[Denominator, list[Poly]]] = {}
    mask = suspects = 0
    for row in rows:
        coefficient = poly = None
        below, seen = NO_FACTORS, 0
        for value in row:
            if value.constant is not None:
                if not value.constant:
                    break
                if coefficient is not None:
                    coefficient *= value.constant
                    check_bits(coefficient.height_bits())
                elif value is not one:
                    coefficient = value.constant
                continue
            own = value._poly if value._context is context else value.poly
            if poly is None:
                poly, below = own, value.below
            elif len(poly) * len(own) <= FEW_PAIRS:
                poly, below = poly * own, merged(below, value.below)
            else:
                poly, below = crossed(poly, below, seen, value)
            suspects |= seen & value.mask
            seen |= value.mask
        else:
            if poly is None:
                rational += 1 if coefficient is None else coefficient
                continue
            if coefficient is not None:
                poly = poly * coefficient
            mask |= seen
            groups.setdefault(frozenset(below.items()), (below, []))[1].append(poly)
    parts = [(below, total) for below, polys in groups.values() if (total := _summed(polys))]
    if not parts:
        return _number(field, rational)
    if rational:
        parts.append((NO_FACTORS, context.constant(rational)))
    return _combine(field, parts, mask, suspects)


def partial_derivative(value: Scalar, index: int) -> Scalar:
    """By one generator that has no relation. Each factor that has it goes up by one, and cannot cancel."""
    field = value.field
    position, poly = field.ring.position(index), value.poly
    slope, mask, raised = poly.derivative(position), value.mask, NO_FACTORS.copy()
    for factor, exponent in value.below.items():
        if factor.mask >> index & 1:
            base = factor.power(1)
            slope = multiply(slope, base) - multiply(poly, base.derivative(position) * exponent)
            poly = multiply(poly, base) if len(raised) + 1 < len(value.below) else poly
            mask |= factor.mask
            raised[factor] = exponent + 1
    if mask & field.ring.algebraic or not slope:
        return _combine(field, [(value.below | raised, slope)], mask, mask)
    slope, kept = cancel(slope, {f: e for f, e in value.below.items() if f not in raised}, mask)
    return fraction(field, slope, kept | raised, mask)
