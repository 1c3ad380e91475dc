"""Taylor's theorem: the series of F(y₀ + δ(ε)), from the derivatives of F and the series of δ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import factorial, inf, prod
from typing import NamedTuple

from geomdsl.core.algebra import Unsupported
from geomdsl.core.build import block_pick, contract, multiply, number, take
from geomdsl.core.expr import Binding, Derivative, Expr, Substitute
from geomdsl.core.laurent import Series, total

# The terms of one order are partitions of it, so their number grows faster than any power.
MAX_TERMS = 50_000


class _Step(NamedTuple):
    """The term ε^`order` `shift` of δ, in the variable of `binding`."""

    binding: Binding
    order: int
    shift: Expr


def target(binding: Binding) -> Expr:
    """What a binding replaces."""
    return take(binding.variable, [block_pick(binding.block)]) if binding.block else binding.variable


def substituted(expr: Expr, bindings: Sequence[Binding]) -> Expr:
    used = tuple(binding for binding in bindings if binding.variable in expr.variables)
    return Substitute(expr, used) if used else expr


def taylor(function: Series, shifts: Sequence[tuple[Binding, Series]], base: Sequence[Binding]) -> Series:
    """Σ ε^m F_m(y₀ + δ) = Σ ε^m Π (ε^p δ_p·∂)^n / n! F_m(y₀), over the multisets of terms δ_p.

    `shifts` has each δ, which starts at ε¹. `base` has y₀ where it is not the variable itself.
    """
    bound = {binding.variable for binding, _ in shifts}

    def rule(k: int) -> Expr | None:
        steps = [
            _Step(binding, order, shift)
            for binding, series in shifts
            for order, shift in series.terms(1, k - function.low)
        ]
        # A shift that ∂ does not see is contracted at once, and these come first to be shared.
        steps.sort(key=lambda step: not bound.isdisjoint(step.shift.variables))
        terms = []
        for m, operand in function.terms(function.low, k):
            for chosen in _multisets([step for step in steps if _sees(operand, step)], k - m):
                terms.append(differentiate(operand, chosen))
                if len(terms) > MAX_TERMS:
                    raise Unsupported(f"a Taylor coefficient has more than {MAX_TERMS} terms")
        return total(terms)

    def differentiate(expr: Expr, steps: tuple[_Step, ...]) -> Expr:
        outside: list[Expr] = []
        for step in steps:
            expr = _derivative(expr, step.binding)
            if step.shift.shape and bound.isdisjoint(step.shift.variables):
                expr = _along(step.shift, expr)
            else:
                outside.append(step.shift)
        expr = substituted(expr, base)
        for shift in reversed(outside):
            if shift.shape:
                expr = _along(shift, expr)
        weight = Fraction(1, prod(factorial(count) for count in Counter(steps).values()))
        return multiply(number(weight), *(shift for shift in outside if not shift.shape), expr)

    return Series(function.low, inf if any(series.high > 0 for _, series in shifts) else function.high, rule)


def _sees(operand: Expr, step: _Step) -> bool:
    return step.binding.variable in operand.variables


def _multisets(steps: list[_Step], order: int) -> Iterator[tuple[_Step, ...]]:
    """The multisets of steps whose orders add up to `order`, each in the order of the list."""
    if order == 0:
        yield ()
    for n, step in enumerate(steps):
        if step.order <= order:
            for rest in _multisets(steps[n:], order - step.order):
                yield (step, *rest)


def _derivative(expr: Expr, binding: Binding) -> Expr:
    if binding.block is None:
        return Derivative(expr, binding.variable, None)
    gradient = Derivative(expr, binding.variable, (binding.block,))
    return take(gradient, [block_pick(binding.block), *expr.shape])


def _along(vector: Expr, expr: Expr) -> Expr:
    slots = range(len(expr.shape))
    return contract([(vector, [0]), (expr, slots)], slots[1:])
