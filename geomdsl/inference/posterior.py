"""The posterior of each sample, as a weight on the real axes u, and means under it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from geomdsl.inference.estimates import maximum
from geomdsl.inference.numeric.climb import Peak
from geomdsl.inference.numeric.maxima import Maximum
from geomdsl.inference.numeric.nested import Point, Problem, nested, section, select
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import Estimate, Lines, Panels, Values
from geomdsl.inference.numeric.peaks import are_complete, first_peaks, surveyed
from geomdsl.inference.numeric.program import Jitter
from geomdsl.inference.numeric.roots import crossings
from geomdsl.inference.sample import Quantity, Sample

# Functions of the samples' numbers and of the coordinates.
Functions = Callable[[Array, Sequence[Array]], list[Array]]

_SEARCH = np.sinh(np.linspace(-6, 6, 25))[:, None]
_MOST_KINKS = 300
_FAR = 1e11


class Accuracy(NamedTuple):
    """The relative error to aim for, and the nodes in a panel."""

    tolerance: float
    nodes: int


class Averages(NamedTuple):
    """What to average. The functions may jump at `marks` (k × samples), and where one of `edges` is zero."""

    functions: Functions
    marks: Array | None = None
    edges: Functions | None = None


class Posterior:
    """Likelihood × prior for each of several independent samples.

    `peak` is where each sample's weight is highest in u, and `noise` how far rounding moves its logarithm
    there. Where not `complete`, it has peaks that quadrature would miss.
    """

    def __init__(
        self, sample: Sample, priors: Sequence[tuple[Quantity, float]], starts: Array, accuracy: Accuracy
    ) -> None:
        """Each prior comes with the power to which it is raised."""
        self.sample, self.priors, self.accuracy = sample, priors, accuracy
        self._height = np.full(len(sample.rows), -np.inf)
        self._peaks: list[Peak] = []
        self.peak, self.complete = self._locate(starts)
        sums = [sample.likelihood, *(mean for quantity, _ in priors for mean in quantity.means)]
        refined = [part.refine(self.around(4), accuracy.tolerance) for part in sums]
        if any(refined):
            self.peak, self.complete = self._locate(starts)
        # The peak itself may sit on a jump, which any rounding crosses.
        near, jitter = dict(enumerate(self.peak.around(1)[:, :-1])), Jitter()
        moved = np.abs(self.log(sample.rows, near, jitter) - self.log(sample.rows, near))
        self.noise = np.where(np.isfinite(moved), moved, 0).mean(axis=0) / 4

    def around(self, reach: float) -> list[Array]:
        """The coordinates at `reach` widths from the peak in each direction, and last at the peak."""
        return self.sample.values(self.sample.rows, dict(enumerate(self.peak.around(reach))))[0]

    def mode(self, starts: Array) -> Maximum:
        """The maximum of `density`. The search begins at `starts` too, where there may be other peaks."""
        sample, peak = self.sample, self.peak
        others = [
            np.where(other.found, other.centre[:, None], peak.centre[:, None]) for other in self._peaks[1:]
        ]
        smooth = sample.family.likelihood.rest is None and peak.found.all()
        near = np.hstack([peak.around(0.5), *others] if smooth else [peak.centre[:, None], *others, starts])
        # The weight differs from the density by the Jacobian alone, so a scan of one nearly serves for both.
        return maximum(sample, self.density, near, scan=len(sample.rows) == 1 or len(self._peaks) > 1)

    def density(self, rows: Array, values: Sequence[Array], jitter: Jitter | None = None) -> Array:
        """The log posterior density in the coordinates, up to a constant. With groups, one group's part."""
        log = self.sample.log_likelihood(rows, values, jitter)
        return sum((share * prior.log(rows, values) for prior, share in self.priors), log)

    def log(self, rows: Array, point: Point, jitter: Jitter | None = None) -> Array:
        """The log weight at a point u."""
        values, log_slope = self.sample.values(rows, point)
        if jitter is not None:
            values = list(map(jitter, values))
        return self.density(rows, values, jitter) + log_slope

    def _weight(
        self, rows: Array, values: Sequence[Array], log_slope: Array, tolerance: float
    ) -> tuple[Array, Array]:
        """The same, with the prior only as accurate as its weight requires; and a bound on its rounding."""
        log, rounding = self.sample.likelihood(rows, values)
        log = self.sample.walled(log, values) + log_slope
        for prior, share in self.priors:

            def allowed(log_prior: Array, log: Array = log) -> Array:
                depth = np.fmax(self._height[rows] - log - log_prior, 0)
                return np.minimum(tolerance * np.exp(depth), 0.05) + 1e-6 * depth

            worth = prior.formula.fragile_log and log > self._height[rows] - 1000
            log = log + share * prior.log(rows, values, allowed, worth)
        return log, rounding

    def _rough(self, rows: Array, point: Point) -> Array:
        return self._weight(rows, *self.sample.values(rows, point), 1e-3)[0]

    def _locate(self, starts: Array) -> tuple[Peak, Array]:
        rows, axes = self.sample.rows, self.sample.axes
        # A prior may have a spike, with no slope to show it, at 0 or at a number written in it.
        spikes = [0, *(number for prior, _ in self.priors for number in prior.formula.numbers)]
        search = self.sample.search(starts, axes, rows, places=spikes)
        surface = section(self._rough, rows, {}, axes)
        self._height = np.full(len(rows), -np.inf)
        peaks = first_peaks(surface, search)
        self._height = peaks[0].height
        self._peaks = surveyed(surface, peaks, search)
        self._height = self._peaks[0].height
        return self._peaks[0], are_complete(self._peaks)

    @cached_property
    def _reach(self) -> list[float]:
        """How far in u each axis is integrated.

        A tail such as k^(n α) is heavy in log k where α is small, so with few rows it has mass beyond
        the range of floats. An axis is followed there if the weight goes on as the same power.
        """
        sample, found = self.sample, []
        for axis, ranges in enumerate(sample.ranges):
            rungs = ranges.reach * np.outer([0.6, 0.9, 1.2], [-1, 1])[:, :, None]
            point = {**dict(enumerate(self.peak.centre)), axis: rungs + 0 * sample.rows}
            near, edge, far = self._rough(sample.rows, point)
            goes_on = np.abs(far - 2 * edge + near) < 1e-9 * (1 + np.abs(edge))
            usable = ranges.bounded[0] and (goes_on | (near < -1e100)).all()
            found.append(_FAR if usable else ranges.reach)
        return found

    def _cuts(self, averages: Averages, axis: int, rows: Array, outer: Point, lines: Lines) -> list[Array]:
        sample, cuts = self.sample, []
        if averages.marks is not None:
            cuts.append(averages.marks[axis, rows][None])
        if axis in sample.family.likelihood.kinks and axis not in sample.shared:
            cuts.append(self._kinks(axis)[:, rows])
        if len(outer) == len(sample.axes) - 1:
            walls = sample.family.region.walls
            for edges in (averages.edges, (lambda _, values: walls(*values)) if walls.plan.outputs else None):
                if edges is not None:
                    cuts += self._zeros(edges, axis, rows, outer, lines)
        return cuts

    def _kinks(self, axis: int) -> Array:
        """The observations near the peak, which is where a location parameter has its kinks."""
        sample = self.sample
        places = sample.ranges[axis].position(sample.rows, sample.data.columns[0].T)
        near = np.abs(places - self.peak.centre[axis]) < (8 + 200 / sample.sizes) * self.peak.widths[axis]
        most = near.sum(axis=0).max()
        return np.sort(np.where(near, places, np.nan), axis=0)[:most] if most <= _MOST_KINKS else places[:0]

    def _zeros(self, edges: Functions, axis: int, rows: Array, outer: Point, lines: Lines) -> list[Array]:
        def all_at(line: Array, u: Array) -> list[Array]:
            return edges(rows[line], self.sample.values(rows[line], {**select(outer, line), axis: u})[0])

        grid = lines.centre + lines.width * _SEARCH
        if lines.cuts is not None:
            grid = np.sort(
                np.vstack([grid, np.where(np.isnan(lines.cuts), lines.centre, lines.cuts)]), axis=0
            )
        grid = np.clip(grid, -lines.reach, lines.reach)
        count = len(all_at(np.zeros(1, int), grid[:1, :1]))
        return [crossings(lambda line, u, k=k: all_at(line, u)[k], grid) for k in range(count)]  # type: ignore[misc]

    def means(self, averages: Averages, order: Sequence[int], kept: list[Panels] | None = None) -> Estimate:
        """The posterior means (functions × samples), over the axes in `order`, the first outermost.

        `kept` takes the panels of the outermost axis, in units of that axis of `peak`.
        """
        sample, (tolerance, nodes) = self.sample, self.accuracy

        def at(rows: Array, point: Point) -> Values:
            values, log_slope = sample.values(rows, point)
            log, rounding = self._weight(rows, values, log_slope, tolerance)
            return Values(log, averages.functions(rows, values), rounding / 2)

        problem = Problem(self._rough, at, partial(self._cuts, averages), self._reach, nodes)
        return self._integrate(problem, order, np.maximum(tolerance, 10 * self.noise), kept)

    def _integrate(
        self, problem: Problem, order: Sequence[int], tolerance: Array, kept: list[Panels] | None
    ) -> Estimate:
        peaks = [peak.arranged(order) for peak in self._peaks]
        return nested(problem, self.sample.rows, {}, order, peaks, tolerance, kept)
