"""What can be read off a claim and its context before any value is chosen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from flint import fmpq

from geomdsl.core.algebra import Context, Relation, Unsupported
from geomdsl.core.build import multiply, subtract
from geomdsl.core.expr import (
    Bound,
    Coefficient,
    Density,
    Derivative,
    Expectation,
    Expr,
    Field,
    LogMass,
    Mean,
    Number,
    Substitute,
    Variable,
    Variation,
    walk,
)
from geomdsl.witness.reals import rational


class Condition(NamedTuple):
    """`margin` is positive, or if not `strict`, not negative."""

    margin: Expr
    strict: bool


@lru_cache(maxsize=1024)
def condition(bound: Bound) -> Condition:
    high, low = (bound.target, bound.limit) if bound.lower else (bound.limit, bound.target)
    return Condition(subtract(high, low), bound.strict)


def _closure(roots: Iterable[Expr]) -> list[Expr]:
    """Every node under the roots, and under the bounds and laws of what is found there."""
    found: dict[Expr, None] = {}
    pending = list(roots)
    while new := [node for node in walk(*pending) if node not in found]:
        found.update(dict.fromkeys(new))
        leaves = [node for node in new if isinstance(node, Field | Variable)]
        pending = [part for leaf in leaves for bound in leaf.bounds for part in (bound.target, bound.limit)]
        for node in new:
            if isinstance(node, Variable) and node.law:
                pending.append(node.law[0])
            elif isinstance(node, Field):
                pending += node.observations
            elif isinstance(node, Derivative):
                pending.append(node.variable)
    return list(found)


class Problem:
    """`fields` and `variables` are all that must be chosen; `free` are the variables that a witness names."""

    def __init__(self, context: Context, relation: Relation) -> None:
        self.context, self.relation = context, relation
        assumed = [assumption.relation for assumption in context.assumptions]
        self.equations = [subtract(r.left, r.right) for r in assumed if r.operator == "="]
        self.inequalities = [
            Condition(subtract(r.left, r.right), r.operator == ">") for r in assumed if r.operator[0] == ">"
        ]
        for left, _, right in (r for r in assumed if r.operator == "∝"):
            ratio = Variable("the ratio", "constant")
            self.equations.append(subtract(left, multiply(ratio, right)))
            self.inequalities.append(Condition(multiply(ratio, ratio), True))
        density = context.density
        roots = [relation.left, relation.right, context.coordinates, *context.invertible, *context.confined]
        roots += [*self.equations, *(side for r in assumed for side in (r.left, r.right))]
        roots += [LogMass(density)] if density else []
        self.nodes = _closure(roots)
        self.fields = [node for node in self.nodes if isinstance(node, Field)]
        self.variables = [node for node in self.nodes if isinstance(node, Variable)]
        self.free = set().union(*(root.variables for root in roots))
        bounded: list[Field | Variable] = [
            *self.fields,
            *(variable for variable in self.variables if variable.kind != "random"),
        ]
        self.free |= {v for leaf in bounded for bound in leaf.bounds for v in bound.limit.variables}
        self._refuse_what_is_unclear()

    def _rebound(self) -> Iterator[Variable]:
        for node in self.nodes:
            if isinstance(node, Substitute):
                yield from (binding.variable for binding in node.bindings)
            elif isinstance(node, Derivative | Coefficient):
                yield node.variable

    def _refuse_what_is_unclear(self) -> None:
        varied = {variable for variable in self._rebound() if variable.kind == "constant"}
        if any(varied & equation.variables for equation in self.equations):
            raise Unsupported("a constant that an assumed equation fixes is also varied")
        averaged = {u for node in self.nodes if isinstance(node, Mean) for u in node.over}
        averaged |= {x for density in self.densities for x in density.observations}
        if any(averaged & inequality.margin.variables for inequality in self.inequalities):
            raise Unsupported("an assumed inequality is about a variable that is averaged over")
        varying = {node.function for node in self.nodes if isinstance(node, Variation)}
        if varying.intersection(walk(*self.equations)):
            raise Unsupported("a function that an assumed equation fixes is also varied")
        for density in self.densities:
            if density.normalised and any(isinstance(node, Field) for node in walk(*density.parts)):
                raise Unsupported("the evaluator cannot choose arbitrary functions so that a mass is 1")

    @cached_property
    def densities(self) -> list[Density]:
        return list(dict.fromkeys(n.density for n in self.nodes if isinstance(n, Expectation | LogMass)))

    @cached_property
    def numbers(self) -> list[fmpq]:
        """The sizes of the numbers in the claim and the assumptions, which suggest values to try."""
        found = {abs(node.value) for node in self.nodes if isinstance(node, Number)}
        return sorted(rational(value) for value in found | {Fraction(0), Fraction(1)})

    @cached_property
    def degree(self) -> int:
        """A bound on the order of the derivatives of any field that the claim can see."""
        orders: dict[Expr, int] = {}

        def order(node: Expr) -> int:
            if node not in orders:
                below = max(
                    map(order, (node.chart,) if isinstance(node, Field) else node.children), default=0
                )
                own = node.order + 2 if isinstance(node, Coefficient) else isinstance(node, Derivative)
                orders[node] = below * (2 if isinstance(node, Variation) else 1) + own
            return orders[node]

        return max(map(order, reversed(self.nodes)))
