"""Cutting a support into pieces on which the integrand is smooth and has no narrow peak inside."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from geomdsl.core.build import ZERO, number, subtract
from geomdsl.core.expr import (
    Call,
    Coefficient,
    Expr,
    Finite,
    Interval,
    Lattice,
    Mean,
    Number,
    Power,
    Substitute,
    Support,
    Variable,
    support_parts,
)
from geomdsl.witness.frames import Evaluate, Frame, dependence
from geomdsl.witness.isolation import isolate
from geomdsl.witness.monomials import VALUE, Need
from geomdsl.witness.nodes import Integral
from geomdsl.witness.reals import Inadmissible, Real, TooCostly, exact, is_whole, may_vanish, nearby
from geomdsl.witness.rules import Piece, Rule, Run

_MOST_TERMS = 5000
# A place, and whether the integrand may fail to be smooth there.
Break = tuple[Expr, bool]


def _marked(node: Expr) -> Iterator[Break]:
    """The arguments at whose zeros a node may have a kink, a singularity or a peak."""
    if isinstance(node, Power):
        natural = isinstance(node.exponent, Number) and node.exponent.value == abs(int(node.exponent.value))
        yield node.base, not natural
    elif isinstance(node, Call):
        yield node.arguments[-1], node.name in ("abs", "log")


@lru_cache(maxsize=4096)
def _breaks(node: Expr, x: Variable) -> tuple[Break, ...]:
    if x not in node.variables:
        return ()
    found = [place for child in node.children for place in _breaks(child, x)]
    if isinstance(node, Substitute):
        inner = [] if any(binding.variable is x for binding in node.bindings) else _breaks(node.operand, x)
        found = [place for binding in node.bindings for place in _breaks(binding.value, x)]
        found += [(Substitute(place, node.bindings), sharp) for place, sharp in inner]
    elif isinstance(node, Mean | Coefficient):
        found = [(place, sharp) for place, sharp in found if place.variables <= node.variables]
    for argument, sharp in _marked(node):
        if solution := isolate(argument, ZERO, x, lambda child: x in child.variables):
            found.append((solution.value, sharp))
    return tuple(dict.fromkeys(found))


def _number(evaluate: Evaluate, node: Expr, frame: Frame) -> Real:
    return evaluate(node, frame, VALUE).value()[0]


def rules(evaluate: Evaluate, node: Integral, axis: int, frame: Frame, need: Need) -> list[Rule]:
    """The rules that together cover one observation's support."""
    support: Support = node.density.supports[axis]
    if isinstance(support, Finite):
        values = [_number(evaluate, value, frame) for value in support.values]
        if any(may_vanish(a - b) for n, a in enumerate(values) for b in values[:n]):
            raise Inadmissible("two values of a support coincide")
        return [Run(value, 1) for value in support.values]
    if isinstance(support, Lattice):
        return [_run(evaluate, support, frame, need)]
    if any(end.variables & set(node.density.observations) for end in support_parts(support)):
        return [Piece(*support)]
    return list(_pieces(evaluate, node, axis, frame, need))


def _run(evaluate: Evaluate, support: Lattice, frame: Frame, need: Need) -> Run:
    if support.upper is None:
        return Run(support.lower, None)
    value, rest = evaluate(subtract(support.upper, support.lower), frame, need).split()
    if rest.keys or not is_whole(value[0]) or value[0] < 0:
        raise Inadmissible("a support does not have a whole number of points")
    if value[0] > _MOST_TERMS:
        raise TooCostly("a sum is too long")
    return Run(support.lower, int(exact(value[0])) + 1)


def _pieces(evaluate: Evaluate, node: Integral, axis: int, frame: Frame, need: Need) -> Iterator[Piece]:
    x, support = node.density.observations[axis], node.density.supports[axis]
    assert isinstance(support, Interval)
    low, high = (None if end is None else _number(evaluate, end, frame) for end in support)
    if low is not None and high is not None and not low < high:
        raise Inadmissible("a support is empty")
    cuts: list[tuple[Real, Expr]] = [
        (value, end) for value, end in zip((low, high), support, strict=True) if end is not None
    ]
    places = dict.fromkeys((*_breaks(node.density.kernel, x), *_breaks(node.operand, x)))
    kinked = False
    for place, sharp in sorted(places, key=lambda found: not found[1]):
        if any(part[0] in node.density.observations for part in dependence(place)):
            continue
        try:
            value = _number(evaluate, place, frame)
        except Inadmissible:
            continue
        if not sharp:
            value = nearby(value, 40)
            place = number(Fraction(int(value.p), int(value.q)))
        same = [cut for at, cut in cuts if may_vanish(at - value)]
        if sharp and same and (evaluate(subtract(place, same[0]), frame, need).data != 0).any():
            raise Inadmissible("a kink of an integrand is crossing another, or an end")
        if not same and (low is None or low < value) and (high is None or value < high):
            cuts.append((value, place))
            kinked |= sharp
    if low is high is None and len(node.density.observations) > 1 and len(cuts) <= 1 and not kinked:
        # Halving each of several lines would multiply the nodes.
        yield Piece(None, None, cuts[0][1] if cuts else ZERO)
        return
    ends: list[Expr | None] = [cut for _, cut in sorted(cuts, key=lambda cut: cut[0])] or [ZERO]
    for lower, upper in pairwise([None] * (low is None) + ends + [None] * (high is None)):
        yield Piece(lower, upper)
