"""Identities between the determinant of a matrix that cannot be taken apart and other determinants."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import product

from geomdsl.abstract.calculus import Calculus
from geomdsl.abstract.labelling import Atom
from geomdsl.abstract.matrix_atoms import Matrix
from geomdsl.abstract.tensors import Tensor, constant, difference, outer, total
from geomdsl.core.expr import Block


def determinant_identities(
    calculus: Calculus, matrix: Matrix, inverse: Mapping[Atom, Atom], nonzero: Callable[[Tensor], bool]
) -> Iterator[Tensor]:
    """Scalars that are zero. `inverse` has the invertible atoms, and `nonzero` finds safe divisors."""
    matrices, blocks, entries = matrix.owner, matrix.blocks, matrix.entries
    volume = matrices.determinant(blocks, entries)
    for block in blocks:
        if not block.single:
            continue
        rest = tuple(other for other in blocks if other is not block)
        if nonzero(volume):
            # Cramer's rule.
            corner = matrices.reciprocal(matrix, block, block)
            yield difference(outer(volume, corner), matrices.determinant(rest, entries))
        pivot = entries.get((block, block))
        if pivot and nonzero(pivot):
            # Schur's complement.
            column = {cell: entry for cell, entry in entries.items() if cell[1] is block}
            factor = calculus.coefficients.power(pivot, -1)
            row = {cell: outer(factor, entry) for cell, entry in entries.items() if cell[0] is block}
            update = matrices.multiply(column, row)
            complement = {c: difference(entries.get(c, {}), update.get(c, {})) for c in product(rest, rest)}
            yield difference(volume, outer(pivot, matrices.determinant(rest, complement)))
    if len(blocks) == 1:
        yield from _of_one_block(calculus, matrix, blocks[0], inverse, nonzero)


def _of_one_block(
    calculus: Calculus,
    matrix: Matrix,
    block: Block,
    inverse: Mapping[Atom, Atom],
    nonzero: Callable[[Tensor], bool],
) -> Iterator[Tensor]:
    matrices, tensors, cell = matrix.owner, calculus.tensors, (block, block)
    entry = matrix.entries[cell]

    def det(tensor: Tensor) -> Tensor:
        return matrices.determinant((block,), {cell: tensor})

    # det(A + u v) = det(A) (1 + v A⁻¹ u)
    dyads = {
        term: number for term, number in entry.items() if sum(bool(graph.legs) for graph, _ in term) == 2
    }
    rest = difference(entry, dyads)
    if _is_one_dyad(dyads) and rest and nonzero(det(rest)):
        trace = tensors.contract([(matrices.inverse((block,), {cell: rest})[cell], "ij"), (dyads, "ji")], "")
        yield difference(det(entry), outer(det(rest), total([constant(1), trace])))
    # det(A⁻¹ M) = det(A⁻¹) det(M)
    present = {atom for term in entry for graph, _ in term for atom, _ in graph.vertices}
    for atom in sorted(present.intersection(inverse)):
        factor = tensors.of(inverse[atom])
        for first, second in [(factor, entry), (entry, factor)] if atom.slots[0] is block else ():
            moved = matrices.multiply({cell: first}, {cell: second})[cell]
            yield difference(det(moved), outer(det(factor), det(entry)))


def _is_one_dyad(dyads: Tensor) -> bool:
    """Whether all the terms have the same vector on one of their two legs."""
    return any(
        len({graph for term in dyads for graph, _ in term if graph.legs == (leg,)}) == 1 for leg in (0, 1)
    )
