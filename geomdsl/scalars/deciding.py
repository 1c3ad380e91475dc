"""Equality, inequality and proportionality of scalars, wherever given conditions hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.scalars import relations
from geomdsl.scalars.calculus import Substitution, compose, resolve, sign_generators
from geomdsl.scalars.conditions import NEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, Condition
from geomdsl.scalars.exponential import parity
from geomdsl.scalars.generator import Generator, under
from geomdsl.scalars.knowledge import Knowledge
from geomdsl.scalars.sampling import seems_nonzero
from geomdsl.scalars.scalar import Scalar, polynomial
from geomdsl.scalars.structure import by_degree, factor

_MOST_SIGNS = 8
_LARGEST_SQUARED = 40


def _cases(
    value: Scalar,
    knowledge: Knowledge,
    conditions: Sequence[Condition],
    zeros: tuple[Scalar, ...] = (),
    depth: int = 0,
) -> Iterator[tuple[Scalar, Knowledge, tuple[Scalar, ...]]]:
    """The value in each possible case of its signs, with the factors that are zero in that case."""
    field = value.field
    value = resolve(value, knowledge)
    bases = (base for g in sign_generators(value) for base, _ in factor(g.arguments[0])[1])
    base = next((base for base in bases if len(knowledge.ask(base)[0]) > 1), None)
    if base is None:
        yield value, knowledge, zeros
        return
    if depth == _MOST_SIGNS:
        raise Unsupported(f"more than {_MOST_SIGNS} unknown signs")
    knowledge.used.clear()
    cases = list(knowledge.split(base))
    field.use(*knowledge.used)
    for sign, case in cases:
        if not _excluded(case, conditions, base):
            part = value if sign else _as_if_positive(value, base)
            yield from _cases(part, case, conditions, zeros if sign else (*zeros, base), depth + 1)


def _as_if_positive(value: Scalar, zero: Scalar) -> Scalar:
    """A power of zero does not depend on the sign that its base is taken to have."""

    def replace(generator: Generator) -> Scalar | None:
        if generator.kind != "parity":
            return None
        base, exponent = generator.arguments
        return parity(base * zero.raised(-dict(factor(base)[1]).get(zero, 0)), exponent)

    with value.field.record(conditions=False):
        return Substitution(replace)(value)


def _excluded(case: Knowledge, conditions: Sequence[Condition], base: Scalar) -> bool:
    for value, signs in conditions:
        if not value.leaves.isdisjoint(base.leaves):
            possible, names = case.ask(resolve(value.numerator, case) if signs == NONZERO else value)
            if not possible & signs:
                value.field.use(*names)
                return True
    return False


def _vanishes_with(value: Scalar, zeros: Sequence[Scalar]) -> bool:
    """Whether the value is zero where these polynomials are."""
    field = value.field
    if value.has_singular:
        return False
    roots = {g: field.zero for g in value.generators if g.kind == "root" and g.arguments[0] in zeros}

    def remainder(part: Scalar) -> Scalar:
        poly = compose(part, roots).poly
        for zero in zeros:
            poly %= zero.poly
        return polynomial(field, poly)

    return not remainder(value.numerator) and all(remainder(below.value) for below in value.below)


def vanishes(value: Scalar, conditions: Sequence[Condition]) -> bool:
    field = value.field
    if not value:
        return True
    if not any(generator.arguments for generator in value.generators) or seems_nonzero(value, conditions):
        return False
    knowledge = field.under(conditions)
    return knowledge is not None and (
        _vanishes_in_each_case(value, knowledge, conditions) or _vanishes_when_squared(value, conditions)
    )


def _vanishes_when_squared(value: Scalar, conditions: Sequence[Condition]) -> bool:
    """a + b r is zero, for a square root r, if a² = b² r² and a b is never positive."""
    roots = [g for g in value.generators if g.kind == "root" and g.order == 2]
    if not roots or value.size > _LARGEST_SQUARED or value.has_singular:
        return False
    root = max(roots, key=lambda generator: generator.index)
    parts, field = by_degree(value, root), value.field
    if len(parts) < 2:
        return False
    with field.record(propagate=False) as ledger:
        if not (
            vanishes(parts[0].raised(2) - (parts[1] * root.value).raised(2), conditions)
            and field.signs(parts[0] * parts[1], conditions) <= NONPOSITIVE
        ):
            return False
    field.use(*ledger.assumptions)
    return True


def _vanishes_in_each_case(value: Scalar, knowledge: Knowledge, conditions: Sequence[Condition]) -> bool:
    field = value.field
    with field.record(propagate=False) as ledger:
        try:
            for part, case, zeros in _cases(value, knowledge, conditions):
                zeros += tuple(b for b in _kinks(value) if b not in zeros and _is_zero(b, case))
                if not zeros:
                    part = relations.with_parities(part, [c.value for c in conditions], case)
                if part and not _vanishes_with(part, zeros) and not relations.vanishes(part, case):
                    return False
        except (Undefined, Unsupported):
            return False
    field.use(*ledger.assumptions)
    return True


def _kinks(value: Scalar) -> list[Scalar]:
    return [g.arguments[0] for g in under(value) if g.kind in ("sign", "root") and g.leaves]


def _is_zero(base: Scalar, knowledge: Knowledge) -> bool:
    signs, names = knowledge.ask(base)
    if signs == {0}:
        base.field.use(*names)
    return signs == {0}


def _is_smooth(value: Scalar, varies: Callable[[Scalar], bool]) -> bool:
    """Whether the value is smooth in the varying leaves over their whole declared range."""
    field = value.field
    generators = [g for g in under(value) if any(map(varies, g.leaves))]
    parts = [value, *(argument for generator in generators for argument in generator.arguments)]
    nonzero = [below.value for part in parts for below in part.below]
    for generator in generators:
        if generator.kind in ("sign", "parity") or generator.singular:
            return False
        if generator.hooks and not generator.hooks.smooth:
            return False
        if generator.kind in ("log", "root", "gamma_upper", "besselk", "bessely"):
            nonzero.append(generator.arguments[-1])
        elif generator.kind in ("asin", "beta_lower", "zeta"):
            u = generator.arguments[-1]
            edges = {"asin": 1 - u * u, "beta_lower": u * (1 - u), "zeta": u - 1}
            if not field.signs(edges[generator.kind]) <= POSITIVE:
                return False
    return all(field.signs(part) in (POSITIVE, NEGATIVE) for part in nonzero if any(map(varies, part.leaves)))


def _is_connected(value: Scalar, varies: Callable[[Scalar], bool]) -> bool:
    """Linear inequalities between symbols cut out a convex domain."""
    field = value.field
    edges = [condition.value for condition, name in field.assumed if name]
    edges += [
        limit.value for g in field.generators for limit in g.limits if not g.is_dummy and varies(g.value)
    ]
    if any(name and len(condition.signs - {0}) > 1 for condition, name in field.assumed):
        return False
    for edge in edges:
        moving = [g for g in edge.generators if any(map(varies, g.leaves))]
        if any(g.kind != "symbol" for g in moving):
            return False
        if any(
            part.below or part.poly.total_degree() > 1
            for part, _ in field.collect(edge, [g.value for g in moving])
        ):
            return False
    return True


def proportional(
    ratio: Scalar,
    conditions: Sequence[Condition],
    gradient: Callable[[Scalar], Iterable[Scalar]] | None,
    varies: Callable[[Scalar], bool],
) -> bool:
    """Whether the ratio does not vary over the whole domain, and is not identically zero."""
    field = ratio.field
    knowledge = field.under(conditions)
    if knowledge is None:
        return False
    ratio = resolve(ratio, knowledge)
    if any(map(varies, ratio.leaves)):
        # A constant in disguise is its own value in any one case of the signs.
        first = next(_cases(ratio, knowledge, conditions), (ratio,))[0]
        for candidate in (first, relations.simplified(first)):
            if not any(map(varies, candidate.leaves)) and vanishes(ratio - candidate, conditions):
                ratio = candidate
                break
        else:
            if gradient is None or not _is_smooth(ratio, varies) or not _is_connected(ratio, varies):
                return False
            if not all(vanishes(slope, ()) for slope in gradient(ratio)):
                return False
    return 0 not in field.signs(ratio, conditions) or field.inhabited(
        [*conditions, Condition(ratio, NONZERO)]
    )
