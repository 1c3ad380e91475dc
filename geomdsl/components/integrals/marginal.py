"""Integrals with no closed form over one observation, whose ends may move and whose values are known."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import groupby, pairwise

from flint import arb, ctx

from geomdsl.components.integrals.convergence import Piece, pieces
from geomdsl.components.integrals.kernels import incomplete
from geomdsl.components.integrals.line import Line
from geomdsl.components.integrals.moments import Moments
from geomdsl.components.integrals.quadrature import add_up, integrate
from geomdsl.components.integrals.reduction import forms
from geomdsl.components.integrals.segment import Partial, Stuck, remembered
from geomdsl.components.integrals.series import Series
from geomdsl.components.integrals.spikes import landmarks, spikes
from geomdsl.components.integrals.support import Region
from geomdsl.scalars import Scalar
from geomdsl.scalars.generator import under

# Quadrature stops here, however many bits are asked for.
_MOST_BITS = 256


class Marginal(Moments):
    """The law of the first observation. `kernel` is a function of its axis, and `total` is the integral."""

    def __init__(
        self, region: Region, kernel: Scalar, scale: Scalar, mean: Callable[[Scalar], Scalar], total: Partial
    ) -> None:
        axis = region.axis(())
        assert not isinstance(axis, list)
        self.axis = axis
        super().__init__(region, [axis.x], kernel, scale, mean, None if total.rest else total.closed)
        # The mass is one of the basic integrals or a combination of them: it takes the place of one.
        terms = self._terms(total)
        self._known = {self.field.one: self.mass}
        pivot = next((h for h, c in terms.items() if c.safe_pivot), None)
        if pivot is not None and self.field.one not in terms:
            others = self.field.dot((c, self._integral(h)) for h, c in terms.items() if h != pivot)
            self._known[pivot] = (self.mass - total.closed - others) / terms[pivot]

    @remembered
    def unfolded(self) -> dict[Scalar, Scalar]:
        """The log mass, with the mass as an incomplete gamma or beta function if it has one."""
        with suppress(Stuck):
            terms = forms(self.axis, self.kernel) if isinstance(self.axis, Line) else []
            if len(terms) == 1:
                return {self.generator(None, {}): incomplete(self.axis, terms[0])}
        return {}

    def value(self, partial: Partial) -> Scalar:
        return partial.closed + self.field.dot(
            (c, self._integral(h)) for h, c in self._terms(partial).items()
        )

    def _terms(self, partial: Partial) -> dict[Scalar, Scalar]:
        """The coefficient of each ∫ h·kernel. A function is split only into terms that do not diverge."""
        field, axis = self.field, self.axis
        terms: dict[Scalar, Scalar] = {}
        for coefficient, integrand in partial.rest:
            h = integrand / self.kernel
            parts = field.collect(h, [axis.x])
            if len(parts) > 1 and any(axis.convergence(part * self.kernel).necessary for part, _ in parts):
                parts = [(h, field.one)]
            for part, c in parts:
                if not self._is_odd(part * self.kernel):
                    terms[part] = terms.get(part, field.zero) + coefficient * c
        return terms

    @remembered
    def _is_odd(self, integrand: Scalar) -> bool:
        """Whether the halves of an integral over the whole line cancel."""
        axis = self.axis
        if axis.lower is not None or axis.upper is not None or axis.convergence(integrand).sufficient is None:
            return False
        return not integrand + axis.at(integrand, -axis.x)

    def _integral(self, h: Scalar) -> Scalar:
        return self._known[h] if h in self._known else self.mass * self.generator(h, {})

    def flux(self, integrand: Scalar, symbol: Scalar) -> Scalar:
        return self.axis.flux(integrand, symbol)

    def kinks(self, h: Scalar | None) -> list[Scalar]:
        return self.axis.kinks(self.kernel * (h or 1)) if isinstance(self.axis, Series) else []

    def ball(self, h: Scalar | None, point: Mapping[Scalar, arb]) -> arb:
        if h is None:
            return self._quadrature(self.kernel, point).log()
        return self._quadrature(h * self.kernel, point) / self.field.enclose(self.mass, point)

    @remembered
    def _components(self, integrand: Scalar) -> list[Scalar]:
        """The components of a mixture, each of which has a peak of its own."""
        parts = [monomial * polynomial for monomial, polynomial in self.axis.groups(integrand).items()]
        if len(parts) > 1 and any(self.axis.convergence(part).necessary for part in parts):
            return [integrand]
        return parts

    def _quadrature(self, integrand: Scalar, point: Mapping[Scalar, arb]) -> arb:
        bits = min(ctx.prec - 16, _MOST_BITS)
        where = [point[symbol] for symbol in self.parameters(integrand)]
        key = (integrand, bits, *((value.mid().man_exp(), value.rad().man_exp()) for value in where))
        if key not in self.memo:
            numeric = _summed if isinstance(self.axis, Series) else _integrated
            parts = self._components(integrand)
            self.memo[key] = sum((numeric(self.axis, part, point, bits) for part in parts), arb(0))
        return self.memo[key]


def _integrated(axis: Line | Series, integrand: Scalar, point: Mapping[Scalar, arb], bits: int) -> arb:
    field = axis.field
    try:
        found = pieces(axis, integrand)
    except Stuck:
        found = [Piece(field.one, axis, integrand)]

    def over(piece: Piece) -> arb:
        weight, segment, smooth = piece
        if field.enclose(weight, point).is_zero():
            return arb(0)
        lower, upper = (
            None if end is None else field.enclose(end, point) for end in (segment.lower, segment.upper)
        )
        marks = sorted(spikes(segment, smooth, point, lower, upper))
        function = field.graph(smooth, point, segment.x)
        value = sum(
            integrate(function, *ends, bits)
            for ends in pairwise([lower, *(mark for mark, _ in groupby(marks)), upper])
        )
        return field.enclose(weight, point) * value

    return sum(map(over, found), arb(0))


def _summed(axis: Line | Series, term: Scalar, point: Mapping[Scalar, arb], bits: int) -> arb:
    field = axis.field
    assert axis.lower is not None
    length = None
    if axis.upper is not None:
        count = field.enclose(axis.upper - axis.lower + 1, point)
        if not count.is_exact() or not count.is_integer() or count < 0:
            return arb("nan")
        length = int(float(count))
    start = field.enclose(axis.lower, point)
    waves = [g for g in under(term) if g.kind in ("sin", "cos", "parity") and axis.varies(g.value)]
    envelope = field.graph(term, {**point, **{g.value: arb(0, 1) for g in waves}}, axis.x) if waves else None
    least = max([0.0, *(float(place - start) for place, _ in landmarks(axis, term, point))])
    return add_up(field.graph(term, point, axis.x), start, length, bits, envelope, least)
