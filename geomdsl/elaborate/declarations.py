"""Turns the statements that declare names into entries."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from geomdsl.core.expr import Block, range_of
from geomdsl.elaborate import charts, heads
from geomdsl.elaborate.definitions import entry_for
from geomdsl.elaborate.heads import Head
from geomdsl.elaborate.lookup import entry_named
from geomdsl.elaborate.modules import declared_twice
from geomdsl.elaborate.names import Entry, Level, Place
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical


class Declared(NamedTuple):
    """An entry with the heads that declare it; a chart has none."""

    entry: Entry
    heads: tuple[Head, ...]
    place: Place

    @property
    def key(self) -> str:
        return canonical(self.entry.name)


def declaration(node: tree.Declaration, place: Place, taken: Collection[str]) -> Iterator[Declared]:
    grouped: dict[str, list[Head]] = {}

    def is_index(stem: str, suffix: str) -> bool:
        entry = place.find(suffix)
        continues = stem in grouped and entry is not None and isinstance(entry.pick, Block)
        return node.kind not in ("constant", "point") and (suffix in place.level.letters or continues)

    for item in node.items:
        head = heads.decode(item, {*taken, *grouped}, is_index)
        group = grouped.setdefault(head.key, [])
        if group and not all(other.scripts and other.item.value for other in (group[0], head)):
            raise declared_twice(f"`{head.name.text}`", group[0].name.span, head.name.span)
        group.append(head)
    # A range may name what the same statement has declared before it, as in `constant a, b > a`.
    earlier: dict[str, Entry] = {}
    for key, group in grouped.items():
        here = place._replace(local={**place.local, **earlier})
        entry = (
            charts.point_entry(group[0], here) if node.kind == "point" else entry_for(node.kind, group, here)
        )
        earlier[key] = entry
        yield Declared(entry, tuple(group), here)


def chart(node: tree.Coordinates, place: Place, span: Span) -> Iterator[Declared]:
    assert node.chart

    def is_index(_stem: str, suffix: str) -> bool:
        return suffix in place.level.letters

    decoded = [heads.decode(item, (), is_index) for item in node.items]
    if place.level.space.kind == "model" and len(decoded) == len(place.geometry.blocks):
        # `x_m` is a name unless its formula has that index.
        for k, head in enumerate(decoded):
            if head.scripts and not _mentions_index(head):
                decoded[k] = heads.decode(head.item, (), heads.never)
    entries = charts.chart_entries(node.chart, decoded, place, span)
    yield Declared(next(entries), (), place)
    for entry, head in zip(entries, decoded, strict=True):
        yield Declared(entry, (head,), place)


def _mentions_index(head: Head) -> bool:
    return head.item.value is not None and head.scripts[0].span.text in head.item.value.span.text


def randoms(node: tree.Random, place: Place) -> Iterator[Declared]:
    for variable, law in node.draws:
        item = tree.Item(tree.Chain((variable,), (), variable.span), None, None, variable.span)
        head = heads.decode(item, (), lambda _stem, suffix: suffix in place.level.letters)
        yield Declared(charts.random_entry(head, law, place), (head,), place)


def letters(node: tree.Indices, place: Place, spans: dict[str, Span]) -> None:
    """Adds index letters to the level. `spans` has those that it has declared so far."""
    level: Level = place.level
    blocks: set[Block] = set()
    for name in node.over:
        entry = entry_named(name, place)
        if entry is None or entry.pick is None:
            raise ScriptError(f"`{name.text}` is not a coordinate", name.span)
        blocks.update(range_of(entry.pick))
    for letter in node.letters:
        key = canonical(letter.text)
        if "_" in key or not key[0].isalpha():
            raise ScriptError(f"`{letter.text}` cannot be an index letter", letter.span)
        if key in spans:
            raise declared_twice(f"the index {letter.text}", spans[key], letter.span)
        spans[key] = letter.span
        level.letters[key] = level.own_letters[key] = tuple(b for b in place.geometry.blocks if b in blocks)
