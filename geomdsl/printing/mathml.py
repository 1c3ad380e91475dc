"""Formulas as MathML Core, which browsers set with no script and no network."""

from __future__ import annotations

from html import escape

from geomdsl.printing import boxes
from geomdsl.printing.boxes import Accented, Box, Fenced, Mark, Matrix, Quotient, Root, Row, Scripted

_ACCENTS = {"hat": "^", "bar": "¯", "tilde": "~"}
_SPACES = {"thin": "0.17em", "medium": "0.28em", "wide": "1em"}


def _mark(mark: Mark) -> str:
    kind, text = mark.kind, escape(mark.text)
    match kind:
        case "letter":
            return f'<mi mathvariant="normal">{text}</mi>' if "Α" <= text <= "Ω" else f"<mi>{text}</mi>"
        case "word":
            return f'<mi mathvariant="normal">{text}</mi>'
        case "number":
            return f"<mn>{text}</mn>"
        case "sign":
            return f'<mo lspace="0" rspace="0" stretchy="false">{text}</mo>'
        case "binary" | "relation":
            return f'<mo form="infix">{text}</mo>'
        case "text":
            return f"<mtext>{text.replace(' ', '&nbsp;')}</mtext>"
        case "space":
            return f'<mspace width="{_SPACES[text]}"></mspace>'
        case "break":
            return ""


def _box(box: Box) -> str:
    match box:
        case Mark():
            return _mark(box)
        case Scripted(base, below, above) if set(above) == {Mark("sign", "′")}:  # the glyph is raised already
            return _row((Scripted(base, below, ()), *above) if below else (*base, *above))
        case Scripted(base, below, above):
            tag = "msubsup" if below and above else "msub" if below else "msup"
            scripts = "".join(_row(tuple(map(_tight, row))) for row in (below, above) if row)
            return f"<{tag}>{_row(base)}{scripts}</{tag}>"
        case Quotient(top, bottom):
            return f"<mfrac>{_row(top)}{_row(bottom)}</mfrac>"
        case Root(radicand):
            return f"<msqrt>{_row(radicand)}</msqrt>"
        case Accented(accent, base):
            return f'<mover accent="true">{_row(base)}<mo stretchy="false">{_ACCENTS[accent]}</mo></mover>'
        case Fenced(opener, inside, closer):
            grows = "" if boxes.is_tall(inside) else ' stretchy="false"'
            return f"<mrow><mo{grows}>{opener}</mo>{_row(inside)}<mo{grows}>{closer}</mo></mrow>"
        case Matrix(rows):
            lines = ("".join(f"<mtd>{_row(cell)}</mtd>" for cell in row) for row in rows)
            table = "".join(f"<mtr>{line}</mtr>" for line in lines)
            return f"<mrow><mo>[</mo><mtable>{table}</mtable><mo>]</mo></mrow>"


def _tight(box: Box) -> Box:
    """In a script, an operator takes no space."""
    return Mark("sign", box.text) if isinstance(box, Mark) and box.kind == "binary" else box


def _row(row: Row) -> str:
    inside = "".join(map(_box, row))
    return inside if len(row) == 1 and inside else f"<mrow>{inside}</mrow>"


def formula(row: Row) -> str:
    """One `math` element for each piece, since a browser ends a line only between them."""
    return "<wbr>".join(
        f'<math displaystyle="true">{"".join(map(_box, piece))}</math>' for piece in boxes.pieces(row)
    )
