"""The keys of terms, packed into integers, and the sets of orders at which series are cut.

A key is cut into words of 32 bits. The lowest is the position of an entry in its array, row by row.
Each generator has one of the others, whose upper half is its exponent. The lower half of the first
word of a group is the total degree in that group. So the product of monomials is their sum, and
`key & DEGREES` is the degree in every group at once. A group of indeterminates records no degree,
and so is never cut.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import comb

from geomdsl.witness.reals import TooCostly

WORDS = 512
POSITION = 0xFFFF_FFFF
_HALF = 0xFFFF
_EVERY_WORD = ((1 << 32 * WORDS) - 1) // POSITION - 1
DEGREES = _HALF * _EVERY_WORD
# While no key has one of these bits, the sum of two keys carries nothing from one half to the next.
OVERFLOW = 0x8000_8000 * _EVERY_WORD
# An exponent of 256 or more has one of these.
STEEP = 0xFF00_0000 * _EVERY_WORD
_HIGHEST_ORDER = 4096

# The degrees that are wanted. With each degree it holds all lower ones.
Need = frozenset[int]
VALUE: Need = frozenset([0])
Exponents = tuple[int, ...]


class Group:
    """Generators that are cut together, or if not `small`, indeterminates.

    `unit` is the degree 1 in the group. `mask` picks out that degree, and `bits` all of a key's part in it.
    """

    __slots__ = ("_shifts", "bits", "generators", "mask", "size", "unit")

    def __init__(self, word: int, size: int, small: bool) -> None:
        self.size = size
        self.unit = int(small) << 32 * word
        self.mask = self.unit * _HALF
        self.bits = (1 << 32 * size) - 1 << 32 * word
        self._shifts = range(32 * word + 16, 32 * (word + size), 32)
        self.generators = [(1 << shift) + self.unit for shift in self._shifts]

    def exponents(self, key: int) -> Exponents:
        return tuple([key >> shift & _HALF for shift in self._shifts])

    def monomial(self, exponents: Sequence[int]) -> int:
        return sum(map(int.__mul__, self.generators, exponents))


# One object for each place, so that the memos below serve every instance.
group_at = lru_cache(maxsize=None)(Group)


def _halves(key: int) -> Iterator[tuple[int, int]]:
    """The unit and the value of each half word that is not zero."""
    while key:
        shift = (key.bit_length() - 1) // 16 * 16
        yield 1 << shift, key >> shift
        key &= (1 << shift) - 1


def is_generator(key: int) -> bool:
    exponents = key - (key & DEGREES)
    return exponents.bit_count() == 1 and exponents.bit_length() % 32 == 17


def divides(divisor: int, key: int) -> bool:
    return all(key // unit & _HALF >= value for unit, value in _halves(divisor))


def common_multiple(keys: Iterable[int]) -> int:
    """The least common multiple of monomials in groups of one generator."""
    highest: dict[int, int] = {}
    for key in keys:
        for unit, value in _halves(key):
            highest[unit] = max(value, highest.get(unit, 0))
    return sum(unit * value for unit, value in highest.items())


def require_order(order: int) -> None:
    if order > _HIGHEST_ORDER:
        raise TooCostly("a degree is too high")


@lru_cache(maxsize=4096)
def raised(need: Need, key: int) -> Need:
    """What must be known of a series for `need` to be known of its quotient by a monomial."""
    for unit, value in _halves(key & DEGREES):
        require_order(value)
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
    kept = frozenset(degree for degree in need if degree & mask == degree)
    return VALUE if len(kept) == 1 else need if len(kept) == len(need) else kept


@lru_cache(maxsize=4096)
def order(need: Need) -> int:
    """The highest power of a series without constant term that can matter."""
    return max(sum(value for _, value in _halves(degree)) for degree in need)


@lru_cache(maxsize=512)
def merged(need: Need, pairs: tuple[tuple[Group, Group], ...]) -> Need:
    """What is needed of f(d) to know `need` of f(d + e), for pairs of groups (d, e)."""
    for old, new in pairs:
        need = frozenset(k + (k & new.mask) // new.unit * (old.unit - new.unit) for k in need)
    return need


@lru_cache(maxsize=1 << 14)
def binomials(monomial: int, pairs: tuple[tuple[Group, Group], ...], need: Need) -> list[tuple[int, int]]:
    """The monomials, and their coefficients, that a monomial in d becomes at d + e."""
    terms = [(monomial, 1)]
    for old, new in pairs:
        for before, after, power in zip(old.generators, new.generators, old.exponents(monomial), strict=True):
            terms = [
                (key + moved * (after - before), factor * comb(power, moved))
                for key, factor in terms
                for moved in range(power + 1)
            ]
    return [term for term in terms if term[0] & DEGREES in need]
