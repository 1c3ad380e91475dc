"""Means of polynomials in a random variable."""

from __future__ import annotations

from collections.abc import Callable
from math import factorial

from geomdsl.abstract.calculus import Calculus, Coordinate
from geomdsl.abstract.labelling import Vertex
from geomdsl.abstract.tensors import Graph, Monomial, Tensor, accumulate, flatten, merge, total, twins
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block, Variable

_DEGREE_BUDGET = 1000


class _Polynomials:
    def __init__(self, calculus: Calculus, variable: Variable) -> None:
        self._calculus = calculus
        self._variable = variable
        self._positions: dict[Graph, list[int]] = {}

    def positions(self, graph: Graph) -> list[int]:
        """The vertices that are the variable."""
        if graph not in self._positions:
            found = [at for at, (atom, _) in enumerate(graph.vertices) if self._variable in atom.variables]
            if not all(isinstance(graph.vertices[at][0], Coordinate) for at in found):
                raise self._refusal()
            self._positions[graph] = found
        return self._positions[graph]

    def _refusal(self) -> Unsupported:
        return Unsupported(f"a mean is not of a polynomial in {self._variable.name}")

    def by_degree(self, tensor: Tensor) -> dict[int, Tensor]:
        graphs = {graph for monomial in tensor for graph, _ in monomial if self._variable in graph.variables}
        if any(graph.scalar is not None and not isinstance(graph.scalar, Coordinate) for graph in graphs):
            tensor = self._calculus.coefficients.normal(tensor)
        parts: dict[int, Tensor] = {}
        for monomial, number in tensor.items():
            degrees = [len(self.positions(graph)) * exponent for graph, exponent in monomial]
            if min(degrees, default=0) < 0 or sum(degrees) > _DEGREE_BUDGET:
                raise self._refusal()
            parts.setdefault(sum(degrees), {})[monomial] = number
        return parts


class Exponentials(_Polynomials):
    def mean(self, tensor: Tensor, rate: Tensor) -> Tensor:
        """The mean of s^k is k!/rate^k."""
        result: Tensor = {}
        for degree, part in self.by_degree(tensor).items():
            moment = self._calculus.coefficients.power(rate, -degree)
            for monomial, number in part.items():
                rest = tuple([factor for factor in monomial if not self.positions(factor[0])])
                accumulate(result, moment, number * factorial(degree), rest)
        return result


class Normals(_Polynomials):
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

    def mean(self, tensor: Tensor) -> Tensor:
        parts = self.by_degree(tensor)
        result: Tensor = {}
        for degree in range(max(parts, default=0) // 2 * 2, 0, -2):
            result = self._step(total([result, parts.get(degree, {})]))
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
            self._twins[graph] = sorted((alike for alike in twins(graph) if alike[0] in positions), key=len)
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
                rest = [vertex for at, vertex in enumerate(vertices) if at not in (first, second)]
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
