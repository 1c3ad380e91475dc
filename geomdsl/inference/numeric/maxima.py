"""Maxima to full accuracy: inside the ranges, at an end of one, or on a kink."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from geomdsl.inference.numeric.climb import Peak, Surface, climb, heights, polish, zoom
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.peaks import Search, first_peaks, joined, surveyed

_INWARD = np.arange(-36.0, 37, 1.5)[:, None]


class Maximum(NamedTuple):
    """`position` (k × L) is infinite at an end of a range.

    Where `flat`, it is the middle of a range of maxima. Where `tied`, another one lies apart from it.
    """

    position: Array
    height: Array
    found: Array
    flat: Array
    tied: Array


def _level(a: Array, b: Array) -> Array:
    return np.abs(a - b) <= 1e-11 * (1 + np.minimum(np.abs(a), np.abs(b)))


def _highest(rivals: Sequence[Maximum]) -> Maximum:
    """Of equal maxima, the one nearest to u = 0, and of mirror images the positive one."""
    best = rivals[0]
    for rival in rivals[1:]:
        old, new = (np.clip(each.position, -1e300, 1e300) for each in (best, rival))
        apart = np.abs(new - old) > 1e-6 * (np.abs(old) + np.abs(new))
        level = _level(rival.height, best.height) & (rival.found == best.found)
        tie = level & apart.any(axis=0)
        nearer = (np.abs(new) - 1e-5 * new < np.abs(old) - 1e-5 * old)[apart.argmax(axis=0), range(len(tie))]
        better = np.where(level, tie & nearer, rival.found & (~best.found | (rival.height > best.height)))
        best = Maximum(*(np.where(better, *pair) for pair in zip(rival, best, strict=True)))
        best = best._replace(tied=best.tied | tie)
    return best


def _holding(f: Surface, held: Array) -> Surface:
    """f at the coordinates `held` (k × L) that are numbers, with a unit parabola about 0 in their place."""
    if np.isnan(held).all():
        return f

    def surface(lines: Array, u: Array) -> Array:
        values = held[:, None, lines]
        free = np.isnan(values)
        return f(lines, np.where(free, u, values)) - np.square(np.where(free, 0, u)).sum(axis=0) / 2

    return surface


def _smooth_top(f: Surface, peak: Peak, held: Array) -> Maximum:
    top = polish(_holding(f, held), peak)
    no = np.zeros_like(top.found)
    return Maximum(np.where(np.isnan(held), top.centre, held), top.height, top.found, no, no.copy())


def _kinked_top(f: Surface, peak: Peak, held: Array, kinks: list[int]) -> Maximum:
    """By turns, a search on grids along the axes with `kinks` and Newton's method along the others."""
    free, widths, tilt = np.isnan(held), peak.widths, np.full(len(peak.height), 1e-5)
    start, frame = np.where(free, peak.centre, 0), np.tile(np.eye(len(held)), (len(tilt), 1, 1))
    for _ in range(8):
        left, right = (zoom(_holding(f, held), start, widths, kinks, sign * tilt)[0] for sign in (-1, 1))
        pinned = held.copy()
        pinned[kinks] = np.where(free, (left + right) / 2, held)[kinks]
        rest = climb(_holding(f, pinned), np.where(np.isnan(pinned), start, 0)[:, None], frame, rounds=150)
        top = _smooth_top(f, rest, pinned)
        before, start = start, np.where(free, top.position, 0)
        if not (np.abs(start - before) > 1e-7 * widths)[kinks].any():
            break
    return top._replace(found=top.found & peak.found, flat=(np.abs(right - left) > 1e-4 * widths).any(axis=0))


def _along(f: Surface, position: Array, axis: int, places: Array) -> tuple[Array, Array, Array]:
    """The heights at some `places` (any number × L) on one axis, the best such point, and its height."""
    trials, each = np.repeat(position[:, None], len(places), axis=1), np.arange(position.shape[1])
    trials[axis] = places
    values = heights(f, each, trials)
    return values, trials[:, values.argmax(axis=0), each], values.max(axis=0)


def _top(f: Surface, search: Search, held: Array, kinks: list[int]) -> Maximum:
    surface, starts = _holding(f, held), np.where(np.isnan(held)[:, None], search.starts, 0)
    search = search._replace(starts=starts, probe=search.probe and _holding(search.probe, held), apart=1)
    first, *others = surveyed(surface, first_peaks(surface, search), search)
    # A climb stops a little short of the top, so peaks of nearly one height must all be finished.
    rivals = [first, *(peak for peak in others if (peak.height > first.height - 0.5).any())]
    for axis in kinks if search.landmarks.size else ():
        # A likelihood that jumps at each row is a saw, whose highest tooth no climb can feel.
        _, tooth, height = _along(surface, first.centre, axis, search.landmarks[axis])
        if (height > first.height).any():
            rivals.append(first._replace(centre=tooth, height=height))
    count, peak, held = len(first.height), joined(rivals), np.tile(held, len(rivals))

    def each(lines: Array, u: Array) -> Array:
        return f(lines % count, u)

    tops = _kinked_top(each, peak, held, kinks) if kinks else _smooth_top(each, peak, held)
    return _highest(
        [Maximum(*parts) for parts in zip(*(np.hsplit(p, len(rivals)) for p in tops), strict=True)]
    )


def _from_ends(f: Surface, search: Search, held: Array, kinks: list[int]) -> Maximum:
    """The maximum with some coordinates `held` at an end, each let go where f is higher inside."""
    top = _top(f, search, held, kinks)
    for _ in range(len(held)):
        before = top
        for axis in np.flatnonzero(np.isinf(held).any(axis=1)).tolist():
            places = np.vstack([np.tile(_INWARD, held.shape[1]), search.starts[axis]])
            _, there, height = _along(f, top.position, axis, places)
            better = np.isinf(held[axis]) & (height > top.height) & ~_level(height, top.height)
            if better.any():
                held[axis, better] = np.nan
                start = np.nan_to_num(np.where(better, there, top.position), posinf=0, neginf=0)
                top = _top(f, search._replace(starts=start[:, None], from_each=False), held, kinks)
        if top is before:
            break
    return top


def maximise(f: Surface, search: Search, closed: Array, kinks: list[int]) -> Maximum:
    """The maxima of functions of u. `closed` (k × 2 × L) tells whether u = −∞ and u = +∞ are allowed.

    The closed ends are tried first, since a likelihood nearly always climbs all the way to its jump.
    """
    ends = np.where(closed, [[-np.inf], [np.inf]], np.nan)
    choices = [
        [np.fmin(*pair), np.fmax(*pair)] if both.all(axis=0).any() else [np.fmin(*pair)]
        for pair, both in zip(ends, closed, strict=True)
    ]
    top = _highest([_from_ends(f, search, np.array(held), kinks) for held in product(*choices)])
    for axis in np.flatnonzero((np.isinf(top.position) & top.tied).any(axis=1)).tolist():
        flat = top.tied & _level(_along(f, top.position, axis, _INWARD)[0], top.height).all(axis=0)
        top.position[axis, flat], top.flat[flat] = 0, True
    return top._replace(tied=top.tied & ~top.flat)
