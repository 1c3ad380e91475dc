"""Denominators that vanish where a Taylor coefficient is taken, and singularities that cancel."""

from __future__ import annotations

from geomdsl.core.expr import Expr
from geomdsl.witness.frames import Evaluate, Frame, dependence
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import VALUE, Need, divides, raised
from geomdsl.witness.reals import Inadmissible, ball

_HIGHEST_ZERO = 16


def _quotient(jet: Jet, divisor: int, need: Need) -> Jet:
    divided = jet.selected(lambda key: key - divisor if divides(divisor, key) else None)
    return Jet(divided.keys, divided.data).truncated(need)


def removed(jet: Jet, pole: int, need: Need) -> tuple[Jet, bool]:
    """The series without its pole, and whether the singular terms were exactly zero or only tiny balls."""
    singular = jet.selected(lambda key: None if divides(pole, key) else key).pruned()
    if jet.pole != pole or (singular.data != 0).any():
        raise Inadmissible("a Taylor coefficient is taken at a pole")
    if not all(ball(entry).rad() < 1e-6 for entry in singular.data.flat):
        raise Inadmissible("a singularity does not visibly cancel")
    return _quotient(jet, pole, need), not singular.keys


def unit(evaluate: Evaluate, node: Expr, frame: Frame, need: Need) -> tuple[Jet, int]:
    """A scalar over the highest monomial in the series' generators that divides it, and that monomial."""
    groups = [group for group in frame.series if group.mask & frame.mask(dependence(node))]
    for depth in range(_HIGHEST_ZERO + 1 if groups else 0):
        keys = evaluate(node, frame, raised(VALUE, depth * sum(group.unit for group in groups))).pruned().keys
        if keys:
            divisor = sum(min(map(group.exponent, keys)) * group.generator() for group in groups)
            jet = evaluate(node, frame, raised(need, divisor)).pruned()
            if not all(divides(divisor, key) for key in jet.keys):
                raise Inadmissible("a denominator vanishes")
            return _quotient(jet, divisor, need), divisor
    return evaluate(node, frame, need), 0
