"""A manifold or model with everything that it inherits."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from geomdsl.core import build
from geomdsl.core.expr import Block, Density, Expr, Interval, Range, Variable
from geomdsl.elaborate import coordinates, declarations, density, fields
from geomdsl.elaborate.coordinates import Listing
from geomdsl.elaborate.declarations import Declared
from geomdsl.elaborate.density import Law
from geomdsl.elaborate.geometry import Chart, Geometry
from geomdsl.elaborate.heads import Head
from geomdsl.elaborate.modules import Space, declared_twice
from geomdsl.elaborate.names import THROUGHOUT, Compute, Entry, Level, Place, fixed
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical

# Finds what a `solve` statement binds: a value for each unknown, by name.
Solver = Callable[[tree.Claim, Place], dict[str, Expr]]


class Override(NamedTuple):
    """A child's definition of something that an ancestor left arbitrary."""

    parent: Entry
    original: Callable[[], Value]
    child: Declared


class Scope:
    """`declared`, `laws` and `hypotheses` run through the ancestors and then the block itself."""

    def __init__(self, space: Space, solver: Solver) -> None:
        self.space = space
        self.solver = solver
        self.declared: list[Declared] = []
        self.laws: list[Law] = []
        self.hypotheses: list[tuple[tree.Claim, Place]] = []
        self.overrides: list[Override] = []
        self.open_ends: dict[Entry, Callable[[], Value]] = {}  # with what was declared
        self.ranges: list[tuple[Head, Expr, Place]] = []  # each listed coordinate

        spaces = [*space.ancestors, space]
        self.listings = [listing for other in spaces if (listing := _listing(other))]
        bound = coordinates.bind(self.listings) if self.listings else [[]]
        blocks = tuple(block for range_ in bound[-1] for block in range_)
        if space.kind == "model" and not all(block.single for block in blocks):
            raise ScriptError(
                f"the model {space.name} must name its coordinates", space.span, ["add `coordinates …`"]
            )
        self.coordinates = Variable(
            blocks[0].name if len(blocks) == 1 else "coordinates", "coordinates", (blocks,)
        )
        self.geometry = Geometry(self.coordinates)
        last = [s for other in spaces for s in other.declarations.values() if isinstance(s, tree.Density)][
            -1:
        ]
        self.observations = tuple(
            Variable(name.text, "observation") for s in last for name, _ in s.observations
        )

        self.levels: dict[Space, Level] = {}
        placed = {
            listing.space: (listing, ranges) for listing, ranges in zip(self.listings, bound, strict=False)
        }
        for other in spaces:
            level = self.levels[other] = Level(
                other, [self.levels[up] for up in other.ancestors], self.geometry
            )
            if other in placed:
                self._declare_coordinates(level, *placed[other])
            self._declare_names(level)
        self.level = self.levels[space]
        self.own_declarations: dict[int, list[Declared]] = {}
        for declared in self.declared:
            if declared.place.level is self.level:
                self.own_declarations.setdefault(declared.place.position, []).append(declared)
        self._bind_ends()
        for head, target, place in self.ranges:
            if place.level in self.finest:
                self.coordinates.bounds.extend(fields.bounds(head, target, place))

    @property
    def end(self) -> Place:
        return Place(self.level, len(self.space.lines))

    @cached_property
    def finest(self) -> set[Level]:
        """The levels whose coordinates no child restates. All of their ranges hold."""
        listed = {self.levels[listing.space] for listing in self.listings}
        return listed.difference(*(level.ancestors for level in listed))

    @cached_property
    def density(self) -> Density | None:
        return density.elaborate(self.laws[-1], self.observations) if self.laws else None

    @cached_property
    def declaration_of(self) -> dict[Entry, Declared]:
        """A child's definition stands for its parent's entry too."""
        own = {declared.entry: declared for declared in self.declared}
        return own | {override.parent: override.child for override in self.overrides}

    def _density(self) -> Density:
        assert self.density
        return self.density

    def _declare_coordinates(self, level: Level, listing: Listing, ranges: list[Range]) -> None:
        for head, range_ in zip(listing.heads, ranges, strict=True):
            letter = coordinates.block_letter(head)
            pick: Block | Range = range_[0] if letter is None else range_
            value = Value(
                build.take(self.coordinates, [pick]), (True,) * (letter is not None), kind="variable"
            )
            entry = fixed(head.name.text, "coordinate", value)
            entry.span, entry.pick = head.name.span, pick
            level.declare(head.key, entry)
            self.ranges.append((head, value.expr, Place(level, listing.position)))
            # The letter that a block is written with is its index, unless `indices` says otherwise.
            if letter is not None and letter not in level.letters:
                level.letters[letter] = level.own_letters[letter] = range_

    def _declare_names(self, level: Level) -> None:
        letters: dict[str, Span] = {}
        statements = level.space.declarations
        for position, statement in statements.items():
            if isinstance(statement, tree.Density):
                self._declare_density(
                    Law(statement, Place(level, position), level.space.lines[position].span)
                )
        for position, statement in statements.items():
            place = Place(level, position)
            if isinstance(statement, tree.Indices):
                declarations.letters(statement, place, letters)
            elif isinstance(statement, tree.Claim) and statement.kind != "solve":
                self.hypotheses.append((statement, place))
            for declared in self._entries(statement, place):
                self._add(declared)

    def _entries(self, statement: tree.Statement, place: Place) -> Iterator[Declared]:
        if isinstance(statement, tree.Declaration):
            yield from declarations.declaration(statement, place, place.level.own)
        elif isinstance(statement, tree.Coordinates) and statement.chart:
            yield from declarations.chart(statement, place, place.level.space.lines[place.position].span)
        elif isinstance(statement, tree.Random):
            yield from declarations.randoms(statement, place)
        elif isinstance(statement, tree.Claim) and statement.kind == "solve":
            for local in statement.locals:
                for unknown in declarations.declaration(local, place, ()):
                    yield self._solved(unknown, statement)

    def _solved(self, unknown: Declared, statement: tree.Claim) -> Declared:
        def compute(_arguments: tuple[Value, ...], _chart: Chart | None) -> Value:
            return Value(self.solver(statement, unknown.place._replace(local={}))[unknown.key])

        entry = Entry(unknown.entry.name, "solution", unknown.entry.span, unknown.place.position, compute)
        return Declared(entry, (), unknown.place)

    def _add(self, declared: Declared) -> None:
        entry, level = declared.entry, declared.place.level
        level.declare(declared.key, entry)
        self.declared.append(declared)
        parent = level.inherited.get(declared.key)
        if parent and parent.kind == entry.kind and parent.arbitrary and not entry.parameters:
            if entry.kind == "metric" or not entry.arbitrary:
                self._override(parent, declared)
        elif parent and parent.kind == entry.kind == "metric":
            hints = [
                "extend a parent that leaves it arbitrary, such as Riemannian, or give this one another name"
            ]
            raise ScriptError(f"the metric {entry.name} is already defined by a parent", entry.span, hints)
        elif parent and parent.kind == entry.kind and not (entry.arbitrary or entry.parameters):
            for rival in (one.child.place.level.space for one in self.overrides if one.parent is parent):
                message = f"{rival.name} and {level.space.name} both define their parent's `{entry.name}`"
                raise ScriptError(message, self.space.span, ["extend only one of them"])
        elif entry.kind == "metric" and not entry.parameters:
            level.metrics.append(entry)

    def _override(self, parent: Entry, child: Declared) -> None:
        """The parent's entry takes the child's definition, and the child's entry points to it."""
        declaration, definition = parent.compute, child.entry.compute
        assert declaration and definition
        original = Entry(parent.name, parent.kind, compute=declaration)

        def compute(arguments: tuple[Value, ...], chart: Chart | None) -> Value:
            value, wanted = definition(arguments, chart), original.value()
            if chart is None and (value.expr.shape, value.upper) != (wanted.expr.shape, wanted.upper):
                message = f"`{parent.name}` has other slots here than its parent declares, at {parent.span!r}"
                raise ScriptError(message, child.entry.span)
            return value

        parent.compute, child.entry.compute = compute, parent.value
        parent.arbitrary, parent.span = False, child.entry.span
        self.overrides.append(Override(parent, original.value, child))

    def _declare_density(self, law: Law) -> None:
        level = law.place.level
        if self.laws and self.laws[-1].place.level is level:
            raise declared_twice("the density", self.laws[-1].span, law.span)
        if not any(other.place.level in level.ancestors for other in self.laws):
            level.implied = density.implied_entries(self._density)
        self.laws.append(law)
        if len(law.node.observations) > len(self.observations):
            raise ScriptError("a child's density has fewer observations than this one", law.span)
        for (name, _), variable in zip(law.node.observations, self.observations, strict=False):
            entry = fixed(name.text, "observation", Value(variable, kind="variable"))
            entry.span, entry.position = name.span, THROUGHOUT
            level.declare(canonical(name.text), entry)

    def _bind_ends(self) -> None:
        """An end that an ancestor left arbitrary becomes the final density's."""
        kept = {self.laws[-1].open_end(node) for _, node in self.laws[-1].ends()} if self.laws else set()
        found = [(law.open_end(node), side) for law in self.laws[:-1] for side, node in law.ends()]
        for entry, side in found:
            if entry and entry not in kept and entry not in self.open_ends:
                assert entry.compute
                self.open_ends[entry] = Entry(entry.name, entry.kind, compute=entry.compute).value
                entry.compute, entry.arbitrary = self._end(entry.name, side), False

    def _end(self, name: str, side: int) -> Compute:
        unbounded = Variable(name, "constant")  # an infinite end does not move

        def compute(_arguments: tuple[Value, ...], _chart: Chart | None) -> Value:
            support = self._density().supports[0]
            return Value((support[side] if isinstance(support, Interval) else None) or unbounded)

        return compute


def _listing(space: Space) -> Listing | None:
    """The block's first chart, if it states one."""
    found: Listing | None = None
    taken: set[str] = set()
    for position, statement in space.declarations.items():
        if isinstance(statement, tree.Declaration):
            sides = (side.atom for item in statement.items for side in item.chain.sides)
            taken.update(canonical(atom.text) for atom in sides if isinstance(atom, tree.Name))
        elif isinstance(statement, tree.Coordinates) and statement.chart is None:
            if found:
                hint = "list them in one statement; another chart has a name, as in `coordinates Polar: …`"
                raise ScriptError("the coordinates are declared twice", space.lines[position].span, [hint])
            found = coordinates.listing(space, position, statement, taken)
    return found
