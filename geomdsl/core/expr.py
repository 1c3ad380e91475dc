"""The primitives in which all geometry is written.

An expression is an array of functions. Its `shape` gives the range of each slot; slots have no
names and no position (upper or lower), for the elaborator has checked both. Nodes are interned,
so equal expressions are one object and a dictionary keyed by nodes is a memo table. Constructors
check shapes and never simplify.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, NamedTuple, dataclass_transform
from weakref import WeakValueDictionary


@dataclass(eq=False, repr=False)
class Block:
    """One coordinate (`single`), or a run of coordinates of any dimension from 1 upward."""

    name: str
    single: bool

    def __repr__(self) -> str:
        return self.name


# The blocks that a slot runs over, in the order of the coordinates. It may be empty.
Range = tuple[Block, ...]
Shape = tuple[Range, ...]
# Part of a slot: a range keeps the slot and narrows it, a single block fixes it and so removes it.
Pick = Range | Block


class Expr:
    """`variables` holds every variable on which the value may depend, and perhaps more."""

    shape: Shape = ()
    children: tuple[Expr, ...] = ()
    variables: frozenset[Variable] = frozenset()
    depth = 0

    def _set(self, shape: Shape, *children: Expr) -> None:
        self.shape = shape
        self.children = children
        depth, variables = 0, self.variables
        for child in children:
            if child.depth > depth:
                depth = child.depth
            if not child.variables <= variables:
                variables = variables | child.variables if variables else child.variables
        self.depth, self.variables = depth + 1, variables

    def __repr__(self) -> str:
        parts = (repr(getattr(self, name)) for name in getattr(self, "__match_args__", ()))
        return f"{type(self).__name__}({', '.join(parts)})"


class Bound(NamedTuple):
    """A declared range: `target` is above `limit` (`lower`) or below it. Both are scalars."""

    target: Expr
    limit: Expr
    lower: bool
    strict: bool


class Normal(NamedTuple):
    """The centred normal law. The covariance is a matrix for a vector and a scalar for a scalar."""

    covariance: Expr


class Exponential(NamedTuple):
    rate: Expr


@dataclass(eq=False, repr=False)
class Variable(Expr):
    """An independent variable: a scalar, or a vector with one slot.

    The `coordinates` of the first chart are one vector over all blocks, and so is a `point`.
    A `constant` and an `observation` are scalars. A `random` variable has a `law`.
    `bounds` and `integer` are filled in once, where the variable is declared.
    """

    name: str
    kind: Literal["coordinates", "point", "constant", "observation", "random"]
    shape: Shape = ()
    law: Normal | Exponential | None = None
    bounds: list[Bound] = field(default_factory=list)
    integer: bool = False

    def __post_init__(self) -> None:
        self.variables = frozenset([self])

    def __repr__(self) -> str:
        return self.name


class Symmetry(NamedTuple):
    """Swapping any two of `slots` multiplies by `sign`."""

    slots: tuple[int, ...]
    sign: int


@dataclass(eq=False, repr=False)
class Field(Expr):
    """An arbitrary smooth function of `observations` and of the blocks `depends` of `chart`.

    `chart` is the variable of the coordinates, or else the coordinate functions of another chart
    (one slot, over all blocks). `upper` is the declared position of each slot, for printing.
    """

    name: str
    chart: Expr = field()
    depends: Range = field()
    shape: Shape = ()
    upper: tuple[bool, ...] = ()
    symmetry: Symmetry | None = None
    observations: tuple[Variable, ...] = ()
    bounds: list[Bound] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.variables = frozenset(self.observations).union(self.chart.variables if self.depends else ())

    def __repr__(self) -> str:
        return self.name


class Interval(NamedTuple):
    """The reals between two ends. `None` is an infinite end."""

    lower: Expr | None
    upper: Expr | None


class Lattice(NamedTuple):
    """`lower`, `lower` + 1, ... as far as `upper`, or without end."""

    lower: Expr
    upper: Expr | None


class Finite(NamedTuple):
    values: tuple[Expr, ...]


Support = Interval | Lattice | Finite


def support_parts(support: Support) -> tuple[Expr, ...]:
    """The expressions that a support is made of."""
    return support.values if isinstance(support, Finite) else tuple(e for e in support if e is not None)


class Density(NamedTuple):
    """The law `kernel` / mass of the observations. A support may depend on earlier observations.

    `normalised` records that the script says the mass is 1, which remains to be checked.
    """

    observations: tuple[Variable, ...]
    supports: tuple[Support, ...]
    kernel: Expr
    normalised: bool

    @property
    def parts(self) -> tuple[Expr, ...]:
        return (self.kernel, *(part for support in self.supports for part in support_parts(support)))


_nodes: WeakValueDictionary[tuple[Any, ...], Any] = WeakValueDictionary()


@dataclass_transform(eq_default=False)
class _Interned(type):
    def __call__(cls, *arguments: Any) -> Any:
        key = (cls, *arguments)
        node = _nodes.get(key)
        if node is None:
            node = _nodes[key] = super().__call__(*arguments)
        return node


class Node(Expr, metaclass=_Interned):
    """An expression that is identified by its arguments, which are passed by position.

    A subclass lists them as a dataclass would. Making real ones would add to the start of every run.
    """

    def __init_subclass__(cls) -> None:
        cls.__match_args__ = tuple(cls.__annotations__)  # type: ignore[misc, assignment]

    def __init__(self, *arguments: Any) -> None:
        for name, argument in zip(self.__match_args__, arguments, strict=True):  # type: ignore[var-annotated]
            setattr(self, name, argument)
        self.__post_init__()

    def __post_init__(self) -> None:
        """Checks the arguments, and sets the shape and the children."""


class Number(Node):
    value: Fraction


class Pi(Node):
    """3.14…"""


class Delta(Node):
    """The identity matrix. Its trace is the dimension of the range."""

    range: Range

    def __post_init__(self) -> None:
        self._set((self.range, self.range))


class Sum(Node):
    terms: tuple[Expr, ...]

    def __post_init__(self) -> None:
        assert all(term.shape == self.terms[0].shape for term in self.terms)
        self._set(self.terms[0].shape, *self.terms)


class Contract(Node):
    """Einstein summation: every product, trace and transposition.

    `labels` names each slot of each factor. A label occurs exactly twice among `labels` and
    `output`, both times over the same range.
    """

    factors: tuple[Expr, ...]
    labels: tuple[tuple[int, ...], ...]
    output: tuple[int, ...]

    def __post_init__(self) -> None:
        ranges: dict[int, Range] = {}
        for factor, labels in zip(self.factors, self.labels, strict=True):
            for label, range_ in zip(labels, factor.shape, strict=True):
                known = ranges.setdefault(label, range_)
                assert known == range_
        self._set(tuple(ranges[label] for label in self.output), *self.factors)


def range_of(pick: Pick) -> Range:
    """The blocks that a pick covers."""
    return pick if isinstance(pick, tuple) else (pick,)


def picked_shape(picks: tuple[Pick, ...]) -> Shape:
    return tuple(pick for pick in picks if isinstance(pick, tuple))


class Take(Node):
    """Part of an array, with one pick for each of its slots."""

    operand: Expr
    picks: tuple[Pick, ...]

    def __post_init__(self) -> None:
        assert len(self.picks) == len(self.operand.shape)
        self._set(picked_shape(self.picks), self.operand)


class Assemble(Node):
    """The array whose `Take` at each part's picks is that part, and which is zero elsewhere.

    The parts do not overlap. With none, this is the zero of its shape.
    """

    ranges: Shape
    parts: tuple[tuple[tuple[Pick, ...], Expr], ...]

    def __post_init__(self) -> None:
        assert all(picked_shape(picks) == part.shape for picks, part in self.parts)
        self._set(self.ranges, *(part for _, part in self.parts))


class Derivative(Node):
    """The partial derivative, with every other variable fixed.

    By a vector it has a new first slot over `range`. By a scalar, `range` is None.
    """

    operand: Expr
    variable: Variable
    range: Range | None

    def __post_init__(self) -> None:
        assert (self.range is None) == (not self.variable.shape)
        self._set((*([] if self.range is None else [self.range]), *self.operand.shape), self.operand)


class Inverse(Node):
    """The inverse of a matrix whose two slots have one range."""

    matrix: Expr

    def __post_init__(self) -> None:
        self._set(self.matrix.shape, self.matrix)


class Determinant(Node):
    """It is 1 over an empty range."""

    matrix: Expr

    def __post_init__(self) -> None:
        self._set((), self.matrix)


class Power(Node):
    """A real power of a scalar.

    Unless the exponent's value is whole, the base must be positive, or zero under a positive exponent.
    """

    base: Expr
    exponent: Expr

    def __post_init__(self) -> None:
        assert not self.base.shape and not self.exponent.shape
        self._set((), self.base, self.exponent)


class Call(Node):
    """One of `functions.FUNCTIONS`, on scalars."""

    name: str
    arguments: tuple[Expr, ...]

    def __post_init__(self) -> None:
        assert not any(argument.shape for argument in self.arguments)
        self._set((), *self.arguments)


class Expectation(Node):
    """The mean over the observations. Derivatives inside it are pointwise, so they ignore kinks."""

    operand: Expr
    density: Density

    def __post_init__(self) -> None:
        self._set(self.operand.shape, self.operand, *self.density.parts)
        self.variables -= set(self.density.observations)


class LogMass(Node):
    """The logarithm of the kernel's integral, so that ℓ = log(kernel) − LogMass."""

    density: Density

    def __post_init__(self) -> None:
        self._set((), *self.density.parts)
        self.variables -= set(self.density.observations)


class Mean(Node):
    """The mean over independent random variables, whose laws are taken at the current point."""

    operand: Expr
    over: tuple[Variable, ...]

    def __post_init__(self) -> None:
        self._set(self.operand.shape, self.operand, *(random.law[0] for random in self.over if random.law))
        self.variables -= set(self.over)


class Coefficient(Node):
    """The Taylor coefficient of `variable`^`order` about 0. A removable singularity is removed."""

    operand: Expr
    variable: Variable
    order: int

    def __post_init__(self) -> None:
        self._set(self.operand.shape, self.operand)
        self.variables -= {self.variable}


class Binding(NamedTuple):
    """A new value for a scalar variable (`block` is None) or for one block of a vector.

    The value has one slot, over that block, unless the block is single.
    """

    variable: Variable
    block: Block | None
    value: Expr


class Substitute(Node):
    """The function `operand` at other values of its variables, all replaced at once."""

    operand: Expr
    bindings: tuple[Binding, ...]

    def __post_init__(self) -> None:
        values = [binding.value for binding in self.bindings]
        self._set(self.operand.shape, self.operand, *values)
        bound = {(binding.variable, binding.block) for binding in self.bindings}
        kept = (
            variable
            for variable in self.operand.variables
            if any((variable, block) not in bound for block in (variable.shape or [[None]])[0])
        )
        self.variables = frozenset(kept).union(*[value.variables for value in values])


class Variation(Node):
    """Integration by parts: the variational derivative of ∫ `operand` by a scalar field.

    For `operand` = a f + b^i ∂_i f it is a − ∂_i b^i.
    """

    operand: Expr
    function: Field

    def __post_init__(self) -> None:
        self._set(self.operand.shape, self.operand, self.function)


def walk(*roots: Expr) -> Iterator[Expr]:
    """Every node under `roots`, once each, with the charts of their fields."""
    seen = set(roots)
    stack = list(dict.fromkeys(roots))
    while stack:
        node = stack.pop()
        yield node
        for child in (node.chart,) if isinstance(node, Field) else node.children:
            if child not in seen:
                seen.add(child)
                stack.append(child)
