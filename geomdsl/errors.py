"""Places in a script, and the family of exceptions that users see."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple


class Source(NamedTuple):
    """A script: the name under which it is reported, and its text."""

    name: str
    text: str


@lru_cache(maxsize=16)
def line_starts(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n")[:-1])]


class Span(NamedTuple):
    """The characters `start:end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return bisect_right(line_starts(self.source.text), self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    def to(self, other: Span) -> Span:
        return Span(self.source, self.start, other.end)

    def __repr__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


class GeomError(Exception):
    """Something that the user can put right. `span` is its place, if it has one in a script."""

    def __init__(self, message: str, span: Span | None = None, hints: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.hints = list(hints)

    @property
    def file(self) -> str | None:
        return self.span.source.name if self.span else None

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None

    @property
    def column(self) -> int | None:
        return self.span.column if self.span else None

    def to_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("file", "line", "column", "message", "hints")}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message, self.span, self.hints)

    def __str__(self) -> str:
        """The message, the underlined source and the hints."""
        if self.span is None:
            lines = [f"error: {self.message}"]
        else:
            lines = [f"{self.span!r}: error: {self.message}", *_underline(self.span)]
        return "\n".join([*lines, *(f"  hint: {hint}" for hint in self.hints)])


class ScriptError(GeomError):
    """A mistake in a .geo script."""


class LimitError(ScriptError):
    """A definition that unfolds past a stated limit."""


class DataError(GeomError):
    """A mistake in the data, or data on which the question has no answer."""


class UsageError(GeomError):
    """A mistake in a command or a call."""


class UndecidedWarning(UserWarning):
    """A condition on a model's declarations that was neither proved nor refuted."""


def _underline(span: Span, reach: int = 100) -> list[str]:
    text = span.source.text
    first = max(span.start - span.column + 1, span.start - reach)
    line = text[first : span.start + reach].split("\n", 1)[0]
    line = "".join(character if character.isprintable() else " " for character in line)
    width = max(1, min(span.end - span.start, first + len(line) - span.start))
    gutter = f"{span.line:>4} | "
    return [gutter + line, " " * (len(gutter) - 2) + "| " + " " * (span.start - first) + "^" * width]
