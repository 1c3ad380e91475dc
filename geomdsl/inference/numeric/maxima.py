"""Maxima to full accuracy: inside the ranges, at an end of one, or on a kink."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from geomdsl.inference.numeric.climb import Peak, Surface, best_of, climb, heights, polish, zoom
from geomdsl.inference.numeric.operations import Array

_INWARD = np.arange(-36.0, 37, 3)


class Maximum(NamedTuple):
    """`position` (k × L) is infinite at an end of a range. Where `flat`, it is the middle of many maxima."""

    position: Array
    height: Array
    found: Array
    flat: Array


def peaks(f: Surface, starts: Array, several: bool) -> tuple[Peak, list[Peak]]:
    """The highest peak reached from `starts` (k × points × L), and with `several`, that from each."""
    k, points, count = starts.shape
    # Starts that lie very close together show the scale of their axis.
    spread = np.ptp(starts, axis=1).T
    frame = np.eye(k) * np.where((spread > 0) & (spread < 1e-3), spread, 1)[:, None]
    if not several:
        return climb(f, starts, frame, rounds=150), []
    rows = np.tile(np.arange(count), points)
    each = climb(lambda lines, u: f(rows[lines], u), starts.reshape(k, 1, -1), frame[rows])
    # A true peak wins over a climb that never ended, as where a density is unbounded in a far corner.
    ranks = [part.reshape(points, count) for part in (each.height, each.found)]
    best = np.lexsort(ranks, axis=0)[-1] * count + np.arange(count)
    top = climb(f, each.centre[:, None, best], each.frame[best], rounds=90)
    return top, [each.select(np.arange(count) + start * count) for start in range(points)]


def _held(f: Surface, held: Array, values: Array) -> Surface:
    """f with the `held` coordinates (k × L) at `values`, and a unit parabola about 0 in their place."""
    if not held.any():
        return f

    def surface(lines: Array, u: Array) -> Array:
        mask = held[:, None, lines]
        return f(lines, np.where(mask, values[:, None, lines], u)) - np.square(mask * u).sum(axis=0) / 2

    return surface


def _top(f: Surface, starts: Array, held: Array, values: Array, kinks: list[int], several: bool) -> Maximum:
    surface = _held(f, held, values)
    peak = peaks(surface, np.where(held[:, None], 0, starts), several)[0]
    if not kinks:
        peak = polish(surface, peak)
        return Maximum(
            np.where(held, values, peak.centre), peak.height, peak.found, np.zeros_like(peak.found)
        )
    kinked = held.copy()
    kinked[kinks] = True
    position, widths = np.where(held, values, peak.centre), peak.widths
    for _ in range(8):
        start, tilt = np.where(held, 0, position), np.full(len(peak.height), 1e-5)
        left, right = (zoom(surface, start, widths, kinks, sign * tilt)[0] for sign in (-1, 1))
        middle = np.where(held, values, (left + right) / 2)
        top = _top(f, middle[:, None], kinked, middle, [], False)
        moved = np.abs(np.where(held, 0, top.position) - start) / widths
        position = top.position
        if not (moved[kinks] > 1e-7).any():
            break
    return top._replace(found=top.found & peak.found, flat=(np.abs(right - left) > 1e-4 * widths).any(axis=0))


def maximise(f: Surface, starts: Array, closed: Array, kinks: list[int], several: bool) -> Maximum:
    """The maxima of functions of u. `closed` (k × 2 × L) tells whether u = −∞ and u = +∞ are allowed.

    A closed end is tried first, since a likelihood nearly always climbs all the way to its jump.
    """
    k, _, count = starts.shape
    each = np.arange(count)
    held, ends = closed.any(axis=1), np.where(closed[:, 0], -np.inf, np.inf)
    top = _top(f, starts, held, ends, kinks, several)
    for _ in range(k):
        improved = False
        for axis in np.flatnonzero(held.any(axis=1)):
            trials = np.repeat(top.position[:, None], len(_INWARD) + 2, axis=1)
            trials[axis, 2:] = _INWARD[:, None]
            trials[axis, :2] = np.where(closed[axis], [[-np.inf], [np.inf]], 0)
            there, height = best_of(f, each, trials)
            better = held[axis] & (height > top.height + 1e-11 * (1 + np.abs(height)))
            if better.any():
                improved = True
                held[axis] &= ~(better & np.isfinite(there[axis]))
                ends[axis] = np.where(better, there[axis], ends[axis])
                start = np.where(better, there, top.position)
                top = _top(f, np.where(np.isfinite(start), start, 0)[:, None], held, ends, kinks, False)
        if not improved:
            break
    for axis in np.flatnonzero(closed.all(axis=1).any(axis=1)):
        mirrored = top.position.copy()
        mirrored[axis] *= -1
        level = np.abs(heights(f, each, mirrored[:, None])[0] - top.height) < 1e-11 * (1 + np.abs(top.height))
        level &= held[axis] & closed[axis].all(axis=0)
        top.position[axis, level], top.flat[level] = 0, True
    return top
