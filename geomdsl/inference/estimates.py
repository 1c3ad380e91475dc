"""Point estimates: the MLE, its adjustment for the bias at a jump, and the posterior mode."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from geomdsl.inference.family import Quantity, Sample
from geomdsl.inference.numeric.climb import Surface
from geomdsl.inference.numeric.maxima import Maximum, maximise
from geomdsl.inference.numeric.nested import Function, Point, section
from geomdsl.inference.numeric.operations import Array


class Estimates(NamedTuple):
    """Coordinates (k × samples), not a number where there is no maximum. Where `flat`, there are many."""

    values: Array
    flat: Array


def by_group(sample: Sample, point: Point) -> tuple[Array, Point]:
    """Each group at each of some points of the shared axes, as lines: their rows and shared coordinates."""
    arrays = np.broadcast_arrays(*point.values())
    fixed = {axis: np.repeat(u.ravel(), len(sample.rows)) for axis, u in zip(point, arrays, strict=True)}
    return np.tile(sample.rows, arrays[0].size), fixed


def _maximise(sample: Sample, f: Surface, axes: Sequence[int], rows: Array, starts: Array) -> Maximum:
    likelihood = sample.family.likelihood
    kinks = [k for k, axis in enumerate(axes) if axis in likelihood.kinks]
    several = likelihood.rest is not None and not sample.shared and starts.shape[1] > 1
    return maximise(f, starts, sample.box.closed[axes][:, :, rows], kinks, several)


def _over_groups(sample: Sample, log: Function, starts: Array) -> Maximum:
    """The maximum of the sum over groups: each group's own coordinates are profiled out."""
    local, shared = sample.local, sample.shared

    def profile(u: Array) -> Maximum:
        rows, fixed = by_group(sample, dict(zip(shared, u, strict=True)))
        return _maximise(sample, section(log, rows, fixed, local), local, rows, own[:, :, rows])

    def total(_: Array, u: Array) -> Array:
        return profile(u).height.reshape(*u.shape[1:], -1).sum(axis=-1)

    own = np.unique(starts[local], axis=1)
    common = _maximise(sample, total, shared, sample.rows[:1], np.unique(starts[shared][:, :, :1], axis=1))
    each = profile(common.position)
    position = np.empty((len(sample.axes), len(sample.rows)))
    position[shared], position[local] = common.position, each.position
    position[np.ix_(local, ~each.found)] = np.nan
    return Maximum(position, each.height, np.repeat(common.found, len(sample.rows)), each.flat | common.flat)


def maximum(sample: Sample, f: Callable[[Array, Sequence[Array]], Array], starts: Array) -> Estimates:
    """Where f(rows, coordinates) is greatest, from points u (k × points × samples)."""

    def log(rows: Array, point: Point) -> Array:
        return f(rows, sample.values(rows, point)[0])

    if sample.shared:
        top = _over_groups(sample, log, starts)
    else:
        top = _maximise(sample, section(log, sample.rows, {}, sample.axes), sample.axes, sample.rows, starts)
    values = np.array(sample.values(sample.rows, dict(enumerate(top.position)))[0])
    return Estimates(np.where(top.found, values, np.nan), top.flat)


def adjusted(sample: Sample, mle: Array) -> Array:
    """γ̂ − 1/(n ĉ) for each truncation parameter, and the MLE itself for the others."""
    values = mle.copy()
    for axis, jump in sample.family.jumps.items():
        rate = sample.sizes * Quantity(jump, sample).value(sample.rows, list(mle))
        values[axis] -= 1 / (rate.sum() if axis in sample.shared else rate)
    return np.where(np.isfinite(values), values, np.nan)
