"""The first chart: its blocks, and how each ancestor's coordinates bind to them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from geomdsl.core.expr import Block, Range
from geomdsl.elaborate import heads
from geomdsl.elaborate.heads import Head
from geomdsl.elaborate.modules import Space
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical

MAX_COORDINATES = 100


class Listing(NamedTuple):
    """A `coordinates` statement. `groups` has the size of each group, if brackets form any."""

    space: Space
    position: int
    heads: tuple[Head, ...]
    groups: tuple[int, ...] | None

    @property
    def span(self) -> Span:
        return self.space.lines[self.position].span


def block_letter(head: Head) -> str | None:
    """The i of `θ^i`, or None for a single coordinate."""
    if not head.scripts:
        return None
    script = head.scripts[0]
    letter = script.span.text.strip("^_{} ")
    if len(head.scripts) > 1 or script.mark not in "^_" or not letter.lstrip("\\").isalpha():
        raise ScriptError("a block of coordinates has one index, as in `θ^i`", head.span)
    return canonical(letter)


def listing(space: Space, position: int, node: tree.Coordinates, taken: Collection[str]) -> Listing:
    decoded: list[Head] = []
    groups: list[int] = []
    grouped = False
    for item in node.items:
        members = [item]
        if isinstance(group := item.chain.sides[0].atom, tree.Group) and not item.chain.relations:
            members, grouped = [tree.Item(chain, None, None, chain.span) for chain in group.items], True
        for member in members:
            head = heads.decode(member, {*taken, *(other.key for other in decoded)}, heads.never)
            _check(head, space)
            decoded.append(head)
        groups.append(len(members))
    result = Listing(space, position, tuple(decoded), tuple(groups) if grouped else None)
    if not 0 < len(decoded) <= MAX_COORDINATES:
        raise ScriptError(f"there must be from 1 to {MAX_COORDINATES} coordinates", result.span)
    return result


def _check(head: Head, space: Space) -> None:
    if head.item.value or head.item.symmetry or head.arguments is not None:
        hint = "another chart has a name, as in `coordinates Polar: r := …`"
        raise ScriptError("the first chart's coordinates are not defined by anything", head.span, [hint])
    if block_letter(head) is None:
        return
    if head.scripts[0].mark != "^" or head.limits:
        raise ScriptError("a block of the first chart has an upper index and no range", head.span)
    if space.kind == "model":
        hint = "name them one by one, or write `manifold` for any dimension"
        raise ScriptError("a model names each of its coordinates", head.span, [hint])


def _sizes(parent: Listing, child: Listing) -> Sequence[int]:
    """How many of the child's coordinates each of the parent's takes."""
    singles = [block_letter(head) is None for head in parent.heads]
    form = ", ".join(head.item.chain.span.text for head in parent.heads)
    hints = [f"{parent.space.name} has the coordinates {form}"]
    rest = len(child.heads) - sum(singles)
    if child.groups is not None:
        sizes = list(child.groups)
    elif singles == [block_letter(head) is None for head in child.heads]:
        sizes = [1] * len(singles)
    elif all(singles[1:]):
        sizes = [1 if singles[0] else rest, *[1] * (len(singles) - 1)]
    else:
        hints.append("put brackets around what each block takes, as in `(a, b), (c)`")
        raise ScriptError(
            f"ambiguous: which coordinates go to which of {parent.space.name}'s?", child.span, hints
        )
    start, fits = 0, len(sizes) == len(singles) and sum(sizes) == len(child.heads) and min(sizes) >= 0
    for single, size in zip(singles, sizes, strict=False):
        fits = fits and not (single and (size != 1 or block_letter(child.heads[start]) is not None))
        start += size
    if not fits:
        raise ScriptError(f"these coordinates do not fit those of {parent.space.name}", child.span, hints)
    return sizes


def bind(listings: Sequence[Listing]) -> list[list[Range]]:
    """The blocks that each coordinate of each listing stands for. The last listing is the finest."""
    ranges: list[Range] = [(Block(h.name.text, block_letter(h) is None),) for h in listings[-1].heads]
    bound = [ranges]
    for parent, child in zip(listings[-2::-1], listings[:0:-1], strict=True):
        finer = iter(ranges)
        ranges = [tuple(b for _ in range(size) for b in next(finer)) for size in _sizes(parent, child)]
        bound.insert(0, ranges)
    return bound
