"""Determinants and inverses of sparse matrices, one diagonal block at a time."""

from __future__ import annotations

from geomdsl.components.values import Array, Values
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Block, Range

# Minors need no division and no factoring, but there are 2^n of them.
_FEW_ROWS = 4
_MOST_ROWS_BY_MINORS = 12


def _diagonal_blocks(matrix: Array, range_: Range) -> list[Range]:
    group = {block: frozenset([block]) for block in range_}
    for row, column in matrix:
        if column not in group[row]:
            joined = group[row] | group[column]
            group.update(dict.fromkeys(joined, joined))
    return [tuple(block for block in range_ if block in part) for part in dict.fromkeys(group.values())]


class _Square:
    """One diagonal block. Elimination yields its inverse with its determinant."""

    def __init__(self, values: Values, matrix: Array, range_: Range) -> None:
        self._values, self._matrix, self._range = values, matrix, range_
        self._minors: dict[tuple[Range, Range], int] = {((), ()): 1}
        # The result does not depend on the pivots, so neither does its domain.
        with values.field.record(propagate=False):
            eliminated = self._eliminate() if len(range_) > _FEW_ROWS else None
        if eliminated is None and len(range_) > _MOST_ROWS_BY_MINORS:
            raise Unsupported("a matrix is too large to invert without a pivot that is certainly not zero")
        self.determinant: int = eliminated[0] if eliminated else self._minor(range_, range_)
        self._inverse: Array | None = eliminated[1] if eliminated else None

    def _minor(self, rows: Range, columns: Range) -> int:
        if (rows, columns) not in self._minors:
            self._minors[rows, columns] = self._values.dot(
                ((-1) ** k * entry, self._minor(rows[1:], _without(columns, k)))
                for k, column in enumerate(columns)
                if (entry := self._matrix.get((rows[0], column)))
            )
        return self._minors[rows, columns]

    def _eliminate(self) -> tuple[int, Array] | None:
        """Gauss–Jordan elimination in place, or None if only zero divisors are left as pivots."""
        values, dot = self._values, self._values.dot
        table = [[self._matrix.get((row, column), 0) for column in self._range] for row in self._range]
        order, pivots = list(self._range), []
        for k in range(len(table)):
            if not any(row[k] for row in table[k:]):
                return 0, {}
            best = next((r for r in range(k, len(table)) if values[table[r][k]].safe_pivot), None)
            if best is None:
                return None
            table[k], table[best], order[k], order[best] = table[best], table[k], order[best], order[k]
            pivots.append(table[k][k] if best == k else -table[k][k])
            reciprocal = values.code(1 / values[table[k][k]])
            top, table[k][k] = table[k], 1
            scaled = table[k] = [dot([(entry, reciprocal)]) for entry in top]
            for row in table:
                if row is not scaled and row[k]:
                    factor, row[k] = row[k], 0
                    row[:] = [
                        dot([(entry,), (-factor, reciprocal, above)])
                        for entry, above in zip(row, top, strict=True)
                    ]
        inverse: Array = {
            (row, column): entry
            for row, entries in zip(self._range, table, strict=True)
            for column, entry in zip(order, entries, strict=True)
            if entry
        }
        determinant = 1
        for pivot in pivots:
            determinant = dot([(determinant, pivot)])
        return determinant, inverse

    def inverse(self) -> Array:
        if not self.determinant:
            raise Undefined("the determinant is zero")
        reciprocal = self._values.code(1 / self._values[self.determinant])
        if self._inverse is not None:
            return self._inverse
        whole = self._range
        return self._values.collect(
            {
                (row, column): [
                    ((-1) ** (i + j) * reciprocal, self._minor(_without(whole, j), _without(whole, i)))
                ]
                for i, row in enumerate(whole)
                for j, column in enumerate(whole)
            }
        )


def _without(blocks: tuple[Block, ...], position: int) -> Range:
    return blocks[:position] + blocks[position + 1 :]


class Matrix:
    def __init__(self, values: Values, entries: Array, range_: Range) -> None:
        self._squares = [_Square(values, entries, part) for part in _diagonal_blocks(entries, range_)]

    @property
    def determinants(self) -> tuple[int, ...]:
        """Those of the diagonal blocks, whose product is the determinant."""
        return tuple(square.determinant for square in self._squares)

    def inverse(self) -> Array:
        """It records that the determinant is not zero."""
        return {index: entry for square in self._squares for index, entry in square.inverse().items()}
