"""The posterior of each sample, as a weight on the real axes u, and means under it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geomdsl.inference.estimates import Estimates, by_group, maximum
from geomdsl.inference.family import Quantity, Sample
from geomdsl.inference.numeric.climb import Peak, climb
from geomdsl.inference.numeric.maxima import peaks
from geomdsl.inference.numeric.nested import Point, Problem, log_volume, nested, section, select
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import Estimate, Lines, Panels
from geomdsl.inference.numeric.program import jittered
from geomdsl.inference.numeric.roots import crossings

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
    """Likelihood × prior. With groups, `prior` counts once, and `group_prior` once for each group.

    `peak` is where each sample's weight peaks in u, and `noise` how far rounding moves its logarithm there.
    """

    def __init__(
        self, sample: Sample, prior: Quantity, group_prior: Quantity | None, starts: Array, accuracy: Accuracy
    ) -> None:
        self.sample, self.accuracy = sample, accuracy
        self.priors = [(prior, 1 / len(sample.rows) if sample.shared else 1.0)]
        self.priors += [(group_prior, 1.0)] if group_prior else []
        self._height = np.full(len(sample.rows), -np.inf)
        self._summits: list[Peak] = []
        self.peak = self._locate(starts)
        sums = [sample.likelihood, *(mean for quantity, _ in self.priors for mean in quantity.means)]
        if any([part.refine(self.around(4), accuracy.tolerance) for part in sums]):  # noqa: C419
            self.peak = self._locate(starts)
        near = dict(enumerate(self.peak.around(1)))
        if not sample.shared:
            self._height = self.peak.height
        jitter = np.random.default_rng(0)
        moved = np.abs(self.log(sample.rows, near, jitter) - self.log(sample.rows, near))
        self.noise = np.where(np.isfinite(moved), moved, 0).mean(axis=0) / 4

    def around(self, reach: float) -> list[Array]:
        """The coordinates at `reach` widths from the peak in each direction, and last at the peak."""
        return self.sample.values(self.sample.rows, dict(enumerate(self.peak.around(reach))))[0]

    def mode(self, starts: Array) -> Estimates:
        """The maximum of `density`. The search begins at `starts` too, where there may be other peaks."""
        peak = self.peak
        alone = self.sample.family.likelihood.rest is None and peak.found.all()
        near = peak.around(0.5) if alone else np.hstack([peak.centre[:, None], starts])
        return maximum(self.sample, self.density, near)

    def density(
        self, rows: Array, values: Sequence[Array], jitter: np.random.Generator | None = None
    ) -> Array:
        """The log posterior density in the coordinates, up to a constant. With groups, one group's part."""
        log = self.sample.log_likelihood(rows, values, jitter)
        return sum((share * prior.log(rows, values) for prior, share in self.priors), log)

    def log(self, rows: Array, point: Point, jitter: np.random.Generator | None = None) -> Array:
        """The log weight at a point u."""
        values, log_slope = self.sample.values(rows, point)
        if jitter is not None:
            values = [jittered(value, jitter) for value in values]
        return self.density(rows, values, jitter) + log_slope

    def _weight(self, rows: Array, values: Sequence[Array], log_slope: Array, tolerance: float) -> Array:
        """The same, with the prior only as accurate as its weight requires."""
        log = self.sample.log_likelihood(rows, values) + log_slope
        for prior, share in self.priors:

            def allowed(log_prior: Array, log: Array = log) -> Array:
                depth = np.fmax(self._height[rows] - log - log_prior, 0)
                return np.minimum(tolerance * np.exp(depth), 0.05) + 1e-6 * depth

            worth = prior.formula.fragile and log > self._height[rows] - 1000
            log = log + share * prior.log(rows, values, allowed, worth)
        return log

    def _rough(self, rows: Array, point: Point) -> Array:
        return self._weight(rows, *self.sample.values(rows, point), 1e-3)

    def _locate(self, starts: Array) -> Peak:
        sample = self.sample
        if not sample.shared:
            several = sample.family.likelihood.rest is not None and starts.shape[1] > 1
            top, others = peaks(section(self._rough, sample.rows, {}, sample.axes), starts, several)
            self._summits, seen = [], [top]
            for other in others:
                new = other.found & (other.height > top.height - 30)
                for known in seen:
                    new &= ~known.found | (np.abs(other.centre - known.centre) > other.widths).any(axis=0)
                if new.any():
                    seen.append(other._replace(found=new))
            self._summits = seen[1:]
            return top
        local, shared, count = sample.local, sample.shared, len(sample.rows)
        self._own = np.unique(starts[local], axis=1), np.tile(np.eye(len(local)), (count, 1, 1))
        surface = section(self._profile, sample.rows[:1], {}, shared)
        common = self._common = peaks(surface, np.unique(starts[shared][:, :, :1], axis=1), False)[0]
        own = self._group_peaks(dict(zip(shared, common.centre, strict=True)))[2]
        self._own = own.centre[:, None], own.frame
        centre, frame = (
            np.empty((len(sample.axes), count)),
            np.zeros((count, len(sample.axes), len(sample.axes))),
        )
        for axes, part in ((shared, common), (local, own)):
            centre[axes], frame[np.ix_(sample.rows, np.array(axes), np.array(axes))] = part.centre, part.frame
        return Peak(centre, frame, own.height, own.found & common.found)

    def _group_peaks(self, point: Point) -> tuple[Array, Point, Peak]:
        rows, fixed = by_group(self.sample, point)
        starts, frame = self._own
        surface = section(self._rough, rows, fixed, self.sample.local)
        return rows, fixed, climb(surface, starts[:, :, rows], frame[rows], slack=0.05)

    def _profile(self, _: Array, point: Point) -> Array:
        """Laplace's approximation to the log weight of the shared coordinates."""
        own = self._group_peaks(point)[2]
        shape = np.broadcast_shapes(*map(np.shape, point.values()))
        return (own.height + log_volume(own.frame)).reshape(*shape, -1).sum(axis=-1)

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
            near, edge, far = self.log(sample.rows, point)
            goes_on = np.abs(far - 2 * edge + near) < 1e-9 * (1 + np.abs(edge))
            usable = ranges.bounded[0] and (goes_on | (near < -1e100)).all()
            found.append(_FAR if usable else ranges.reach)
        return found

    def _cuts(self, averages: Averages, axis: int, rows: Array, outer: Point, lines: Lines) -> Array | None:
        sample, cuts = self.sample, []
        if averages.marks is not None:
            cuts.append(averages.marks[axis, rows][None])
        for summit in self._summits:
            places = summit.centre[axis] + summit.widths[axis] * np.array([[-6], [-2], [2], [6]])
            cuts.append(np.where(summit.found, places, np.nan)[:, rows])
        if axis in sample.family.likelihood.kinks and axis not in sample.shared:
            cuts.append(self._kinks(axis)[:, rows])
        if len(outer) == len(sample.axes) - 1:
            walls = sample.family.region.walls
            for edges in (averages.edges, (lambda _, values: walls(*values)) if walls.plan.outputs else None):
                if edges is not None:
                    cuts += self._zeros(edges, axis, rows, outer, lines)
        return np.vstack(cuts) if cuts else None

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

        grid = np.clip(lines.centre + lines.width * _SEARCH, -lines.reach, lines.reach)
        count = len(all_at(np.zeros(1, int), grid[:1, :1]))
        return [crossings(lambda line, u, k=k: all_at(line, u)[k], grid) for k in range(count)]  # type: ignore[misc]

    def means(self, averages: Averages, order: Sequence[int], kept: list[Panels] | None = None) -> Estimate:
        """The posterior means (functions × samples), over the axes in `order`, the first outermost.

        `kept` takes the panels of the outermost axis, in units of that axis of `peak`.
        """
        sample, (tolerance, nodes) = self.sample, self.accuracy

        def at(rows: Array, point: Point) -> Estimate:
            values, log_slope = sample.values(rows, point)
            return Estimate(
                self._weight(rows, values, log_slope, tolerance), averages.functions(rows, values)
            )

        problem = Problem(
            self._rough,
            at,
            lambda *line: self._cuts(averages, *line),
            self._reach,
            nodes,
            not self._summits,
        )
        wanted = np.maximum(tolerance, 10 * self.noise)
        if sample.shared:
            return self._over_groups(problem, order, wanted, kept)
        peak = self.peak.arranged(order)
        return nested(problem, sample.rows, {}, order, peak, wanted, kept)

    def _over_groups(
        self, problem: Problem, order: Sequence[int], wanted: Array, kept: list[Panels] | None
    ) -> Estimate:
        """Given the shared coordinates the groups are independent, so their integrals multiply."""
        sample, count = self.sample, len(self.sample.rows)
        shared, local = ([axis for axis in order if axis in axes] for axes in (sample.shared, sample.local))

        def at(_: Array, point: Point) -> Estimate:
            rows, fixed, own = self._group_peaks(point)
            each = nested(
                problem, rows, fixed, local, own.arranged([*map(sample.local.index, local)]), wanted[rows]
            )
            shape = np.broadcast_shapes(*map(np.shape, point.values()))
            log_mass, means, errors = (
                np.moveaxis(np.reshape(part, (-1, *shape, count)), -1, 1) for part in each
            )
            total = errors[:1].sum(axis=1)
            errors = np.vstack([total, (errors[1:] + total * np.abs(means)).reshape(-1, *shape)])
            return Estimate(log_mass[0].sum(axis=0), means.reshape(-1, *shape), errors)

        whole = problem._replace(log=self._profile, sample=at, cuts=lambda *_: None)
        peak = self._common.arranged([*map(sample.shared.index, shared)])
        log_mass, means, errors = nested(
            whole, sample.rows[:1], {}, shared, peak, wanted.max(keepdims=True), kept
        )
        errors = np.vstack([np.repeat(errors[:1], count, axis=1), errors[1:].reshape(-1, count)])
        return Estimate(log_mass, np.reshape(means, (-1, count)), errors)
