"""The search for a counterexample: small dimensions and plain values first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, product
from random import Random
from time import monotonic

from geomdsl.core.algebra import Context, Relation, Trial, Unsupported
from geomdsl.core.expr import Block, Coefficient, Delta, Field, Number, Power
from geomdsl.witness.assumptions import leaves
from geomdsl.witness.domain import Domain
from geomdsl.witness.examine import EXACT, Outcome, examine, simplified, witness
from geomdsl.witness.instance import Instance
from geomdsl.witness.problem import Problem
from geomdsl.witness.reals import PRECISION, Inadmissible, TooCostly, Unlocated
from geomdsl.witness.sampling import draw
from geomdsl.witness.traits import Method, Style, Traits

# Bits for a closer look: with quadrature, at a costly claim, and otherwise.
_FINE_QUADRATURE, _FINE_COSTLY, _FINE = 192, 512, 4096
_FEWEST_DIGITS, _GOOD_DIGITS = 2, 6
# Draws in one dimension before going on to the next; in all; and besides for each point that is wanted.
_TRIES, _DRAWS, _PATIENCE = 12, 400, 25
# Perturbed solutions to try in dimension 2. There are more entries to perturb in higher ones.
_PERTURBATIONS = 8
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


class _Found(Exception):
    """A witness: its outcome, precision and style."""


class _Search:
    def __init__(self, problem: Problem, deadline: float, points: int) -> None:
        self._problem, self._deadline, self._wanted = problem, deadline, points
        self._domain = Domain(problem, deadline)
        self._traits = Traits(problem)
        self._blocks = [block for block in problem.context.blocks if not block.single]
        self._random = Random(0)
        self._agreed: list[int] = []
        self._general = False
        self._starts_curved = 1 < points <= _FEW and not any(
            isinstance(n, Coefficient) for n in problem.nodes
        )
        self._has_exponents = not problem.densities and any(
            isinstance(n, Power) and not isinstance(n.exponent, Number) for n in problem.nodes
        )
        self._work = self._draws = 0
        self._most_draws = _DRAWS + _PATIENCE * points
        self._obstacles: Counter[str] = Counter()
        # The seconds that an instance has taken, by its total dimension.
        self._costs: dict[int, float] = {}

    def _sizes(self, turn: int) -> list[tuple[int, ...]]:
        """The dimensions of the blocks to try in one turn, smallest first."""
        count = len(self._blocks)
        sizes = [size for size in product(range(1, 5), repeat=min(count, 4)) if sum(size) <= len(size) + 3]
        sizes = [size + (1,) * (count - len(size)) for size in sizes]
        if count and turn % 4 == 2:
            larger = [5, 6]
            if any(isinstance(node, Delta) for node in self._problem.nodes):
                larger += [
                    int(n.floor()) + step for n in self._problem.numbers if 5 < n < 200 for step in (0, 1)
                ]
            sizes += [(size,) * count for size in dict.fromkeys(larger)]
        return sorted(sizes, key=sum)

    def _schedule(self) -> Iterator[tuple[int, dict[Block, int]]]:
        for turn in count():
            for size in self._sizes(turn):
                # Each further dimension costs a few times the last, and must leave time for other values.
                below = [cost for total, cost in self._costs.items() if total < sum(size)]
                expected = self._costs.get(sum(size), 4 * max(below, default=0))
                if not below or expected < (self._deadline - monotonic()) / 2:
                    yield turn, dict(zip(self._blocks, size, strict=True))

    def _style(self, turn: int, attempt: int, dimension: int) -> Style:
        spread = (0, 1)[turn] if turn < 2 else (1, 2, 2, 3, 2)[turn % 5]
        if turn % 2 and self._problem.relation.operator == ">":
            spread = 3
        if attempt > 3 or not self._agreed and turn > 1:
            spread = self._random.choice((0, 0, 1, 2))
        if exponents := self._has_exponents and turn % 3 == 2:
            spread = 0
        # An arbitrary density that is not flat needs quadrature, which is dear in many dimensions.
        flat = (turn + attempt // 4) % 2 == 0 or dimension > 1 + (turn % 4 == 3)
        # With few points there may be no second turn, so the first one has such a density.
        flat &= not (self._starts_curved and turn == 0 and dimension == 1 and attempt < 4)
        return Style(spread, flat, self._method(turn, attempt), exponents)

    def _method(self, turn: int, attempt: int) -> Method:
        if self._problem.equations:
            if attempt % 2 == 0 and (turn % 4 == 3 if self._agreed else attempt > 1):
                return "rigid"
            if turn % 3 == 1 and attempt < 6:
                return "hyperbolic"
        return "special" if (turn + attempt) % 3 else "general"

    def _has_enough(self) -> bool:
        ample = self._wanted <= _FEW and self._work > _AMPLE
        least = 3 if self._blocks and self._work < 5 * _AMPLE else 2
        return len(self._agreed) >= min(least if ample else self._wanted, self._wanted)

    def run(self) -> Trial:
        try:
            self._survey()
            if self._wanted > _FEW and not self._general:
                self._perturb()
        except _Found as found:
            return self._refutation(*found.args)
        return self._result()

    def _survey(self) -> None:
        """One admissible instance for each entry of the schedule, until there are enough."""
        for turn, dimensions in self._schedule():
            dimension = sum(dimensions.values()) - len(dimensions) + 1
            for attempt in range(_TRIES * (3 if self._problem.equations else 1)):
                if monotonic() > self._deadline or self._has_enough() or self._draws > self._most_draws:
                    return
                if self._try(dimensions, self._style(turn, attempt, dimension)):
                    break

    def _perturb(self) -> None:
        """Where the assumptions have shown only special solutions, look for more beside the constant ones."""
        has_fields = any(isinstance(leaf, Field) for leaf in leaves({}, *self._problem.equations))
        sizes = [size for size in self._sizes(0) if sum(size) > len(size) or not size] if has_fields else []
        for size in sizes:
            for _ in range(_PERTURBATIONS * max(sum(size) - len(size), 1) ** 2):
                if monotonic() < self._deadline:
                    self._try(dict(zip(self._blocks, size, strict=True)), Style(0, True, "perturbed"))

    def _try(self, dimensions: dict[Block, int], style: Style) -> bool:
        """Draw and examine one instance. Whether there is no more to be done in these dimensions."""
        total, start = sum(dimensions.values()), monotonic()
        self._draws, self._domain.latest = self._draws + 1, None
        try:
            instance = draw(self._traits, self._domain, dimensions, style, self._random)
            outcome, precision = self._look(instance)
        except Inadmissible as obstacle:
            self._obstacles[str(obstacle)] += 1
            self._draws += self._domain.latest.work // _DRAW if self._domain.latest else 0
            return False
        except TooCostly as obstacle:
            self._obstacles[str(obstacle)] += 1
            self._costs[total] = self._deadline - start
            # What is too large in the lowest dimensions will be so with most values.
            self._draws += self._most_draws // 3 if total == len(dimensions) else 0
            return True
        self._costs[total] = monotonic() - start
        self._work += outcome.evaluator.work
        if outcome.fault is not None:
            raise _Found(outcome, precision, style)
        if outcome.digits < _FEWEST_DIGITS and self._wanted > 1:
            self._obstacles["too many digits were lost"] += 1
            return False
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

    def _refutation(self, outcome: Outcome, precision: int, style: Style) -> Trial:
        """The witness, or if that is cheap to find, one in a lower dimension and with fewer terms."""
        total = sum(outcome.evaluator.layout.dimensions.values())
        lower = (
            [size for size in self._sizes(0) if sum(size) < total] if outcome.evaluator.work < _CHEAP else []
        )
        for size in (size for size in lower for _ in range(2)):
            with suppress(Inadmissible, TooCostly):
                instance = draw(
                    self._traits,
                    self._domain,
                    dict(zip(self._blocks, size, strict=True)),
                    style,
                    self._random,
                )
                smaller = examine(self._problem, self._domain, instance, precision)
                if smaller.is_plain:
                    outcome = smaller
                    break
        outcome = simplified(self._problem, self._domain, outcome, precision)
        return Trial(witness(self._problem, outcome, precision))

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
