"""Replacing parts of an expression, and closed forms rewritten for the sake of floats."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

from geomdsl.core.build import ONE, ZERO, add, call, divide, multiply, negate, number, take
from geomdsl.core.expr import (
    Call,
    Contract,
    Density,
    Expr,
    Interval,
    Node,
    Power,
    Substitute,
    Sum,
    Variable,
    walk,
)
from geomdsl.core.linear import with_children
from geomdsl.inference.separation import Separation
from geomdsl.printing.numeric import log_abs


def is_arithmetic(expr: Expr) -> bool:
    """Whether a node is a sum, product, power or function of scalars."""
    return isinstance(expr, Sum | Contract | Power | Call) and not any(part.shape for part in expr.children)


def replaced(expr: Any, values: Mapping[Expr, Expr], substitute: bool = False) -> Any:
    """An expression, or a tuple of them, with nodes replaced all at once, inside densities too.

    With `substitute`, each `Substitute` is carried out as well, which is right only where no
    derivative is left.
    """
    memo = dict(values)

    def visit(part: Any) -> Any:
        if isinstance(part, tuple):
            items = [visit(item) for item in part]
            return type(part)(*items) if hasattr(part, "_fields") else tuple(items)
        if not isinstance(part, Expr):
            return part
        if part not in memo:
            memo[part] = rebuilt(part) if isinstance(part, Node) else part
        return memo[part]

    def rebuilt(node: Any) -> Expr:
        if substitute and isinstance(node, Substitute):
            bound = {(take(old, [block]) if block else old): new for old, block, new in node.bindings}
            return visit(replaced(replaced(node.operand, {}, True), bound))
        if is_arithmetic(node):
            return with_children(node, visit(node.children))
        return type(node)(*(visit(getattr(node, name)) for name in node.__match_args__))

    return visit(expr)


def _calls(name: str, *exprs: Expr) -> list[Call]:
    return [node for node in walk(*exprs) if isinstance(node, Call) and node.name == name]


def by_branches(expr: Expr, parameters: Variable, simplified: Callable[[Expr], Expr]) -> Expr:
    """`expr` with each sum of terms in |u(θ)| under a logarithm simplified apart for u > 0 and for u < 0.

    The mass of a kernel with a kink is one formula for all branches, whose terms cancel on each.
    The result has no value where u = 0.
    """

    def branch(total: Expr, values: Mapping[Expr, Expr]) -> Expr:
        # (|u| ± u) / 2|u| is exactly 0 on the other branch.
        switches = (divide(add(kink, value), multiply(number(2), kink)) for kink, value in values.items())
        return multiply(*switches, simplified(replaced(total, values)))

    branched: dict[Expr, Expr] = {}
    for total in walk(*(log for log in _calls("log", expr) if log.variables == {parameters})):
        if isinstance(total, Sum) and 0 < len(kinks := _calls("abs", total)) <= 3:
            choices = product(*((kink.arguments[0], negate(kink.arguments[0])) for kink in kinks))
            branched[total] = add(*(branch(total, dict(zip(kinks, each, strict=True))) for each in choices))
    return replaced(expr, branched)


def gamma_tail(density: Density, parameters: Variable) -> Expr | None:
    """The log mass of exp(c) x^(a−1) exp(−b x) on [l, ∞), which is c + log Γ(a, b l) − a log b.

    The algebra leaves it unsolved where it would need the derivative by a. Numbers need none.
    """
    match density:
        case Density((x,), (Interval(lower, None),), kernel) if lower is not None:
            parts = Separation(log_abs(kernel), parameters, [x])
            constant, power, rate = (parts.terms.pop(key, None) for key in (ONE, log_abs(x), x))
            if power and rate and not (parts.terms or parts.kinks or parts.rest or parts.centres):
                a, b = add(power, ONE), negate(rate)
                tail = call("log", call("gamma_upper", a, multiply(b, lower)))
                return add(constant or ZERO, tail, negate(multiply(a, call("log", b))))
    return None
