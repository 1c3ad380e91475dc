"""Adaptive Gauss–Legendre quadrature of many peaked functions over the real line at once.

Each line is mapped by u = centre + width · sinh t and cut into panels in t. A panel is halved
until its Legendre coefficients have died out, and panels are added outward until the tails have.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from geomdsl.inference.numeric.operations import Array

_FIRST_EDGES = np.array([-3.6, -1.8, 0, 1.8, 3.6])[:, None]
_ROUNDS = 40
_PANELS_PER_LINE = 600


class Values(NamedTuple):
    """At some points: the logarithm of a weight, some functions, and the rounding in that logarithm."""

    log_mass: Array
    means: Array
    rounding: Array = 0.0


class Estimate(NamedTuple):
    """The logarithm of a weight's integral, and the means of some functions under it.

    `errors` has the relative error of the integral, then that of its product with each mean, over
    the integral.
    """

    log_mass: Array
    means: Array
    errors: Array


# f(lines, u): the weights numbered `lines` (P) at the points u (nodes × P), or their inner integrals.
Integrand = Callable[[Array, Array], Values | Estimate]


class Lines(NamedTuple):
    """Where each weight peaks, its width, the relative error wanted, and the largest |u|.

    `cuts` (any number × L) are the places at which it has a kink, a jump or another peak.
    """

    centre: Array
    width: Array
    tolerance: Array
    reach: float
    cuts: Array | None = None


class Panels(NamedTuple):
    """Panels of one line from `start` to `stop` in t, with the log weight per unit of t at their nodes."""

    start: Array
    stop: Array
    logs: Array


@cache
def _rule(count: int) -> tuple[Array, Array, Array]:
    """Nodes, weights, and the matrix from values to Legendre coefficients."""
    nodes, weights = legendre.leggauss(count)
    return (
        nodes,
        weights,
        (legendre.legvander(nodes, count - 1) * weights[:, None] * (np.arange(count) + 0.5)).T,
    )


def _truncation(terms: Array, whole: bool) -> Array:
    """The error of each panel's integral over [−1, 1], or unless `whole`, of its integral over a part."""
    count = terms.shape[1]
    rows = _rule(count)[2][[count // 2 - 1, count // 2, count - 2, count - 1]]
    sizes = np.abs(rows @ terms)
    middle, last = sizes[:, 0] + sizes[:, 1], sizes[:, 2] + sizes[:, 3]
    # Gauss's rule is exact to twice the degree, where the coefficients have fallen further.
    fall = np.minimum(last / (middle + 1e-300), 1)
    return last * (fall * np.sqrt(fall) if whole else np.maximum(fall, 1 / count))


def finite_logs(sample: Values | Estimate, shape: tuple[int, ...]) -> Array:
    """A point at which the weight has no finite value counts as empty."""
    return np.broadcast_to(np.where(sample.log_mass < np.inf, sample.log_mass, -np.inf), shape)


def weighted(sample: Values | Estimate, logs: Array, spacing: Array) -> Array:
    """The weight, and the weight times each function (1 + functions × nodes × lines)."""
    terms = np.empty((1 + len(sample.means), *logs.shape))
    np.multiply(np.exp(np.maximum(logs, -600)), spacing, out=terms[0])
    for term, values in zip(terms[1:], sample.means, strict=True):
        np.multiply(terms[0], values, out=term)
    terms[:, logs < -600] = 0
    return terms


def inherited_error(sample: Values | Estimate, terms: Array, level: Array) -> Array:
    """The error that each term brings: that of an inner integral, or else the rounding of its logarithm."""
    # A term that still counts where the weight is about to underflow belongs to a tail that is cut short.
    cut_short = terms[0] < 1e-200
    if isinstance(sample, Estimate):
        return np.where(cut_short, np.abs(terms), terms[0] * sample.errors)
    error = np.abs(terms)
    error *= np.where(cut_short, 1, np.fmin(np.fmax(4e-16 * np.abs(level), sample.rounding), 0.4))
    return error


def _first_panels(lines: Lines, ends: Array) -> tuple[Array, Array, Array, Array]:
    """The line, start and stop of each panel, and the side on which it is the last (−1, 0 or 1)."""
    edges = np.broadcast_to(_FIRST_EDGES, (len(_FIRST_EDGES), len(lines.centre)))
    if lines.cuts is not None:
        cuts = np.arcsinh((lines.cuts - lines.centre) / lines.width)
        edges = np.sort(np.vstack([edges, np.where(np.isfinite(cuts), cuts, 0)]), axis=0)
    edges = np.clip(edges, *ends)
    place, line = np.nonzero(edges[1:] > edges[:-1])
    start, stop = edges[place, line], edges[place + 1, line]
    return line, start, stop, (stop == edges[-1, line]).astype(int) - (start == edges[0, line])


def integrate(f: Integrand, lines: Lines, count: int = 16, kept: list[Panels] | None = None) -> Estimate:
    """The integral of each weight, and the means under it, with `count` nodes in a panel.

    The panels of a single line are appended to `kept`, fine enough for `Distribution`.
    """
    nodes, weights, _ = _rule(count)
    size = len(lines.centre)
    ends = np.arcsinh((np.array([[-lines.reach], [lines.reach]]) - lines.centre) / lines.width)
    line, start, stop, side = _first_panels(lines, ends)
    level, used = np.full(size, -1e300), -np.bincount(line, minlength=size)
    sums = np.zeros((3, 1, size))  # The integrals, their absolute values and their errors, over exp(level).

    def by_line(values: Array) -> Array:
        return np.array([np.bincount(line, row, size) for row in values])

    for rounds_left in reversed(range(_ROUNDS)):
        half = (stop - start) / 2
        rising = np.exp((start + half) + half * nodes[:, None])
        falling = 1 / rising
        sinh, slope = (rising - falling) / 2, (rising + falling) / 2
        sample = f(line, lines.centre[line] + lines.width[line] * sinh)
        logs = finite_logs(sample, sinh.shape)
        before = level.copy()
        np.maximum.at(level, line, logs.max(axis=0))
        sums = sums * np.exp(before - level)

        terms = weighted(sample, logs - level[line], slope)
        integral = weights @ terms * half
        error = _truncation(terms, kept is None) * half
        inherited = weights @ inherited_error(sample, terms, level[line]) * half
        scale = by_line(np.abs(integral)) + sums[1]
        allowed = ((scale + scale[0]) * lines.tolerance / 2)[:, line]

        used += np.bincount(line, minlength=size)
        affordable = (used[line] < _PANELS_PER_LINE) & (rounds_left > 0)
        split = (error > np.maximum(allowed, inherited)).any(axis=0) & affordable
        # What lies beyond the last panel is taken as a few times the value at its last node.
        beyond = 4 * np.abs(np.where(side > 0, terms[:, -1], terms[:, 0])) * (side != 0)
        room = np.where(side > 0, stop < ends[1, line], start > ends[0, line])
        grow = (beyond > allowed).any(axis=0) & room & affordable
        lost = np.where(split, 0, error + inherited) + np.where(grow, 0, beyond)
        integral[:, split] = 0
        sums = sums + np.array([by_line(integral), by_line(np.abs(integral)), by_line(lost)])
        if kept is not None:
            kept.append(Panels(start[~split], stop[~split], (logs + np.log(slope))[:, ~split]))
        if not (split.any() or grow.any()):
            break
        middle = (start + half)[split]
        edge = np.where(side > 0, stop, start)[grow]
        further = np.clip(edge + side[grow] * np.maximum(np.abs(edge) / 2, 1), *ends[:, line[grow]])
        line = np.concatenate([line[split], line[split], line[grow]])
        start = np.concatenate([start[split], middle, np.minimum(edge, further)])
        stop = np.concatenate([middle, stop[split], np.maximum(edge, further)])
        side = np.concatenate([np.zeros(2 * len(middle), int), side[grow]])

    totals, _, errors = sums / sums[0][0]
    return Estimate(level + np.log(sums[0][0] * lines.width), totals[1:], errors)


class Distribution:
    """The law of u on one line, from the panels that `integrate` kept."""

    def __init__(self, kept: Sequence[Panels], centre: float, width: float) -> None:
        start, stop, logs = (np.concatenate(part, axis=-1) for part in zip(*kept, strict=True))
        order = np.argsort(start)
        self._centre, self._width = centre, width
        self._start, self._half = start[order], (stop - start)[order] / 2
        density = _rule(len(logs))[2] @ np.exp(logs[:, order] - logs.max()) * self._half
        self._density = density / (2 * density[0].sum())
        self._cumulative = legendre.legint(self._density, lbnd=-1)
        self._before = np.concatenate([[0], np.cumsum(2 * self._density[0])[:-1]])

    def quantiles(self, probabilities: Array) -> tuple[Array, Array]:
        """The u below which each probability lies, and the density there."""
        panel: Array = np.searchsorted(self._before, probabilities, side="right") - 1
        wanted, series = probabilities - self._before[panel], self._cumulative[:, panel]
        grid = np.linspace(-1, 1, 257)
        cell = (legendre.legvander(grid[1:-1], len(series) - 1) @ series < wanted).sum(axis=0)
        s = (grid[cell] + grid[cell + 1]) / 2
        for _ in range(4):
            basis = legendre.legvander(s, len(series) - 1).T
            density = (basis[:-1] * self._density[:, panel]).sum(axis=0)
            step = ((basis * series).sum(axis=0) - wanted) / np.maximum(density, 1e-300)
            s = np.clip(s - step, grid[cell], grid[cell + 1])
        t = self._start[panel] + self._half[panel] * (s + 1)
        slope = self._half[panel] * self._width * np.cosh(t)
        return self._centre + self._width * np.sinh(t), density / slope
