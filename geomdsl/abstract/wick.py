"""Means of polynomials in a random variable, perhaps times the exponential of a linear function of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import factorial

from geomdsl.abstract.budget import within_limits
from geomdsl.abstract.calculus import Calculus, Coordinate, Direction, directions
from geomdsl.abstract.coefficients import values_in
from geomdsl.abstract.labelling import Vertex
from geomdsl.abstract.products import flatten
from geomdsl.abstract.tensors import (
    Graph,
    Monomial,
    Tensor,
    accumulate,
    difference,
    legs,
    merge,
    outer,
    raised,
    total,
    variables_of,
)
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block, Variable
from geomdsl.scalars import POSITIVE

_DEGREE_BUDGET = 1000


class _Means(ABC):
    def __init__(self, calculus: Calculus, variable: Variable) -> None:
        self._calculus = calculus
        self._variable = variable
        self._positions: dict[Graph, list[int]] = {}

    @abstractmethod
    def _of_polynomial(self, tensor: Tensor) -> Tensor: ...

    @abstractmethod
    def _tilted(self, tensor: Tensor, slopes: dict[Direction, Tensor]) -> Tensor:
        """The mean of the tensor times exp(slopes · variable)."""

    def mean(self, tensor: Tensor) -> Tensor:
        if all(self._variable not in graph.variables for graph in values_in(tensor)):
            return self._of_polynomial(tensor)
        groups: dict[Monomial, Tensor] = {}
        tensor = self._calculus.coefficients.normal(tensor)
        tilts = {graph for graph in values_in(tensor) if self._variable in graph.variables}
        for monomial, number in tensor.items():
            tilt = tuple(power for power in monomial if power[0] in tilts)
            groups.setdefault(tilt, {})[merge(monomial, raised(tilt, -1))] = number
        return total(
            self._times(tilt, part) if tilt else self._of_polynomial(part) for tilt, part in groups.items()
        )

    def _times(self, tilt: Monomial, tensor: Tensor) -> Tensor:
        calculus, coefficients = self._calculus, self._calculus.coefficients
        scalar = coefficients.promote({tilt: 1})
        if not calculus.field.signs(scalar) <= POSITIVE:
            raise self._refusal()
        exponent = coefficients.lift(calculus.field.log(scalar))
        slopes = {along: calculus.derivative(exponent, along, 0) for along in directions(self._variable)}
        if any(self._variable in variables_of(part) for part in slopes.values()):
            raise self._refusal()
        at_zero = calculus.substitution({along: {} for along in slopes})
        return outer(at_zero({tilt: 1}), self._tilted(tensor, slopes))

    def positions(self, graph: Graph) -> list[int]:
        """The vertices that are the variable."""
        if graph not in self._positions:
            found = [at for at, (atom, _) in enumerate(graph.vertices) if self._variable in atom.variables]
            if not all(isinstance(graph.vertices[at][0], Coordinate) for at in found):
                raise self._refusal()
            self._positions[graph] = found
        return self._positions[graph]

    def _refusal(self) -> Unsupported:
        return Unsupported(
            f"a mean is not of a polynomial in {self._variable.name}, times exp of a linear function"
        )

    def by_degree(self, tensor: Tensor) -> dict[int, Tensor]:
        parts: dict[int, Tensor] = {}
        for monomial, number in tensor.items():
            degrees = [len(self.positions(graph)) * exponent for graph, exponent in monomial]
            if min(degrees, default=0) < 0 or sum(degrees) > _DEGREE_BUDGET:
                raise self._refusal()
            parts.setdefault(sum(degrees), {})[monomial] = number
        return parts


class Exponentials(_Means):
    def __init__(self, calculus: Calculus, variable: Variable, rate: Tensor) -> None:
        super().__init__(calculus, variable)
        self._rate = rate

    def _tilted(self, tensor: Tensor, slopes: dict[Direction, Tensor]) -> Tensor:
        coefficients = self._calculus.coefficients
        rate = difference(self._rate, total(slopes.values()))
        what = "the mean diverges: the rate minus the slope of the exponent"
        coefficients.field.require(coefficients.promote(rate), POSITIVE, what)
        mean = Exponentials(self._calculus, self._variable, rate).mean(tensor)
        return outer(outer(self._rate, coefficients.power(rate, -1)), mean)

    def _of_polynomial(self, tensor: Tensor) -> Tensor:
        """The mean of s^k is k!/rate^k."""
        result: Tensor = {}
        for degree, part in self.by_degree(tensor).items():
            moment = self._calculus.coefficients.power(self._rate, -degree)
            for monomial, number in part.items():
                rest = tuple([factor for factor in monomial if not self.positions(factor[0])])
                accumulate(result, moment, number * factorial(degree), rest)
        return result


class Normals(_Means):
    """Wick's theorem, one pair at a time: mean(u^a f) = C^{ab} mean(∂f/∂u^b), collected after each step."""

    def __init__(
        self,
        calculus: Calculus,
        variable: Variable,
        covariance: Callable[[Block | None, Block | None], Tensor],
    ) -> None:
        super().__init__(calculus, variable)
        self._covariance = covariance
        self._twins: dict[Graph, list[list[int]]] = {}
        self._paired: dict[tuple[Graph, Graph | None], Tensor] = {}

    def _tilted(self, tensor: Tensor, slopes: dict[Direction, Tensor]) -> Tensor:
        """mean(exp(w u) f(u)) = exp(w C w / 2) mean(f(u + C w))"""
        calculus, contract = self._calculus, self._calculus.tensors.contract
        shifts = {
            row: total(
                contract(
                    [
                        (self._covariance(row.block, column.block), legs((row.block, column.block), "rc")),
                        (slope, legs([column.block], "c")),
                    ],
                    legs([row.block], "r"),
                )
                for column, slope in slopes.items()
            )
            for row in slopes
        }
        square = total(
            contract([(part[d], legs([d.block], "r")) for part in (slopes, shifts)], "") for d in slopes
        )
        moved = calculus.substitution(
            {d: total([calculus.coordinate(d), shift]) for d, shift in shifts.items()}
        )
        factor = calculus.coefficients.lift(calculus.field.exp(calculus.coefficients.promote(square) / 2))
        return outer(factor, self._of_polynomial(moved(tensor)))

    def _of_polynomial(self, tensor: Tensor) -> Tensor:
        parts = self.by_degree(tensor)
        result: Tensor = {}
        for degree in range(max(parts, default=0) // 2 * 2, 0, -2):
            result = within_limits(self._step, total([result, parts.get(degree, {})]), degree // 2 - 1)
        return total([result, parts.get(0, {})])

    def _step(self, tensor: Tensor) -> Tensor:
        result: Tensor = {}
        for monomial, number in tensor.items():
            random = [graph for graph, _ in monomial if self.positions(graph)]
            # Finishing one graph before the next is begun keeps the number of partial results small.
            first = max(random, key=lambda graph: graph.edges)
            rest: Monomial = merge(monomial, ((first, -1),))
            accumulate(result, self._pairings(first, None), number, rest)
            for graph, exponent in rest:
                if self.positions(graph):
                    accumulate(
                        result, self._pairings(first, graph), number * exponent, merge(rest, ((graph, -1),))
                    )
        return result

    def _classes(self, graph: Graph) -> list[list[int]]:
        """The variable's vertices, twins together, the smallest class first."""
        if graph not in self._twins:
            positions = self.positions(graph)
            self._twins[graph] = sorted(
                [alike for alike in graph.twins.values() if alike[0] in positions], key=len
            )
        return self._twins[graph]

    def _pairings(self, graph: Graph, other: Graph | None) -> Tensor:
        """One fixed vertex of `graph`, paired with each vertex of `other`, or else of itself."""
        if (graph, other) not in self._paired:
            (first, *mates), *others = self._classes(graph)
            classes = [mates, *others]
            start = 0 if other is None else len(graph.vertices)
            counts = {start + own[0]: len(own) for own in (self._classes(other) if other else classes) if own}
            vertices, lowest = flatten([graph, other] if other else [graph])
            result: Tensor = {}
            for second, times in counts.items():
                rest = vertices[:]
                del rest[max(first, second)], rest[min(first, second)]
                covariance = self._covariance(_block(vertices[first]), _block(vertices[second]))
                labels = [*vertices[second][1], *vertices[first][1]]
                whole = len(labels) == 2
                accumulate(
                    result, self._calculus.tensors.splice(rest, covariance, labels, lowest, whole), times
                )
            self._paired[graph, other] = result
        return self._paired[graph, other]


def _block(vertex: Vertex) -> Block | None:
    assert isinstance(vertex[0], Coordinate)
    return vertex[0].direction.block
