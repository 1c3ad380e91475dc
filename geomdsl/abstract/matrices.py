"""Inverses and determinants of matrices that are given block by block.

A matrix is taken apart as far as it goes: into the diagonal blocks of a block-triangular one, a
scalar factor, and the factors of a product. What is left has atoms for its inverse and its
determinant, keyed by its normal form.
"""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

from flint import fmpq

from geomdsl.abstract.calculus import Calculus
from geomdsl.abstract.coefficients import Memo
from geomdsl.abstract.factoring import Entries, common_factor, common_sum, left_factor
from geomdsl.abstract.labelling import Port
from geomdsl.abstract.matrix_atoms import Matrix, Reciprocal, Volume
from geomdsl.abstract.tensors import (
    Frozen,
    Identity,
    Rational,
    Tensor,
    accumulate,
    constant,
    difference,
    freeze,
    legs,
    only_atom,
    outer,
    raised,
    scale,
    total,
)
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block, Range

_LARGEST_EXPLICIT = 10


class _Part(NamedTuple):
    matrix: Matrix
    transposed: bool


class Matrices:
    def __init__(self, calculus: Calculus) -> None:
        self._calculus = calculus
        self._tensors = calculus.tensors
        self._coefficients = calculus.coefficients
        self._matrices: dict[frozenset[tuple[tuple[Block, Block], Frozen]], Matrix] = {}
        self._inverses: Memo[Entries] = {}
        self._determinants: Memo[Tensor] = {}
        # Whether any matrix so far is more than one atom.
        self.any_composite = False

    def inverse(self, blocks: Range, entries: Entries) -> Entries:
        entries = self._restrict(blocks, entries)
        return self._coefficients.remember(
            self._inverses, (blocks, _key(entries)), self._invert, blocks, entries
        )

    def determinant(self, blocks: Range, entries: Entries) -> Tensor:
        entries = self._restrict(blocks, entries)
        key = (blocks, _key(entries))
        return self._coefficients.remember(self._determinants, key, self._determine, blocks, entries)

    def multiply(self, left: Entries, right: Entries) -> Entries:
        result: Entries = {}
        for ((row, a), first), ((b, column), second) in product(left.items(), right.items()):
            if a is b:
                factors = [(first, legs((row, a), "ra")), (second, legs((a, column), "ac"))]
                term = self._tensors.contract(factors, legs((row, column), "rc"))
                accumulate(result.setdefault((row, column), {}), term)
        return {at: entry for at, entry in result.items() if entry}

    def transpose(self, entries: Entries) -> Entries:
        return {
            (column, row): entry if row.single or column.single else self._tensors.relabel(entry, (1, 0))
            for (row, column), entry in entries.items()
        }

    def reciprocal(self, matrix: Matrix, row: Block, column: Block) -> Tensor:
        """One block of the inverse."""
        if matrix.symmetry and matrix.blocks.index(row) > matrix.blocks.index(column):
            mirrored = self.transpose({(column, row): self.reciprocal(matrix, column, row)})
            return scale(mirrored[row, column], matrix.symmetry)
        if matrix.symmetry < 0 and row is column and row.single:
            return {}

        def fill(atom: Reciprocal) -> None:
            slots = legs((row, column), (row, column))
            paired = row is column and matrix.symmetry
            ports = [Port(0, 0, matrix.symmetry) if paired else Port(0, at) for at in range(len(slots))]
            atom.lay_out(slots, ports, matrix.variables)
            atom.matrix, atom.row, atom.column = matrix, row, column
            if matrix.atom is not None:
                atom.reciprocal, atom.arbitrary = matrix.atom, matrix.atom.arbitrary
                self._tensors.cancelling.add(atom)

        return self._tensors.of(self._tensors.atom(Reciprocal, (matrix, row, column), fill))

    def volume(self, matrix: Matrix) -> Tensor:
        def fill(atom: Volume) -> None:
            atom.lay_out((), (), matrix.variables)
            atom.matrix = matrix
            atom.arbitrary = matrix.atom is not None and matrix.atom.arbitrary and matrix.symmetry >= 0

        return self._tensors.of(self._tensors.atom(Volume, matrix, fill))

    def identities(self, matrix: Matrix) -> list[Tensor]:
        """The blocks of M⁻¹M − 1 and of MM⁻¹ − 1."""
        cells = list(product(matrix.blocks, matrix.blocks))
        inverse = {cell: self.reciprocal(matrix, *cell) for cell in cells}
        sides = [self.multiply(inverse, matrix.entries)]
        if not matrix.symmetry:
            sides.append(self.multiply(matrix.entries, inverse))
        return [
            difference(side.get((row, column), {}), self._tensors.delta(row) if row is column else {})
            for side in sides
            for row, column in cells
        ]

    def scalar_determinant(self, blocks: Range, factor: Tensor) -> Tensor:
        """The determinant of a scalar times the identity."""
        coefficients = self._coefficients
        result = coefficients.power(factor, sum(block.single for block in blocks))
        size = total(self._tensors.of(self._tensors.dimension(block)) for block in blocks if not block.single)
        if not size or factor == constant(1):
            return result
        power = coefficients.field.power(coefficients.promote(factor), coefficients.promote(size))
        return outer(result, coefficients.lift(power))

    def _restrict(self, blocks: Range, entries: Entries) -> Entries:
        cells = (cell for cell in product(blocks, blocks) if cell in entries)
        return {cell: entry for cell in cells if (entry := self._coefficients.normal(entries[cell]))}

    def _invert(self, blocks: Range, entries: Entries) -> Entries:
        if not blocks:
            return {}
        if halves := _triangular(blocks, entries):
            first, second = (self.inverse(half, entries) for half in halves)
            across = {
                (r, c): scale(e, -1) for (r, c), e in entries.items() if r in halves[1] and c in halves[0]
            }
            return first | second | self.multiply(self.multiply(second, across), first)
        power = self._coefficients.power
        if not entries or all(block.single for block in blocks):
            factor = power(self.determinant(blocks, entries), -1)
            return {
                (column, row): scale(outer(factor, minor), (-1) ** (blocks.index(row) + blocks.index(column)))
                for row, column in product(blocks, blocks)
                if (minor := _expand(_without(blocks, row), _without(blocks, column), entries, {}))
            }
        factor, parts = self._factorise(blocks, entries)
        result = {(block, block): outer(power(factor, -1), self._tensors.delta(block)) for block in blocks}
        for matrix, transposed in parts:
            if isinstance(atom := matrix.atom, Reciprocal) and atom.matrix.blocks == blocks:
                inverse = atom.matrix.entries
            else:
                inverse = {cell: self.reciprocal(matrix, *cell) for cell in product(blocks, blocks)}
            result = self.multiply(self.transpose(inverse) if transposed else inverse, result)
        return result

    def _determine(self, blocks: Range, entries: Entries) -> Tensor:
        if halves := _triangular(blocks, entries):
            return outer(*(self.determinant(half, entries) for half in halves))
        if all(block.single for block in blocks):
            return _expand(blocks, blocks, entries, {})
        if not entries:
            return {}
        factor, parts = self._factorise(blocks, entries)
        result = constant(1)
        for matrix, _ in parts:
            if isinstance(atom := matrix.atom, Reciprocal) and atom.matrix.blocks == blocks:
                matrix = atom.matrix
                result = outer(result, self._coefficients.power(self.volume(matrix), -1))
            else:
                result = outer(result, self.volume(matrix))
            factor = scale(factor, matrix.sign)
        # An antisymmetric matrix has determinant 0 in odd dimensions, so a sign beside it does not matter.
        if any(matrix.symmetry < 0 for matrix, _ in parts) and factor[min(factor)] < 0:
            factor = scale(factor, -1)
        return outer(result, self.scalar_determinant(blocks, factor))

    def _factorise(self, blocks: Range, entries: Entries) -> tuple[Tensor, list[_Part]]:
        """A scalar and matrices, from left to right, whose product is the given matrix."""
        common = common_factor([monomial for entry in entries.values() for monomial in entry])
        content, entries = common_sum(
            {cell: scale(entry, 1, raised(common, -1)) for cell, entry in entries.items()}
        )
        left: list[_Part] = []
        right: list[_Part] = []
        cell = (blocks[0], blocks[0])
        for side in (left, right) if len(blocks) == 1 else ():
            sign = -1 if all(number < 0 for number in entries[cell].values()) else 1
            while step := left_factor(self._tensors, entries[cell]):
                matrix = self._intern(
                    blocks, {cell: self._tensors.of(step[0])}, -1 if step[0].signed else sign
                )
                side.append(_Part(matrix, step[1] != (side is right)))
                entries = {cell: step[2]}
            entries = self.transpose(entries)
        if len(blocks) == 1 and isinstance(only_atom(entries[cell]), Identity):
            return scale(content, next(iter(entries[cell].values())), common), left + right[::-1]
        lead, part = self._normalised(blocks, entries)
        return scale(content, lead, common), [*left, part, *right[::-1]]

    def _normalised(self, blocks: Range, entries: Entries) -> tuple[Rational, _Part]:
        """A number and a matrix whose product is the given one."""
        # Of the matrix and its transpose, each scaled to begin with 1, take the earlier.
        choices = []
        for transposed, choice in [(False, entries), (True, self.transpose(entries))]:
            terms = sorted(
                (blocks.index(row), blocks.index(column), monomial, number)
                for (row, column), entry in choice.items()
                for monomial, number in entry.items()
            )
            lead = fmpq(terms[0][3])
            choices.append(([(*term[:3], term[3] / lead) for term in terms], transposed, lead, choice))
        _, transposed, lead, choice = min(choices, key=lambda choice: choice[:2])
        scaled = {cell: scale(entry, 1 / lead) for cell, entry in choice.items()}
        return lead, _Part(self._intern(blocks, scaled, -1 if lead < 0 else 1), transposed)

    def _intern(self, blocks: Range, entries: Entries, sign: int) -> Matrix:
        key = _key(entries)
        if key not in self._matrices:
            mirrored = self.transpose(entries)
            negated = {cell: scale(entry, -1) for cell, entry in mirrored.items()}
            symmetry = 1 if mirrored == entries else -1 if negated == entries else 0
            self._matrices[key] = Matrix(self, blocks, entries, symmetry, sign)
            self.any_composite |= self._matrices[key].atom is None
        return self._matrices[key]


def _key(entries: Entries) -> frozenset[tuple[tuple[Block, Block], Frozen]]:
    return frozenset((cell, freeze(entry)) for cell, entry in entries.items())


def _without(blocks: Range, block: Block) -> Range:
    return tuple(other for other in blocks if other is not block)


def _triangular(blocks: Range, entries: Entries) -> tuple[Range, Range] | None:
    """Two sets of blocks such that the rows of the first are zero in the columns of the second."""
    for start in blocks:
        reached = [start]
        for row in reached:
            reached += [column for column in blocks if (row, column) in entries and column not in reached]
        if len(reached) < len(blocks):
            return tuple(b for b in blocks if b in reached), tuple(b for b in blocks if b not in reached)
    return None


def _expand(rows: Range, columns: Range, entries: Entries, memo: dict[Range, Tensor]) -> Tensor:
    """Laplace's expansion of a determinant of scalars."""
    if len(rows) > _LARGEST_EXPLICIT:
        raise Unsupported(f"a matrix of arbitrary functions has more than {_LARGEST_EXPLICIT} rows")
    if rows and columns not in memo:
        memo[columns] = total(
            scale(
                outer(entries[rows[0], column], _expand(rows[1:], _without(columns, column), entries, memo)),
                sign,
            )
            for at, column in enumerate(columns)
            if (rows[0], column) in entries and (sign := (-1) ** at)
        )
    return memo[columns] if rows else constant(1)
