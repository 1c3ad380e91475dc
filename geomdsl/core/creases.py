"""Where a formula may have a kink or a jump. If one moves, a mean is not differentiated under its sign."""

from __future__ import annotations

from geomdsl.core.expr import Call, Contract, Expectation, Expr, LogMass, Mean, Number, Power, Variable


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
