"""One differential equation for one unknown function, solved by its Taylor series.

Let F be analytic, of order m in f, and affine in the derivatives of that order. If the coefficient of
∂_d^m f is not zero at the point, then by Cauchy and Kovalevskaya F = 0 has an analytic solution near
it, in which the terms of degree below m in x_d are arbitrary. The others follow one layer at a time.
"""

from __future__ import annotations

from functools import cache
from math import comb, prod
from random import Random
from typing import NamedTuple

from geomdsl.core.expr import (
    Assemble,
    Call,
    Contract,
    Derivative,
    Determinant,
    Expr,
    Field,
    Inverse,
    Power,
    Sum,
    Take,
    Variable,
)
from geomdsl.witness.assumptions import leaves
from geomdsl.witness.domain import Domain
from geomdsl.witness.frames import dependence, varying
from geomdsl.witness.instance import Instance
from geomdsl.witness.monomials import VALUE, graded
from geomdsl.witness.polynomials import orbits
from geomdsl.witness.reals import ONE, ZERO, Inadmissible, Real, may_vanish


class Equation(NamedTuple):
    residual: Expr
    unknown: Field
    order: int


class _NotLocal(Exception):
    """The unknown occurs otherwise than through its derivatives at the point."""


def _order(instance: Instance, residual: Expr, unknown: Field) -> int | None:
    """The order in the unknown, if the residual is affine in the derivatives of that order."""

    @cache
    def top(node: Expr) -> tuple[int, bool]:
        if node is unknown or unknown not in leaves(instance.definitions, node):
            return 0 if node is unknown else -1, True
        if isinstance(node, Field) and node in instance.definitions:
            return top(instance.definitions[node])
        if isinstance(node, Derivative) and node.variable is unknown.chart:
            return top(node.operand)[0] + 1, True
        if not isinstance(node, Sum | Take | Assemble | Contract | Power | Call | Inverse | Determinant):
            raise _NotLocal
        order = max(top(child)[0] for child in node.children)
        affine = [top(child)[1] for child in node.children if top(child)[0] == order]
        linear = isinstance(node, Sum | Take | Assemble) or (isinstance(node, Contract) and len(affine) == 1)
        return order, linear and all(affine)

    try:
        order, affine = top(residual)
    except _NotLocal:
        return None
    return order if affine and order >= 0 else None


def equations(instance: Instance) -> list[Equation]:
    """The unsolved equations that have one entry in these dimensions, with each unknown that would do."""
    found = []
    for residual in instance.unsolved:
        if prod(instance.layout.shape(residual)) != 1:
            continue
        for field in leaves(instance.definitions, residual):
            if (
                isinstance(field, Field)
                and field not in instance.definitions
                and isinstance(field.chart, Variable)
                and not field.observations
                and orbits(instance.layout.shape(field), field.symmetry)
                and set(varying(residual)) == dependence(field) != set()
                and (order := _order(instance, residual, field)) is not None
            ):
                found.append(Equation(residual, field, order))
    return found


def solve(domain: Domain, instance: Instance, equation: Equation, random: Random) -> None:
    """Make the unknown's polynomial the beginning of a solution, by changing one of its entries."""
    residual, field, order = equation
    assert isinstance(field.chart, Variable)
    wanted = [(field.chart, block) for block in field.depends]
    exponents, _, shape, _ = instance.polynomials[field]
    degree, direction = max(map(sum, exponents)), random.randrange(len(exponents[0]))
    orbit = random.choice(orbits(shape, field.symmetry))
    if degree <= order:
        raise Inadmissible("an assumed equation is of too high an order")

    def change(amounts: dict[int, Real]) -> None:
        changes = [(row, orbit, amount) for row, amount in amounts.items()]
        instance.polynomials[field] = instance.polynomials[field].plus(changes)

    def remainders(layer: list[int], depth: int) -> list[Real]:
        """For each of these terms of the unknown, the term of the residual that it is to cancel."""
        evaluator = domain.evaluator(instance, guarded=False)
        groups = tuple(map(evaluator.root.group, wanted))
        keys = [key for group in groups for key in group.generators]
        terms = evaluator(residual, evaluator.root, graded(VALUE, groups, depth)).terms
        monomials = (sum(k * key for k, key in zip(exponents[row], keys, strict=True)) for row in layer)
        return [terms.get(monomial - order * keys[direction], ZERO) for monomial in monomials]

    layers: dict[tuple[int, int], list[int]] = {}
    for row, monomial in enumerate(exponents):
        if monomial[direction] >= order:
            layers.setdefault((sum(monomial), monomial[direction]), []).append(row)
    first = layers[order, order]
    (before,) = remainders(first, 0)
    change(dict.fromkeys(first, ONE))
    slope = remainders(first, 0)[0] - before
    if may_vanish(slope):
        raise Inadmissible("an assumed equation fails")
    for (total, power), layer in sorted(layers.items()):
        found = zip(layer, remainders(layer, total - order), strict=True)
        change({row: -remainder / (slope * comb(power, order)) for row, remainder in found})
    instance.polynomials[field] = instance.polynomials[field]._replace(known=degree)
    instance.unsolved.remove(residual)
    instance.special = bool(residual.shape)
