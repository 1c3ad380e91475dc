"""Equations for unknown constants, which must hold at every point."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from geomdsl.components.display import Display
from geomdsl.components.evaluator import Evaluator
from geomdsl.components.solving.ansatz import combination
from geomdsl.components.solving.domain import Domain
from geomdsl.components.solving.rows import constant_solutions
from geomdsl.core.algebra import Undefined
from geomdsl.core.expr import Expr, Variable
from geomdsl.core.solution import Solution
from geomdsl.scalars import NEGATIVE, NONZERO, Condition, Scalar

Values = dict[Scalar, Scalar]

_MOST_BRANCHES = 200
# Tried in turn for an unknown that the equations leave free.
_DEFAULTS = (0, 1, -1, 2, -2)


class ConstantSearch:
    """A search through cases. It is `_exhaustive` while every step has kept every solution."""

    def __init__(
        self,
        evaluator: Evaluator,
        unknowns: Sequence[Variable],
        conditions: Sequence[Condition],
        display: Display,
        quick: bool,
    ) -> None:
        self._evaluator, self._field, self._display = evaluator, evaluator.field, display
        self._unknowns = {evaluator.scalar(unknown): unknown for unknown in unknowns}
        self._domain = Domain(evaluator, [c for c in conditions if not self._is_open(c.value)])
        self._conditions = [c for c in conditions if self._is_open(c.value)]
        # Where the domain moves with the unknowns, an equation need not hold at any given point.
        self._exhaustive = not any(
            not signs >= NONZERO and self._domain.varies(value) for value, signs in self._conditions
        )
        self._quick = quick
        self._branches = 0
        self._reasons: list[str] = []

    def _is_open(self, value: Scalar) -> bool:
        return self._field.depends(value, *self._unknowns)

    def solve(self, equations: Sequence[Scalar]) -> Solution:
        if self._quick:
            return self._linear(equations)
        found: list[Values] = []
        with self._field.record(propagate=False) as ledger:
            for values in self._cases(list(equations), {}):
                whole = self._completed(values, equations)
                if whole is not None and whole not in found:
                    found.append(whole)
        self._field.use(*ledger.assumptions)
        if found:
            first: dict[Expr, Expr] = {
                self._unknowns[m]: self._field.to_expr(value) for m, value in found[0].items()
            }
            others = "; ".join(map(self._described, found[1:]))
            generality = (
                f"one solution; also {others}" if others else "unique" if self._exhaustive else "one solution"
            )
            return Solution("solved", first, generality)
        if self._exhaustive:
            return Solution("unsolvable", obstruction="; ".join(dict.fromkeys(self._reasons)))
        return Solution("unknown")

    def _linear(self, equations: Sequence[Scalar]) -> Solution:
        """Likely values, if the equations are linear in the unknowns."""
        field, zeros = self._field, dict.fromkeys(self._unknowns, self._field.zero)
        rows = [
            [*(field.diff(e, m) for m in zeros), field.substitute(e, zeros, closed=True)] for e in equations
        ]
        weights = combination(self._domain, [[[(entry,)] for entry in row] for row in rows], len(zeros))
        if weights is None or any(self._is_open(entry) for row in rows for entry in row):
            return Solution("unknown")
        values = dict(zip(self._unknowns.values(), map(field.to_expr, weights), strict=True))
        return Solution("solved", cast(dict[Expr, Expr], values), "one solution")

    def _described(self, values: Values) -> str:
        return ", ".join(
            f"{self._unknowns[m].name} = {self._display.text(value)}" for m, value in values.items()
        )

    def _dead_end(self, certain: bool, reason: str) -> None:
        self._exhaustive &= certain
        self._reasons.append(reason)

    def _cases(self, equations: list[Scalar], values: Values) -> Iterator[Values]:
        field, domain = self._field, self._domain
        equations = [
            equation
            for equation in equations
            if self._is_open(equation) or not field.vanishes(equation, domain.conditions)
        ]
        self._branches += 1
        if not equations or self._branches > _MOST_BRANCHES:
            self._exhaustive &= not equations
            yield values
            return
        equation, *rest = sorted(equations, key=self._difficulty)
        factors = [
            f for f in domain.factors(equation.numerator) if not field.signs(f, domain.conditions) <= NONZERO
        ]
        closed = [factor for factor in factors if not self._is_open(factor)]
        if len(closed) == len(factors):
            given = f"with {self._described(values)}, " if values else ""
            reason = (
                f"{given}the equations can hold at every point only if {self._display.equation(equation)}"
            )
            self._dead_end(domain.somewhere_non_zero(closed), reason)
            return
        varying = field.product(
            [factor for factor in factors if domain.varies(factor) and factor not in closed]
        )
        if any(map(domain.varies, closed)):
            self._exhaustive &= domain.densely_non_zero(closed)
        elif closed:
            self._exhaustive &= domain.somewhere_non_zero(closed)
        for implied in self._coefficients(varying) if domain.varies(varying) else ():
            yield from self._cases([*implied, *rest], values)
        for factor in factors:
            if factor not in closed and not domain.varies(factor):
                yield from self._roots(factor, rest, values)

    def _difficulty(self, equation: Scalar) -> tuple[int, ...]:
        """Closed equations first, then those that split by the coordinates, then those in fewest unknowns."""
        varies = self._domain.varies
        unknown = [g.value for g in equation.numerator.generators if self._is_open(g.value)]
        return (
            self._is_open(equation),
            any(map(varies, unknown)),
            not varies(equation),
            len(unknown),
            equation.size,
        )

    def _coefficients(self, equation: Scalar) -> Iterator[list[Scalar]]:
        """Simpler equations for each case in which `equation` holds at every point."""
        field, domain = self._field, self._domain
        terms = field.collect(equation, list(self._unknowns))
        if any(domain.varies(monomial) for monomial, _ in terms):
            # As in θ^m = θ²: terms that cancel have one logarithmic derivative.
            self._exhaustive = False
            parts = field.collect(equation, domain.coordinates)
            powers = [monomial for monomial, _ in parts if self._is_open(monomial)]
            for other, _ in parts if len(powers) == 1 else ():
                ratio = powers[0] / other
                slopes = [field.diff(ratio, x) / ratio for x in domain.coordinates]
                pairs = (
                    pair for slope in slopes for pair in field.collect(slope.numerator, domain.coordinates)
                )
                implied = [part for _, part in pairs]
                if implied and all(map(self._is_open, implied)):
                    yield [*implied, equation]
            yield [coefficient for _, coefficient in parts]
            return
        monomials = [monomial for monomial, _ in terms]
        row = [*(coefficient for _, coefficient in terms), field.zero]
        system = constant_solutions(field, [row], len(terms), domain.coordinates)
        self._exhaustive &= domain.somewhere_non_zero(system.divisors)
        yield [field.dot(list(zip(known, monomials, strict=False))) for known in system.rows.values()]

    def _roots(self, factor: Scalar, rest: list[Scalar], values: Values) -> Iterator[Values]:
        """The cases in which an irreducible polynomial, free of the coordinates, is zero."""
        field = self._field
        options = [
            (max(parts), generator.kind != "symbol", k, generator, parts)
            for k, generator in enumerate(factor.generators)
            if self._is_open(generator.value)
            and (parts := field.coefficients(factor, generator.value))
            and not any(
                field.depends(part, m)
                for part in parts.values()
                for m in self._unknowns
                if field.depends(generator.value, m)
            )
        ]
        if not options:
            self._exhaustive = False
            return
        *_, generator, parts = min(options, key=lambda option: option[:3])
        for root in self._polynomial_roots(parts, factor):
            try:
                if generator.kind == "symbol":
                    move = {generator.value: root}
                    known = {
                        m: field.substitute(value, move, closed=True) for m, value in values.items()
                    } | move
                    if self._domain.meets(root, self._unknowns[generator.value].bounds) is False:
                        self._dead_end(
                            True, f"the equations need {self._described(move)}, which is out of range"
                        )
                        continue
                    case = [field.substitute(equation, move, closed=True) for equation in rest], known
                else:
                    self._exhaustive = False
                    if generator.kind not in ("exp", "log", "root"):
                        continue
                    inverse = {"exp": field.log, "log": field.exp}.get(generator.kind)
                    argument = inverse(root) if inverse else root**generator.degree
                    case = [generator.arguments[0] - argument, *rest], values
            except Undefined:
                self._exhaustive = False
                continue
            yield from self._cases(*case)

    def _polynomial_roots(self, parts: dict[int, Scalar], factor: Scalar) -> list[Scalar]:
        field, degree = self._field, max(parts)
        self._exhaustive &= field.signs(parts[degree], self._domain.conditions) <= NONZERO
        c, b = parts.get(0, field.zero), parts.get(1, field.zero)
        if degree == 1:
            return [-c / b]
        if degree == 2:
            discriminant = b * b - 4 * parts[2] * c
            signs = field.signs(discriminant, self._domain.conditions)
            if signs == NEGATIVE:
                self._dead_end(True, f"{self._display.equation(factor)} has no real root")
                return []
            if -1 not in signs:
                return [(sign * field.sqrt(discriminant) - b) / (2 * parts[2]) for sign in (1, -1)]
        self._exhaustive = False
        if set(parts) == {0, degree} and field.signs(-c / parts[degree]) == {1}:
            return [field.power(-c / parts[degree], field.one / degree)]
        return []

    def _completed(self, values: Values, equations: Sequence[Scalar]) -> Values | None:
        """The values with a choice for each free unknown, if they certainly meet everything."""
        field = self._field
        free = [m for m in self._unknowns if m not in values]
        self._exhaustive &= not free
        for default in _DEFAULTS if free else _DEFAULTS[:1]:
            chosen = dict.fromkeys(free, field.number(default))
            try:
                whole = {m: field.substitute(values.get(m, m), chosen, closed=True) for m in self._unknowns}
                moved = [
                    Condition(field.substitute(value, whole, closed=True), signs)
                    for value, signs in self._conditions
                ]
                holds = all(
                    field.vanishes(field.substitute(equation, whole, closed=True), moved)
                    for equation in equations
                )
            except Undefined:
                continue
            within = all(
                self._domain.meets(value, self._unknowns[m].bounds)
                and self._domain.smooth(value)
                and not self._domain.varies(value)
                for m, value in whole.items()
            )
            if holds and within and all(field.signs(value) & signs for value, signs in moved):
                return whole
        self._exhaustive = False
        return None
