"""Push a selection or a trace towards the leaves, so that only the components asked for are computed."""

from __future__ import annotations

from geomdsl.core import build
from geomdsl.core.expr import (
    Assemble,
    Block,
    Contract,
    Derivative,
    Expectation,
    Expr,
    Mean,
    Pick,
    Substitute,
    Sum,
    Take,
    range_of,
)


def push_take(node: Take) -> Expr:
    """An equal expression whose selections are one level deeper, or else `node`."""
    picks = node.picks
    match node.operand:
        case Take() as inner:
            return build.take(inner, picks)
        case Sum(terms):
            return Sum(tuple(build.take(term, picks) for term in terms))
        case Contract(factors, labels, output):
            chosen = dict(zip(output, picks, strict=True))
            fixed = {label for label, pick in chosen.items() if isinstance(pick, Block)}
            pairs = [
                (
                    build.take(
                        factor,
                        (chosen.get(label, whole) for label, whole in zip(slots, factor.shape, strict=True)),
                    ),
                    [label for label in slots if label not in fixed],
                )
                for factor, slots in zip(factors, labels, strict=True)
            ]
            return build.contract(pairs, [label for label in output if label not in fixed])
        case Derivative(operand, variable, None):
            return Derivative(build.take(operand, picks), variable, None)
        case Derivative(operand, variable):
            first, inner_part = picks[0], build.take(operand, picks[1:])
            derivative = Derivative(inner_part, variable, range_of(first))
            return build.take(derivative, (first, *inner_part.shape))
        case Expectation(operand, density):
            return Expectation(build.take(operand, picks), density)
        case Mean(operand, over):
            return Mean(build.take(operand, picks), over)
        case Substitute(operand, bindings):
            return Substitute(build.take(operand, picks), bindings)
        case Assemble(_, parts):
            overlaps = (_overlap(place, part, picks) for place, part in parts)
            return Assemble(node.shape, tuple(overlap for overlap in overlaps if overlap))
    return node


def _overlap(
    place: tuple[Pick, ...], part: Expr, picks: tuple[Pick, ...]
) -> tuple[tuple[Pick, ...], Expr] | None:
    """What `picks` select of a part at `place`, and its place in the selection."""
    inside: list[Pick] = []
    outside: list[Pick] = []
    for held, asked in zip(place, picks, strict=True):
        common = tuple(block for block in range_of(held) if block in range_of(asked))
        if not common:
            return None
        pick = common if isinstance(held, tuple) and isinstance(asked, tuple) else common[0]
        if isinstance(held, tuple):
            inside.append(pick)
        if isinstance(asked, tuple):
            outside.append(pick)
    return tuple(outside), build.take(part, inside)


def _trace(expr: Expr, first: int, second: int) -> Expr:
    """The trace over two slots, `first` < `second`."""
    kept = [slot for slot in range(len(expr.shape)) if slot not in (first, second)]
    return build.contract([(expr, [first if k == second else k for k in range(len(expr.shape))])], kept)


def push_trace(expr: Expr, first: int, second: int) -> Expr | None:
    """The trace of `expr` with the summation one level deeper, if it can go there."""
    match expr:
        case Sum(terms):
            return Sum(tuple(_trace(term, first, second) for term in terms))
        case Contract(factors, labels, output):
            old, new = output[second], output[first]
            renamed = [[new if label == old else label for label in slots] for slots in labels]
            kept = [label for label in output if label not in (old, new)]
            return build.contract(zip(factors, renamed, strict=True), kept)
        case Derivative(operand, variable, range_) if range_ is None or first:
            shift = range_ is not None
            return Derivative(_trace(operand, first - shift, second - shift), variable, range_)
    return None
