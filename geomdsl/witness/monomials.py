"""Monomials packed into integers, and the sets of orders at which series are cut.

Each generator has a slot of 32 bits. The upper half is its exponent. The lower half of the first
slot of a group is the total degree in that group, so the product of monomials is their sum, and
`key & DEGREES` is the degree in every group at once. A group of indeterminates records no degree,
and so is never cut.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from geomdsl.witness.reals import Array, TooCostly

SLOTS = 512
_FIELD = 0xFFFF
DEGREES = sum(_FIELD << 32 * slot for slot in range(SLOTS))
_OVERFLOW = sum(0x8000_8000 << 32 * slot for slot in range(SLOTS))
_MOST_PAIRS = 1_000_000

Keys = tuple[int, ...]
# The degrees that are wanted. With each degree it holds all lower ones.
Need = frozenset[int]
VALUE: Need = frozenset([0])


class Group(NamedTuple):
    """Generators that are cut together, or if not `small`, indeterminates."""

    slot: int
    size: int
    small: bool

    @property
    def unit(self) -> int:
        return int(self.small) << 32 * self.slot

    @property
    def mask(self) -> int:
        return self.unit * _FIELD

    def generator(self, index: int = 0) -> int:
        return (1 << 32 * (self.slot + index) + 16) + self.unit

    def exponent(self, key: int, index: int = 0) -> int:
        return key >> 32 * (self.slot + index) + 16 & _FIELD


def _fields(key: int) -> Iterator[tuple[int, int]]:
    """The unit and the value of each non-zero half slot."""
    while key:
        shift = (key.bit_length() - 1) // 16 * 16
        yield 1 << shift, key >> shift
        key &= (1 << shift) - 1


def divides(divisor: int, key: int) -> bool:
    return all(key // unit & _FIELD >= value for unit, value in _fields(divisor))


def common_multiple(keys: Iterable[int]) -> int:
    """The least common multiple of monomials in groups of one generator."""
    highest: dict[int, int] = {}
    for key in keys:
        for unit, value in _fields(key):
            highest[unit] = max(value, highest.get(unit, 0))
    return sum(unit * value for unit, value in highest.items())


@lru_cache(maxsize=4096)
def raised(need: Need, key: int) -> Need:
    """What must be known of a series for `need` to be known of its quotient by a monomial."""
    for unit, value in _fields(key & DEGREES):
        need = frozenset(degree + step * unit for degree in need for step in range(value + 1))
    return need


@lru_cache(maxsize=4096)
def graded(need: Need, groups: tuple[Group, ...], steps: int) -> Need:
    """What must be known of a series for `need` to be known of all its derivatives up to an order."""
    for _ in range(steps):
        need = need.union(*(raised(need, group.unit) for group in groups))
    return need


@lru_cache(maxsize=4096)
def restricted(need: Need, mask: int) -> Need:
    return frozenset(degree for degree in need if degree & mask == degree)


@lru_cache(maxsize=4096)
def order(need: Need) -> int:
    """The highest power of a series without constant term that can matter."""
    return max(sum(value for _, value in _fields(degree)) for degree in need)


class Plan(NamedTuple):
    """Row `left[n]` times row `right[n]`, summed over the runs that begin at `starts`."""

    keys: Keys
    left: Array
    right: Array
    starts: Array


def _plan(rows: list[tuple[int, int, int]]) -> Plan:
    rows.sort()
    starts = [n for n, row in enumerate(rows) if not n or row[0] != rows[n - 1][0]]
    keys = tuple(rows[n][0] for n in starts)
    if any(key & _OVERFLOW for key in keys):
        raise TooCostly("a degree is too high")
    left, right = [row[1] for row in rows], [row[2] for row in rows]
    return Plan(keys, np.array(left, dtype=int), np.array(right), np.array(starts, dtype=int))


def _by_degree(keys: Keys) -> dict[int, list[tuple[int, int]]]:
    found: dict[int, list[tuple[int, int]]] = {}
    for row, key in enumerate(keys):
        found.setdefault(key & DEGREES, []).append((row, key))
    return found


@lru_cache(maxsize=2048)
def product_plan(left: Keys, right: Keys, need: Need) -> Plan:
    rows: list[tuple[int, int, int]] = []
    seconds = _by_degree(right).items()
    for degree, firsts in _by_degree(left).items():
        partners = [pair for other, pairs in seconds if degree + other in need for pair in pairs]
        if len(rows) + len(firsts) * len(partners) > _MOST_PAIRS:
            raise TooCostly("a series is too long")
        rows += [(a + b, i, j) for i, a in firsts for j, b in partners]
    return _plan(rows)


@lru_cache(maxsize=512)
def merged(need: Need, pairs: tuple[tuple[Group, Group], ...]) -> Need:
    """What is needed of f(d) to know `need` of f(d + e), for pairs of groups (d, e)."""
    for old, new in pairs:
        need = frozenset(k + (k & new.mask) // new.unit * (old.unit - new.unit) for k in need)
    return need


@lru_cache(maxsize=512)
def shift_plan(keys: Keys, pairs: tuple[tuple[Group, Group], ...], need: Need) -> Plan:
    """f(d) to f(d + e) by the binomial theorem. Here `right` holds the binomial coefficients."""
    rows = [(key, row, 1) for row, key in enumerate(keys)]
    for old, new in pairs:
        for index in range(old.size):
            step = new.generator(index) - old.generator(index)
            rows = [
                (key + moved * step, row, factor * comb(old.exponent(key, index), moved))
                for key, row, factor in rows
                for moved in range(old.exponent(key, index) + 1)
            ]
    return _plan([row for row in rows if row[0] & DEGREES in need])
