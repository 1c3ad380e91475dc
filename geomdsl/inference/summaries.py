"""Posterior means and quantiles, each with its error."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geomdsl.inference.numeric.climb import along
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import Distribution, Panels
from geomdsl.inference.numeric.scores import normal_density, normal_probability, normal_score
from geomdsl.inference.posterior import Averages, Posterior
from geomdsl.inference.sample import Quantity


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

            grid = normal_probability(np.linspace(-6.5, 6.5, 131))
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


def _at(posterior: Posterior, quantity: Quantity, u: Array) -> Array:
    """A quantity at points u (k × points × samples)."""
    sample = posterior.sample
    return quantity.value(sample.rows, sample.values(sample.rows, dict(enumerate(u)))[0]) + 0 * u[0]


def _rough_quantiles(posterior: Posterior, quantity: Quantity, probabilities: Array) -> Array:
    """From draws around the peak. Without groups they have heavy tails, and are weighted by importance."""
    peak, sample = posterior.peak, posterior.sample
    draws, log = np.random.default_rng(0).standard_normal((len(peak.centre), 4000)), np.zeros((4000, 1))
    if not sample.shared:
        log = (np.log(np.cosh(0.7 * draws)) + draws**2 / 2).sum(axis=0)[:, None]
        draws = 2 * np.sinh(0.7 * draws)
    u = peak.centre[:, None] + along(peak.frame, draws)
    values = _at(posterior, quantity, u)
    if not sample.shared:
        log = log + posterior.log(sample.rows, dict(enumerate(u)))
    log = np.where(np.isfinite(log + values), log, -np.inf)
    order = np.argsort(values, axis=0)
    shares = np.take_along_axis(np.exp(log - log.max(axis=0)), order, axis=0).cumsum(axis=0)
    ranks = (shares[:-1] < probabilities[:, None, None] * shares[-1]).sum(axis=1)
    return np.take_along_axis(values, np.take_along_axis(order, ranks, axis=0), axis=0)


def _solved_quantiles(posterior: Posterior, quantity: Quantity, probabilities: Array) -> Measured:
    """Solves P(quantity ≤ q) = p by a guarded secant rule on the scale of normal scores.

    The innermost integral runs along the axis on which the quantity changes most, and is cut
    where the quantity passes q, so that what the outer ones see is smooth.
    """
    peak, target = posterior.peak, normal_score(probabilities)[:, None]
    centre = peak.centre[:, None]
    steps = np.eye(len(centre))[:, :, None] / np.linalg.norm(np.linalg.inv(peak.frame), axis=1).T[:, None]
    change = np.abs(_at(posterior, quantity, centre + steps) - _at(posterior, quantity, centre - steps))
    order = np.argsort(np.nan_to_num(change.sum(axis=1))).tolist()

    def scores(q: Array) -> tuple[Array, Array]:
        def edges(lines: Array, values: Sequence[Array]) -> list[Array]:
            here = quantity.value(lines, values)
            return [here - each[lines] for each in q]

        def below(lines: Array, values: Sequence[Array]) -> list[Array]:
            return [np.heaviside(-edge, 1) for edge in edges(lines, values)]

        _, found, errors = posterior.means(Averages(below, edges=edges), order)
        return normal_score(found) - target, errors[1:] + errors[0] + posterior.noise

    guesses = normal_probability(np.concatenate([target[:, 0] - 0.15, target[:, 0] + 0.15]))
    old, new = np.split(_rough_quantiles(posterior, quantity, guesses), 2)
    # Far in a tail, both guesses may be the last draw.
    new = np.where(new > old, new, old + 0.01 * change.max(axis=0))
    (at_old, _), low, high = scores(old), np.full(old.shape, -np.inf), np.full(old.shape, np.inf)
    slope = 0.3 / (new - old)
    for _ in range(40):
        at_new, error = scores(new)
        for q, score in ((old, at_old), (new, at_new)):
            low = np.where(score < 0, np.maximum(low, q), low)
            high = np.where(score > 0, np.minimum(high, q), high)
        secant = (at_new - at_old) / (new - old)
        slope = np.where(secant > 0, np.maximum(secant, slope / 30), np.where(new == old, slope, slope / 4))
        following = new - at_new / slope
        following = np.where((following < low) | (following > high), (low + high) / 2, following)
        # The secant rule's next miss is about the product of its last two.
        miss, floor = np.abs(at_new) * np.minimum(np.abs(at_old), 1), error / normal_density(target)
        going = miss > np.maximum(floor, posterior.accuracy.tolerance)
        if not going.any():
            break
        old, at_old, new = np.where(going, [new, at_new, following], [old, at_old, new])
    return Measured(following, (miss + floor) / slope)
