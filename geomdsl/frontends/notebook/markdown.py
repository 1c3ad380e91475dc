"""Results as Markdown with LaTeX, which every notebook viewer typesets, trusted or not."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from geomdsl.frontends.report.entries import Entry, Sentence
from geomdsl.printing import latex
from geomdsl.printing.boxes import WIDEST, Row

_MARKUP = re.compile(r"[][\\`*<>&$#|~]|(?<![^\W_])_|_(?![^\W_])")


def _text(words: str) -> str:
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", words)


def _formula(row: Row) -> str:
    """A line can end only between two formulas."""
    return " ".join(f"$\\displaystyle {piece}$" for piece in latex.pieces(row, WIDEST / 2))


def _sentence(parts: Sentence) -> str:
    return "".join(_text(part) if isinstance(part, str) else _formula(part) for part in parts)


def _paragraphs(item: Entry) -> Iterator[str]:
    if item.status != "shown":
        verdict = f"{'✓' if item.passes else '✗'} **{item.status}**"
        yield f"{verdict} {_text(item.label)} {_sentence(item.given)}".rstrip()
    yield from (_formula(row) for row in item.formulas)
    if item.details:
        yield "\n>\n".join(f"> {_sentence(detail)}" for detail in item.details)


def render(block: str, items: Iterable[Entry]) -> str:
    paragraphs = [paragraph for item in items for paragraph in _paragraphs(item)]
    return "\n\n".join([f"*In {_text(block)}*", *paragraphs]) if paragraphs else ""
