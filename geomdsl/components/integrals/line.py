"""Integrals over an interval: cut at the kinks, change the variable, integrate by parts, look up the rest."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from geomdsl.components.integrals.convergence import Convergence, convergence, pieces
from geomdsl.components.integrals.growth import ends
from geomdsl.components.integrals.kernels import across, closed_form, complete, periodic, smoothed
from geomdsl.components.integrals.reduction import Form, forms, reduce
from geomdsl.components.integrals.segment import Partial, Segment, Stuck, remembered, sign_of
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.scalars import Scalar

# How many changes of variable may follow one another.
_CHANGES = 2


class Line(Segment):
    """The range of a continuous observation."""

    def convergence(self, integrand: Scalar) -> Convergence:
        return convergence(self, integrand)

    def integral(self, integrand: Scalar, kernel: Scalar) -> Partial:
        """Right wherever the integral converges. Basic integrals are chosen to include that of `kernel`."""
        terms = self.field.collect(integrand, [self.x])
        if len(terms) == 1 and terms[0][0] != integrand:
            return self._integral(terms[0][0], kernel).times(terms[0][1])
        return self._integral(integrand, kernel)

    @remembered
    def _integral(self, integrand: Scalar, kernel: Scalar) -> Partial:
        found = pieces(self, integrand)
        if found[0].segment is self:
            with suppress(Stuck):
                return _smooth(self, integrand, kernel, _CHANGES)
            with suppress(Stuck):
                return Partial(periodic(self, integrand))
            with suppress(Stuck):
                return Partial(smoothed(self, integrand))
            return self._by_fractions(integrand, kernel)
        parts = [
            _smooth(part, smooth, self.field.one, _CHANGES).times(weight) for weight, part, smooth in found
        ]
        if any(part.rest for part in parts):
            raise Stuck
        return Partial(self.field.sum(part.closed for part in parts))

    def _by_fractions(self, integrand: Scalar, kernel: Scalar) -> Partial:
        """Divide by a sum in the denominator, so that E[u/(1 + u)] and 1 − E[1/(1 + u)] are one scalar."""
        whole, total = self.convergence(integrand), Partial(self.field.zero)
        terms = self.field.collect(integrand, [self.x])
        if len(terms) == 1:
            terms = [(term, c * terms[0][1]) for term, c in _divided(self, terms[0][0])]
        if not all(whole.implies(self.field, self.convergence(term)) for term, _ in terms):
            raise Stuck
        for term, coefficient in terms:
            try:
                total = total.plus(self._integral(term, kernel).times(coefficient))
            except Stuck:
                total = total.plus(Partial(self.field.zero, ((coefficient, term),)))
        return total

    def flux(self, integrand: Scalar, symbol: Scalar, with_ends: bool = True) -> Scalar:
        """What the moving jumps and ends add to the derivative of an integral: Leibniz's rule."""
        field = self.field
        total = field.zero
        try:
            for weight, part, smooth in pieces(self, integrand):
                for end in ends(part):
                    wanted = with_ends or end.point not in (self.lower, self.upper)
                    if wanted and end.point is not None and (speed := field.diff(end.point, symbol)):
                        limit = end.limit(smooth)
                        if limit is None:
                            raise Stuck
                        total += weight * limit * speed * end.outward
        except Stuck:
            raise Unsupported("cannot differentiate an integral whose integrand may be singular") from None
        return total


def _divided(segment: Segment, monomial: Scalar) -> list[tuple[Scalar, Scalar]]:
    """One step towards a numerator whose degree in a generator is from 0 to less than the denominator's."""
    field = segment.field
    sums = [p for p, _ in segment.factors(monomial.denominator) if p.generator is None]
    if len(sums) != 1:
        raise Stuck
    (p,) = sums
    generator = [g for g in p.generators if segment.varies(g.value)][-1]
    parts, power = (
        field.coefficients(p, generator.value),
        dict(segment.factors(monomial)).get(generator.value, 0),
    )
    if generator.power is not None or not parts or 0 <= power < max(parts):
        raise Stuck
    degree = 0 if power < 0 else max(parts)
    edge = parts[degree] * generator.value**degree
    if len(field.collect(edge, [segment.x])) > 1 or not edge.safe_pivot:
        raise Stuck
    return field.collect(monomial * p / edge, [segment.x]) + field.collect(
        monomial * (edge - p) / edge, [segment.x]
    )


def _smooth(segment: Segment, integrand: Scalar, kernel: Scalar, changes: int) -> Partial:
    try:
        terms = forms(segment, integrand)
    except Stuck:
        if not changes:
            raise
        inner, old, new = _change(segment, next(_obstacles(segment, integrand), None))
        slope = segment.field.abs(inner.diff(old))
        moved = _smooth(
            inner, segment.at(integrand, old) * slope, segment.at(kernel, old) * slope, changes - 1
        )
        return moved._replace(rest=tuple((c, inner.at(term / slope, new)) for c, term in moved.rest))
    partial = None
    with suppress(Stuck, Undefined, Unsupported):
        partial = _by_parts(segment, terms, kernel)
        if not partial.rest:
            return partial
    with suppress(Stuck, Undefined, Unsupported):
        return Partial(segment.field.sum(complete(segment, term) for term in terms))
    whole = convergence(segment, integrand)
    if partial is None or not all(
        whole.implies(segment.field, convergence(segment, term)) for _, term in partial.rest
    ):
        raise Stuck
    return partial


def _by_parts(segment: Segment, terms: list[Form], kernel: Scalar) -> Partial:
    parts, basis = reduce(segment, terms, kernel)
    closed, rest = [across(segment, part) for part in parts], []
    for coefficient, form in basis:
        try:
            closed.append(coefficient * closed_form(segment, form))
        except Stuck:
            rest.append((coefficient, form.value))
    return Partial(segment.field.sum(closed), tuple(rest))


def _obstacles(segment: Segment, value: Scalar) -> Iterator[Scalar]:
    """The monomials that are not rational in x and stand in an exponent, a logarithm or a denominator."""
    field = segment.field
    sums = [p for p, _ in segment.factors(value.denominator) if p.generator is None]
    for generator in value.generators:
        if not segment.varies(generator.value):
            continue
        if generator.kind == "exp":
            _, powers, argument = segment.split(generator.value)
            sums += powers
            terms = (term for term, _ in field.collect(argument, [segment.x]))
            yield from (term for term in terms if not segment.is_rational(term))
        elif generator.kind in ("log", "root"):
            sums += generator.arguments
    for total in sums:
        first, *others = (term for term, _ in field.collect(total, [segment.x]))
        yield from (
            term for term in [other / first for other in others] or [first] if not segment.is_rational(term)
        )


class _Change(NamedTuple):
    """A new variable: its range, x as a function of it, and it as a function of x."""

    segment: Segment
    old: Scalar
    new: Scalar


def _change(segment: Segment, obstacle: Scalar | None) -> _Change:
    """The variable that makes an obstacle rational: exp(s x), or a power or the logarithm of a linear p."""
    field = segment.field
    if obstacle is None:
        raise Stuck
    _, powers, argument = segment.split(obstacle)
    if not powers:
        return _variable(segment, "exp", segment.x, _magnitude(segment, segment.polynomial(argument, 1)[1]))
    base, exponent = next(iter(powers.items()))
    if argument or len(powers) > 1:
        raise Stuck
    if base.generator and base.generator.kind == "log":
        return _variable(segment, "log", field.abs(base.generator.arguments[0]), field.one)
    if exponent.rational is not None:
        exponent = field.number(Fraction(1, exponent.rational.denominator))
    return _variable(segment, "power", base, _magnitude(segment, exponent))


def _magnitude(segment: Segment, value: Scalar) -> Scalar:
    sign = sign_of(segment.field, value)
    if not sign:
        raise Stuck
    return value * sign


@remembered
def _variable(segment: Segment, kind: str, p: Scalar, e: Scalar) -> _Change:
    field = segment.field
    constant, slope = segment.polynomial(p, 1)
    new = field.exp(e * p) if kind == "exp" else field.log(p) if kind == "log" else field.power(p, e)
    direction = sign_of(field, slope)
    if not direction:
        raise Stuck
    lower, upper = [end.limit(new) for end in ends(segment)][::direction]
    inner = Segment(field, lower, upper)
    u = inner.x
    if kind != "log":
        field.bound(u, field.zero, True, True)
    inverse = field.log(u) / e if kind == "exp" else field.exp(u) if kind == "log" else field.power(u, 1 / e)
    return _Change(inner, (inverse - constant) / slope, new)
