"""Contraction, inverses and determinants of arrays of series."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np
import opt_einsum
from flint import arb, fmpq

from geomdsl.witness import jets
from geomdsl.witness.jets import Jet, Labels
from geomdsl.witness.monomials import Need, order
from geomdsl.witness.reals import ONE, Array, Inadmissible, Real, identity, may_vanish, vector


@lru_cache(maxsize=4096)
def _path(labels: tuple[Labels, ...], shapes: tuple[tuple[int, ...], ...], output: Labels) -> list[Labels]:
    """The cheapest order in which to contract pairs."""
    if len(labels) <= 2:
        return [(0, 1)] * (len(labels) - 1)
    *inputs, result = ("".join(map(opt_einsum.get_symbol, slots)) for slots in (*labels, output))
    # With slots of length 1 every order would look alike, and be no guide to the number of terms.
    sizes = [tuple(max(size, 2) for size in shape) for shape in shapes]
    return list(opt_einsum.contract_path(f"{','.join(inputs)}->{result}", *sizes, shapes=True)[0])


def einsum(factors: Sequence[Jet], labels: Sequence[Labels], output: Labels, need: Need) -> Jet:
    operands = [jets.traced(factor, slots) for factor, slots in zip(factors, labels, strict=True)]
    scalars = sorted((jet for jet, slots in operands if not slots), key=lambda jet: jet.data.size)
    arrays = [operand for operand in operands if operand[1]]
    if scalars:
        factor = reduce(lambda a, b: jets.multiply(a, b, need), scalars)
        if not arrays:
            return factor
    for step in _path(tuple(slots for _, slots in arrays), tuple(jet.shape for jet, _ in arrays), output):
        taken = [arrays.pop(index) for index in sorted(step, reverse=True)]
        arrays.append(reduce(lambda a, b: jets.contract(a[0], a[1], b[0], b[1], need), taken))
    result = jets.transposed(*arrays[0], output)
    return jets.multiply(factor, result, need) if scalars else result


def _product(a: Jet, b: Jet, need: Need) -> Jet:
    return jets.contract(a, (0, 1), b, (1, 2), need)[0]


def _eliminate(matrix: Array) -> tuple[Array, Real]:
    """The inverse and the determinant, by Gauss and Jordan."""
    size = len(matrix)
    rows, determinant = np.concatenate([matrix, identity(size)], axis=1), ONE
    for k in range(size):
        usable = [row for row in range(k, size) if not may_vanish(rows[row, k])]
        if not usable:
            raise Inadmissible("a matrix is singular")
        balls = all(isinstance(rows[row, k], arb) for row in usable)
        pivot = usable[np.argmax([abs(rows[row, k]).mid() for row in usable])] if balls else usable[0]
        if pivot != k:
            rows[[k, pivot]] = rows[[pivot, k]]
            determinant = -determinant
        determinant = determinant * rows[k, k]
        rows[k] = rows[k] * (ONE / rows[k, k])
        for row in range(size):
            if row != k:
                rows[row] = rows[row] - rows[k] * rows[row, k]
    return rows[:, size:], determinant


def _factor(matrix: Jet, need: Need) -> tuple[Jet, Jet, Jet]:
    """A⁻¹, det A and X, where the matrix is A (1 + X) and X is nilpotent."""
    value, rest = matrix.split()
    inverses, determinants = zip(*map(_eliminate, value), strict=True)
    first = jets.constant(np.stack(inverses))
    return first, jets.constant(vector(list(determinants))), _product(first, rest, need)


def inverse(matrix: Jet, need: Need) -> Jet:
    first, _, small = _factor(matrix, need)
    terms, small = [first], small.holding(-small.data)
    for _ in range(order(need)):
        terms.append(_product(small, terms[-1], need))
    return jets.add(terms, need)


def _elementary(matrix: Jet, count: int, need: Need) -> list[Jet]:
    """The symmetric functions of the eigenvalues, by Newton: k e_k = Σ (−1)^(i−1) e_(k−i) tr(M^i)."""
    found, traces, power = [jets.scalar(ONE)], [], matrix
    for k in range(1, count + 1):
        power = _product(power, matrix, need) if k > 1 else matrix
        traces.append(jets.traced(power, (0, 0))[0].scaled((-1) ** (k - 1)))
        terms = [jets.multiply(e, trace, need) for e, trace in zip(reversed(found), traces, strict=True)]
        found.append(jets.add(terms, need).scaled(fmpq(1, k)))
    return found


def determinant(matrix: Jet, need: Need) -> Jet:
    size = matrix.shape[0]
    try:
        _, first, small = _factor(matrix, need)
    except Inadmissible:
        return _elementary(matrix, size, need)[-1]
    return jets.multiply(first, jets.add(_elementary(small, min(size, order(need)), need), need), need)
