"""Numbers as people write them: decimal points or commas, grouped thousands, a real minus sign."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import methodcaller

import numpy as np

from geomdsl.errors import DataError
from geomdsl.inference.numeric.operations import Array

_PLAIN = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}([{grouping} '])\d{{3}}(?:\1\d{{3}})*"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


def marks(cell: str) -> str:
    """The decimal marks under which a cell is a number: none, one or both."""
    cell = cell.translate(_PLAIN)
    return "." * bool(_WITH_POINT.fullmatch(cell)) + "," * bool(_WITH_COMMA.fullmatch(cell))


def _value(cell: str, mark: str) -> float:
    return float(re.sub(rf"[^\d{mark}eE+-]", "", cell.translate(_PLAIN)).replace(",", "."))


def _decimal_mark(cells: Sequence[str], usual: bool, place: Callable[[int], str]) -> str:
    """The mark that some cell proves. 1,234 and 1.234 prove nothing: each has two readings."""
    seen: dict[str, str] = {}
    for cell in cells:
        if cell not in seen and len(found := seen.setdefault(cell, marks(cell))) == 1:
            return found
    # With three decimals whole numbers are rare, and among grouped thousands they are common.
    usual = usual and not any(len(cell) > 1 and cell.isdigit() for cell in seen)
    for cell, found in seen.items():
        if found and ("," in cell or ("." in cell and not usual)):
            readings = " or ".join(f"{_value(cell, mark):g}" for mark in ".,")
            raise DataError(
                f"{place(cells.index(cell))}: {cell} could be {readings}",
                hints=["name the decimal mark with --decimal . or --decimal ,"],
            )
    return "."


def _values(cells: Sequence[str], mark: str, joined: str) -> Array:
    """Not a number where a cell is none under this mark."""
    if "_" not in joined and (mark == "." or "." not in joined):
        with suppress(ValueError):
            plain = cells if mark == "." else map(methodcaller("replace", ",", "."), cells)
            return np.fromiter(map(float, plain), float, len(cells))
    return np.array([_value(cell, mark) if mark in marks(cell) else np.nan for cell in cells])


def numbers(
    cells: Sequence[str], mark: str | None, point_is_usual: bool, place: Callable[[int], str]
) -> Array:
    """The value of every cell, or an error at the first that has none. `place` names a row."""
    joined = "".join(cells)
    if mark is None:
        mark = _decimal_mark(cells, point_is_usual, place) if "." in joined or "," in joined else "."
    values = _values(cells, mark, joined)
    for row in np.flatnonzero(~np.isfinite(values))[:1]:
        if not cells[row]:
            raise DataError(f"{place(row)}: the value is missing", hints=["fill it in, or delete the row"])
        if marks(cells[row]) and mark not in marks(cells[row]):
            raise DataError(
                f'{place(row)}: "{cells[row]}" is not a number where the decimal mark is "{mark}"'
            )
        raise DataError(
            f'{place(row)}: "{cells[row][:60]}" is not a finite number',
            hints=["if this row is the header, name its column with --column"]
            * (row < 20 and not marks(cells[row])),
        )
    return values
