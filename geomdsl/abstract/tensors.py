"""Sums of canonically labelled graphs with rational coefficients, and what needs no new labels.

A tensor's free labels count its slots from the last, and skip those of single coordinates. So a
derivative, whose slot comes first, takes the next label and leaves the others as they are.
Tensors are shared, and are never changed once they have been returned.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any, TypeVar

from geomdsl.abstract.labelling import Atom, Port
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block, Variable

if TYPE_CHECKING:
    from geomdsl.abstract.calculus import Calculus, Direction, Transform

_PRODUCT_TERMS = 1_000_000
NUMBER_BITS = 1 << 20

_T = TypeVar("_T")


class Factor(Atom):
    """An atom with its calculus. The defaults are those of a constant."""

    # Whether its value at a point is arbitrary, and independent of every other atom's.
    arbitrary = False

    def derivative(self, calculus: Calculus, direction: Direction) -> Tensor:
        """The new slot, if there is one, is labelled `len(self.slots)`."""
        return {}

    def rebuilt(self, transform: Transform) -> Tensor | None:
        """The atom with `transform` applied to what it is made of, or None if that changes nothing."""
        return None

    def contents(self, calculus: Calculus) -> Iterable[Tensor]:
        """What it is made of."""
        return ()


class Identity(Factor):
    """δ. In a normal form both of its slots are free."""


class Dimension(Factor):
    block: Block


class Graph(int):
    """A connected monomial, one object for each canonical form. Its summed labels are -1 to -`edges`."""

    vertices: tuple[tuple[Factor, tuple[int, ...]], ...]
    edges: int
    legs: tuple[int, ...]
    variables: frozenset[Variable]
    # The atom, if the graph is one atom without slots.
    scalar: Factor | None

    @cached_property
    def twins(self) -> dict[int | tuple[Factor, frozenset[tuple[int, Port]]], list[int]]:
        """The vertices in classes. Equal vectors, or equal links, on the same ports of the core are twins.

        Such a class is filed under its atom and those ports, and any other vertex under its position.
        """
        ports: dict[int, tuple[int, Port]] = {}
        for at, (atom, labels) in enumerate(self.vertices):
            if atom.core and not atom.signed:
                ports.update(zip(labels, zip(repeat(at), atom.ports), strict=True))
        classes: dict[int | tuple[Factor, frozenset[tuple[int, Port]]], list[int]] = {}
        for at, (atom, labels) in enumerate(self.vertices):
            if not atom.core and labels and labels[0] in ports and labels[-1] in ports:
                classes.setdefault((atom, frozenset((ports[labels[0]], ports[labels[-1]]))), []).append(at)
            else:
                classes[at] = [at]
        return classes


# Graphs with their exponents, sorted. Only a graph without legs has an exponent other than 1.
Monomial = tuple[tuple[Graph, int], ...]
# An int or an fmpq.
Rational = Any
Tensor = dict[Monomial, Rational]
Frozen = frozenset[tuple[Monomial, Rational]]


def legs(blocks: Iterable[Block | None], names: Iterable[_T]) -> list[_T]:
    """The names of those slots that have labels, in the order of the labels."""
    return [name for block, name in zip(blocks, names, strict=True) if block and not block.single][::-1]


def constant(value: Rational) -> Tensor:
    return {(): value} if value else {}


def freeze(tensor: Tensor) -> Frozen:
    return frozenset(tensor.items())


def graphs_of(tensor: Tensor) -> set[Graph]:
    return {graph for monomial in tensor for graph, _ in monomial}


def variables_of(tensor: Tensor) -> frozenset[Variable]:
    return frozenset().union(*{graph.variables for graph in graphs_of(tensor)})


def only_atom(tensor: Tensor) -> Factor | None:
    """The atom, if the tensor is a number times one atom that has no summed slot."""
    if len(tensor) == 1 and len(monomial := next(iter(tensor))) == 1:
        [(graph, exponent)] = monomial
        if exponent == 1 and not graph.edges:
            return graph.vertices[0][0]
    return None


def closed_part(monomial: Monomial) -> Monomial:
    return tuple([power for power in monomial if not power[0].legs])


def open_part(monomial: Monomial) -> Monomial:
    return tuple([power for power in monomial if power[0].legs])


def merge(left: Monomial, right: Monomial) -> Monomial:
    """The product of monomials that share no label."""
    if not left or not right:
        return left or right
    powers = dict(left)
    for graph, exponent in right:
        exponent += powers.get(graph, 0)
        if exponent:
            powers[graph] = exponent
        else:
            del powers[graph]
    return tuple(sorted(powers.items()))


def raised(monomial: Monomial, power: int) -> Monomial:
    return tuple([(graph, exponent * power) for graph, exponent in monomial]) if power else ()


def add_term(into: Tensor, monomial: Monomial, coefficient: Rational) -> None:
    if coefficient := into.get(monomial, 0) + coefficient:
        into[monomial] = coefficient
    else:
        into.pop(monomial, None)


def accumulate(into: Tensor, tensor: Tensor, factor: Rational = 1, times: Monomial = ()) -> Tensor:
    """Add `factor` · `times` · `tensor` to `into`."""
    for monomial, coefficient in tensor.items():
        if times:
            monomial = merge(monomial, times)
        coefficient = into.get(monomial, 0) + coefficient * factor
        if coefficient:
            into[monomial] = coefficient
        else:
            into.pop(monomial, None)
    return into


def total(tensors: Iterable[Tensor]) -> Tensor:
    result: Tensor = {}
    for tensor in tensors:
        result = accumulate(result, tensor) if result else dict(tensor)
    return result


def scale(tensor: Tensor, factor: Rational, times: Monomial = ()) -> Tensor:
    return accumulate({}, tensor, factor, times)


def difference(left: Tensor, right: Tensor) -> Tensor:
    return accumulate(dict(left), right, -1)


def outer(left: Tensor, right: Tensor) -> Tensor:
    """The product of tensors that share no label."""
    check_size(left, right)
    result: Tensor = {}
    for monomial, coefficient in left.items():
        accumulate(result, right, coefficient, monomial)
    return result


def check_size(left: Tensor, right: Tensor) -> None:
    if len(left) * len(right) > _PRODUCT_TERMS:
        raise Unsupported(f"a product has more than {_PRODUCT_TERMS} terms")
    # Under repeated squaring, the number of terms grows if the first coefficient does not.
    for number in left.values():
        if (number.bit_length() if isinstance(number, int) else number.height_bits()) > NUMBER_BITS:
            raise Unsupported("a product has too large a coefficient")
        break
