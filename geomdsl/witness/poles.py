"""Denominators that vanish where a Taylor coefficient is taken, and singularities that cancel."""

from __future__ import annotations

from geomdsl.core.expr import Expr
from geomdsl.witness.frames import Evaluate, Frame, dependence
from geomdsl.witness.functions import constant_power
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import DEGREES, POSITION, VALUE, Need, divides, order, raised, require_order
from geomdsl.witness.reals import ONE, Inadmissible, is_noise

_HIGHEST_ZERO = 16


def _divided(jet: Jet, divisor: int, need: Need) -> tuple[Jet, Jet]:
    """The quotient of the numerator by a monomial, and the remainder."""
    whole = {key: entry for key, entry in jet.terms.items() if divides(divisor, key)}
    remainder = {key: entry for key, entry in jet.terms.items() if key not in whole}
    return Jet(whole, jet.shape).times(-divisor, need), Jet(remainder).pruned()


def removed(jet: Jet, pole: int, need: Need) -> tuple[Jet, bool]:
    """The series without its pole, and whether the terms that were dropped were exactly zero.

    Otherwise they were tiny balls about zero. Such balls are also dropped where they multiply bare
    random variables, as when a log likelihood ratio has had its limit subtracted.
    """
    quotient, singular = _divided(jet, pole, need) if pole else (jet, Jet({}))
    if jet.pole != pole or not is_noise(singular.terms.values()):
        raise Inadmissible("a Taylor coefficient is taken at a pole")
    bare = {key: entry for key, entry in quotient.terms.items() if key > POSITION and not key & DEGREES}
    if bare and is_noise(bare.values()):
        return quotient.holding({key: e for key, e in quotient.terms.items() if key not in bare}), False
    return quotient, not singular.terms


def _unit(evaluate: Evaluate, node: Expr, frame: Frame, need: Need) -> tuple[Jet, int]:
    """A scalar over the highest monomial in the series that divides its numerator, and that monomial."""
    groups = [group for group in frame.series if group.mask & frame.mask(dependence(node))]
    for depth in range(_HIGHEST_ZERO + 1 if groups else 0):
        lowest = evaluate(node, frame, raised(VALUE, depth * sum(group.unit for group in groups))).pruned()
        if lowest.terms:
            divisor = sum(group.monomial(min(map(group.exponents, lowest.terms))) for group in groups)
            jet = evaluate(node, frame, raised(need, divisor))
            quotient, remainder = _divided(jet, divisor, need) if divisor else (jet, Jet({}))
            if remainder.terms:
                raise Inadmissible("a denominator vanishes")
            return Jet(quotient.terms, (), jet.pole), divisor
    return evaluate(node, frame, need), 0


def negative_power(evaluate: Evaluate, base: Expr, n: int, frame: Frame, need: Need) -> Jet | None:
    """The nth power of a scalar that has a zero or a pole where the series is taken. Of any other, None."""
    unit, divisor = _unit(evaluate, base, frame, need)
    if not divisor and not unit.pole:
        return None
    require_order(-n * order(raised(VALUE, divisor + unit.pole)))
    jet = constant_power(Jet(unit.terms), n * ONE, True, need)
    return Jet(jet.terms, (), -n * divisor).times(-n * unit.pole, need)
