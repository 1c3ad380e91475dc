"""Means over random variables: by their moments for a polynomial, and otherwise by their density."""

from __future__ import annotations

from typing import TYPE_CHECKING

from geomdsl.components.averages import Entries
from geomdsl.core import build
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Density, Determinant, Interval, Mean, Normal, Variable
from geomdsl.scalars import NONNEGATIVE, NONZERO, POSITIVE, Condition, Scalar

if TYPE_CHECKING:
    from geomdsl.components.evaluator import Evaluator


class Means:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._field, self._averages = evaluator, evaluator.field, evaluator.averages
        self._moments: dict[tuple[Variable, tuple[int, ...]], Scalar] = {}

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
                self._averages.release(ledger, _density_of(node.over[0]))
            else:
                self._averages.provided(None)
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
                self._averages.provided(None)
        for size in range(1, len(random.shape[0]) + 1) if random.shape else ():
            corner = build.take(random.law[0], [random.shape[0][:size]] * 2)
            self._averages.provided(Condition(self._evaluator.scalar(Determinant(corner)), POSITIVE))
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
        return self._averages.integrate(entry, density)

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
