"""What the passes for series and for variations share: rebuilding a node around new operands."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from geomdsl.core.algebra import Unsupported
from geomdsl.core.build import ONE, add, contract, divide, multiply, number, power, take, zero
from geomdsl.core.expr import (
    Assemble,
    Call,
    Contract,
    Derivative,
    Determinant,
    Expectation,
    Expr,
    Inverse,
    Mean,
    Power,
    Range,
    Sum,
    Take,
)

# A determinant by minors has 2^n subexpressions.
_MAX_COFACTOR_SIZE = 8


def with_children(node: Expr, children: Sequence[Expr]) -> Expr:
    """The same pointwise operation on other operands of the same shapes."""
    match node:
        case Sum():
            return add(*children)
        case Contract():
            return contract(zip(children, node.labels, strict=True), node.output)
        case Take():
            return take(children[0], node.picks)
        case Assemble():
            return Assemble(
                node.ranges, tuple(zip([picks for picks, _ in node.parts], children, strict=True))
            )
        case Inverse() | Determinant():
            return type(node)(children[0])
        case Power():
            return power(*children)
        case Call():
            return Call(node.name, tuple(children))
    raise Unsupported(f"{type(node).__name__} is not a pointwise operation")


def linear_map(node: Take | Derivative | Expectation | Mean, operand: Expr) -> Expr:
    """The node's linear operation on another operand, which may have further slots at its end."""
    match node:
        case Take():
            return take(operand, [*node.picks, *operand.shape[len(node.picks) :]])
        case Derivative():
            return Derivative(operand, node.variable, node.range)
        case Expectation():
            return Expectation(operand, node.density)
    return Mean(operand, node.over)


def vanishing(parts: Sequence[Expr]) -> Expr:
    """A scalar that is zero, and is defined only where all the parts are."""
    slots = [range(len(part.shape)) for part in parts]
    return add(*(contract([(zero(p.shape), s), (p, s)], ()) for p, s in zip(parts, slots, strict=True)))


def keeping(value: Expr, parts: Sequence[Expr]) -> Expr:
    """`value`, defined only where all the parts are."""
    return add(value, multiply(vanishing(parts), zero(value.shape))) if parts else value


def cofactor_form(node: Inverse | Determinant) -> Expr:
    """The determinant by minors, or the inverse by Cramer's rule, for a matrix of known size."""
    blocks = node.matrix.shape[0]
    if not all(block.single for block in blocks) or len(blocks) > _MAX_COFACTOR_SIZE:
        raise Unsupported("a matrix of unknown or large size is singular at the point of the expansion")

    @cache
    def minor(rows: Range, columns: Range) -> Expr:
        if not rows:
            return ONE
        return add(
            *(
                multiply(take(node.matrix, [rows[0], c]), cofactor(rows, columns, 0, n))
                for n, c in enumerate(columns)
            )
        )

    def cofactor(rows: Range, columns: Range, r: int, c: int) -> Expr:
        rest = minor(rows[:r] + rows[r + 1 :], columns[:c] + columns[c + 1 :])
        return multiply(number((-1) ** (r + c)), rest)

    whole = minor(blocks, blocks)
    if isinstance(node, Determinant):
        return whole
    places = list(enumerate(blocks))
    entries = (((a, b), divide(cofactor(blocks, blocks, c, r), whole)) for r, a in places for c, b in places)
    return Assemble(node.shape, tuple(entries))
