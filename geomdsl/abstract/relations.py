"""The relation M⁻¹M = δ, where M is more than one atom."""

from __future__ import annotations

from collections.abc import Iterator

from flint import fmpq

from geomdsl.abstract.calculus import Calculus
from geomdsl.abstract.matching import Matcher
from geomdsl.abstract.matrices import Matrices
from geomdsl.abstract.matrix_atoms import Matrix, Reciprocal
from geomdsl.abstract.tensors import Graph, Identity, Monomial, Tensor, accumulate
from geomdsl.scalars import NONZERO

_REWRITE_BUDGET = 200_000


class Inverses:
    def __init__(self, calculus: Calculus, matrices: Matrices) -> None:
        self._calculus = calculus
        self._matrices = matrices
        self.matcher = Matcher(calculus.tensors)
        self._rules: dict[Matrix, list[tuple[Tensor, Monomial]]] = {}
        self._composite: dict[Graph, list[Matrix]] = {}

    def nonzero(self, graph: Graph) -> bool:
        return self._calculus.field.signs(self._calculus.coefficients.leaf(graph)) <= NONZERO

    def _matrices_in(self, monomial: Monomial) -> Iterator[Matrix]:
        """Those whose inverses do not cancel by themselves."""
        for graph, _ in monomial:
            if graph not in self._composite:
                found = [atom.matrix for atom, _ in graph.vertices if isinstance(atom, Reciprocal)]
                self._composite[graph] = [matrix for matrix in dict.fromkeys(found) if matrix.atom is None]
            yield from self._composite[graph]

    def reduce(self, tensor: Tensor) -> Tensor:
        """Rewrite one chosen term of each M⁻¹M as the rest, until none is left or the budget is spent."""
        if not self._matrices.any_composite:
            return tensor
        done: Tensor = {}
        pending, budget = tensor, _REWRITE_BUDGET
        while pending and budget > 0:
            later: Tensor = {}
            for monomial, number in pending.items():
                rewritten = self._rewrite(monomial)
                budget -= rewritten is not None
                accumulate(
                    done if rewritten is None else later,
                    {monomial: 1} if rewritten is None else rewritten,
                    number,
                )
            pending = later
        return accumulate(done, pending)

    def _rewrite(self, monomial: Monomial) -> Tensor | None:
        for matrix in self._matrices_in(monomial):
            if matrix not in self._rules:
                identities = self._matrices.identities(matrix)
                self._rules[matrix] = [
                    (relation, lead) for relation in identities if (lead := _lead(relation))
                ]
            for relation, lead in self._rules[matrix]:
                for multiply in self.matcher.multipliers(lead, monomial, self.nonzero):
                    if monomial in (multiple := multiply(relation)):
                        return accumulate({monomial: 1}, multiple, -1 / fmpq(multiple[monomial]))
        return None


def _lead(relation: Tensor) -> Monomial | None:
    """The simplest connected term that has an atom of its own, so that each rewrite uses one up."""
    atoms = {
        term: {atom for graph, _ in term for atom, _ in graph.vertices if atom.slots} for term in relation
    }
    candidates = []
    for term, own in atoms.items():
        linked = [graph for graph, _ in term if graph.scalar is None]
        others = [theirs for other, theirs in atoms.items() if other is not term]
        alone = any(
            not isinstance(atom, Identity) and all(atom not in theirs for theirs in others) for atom in own
        )
        if len(linked) == 1 and linked[0].edges and alone:
            candidates.append((linked[0].edges, len(term), term))
    return min(candidates)[2] if candidates else None
