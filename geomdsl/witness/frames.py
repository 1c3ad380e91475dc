"""Where an expression is evaluated: the values of the variables, as series.

In each frame, every variable has a group of generators that is added to its value and occurs in
no other value. Differentiating by that group is therefore the partial derivative.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import reduce
from operator import or_
from typing import Any
from weakref import WeakKeyDictionary

from geomdsl.core.expr import (
    Binding,
    Block,
    Coefficient,
    Expectation,
    Expr,
    Field,
    LogMass,
    Mean,
    Range,
    Substitute,
    Take,
    Variable,
    range_of,
)
from geomdsl.witness import jets
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import SLOTS, Group, Need, restricted
from geomdsl.witness.nodes import Integral
from geomdsl.witness.reals import TooCostly

# A scalar variable, or one block of a vector. Its value always has one slot.
Part = tuple[Variable, Block | None]
Source = Callable[[Need], Jet]

_dependence: WeakKeyDictionary[Expr, frozenset[Part]] = WeakKeyDictionary()


def parts(variable: Variable) -> list[Part]:
    return [(variable, block) for block in variable.shape[0]] if variable.shape else [(variable, None)]


def dependence(node: Expr) -> frozenset[Part]:
    """The parts on which a value may depend."""
    if isinstance(node, Variable):
        return frozenset(parts(node))
    found = _dependence.get(node)
    if found is None:
        found = _dependence[node] = _find_dependence(node)
    return found


def _find_dependence(node: Expr) -> frozenset[Part]:
    match node:
        case Field(chart=chart):
            seen = frozenset((x, None) for x in node.observations)
            if isinstance(chart, Variable):
                return seen | {(chart, block) for block in node.depends}
            return seen | dependence(chart) if node.depends else seen
        case Take(Variable() as variable, (pick,)):
            return frozenset((variable, block) for block in range_of(pick))
        case Substitute(operand, bindings):
            kept = dependence(operand) - {(binding.variable, binding.block) for binding in bindings}
            return kept.union(*(dependence(binding.value) for binding in bindings))
    below = frozenset().union(*map(dependence, node.children))
    if isinstance(node, Expectation | LogMass | Mean | Coefficient | Integral):
        return frozenset(part for part in below if part[0] in node.variables)
    return below


class Layout:
    """The dimension of each block, and the generators that have been handed out."""

    def __init__(self, dimensions: Mapping[Block, int]) -> None:
        self.dimensions = dimensions
        self._groups: dict[Hashable, Group] = {}
        self._used = 0

    def size(self, block: Block | None) -> int:
        return 1 if block is None or block.single else self.dimensions[block]

    def length(self, range_: Range) -> int:
        return sum(map(self.size, range_))

    def shape(self, node: Expr) -> tuple[int, ...]:
        return tuple(map(self.length, node.shape))

    def positions(self, range_: Range, pick: Range | Block) -> list[int]:
        """Where the blocks of a pick lie in a slot."""
        starts = {block: self.length(range_[:n]) for n, block in enumerate(range_)}
        blocks = range_of(pick)
        return [starts[block] + k for block in blocks for k in range(self.size(block))]

    def group(self, name: Hashable, size: int, small: bool = True) -> Group:
        if name not in self._groups:
            if self._used + size > SLOTS:
                raise TooCostly("there are too many variables")
            self._groups[name] = Group(self._used, size, small)
            self._used += size
        return self._groups[name]


class Frame:
    """New values for some parts, which depend on the parts `moving` of the parent and on `series`.

    `series` is the generator of a Taylor coefficient, the only kind that may be in a denominator.
    In a `connected` frame the batch samples an interval, so a change of sign in it hides a zero.
    The frame of a substitution has its `bindings`.
    """

    def __init__(
        self,
        layout: Layout,
        parent: Frame | None,
        sources: Mapping[Part, Source],
        moving: frozenset[Part] = frozenset(),
        series: Group | None = None,
        connected: bool = False,
        bindings: tuple[Binding, ...] = (),
    ) -> None:
        self.layout = layout
        self.parent = parent
        self.sources = sources
        self.moving = moving
        self.bindings = bindings
        self.depth: int = parent.depth + 1 if parent else 0
        self.series: list[Group] = [*(parent.series if parent else []), *([series] if series else [])]
        self.connected: bool = connected or (parent is not None and parent.connected)
        self._carried = (parent.mask(moving) if parent else 0) | (series.mask if series else 0)
        self._masks: dict[frozenset[Part], int] = {}
        self.memo: dict[Expr, list[tuple[Need, Jet]]] = {}
        self.cache: dict[Hashable, Any] = {}

    def child(self, sources: Mapping[Part, Source], moving: Iterable[Part] = (), **options: Any) -> Frame:
        return Frame(self.layout, self, sources, frozenset(moving), **options)

    def _renews(self, part: Part) -> bool:
        return self.parent is None or part in self.sources or part in self.moving

    def group(self, part: Part) -> Group:
        if self.parent and not self._renews(part):
            return self.parent.group(part)
        return self.layout.group((self.depth, part), self.layout.size(part[1]))

    def mask(self, wanted: frozenset[Part]) -> int:
        """The groups that may occur in the values of these parts."""
        if wanted not in self._masks:
            inherited = wanted.difference(self.sources)
            mask = reduce(or_, (self.group(part).mask for part in in_order(wanted) if self._renews(part)), 0)
            mask |= self.parent.mask(inherited) if self.parent else 0
            self._masks[wanted] = mask | (self._carried if inherited != wanted else 0)
        return self._masks[wanted]

    def value(self, part: Part, need: Need) -> Jet:
        if part in self.sources or self.parent is None:
            jet = self.sources[part](restricted(need, self._carried))
        else:
            jet = self.parent.value(part, need)
        if self._renews(part) and self.group(part).unit in need:
            return jets.add([jet, jets.generators(self.group(part), need)], need)
        return jet


def in_order(found: Iterable[Part]) -> list[Part]:
    """An order that does not depend on addresses in memory."""
    return sorted(found, key=lambda part: (part[0].name, part[1].name if part[1] else ""))


def fixed(jet: Jet) -> Source:
    return lambda _: jet


Evaluate = Callable[[Expr, Frame, Need], Jet]


def source(evaluate: Evaluate, node: Expr, frame: Frame) -> Source:
    """The value of an expression in a frame, as the value of a part in a frame below it."""
    return lambda need: evaluate(node, frame, need).reshaped(frame.layout.shape(node) or (1,))
