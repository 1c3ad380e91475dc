"""The names in view at a place, for printing text that reads back there."""

from __future__ import annotations

from geomdsl.core import build
from geomdsl.core.algebra import Notation, Unsupported
from geomdsl.core.expr import Block, Expectation, Expr, Range
from geomdsl.elaborate.geometry import Chart
from geomdsl.elaborate.names import Entry, Level, Place
from geomdsl.errors import ScriptError

_NAMED = ("coordinate", "observation", "point", "random", "metric")


def notation(place: Place) -> Notation:
    level = place.level
    names: dict[Expr, str] = {}
    positions: dict[Expr, tuple[bool, ...]] = {}
    definitions: dict[Expr, str] = {}
    charts: dict[Expr, str] = {}
    own = set(level.own.values())
    for entry in place.visible():
        if entry.parameters or entry.kind in ("builtin", "solution"):
            continue
        try:
            if entry.chart:
                chart = entry.chart()
                charts[chart.functions] = chart.name
                if entry.kind == "chart":
                    continue
                names |= _chart_coordinates(entry, chart)
            if _is_primitive(entry, level):
                value = entry.value()
                names[value.expr], positions[value.expr] = entry.name, value.upper
            elif entry in own and not entry.value().upper:
                definitions[entry.value().expr] = entry.name
        except (Unsupported, ScriptError):
            continue  # a name with no value cannot appear in a result
    letters: dict[Range, tuple[str, ...]] = {}
    for letter, range_ in level.letters.items():
        entry_ = place.find(letter)
        if entry_ is None or entry_.pick is None:
            letters[range_] = (*letters.get(range_, ()), letter)
    return Notation(names, positions, definitions, letters, charts)


def _is_primitive(entry: Entry, level: Level) -> bool:
    """Whether a normal form may be made of it. In a manifold that includes a named expectation."""
    if entry.arbitrary or entry.kind in _NAMED or entry.span is None:
        return True
    named = level.space.kind == "manifold" and entry.kind in ("let", "tensor")
    return named and isinstance(entry.value().expr, Expectation)


def _chart_coordinates(entry: Entry, chart: Chart) -> dict[Expr, str]:
    """The single coordinates of a chart. Those of a block are spelt as its components, as in `η_α`."""
    if isinstance(entry.pick, Block):
        return {build.take(chart.functions, [entry.pick]): entry.name}
    mark = "^" if entry.value().upper[0] else "_"
    singles = (block for block in entry.pick or () if block.single)
    return {build.take(chart.functions, [block]): f"{entry.name}{mark}{block.name}" for block in singles}
