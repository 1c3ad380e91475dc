"""The many ways to type one thing: Unicode, ASCII, LaTeX and text pasted from a PDF."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu "
    "xi omicron pi rho sigma tau upsilon phi chi psi omega"
).split()

# The ASCII name of each symbol, which is its LaTeX command too.
SYMBOLS: dict[str, str] = {
    **dict(zip(_GREEK, "αβγδεζηθικλμνξοπρστυφχψω", strict=True)),
    **dict(zip(map(str.capitalize, _GREEK), "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", strict=True)),
    "partial": "∂",
    "nabla": "∇",
    "ell": "ℓ",
    "infty": "∞",
}
_ALIASES = {"inf": "∞", "varepsilon": "ε", "vartheta": "θ", "varphi": "φ", "varrho": "ρ", "√": "sqrt"}
_WORDS = SYMBOLS | _ALIASES

_LETTERS = str.maketrans("ϑϕϵϱϰµ∆\u2126ℎ′’ʹ₀₁₂₃₄₅₆₇₈₉", "θφερκμΔΩh'''0123456789")
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺"
_SUPERSCRIPT_VALUES = str.maketrans(_SUPERSCRIPTS, "0123456789-+")
_PUNCTUATION = {
    **dict.fromkeys("−–‐‑", "-"),
    **dict.fromkeys("×·⋅∗∙", "*"),
    **dict.fromkeys("∕⁄÷", "/"),
    **dict.fromkeys("\u200b\u2060\u2061\u2062\ufeff", " "),
    **dict.fromkeys(_SUPERSCRIPTS, "`"),
    "∼": "~",
    "⩽": "≤",
    "⩾": "≥",
    "ˆ": "^",
    "⋯": "…",
    "`": "\0",
    "″": "'",
}
_DECORATION = re.compile(
    r'"[^"\n]*"|#[^\n]*|\\(?:left|right|[bB]igg?[lr]?|q?quad)(?![a-zA-Z])|\\[,;:! ]|\\(?=[{}])'
)
_UNUSUAL = re.compile(r"[^\x00-\x5f\x61-\x7f]")
_SEGMENT = re.compile(r"\\?([a-zA-Z]+|√)(?=[0-9']*$)")


@cache
def _plain(character: str) -> str:
    """A letter without its font. NFKC on all text would turn x² into x2 and ℓ into l."""
    if "\U0001d400" <= character <= "\U0001d7ff" or "ﬀ" <= character <= "ﬄ":
        character = unicodedata.normalize("NFKC", character)
    return character.replace("″", "''").translate(_LETTERS)


@cache
def _lexed(character: str) -> str:
    if unicodedata.combining(character):
        return "'"
    return _PUNCTUATION.get(character) or _plain(character)[0]


def skeleton(text: str) -> str:
    """What the lexer reads: `text` at the same offsets, without comments or look-alike characters."""
    blanked = _DECORATION.sub(lambda m: m[0] if m[0][0] == '"' else " " * len(m[0]), text)
    return _UNUSUAL.sub(lambda m: _lexed(m[0]), blanked)


def superscript(text: str) -> str:
    return text.translate(_SUPERSCRIPT_VALUES)


@cache
def unadorned(name: str) -> str:
    """A name without fonts and backslashes. Functions go by this, so that `Gamma` is not `Γ`."""
    return unicodedata.normalize("NFC", "".join(map(_plain, name))).replace("\\", "").replace("√", "sqrt")


@cache
def canonical(name: str) -> str:
    """The one spelling of a name: `theta`, `\\theta` and `θ` give `θ`, and `chi1_max` gives `χ1_max`."""
    parts = unadorned(name).split("_")
    return "_".join(
        _WORDS.get(word[1], word[1]) + part[word.end() :] if (word := _SEGMENT.match(part)) else part
        for part in parts
    )
