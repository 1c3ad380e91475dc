"""Inverses and determinants of matrices of series."""

from __future__ import annotations

from math import isqrt

from flint import arb, fmpq, fmpq_mat

from geomdsl.witness import jets
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import VALUE, Need, order
from geomdsl.witness.reals import ONE, ZERO, Inadmissible, Real, ball, may_vanish, nodewise
from geomdsl.witness.slots import einsum, take


def _product(a: Jet, b: Jet, need: Need) -> Jet:
    return einsum([a, b], ((0, 1), (1, 2)), (0, 2), need)


def _eliminate(*entries: Real) -> list[Real]:
    """The determinant, and then the entries of the inverse, by Gauss and Jordan."""
    size = isqrt(len(entries))
    if size > 1 and all(type(entry) is fmpq for entry in entries):
        matrix = fmpq_mat(size, size, entries)
        if determinant := matrix.det():
            return [determinant, *matrix.inv().entries()]
    determinant = ONE
    rows = [
        [*entries[n * size : (n + 1) * size], *[ZERO] * n, ONE, *[ZERO] * (size - n - 1)] for n in range(size)
    ]
    for k in range(size):
        usable = [n for n in range(k, size) if not may_vanish(rows[n][k])]
        if not usable:
            raise Inadmissible("a matrix is singular")
        sizes = {n: ball(rows[n][k]).abs_lower() for n in usable if isinstance(rows[n][k], arb)}
        pivot = max(usable, key=sizes.__getitem__) if len(sizes) == len(usable) else usable[0]
        rows[k], rows[pivot] = rows[pivot], rows[k]
        determinant = determinant * (rows[k][k] if pivot == k else -rows[k][k])
        reciprocal = ONE / rows[k][k]
        rows[k] = [entry * reciprocal for entry in rows[k]]
        for n, row in enumerate(rows):
            if n != k and row[k]:
                rows[n] = [entry - above * row[k] for entry, above in zip(row, rows[k], strict=True)]
    return [determinant, *(entry for row in rows for entry in row[size:])]


def _factor(matrix: Jet, need: Need) -> tuple[Jet, Real, Jet]:
    """A⁻¹, det A and X, where the matrix is A (1 + X) and X is nilpotent."""
    values, rest = matrix.split()
    try:
        determinant, *entries = _eliminate(*values)
    except Inadmissible:
        # No one order of pivots need suit every node.
        determinant, *entries = nodewise(_eliminate, values)
    first = jets.constant(entries, matrix.shape)
    return first, determinant, _product(first, rest, need) if rest.terms else rest


def inverse(matrix: Jet, need: Need) -> Jet:
    first, _, small = _factor(matrix, need)
    terms, small = [first], -small
    for _ in range(order(need) if small.terms else 0):
        terms.append(_product(small, terms[-1], need))
    return jets.add(terms, need)


def _elementary(matrix: Jet, count: int, need: Need) -> list[Jet]:
    """The symmetric functions of the eigenvalues, by Newton: k e_k = Σ (−1)^(i−1) e_(k−i) tr(M^i)."""
    found, traces, power = [jets.scalar(ONE)], [], matrix
    for k in range(1, count + 1):
        power = _product(power, matrix, need) if k > 1 else matrix
        trace = einsum([power], ((0, 0),), (), need)
        traces.append(trace if k % 2 else -trace)
        found.append(jets.dot(zip(reversed(found), traces, strict=True), (), need).scaled(fmpq(1, k)))
    return found


def determinant(matrix: Jet, need: Need) -> Jet:
    size = matrix.shape[0]
    if size <= 1:
        return matrix.reshaped(()) if size else jets.scalar(ONE)
    try:
        _, first, small = _factor(matrix, need)
    except Inadmissible:
        return _elementary(matrix, size, need)[-1]
    return jets.add(_elementary(small, min(size, order(need)), need), need).scaled(first)


def is_positive_definite(matrix: Jet) -> bool:
    """By Sylvester's criterion, for a symmetric matrix that is given by its value alone."""
    corners = (take(matrix, (tuple(range(k)),) * 2, (k, k)) for k in range(1, matrix.shape[0] + 1))
    return all(determinant(corner, VALUE).value() > 0 for corner in corners)
