"""Data from a CSV file, an array, a mapping of columns or a data frame, matched to a model's columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from geomdsl.errors import DataError, UsageError
from geomdsl.inference import cells
from geomdsl.inference.csvfile import read_sheet
from geomdsl.inference.numeric.operations import Array
from geomdsl.syntax.spelling import canonical


class Table:
    """Named columns of equal length. Rows of a file go by their line, and others by their position from 0."""

    def __init__(self, data: Any, wanted: Sequence[str], decimal: str | None, encoding: str) -> None:
        if decimal not in (None, ".", ","):
            raise UsageError(f"the decimal mark must be . or , and not {decimal}")
        self._decimal, self._point_is_usual = decimal, True
        self._lines: Sequence[int] | None = None
        self.notes: list[str] = []
        self._columns: Sequence[Any]
        if isinstance(data, str | PathLike):
            self.source = str(data)
            sheet = read_sheet(Path(data), wanted, decimal, encoding)
            self.names, self._columns, self._lines, separator, self.notes = sheet
            self._point_is_usual = separator != ";"
            return
        self.source = "the data"
        if isinstance(data, Mapping) or hasattr(data, "columns"):
            keys = list(data.keys() if isinstance(data, Mapping) else data.columns)
            self.names, self._columns = list(map(str, keys)), [_array(data[key]) for key in keys]
        else:
            array = _array(data)
            self._columns = list(array.T) if array.ndim == 2 else [array]
            self.names = [f"V{k + 1}" for k in range(len(self._columns))]
        if any(column.ndim != 1 for column in self._columns) or len(set(map(len, self._columns))) > 1:
            raise DataError("the data must be columns of one length")
        if not (self._columns and len(self._columns[0])):
            raise DataError("the data have no rows")

    def place(self, column: int, row: int) -> str:
        name = f", column {self.names[column]}" if len(self.names) > 1 else ""
        return f"{self.source}, row {row if self._lines is None else self._lines[row]}{name}"

    def find(self, name: str) -> int | None:
        """The column of this name: as spelt, or else in another spelling or letter case."""
        for spelling in (str, canonical, str.casefold):
            found = [k for k, known in enumerate(self.names) if spelling(known) == spelling(name)]
            if len(found) > 1:
                raise DataError(f"{self.source} has {len(found)} columns named {name}")
            if found:
                return found[0]
        return None

    def require(self, name: str) -> int:
        column = self.find(name)
        if column is None:
            raise DataError(
                f"{self.source} has no column {name}", hints=[f"its columns: {', '.join(self.names)}"]
            )
        return column

    def numbers(self, column: int) -> Array:
        values = self._columns[column]
        if not isinstance(values, list) and values.dtype.kind in "biuf":
            for row in np.flatnonzero(~np.isfinite(values))[:1]:
                raise DataError(f"{self.place(column, row)}: {values[row]} is not a finite number")
            return values.astype(float)
        if self._lines is None:
            values = [f"{value:.17e}" if isinstance(value, float) else str(value).strip() for value in values]
        found = cells.numbers(
            values, self._decimal, self._point_is_usual, lambda row: self.place(column, row)
        )
        if (
            len(found) > 5
            and found[:-1].sum() > 2 * found[:-1].max()
            and np.isclose(found[-1], found[:-1].sum())
        ):
            self.notes.append(
                f"{self.place(column, len(found) - 1)} is the sum of the rows above it, but was read as data"
            )
        return found

    def labels(self, column: int) -> tuple[list[str], Array]:
        """The different values of a column in order of appearance, and which of them each row has."""
        known: dict[str, int] = {}
        which = np.array([known.setdefault(str(value), len(known)) for value in self._columns[column]])
        for missing in known.keys() & {"", "nan", "None", "<NA>"}:
            raise DataError(
                f"{self.place(column, int((which == known[missing]).argmax()))}: the group is missing"
            )
        return list(known), which

    def _is_numeric(self, column: int) -> bool:
        values = self._columns[column]
        return any(isinstance(value, np.bool_) or cells.marks(str(value)) for value in values[:1000])

    def match(
        self,
        observations: Sequence[str],
        covariates: Sequence[str],
        given: Mapping[str, str],
        taken: Sequence[int],
    ) -> list[int]:
        """The column of each observation and covariate: the one `given`, or that of its name.

        Observations with neither take the columns of numbers that remain, if that leaves no choice.
        """
        found = {
            name: self.require(given[name]) if name in given else self.find(name)
            for name in (*observations, *covariates)
        }
        for name in covariates:
            if found[name] is None:
                raise DataError(
                    f"the constant {name} has no value, and {self.source} has no column of that name",
                    hints=[f"give it one with --set {name}=…, or name its column with --column {name}=…"],
                )
        missing = [name for name in observations if found[name] is None]
        free = [k for k in range(len(self.names)) if k not in (*found.values(), *taken)]
        numeric = free if len(free) == len(missing) else list(filter(self._is_numeric, free))
        unnamed = all(self.names[k] == f"V{k + 1}" for k in numeric)
        if missing and (len(numeric) != len(missing) or (len(missing) > 1 and not unnamed)):
            option = "NAME" if len(observations) == 1 else f"{missing[0]}=NAME"
            raise DataError(
                f"which column of {self.source} is {missing[0]}?"
                if numeric
                else f"{self.source} has no column of numbers",
                hints=[f"name it with --column {option}; the columns: {', '.join(self.names)}"],
            )
        remaining = iter(numeric)
        return [next(remaining) if column is None else column for column in found.values()]


def _array(values: Any) -> Array:
    if np.ma.is_masked(values):
        values = np.ma.filled(values.astype(float), np.nan)
    try:
        return np.asarray(values)
    except ValueError as error:
        raise DataError("the data must be columns of one length") from error
