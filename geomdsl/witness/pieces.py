"""Cutting a support into pieces on which the integrand is smooth and has no narrow peak inside."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb, fmpq, fmpq_poly

from geomdsl.core.build import ONE, ZERO, divide, number, power, subtract
from geomdsl.core.expr import (
    Binding,
    Call,
    Coefficient,
    Derivative,
    Expr,
    Finite,
    Interval,
    Lattice,
    Number,
    Power,
    Substitute,
    Variable,
    support_parts,
)
from geomdsl.witness.frames import Evaluate, Frame, at_values, dependence, source
from geomdsl.witness.functions import formula
from geomdsl.witness.isolation import isolate
from geomdsl.witness.means import indeterminate
from geomdsl.witness.monomials import VALUE, Need, order, restricted
from geomdsl.witness.nodes import Integral
from geomdsl.witness.reals import (
    Inadmissible,
    Real,
    TooCostly,
    Unlocated,
    any_nonzero,
    exact,
    fraction,
    is_whole,
    may_vanish,
    nearby,
)
from geomdsl.witness.rules import Piece, Rule, Run

_MOST_TERMS = 5000
_HIGHEST_DEGREE = 24
_PEAK_BITS = 40
# An unremarkable value for the other observations in an argument.
_SAMPLE = fmpq(5, 7)
# The basic functions that are smooth on the whole line.
_SMOOTH = frozenset(["exp", "sin", "cos", "atan", "asinh", "erf", "erfc"])
_CROSSING = "a kink of an integrand is crossing another, or an end"


class Mark(NamedTuple):
    """At a zero of `argument` the integrand may have a peak, or if `sharp`, fail to be smooth.

    `function` is what it is the argument of, unless a power. `place` is a formula for one zero, if any.
    """

    argument: Expr
    place: Expr | None
    sharp: bool
    function: str | None


def _own_mark(node: Expr, over: frozenset[Variable]) -> Iterator[Mark]:
    match node:
        case Power(argument, exponent):
            natural = isinstance(exponent, Number) and exponent.value == abs(int(exponent.value))
            sharp, name = not natural, None
        case Call("asin" | "acos" as name, (sine,)):
            sharp, argument = True, subtract(ONE, power(sine, number(2)))
        case Call(name, (*_, argument)):
            sharp = name not in _SMOOTH
        case _:
            return
    if seen := over & argument.variables:
        x = min(seen, key=lambda variable: variable.name)
        solution = isolate(argument, ZERO, x, lambda child: x in child.variables)
        yield Mark(argument, solution and solution.value, sharp, name)


@lru_cache(maxsize=4096)
def marks(node: Expr, over: frozenset[Variable]) -> tuple[Mark, ...]:
    """Those that depend on the observations `over`, in terms of the variables that are free in the node."""
    if over.isdisjoint(node.variables):
        return ()
    if isinstance(node, Call) and (plain := formula(node)):
        return marks(plain, over)
    if isinstance(node, Substitute):
        found = [mark for binding in node.bindings for mark in marks(binding.value, over)]
        carriers = {binding.variable for binding in node.bindings if binding.value.variables & over}
        for mark in marks(node.operand, over - {binding.variable for binding in node.bindings} | carriers):
            place = Substitute(mark.place, node.bindings) if mark.place and not carriers else None
            found.append(mark._replace(argument=Substitute(mark.argument, node.bindings), place=place))
    elif isinstance(node, Coefficient):
        found, variable = [], node.variable
        for argument, where, sharp, function in marks(node.operand, over):
            found.append(
                Mark(
                    Coefficient(argument, variable, 0),
                    where and Coefficient(where, variable, 0),
                    sharp,
                    function,
                )
            )
    elif isinstance(node, Integral):
        # Its own observations smooth its kinks, but its peaks are likely to stay near where they are.
        sample = tuple(Binding(y, None, number(fraction(_SAMPLE))) for y in node.density.observations)
        found = [
            mark
            if mark.argument.variables <= node.variables
            else Mark(Substitute(mark.argument, sample), None, False, None)
            for child in node.children
            for mark in marks(child, over)
        ]
    else:
        # A mean smooths what depends on its own variables.
        below = (mark for child in node.children for mark in marks(child, over))
        found = [
            *(mark for mark in below if mark.argument.variables <= node.variables),
            *_own_mark(node, over),
        ]
    return tuple(dict.fromkeys(found))


def rules(evaluate: Evaluate, node: Integral, axis: int, frame: Frame, need: Need) -> list[Rule]:
    """The rules that together cover one observation's support."""
    support = node.density.supports[axis]
    if isinstance(support, Finite):
        values = [evaluate.number(value, frame) for value in support.values]
        if any(may_vanish(a - b) for n, a in enumerate(values) for b in values[:n]):
            raise Inadmissible("two values of a support coincide")
        return [Run(value, 1) for value in support.values]
    x = node.density.observations[axis]
    if isinstance(support, Lattice) and support.upper is not None:
        return [Run(support.lower, _count(evaluate, subtract(support.upper, support.lower), frame, need))]
    if any(end.variables.intersection(node.density.observations) for end in support_parts(support)):
        return [Run(support.lower, None) if isinstance(support, Lattice) else Piece(*support)]
    cutter = _Cutter(evaluate, node, x, Interval(*support), frame, need)
    if isinstance(support, Interval):
        return frame.kept((node.density, axis, need, *cutter.marks), cutter.pieces)
    start = nearby(evaluate.number(support.lower, frame))
    return [
        Run(support.lower, None, tuple(int((peak - start + fmpq(1, 2)).floor()) for peak in cutter.peaks()))
    ]


def _count(evaluate: Evaluate, extent: Expr, frame: Frame, need: Need) -> int:
    (length,), rest = evaluate.regular(extent, frame, need).split()
    if rest.pruned().terms or not is_whole(length) or length < 0:
        raise Inadmissible("a support does not have a whole number of points")
    if length > _MOST_TERMS:
        raise TooCostly("a sum is too long")
    return int(exact(length)) + 1


def _midpoint(value: Real) -> fmpq:
    middle = exact(value.mid()) if isinstance(value, arb) else value
    if not isinstance(middle, fmpq):
        raise Inadmissible("a value is too large")
    return middle


def _real_roots(polynomial: fmpq_poly) -> list[tuple[arb, int]]:
    """With their multiplicities."""
    roots: Any = polynomial.complex_roots() if polynomial.degree() > 0 else []
    return [(root.real, count) for root, count in roots if root.imag == 0]


class _Cutter:
    """`_cuts` has the value and the formula of each finite end and each cut."""

    def __init__(
        self, evaluate: Evaluate, node: Integral, x: Variable, support: Interval, frame: Frame, need: Need
    ):
        self._evaluate, self._x, self._frame, self._need = evaluate, x, frame, need
        self._others = set(node.density.observations) - {x}
        ends: list[Real] = [end and evaluate.number(end, frame) for end in support]
        self._low, self._high = ends
        if self._low is not None and self._high is not None and not self._low < self._high:
            raise Inadmissible("a support is empty")
        self._cuts = [(value, end) for value, end in zip(ends, support, strict=True) if end is not None]
        self._sample = (
            frame.child({(y, None): at_values([_SAMPLE]) for y in self._others}) if self._others else frame
        )
        over = frozenset([x])
        self.marks = list(dict.fromkeys((*marks(node.density.kernel, over), *marks(node.operand, over))))

    def pieces(self) -> list[Rule]:
        sharp = [mark for mark in self.marks if mark.sharp]
        for mark in sharp:
            self._cut_at_formula(mark)
        for mark in sharp:
            self._cut_at_roots(mark.argument)
        for mark in sharp:
            if mark.place is None or mark.function == "abs":
                self._require_zeros_to_follow(mark.argument)
        is_whole_line, peaks = not self._cuts, self.peaks()
        for peak in peaks or [fmpq(0)] * is_whole_line:
            around = arb(peak, 2.0 ** (4 - _PEAK_BITS))
            if self._near(around) is None:
                self._require_no_moving_zero([mark.argument for mark in sharp], around)
                self._cuts.append((peak, number(fraction(peak))))
        cuts = [cut for _, cut in sorted(self._cuts, key=lambda cut: cut[0])]
        if self._others and is_whole_line and len(cuts) == 1:
            # Halving each of several lines would multiply the nodes.
            return [Piece(None, None, cuts[0])]
        ends = [*[None] * (self._low is None), *cuts, *[None] * (self._high is None)]
        return [Piece(lower, upper) for lower, upper in pairwise(ends)]

    def _is_apart(self, node: Expr) -> bool:
        return not any(part[0] in self._others for part in dependence(node))

    def _is_inside(self, value: Real) -> bool:
        return (self._low is None or self._low < value) and (self._high is None or value < self._high)

    def _near(self, value: Real) -> Expr | None:
        return next((cut for at, cut in self._cuts if may_vanish(at - value)), None)

    def _located(self, mark: Mark) -> Real | None:
        with suppress(Inadmissible):
            if mark.place is not None and self._is_apart(mark.place):
                return self._evaluate.number(mark.place, self._frame)
        return None

    def _cut_at_formula(self, mark: Mark) -> None:
        if mark.place is None or (value := self._located(mark)) is None:
            return
        if (same := self._near(value)) is not None:
            if any_nonzero(
                self._evaluate(subtract(mark.place, same), self._frame, self._need).terms.values()
            ):
                raise Inadmissible(_CROSSING)
        elif self._is_inside(value):
            self._cuts.append((value, mark.place))

    def _polynomial(self, argument: Expr) -> fmpq_poly:
        """The argument at the point, nearly, or zero if it is no polynomial in the observation."""

        def make() -> fmpq_poly:
            group, inner = indeterminate(self._x, self._sample)
            with suppress(Inadmissible):
                terms = self._evaluate.regular(argument, inner, VALUE).terms
                found = {
                    group.exponents(key)[0]: _midpoint(c) for key, c in terms.items() if not may_vanish(c)
                }
                if all(key == key & group.bits for key in terms) and max(found, default=0) <= _HIGHEST_DEGREE:
                    return fmpq_poly([found.get(k, 0) for k in range(max(found, default=0) + 1)])
            return fmpq_poly()

        return self._frame.kept((self._x, argument), make)

    def peaks(self) -> list[fmpq]:
        """The zeros of the smooth marks, and the stationary points of all. These cuts do not move."""
        found = [
            value for mark in self.marks if not mark.sharp and (value := self._located(mark)) is not None
        ]
        for mark in self.marks:
            found += [root for root, _ in _real_roots(self._polynomial(mark.argument).derivative())]
        return list(filter(self._is_inside, (nearby(value, _PEAK_BITS) for value in found)))

    def _motion(self, argument: Expr) -> int:
        """The order to which an argument is needed at a fixed observation."""
        return order(restricted(self._need, self._frame.mask(dependence(argument) - {(self._x, None)})))

    def _cut_at_roots(self, argument: Expr) -> None:
        """Each step of Newton's method doubles the order to which a cut follows a simple root."""
        if not self._is_apart(argument):
            return
        x, moves = self._x, self._motion(argument)
        for root, count in _real_roots(self._polynomial(argument)):
            if self._near(root) is None and self._is_inside(root):
                if count > 1 and moves:
                    raise Inadmissible(_CROSSING)
                place: Expr = number(fraction(_midpoint(root)))
                step = subtract(x, divide(argument, Derivative(argument, x, None)))
                for _ in range(max(moves.bit_length(), 1) if count == 1 else 0):
                    place = Substitute(step, (Binding(x, None, place),))
                self._cuts.append((root, place))

    def _may_vanish(self, argument: Expr, there: Frame) -> bool:
        with suppress(Inadmissible):
            return may_vanish(self._evaluate.number(argument, there))
        return False

    def _require_zeros_to_follow(self, argument: Expr) -> None:
        """A zero that lies on a cut by chance shows no change of sign, but leaves it as the point moves."""
        for _, cut in self._cuts if len(self._need) > 1 else ():
            there = self._sample.child(
                {(self._x, None): source(self._evaluate, cut, self._sample)}, dependence(cut)
            )
            if self._may_vanish(argument, there) and any_nonzero(
                self._evaluate(argument, there, self._need).terms.values()
            ):
                raise Inadmissible(_CROSSING)

    def _require_no_moving_zero(self, arguments: list[Expr], around: arb) -> None:
        there = self._sample.child({(self._x, None): at_values([around])})
        if any(self._motion(argument) and self._may_vanish(argument, there) for argument in arguments):
            raise Unlocated
