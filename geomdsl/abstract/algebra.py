"""The algebra of a manifold: claims are decided by normal forms that hold in every dimension."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

from geomdsl.abstract.calculus import Coordinate, directions
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.domain import Domain
from geomdsl.abstract.evaluate import Evaluator
from geomdsl.abstract.explain import rules_used
from geomdsl.abstract.rules import cleared
from geomdsl.abstract.tensors import Graph, Tensor, difference, graphs_of
from geomdsl.core.algebra import Context, Index, Notation, Reduction, Relation, Shown, Undefined, Unsupported
from geomdsl.core.expr import Determinant, Expr
from geomdsl.scalars import Ledger, Scalar


class AbstractAlgebra:
    def __init__(self, context: Context) -> None:
        self._context = context

    @cached_property
    def _domain(self) -> Domain:
        return Domain(self._context, Evaluator(self._context))

    def validate(self) -> None:
        if self._context.assumptions:
            _ = self._domain

    def decide(self, relation: Relation) -> Reduction:
        domain = self._domain
        evaluator, field = domain.evaluator, domain.evaluator.field
        left, operator, right = relation
        with field.record(propagate=False) as ledger:
            sides = [
                (evaluator.value(left, blocks), evaluator.value(right, blocks))
                for blocks in product(*left.shape)
            ]
            if operator == "=":
                holds = all(domain.vanishes(difference(*pair), ledger) for pair in sides)
            else:
                holds = self._compare(*sides[0], operator, ledger)
        domain.check_defined(ledger)
        if not holds:
            return Reduction(False)
        names = domain.assumptions(ledger)
        terms = [sum(len(pair[side]) for pair in sides) for side in (0, 1)]
        return Reduction(True, domain.inhabited(relation, ledger), names, rules_used(relation, terms, names))

    def _compare(self, left: Tensor, right: Tensor, operator: str, ledger: Ledger) -> bool:
        domain = self._domain
        calculus = domain.evaluator.calculus
        coefficients, field = calculus.coefficients, calculus.field
        gap = difference(left, right)
        if operator == ">=" and not domain.evaluator.simplify(gap):
            return True

        def gradient(ratio: Scalar) -> Iterator[Scalar]:
            for direction in directions(self._context.coordinates):
                rate = calculus.derivative(coefficients.lift(ratio), direction, 0)
                yield field.zero if domain.vanishes(rate, ledger) else field.one

        def varies(leaf: Scalar) -> bool:
            return (
                leaf not in coefficients.graphs
                or self._context.coordinates in coefficients.graphs[leaf].variables
            )

        domain.restrict(ledger)
        scalars = [coefficients.promote(domain.equations.reduce(side)) for side in (left, right)]
        reduction = field.decide(scalars[0], operator, scalars[1], ledger, gradient=gradient, varies=varies)
        if not reduction.holds:
            return operator == ">=" and domain.vanishes(gap, ledger)
        for name in reduction.assumptions:
            field.use(name)
        if not reduction.inhabited:
            coefficients.doubt()
        return True

    def is_zero(self, expr: Expr) -> bool:
        domain = self._domain
        with domain.evaluator.field.record(propagate=False) as ledger:
            parts = [part for _, part in domain.evaluator.blocks(expr)]
            return all(domain.vanishes(part, ledger) for part in parts)

    def coefficients(self, expr: Expr) -> list[Expr]:
        """Functions of the constants alone, whose vanishing is sufficient for that of `expr`."""
        domain = self._domain
        calculus = domain.evaluator.calculus

        def is_constant(graph: Graph) -> bool:
            atoms = calculus.atoms_under({((graph, 1),): 1})
            return all(
                isinstance(atom, Value)
                or (isinstance(atom, Coordinate) and atom.direction.variable.kind == "constant")
                for atom in atoms
            )

        found: list[Scalar] = []
        with calculus.field.record(propagate=False):
            for _, part in domain.evaluator.blocks(expr):
                tensor = cleared(calculus, domain.equations.reduce(part))
                constants = set(filter(is_constant, graphs_of(tensor)))
                found += calculus.coefficients.collect(tensor, constants).values()
            return [calculus.field.to_expr(scalar) for scalar in dict.fromkeys(found)]

    def check_invertible(self, matrix: Expr) -> None:
        domain = self._domain
        with domain.evaluator.field.record(propagate=False):
            try:
                singular = not domain.equations.reduce(domain.evaluator.value(Determinant(matrix), ()))
            except Unsupported:
                return
        if singular:
            raise Undefined("the matrix is singular: its determinant is zero", matrix)

    def show(self, expr: Expr, indices: Sequence[Index], notation: Notation) -> Shown:
        from geomdsl.abstract.show import show

        return show(self._domain, expr, indices, notation)
