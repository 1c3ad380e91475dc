"""Where an expression is evaluated: the values of the variables, as series.

In each frame, every variable has a group of generators that is added to its value and occurs in
no other value. Differentiating by that group is therefore the partial derivative.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache, reduce
from math import prod
from operator import or_
from typing import Any, Protocol, TypeVar

from geomdsl.core.expr import (
    Binding,
    Block,
    Coefficient,
    Expectation,
    Expr,
    Field,
    LogMass,
    Mean,
    Pick,
    Range,
    Shape,
    Substitute,
    Take,
    Variable,
    range_of,
)
from geomdsl.witness import jets
from geomdsl.witness.jets import Jet, Sizes
from geomdsl.witness.monomials import WORDS, Group, Need, group_at, restricted
from geomdsl.witness.nodes import Integral
from geomdsl.witness.reals import Real, TooCostly
from geomdsl.witness.slots import Places

T = TypeVar("T")
# A scalar variable, or one block of a vector. Its value always has one slot.
Part = tuple[Variable, Block | None]
Source = Callable[[Need], Jet]

_LARGEST_ARRAY = 300_000


@lru_cache(maxsize=1024)
def parts(variable: Variable) -> list[Part]:
    return [(variable, block) for block in variable.shape[0]] if variable.shape else [(variable, None)]


@lru_cache(maxsize=1 << 15)
def dependence(node: Expr) -> frozenset[Part]:
    """The parts on which a value may depend."""
    match node:
        case Variable():
            return frozenset(parts(node))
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
    """The dimension of each block, and the generators that have been handed out.

    If `linearised`, the coefficients of polynomials may have terms of the first degree in `tangent`.
    """

    def __init__(self, dimensions: Mapping[Block, int], linearised: bool = False) -> None:
        self.dimensions = dimensions
        self._sizes: dict[Shape, Sizes] = {}
        self._groups: dict[Hashable, Group] = {}
        self._used = 1
        self.frames: list[Frame] = []
        self.tangent = self.group("tangent", 1) if linearised else None

    def size(self, block: Block | None) -> int:
        return 1 if block is None or block.single else self.dimensions[block]

    def length(self, range_: Range) -> int:
        return sum(map(self.size, range_))

    def shape(self, node: Expr) -> Sizes:
        if node.shape not in self._sizes:
            sizes = tuple(map(self.length, node.shape))
            if prod(sizes) > _LARGEST_ARRAY:
                raise TooCostly("an array is too large")
            self._sizes[node.shape] = sizes
        return self._sizes[node.shape]

    def places(self, shape: Shape, picks: Iterable[Pick]) -> Places:
        """Where, in each slot, the blocks of its pick lie."""
        found = []
        for range_, pick in zip(shape, picks, strict=True):
            starts = [(self.length(range_[: range_.index(block)]), block) for block in range_of(pick)]
            found.append(tuple([start + k for start, block in starts for k in range(self.size(block))]))
        return tuple(found)

    def group(self, name: Hashable, size: int, small: bool = True) -> Group:
        if name not in self._groups:
            if self._used + size > WORDS:
                raise TooCostly("there are too many variables")
            self._groups[name] = group_at(self._used, size, small)
            self._used += size
        return self._groups[name]

    def close(self) -> None:
        """End every frame made so far. They refer to each other, so would wait for the collector."""
        for frame in self.frames:
            frame.__dict__.clear()
        self.frames.clear()


class Frame:
    """New values for some parts, which depend on the parts `moving` of the parent and on `series`.

    `series` is the generator of a Taylor coefficient, the only kind that may be in a denominator.
    The frame of a substitution has its `bindings`. If `nodes` is given, the new values are columns of
    that length, or with 0, plain numbers; `columns` has the length for each part that may be one.
    In a `connected` frame the nodes sample an interval, so a change of sign among them hides a zero.
    `halflines` has the indeterminates that are positive (see `halflines`).
    """

    def __init__(
        self,
        layout: Layout,
        parent: Frame | None,
        sources: Mapping[Part, Source],
        moving: frozenset[Part] = frozenset(),
        series: Group | None = None,
        bindings: tuple[Binding, ...] = (),
        nodes: int | None = None,
        connected: bool = False,
        halflines: tuple[Group, ...] = (),
    ) -> None:
        self.layout, self.parent, self.sources = layout, parent, sources
        self.moving, self.bindings = moving, bindings
        self.depth: int = parent.depth + 1 if parent else 0
        self.series: list[Group] = [*(parent.series if parent else []), *([series] if series else [])]
        self.connected: bool = connected or (parent is not None and parent.connected)
        self.halflines: tuple[Group, ...] = (parent.halflines if parent else ()) + halflines
        outer = parent.columns if parent else {}
        nodes = max([outer.get(part, 0) for part in moving], default=0) if nodes is None else nodes
        self.columns: dict[Part, int] = {
            part: size for part, size in (outer | dict.fromkeys(sources, nodes)).items() if size
        }
        self._carried = (parent.mask(moving) if parent else 0) | (series.mask if series else 0)
        self._masks: dict[frozenset[Part], int] = {}
        self.memo: dict[Expr, dict[Need, Jet]] = {}
        self.cache: dict[Hashable, Any] = {}
        layout.frames.append(self)

    def child(self, sources: Mapping[Part, Source], moving: Iterable[Part] = (), **options: Any) -> Frame:
        return Frame(self.layout, self, sources, frozenset(moving), **options)

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, made once in this frame."""
        if key not in self.cache:
            self.cache[key] = make()
        found: T = self.cache[key]
        return found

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
            mask |= self.layout.tangent.mask if self.layout.tangent else 0
            self._masks[wanted] = mask | (self._carried if inherited != wanted else 0)
        return self._masks[wanted]

    def value(self, part: Part, need: Need) -> Jet:
        if part in self.sources or self.parent is None:
            jet = self.sources[part](restricted(need, self._carried))
        else:
            jet = self.parent.value(part, need)
        if len(need) > 1 and self._renews(part) and (group := self.group(part)).unit in need:
            return jets.add([jet, jets.generators(group, need)], need)
        return jet


@lru_cache(maxsize=4096)
def in_order(found: frozenset[Part]) -> list[Part]:
    """An order that does not depend on addresses in memory."""
    return sorted(found, key=lambda part: (part[0].name, part[1].name if part[1] else ""))


def varying(node: Expr) -> list[Part]:
    """The parts on which a value may depend, but for the constants."""
    return [part for part in in_order(dependence(node)) if part[0].kind != "constant"]


def fixed(jet: Jet) -> Source:
    return lambda _: jet


def at_values(values: list[Real]) -> Source:
    return fixed(jets.constant(values, (len(values),)))


class Evaluate(Protocol):
    """What the methods for single kinds of node may ask of the evaluator."""

    used_quadrature: bool

    def __call__(self, node: Expr, frame: Frame, need: Need) -> Jet: ...

    def regular(self, node: Expr, frame: Frame, need: Need) -> Jet: ...

    def number(self, node: Expr, frame: Frame) -> Real: ...


def source(evaluate: Evaluate, node: Expr, frame: Frame) -> Source:
    """The value of an expression in a frame, as the value of a part in a frame below it."""
    return lambda need: evaluate.regular(node, frame, need).reshaped(frame.layout.shape(node) or (1,))
