"""Sums and integrals over the support of one observation, for many values of the parameters at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from geomdsl.inference.numeric.climb import Peak, climb
from geomdsl.inference.numeric.nested import cuts_around
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import Estimate, Lines, Panels, Values, integrate
from geomdsl.inference.numeric.peaks import Search, are_complete, surveyed
from geomdsl.inference.numeric.ranges import Ranges

# body(lines, x): the log kernel and then each function, for the parameters numbered `lines`.
Body = Callable[[Array, Array], list[Array]]

_CHUNK = 1024
_STARTS = np.array([0, -1, 1, -3, 3, -8, 8, -20, 20.0])
_LONGEST_SUM = 1 << 16


def _peaks(ranges: Ranges, body: Body) -> list[Peak]:
    """The kernel's peaks in the u of `ranges`. The first is not `found` if there are too many."""

    def surface(lines: Array, u: Array) -> Array:
        x, log_slope = ranges.value(lines, u[0])
        return body(lines, x)[0] + log_slope

    count = len(ranges.lower)
    starts = np.tile(_STARTS[:, None], (1, 1, count))
    first = climb(surface, starts, np.ones((count, 1, 1)), rounds=25, slack=1)
    peaks = surveyed(surface, [first], Search(starts, False, np.array([ranges.span]), starts[:, :0]))
    return [peaks[0]._replace(found=peaks[0].found & are_complete(peaks)), *peaks[1:]]


def over_interval(ranges: Ranges, body: Body, kept: list[Panels] | None = None) -> tuple[Estimate, Peak]:
    """The log mass and the means, and the kernel's highest peak in the u of `ranges`."""

    def integrand(lines: Array, u: Array) -> Values:
        x, log_slope = ranges.value(lines, u)
        log, *values = body(lines, x)
        return Values(log + log_slope, values)

    peak, *others = _peaks(ranges, body)
    tolerance = np.where(peak.found, 1e-11 if kept is None else 1e-14, 1.0)
    lines = Lines(peak.centre[0], peak.widths[0], tolerance, ranges.reach)
    if others:
        lines = lines._replace(cuts=np.vstack([cuts_around(other, lines) for other in others]))
    return integrate(integrand, lines, 24, kept), peak


def atoms(kind: str, parts: Sequence[Array], body: Body) -> Array:
    """The points (any number × lines) that carry a discrete law; not a number where a line has fewer."""
    if kind == "finite":
        return np.array(parts)
    lower, upper = parts
    lines = np.arange(len(lower))
    if (upper - lower).max() < 256:
        points = lower + np.arange((upper - lower).max() + 1)[:, None]
        return np.where(points <= upper, points, np.nan)
    ranges = Ranges(lower, upper)
    centres = [ranges.value(lines, peak.centre[0])[0] for peak in _peaks(ranges, body)]
    mode, *others = (lower + np.floor(centre - lower) for centre in centres)
    mode = np.where(np.isfinite(mode), mode, lower)
    # The sum runs from the highest peak at least as far as the others.
    top, reach = body(lines, mode)[0], 32
    needed = np.nan_to_num(np.abs(np.array([mode, *others]) - mode)).max(axis=0)
    while True:
        first, last = np.maximum(mode - reach, lower), np.minimum(mode + reach, upper)
        unfinished = (first > lower) & (body(lines, first)[0] > top - 45)
        unfinished |= (last < upper) & (body(lines, last)[0] > top - 45)
        unfinished |= needed > reach
        if not unfinished.any() or reach * len(lines) >= _LONGEST_SUM * 64:
            points = first + np.arange(2 * reach + 1)[:, None]
            return np.where((points <= last) & ~unfinished, points, np.nan)
        reach *= 2


def _over_atoms(points: Array, body: Body) -> Array:
    log, *values = body(np.arange(points.shape[1]), points)
    log = np.where(np.isnan(points), -np.inf, log)
    top = log.max(axis=0)
    weight = np.exp(log - top)
    mass = weight.sum(axis=0)
    means = (np.where(weight > 0, weight * value, 0).sum(axis=0) / mass for value in values)
    return np.array([top + np.log(mass), *means])


def average(kind: str, parts: Sequence[Array], body: Body) -> Array:
    """The log mass and then each mean, by line; not a number where the sum or integral does not settle.

    `parts` has the two ends of an interval or a lattice, or the values of a finite set.
    """
    results = []
    for first in range(0, len(parts[0]), _CHUNK):
        some = [part[first : first + _CHUNK] for part in parts]

        def shifted(lines: Array, x: Array, first: int = first) -> list[Array]:
            return body(lines + first, x)

        if kind == "interval":
            (log_mass, means, errors), peak = over_interval(Ranges(*some), shifted)
            found = np.array([log_mass, *means])
            results.append(np.where(peak.found & (errors < 1e-6 * (1 + np.abs(found))), found, np.nan))
        else:
            results.append(_over_atoms(atoms(kind, some, shifted), shifted))
    return np.hstack(results)
