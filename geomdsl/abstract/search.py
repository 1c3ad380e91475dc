"""The last resort for a remainder: gathers the relations that may bear on it, for `span`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from geomdsl.abstract.determinants import determinant_identities
from geomdsl.abstract.evaluate import Evaluator
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.labelling import Atom
from geomdsl.abstract.matrix_atoms import Matrix, Reciprocal, Volume
from geomdsl.abstract.rules import Equation, Equations
from geomdsl.abstract.span import Span
from geomdsl.abstract.tensors import Factor, Tensor, constant, difference, only_atom
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Field
from geomdsl.scalars import NONZERO, Condition

_STEPS = 80_000
_DEEPEST = 3
_DIMENSIONS = 5


class Search:
    """`metrics` are invertible by declaration, and `conditions` hold wherever the claim is defined."""

    def __init__(
        self,
        evaluator: Evaluator,
        equations: Equations,
        metrics: Sequence[Matrix],
        conditions: Sequence[Condition],
    ) -> None:
        self._evaluator = evaluator
        self._calculus = evaluator.calculus
        self._budget = evaluator.tensors.budget
        self._equations = equations
        self._metrics = metrics
        self._conditions = conditions

    def prove(self, tensor: Tensor) -> frozenset[str] | None:
        """The assumptions by which the tensor is zero, or None if that was not shown."""
        equations = self._equations
        own = list(self._calculus.atoms_under(tensor))
        given = (equations.reduced(equation).tensor for equation in equations.searched)
        span = self._span(own + [atom for zero in given for atom in self._calculus.atoms_under(zero)])
        if span is None:
            return None
        jets = [atom for atom in own if isinstance(atom, Jet)]
        places = dict.fromkeys((jet.function, jet.place) for jet in jets if not jet.at_home)
        # A derivative of an equation is of use only to a tensor that has derivatives of that order.
        moments = any(not isinstance(atom, Jet | Reciprocal | Volume) and atom.slots for atom in own)
        order = max(1, 2 * moments, *(sum(jet.orders) for jet in jets))
        level = equations.searched
        for depth in range(min(order, _DEEPEST) + 1 if level else 1):
            pending, level = level, []
            with suppress(Unsupported), self._budget.of(_STEPS):
                if depth:
                    pending = [rate for equation in pending for rate in equations.derivatives(equation)]
                new = pending if depth else pending + equations.unsolved
                span.add(map(equations.reduced, new + equations.moved(new, places)))
                level = pending
                if (names := span.prove(tensor, principal=True)) is not None:
                    return names
        with suppress(Unsupported), self._budget.of(_STEPS // 3):
            return span.prove(tensor, principal=False)
        return None

    def _span(self, atoms: list[Factor]) -> Span | None:
        """The span of the identities of the matrices among the atoms, unless a search would be in vain."""
        matrices = self._evaluator.matrices
        found = dict.fromkeys(atom.matrix for atom in atoms if isinstance(atom, Reciprocal | Volume))
        composite = [matrix for matrix in found if matrix.atom is None]
        if not self._equations.searched and not composite:
            return None
        invertible = list(filter(self._is_invertible, dict.fromkeys([*found, *self._metrics])))
        # Jacobi's formula brings in the inverse of a matrix that may be singular, and that has no identities.
        if any(isinstance(atom, Reciprocal) and atom.matrix not in invertible for atom in atoms):
            return None
        pairs: dict[Atom, Atom] = {}
        for matrix in invertible:
            inverse = only_atom(matrices.reciprocal(matrix, matrix.blocks[0], matrix.blocks[0]))
            if matrix.atom is not None and inverse is not None:
                pairs |= {matrix.atom: inverse, inverse: matrix.atom}
        span = Span(self._calculus, self._evaluator.inverses, pairs, self._factors(), self._is_nonzero)
        volumes = {atom.matrix for atom in atoms if isinstance(atom, Volume)}
        with suppress(Unsupported), self._budget.of(_STEPS):
            for matrix in composite:
                identities = matrices.identities(matrix) if matrix in invertible else []
                if matrix in volumes:
                    identities += determinant_identities(self._calculus, matrix, pairs, self._is_nonzero)
                span.add(Equation(identity, frozenset()) for identity in identities)
        return span

    def _factors(self) -> list[Tensor]:
        """1, and each dim − k that cannot be zero. A trace brings these in, as in Schur's lemma."""
        tensors = self._calculus.tensors
        blocks = dict.fromkeys(block for equation in self._equations.searched for block in equation.slots)
        sizes = [tensors.of(tensors.dimension(block)) for block in blocks]
        factors = [difference(size, constant(k)) for size in sizes for k in range(_DIMENSIONS)]
        with self._calculus.field.record(propagate=False):
            return [constant(1), *filter(self._is_nonzero, factors)]

    def _is_invertible(self, matrix: Matrix) -> bool:
        """A metric that is a field, or a derivative of one, is invertible at every other point too."""
        jet = matrix.atom
        if isinstance(jet, Jet) and isinstance(jet.function.origin, Field) and not jet.function.charted:
            at_home = jet.function.jet(jet.orders)
            if any(metric.atom is at_home for metric in self._metrics):
                return True
        return self._is_nonzero(self._evaluator.matrices.volume(matrix))

    def _is_nonzero(self, scalar: Tensor) -> bool:
        promoted = self._calculus.coefficients.promote(scalar)
        return self._calculus.field.signs(promoted, self._conditions, enough=[NONZERO]) <= NONZERO
