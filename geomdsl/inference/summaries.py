"""Posterior means and quantiles, each with its error."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from geomdsl.inference.family import Quantity
from geomdsl.inference.numeric.climb import along
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import Distribution, Panels
from geomdsl.inference.posterior import Averages, Posterior


class Measured(NamedTuple):
    """Values and their errors (any number × samples)."""

    values: Array
    errors: Array


class Standardised:
    """Quantities in units of their posterior spread, so that one tolerance suits them all."""

    def __init__(self, posterior: Posterior, quantities: Sequence[Quantity]) -> None:
        rows, around = posterior.sample.rows, posterior.around(1)
        near = np.array([q.value(rows, around) + 0 * around[0] for q in quantities]).reshape(
            -1, *around[0].shape
        )
        self._quantities, self.centre = quantities, near[:, -1]
        spread = np.abs(near - near[:, -1:])
        spread = np.where(np.isfinite(spread), spread, 0).max(axis=1)
        self.unit = np.maximum(spread, 1e-11 * np.abs(self.centre)) + 1e-300

    def __call__(self, rows: Array, values: Sequence[Array]) -> list[Array]:
        return [
            (quantity.value(rows, values) - centre[rows]) / unit[rows]
            for quantity, centre, unit in zip(self._quantities, self.centre, self.unit, strict=True)
        ]

    def restored(self, means: Array, errors: Array) -> Measured:
        values = self.centre + self.unit * means
        return Measured(values, self.unit * errors + 2e-16 * np.abs(values))


class Marginals:
    """The means of some quantities, and the marginal law of each shared coordinate (of all, without groups).

    Each law takes one quadrature with its coordinate outermost. They have no node in common, so
    the disagreement of their masses and means counts as error too.
    """

    def __init__(self, posterior: Posterior, quantities: Sequence[Quantity]) -> None:
        self._posterior, sample, peak = posterior, posterior.sample, posterior.peak
        self._laws: dict[int, Distribution] = {}
        standardised, runs = Standardised(posterior, quantities), []
        for axis in sample.shared or sample.axes:
            kept: list[Panels] = []
            order = [axis, *(k for k in sample.axes if k != axis)]
            runs.append(posterior.means(Averages(standardised), order, kept))
            self._laws[axis] = Distribution(kept, peak.centre[axis, 0], peak.widths[axis, 0])
        masses, means, errors = (np.array(part) for part in zip(*runs, strict=True))
        best = np.nan_to_num(errors.max(axis=(1, 2)), nan=np.inf).argmin()
        self.error = float(errors[:, 0].max() + np.ptp(masses) + posterior.noise.max())
        error = (
            errors[best, 1:] + errors[best, 0] * np.abs(means[best]) + np.ptp(means, axis=0) + posterior.noise
        )
        self.means = standardised.restored(means[best], error)
        self.units = dict(zip(quantities, standardised.unit, strict=True))

    def quantiles(self, quantity: Quantity, probabilities: Array) -> Measured:
        sample, axes = self._posterior.sample, quantity.formula.axes
        centre = dict(enumerate(self._posterior.peak.centre))
        if not axes:
            value = quantity.value(sample.rows, sample.values(sample.rows, centre)[0])
            values = value + np.zeros((len(probabilities), len(sample.rows)))
            return Measured(values, 0 * values)
        if len(axes) == 1 and axes[0] in self._laws:
            # A monotone function of one coordinate has the quantiles of that coordinate.
            def at(u: Array) -> Array:
                point = {**centre, axes[0]: u[:, None] + 0 * sample.rows}
                return quantity.value(sample.rows, sample.values(sample.rows, point)[0])

            grid = ndtr(np.linspace(-6.5, 6.5, 131))
            u, density = self._laws[axes[0]].quantiles(
                np.concatenate([probabilities, 1 - probabilities, grid])
            )
            count = len(probabilities)
            path = at(u[2 * count :])
            rising, falling = path[1:] >= path[:-1], path[1:] <= path[:-1]
            for part, monotone in ((slice(count), rising), (slice(count, 2 * count), falling)):
                if monotone.all():
                    values = at(u[part])
                    error = np.abs(at(u[part] + self.error / density[part]) - values)
                    return Measured(values, error + 2e-16 * np.abs(values))
        return _solved_quantiles(self._posterior, quantity, probabilities)


def _solved_quantiles(posterior: Posterior, quantity: Quantity, probabilities: Array) -> Measured:
    """Solves P(quantity ≤ q) = p by a guarded secant rule on the scale of normal scores.

    The innermost integral runs along the axis on which the quantity changes most, and is cut
    where the quantity passes q, so that what the outer ones see is smooth.
    """
    sample, peak = posterior.sample, posterior.peak
    rows, k = sample.rows, len(sample.axes)

    def value(u: Array) -> Array:
        return quantity.value(rows, sample.values(rows, dict(enumerate(u)))[0]) + 0 * u[0]

    steps = np.eye(k)[:, :, None] / np.linalg.norm(np.linalg.inv(peak.frame), axis=1).T[:, None]
    change = np.abs(value(peak.centre[:, None] + steps) - value(peak.centre[:, None] - steps)).sum(axis=1)
    order = np.argsort(np.nan_to_num(change)).tolist()

    def scores(q: Array) -> tuple[Array, Array]:
        def edges(lines: Array, values: Sequence[Array]) -> list[Array]:
            here = quantity.value(lines, values)
            return [here - each[lines] for each in q]

        def below(lines: Array, values: Sequence[Array]) -> list[Array]:
            return [np.heaviside(-edge, 1) for edge in edges(lines, values)]

        _, found, errors = posterior.means(Averages(below, edges=edges), order)
        return ndtri(np.clip(found, 1e-15, 1 - 1e-15)) - target, errors[1:] + errors[0] + posterior.noise

    target = ndtri(probabilities)[:, None]
    draws = value(
        peak.centre[:, None] + along(peak.frame, np.random.default_rng(0).standard_normal((k, 2000)))
    )
    old, new = (np.nanquantile(draws, ndtr(target[:, 0] + shift), axis=0) for shift in (-0.2, 0.2))
    (at_old, _), low, high = scores(old), np.full(old.shape, -np.inf), np.full(old.shape, np.inf)
    slope = 0.4 / (new - old)
    for _ in range(40):
        at_new, error = scores(new)
        for q, score in ((old, at_old), (new, at_new)):
            low, high = (
                np.where(score < 0, np.maximum(low, q), low),
                np.where(score > 0, np.minimum(high, q), high),
            )
        secant = (at_new - at_old) / (new - old)
        slope = np.where(secant > 0, np.maximum(secant, slope / 30), np.where(new == old, slope, slope / 4))
        following = new - at_new / slope
        following = np.where((following < low) | (following > high), (low + high) / 2, following)
        # The secant rule's next miss is about the product of its last two.
        miss = np.abs(at_new) * np.minimum(np.abs(at_old), 1)
        floor = error * np.sqrt(2 * np.pi) * np.exp(target**2 / 2)
        going = miss > np.maximum(floor, posterior.accuracy.tolerance)
        if not going.any():
            break
        old, at_old, new = (
            np.where(going, new, old),
            np.where(going, at_new, at_old),
            np.where(going, following, new),
        )
    return Measured(following, (miss + floor) / slope)
