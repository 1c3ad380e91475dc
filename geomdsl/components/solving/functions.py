"""Equations for one unknown scalar field p, read as a linear system for log p or for p itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from geomdsl.components.display import Display
from geomdsl.components.evaluator import Evaluator
from geomdsl.components.jets import Jet, jet_of
from geomdsl.components.solving import guesses
from geomdsl.components.solving.direct import isolate, jets_in, superpositions
from geomdsl.components.solving.domain import Domain
from geomdsl.components.solving.first_order import FirstOrder, Primitive
from geomdsl.components.solving.rows import Echelon, Row, involution
from geomdsl.core import build
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Derivative, Expr, Field, Inverse
from geomdsl.core.solution import Solution
from geomdsl.scalars import NEGATIVE, NONZERO, POSITIVE, Condition, Scalar

_MOST_TERMS_SHOWN = 40
_MOST_TERMS_WRITTEN = 6


def _is_closed_form(value: Scalar) -> bool:
    return not any(leaf.generators[0].hooks for leaf in value.leaves)


def _is_short(volume: Scalar) -> bool:
    """Whether a volume is better written out than named."""
    field = volume.field
    sums = [factor.size for factor, _ in field.factor(volume)[1] if factor.size > 1]
    elementary = all(generator.kind in ("symbol", "pi", "exp", "log") for generator in volume.generators)
    short = elementary and sum(sums) <= _MOST_TERMS_WRITTEN and len(field.possible_signs(volume)) == 1
    return short or volume.size + volume.denominator.size <= 3


class FunctionSearch:
    def __init__(
        self,
        evaluator: Evaluator,
        unknown: Field,
        conditions: Sequence[Condition],
        display: Display,
        quick: bool,
    ) -> None:
        self._evaluator, self._field = evaluator, evaluator.field
        self._unknown, self._display, self._quick = unknown, display, quick
        self._value = evaluator.scalar(unknown)
        jet = jet_of(self._value)
        assert jet is not None
        self._slopes = [evaluator.jets.leaf(jet.raised(k)) for k in range(len(jet.orders))]
        self._domain = Domain(evaluator, [c for c in conditions if not self._jets_in(c.value)])
        # A condition on p, as in log(p), lets a solution escape the equations by being undefined.
        self._escapes = [c for c in conditions if self._jets_in(c.value)]
        self._signed = self._field.signs(self._value) <= NONZERO

    def _jets_in(self, value: Scalar) -> dict[Scalar, Jet]:
        return jets_in(value, self._unknown)

    def solve(self, equations: Sequence[Scalar]) -> Solution:
        field = self._field
        equations = [
            e for e in equations if self._jets_in(e) or not field.vanishes(e, self._domain.conditions)
        ]
        for logarithmic in (True, False):
            rows = [self._remembered_row(equation, logarithmic) for equation in equations]
            if None not in rows:
                return self._linear([*filter(None, rows), *self._dependence()], logarithmic)
        return self._direct(equations)

    def _frame(self) -> list[list[Scalar]]:
        """The derivative by each coordinate of the unknown's chart, as a combination of the first chart's."""
        context = self._evaluator.context
        inverse = self._evaluator.entries(
            Inverse(Derivative(self._unknown.chart, context.coordinates, context.blocks))
        )
        return [[inverse.get((a, b), self._field.zero) for b in context.blocks] for a in context.blocks]

    def _dependence(self) -> list[Row]:
        pairs = zip(self._evaluator.context.blocks, self._frame(), strict=True)
        return [[*row, self._field.zero] for block, row in pairs if block not in self._unknown.depends]

    def _remembered_row(self, equation: Scalar, logarithmic: bool) -> Row | None:
        memo, key = self._evaluator.memo, (self._unknown, equation, logarithmic)
        if key not in memo:
            memo[key] = self._row(equation, logarithmic)
        return memo[key]

    def _row(self, equation: Scalar, logarithmic: bool) -> Row | None:
        """The equation as X w + b = 0, if it is that times a function of p which is never zero."""
        field, p = self._field, self._value
        parts = dict(field.collect(equation, self._slopes))
        slopes = [parts.pop(slope, field.zero) for slope in self._slopes]
        rest = parts.pop(field.one, field.zero)
        if parts:
            return None
        entries = [*(slope * p if logarithmic else slope for slope in slopes), rest]
        if any(set(self._jets_in(entry)) - {p} for entry in entries):
            return None
        # In a homogeneous linear equation the factor is p itself, and the solution p = 0 is treated apart.
        degrees = (0, 1, -1, 2, -2) if self._signed else (0, 1) if logarithmic else (0,)
        scaled: Iterator[list[Scalar]] = (
            [entry * p.raised(-degree) for entry in entries] for degree in degrees
        )
        if field.signs(p) == POSITIVE:
            scaled = chain(scaled, ([entry * field.sqrt(p).raised(k) for entry in entries] for k in (-1, 1)))
        plain = next((row for row in scaled if not any(map(self._jets_in, row))), None)
        if plain is None:
            return None
        blocks, frame = self._evaluator.context.blocks, self._frame()
        rows = [frame[blocks.index(block)] for block in self._unknown.depends]
        return [
            *(
                field.dot([(a, row[k]) for a, row in zip(plain, rows, strict=False)])
                for k in range(len(blocks))
            ),
            plain[-1],
        ]

    def _linear(self, rows: Sequence[Row], logarithmic: bool) -> Solution:
        volumes = guesses.volumes(self._evaluator, self._domain)
        with self._field.record(propagate=False) as ledger:
            search = FirstOrder(self._domain, rows, list(volumes))
            primitive, system = search.simple_solution(), None
            with suppress(Unsupported):
                system = None if self._quick else involution(self._field, rows, self._domain.coordinates)
            if primitive is None and system and system.obstructions:
                solution = self._obstructed(system, logarithmic)
            else:
                primitive = primitive or (search.solution(system) if system else None)
                value = self._written(search, primitive, volumes, logarithmic) if primitive else None
                generality = self._generality(search, system, logarithmic) if value else ""
                solution = (
                    Solution("solved", {self._unknown: value}, generality) if value else Solution("unknown")
                )
        self._field.use(*ledger.assumptions)
        return solution

    def _written(
        self, search: FirstOrder, primitive: Primitive, volumes: dict[Scalar, Expr], logarithmic: bool
    ) -> Expr | None:
        """The solution as an expression, if it certainly meets the bounds of the unknown."""
        field, conditions, bounds = self._field, self._domain.conditions, self._unknown.bounds
        if not logarithmic:
            value = search.total(primitive)
            return field.to_expr(value, conditions) if self._domain.meets(value, bounds) else None
        sign = -1 if field.signs(self._value) == NEGATIVE else 1
        if any(bound.limit is not build.ZERO for bound in bounds):
            value = sign * field.exp(search.total(primitive))
            return field.to_expr(value, conditions) if self._domain.meets(value, bounds) else None
        named = {base: e for base, e in primitive.powers.items() if base in volumes and not _is_short(base)}
        plain = {base: e for base, e in primitive.powers.items() if base not in named}
        terms = field.collect(search.total(primitive._replace(powers=plain)), self._domain.coordinates)
        rest = field.dot([(term, weight) for term, weight in terms if self._domain.varies(term)])
        powers = [
            build.power(
                build.multiply(*(volumes[base] for base in named if named[base] == e)), field.to_expr(e)
            )
            for e in dict.fromkeys(named.values())
        ]
        return build.multiply(*powers, field.to_expr(sign * field.exp(rest), conditions))

    def _obstructed(self, system: Echelon, logarithmic: bool) -> Solution:
        obstruction = system.obstructions[0]
        if logarithmic and not self._signed:
            if self._escapes or not self._domain.meets(self._field.zero, self._unknown.bounds):
                return Solution("unknown")
            return self._solved(self._field.zero, "one solution")
        if self._escapes:
            return Solution("unknown")
        domain, display = self._domain, self._display
        doubtful = domain.fixed_zeros(obstruction)
        if doubtful.leaves and domain.somewhere_non_zero([obstruction / doubtful, *system.divisors]):
            return Solution("unknown", obstruction=f"none exists unless {display.equation(doubtful)}")
        source = "the equations differ by"
        if system.clash:
            first, second = (display.text(domain.coordinates[k]) for k in system.clash)
            kind = "curl" if len(system.rows) == system.width else "commutator"
            source = f"the {kind} of the equations along {first} and {second} is"
        if domain.somewhere_non_zero([obstruction, *system.divisors]):
            return Solution("unsolvable", obstruction=f"{source} {self._described(obstruction)}, not 0")
        return Solution("unknown", obstruction=f"{source} {self._described(obstruction)}, which may be 0")

    def _described(self, value: Scalar) -> str:
        """A formula if that is short, and otherwise its value at a point, unless that needs quadrature."""
        field, text = self._field, self._display.text
        if value.size <= _MOST_TERMS_SHOWN:
            return text(value)
        conditions = [*self._domain.conditions, Condition(value, NONZERO)]
        point = field.sample(conditions) if _is_closed_form(value) else None
        if point is None:
            return f"a sum of {value.size} terms"
        place = ", ".join(f"{text(leaf)} = {number}" for leaf, number in point.items())
        return f"{field.ball(value, point, 24).str(6, radius=False)} at {place}"

    def _generality(self, search: FirstOrder, system: Echelon | None, logarithmic: bool) -> str:
        if system is None or system.obstructions:
            return "one solution"
        missing = len(self._domain.coordinates) - len(system.rows)
        if not missing:
            if not self._domain.densely_non_zero(system.divisors) or (self._escapes and not self._signed):
                return "one solution"
            unique = "unique up to scale" if logarithmic else "unique up to an added constant"
            return unique if self._domain.connected() else f"{unique} on each connected part of the domain"
        charted = self._display.chart_coordinates()
        for value, mean in guesses.statistics(self._evaluator, self._domain).items():
            charted.setdefault(value, self._display.written(mean))
        invariants = search.invariants(system, list(charted))
        if not invariants:
            return "one solution"
        names = ", ".join(self._invariant(value, charted.get(value)) for value in invariants)
        freedom = f"{'times' if logarithmic else 'plus'} any function of {names}"
        steady = not any(self._domain.fixed_zeros(divisor).leaves for divisor in system.divisors)
        return freedom if steady and len(invariants) == missing else f"one solution, {freedom}"

    def _invariant(self, value: Scalar, name: str | None) -> str:
        if name is None or value in self._domain.coordinates:
            return self._display.text(value)
        short = value.size + value.denominator.size <= 4 and _is_closed_form(value)
        return f"{name} = {self._display.text(value)}" if short else name

    def _direct(self, equations: Sequence[Scalar]) -> Solution:
        """By an algebraic equation that leaves one candidate, or else by superposition."""
        field, domain, p, unknown = self._field, self._domain, self._value, self._unknown
        everywhere = unknown.depends == self._evaluator.context.blocks
        for equation in equations if everywhere else ():
            if set(self._jets_in(equation)) != {p} or (power := isolate(field, equation, p)) is None:
                continue
            # With no other factor p, and k = 1 or a known sign, a p^k + b = 0 has this root alone.
            a, b, k = power
            if k > 1 and not (self._signed and field.signs(-b / a) == POSITIVE == field.signs(p)):
                continue
            value = field.power(-b / a, field.one / k)
            alone = (self._signed or equation.numerator == a * p + b) and not self._escapes
            within = domain.meets(value, unknown.bounds)
            if within and domain.smooth(value):
                return self._solved(
                    value, "unique" if alone and domain.densely_non_zero([a]) else "one solution"
                )
            if within is False and alone and domain.somewhere_non_zero([a]):
                text = f"the equations need {unknown.name} = {self._described(value)}, which is out of range"
                return Solution("unsolvable", obstruction=text)
        if unknown.chart is self._evaluator.context.coordinates:
            for value in superpositions(domain, equations, unknown, self._jets_in(p)[p].arguments):
                if domain.meets(value, unknown.bounds):
                    return self._solved(value, "one solution")
        return Solution("unknown")

    def _solved(self, value: Scalar, generality: str) -> Solution:
        return Solution(
            "solved", {self._unknown: self._field.to_expr(value, self._domain.conditions)}, generality
        )
