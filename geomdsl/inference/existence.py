"""Whether a posterior is proper and its means exist.

Quadrature cannot tell: the part of a mean that diverges may weigh e⁻¹⁰⁰⁰ near the peak. So the
integrand is followed out to e²⁵⁶ times the peak's distance from each end, and to any pole.

- If it does not die out along a line parallel to an axis, then by Tonelli's theorem the whole
  integral diverges, since neighbouring lines behave alike.
- The mass in a tube around the ridge of the posterior is a lower bound for the whole.

A value that rounding has spoilt is never used.
"""

from __future__ import annotations

from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from geomdsl.errors import DataError
from geomdsl.inference.numeric.climb import climb, log_volume
from geomdsl.inference.numeric.nested import Point, section, select
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.program import Jitter
from geomdsl.inference.numeric.roots import crossings
from geomdsl.inference.posterior import Posterior
from geomdsl.inference.sample import Quantity

_RUNGS = 2.0 ** np.arange(1, 9)
_RIDGE_RUNGS = 6
_SHIFTS = (-6.0, -2.0, 2.0, 6.0)
_ACROSS = np.sinh(np.linspace(-4, 4, 33))[:, None]
_NEARBY = _ACROSS[np.argsort(np.abs(_ACROSS[:, 0]))[:17]]  # the nearest first


class _Probes(NamedTuple):
    """Lines that run out along `axis`, with the log weight at each rung (rungs × lines) and its noise.

    `tube` has the coordinates of some points around each rung.
    """

    axis: int
    side: Array
    rows: Array
    shift: Array
    tube: list[list[Array]]
    log: Array
    noise: Array


def _trusted(logs: Array, noise: Array) -> Array:
    """For each line (rungs × lines), how many rungs in a row have values that rounding has left alone."""
    change = np.abs(np.diff(logs, axis=0, prepend=logs[:1]))
    return np.cumprod(np.isfinite(logs) & (noise < 0.02 * np.maximum(change, 1)), axis=0).sum(axis=0)


def _diverges(weight: Array, size: Array, noise: Array, shift: Array) -> Array:
    """Whether ∫ exp(G(v)) dv is infinite, from G = `weight` + `size` at v = 2, 4, 8, ….

    A line passes at `shift` from the peak. Off the peak a decay may be too slow to see, so only
    growth or a constant counts there, and far off, only growth.
    """
    central = shift == 0
    size = size + np.zeros_like(weight)
    noise = noise + 1e-14 * np.abs(size)
    count = _trusted(weight + size, noise)
    last = np.maximum(count - 1, 3) - np.array([[3], [2], [1], [0]])
    # The last three rises. Exponential decay doubles a rise, and a power of v keeps it.
    fall, gain = (np.diff(np.take_along_axis(part, last, axis=0), axis=0) for part in (weight, size))
    (early, before, rise), error = (
        fall + gain,
        4 * np.take_along_axis(noise, last[1:], axis=0).max(axis=0) + 1e-9,
    )
    # Growth that falls ever further short of doubling will end, as that of exp(−exp(v/1000)) does.
    slowing = 2 * before - rise > 3 * np.maximum(2 * early - before, error)
    growing = (rise > error) & (rise > 1.9 * before) & (before > 0) & (central | ((count > 5) & ~slowing))
    constant = (np.abs(rise) < error) & (error < 1e-4) & (count == len(_RUNGS)) & (shift <= max(_SHIFTS))
    level = (rise > -np.log(2) - 0.1) & ~((rise < -error) & (rise < 1.6 * before) & (before < 0))
    outgrown = (np.abs(fall[2] / fall[1] - 1) < 0.1) & (gain[2] > 1.9 * gain[1]) & (gain[1] > 1)
    return (count >= 4) & (growing | constant | (central & (level | (outgrown & (count == len(_RUNGS))))))


class Tails:
    """Far-out values of one posterior. In its coordinates v, every end is approached exponentially."""

    def __init__(self, posterior: Posterior) -> None:
        self._posterior, self._sample = posterior, posterior.sample
        peak = posterior.peak
        self._open = np.array([not any(ranges.bounded) for ranges in self._sample.ranges])
        lost = ~(peak.found & np.isfinite(peak.widths).all(axis=0))
        values = np.array(self._sample.values(self._sample.rows, dict(enumerate(peak.centre)))[0])[:, None]
        ends, closed = self._sample.box
        # A peak within rounding of an end that the parameter cannot reach is the work of rounding.
        self._spurious = (~closed & (np.abs(values - ends) < 1e-13 * np.abs(values))).any(axis=(0, 1))
        self._spurious |= (
            np.abs(peak.centre) > 0.9 * np.array([[r.reach] for r in self._sample.ranges])
        ).any(axis=0)
        lost |= self._spurious
        self._centre = np.where(
            lost, np.where(self._open[:, None], np.clip(peak.centre, -20, 20), 0), peak.centre
        )
        widths = np.where(lost, 1, peak.widths)
        self._scale = np.where(self._open[:, None], 1 + np.abs(self._centre) + widths, 1)
        self._widths = widths / self._scale
        self._probes = [self._line(axis) for axis in self._sample.local]
        self._probes += [self._ridge(axis) for axis in self._sample.axes] if len(self._open) > 1 else []

    def _point(self, rows: Array, v: Point) -> Point:
        return {
            k: self._centre[k, rows] + (self._scale[k, rows] * np.sinh(v[k]) if self._open[k] else v[k])
            for k in v
        }

    def _values(self, rows: Array, v: Point) -> list[Array]:
        return self._sample.values(rows, self._point(rows, v))[0]

    def _log(self, rows: Array, v: Point, jitter: Jitter | None = None) -> Array:
        log = self._posterior.log(rows, self._point(rows, v), jitter)
        for k in np.flatnonzero(self._open).tolist():
            share = 1 / len(self._sample.rows) if k in self._sample.shared else 1
            log = log + share * np.logaddexp(v[k], -v[k])
        return log

    def _measured(self, rows: Array, v: Point) -> tuple[Array, Array]:
        """The log weight, and how far rounding moves it."""
        log, jitter = self._log(rows, v), Jitter()
        return log, np.maximum(*(np.abs(self._log(rows, v, jitter) - log) for _ in range(2)))

    def _beside_peak(self, rows: Array) -> dict[int, Array]:
        """Not the peak itself, through which a line may be special."""
        return {k: 0.37 * np.minimum(self._widths[k, rows], 1) for k in self._sample.axes}

    def _line(self, axis: int) -> _Probes:
        others = [k for k in self._sample.axes if k != axis]
        shifts = [(axis, 0.0), *((k, shift) for k in others for shift in _SHIFTS)]
        # A tail such as b^(−n a) is heavy only where a < 1/n, however large a is at the peak.
        deep = 6 + np.log(self._sample.sizes.sum() if self._sample.shared else self._sample.sizes.max())
        for k, sign in product(others, (-1, 1)):
            if not self._open[k]:
                shifts.append((k, sign * (deep + max(0, (-sign * self._centre[k]).max()))))
        kind, side, rows = self._both_sides(np.arange(len(shifts)))
        v = self._beside_peak(rows)
        for n, (k, shift) in enumerate(shifts):
            v[k] = v[k] + shift * (kind == n)
        v[axis] = _RUNGS[:, None] * side
        return _Probes(
            axis,
            side,
            rows,
            np.abs([shift for _, shift in shifts])[kind],
            [self._values(rows, v)],
            *self._measured(rows, v),
        )

    def _both_sides(self, kinds: Array) -> list[Array]:
        return [part.ravel() for part in np.meshgrid(kinds, [-1, 1], self._sample.rows, indexing="ij")]

    def _ridge(self, axis: int) -> _Probes:
        sample = self._sample
        inner = [k for k in sample.local if k != axis]
        rung, side, rows = self._both_sides(_RUNGS[:_RIDGE_RUNGS])
        v = {**self._beside_peak(rows), axis: rung * side}
        volume, tube = np.zeros(len(rows)), [v]
        if inner:
            starts = np.broadcast_to(np.array([0, -2, -1, 1, 2])[:, None] * rung, (len(inner), 5, len(rows)))
            frame = np.eye(len(inner)) * self._widths[inner][:, rows].T[:, None]
            top = climb(section(self._log, rows, v, inner), starts, frame, rounds=25)
            volume = np.where(top.found, log_volume(top.frame), np.nan)
            v |= dict(zip(inner, top.centre, strict=True))
            tube = [v | dict(zip(inner, u, strict=True)) for u in top.around(1).swapaxes(0, 1)]
        log, noise = self._measured(rows, v)
        parts = [part.reshape(_RIDGE_RUNGS, 2, -1) for part in (log + volume, noise)]
        if axis in sample.shared:
            parts = [part.sum(axis=2, keepdims=True) + 0 * sample.rows for part in parts]
        log, noise = (part.reshape(_RIDGE_RUNGS, -1) for part in parts)
        values = [[value.reshape(log.shape) for value in self._values(rows, point)] for point in tube]
        side, rows = side[: log.shape[1]], rows[: log.shape[1]]
        return _Probes(axis, side, rows, 0 * side, values, log, noise)

    def divergence(self, quantity: Quantity | None) -> dict[int, str]:
        """The samples for which the mass, or the mean of |quantity|, is infinite, each with where."""
        found: dict[int, str] = {}
        for axis, side, rows, shift, tube, log, noise in self._probes:
            size = reduce(np.fmax, [quantity.log(rows, values) for values in tube]) if quantity else 0
            for line in np.flatnonzero(_diverges(log, size, noise, shift)):
                end = self._sample.box.ends[axis, (side[line] + 1) // 2, rows[line]]
                found.setdefault(rows[line], f"as {self._sample.family.names[axis]} → {_text(end)}")
        for source in [quantity] if quantity else [prior for prior, _ in self._posterior.priors]:
            found = self._poles(source, quantity) | found
        return found

    def _poles(self, source: Quantity, quantity: Quantity | None) -> dict[int, str]:
        """Zeros of the denominators of `source` near which the integrand is at least 1/distance."""
        found, rows, program = {}, self._sample.rows, source.formula.denominators
        beside = self._beside_peak(rows)
        for axis in source.formula.axes:
            for k in range(len(program.plan.outputs)):

                def denominator(lines: Array, v: Array, axis: int = axis, k: int = k) -> Array:
                    values = self._values(lines, {**select(beside, lines), axis: v})
                    return program(*source.inputs(lines, values))[k]

                for zero in crossings(denominator, _ACROSS + 0 * rows):
                    v = {**beside, axis: zero + np.array([[-1e-6], [1e-6], [-1e-8], [1e-8]])}
                    values = self._values(rows, v)
                    log = self._log(rows, v) + (quantity.log(rows, values) if quantity else 0)
                    name = self._sample.family.names[axis]
                    for row in np.flatnonzero(
                        log[2:].mean(axis=0) - log[:2].mean(axis=0) > 0.98 * np.log(100)
                    ):
                        place = round(values[axis][2:, row].mean(), 9) + 0.0
                        found[int(row)] = f"at a pole, where {name} = {_text(place)}"
        return found

    def irregularity(self, quantity: Quantity, signed: bool) -> str | None:
        """A possible point at which a quantity has no value, or, unless `signed`, has changed its sign."""
        sample, formula = self._sample, quantity.formula
        rows, beside = sample.rows, self._beside_peak(sample.rows)
        sign = np.sign(quantity.value(rows, self._values(rows, beside)))

        def faulty(value: Array) -> Array:
            return (np.isnan(value) & (not formula.value.integrates)) | ((value * sign < 0) & (not signed))

        for axis in formula.axes:
            values = self._values(rows, {**beside, axis: _NEARBY + 0 * rows})
            value, jitter = quantity.value(rows, values), Jitter()
            bad = faulty(value) & np.isfinite(sample.log_likelihood(rows, values))
            # The determinant of a nearly singular design may be negative by rounding alone.
            for _ in range(12 if bad.any() and not formula.fragile else 0):
                bad &= faulty(quantity.value(rows, values, jitter))
            for place in map(tuple, np.argwhere(bad)[:1]):
                number, *point = (np.broadcast_to(x, bad.shape)[place] for x in (value, *values))
                where = ", ".join(
                    f"{name} = {_text(x)}" for name, x in zip(sample.family.names, point, strict=True)
                )
                return f"has no value at {where}" if np.isnan(number) else f"has changed its sign at {where}"
        return None

    def require_prior(self) -> None:
        posterior = self._posterior
        for prior, _ in posterior.priors:
            if fault := self.irregularity(prior, signed=False):
                raise DataError(
                    f"{prior.formula.what} {fault}",
                    hints=["a prior must be positive throughout the declared ranges"],
                )
        if not (posterior.peak.height > -np.inf).all():
            raise DataError("the likelihood times the prior is zero, or has no value, wherever it was tried")

    def require_proper(self) -> None:
        posterior = self._posterior
        hints = ["use a prior that falls off faster there, or ask for the mode alone with --points-only"]
        for where in self.divergence(None).values():
            raise DataError(f"the posterior is improper: its mass is infinite {where}", hints=hints)
        lost = ~posterior.peak.found & ~(posterior.peak.widths < 1e6 * self._scale).all(axis=0)
        if (lost | self._spurious).any():
            raise DataError(
                "the posterior is improper: it has no peak, so the data do not determine the parameters"
            )
        peak = posterior.peak
        if (~peak.found & (peak.widths < 1e-14 * np.abs(peak.centre)).any(axis=0)).any():
            raise DataError("rounding has spoilt the likelihood near its peak, so it cannot be integrated")
        if not posterior.complete.all():
            raise DataError(
                "the posterior has too many peaks, or peaks too far apart, to be integrated reliably",
                hints=[
                    "declare ranges that leave fewer of them, or ask for the mode alone with --points-only"
                ],
            )


def _text(value: float) -> str:
    return f"{value:.6g}".replace("inf", "∞")
