"""What is in view at a place in a text that is being typed, and so may not parse."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from geomdsl.checking.session import Session
from geomdsl.elaborate import heads
from geomdsl.elaborate.calls import FUNCTION_NAMES
from geomdsl.elaborate.dependencies import entry_in
from geomdsl.elaborate.modules import CLAIMS, Loader, Module, Space
from geomdsl.elaborate.names import Entry, Place
from geomdsl.errors import GeomError, Source, Span
from geomdsl.frontends import comments
from geomdsl.resources import library_files
from geomdsl.syntax import tree
from geomdsl.syntax.layout import KEYWORDS, Line, sections
from geomdsl.syntax.parser import parse
from geomdsl.syntax.spelling import SYMBOLS, canonical, skeleton

_WORD = re.compile(r"[∂∇]|\\?[^\W\d_][\w']*")
_IN_SCRIPT = re.compile(r"[_^](?:\{[^{}]*)?$")
_TYPED = re.compile(r"\\[a-zA-Z]*$|[^\W\d_][\w']*$|$")
_COMMANDS = SYMBOLS | {"propto": "∝", "le": "≤", "ge": "≥", "in": "∈", "cdot": "·", "sqrt": "√"}
_IMPLIED = {
    "ℓ": "The logarithm of the density.",
    "ψ": "Minus the terms of the expanded ℓ that are free of the observations.",
    "log_mass": "The logarithm of the integral of the density as written.",
    "E": "`E[…]` is the mean under the density.",
    "π": "The constant 3.14…",
    "∂": "The partial derivative of the next factor.",
    "∇": "The covariant derivative of the next factor: Levi-Civita's, or with `∇[D]` that of D.",
    "δ": "Kronecker's delta.",
}


class Meaning(NamedTuple):
    """`word` is what was asked about, and `target` where it is declared."""

    word: Span
    target: Span | None
    code: str
    remarks: list[str]


class Suggestion(NamedTuple):
    """`label` is matched against what has been typed, which `text` replaces."""

    label: str
    text: str
    kind: str


def _parses(line: Line) -> bool:
    with contextlib.suppress(GeomError):
        return not isinstance(parse(line), tree.Import | tree.Header)
    return False


def _mended(source: Source, offset: int) -> Iterator[Source]:
    """The text; without the line that is being typed; and then with its block closed there."""
    text = source.text
    start, end = text.rfind("\n", 0, offset) + 1, (text + "\n").find("\n", offset)
    head = text[:start] + " " * (end - start)
    return (source._replace(text=mended) for mended in (text, head + text[end:], head + "\n}", head))


def _thinned(lines: list[Line], position: int) -> Iterator[list[Line]]:
    """Ever fewer declarations, until a scope can be made. A `show` keeps the place of one left out."""

    def sound(line: Line) -> Line:
        return line if line.keyword in CLAIMS or _parses(line) else line._replace(keyword="show")

    yield [sound(line) if k == position else line for k, line in enumerate(lines)]
    yield (lines := list(map(sound, lines)))
    yield lines[:position]
    yield []


class View:
    def __init__(self, source: Source, offset: int) -> None:
        self._source, self._offset = source, offset
        self._module, self._place = Module(source, None), None
        self._line: Line | None = None
        for mended in _mended(source, offset):
            with contextlib.suppress(GeomError):
                sections(mended)
                self._module = Loader().load(mended)
                break
        if spaces := [space for space in self._module.spaces.values() if space.span.end < offset]:
            self._place = self._enter(spaces[-1])

    def _enter(self, space: Space) -> Place | None:
        later = (k for k, line in enumerate(space.lines) if line.span.end >= self._offset)
        position = next(later, len(space.lines))
        if position < len(space.lines) and space.lines[position].span.start <= self._offset:
            self._line = space.lines[position]
        header = tree.Header("manifold", tree.Name(space.span), ())
        for lines in _thinned(space.lines, position):
            with contextlib.suppress(GeomError):
                return Place(Session(Space(header, lines, space.parents)).scope.level, position)
        return None

    def meaning(self) -> Meaning | None:
        start = self._source.text.rfind("\n", 0, self._offset) + 1
        code = skeleton(self._source.text[start:].partition("\n")[0])
        under = [word for word in _WORD.finditer(code) if word.start() <= self._offset - start <= word.end()]
        if not under:
            return None
        word, before = Span(self._source, *(start + k for k in under[-1].span())), code[: under[-1].start()]
        if before.split()[:1] == ["import"]:
            return self._file(word)
        if before.split()[:1] in (["manifold"], ["model"]) and "{" not in before:
            return self._block(word)
        label = self._line and self._line.label
        if self._place is None or (label and word.start <= label.start):
            return None
        key = canonical(word.text)
        entry = self._place.find(key)
        if _IN_SCRIPT.search(before) and not (entry and entry.pick) and (over := self._place.letter(key)):
            return Meaning(
                word, None, f"indices {word.text} over {', '.join(block.name for block in over)}", []
            )
        return self._local(word) or self._name(word, self._place)

    def _file(self, word: Span) -> Meaning | None:
        for module in self._module.imports:
            if module.path and module.path.stem == word.text:
                return Meaning(
                    word, Span(module.source, 0, 0), f"import {word.text}", comments.header(module.source)
                )
        return None

    def _block(self, word: Span) -> Meaning | None:
        with contextlib.suppress(GeomError):
            space = self._module.space(word.text)
            return Meaning(word, space.span, heading(space), comments.above(comments.opening(space.span)))
        return None

    def _local(self, word: Span) -> Meaning | None:
        """What a claim declares after `for`, or a definition's argument."""
        node = parse(self._line) if self._line and _parses(self._line) else None
        key = canonical(word.text).split("_")[0]
        for local in node.locals if isinstance(node, tree.Claim) else ():
            for item in local.items:
                for name in heads.names([item]):
                    if canonical(name.text).split("_")[0] == key:
                        return Meaning(word, name.span, f"{local.kind} {item.span.text}", [])
        for item in node.items if isinstance(node, tree.Declaration) else ():
            groups = (
                f.atom for f in item.chain.sides[0].factors if item.value and isinstance(f.atom, tree.Group)
            )
            for argument in (chain.span for group in groups for chain in group.items):
                if canonical(argument.text) == key:
                    return Meaning(word, argument, item.chain.span.text, [f"{argument.text} is an argument."])
        return None

    def _name(self, word: Span, place: Place) -> Meaning | None:
        declaring = place.level.own.get(canonical(word.text))
        own = declaring if declaring and declaring.span and declaring.span.start == word.start else None
        entry: Entry | None = (
            own
            or entry_in(word.text, place)
            or entry_in(word.text, place._replace(position=place.position + 1))
        )
        if entry is None or entry.span is None:
            return (
                Meaning(word, None, entry.name, [_IMPLIED[entry.name]])
                if entry and entry.name in _IMPLIED
                else None
            )
        for space in (place.level.space, *place.level.space.ancestors):
            for span in (line.span for line in space.lines):
                if span.start <= entry.span.start < span.end and span.source == entry.span.source:
                    origin = f"Declared in {space.name} ({Path(span.source.name).name}, line {span.line})."
                    return Meaning(word, entry.span, span.text, [*comments.above(span), origin])
        return None

    def suggestions(self) -> tuple[int, list[Suggestion]]:
        """Where the word that is being typed starts, and what may replace it."""
        text = self._source.text
        before = text[text.rfind("\n", 0, self._offset) + 1 : self._offset]
        typed = _TYPED.search(before)
        assert typed
        start, words = self._offset - len(typed[0]), before[: typed.start()].split()
        if typed[0].startswith("\\"):
            return start, [Suggestion(f"\\{name}", symbol, "symbol") for name, symbol in _COMMANDS.items()]
        if "#" in before:
            found = {}
        elif words[:1] == ["import"]:
            own = Path(self._source.name)
            beside = (path.stem for path in own.parent.glob("*.geo") if path != own)
            found = dict.fromkeys([*beside, *library_files()], "file")
        elif "extends" in words and "{" not in before:
            found = {
                space.name: space.kind
                for module in self._module.closure()
                for space in module.spaces.values()
            }
        elif not words and not (self._line and self._line.span.start < start):
            found = dict.fromkeys(KEYWORDS, "keyword")
        else:
            found = dict.fromkeys(FUNCTION_NAMES, "function")
            found |= {entry.name: entry.kind for entry in (self._place.visible() if self._place else ())}
        return start, [Suggestion(name, name, kind) for name, kind in found.items()]


def heading(space: Space) -> str:
    parents = ", ".join(parent.name for parent in space.parents)
    return f"{space.kind} {space.name}{f' extends {parents}' if parents else ''}"
