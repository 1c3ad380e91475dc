"""Derivatives of tensors, and maps that replace their atoms. Each kind of atom supplies its own rule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from geomdsl.abstract.coefficients import Coefficients, Memo, values_in
from geomdsl.abstract.labelling import Port, Vertex
from geomdsl.abstract.tensors import (
    Factor,
    Graph,
    Tensor,
    accumulate,
    freeze,
    graphs_of,
    merge,
    outer,
    total,
    variables_of,
)
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Block, Variable
from geomdsl.scalars import Scalar


class Direction(NamedTuple):
    """A scalar variable (`block` is None), or one block of a vector."""

    variable: Variable
    block: Block | None

    @property
    def slots(self) -> tuple[Block, ...]:
        return () if self.block is None or self.block.single else (self.block,)


def directions(variable: Variable) -> list[Direction]:
    blocks: Sequence[Block | None] = variable.shape[0] if variable.shape else [None]
    return [Direction(variable, block) for block in blocks]


class Coordinate(Factor):
    """An independent variable."""

    direction: Direction

    def derivative(self, calculus: Calculus, direction: Direction) -> Tensor:
        return calculus.tensors.delta(direction.block) if direction == self.direction else {}


class Place:
    """The values of a function's arguments, one object for each list of values."""

    def __init__(self, values: Sequence[Tensor]) -> None:
        self.values = tuple(values)
        self.variables = frozenset[Variable]().union(*map(variables_of, values))


class Calculus:
    def __init__(self, coefficients: Coefficients) -> None:
        self.coefficients = coefficients
        self.tensors = coefficients.tensors
        self.field = coefficients.field
        self._places: dict[tuple[object, ...], Place] = {}
        self._atom_rates: Memo[Tensor] = {}
        self._graph_rates: Memo[Tensor] = {}
        self._substitutions: dict[frozenset[object], Substitution] = {}

    def coordinate(self, direction: Direction) -> Tensor:
        def fill(atom: Coordinate) -> None:
            atom.lay_out(
                direction.slots, [Port(0, 0)] * len(direction.slots), frozenset([direction.variable])
            )
            atom.direction = direction
            atom.arbitrary = not direction.variable.bounds and direction.variable.kind != "random"

        return self.tensors.of(self.tensors.atom(Coordinate, direction, fill))

    def place(self, values: Iterable[Tensor]) -> Place:
        normal = [self.coefficients.normal(value) for value in values]
        key = tuple(map(freeze, normal))
        if key not in self._places:
            self._places[key] = Place(normal)
        return self._places[key]

    def derivative(self, tensor: Tensor, direction: Direction, label: int) -> Tensor:
        """The derivative, with `label` on its new slot if it has one."""
        result: Tensor = {}
        variable = direction.variable
        rates: dict[Graph, Tensor] = {}
        for monomial, coefficient in tensor.items():
            for graph, exponent in monomial:
                if variable in graph.variables:
                    rate = rates.get(graph)
                    if rate is None:
                        rate = rates[graph] = self.graph_derivative(graph, direction, label)
                    if rate:
                        accumulate(result, rate, coefficient * exponent, merge(monomial, ((graph, -1),)))
        return result

    def graph_derivative(self, graph: Graph, direction: Direction, label: int) -> Tensor:
        key = (graph, direction, label if direction.slots else 0)
        return self.coefficients.remember(self._graph_rates, key, self._leibniz, *key)

    def atom_derivative(self, atom: Factor, direction: Direction) -> Tensor:
        return self.coefficients.remember(
            self._atom_rates, (atom, direction), atom.derivative, self, direction
        )

    def _leibniz(self, graph: Graph, direction: Direction, label: int) -> Tensor:
        return self.differentiate(graph, list(graph.vertices), direction, label, -graph.edges)

    def differentiate(
        self, graph: Graph, vertices: list[Vertex], direction: Direction, label: int, lowest: int
    ) -> Tensor:
        """Leibniz's rule over the graph, whose vertices come first in a product that ends up connected."""
        result: Tensor = {}
        for alike in graph.twins.values():
            at = alike[0]
            atom = graph.vertices[at][0]
            if direction.variable in atom.variables:
                rate = self.atom_derivative(atom, direction)
                rest, labels = vertices[:at] + vertices[at + 1 :], (*vertices[at][1], label)
                accumulate(result, self.tensors.splice(rest, rate, labels, lowest, True), len(alike))
        return result

    def chain(
        self, partial: Tensor, rank: int, argument: Sequence[Block], rate: Tensor, direction: Direction
    ) -> Tensor:
        """One term of the chain rule: a partial derivative by an argument, times that argument's rate.

        `rank` counts the function's own slots, and `argument` has the slot of the argument, if any.
        """
        summed, new = [-1] * len(argument), [rank] * len(direction.slots)
        return self.tensors.join(partial, [*range(rank), *summed], rate, summed + new)

    def substitution(self, values: Mapping[Direction, Tensor]) -> Substitution:
        moved = {
            direction: value for direction, value in values.items() if value != self.coordinate(direction)
        }
        key = frozenset((direction, freeze(value)) for direction, value in moved.items())
        if key not in self._substitutions:
            self._substitutions[key] = Substitution(self, moved)
        return self._substitutions[key]

    def atoms_under(self, tensor: Tensor) -> Iterator[Factor]:
        """Each atom of the tensor and, at any depth, of what its atoms are made of."""
        seen: set[Factor] = set()
        pending = [tensor]
        while pending:
            for graph in graphs_of(pending.pop()):
                for atom, _ in graph.vertices:
                    if atom not in seen:
                        seen.add(atom)
                        pending += atom.contents(self)
                        yield atom


class Transform:
    """A ring homomorphism that is given on atoms. It returns the very tensor where it changes nothing."""

    def __init__(self, calculus: Calculus) -> None:
        self.calculus = calculus
        self.forget()

    def forget(self) -> None:
        self._graphs: Memo[Tensor | None] = {}
        self._atoms: Memo[Tensor | None] = {}

    def atom(self, atom: Factor) -> Tensor | None:
        """The atom's image, or None if it is its own."""
        return atom.rebuilt(self)

    def integrand(self, observations: Sequence[Variable]) -> Transform:
        """The map to apply under an expectation over the observations."""
        return self

    def graph(self, graph: Graph) -> Tensor | None:
        coefficients = self.calculus.coefficients
        images = [coefficients.remember(self._atoms, atom, self.atom, atom) for atom, _ in graph.vertices]
        if all(image is None for image in images):
            return None
        tensors = self.calculus.tensors
        factors = [
            (tensors.of(atom) if image is None else image, labels)
            for image, (atom, labels) in zip(images, graph.vertices, strict=True)
        ]
        return tensors.relabel(tensors.contract(factors, graph.legs), graph.legs)

    def _image(self, graph: Graph) -> Tensor | None:
        return self.calculus.coefficients.remember(self._graphs, graph, self.graph, graph)

    def __call__(self, tensor: Tensor) -> Tensor:
        """A pole of the normal form need not be one of the expression, so none is reported as undefined."""
        try:
            try:
                return self._by_factors(tensor)
            except (Undefined, Unsupported):
                if not values_in(tensor):
                    raise
            # A product may have a value where its factors have none, as x^a/x and x sign(x) do at 0.
            coefficients = self.calculus.coefficients
            return total(
                outer(self._by_factors({monomial: 1}), coefficients.lift(self.scalar(scalar)))
                for monomial, scalar in coefficients.settle(tensor).items()
            )
        except Undefined as error:
            raise Unsupported(f"the normal form has no value there: {error}") from error

    def _by_factors(self, tensor: Tensor) -> Tensor:
        graphs = dict.fromkeys([graph for monomial in tensor for graph, _ in monomial])
        images = {graph: image for graph in graphs if (image := self._image(graph)) is not None}
        if not images:
            return tensor
        power = self.calculus.coefficients.power
        terms = []
        for monomial, coefficient in tensor.items():
            term = {tuple([factor for factor in monomial if factor[0] not in images]): coefficient}
            for graph, exponent in monomial:
                if graph in images:
                    term = outer(term, images[graph] if exponent == 1 else power(images[graph], exponent))
            terms.append(term)
        return total(terms)

    def scalar(self, scalar: Scalar) -> Scalar:
        coefficients = self.calculus.coefficients
        values = {
            leaf: coefficients.promote(image)
            for leaf in scalar.leaves
            if leaf in coefficients.graphs and (image := self._image(coefficients.graphs[leaf])) is not None
        }
        return self.calculus.field.substitute(scalar, values, closed=True) if values else scalar

    def place(self, place: Place) -> Place:
        values = [self(value) for value in place.values]
        unchanged = all(new is old for new, old in zip(values, place.values, strict=True))
        return place if unchanged else self.calculus.place(values)


class Substitution(Transform):
    """New values for some variables, all at once."""

    def __init__(self, calculus: Calculus, values: Mapping[Direction, Tensor]) -> None:
        super().__init__(calculus)
        self.values = values
        self._variables = {direction.variable for direction in values}

    def atom(self, atom: Factor) -> Tensor | None:
        if self._variables.isdisjoint(atom.variables):
            return None
        return self.values.get(atom.direction) if isinstance(atom, Coordinate) else atom.rebuilt(self)

    def integrand(self, observations: Sequence[Variable]) -> Transform:
        values = {key: value for key, value in self.values.items() if key.variable not in observations}
        if any(not variables_of(value).isdisjoint(observations) for value in values.values()):
            raise Unsupported("an observation cannot be substituted into an expectation")
        return self.calculus.substitution(values)
