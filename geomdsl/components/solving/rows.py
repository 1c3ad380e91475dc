"""Linear systems over the field of scalars, and their completion by integrability conditions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

from geomdsl.core.algebra import Unsupported
from geomdsl.scalars import NONZERO, Scalar, Scalars

# (a_1, …, a_n, b) is the equation Σ a_k z_k + b = 0.
Row = Sequence[Scalar]

# Commutators of rows with more terms than this are not attempted.
_MOST_TERMS = 1500


class Echelon:
    """A system in reduced row echelon form. It is equivalent to its rows wherever no divisor is zero.

    `obstructions` are the b of the consequences 0 + b = 0. `clash` has the pivots of the two rows
    whose commutator gave the first, if one did.
    """

    def __init__(self, field: Scalars, width: int) -> None:
        self._field, self.width = field, width
        self.rows: dict[int, Row] = {}
        self.divisors: list[Scalar] = []
        self.obstructions: list[Scalar] = []
        self.clash: tuple[int, int] | None = None

    def _minus(self, row: Row, factor: Scalar, other: Row) -> Row:
        if not factor:
            return row
        factor = -factor
        return [self._field.dot([(a,), (factor, b)]) if b else a for a, b in zip(row, other, strict=True)]

    def add(self, row: Row, pivot: Callable[[Row, list[int]], int] | None = None) -> bool:
        """Whether the row says anything new. `pivot` chooses among its columns; the default is the first."""
        for column, known in self.rows.items():
            row = self._minus(row, row[column], known)
        columns = [k for k in range(self.width) if row[k]]
        if not columns:
            if row[-1]:
                self.obstructions.append(row[-1])
            return bool(row[-1])
        column = pivot(row, columns) if pivot else columns[0]
        self.divisors.append(row[column])
        reciprocal = 1 / row[column]
        row = [entry * reciprocal for entry in row]
        self.rows = {k: self._minus(known, known[column], row) for k, known in self.rows.items()}
        self.rows[column] = row
        return True

    def particular(self) -> list[Scalar]:
        """The solution whose free unknowns are zero."""
        return [-self.rows[k][-1] if k in self.rows else self._field.zero for k in range(self.width)]


def safest(field: Scalars) -> Callable[[Row, list[int]], int]:
    """Choose a pivot that is certainly not zero, and otherwise the smallest."""
    return lambda row, columns: min(
        columns, key=lambda k: (row[k].size > 12 or not field.signs(row[k]) <= NONZERO, row[k].size)
    )


def along(field: Scalars, row: Row, coordinates: Sequence[Scalar], value: Scalar) -> Scalar:
    """The derivative Σ a_k ∂_k of `value`."""
    return field.dot([(a, field.diff(value, x)) for a, x in zip(row, coordinates, strict=False) if a])


def involution(field: Scalars, rows: Iterable[Row], coordinates: Sequence[Scalar]) -> Echelon:
    """The rows X w + b = 0, closed under commutators: [X, Y] w + X b_Y − Y b_X = 0.

    Without an obstruction, the result has local solutions (Frobenius).
    """
    system, pivot = Echelon(field, len(coordinates)), safest(field)
    for row in rows:
        system.add(row, pivot)

    def commutator(first: Row, second: Row) -> Row:
        if sum(entry.size for entry in (*first, *second)) > _MOST_TERMS:
            raise Unsupported("the integrability conditions are too large")
        return [
            along(field, first, coordinates, b) - along(field, second, coordinates, a)
            for a, b in zip(first, second, strict=True)
        ]

    pairs = list(combinations(system.rows, 2))
    while pairs and not system.obstructions:
        first, second = pairs.pop(0)
        if system.add(commutator(system.rows[first], system.rows[second]), pivot):
            system.clash = (first, second) if system.obstructions else None
            pairs = list(combinations(system.rows, 2))
    return system


def constant_solutions(field: Scalars, rows: Iterable[Row], width: int, symbols: Sequence[Scalar]) -> Echelon:
    """The rows, closed under differentiation: what they imply if the unknowns are free of the symbols."""
    system, pivot = Echelon(field, width), safest(field)
    for row in rows:
        system.add(row, pivot)
    while any(
        system.add([field.diff(entry, x) for entry in row], pivot) and not system.obstructions
        for row in list(system.rows.values())
        for x in symbols
    ):
        pass
    return system
