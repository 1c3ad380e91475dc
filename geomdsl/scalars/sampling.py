"""The search for one point at which conditions certainly hold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil, floor
from random import Random
from typing import TYPE_CHECKING

from flint import ctx

from geomdsl.core.algebra import Unsupported
from geomdsl.scalars.calculus import sign_generators
from geomdsl.scalars.conditions import ANY, NONNEGATIVE, NONZERO, POSITIVE, ZERO, Condition
from geomdsl.scalars.generator import Generator, Opaque
from geomdsl.scalars.knowledge import Knowledge
from geomdsl.scalars.numeric import Enclosure, ball_signs, exact
from geomdsl.scalars.scalar import Scalar

if TYPE_CHECKING:
    from geomdsl.scalars.field import Scalars

_TRIES = 40
_PLAIN_TRIES = 3
_PRECISIONS = (64, 256)


def _is_chosen(generator: Generator) -> bool:
    return generator.hooks is None or generator.hooks.free


def _has_value(value: Scalar) -> bool:
    leaves = [leaf.generators[0] for leaf in value.leaves]
    return all(_is_chosen(leaf) or type(leaf.hooks).ball is not Opaque.ball for leaf in leaves)  # type: ignore[union-attr]


def needed(values: Sequence[Scalar]) -> set[Generator]:
    """The leaves of the values, and those that their limits and hooks speak of."""
    found: set[Generator] = set()
    stack = [leaf for value in values for leaf in value.leaves]
    while stack:
        generator = stack.pop().generators[0]
        if generator not in found:
            found.add(generator)
            stack += [leaf for limit in generator.limits for leaf in limit.value.leaves]
            stack += generator.hooks.depends if generator.hooks else ()
    return found


def _choose(
    generator: Generator, knowledge: Knowledge, point: dict[Scalar, Fraction], rng: Random
) -> Fraction:
    ends: dict[bool, list[Fraction]] = {True: [], False: []}
    for limit in knowledge.limits(generator):
        if limit.value.leaves <= point.keys() and (edge := Enclosure(point)(limit.value)).is_finite():
            ends[limit.lower].append(exact(edge))
    low, high = max(ends[True], default=None), min(ends[False], default=None)
    if generator.integer:
        first = ceil(low) if low is not None else -3 if high is None else floor(high) - 6
        return Fraction(rng.randint(first, max(first, first + 6 if high is None else floor(high))))
    share = Fraction(rng.randrange(1, 1024, 2), 1024)
    if low is not None and high is not None:
        return low + share * (high - low)
    step = share * rng.choice((1, 2, 2, 4, 16))
    return (
        low + step if low is not None else high - step if high is not None else step * rng.choice((1, 1, -1))
    )


def _point(leaves: Iterable[Generator], guide: Knowledge, rng: Random) -> dict[Scalar, Fraction]:
    point: dict[Scalar, Fraction] = {}
    for generator in leaves:
        point[generator.value] = _choose(generator, guide, point, rng)
    return point


def _all_hold(conditions: Sequence[Condition], point: dict[Scalar, Fraction], patient: bool) -> bool:
    """Another point is usually cheaper than more bits, so only a `patient` check raises the precision."""
    for bits in _PRECISIONS if patient else _PRECISIONS[:1]:
        with ctx.workprec(bits):
            enclosure, doubtful = Enclosure(point), []
            for condition in conditions:
                value = enclosure(condition.value)
                if not ball_signs(value) & condition.signs:
                    return False
                if not value.is_finite() or not ball_signs(value) <= condition.signs:
                    doubtful.append(condition)
        if not (conditions := doubtful):
            return True
    return False


def sample(field: Scalars, conditions: Sequence[Condition]) -> dict[Scalar, Fraction] | None:
    """Values of the symbols and free opaques that meet the ranges, assumptions and conditions.

    A weak condition must hold strictly, for the edge of a domain need not belong to it.
    """
    wanted = [condition for condition, name in field.assumed if name or _has_value(condition.value)]
    for value, signs in conditions:
        strict = signs if signs == ANY else signs - ZERO
        if _has_value(value) or not _settled(field, value, strict):
            wanted.append(Condition(value, strict))
    wanted += [c for g in field.generators if g.limits and _may_be_empty(g) for c in g.declared]
    leaves = sorted(needed([condition.value for condition in wanted]), key=field.knowledge.rank)
    wanted += [condition for generator in leaves for condition in generator.declared]
    wanted += [Condition(g.value, g.hooks.signs) for g in leaves if g.hooks and g.hooks.free]
    if not all(_has_value(condition.value) for condition in wanted):
        return None
    rng = Random(0)
    try:
        for attempt in range(_TRIES):
            guide = field.knowledge if attempt < _PLAIN_TRIES else field.under(conditions) or field.knowledge
            point = _point(filter(_is_chosen, leaves), guide, rng)
            if _all_hold(wanted, point, patient=attempt >= _PLAIN_TRIES):
                return point
    except Unsupported:
        pass
    return None


def seems_nonzero(value: Scalar, conditions: Sequence[Condition]) -> bool:
    """Whether it is not zero at some point, with every opaque taken as free. If so, no search can help."""
    field = value.field
    known = [*conditions, *(condition for condition, _ in field.assumed)]
    wanted = [Condition(value, NONZERO), *(c for c in known if c.value.leaves and c.signs != NONZERO)]
    wanted += [c for c in known if c.signs == NONZERO and sign_generators(c.value)]
    leaves = sorted(needed([condition.value for condition in wanted]), key=field.knowledge.rank)
    rng = Random(0)
    try:
        points = (_point(leaves, field.knowledge, rng) for _ in range(_PLAIN_TRIES))
        return any(_all_hold(wanted, point, patient=False) for point in points)
    except Unsupported:
        return False


def _settled(field: Scalars, value: Scalar, signs: frozenset[int]) -> bool:
    return signs != ANY and field.possible_signs(value) <= signs


def _may_be_empty(generator: Generator) -> bool:
    """Whether a leaf's range is not plainly inhabited at every value of the others."""
    field = generator.value.field
    if generator.is_dummy:
        return False
    lowers, uppers = ([x.value for x in generator.limits if x.lower == side] for side in (True, False))
    least = NONNEGATIVE if generator.integer else POSITIVE
    return any(
        not field.possible_signs(upper - lower - int(generator.integer)) <= least
        for lower in lowers
        for upper in uppers
    )
