"""The explicit functions that stand for arbitrary fields."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from geomdsl.core.expr import Symmetry
from geomdsl.witness import jets
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import DEGREES, Need, order
from geomdsl.witness.reals import ONE, Array, Inadmissible

Exponents = tuple[int, ...]


class Polynomial(NamedTuple):
    """The sum of `coefficients[n]` times a monomial. The axes are those of a jet's data.

    Its arguments are the coordinates on which the field depends, less their values at an origin,
    and then the observations. If `known` is set, this is only the Taylor polynomial, to that order,
    of the function meant.
    """

    exponents: tuple[Exponents, ...]
    coefficients: Array
    known: int | None = None

    def at(self, arguments: Sequence[Jet], need: Need) -> Jet:
        if self.known is not None and (
            order(need) > self.known or not all((argument.value() == 0).all() for argument in arguments)
        ):
            raise Inadmissible("a solution of an assumed equation is known only near one point")
        # An argument that is a bare generator only moves coefficients to their keys.
        arguments = [argument.pruned() for argument in arguments]
        bare = {
            n: argument.keys[0]
            for n, argument in enumerate(arguments)
            if argument.data.size == 1 and argument.keys[0] and argument.data[0, 0] == 1
        }
        absent = [n for n, argument in enumerate(arguments) if not argument.keys]
        others = [n for n, argument in enumerate(arguments) if argument.keys and n not in bare]
        found: dict[Exponents, list[tuple[int, int]]] = {}
        for row, exponents in enumerate(self.exponents):
            if not any(exponents[n] for n in absent):
                key = sum(exponents[n] * generator for n, generator in bare.items())
                if key & DEGREES in need:
                    found.setdefault(tuple(exponents[n] for n in others), []).append((key, row))
        series = {}
        for exponents, pairs in found.items():
            keys, rows = zip(*sorted(pairs), strict=True)
            if len(set(keys)) < len(keys):
                starts = [n for n, key in enumerate(keys) if not n or key != keys[n - 1]]
                data = np.add.reduceat(self.coefficients[list(rows)], starts)
                series[exponents] = Jet(tuple(keys[n] for n in starts), data)
            else:
                series[exponents] = Jet(keys, self.coefficients[list(rows)])
        if not series:
            return jets.zero(self.coefficients.shape[2:])
        return _nested(series, [arguments[n] for n in others], need).pruned()


def _nested(series: dict[Exponents, Jet], arguments: list[Jet], need: Need) -> Jet:
    """The sum of each series times its monomial in the arguments, one argument at a time."""
    for argument in arguments:
        powers = [jets.scalar(ONE), argument]
        terms: dict[Exponents, list[Jet]] = {}
        for (exponent, *rest), jet in series.items():
            while len(powers) <= exponent:
                powers.append(jets.multiply(powers[-1], argument, need))
            term = jets.multiply(powers[exponent], jet, need) if exponent else jet
            terms.setdefault(tuple(rest), []).append(term)
        series = {rest: jets.add(found, need) for rest, found in terms.items()}
    return series[()]


def symmetrised(coefficients: Array, symmetry: Symmetry | None) -> Array:
    """The array with that symmetry which agrees with this one where the slots' indices ascend."""
    if symmetry is None:
        return coefficients
    source = np.moveaxis(coefficients, (0, 1), (-2, -1))
    result = source.copy()
    for at in product(*map(range, coefficients.shape[2:])):
        indices = [at[slot] for slot in symmetry.slots]
        ascending = dict(zip(symmetry.slots, sorted(indices), strict=True))
        sign = symmetry.sign ** sum(a > b for a, b in combinations(indices, 2))
        if symmetry.sign < 0 and len(set(indices)) < len(indices):
            sign = 0
        result[at] = source[tuple(ascending.get(n, k) for n, k in enumerate(at))] * sign
    return np.moveaxis(result, (-2, -1), (0, 1))
