"""Integrals over several coordinates, one inside another.

At each node of an outer integral the inner ones are centred and scaled afresh on their own peak,
so funnels and curved ridges cost no more than a round peak. Further peaks are followed inward in the
same way, and each line is cut around them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from geomdsl.inference.numeric.climb import Peak, Surface, log_volume
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import Estimate, Integrand, Lines, Panels, Values, integrate
from geomdsl.inference.numeric.peaks import follow
from geomdsl.inference.numeric.trapezoid import integrate_smooth

# A point: an array for each axis. They broadcast, and their last dimension matches that of the rows.
Point = Mapping[int, Array]
Function = Callable[[Array, Point], Array]

_CHUNK = 768
_AROUND = np.outer([-1, 1], [2, 6, 20, 100, 1e3, 1e4]).reshape(-1, 1)


class Problem(NamedTuple):
    """Weights, numbered by row, and the functions to average under them.

    `log` locates peaks, and need only resemble the log weight that `sample` gives. `cuts(axis, rows,
    outer, lines)` lists more places at which to cut the lines along `axis` through the point `outer`.
    """

    log: Function
    sample: Callable[[Array, Point], Values | Estimate]
    cuts: Callable[[int, Array, Point, Lines], list[Array]]
    reach: Sequence[float]
    nodes: int


def select(point: Point, lines: Array) -> Point:
    return {axis: u[lines] for axis, u in point.items()}


def section(f: Function, rows: Array, fixed: Point, axes: Sequence[int]) -> Surface:
    """f along `axes`, with the other coordinates of each line fixed."""
    return lambda lines, u: f(rows[lines], {**select(fixed, lines), **dict(zip(axes, u, strict=True))})


def total_log_mass(peaks: Sequence[Peak]) -> Array:
    """By Laplace's approximation."""
    return reduce(np.logaddexp, (np.fmax(peak.log_mass, -np.inf) for peak in peaks))


def cuts_around(peak: Peak, lines: Lines) -> Array:
    """Cuts that step away from a further peak, as far as it is too narrow for the panels of `lines`."""
    offsets = _AROUND * peak.widths[0]
    near = np.abs(offsets) < np.hypot(peak.centre[0] - lines.centre, lines.width)
    return np.where(near, peak.centre[0] + offsets, np.nan)


def _triangular(peak: Peak) -> Peak:
    """Such a frame gives the normal law of the later coordinates given the first."""
    return peak._replace(frame=np.linalg.qr(np.nan_to_num(peak.frame).swapaxes(1, 2))[1].swapaxes(1, 2))


def _guess(peak: Peak, away: Array, far: bool) -> tuple[Array, Array]:
    """Starts and a frame for the later coordinates, where the first is `away` widths from its peak."""
    shares = np.array([away, np.arcsinh(away), 0 * away])
    starts = peak.centre[1:, None] + peak.frame[:, 1:, 0].T[:, None] * shares
    if far:
        # In a heavy tail a scale parameter grows like a power of the distance.
        powers = np.array([[-2], [-1], [1], [2]]) * np.log1p(np.abs(away))
        starts = np.hstack([starts, starts[:, 2:] + powers])
    return starts, peak.frame[:, 1:, 1:]


def nested(
    problem: Problem,
    rows: Array,
    fixed: Point,
    axes: Sequence[int],
    peaks: Sequence[Peak],
    tolerance: Array,
    kept: list[Panels] | None = None,
) -> Estimate:
    """The integrals over `axes`, the first outermost, where the other coordinates are `fixed`."""
    if len(rows) > _CHUNK:
        chunks = np.array_split(np.arange(len(rows)), -(-len(rows) // _CHUNK))
        parts = [_some(problem, rows, fixed, axes, peaks, tolerance, lines) for lines in chunks]
        return Estimate(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))
    axis, inner = axes[0], axes[1:]
    lines = Lines(peaks[0].centre[0], peaks[0].widths[0], tolerance, problem.reach[axis])
    if others := [cuts_around(peak, lines) for peak in peaks[1:]]:
        lines = lines._replace(cuts=np.vstack(others))
    if more := problem.cuts(axis, rows, fixed, lines):
        lines = lines._replace(cuts=np.vstack([*others, *more]))

    def along_axis(f: Integrand) -> Estimate:
        if lines.cuts is None and kept is None:
            return integrate_smooth(f, lines, problem.nodes)
        return integrate(f, lines, problem.nodes, kept)

    if not inner:
        return along_axis(lambda line, u: problem.sample(rows[line], {**select(fixed, line), axis: u}))
    peaks = [_triangular(peak) for peak in peaks]
    level = peaks[0].height + log_volume(peaks[0].frame[:, 1:, 1:])

    def integrand(line: Array, u: Array) -> Estimate:
        each = np.tile(line, len(u))
        outer, known = {**select(fixed, each), axis: u.ravel()}, [peak.select(each) for peak in peaks]
        aways = [(u.ravel() - peak.centre[0]) / peak.frame[:, 0, 0] for peak in known]
        far = bool((np.abs(aways) > 30).any())
        guesses = [_guess(peak, away, far) for peak, away in zip(known, aways, strict=True)]
        tops = follow(section(problem.log, rows[each], outer, inner), guesses, rounds=30, slack=1)
        relief = level[each] - np.log1p(np.abs(aways[0]))
        found = _inner(problem, rows[each], outer, inner, tops, tolerance[each], relief)
        return Estimate(*(np.reshape(part, (*np.shape(part)[:-1], *u.shape)) for part in found))

    return along_axis(integrand)


def _some(
    problem: Problem,
    rows: Array,
    fixed: Point,
    axes: Sequence[int],
    peaks: Sequence[Peak],
    tolerance: Array,
    lines: Array,
) -> Estimate:
    """`nested` for some of the lines."""
    peaks = [peak.select(lines) for peak in peaks]
    return nested(problem, rows[lines], select(fixed, lines), axes, peaks, tolerance[lines])


def _inner(
    problem: Problem,
    rows: Array,
    outer: Point,
    axes: Sequence[int],
    peaks: Sequence[Peak],
    tolerance: Array,
    level: Array,
) -> Estimate:
    """Inner integrals, each only as accurate as its share of a whole of about exp(`level`) requires."""
    top, log_mass = peaks[0], total_log_mass(peaks)
    centre = {axis: u[None] for axis, u in zip(axes, top.centre, strict=True)}
    values = problem.sample(rows, {**outer, **centre}).means
    means = np.array([np.broadcast_to(value, (1, len(rows)))[0] for value in values]).reshape(-1, len(rows))
    size = 1 + np.abs(means).max(axis=0, initial=0)
    slack = np.nan_to_num(np.exp(level - log_mass) / (10 * size), nan=1)
    tolerance = tolerance * np.maximum(slack, 1)
    errors = np.vstack([np.ones(len(rows)), 1 + np.abs(means)])
    needed = np.flatnonzero((tolerance < 10) | (~top.found & (top.height > level - 1e6)))
    if needed.size:
        found = _some(problem, rows, outer, axes, peaks, np.minimum(tolerance, 0.1), needed)
        log_mass[needed], means[:, needed], errors[:, needed] = found
    return Estimate(log_mass, means, errors)
