"""The bridge between tensors and the field of scalars.

A tensor is a Laurent polynomial in its closed graphs, so products and derivatives need only
rational arithmetic. A root, a function or a sum in a denominator is one more atom, a `Value`.
The relations between values are left to the field, and are applied only by `settle`.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable
from fractions import Fraction
from math import comb
from typing import TYPE_CHECKING, Any, TypeVar

from flint import fmpq

from geomdsl.abstract.products import Tensors
from geomdsl.abstract.tensors import (
    NUMBER_BITS,
    Factor,
    Graph,
    Monomial,
    Rational,
    Tensor,
    accumulate,
    constant,
    graphs_of,
    merge,
    outer,
    raised,
    total,
)
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Expr, Variable
from geomdsl.scalars import NONZERO, POSITIVE, Ledger, Opaque, Scalar, Scalars

if TYPE_CHECKING:
    from geomdsl.abstract.calculus import Calculus, Direction, Transform

_POWER_STEPS = 200_000

_T = TypeVar("_T")
Memo = dict[Any, tuple[_T, Ledger]]


def rational(value: Fraction) -> Rational:
    return value.numerator if value.denominator == 1 else fmpq(value.numerator, value.denominator)


def fraction(value: Rational) -> Fraction:
    return Fraction(int(value.numerator), int(value.denominator))


class Value(Factor):
    """A scalar that is no polynomial in graphs. `leaves` are the graphs under it."""

    scalar: Scalar
    leaves: dict[Scalar, Graph]

    def derivative(self, calculus: Calculus, direction: Direction) -> Tensor:
        lift = calculus.coefficients.lift
        return total(
            outer(lift(calculus.field.diff(self.scalar, leaf)), rate)
            for leaf, graph in self.leaves.items()
            if (rate := calculus.graph_derivative(graph, direction, 0))
        )

    def rebuilt(self, transform: Transform) -> Tensor | None:
        scalar = transform.scalar(self.scalar)
        return None if scalar is self.scalar else transform.calculus.coefficients.lift(scalar)

    def contents(self, calculus: Calculus) -> Iterable[Tensor]:
        return [{((graph, 1),): 1} for graph in self.leaves.values()]


class _Leaf(Opaque):
    """A closed graph as a generator. It prints as a placeholder, for which the printer gives the text."""

    def __init__(self, free: bool) -> None:
        self.free = free
        self._placeholder = Variable("graph", "constant")

    def expr(self) -> Expr:
        return self._placeholder


class Coefficients:
    """`symbol` gives the symbol of an atom that has one, and `declare` states a new leaf's bounds."""

    def __init__(
        self,
        tensors: Tensors,
        symbol: Callable[[Factor], Scalar | None],
        declare: Callable[[Factor, Scalar], None],
    ) -> None:
        self.tensors = tensors
        self.field = Scalars()
        self._symbol = symbol
        self._declare = declare
        self.graphs: dict[Scalar, Graph] = {}
        self._scalars: dict[Graph, Scalar] = {}
        self._lifted: dict[Scalar, Tensor] = {}
        self._doubt: Scalar | None = None

    def remember(self, memo: Memo[_T], key: Hashable, compute: Callable[..., _T], *arguments: Any) -> _T:
        """Memoise a result together with the conditions and the assumptions that it rests on."""
        known = memo.get(key)
        if known is None:
            with self.field.record() as ledger:
                result = compute(*arguments)
            memo[key] = result, ledger
            return result
        if known[1]:
            self.field.replay(known[1])
        return known[0]

    def doubt(self) -> None:
        """Note a condition that nothing here can settle: only the evaluator can vouch for the domain."""
        if self._doubt is None:
            self._doubt = self.field.opaque("doubt")
        self.field.require(self._doubt, POSITIVE)

    def is_doubt(self, scalar: Scalar) -> bool:
        return self._doubt is not None and self._doubt in scalar.leaves

    def leaf(self, graph: Graph) -> Scalar:
        """A closed graph in the field."""
        if isinstance(graph.scalar, Value):
            return graph.scalar.scalar
        leaf = self._scalars.get(graph)
        if leaf is None:
            leaf = None if graph.scalar is None else self._symbol(graph.scalar)
            if leaf is None:
                leaf = self.field.opaque(graph, _Leaf(all(atom.arbitrary for atom, _ in graph.vertices)))
            self._scalars[graph], self.graphs[leaf] = leaf, graph
            if graph.scalar is not None:
                with self.field.record(propagate=False):
                    self._declare(graph.scalar, leaf)
        return leaf

    def promote(self, tensor: Tensor) -> Scalar:
        """A tensor without legs in the field."""
        number = self.field.number
        return self.field.dot(
            (number(coefficient), *[self.leaf(graph) ** exponent for graph, exponent in monomial])
            for monomial, coefficient in tensor.items()
        )

    def lift(self, scalar: Scalar) -> Tensor:
        """A scalar as a tensor, with its numerator multiplied out."""
        lifted = self._lifted.get(scalar)
        if lifted is None:
            lifted = {}
            if scalar:
                with self.field.record(propagate=False):
                    unit, below = self._factors(scalar.denominator)
                    for term in self.field.terms(scalar.numerator):
                        coefficient, above = self._factors(term)
                        accumulate(lifted, {above: rational(coefficient / unit)}, 1, raised(below, -1))
            self._lifted[scalar] = lifted
        return lifted

    def _factors(self, scalar: Scalar) -> tuple[Fraction, Monomial]:
        if (number := scalar.rational) is not None:
            return number, ()
        number, factors = self.field.factor(scalar)
        monomial: Monomial = ()
        for factor, exponent in factors:
            graph = self.graphs.get(factor)
            if graph is None:
                [((graph, _),)] = self.tensors.of(self.value(factor))
            monomial = merge(monomial, ((graph, exponent),))
        return number, monomial

    def value(self, scalar: Scalar) -> Value:
        def fill(atom: Value) -> None:
            atom.scalar = scalar
            atom.leaves = dict(
                sorted(((leaf, self.graphs[leaf]) for leaf in scalar.leaves), key=lambda p: p[1])
            )
            atom.lay_out((), (), frozenset().union(*[graph.variables for graph in atom.leaves.values()]))

        return self.tensors.atom(Value, scalar, fill)

    def settle(self, tensor: Tensor, also: Iterable[Graph] = ()) -> dict[Monomial, Scalar]:
        """The tensor over the field of its values, of the graphs under them, and of the graphs `also`."""
        inside = set(also)
        for graph in values_in(tensor):
            inside.add(graph)
            assert isinstance(graph.scalar, Value)
            inside.update(graph.scalar.leaves.values())
        return self.collect(tensor, inside)

    def collect(self, tensor: Tensor, inside: Container[Graph]) -> dict[Monomial, Scalar]:
        """The coefficient, in the closed graphs `inside`, of each product of the other graphs."""
        groups: dict[Monomial, Tensor] = {}
        for monomial, coefficient in tensor.items():
            kept = tuple([factor for factor in monomial if factor[0] not in inside])
            moved = tuple([factor for factor in monomial if factor[0] in inside])
            groups.setdefault(kept, {})[moved] = coefficient
        return {monomial: scalar for monomial, group in groups.items() if (scalar := self.promote(group))}

    def normal(self, tensor: Tensor) -> Tensor:
        """The tensor with the relations between its values applied."""
        if not values_in(tensor):
            return tensor
        result: Tensor = {}
        for monomial, scalar in self.settle(tensor).items():
            accumulate(result, self.lift(scalar), 1, monomial)
        return result

    def power(self, base: Tensor, exponent: int) -> Tensor:
        """An integer power of a tensor without legs."""
        if exponent < 0:
            if len(base) != 1:
                return self.power(self.lift(self.promote(base) ** -1), -exponent)
            for graph, own in next(iter(base)):
                if own > 0:
                    self.field.require(self.leaf(graph), NONZERO, "a denominator")
        if (
            len(base) > 1
            and exponent > 4
            and exponent * comb(len(base) + exponent - 1, exponent) > _POWER_STEPS
        ):
            # The power is left as one of a value, for the field to multiply out if it must.
            number, monomial = self._factors(self.promote(base))
            base = {monomial: rational(number)} if number else {}
        if len(base) == 1:
            [(monomial, coefficient)] = base.items()
            if (fmpq(coefficient).height_bits() - 1) * abs(exponent) > NUMBER_BITS:
                raise Unsupported("a power of a number is too large")
            return {
                raised(monomial, exponent): (coefficient if exponent >= 0 else fmpq(coefficient)) ** exponent
            }
        result = constant(1)
        for _ in range(exponent if base else min(exponent, 1)):
            result = outer(base, result)
        return result


def values_in(tensor: Tensor) -> list[Graph]:
    return [graph for graph in graphs_of(tensor) if isinstance(graph.scalar, Value)]
