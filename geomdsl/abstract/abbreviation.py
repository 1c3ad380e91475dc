"""Rewrites values at an end of the support in terms of named expectations, as c for exp(ℓ) at x = γ.

The result is only for printing: a `Named` atom has no derivative.
"""

from __future__ import annotations

from geomdsl.abstract.calculus import Calculus, Transform
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.tensors import Factor, Graph, Tensor, difference, graphs_of, merge, only_atom, outer
from geomdsl.scalars import POSITIVE


class Named(Factor):
    pass


def _is_elsewhere(atom: Factor | None) -> bool:
    return isinstance(atom, Jet) and not atom.at_home


class Abbreviation(Transform):
    def __init__(self, calculus: Calculus) -> None:
        super().__init__(calculus)
        self._images: dict[Factor, Tensor] = {}

    def atom(self, atom: Factor) -> Tensor | None:
        return atom.rebuilt(self) if isinstance(atom, Value) else self._images.get(atom)

    def learn(self, value: Tensor, rank: int) -> tuple[Named, tuple[int, ...]] | None:
        """An atom and labels that stand for the value, if the value can be solved for its highest jet."""
        calculus, coefficients = self.calculus, self.calculus.coefficients
        value = self.rewrite(value)
        graphs = graphs_of(value)
        jets = {
            g: jet for g in sorted(graphs) if len(g.legs) == rank and not g.edges and (jet := self._jet(g))
        }
        if not jets:
            return None
        graph, jet = next(iter(jets.items()))
        pivot, labels = graph.vertices[0]
        terms = {monomial: number for monomial, number in value.items() if graph in dict(monomial)}
        if len(terms) != 1 or (graph, 1) not in next(iter(terms)) or (jet is pivot and len(jets) > 1):
            return None
        named = self._stand_in(pivot, "name")
        name = calculus.tensors.of(named, labels)
        factor = {merge(monomial, ((graph, -1),)): number for monomial, number in terms.items()}
        image = outer(difference(name, difference(value, terms)), coefficients.power(factor, -1))
        if jet is not pivot:
            # The jet is the logarithm of a positive stand-in, which is replaced in its turn.
            size = self._stand_in(pivot, "size")
            self._images[size] = image
            positive = [calculus.tensors.of(size)]
            positive += [name] * (calculus.field.signs(coefficients.promote(value)) <= POSITIVE)
            for tensor in positive:
                calculus.field.bound(coefficients.promote(tensor), calculus.field.zero, True, True)
            image = coefficients.lift(calculus.field.log(coefficients.promote(positive[0])))
        self._images[jet] = calculus.tensors.relabel(image, [labels.index(leg) for leg in range(rank)])
        self.forget()
        return named, labels

    def _stand_in(self, atom: Factor, role: str) -> Named:
        return self.calculus.tensors.atom(
            Named, (self, atom, role), lambda new: new.lay_out(atom.slots, atom.ports, atom.variables)
        )

    def rewrite(self, tensor: Tensor) -> Tensor:
        """The tensor in terms of the names, unless that would divide by something new."""
        if not self._images:
            return tensor
        named = self.calculus.coefficients.normal(self(self(tensor)))
        new = self._poles(named) - self._poles(tensor)
        return named if all(isinstance(graph.scalar, Named) for graph in new) else tensor

    def _poles(self, tensor: Tensor) -> set[Graph]:
        return {graph for monomial in tensor for graph, exponent in monomial if exponent < 0}

    def _jet(self, graph: Graph) -> Factor | None:
        """The jet away from home that the graph is, or is the exponential of."""
        atom: Factor | None = graph.vertices[0][0]
        if isinstance(atom, Value) and (generator := atom.scalar.generator) and generator.kind == "exp":
            argument = self.calculus.coefficients.lift(generator.arguments[0])
            atom = only_atom(argument) if list(argument.values()) == [1] else None
        return atom if _is_elsewhere(atom) else None
