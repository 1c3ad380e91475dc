"""The explicit functions that stand for arbitrary fields."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

from geomdsl.core.expr import Symmetry
from geomdsl.witness import jets
from geomdsl.witness.jets import Jet, Sizes, Terms
from geomdsl.witness.monomials import DEGREES, Exponents, Need, is_generator, order
from geomdsl.witness.reals import ONE, Inadmissible, Real

# The positions that a symmetry ties together, each with its sign relative to the first.
Orbit = tuple[tuple[int, int], ...]


class Polynomial(NamedTuple):
    """The sum of each row, which holds the terms of an array of this shape, times its monomial.

    Its arguments are the coordinates on which the field depends, less their values at an origin,
    and then the observations. If `known` is set, this is only the Taylor polynomial, to that order,
    of the function meant.
    """

    exponents: tuple[Exponents, ...]
    rows: list[Terms]
    shape: Sizes
    known: int | None = None

    def at(self, arguments: Sequence[Jet], need: Need) -> Jet:
        if self.known is not None and (
            order(need) > self.known or not all(argument.value() == 0 for argument in arguments)
        ):
            raise Inadmissible("a solution of an assumed equation is known only near one point")
        roles = tuple(map(_role, arguments))
        series: dict[Exponents, Jet] = {}
        for exponents, monomials in _plan(self.exponents, roles, need).items():
            total: Terms = {}
            for row, monomial in monomials:
                for offset, entry in self.rows[row].items():
                    key = monomial + offset
                    total[key] = total[key] + entry if key in total else entry
            if total:
                series[exponents] = Jet(jets.nonzero(total), self.shape)
        for argument in (argument for argument, role in zip(arguments, roles, strict=True) if role is None):
            series = _substituted(series, argument, self.shape, need)
        return series.get(()) or Jet({}, self.shape)

    def plus(self, changes: Sequence[tuple[int, Orbit, Real]]) -> Polynomial:
        """With an amount added in each of some rows, on an orbit."""
        rows = [row.copy() for row in self.rows]
        for row, orbit, amount in changes:
            for position, sign in orbit:
                rows[row][position] = rows[row].get(position, 0) + sign * amount
        return self._replace(rows=list(map(jets.nonzero, rows)))


def _role(argument: Jet) -> int | None:
    """0 for zero, and its key for a bare generator: neither takes any arithmetic."""
    if len(argument.terms) != 1:
        return None if argument.terms else 0
    ((key, entry),) = argument.terms.items()
    return key if is_generator(key) and entry == ONE else None


@lru_cache(maxsize=1024)
def _plan(
    monomials: tuple[Exponents, ...], roles: tuple[int | None, ...], need: Need
) -> dict[Exponents, list[tuple[int, int]]]:
    """By the exponents of the other arguments: the rows that matter, with their keys in the bare ones."""
    absent, others = ([n for n, role in enumerate(roles) if role == wanted] for wanted in (0, None))
    keys = [role or 0 for role in roles]
    found: dict[Exponents, list[tuple[int, int]]] = {}
    for row, exponents in enumerate(monomials):
        key = sum(map(int.__mul__, keys, exponents))
        if key & DEGREES in need and not any(exponents[n] for n in absent):
            found.setdefault(tuple(exponents[n] for n in others), []).append((row, key))
    return found


def _substituted(
    series: dict[Exponents, Jet], argument: Jet, shape: Sizes, need: Need
) -> dict[Exponents, Jet]:
    """Put in the first of the arguments that remain."""
    powers = [jets.scalar(ONE), argument]
    pairs: dict[Exponents, list[tuple[Jet, Jet]]] = {}
    for exponents, jet in series.items():
        while len(powers) <= exponents[0]:
            powers.append(jets.multiply(argument, powers[-1], need))
        pairs.setdefault(exponents[1:], []).append((powers[exponents[0]], jet))
    return {rest: jets.dot(found, shape, need) for rest, found in pairs.items()}


@lru_cache(maxsize=256)
def orbits(shape: Sizes, symmetry: Symmetry | None) -> list[Orbit]:
    """One for each entry that can be chosen freely."""
    slots, sign = symmetry or ((), 1)
    found: dict[tuple[int, ...], list[tuple[int, int]]] = {}
    for position, at in enumerate(product(*map(range, shape))):
        indices = [at[slot] for slot in slots]
        if sign > 0 or len(set(indices)) == len(indices):
            name = (*sorted(indices), *(index for slot, index in enumerate(at) if slot not in slots))
            found.setdefault(name, []).append(
                (position, sign ** sum(a > b for a, b in combinations(indices, 2)))
            )
    return list(map(tuple, found.values()))


def symmetrised(values: Sequence[Real], free: list[Orbit]) -> Terms:
    """The terms of the array that has one of the values on each orbit."""
    return {
        position: value if sign > 0 else -value
        for value, orbit in zip(values, free, strict=True)
        if value
        for position, sign in orbit
    }
