"""Scalars such as u^i ∂_i f, g^{ij} ∂_i w_j and g^{ij} ∂_i ∂_j f, where u or g is one atom.

Each is a derivative and then a contraction, without the cost of labelling the graphs between them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeGuard

from geomdsl.abstract.calculus import Calculus, Direction
from geomdsl.abstract.coefficients import Memo
from geomdsl.abstract.labelling import symmetries
from geomdsl.abstract.products import unfold_all
from geomdsl.abstract.tensors import Factor, Graph, Tensor, accumulate, closed_part, merge
from geomdsl.core.build import add, contract, multiply
from geomdsl.core.expr import Contract, Derivative, Expr, Field, Sum


def is_gradient(node: Expr) -> TypeGuard[Derivative]:
    return isinstance(node, Derivative) and node.range is not None


def is_hessian(node: Expr) -> TypeGuard[Derivative]:
    """Whether the node is ∂_i ∂_j of a scalar."""
    if not (is_gradient(node) and is_gradient(inner := node.operand)):
        return False
    return inner.variable is node.variable and not inner.operand.shape


def exposed(node: Contract) -> Expr | None:
    """An equal scalar that is one step nearer to g^{ij} ∂_i ∂_j f, if this is one such as ∇^i ∇_i f."""
    pairs = list(zip(node.factors, node.labels, strict=True))
    arrays = [pair for pair in pairs if pair[1]]
    at = next((at for at, (factor, _) in enumerate(arrays) if _holds_hessian(factor, 2)), None)
    if at is None or len(arrays) > 2:
        return None
    if len(arrays) < len(pairs):
        return multiply(*(factor for factor, labels in pairs if not labels), contract(arrays, ()))
    factor, labels = arrays.pop(at)
    if isinstance(factor, Sum):
        return add(*(contract([*arrays, (term, labels)], ()) for term in factor.terms))
    if isinstance(factor, Contract) and not arrays:
        traced = {factor.output[0]: factor.output[1]}
        inner = [[traced.get(label, label) for label in own] for own in factor.labels]
        return contract(zip(factor.factors, inner, strict=True), ())
    return None


def _holds_hessian(node: Expr, depth: int) -> bool:
    """The Hessian of a field is one atom, so nothing is gained there."""
    if is_hessian(node):
        return not isinstance(node.operand.children[0], Field)
    inside = node.children if depth and len(node.shape) == 2 and isinstance(node, Sum | Contract) else ()
    return any(_holds_hessian(child, depth - 1) for child in inside)


class Operator:
    """The derivative along `direction`, summed over all of its slots with the legs of `factor`.

    Leg k of the factor meets the label `labels[k]` of the derivative.
    """

    def __init__(
        self, calculus: Calculus, direction: Direction, factor: Graph, labels: Sequence[int]
    ) -> None:
        self._calculus = calculus
        self._tensors = calculus.tensors
        self._remember = calculus.coefficients.remember
        self._direction = direction
        self._factor = factor
        self._labels = labels
        self._divergences: Memo[Tensor] = {}
        self._laplacians: Memo[Tensor] = {}
        self._kernels: Memo[Tensor] = {}

    def divergence(self, tensor: Tensor) -> Tensor:
        result: Tensor = {}
        for monomial, coefficient in tensor.items():
            closed = closed_part(monomial)
            for graph, exponent in monomial:
                if self._direction.variable in graph.variables:
                    graphs = (graph, *[other for other, _ in monomial if other.legs and other is not graph])
                    rate = self._remember(self._divergences, graphs, self._divergence, graphs)
                    rest = closed if graph.legs else merge(closed, ((graph, -1),))
                    accumulate(result, rate, coefficient * exponent, rest)
        return result

    def _divergence(self, graphs: Sequence[Graph]) -> Tensor:
        """The term in which the first of the graphs is differentiated."""
        parts = [(graph, [-1 - leg for leg in graph.legs]) for graph in graphs]
        lowest = -len(self._labels)
        vertices, below = unfold_all([*parts, (self._factor, [-1 - k for k in self._labels])], lowest)
        return self._calculus.differentiate(graphs[0], vertices, self._direction, lowest, below)

    def laplacian(self, scalar: Tensor) -> Tensor:
        """The divergence of the gradient. The factor is symmetric, so a pair of vertices is needed once."""
        result: Tensor = {}
        products: Tensor = {}
        for monomial, coefficient in scalar.items():
            varying = [power for power in monomial if self._direction.variable in power[0].variables]
            if len(varying) == 1 and varying[0][1] == 1:
                graph = varying[0][0]
                rate = self._remember(self._laplacians, graph, self._laplacian, graph)
                accumulate(result, rate, coefficient, merge(monomial, ((graph, -1),)))
            else:
                products[monomial] = coefficient
        return accumulate(result, self.divergence(self._calculus.derivative(products, self._direction, 0)))

    def _laplacian(self, graph: Graph) -> Tensor:
        """Δ(a b) = Δa b + a Δb + 2 g^{ij} ∂_i a ∂_j b, over the vertices."""
        vertices, classes = graph.vertices, list(graph.twins.values())
        varying = [
            k for k, own in enumerate(classes) if self._direction.variable in vertices[own[0]][0].variables
        ]
        counts: dict[tuple[int, ...], int] = {(k,): len(classes[k]) for k in varying}
        counts |= {(k, k): n * (n - 1) for (k,), n in counts.items() if n > 1}
        counts |= {(a, b): 2 * counts[a,] * counts[b,] for a, b in combinations(varying, 2)}
        result: Tensor = {}
        for choice, times in _by_orbits(counts, _class_symmetries(graph)):
            chosen = (
                classes[choice[0]][:2] if len(set(choice)) < len(choice) else [classes[k][0] for k in choice]
            )
            rest = list(vertices)
            atoms, labels = zip(*[rest.pop(at) for at in reversed(chosen)], strict=True)
            kernel = self._remember(self._kernels, atoms, self._kernel, *atoms)
            accumulate(result, self._tensors.splice(rest, kernel, sum(labels, ()), -graph.edges, True), times)
        return result

    def _kernel(self, atom: Factor, other: Factor | None = None) -> Tensor:
        """Δa, or g^{ij} ∂_i a ∂_j b, with the slots of the atoms in order."""
        calculus, direction, rank = self._calculus, self._direction, len(atom.slots)
        rate = calculus.atom_derivative(atom, direction)
        if other is None:
            factors = [(calculus.derivative(rate, direction, rank + 1), [*range(rank), -1, -2])]
        else:
            theirs = range(rank, rank + len(other.slots))
            factors = [
                (rate, [*range(rank), -1]),
                (calculus.atom_derivative(other, direction), [*theirs, -2]),
            ]
            rank += len(theirs)
        return self._tensors.contract([({((self._factor, 1),): 1}, [-1, -2]), *factors], range(rank))


def _class_symmetries(graph: Graph) -> list[list[int]]:
    """Permutations of the classes of twins that leave the graph alone."""
    numbers = {key: number for number, key in enumerate(graph.twins)}
    if any(isinstance(key, int) and not graph.vertices[key][0].core for key in numbers):
        return []
    return [
        [
            numbers[
                move[key] if isinstance(key, int) else (key[0], frozenset((move[at], p) for at, p in key[1]))
            ]
            for key in numbers
        ]
        for move in symmetries(graph.vertices)
    ]


def _by_orbits(
    counts: dict[tuple[int, ...], int], moves: list[list[int]]
) -> Iterator[tuple[tuple[int, ...], int]]:
    """One choice from each orbit of the moves, with the total count of the orbit."""
    seen = set()
    for choice, count in counts.items():
        if choice not in seen:
            seen.add(choice)
            orbit = [choice]
            for member in orbit:
                images = {tuple(sorted([move[k] for k in member])) for move in moves} - seen
                seen |= images
                orbit += images
            yield choice, count * len(orbit)
