"""The posterior of one data set in groups, which are independent given the coordinates that they share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from geomdsl.inference.estimates import by_group, summed
from geomdsl.inference.numeric.climb import Peak
from geomdsl.inference.numeric.nested import Point, Problem, nested, section, total_log_mass
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import Estimate, Panels
from geomdsl.inference.numeric.peaks import are_complete, first_peaks, follow, surveyed
from geomdsl.inference.posterior import Posterior


class GroupedPosterior(Posterior):
    """The samples are the groups, and each has its part of the weight."""

    def _locate(self, starts: Array) -> tuple[Peak, Array]:
        sample = self.sample
        local, shared, rows = sample.local, sample.shared, sample.rows
        own, common = sample.search(starts, local, rows), sample.search(starts, shared, rows[:1])
        surface = section(self._profile, rows[:1], {}, shared)
        self._guesses = [(own.starts, np.tile(np.eye(len(local)), (len(rows), 1, 1)))]
        # The second round finds the shared peak again, now that all the groups' own peaks count.
        for _ in range(2):
            self._common = first_peaks(surface, common)
            _, fixed, each = self._own_peaks(dict(zip(shared, self._common[0].centre, strict=True)))
            each = surveyed(section(self._rough, rows, fixed, local), each, own)
            self._guesses = [(peak.centre[:, None], peak.frame) for peak in each]
            common = common._replace(starts=self._common[0].centre[:, None])
        probe = summed(sample, self._rough, each[0].centre)
        self._common = surveyed(surface, self._common, common._replace(probe=probe))
        each = self._own_peaks(dict(zip(shared, self._common[0].centre, strict=True)))[2]
        size = len(sample.axes)
        centre, frame = np.empty((size, len(rows))), np.zeros((len(rows), size, size))
        for axes, part in ((shared, self._common[0]), (local, each[0])):
            centre[axes], frame[np.ix_(rows, np.array(axes), np.array(axes))] = part.centre, part.frame
        peak = Peak(centre, frame, each[0].height, each[0].found & self._common[0].found)
        return peak, are_complete(each) & are_complete(self._common)

    def _own_peaks(self, point: Point) -> tuple[Array, Point, list[Peak]]:
        """The lines of `by_group` at some shared points, and the peaks along them."""
        rows, fixed = by_group(self.sample, point)
        guesses = [(starts[:, :, rows], frame[rows]) for starts, frame in self._guesses]
        surface = section(self._rough, rows, fixed, self.sample.local)
        return rows, fixed, follow(surface, guesses, rounds=60, slack=0.05)

    def _profile(self, _: Array, point: Point) -> Array:
        """Laplace's approximation to the log weight of the shared coordinates."""
        shape = np.broadcast_shapes(*map(np.shape, point.values()))
        return total_log_mass(self._own_peaks(point)[2]).reshape(*shape, -1).sum(axis=-1)

    def _integrate(
        self, problem: Problem, order: Sequence[int], tolerance: Array, kept: list[Panels] | None
    ) -> Estimate:
        """At each shared point, the groups' integrals multiply."""
        sample, count = self.sample, len(self.sample.rows)
        shared, local = ([axis for axis in order if axis in axes] for axes in (sample.shared, sample.local))

        def at(_: Array, point: Point) -> Estimate:
            rows, fixed, own = self._own_peaks(point)
            own = [peak.arranged([*map(sample.local.index, local)]) for peak in own]
            shape = np.broadcast_shapes(*map(np.shape, point.values()))
            log_mass, means, errors = (
                np.moveaxis(np.reshape(part, (-1, *shape, count)), -1, 1)
                for part in nested(problem, rows, fixed, local, own, tolerance[rows])
            )
            total = errors[:1].sum(axis=1)
            errors = np.vstack([total, (errors[1:] + total * np.abs(means)).reshape(-1, *shape)])
            return Estimate(log_mass[0].sum(axis=0), means.reshape(-1, *shape), errors)

        whole = problem._replace(log=self._profile, sample=at, cuts=lambda *_: [])
        peaks = [peak.arranged([*map(sample.shared.index, shared)]) for peak in self._common]
        log_mass, means, errors = nested(
            whole, sample.rows[:1], {}, shared, peaks, tolerance.max(keepdims=True), kept
        )
        errors = np.vstack([np.repeat(errors[:1], count, axis=1), errors[1:].reshape(-1, count)])
        return Estimate(log_mass, np.reshape(means, (-1, count)), errors)
