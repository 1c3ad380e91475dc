"""The factors that all the terms of a matrix have in common."""

from __future__ import annotations

from flint import fmpq

from geomdsl.abstract.products import Tensors
from geomdsl.abstract.tensors import (
    Factor,
    Identity,
    Monomial,
    Tensor,
    accumulate,
    closed_part,
    constant,
    merge,
    open_part,
    scale,
)
from geomdsl.core.expr import Block

# The blocks of a matrix that are not zero, by row and column.
Entries = dict[tuple[Block, Block], Tensor]

_ROW, _COLUMN = 1, 0


def common_factor(monomials: list[Monomial]) -> Monomial:
    """Each closed graph to the lowest power at which it occurs."""
    powers = [dict(monomial) for monomial in monomials]
    closed = sorted({graph for monomial in monomials for graph, _ in monomial if not graph.legs})
    return tuple((graph, low) for graph in closed if (low := min(own.get(graph, 0) for own in powers)))


def common_sum(entries: Entries) -> tuple[Tensor, Entries]:
    """A sum of scalars that is a factor of every term, as in f g + h g, or else 1, and the quotient."""
    sums: dict[tuple[tuple[Block, Block], Monomial], Tensor] = {}
    for cell, entry in entries.items():
        for monomial, number in entry.items():
            opened = open_part(monomial)
            sums.setdefault((cell, opened), {})[closed_part(monomial)] = number
    content = next(iter(sums.values()))
    first = next(iter(content))
    quotient: Entries = {cell: {} for cell in entries}
    for (cell, opened), own in sums.items():
        ratio = quotient[cell][opened] = fmpq(own.get(first, 0)) / content[first]
        if len(content) == 1 or own != scale(content, ratio):
            return constant(1), entries
    return content, quotient


def left_factor(tensors: Tensors, matrix: Tensor) -> tuple[Factor, bool, Tensor] | None:
    """A square atom A, whether it is transposed, and N, if the matrix is the product A N."""
    found: tuple[Factor, int] | None = None
    quotient: Tensor = {}
    for monomial, number in matrix.items():
        graph = next(graph for graph, _ in monomial if _ROW in graph.legs)
        atom, labels = next(vertex for vertex in graph.vertices if _ROW in vertex[1])
        if len(labels) != 2 or atom.slots[0] is not atom.slots[1] or isinstance(atom, Identity):
            return None
        slot = labels.index(_ROW)
        found = found or (atom, slot)
        if atom is not found[0] or atom.ports[slot] != atom.ports[found[1]]:
            return None
        vertices = [
            (tensors.identity(atom.slots[0]), own) if _ROW in own else (other, own)
            for other, own in graph.vertices
        ]
        sign = 1 if slot == found[1] else atom.ports[0].sign
        accumulate(quotient, tensors.product(vertices), sign * number, merge(monomial, ((graph, -1),)))
    return None if found is None else (found[0], found[1] == _COLUMN, quotient)
