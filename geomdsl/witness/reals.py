"""The entries of arrays: exact rationals where possible, and otherwise balls.

A comparison of balls is true only when it is certain, so `x == 0` means exactly zero, and
`not x > 0` does not mean `x <= 0`.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq

Real = Any
Array = np.ndarray[Any, Any]

ZERO, ONE = fmpq(0), fmpq(1)
# Bits, unless a closer look is needed.
PRECISION = 128
# A rational that would be longer than this is replaced by a ball.
EXACT_BITS = 4096


class Inadmissible(Exception):
    """This instance is not certainly in the claim's domain. Another may be."""


class NotPolynomial(Inadmissible):
    """A variable that is kept as an indeterminate met more than sums and products."""


class Divergent(Inadmissible):
    def __init__(self) -> None:
        super().__init__("a mean does not visibly converge")


class TooCostly(Exception):
    """This instance is past the budget of time or size."""


def rational(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def filled(shape: tuple[int, ...], value: Real = ZERO) -> Array:
    array = np.empty(shape, dtype=object)
    array.fill(value)
    return array


def vector(values: list[Real]) -> Array:
    return np.fromiter(values, dtype=object, count=len(values))


def identity(size: int) -> Array:
    matrix = filled((size, size))
    np.fill_diagonal(matrix, ONE)
    return matrix


def each(function: Callable[[Real], Real], array: Array) -> Array:
    return vector([function(entry) for entry in array.flat]).reshape(array.shape)


def ball(value: Real) -> arb:
    if isinstance(value, arb):
        return value
    if isinstance(value, fmpq | int):
        return arb(value)
    raise Inadmissible("an assumption is not a rational identity")


def exact(value: Real) -> Real:
    """The same number, as a rational if it is certainly a short one."""
    if isinstance(value, arb) and value.is_exact() and value.is_finite():
        return value.fmpq() if abs(value.man_exp()[1]) < EXACT_BITS else value
    return fmpq(value) if isinstance(value, int) else value


def is_whole(value: Real) -> bool:
    value = exact(value)
    return isinstance(value, fmpq) and value.q == 1


def may_vanish(value: Real) -> bool:
    return not value != 0  # noqa: SIM202 (a ball may be neither equal nor unequal)


def nearby(value: Real, bits: int = 10) -> fmpq:
    """The number itself if it is rational, and else a short dyadic number close to it."""
    value = exact(value)
    if isinstance(value, fmpq):
        return value
    if not abs(value) < 2**64:
        raise Inadmissible("a value is too large")
    return fmpq((value.mid() * 2**bits).mid().floor().unique_fmpz(), 2**bits)


def text(value: Real, digits: int = 15) -> str:
    value = exact(value)
    if isinstance(value, fmpq) and value.height_bits() <= 4 * digits:
        return str(value)
    value = ball(value)
    return str(value.str(digits, radius=may_vanish(value)))
