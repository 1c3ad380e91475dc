"""Point estimates: the MLE, its adjustment for the bias at a jump, and the posterior mode."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from geomdsl.inference.numeric.climb import Surface
from geomdsl.inference.numeric.maxima import Maximum, maximise
from geomdsl.inference.numeric.nested import Function, Point, section
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.peaks import Search
from geomdsl.inference.numeric.program import Jitter
from geomdsl.inference.sample import Quantity, Sample


def by_group(sample: Sample, point: Point) -> tuple[Array, Point]:
    """Each group at each of some points of the shared axes, as lines: their rows and shared coordinates."""
    arrays = np.broadcast_arrays(*point.values())
    fixed = {axis: np.repeat(u.ravel(), len(sample.rows)) for axis, u in zip(point, arrays, strict=True)}
    return np.tile(sample.rows, arrays[0].size), fixed


def summed(sample: Sample, log: Function, own: Array) -> Surface:
    """The sum over the groups along the shared axes, with their own coordinates held (k × groups)."""

    def surface(_: Array, u: Array) -> Array:
        rows, fixed = by_group(sample, dict(zip(sample.shared, u, strict=True)))
        each = log(rows, {**fixed, **dict(zip(sample.local, own[:, rows], strict=True))})
        return each.reshape(*u.shape[1:], -1).sum(axis=-1)

    return surface


def _maximise(sample: Sample, f: Surface, axes: list[int], rows: Array, search: Search) -> Maximum:
    kinks = [k for k, axis in enumerate(axes) if axis in sample.family.likelihood.kinks]
    return maximise(f, search, sample.box.closed[axes][:, :, rows], kinks)


def _over_groups(sample: Sample, log: Function, starts: Array) -> Maximum:
    """The maximum of the sum over groups: each group's own coordinates are profiled out.

    Scans inside scans would cost too much. So the groups' other peaks are sought only at the best
    shared point, and the search is made again from there.
    """
    local, shared, first = sample.local, sample.shared, sample.rows[:1]

    def profile(u: Array, scan: bool = False) -> Maximum:
        rows, fixed = by_group(sample, dict(zip(shared, u, strict=True)))
        search = sample.search(starts, local, rows, scan)
        return _maximise(sample, section(log, rows, fixed, local), local, rows, search)

    def total(_: Array, u: Array) -> Array:
        return profile(u).height.reshape(*u.shape[1:], -1).sum(axis=-1)

    common = _maximise(sample, total, shared, first, sample.search(starts, shared, first, scan=False))
    position = np.empty((len(sample.axes), len(sample.rows)))
    position[shared], position[local] = common.position, profile(common.position, scan=True).position
    starts = np.nan_to_num(position, posinf=0, neginf=0)[:, None]
    search = sample.search(starts, shared, first)._replace(probe=summed(sample, log, position[local]))
    common = _maximise(sample, total, shared, first, search)
    each = profile(common.position, scan=True)
    position[shared], position[local] = common.position, np.where(each.found, each.position, np.nan)
    return Maximum(position, each.height, common.found, each.flat | common.flat, each.tied | common.tied)


def maximum(
    sample: Sample, f: Callable[[Array, Sequence[Array]], Array], starts: Array, scan: bool = True
) -> Maximum:
    """Where f(rows, coordinates) is greatest, from points u (k × points × samples).

    Without `scan`, independent samples are not searched for distant peaks.
    The position is in the coordinates themselves, and not a number where there is no maximum.
    """

    def log(rows: Array, point: Point) -> Array:
        return f(rows, sample.values(rows, point)[0])

    rows, axes = sample.rows, sample.axes
    if sample.shared:
        top = _over_groups(sample, log, starts)
    else:
        top = _maximise(
            sample, section(log, rows, {}, axes), axes, rows, sample.search(starts, axes, rows, scan)
        )
    values, jitter = sample.values(rows, dict(enumerate(top.position)))[0], Jitter()
    # Where cancellation has left the likelihood no digits, its noise has maxima of its own.
    noisy = (
        np.ptp([sample.log_likelihood(rows, values, each) for each in (None, jitter, jitter)], axis=0) > 0.1
    )
    found = top.found & ~noisy
    return top._replace(position=np.where(found, np.array(values), np.nan), found=found)


def adjusted(sample: Sample, mle: Array) -> Array:
    """γ̂ − 1/(n ĉ) for each truncation parameter, and the MLE itself for the others."""
    values = mle.copy()
    for axis, jump in sample.family.jumps.items():
        rate = sample.sizes * (Quantity(jump, sample).value(sample.rows, list(mle)) if jump else np.nan)
        values[axis] -= 1 / (rate.sum() if axis in sample.shared else rate)
    return np.where(np.isfinite(values), values, np.nan)
