"""The comments of a script, which are its documentation."""

from __future__ import annotations

import re
from collections.abc import Iterable

from geomdsl.errors import Source, Span

# The first comments of a file are its header, unless they stand directly above a block.
_HEADER = re.compile(r"\s*(?:[ \t]*#.*\n)++(?![ \t]*(?:manifold|model)\b)")
_COMMENT = re.compile(r'"[^"\n]*"|#+(.*)')
_HEADING = re.compile(r" ?[A-Z][a-z]+: ")


def _paragraphs(lines: Iterable[str]) -> list[str]:
    """An empty line begins a paragraph, and so does a heading such as `Results:`."""
    found = [""]
    for line in (line.strip().lstrip("#") for line in lines):
        if not line or _HEADING.match(line):
            found.append("")
        found[-1] += f" {line}"
    return [" ".join(paragraph.split()) for paragraph in found if paragraph.strip()]


def header(source: Source) -> list[str]:
    found = _HEADER.match(source.text)
    return _paragraphs(found[0].split("\n")) if found else []


def above(span: Span) -> list[str]:
    """The paragraphs between a statement that begins its line and the code before it."""
    text, lines = span.source.text, []
    start = found.end() if (found := _HEADER.match(text)) else 0
    end = text.rfind("\n", 0, span.start)
    if text[end + 1 : span.start].strip():
        return []
    while end > start:
        before = text.rfind("\n", 0, end)
        line = text[before + 1 : end].strip()
        if line and not line.startswith("#"):
            break
        lines.append(line)
        end = before
    return _paragraphs(reversed(lines))


def beside(span: Span) -> str:
    """The comments on a statement's own lines."""
    text = span.source.text
    end = text.find("\n", span.end)
    found = _COMMENT.findall(text, span.start, len(text) if end < 0 else end)
    return " ".join(" ".join(found).split())


def without(span: Span) -> str:
    """A statement on one line, with no comments."""
    return " ".join(_COMMENT.sub(lambda m: m[0] if m[1] is None else "", span.text).split())


def opening(name: Span) -> Span:
    """From the start of a block's first line to its name."""
    return name._replace(start=name.source.text.rfind("\n", 0, name.start) + 1)
