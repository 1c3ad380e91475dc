"""The entries of arrays: exact rationals where possible, otherwise balls, and columns of either.

A comparison is true only when it is certain, so `x == 0` means exactly zero, `x != 0` certainly
not zero, and `not x > 0` does not mean `x <= 0`. A false entry is zero, but a ball is never false.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import repeat
from typing import Any

from flint import arb, fmpq

Real = Any

ZERO, ONE = fmpq(0), fmpq(1)
# Bits, unless a closer look is needed.
PRECISION = 128
# A rational that would be longer than this is replaced by a ball.
EXACT_BITS = 16_384
# A ball about zero that is smaller than this may be taken for rounding error.
_NOISE = 1e-7


class Inadmissible(Exception):
    """This instance is not certainly in the claim's domain. Another may be."""


class NotPolynomial(Inadmissible):
    """A variable that is kept as an indeterminate met more than sums and products."""

    def __init__(self) -> None:
        super().__init__("a mean is not that of a polynomial")


class Divergent(Inadmissible):
    def __init__(self) -> None:
        super().__init__("a mean does not visibly converge")


class Unlocated(Inadmissible):
    """The instance may well be in the domain, so passing it over biases the search."""

    def __init__(self) -> None:
        super().__init__("an integrand has a kink or a peak that was not located")


class TooCostly(Exception):
    """This instance is past the budget of time or size."""


def _arithmetic(operation: Callable[[Real, Real], Real], reflected: bool = False) -> Any:
    def method(column: Column, other: Real) -> Column:
        others = column.partners(other)
        return Column(
            map(operation, others, column.values) if reflected else map(operation, column.values, others)
        )

    return method


def _comparison(operation: Callable[[Real, Real], bool]) -> Any:
    return lambda column, other: all(map(operation, column.values, column.partners(other)))


class Column:
    """A number at each node of a quadrature rule. A comparison is true if it is so at every node."""

    __slots__ = ("values",)

    def __init__(self, values: Iterable[Real]) -> None:
        self.values = list(values)

    def partners(self, other: Real) -> Iterable[Real]:
        """What each of the values is to be combined with."""
        if type(other) is not Column:
            # Otherwise a rational would be rounded again at each node.
            return repeat(arb(other) if type(self.values[0]) is arb and type(other) in (fmpq, int) else other)
        if len(other.values) != len(self.values):
            raise Inadmissible("the nodes of two integrals have met")
        return other.values

    def __neg__(self) -> Column:
        """Exactly, so that 1 − x keeps the distance of a node from 1."""
        return Column([value.neg(True) if type(value) is arb else -value for value in self.values])

    def __mul__(self, other: Real) -> Column:
        if type(other) is fmpq and abs(other) == 1:
            return self if other == 1 else -self
        return Column(map(operator.mul, self.values, self.partners(other)))

    __add__ = __radd__ = _arithmetic(operator.add)
    __rmul__ = __mul__
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, reflected=True)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv), _arithmetic(operator.truediv, reflected=True)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)


def spread(*entries: Real) -> list[Real]:
    """The plain numbers in some entries."""
    return [value for entry in entries for value in (entry.values if type(entry) is Column else (entry,))]


def each(function: Callable[[Real], Real], entry: Real) -> Real:
    return Column(map(function, entry.values)) if type(entry) is Column else function(entry)


def nodewise(function: Callable[..., list[Real]], entries: Sequence[Real]) -> list[Real]:
    """Apply a function of several plain numbers, which returns several, at each node."""
    column = next((entry for entry in entries if type(entry) is Column), None)
    if column is None:
        return function(*entries)
    arguments = [column.partners(entry) if type(entry) is Column else repeat(entry) for entry in entries]
    return [Column(values) for values in zip(*map(function, *arguments), strict=True)]


def rational(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def ball(value: Real) -> arb:
    if isinstance(value, arb):
        return value
    if isinstance(value, fmpq | int):
        return arb(value)
    raise Inadmissible("an assumption is not a rational identity")


def exact(value: Real) -> Real:
    """The same number, as a rational if it is certainly a short one."""
    if type(value) is arb and value.is_exact() and value.is_finite():
        return value.fmpq() if abs(value.man_exp()[1]) < EXACT_BITS else value
    return fmpq(value) if type(value) is int else value


def is_long(entry: Real) -> bool:
    if type(entry) is fmpq:
        return bool(entry.height_bits() > EXACT_BITS)
    return type(entry) is Column and fmpq in map(type, entry.values) and any(map(is_long, entry.values))


def is_whole(entry: Real) -> bool:
    if type(entry) is Column:
        return all(map(is_whole, entry.values))
    value = exact(entry)
    return type(value) is fmpq and value.q == 1


def may_vanish(entry: Real) -> bool:
    return not entry != 0  # noqa: SIM202 (a ball may be neither equal nor unequal)


def any_nonzero(entries: Iterable[Real]) -> bool:
    """Whether one of them is certainly not zero, at some node."""
    return any(value != 0 for value in spread(*entries))


def is_noise(entries: Iterable[Real]) -> bool:
    """Whether each is zero, or a tiny ball about zero."""
    return all(may_vanish(value) and ball(value).rad() < _NOISE for value in spread(*entries))


def nearby(value: Real, bits: int = 10) -> fmpq:
    """The number itself if it is rational, and else a dyadic number within 2^−`bits` of its midpoint."""
    value = exact(value)
    if isinstance(value, fmpq):
        return value
    if not abs(ball(value)) < 2**64:
        raise Inadmissible("a value is too large")
    return fmpq((value.mid() * 2**bits).mid().floor().unique_fmpz(), 2**bits)


def text(value: Real, digits: int = 15) -> str:
    value = exact(value)
    if isinstance(value, fmpq) and value.height_bits() <= 4 * digits:
        return str(value)
    value = ball(value)
    return str(value.str(digits, radius=may_vanish(value)))
