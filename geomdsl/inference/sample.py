"""A family and its formulas, bound to data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from geomdsl.inference.family import Family, Formula
from geomdsl.inference.numeric.nested import Point
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.peaks import Search
from geomdsl.inference.numeric.program import Jitter
from geomdsl.inference.sums import Rows, RowSum


class Sample:
    """A family with several samples of data, numbered by `rows`.

    They are independent, unless some axes are `shared`: then they are the groups of one data set.
    """

    def __init__(self, family: Family, data: Rows, shared: Sequence[int] = ()) -> None:
        self.family, self.data, self.shared = family, data, list(shared)
        self.axes = list(range(len(family.names)))
        self.local = [axis for axis in self.axes if axis not in shared]
        self.rows: Array = np.arange(len(data.weights))
        self.sizes = data.weights.sum(axis=1)
        self.box = family.region.box(data)
        for axis in shared:
            for side, tightest in enumerate(
                [self.box.ends[axis, 0].argmax(), self.box.ends[axis, 1].argmin()]
            ):
                for part in self.box:
                    part[axis, side] = part[axis, side, tightest]
        self.ranges = self.box.ranges
        self.likelihood = RowSum(family.likelihood, data)
        self.estimates = np.full((len(self.axes), len(self.rows)), np.nan)

    def values(self, rows: Array, point: Point) -> tuple[list[Array], Array]:
        """The coordinates at a point u, and a sample's part of the logarithm of their Jacobian."""
        values, log_slope = [], 0.0
        for axis in self.axes:
            value, slope = self.ranges[axis].value(rows, point[axis])
            values.append(self.ranges[axis].logged(rows, point[axis], value))
            if any(self.ranges[axis].bounded):
                log_slope = log_slope + (slope / len(self.rows) if axis in self.shared else slope)
        return values, log_slope

    def positions(self, values: Sequence[Array]) -> Array:
        """The u of one point for each sample (k × samples)."""
        return np.array([r.position(self.rows, value) for r, value in zip(self.ranges, values, strict=True)])

    def log_likelihood(self, rows: Array, values: Sequence[Array], jitter: Jitter | None = None) -> Array:
        return self.walled(self.likelihood(rows, values, jitter)[0], values)

    def walled(self, log: Array, values: Sequence[Array]) -> Array:
        """A log weight, made −∞ where the coordinates break an assumption that ties them together."""
        region = self.family.region
        return np.where(region.inside(values), log, -np.inf) if region.walls.plan.outputs else log

    def impossible_rows(self) -> Array:
        """The samples and rows (any number × 2) at which the density is not positive and finite.

        On a fixed end of the support that may depend on the coordinates, as in 1 + a x^(a − 1) at 0.
        """
        bad, rest = ~self.likelihood.finite, self.family.likelihood.rest
        if rest is not None:
            rows, places = np.argwhere(self.family.region.on_fixed_ends(self.data))[:1000].T
            values = self.values(rows, dict(enumerate(self.starts()[:, :, rows])))[0]
            (logs,) = rest(*values, *(column[rows, places] for column in self.data.columns))
            bad[rows, places] |= (logs == np.inf).any(axis=0) | ~np.isfinite(logs).any(axis=0)
        return np.argwhere(bad)

    def search(
        self, starts: Array, axes: Sequence[int], rows: Array, scan: bool = True, places: Sequence[float] = ()
    ) -> Search:
        """The search along some `axes` for the samples `rows`, from points u (k × points × samples).

        The scans pass through the `places` of each coordinate.
        """
        # Without sufficient statistics, a likelihood may well have several peaks, and one at each row.
        likelihood = self.family.likelihood
        rugged, landmarks = likelihood.rest is not None, np.empty((0, len(self.rows)))
        if rugged and scan:
            landmarks = self._spread_rows(32 if likelihood.smooth_rest else 500)
        if not likelihood.smooth_rest:
            landmarks = np.vstack([landmarks * (1 - 1e-13), landmarks * (1 + 1e-13)])
        landmarks = np.vstack([landmarks, np.outer(places, np.ones(len(self.rows)))])
        return Search(
            np.unique(starts[axes], axis=1)[:, :, rows] if self.shared else starts,
            rugged and not self.shared and starts.shape[1] > 1,
            np.array([self.ranges[axis].span for axis in axes]) * scan,
            np.array([self.ranges[axis].position(rows, landmarks[:, rows]) for axis in axes]),
        )

    def _spread_rows(self, count: int) -> Array:
        """At most so many values of the first column (values × samples), evenly spread by rank."""
        x = self.data.columns[0]
        x = np.sort(x[:, :: 1 + x.shape[1] // 1000], axis=1)
        return x[:, np.linspace(0, x.shape[1] - 1, min(count, x.shape[1])).round().astype(int)].T

    def starts(self) -> Array:
        """A coarse grid of u (k × points × samples), at 1 and on the scale of the first column."""
        x = self.data.columns[0][:, :: 1 + self.data.weights.shape[1] // 1000]
        places = np.quantile(x, [0.02, 0.25, 0.5, 0.75, 0.98], axis=1)
        spread = np.log(np.where(places[4] > places[0], (places[4] - places[0]) / 4, 1))
        zero = np.zeros(len(self.rows))
        choices = {
            (False, False): [*places, zero],
            (True, False): [zero, zero - 2, spread, -spread],
            (False, True): [zero, zero + 2, spread, -spread],
            (True, True): [zero, zero - 2, zero + 2],
        }
        return np.array(list(product(*(choices[ranges.bounded] for ranges in self.ranges)))).swapaxes(0, 1)


def _nine_places(log: Array) -> Array:
    return 1e-9 + 1e-13 * np.abs(log)


class Quantity:
    """A formula bound to a sample. With `pooled`, its n counts the rows of all groups."""

    def __init__(self, formula: Formula, sample: Sample, pooled: bool = False) -> None:
        self.formula, self._sample = formula, sample
        self._sizes = np.full(len(sample.rows), sample.sizes.sum()) if pooled else sample.sizes
        self.means = [RowSum(mean, sample.data) for mean in formula.means]

    def inputs(self, rows: Array, values: Sequence[Array]) -> list[Array]:
        sample, used = self._sample, self.formula.value.inputs
        known = [self._sizes, *sample.estimates]
        return [
            *values,
            *(array[rows] if k in used else 0.0 for k, array in enumerate(known, len(values))),
            *(mean(rows, values)[0] / sample.sizes[rows] for mean in self.means),
        ]

    def value(self, rows: Array, values: Sequence[Array], jitter: Jitter | None = None) -> Array:
        program, inputs = self.formula.value, self.inputs(rows, values)
        value = program.careful(*inputs) if self.formula.fragile else program(*inputs, jitter=jitter)[0]
        return self.formula.domain.restricted(value, *inputs)

    def log(
        self,
        rows: Array,
        values: Sequence[Array],
        allowed: Callable[[Array], Array] = _nine_places,
        worth: Array = True,
    ) -> Array:
        """log |value|. See `Program.careful` for `allowed` and `worth`."""
        program, inputs = self.formula.log, self.inputs(rows, values)
        return (
            program.careful(*inputs, allowed=allowed, worth=worth)
            if self.formula.fragile_log
            else program(*inputs)[0]
        )
