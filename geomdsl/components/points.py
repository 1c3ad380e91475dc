"""Decimal values at a point, and counterexamples, both certified in ball arithmetic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction

from flint import ctx

from geomdsl.components.evaluator import Evaluator
from geomdsl.components.jets import jet_of
from geomdsl.components.singularities import has_kinks
from geomdsl.core.algebra import Notation, Relation, Trial, Unsupported, Witness
from geomdsl.core.expr import Block, Variable
from geomdsl.printing.text import to_text
from geomdsl.scalars import NEGATIVE, NONZERO, Condition, Scalar

_DIGITS = 22
_BITS = 76
_MARGIN = 10
_BARE = Notation({}, {}, {}, {}, {})


def decimal(evaluator: Evaluator, scalar: Scalar, point: Mapping[Scalar, Scalar | Fraction]) -> str | None:
    """The value, or None if the ball is too wide to give every digit."""
    if not scalar:
        return "0"
    ball = evaluator.field.ball(scalar, point, _BITS)
    if not ball.is_finite() or ball.rel_accuracy_bits() < _BITS:
        return None
    mantissa, mark, exponent = ball.mid().str(_DIGITS, radius=False).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + mark + exponent


def value_at(evaluator: Evaluator, scalar: Scalar, moves: Mapping[Scalar, Scalar]) -> str | None:
    """The value after a substitution, or None if symbols remain. Exact substitution is the slower way."""
    symbols = all(leaf in moves and not moves[leaf].leaves for leaf in scalar.leaves)
    if (
        symbols
        and not has_kinks(scalar)
        and (text := decimal(evaluator, scalar, {leaf: moves[leaf] for leaf in scalar.leaves}))
    ):
        return text
    moved = evaluator.hypotheses.reduce(evaluator.move(scalar, moves))
    if evaluator.symbols_under(moved) or any(map(jet_of, moved.leaves)):
        return None
    text = decimal(evaluator, moved, {})
    if text is None and not evaluator.field.vanishes(moved):
        raise Unsupported(f"the value cannot be found to {_DIGITS} digits")
    return text or "0"


def find_witness(evaluator: Evaluator, relation: Relation, domain: Sequence[Condition]) -> Trial:
    """A point that certainly meets `domain`, and at which the relation certainly fails."""
    field, reduce = evaluator.field, evaluator.hypotheses.reduce
    left, right = evaluator.entries(relation.left), evaluator.entries(relation.right)
    for index in dict.fromkeys([*left, *right] if relation.left.shape else [()]):
        sides = [reduce(side.get(index, field.zero)) for side in (left, right)]
        conditions = list(domain)
        if relation.operator == "∝":
            sides, conditions = _at_two_points(evaluator, sides, conditions)
        failure = NEGATIVE if relation.operator in (">", ">=") else NONZERO
        if sides[0] != sides[1]:
            mentioned = [
                Condition(leaf, NONZERO)
                for side in sides
                for leaf in side.leaves - (sides[0] - sides[1]).leaves
            ]
            point = field.sample([*conditions, *mentioned, Condition(sides[0] - sides[1], failure)])
            if point is not None and _is_wide_apart(sides[0] - sides[1], point):
                return Trial(_witness(evaluator, point, index, sides))
    return Trial(reason="no point was found at which the sides certainly differ")


def _is_wide_apart(gap: Scalar, point: Mapping[Scalar, Fraction]) -> bool:
    """The error of a quadrature is only estimated, so a gap that has one must recur with more bits."""
    if not any(_is_integral(leaf) for leaf in gap.leaves):
        return True
    with ctx.workprec(_BITS + 32):
        return gap.field.enclose(gap, point).rel_accuracy_bits() >= _MARGIN


def _is_integral(leaf: Scalar) -> bool:
    hooks = leaf.generators[0].hooks
    return hooks is not None and not hooks.free


def _at_two_points(
    evaluator: Evaluator, sides: Sequence[Scalar], conditions: list[Condition]
) -> tuple[list[Scalar], list[Condition]]:
    """The ratio here and at a second point, and the conditions on both."""
    field = evaluator.field
    if not sides[1]:
        raise Unsupported("the right side is zero")
    with field.record(propagate=False) as ledger:
        ratio = sides[0] / sides[1]
        conditions = [*conditions, *ledger.conditions]
        moves = {
            symbol: evaluator.scalar(Variable(f"{block.name} (second point)", "constant"))
            for (block,), symbol in evaluator.symbols(evaluator.context.coordinates).items()
        }
        evaluator.hypotheses.require_at(moves)
        for value, signs in conditions:
            evaluator.averages.require_at(value, signs, moves)
        ratios = [ratio, evaluator.move(ratio, moves)]
    return ratios, [*conditions, *ledger.conditions]


def _witness(
    evaluator: Evaluator, point: Mapping[Scalar, Fraction], index: tuple[Block, ...], sides: Sequence[Scalar]
) -> Witness:
    field = evaluator.field
    values = {to_text(field.to_expr(leaf), _BARE): str(value) for leaf, value in point.items()}
    left, right = (decimal(evaluator, side, point) or str(field.ball(side, point)) for side in sides)
    return Witness({}, values, tuple(block.name for block in index), left, right)
