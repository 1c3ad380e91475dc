"""Integrals over several coordinates, one inside another.

At each node of an outer integral the inner ones are centred and scaled afresh on their own peak,
so funnels and curved ridges cost no more than a round peak.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from geomdsl.inference.numeric.climb import Peak, Surface, climb
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import Estimate, Integrand, Lines, Panels, integrate
from geomdsl.inference.numeric.trapezoid import integrate_smooth

# A point: an array for each axis. They broadcast, and their last dimension matches that of the rows.
Point = Mapping[int, Array]
Function = Callable[[Array, Point], Array]

_CHUNK = 768


class Problem(NamedTuple):
    """Weights, numbered by row, and the functions to average under them.

    `log` locates peaks, and need only resemble the log weight that `sample` gives. `cuts(axis, rows,
    outer, lines)` gives the places at which to cut the lines along `axis` through the point `outer`.
    With `single_peak`, a line whose peak is negligible is not integrated.
    """

    log: Function
    sample: Callable[[Array, Point], Estimate]
    cuts: Callable[[int, Array, Point, Lines], Array | None]
    reach: Sequence[float]
    nodes: int
    single_peak: bool


def select(point: Point, lines: Array) -> Point:
    return {axis: u[lines] for axis, u in point.items()}


def section(f: Function, rows: Array, fixed: Point, axes: Sequence[int]) -> Surface:
    """f along `axes`, with the other coordinates of each line fixed."""
    return lambda lines, u: f(rows[lines], {**select(fixed, lines), **dict(zip(axes, u, strict=True))})


def log_volume(frame: Array) -> Array:
    return np.log(np.abs(frame[:, 0, 0])) if frame.shape[1] == 1 else np.linalg.slogdet(frame)[1]


def nested(
    problem: Problem,
    rows: Array,
    fixed: Point,
    axes: Sequence[int],
    peak: Peak,
    tolerance: Array,
    kept: list[Panels] | None = None,
) -> Estimate:
    """The integrals over `axes`, the first outermost, where the other coordinates are `fixed`."""
    if len(rows) > _CHUNK:
        parts = [
            nested(problem, rows[some], select(fixed, some), axes, peak.select(some), tolerance[some])
            for some in np.array_split(np.arange(len(rows)), -(-len(rows) // _CHUNK))
        ]
        return Estimate(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))
    axis, inner = axes[0], axes[1:]
    lines = Lines(peak.centre[0], peak.widths[0], tolerance, problem.reach[axis])
    lines = lines._replace(cuts=problem.cuts(axis, rows, fixed, lines))

    def along_axis(f: Integrand) -> Estimate:
        if lines.cuts is None and kept is None:
            return integrate_smooth(f, lines, problem.nodes)
        return integrate(f, lines, problem.nodes, kept)

    if not inner:
        return along_axis(lambda line, u: problem.sample(rows[line], {**select(fixed, line), axis: u}))
    # A triangular frame gives the normal law of the inner coordinates given the outer one.
    triangle = np.linalg.qr(np.nan_to_num(peak.frame).transpose(0, 2, 1))[1].transpose(0, 2, 1)
    level = peak.height + log_volume(triangle[:, 1:, 1:])

    def integrand(line: Array, u: Array) -> Estimate:
        each = np.tile(line, len(u))
        outer = {**select(fixed, each), axis: u.ravel()}
        away = (u.ravel() - peak.centre[0, each]) / triangle[each, 0, 0]
        shear, frame = triangle[each, 1:, 0].T, triangle[each, 1:, 1:]
        starts = peak.centre[1:, None, each] + shear[:, None] * np.array([away, np.arcsinh(away), 0 * away])
        if np.abs(away).max() > 30:
            # In a heavy tail a scale parameter grows like a power of the distance.
            powers = np.array([[-2], [-1], [1], [2]]) * np.log1p(np.abs(away))
            starts = np.hstack([starts, starts[:, 2:] + powers])
        top = climb(section(problem.log, rows[each], outer, inner), starts, frame, rounds=30, slack=1)
        relief = level[each] - np.log1p(np.abs(away))
        found = _inner(problem, rows[each], outer, inner, top, tolerance[each], relief)
        return Estimate(*(np.reshape(part, (*np.shape(part)[:-1], *u.shape)) for part in found))

    return along_axis(integrand)


def _inner(
    problem: Problem,
    rows: Array,
    outer: Point,
    axes: Sequence[int],
    top: Peak,
    tolerance: Array,
    level: Array,
) -> Estimate:
    """Inner integrals, each only as accurate as its share of a whole of about exp(`level`) requires."""
    centre = {axis: u[None] for axis, u in zip(axes, top.centre, strict=True)}
    values = problem.sample(rows, {**outer, **centre}).means
    means = np.array([np.broadcast_to(value, (1, len(rows)))[0] for value in values]).reshape(-1, len(rows))
    size = 1 + np.abs(means).max(axis=0, initial=0)
    log_mass = top.height + log_volume(top.frame) + len(axes) * np.log(2 * np.pi) / 2
    slack = np.nan_to_num(np.exp(level - log_mass) / (10 * size), nan=1)
    tolerance = tolerance * np.maximum(slack, 1)
    errors = np.vstack([np.ones(len(rows)), 1 + np.abs(means)])
    doubtful = np.where(
        top.found, (not problem.single_peak) & (top.height > level - 700), top.height > level - 1e6
    )
    needed = np.flatnonzero((tolerance < 10) | doubtful)
    if needed.size:
        wanted = np.minimum(tolerance[needed], 0.1 if problem.single_peak else 1e-4)
        found = nested(problem, rows[needed], select(outer, needed), axes, top.select(needed), wanted)
        log_mass[needed], means[:, needed], errors[:, needed] = found
    return Estimate(log_mass, means, errors)
