"""Nodes of the evaluator's own, and the expressions that it builds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from geomdsl.core.algebra import Unsupported
from geomdsl.core.build import (
    HALF,
    ONE,
    ZERO,
    add,
    block_pick,
    call,
    contract,
    divide,
    multiply,
    negate,
    power,
    take,
)
from geomdsl.core.expr import (
    Binding,
    Coefficient,
    Density,
    Derivative,
    Expectation,
    Exponential,
    Expr,
    Field,
    Finite,
    Interval,
    Inverse,
    Lattice,
    LogMass,
    Mean,
    Node,
    Range,
    Substitute,
    Support,
    Variable,
    Variation,
    support_parts,
    walk,
)
from geomdsl.core.linear import with_children


@dataclass(eq=False, repr=False)
class Integral(Node):
    """The integral, or sum, of the operand times the kernel over the support."""

    operand: Expr
    density: Density

    def __post_init__(self) -> None:
        self._set(self.operand.shape, self.operand, *self.density.parts)
        self.variables -= set(self.density.observations)


class KnownIntegral(Integral):
    """One that is to be taken from known moments, or not at all."""


@dataclass(eq=False, repr=False)
class Stack(Node):
    """A vector with the given entries, in one particular dimension."""

    range: Range
    entries: tuple[Expr, ...]

    def __post_init__(self) -> None:
        self._set((self.range,), *self.entries)


@dataclass(eq=False, repr=False)
class Wave(Node):
    """The function `value`, marked so that the highest power of `k` in its series is recorded."""

    value: Expr
    k: Variable

    def __post_init__(self) -> None:
        self._set((), self.value)


def has_dependent_sum(density: Density) -> bool:
    """Whether the terms of a finite sum depend on an earlier observation, which no product rule allows."""
    finite = (s for s in density.supports if isinstance(s, Finite) or (isinstance(s, Lattice) and s.upper))
    return any(part.variables.intersection(density.observations) for s in finite for part in support_parts(s))


def iterated(node: Integral) -> Integral:
    """Over the first observation, the integral over the others."""
    (x, *later), (support, *supports), kernel, _ = node.density
    others = Density(tuple(later), tuple(supports), kernel, False)
    return Integral(Integral(node.operand, others), Density((x,), (support,), ONE, False))


def marginalised(node: Integral, axis: int, support: Support) -> Integral:
    """Over one observation with its marginal law, the mean over the others from their known moments."""
    observations, supports, kernel, _ = node.density
    others = Density(
        observations[:axis] + observations[axis + 1 :], supports[:axis] + supports[axis + 1 :], kernel, False
    )
    marginal = KnownIntegral(ONE, others)
    mean = divide(KnownIntegral(node.operand, others), marginal)
    return Integral(mean, Density((observations[axis],), (support,), marginal, False))


def squared(node: Expr) -> Expr:
    """The sum of the squares of the entries."""
    return contract([(node, range(len(node.shape)))] * 2, ())


def envelope(mean_square: Expr) -> Expr:
    """A smooth bound on E|f|, from E[f²]. An inner mean of f itself may cancel, and hide a divergence."""
    return power(add(ONE, mean_square), HALF)


def mass(density: Density) -> Integral:
    return Integral(ONE, density)


@lru_cache(maxsize=256)
def mean_as_expectation(operand: Expr, random: Variable, size: int) -> Expr:
    """The mean over one random variable with `size` entries, as an integral against its density."""
    assert random.law is not None
    support, parameter = Interval(None, None), random.law[0]
    if isinstance(random.law, Exponential):
        support, exponent = Interval(ZERO, None), multiply(parameter, random)
        entries: tuple[Variable, ...] = (random,)
    elif not random.shape:
        entries, exponent = (random,), divide(multiply(HALF, random, random), parameter)
    else:
        entries = tuple(Variable(f"{random.name}{n}", "observation") for n in range(size))
        u = Stack(random.shape[0], entries)
        exponent = contract([(HALF, ""), (u, "i"), (Inverse(parameter), "ij"), (u, "j")], "")
        bindings = tuple(Binding(random, block, take(u, [block_pick(block)])) for block in random.shape[0])
        operand = Substitute(operand, bindings)
    return Expectation(operand, Density(entries, (support,) * size, call("exp", negate(exponent)), False))


@lru_cache(maxsize=256)
def stand_in(field: Field) -> Field:
    """A scalar of the same name and arguments, such as the logarithm of a field that must be positive."""
    return Field(field.name, field.chart, field.depends, observations=field.observations)


def replaced(root: Expr, field: Field, value: Expr, definitions: Mapping[Field | Variable, Expr]) -> Expr:
    """With `value` for a field, also in the definitions of others."""

    @cache
    def changed(node: Expr) -> Expr:
        if node is field:
            return value
        if isinstance(node, Field | Variable) and node in definitions:
            return node if (new := changed(definitions[node])) is definitions[node] else new
        children = list(map(changed, node.children))
        if children == list(node.children) and not (isinstance(node, Field) and field in walk(node)):
            return node
        match node:
            case Derivative(_, variable, range_):
                return Derivative(children[0], variable, range_)
            case Coefficient(_, variable, order):
                return Coefficient(children[0], variable, order)
            case Substitute(_, bindings):
                values = zip(bindings, children[1:], strict=True)
                return Substitute(children[0], tuple(Binding(b.variable, b.block, v) for b, v in values))
            case Expectation(_, density) | Integral(_, density) if children[2:] == list(node.children[2:]):
                return type(node)(children[0], density._replace(kernel=children[1]))
            case Mean(_, over) if children[1:] == list(node.children[1:]):
                return Mean(children[0], over)
            case Variation(_, function) if function is not field:
                return Variation(children[0], function)
            case Field() | Mean() | Expectation() | Integral() | LogMass() | Variation():
                raise Unsupported(f"the evaluator cannot vary `{field.name}` in a law or a chart")
        return with_children(node, children)

    return changed(root)
