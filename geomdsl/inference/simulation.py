"""`simulate`: how priors behave in repeated samples from a model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from geomdsl.errors import DataError, UsageError
from geomdsl.inference.estimates import adjusted, maximum
from geomdsl.inference.existence import Tails
from geomdsl.inference.family import Family, Formula
from geomdsl.inference.model import Model, Script, listed
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.posterior import Accuracy, Averages, Posterior
from geomdsl.inference.region import Breach
from geomdsl.inference.results import check_level
from geomdsl.inference.sample import Quantity, Sample
from geomdsl.inference.sampling import Law
from geomdsl.inference.study import Outcome, Study
from geomdsl.inference.summaries import Standardised
from geomdsl.inference.sums import Rows

SIZES = (5, 10, 20, 40)
_ACCURACY = Accuracy(1e-4, 10)
# A replicate whose quadrature has a larger error, in posterior standard deviations, gives no result.
_USELESS = 1e-2
_MOST_ROWS = 10**7

# A prior (None for the MLE), a measure, and what it is a measure of.
Key = tuple[str | None, str, str]


class _Batch(NamedTuple):
    """Some replicates at one sample size. `absent` has, for each prior, the axes with no posterior mean."""

    family: Family
    law: Law
    priors: Mapping[str, Formula]
    truth: Sequence[float]
    level: float
    seed: int
    n: int
    number: int
    size: int
    absent: Mapping[str, Mapping[int, str]]

    def sample(self) -> tuple[Sample, Array]:
        """The data, which depend on the seed, n and the batch's number alone; and where searches start."""
        x = self.law.draw(np.random.default_rng([self.seed, self.n, self.number]), (self.size, self.n))
        try:
            sample = Sample(self.family, Rows([x], np.ones(x.shape)))
        except Breach:
            raise UsageError(
                "the samples drawn at the true values cannot be told from the ends of the support"
            ) from None
        reach = np.array([[ranges.reach] for ranges in sample.ranges])
        starts = np.clip(sample.positions(self.truth), -reach, reach)[:, None]
        # In a small sample such a likelihood may have several peaks, and one start shows no tiny scale.
        if (self.family.likelihood.rest is not None and self.n <= 30) or np.ptp(x) < 1e-3:
            starts = np.hstack([starts, sample.starts()])
        sample.estimates = maximum(sample, sample.log_likelihood, starts).position
        return sample, starts


def _missing_means(batch: _Batch) -> dict[str, dict[int, str]]:
    """From the tails of a few samples: a fault of the prior shows in all, and one of the data in some."""
    sample, starts = batch._replace(size=8).sample()
    absent: dict[str, dict[int, str]] = {}
    for text, formula in batch.priors.items():
        case = f"under {formula.what} at n = {batch.n}"
        prior = Quantity(formula, sample)
        tails = Tails(Posterior(sample, [(prior, 1)], starts, _ACCURACY))
        if not formula.estimated and (fault := tails.irregularity(prior, signed=False)):
            raise DataError(f"{formula.what} {fault}")
        if len(where := tails.divergence(None)) == len(sample.rows):
            raise DataError(f"{case} the posterior is improper: its mass is infinite {where[0]}")
        absent[text] = {
            axis: f"{case} the posterior mean of {name.what} does not exist: its integral diverges {place}"
            for axis, name in enumerate(batch.family.coordinates)
            for row, place in tails.divergence(Quantity(name, sample)).items()
            if row not in where
        }
    return absent


@np.errstate(all="ignore")
def _measures(batch: _Batch) -> dict[Key, Array]:
    """Each measure in each replicate; not a number where it has no value."""
    sample, starts = batch.sample()
    names, count = batch.family.names, len(batch.truth)
    posteriors = {
        text: Posterior(sample, [(Quantity(prior, sample), 1)], starts, _ACCURACY)
        for text, prior in batch.priors.items()
    }
    found: dict[Key, Array] = {(None, "risk", "mle"): batch.law.divergence(sample.estimates)}
    reference, marks = adjusted(sample, sample.estimates), sample.positions(batch.truth)
    for text, posterior in posteriors.items():
        axes = [axis for axis in sample.axes if axis not in batch.absent[text]]
        standardised = Standardised(
            posterior, [Quantity(batch.family.coordinates[axis], sample) for axis in axes]
        )

        def functions(rows: Array, values: Sequence[Array], rest: Standardised = standardised) -> list[Array]:
            return [
                *(value <= true for value, true in zip(values, batch.truth, strict=True)),
                *rest(rows, values),
            ]

        _, averages, errors = posterior.means(Averages(functions, marks), sample.axes)
        usable = (errors[0] < _USELESS) & (errors[1:] < _USELESS) & posterior.peak.found & posterior.complete
        averages = np.where(usable, averages, np.nan)
        means = np.full(reference.shape, np.nan)
        slack = means.copy()
        means[axes], slack[axes] = standardised.restored(averages[count:], errors[1 + count :])
        for name, below, gap, error in zip(names, averages, means - reference, slack, strict=False):
            # A bound covers the truth exactly when the posterior puts enough mass on the far side of it.
            found[text, "lower", name] = np.heaviside(below - (1 - batch.level), 1)
            found[text, "upper", name] = np.heaviside(batch.level - below, 1)
            found[text, "gap", name], found[text, "error", name] = gap, error
        found[text, "risk", "mode"] = batch.law.divergence(posterior.mode(starts[:, :0]).position)
        found[text, "risk", "mean"] = batch.law.divergence(means)
    return found


def _results(batches: Sequence[_Batch], executor: Executor | None) -> Iterator[dict[Key, Array]]:
    if executor is None:
        yield from map(_measures, batches)
        return
    futures = [executor.submit(_measures, batch) for batch in batches]
    try:
        yield from (future.result() for future in futures)
    finally:
        for future in futures:
            future.cancel()


def _outcome(key: Key, batch: _Batch, measures: Mapping[Key, Array]) -> Outcome:
    (prior, measure, of), values = key, measures[key]
    known, reason = values[~np.isnan(values)], None
    if len(known) < len(values):
        reason = (
            "where a count follows a result, the other replicates had no maximum or no convergent integral"
        )
        absent = batch.absent[prior] if prior and (measure == "gap" or key[1:] == ("risk", "mean")) else {}
        reason = next(
            (why for axis, why in absent.items() if measure == "risk" or batch.family.names[axis] == of),
            reason,
        )
    if np.isinf(known).any():
        reason = "the risk is infinite where an estimate can put mass outside the true support"
    if len(known) < 2 or np.isinf(known).any():
        return Outcome(prior, batch.n, measure, of, None, None, len(known) * (len(known) > 1), reason)
    error = known.std(ddof=1) / np.sqrt(len(known))
    if measure == "gap":
        # The quadrature's error does not average out, and a gap can be exactly zero.
        error = np.hypot(error, np.nanmean(measures[prior, "error", of]))
    return Outcome(prior, batch.n, measure, of, float(known.mean()), float(error), len(known), reason)


def _whole(value: Any, what: str, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise UsageError(f"{what} must be a whole number from {least} to {most}, not {value}")
    return int(value)


def simulate(
    script: Script,
    *,
    truth: Mapping[str, float],
    priors: Sequence[str],
    sizes: Sequence[int] = SIZES,
    model: str | None = None,
    constants: Mapping[str, float] | None = None,
    replicates: int = 10_000,
    level: float = 0.95,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Study:
    """Draw `replicates` samples of each size at the coordinates `truth`, and fit each under every prior.

    The result depends on the seed, and not on the `executor` that runs the batches.
    `progress(done, total)` is called with counts of samples.
    """
    check_level(level)
    sizes = list(dict.fromkeys(_whole(n, "a sample size", 1, _MOST_ROWS) for n in sizes))
    replicates = _whole(replicates, "the number of replicates", 2, 10**7)
    seed = _whole(seed, "the seed", 0, 2**63)
    texts = listed(priors)
    if not (texts and sizes):
        raise UsageError("a study needs at least one prior and one sample size")
    source = Model(script, model, constants)
    with np.errstate(all="ignore"):
        family = Family(source)
        point = family.region.point(source, truth, range(len(family.names)))
        law, values = Law(source, list(point.values())), list(point.values())
        formulas = {text: Formula.read(source, text, "--prior", f"the prior {text}") for text in texts}
        batches = []
        for n in sizes:
            step = max(1, min(500 if len(values) < 3 else 50, 2_000_000 // n))
            first = _Batch(family, law, formulas, values, level, seed, n, 0, step, {})
            first = first._replace(absent=_missing_means(first))
            batches += [
                first._replace(number=k, size=min(step, replicates - done))
                for k, done in enumerate(range(0, replicates, step))
            ]
    collected: dict[int, list[dict[Key, Array]]] = defaultdict(list)
    done = 0
    for batch, measures in zip(batches, _results(batches, executor), strict=True):
        collected[batch.n].append(measures)
        done += batch.size
        if progress is not None:
            progress(done, replicates * len(sizes))
    outcomes = []
    for batch in (batch for batch in batches if batch.number == 0):
        parts = collected[batch.n]
        measures = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        outcomes += [_outcome(key, batch, measures) for key in measures if key[1] != "error"]
    outcomes.sort(key=lambda outcome: -1 if outcome.prior is None else texts.index(outcome.prior))
    return Study(
        source.session.name, dict(zip(family.names, values, strict=True)), level, replicates, seed, outcomes
    )
