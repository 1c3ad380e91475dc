"""`simulate` against exact frequentist results."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from inference.fitted_models import model
from scipy import special, stats

from geomdsl.errors import DataError, UsageError
from geomdsl.inference.model import Model
from geomdsl.inference.sampling import Law
from geomdsl.inference.simulation import simulate


def within_error(outcome, exact):
    return abs(outcome.value - exact) <= 3.5 * outcome.standard_error


def test_coverage_and_gap_of_the_truncated_exponential():
    """Under θ^k the lower bound covers with probability 1 − a^((n−1)/(n+k)), and E[S] = (n−1)/θ."""
    powers = {"1/θ": -1, "θ": 1}
    study = simulate(
        model("Exponential"), truth={"θ": 2, "γ": 1}, priors=powers, sizes=[5, 12], replicates=1000
    )
    for prior, k in powers.items():
        for n in (5, 12):
            assert within_error(study.outcome(prior, n, "lower", "γ"), 1 - 0.05 ** ((n - 1) / (n + k)))
            gap = (n - 1) / 2 * (k - 1) / (n**2 * (n + k - 1))
            assert within_error(study.outcome(prior, n, "gap", "γ"), gap)
    assert not within_error(study.outcome("θ", 5, "lower", "γ"), 0.95)
    assert study.outcome("θ", 5, "risk", "mean").value is None
    assert "infinite" in study.outcome("θ", 5, "risk", "mean").reason


def test_risk_of_the_normal():
    """With the estimates (x̄, c/S) the risk is ½ [ν/c − 1 + log(c/2) − digamma(ν/2) + 1/n], ν = n − 1."""
    priors = ["ψ^(-1/2)", "1/ψ"]
    study = simulate(model("Normal"), truth={"λ": 1, "ψ": 3}, priors=priors, sizes=[5, 10], replicates=1000)
    for n, by_mle, by_conditional in [(5, 0.2467532, 0.2351814), (10, 0.1102835, 0.1076032)]:
        mle, jeffreys = study.outcome(None, n, "risk", "mle"), study.outcome(priors[0], n, "risk", "mean")
        conditional, mpml = (
            study.outcome(priors[0], n, "risk", "mode"),
            study.outcome("1/ψ", n, "risk", "mean"),
        )
        assert within_error(mle, by_mle) and within_error(conditional, by_conditional)
        assert (jeffreys.value, mpml.value) == pytest.approx((mle.value, conditional.value), rel=1e-5)
        assert mpml.value < mle.value
        assert within_error(study.outcome("1/ψ", n, "upper", "λ"), 0.95)


def test_the_result_depends_on_the_seed_and_not_on_the_executor():
    def run(**options):
        return simulate(
            model("Cone"), truth={"t": 0.5}, priors=["1"], sizes=[3, 4], replicates=600, **options
        )

    seen = []
    alone = run(progress=lambda *counts: seen.append(counts))
    assert seen == [(500, 1200), (600, 1200), (1100, 1200), (1200, 1200)]
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(2, get_context("spawn")) as processes:
        assert run(executor=threads) == run(executor=processes) == alone
    assert run(seed=1).outcomes != alone.outcomes


@pytest.mark.parametrize(
    ("name", "truth", "law"),
    [
        ("GammaMean", [2, 0.3], stats.gamma(0.3, scale=2 / 0.3)),
        ("Laplace", [1e3, 5], stats.laplace(1e3, 0.2)),
        ("CauchyLocation", [-4], stats.cauchy(-4)),
        ("UpperPareto", [2, 3], stats.truncpareto(2, 3)),
    ],
)
def test_draws_are_the_exact_quantiles_of_normal_scores(name, truth, law):
    with np.errstate(all="ignore"):
        draws = Law(Model(model(name), None, None), truth).draw(np.random.default_rng(0), (5000,))
    scores = np.random.default_rng(0).standard_normal(5000)
    assert law.cdf(draws) == pytest.approx(special.ndtr(scores), abs=1e-5)


def test_replicates_with_no_estimate_are_counted():
    study = simulate(model("Poisson"), truth={"λ": 0.5}, priors=["jeffreys"], sizes=[3], replicates=1000)
    risk = study.outcome(None, 3, "risk", "mle")
    assert risk.replicates == pytest.approx(1000 * (1 - np.exp(-1.5)), abs=45)
    assert f"of {risk.replicates}" in str(study)
    assert study.outcome("jeffreys", 3, "lower", "λ").replicates == 1000


def test_a_mean_that_does_not_exist_has_no_gap():
    study = simulate(
        model("GammaMean"), truth={"λ": 1, "ψ": 2}, priors=["1/(λ ψ)"], sizes=[30], replicates=50
    )
    assert study.outcome("1/(λ ψ)", 30, "gap", "λ").value is None
    assert "does not exist" in study.outcome("1/(λ ψ)", 30, "gap", "λ").reason
    assert study.outcome("1/(λ ψ)", 30, "gap", "ψ").replicates == 50


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"truth": {"θ": 1}}, UsageError, "γ needs a value"),
        ({"truth": {"θ": 0, "γ": 0}}, UsageError, "outside the declared range of θ"),
        ({"truth": {"θ": 1, "γ": 0, "k": 2}}, UsageError, "no coordinate k"),
        ({"sizes": [0]}, UsageError, "sample size"),
        ({"replicates": 1}, UsageError, "replicates"),
        ({"priors": ["θ^(-6)"]}, DataError, "improper"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        simulate(model("Exponential"), **{"truth": {"θ": 1, "γ": 0}, "priors": ["1"], "sizes": [5]} | options)


def test_draws_come_from_both_of_two_distant_peaks_and_not_from_between():
    with np.errstate(all="ignore"):
        x = Law(Model(model("Mixture"), None, None), [0, 3000, 0.3]).draw(np.random.default_rng(0), (20_000,))
    assert (x < 1500).mean() == pytest.approx(0.3, abs=0.01)
    assert stats.kstest(np.where(x < 1500, x, x - 3000), "norm").pvalue > 0.01
    assert np.minimum(np.abs(x), np.abs(x - 3000)).max() < 5
