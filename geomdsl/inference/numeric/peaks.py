"""Every peak that matters, for many functions at once.

They come as a list of `Peak`s, the highest first. A function with fewer peaks than the list is long
has no centre in the later ones.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from geomdsl.inference.numeric.climb import Peak, Surface, along, climb, heights
from geomdsl.inference.numeric.operations import Array

# A peak this far below the highest, in height and in the logarithm of its mass, does not matter.
_DEPTH = 35
_TOWARDS_IMAGE = np.array([0, 0.5, 0.85, 1, 1.15, 1.6, 2.5])[:, None, None]


class Search(NamedTuple):
    """Where to look for the peaks of L functions of k coordinates.

    The climb begins at the highest of `starts` (k × points × L), or with `from_each` at all of them.
    Then each axis is scanned as far as its one of `spans`, and at its `landmarks` (k × points × L).
    Spans of 0 ask for no scan. A cheaper `probe` may stand for the functions in the scans.
    """

    starts: Array
    from_each: bool
    spans: Array
    landmarks: Array
    probe: Surface | None = None


def _most(k: int) -> int:
    """Past this many, a search gives up."""
    return 216 // k**3


def _counted(peaks: Sequence[Peak]) -> Array:
    return np.sum([peak.height > -np.inf for peak in peaks], axis=0)


def are_complete(peaks: Sequence[Peak]) -> Array:
    """Whether the search did not give up, and floats can resolve each peak at its distance from the first."""
    blurred = [(np.abs(peak.centre - peaks[0].centre) > 1e11 * peak.widths).any(axis=0) for peak in peaks]
    return (_counted(peaks) <= _most(len(peaks[0].centre))) & ~np.any(blurred, axis=0)


def joined(peaks: Sequence[Peak]) -> Peak:
    centres, *others = zip(*peaks, strict=True)
    return Peak(np.hstack(centres), *map(np.concatenate, others))


def _distinct(climbs: Peak, owners: Array, count: int) -> list[Peak]:
    """The peaks that some climbs reached. Each of the `count` functions is the owner of at least one."""
    centre, widths, height = climbs.centre, climbs.widths, climbs.height
    mass, left, peaks = climbs.log_mass, np.lexsort([-height, owners]), []
    while left.size:
        highest = left[np.diff(owners[left], prepend=-1) > 0]
        chosen = np.full(count, -1)
        chosen[owners[highest]] = highest
        peak, absent = climbs.select(chosen), chosen < 0
        peak.centre[:, absent], peak.height[absent], peak.found[absent] = np.nan, -np.inf, False
        peaks.append(peak)
        line, top = owners[left], peaks[0]
        apart = (np.abs(centre[:, left] - peak.centre[:, line]) > widths[:, chosen[line]]).any(axis=0)
        left = left[
            apart & (np.fmax(height[left] - top.height[line], mass[left] - top.log_mass[line]) > -_DEPTH)
        ]
    return peaks


def _climb_for(
    f: Surface, owners: Array, starts: Array, frame: Array, rounds: int, slack: float = 0.3
) -> Peak:
    return climb(lambda lines, u: f(owners[lines], u), starts, frame, rounds, slack)


def follow(f: Surface, guesses: Sequence[tuple[Array, Array]], rounds: int, slack: float) -> list[Peak]:
    """The peaks near some guesses, each the starts and the frame that `climb` takes."""
    if len(guesses) == 1:
        return [climb(f, *guesses[0], rounds, slack)]
    count = len(guesses[0][1])
    starts, frames = np.dstack([starts for starts, _ in guesses]), np.vstack([frame for _, frame in guesses])
    real = np.flatnonzero(~np.isnan(starts[0, 0]) | (np.arange(len(frames)) < count))
    climbs = _climb_for(f, real % count, starts[:, :, real], frames[real], rounds, slack)
    return _distinct(climbs, real % count, count)


def first_peaks(f: Surface, search: Search) -> list[Peak]:
    """The peaks that are reached from the starts."""
    starts = search.starts
    k, points, count = starts.shape
    # Starts that lie very close together show the scale of their axis.
    spread = np.ptp(starts, axis=1).T
    frame = np.eye(k) * np.where((spread > 0) & (spread < 1e-3), spread, 1)[:, None]
    if not search.from_each:
        return [climb(f, starts, frame, rounds=150)]
    owners = np.tile(np.arange(count), points)
    climbs = _climb_for(f, owners, starts.reshape(k, 1, -1), frame[owners], 60)
    # A true peak wins over a climb that never ended, as where a density is unbounded in a far corner.
    ranks = [part.reshape(points, count) for part in (climbs.height, climbs.found)]
    best = np.lexsort(ranks, axis=0)[-1] * count + np.arange(count)
    top = climb(f, climbs.centre[:, None, best], climbs.frame[best], rounds=90)
    return _with([top], climbs, owners)


def _with(peaks: Sequence[Peak], climbs: Peak, owners: Array) -> list[Peak]:
    """`peaks` and those of `climbs` that came to rest."""
    count = len(peaks[0].height)
    owners = np.concatenate([np.tile(np.arange(count), len(peaks)), owners[climbs.found]])
    return _distinct(joined([*peaks, climbs.select(climbs.found)]), owners, count)


@cache
def _symmetries(k: int) -> Array:
    """Each way but the identity to exchange axes and reverse them (k × k × ways)."""
    ways = product(permutations(np.eye(k)), product([1, -1], repeat=k))
    return np.dstack([np.multiply(rows, signs) for rows, signs in ways][1:])


def _paths(peak: Peak, spans: Array, landmarks: Array, steps: int) -> list[Array]:
    """Paths from each peak (k × points × paths × L): along the axes and its frame, and to its images."""
    centre, k = peak.centre[:, None, None], len(spans)
    t = np.linspace(-1, 1, 2 * steps + 1)[:, None]
    ladder = np.sinh(10 * t + 20 * t**5)  # out to 10¹² widths, and finest in the first thousands
    # A peak near 0 may be far narrower than its distance from this one.
    shrinking = np.outer([-1, 1], np.geomspace(1e-6, 1, steps // 2)).reshape(-1, 1)
    offsets = np.hstack(
        [ladder * peak.widths[:, None], (shrinking - 1) * centre[:, 0], landmarks - centre[:, 0]]
    )
    offsets = np.sort(offsets, axis=1)
    wanted = (np.abs(offsets) <= spans[:, None, None]) & (np.diff(offsets, axis=1, prepend=-np.inf) > 0)
    offsets = np.sort(np.where(wanted, offsets, np.nan), axis=1)
    paths = [centre + np.eye(k)[:, None, :, None] * offsets.swapaxes(0, 1)]
    if k > 1:
        aslant = along(peak.frame, np.eye(k))[:, None] * ladder[:, None]
        paths.append(centre + np.where(np.abs(aslant) <= spans[:, None, None, None], aslant, np.nan))
    images = np.einsum("ijw,jl->iwl", _symmetries(k), peak.centre)[:, None]
    return [*paths, centre + _TOWARDS_IMAGE * (images - centre)]


def _rises(f: Surface, lines: Array, peak: Peak, paths: Array) -> tuple[Array, Array]:
    """The points, away from each peak, at which f has risen again on a path; and which peak it left."""
    flat = np.hstack([peak.centre[:, None], paths.reshape(len(paths), -1, len(lines))])
    used, values = ~np.isnan(flat).any(axis=0).all(axis=1), np.full(flat.shape[1:], -np.inf)
    values[used] = heights(f, lines, flat[:, used])
    level, values = values[0], values[1:].reshape(paths.shape[1:])
    here = values[1:-1]
    drops = np.array([here - values[:-2], here - values[2:]])
    steepest = np.where(np.isfinite(drops), drops, 0).max(axis=0)
    # The top between two points exceeds the higher by less than the steeper drop from it.
    rising = (drops > 0).all(axis=0) & (steepest > 1e-3 + 1e-9 * np.abs(here))
    rising &= here + 2 * steepest > level - _DEPTH
    place, path, which = np.nonzero(rising)
    starts = paths[:, place + 1, path, which]
    away = (np.abs(starts - peak.centre[:, which]) > peak.widths[:, which]).any(axis=0)
    return starts[:, away], which[away]


def surveyed(f: Surface, peaks: list[Peak], search: Search) -> list[Peak]:
    """`peaks` and the others that paths from them lead to."""
    k, count = peaks[0].centre.shape
    growing, landmarks = peaks[0].found & search.spans.any(), search.landmarks
    while growing.any():
        known = joined(peaks)
        sources = np.flatnonzero(known.found & np.tile(growing, len(peaks)))
        lines, known = sources % count, known.select(sources)
        paths = _paths(known, search.spans, landmarks[:, :, lines], 96 if len(lines) < 20 else 16)
        rises = [_rises(search.probe or f, lines, known, path) for path in paths]
        starts, which = (np.hstack(part) for part in zip(*rises, strict=True))
        if not which.size:
            break
        climbs = _climb_for(f, lines[which], starts[:, None], known.frame[which], 60)
        before, peaks = peaks, _with(peaks, climbs, lines[which])
        growing = (_counted(peaks) > _counted(before)) | (peaks[0].height > before[0].height + 1)
        growing &= _counted(peaks) <= _most(k)
        if k == 1:
            landmarks = landmarks[:, :0]  # Each scan would pass the same ones.
    return peaks
