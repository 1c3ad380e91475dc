"""The inverse and the determinant of a matrix that cannot be taken apart, and their derivatives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from geomdsl.abstract.calculus import Calculus, Direction, Transform
from geomdsl.abstract.factoring import Entries
from geomdsl.abstract.tensors import (
    Factor,
    Tensor,
    legs,
    only_atom,
    outer,
    scale,
    total,
    variables_of,
)
from geomdsl.core.expr import Block, Range

if TYPE_CHECKING:
    from geomdsl.abstract.matrices import Matrices


class Matrix:
    """A matrix that cannot be taken apart. Its determinant's atom stands for that of `sign` times it."""

    def __init__(self, owner: Matrices, blocks: Range, entries: Entries, symmetry: int, sign: int) -> None:
        self.owner = owner
        self.blocks = blocks
        self.entries = entries
        # 1 if it is symmetric, -1 if it is antisymmetric, and otherwise 0.
        self.symmetry = symmetry
        self.sign = sign
        self.variables = frozenset().union(*map(variables_of, entries.values()))
        self.atom = only_atom(entries[blocks[0], blocks[0]]) if len(blocks) == 1 else None

    def mapped(self, transform: Transform) -> Entries | None:
        images = {at: transform(entry) for at, entry in self.entries.items()}
        return None if all(images[at] is entry for at, entry in self.entries.items()) else images

    def rate(self, calculus: Calculus, direction: Direction) -> Iterator[tuple[Block, Block, Tensor]]:
        for (row, column), entry in self.entries.items():
            yield row, column, calculus.derivative(entry, direction, len(legs((row, column), "rc")))


class Reciprocal(Factor):
    """One block of an inverse. As in any tensor, the column's slot comes before the row's."""

    matrix: Matrix
    row: Block
    column: Block

    def derivative(self, calculus: Calculus, direction: Direction) -> Tensor:
        entry = self.matrix.owner.reciprocal
        new = ["d"] * len(direction.slots)
        terms = (
            calculus.tensors.contract(
                [
                    (entry(self.matrix, self.row, a), legs((self.row, a), "ra")),
                    (rate, legs((a, b), "ab") + new),
                    (entry(self.matrix, b, self.column), legs((b, self.column), "bc")),
                ],
                legs((self.row, self.column), "rc") + new,
            )
            for a, b, rate in self.matrix.rate(calculus, direction)
        )
        return scale(total(terms), -1)

    def rebuilt(self, transform: Transform) -> Tensor | None:
        entries = self.matrix.mapped(transform)
        if entries is None:
            return None
        return self.matrix.owner.inverse(self.matrix.blocks, entries).get((self.row, self.column), {})

    def contents(self, calculus: Calculus) -> Iterable[Tensor]:
        return self.matrix.entries.values()


class Volume(Factor):
    """A determinant."""

    matrix: Matrix

    def derivative(self, calculus: Calculus, direction: Direction) -> Tensor:
        """Jacobi's formula. The determinant times the inverse is the adjugate, which always exists."""
        new = ["d"] * len(direction.slots)
        entry = self.matrix.owner.reciprocal
        terms = (
            calculus.tensors.contract(
                [(entry(self.matrix, b, a), legs((b, a), "ba")), (rate, legs((a, b), "ab") + new)], new
            )
            for a, b, rate in self.matrix.rate(calculus, direction)
        )
        return outer(calculus.tensors.of(self), total(terms))

    def rebuilt(self, transform: Transform) -> Tensor | None:
        entries = self.matrix.mapped(transform)
        if entries is None:
            return None
        signed = {at: scale(entry, self.matrix.sign) for at, entry in entries.items()}
        return self.matrix.owner.determinant(self.matrix.blocks, signed)

    def contents(self, calculus: Calculus) -> Iterable[Tensor]:
        return self.matrix.entries.values()
