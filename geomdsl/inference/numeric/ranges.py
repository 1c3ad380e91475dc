"""An interval as the image of the real line."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from geomdsl.inference.numeric.operations import Array


class Logged(np.ndarray):
    """Values of which some have overflowed or underflowed, with the logarithms that they should have."""

    log: Array = None


class Ranges(NamedTuple):
    """Intervals of one kind, one for each row: every lower end is finite or none is, and so for the upper.

    The map from u increases. It is the identity on the whole line, and approaches a finite end
    exponentially, so that a peak of any width at an end is a bump of width about 1 in u.
    """

    lower: Array
    upper: Array

    @property
    def bounded(self) -> tuple[bool, bool]:
        return bool(self.lower[0] > -np.inf), bool(self.upper[0] < np.inf)

    @property
    def reach(self) -> float:
        """The largest |u| that floats can follow."""
        return 700.0 if any(self.bounded) else 1e150

    @property
    def span(self) -> float:
        """How far in u a scan for further peaks goes."""
        return 40.0 if any(self.bounded) else self.reach

    def value(self, rows: Array, u: Array) -> tuple[Array, Array]:
        """The point at u, and the logarithm of its derivative."""
        below, above = self.bounded
        if below and above:
            lower, upper = self.lower[rows], self.upper[rows]
            small = np.exp(-np.abs(u))
            gap = (upper - lower) * small / (1 + small)
            log_slope = np.log(upper - lower) - np.abs(u) - 2 * np.log1p(small)
            return np.where(u < 0, lower + gap, upper - gap), log_slope
        if below:
            return self.lower[rows] + np.exp(u), u
        if above:
            return self.upper[rows] - np.exp(-u), -u
        return u, 0.0

    def logged(self, rows: Array, u: Array, value: Array) -> Array:
        """The `value` at u, with its logarithm if that is all that floats can hold of it."""
        below, above = self.bounded
        if not below or np.abs(u).max(initial=0) < self.reach / 2:
            return value
        lost = (value > 1e300) | ((np.abs(value) < 1e-300) & (self.lower[rows] == 0))
        result = np.asarray(value).view(Logged)
        result.log = np.where(lost, u + np.log(self.upper[rows]) if above else u, np.log(value))
        return result

    def position(self, rows: Array, value: Array) -> Array:
        """The u of a point: infinite at an end or past it."""
        below, above = self.bounded
        if not (below or above):
            return value + np.zeros(np.shape(rows))
        rise = np.log(np.maximum(value - self.lower[rows], 0)) if below else 0.0
        return rise - (np.log(np.maximum(self.upper[rows] - value, 0)) if above else 0.0)
