"""What the model itself suggests: likely factors of a solution, and likely invariants."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from geomdsl.components.evaluator import Evaluator
from geomdsl.components.solving.domain import Domain
from geomdsl.core import build
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Determinant, Expectation, Expr, Inverse
from geomdsl.scalars import NONNEGATIVE, Condition, Scalar


def volumes(evaluator: Evaluator, domain: Domain) -> dict[Scalar, Expr]:
    """Functions of the metrics and charts that have no zeros, each with its absolute value as written."""
    facts = [fact.left for fact in evaluator.context.facts if fact.right is build.ZERO]
    known = {evaluator.scalar(fact) for fact in facts}
    found: dict[Scalar, Expr] = {}
    for part in (*_block_determinants(evaluator, facts), *_variances(evaluator, domain)):
        value = evaluator.scalar(part)
        if domain.never_zero(value):
            positive = (
                value in known
                or Condition(value, NONNEGATIVE) in domain.conditions
                or evaluator.field.signs(value, domain.conditions) <= NONNEGATIVE
            )
            found.setdefault(value, part if positive else build.call("abs", part))
    return found


def _block_determinants(evaluator: Evaluator, facts: list[Expr]) -> Iterator[Expr]:
    """The determinant of each invertible matrix, split where a fact singles out a diagonal block."""
    ranges = [fact.matrix.shape[0] for fact in facts if isinstance(fact, Determinant)]
    for matrix in evaluator.context.invertible:
        whole = matrix.shape[0]
        inner = next((part for part in ranges if set(part) < set(whole)), whole)
        if any(a is not b and not {a, b} <= set(inner) for a, b in evaluator.array(matrix)):
            inner = whole
        yield Determinant(build.take(matrix, [inner, inner]))
        yield from (build.take(matrix, [block, block]) for block in whole if block not in inner)


def _variances(evaluator: Evaluator, domain: Domain) -> Iterator[Expr]:
    """The diagonal entries of the inverse metric whose roots the equations take."""
    radicands = {condition.value for condition in domain.conditions}
    for metric in evaluator.context.invertible[:1] if len(domain.coordinates) > 1 else ():
        diagonal = (build.take(Inverse(metric), [block, block]) for block in metric.shape[0])
        yield from (entry for entry in diagonal if evaluator.scalar(entry) in radicands)


def statistics(evaluator: Evaluator, domain: Domain) -> dict[Scalar, Expr]:
    """The means of the functions of the observations that make up the scores."""
    field, density = evaluator.field, evaluator.context.density
    if density is None:
        return {}
    observations = [evaluator.scalar(observation) for observation in density.observations]
    logarithm = evaluator.scalar(build.call("log", density.kernel))
    scores = (field.diff(logarithm, x) for x in domain.coordinates)
    means: dict[Scalar, Expr] = {}
    for term in dict.fromkeys(term for score in scores for term, _ in field.collect(score, observations)):
        if term.leaves and not domain.varies(term):
            with suppress(Undefined, Unsupported):
                mean = Expectation(field.to_expr(term, evaluator.supports.between_ends()), density)
                means[evaluator.scalar(mean)] = mean
    return means
