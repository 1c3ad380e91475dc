"""Choosing how to integrate: from known moments, in stages, or by quadrature alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from geomdsl.core import build
from geomdsl.core.expr import Binding, Derivative, Expectation, Expr, Interval, LogMass, Substitute, Support
from geomdsl.witness import functions, jets, quadrature
from geomdsl.witness.frames import Evaluate, Frame, Part, dependence, in_order
from geomdsl.witness.jets import Jet
from geomdsl.witness.laws import Law, law_of
from geomdsl.witness.monomials import VALUE, Need, restricted
from geomdsl.witness.nodes import (
    Integral,
    KnownIntegral,
    envelope,
    has_dependent_sum,
    iterated,
    marginalised,
    mass,
    squared,
)
from geomdsl.witness.pieces import marks
from geomdsl.witness.reals import ONE, ZERO, Column, Divergent, Inadmissible, NotPolynomial, Real

Average = Expectation | LogMass | Integral
# An integral, the observation that is left to quadrature, and the parts of its support.
_Staging = tuple[Integral, int, Sequence[Support]]


def integrate(evaluate: Evaluate, node: Average, frame: Frame, need: Need) -> Jet:
    if frame.bindings and (outer := frame.parent) and outer.parent:
        # A moved integral that the enclosing frame does not affect is computed once, outside it.
        moved = Substitute(node, frame.bindings)
        seen = dependence(moved)
        if seen.isdisjoint(outer.sources) and restricted(need, outer.mask(seen)) == need:
            return evaluate(moved, outer, need)
    if law := law_of(evaluate, node.density, frame):
        with suppress(NotPolynomial):
            return _from_moments(law, node, need)
    match node:
        case Expectation(operand, density):
            return evaluate(build.divide(Integral(operand, density), mass(density)), frame, need)
        case LogMass(density):
            return evaluate(build.call("log", mass(density)), frame, need)
        case KnownIntegral():
            raise NotPolynomial
    if columns := [part for part in in_order(dependence(node)) if part in frame.columns]:
        return _node_by_node(evaluate, node, columns, frame, need)
    if has_dependent_sum(node.density):
        return evaluate(iterated(node), frame, need)
    for staging in _stagings(evaluate, node, law, need):
        with suppress(NotPolynomial):
            jet = evaluate(_staged(*staging), frame, need)
            if _converges_absolutely(evaluate, *staging, frame):
                return jet
    return quadrature.integrate(evaluate, node, frame, need)


def _from_moments(law: Law, node: Average, need: Need) -> Jet:
    if isinstance(node, Integral):
        return law.integral(node.operand, need).scaled(functions.coefficients("exp", 1, law.log_scale)[0])
    total = law.moments(need)(0)
    if isinstance(node, LogMass):
        return jets.add([functions.apply("log", [], total, need), jets.scalar(law.log_scale)], need)
    integral = law.integral(node.operand, need)
    return jets.multiply(functions.constant_power(total, -ONE, True, need), integral, need)


def _staged(node: Integral, axis: int, supports: Sequence[Support]) -> Expr:
    return build.add(*(marginalised(node, axis, support) for support in supports))


def _converges_absolutely(
    evaluate: Evaluate, node: Integral, axis: int, supports: Sequence[Support], frame: Frame
) -> bool:
    """Raises `Divergent` if it seems not to. False shows nothing."""
    if node.operand is build.ONE:
        return True
    square = Integral(squared(node.operand), node.density)
    try:
        for part in (marginalised(square, axis, support) for support in supports):
            evaluate(Integral(envelope(part.operand), part.density), frame, VALUE)
    except Divergent:
        raise
    except Inadmissible:
        return False
    return True


def _stagings(evaluate: Evaluate, node: Integral, law: Law | None, need: Need) -> Iterator[_Staging]:
    """Forms that leave one observation to quadrature, if the moments of the others are then known."""
    observations = node.density.observations
    if len(observations) == 1:
        return
    if law:
        for mark in marks(node.operand, frozenset(observations)):
            is_oblique = (
                mark.function == "abs" and len(mark.argument.variables.intersection(observations)) > 1
            )
            if is_oblique and (axis := _affine_axis(evaluate, mark.argument, law, need)) is not None:
                yield _sheared(node, axis, mark.argument)
    yield node, 0, node.density.supports[:1]


def _affine_axis(evaluate: Evaluate, argument: Expr, law: Law, need: Need) -> int | None:
    """An observation on a whole line, in which the argument is affine with a slope that is not zero."""
    with suppress(NotPolynomial):
        polynomial = evaluate.regular(argument, law.inner, need)
        for axis, line in law.lines.items():
            powers, (first,) = jets.by_monomial(polynomial, line.bits), line.generators
            if powers.keys() - {0} == {first} and powers[first].value() != 0:
                return axis
    return None


def _sheared(node: Integral, axis: int, argument: Expr) -> _Staging:
    """One observation, on a whole line, is measured from the zero of an argument that is affine in it."""
    y = node.density.observations[axis]
    root = Substitute(build.divide(argument, Derivative(argument, y, None)), (Binding(y, None, build.ZERO),))
    shear = (Binding(y, None, build.subtract(y, root)),)
    density = node.density._replace(kernel=Substitute(node.density.kernel, shear))
    moved = Integral(Substitute(node.operand, shear), density)
    halves = Interval(None, build.ZERO), Interval(build.ZERO, None)
    return moved, axis, halves


def _node_by_node(evaluate: Evaluate, node: Integral, columns: list[Part], frame: Frame, need: Need) -> Jet:
    """An integral inside another, once for each node of that."""

    def entry(value: Real, n: int) -> Real:
        return value.values[n] if isinstance(value, Column) else value

    def at_node(part: Part, n: int, inner: Need) -> Jet:
        jet = frame.value(part, inner)
        return jet.holding(jets.nonzero({key: entry(value, n) for key, value in jet.terms.items()}))

    frames = (
        frame.child({part: partial(at_node, part, n) for part in columns}, columns, nodes=0)
        for n in range(frame.columns[columns[0]])
    )
    found = jets.common_pole([evaluate(node, inner, need) for inner in frames], need)
    keys = dict.fromkeys(key for jet in found for key in jet.terms)
    return found[0].holding({key: Column(jet.terms.get(key, ZERO) for jet in found) for key in keys})
