"""Find constants, or one scalar field, that meet equations; or show that there are none."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from geomdsl.components.display import Display
from geomdsl.components.evaluator import Evaluator
from geomdsl.components.solving.constants import ConstantSearch
from geomdsl.components.solving.functions import FunctionSearch
from geomdsl.core import build
from geomdsl.core.algebra import Notation, Relation, Unsupported
from geomdsl.core.expr import Expectation, Expr, Field, LogMass, Mean, Variable, walk
from geomdsl.core.solution import Solution
from geomdsl.scalars import Condition, Scalar

# Longer equations say less than the statement that they came from.
_MOST_TERMS_SHOWN = 120


def solve(
    evaluator: Evaluator,
    unknowns: Sequence[Expr],
    relations: Sequence[Relation],
    notation: Notation,
    domain: Callable[[], list[Condition]],
    quick: bool,
) -> Solution:
    """`domain` gives the conditions of all that has been evaluated."""
    sides = [side for relation in relations for side in (relation.left, relation.right)]
    if any(variable.kind not in ("coordinates", "constant") for side in sides for variable in side.variables):
        raise Unsupported("an equation to solve may depend only on the coordinates and on constants")
    equations = list(
        dict.fromkeys(value for relation in relations for value in _equations(evaluator, relation))
    )
    conditions = domain()
    display = Display(evaluator, notation, conditions)
    constants = [unknown for unknown in unknowns if isinstance(unknown, Variable) and not unknown.shape]
    match unknowns:
        case [Field(shape=(), observations=()) as function]:
            if any(
                isinstance(node, Expectation | LogMass | Mean) and function in walk(node)
                for node in walk(*sides)
            ):
                raise Unsupported(f"cannot solve for {function.name} inside a mean")
            solution = FunctionSearch(evaluator, function, conditions, display, quick).solve(equations)
        case _ if len(constants) == len(unknowns):
            solution = ConstantSearch(evaluator, constants, conditions, display, quick).solve(equations)
        case _:
            raise Unsupported("the unknowns must be constants, or else one scalar")
    if (
        quick
        or solution.status == "solved"
        or sum(equation.size for equation in equations) > _MOST_TERMS_SHOWN
    ):
        return solution
    return solution._replace(equations=", ".join(map(display.equation, equations)))


def _equations(evaluator: Evaluator, relation: Relation) -> list[Scalar]:
    """Scalars that are all zero where the relation holds."""
    if relation.operator == "=":
        values = list(evaluator.entries(build.subtract(relation.left, relation.right)).values())
    elif relation.operator == "∝":
        ratio = evaluator.scalar(relation.left) / evaluator.scalar(relation.right)
        values = [evaluator.field.diff(ratio, x) / ratio for x in evaluator.coordinates]
    else:
        raise Unsupported("only equations can be solved")
    return [reduced for value in values if (reduced := evaluator.hypotheses.reduce(value))]
