"""Meeting assumed equations by linear algebra on the coefficients of one polynomial.

Only the leading Taylor coefficients of the linearised equations are solved for. Nothing here need be
right, for the domain verifies the result as an identity.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from flint import fmpq, fmpq_mat

from geomdsl.core.expr import Assemble, Contract, Derivative, Expectation, Expr, Field, Substitute, Sum, Take
from geomdsl.witness.assumptions import leaves
from geomdsl.witness.domain import Domain
from geomdsl.witness.frames import Layout, varying
from geomdsl.witness.instance import Instance
from geomdsl.witness.monomials import VALUE, graded, raised
from geomdsl.witness.polynomials import Orbit
from geomdsl.witness.reals import ONE, ZERO, Inadmissible, Real, exact

_MOST_UNKNOWNS = 300
# A coefficient of a polynomial: its row, and its entry.
Coefficient = tuple[int, Orbit]


def is_linear(instance: Instance, field: Field) -> bool:
    """Whether the field is only added, scaled, shifted, averaged and differentiated in what is unsolved."""

    @cache
    def degree(node: Expr) -> int:
        if isinstance(node, Field):
            return degree(instance.definitions[node]) if node in instance.definitions else int(node is field)
        below = list(map(degree, node.children))
        if isinstance(node, Contract):
            return sum(below)
        if isinstance(node, Substitute | Expectation) and not any(below[1:]):
            return below[0]
        return max(below, default=0) * (1 if isinstance(node, Sum | Take | Assemble | Derivative) else 2)

    return max(map(degree, instance.unsolved), default=0) == 1


def _linearised(
    domain: Domain, instance: Instance, field: Field, unknowns: list[Coefficient]
) -> list[dict[int, Real]]:
    """Each equation's value, in column 0, and its slope by the nth unknown, in column n.

    The tangent generator has the degree 1 in every term that has it, so its exponent is free to hold n.
    """
    layout = Layout(instance.layout.dimensions, linearised=True)
    tangent, polynomial = layout.tangent, instance.polynomials[field]
    assert tangent is not None
    tags = (tangent.monomial([n]) - (n - 1) * tangent.unit for n in range(1, len(unknowns) + 1))
    tagged = polynomial.plus(
        [
            (row, tuple((at + tag, sign) for at, sign in orbit), ONE)
            for (row, orbit), tag in zip(unknowns, tags, strict=True)
        ]
    )
    trial = replace(instance, layout=layout, polynomials=instance.polynomials | {field: tagged})
    evaluator = domain.evaluator(trial, guarded=False)
    equations: dict[tuple[Expr, int], dict[int, Real]] = {}
    for residual in instance.unsolved:
        if field in leaves(instance.definitions, residual):
            groups = tuple(map(evaluator.root.group, varying(residual)))
            averaged = residual.variables.isdisjoint(field.observations)
            seen = layout.length(field.depends) if averaged else None
            degree = max(sum(exponents[:seen]) for exponents in polynomial.exponents)
            need = raised(graded(VALUE, groups, degree + 2), tangent.unit)
            for key, entry in evaluator(residual, evaluator.root, need).terms.items():
                equations.setdefault((residual, key & ~tangent.bits), {})[tangent.exponents(key)[0]] = exact(
                    entry
                )
    layout.close()
    return list(equations.values())


def adjust(domain: Domain, instance: Instance, field: Field, wishes: Mapping[Coefficient, Real]) -> None:
    """Add to some coefficients what is wished, where the equations leave a choice. The first yield first."""
    unknowns, steps = list(wishes), list(wishes.values())
    if len(unknowns) > _MOST_UNKNOWNS:
        raise Inadmissible("an assumed equation has too many unknowns")
    equations = _linearised(domain, instance, field, unknowns)
    if not all(isinstance(entry, fmpq) for equation in equations for entry in equation.values()):
        raise Inadmissible("an assumption is not a rational identity")
    last = len(unknowns)
    matrix = fmpq_mat(len(equations), last + 1)
    for row, equation in enumerate(equations):
        value = equation.pop(0, ZERO)
        for n, slope in equation.items():
            matrix[row, n - 1] = slope
            value += slope * steps[n - 1]
        matrix[row, last] = value
    (reduced, rank), column = matrix.rref(), 0
    for row in range(rank):
        while not reduced[row, column]:
            column += 1
        if column == last:
            raise Inadmissible("an assumed equation fails")
        steps[column] -= reduced[row, last]
    changes = [(row, orbit, step) for (row, orbit), step in zip(unknowns, steps, strict=True) if step]
    instance.polynomials[field] = instance.polynomials[field].plus(changes)
