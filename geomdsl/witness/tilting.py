"""Meeting an equation about means, by moving a function of the observations along one direction.

Put φ = φ₀ + c^j φ_j, where c is a function of the coordinates with an entry for each of the equation's.
If the equation is then affine in c, and has no derivative of c, it gives c at every point at once.
Where φ is a factor of the kernel, that is so of the equation times the mass.
"""

from __future__ import annotations

from functools import cache

from geomdsl.core.build import (
    ONE,
    ZERO,
    add,
    block_pick,
    call,
    contract,
    divide,
    multiply,
    negate,
    take,
    zero,
)
from geomdsl.core.expr import (
    Assemble,
    Binding,
    Contract,
    Density,
    Derivative,
    Expectation,
    Expr,
    Field,
    Inverse,
    Substitute,
    Sum,
    Take,
    Variable,
)
from geomdsl.witness.frames import dependence, varying
from geomdsl.witness.instance import Definitions
from geomdsl.witness.nodes import mass, replaced, stand_in

_NOT_AFFINE = 2


def _degree(definitions: Definitions, residual: Expr, field: Field, laws: set[Density]) -> int:
    """The degree in c. Each density whose kernel has c in it is added to `laws`."""

    @cache
    def degree(node: Expr) -> int:
        if isinstance(node, Field | Variable) and node in definitions:
            return degree(definitions[node])
        if isinstance(node, Field):
            return 1 if node is field else _NOT_AFFINE * degree(node.chart)
        below = list(map(degree, node.children))
        if isinstance(node, Expectation) and not any(below[2:]):
            laws.update([node.density] * below[1])
            return below[0] + below[1]
        if isinstance(node, Contract):
            return sum(below)
        by_observation = isinstance(node, Derivative) and node.variable.kind == "observation"
        return max(below, default=0) * (
            1 if isinstance(node, Sum | Take | Assemble) or by_observation else _NOT_AFFINE
        )

    return degree(residual)


def tilted(definitions: Definitions, residual: Expr, field: Field) -> Expr | None:
    """A definition of the field under which the residual vanishes, wherever that definition has a value."""
    moving, laws = varying(residual), set[Density]()
    if (
        not field.observations
        or field.symmetry
        or len(residual.shape) > 1
        or not isinstance(field.chart, Variable)
        or not all(part[0] is field.chart and part in dependence(field) for part in moving)
        or _degree(definitions, residual, field, laws) != 1
        or len(laws) > 1
    ):
        return None
    shape = residual.shape
    direction = Field(
        field.name, field.chart, field.depends, shape + field.shape, observations=field.observations
    )
    own = range(len(shape), len(direction.shape))
    positive = not field.shape and (laws or any(bound.lower for bound in field.bounds))
    start = Field(field.name, field.chart, field.depends, field.shape, observations=field.observations)

    def moved(c: Expr) -> Expr:
        step = contract([(c, range(len(shape))), (direction, range(len(direction.shape)))], own)
        return multiply(call("exp", stand_in(field)), add(ONE, step)) if positive else add(start, step)

    c = Variable("c", "point" if shape else "constant", shape)
    equation = replaced(multiply(residual, *map(mass, laws)), field, moved(c), definitions)
    at_zero = (
        tuple(Binding(c, b, take(zero(shape), [block_pick(b)])) for b in shape[0])
        if shape
        else (Binding(c, None, ZERO),)
    )
    value = Substitute(equation, at_zero)
    slope = Substitute(Derivative(equation, c, shape[0] if shape else None), at_zero)
    return moved(
        negate(contract([(value, "i"), (Inverse(slope), "ij")], "j") if shape else divide(value, slope))
    )
