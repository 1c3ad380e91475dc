"""Syntax errors in the user's terms, and suggestions for misspelt words."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

from geomdsl.errors import ScriptError, Span
from geomdsl.syntax.layout import KEYWORDS, Line

_FORMS = {
    "import": "import otef",
    "manifold": "manifold Name extends Parent { … }",
    "model": "model Name extends Parent { … }",
    "coordinates": "coordinates μ, σ > 0",
    "indices": "indices i j k over θ",
    "let": "let name := …",
    "density": "density ∝ … for x in [γ, ∞)",
    "random": "random u^i ~ normal(g^{ij})",
    "show": "show … at μ = 0",
    "solve": "solve name for scalar p > 0: … = 0",
    "unsolvable": "unsolvable name for scalar p > 0: … = 0",
    **{kind: f"{kind} name: … = …" for kind in ("theorem", "refute", "assume", "require")},
}
_HINTS = {
    "|": "write `abs(…)`",
    ";": "put each statement on a line of its own",
    "%": "a comment starts with `#`",
    "$": "leave out LaTeX's dollar signs",
    "≠": "state the equation with `refute`",
    "!": "to deny an equation, state it with `refute`; after a factorial, leave a space before `=`",
    "'": "a prime is part of a name; a derivative is `∂_x f`",
    "=": "an equation has a single `=`",
}


def suggest(word: str, candidates: Iterable[str]) -> list[str]:
    """A hint naming the nearest candidates, if any is near."""
    from difflib import get_close_matches

    known = sorted(set(candidates))
    near = [name for name in known if name.lower() == word.lower() or sorted(name) == sorted(word)]
    near = list(dict.fromkeys([*near, *get_close_matches(word, known, n=2, cutoff=0.7)]))[:2]
    return [f"did you mean {' or '.join(f'`{name}`' for name in near)}?"] if near else []


def complaint(line: Line, offset: int | None, token: str | None) -> ScriptError:
    """The parser stopped at `offset`, or with None at the end. `token` is what it read there, if anything."""
    source, origin = line.span.source, line.span.start
    hints = [f"the form is `{_FORMS[line.keyword]}`"] if line.keyword in _FORMS else []
    if offset is None:
        end = line.span.end
        return ScriptError("the statement ends too soon", Span(source, max(origin, end - 1), end), hints)
    start = origin + offset
    if start == origin and line.keyword:
        span = Span(source, start, start + len(line.keyword))
        hints = suggest(line.keyword, KEYWORDS) or [
            "to continue a statement, end the line before with an operator or begin this one with one"
        ]
        return ScriptError(f"a statement cannot begin with `{span.text}`", span, hints)
    span = Span(source, start, start + (len(token) if token else 1))
    if token is None and not span.text.isascii() or not span.text.isprintable():
        character = span.text[:1] or " "
        described = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
        return ScriptError(f"unexpected character {described}", span, _hint(character))
    return ScriptError(f"unexpected `{span.text}`", span, _hint(span.text) or hints)


def _hint(text: str) -> list[str]:
    return [_HINTS[text]] if text in _HINTS else []
