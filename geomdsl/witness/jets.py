"""Sparse arrays of truncated Taylor series, and their ring operations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import reduce
from math import prod
from operator import or_

from geomdsl.witness.monomials import (
    DEGREES,
    OVERFLOW,
    POSITION,
    STEEP,
    Group,
    Need,
    binomials,
    common_multiple,
)
from geomdsl.witness.reals import ONE, ZERO, NotPolynomial, Real, TooCostly

_MOST_PAIRS = 2_000_000
Terms = dict[int, Real]
Sizes = tuple[int, ...]


class Jet:
    """The sum of `terms`, over the monomial `pole`. The key of a term has its monomial and its position.

    No term is false, or beyond the need for which the jet was made; it is the numerator that is
    truncated. `terms` is never changed, so jets may share it.
    """

    __slots__ = ("pole", "shape", "terms")

    def __init__(self, terms: Terms, shape: Sizes = (), pole: int = 0) -> None:
        self.terms, self.shape, self.pole = terms, shape, pole

    def holding(self, terms: Terms) -> Jet:
        return Jet(terms, self.shape, self.pole)

    def reshaped(self, shape: Sizes) -> Jet:
        return self if shape == self.shape else Jet(self.terms, shape, self.pole)

    def scaled(self, factor: Real) -> Jet:
        return self.holding({key: factor * entry for key, entry in self.terms.items()} if factor else {})

    def __neg__(self) -> Jet:
        return self.holding({key: -entry for key, entry in self.terms.items()})

    def truncated(self, need: Need) -> Jet:
        return self.holding({key: entry for key, entry in self.terms.items() if key & DEGREES in need})

    def times(self, monomial: int, need: Need) -> Jet:
        return self.holding(
            {k: e for key, e in self.terms.items() if (k := key + monomial) & DEGREES in need}
        )

    def pruned(self) -> Jet:
        """Without the balls and columns that are exactly zero."""
        return self.holding({key: entry for key, entry in self.terms.items() if not entry == 0})  # noqa: SIM201

    def entries(self) -> list[Jet]:
        """The scalar at each position."""
        found: list[Terms] = [{} for _ in range(prod(self.shape))]
        for key, entry in self.terms.items():
            position = key & POSITION
            found[position][key - position] = entry
        return [Jet(terms, (), self.pole) for terms in found]

    def split(self) -> tuple[list[Real], Jet]:
        """The value of each entry at the point, and the nilpotent rest."""
        if self.pole:
            raise NotPolynomial
        values, rest = [ZERO] * prod(self.shape), {}
        for key, entry in self.terms.items():
            if key <= POSITION:
                values[key] = entry
            elif key & DEGREES:
                rest[key] = entry
            elif not entry == 0:  # noqa: SIM201
                raise NotPolynomial
        return values, Jet(rest, self.shape)

    def value(self) -> Real:
        """That of an array with one entry."""
        return self.split()[0][0]


def nonzero(terms: Terms) -> Terms:
    return terms if all(terms.values()) else {key: entry for key, entry in terms.items() if entry}


def constant(values: Sequence[Real], shape: Sizes) -> Jet:
    return Jet(nonzero(dict(enumerate(values))), shape)


def scalar(value: Real) -> Jet:
    return Jet({0: value} if value else {})


def identity(size: int) -> Jet:
    return Jet(dict.fromkeys(range(0, size * size, size + 1), ONE), (size, size))


def generators(group: Group, need: Need) -> Jet:
    """The vector of a group's generators."""
    keys = [key + n for n, key in enumerate(group.generators)] if group.unit in need else []
    return Jet(dict.fromkeys(keys, ONE), (group.size,))


def common_pole(jets: Sequence[Jet], need: Need) -> Sequence[Jet]:
    pole = jets[0].pole
    for jet in jets:
        if jet.pole != pole:
            pole = common_multiple(jet.pole for jet in jets)
            return [Jet(jet.times(pole - jet.pole, need).terms, jet.shape, pole) for jet in jets]
    return jets


def add(jets: Sequence[Jet], need: Need) -> Jet:
    first, *others = common_pole(jets, need)
    total = first.terms.copy()
    for jet in others:
        for key, entry in jet.terms.items():
            total[key] = total[key] + entry if key in total else entry
    return first.holding(nonzero(total))


def subtract(left: Jet, right: Jet, need: Need) -> Jet:
    return add([left, -right], need)


def _pairs(left: Iterable[tuple[int, Real]], right: Iterable[tuple[int, Real]], need: Need) -> int:
    first, second = (Counter(key & DEGREES for key, _ in terms).items() for terms in (left, right))
    return sum(m * n for one, m in first for other, n in second if one + other in need)


def accumulate(
    total: Terms, left: Collection[tuple[int, Real]], right: Collection[tuple[int, Real]], need: Need
) -> None:
    """Add to `total` those products of terms that are within the need."""
    if len(left) * len(right) > _MOST_PAIRS and _pairs(left, right, need) > _MOST_PAIRS:
        raise TooCostly("a series is too long")
    partners, found = {0: right}, total.get
    for first, a in left:
        degree = first & DEGREES
        if degree not in partners:
            partners[degree] = [term for term in right if term[0] + degree & DEGREES in need]
        for second, b in partners[degree]:
            key = first + second
            old = found(key)
            total[key] = a * b if old is None else old + a * b


def finished(total: Terms, shape: Sizes, pole: int) -> Jet:
    """The jet of accumulated products. A high power of an indeterminate is better left to quadrature."""
    bits = reduce(or_, total, pole)
    if bits & STEEP and any(key & STEEP and not key & DEGREES for key in total):
        raise NotPolynomial
    if bits & OVERFLOW:
        raise TooCostly("a degree is too high")
    return Jet(nonzero(total), shape, pole)


def multiply(a: Jet, b: Jet, need: Need) -> Jet:
    """The product of two arrays, of which at most one has slots."""
    if len(a.terms) > len(b.terms):
        a, b = b, a
    if len(a.terms) == 1 and 0 in a.terms and not a.pole:
        factor = a.terms[0]
        return Jet({key: factor * entry for key, entry in b.terms.items()}, a.shape or b.shape, b.pole)
    total: Terms = {}
    accumulate(total, a.terms.items(), b.terms.items(), need)
    return finished(total, a.shape or b.shape, a.pole + b.pole)


def dot(pairs: Iterable[tuple[Jet, Jet]], shape: Sizes, need: Need) -> Jet:
    """The sum of such products."""
    totals: dict[int, Terms] = {}
    for a, b in pairs:
        accumulate(totals.setdefault(a.pole + b.pole, {}), a.terms.items(), b.terms.items(), need)
    parts = [finished(total, shape, pole) for pole, total in totals.items()] or [Jet({}, shape)]
    return parts[0] if len(parts) == 1 else add(parts, need)


def natural_power(jet: Jet, exponent: int, need: Need) -> Jet:
    if exponent <= 1:
        return jet if exponent else scalar(ONE)
    half = natural_power(jet, exponent // 2, need)
    square = multiply(half, half, need)
    return multiply(jet, square, need) if exponent % 2 else square


def compose(coefficients: Sequence[Real], rest: Jet, need: Need) -> Jet:
    """The sum of `coefficients[k]` times `rest`^k."""
    terms, power = [scalar(coefficients[0])], rest
    for k, coefficient in enumerate(coefficients[1:]):
        power = multiply(rest, power, need) if k else rest
        if not power.terms:
            break
        terms.append(power.scaled(coefficient))
    return add(terms, need) if len(terms) > 1 else terms[0]


def derivative(jet: Jet, group: Group, need: Need) -> Jet:
    """The gradient by a group's generators, in a new first slot."""
    size, mask, unit = prod(jet.shape), group.mask, group.unit
    steps = [n * size - generator for n, generator in enumerate(group.generators)]
    terms = {}
    for key, entry in jet.terms.items():
        if key & mask and key - unit & DEGREES in need:
            for step, exponent in zip(steps, group.exponents(key), strict=True):
                if exponent:
                    terms[key + step] = entry * exponent if exponent > 1 else entry
    return Jet(terms, (group.size, *jet.shape), jet.pole)


def shifted(jet: Jet, pairs: tuple[tuple[Group, Group], ...], need: Need) -> Jet:
    """f(d + e) from f(d), for pairs of groups (d, e)."""
    terms = {}
    for key, entry in jet.terms.items():
        position = key & POSITION
        for monomial, factor in binomials(key - position, pairs, need):
            terms[monomial + position] = entry * factor if factor > 1 else entry
    return jet.holding(terms)


def by_monomial(jet: Jet, bits: int) -> dict[int, Jet]:
    """The coefficient of each monomial in the groups that have these bits."""
    found: dict[int, Terms] = {}
    for key, entry in jet.terms.items():
        monomial = key & bits
        found.setdefault(monomial, {})[key - monomial] = entry
    return {monomial: jet.holding(terms) for monomial, terms in found.items()}


def collapse(jet: Jet, bits: int, image: Callable[[int], Jet], need: Need) -> Jet:
    """Apply the linear map that sends each such monomial to the scalar `image(monomial)`."""
    # Even an empty numerator keeps its pole, for it may have terms beyond the need.
    parts = by_monomial(jet, bits) or {0: jet}
    return dot(((image(monomial), part) for monomial, part in parts.items()), jet.shape, need)
