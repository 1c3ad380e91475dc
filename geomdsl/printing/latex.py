"""Formulas and plain text as LaTeX. Formulas need amsmath alone, and are read by MathJax and KaTeX too."""

from __future__ import annotations

import re
import unicodedata

from geomdsl.printing import boxes
from geomdsl.printing.boxes import Accented, Box, Fenced, Mark, Matrix, Quotient, Root, Row, Scripted
from geomdsl.syntax.spelling import SYMBOLS, superscript


def _table(words: str) -> dict[str, str]:
    return {word[0]: word[1:] for word in words.split()}


_MATHEMATICS = {
    **{symbol: f"\\{command}" for command, symbol in SYMBOLS.items()},
    # TeX has no commands for the Greek letters that look like Latin ones.
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", (f"\\mathrm{{{letter}}}" for letter in "ABEZHIKMNOPTXo"), strict=True)),
    **_table(r"ε\varepsilon ϵ\epsilon φ\varphi ϕ\phi ϑ\vartheta ς\varsigma µ\mu ℒ\mathcal{L} ℝ\mathbf{R}"),
    **_table(r"−- ·\cdot ×\times ≤\le ≥\ge ≠\ne ≈\approx ≡\equiv ∝\propto ∼\sim ∈\in …\dots ′\prime ±\pm"),
    **_table(r"→\to ←\gets ↦\mapsto ⇒\Rightarrow ⇔\Leftrightarrow ∫\int ∑\Sigma ∏\Pi √\surd ∘\circ ⊗\otimes"),
    **_table(r"⊂\subset ∪\cup ∩\cap ∀\forall ∃\exists ⊥\perp ‖\| ⟨\langle ⟩\rangle ≔:= ″\prime\prime"),
}
_SPECIAL = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **_table(r"\\textbackslash{} ^\textasciicircum{} ~\textasciitilde{} `\textasciigrave{} –-- —--- ’' ‘`"),
    **_table(
        r"""“`` ”'' "\textquotedbl{} <\textless{} >\textgreater{} [{[} ]{]} -{-} ½\textonehalf{} §\S{}"""
    ),
    **_table(r"ß\ss{} æ\ae{} Æ\AE{} œ\oe{} ø\o{} Ø\O{} ł\l{} Ł\L{} °\textdegree{}"),
}
# Each combining mark, with its command in text and in mathematics.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        zip(
            "`'^~=u.\"rHvc",
            "grave acute hat tilde bar breve dot ddot mathring ddot check underline".split(),
            strict=True,
        ),
        strict=True,
    )
)
_CLUSTER = re.compile("(?s).[\u0300-\u036f]*")
_UNBROKEN = re.compile(r"\S{24}(?=\S)")
_SPACES = {"thin": "\\,", "medium": "\\;", "wide": "\\quad "}


def _character(cluster: str) -> str:
    """One character with its accents. One that pdfTeX has no glyph for is given by its number."""
    base, *marks = list(cluster if cluster in _MATHEMATICS else unicodedata.normalize("NFD", cluster))
    known = all(mark in _ACCENTS for mark in marks)
    if base in _MATHEMATICS and known:
        code = _MATHEMATICS[base]
        for mark in marks:
            code = f"\\{_ACCENTS[mark][1]}{{{code}}}"
        return f"${code}$"
    if (base in _SPECIAL or " " <= base <= "~") and known:
        code = _SPECIAL.get(base, base)
        for mark in marks:
            code = f"\\{_ACCENTS[mark][0]}{{{code}}}"
        return code
    if superscript(cluster) != cluster:
        return f"$^{{{superscript(cluster)}}}$"
    if "₀" <= cluster <= "₉":
        return f"$_{unicodedata.digit(base)}$"
    return " " if base.isspace() else "".join(f"{{[}}U+{ord(part):04X}{{]}}" for part in cluster)


def text(words: str) -> str:
    """Text that stays text, whatever it holds."""
    return "".join(map(_character, _CLUSTER.findall(words)))


def paragraph(words: str) -> str:
    """The same, with places to end a line inside long words."""
    parts = _UNBROKEN.sub(lambda run: run[0] + "\n", re.sub(r"\s+", " ", words)).split("\n")
    return "\\allowbreak{}".join(map(text, parts))


def _symbols(characters: str) -> str:
    return "".join(
        _MATHEMATICS[c] + " " * _MATHEMATICS[c][-1].isalpha()
        if c in _MATHEMATICS
        else f"\\{c}"
        if c in "_{}"
        else c
        if c.isascii()
        else f"\\text{{{text(c)}}}"
        for c in characters
    )


def _mark(mark: Mark) -> str:
    match mark:
        case Mark("word", word):
            return f"\\mathrm{{{_symbols(word)}}}" if word else "{}"
        case Mark("text", words):
            return f"\\text{{{text(words)}}}"
        case Mark("space", size):
            return _SPACES[size]
        case Mark("binary", "^"):
            return " \\mathbin{\\hat{}} "
        case Mark("binary" | "relation", operator):
            return f" {_symbols(operator).rstrip()} "
    return _symbols(mark.text)


def _box(box: Box) -> str:
    match box:
        case Mark():
            return _mark(box)
        case Scripted(base, below, above):
            code = f"{{{formula(base)}}}" if isinstance(base[0], Scripted) else formula(base)
            return code + "".join(f"{m}{{{formula(row)}}}" for m, row in (("_", below), ("^", above)) if row)
        case Quotient(top, bottom):
            return f"\\frac{{{formula(top)}}}{{{formula(bottom)}}}"
        case Root(radicand):
            return f"\\sqrt{{{formula(radicand)}}}"
        case Accented(accent, base):
            return f"\\{accent}{{{formula(base)}}}"
        case Fenced(opener, inside, closer):
            left, right = ("\\left", "\\right") if boxes.is_tall(inside) or opener == "|" else ("", "")
            return f"{left}{_symbols(opener)}{formula(inside)}{right}{_symbols(closer)}"
        case Matrix(rows):
            lines = (" & ".join(f"{{{formula(cell)}}}" for cell in row) for row in rows)
            columns = "c" * len(rows[0])
            return f"\\left[\\begin{{array}}{{{columns}}}" + " \\\\ ".join(lines) + "\\end{array}\\right]"


def formula(row: Row) -> str:
    """For use in mathematics mode."""
    return re.sub(r"(?<=\w) +(?=[ _^)\],]|\\,|$)", "", "".join(map(_box, row))).strip()


def pieces(row: Row, least: float = 0) -> list[str]:
    """Formulas to be set side by side, between which a line may end."""
    return [
        "{}" * (piece[0][0] in ("binary", "relation")) + formula(piece) for piece in boxes.pieces(row, least)
    ]
