"""`fit` where floats run short: very few rows, data far from zero, and tiny scales."""

import numpy as np
import pytest
from inference.fitted_models import model
from scipy import special, stats

from geomdsl.errors import DataError
from geomdsl.inference import fitting
from geomdsl.inference.simulation import simulate


def fit(name, data, prior, **options):
    return fitting.fit(model(name), data, prior=prior, **options)


@pytest.mark.parametrize("data", [[2.0, 9.0], [2.0, 3.0, 9.0]])
def test_a_tail_with_mass_beyond_the_range_of_floats(data):
    n, total = len(data), np.log(np.array(data) / 2).sum()
    result, shape = fit("Pareto", data, "1/(α k)", estimands=["log(k)"]), stats.gamma(n - 1, scale=1 / total)
    assert result.posterior_mean["α"] == pytest.approx(shape.mean(), rel=1e-7)
    assert abs(result.lower["α"] - shape.ppf(0.05)) <= result.error["lower"]["α"] < 1e-5
    below = stats.lomax(n - 1, scale=total / n)  # the law of log(2/k)
    assert result.lower["k"] == pytest.approx(2 * np.exp(-below.ppf(0.95)), abs=1e-7)
    mean = pytest.approx(np.log(2) - below.mean(), rel=1e-6) if n > 2 else None
    assert result.posterior_mean["log(k)"] == mean


def test_data_far_from_zero():
    data = 1.7e9 + np.array([0.3, 1.1, 2.9, 0.7, 5.2])
    result, total = fit("SolvedExponential", data, "1/theta"), (data - data.min()).sum()
    assert result.mle == pytest.approx({"theta": 5 / total, "gamma": data.min()}, rel=1e-8)
    assert result.posterior_mean["theta"] == pytest.approx(4 / total, rel=1e-6)


@pytest.mark.parametrize("name, prior", [("SolvedExponential", "1/theta"), ("Pareto", "1/(α k)")])
def test_equal_rows_make_no_peak_out_of_rounding(name, prior):
    assert set(fit(name, [0.1] * 3, prior, points_only=True).mle.values()) == {None}
    with pytest.raises(DataError, match="improper"):
        fit(name, [0.1] * 3, prior)


@pytest.mark.parametrize("scale", [1e-12, 1e-60])
def test_a_location_on_a_tiny_scale(scale):
    data = np.array([-1, 0.3, 0.7, 2, -0.4])
    result = fit("Normal", scale * data, "1/ψ")
    assert result.upper["λ"] / scale == pytest.approx(stats.t(4, data.mean(), stats.sem(data)).ppf(0.95))
    assert result.posterior_mode["ψ"] * scale**2 == pytest.approx(3 / (5 * data.var()))


def test_a_simulation_on_a_tiny_scale_matches_that_on_a_unit_scale():
    unit, tiny = (
        simulate(model("Normal"), truth={"λ": 0, "ψ": ψ}, priors=["1/ψ"], sizes=[6], replicates=20)
        for ψ in (1, 1e24)
    )
    for key in (("1/ψ", 6, "upper", "λ"), ("1/ψ", 6, "risk", "mode"), (None, 6, "risk", "mle")):
        assert tiny.outcome(*key).value == pytest.approx(unit.outcome(*key).value, rel=1e-5)


def test_a_mean_that_diverges_only_where_another_parameter_is_far_below_its_peak():
    result = fit("Pareto", [1e6, 1e6 + 1, 1e6 + 2, 1e6 + 5], "1/(α k)", estimands=["1/k"])
    assert result.posterior_mean["1/k"] is None
    assert result.posterior_mean["k"] == pytest.approx(1e6 - 1, abs=1e-3)


def test_an_estimand_has_no_value_where_its_mean_diverges():
    result = fit("Pareto", [2, 30, 400, 9], "1/(α k)", estimands=["E[x]", "E[1/x]"])
    assert result.mle["α"] < 1
    assert result.mle["E[x]"] is None and result.lower["E[x]"] is None
    assert result.mle["E[1/x]"] == pytest.approx(result.mle["α"] / (2 + 2 * result.mle["α"]))


def test_three_parameters_whose_peak_is_far_narrower_than_the_first_steps():
    z, noise = np.random.default_rng(1).normal(size=(2, 10**5))
    result, line = fit("LinearRegression", {"x": z + noise, "z": z}, "1/σ"), stats.linregress(z, z + noise)
    assert result.posterior_mean["b"] == pytest.approx(line.slope, rel=1e-9)


def test_a_determinant_that_rounding_makes_negative_is_no_fault_of_the_prior():
    generator = np.random.default_rng(1)
    z = generator.normal(size=25)
    result = fit("PoissonRegression", {"x": generator.poisson(np.exp(z)), "z": z}, "jeffreys")
    assert result.posterior_mean["ψ"] == pytest.approx(result.mle["ψ"], abs=1e-3)


def test_growth_that_will_end_is_not_called_improper():
    x = 1 + np.random.default_rng(1).gamma(3, 1, 10**5)
    options = {"model": "TruncatedWeibull", "prior": "exp(-k/10 - λ/10)"}
    result = fitting.fit("truncated_lifetimes", x, **options)
    assert result.posterior_mean["k"] == pytest.approx(result.mle["k"], abs=1e-3)


def test_a_mass_whose_branches_cancel():
    x = np.array([3.36, 1.73, 3.33, 3.35])
    result, grid = fit("TwoKinks", x, "exp(-m^2/18)"), np.linspace(0, 25, 250_001)
    log = -2 * np.maximum(x[:, None], grid).sum(axis=0) + 4 * (2 * grid - np.log1p(2 * grid)) - grid**2 / 18
    assert result.mle["m"] == pytest.approx(3.36)
    upper = np.interp(0.9, special.softmax(log).cumsum(), grid + 5e-5)
    assert [result.lower["m"], result.upper["m"]] == pytest.approx([-upper, upper], rel=1e-5)


def test_a_density_that_is_infinite_at_its_moving_end():
    result = fit("InfiniteAtEnd", [3.0], "1/b^(3/2)")  # 3/b is Beta(3/2, 1/2)
    assert result.mle["b"] is None and result.adjusted_mle["b"] is None
    assert result.upper["b"] == pytest.approx(3 / stats.beta(1.5, 0.5).ppf(0.05), rel=1e-6)
