"""Which declarations a statement rests on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from geomdsl.elaborate.declarations import Declared
from geomdsl.elaborate.names import Entry, Place
from geomdsl.elaborate.scope import Scope
from geomdsl.errors import Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical


def entry_in(word: str, place: Place) -> Entry | None:
    """The longest declared name with which a word such as `g_ij` begins."""
    while word and place.find(canonical(word)) is None:
        word = word.rpartition("_")[0]
    return place.find(canonical(word))


def _words(node: Any) -> Iterator[str]:
    """The names in a tree, but for its subscripts."""
    if isinstance(node, tree.Name):
        yield node.text
    elif isinstance(node, tuple) and not isinstance(node, Span) and getattr(node, "mark", None) != "_":
        for child in node:
            yield from _words(child)


def mentioned(scope: Scope, node: Any, place: Place, hidden: frozenset[str] = frozenset()) -> list[Declared]:
    """The declarations that a tree names, with a child's definition in place of its parent's name."""
    declared = scope.declaration_of
    entries = (entry_in(word, place) for word in _words(node) if canonical(word.split("_")[0]) not in hidden)
    return [declared[entry] for entry in dict.fromkeys(entries) if entry in declared]


def parts_of(scope: Scope, declared: Declared) -> list[Declared]:
    """The declarations that a definition names."""
    values = tuple(head.item.value for head in declared.heads)
    parameters = frozenset(canonical(name.text) for head in declared.heads for name in head.arguments or ())
    return mentioned(scope, values, declared.place, parameters)


def unfolded(scope: Scope, node: Any, place: Place) -> list[Declared]:
    """Every definition that a tree rests on, the nearest first."""
    found = mentioned(scope, node, place)
    for declared in found:
        found.extend(part for part in parts_of(scope, declared) if not any(part is one for one in found))
    return [declared for declared in found if declared.heads and declared.heads[0].item.value]
