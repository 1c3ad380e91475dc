"""Cuts a script into blocks and statements, so that each statement is parsed alone and on demand."""

from __future__ import annotations

import re
from typing import NamedTuple

from geomdsl.errors import ScriptError, Source, Span
from geomdsl.syntax.spelling import skeleton

MAX_CHARACTERS = 5_000_000
MAX_NESTING = 100

KEYWORDS = (
    "import manifold model coordinates indices constant scalar vector tensor metric connection let "
    "density point random assume require theorem refute show solve unsolvable"
).split()
LABELLED = ("theorem", "refute", "assume", "require", "solve", "unsolvable")

_EVENT = re.compile(r'"[^"\n]*"|[][(){}\n]')
_OPERATOR = r"[-+*/^=<>∝≤≥≔~∈]|:=|\\?\bpropto\b|\\(?:cdot|times|[lg]eq?|sim|coloneqq)\b"
_OPEN_END = re.compile(rf"(?:[:,]|{_OPERATOR}|\b(?:for|at|extends))$")
_CONTINUATION = re.compile(rf"\s*(?:{_OPERATOR}|(?:for|at|otherwise|extends)\b)")
_BRACE = re.compile(r"\s*\{")
_WORD = re.compile(r"\s*(\w*)")
_LABEL = re.compile(r"\w+\s+([\w'-]+)")
_SPACE = re.compile(r"\s*")
# A line that can only be a new statement, which shows that a bracket before it was left open.
_NEW_STATEMENT = re.compile(r"\s*(?:theorem|refute|show|assume|let|manifold|model)[ \t]+\w")


class Line(NamedTuple):
    """The text of one statement. `code` is its skeleton, and `keyword` its first word."""

    keyword: str
    code: str
    span: Span

    @property
    def label(self) -> Span | None:
        word = _LABEL.match(self.code) if self.keyword in LABELLED else None
        return Span(self.span.source, *(self.span.start + k for k in word.span(1))) if word else None


class Section(NamedTuple):
    """A line at the top level, with the statements of its block if it opens one."""

    head: Line
    body: list[Line] | None


def sections(source: Source) -> list[Section]:
    """Raises `ScriptError` at the first bracket that does not pair."""
    if len(source.text) > MAX_CHARACTERS:
        raise ScriptError(f"a script may have at most {MAX_CHARACTERS:,} characters", Span(source, 0, 1))
    return _Cutter(source).cut()


def whole_line(source: Source) -> Line:
    """All of a source as one line, for an expression given on the command line."""
    return Line("", skeleton(source.text), Span(source, 0, len(source.text)))


class _Cutter:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.code = skeleton(source.text) + "\n"
        self.result: list[Section] = []
        self.brackets: list[int] = []
        self.block: int | None = None  # the offset of the open block's brace
        self.start = 0

    def cut(self) -> list[Section]:
        settled = 0  # blank lines before this offset are known to lie inside a statement
        for event in _EVENT.finditer(self.code):
            character, offset = event[0], event.start()
            if character == "\n" and offset >= settled:
                settled = self._skip(offset)
                self._newline(offset, settled)
            elif character in ("(", "[", "{"):
                self._open(character, offset)
            elif character in (")", "]", "}"):
                self._close(character, offset)
        if self.brackets:
            raise self._unclosed(self.brackets[-1])
        if self.block is not None:
            raise self._unclosed(self.block)
        return self.result

    def _skip(self, offset: int) -> int:
        space = _SPACE.match(self.code, offset)
        assert space
        return space.end()

    def _keyword(self) -> str:
        word = _WORD.match(self.code, self.start)
        return word[1] if word else ""

    def _in_header(self) -> bool:
        return self.block is None and self._keyword() in ("manifold", "model")

    def _newline(self, offset: int, following: int) -> None:
        new_statement = following == len(self.code) or _NEW_STATEMENT.match(self.code, following)
        if self.brackets:
            if new_statement:
                raise self._unclosed(self.brackets[-1])
            return
        line = self.code[self.code.rfind("\n", 0, offset) + 1 : offset].rstrip()
        continued = (
            _OPEN_END.search(line[-12:])
            or _CONTINUATION.match(self.code, following)
            or (_BRACE.match(self.code, following) and self._in_header())
        )
        if new_statement or not continued:
            self._finish(offset)

    def _open(self, character: str, offset: int) -> None:
        if character == "{" and not self.brackets and self._keyword() in ("manifold", "model"):
            if self.block is not None:
                raise self._unclosed(self.block)
            self._finish(offset, body=[])
            self.block = offset
        elif len(self.brackets) == MAX_NESTING:
            raise ScriptError(f"brackets may nest at most {MAX_NESTING} deep", self._at(offset))
        else:
            self.brackets.append(offset)

    def _close(self, character: str, offset: int) -> None:
        if self.brackets:
            # `(` and `[` close each other, as in [γ, ∞); the parser checks the rest.
            if (self.code[self.brackets[-1]] == "{") != (character == "}"):
                raise self._unclosed(self.brackets[-1])
            self.brackets.pop()
        elif character == "}" and self.block is not None:
            self._finish(offset)
            self.block = None
        else:
            hints = ["a block opens with `manifold Name {` or `model Name {`"] if character == "}" else []
            raise ScriptError(f"`{character}` closes nothing", self._at(offset), hints)

    def _finish(self, end: int, body: list[Line] | None = None) -> None:
        code = self.code[self.start : end].strip()
        if code:
            first = self._skip(self.start)
            line = Line(self._keyword(), code, Span(self.source, first, first + len(code)))
            if self.block is None:
                self.result.append(Section(line, body))
            else:
                statements = self.result[-1].body
                assert statements is not None
                statements.append(line)
        self.start = end + 1

    def _at(self, offset: int) -> Span:
        return Span(self.source, offset, offset + 1)

    def _unclosed(self, offset: int) -> ScriptError:
        opener = self.code[offset]
        closer = ")]}"["([{".index(opener)]
        return ScriptError(f"`{opener}` is never closed", self._at(offset), [f"add the matching `{closer}`"])
