"""What a problem suggests about the instances to draw, and the styles in which they are drawn."""

from __future__ import annotations

from typing import Literal, NamedTuple

from geomdsl.core.expr import (
    Bound,
    Call,
    Contract,
    Derivative,
    Expr,
    Field,
    Finite,
    Normal,
    Substitute,
    Sum,
    walk,
)
from geomdsl.witness.nodes import stand_in
from geomdsl.witness.problem import Problem

# How assumed equations are met.
#   general: each is solved, if it can be.
#   special: some are left to sparse polynomials.
#   hyperbolic: the same, and each metric in them is δ/h² with a linear h, so has constant curvature.
#   rigid: none is solved, and their fields are constant, with entries 0, 1 and −1.
#   perturbed: the same, but for one entry of one field, which solves the linearised equations.
Method = Literal["general", "special", "hyperbolic", "rigid", "perturbed"]


class Style(NamedTuple):
    """`spread` is that of the values. With `exponents`, the plain ones are those that tell powers apart.

    A `flat` arbitrary density is uniform at the point itself, which makes its means exact.
    """

    spread: int
    flat: bool
    method: Method
    exponents: bool = False

    @property
    def is_rigid(self) -> bool:
        return self.method in ("rigid", "perturbed")


def _factors(node: Expr) -> list[Expr]:
    return [f for factor in node.factors for f in _factors(factor)] if isinstance(node, Contract) else [node]


def _terms(node: Expr) -> list[Expr]:
    return [t for term in node.terms for t in _terms(term)] if isinstance(node, Sum) else [node]


class Traits:
    def __init__(self, problem: Problem) -> None:
        self.problem, coordinates = problem, problem.context.coordinates
        arbitrary = [
            density
            for density in problem.densities
            if any(isinstance(node, Field) and node.observations for node in walk(density.kernel))
        ]
        self.ends = [(s.lower, s.upper) for d in arbitrary for s in d.supports if not isinstance(s, Finite)]
        factors = [factor for density in arbitrary for factor in _factors(density.kernel)]
        # A field of the observations that must be positive is the exponential of a polynomial.
        self.positive = [
            field
            for field in problem.fields
            if field.observations
            and not field.shape
            and (field in factors or [bound.lower for bound in field.bounds] == [True])
        ]
        exponents = [f.arguments[0] for f in factors if isinstance(f, Call) and f.name == "exp"]
        self.exponents = {*(term for e in exponents for term in _terms(e)), *map(stand_in, self.positive)}
        # Where the coordinates occur only as the arguments of fields, one point is as good as another.
        self.is_homogeneous = not any(coordinates in node.children for node in problem.nodes) and (
            coordinates not in (problem.relation.left, problem.relation.right)
        )
        kernels = walk(*(density.kernel for density in arbitrary))
        self.is_flat_only_at_zero = any(coordinates in node.children for node in kernels)
        self.narrowing = [
            Bound(target, limit, lower, operator == ">")
            for left, operator, right in (assumption.relation for assumption in problem.context.assumptions)
            for target, limit, lower in ((left, right, True), (right, left, False))
            if operator[0] == ">"
        ]
        self.sees_observations = any(
            isinstance(node, Derivative) and node.variable.kind == "observation" for node in problem.nodes
        )
        laws = [variable.law for variable in problem.variables]
        self.needs_definite = any(isinstance(law, Normal) and law.covariance.shape for law in laws)
        self.moves = problem.relation.operator == "∝" or any(isinstance(n, Substitute) for n in problem.nodes)
