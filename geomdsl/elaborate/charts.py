"""Further charts, points and random variables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from geomdsl.core import build
from geomdsl.core.expr import (
    Assemble,
    Binding,
    Block,
    Bound,
    Exponential,
    Normal,
    Pick,
    Substitute,
    Variable,
    range_of,
)
from geomdsl.elaborate import fields, values
from geomdsl.elaborate.coordinates import block_letter
from geomdsl.elaborate.cursor import sides
from geomdsl.elaborate.definitions import entry_for
from geomdsl.elaborate.expressions import evaluate
from geomdsl.elaborate.geometry import Chart
from geomdsl.elaborate.heads import Head
from geomdsl.elaborate.names import Entry, Place
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree


def _picks(heads: Sequence[Head], place: Place, span: Span) -> list[Pick]:
    """The blocks of the first chart in whose positions the new coordinates stand."""
    rest = place.geometry.blocks
    picks: list[Pick] = []
    for head in heads:
        if block_letter(head) is None:
            taken = rest[:1]
            fits = bool(rest) and rest[0].single
        else:
            taken = fields.written_slots("tensor", head, place)[0].range
            fits = rest[: len(taken)] == taken
        if not fits:
            break
        picks.append(taken[0] if block_letter(head) is None else taken)
        rest = rest[len(taken) :]
    if rest or len(picks) != len(heads):
        names = ", ".join(block.name for block in place.geometry.blocks)
        raise ScriptError(f"a chart needs one coordinate or block for each of {names}, in that order", span)
    return picks


def chart_entries(name: tree.Name, heads: Sequence[Head], place: Place, span: Span) -> Iterator[Entry]:
    """The chart's entry, and then one for each of its coordinates."""
    picks = _picks(heads, place, span)
    entries = [entry_for("tensor" if head.scripts else "scalar", [head], place) for head in heads]
    for head, entry in zip(heads, entries, strict=True):
        if entry.parameters:
            raise ScriptError("a coordinate that has a formula takes no arguments", head.span)

    @cache
    def chart() -> Chart:
        parts = [((pick,), entry.value().expr) for pick, entry in zip(picks, entries, strict=True)]
        blocks = place.geometry.blocks
        functions = parts[0][1] if picks == [blocks] else Assemble((blocks,), tuple(parts))
        if any(variable.kind in ("observation", "random") for variable in functions.variables):
            raise ScriptError("a chart cannot depend on an observation or a random variable", span)
        placed = list(zip(heads, picks, strict=True))
        names = {head.key: pick for head, pick in placed if isinstance(pick, Block)}
        lower = (pick for head, pick in placed if head.scripts and head.scripts[0].mark == "_")
        swapped = frozenset(block for pick in lower if isinstance(pick, tuple) for block in pick)
        depends = {block: fields.coordinates_in(part) for (pick,), part in parts for block in range_of(pick)}
        return Chart(name.text, functions, names, swapped, depends)

    yield Entry(name.text, "chart", name.span, place.position, chart=chart)
    for entry, pick in zip(entries, picks, strict=True):
        entry.kind, entry.pick, entry.chart = "chart coordinate", pick, chart
        yield entry


def _lazy(head: Head, kind: str, place: Place, make: Callable[[], Value]) -> Entry:
    if head.item.value or head.limits or head.arguments is not None:
        raise ScriptError(f"`{head.name.text}` is declared by its name alone", head.span)
    return Entry(head.name.text, kind, head.name.span, place.position, lambda _arguments, _chart: make())


def point_entry(head: Head, place: Place) -> Entry:
    """A point lies in the ranges of the coordinates."""

    def make() -> Value:
        coordinates, blocks = place.geometry.coordinates, place.geometry.blocks
        if head.scripts:
            raise ScriptError("a point is declared without indices", head.span)
        point = Variable(head.name.text, "point", coordinates.shape)
        there = tuple(
            Binding(coordinates, block, build.take(point, [build.block_pick(block)])) for block in blocks
        )
        for target, limit, lower, strict in coordinates.bounds:
            moved = Substitute(limit, there) if coordinates in limit.variables else limit
            (block,) = fields.coordinates_in(target)
            point.bounds.append(Bound(build.take(point, [block]), moved, lower, strict))
        return Value(point, (True,), kind="point")

    return _lazy(head, "point", place, make)


def random_entry(head: Head, law: tree.Sum, place: Place) -> Entry:
    def make() -> Value:
        slots = fields.written_slots("tensor", head, place)
        atoms = [factor.atom for factor in law.factors if not factor.scripts and not factor.joint]
        match atoms, slots:
            case [tree.Name(text="normal"), tree.Group(items=[_]) as group], [] | [_]:
                kind: type[Normal | Exponential] = Normal
            case [tree.Name(text="exponential"), tree.Group(items=[_]) as group], []:
                kind = Exponential
            case _:
                hints = ["write `u^i ~ normal(g^{ij})`, `z ~ normal(variance)` or `s ~ exponential(rate)`"]
                raise ScriptError(f"`{law.span.text}` is not a law for `{head.name.text}`", law.span, hints)
        value = evaluate(sides(group.items)[0], place)
        shape, upper = tuple(index.range for index in slots), tuple(index.upper for index in slots)
        if not slots:
            values.scalar(value, group.span, "the parameter of this law")
        elif value.expr.shape != shape * 2 or (value.upper != upper * 2 and value.kind != "array"):
            raise ScriptError(f"the covariance needs two indices like that of `{head.name.text}`", group.span)
        if any(variable.kind in ("random", "observation") for variable in value.expr.variables):
            raise ScriptError(
                "random variables are independent of each other and of the observations", group.span
            )
        return Value(Variable(head.name.text, "random", shape, kind(value.expr)), upper, kind="variable")

    return _lazy(head, "random", place, make)
