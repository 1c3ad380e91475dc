"""The nodes and weights of quadrature and summation, one observation at a time.

A rule is indexed by whole numbers k. On a continuum it is the trapezoidal rule at t = k h, after
the double exponential change of variable of Takahasi and Mori (1974); each level halves h.
"""

from __future__ import annotations

from functools import lru_cache
from math import asinh, ceil, log, pi, sinh
from typing import NamedTuple

from flint import arb, ctx, fmpq

from geomdsl.core.build import subtract
from geomdsl.core.expr import Expr
from geomdsl.witness import jets
from geomdsl.witness.frames import Evaluate, Frame
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import Need
from geomdsl.witness.reals import ONE, Column, Divergent, Real, Unlocated

# The number of steps in one unit of t at level 0.
_STEPS = 4
_LONGEST_SUM = 4096
# The far points of an endless sum are about 2^n times as far as its last term.
_FAR = (1, 2, 3, 4, 6, 9, 14, 21)
Span = tuple[int, int]
Indices = tuple[int, ...]
# The positions at which the weighted kernel is above its neighbours, and whether it matters there.
Humps = dict[int, bool]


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
def _nodes(ends: int, indices: Indices, level: int, precision: int) -> tuple[Column, Column]:
    points, weights = zip(*(_node(ends, k, level, precision) for k in indices), strict=True)
    return Column(points), Column(weights)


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

    def widened(self, span: Span, felt: set[int], humps: Humps) -> Span:
        """`felt` has the positions of the nodes whose terms matter. Those at the ends must not."""
        # The weights make a hump near each end. Any other that seems negligible may be the foot of a peak.
        if len(humps) > max(self.ends, 1) and not all(humps.values()):
            raise Unlocated
        wider = span[0] - _STEPS * (0 in felt), span[1] + _STEPS * (span[1] - span[0] in felt)
        if wider != span and max(-wider[0], wider[1]) > _STEPS * (10 - self.ends):
            raise Divergent
        return wider

    def trimmed(self, span: Span, felt: set[int]) -> Span:
        """Even ends make it likelier that integrands share their nodes."""
        if not felt:
            return span
        first, last = span[0] + min(felt), span[0] + max(felt)
        return max(span[0], (first - 1) // 2 * 2), min(span[1], (last + 2) // 2 * 2)

    def indices(self, span: Span, level: int) -> list[int]:
        return list(range(span[0] << level, (span[1] << level) + 1))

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
        return evaluate.regular(subtract(self.upper, self.lower), frame, need)

    def points(self, evaluate: Evaluate, frame: Frame, indices: Indices, level: int, need: Need) -> Jet:
        start = evaluate.regular(next(end for end in self if end is not None), frame, need)
        length, steps = self._length(evaluate, frame, need), _nodes(self.ends, indices, level, ctx.prec)[0]
        # Enough bits to keep the distance from an end, which a singular integrand will ask for.
        reach = sinh(max(map(abs, indices)) / (_STEPS << level)) * (0, 1.5, 5)[self.ends]
        with ctx.workprec(ctx.prec + 32 + int(reach)):
            moved = length.scaled(-steps if self.lower is None and self.ends else steps)
            return jets.add([start, moved], need).reshaped((1,))

    def weights(self, evaluate: Evaluate, frame: Frame, indices: Indices, level: int, need: Need) -> Jet:
        return self._length(evaluate, frame, need).scaled(_nodes(self.ends, indices, level, ctx.prec)[1])


class Run(NamedTuple):
    """`size` points a unit apart, or with None, no end of them.

    An endless run also has a few far points, weighted by their distance, at which to see the tail.
    Among them are the `peaks`, which are counted from the start.
    """

    start: Expr
    size: int | None
    peaks: tuple[int, ...] = ()

    def spans(self, bits: int) -> list[Span]:
        return [(0, 47 if self.size is None else self.size - 1)]

    def widened(self, span: Span, felt: set[int], humps: Humps) -> Span:
        """The last four terms and the far ones must not matter. The farthest is beyond any widening."""
        if self.size or (max(felt, default=0) <= span[1] - 4 and max(humps, default=0) <= span[1]):
            return span
        if 3 * span[1] > _LONGEST_SUM or len(self.indices(span, 0)) - 1 in felt:
            raise Divergent
        return 0, 3 * span[1]

    def trimmed(self, span: Span, felt: set[int]) -> Span:
        return span

    def indices(self, span: Span, level: int) -> list[int]:
        far = [(span[1] << n) + n % 2 for n in _FAR] if self.size is None else []
        far += [peak for peak in self.peaks if span[1] < peak < far[-2]]
        return [*range(span[1] + 1), *(-k for k in sorted(set(far)))]

    def outermost(self) -> list[tuple[int, int]]:
        return [] if self.size else [(-1, -2)]

    def probes(self) -> Indices:
        return (0,) if self.size else (0, -(1 << 160), -(1 << 480))

    def points(self, evaluate: Evaluate, frame: Frame, indices: Indices, level: int, need: Need) -> Jet:
        steps = jets.scalar(Column(fmpq(abs(k)) for k in indices))
        return jets.add([evaluate.regular(self.start, frame, need), steps], need).reshaped((1,))

    def weights(self, evaluate: Evaluate, frame: Frame, indices: Indices, level: int, need: Need) -> Jet:
        return jets.scalar(Column(fmpq(max(-k, 1)) for k in indices))


Rule = Piece | Run
