"""Drawing from a density at one point of a model, and the divergence from that point."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.special import ndtr

from geomdsl.core.build import subtract
from geomdsl.core.expr import Expr, Variable
from geomdsl.errors import UsageError
from geomdsl.inference.model import Model
from geomdsl.inference.numeric.averages import atoms, over_interval
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import Distribution, Panels
from geomdsl.inference.numeric.program import Integrator
from geomdsl.inference.numeric.ranges import Ranges
from geomdsl.inference.rewriting import replaced
from geomdsl.printing.numeric import plan_integrals

_SCORES = np.linspace(-6.5, 6.5, 1301)


class Law:
    """The law of the observation at the coordinates `truth`. It pickles.

    A continuous law is drawn by its quantile function, tabulated against the normal score.
    """

    def __init__(self, model: Model, truth: Sequence[float]) -> None:
        if len(model.density.observations) > 1:
            raise UsageError("simulation takes a density of one observation")
        model.require_values([model.log_density], model.density.observations, "the density")
        self._truth = list(truth)
        others: list[Expr] = [Variable("true", "constant") for _ in truth]
        log_ratio = subtract(
            model.log_density, replaced(model.log_density, dict(zip(model.coordinates, others, strict=True)))
        )
        self._mean = Integrator(
            plan_integrals(model.closed_density, [log_ratio], [*model.coordinates, *others])
        )
        self._support = [np.atleast_1d(part) for part in self._mean.support(*truth, *truth)]

        def body(_: Array, x: Array) -> list[Array]:
            return self._mean.body(*truth, *truth, x)[:1]

        if self._mean.kind == "interval":
            kept: list[Panels] = []
            estimate, peak = over_interval(Ranges(*self._support), body, kept)
            usable = peak.found.all() and estimate.errors[0] < 1e-6
            if usable:
                u, density = Distribution(kept, peak.centre[0, 0], peak.widths[0, 0]).quantiles(ndtr(_SCORES))
                slopes = np.exp(-(_SCORES**2) / 2) / np.sqrt(2 * np.pi) / density
                # A slope past three times the neighbouring chords would let the spline turn back.
                self._quantile = CubicHermiteSpline(
                    _SCORES, u, np.clip(slopes, 0, 3 * np.gradient(u, _SCORES))
                )
        else:
            points = atoms(self._mean.kind, self._support, body)[:, 0]
            self._points = points[np.isfinite(points)]
            usable = self._points.size > 0
            if usable:
                log = body(0, self._points)[0] + 0 * self._points
                self._cumulative = np.cumsum(np.exp(log - log.max()))
        if not usable:
            raise UsageError("the density at the true values cannot be tabulated for sampling")

    def draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        if self._mean.kind != "interval":
            return self._points[
                np.searchsorted(self._cumulative, generator.random(shape) * self._cumulative[-1])
            ]
        scores = np.clip(generator.standard_normal(shape), _SCORES[0], _SCORES[-1])
        return Ranges(*self._support).value(0, self._quantile(scores))[0]

    def divergence(self, estimates: Array) -> Array:
        """KL(p at each estimate ‖ p at the truth), which is infinite if the support has grown."""
        known = np.isfinite(estimates).all(axis=0)
        inputs = [*np.where(known, estimates, np.array(self._truth)[:, None]), *self._truth]
        value = self._mean(*inputs)[1]
        if self._mean.kind == "interval":
            lower, upper = self._mean.support(*inputs)
            value = np.where((lower < self._support[0]) | (upper > self._support[1]), np.inf, value)
        return np.where(known, value, np.nan)
