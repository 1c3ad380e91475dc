"""The search for a counterexample, or else for instances on which the sides agree."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from random import Random
from time import monotonic

from geomdsl.core.algebra import Context, Relation, Trial, Unsupported
from geomdsl.core.expr import Field
from geomdsl.witness.assumptions import leaves
from geomdsl.witness.domain import Domain
from geomdsl.witness.examine import EXACT, Outcome, examine, simplified, witness
from geomdsl.witness.instance import Instance
from geomdsl.witness.problem import Problem
from geomdsl.witness.reals import PRECISION, Inadmissible, TooCostly, Unlocated
from geomdsl.witness.sampling import draw
from geomdsl.witness.schedule import Dimensions, Schedule, excess
from geomdsl.witness.traits import Style, Traits

# Bits for a closer look: with quadrature, at a costly claim, and otherwise.
_FINE_QUADRATURE, _FINE_COSTLY, _FINE = 192, 512, 4096
_FEWEST_DIGITS, _GOOD_DIGITS = 2, 6
# Draws in one dimension before going on to the next; in all; and besides for each point that is wanted.
_TRIES, _DRAWS, _PATIENCE = 12, 400, 25
# A search for this many points also tries perturbed solutions: so many in dimension 2, and more above.
_MANY, _PERTURBATIONS = 30, 8
# A draw that fails after much work, as a divergent integral does, counts once more for each of these.
_DRAW = 1500
# An instance that takes less work than this is cheap.
_CHEAP = 20_000
# When only a few points are wanted, as in an audit, two or three are enough after this much work.
_FEW, _AMPLE = 8, 40_000


def search(context: Context, relation: Relation, seconds: float, points: int = 60) -> Trial:
    """Look for a witness until `points` admissible instances have agreed, or the time is spent."""
    try:
        return _Search(Problem(context, relation), monotonic() + seconds, points).run()
    except Unsupported as reason:
        return Trial(reason=str(reason))
    except RecursionError:
        return Trial(reason="the claim is nested too deeply to evaluate")


class _Search:
    """`_agreed` has the digits of each admissible instance; `_general`, whether any was not special."""

    def __init__(self, problem: Problem, deadline: float, points: int) -> None:
        self._problem, self._deadline, self._wanted = problem, deadline, points
        self._domain, self._traits, self._random = Domain(problem, deadline), Traits(problem), Random(0)
        self._schedule = Schedule(problem, deadline, 1 < points <= _FEW, self._random)
        self._found: Trial | None = None
        self._agreed: list[int] = []
        self._general = False
        self._work = self._draws = 0
        self._most_draws = _DRAWS + _PATIENCE * points
        self._obstacles: Counter[str] = Counter()

    def run(self) -> Trial:
        self._survey()
        if self._wanted >= _MANY and not self._general:
            self._perturb()
        return self._found or self._result()

    def _is_over(self) -> bool:
        return self._found is not None or monotonic() > self._deadline

    def _has_enough(self) -> bool:
        ample = self._wanted <= _FEW and self._work > _AMPLE
        least = 3 if self._schedule.blocks and self._work < 5 * _AMPLE else 2
        return len(self._agreed) >= min(least if ample else self._wanted, self._wanted)

    def _survey(self) -> None:
        """One admissible instance for each entry of the schedule, until there are enough."""
        for turn, dimensions in self._schedule:
            for attempt in range(_TRIES * (3 if self._problem.equations else 1)):
                if self._is_over() or self._has_enough() or self._draws > self._most_draws:
                    return
                if self._try(dimensions, self._schedule.style(turn, attempt, dimensions, bool(self._agreed))):
                    break

    def _perturb(self) -> None:
        """Where the assumptions have shown only special solutions, look for more beside the constant ones."""
        if any(isinstance(leaf, Field) for leaf in leaves({}, *self._problem.equations)):
            for dimensions in self._schedule.dimensions():
                for _ in range(_PERTURBATIONS * max(excess(dimensions), 1) ** 2):
                    if not self._is_over():
                        self._try(dimensions, Style(0, True, "perturbed"))

    def _draw(self, dimensions: Dimensions, style: Style) -> Instance:
        return draw(self._traits, self._domain, dimensions, style, self._random)

    def _try(self, dimensions: Dimensions, style: Style) -> bool:
        """Draw and examine one instance. Whether there is no more to be done in these dimensions."""
        start, costs = monotonic(), self._schedule.costs
        self._draws, self._domain.latest = self._draws + 1, None
        try:
            instance = self._draw(dimensions, style)
            outcome, precision = self._look(instance)
        except Inadmissible as obstacle:
            self._obstacles[str(obstacle)] += 1
            self._draws += self._domain.latest.work // _DRAW if self._domain.latest else 0
            return False
        except TooCostly as obstacle:
            self._obstacles[str(obstacle)] += 1
            costs[excess(dimensions)] = self._deadline - start
            # What is too large in the lowest dimensions will be so with most values.
            self._draws += 0 if excess(dimensions) or self._agreed else self._most_draws // 3
            return True
        costs[excess(dimensions)] = monotonic() - start
        self._work += outcome.evaluator.work
        if outcome.fault is not None:
            self._found = self._refutation(outcome, dimensions, precision, style)
        elif outcome.digits < _FEWEST_DIGITS and self._wanted > 1:
            self._obstacles["too many digits were lost"] += 1
            return False
        else:
            self._agreed.append(outcome.digits)
            self._general |= not (instance.unsolved or instance.special)
        return True

    def _look(self, instance: Instance) -> tuple[Outcome, int]:
        """Examine an instance, and again more finely where a tiny difference could be hiding."""
        problem, domain = self._problem, self._domain
        # Now and then start finely, in case only rounding hides that a denominator is not zero.
        precision = (
            _FINE if self._draws % 16 == 0 and not self._agreed and not problem.densities else PRECISION
        )
        outcome = examine(problem, domain, instance, precision)
        evaluator = outcome.evaluator
        if outcome.fault is not None:
            closer = not outcome.is_plain
        elif evaluator.used_quadrature:
            closer = self._wanted > _FEW and len(self._agreed) == 2 and evaluator.work < 5 * _CHEAP
        else:
            early = self._wanted > _FEW and len(self._agreed) in (0, 9) and evaluator.work < _CHEAP
            closer = self._wanted > 1 and outcome.digits < (EXACT if early else 20)
        if not closer or precision == _FINE:
            return outcome, precision
        fine = _FINE if evaluator.work < _CHEAP else _FINE_COSTLY
        precision = _FINE_QUADRATURE if evaluator.used_quadrature else fine
        return examine(problem, domain, instance, precision), precision

    def _refutation(self, outcome: Outcome, dimensions: Dimensions, precision: int, style: Style) -> Trial:
        """The witness, or if that is cheap to find, one in a lower dimension and with fewer terms."""
        candidates = self._schedule.dimensions() if outcome.evaluator.work < _CHEAP else []
        for lower in (one for one in candidates for _ in range(2) if excess(one) < excess(dimensions)):
            with suppress(Inadmissible, TooCostly):
                smaller = examine(self._problem, self._domain, self._draw(lower, style), precision)
                if smaller.is_plain:
                    outcome = smaller
                    break
        outcome = simplified(self._problem, self._domain, outcome, precision)
        return Trial(witness(self._problem, self._domain, outcome, precision))

    def _result(self) -> Trial:
        if not self._agreed:
            common = "; ".join(obstacle for obstacle, _ in self._obstacles.most_common(2))
            return Trial(reason=f"no admissible instance was found: {common or 'out of time'}")
        reason = "" if self._general else "only special solutions of the assumptions were tried"
        if self._obstacles[unlocated := str(Unlocated())]:
            reason = f"some instances were passed over, as {unlocated}"
        # A few ill-conditioned instances say nothing against the others.
        good = [digits for digits in self._agreed if digits >= _GOOD_DIGITS]
        counted = good if 2 * len(good) > len(self._agreed) else self._agreed
        return Trial(None, len(counted), min(counted), reason)
