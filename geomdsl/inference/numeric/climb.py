"""Finding the peaks of many functions at once, from their values alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from geomdsl.inference.numeric.operations import Array

# f(lines, u): the functions numbered `lines` (L) at the points u (coordinates × points × L).
Surface = Callable[[Array, Array], Array]

_STRIDES = np.array([1, 1 / 2, 1 / 4, 1 / 16, 2])[:, None]
_LADDER = np.array([-1, 1, 2.5, 6, 16, 50, 200, 1500])[:, None]
_RESCUE = np.outer([-1, 1], [2, 5, 10, 20, 35]).reshape(-1, 1)


class Peak(NamedTuple):
    """For each of L functions: where it peaks (k × L), its height, and whether the search came to rest.

    `frame` (L × k × k) has columns along which the function falls by about ½, so that it is a
    square root of the covariance of the matching normal law.
    """

    centre: Array
    frame: Array
    height: Array
    found: Array

    @property
    def widths(self) -> Array:
        """The standard deviation of each coordinate (k × L)."""
        return np.hypot.reduce(np.abs(self.frame), axis=2).T

    @property
    def log_mass(self) -> Array:
        """Laplace's approximation to the logarithm of ∫ exp(f)."""
        return self.height + log_volume(self.frame) + len(self.centre) * np.log(2 * np.pi) / 2

    def around(self, reach: float) -> Array:
        """The points at `reach` widths along and against each column of the frame, and last the centre."""
        axes = np.eye(len(self.centre))
        return self.centre[:, None] + along(self.frame, reach * np.hstack([axes, -axes, 0 * axes[:, :1]]))

    def arranged(self, axes: Sequence[int]) -> Peak:
        """With the coordinates in another order."""
        return self._replace(centre=self.centre[list(axes)], frame=self.frame[:, list(axes)])

    def select(self, lines: Array) -> Peak:
        return Peak(self.centre[:, lines], self.frame[lines], self.height[lines], self.found[lines])


def log_volume(frame: Array) -> Array:
    return np.log(np.abs(frame[:, 0, 0])) if frame.shape[1] == 1 else np.linalg.slogdet(frame)[1]


def heights(f: Surface, lines: Array, points: Array) -> Array:
    """f, with −∞ wherever it has no finite value."""
    values = f(lines, points)
    return np.broadcast_to(np.where(values < np.inf, values, -np.inf), points.shape[1:])


def along(frame: Array, offsets: Array) -> Array:
    """Offsets in each frame (k × points, or k × points × L) as displacements (k × points × L)."""
    offsets = offsets if offsets.ndim == 3 else offsets[:, :, None]
    return sum(frame[:, :, j].T[:, None] * offsets[j] for j in range(len(offsets)))


@cache
def _stencil(k: int) -> Array:
    axes = np.eye(k)
    half = np.array([*axes, *((a + b) / 2 for a, b in combinations(axes, 2))]).T
    return np.hstack([half, -half])


def _differences(values: Array, middle: Array, k: int) -> tuple[Array, Array]:
    """The gradient (L × k) and minus the Hessian (L × k × k), from the values on the stencil."""
    ahead, behind = np.split(values - middle, 2)
    bend = -(ahead + behind)
    curvature = np.empty((len(middle), k, k))
    for i in range(k):
        curvature[:, i, i] = bend[i]
    for n, (i, j) in enumerate(combinations(range(k), 2), k):
        curvature[:, i, j] = curvature[:, j, i] = 2 * bend[n] - (bend[i] + bend[j]) / 2
    return (ahead - behind)[:k].T / 2, curvature


def best_of(f: Surface, lines: Array, points: Array) -> tuple[Array, Array]:
    """The highest of several points for each function, and its height."""
    values = heights(f, lines, points)
    best, each = values.argmax(axis=0), np.arange(len(lines))
    return points[:, best, each], values[best, each]


def _advance(f: Surface, lines: Array, start: tuple[Array, Array], direction: Array, strides: Array) -> Array:
    """Moves the `lines` of `start` (centre, height) by the best stride, and returns it, or else 0."""
    centre, height = start
    values = heights(f, lines, centre[:, None, lines] + direction[:, None] * strides)
    best, each = values.argmax(axis=0), np.arange(len(lines))
    stride = np.where(
        values[best, each] > height[lines], np.broadcast_to(strides, values.shape)[best, each], 0
    )
    centre[:, lines] += np.where(stride != 0, direction * stride, 0)
    height[lines] = np.maximum(values[best, each], height[lines])
    return stride


def climb(f: Surface, starts: Array, frame: Array, rounds: int = 60, slack: float = 0.3) -> Peak:
    """Newton's method with a line search, from the best of `starts` (k × points × L).

    Differences are taken across the whole width of the peak, so kinks and flat tops do no harm. It
    rests within about `slack` widths of the top.
    """
    k, _, count = starts.shape
    centre, height = best_of(f, np.arange(count), starts)
    if (lost := np.flatnonzero(height == -np.inf)).size:
        centre[:, lost], height[lost] = best_of(f, lost, centre[:, None, lost] + _RESCUE)
    frame, found = frame.copy(), np.zeros(count, bool)
    lines = np.flatnonzero(height > -np.inf)
    for _ in range(rounds):
        if not lines.size:
            break
        here, level, axes = centre[:, lines], height[lines], frame[lines]
        # Far from the peak f is huge, and a difference must stay above its rounding.
        step = np.sqrt(1 + 1e-9 * np.abs(level))
        values = heights(f, lines, here[:, None] + along(axes, _stencil(k)) * step)
        wall = 1e3 * step**2 + np.maximum(values.max(axis=0) - level, 0) * 4
        slope, curvature = _differences(np.maximum(values, level - wall), level, k)
        # Between two axes that both end in walls, the mixed difference tells nothing.
        walled = (np.maximum(*np.split(values, 2))[:k] < level - wall).T
        curvature[walled[:, :, None] & walled[:, None] & ~np.eye(k, dtype=bool)] = 0
        slope, curvature = slope / step[:, None], curvature / step[:, None, None] ** 2
        if k == 1:
            bends = curvature[:, 0]
        else:
            bends, turn = np.linalg.eigh(np.nan_to_num(curvature))
            slope, axes = (slope[:, None] @ turn)[:, 0], axes @ turn
        size = np.clip(np.abs(bends), 1e-3, 1e4)
        steady: Array = ((bends > 0.3) & (bends < 3)).all(axis=1)
        travel = np.zeros_like(slope)
        far = np.flatnonzero(~steady | (np.square(slope).sum(axis=1) > slack**2))
        if far.size:
            move = (slope / size)[far]
            newton = (axes[far] @ move[:, :, None])[:, :, 0].T
            travel[far] = np.abs(move * _advance(f, lines[far], (centre, height), newton, _STRIDES)[:, None])
        # Where f is not yet like a parabola, each direction of the frame is searched on its own.
        far = np.flatnonzero(~steady | (np.abs(slope).max(axis=1) > 3))
        for j in range(k if far.size else 0):
            direction = axes[far, :, j].T * np.where(slope[far, j] < 0, -1, 1) * step[far]
            travel[far, j] += np.abs(_advance(f, lines[far], (centre, height), direction, _LADDER))
        # Against a wall such as exp(u) the bend overstates the change, so the correction is damped.
        # On a slope the frame grows only with the distance travelled, or it would overshoot the top.
        stretch = size ** np.where(steady[:, None] | (bends > 500) | (bends < 0.02), -0.5, -0.3)
        room = np.maximum(np.maximum(travel / 8, 1), 3 / (np.abs(slope) + 1e-300))
        frame[lines] = axes * np.minimum(stretch, room)[:, None]
        rested = steady & (height[lines] - level < slack**2 / 2)
        found[lines[rested]] = True
        lines = lines[~rested & (np.abs(frame[lines]).max(axis=(1, 2)) < 1e150)]
    return Peak(centre, frame, height, found)


def polish(f: Surface, peak: Peak, rounds: int = 40) -> Peak:
    """The top of a smooth peak to about 10⁻⁹ of its width, by differences of the fourth order.

    `found` is false where the function rises without end or is flat.
    """
    k, count = peak.centre.shape
    centre, height, found = peak.centre.copy(), peak.height.copy(), np.zeros(count, bool)
    frame = peak.frame.copy()
    lines = np.flatnonzero(height > -np.inf)
    offsets = np.hstack([_stencil(k), 2 * _stencil(k)])
    for _ in range(rounds):
        if not lines.size:
            break
        here, level, axes = centre[:, lines], height[lines], frame[lines]
        step = np.minimum(2e-3 * np.cbrt(1 + np.abs(level)), 0.2)
        near, wide = np.split(heights(f, lines, here[:, None] + along(axes, offsets) * step), 2)
        slope, curvature = _differences(near, level, k)
        slope = (4 * slope - _differences(wide, level, k)[0] / 2) / (3 * step[:, None])
        curvature = np.nan_to_num(curvature / step[:, None, None] ** 2, posinf=0, neginf=0)
        bends, turn = np.linalg.eigh(curvature)
        curved = bends[:, 0] > 1e-4
        move = np.einsum("lij,lj,lkj,lk->li", turn, 1 / np.maximum(np.abs(bends), 1e-4), turn, slope)
        size = np.abs(move).max(axis=1)
        newton = np.einsum("lij,lj->il", axes, move)
        trials = here[:, None] + newton[:, None] * _STRIDES
        there, top = best_of(f, lines, trials)
        # So near the top, rounding hides the gain from the line search.
        close = size < 1e-2 * step
        there = np.where(close, trials[:, 0], there)
        moved = close | (top > level)
        centre[:, lines[moved]], height[lines[moved]] = there[:, moved], np.maximum(top, level)[moved]
        found[lines[close & curved]] = True
        lines = lines[moved & curved & ~close]
    return Peak(centre, frame, height, found)


def zoom(f: Surface, centre: Array, widths: Array, axes: list[int], tilt: Array) -> tuple[Array, Array]:
    """The top of f over `axes`, and its height, by nested searches on shrinking grids: for peaks with kinks.

    f gains `tilt` for each width along an axis, which picks one end of a flat top.
    """
    (k, count), axis = centre.shape, axes[0]
    grid = np.linspace(-1, 1, 9)[:, None]
    each, best, reach = np.arange(count), centre, 6 * widths[axis]
    for _ in range(19):
        points = np.repeat(best[:, None], len(grid), axis=1)
        points[axis] += grid * reach
        if axes[1:]:
            lines = np.tile(each, len(grid))
            points[axes[1:]] = centre[axes[1:], None]
            points, values = zoom(
                lambda inner, u, lines=lines: f(lines[inner], u),  # type: ignore[misc]
                points.reshape(k, -1),
                widths[:, lines],
                axes[1:],
                tilt[lines],
            )
            points, values = points.reshape(k, len(grid), count), values.reshape(len(grid), count)
        else:
            values = heights(f, each, points)
        values = values + tilt * (points[axis] - centre[axis]) / widths[axis]
        top = values.argmax(axis=0)
        best, height = points[:, top, each], values[top, each]
        reach = np.where((top == 0) | (top == len(grid) - 1), reach, reach / 4)
    return best, height
