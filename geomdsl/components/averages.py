"""Expectations under a density and means over random variables, with their conditions of convergence."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from flint import arb

from geomdsl.components.jets import jet_of
from geomdsl.core import build
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import (
    Block,
    Density,
    Determinant,
    Expectation,
    Expr,
    Finite,
    Interval,
    Lattice,
    Mean,
    Normal,
    Variable,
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
    """A condition that is enough for a value to exist, but that a proof may not assume. None is unknown."""

    condition: Condition | None


def _proviso(value: Scalar) -> _Proviso | None:
    key = value.generator.key if value.generator else None
    return key if isinstance(key, _Proviso) else None


class _ProvisoHooks(Opaque):
    """An opaque that is 1 where a proviso certainly holds. That it is positive says nothing else."""

    def __init__(self, evaluator: Evaluator, condition: Condition | None) -> None:
        self._evaluator, self._field, self._condition = evaluator, evaluator.field, condition
        self.depends = frozenset()
        if condition:
            self.depends = evaluator.symbols_under(condition.value).union(
                filter(jet_of, condition.value.leaves)
            )

    def substitute(self, values: Mapping[Scalar, Scalar]) -> Scalar:
        assert self._condition is not None
        moved = self._field.substitute(self._condition.value, values, closed=True)
        return self._evaluator.averages.proviso(self._condition._replace(value=moved))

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
        self._moments: dict[tuple[Variable, tuple[int, ...]], Scalar] = {}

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

    def support(self, density: Density) -> list[Condition]:
        """That each observation lies between the ends of its support."""
        return [
            Condition(sign * self._evaluator.scalar(build.subtract(observation, end)), NONNEGATIVE)
            for observation, support in zip(density.observations, density.supports, strict=True)
            if not isinstance(support, Finite)
            for sign, end in zip((1, -1), support, strict=True)
            if end is not None
        ]

    def require_support_at(self, moves: Mapping[Scalar, Scalar]) -> None:
        """Note that the observations lie in their support, once symbols have other values."""
        density, move = self._evaluator.context.density, self._evaluator.move
        for value, wanted in self.support(density) if density else ():
            self._field.require(move(value, moves), wanted, "an observation's distance inside its support")
        for x, support in zip(density.observations, density.supports, strict=True) if density else ():
            gaps = (
                (build.subtract(x, member) for member in support.values)
                if isinstance(support, Finite)
                else ()
            )
            signs = [self._field.signs(move(self._evaluator.scalar(gap), moves)) for gap in gaps]
            if signs and not any(0 in own for own in signs):
                raise Undefined(f"this value of {x.name} is not in its support")
        for x, lattice in self._lattices():
            if self._is_fractional(build.subtract(x, lattice.lower), moves):
                raise Undefined(f"this value of {x.name} lies between the points of its support")

    def check_counts_at(self, moves: Mapping[Scalar, Scalar]) -> None:
        """The closed form of a sum is that of a whole number of terms."""
        for x, (lower, upper) in self._lattices():
            if upper is not None and self._is_fractional(build.subtract(upper, lower), moves):
                raise Undefined(
                    f"at this point the ends of the support of {x.name} are not a whole step apart"
                )

    def _lattices(self) -> list[tuple[Variable, Lattice]]:
        density = self._evaluator.context.density
        pairs = zip(density.observations, density.supports, strict=True) if density else ()
        return [(x, support) for x, support in pairs if isinstance(support, Lattice)]

    def _is_fractional(self, count: Expr, moves: Mapping[Scalar, Scalar]) -> bool:
        value = self._evaluator.scalar(count)
        moved = self._evaluator.move(value, moves)
        return bool(value.leaves) and moved.rational is not None and moved.integer is None

    def expectation(self, node: Expectation) -> Entries:
        with self._field.record(propagate=False) as ledger:
            entries = self._evaluator.entries(node.operand)
            law = self.law(node.density)
            integrals = {index: law.expectation(self._known(entry)) for index, entry in entries.items()}
        self.log_mass(node.density)
        self._release(ledger, node.density)
        return {index: self._converged(integral) for index, integral in integrals.items()}

    def _known(self, integrand: Scalar) -> Scalar:
        """With the rules applied to functions of the observations, before a mean hides them."""
        hidden = any(jet.field.observations for leaf in integrand.leaves if (jet := jet_of(leaf)))
        return self._evaluator.hypotheses.reduce(integrand) if hidden else integrand

    def log_mass(self, density: Density) -> Scalar:
        with self._field.record(propagate=False) as ledger:
            integral = self.law(density).log_mass()
            for part in density.parts:
                self._evaluator.array(part)
        self._release(ledger, density)
        return self._converged(integral)

    def _converged(self, integral: Integral) -> Scalar:
        for condition in integral.necessary:
            self._require_convergence(condition)
        if integral.sufficient is None:
            self.provided(None)
        for value in integral.sufficient or ():
            if Condition(value, POSITIVE) not in integral.necessary:
                self.provided(Condition(value, POSITIVE))
        return integral.value

    def _require_convergence(self, condition: Condition) -> None:
        self._convergence.add(condition)
        try:
            self._field.require(*condition)
        except Undefined:
            raise Undefined("the mean diverges") from None

    def is_convergence(self, condition: Condition) -> bool:
        """Whether some integral diverges wherever a recorded condition fails."""
        return condition in self._convergence

    def provided(self, condition: Condition | None) -> None:
        """Note that the value is known to exist only where `condition` holds."""
        if condition is None or not self._field.signs(condition.value) <= condition.signs:
            self._field.require(self.proviso(condition), POSITIVE)

    def proviso(self, condition: Condition | None) -> Scalar:
        return self._field.opaque(_Proviso(condition), _ProvisoHooks(self._evaluator, condition))

    def require_at(self, value: Scalar, signs: Signs, moves: Mapping[Scalar, Scalar]) -> None:
        """Note a recorded condition at other values of the symbols."""
        if proviso := _proviso(value):
            inner = proviso.condition
            self.provided(inner and Condition(self._evaluator.move(inner.value, moves), inner.signs))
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

    def _release(self, ledger: Ledger, density: Density) -> None:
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

    def mean(self, node: Mean) -> Entries:
        field = self._field
        with field.record(propagate=False) as ledger:
            entries = self._evaluator.entries(node.operand)
        symbols = [symbol for random in node.over for symbol in self._evaluator.symbols(random).values()]
        field.use(*ledger.assumptions)
        for condition in ledger.conditions:
            if not field.depends(condition.value, *symbols):
                field.require(*condition)
            elif len(symbols) == 1:
                self._release(ledger, _density_of(node.over[0]))
            else:
                self.provided(None)
        for random in node.over:
            spread = self._spread(random)
            if any(field.depends(entry, *symbols) for entry in spread.values()):
                raise Unsupported(f"the law of {random.name} depends on a random variable")
            means = {entry: self._mean(entry, random, spread) for entry in dict.fromkeys(entries.values())}
            entries = {index: means[entry] for index, entry in entries.items()}
        return entries

    def _spread(self, random: Variable) -> Entries:
        """The covariance or the rate. A covariance is certainly one where its leading minors are positive."""
        assert random.law is not None
        spread = self._evaluator.entries(random.law[0])
        if not random.shape:
            self._field.require(
                spread.get((), self._field.zero), NONNEGATIVE if isinstance(random.law, Normal) else POSITIVE
            )
        for (row, column), entry in spread.items() if random.shape else ():
            if row is column:
                self._field.require(entry, NONNEGATIVE, f"a variance of {random.name}")
            elif gap := entry - spread.get((column, row), 0):
                if self._field.signs(gap) <= NONZERO:
                    raise Undefined(f"the covariance of {random.name} is not symmetric")
                self.provided(None)
        for size in range(1, len(random.shape[0]) + 1) if random.shape else ():
            corner = build.take(random.law[0], [random.shape[0][:size]] * 2)
            self.provided(Condition(self._evaluator.scalar(Determinant(corner)), POSITIVE))
        return spread

    def _mean(self, entry: Scalar, random: Variable, spread: Entries) -> Scalar:
        field, symbols = self._field, list(self._evaluator.symbols(random).values())
        terms = []
        for dependent, coefficient in field.collect(entry, symbols):
            factor, powers, argument = field.powers(dependent)
            degrees = [powers.pop(symbol, field.zero).rational for symbol in symbols]
            whole = tuple(
                int(degree) for degree in degrees if degree is not None and degree == abs(int(degree))
            )
            if powers or argument or len(whole) < len(degrees):
                return self._integrate(entry, random)
            terms.append((coefficient, field.number(factor), self._moment(random, whole, spread)))
        return field.dot(terms)

    def _integrate(self, entry: Scalar, random: Variable) -> Scalar:
        if random.shape:
            raise Unsupported(f"only a polynomial in the vector {random.name} can be averaged")
        density = _density_of(random)
        assert random.law is not None
        if not self._field.signs(self._evaluator.scalar(random.law[0])) <= POSITIVE and isinstance(
            random.law, Normal
        ):
            raise Unsupported(f"the variance of {random.name} may be zero")
        with self._field.record(propagate=False) as ledger:
            integral = self.law(density).expectation(entry)
        self._release(ledger, density)
        return self._converged(integral)

    def _moment(self, random: Variable, degrees: tuple[int, ...], spread: Entries) -> Scalar:
        """E[s^k] = k E[s^(k−1)] / rate for an exponential; E[u_a f] = C_ab E[∂_b f] for a normal."""
        field = self._field
        if not any(degrees):
            return field.one
        if (random, degrees) not in self._moments:
            first = next(k for k, degree in enumerate(degrees) if degree)
            rest = _lowered(degrees, first)
            places = list(self._evaluator.symbols(random))
            if isinstance(random.law, Normal):
                moment = field.dot(
                    [
                        (field.number(degree), covariance, self._moment(random, _lowered(rest, k), spread))
                        for k, degree in enumerate(rest)
                        if degree and (covariance := spread.get(places[first] + places[k]))
                    ]
                )
            else:
                moment = degrees[0] * self._moment(random, rest, spread) / spread[()]
            self._moments[random, degrees] = moment
        return self._moments[random, degrees]


def _is_rarely_zero(value: Scalar) -> bool:
    """Whether it vanishes on no open set."""
    return bool(value) and all(
        factor.safe_pivot
        or bool((g := factor.generator) and g.kind in ("root", "sign") and _is_rarely_zero(g.arguments[0]))
        for factor, _ in value.field.factor(value.numerator)[1]
    )


def _lowered(degrees: tuple[int, ...], position: int) -> tuple[int, ...]:
    return tuple(degree - (k == position) for k, degree in enumerate(degrees))


def _density_of(random: Variable) -> Density:
    """The law of a scalar random variable."""
    if isinstance(random.law, Normal):
        square = build.multiply(build.HALF, random, random)
        exponent, support = build.divide(square, random.law.covariance), Interval(None, None)
    else:
        assert random.law is not None
        exponent, support = build.multiply(random.law.rate, random), Interval(build.ZERO, None)
    return Density((random,), (support,), build.call("exp", build.negate(exponent)), False)
