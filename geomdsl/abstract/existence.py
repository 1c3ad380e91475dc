"""Whether a claim is certainly defined at some point that meets the assumptions. False shows nothing."""

from __future__ import annotations

from collections.abc import Container, Iterable

from geomdsl.abstract.calculus import Coordinate, Transform
from geomdsl.abstract.evaluate import Evaluator
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.law import Law
from geomdsl.abstract.matrix_atoms import Volume
from geomdsl.abstract.rules import Equations
from geomdsl.abstract.tensors import Dimension, Factor, Graph, only_atom
from geomdsl.core.algebra import Context, Relation, Undefined, Unsupported
from geomdsl.core.expr import (
    Derivative,
    Expr,
    Field,
    walk,
)
from geomdsl.scalars import NONZERO, Condition, Ledger


class Existence:
    """`granted` holds at every point, by declaration or by assumption."""

    def __init__(
        self, context: Context, evaluator: Evaluator, equations: Equations, granted: list[Condition]
    ) -> None:
        self._context = context
        self._equations = equations
        self._granted = granted
        self._calculus, self._field = evaluator.calculus, evaluator.field
        self._region, self._law = evaluator.region, evaluator.law

    def is_certain(self, relation: Relation, ledger: Ledger, ambient: Iterable[Condition]) -> bool:
        """`ledger` has the conditions of the relation, and `ambient` those of the context."""
        conditions = [*ambient, *ledger.conditions]
        used = [gap for name in ledger.assumptions for gap, _ in self._region.assumed.get(name, ())]
        if used and any(isinstance(node, Derivative) for node in walk(relation.left, relation.right)):
            # What an inequality simplifies has the same derivative only inside it.
            conditions += [Condition(gap, NONZERO) for gap in used]
        if not self._equations.whole:
            return self._has_point(conditions)
        density = self._context.density
        fixed = set(walk(*density.parts)) if density else set()
        if self._equations.have_solution(fixed) and self._has_point(conditions, self._equations.rewriting):
            return True
        # A range that is tied to something else might not survive the choice of a flat solution.
        if not fixed.issuperset(self._context.confined):
            return False
        from geomdsl.abstract.flat import flat_solutions

        equations = [equation.tensor for equation in self._equations.whole]
        narrowing = [*ledger.conditions, *(gap for gaps in self._region.assumed.values() for gap in gaps)]
        return any(
            (flat.law is None or self._fits_one_dimension(narrowing, fixed))
            and self._has_point(conditions, flat, self._granted)
            for flat in flat_solutions(self._calculus, self._law, equations, fixed)
        )

    def _graphs(self, conditions: Iterable[Condition]) -> list[Graph]:
        graphs = self._calculus.coefficients.graphs
        return [graphs[leaf] for value, _ in conditions for leaf in value.leaves if leaf in graphs]

    def _fits_one_dimension(self, conditions: Iterable[Condition], fixed: Container[Expr]) -> bool:
        """Whether the conditions leave alone the dimension, and all that the density is made of."""

        def is_apart(atom: Factor | None) -> bool:
            if isinstance(atom, Coordinate):
                return atom.direction.variable not in fixed
            if isinstance(atom, Jet):
                return isinstance(atom.function.origin, Field) and atom.function.origin not in fixed
            return isinstance(atom, Volume)

        return all(is_apart(graph.scalar) for graph in self._graphs(conditions))

    def _has_point(
        self,
        conditions: list[Condition],
        solution: Transform | None = None,
        granted: Iterable[Condition] = (),
    ) -> bool:
        """Whether the conditions can be met, and so can their images and those of `granted` in a solution."""
        if solution is not None:
            try:
                with self._field.record(propagate=False) as images:
                    self._region.carry([*conditions, *granted], solution)
            except (Undefined, Unsupported):
                return False
            conditions = [*conditions, *images.conditions]
        both = [*conditions, *self._granted]
        if any(self._calculus.coefficients.is_doubt(value) for value, _ in both):
            return False
        # Closed graphs are independent only if the dimension is large.
        graphs = self._graphs(both)
        sized = any(isinstance(graph.scalar, Dimension) for graph in graphs)
        if sized and any(graph.edges for graph in graphs):
            return False
        return self._field.inhabited(conditions)


def is_generic(graph: Graph, law: Law | None) -> bool:
    """Whether the graph is a determinant whose diagonal can be made to dominate."""
    if not isinstance(graph.scalar, Volume):
        return False
    matrix = graph.scalar.matrix
    atoms = {cell: only_atom(entry) for cell, entry in matrix.entries.items()}
    diagonal = [atoms.get((block, block)) for block in matrix.blocks]
    return matrix.symmetry >= 0 and all(
        atom is not None
        and (atom.arbitrary or (law is not None and law.is_information(atom)))
        and None not in atoms.values()
        and list(atoms.values()).count(atom) == 1
        for atom in diagonal
    )
