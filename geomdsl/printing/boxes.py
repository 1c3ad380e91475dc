"""The layout of a formula, between its syntax tree and LaTeX or MathML."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

# The widest thing, in characters, that is kept in one piece. A line holds about twice as many.
WIDEST = 44


class Mark(NamedTuple):
    """A `letter` is italic and a `word` upright. A `sign` takes no space, unlike a `binary` operator."""

    kind: Literal["letter", "word", "number", "sign", "binary", "relation", "text", "space", "break"]
    text: str = ""


class Scripted(NamedTuple):
    base: Row
    below: Row
    above: Row


class Quotient(NamedTuple):
    top: Row
    bottom: Row


class Root(NamedTuple):
    radicand: Row


class Accented(NamedTuple):
    accent: str  # hat, bar or tilde
    base: Row


class Fenced(NamedTuple):
    opener: str
    inside: Row
    closer: str


class Matrix(NamedTuple):
    rows: tuple[tuple[Row, ...], ...]


Box = Mark | Scripted | Quotient | Root | Accented | Fenced | Matrix
Row = tuple[Box, ...]

THIN, MEDIUM, WIDE = Mark("space", "thin"), Mark("space", "medium"), Mark("space", "wide")
# Where a line may end.
BREAK = Mark("break")


def width(row: Row) -> float:
    """A rough measure, in characters."""
    return sum(map(_width, row))


def _width(box: Box) -> float:
    match box:
        case Mark("space"):
            return 0.3
        case Mark(kind, text):
            return len(text) + 1.5 * (kind in ("binary", "relation"))
        case Scripted(base, below, above):
            return width(base) + 0.75 * max(width(below), width(above))
        case Quotient(top, bottom):
            return max(width(top), width(bottom)) + 0.5
        case Root(inside) | Accented(_, inside) | Fenced(_, inside, _):
            return width(inside) + 2
        case Matrix(rows):
            return sum(max(map(width, column)) + 2 for column in zip(*rows, strict=True))


def is_tall(row: Row) -> bool:
    """Whether brackets around it must grow."""
    return any(
        isinstance(box, Quotient | Matrix)
        or (isinstance(box, Fenced) and is_tall(box.inside))
        or (isinstance(box, Root | Scripted) and is_tall(box[0]))
        for box in row
    )


def fenced(inside: Row, opener: str = "(", closer: str = ")") -> Row:
    """Around what is too wide, the brackets are marks of their own, so that a line can end between them."""
    if width(inside) > WIDEST:
        return (Mark("sign", opener), *inside, Mark("sign", closer))
    return (Fenced(opener, inside, closer),)


def scripted(base: Row, below: Row = (), above: Row = ()) -> Row:
    """The scripts go on the last box of a row."""
    if width(above) > WIDEST * 1.5:
        return (*(scripted(base, below) if below else base), Mark("binary", "^"), *fenced(above))
    return (*base[:-1], Scripted(base[-1:], below, above))


def quotient(top: Row, bottom: Row) -> Row:
    if max(width(top), width(bottom)) > WIDEST * 1.5:
        return (*fenced(top), Mark("binary", "/"), BREAK, *fenced(bottom))
    return (Quotient(top, bottom),)


def root(radicand: Row) -> Row:
    if width(radicand) > WIDEST * 1.5:
        return scripted(fenced(radicand), above=(Mark("number", "1/2"),))
    return (Root(radicand),)


def pieces(row: Row, least: float = 0) -> Iterator[Row]:
    """The parts between which a line may end: before an operator, and within a wide term.

    Each but the last is at `least` so wide.
    """
    piece: list[Box] = []
    used = 0.0
    for box in row:
        operator = isinstance(box, Mark) and box.kind in ("binary", "relation", "text")
        if (
            piece
            and used >= least
            and (operator or (box == BREAK and (used > WIDEST / 2 or piece[-1] == WIDE)))
        ):
            yield tuple(piece)
            piece, used = [], 0.0
        if box != BREAK:
            piece.append(box)
            used += _width(box)
    if piece:
        yield tuple(piece)
