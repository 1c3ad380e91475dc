"""Sums and integrals over all the observations of a density, the innermost first."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from geomdsl.components.integrals.convergence import UNKNOWN, Convergence, jointly, provided
from geomdsl.components.integrals.growth import ends
from geomdsl.components.integrals.line import Line
from geomdsl.components.integrals.placement import Placement
from geomdsl.components.integrals.segment import Partial, Stuck, remembered, sign_of
from geomdsl.components.integrals.series import LONGEST, Series, term_at
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Density, Expr, Finite, Interval, Variable
from geomdsl.scalars import ANY, NONNEGATIVE, Condition, Generator, Scalar, Scalars
from geomdsl.scalars.structure import is_integer

# The range of one observation. A short one is its list of values.
Axis = Line | Series | list[Scalar]
# Values of the first few observations.
Path = tuple[Scalar, ...]
# How many points of an endless lattice are looked at one by one.
_FIRST_POINTS = 4
_STEPS = Variable("n", "observation")


class Total(NamedTuple):
    """`partial` is None if the integral over an inner observation has no closed form."""

    partial: Partial | None
    convergence: Convergence


class Region:
    """The joint support. With a `placement`, it is that of the one observation in standard units."""

    def __init__(
        self,
        field: Scalars,
        density: Density,
        evaluate: Callable[[Expr], Scalar],
        placement: Placement | None = None,
    ) -> None:
        self.field, self.density, self._evaluate, self._placement = field, density, evaluate, placement
        self.memo: dict[Hashable, Any] = {}
        self.observations = [evaluate(observation) for observation in density.observations]

    def _point(self, expr: Expr) -> Scalar:
        value = self._evaluate(expr)
        return self._placement.standard(value) if self._placement else value

    def meanings(self) -> list[Scalar]:
        """What each observation stands for."""
        return [self._point(observation) for observation in self.density.observations]

    @remembered
    def axis(self, path: Path) -> Axis:
        """The range of the next observation."""

        def value(expr: Expr) -> Scalar:
            return self.at(self._point(expr), path)

        support = self.density.supports[len(path)]
        if isinstance(support, Finite):
            return list(dict.fromkeys(map(value, support.values)))
        upper = None if support.upper is None else value(support.upper)
        if isinstance(support, Interval):
            return Line(self.field, None if support.lower is None else value(support.lower), upper)
        lower = value(support.lower)
        length = None if upper is None else (upper - lower).rational
        if length is not None and length < LONGEST:
            return [lower + n for n in range(length // 1 + 1)]
        if upper is not None and length is not None and (upper - lower).integer is None:
            upper = lower + length // 1
        return Series(self.field, lower, upper)

    @remembered
    def limits(self) -> list[Scalar]:
        """The scalars that the supports are made of."""
        return [self._point(part) for part in self.density.parts[1:]]

    def at(self, value: Scalar, path: Path) -> Scalar:
        for observation, point in zip(self.observations, path, strict=False):
            value = term_at(self.field, value, observation, point)
        return value

    def paths(self, depth: int, path: Path = ()) -> Iterator[Path]:
        """Values of the first `depth` observations that stand for almost every point of the support."""
        if len(path) == depth:
            yield path
            return
        axis = self.axis(path)
        for point in axis if isinstance(axis, list) else [axis.x]:
            yield from self.paths(depth, (*path, point))

    @remembered
    def samples(self, value: Scalar) -> list[Scalar]:
        return [self.at(value, path) for path in self.paths(len(self.observations))]

    def sign(self, value: Scalar) -> int | None:
        try:
            signs = {sign_of(self.field, sample) for sample in self.samples(value)}
        except (Undefined, Unsupported):
            return None
        return signs.pop() or None if len(signs) == 1 else None

    def holds(self, condition: Condition) -> bool:
        """That a function merely has a value is certain if its sign is, or if each of its parts has one."""
        if condition.signs == ANY:
            value = condition.value
            return bool(self.sign(value)) or (not value.below and all(map(self._has_value, value.generators)))
        with suppress(Undefined, Unsupported):
            return all(
                self.field.signs(sample) <= condition.signs for sample in self.samples(condition.value)
            )
        return False

    def _has_value(self, generator: Generator) -> bool:
        """For the logarithm of what has a sign, and for (−1)^n with a whole n on a lattice."""
        if generator.kind == "log":
            return bool(self.sign(generator.arguments[0]))
        axis = self.axis(())
        if generator.kind != "parity" or isinstance(axis, Line):
            return False
        points = axis if isinstance(axis, list) else [axis.lower + self.field.symbol(_STEPS, integer=True)]
        return all(is_integer(self.at(generator.arguments[1], (point,))) for point in points)

    def probes(self, value: Scalar, path: Path = ()) -> Iterator[Scalar]:
        """Scalars, each with a sign that a function has on a part of the support that is not negligible."""
        if len(path) == len(self.observations):
            with suppress(Undefined, Unsupported):
                yield self.at(value, path)
            return
        axis = self.axis(path)
        if isinstance(axis, Series):
            points = [axis.lower + n for n in range(_FIRST_POINTS if axis.upper is None else 1)]
        else:
            points = axis if isinstance(axis, list) else [axis.x]
        for point in points:
            yield from self.probes(value, (*path, point))
        if not isinstance(axis, list) and len(self.observations) == 1:
            for end in ends(axis):
                if isinstance(axis, Line) or end.point is None:
                    with suppress(Stuck, Undefined, Unsupported):
                        yield end.leading(self.at(value, (axis.x,)))[0]

    def inner(self, integrand: Scalar, path: Path, point: Scalar) -> Total:
        """The total over the later observations, with the next one at `point`."""
        integrand = term_at(self.field, integrand, self.observations[len(path)], point)
        total = self.total(integrand, self.field.one, (*path, point))
        return total._replace(partial=None) if total.partial and total.partial.rest else total

    @remembered
    def total(self, integrand: Scalar, kernel: Scalar, path: Path) -> Total:
        """The total over the observations after `path`, as an iterated integral."""
        field = self.field
        if len(path) == len(self.observations) or not integrand:
            return Total(Partial(integrand), Convergence())
        axis = self.axis(path)
        if isinstance(axis, list):
            parts = [self.inner(integrand, path, point) for point in axis]
            closed = [part.partial.closed for part in parts if part.partial]
            partial = Partial(field.sum(closed)) if len(closed) == len(parts) else None
            return Total(partial, jointly(part.convergence for part in parts))
        partial, (necessary, sufficient, borders, exceptions) = self.inner(integrand, path, axis.x)
        if Convergence(necessary).never(field):
            return Total(Partial(field.zero), Convergence((field.zero,), None))
        if partial is None:
            return Total(None, UNKNOWN)
        marginal = partial.closed
        if sufficient is not None and any(map(axis.varies, sufficient)):
            sufficient = None
        outer = axis.convergence(marginal)
        inner = Convergence(
            tuple(c for c in necessary if not axis.varies(c)), sufficient, borders, exceptions
        )
        convergence = jointly([inner, outer, self._ordered(axis, path)])
        if not marginal or convergence.never(field):
            return Total(Partial(field.zero), convergence)
        try:
            if outer.sufficient is None:
                raise Stuck
            return Total(axis.integral(marginal, kernel), convergence)
        except Stuck:
            return Total(Partial(field.zero, ((field.one, marginal),)), convergence)

    def converges_by_cases(self, integrand: Scalar) -> bool:
        """Whether an integral over one observation converges for each sign of some parameter.

        The tails of exp(−x²)/Φ(a x) can be told only when the sign of a is known.
        """
        field, axis = self.field, self.axis(())
        if isinstance(axis, list):
            return False
        integrand, size = self.at(integrand, (axis.x,)), self._positive()
        fixed = {axis.x}.union(*(limit.leaves for limit in self.limits()))
        for leaf in sorted(integrand.leaves - fixed, key=lambda leaf: leaf.support):
            signs = field.signs(leaf)
            with suppress(Undefined, Unsupported):
                cases = (field.substitute(integrand, {leaf: size * sign}, closed=True) for sign in signs)
                if len(signs) > 1 and all(axis.convergence(case) == Convergence() for case in cases):
                    return True
        return False

    @remembered
    def _positive(self) -> Scalar:
        return Line(self.field, self.field.zero, None).x

    def _ordered(self, axis: Line | Series, path: Path) -> Convergence:
        """That the lower end is the lower."""
        field = self.field
        if axis.lower is None or axis.upper is None or field.signs(axis.upper - axis.lower) <= NONNEGATIVE:
            return Convergence()
        length = axis.upper - axis.lower + int(isinstance(axis, Series))
        if any(point.generator and field.depends(length, point) for point in path):
            raise Unsupported("cannot tell that the ends of an inner observation's support are in order")
        return provided(field, length)
