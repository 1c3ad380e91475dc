"""`fit`: estimates and posterior summaries of one data set under one prior."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from geomdsl.errors import DataError, UsageError
from geomdsl.inference.dataset import as_sample, named_columns
from geomdsl.inference.estimates import adjusted, maximum
from geomdsl.inference.existence import Tails
from geomdsl.inference.family import Family, Formula
from geomdsl.inference.groups import GroupedPosterior
from geomdsl.inference.model import Model, Script, listed
from geomdsl.inference.posterior import Accuracy, Posterior
from geomdsl.inference.results import Fit, Recorder, check_level
from geomdsl.inference.sample import Quantity, Sample
from geomdsl.inference.summaries import Marginals
from geomdsl.inference.table import Table

_ACCURACY = {1: Accuracy(1e-10, 20), 2: Accuracy(1e-8, 16), 3: Accuracy(2e-7, 14)}
# A result whose error is past this share of the distance between its bounds is not reported.
_USELESS = 1e-2
_FOR_EACH_DATA_SET = ("column", "group", "level", "points_only", "decimal", "encoding")


class Fitter:
    """A model and a prior, compiled once for any number of data sets. See `fit` for the arguments."""

    def __init__(
        self,
        script: Script,
        *,
        prior: str,
        model: str | None = None,
        constants: Mapping[str, float] | None = None,
        estimands: Sequence[str] = (),
        per_group: Sequence[str] = (),
        group_prior: str | None = None,
    ) -> None:
        source = Model(script, model, constants)
        self._family = Family(source)
        self._prior = Formula.read(source, prior, "--prior", "the prior")
        self._group_prior = (
            None
            if group_prior is None
            else Formula.read(source, group_prior, "--group-prior", "the group prior")
        )
        self._prior_text = prior if group_prior is None else f"{prior}, times {group_prior} for each group"
        self._estimands = [
            Formula.read(source, text, "--estimand", text)
            for text in listed(estimands)
            if text not in source.names
        ]
        self._local = set(map(source.axis, listed(per_group)))
        self._shared = (
            [axis for axis in range(len(source.names)) if axis not in self._local] if self._local else []
        )
        if self._local and not self._shared:
            raise UsageError("the groups share no parameter", hints=["fit each group on its own"])
        if self._local & {*self._prior.axes, *self._prior.estimated} or (self._local and self._prior.means):
            raise UsageError(
                "the prior depends on what differs between groups",
                hints=["give that factor as --group-prior, which counts once for each group"],
            )
        if self._group_prior and not self._local:
            raise UsageError("--group-prior needs --group and --per-group")

    def __call__(
        self,
        data: Any,
        *,
        column: str | Mapping[str, str] | None = None,
        group: str | None = None,
        level: float = 0.95,
        points_only: bool = False,
        decimal: str | None = None,
        encoding: str = "utf-8",
    ) -> Fit:
        check_level(level)
        if (group is None) == bool(self._local):
            raise UsageError(
                "--group names the column of groups, and --per-group the parameters that differ: give both"
            )
        given = named_columns(self._family, column)
        wanted = [*given.values(), *([group] if group else [])] or self._family.observations
        table = Table(data, wanted, decimal, encoding)
        with np.errstate(all="ignore"):
            sample, labels = as_sample(self._family, table, given, group, self._shared)
            result = Fit(
                self._family.name, self._prior_text, int(sample.sizes.sum()), level, notes=table.notes
            )
            self._estimate(sample, Recorder(result, sample, labels), points_only)
        return result

    def _estimate(self, sample: Sample, report: Recorder, points_only: bool) -> None:
        family, starts = self._family, sample.starts()
        mle = maximum(sample, sample.log_likelihood, starts)
        sample.estimates = mle.position
        for formula in (self._prior, self._group_prior or self._prior, *self._estimands):
            if np.isnan(mle.position[formula.estimated]).any():
                raise DataError(
                    f"{formula.what} uses the MLE, but the likelihood has no maximum inside the ranges"
                )
        # The prior counts once, so each group takes its share.
        priors = [(Quantity(self._prior, sample, pooled=True), 1 / len(sample.rows))]
        priors += [(Quantity(self._group_prior, sample), 1.0)] if self._group_prior else []
        kind = GroupedPosterior if sample.shared else Posterior
        posterior = kind(sample, priors, starts, _ACCURACY[len(sample.axes)])
        tails = Tails(posterior)
        tails.require_prior()
        if not points_only:
            tails.require_proper()
        if sample.likelihood.summarised:
            # The summary of the data has now been checked near the peak, and perhaps refined.
            mle = maximum(sample, sample.log_likelihood, starts)
        mode = posterior.mode(starts)

        absent = "has no maximum that could be found inside the ranges"
        quantities = [Quantity(formula, sample) for formula in (*family.coordinates, *self._estimands)]
        points = {
            "mle": (mle.position, f"the likelihood {absent}"),
            "adjusted_mle": (
                adjusted(sample, mle.position),
                "there is no jump to adjust for"
                if np.isfinite(mle.position).all()
                else f"the likelihood {absent}",
            ),
            "posterior_mode": (mode.position, f"the posterior density {absent}"),
        }
        for name, (values, reason) in points.items():
            for quantity in quantities:
                formula = quantity.formula
                why = reason if np.isnan(values).any() else f"{formula.what} has no value at that estimate"
                report.put(name, formula, quantity.value(sample.rows, values) + 0 * sample.rows, why)
        for name, estimates in (("MLE", mle), ("posterior mode", mode)):
            if (estimates.flat & estimates.found).any():
                report.result.notes.append(f"the {name} is not unique: this is the middle of its range")
            if (estimates.tied & estimates.found).any():
                report.result.notes.append(f"the {name} is not unique: there is another, apart from this one")
        if not points_only:
            _integrate(posterior, tails, quantities, report)


def _integrate(posterior: Posterior, tails: Tails, quantities: Sequence[Quantity], report: Recorder) -> None:
    rows, level = posterior.sample.rows, report.result.level
    faults = []
    for quantity in quantities:
        what = f"the posterior mean of {quantity.formula.what} does not exist"
        undefined = tails.irregularity(quantity, signed=True)
        where = tails.divergence(quantity)
        faults.append(
            dict.fromkeys(rows, f"{what}: it {undefined}")
            if undefined
            else {row: f"{what}: its integral diverges {place}" for row, place in where.items()}
        )
    averaged = [
        quantity for quantity, fault in zip(quantities, faults, strict=True) if len(fault) < len(rows)
    ]
    marginals = Marginals(posterior, averaged)
    if not marginals.error < _USELESS:
        raise DataError(
            "the integral of the posterior does not converge: it is improper, or too nearly so to compute",
            hints=["use a prior that falls off faster, or more data"],
        )
    means = dict(zip(averaged, zip(*marginals.means, strict=True), strict=True))
    for quantity, fault in zip(quantities, faults, strict=True):
        formula = quantity.formula
        bounds, errors = marginals.quantiles(quantity, np.array([1 - level, level]))
        mean, error = means.get(quantity, (np.full(len(rows), np.nan),) * 2)
        spread = np.fmax(np.abs(bounds[1] - bounds[0]), 1e-9 * np.abs(mean))
        spread = np.fmax(spread, marginals.units.get(quantity, 0))
        unsettled = (
            f"the integral for the posterior mean of {formula.what} does not converge, so it may not exist"
        )
        mean = np.where((error <= _USELESS * spread) & ~np.isin(rows, list(fault)), mean, np.nan)
        report.put("posterior_mean", formula, mean, dict.fromkeys(rows, unsettled) | fault, error)
        for name, bound, bound_error in zip(("lower", "upper"), bounds, errors, strict=True):
            bound = np.where(bound_error <= _USELESS * np.fmax(spread, np.abs(bound)), bound, np.nan)
            report.put(
                name,
                formula,
                bound,
                f"the posterior law of {formula.what} could not be computed",
                bound_error,
            )


def fit(script: Script, data: Any, **options: Any) -> Fit:
    """Fit a model to `data`: the path of a CSV file, an array, a mapping of columns or a data frame.

    The options are those of `Fitter` and of its call. `prior` and `estimands` are expressions of the
    model, which may use the sample size `n` and the MLE `λ_hat` of a coordinate λ. `column` names the
    observation's column, or maps observations and covariates to theirs. `constants` gives values to
    the constants that are not columns.

    With a `group` column, each group has its own value of the coordinates `per_group`, and the
    prior is `prior` times the `group_prior` of every group. `points_only` leaves out the means and
    bounds, so that a penalty whose posterior is improper still gives its mode.
    """
    reading = {name: options.pop(name) for name in _FOR_EACH_DATA_SET if name in options}
    return Fitter(script, **options)(data, **reading)
