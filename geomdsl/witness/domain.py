"""Whether an instance meets every declaration and assumption."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import lru_cache, partial

from flint import arb

from geomdsl.core.build import ONE, multiply, subtract, take
from geomdsl.core.expr import (
    Determinant,
    Expectation,
    Exponential,
    Expr,
    Field,
    Finite,
    Lattice,
    LogMass,
    Support,
    Variable,
    walk,
)
from geomdsl.witness import identities, jets, means
from geomdsl.witness.assumptions import leaves
from geomdsl.witness.evaluator import Evaluator
from geomdsl.witness.frames import Frame, Part, Source, at_values, dependence, parts, source
from geomdsl.witness.instance import Instance
from geomdsl.witness.monomials import VALUE
from geomdsl.witness.nodes import mass
from geomdsl.witness.problem import Condition, Problem, condition
from geomdsl.witness.reals import Inadmissible, any_nonzero, ball, is_whole, may_vanish, spread

_FINEST = 2.0**-9


@lru_cache(maxsize=1024)
def _is_arbitrary(expr: Expr) -> bool:
    return any(isinstance(node, Field) for node in walk(expr))


@lru_cache(maxsize=1024)
def _contains(expr: Expr, part: Expr) -> bool:
    return part in walk(expr)


def _holds_between(
    evaluator: Evaluator, test: Callable[[Frame], bool], frame: Frame, moved: list[Part]
) -> bool:
    """Whether a test certainly passes on the segment from the first point to this one, by bisection.

    An assumption on an arbitrary function is a hypothesis on that, and does not cut the space in two.
    """
    ends = {part: [at.value(part, VALUE).split()[0] for at in (evaluator.root, frame)] for part in moved}

    def holds(middle: float, radius: float) -> bool:
        share = arb(middle, radius)
        box = {
            part: at_values([a + (b - a) * share for a, b in zip(*ends[part], strict=True)]) for part in moved
        }
        with suppress(Inadmissible):
            if test(frame.child(box, moved)):
                return True
        return radius > _FINEST and all(holds(middle + side * radius / 2, radius / 2) for side in (-1, 1))

    return holds(0.5, 0.5)


def _meets(evaluator: Evaluator, wanted: Condition, frame: Frame) -> bool:
    margin = evaluator.number(wanted.margin, frame)
    return bool(margin > 0 or (margin >= 0 and not wanted.strict))


def _has_value(evaluator: Evaluator, field: Field, frame: Frame) -> bool:
    """The evaluator's guard sees to the bounds."""
    return all(ball(value).is_finite() for value in spread(*evaluator.numbers(field, frame)))


def _coordinates(node: Expr, changed: set[Part]) -> list[Part]:
    return [part for part in dependence(node) & changed if part[0].kind == "coordinates"]


class Domain:
    def __init__(self, problem: Problem, deadline: float) -> None:
        self._problem, self._deadline = problem, deadline
        self.latest: Evaluator | None = None
        self._in_equation = False

    def evaluator(self, instance: Instance, guarded: bool = True) -> Evaluator:
        evaluator = Evaluator(instance, self._problem.variables, self if guarded else None, self._deadline)
        self.latest = evaluator if guarded else self.latest
        return evaluator

    def admit(self, evaluator: Evaluator, frame: Frame) -> None:
        """Check all that is cheap to check at a point. `confirm` does the rest."""
        problem = self._problem
        free = [variable for variable in problem.variables if variable in problem.free]
        self._bounds(evaluator, frame, {part for variable in free for part in parts(variable)})
        self._equations(evaluator, frame, None)
        self._observations(evaluator, frame, problem.free, closed=False)
        for field in problem.fields:
            if field.bounds and field.variables <= problem.free:
                evaluator.numbers(field, frame)
        for variable in problem.variables:
            if variable.law and variable.law[0].variables <= problem.free:
                means.check_law(evaluator, variable, frame)

    def confirm(self, evaluator: Evaluator, frame: Frame) -> None:
        self._geometry(evaluator, frame, None)
        coordinates = self._problem.context.coordinates
        for point in self._problem.variables:
            if point.kind == "point" and point in self._problem.free:
                there: dict[Part, Source] = {
                    (coordinates, block): source(evaluator, take(point, [(block,)]), frame)
                    for block in point.shape[0]
                }
                self.moved(evaluator, frame.child(there, parts(point)), ONE)
        if frame is evaluator.root:
            # A field that an equation defines must be smooth here, which a root of zero is not.
            slope = VALUE.union(frame.group(part).unit for part in parts(coordinates))
            for defined in evaluator.instance.definitions:
                if defined.variables <= self._problem.free:
                    evaluator(defined, frame, slope)
            plain = self.evaluator(evaluator.instance, guarded=False)
            if not all(identities.vanishes(plain, residual) for residual in evaluator.instance.unsolved):
                raise Inadmissible("an assumed equation could not be met as an identity")

    def field(self, evaluator: Evaluator, field: Field, frame: Frame) -> None:
        for bound in field.bounds:
            self._require(evaluator, condition(bound), frame)

    def moved(self, evaluator: Evaluator, frame: Frame, operand: Expr) -> None:
        """Check the point to which a substitution leads, unless it is infinitely near the old one."""
        assert frame.parent is not None
        density = self._problem.context.density
        changed = {part for part in frame.sources if not self._stays(part, frame, frame.parent)}
        if changed and "checked" not in frame.cache:
            self._bounds(evaluator, frame, changed)
            self._geometry(evaluator, frame, changed)
            self._equations(evaluator, frame, changed)
            frame.cache["checked"] = True
        if changed and density and _contains(operand, density.kernel):
            self._observations(evaluator, frame, operand.variables, closed=True)

    def _equations(self, evaluator: Evaluator, frame: Frame, changed: set[Part] | None) -> None:
        """They are identities, so one such as f(γ) = f(−γ) is not tried again at the points it leads to."""
        if self._in_equation:
            return
        self._in_equation = True
        try:
            for residual in self._problem.equations:
                affected = changed is None or changed & dependence(residual)
                if affected and any_nonzero(evaluator.numbers(residual, frame)):
                    raise Inadmissible("an assumed equation fails")
            if changed:
                self._fields_between(evaluator, frame, changed)
        finally:
            self._in_equation = False

    def _fields_between(self, evaluator: Evaluator, frame: Frame, changed: set[Part]) -> None:
        """A field that an equation ties to others cannot be mended between two points, as a free one can."""
        definitions = evaluator.instance.definitions
        for field in leaves({}, *self._problem.equations):
            if not isinstance(field, Field) or field.observations:
                continue
            formula = definitions.get(field, field)
            # Quadrature cannot follow a whole stretch of points at once.
            if any(isinstance(node, Expectation | LogMass) for node in walk(formula)):
                continue
            at_risk = field.bounds or (formula is not field and _is_arbitrary(formula))
            moved, test = _coordinates(field, changed), partial(_has_value, evaluator, field)
            if at_risk and moved and not _holds_between(evaluator, test, frame, moved):
                raise Inadmissible("an assumed equation may fail between two points")

    @staticmethod
    def _stays(part: Part, frame: Frame, parent: Frame) -> bool:
        if part[0].kind != "coordinates":
            return False
        return not jets.subtract(frame.value(part, VALUE), parent.value(part, VALUE), VALUE).pruned().terms

    def _require(self, evaluator: Evaluator, wanted: Condition, frame: Frame) -> None:
        margin = evaluator.number(wanted.margin, frame)
        if margin > 0:
            return
        # A function that is zero at the point may be negative beside it, so it must be zero throughout.
        if (
            wanted.strict
            or not margin >= 0
            or (
                _is_arbitrary(wanted.margin)
                and not identities.vanishes(self.evaluator(evaluator.instance, guarded=False), wanted.margin)
            )
        ):
            raise Inadmissible("a bound or an assumed inequality fails")

    def _bounds(self, evaluator: Evaluator, frame: Frame, changed: set[Part]) -> None:
        variables = self._problem.variables
        for variable in variables:
            for part in changed.intersection(parts(variable)):
                if variable.integer and not all(map(is_whole, frame.value(part, VALUE).split()[0])):
                    raise Inadmissible(f"{variable.name} is not a whole number")
        known = self._problem.free.union(variable for variable, _ in changed)
        bounds = [
            condition(bound) for variable in variables if variable in known for bound in variable.bounds
        ]
        # A field need not depend on what its limit does, and then nothing else tells of the move.
        fields = [field for field in self._problem.fields if field.variables <= known]
        bounds += [condition(b) for field in fields for b in field.bounds if changed & dependence(b.limit)]
        bounds += [Condition(v, True) for v in variables if v in known and isinstance(v.law, Exponential)]
        for wanted in (*bounds, *self._problem.inequalities):
            if frame.parent is None or changed & dependence(wanted.margin):
                self._require(evaluator, wanted, frame)
        for wanted in self._problem.inequalities if frame.parent else ():
            moved, test = _coordinates(wanted.margin, changed), partial(_meets, evaluator, wanted)
            if moved and _is_arbitrary(wanted.margin) and not _holds_between(evaluator, test, frame, moved):
                raise Inadmissible("an assumed inequality may fail between two points")

    def _geometry(self, evaluator: Evaluator, frame: Frame, changed: set[Part] | None) -> None:
        """The metrics and Jacobians are invertible, and the density is one."""
        context = self._problem.context
        for matrix in context.invertible:
            if changed is not None and not changed & dependence(matrix):
                continue
            is_arbitrary = _is_arbitrary(matrix)
            if not is_arbitrary and frame.connected and frame.columns.keys() & dependence(matrix):
                # The places where a formula is singular have no weight in an integral.
                continue
            there = evaluator.number(Determinant(matrix), frame)
            if may_vanish(there):
                raise Inadmissible("a metric or a Jacobian is singular")
            # An arbitrary matrix is singular nowhere between two points.
            if is_arbitrary and not there * evaluator.number(Determinant(matrix)) > 0:
                raise Inadmissible("a metric or a Jacobian is singular between two points")
        if context.density and (changed is None or changed & dependence(mass(context.density))):
            total = evaluator.number(mass(context.density), frame)
            if context.density.normalised and any_nonzero([total - 1]):
                raise Inadmissible("the density's mass is not 1")

    def _observations(
        self, evaluator: Evaluator, frame: Frame, wanted: Collection[Variable], closed: bool
    ) -> None:
        """An end of an interval may be approached by a substitution, but may not belong to the support."""
        if density := self._problem.context.density:
            for x, support in zip(density.observations, density.supports, strict=True):
                if x in wanted and not self._inside(evaluator, x, support, frame, closed):
                    raise Inadmissible(f"{x.name} is outside the support")

    @staticmethod
    def _inside(evaluator: Evaluator, x: Variable, support: Support, frame: Frame, closed: bool) -> bool:
        if isinstance(support, Finite):
            gaps = (subtract(x, value) for value in support.values)
            return bool(evaluator.number(multiply(*gaps), frame) == 0)
        lower, upper = support
        margins = [subtract(high, low) for low, high in ((lower, x), (x, upper)) if low and high]
        found = [evaluator.number(margin, frame) for margin in margins]
        if isinstance(support, Lattice):
            return is_whole(found[0]) and all(margin >= 0 for margin in found)
        return all(margin >= 0 if closed else margin > 0 for margin in found)
