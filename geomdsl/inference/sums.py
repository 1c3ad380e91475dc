"""Sums over the rows of data of a function of the parameters, such as the log-likelihood."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from geomdsl.core.build import ONE, ZERO, add, call, multiply, negate, number
from geomdsl.core.expr import Expr, Sum, Variable
from geomdsl.inference.numeric.compression import bins, gauss_rules
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.program import Jitter, compiled
from geomdsl.inference.separation import Separation
from geomdsl.printing.numeric import leaves

_ROUNDING = number(Fraction(1, 10**15))
_BLOCK = 1 << 15
# The ratio of ranks across a bin, and the nodes in each, from the coarsest summary to the finest.
_SUMMARIES = ((2.0, 6), (1.3, 8), (1.05, 8))


class Rows(NamedTuple):
    """Several samples side by side: each column is samples × rows. A short sample is padded at weight 0."""

    columns: Sequence[Array]
    weights: Array


def _terms(expr: Expr) -> list[Expr]:
    return [part for term in expr.terms for part in _terms(term)] if isinstance(expr, Sum) else [expr]


class Summand:
    """A function of the coordinates and of one row, compiled for summing. It pickles.

    For the `logarithm` of a weight, terms that are free of the coordinates are left out, and the sum
    is lowered by a bound on its rounding, so that cancellation far from the data makes no false peak.
    """

    def __init__(
        self,
        expr: Expr,
        parameters: Variable,
        coordinates: Sequence[Expr],
        columns: Sequence[Variable],
        logarithm: bool = False,
    ) -> None:
        parts = Separation(expr, parameters, columns)
        parts.pair()
        centres = list(parts.centres.values())
        self.centres = [compiled([mean], [*columns, *centres[:k]]) for k, mean in enumerate(parts.centres)]
        statistics = [*parts.terms, *(kink.statistic for kink in parts.kinks)]
        self.statistics = compiled(statistics, [*columns, *centres])
        totals = [Variable("total", "constant") for _ in statistics]
        coefficients = [*parts.terms.values(), *(kink.coefficient for kink in parts.kinks)]
        distances = totals[len(parts.terms) :]
        terms = [
            multiply(part, total)
            for coefficient, total in zip(coefficients, totals, strict=True)
            for part in _terms(coefficient)
            if parameters in part.variables or total in distances or not logarithm
        ]
        rounding = (
            multiply(_ROUNDING, add(ZERO, *(call("abs", term) for term in terms))) if logarithm else ZERO
        )
        total = add(ZERO, *terms, negate(rounding))
        self.total = compiled([total, rounding], [*coordinates, *centres, *totals])
        self.positions = compiled([kink.position for kink in parts.kinks], [*coordinates, *centres])
        self.rest = None if parts.rest is None else compiled([parts.rest], [*coordinates, *columns])
        self.rest_columns = [k for k, column in enumerate(columns) if leaves([parts.rest or ONE], [column])]
        self.kinks = [k for k, axis in enumerate(coordinates) if leaves(parts.kinked, [axis])]
        self.smooth_rest = len(parts.kinked) == len(parts.kinks)


def _balances(terms: Array) -> Array:
    """For each cut of a sample, the sum of the terms before it less the sum of those after it."""
    before = np.pad(np.cumsum(terms, axis=1, dtype=np.longdouble), ((0, 0), (1, 0)))
    return (2 * before - before[:, -1:]).astype(float)


class _Distances:
    """Σ |t − position| over a sample, from its sorted values."""

    def __init__(self, values: Array, weights: Array) -> None:
        order = np.argsort(values, axis=1)
        self.values, weights = (np.take_along_axis(array, order, axis=1) for array in (values, weights))
        self.counts, self.sums = _balances(weights), _balances(weights * self.values)

    def __call__(self, rows: Array, position: Array) -> Array:
        size = self.values.shape[1]
        if len(self.values) == 1:
            below: Array = np.searchsorted(self.values[0], position)
        else:
            below = np.zeros(np.broadcast_shapes(np.shape(rows), np.shape(position)), int)
            for bit in reversed(range(size.bit_length())):
                trial = np.minimum(below + (1 << bit), size)
                below = np.where(self.values[rows, trial - 1] < position, trial, below)
        return position * self.counts[rows, below] - self.sums[rows, below]


class RowSum:
    """A summand with its data. `finite` tells the rows at which its statistics all have values."""

    def __init__(self, summand: Summand, data: Rows) -> None:
        self.summand, self._data, self._summary = summand, data, data
        weights = data.weights
        self._centres: list[Array] = []
        for program in summand.centres:
            (values,) = program(*data.columns, *(centre[:, None] for centre in self._centres))
            total = (np.where(np.isfinite(values), values, 0) * weights).sum(axis=1)
            self._centres.append(total / weights.sum(axis=1))
        statistics = summand.statistics(*data.columns, *(centre[:, None] for centre in self._centres))
        statistics = [np.broadcast_to(values, weights.shape) for values in statistics]
        self.finite = np.all([np.isfinite(values) for values in (weights, *statistics)], axis=0)
        plain = len(statistics) - len(summand.positions.plan.outputs)
        self._totals = [(values * weights).sum(axis=1) for values in statistics[:plain]]
        self._distances = [_Distances(values, weights) for values in statistics[plain:]]
        compressible = len(summand.rest_columns) == 1 and summand.smooth_rest
        self._finer = list(_SUMMARIES) if compressible else []
        self._summarise()
        self.summarised = self._summary is not data

    def __call__(
        self, rows: Array, point: Sequence[Array], jitter: Jitter | None = None
    ) -> tuple[Array, Array]:
        """The sums for the samples `rows` at the coordinates `point`, and for a logarithm their rounding."""
        if len(self._data.weights) == 1:
            rows = np.zeros(1, int)
        centres = [centre[rows] for centre in self._centres]
        totals = [total[rows] for total in self._totals]
        if self._distances:
            positions = self.summand.positions(*point, *centres)
            totals += [sum_(rows, at) for sum_, at in zip(self._distances, positions, strict=True)]
        total, rounding = self.summand.total(*point, *centres, *totals, jitter=jitter)
        if self.summand.rest is not None:
            total = total + self._rest(self._summary, rows, point, jitter)
        return total, rounding

    def _rest(self, data: Rows, rows: Array, point: Sequence[Array], jitter: Jitter | None) -> Array:
        program = self.summand.rest
        assert program is not None
        shape = np.broadcast_shapes(
            np.shape(rows), *(np.shape(point[k]) for k in program.inputs if k < len(point))
        )
        step = max(1, _BLOCK // max(1, int(np.prod(shape))))
        spread = (slice(None), *[None] * (len(shape) - 1))
        total: Array = 0.0
        for first in range(0, data.weights.shape[1], step):
            weights, *columns = (
                array[rows, first : first + step].T[spread] for array in (data.weights, *data.columns)
            )
            total = total + (program(*point, *columns, jitter=jitter)[0] * weights).sum(axis=0)
        return total

    def _summarise(self) -> None:
        """Stand a few weighted rows in for the data, by the next finer rule, or else go back to the data."""
        self._summary = self._data
        if self._finer:
            column = self._data.columns[self.summand.rest_columns[0]]
            ratio, nodes = self._finer.pop(0)
            edges = bins(column.shape[1], ratio, nodes)
            if 3 * (len(edges) - 1) * nodes < 2 * column.shape[1]:
                values, weights = gauss_rules(column, self._data.weights, edges, nodes)
                self._summary = Rows([values] * len(self._data.columns), weights)

    def refine(self, point: Sequence[Array], tolerance: float) -> bool:
        """Make the summary agree with the data at some points (any number × samples); whether it changed."""
        rows, first = np.arange(len(self._data.weights)), self._summary
        if first is not self._data:
            exact = self._rest(self._data, rows, point, None)
            while self._summary is not self._data:
                miss = np.abs(self._rest(self._summary, rows, point, None) - exact)
                if not (miss > tolerance + 1e-13 * np.abs(exact)).any():
                    break
                self._summarise()
        return self._summary is not first
