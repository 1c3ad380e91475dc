"""The expectations and the mass of one density."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from geomdsl.components.integrals.checks import DensityCheck
from geomdsl.components.integrals.convergence import UNKNOWN, Convergence, jointly
from geomdsl.components.integrals.moments import Marginal
from geomdsl.components.integrals.segment import Partial, remembered
from geomdsl.components.integrals.support import Region, Total
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Density, Expr
from geomdsl.scalars import NONZERO, Condition, Scalar, Scalars


class Integral(NamedTuple):
    """A value that is right wherever the integral converges.

    It converges only where each of `necessary` is positive, and certainly does where each of `sufficient`
    is. `sufficient` is None where that was not established.
    """

    value: Scalar
    necessary: tuple[Scalar, ...]
    sufficient: tuple[Scalar, ...] | None


class Law:
    """`evaluate` gives the value in the field of a scalar expression."""

    def __init__(self, field: Scalars, density: Density, evaluate: Callable[[Expr], Scalar]) -> None:
        self.field, self.density, self._evaluate = field, density, evaluate
        self.memo: dict[Hashable, Any] = {}
        self._region = Region(field, density, evaluate)

    @remembered
    def expectation(self, operand: Scalar) -> Integral:
        field = self.field
        _, domain = self._mass()
        terms, convergence = self._terms(operand)
        if convergence.never(field):
            raise Undefined("this expectation diverges, whatever the parameters")
        value = field.dot((self._mean(term), coefficient) for term, coefficient in terms)
        return Integral(value, *jointly([domain, convergence]))

    def _terms(self, operand: Scalar) -> tuple[list[tuple[Scalar, Scalar]], Convergence]:
        """Monomials with their coefficients. Those that may exist only together are left as one term."""
        field = self.field
        sure, doubtful, parts = [], [], []
        for term, coefficient in field.collect(operand, self._region.observations):
            try:
                convergence = self._total(term).convergence
            except (Undefined, Unsupported):
                convergence = UNKNOWN
            if convergence == Convergence():
                sure.append((term, coefficient))
            else:
                doubtful.append((term, coefficient))
                parts.append(convergence)
        together = field.dot(doubtful)
        convergence = self._total(together).convergence
        if not all(convergence.implies(field, part) for part in parts):
            doubtful = [(together, field.one)]
        return sure + doubtful, convergence

    @remembered
    def log_mass(self) -> Integral:
        mass, domain = self._mass()
        return Integral(self.field.log(mass), *domain)

    def sign(self, value: Scalar) -> int | None:
        """The sign that a function of the observations has almost everywhere, if that is certain."""
        return self._region.sign(value)

    def check(self, jumps: bool) -> None:
        """Raise `Undefined` if this is no density or, under `jumps`, has no jump at a moving end."""
        with self.field.record(propagate=False):
            kernel, conditions = self._kernel()
            check = DensityCheck(self._region, kernel)
            check.support()
            check.kernel(conditions)
            check.mass(*self._mass())
            if jumps:
                check.jumps()

    @remembered
    def _kernel(self) -> tuple[Scalar, list[Condition]]:
        """The kernel, and what it needs of the observations in order to be real."""
        with self.field.record() as ledger:
            kernel = self._evaluate(self.density.kernel)
        return kernel, [
            condition
            for condition in ledger.conditions
            if self.field.depends(condition.value, *self._region.observations)
            and not condition.signs >= NONZERO
            and self.sign(condition.value) not in condition.signs
        ]

    @remembered
    def _marginal_kernel(self) -> Scalar:
        axis = self._region.axis(())
        if isinstance(axis, list):
            return self.field.one
        return self._region.inner(self._kernel()[0], (), axis.x).partial.closed

    @remembered
    def _marginal(self) -> Marginal:
        region, total = self._region, self._total(self.field.one).partial
        axis = region.axis(())
        assert not isinstance(axis, list)
        return Marginal(
            self.density,
            region.observations[0],
            axis,
            self._marginal_kernel(),
            total,
            lambda operand: self.expectation(operand).value,
        )

    def _value(self, partial: Partial) -> Scalar:
        return self._marginal().value(partial) if partial.rest else partial.closed

    @remembered
    def _mass(self) -> tuple[Scalar, Convergence]:
        partial, convergence = self._total(self.field.one)
        if convergence.never(self.field):
            raise Undefined("the mass of this density diverges, whatever the parameters", self.density)
        mass = self._marginal().mass if partial.rest else partial.closed
        if not mass:
            raise Undefined("the mass of this density is 0", self.density)
        return mass, jointly([convergence, UNKNOWN]) if self._kernel()[1] else convergence

    @remembered
    def _mean(self, term: Scalar) -> Scalar:
        if term == self.field.one:
            return term
        return self._value(self._total(term).partial) / self._mass()[0]

    @remembered
    def _total(self, term: Scalar) -> Total:
        """∫ term·kernel. Iterated integrals show absolute convergence only for a term of one sign."""
        region = self._region
        total = region.total(term * self._kernel()[0], self._marginal_kernel(), ())
        if len(region.observations) == 1 and total.convergence.sufficient is None:
            sufficient = region.in_one_orthant(term * self._kernel()[0])
            return total._replace(convergence=total.convergence._replace(sufficient=sufficient))
        if len(region.observations) == 1 or total.convergence.sufficient is None or self.sign(term):
            return total
        # |term| ≤ 1 + term²
        square = region.total(term**2 * self._kernel()[0], self._marginal_kernel(), ()).convergence
        sufficient = None if square.never(self.field) else square.sufficient
        return total._replace(convergence=total.convergence._replace(sufficient=sufficient))
