"""Where a formula may have a kink or a jump. If one moves, a mean is not differentiated under its sign."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import product

from geomdsl.core.build import HALF, negate, number, subtract
from geomdsl.core.expr import (
    Call,
    Contract,
    Expectation,
    Expr,
    LogMass,
    Mean,
    Number,
    Power,
    Sum,
    Variable,
    walk,
)
from geomdsl.core.linear import with_children

_MOST_SIGNS = 4


def averaged(node: Expectation | Mean | LogMass) -> tuple[Variable, ...]:
    return node.over if isinstance(node, Mean) else node.density.observations


def creases(node: Expr) -> list[Expr]:
    """The expressions at some value of which the node may fail to be smooth, with bounded derivatives."""
    match node:
        case Call("abs", (argument,)):
            return _factors(argument)
        case Power(base, Number(exponent)) if exponent.denominator % 2 == 0:
            return _factors(base)
        case Power(base, Number(exponent)) if exponent.denominator == 1:
            return []
        case Power(base) | Call("log", (base,)):
            # As in exp(log(x²)/2), a zero that the sign does not change at can become a kink.
            return [part for square in _squares(base) for part in _factors(square)]
        case Call("asin" | "acos" | "atan" | "acosh", (argument,)):
            return [argument]
    return []


def pieces(node: Expr, is_zero: Callable[[Expr], bool]) -> Iterator[Expr]:
    """The formulas that a scalar has for each choice of the unknown signs under its absolute values."""
    sizes = {
        size: inside
        for size in walk(node)
        if (inside := _under_bars(size))
        and not any(is_zero(subtract(size, u)) for u in (inside, negate(inside)))
    }
    chosen = list(sizes)[:_MOST_SIGNS]
    for values in product(*[(sizes[size], negate(sizes[size])) for size in chosen]) if chosen else ():
        yield _replaced(node, dict(zip(chosen, values, strict=True)))


def _under_bars(node: Expr) -> Expr | None:
    match node:
        case Call("abs", (argument,)):
            return argument
        case Power(Power(base, square), root) if square is number(2) and root is HALF:
            return base
    return None


def _replaced(node: Expr, images: dict[Expr, Expr]) -> Expr:
    """Only within a polynomial, so that the result is defined wherever the node is."""
    if node not in images:
        match node:
            case Sum() | Contract():
                images[node] = with_children(node, [_replaced(child, images) for child in node.children])
            case Power(base, Number(n) as exponent) if n.denominator == 1 and n > 0:
                images[node] = Power(_replaced(base, images), exponent)
            case _:
                images[node] = node
    return images[node]


def _squares(node: Expr) -> list[Expr]:
    """The factors of a scalar that are written as even powers."""
    match node:
        case Contract(factors, labels) if not any(labels):
            twice = [factor for factor in dict.fromkeys(factors) if factors.count(factor) > 1]
            return twice + [part for factor in factors for part in _squares(factor)]
        case Power(base, Number(exponent)) if exponent.numerator % 2 == 0:
            return [base]
    return []


def _factors(node: Expr) -> list[Expr]:
    """A scalar is zero only where one of these is."""
    match node:
        case Contract(factors, labels) if not any(labels):
            return [part for factor in factors for part in _factors(factor)]
        case Power(base):
            return _factors(base)
        case Call("exp"):
            return []
    return [node]
