"""Comparing the two sides of a relation on one instance."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from itertools import islice, product
from math import log
from operator import le, lt, ne
from typing import NamedTuple

from flint import arb, ctx

from geomdsl.core.algebra import Witness
from geomdsl.core.build import divide
from geomdsl.witness import describe
from geomdsl.witness.domain import Domain
from geomdsl.witness.evaluator import Evaluator
from geomdsl.witness.frames import at_values
from geomdsl.witness.instance import Instance
from geomdsl.witness.problem import Problem
from geomdsl.witness.reals import ZERO, Inadmissible, Real, TooCostly, ball, may_vanish, text

# The digits of agreement that are reported for exact equality.
EXACT = 100
# The work that may go into making a witness simpler, and the most steps that it may take.
_SHRINKING, _STEPS = 6000, 16


class Outcome(NamedTuple):
    """The sides at an admissible instance. They certainly violate the relation at the entry `fault`.

    The evaluator has been closed. It still has its instance, and the record of its work.
    """

    evaluator: Evaluator
    left: list[Real]
    right: list[Real]
    fault: int | None
    digits: int

    @property
    def is_plain(self) -> bool:
        """Whether the fault stands well clear of every error that was only estimated."""
        if self.fault is None:
            return False
        if not self.evaluator.used_quadrature:
            return not self.evaluator.cancelled_inexactly
        return bool(ball(self.left[self.fault] - self.right[self.fault]).rel_accuracy_bits() >= 10)


def _digits(left: Real, right: Real) -> int:
    """Significant digits, or decimal places if the sides may be zero."""
    if left == right:
        return EXACT
    error = ball(left - right).abs_upper()
    if not error.is_finite():
        return 0
    size = ball(left).abs_lower() if left != 0 and right != 0 else arb(1)
    return int(max(0, min(EXACT, float((size / error).log().mid()) / log(10))))


def examine(problem: Problem, domain: Domain, instance: Instance, precision: int) -> Outcome:
    """Raises `Inadmissible` unless the instance is certainly in the claim's domain."""
    left, operator, right = problem.relation
    with ctx.workprec(precision), closing(instance.layout):
        evaluator = domain.evaluator(instance)
        frames = [evaluator.root]
        if operator == "∝":
            there = {part: at_values(value) for part, value in instance.second.items()}
            frames.append(evaluator.root.child(there))
        for frame in frames:
            domain.admit(evaluator, frame)
        if operator == "∝":
            a, b = (evaluator.numbers(divide(left, right), frame) for frame in frames)
            if all(map(may_vanish, a + b)):
                raise Inadmissible("the ratio is zero")
        else:
            a, b = evaluator.numbers(left), evaluator.numbers(right)
        for frame in frames:
            domain.confirm(evaluator, frame)
        fails = {">": le, ">=": lt}.get(operator, ne)
        for position, (one, other) in enumerate(zip(a, b, strict=True)):
            if fails(one - other, ZERO):
                return Outcome(evaluator, a, b, position, 0)
        if operator[0] == ">" and a[0] - b[0] > 0:
            return Outcome(evaluator, a, b, None, EXACT)
        digits = min(map(_digits, a, b), default=EXACT)
        return Outcome(evaluator, a, b, None, 0 if operator == ">" else digits)


def simplified(problem: Problem, domain: Domain, outcome: Outcome, precision: int) -> Outcome:
    """A counterexample with fewer terms in its polynomials, found by dropping runs of them."""
    steps = min(_STEPS, _SHRINKING // outcome.evaluator.work)
    polynomials = outcome.evaluator.instance.polynomials
    # With less than a step for each polynomial, the witness would be no easier to read.
    if steps < len(polynomials) or any(polynomial.known is not None for polynomial in polynomials.values()):
        return outcome
    # Runs of rows, in the order of descending degree; a run that is needed is halved.
    runs = [
        (field, sorted(range(1, len(p.exponents)), key=lambda row: -sum(p.exponents[row])))
        for field, p in polynomials.items()
    ]
    while runs and steps > 0:
        field, rows = runs.pop(0)
        instance = outcome.evaluator.instance
        old = instance.polynomials[field]
        if not any(old.rows[row] for row in rows):
            continue
        kept = [{} if row in rows else terms for row, terms in enumerate(old.rows)]
        simpler = instance.polynomials | {field: old._replace(rows=kept)}
        steps -= 1
        try:
            trial = examine(problem, domain, replace(instance, polynomials=simpler), precision)
        except Inadmissible:
            trial = None
        except TooCostly:
            break
        if trial and trial.is_plain:
            outcome = trial
        elif len(rows) > 1:
            runs += [(field, rows[: len(rows) // 2]), (field, rows[len(rows) // 2 :])]
    return outcome


def witness(problem: Problem, domain: Domain, outcome: Outcome, precision: int) -> Witness:
    assert outcome.fault is not None
    layout = outcome.evaluator.layout
    names = (describe.entry_names(layout, range_) for range_ in problem.relation.left.shape)
    component = next(islice(product(*names), outcome.fault, None))
    with ctx.workprec(precision):
        left, right = outcome.left[outcome.fault], outcome.right[outcome.fault]
        # Enough digits to show where the sides part.
        digits = 15
        while (
            digits < precision
            and left - right != 0
            and ball(left).str(digits, radius=False) == ball(right).str(digits, radius=False)
        ):
            digits *= 2
        return Witness(
            {block.name: size for block, size in layout.dimensions.items()},
            describe.values(problem, domain.evaluator(outcome.evaluator.instance)),
            component,
            text(left, digits),
            text(right, digits),
        )
