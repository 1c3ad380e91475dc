"""Replacing parts of an expression."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from geomdsl.core.build import take
from geomdsl.core.expr import Call, Contract, Expr, Node, Power, Substitute, Sum
from geomdsl.core.linear import with_children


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
