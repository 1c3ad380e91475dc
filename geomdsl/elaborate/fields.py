"""Arbitrary objects: their slots, symmetry, dependence and bounds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from geomdsl.core import build
from geomdsl.core.algebra import Relation
from geomdsl.core.expr import (
    Block,
    Bound,
    Expr,
    Field,
    Number,
    Range,
    Symmetry,
    Take,
    Variable,
    range_of,
    walk,
)
from geomdsl.elaborate import indices, values
from geomdsl.elaborate.expressions import evaluate
from geomdsl.elaborate.heads import Head
from geomdsl.elaborate.lookup import entry_named
from geomdsl.elaborate.names import Place
from geomdsl.elaborate.values import Value, Written
from geomdsl.errors import ScriptError
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical

# The positions of the slots of each kind that fixes them, and how to write them.
POSITIONS: dict[str, tuple[tuple[bool, ...], str]] = {
    "constant": ((), "no indices"),
    "scalar": ((), "no indices"),
    "vector": ((True,), "one upper index"),
    "metric": ((False, False), "two lower indices"),
    "connection": ((False, False, True), "two lower indices and an upper one"),
}


def written_slots(kind: str, head: Head, place: Place) -> tuple[Written, ...]:
    """The indices of a head, in the order of its slots."""
    reading = indices.read(head.scripts, None, place, None, head.name.span)
    slots = reading.indices
    letters = [index.name for index in slots if not isinstance(index.pick, Block)]
    if reading.rest or len(set(letters)) != len(letters):
        raise ScriptError("a declaration has distinct index letters, and no power", head.span)
    if kind == "connection" and not reading.staggered:
        slots = tuple(sorted(slots, key=lambda index: index.upper))
    upper = tuple(index.upper for index in slots)
    lowered = kind == "connection" and upper == (False,) * 3 and head.item.value
    if slots and kind in POSITIONS and upper != POSITIONS[kind][0] and not lowered:
        hints = ["a final `_` and an index letter is an index; rename it, or declare a `tensor`"] * (
            len(slots) == 1
        )
        raise ScriptError(f"a {kind} has {POSITIONS[kind][1]}", head.span, hints)
    return slots


def symmetry_of(kind: str, head: Head, shape: Sequence[Range], upper: Sequence[bool]) -> Symmetry | None:
    """The symmetry is among the slots that are alike, so `T_{ij}^k symmetric` is in i and j."""
    word = head.item.symmetry
    if kind == "metric":
        if word == "antisymmetric" or shape[0] != shape[1]:
            raise ScriptError("a metric is symmetric, with both indices over one range", head.span)
        return Symmetry((0, 1), 1)
    if word is None:
        return None
    kinds = list(zip(shape, upper, strict=True))
    alike = {
        tuple(k for k, other in enumerate(kinds) if other == one) for one in kinds if kinds.count(one) > 1
    }
    if len(alike) != 1:
        hint = "state other symmetries with `assume`"
        raise ScriptError(f"`{word}` needs exactly one group of like indices", head.span, [hint])
    return Symmetry(alike.pop(), 1 if word == "symmetric" else -1)


def dependence(head: Head, place: Place) -> tuple[Expr, Range, tuple[Variable, ...]]:
    """The chart, its blocks and the observations on which an arbitrary object depends."""
    geometry = place.geometry
    if head.arguments is None:
        return geometry.coordinates, geometry.blocks, ()
    observations: list[Variable] = []
    charts: dict[Expr, list[Block]] = {}
    for name in head.arguments:
        entry = entry_named(name, place)
        assert entry
        if entry.kind == "observation":
            observations.extend(entry.value().expr.variables)
        elif entry.pick is not None:
            chart = entry.chart().functions if entry.chart else geometry.coordinates
            charts.setdefault(chart, []).extend(range_of(entry.pick))
        else:
            hint = "a definition with arguments needs `:=` and a value"
            raise ScriptError(f"`{name.text}` is neither a coordinate nor an observation", name.span, [hint])
    if len(charts) > 1:
        raise ScriptError(
            "these coordinates belong to different charts", head.span, ["name those of one chart"]
        )
    chart, blocks = next(iter(charts.items()), (geometry.coordinates, []))
    return (
        chart,
        tuple(block for block in geometry.blocks if block in blocks),
        tuple(dict.fromkeys(observations)),
    )


def arbitrary(kind: str, head: Head, place: Place) -> Value:
    name, blocks = head.name.text, place.geometry.blocks
    slots = written_slots(kind, head, place)
    if kind == "let" or (kind == "tensor" and not slots):
        hint = (
            "write `:=` and its value" if kind == "let" else f"write `{name}_{{ij}}`, or declare a `scalar`"
        )
        raise ScriptError(f"`{kind} {name}` is incomplete", head.span, [hint])
    if any(isinstance(index.pick, Block) for index in slots):
        hint = "its indices are letters that are not coordinates"
        raise ScriptError(f"an arbitrary {kind} is not declared by components", head.span, [hint])
    upper = tuple(index.upper for index in slots) if slots else POSITIONS[kind][0]
    shape = tuple(index.range for index in slots) if slots else (blocks,) * len(upper)
    symmetry = symmetry_of(kind, head, shape, upper)
    if kind == "constant" and head.arguments is not None:
        raise ScriptError("a constant depends on nothing", head.span, ["declare a `scalar`"])
    chart, depends, observations = (None, (), ()) if kind == "constant" else dependence(head, place)
    symbol: Field | Variable
    if chart is None or not (shape or depends or observations):
        symbol = Variable(name, "constant")
    else:
        symbol = Field(name, chart, depends, shape, upper, symmetry, observations)
    symbol.bounds.extend(bounds(head, symbol, place))
    ends = {bound.lower: bound.limit.value for bound in symbol.bounds if isinstance(bound.limit, Number)}
    strict = any(bound.strict for bound in symbol.bounds)
    if len(ends) == 2 and (ends[True] > ends[False] or (ends[True] == ends[False] and strict)):
        raise ScriptError(f"the range of `{name}` is empty", head.span)
    if isinstance(symbol, Variable) and any(coordinates_in(bound.limit) for bound in symbol.bounds):
        raise ScriptError(
            "the range of a constant cannot move with the coordinates", head.span, ["use `assume`"]
        )
    return Value(symbol, upper, kind=value_kind(kind, symbol))


def value_kind(kind: str, expr: Expr) -> str:
    if kind in ("metric", "connection"):
        return kind
    return "variable" if isinstance(expr, Variable) and kind == "constant" else "tensor"


def infinity(node: tree.Sum) -> int:
    """1 for ∞, −1 for −∞, and otherwise 0."""
    term = node.terms[0]
    atom = node._replace(terms=(term._replace(negative=False),)).atom
    if len(node.terms) == 1 and isinstance(atom, tree.Name) and canonical(atom.text) == "∞":
        return -1 if term.negative else 1
    return 0


def bounds(head: Head, target: Expr, place: Place) -> Iterator[Bound]:
    for node, lower, strict in head.limits:
        if target.shape:
            raise ScriptError("only a scalar has a range", head.span)
        if infinity(node) != (-1 if lower else 1):
            limit = values.scalar(evaluate(node, place), node.span, "an end of a range")
            if target in walk(limit):
                raise ScriptError(f"the range of `{head.name.text}` is given in terms of itself", node.span)
            yield Bound(target, limit, lower, strict)


def bound_relation(bound: Bound) -> Relation:
    high, low = (bound.target, bound.limit) if bound.lower else (bound.limit, bound.target)
    return Relation(high, ">" if bound.strict else ">=", low)


def symmetry_relations(expr: Expr, symmetry: Symmetry) -> Iterator[Relation]:
    for one, other in zip(symmetry.slots, symmetry.slots[1:], strict=False):
        order = [{one: other, other: one}.get(slot, slot) for slot in range(len(expr.shape))]
        yield Relation(expr, "=", build.multiply(build.number(symmetry.sign), build.transpose(expr, order)))


def coordinates_in(expr: Expr) -> set[Block]:
    """The blocks of the first chart that an expression mentions."""
    found: set[Block] = set()
    seen, stack = {expr}, [expr]
    while stack:
        node = stack.pop()
        children = node.children
        if isinstance(node, Take) and isinstance(node.operand, Variable):
            found.update(range_of(node.picks[0]) if node.operand.kind == "coordinates" else ())
            continue
        if isinstance(node, Variable) and node.kind == "coordinates":
            found.update(node.shape[0])
        elif isinstance(node, Field):
            found.update(node.depends if isinstance(node.chart, Variable) else node.chart.shape[0])
        stack.extend(set(children) - seen)
        seen.update(children)
    return found
