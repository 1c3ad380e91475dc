"""The expectations and the mass of one density."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple

from geomdsl.components.integrals.checks import DensityCheck
from geomdsl.components.integrals.convergence import UNKNOWN, Convergence, jointly
from geomdsl.components.integrals.line import Line
from geomdsl.components.integrals.marginal import Marginal
from geomdsl.components.integrals.moments import Moments
from geomdsl.components.integrals.placement import Placement, find_placement
from geomdsl.components.integrals.segment import Stuck, remembered, sign_of
from geomdsl.components.integrals.support import Region, Total
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Density, Expr, Interval
from geomdsl.scalars import NONNEGATIVE, NONZERO, POSITIVE, Condition, Scalar, Scalars
from geomdsl.scalars.generator import under

# Functions that cannot be differentiated in every argument.
_HAVE_ORDERS = frozenset(["gamma_upper", "beta_lower", "zeta", "besseli", "besselk"])


class Integral(NamedTuple):
    """A value that is right wherever the integral converges.

    It converges only under the `necessary` conditions, and certainly does where each of `sufficient` is
    positive. `sufficient` is None where that was not established. Where one of `exceptions` is zero, it
    may converge although they fail, and then the value need not be right.
    """

    value: Scalar
    necessary: tuple[Condition, ...]
    sufficient: tuple[Scalar, ...] | None
    exceptions: tuple[Scalar, ...]


def _integral(value: Scalar, *parts: Convergence) -> Integral:
    """Where an integrand's leading term may vanish, no condition is strictly necessary."""
    necessary = [
        Condition(c, NONNEGATIVE if c in part.borders else POSITIVE)
        for part in parts
        if not part.exceptions
        for c in part.necessary
    ]
    joint = jointly(parts)
    return Integral(value, tuple(dict.fromkeys(necessary)), joint.sufficient, joint.exceptions)


class _Kernel(NamedTuple):
    """shape · scale, which is real under `conditions` on the observations.

    The scale is a normalising constant that has no derivative. Kept apart, it cancels from ℓ.
    """

    shape: Scalar
    scale: Scalar
    conditions: list[Condition]


class Law:
    """`evaluate` gives the value in the field of a scalar expression.

    With `standardise`, an integral that has no closed form is taken in the units of the law's own location
    and scale, if it has either. `standardised` says whether one was.
    """

    def __init__(
        self, field: Scalars, density: Density, evaluate: Callable[[Expr], Scalar], standardise: bool = False
    ) -> None:
        self.field, self.density, self._evaluate = field, density, evaluate
        self._standardise, self.standardised = standardise, False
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
        return _integral(value, domain, convergence)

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
            # Other means stay outside, as coefficients, if each of their multiples exists.
            means = [leaf for leaf in together.leaves if leaf.generators[0].hooks]
            multiples = [(term, mean) for mean, term in field.collect(together, means)] if means else []
            if multiples and all(self._is_sure(term, mean) for term, mean in multiples):
                return sure + multiples, Convergence()
            doubtful = [(together, field.one)]
        return sure + doubtful, convergence

    def _is_sure(self, term: Scalar, coefficient: Scalar) -> bool:
        constant = not self.field.depends(coefficient, *self._region.observations)
        return constant and self._total(term).convergence == Convergence()

    @remembered
    def log_mass(self) -> Integral:
        mass, domain = self._mass()
        return _integral(self.field.log(mass * self._kernel().scale), domain)

    def unfolded(self) -> dict[Scalar, Scalar]:
        """The log mass, with a closed form of the mass that has no derivative in its orders."""
        partial = self._total(self.field.one).partial
        return self._marginal().unfolded() if partial and partial.rest and not self._standard() else {}

    def sign(self, value: Scalar) -> int | None:
        """The sign that a function of the observations has almost everywhere, if that is certain."""
        return self._region.sign(value)

    def holds(self, condition: Condition) -> bool:
        """Whether a condition on the observations certainly holds almost everywhere."""
        return self._region.holds(condition)

    def fails(self, condition: Condition) -> bool:
        """Whether it certainly fails with positive probability, whatever the parameters."""
        found = (self.field.signs(probe) for probe in self._region.probes(condition.value))
        return bool(self.sign(self._kernel().shape)) and any(
            len(signs) == 1 and not signs <= condition.signs for signs in found
        )

    def least(self, condition: Condition) -> Scalar | None:
        """For a linear inequality, a scalar that is not negative exactly where it holds almost surely."""
        axis = self._region.axis(())
        if len(self._region.observations) > 1 or not isinstance(axis, Line) or -1 in condition.signs:
            return None
        with suppress(Stuck):
            value = self._region.at(condition.value, (axis.x,))
            slope = sign_of(self.field, axis.polynomial(value, 1)[1])
            end = axis.lower if slope == 1 else axis.upper
            if slope and end is not None and self.sign(self._kernel().shape):
                return axis.at(value, end)
        return None

    def check(self, jumps: bool) -> None:
        """Raise `Undefined` if this is no density or, under `jumps`, has no jump at a moving end."""
        with self.field.record(propagate=False):
            shape, scale, conditions = self._kernel()
            check = DensityCheck(self._region, shape)
            check.support()
            check.kernel(conditions)
            check.values(self._evaluated()[1])
            mass, convergence = self._mass()
            check.mass(mass * scale, convergence)
            if jumps:
                check.jumps()

    def _evaluated(self) -> tuple[Scalar, list[Condition]]:
        """The kernel as written, and what it asks of the observations."""
        with self.field.record() as ledger:
            kernel = self._evaluate(self.density.kernel)
        observations = self._region.observations
        return kernel, [c for c in ledger.conditions if self.field.depends(c.value, *observations)]

    @remembered
    def _kernel(self) -> _Kernel:
        field, observations = self.field, self._region.observations
        kernel, asked = self._evaluated()
        scale = field.abs(
            field.product(
                factor**n
                for factor, n in field.factor(kernel)[1]
                if not field.depends(factor, *observations)
                and any(generator.kind in _HAVE_ORDERS for generator in factor.generators)
            )
        )
        # The field admits a negative base at whole exponents, which a family cannot rely on.
        bases = [Condition(g.arguments[0], NONNEGATIVE) for g in under(kernel) if g.kind == "parity"]
        conditions = [
            condition
            for condition in [*asked, *bases]
            if field.depends(condition.value, *observations)
            and not condition.signs >= NONZERO
            and not self.holds(condition)
        ]
        return _Kernel(kernel / scale, scale, conditions)

    @remembered
    def _standard(self) -> _StandardLaw | None:
        """The law in standard units."""
        region, (support, *others) = self._region, self.density.supports
        if not self._standardise or others or not isinstance(support, Interval):
            return None
        placement = find_placement(region.observations[0], self._kernel().shape, region.limits())
        self.standardised = placement is not None
        return placement and _StandardLaw(self, placement)

    @remembered
    def _marginal_kernel(self) -> Scalar:
        """The kernel of the first observation, where it has one in closed form."""
        axis = self._region.axis(())
        partial = (
            None if isinstance(axis, list) else self._region.inner(self._kernel().shape, (), axis.x).partial
        )
        return partial.closed if partial else self.field.one

    @remembered
    def _marginal(self) -> Marginal:
        total = self._total(self.field.one).partial
        assert total
        return Marginal(self._region, self._marginal_kernel(), self._kernel().scale, self._value_of, total)

    @remembered
    def _joint(self) -> Moments:
        region, (shape, scale, _) = self._region, self._kernel()
        mass = self._mass()[0] if self._total(self.field.one).partial else None
        return Moments(region, region.observations, shape, scale, self._value_of, mass)

    def _value_of(self, operand: Scalar) -> Scalar:
        return self.expectation(operand).value

    @remembered
    def _mass(self) -> tuple[Scalar, Convergence]:
        """The integral of the kernel's shape."""
        partial, convergence = self._total(self.field.one)
        if convergence.never(self.field):
            raise Undefined("the mass of this density diverges, whatever the parameters", self.density)
        if not partial:
            mass = self._joint().mass
        elif not partial.rest:
            mass = partial.closed
        elif standard := self._standard():
            mass = standard._mass()[0] * standard._kernel().scale / self._kernel().scale
        else:
            mass = self._marginal().mass
        if not mass:
            raise Undefined("the mass of this density is 0", self.density)
        return mass, jointly([convergence, UNKNOWN]) if self._kernel().conditions else convergence

    @remembered
    def _mean(self, term: Scalar) -> Scalar:
        field = self.field
        if term == field.one:
            return term
        partial = self._total(term).partial
        if partial and not partial.rest:
            return partial.closed / self._mass()[0]
        total = self._total(field.one).partial
        if total and (standard := self._standard()) and (total.rest or standard.placement.simplifies(term)):
            return standard._value_of(standard.placement.inward(term))
        if partial and total:
            return self._marginal().value(partial) / self._mass()[0]
        return field.dot(
            (c, self._joint().generator(h, {}) if h != field.one else h)
            for h, c in field.collect(term, self._region.observations)
        )

    @remembered
    def _total(self, term: Scalar) -> Total:
        """∫ term·shape. Iterated integrals show absolute convergence only for a term of one sign."""
        region, shape = self._region, self._kernel().shape
        partial, found = region.total(term * shape, self._marginal_kernel(), ())
        sufficient = found.sufficient
        if len(region.observations) == 1:
            if sufficient is None and not found.necessary and region.converges_by_cases(term * shape):
                sufficient = ()
        elif sufficient is not None and not self.sign(term):
            # |term| ≤ 1 + term², which is easier to integrate but may ask for more.
            square = region.total(term**2 * shape, self._marginal_kernel(), ()).convergence
            if square != Convergence():
                size = region.total(self.field.abs(term) * shape, self._marginal_kernel(), ()).convergence
                found, sufficient = jointly([found, size]), size.sufficient
                if sufficient is None and not square.never(self.field):
                    sufficient = square.sufficient
        return Total(partial, found._replace(sufficient=sufficient))


class _StandardLaw(Law):
    """The law of z = (x − location)/scale. Its means are free of these two parameters."""

    def __init__(self, law: Law, placement: Placement) -> None:
        super().__init__(law.field, law.density, law._evaluate)
        self._region = Region(law.field, law.density, law._evaluate, placement)
        self.placement, self._original = placement, law._kernel()

    @remembered
    def _kernel(self) -> _Kernel:
        placement, (original, scale, _) = self.placement, self._original
        shape = placement.shape(original)
        return _Kernel(shape, scale * placement.scale * placement.inward(original) / shape, [])
