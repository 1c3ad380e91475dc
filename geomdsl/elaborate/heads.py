"""The left side of a declaration: its name, indices, arguments and bounds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from geomdsl.elaborate.cursor import sides
from geomdsl.elaborate.indices import suffix_script
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical

_RESERVED = ("∂", "∇", "∞", "for", "at", "symmetric", "antisymmetric", "otherwise")


class Limit(NamedTuple):
    node: tree.Sum
    lower: bool
    strict: bool


class Head(NamedTuple):
    """`arguments` are a definition's parameters, or what an arbitrary object depends on."""

    name: tree.Name
    scripts: tuple[tree.Script, ...]
    arguments: tuple[tree.Name, ...] | None
    limits: tuple[Limit, ...]
    item: tree.Item

    @property
    def key(self) -> str:
        return canonical(self.name.text)

    @property
    def span(self) -> Span:
        return self.item.span


def _is_head(node: tree.Sum) -> bool:
    factors = node.factors
    if not factors or not isinstance(factors[0].atom, tree.Name) or canonical(factors[0].atom.text) == "∞":
        return False
    return len(factors) == 1 or (
        len(factors) == 2 and isinstance(factors[1].atom, tree.Group) and not factors[1].joint
    )


def _subject(chain: tree.Chain, taken: Collection[str]) -> int:
    """Which side of `0 < p < 1`, `σ > 0` or `a < b` is being declared."""
    if len(chain.sides) != 2:
        return len(chain.sides) // 2
    left, right = chain.sides
    known = isinstance(left.atom, tree.Name) and canonical(left.atom.text) in taken
    return int(_is_head(right) and (known or not _is_head(left)))


def names(items: Iterable[tree.Item]) -> list[tree.Name]:
    """What some items declare, as far as can be told with no scope. A name may end in an index."""
    subjects = (item.chain.sides[_subject(item.chain, ())] for item in items)
    return [atom for side in subjects if side.factors and isinstance(atom := side.factors[0].atom, tree.Name)]


def _limits(chain: tree.Chain, subject: int) -> tuple[Limit, ...]:
    if "=" in chain.relations:
        raise ScriptError("a definition is written with `:=`", chain.span, ["replace `=` by `:=`"])
    if "∝" in chain.relations or len(chain.sides) > 3 or len({r[0] for r in chain.relations}) > 1:
        raise ScriptError("a range is written as in `σ > 0` or `0 < p < 1`", chain.span)
    return tuple(
        Limit(chain.sides[k + (k >= subject)], (relation[0] == "<") == (k < subject), len(relation) == 1)
        for k, relation in enumerate(chain.relations)
    )


def decode(item: tree.Item, taken: Collection[str], is_index: Callable[[str, str], bool]) -> Head:
    """`taken` has the names that the block has declared so far. `is_index(stem, suffix)` says
    whether a final `_suffix` is an index rather than part of the name.
    """
    subject = _subject(item.chain, taken)
    limits = _limits(item.chain, subject)
    node = item.chain.sides[subject]
    if not _is_head(node):
        hints = ["separate names with commas"] * (len(node.factors) > 1)
        raise ScriptError(f"`{node.span.text}` is not a name that can be declared", node.span, hints)
    name, *brackets = (factor.atom for factor in node.factors)
    assert isinstance(name, tree.Name)
    scripts = tuple(script for factor in node.factors for script in factor.scripts)
    stem, _, suffix = name.text.rpartition("_")
    if stem and is_index(canonical(stem), canonical(suffix)):
        scripts = (suffix_script(name, len(stem)), *scripts)
        name = tree.Name(Span(name.span.source, name.span.start, name.span.start + len(stem)))
    if canonical(name.text) in _RESERVED:
        raise ScriptError(f"`{name.text}` is reserved", name.span, ["choose another name"])
    arguments = None
    for group in brackets:
        assert isinstance(group, tree.Group)
        atoms = [side.atom for side in sides(group.items)]
        arguments = tuple(atom for atom in atoms if isinstance(atom, tree.Name))
        if group.at or len(arguments) != len(atoms):
            raise ScriptError("the arguments in a declaration are plain names", group.span)
    return Head(name, scripts, arguments, limits, item)


def never(_stem: str, _suffix: str) -> bool:
    return False
