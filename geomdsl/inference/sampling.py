"""Drawing from a density at one point of a model, and the divergence from that point."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from geomdsl.core.build import subtract
from geomdsl.core.expr import Variable
from geomdsl.errors import UsageError
from geomdsl.inference.model import Model
from geomdsl.inference.numeric.averages import Body, atoms, over_interval
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import Distribution, Panels
from geomdsl.inference.numeric.program import Integrator
from geomdsl.inference.numeric.ranges import Ranges
from geomdsl.inference.numeric.scores import normal_density, normal_probability
from geomdsl.inference.rewriting import replaced
from geomdsl.printing.numeric import plan_integrals

_SCORES, _STEP = np.linspace(-6.5, 6.5, 1301, retstep=True)
_NOT_TABULATED = "the density at the true values cannot be tabulated for sampling"


class _Continuous:
    """A law on an interval, drawn by its quantile function: a cubic spline of u in the normal score."""

    def __init__(self, ranges: Ranges, body: Body) -> None:
        kept: list[Panels] = []
        estimate, peak = over_interval(ranges, body, kept)
        if not (peak.found.all() and estimate.errors[0] < 1e-6):
            raise UsageError(_NOT_TABULATED)
        law = Distribution(kept, peak.centre[0, 0], peak.widths[0, 0])
        u, density = law.quantiles(normal_probability(_SCORES))
        # A slope past three times the neighbouring chords would let the spline turn back.
        slopes = np.clip(_STEP * normal_density(_SCORES) / density, 0, 3 * np.gradient(u))
        rise, first, last = np.diff(u), slopes[:-1], slopes[1:]
        self._ranges, self._law = ranges, law
        self._cubics = first + last - 2 * rise, 3 * rise - 2 * first - last, first, u[:-1]
        # Across the gap between two peaks the quantile function leaps, and no cubic follows it.
        self._rough = ~(np.abs(self._cubics[0]) < 1e-3 * rise)

    def draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        place = np.clip((generator.standard_normal(shape) - _SCORES[0]) / _STEP, 0, len(_SCORES) - 1.001)
        piece, u = place.astype(int), np.zeros(shape)
        for coefficients in self._cubics:
            u = u * (place - piece) + coefficients[piece]
        if (rough := self._rough[piece]).any():
            u[rough] = self._law.quantiles(normal_probability(_SCORES[0] + _STEP * place[rough]))[0]
        return self._ranges.value(0, u)[0]


class _Discrete:
    def __init__(self, points: Array, body: Body) -> None:
        self._points = points[np.isfinite(points)]
        if not self._points.size:
            raise UsageError(_NOT_TABULATED)
        log = body(0, self._points)[0] + 0 * self._points
        self._cumulative = np.cumsum(np.exp(log - log.max()))

    def draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._points[np.searchsorted(self._cumulative, generator.random(shape) * self._cumulative[-1])]


class Law:
    """The law of the observation at the coordinates `truth`. It pickles."""

    def __init__(self, model: Model, truth: Sequence[float]) -> None:
        if len(model.density.observations) > 1:
            raise UsageError("simulation takes a density of one observation")
        log_density, others = model.log_density, [Variable("true", "constant") for _ in truth]
        model.require_values([log_density], model.density.observations, "the density")
        log_ratio = subtract(
            log_density, replaced(log_density, dict(zip(model.coordinates, others, strict=True)))
        )
        self._truth = list(truth)
        self._mean = Integrator(
            plan_integrals(model.closed_density, [log_ratio], [*model.coordinates, *others])
        )
        self._support = [np.atleast_1d(part) for part in self._mean.support(*truth, *truth)]

        def body(_: Array, x: Array) -> list[Array]:
            return self._mean.body(*truth, *truth, x)[:1]

        if self._mean.kind == "interval":
            self.draw = _Continuous(Ranges(*self._support), body).draw
        else:
            self.draw = _Discrete(atoms(self._mean.kind, self._support, body), body).draw

    def divergence(self, estimates: Array) -> Array:
        """KL(p at each estimate ‖ p at the truth), which is infinite if the support has grown."""
        known = np.isfinite(estimates).all(axis=0)
        inputs = [*np.where(known, estimates, np.array(self._truth)[:, None]), *self._truth]
        value = self._mean(*inputs)[1]
        if self._mean.kind == "interval":
            lower, upper = self._mean.support(*inputs)
            value = np.where((lower < self._support[0]) | (upper > self._support[1]), np.inf, value)
        return np.where(known, value, np.nan)
