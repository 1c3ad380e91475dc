"""Finding the table in a CSV file: its separator, its header, and the title above that."""

from __future__ import annotations

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

from geomdsl.errors import DataError, UsageError
from geomdsl.inference.cells import marks

_HEAD = 200
_END = "\x1e"
_VALUE_LIKE = re.compile(
    r"^(n\.?/?a\.?|nan|null|none|missing|unknown|[-+]?inf(inity)?|\W+|#\S+[!?A])$|(^|\s)\W?\d", re.IGNORECASE
)
_SUMMARY = re.compile(
    r"(grand |sub-?)?totals?|sum(me|a)?|mean|average|median|gesamt|totale?|insgesamt", re.IGNORECASE
)

# The cells of each column, and the line of each row.
Body = tuple[list[list[str]], Sequence[int]]


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Sheet(NamedTuple):
    """The cells of each column, the line of each row, and remarks on what else the file held."""

    names: list[str]
    columns: list[list[str]]
    lines: Sequence[int]
    separator: str
    notes: list[str]


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(text: str, separator: str, path: Path, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line on which it begins."""
    reader, line = _reader(io.StringIO(text), separator, strict), 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise DataError(
                f"{path}, row {line}: {error}", hints=["look for a stray quotation mark"]
            ) from error


def _head(text: str, separator: str, path: Path) -> list[Row]:
    return [Row(*row) for row in islice(_rows(text[: 1 << 18], separator, path, False), _HEAD)]


def _is_data(row: Row) -> bool:
    return any(map(marks, row.cells))


def _separator(text: str, path: Path, decimal: str | None) -> str:
    """The first that splits most rows of numbers. One column gets the tab, which it does not use."""
    for separator in "\t;|,":
        head = _head(text, separator, path)
        body = [row for row in head if _is_data(row)]
        if 2 * sum(len(row.cells) > 1 for row in body) <= len(body):
            continue
        if separator == ",":
            # Under a header of one name, 1,5 is one number.
            whole = _head(text, "\t", path)
            above = [row for row in head if row.line < body[0].line]
            if (above[-1].filled == len(above[-1].cells) == 1 if above else decimal) and all(
                map(_is_data, (row for row in whole if body[0].line <= row.line <= body[len(body) // 2].line))
            ):
                break
        return separator
    return "\t"


def _header(head: Sequence[Row], wanted: Sequence[str], path: Path) -> tuple[Row | None, int]:
    """The row of names, if there is one, and the line on which the data begin."""
    for row in head:
        names = {cell.casefold() for cell in row.cells}
        if wanted and all(name.casefold() in names for name in wanted):
            return row, row.line + 1
    widths = Counter(row.filled for row in reversed(head) if _is_data(row) or row is head[-1])
    ((width, _),) = widths.most_common(1)
    first = next((row for row in head if _is_data(row) and len(row.cells) >= width), head[-1])
    above = [row for row in head if row.line < first.line or (row is first and not _is_data(row))]
    # A column of row numbers often has no name.
    full = [row for row in above if row.filled + (row.cells[0] == "" and row.filled > 0) >= width]
    if not full:
        for row in above:
            if row.filled > 1 or (len(row.cells) >= width and _VALUE_LIKE.match(max(row.cells))):
                raise DataError(
                    f"{path}, row {row.line}: this is neither a title nor a name for every column",
                    hints=["name the column to read with --column"],
                )
        return None, first.line
    header = full[0]
    for row in full[1:]:
        title = any(" " in cell or ":" in cell for cell in header.cells)
        apart = width == 1 or row.line > max(r.line for r in above if r.line < row.line) + 1
        if title and apart and not any(_VALUE_LIKE.search(cell) for cell in row.cells):
            header = row
    if header is head[0] and all(_VALUE_LIKE.match(cell) for cell in header.cells):
        return None, header.line
    return header, header.line + 1


def _text(path: Path, encoding: str) -> str:
    try:
        return path.read_text(encoding=encoding).removeprefix("\ufeff")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        hint = "save it as CSV in UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        raise DataError(f"{path} is not {encoding} text", hints=[hint]) from error
    except LookupError as error:
        raise UsageError(f"there is no encoding {encoding}") from error


def _regular_body(text: str, separator: str, start: int, width: int) -> Body | None:
    """What `_body` gives, with no Python loop over the rows, if each line from `start` on is one full row.

    The lines are read as one row, with a cell that marks the end of each.
    """
    body = text.split("\n", start - 1)[-1].rstrip("\n") + "\n"
    count, marked = body.count("\n"), body.replace("\n", separator + _END + separator)
    try:
        (cells,) = _reader([marked], separator, True)
    except csv.Error:
        return None
    if _END in body or len(cells) != count * (width + 1) + 1 or set(cells[width :: width + 1]) != {_END}:
        return None
    columns = [list(map(str.strip, cells[k : -1 : width + 1])) for k in range(width)]
    return (columns, range(start, start + count)) if any(map(all, columns)) else None


def _body(text: str, separator: str, start: int, width: int, path: Path) -> Body:
    columns: list[list[str]] = [[] for _ in range(width)]
    lines = array("q")
    for line, cells in _rows(text, separator, path, True):
        if line < start:
            continue
        if any(cells[width:]):
            raise DataError(
                f"{path}, row {line}: there are {len(cells)} cells, but only {width} columns",
                hints=[f"put quotation marks around a value that contains {separator!r}"],
            )
        lines.append(line)
        for column, cell in zip(columns, chain(cells, repeat("")), strict=False):
            column.append(cell)
    if not lines:
        raise DataError(f"{path} has no rows of data")
    # In one column, "" is how programs write a missing value, as distinct from a blank row.
    for empty in re.finditer(r'^""$', text if width == 1 else "", re.MULTILINE):
        if (line := text.count("\n", 0, empty.start()) + 1) >= start:
            raise DataError(
                f"{path}, row {line}: the value is missing", hints=["fill it in, or delete the row"]
            )
    return columns, lines


def _refuse_totals(columns: Sequence[list[str]], lines: Sequence[int], path: Path) -> None:
    for column in columns:
        for row in range(max(len(lines) - 3, 1), len(lines)):
            if _SUMMARY.fullmatch(column[row].rstrip(":")) and column.count(column[row]) == 1:
                raise DataError(
                    f'{path}, row {lines[row]}: "{column[row]}" looks like a summary, and not like data',
                    hints=["delete that row"],
                )


def read_sheet(path: Path, wanted: Sequence[str], decimal: str | None, encoding: str) -> Sheet:
    """`wanted` are names that the header is likely to have."""
    text = _text(path, encoding)
    declared = re.match(r"sep=([^\w\s\"]|\t)\n", text)
    if declared:
        text = text[declared.end() - 1 :]
    separator = declared[1] if declared else _separator(text, path, decimal)
    head = _head(text, separator, path)
    if not head:
        raise DataError(f"{path} is empty")
    header, start = _header(head, wanted, path)
    notes = [
        f'row {row.line} was read as a title: "{max(row.cells, key=len)[:60]}"'
        for row in head
        if row.line < (header.line if header else start)
    ]
    width = len(header.cells) if header else len(next(row for row in head if row.line >= start).cells)
    names = [(header.cells[k] if header else "") or f"V{k + 1}" for k in range(width)]
    if header is None:
        notes.append(f"there is no header, so row {start} is data")
    # A quoted name that runs over two lines would put its second half at `start`.
    regular = any(row.line == start for row in head) and _regular_body(text, separator, start, width)
    columns, lines = regular or _body(text, separator, start, width, path)
    _refuse_totals(columns, lines, path)
    if others := lines[-1] - start + 1 - len(lines):
        first = next(line for line, kept in enumerate(lines, start) if line != kept)
        broken = any("\n" in "".join(column) for column in columns)
        what = "blank, or part of a quoted cell" if broken else "blank"
        notes.append(f"row {first} is {what}" + f", and so are {others - 1} more" * (others > 1))
    return Sheet(names, columns, lines, separator, notes)
