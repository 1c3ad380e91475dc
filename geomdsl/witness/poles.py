"""Denominators that vanish where a Taylor coefficient is taken, and singularities that cancel."""

from __future__ import annotations

from geomdsl.core.expr import Expr
from geomdsl.witness.frames import Evaluate, Frame, dependence
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import DEGREES, VALUE, Need, divides, raised
from geomdsl.witness.reals import Inadmissible, ball, may_vanish

_HIGHEST_ZERO = 16
_NOISE = 1e-7


def _quotient(jet: Jet, divisor: int, need: Need) -> Jet:
    divided = jet.selected(lambda key: key - divisor if divides(divisor, key) else None)
    return Jet(divided.keys, divided.data).truncated(need)


def _is_noise(jet: Jet) -> bool:
    return all(may_vanish(entry) and (entry == 0 or ball(entry).rad() < _NOISE) for entry in jet.data.flat)


def removed(jet: Jet, pole: int, need: Need) -> tuple[Jet, bool]:
    """The series without its pole, and whether the terms that were dropped were exactly zero.

    Otherwise they were tiny balls about zero. Such balls are also dropped where they multiply bare
    random variables, as when a log likelihood ratio has had its limit subtracted.
    """
    singular = jet.selected(lambda key: None if divides(pole, key) else key).pruned() if pole else None
    if jet.pole != pole or (singular and not _is_noise(singular)):
        raise Inadmissible("a Taylor coefficient is taken at a pole")
    jet = _quotient(jet, pole, need) if pole else jet
    bare = jet.selected(lambda key: key if key and not key & DEGREES else None).pruned()
    if bare.keys and _is_noise(bare):
        return jet.selected(lambda key: None if key in bare.keys else key), False
    return jet, not (singular and singular.keys)


def unit(evaluate: Evaluate, node: Expr, frame: Frame, need: Need) -> tuple[Jet, int]:
    """A scalar over the highest monomial in the series that divides its numerator, and that monomial."""
    groups = [group for group in frame.series if group.mask & frame.mask(dependence(node))]
    for depth in range(_HIGHEST_ZERO + 1 if groups else 0):
        keys = evaluate(node, frame, raised(VALUE, depth * sum(group.unit for group in groups))).pruned().keys
        if keys:
            divisor = sum(min(map(group.exponent, keys)) * group.generator() for group in groups)
            jet = evaluate(node, frame, raised(need, divisor)).pruned()
            if not all(divides(divisor, key) for key in jet.keys):
                raise Inadmissible("a denominator vanishes")
            return _quotient(jet, divisor, need)._replace(pole=jet.pole), divisor
    return evaluate(node, frame, need), 0
