"""Nodes of the evaluator's own, and the definitions of means in terms of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from geomdsl.core.build import HALF, ONE, ZERO, block_pick, call, contract, divide, multiply, negate, take
from geomdsl.core.expr import (
    Binding,
    Density,
    Expectation,
    Exponential,
    Expr,
    Finite,
    Interval,
    Inverse,
    Lattice,
    Node,
    Range,
    Substitute,
    Variable,
    support_parts,
)


@dataclass(eq=False, repr=False)
class Integral(Node):
    """The integral, or sum, of the operand times the kernel over the support."""

    operand: Expr
    density: Density

    def __post_init__(self) -> None:
        self._set(self.operand.shape, self.operand, *self.density.parts)
        self.variables -= set(self.density.observations)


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


def iterated(node: Integral) -> Integral | None:
    """One observation at a time, if that is needed: a finite sum's terms depend on an earlier observation."""
    (x, *later), (support, *supports), kernel, _ = node.density
    finite = (
        s for s in supports if isinstance(s, Finite) or (isinstance(s, Lattice) and s.upper is not None)
    )
    if all(part.variables.isdisjoint([x, *later]) for s in finite for part in support_parts(s)):
        return None
    inner = Integral(node.operand, Density(tuple(later), tuple(supports), kernel, False))
    return Integral(inner, Density((x,), (support,), ONE, False))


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
