"""The nodes and weights of quadrature and summation, one observation at a time.

A rule is indexed by whole numbers k. On a continuum it is the trapezoidal rule at t = k h, after
the double exponential change of variable of Takahasi and Mori (1974); each level halves h.
"""

from __future__ import annotations

from functools import lru_cache
from math import asinh, ceil, log, pi, sinh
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
Indices = tuple[int, ...]


@lru_cache(maxsize=1 << 15)
def _node(ends: int, k: int, level: int, precision: int) -> tuple[Real, Real]:
    """A point and its weight, on ℝ, (0, ∞) or (0, 1) according to the number of finite `ends`."""
    step = arb(1) / (_STEPS << level)
    if not ends:
        inner, slope = (k * step / 2).sinh_cosh()
        return (2 * inner).sinh().mid(), step * (2 * inner).cosh() * slope
    inner, slope = (k * step).sinh_cosh()
    if ends == 1:
        return inner.exp().mid(), step * inner.exp() * slope
    gap = 1 / (1 + (arb.pi() * abs(inner)).exp())
    point, weight = gap.mid(), step * arb.pi() * slope * gap * (1 - gap)
    with ctx.workprec(precision + 8 + int(5 * float(abs(inner)))):
        return (1 - point if k > 0 else point), weight


@lru_cache(maxsize=256)
def _nodes(ends: int, indices: Indices, level: int, precision: int) -> tuple[Array, Array]:
    points, weights = zip(*(_node(ends, k, level, precision) for k in indices), strict=True)
    return vector(list(points)), vector(list(weights))


class Piece(NamedTuple):
    """An interval on which the integrand is smooth. With no end, its nodes spread out from `centre`."""

    lower: Expr | None
    upper: Expr | None
    centre: Expr | None = None

    @property
    def ends(self) -> int:
        return (self.lower is not None) + (self.upper is not None)

    def spans(self, bits: int) -> list[Span]:
        """The first ranges of k to try. Towards infinity they stop ever sooner."""
        near = ceil(_STEPS * asinh((bits + 12) * log(2) / (pi if self.ends == 2 else 1)))
        if self.ends == 2:
            return [(-near, near)]
        return [(-near if self.ends else -far, far) for far in (16, 14, 12, 10, 8, 7, 6)]

    def widened(self, span: Span, low: bool, high: bool) -> Span | None:
        wider = span[0] - _STEPS * low, span[1] + _STEPS * high
        return wider if max(-wider[0], wider[1]) <= _STEPS * (10 - self.ends) else None

    def indices(self, span: Span, level: int) -> list[int]:
        return list(range(span[0] << level, (span[1] << level) + 1))

    def edges(self, count: int) -> tuple[slice, slice]:
        """Where, among the nodes of level 0, the terms must be negligible."""
        return slice(0, 1), slice(count - 1, count)

    def outermost(self) -> list[tuple[int, int]]:
        """At each end where terms must fall, the positions of the last node and the one before."""
        return [(0, 1), (-1, -2)]

    def probes(self) -> Indices:
        """Nodes at about 10^±50 and 10^±150, and one in the middle."""
        near, far = ((38, 46), (22, 26), (18, 22))[self.ends]
        return -far, -near, 0, near, far

    def _length(self, evaluate: Evaluate, frame: Frame, need: Need) -> Jet:
        if self.lower is None or self.upper is None:
            return jets.scalar(ONE)
        return jets.subtract(evaluate(self.upper, frame, need), evaluate(self.lower, frame, need), need)

    def points(self, evaluate: Evaluate, frame: Frame, indices: Indices, level: int, need: Need) -> Jet:
        start = evaluate(next(end for end in self if end is not None), frame, need)
        length, steps = self._length(evaluate, frame, need), _nodes(self.ends, indices, level, ctx.prec)[0]
        # Enough bits to keep the distance from an end, which a singular integrand will ask for.
        reach = sinh(max(map(abs, indices)) / (_STEPS << level)) * (0, 1.5, 5)[self.ends]
        with ctx.workprec(ctx.prec + 32 + int(reach)):
            moved = length.holding(length.data * (-steps if self.lower is None else steps))
            return jets.add([start, moved], need)

    def weights(self, evaluate: Evaluate, frame: Frame, indices: Indices, level: int, need: Need) -> Jet:
        length = self._length(evaluate, frame, need)
        return length.holding(length.data * _nodes(self.ends, indices, level, ctx.prec)[1])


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

    def outermost(self) -> list[tuple[int, int]]:
        return [] if self.size else [(-1, -2)]

    def probes(self) -> Indices:
        return (0,) if self.size else (0, -(1 << 160), -(1 << 480))

    def points(self, evaluate: Evaluate, frame: Frame, indices: Indices, level: int, need: Need) -> Jet:
        steps = jets.constant(vector([fmpq(abs(k)) for k in indices]))
        return jets.add([evaluate(self.start, frame, need), steps], need)

    def weights(self, evaluate: Evaluate, frame: Frame, indices: Indices, level: int, need: Need) -> Jet:
        return jets.constant(vector([fmpq(max(-k, 1)) for k in indices]))


Rule = Piece | Run
