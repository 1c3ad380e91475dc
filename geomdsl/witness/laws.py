"""Integrals of polynomials against a law that is, at the point itself, one whose moments are known.

The observations must then be independent blocks: uniform on each bounded interval, gamma on each
half-line, and jointly normal on the whole lines. Nearby the law may be any other, so long as each
Taylor coefficient of its kernel is the kernel at the point times a polynomial. On a half-line,
polynomials may have 1/X and log X in them, where X is the distance from the end.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property, partial, reduce
from math import comb

from flint import arb, fmpq

from geomdsl.core.expr import Density, Expr, Interval, support_parts
from geomdsl.witness import functions, halflines, jets, linear, slots
from geomdsl.witness.frames import Evaluate, Frame, Part, Source, dependence, fixed, source
from geomdsl.witness.jets import Jet, Terms
from geomdsl.witness.means import normal_moments
from geomdsl.witness.monomials import DEGREES, VALUE, Group, Need, require_order
from geomdsl.witness.reals import ONE, ZERO, Inadmissible, NotPolynomial, Real

# The integral of a monomial against one block of the law.
Moment = Callable[[int], Jet]


def _value(name: str, *arguments: Real) -> Real:
    return functions.coefficients(name, 1, *arguments)[0]


class _Gamma:
    """The kernel X^(a − 1) exp(−b X^p), whose integral is Γ(z) b^−z/|p| with z = a/p."""

    def __init__(self, halfline: Group, exponent: Terms) -> None:
        """`exponent` has the terms of the kernel's logarithm that have X in them."""
        terms: dict[tuple[int, int], Real] = {}
        for key, entry in exponent.items():
            powers = halflines.powers(halfline, key)
            terms[powers] = terms.get(powers, ZERO) + entry
        shape = terms.pop((0, 1), ZERO) + 1
        if len(terms) != 1:
            raise NotPolynomial
        (((self._p, logarithms), coefficient),) = terms.items()
        if logarithms or not self._p or not coefficient < 0 or not shape / self._p > 0:
            raise NotPolynomial
        self._halfline, self._z, self._b = halfline, shape / self._p, -coefficient

    def _log_integral(self, z: Real) -> Real:
        return _value("lgamma", z) - z * _value("log", self._b)

    def log_mass(self) -> Real:
        return self._log_integral(self._z) - _value("log", fmpq(abs(self._p)))

    def moment(self, monomial: int) -> Jet:
        """X^n adds n to a, and then log X has the cumulants ∂_a^k log(Γ(z) b^−z)."""
        n, logarithms = halflines.powers(self._halfline, monomial)
        p, z = self._p, self._z + fmpq(n, self._p)
        if not z > 0:
            raise NotPolynomial
        ratio: Real = ONE
        if n % p:
            ratio = _value("exp", self._log_integral(z) - self._log_integral(self._z))
        else:
            for k in range(abs(n // p)):
                ratio = ratio * (self._z + k) / self._b if n // p > 0 else ratio * self._b / (z + k)
        cumulants = [_value("polygamma", fmpq(k), z) / p ** (k + 1) for k in range(logarithms)]
        moments = [ratio]
        if logarithms:
            cumulants[0] -= _value("log", self._b) / p
        for j in range(logarithms):
            moments.append(sum(cumulants[i] * moments[j - i] * comb(j, i) for i in range(j + 1)))
        return jets.scalar(moments[-1])


class _Normal:
    """The kernel exp(h · X − X · A X/2), whose mean is A⁻¹ h and whose covariance is A⁻¹."""

    def __init__(self, lines: list[Group], exponent: Terms) -> None:
        keys, rest = [line.generators[0] for line in lines], exponent.copy()
        slope = [rest.pop(key, ZERO) for key in keys]
        curvature = [exponent.get(a + b, ZERO) * (-2 if a == b else -1) for a in keys for b in keys]
        precision = jets.constant(curvature, (len(keys), len(keys)))
        if rest.keys() - {a + b for a in keys for b in keys} or not linear.is_positive_definite(precision):
            raise NotPolynomial
        covariance = linear.inverse(precision, VALUE)
        mean = slots.einsum([covariance, jets.constant(slope, (len(keys),))], ((0, 1), (1,)), (0,), VALUE)
        self._lines, self._precision = lines, precision
        self._peak = sum(h * m for h, m in zip(slope, mean.split()[0], strict=True)) / 2
        self._moment = normal_moments(mean.entries(), covariance.entries(), VALUE)

    def log_mass(self) -> Real:
        determinant = linear.determinant(self._precision, VALUE).value()
        return self._peak + (len(self._lines) * (2 * arb.pi()).log() - _value("log", determinant)) / 2

    def moment(self, monomial: int) -> Jet:
        return self._moment(tuple(line.exponents(monomial)[0] for line in self._lines))


def _uniform(group: Group, lower: Jet, upper: Jet, need: Need) -> Moment:
    """The integral of X^k between ends that may move."""
    powers = [(lower, upper)]

    def moment(monomial: int) -> Jet:
        (k,) = group.exponents(monomial)
        require_order(k)
        while len(powers) <= k:
            powers.append(
                (jets.multiply(lower, powers[-1][0], need), jets.multiply(upper, powers[-1][1], need))
            )
        return jets.subtract(powers[k][1], powers[k][0], need).scaled(fmpq(1, k + 1))

    return moment


def _beyond(end: Source, step: Jet, need: Need) -> Jet:
    return jets.add([end(need), step], need)


class Law:
    """A density in one frame. In `inner` each observation is an indeterminate, or an end ± one.

    Integrals leave out the constant factor exp(`log_scale`), so that a mean can be exact.
    """

    def __init__(self, evaluate: Evaluate, density: Density, frame: Frame) -> None:
        self._evaluate, self._kernel, self._frame = evaluate, density.kernel, frame
        self._intervals: list[tuple[Group, Expr, Expr]] = []
        self.lines: dict[int, Group] = {}
        rays: list[Group] = []
        sources: dict[Part, Source] = {}
        moving: set[Part] = set()
        for axis, (x, support) in enumerate(zip(density.observations, density.supports, strict=True)):
            ends = support_parts(support)
            if not isinstance(support, Interval) or any(
                end.variables & {*density.observations} for end in ends
            ):
                raise NotPolynomial
            if len(ends) == 1:
                rays.append(halflines.group(frame.layout, (frame.depth, x)))
                step = Jet({rays[-1].generators[0]: ONE if support.upper is None else -ONE})
                sources[x, None] = partial(_beyond, source(evaluate, ends[0], frame), step)
                moving |= dependence(ends[0])
                continue
            group = frame.layout.group((frame.depth, x), 1, small=False)
            sources[x, None] = fixed(jets.generators(group, VALUE))
            if ends:
                self._intervals.append((group, ends[0], ends[1]))
            else:
                self.lines[axis] = group
        self.inner = frame.child(sources, moving, halflines=tuple(rays))
        self._bits = sum(
            group.bits for group in (*rays, *self.lines.values(), *(i[0] for i in self._intervals))
        )
        self._blocks = self._recognised(rays)
        if not all(
            evaluate.number(low, frame) < evaluate.number(high, frame) for _, low, high in self._intervals
        ):
            raise Inadmissible("a support is empty")
        self._moments: dict[Need, Moment] = {}

    def _exponent(self, need: Need) -> Jet:
        return self._evaluate.regular(functions.split_logarithm(self._kernel), self.inner, need)

    def _recognised(self, rays: list[Group]) -> list[tuple[int, _Gamma | _Normal]]:
        """The blocks of the law on unbounded supports, each with the bits of its indeterminates."""
        if not rays and not self.lines:
            if not self._evaluate.number(self._kernel, self.inner) > 0:
                raise Inadmissible("a density is not positive")
            return []
        try:
            exponent = self._exponent(VALUE).pruned().terms
        except Inadmissible:
            raise NotPolynomial from None
        lines = list(self.lines.values())
        makers: list[tuple[int, Callable[[Terms], _Gamma | _Normal]]] = [
            (ray.bits, partial(_Gamma, ray)) for ray in rays
        ]
        makers += [(sum(line.bits for line in lines), partial(_Normal, lines))] if lines else []
        if not all(any(key & bits == key for bits, _ in makers) for key in exponent):
            raise NotPolynomial
        return [(bits, make({k: e for k, e in exponent.items() if k & bits})) for bits, make in makers]

    @cached_property
    def log_scale(self) -> Real:
        constant = self._exponent(VALUE).terms.get(0, ZERO) if self._blocks else ZERO
        return sum((block.log_mass() for _, block in self._blocks), constant)

    def _weight(self, need: Need) -> Jet:
        """The kernel over the value of its part in the blocks."""
        if not self._blocks:
            return self._evaluate.regular(self._kernel, self.inner, need)
        rest = Jet({key: entry for key, entry in self._exponent(need).terms.items() if key & DEGREES})
        return functions.apply("exp", [], rest, need)

    def _make_moments(self, need: Need) -> Moment:
        factors = [(bits, cache(block.moment)) for bits, block in self._blocks]
        for group, *ends in self._intervals:
            lower, upper = (self._evaluate.regular(end, self._frame, need) for end in ends)
            factors.append((group.bits, cache(_uniform(group, lower, upper, need))))
        weight = jets.by_monomial(self._weight(need), self._bits)

        @cache
        def plain(monomial: int) -> Jet:
            return reduce(
                partial(jets.multiply, need=need), (moment(monomial & bits) for bits, moment in factors)
            )

        return cache(lambda m: jets.dot(((plain(m + own), part) for own, part in weight.items()), (), need))

    def moments(self, need: Need) -> Moment:
        if need not in self._moments:
            self._moments[need] = self._make_moments(need)
        return self._moments[need]

    def integral(self, operand: Expr, need: Need) -> Jet:
        return jets.collapse(self._evaluate(operand, self.inner, need), self._bits, self.moments(need), need)


def law_of(evaluate: Evaluate, density: Density, frame: Frame) -> Law | None:
    def make() -> Law | None:
        try:
            return Law(evaluate, density, frame)
        except NotPolynomial:
            return None

    return frame.kept(density, make)
