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
# Quadrature around one peak also sees any other within so many of their widths.
_SEEN = 6
_NEEDLE = 0.25 ** np.arange(22)
_TOWARDS_IMAGE = np.array([0.2, 0.5, 0.85, 1, 1.15, 1.6, 2.5])[:, None, None]


class Search(NamedTuple):
    """Where to look for the peaks of L functions of k coordinates.

    The climb begins at the highest of `starts` (k × points × L), or with `from_each` at all of them.
    Then each axis is scanned as far as its one of `spans`, and at its `landmarks` (k × points × L).
    Spans of 0 ask for no scan. A cheaper `probe` may stand for the functions in the scans.
    Peaks count as two if they are so many widths `apart`.
    """

    starts: Array
    from_each: bool
    spans: Array
    landmarks: Array
    probe: Surface | None = None
    apart: float = _SEEN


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


def _distinct(climbs: Peak, owners: Array, count: int, apart: float) -> list[Peak]:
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
        room = apart * np.minimum(widths[:, left], widths[:, chosen[line]])
        distant = (np.abs(centre[:, left] - peak.centre[:, line]) > room).any(axis=0)
        depth = np.fmin(top.height[line] - height[left], top.log_mass[line] - mass[left])
        left = left[distant & (depth < _DEPTH)]
    return peaks


def _climb_for(
    f: Surface, owners: Array, starts: Array, frame: Array, rounds: int, slack: float = 0.3
) -> Peak:
    return climb(lambda lines, u: f(owners[lines], u), starts, frame, rounds, slack)


def _narrowed(f: Surface, owners: Array, points: Array, frame: Array) -> tuple[Array, Array]:
    """Frames for climbs from some points, and which points are needles.

    A needle stands on a hill and is far narrower along an axis, so steps that suit the hill miss its shape.
    """
    k, widths = len(points), np.linalg.norm(frame, axis=2).T
    shares = np.outer([-1, 1], _NEEDLE)[:, :, None, None] * np.eye(k)[:, None, None, :, None]
    trials = points[:, None] + (shares * widths).reshape(k, -1, len(owners))
    beside = heights(f, owners, trials).reshape(2, len(_NEEDLE), k, -1).max(axis=0)
    shrink = _NEEDLE[(beside > heights(f, owners, points[:, None]) - 0.5).argmax(axis=0)]
    needle = (shrink < 0.05).any(axis=0)
    return np.where(needle[:, None, None], np.eye(k) * (shrink * widths).T[:, None], frame), needle


def follow(f: Surface, guesses: Sequence[tuple[Array, Array]], rounds: int, slack: float) -> list[Peak]:
    """The peaks near some guesses, each the starts and the frame that `climb` takes."""
    if len(guesses) == 1:
        return [climb(f, *guesses[0], rounds, slack)]
    count = len(guesses[0][1])
    starts, frames = np.dstack([starts for starts, _ in guesses]), np.vstack([frame for _, frame in guesses])
    real = np.flatnonzero(~np.isnan(starts[0, 0]) | (np.arange(len(frames)) < count))
    climbs = _climb_for(f, real % count, starts[:, :, real], frames[real], rounds, slack)
    return _distinct(climbs, real % count, count, _SEEN)


def _on_needles(f: Surface, top: Peak, apart: float) -> list[Peak]:
    """`top`, climbed again wherever it has not come to rest because it stands on a needle."""
    lines = np.flatnonzero(~top.found & (top.height > -np.inf))
    if lines.size:
        frame, needle = _narrowed(f, lines, top.centre[:, lines], top.frame[lines])
        if needle.any():
            again = _climb_for(f, lines[needle], top.centre[:, None, lines[needle]], frame[needle], 60)
            top.height[lines[needle][again.found]] = -np.inf
            return _with([top], again, lines[needle], apart)
    return [top]


def first_peaks(f: Surface, search: Search) -> list[Peak]:
    """The peaks that are reached from the starts."""
    starts = search.starts
    k, points, count = starts.shape
    # Starts that lie very close together show the scale of their axis.
    spread = np.ptp(starts, axis=1).T
    frame = np.eye(k) * np.where((spread > 0) & (spread < 1e-3), spread, 1)[:, None]
    if not search.from_each:
        return _on_needles(f, climb(f, starts, frame, rounds=150), search.apart)
    owners = np.tile(np.arange(count), points)
    climbs = _climb_for(f, owners, starts.reshape(k, 1, -1), frame[owners], 60)
    # A true peak wins over a climb that never ended, as where a density is unbounded in a far corner.
    ranks = [part.reshape(points, count) for part in (climbs.height, climbs.found)]
    best = np.lexsort(ranks, axis=0)[-1] * count + np.arange(count)
    top = climb(f, climbs.centre[:, None, best], climbs.frame[best], rounds=90)
    return _with([top], climbs, owners, search.apart)


def _with(peaks: Sequence[Peak], climbs: Peak, owners: Array, apart: float) -> list[Peak]:
    """`peaks` and those of `climbs` that came to rest."""
    count = len(peaks[0].height)
    owners = np.concatenate([np.tile(np.arange(count), len(peaks)), owners[climbs.found]])
    return _distinct(joined([*peaks, climbs.select(climbs.found)]), owners, count, apart)


@cache
def _symmetries(k: int) -> Array:
    """Each way but the identity to exchange axes and reverse them (k × k × ways)."""
    ways = product(permutations(np.eye(k)), product([1, -1], repeat=k))
    return np.dstack([np.multiply(rows, signs) for rows, signs in ways][1:])


def _rays(peak: Peak, spans: Array, landmarks: Array, steps: int) -> list[tuple[Array, float]]:
    """Steps away from each peak (k × points × rays × L): along the axes and its frame, and to its images.

    Each set comes with the depth of the least valley that counts.
    """
    centre, k = peak.centre[:, None], len(spans)
    t = np.linspace(0, 1, steps + 1)[1:, None]
    ladder = np.sinh(10 * t + 20 * t**5)  # out to 10¹² widths, and finest in the first thousands
    # A peak near 0 may be far narrower than its distance from this one.
    near_zero = np.outer([-1, 1], np.geomspace(1e-6, 1, steps // 2)).reshape(-1, 1) * centre
    images = np.einsum("ijw,jl->iwl", _symmetries(k), peak.centre)
    rays = [(_TOWARDS_IMAGE * (images - centre)[:, None], 1e-3)]
    for sign in (-1, 1):
        lengths = np.hstack(
            [ladder * peak.widths[:, None], sign * (np.hstack([near_zero, landmarks]) - centre)]
        )
        lengths = np.sort(lengths, axis=1)
        wanted = (lengths > 0) & (lengths <= spans[:, None, None]) & (np.diff(lengths, axis=1, prepend=0) > 0)
        lengths = np.sort(np.where(wanted, lengths, np.nan), axis=1)[:, : wanted.sum(axis=1).max()]
        rays.append((sign * np.eye(k)[:, None, :, None] * lengths.swapaxes(0, 1), 1e-3))
        if k > 1:
            # Such a ray is a chord of a curved ridge, and dips a little between two of its points.
            aslant = sign * along(peak.frame, np.eye(k))[:, None] * ladder[:, None]
            rays.append((np.where(np.abs(aslant) <= spans[:, None, None, None], aslant, np.nan), 3))
    return rays


def _rises(f: Surface, lines: Array, peak: Peak, rays: Array, depth: float) -> tuple[Array, Array]:
    """The points at which f has risen again on a ray, beyond a valley; and which peak each ray left."""
    points = peak.centre[:, None, None] + np.pad(rays, [(0, 0), (1, 0), (0, 0), (0, 0)])
    values = heights(f, lines, points.reshape(len(points), -1, len(lines))).reshape(points.shape[1:])
    here, valley = values[1:-1], np.minimum.accumulate(values)[:-2]
    drops = np.array([here - values[:-2], here - values[2:]])
    rising = (drops > 0).all(axis=0) & (np.minimum(here, values[0]) - valley > depth + 1e-9 * np.abs(here))
    # The top between two points exceeds the higher by less than the steeper drop from it.
    rising &= here + 2 * np.where(np.isfinite(drops), drops, 0).max(axis=0) > values[0] - _DEPTH
    place, ray, which = np.nonzero(rising)
    return points[:, place + 1, ray, which], which


def surveyed(f: Surface, peaks: list[Peak], search: Search) -> list[Peak]:
    """`peaks` and the others that rays from them lead to."""
    k, count = peaks[0].centre.shape
    growing, landmarks = peaks[0].found & search.spans.any(), search.landmarks
    while growing.any():
        known = joined(peaks)
        sources = np.flatnonzero(known.found & np.tile(growing, len(peaks)))
        lines, known = sources % count, known.select(sources)
        rays = _rays(known, search.spans, landmarks[:, :, lines], 96 if len(lines) < 20 else 16)
        rises = [_rises(search.probe or f, lines, known, *some) for some in rays]
        starts, which = (np.hstack(part) for part in zip(*rises, strict=True))
        if not which.size:
            break
        frame = _narrowed(search.probe or f, lines[which], starts, known.frame[which])[0]
        climbs = _climb_for(f, lines[which], starts[:, None], frame, 60)
        before, peaks = peaks, _with(peaks, climbs, lines[which], search.apart)
        growing = (_counted(peaks) > _counted(before)) | (peaks[0].height > before[0].height + 1)
        growing &= _counted(peaks) <= _most(k)
        if k == 1:
            landmarks = landmarks[:, :0]  # Each scan would pass the same ones.
    return peaks
