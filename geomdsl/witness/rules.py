"""The nodes and weights of quadrature and summation, one observation at a time.

A rule is indexed by whole numbers k. On a continuum it is the trapezoidal rule at t = k h, after
the double exponential change of variable of Takahasi and Mori (1974); each level halves h.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import asinh, ceil, log, pi
from typing import NamedTuple

from flint import arb, ctx, fmpq

from geomdsl.core.expr import Expr
from geomdsl.witness import jets
from geomdsl.witness.frames import Evaluate, Frame
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import Need
from geomdsl.witness.reals import ONE, Array, Real, vector

# The number of steps in one unit of t at level 0.
_STEPS = 4
_LONGEST_SUM = 4096
Span = tuple[int, int]


@lru_cache(maxsize=1 << 15)
def _node(finite: bool, t: fmpq, precision: int) -> tuple[Real, Real]:
    """A point of (0, 1) or (0, ∞), and the derivative of that point by t."""
    sinh, cosh = arb(t).sinh_cosh()
    if not finite:
        point = sinh.exp()
        return point.mid(), point * cosh
    gap = 1 / (1 + (arb.pi() * abs(sinh)).exp())
    point, slope = gap.mid(), arb.pi() * cosh * gap * (1 - gap)
    with ctx.workprec(precision + 8 + int(5 * float(abs(sinh)))):
        return (1 - point if t > 0 else point), slope


class Piece(NamedTuple):
    """An interval with at least one finite end, on which the integrand is smooth."""

    lower: Expr | None
    upper: Expr | None

    @property
    def finite(self) -> bool:
        return self.lower is not None and self.upper is not None

    def spans(self, bits: int) -> list[Span]:
        """The first ranges of k to try. Towards infinity they stop ever sooner."""
        near = ceil(_STEPS * asinh((bits + 12) * log(2) / (pi if self.finite else 1)))
        return [(-near, near)] if self.finite else [(-near, far) for far in (16, 14, 12, 10, 8, 7, 6)]

    def widened(self, span: Span, low: bool, high: bool) -> Span | None:
        wider = span[0] - _STEPS * low, span[1] + _STEPS * high
        return wider if max(-wider[0], wider[1]) <= _STEPS * (8 if self.finite else 9) else None

    def indices(self, span: Span, level: int) -> list[int]:
        return list(range(span[0] << level, (span[1] << level) + 1))

    def edges(self, count: int) -> tuple[slice, slice]:
        """Where, among the nodes of level 0, the terms must be negligible."""
        return slice(0, 1), slice(count - 1, count)

    def _rule(self, indices: Sequence[int], level: int) -> tuple[Array, Array]:
        nodes = {k: _node(self.finite, fmpq(k, _STEPS << level), ctx.prec) for k in set(indices)}
        return vector([nodes[k][0] for k in indices]), vector([nodes[k][1] for k in indices])

    def _length(self, evaluate: Evaluate, frame: Frame, need: Need) -> Jet:
        if self.lower is None or self.upper is None:
            return jets.scalar(ONE)
        return jets.subtract(evaluate(self.upper, frame, need), evaluate(self.lower, frame, need), need)

    def points(self, evaluate: Evaluate, frame: Frame, indices: Sequence[int], level: int, need: Need) -> Jet:
        end = self.upper if self.lower is None else self.lower
        assert end is not None
        start, length = evaluate(end, frame, need), self._length(evaluate, frame, need)
        steps = self._rule(indices, level)[0]
        # Enough bits to keep the distance from the end, which a singular integrand will ask for.
        reach = arb(fmpq(max(map(abs, indices)), _STEPS << level)).sinh()
        with ctx.workprec(ctx.prec + 32 + int(float(reach) * (5 if self.finite else 1.5))):
            moved = length.holding(length.data * (-steps if self.lower is None else steps))
            return jets.add([start, moved], need)

    def weights(
        self, evaluate: Evaluate, frame: Frame, indices: Sequence[int], level: int, need: Need
    ) -> Jet:
        length = self._length(evaluate, frame, need)
        return length.holding(length.data * fmpq(1, _STEPS << level) * self._rule(indices, level)[1])


class Run(NamedTuple):
    """`size` points a unit apart, or with None, no end of them.

    An endless run also has a few far points, weighted by their distance, at which to see the tail.
    """

    start: Expr
    size: int | None

    def spans(self, bits: int) -> list[Span]:
        return [(0, 47 if self.size is None else self.size - 1)]

    def widened(self, span: Span, low: bool, high: bool) -> Span | None:
        return (0, 3 * span[1]) if 3 * span[1] <= _LONGEST_SUM else None

    def indices(self, span: Span, level: int) -> list[int]:
        far = [-((span[1] << n) + n % 2) for n in (1, 2, 3, 4, 6, 9, 14, 21)] if self.size is None else []
        return [*range(span[1] + 1), *far]

    def edges(self, count: int) -> tuple[slice, slice]:
        return slice(0, 0), slice(count - 12 if self.size is None else count, count)

    def points(self, evaluate: Evaluate, frame: Frame, indices: Sequence[int], level: int, need: Need) -> Jet:
        steps = jets.constant(vector([fmpq(abs(k)) for k in indices]))
        return jets.add([evaluate(self.start, frame, need), steps], need)

    def weights(
        self, evaluate: Evaluate, frame: Frame, indices: Sequence[int], level: int, need: Need
    ) -> Jet:
        return jets.constant(vector([fmpq(max(-k, 1)) for k in indices]))


Rule = Piece | Run
