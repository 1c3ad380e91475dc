"""Where an integrand is not smooth, and when its integral converges absolutely."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from geomdsl.components.integrals.growth import BOUNDED, SMOOTH_IF_POSITIVE, End, ends
from geomdsl.components.integrals.segment import Segment, Stuck, remembered, sign_of
from geomdsl.scalars import NEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, Condition, Scalar, Scalars
from geomdsl.scalars.calculus import Substitution


class Convergence(NamedTuple):
    """Conditions, each that a scalar is positive, under which an integral converges.

    `sufficient` is None if nothing is known. `necessary` is so for generic parameters. The integral may
    still converge where one of `borders` is zero, and wherever one of `exceptions` is.
    """

    necessary: tuple[Scalar, ...] = ()
    sufficient: tuple[Scalar, ...] | None = ()
    borders: tuple[Scalar, ...] = ()
    exceptions: tuple[Scalar, ...] = ()

    def never(self, field: Scalars) -> bool:
        return any(field.signs(c) <= (NEGATIVE if c in self.borders else NONPOSITIVE) for c in self.necessary)

    def implies(self, field: Scalars, other: Convergence) -> bool:
        """Whether the other integral certainly converges wherever this one does."""
        given = [Condition(condition, POSITIVE) for condition in self.necessary]
        return other.sufficient is not None and all(
            c in self.necessary or field.signs(c, given) <= POSITIVE for c in other.sufficient
        )


UNKNOWN = Convergence((), None)


def jointly(parts: Iterable[Convergence]) -> Convergence:
    parts = list(parts)
    joint = Convergence(
        *(
            tuple(dict.fromkeys(c for group in column for c in group or ()))
            for column in zip(*parts, strict=True)
        )
    )
    return joint._replace(sufficient=None) if any(part.sufficient is None for part in parts) else joint


def provided(field: Scalars, condition: Scalar) -> Convergence:
    """Convergence exactly where the condition is positive."""
    return Convergence() if sign_of(field, condition) == 1 else Convergence((condition,), (condition,))


class Piece(NamedTuple):
    """An integrand that is smooth inside its segment. `weight` is 1 where the piece exists, else 0."""

    weight: Scalar
    segment: Segment
    integrand: Scalar


def critical(segment: Segment, value: Scalar) -> Iterator[tuple[Scalar, bool]]:
    """Each factor whose zeros may spoil smoothness inside the segment, and whether they are mere kinks.

    The zero of a root does no harm to a sum.
    """
    kinks = ("sign", "parity", "root") if segment.has_ends else ("sign", "parity")
    field = segment.field
    watched = [(p, False) for p, _ in segment.factors(value.denominator)]
    for generator in value.generators:
        if generator.kind == "symbol" or not segment.varies(generator.value):
            continue
        if generator.kind in ("log", "root", "sign", "parity"):
            if segment.varies(generator.arguments[0]):
                watched.append((generator.arguments[0], generator.kind in kinks))
        elif generator.kind in SMOOTH_IF_POSITIVE:
            if sign_of(field, generator.arguments[-1]) != 1:
                raise Stuck
        elif generator.kind not in BOUNDED | {"exp"}:
            raise Stuck
        for argument in generator.arguments:
            yield from critical(segment, argument)
    yield from ((p, kink) for p, kink in watched if not field.signs(p) <= NONZERO)


@remembered
def pieces(segment: Segment, integrand: Scalar) -> list[Piece]:
    """The segment, cut at each kink and singularity."""
    field = segment.field
    found = dict.fromkeys(critical(segment, integrand))
    if not found:
        return [Piece(field.one, segment, integrand)]
    factor, kink = min(found, key=lambda pair: pair[1])
    parts = _cut(segment, _zero(segment, factor))
    if not kink and len(parts) > 2:
        raise Stuck
    result = []
    for weight, part, side in parts:
        moved, own = segment.at(integrand, part.x), segment.at(factor, part.x)
        if not field.signs(own) <= NONZERO:
            moved = _with_sign(part, moved, own, side)
        result += [piece._replace(weight=piece.weight * weight) for piece in pieces(part, moved)]
    return result


def _with_sign(segment: Segment, value: Scalar, factor: Scalar, side: int) -> Scalar:
    """The value on one side of the zero of a monotone factor, whose sign there the field cannot find."""
    field = segment.field
    slope, sign = sign_of(field, segment.diff(factor)), field.abs(factor) / factor
    if not slope or len(sign.generators) != 1:
        raise Stuck
    (kink,) = sign.generators
    image = kink.value / sign * slope * side
    result = Substitution(lambda generator: image if generator is kink else None)(value)
    if any(p == kink.arguments[0] for p, _ in critical(segment, result)):
        raise Stuck
    return result


def _zero(segment: Segment, factor: Scalar) -> Scalar:
    """Where a factor vanishes that is linear in x, or in one logarithm or exponential of such a factor."""
    field = segment.field
    if segment.is_rational(factor):
        return segment.root(factor)
    terms = dict(field.collect(factor, [segment.x]))
    constant = terms.pop(field.one, field.zero)
    term, slope = terms.popitem()
    if terms or term.generator is None:
        raise Stuck
    kind, inner, level = term.generator.kind, term.generator.arguments[0], -constant / slope
    if kind == "log":
        return _zero(segment, field.abs(inner) - field.exp(level))
    if kind == "exp" and sign_of(field, level) == 1:
        return _zero(segment, inner - field.log(level))
    raise Stuck


@remembered
def _cut(segment: Segment, point: Scalar) -> list[tuple[Scalar, Segment, int]]:
    """Weights, parts and their sides of a point. Where it may lie outside, the whole segment is a part."""
    field = segment.field
    inside, outside = field.one, []
    for end in ends(segment):
        if end.point is not None:
            depth = (end.point - point) * end.outward
            if not depth:
                raise Stuck
            beyond = (1 - field.abs(depth) / depth) / 2
            if beyond:
                whole = Segment(field, segment.lower, segment.upper)
                field.bound(whole.x, point, end.outward < 0, True)
                inside -= beyond
                outside.append((beyond, whole, -end.outward))
    if not inside:
        return outside
    below, above = Segment(field, segment.lower, point), Segment(field, point, segment.upper)
    return [(inside, below, -1), (inside, above, 1), *outside]


@remembered
def convergence(segment: Segment, integrand: Scalar) -> Convergence:
    try:
        found = pieces(segment, integrand)
    except Stuck:
        return UNKNOWN
    parts = []
    for weight, part, smooth in found:
        own = jointly(tail(end, smooth) for end in ends(part))
        parts.append(own if weight.rational == 1 else Convergence((), own.sufficient))
    return jointly(parts)


def tail(end: End, integrand: Scalar) -> Convergence:
    """The convergence at one end, by comparison with the integrand's leading terms."""
    field = end.field
    try:
        terms = end.growth(integrand)
        conditions, borders = [], []
        for term in terms:
            power = term.power + (1 if end.point is None else -1)
            if term.rate:
                conditions.append([_without_logarithm(field, -c) for c in end.drivers(term.rate)])
                if len(field.collect(term.rate, [end.segment.x])) > 1 or sign_of(field, power) != 1:
                    borders += conditions[-1]  # What is left where the rate's leading term is zero may do.
            else:
                conditions.append([-power or -1 - term.logs])
                if power and -1 in field.signs(term.logs + 1):
                    borders.append(-power)  # Where the power is critical, the logarithm decides.
    except Stuck:
        return UNKNOWN
    result = jointly(provided(field, c) for group in conditions for c in group)
    exact = all(
        t.coefficient is not None and (t.coefficient.safe_pivot or field.signs(t.coefficient) <= NONZERO)
        for t in terms
    )
    if not exact or any(len(group) > 1 for group in conditions):
        return UNKNOWN if result.never(field) else Convergence((), result.sufficient)
    leading = [t.coefficient for t in terms if t.coefficient is not None and result.necessary]
    return result._replace(
        borders=tuple(c for c in borders if c in result.necessary),
        exceptions=tuple(c for c in leading if not field.signs(c) <= NONZERO),
    )


def _without_logarithm(field: Scalars, condition: Scalar) -> Scalar:
    """log(r) > 0 as r − 1 > 0."""
    if condition.generators and all(generator.kind == "log" for generator in condition.generators):
        ratio = field.exp(condition)
        if all(generator.kind != "exp" for generator in ratio.generators):
            return ratio - 1
    return condition
