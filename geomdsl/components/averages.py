"""Expectations under a density, with their conditions of convergence."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from flint import arb

from geomdsl.components.jets import has_function_of_observations, jet_of
from geomdsl.core import build
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import (
    Block,
    Density,
    Expectation,
    Interval,
)
from geomdsl.scalars import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Condition,
    Ledger,
    Opaque,
    Scalar,
    Signs,
)

if TYPE_CHECKING:
    from geomdsl.components.evaluator import Evaluator
    from geomdsl.components.integrals import Integral, Law

Entries = dict[tuple[Block, ...], Scalar]


class _Proviso(NamedTuple):
    """A condition that is enough for a value to exist, but that a proof may not assume. None is unknown.

    Where one that is `vital` fails, the closed form does too, as for E[(a − 1) x] at a Pareto index of 1.
    """

    condition: Condition | None
    vital: bool


def _proviso(value: Scalar) -> _Proviso | None:
    key = value.generator.key if value.generator else None
    return key if isinstance(key, _Proviso) else None


class _ProvisoHooks(Opaque):
    """An opaque that is 1 where a proviso certainly holds. That it is positive says nothing else."""

    def __init__(self, evaluator: Evaluator, condition: Condition | None, vital: bool) -> None:
        self._evaluator, self._field, self._condition = evaluator, evaluator.field, condition
        self._vital = vital
        self.depends = frozenset()
        if condition:
            self.depends = evaluator.symbols_under(condition.value).union(
                filter(jet_of, condition.value.leaves)
            )

    def substitute(self, values: Mapping[Scalar, Scalar]) -> Scalar:
        assert self._condition is not None
        moved = self._field.substitute(self._condition.value, values, closed=True)
        return self._evaluator.averages.proviso(self._condition._replace(value=moved), self._vital)

    def ball(self, point: Mapping[Scalar, arb]) -> arb:
        if self._condition is None:
            raise Unsupported("it is not known where this mean exists")
        value = self._field.enclose(self._condition.value, point)
        sign = 1 if value > 0 else -1 if value < 0 else None
        return arb(1) if sign in self._condition.signs else arb("nan")


class Averages:
    def __init__(self, evaluator: Evaluator, standardise: bool) -> None:
        self._evaluator, self._field, self._standardise = evaluator, evaluator.field, standardise
        self._laws: dict[Density, Law] = {}
        self._convergence: set[Condition] = set()

    def law(self, density: Density) -> Law:
        if density not in self._laws:
            from geomdsl.components.integrals import Law

            self._laws[density] = Law(self._field, density, self._evaluator.scalar, self._standardise)
        return self._laws[density]

    @property
    def has_integrals(self) -> bool:
        return bool(self._laws)

    @property
    def standardised(self) -> bool:
        return any(law.standardised for law in self._laws.values())

    def unfolded(self, value: Scalar) -> tuple[Scalar, list[Condition]]:
        """The value with masses as incomplete gamma and beta functions, and that these are positive."""
        masses = {log: mass for law in self._laws.values() for log, mass in law.unfolded().items()}
        with self._field.record(conditions=False):
            logs = {log: self._field.log(mass) for log, mass in masses.items()}
            value = self._field.substitute(value, logs, closed=True)
        return value, [Condition(mass, POSITIVE) for mass in masses.values()]

    def expectation(self, node: Expectation) -> Entries:
        with self._field.record(propagate=False) as ledger:
            entries = self._evaluator.entries(node.operand)
            law = self.law(node.density)
            integrals = {index: law.expectation(self._known(entry)) for index, entry in entries.items()}
        self.log_mass(node.density)
        self.release(ledger, node.density)
        return {index: self._converged(integral) for index, integral in integrals.items()}

    def _known(self, integrand: Scalar) -> Scalar:
        """With the rules applied to functions of the observations, before a mean hides them."""
        hidden = has_function_of_observations(integrand)
        return self._evaluator.hypotheses.reduce(integrand) if hidden else integrand

    def integrate(self, integrand: Scalar, density: Density) -> Scalar:
        """The expectation of a scalar whose own conditions have been released."""
        with self._field.record(propagate=False) as ledger:
            integral = self.law(density).expectation(integrand)
        self.release(ledger, density)
        return self._converged(integral)

    def log_mass(self, density: Density) -> Scalar:
        with self._field.record(propagate=False) as ledger:
            integral = self.law(density).log_mass()
            for part in density.parts:
                self._evaluator.array(part)
        self.release(ledger, density)
        return self._converged(integral)

    def _converged(self, integral: Integral) -> Scalar:
        for condition in integral.necessary:
            self._require_convergence(condition)
        if integral.sufficient is None:
            self.provided(None)
        for value in integral.sufficient or ():
            if Condition(value, POSITIVE) not in integral.necessary:
                self.provided(Condition(value, POSITIVE), vital=bool(integral.exceptions))
                for exception in integral.exceptions:
                    self._exclude(exception, value)
        return integral.value

    def _exclude(self, coefficient: Scalar, margin: Scalar) -> None:
        """Note the zeros of a leading coefficient that a pole of the closed form may have cancelled."""
        field, diverges = self._field, [Condition(-margin, NONNEGATIVE)]
        for factor, _ in field.factor(coefficient.numerator)[1]:
            if factor.leaves & margin.leaves and 0 in field.signs(factor, diverges):
                self.provided(Condition(factor, NONZERO), vital=True)

    def exceptions(self, ledger: Ledger) -> list[Scalar]:
        """Scalars at whose zeros a mean may exist and differ from its closed form."""
        provisos = (_proviso(value) for value, _ in ledger.conditions)
        vital = (proviso.condition for proviso in provisos if proviso and proviso.vital)
        return [condition.value for condition in vital if condition and condition.signs == NONZERO]

    def _require_convergence(self, condition: Condition) -> None:
        self._convergence.add(condition)
        try:
            self._field.require(*condition)
        except Undefined:
            raise Undefined("the mean diverges") from None

    def is_convergence(self, condition: Condition) -> bool:
        """Whether some integral diverges wherever a recorded condition fails."""
        return condition in self._convergence

    def provided(self, condition: Condition | None, vital: bool = False) -> None:
        """Note that the value is known to exist only where `condition` holds."""
        if condition is None or not self._field.signs(condition.value) <= condition.signs:
            self._field.require(self.proviso(condition, vital), POSITIVE)

    def proviso(self, condition: Condition | None, vital: bool) -> Scalar:
        if vital and condition and self._field.signs(condition.value).isdisjoint(condition.signs):
            raise Unsupported("here a mean diverges unless a coefficient vanishes, so its closed form fails")
        hooks = _ProvisoHooks(self._evaluator, condition, vital)
        return self._field.opaque(_Proviso(condition, vital), hooks)

    def require_at(self, value: Scalar, signs: Signs, moves: Mapping[Scalar, Scalar]) -> None:
        """Note a recorded condition at other values of the symbols."""
        if proviso := _proviso(value):
            inner = proviso.condition
            there = inner and Condition(self._evaluator.move(inner.value, moves), inner.signs)
            self.provided(there, proviso.vital)
        elif Condition(value, signs) in self._convergence:
            self._require_convergence(Condition(self._evaluator.move(value, moves), signs))
        else:
            if signs == ANY:
                moved = self._field.substitute(value, moves, closed=True)
            else:
                moved = self._evaluator.move(value, moves)
            if signs == NONZERO and not moved:
                raise Undefined("a denominator is zero at this point")
            self._field.require(moved, signs, "at this point, the argument of a root or a function")

    def release(self, ledger: Ledger, density: Density) -> None:
        """Pass on an integrand's conditions. One that mentions an observation must hold on the support."""
        field = self._field
        observations = [self._evaluator.scalar(observation) for observation in density.observations]
        with field.record(propagate=False) as declared:
            self._evaluator.array(build.call("log", density.kernel))
        continuous = all(isinstance(support, Interval) for support in density.supports)
        field.use(*ledger.assumptions)
        for condition in ledger.conditions:
            value, signs = condition
            if not field.depends(value, *observations):
                field.require(value, signs)
                continue
            value, signs = (proviso.condition if (proviso := _proviso(value)) else None) or condition
            rare_zeros = continuous and _is_rarely_zero(value)
            if not (
                condition in declared.conditions
                or (rare_zeros and signs == NONZERO)
                or self.law(density).holds(Condition(value, signs | ZERO if rare_zeros else signs))
            ):
                if not proviso and self.law(density).fails(condition):
                    raise Undefined("what is averaged here has no real value on part of the support")
                least = None if proviso else self.law(density).least(condition)
                if least is None:
                    self.provided(None)
                else:
                    field.require(least, NONNEGATIVE, "on the support, what a mean needs to be real")


def _is_rarely_zero(value: Scalar) -> bool:
    """Whether it vanishes on no open set."""
    return bool(value) and all(
        factor.safe_pivot
        or bool((g := factor.generator) and g.kind in ("root", "sign") and _is_rarely_zero(g.arguments[0]))
        for factor, _ in value.field.factor(value.numerator)[1]
    )
