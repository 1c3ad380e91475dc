"""Rewrites values at an end of the support in terms of named expectations, as c for exp(ℓ) at x = γ.

The result is only for printing: a `Named` atom has no derivative.
"""

from __future__ import annotations

from geomdsl.abstract.calculus import Calculus, Transform
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.matrices import only_atom
from geomdsl.abstract.tensors import Factor, Graph, Tensor, difference, merge, outer
from geomdsl.scalars import POSITIVE


class Named(Factor):
    pass


def _is_elsewhere(atom: Factor | None) -> bool:
    return isinstance(atom, Jet) and atom.place is not atom.function.home


class Abbreviation(Transform):
    def __init__(self, calculus: Calculus) -> None:
        super().__init__(calculus)
        self._images: dict[Factor, Tensor] = {}

    def atom(self, atom: Factor) -> Tensor | None:
        return atom.rebuilt(self) if isinstance(atom, Value) else self._images.get(atom)

    def learn(self, value: Tensor, rank: int) -> tuple[Named, tuple[int, ...]] | None:
        """An atom and labels that stand for the value, if the value can be solved for its highest jet."""
        calculus, coefficients = self.calculus, self.calculus.coefficients
        value = self(value)
        graphs = {graph for monomial in value for graph, _ in monomial}
        found = [
            graph for graph in graphs if len(graph.legs) == rank and not graph.edges and self._jet(graph)
        ]
        if len(found) != 1:
            return None
        [graph], jet = found, self._jet(found[0])
        terms = {monomial: number for monomial, number in value.items() if graph in dict(monomial)}
        pivot, labels = graph.vertices[0]
        if jet is None or len(terms) != 1 or (graph, 1) not in next(iter(terms)):
            return None
        if jet is not pivot and (
            len(value) > 1 or not calculus.field.signs(coefficients.promote(value)) <= POSITIVE
        ):
            return None
        named = calculus.tensors.atom(
            Named, (self, pivot), lambda new: new.lay_out(pivot.slots, pivot.ports, pivot.variables)
        )
        name = calculus.tensors.of(named, labels)
        factor = {merge(monomial, ((graph, -1),)): number for monomial, number in terms.items()}
        image = outer(difference(name, difference(value, terms)), coefficients.power(factor, -1))
        if jet is not pivot:
            calculus.field.bound(coefficients.promote(name), calculus.field.zero, True, True)
            image = coefficients.lift(calculus.field.log(coefficients.promote(image)))
        self._images[jet] = calculus.tensors.relabel(image, [labels.index(leg) for leg in range(rank)])
        self.forget()
        return named, labels

    def _jet(self, graph: Graph) -> Factor | None:
        """The jet away from home that the graph is, or is the exponential of."""
        atom: Factor | None = graph.vertices[0][0]
        if isinstance(atom, Value) and (generator := atom.scalar.generator) and generator.kind == "exp":
            argument = self.calculus.coefficients.lift(generator.arguments[0])
            atom = only_atom(argument) if list(argument.values()) == [1] else None
        return atom if _is_elsewhere(atom) else None
