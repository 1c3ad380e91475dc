"""What a name means at each place in a script.

A scope is elaborated afresh from the blocks of its ancestors, one `Level` each. A level resolves
names as its own text does, whatever a child shadows, but in the final coordinates and with what the
child has defined. Entries are lazy, so a run pays only for the definitions that it uses.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple, NoReturn

from geomdsl.core.expr import Pi, Pick, Range
from geomdsl.elaborate.geometry import Chart, Geometry
from geomdsl.elaborate.modules import Space, declared_twice
from geomdsl.elaborate.values import Value
from geomdsl.errors import LimitError, ScriptError, Span

# The position of what is in view throughout its block: coordinates and observations.
THROUGHOUT = -1
MAX_DEPTH, MAX_INSTANCES = 1000, 50_000

Compute = Callable[[tuple[Value, ...], Chart | None], Value]

_NUMBERED = re.compile(r"(\D+)[1-9][0-9]*")


@dataclass(eq=False, repr=False)
class Entry:
    """A declared name. `kind` is the declaring keyword, or one of coordinate, chart, chart coordinate,
    observation, argument and builtin.

    `compute` gives its value for some arguments in some chart. `arbitrary` is true until a
    definition is given. A coordinate has its `pick`; a chart and its coordinates have `chart`.
    """

    name: str
    kind: str
    span: Span | None = None
    position: int = THROUGHOUT
    compute: Compute | None = None
    parameters: int = 0
    arbitrary: bool = False
    pick: Pick | None = None
    chart: Callable[[], Chart] | None = None
    busy: bool = False
    _values: dict[tuple[tuple[Value, ...], Chart | None], Value] = field(default_factory=dict)

    def value(self, arguments: tuple[Value, ...] = (), chart: Chart | None = None) -> Value:
        key = (arguments, chart)
        if key not in self._values:
            assert self.compute
            if self.busy and chart is None:
                raise ScriptError(f"`{self.name}` is defined in terms of itself", self.span)
            if len(self._values) == MAX_INSTANCES:
                message = f"`{self.name}` is used with more than {MAX_INSTANCES:,} different arguments"
                raise LimitError(message, self.span)
            was, self.busy = self.busy, self.busy or chart is None
            try:
                value = self.compute(arguments, chart)
            finally:
                self.busy = was
            if value.expr.depth > MAX_DEPTH:
                raise LimitError(
                    f"`{self.name}` unfolds to more than {MAX_DEPTH:,} nested operations", self.span
                )
            self._values[key] = value
        return self._values[key]


def fixed(name: str, kind: str, value: Value) -> Entry:
    """An entry with one value in every chart."""
    return Entry(name, kind, compute=lambda _arguments, _chart: value)


def _are_same(one: Entry, other: Entry) -> bool:
    """Coordinates and observations bind by position, so two blocks can declare the same one."""
    return one.kind == other.kind in ("coordinate", "observation") and one.value() == other.value()


class Level:
    """The names of one block. `inherited` has its ancestors', and `own` those that it declares."""

    def __init__(self, space: Space, ancestors: list[Level], geometry: Geometry) -> None:
        self.space = space
        self.ancestors = ancestors
        self.geometry = geometry
        self.builtins = {name: Entry(name, "builtin") for name in "∂∇δ∞"}
        self.builtins["π"] = fixed("π", "constant", Value(Pi()))
        self.inherited = dict(self.builtins)
        self.implied: dict[str, Entry] = {}  # what a density brings, as if inherited
        self.own: dict[str, Entry] = {}
        self.own_letters: dict[str, Range] = {}
        self.letters: dict[str, Range] = {}
        self.metrics: list[Entry] = []
        for ancestor in ancestors:
            self.inherited |= ancestor.implied | ancestor.own
            self.letters |= ancestor.own_letters
        for one, other in combinations(ancestors, 2) if space.is_joined else ():
            for key in one.own.keys() & other.own.keys() if one not in other.ancestors else ():
                if self.inherited[key] is other.own[key] and not _are_same(one.own[key], other.own[key]):
                    self.inherited[key] = self._ambiguous(other.own[key], one.space, other.space)

    def _ambiguous(self, entry: Entry, one: Space, other: Space) -> Entry:
        """A name that two unrelated ancestors declare. Only its use is refused."""

        def refuse(*_: object) -> NoReturn:
            message = f"`{entry.name}` is ambiguous, for both {one.name} and {other.name} declare it"
            raise ScriptError(message, self.space.span, ["rename one, or declare it in a common parent"])

        chart = refuse if entry.chart else None
        return Entry(entry.name, entry.kind, entry.span, THROUGHOUT, refuse, entry.parameters, chart=chart)

    def declare(self, key: str, entry: Entry) -> None:
        other = self.own.setdefault(key, entry)
        if other is not entry:
            assert other.span and entry.span
            raise declared_twice(f"`{entry.name}`", other.span, entry.span)


class Place(NamedTuple):
    """Where an expression stands. `chart` is the chart in which a `let` is being read, and the
    letters in `wide` run over all coordinates, as those of the operand of ∇ or `lie` must.
    `no_letter` is read as if it were no index letter.
    """

    level: Level
    position: int
    local: Mapping[str, Entry] = {}
    chart: Chart | None = None
    wide: frozenset[str] = frozenset()
    no_letter: str = ""

    @property
    def geometry(self) -> Geometry:
        return self.level.geometry

    @property
    def narrow(self) -> Place:
        """The place of a subexpression whose indices are its own."""
        return self._replace(wide=frozenset()) if self.wide else self

    def find(self, key: str) -> Entry | None:
        if key in self.local:
            return self.local[key]
        own = self.level.own.get(key)
        if own is not None and own.position < self.position:
            return own
        return self.level.implied.get(key) or self.level.inherited.get(key)

    def visible(self) -> Iterator[Entry]:
        """The entries in view, the farthest first."""
        levels = (*self.level.ancestors, self.level)
        tables = (
            self.level.builtins,
            *(table for up in levels for table in (up.implied, up.own)),
            self.local,
        )
        return (entry for table in tables for key, entry in table.items() if self.find(key) is entry)

    def letter(self, key: str) -> Range | None:
        """The range of an index letter. A letter with digits, such as i2, has its letter's."""
        if key == self.no_letter:
            return None
        range_ = self.level.letters.get(key)
        if range_ is None and (numbered := _NUMBERED.fullmatch(key)):
            range_ = self.level.letters.get(numbered[1])
        return self.geometry.blocks if key in self.wide else range_

    def metric(self) -> Entry | None:
        """The metric that raises and lowers: the first one declared."""
        inherited = (entry for level in self.level.ancestors for entry in level.metrics)
        own = (entry for entry in self.level.metrics if entry.position < self.position)
        local = (entry for entry in self.local.values() if entry.kind == "metric")
        return next(inherited, None) or next(own, None) or next(local, None)
