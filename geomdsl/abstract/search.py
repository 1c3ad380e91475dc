"""The last resort for a remainder: gathers the relations that may bear on it, for `span`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from geomdsl.abstract.determinants import determinant_identities
from geomdsl.abstract.evaluate import Evaluator
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.labelling import Atom
from geomdsl.abstract.matrices import Matrix, Reciprocal, Volume, only_atom
from geomdsl.abstract.rules import Equations
from geomdsl.abstract.span import Equation, Span
from geomdsl.abstract.tensors import Tensor, constant, difference
from geomdsl.core.algebra import Unsupported
from geomdsl.scalars import NONZERO, Condition

_STEPS = 80_000
_DEEPEST = 3
_DIMENSIONS = 5


def search(
    evaluator: Evaluator,
    equations: Equations,
    metrics: Iterable[Matrix],
    tensor: Tensor,
    conditions: Sequence[Condition],
) -> frozenset[str] | None:
    """The assumptions by which the tensor is zero, or None if that was not shown."""
    calculus, matrices, budget = evaluator.calculus, evaluator.matrices, evaluator.tensors.budget

    def nonzero(scalar: Tensor) -> bool:
        promoted = calculus.coefficients.promote(scalar)
        return calculus.field.signs(promoted, conditions, enough=[NONZERO]) <= NONZERO

    level = equations.whole
    own = list(calculus.atoms_under(tensor))
    atoms = own + [
        atom for equation in level for atom in calculus.atoms_under(equations.reduced(equation).tensor)
    ]
    found = dict.fromkeys(atom.matrix for atom in atoms if isinstance(atom, Reciprocal | Volume))
    composite = [matrix for matrix in found if matrix.atom is None]
    if not level and not composite:
        return None
    invertible = [matrix for matrix in dict.fromkeys([*found, *metrics]) if nonzero(matrices.volume(matrix))]
    # Jacobi's formula brings in the inverse of a matrix that may be singular, and that has no identities.
    if any(isinstance(atom, Reciprocal) and atom.matrix not in invertible for atom in atoms):
        return None
    pairs: dict[Atom, Atom] = {}
    for matrix in invertible:
        inverse = only_atom(matrices.reciprocal(matrix, matrix.blocks[0], matrix.blocks[0]))
        if matrix.atom is not None and inverse is not None:
            pairs |= {matrix.atom: inverse, inverse: matrix.atom}

    # A trace brings in dim − k, as in Schur's lemma.
    blocks = dict.fromkeys(block for equation in level for block in equation.slots)
    sizes = [calculus.tensors.contract([(calculus.tensors.delta(block), (0, 0))], ()) for block in blocks]
    factors = [constant(1), *(difference(size, constant(k)) for size in sizes for k in range(_DIMENSIONS))]
    with calculus.field.record(propagate=False):
        factors = list(filter(nonzero, factors))
    span = Span(calculus, evaluator.inverses, pairs, factors, nonzero)
    volumes = {atom.matrix for atom in atoms if isinstance(atom, Volume)}
    with suppress(Unsupported), budget.of(_STEPS):
        for matrix in composite:
            identities = matrices.identities(matrix) if matrix in invertible else []
            if matrix in volumes:
                identities += determinant_identities(calculus, matrix, pairs, nonzero)
            span.add(Equation(identity, frozenset()) for identity in identities)
    # A derivative of an equation is of use only to a tensor that has derivatives of that order.
    order = max((sum(atom.orders) if isinstance(atom, Jet) else 0 for atom in own), default=0)
    moments = any(not isinstance(atom, Jet | Reciprocal | Volume) and atom.slots for atom in own)
    for depth in range(min(max(order, 2 * moments, 1), _DEEPEST) + 1 if level else 1):
        pending, level = level, []
        with suppress(Unsupported), budget.of(_STEPS):
            if depth:
                pending = [rate for equation in pending for rate in equations.derivatives(equation)]
            span.add(map(equations.reduced, pending if depth else pending + equations.unsolved))
            level = pending
            if (names := span.prove(tensor, principal=True)) is not None:
                return names
    with suppress(Unsupported), budget.of(_STEPS // 3):
        return span.prove(tensor, principal=False)
    return None
