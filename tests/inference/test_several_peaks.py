"""`fit` where the likelihood has several peaks, against sums over fine grids."""

import numpy as np
import pytest
from inference.fitted_models import model
from scipy import special, stats

from geomdsl.errors import DataError, UsageError
from geomdsl.inference import fitting

FAR = np.array([400, 400.5, 399, 401.2])
NEAR = np.array([0.7, 1.2, 1.5, 2.1, 2.9])
SCATTERED = np.random.default_rng(0).normal(0, 300, 9)


def fit(name, data, prior="1", **options):
    return fitting.fit(model(name), data, prior=prior, **options)


def remarks(result):
    return " ".join(result.notes)


@pytest.mark.parametrize(
    ("name", "data", "prior", "reach", "log"),
    [
        ("CubedMean", FAR, "1", 20, lambda x, m: -((x - m**3 + 300 * m) ** 2) / 2),
        (
            "PeriodicMean",
            NEAR,
            "exp(-m^2/50)",
            40,
            lambda x, m: -((x - 20 * np.sin(m)) ** 2) / 2 - m**2 / 250,
        ),
        ("CauchyLocation", SCATTERED, "1", 3000, lambda x, m: -np.log1p((x - m) ** 2)),
        ("LaplaceLocation", NEAR, "exp(-m^2)", 9, lambda x, m: -2 * np.abs(x - m) - m**2 / 5),
    ],
)
def test_every_peak_counts_in_the_mean(name, data, prior, reach, log):
    grid = np.linspace(-reach, reach, 100_001)
    (mean,) = fit(name, data, prior).posterior_mean.values()
    assert mean == pytest.approx(special.softmax(log(data[:, None], grid).sum(axis=0)) @ grid, abs=1e-6)


@pytest.mark.parametrize("place", [0, 2.3])
def test_a_spike_in_the_prior(place):
    result = fit("Window", NEAR - 0.2 + place, f"1 + 10^6 normal_pdf(10^6 (m - {place}))")
    # The slab on [place − 0.3, place + 0.5] has the mass 0.8, and the spike 1.
    assert result.posterior_mean["m"] == pytest.approx(place + 0.08 / 1.8, rel=1e-6)
    assert result.posterior_mode["m"] == pytest.approx(place, abs=1e-8)


@pytest.mark.parametrize("place", [0, 1.1])
def test_a_spike_in_the_prior_beside_a_smooth_peak(place):
    result = fit("Normal", NEAR, f"(1 + 10^5 normal_pdf(10^5 (λ - {place})))/ψ")
    spike = stats.t(4, NEAR.mean(), stats.sem(NEAR)).pdf(place)
    assert result.posterior_mean["λ"] == pytest.approx((NEAR.mean() + spike * place) / (1 + spike), rel=1e-6)
    assert result.posterior_mode["λ"] == pytest.approx(place, abs=1e-8)


def test_mirror_images():
    result = fit("SquaredMean", FAR, "1/σ", estimands=["m^2"])
    assert result.mle["m"] == pytest.approx(np.sqrt(FAR.mean())) and "another" in remarks(result)
    assert abs(result.posterior_mean["m"]) < result.error["posterior_mean"]["m"] < 1e-5
    assert -result.lower["m"] == pytest.approx(result.upper["m"])
    assert result.upper["m^2"] == pytest.approx(stats.t(3, FAR.mean(), stats.sem(FAR)).ppf(0.95), rel=1e-5)


@pytest.mark.parametrize(("own", "mirrored"), [("m", "m[b]"), ("σ", "m")])
def test_mirror_images_in_groups(own, mirrored):
    data = {"x": [*FAR, *(FAR[::-1] + 0.3)], "k": list("aaaabbbb")}
    result = fit("SquaredMean", data, group="k", per_group=[own])
    assert result.posterior_mean[mirrored] == pytest.approx(0, abs=1e-5)
    assert result.upper[mirrored] == pytest.approx(20, abs=0.1)


def test_the_labels_of_a_mixture():
    result = fit("Mixture", [-20, -21, 30, 31, 29], "exp(-(a^2 + b^2)/2000)")
    assert result.posterior_mean["p"] == pytest.approx(0.5)
    assert result.posterior_mean["a"] == pytest.approx((-41 / 2.001 + 90 / 3.001) / 2)


def test_too_many_peaks_are_refused():
    with pytest.raises(DataError, match="too many peaks"):
        fit("PeriodicMean", NEAR, "exp(-m^2/10^6)")


def test_equal_ends_are_not_a_flat_top():
    result = fit("SquaredEnd", NEAR)
    assert abs(result.mle["γ"] - 5) == pytest.approx(np.sqrt(0.7))
    assert "another" in remarks(result) and "middle" not in remarks(result)
    result = fit("Window", NEAR)
    assert result.mle["m"] == pytest.approx(0.3)
    assert "middle" in remarks(result) and "another" not in remarks(result)


def test_narrow_ranges_are_found_and_counted():
    assert fit("SquaredEnd", [1e-6, 1]).posterior_mean["γ"] == pytest.approx(5)
    with pytest.raises(UsageError, match="more than one interval"):
        fit("TwoWindows", [1e-4, 1])


@pytest.mark.parametrize("n", [5, 21])
def test_a_likelihood_that_jumps_at_each_row(n):
    x = np.sort(np.random.default_rng(n).uniform(0, 3, n))
    above, edges = np.arange(n, -1, -1), np.array([0, *x, 3])
    assert fit("Step", x, points_only=True).mle["m"] == pytest.approx(
        x[np.argmax(3.0 ** above[:-1] / (9 - 2 * x) ** n)]
    )
    masses = [3.0**above @ np.diff((9 - 2 * edges) ** (k - n)) / (k - n) for k in (1, 2)]
    assert fit("Step", x).posterior_mean["m"] == pytest.approx((9 - masses[1] / masses[0]) / 2)
