"""`fit` against exact posteriors, and against the reference values of the conditional-MLE paper."""

import numpy as np
import pandas as pd
import pytest
from inference.fitted_models import model
from scipy import integrate, optimize, special, stats

from geomdsl.checking.session import open_scope
from geomdsl.errors import DataError, UsageError
from geomdsl.inference.fitting import fit
from geomdsl.inference.model import Model
from geomdsl.inference.numeric.program import compiled
from geomdsl.printing.numeric import log_abs

NORMAL = [4.2, 5.1, 3.7, 6.3, 5.5]
POSITIVE = [0.8, 1.9, 2.4, 3.1, 5.3]
KINKED = [-1.3, 0.2, 0.7, 1.6, 4.1]
BINOMIALS = {"x": [1] * 7 + [0] * 3 + [1] * 2 + [0] * 10, "z": [1] * 10 + [0] * 12}
STRATA = {"x": [1.2, 2.0, 3.5, 2.9, -0.4, 0.7, 5.1, 5.6, 4.3], "k": list("aabbccddd")}


def digits(expected):
    return pytest.approx(expected, rel=2e-7, abs=1e-9)


def assert_law(result, key, law):
    """The mean and bounds are right to the stated error, to 6 digits, and on the law's own scale."""
    width = law.ppf(0.75) - law.ppf(0.25)
    exact = {"posterior_mean": law.mean(), "lower": law.ppf(1 - result.level), "upper": law.ppf(result.level)}
    for name, value in exact.items():
        miss = abs(getattr(result, name)[key] - value)
        assert miss <= result.error[name][key] + 1e-14 * abs(value) <= 5e-7 * max(abs(value), width), name
        assert miss < 1e-5 * width


# Model, data, ξ, the PML prior, and (ψ, ξ) by the MLE, the PML mode, the MPML mean and Jeffreys' mean.
REFERENCE = [
    ("Normal", NORMAL, "λ ψ", "ψ^(-1/2)",
     [(1.170411985, 5.805243446), (0.936329588, 4.644194757),
      (0.936329588, 4.644194757), (1.170411985, 5.805243446)]),
    ("GammaMean", POSITIVE, "-ψ/λ", "Gamma(n ψ) exp(n ψ) (n ψ)^(-n ψ)",
     [(3.020169688, -1.118581366), (2.473347256, -0.916054539),
      (2.479828939, -0.918455163), (3.01635547, -1.117168693)]),
    ("InverseGaussian", POSITIVE, "-ψ/(2 λ^2)", "ψ^(-1/2)",
     [(5.86585612, -0.402322093), (4.692684896, -0.321857675),
      (4.614699716, -0.314046903), (5.762878885, -0.39200819)]),
    ("Laplace", KINKED, "λ ψ", "1/ψ",
     [(0.735294118, 0.514705882), (0.588235294, 0.411764706),
      (0.638121402, 0.527543347), (0.785088433, 0.639425989)]),
]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "data", "xi", "pml", "values"), REFERENCE, ids=[row[0] for row in REFERENCE]
)
def test_reference_values(name, data, xi, pml, values):
    profile, modified, jeffreys = (
        fit(model(name), data, prior=prior, estimands=[xi], points_only=prior == pml)
        for prior in (pml, f"({pml}) jeffreys", "jeffreys")
    )
    found = [profile.mle, profile.posterior_mode, modified.posterior_mean, jeffreys.posterior_mean]
    for estimates, expected in zip(found, values, strict=True):
        assert (estimates["ψ"], estimates[xi]) == digits(expected)


def test_reference_values_of_two_binomials():
    # ξ̂(ψ) = log(root) makes the expected total 9, and C is the normaliser of the conditional law.
    root = "((sqrt((exp(ψ) + 3)^2 + 468 exp(ψ)) - exp(ψ) - 3) / (26 exp(ψ)))"
    weights = " + ".join(f"binomial(10, {u}) binomial(12, {9 - u}) exp({u} ψ)" for u in range(10))
    pml = f"(1 + {root} exp(ψ))^10 (1 + {root})^12 / (({weights}) {root}^9)"
    profile, modified, jeffreys = (
        fit(model("LogisticRegression"), BINOMIALS, prior=prior, points_only=prior == pml)
        for prior in (pml, f"({pml}) jeffreys", "jeffreys")
    )
    assert profile.mle == digits({"ψ": 2.456735773, "ξ": -1.609437912})
    assert profile.posterior_mode == digits({"ψ": 2.315169725, "ξ": -1.530987185})
    assert modified.posterior_mean == digits({"ψ": 2.309319298, "ξ": -1.525077734})
    assert jeffreys.posterior_mean == digits({"ψ": 2.443445237, "ξ": -1.599844394})


def test_reference_values_of_strata():
    def stratified(prior, each):
        return fit(
            model("Normal"), pd.DataFrame(STRATA), prior=prior, group="k", per_group=["λ"], group_prior=each
        )

    profile, modified = stratified("1", "ψ^(-1/2)"), stratified("sqrt(g_{ψψ})", "ψ^(-1/2) sqrt(g_{λλ})")
    jeffreys = stratified("sqrt(g_{ψψ})", "sqrt(g_{λλ})")
    assert profile.mle == digits({"λ[a]": 1.6, "λ[b]": 3.2, "λ[c]": 0.15, "λ[d]": 5, "ψ": 4.580152672})
    assert [profile.posterior_mode["ψ"], modified.posterior_mean["ψ"]] == digits([2.544529262] * 2)
    assert jeffreys.posterior_mean["ψ"] == digits(4.580152672)
    assert_law(modified, "λ[d]", stats.t(5, 5, np.sqrt(1.965 / 5 / 3)))


@pytest.mark.parametrize("n", [5, 1000, 10**6])
def test_the_truncated_exponential_at_any_size(n):
    x = 3 + np.random.default_rng(n).exponential(0.5, n)
    least, total = x.min(), (x - x.min()).sum()
    result = fit(model("Exponential"), x, prior="1/θ", estimands=[f"{least!s} - γ"])
    assert result.n == n
    assert (result.mle["θ"], result.mle["γ"]) == (digits(n / total), least)
    assert result.adjusted_mle["θ"] == result.mle["θ"]
    assert (least - result.adjusted_mle["γ"]) * n**2 / total == pytest.approx(1, rel=1e-7)
    assert (result.posterior_mode["θ"], result.posterior_mode["γ"]) == (digits((n - 1) / total), least)
    assert_law(result, "θ", stats.gamma(n - 1, scale=1 / total))
    depth = stats.lomax(n - 1, scale=total / n)
    assert_law(result, f"{least!s} - γ", depth)
    assert least - result.lower["γ"] == pytest.approx(depth.ppf(0.95), rel=1e-6)


@pytest.mark.parametrize(
    ("n", "centre", "spread"), [(3, 0, 1), (30, 1e9, 1e3), (30, 0, 1e-9), (10**6, -5, 1e4)]
)
def test_the_normal_on_any_scale(n, centre, spread):
    x = np.random.default_rng(1).normal(centre, spread, n)
    result = fit(model("Normal"), x, prior="1/ψ", level=0.99)
    assert result.mle["ψ"] * x.var() == digits(1)
    assert_law(result, "λ", stats.t(n - 1, x.mean(), stats.sem(x)))
    assert_law(result, "ψ", stats.gamma((n - 1) / 2, scale=2 / (n * x.var())))


def test_three_parameters_with_a_covariate():
    z = np.arange(8.0) + 100
    x = 2 - z / 2 + np.random.default_rng(2).normal(size=8)
    line = stats.linregress(z, x)
    result = fit(
        model("LinearRegression"), {"height": x, "age": z}, prior="1/σ", column={"x": "height", "z": "age"}
    )
    assert [result.mle["a"], result.mle["b"]] == digits([line.intercept, line.slope])
    assert_law(result, "a", stats.t(6, line.intercept, line.intercept_stderr))
    assert_law(result, "b", stats.t(6, line.slope, line.stderr))


def test_bounds_of_an_estimand_of_two_parameters():
    result = fit(model("Normal"), NORMAL, prior="1/ψ", estimands=["λ + 2/sqrt(ψ)"])
    assert_law(result, "λ + 2/sqrt(ψ)", stats.nct(4, 2 * np.sqrt(5), np.mean(NORMAL), stats.sem(NORMAL)))


def test_both_ends_and_ends_that_are_functions():
    result = fit(model("Uniform"), POSITIVE, prior="1/(b - a)", estimands=["b - a"])
    assert result.adjusted_mle == digits({"a": 0.8 - 0.9, "b": 5.3 + 0.9, "b - a": 6.3})
    assert_law(result, "b", stats.lomax(4, 5.3, 4.5))
    assert_law(result, "b - a", stats.betaprime(2, 4, 4.5, 4.5))
    result = fit(model("Cone"), [-1.5, 0, 2, 4], prior="1")
    assert result.adjusted_mle["t"] == digits(np.log(2) + 1 / 4)
    assert_law(result, "t", stats.expon(np.log(2), 1 / 4))


def test_a_solved_prior_and_names_as_the_script_spells_them():
    result = fit(model("SolvedExponential"), POSITIVE, prior="p")
    assert list(result.mle) == ["theta", "gamma"]
    assert_law(result, "theta", stats.gamma(4, scale=1 / 9.5))


def test_a_prior_that_uses_the_sample_size_and_the_estimate():
    result = fit(model("Poisson"), [2, 0, 7], prior="λ^n exp(-λ λ_hat)")
    assert_law(result, "λ", stats.gamma(13, scale=1 / 6))


def test_a_maximum_that_does_not_exist_is_none():
    result = fit(model("Bernoulli"), [1] * 5, prior="jeffreys")
    assert result.mle == result.posterior_mode == {"p": None}
    assert "no maximum" in result.reasons["mle"]["p"]
    assert result.posterior_mean["p"] == digits(5.5 / 6)


def test_ranges_that_are_tied_together():
    result = fit(model("Categorical"), {"x": [1, 1, 0, 0, 0, 0], "y": [0, 0, 1, 0, 0, 0]}, prior="1")
    assert result.mle == digits({"p": 2 / 6, "q": 1 / 6})
    assert_law(result, "q", stats.beta(2, 7))


def test_kinks():
    even = fit(model("Laplace"), [0, 1, 2, 10], prior="1/ψ")
    assert even.mle == digits({"λ": 1.5, "ψ": 4 / 11})
    assert "not unique" in even.notes[0]
    x = np.random.default_rng(3).laplace(7, 2, 20001)
    result = fit(model("Laplace"), x, prior="1/ψ")
    assert result.mle["λ"] == digits(np.median(x))
    grid = np.median(x) + np.linspace(-0.12, 0.12, 2401)
    log = -len(x) * np.log([np.abs(x - place).sum() for place in grid])
    assert result.posterior_mean["λ"] == digits(special.softmax(log) @ grid)


def test_peaks_far_apart():
    x = np.array([-300, -299, 500, 501.5])
    result = fit(model("CauchyLocation"), x, prior="1")
    grid = np.arange(-20000, 20000, 0.05)
    weights = special.softmax(stats.cauchy.logpdf(x[:, None] - grid).sum(axis=0))
    assert result.posterior_mean["μ"] == digits(weights @ grid)
    assert result.mle["μ"] == pytest.approx(-299.5, abs=0.1)


def test_a_large_sample_with_no_sufficient_statistic():
    x = np.random.default_rng(4).gumbel(3, 2, 50_000)
    scale = optimize.brentq(lambda b: x.mean() - special.softmax(-x / b) @ x - b, 1, 3)
    result = fit(model("Gumbel"), x, prior="1/β")
    assert result.mle == digits({"μ": -scale * np.log(np.exp(-x / scale).mean()), "β": scale})
    grid = scale + np.linspace(-0.06, 0.06, 61)
    log = [-len(x) * (np.log(b) + x.mean() / b + special.logsumexp(-x / b)) for b in grid]
    assert result.posterior_mean["β"] == digits(special.softmax(log) @ grid)


def test_a_normaliser_with_no_closed_form():
    def weight(a):
        return np.exp(a * 1.5) / integrate.quad(lambda t: np.exp(a * t - t**4), -6, 6)[0] ** 3

    grid = np.arange(-15, 25, 0.25)
    mean = np.average(grid, weights=list(map(weight, grid)))
    assert fit(model("Quartic"), [0.2, 0.4, 0.9], prior="1").posterior_mean["a"] == digits(mean)


@pytest.mark.parametrize("n", [5, 5000])
def test_the_upper_end_of_a_pareto_has_no_mean(n):
    x = stats.truncpareto(3, 4).rvs(n, random_state=5)
    result = fit(model("UpperPareto"), x, prior="-c g_{αα}")
    assert result.posterior_mean["b"] is None
    assert "b → ∞" in result.reasons["posterior_mean"]["b"]
    assert x.max() < result.lower["b"] < result.upper["b"]
    assert result.posterior_mean["α"] > 0


def test_a_mean_that_diverges_only_where_another_parameter_is_below_one_over_n():
    x = 1 + np.random.default_rng(7).pareto(2, 10**5)
    means = fit(model("Pareto"), x, prior="1/(α k)", estimands=["1/k"]).posterior_mean
    assert means["1/k"] is None and means["k"] < x.min()


def test_the_mass_of_a_truncated_gamma_needs_no_quadrature():
    source = Model("truncated_lifetimes", "TruncatedGamma", None)
    code = compiled([source.log_density], [*source.coordinates, *source.columns])
    law = stats.gamma(2.5, scale=1 / 3)
    assert not code.integrates
    assert code(2.5, 3, 1.5, 2)[0] == digits(law.logpdf(2) - law.logsf(1.5))


def test_a_decay_too_slow_to_see_is_not_called_improper():
    x = 1 + np.random.default_rng(0).pareto(3, 10**6)
    result = fit("classical", x, model="Weibull", prior="1/(k λ)")
    assert result.lower["k"] < result.mle["k"] < result.upper["k"]


def test_the_priors_of_the_library():
    gamma = open_scope("conditional_models", "GammaDispersion")
    assert fit(gamma, POSITIVE, prior="pml", points_only=True).posterior_mode["ψ"] == digits(2.473347256)
    assert fit(gamma, POSITIVE, prior="mpml").posterior_mean["ψ"] == digits(2.479828939)


@pytest.mark.parametrize(("name", "sign"), [("TruncatedNormal", 1), ("NaturalTruncatedNormal", -1)])
def test_a_cancelling_metric_is_tabulated_as_ball_arithmetic_gives_it(name, sign):
    source = Model("truncated_normal", name, None)
    log = compiled([log_abs(source.closed(source.read("jeffreys", "test")))], source.coordinates)
    points = np.sinh(np.linspace(-10, 4, 40)), sign * np.linspace(1, 2, 40), np.linspace(-1, 1, 40)
    assert log.tabulated(*points)[0] == pytest.approx(log.careful(*points), abs=1e-6)
    assert log(*points)[0] != pytest.approx(log.careful(*points), abs=1e-2)


@pytest.mark.parametrize(
    ("n", "estimand", "exists"),
    [
        (2, "λ", False),
        (3, "λ", True),
        (3, "1/ψ", False),
        (4, "1/ψ", True),
        (2000, "exp(λ)", False),
        (2000, "exp(λ + 1/(2ψ))", False),
        (2000, "1/λ", False),
        (2000, "1/(1 + λ^2)", True),
        (2000, "sin(λ)/λ", True),
        (2000, "log(λ)", False),
    ],
)
def test_whether_a_mean_exists(n, estimand, exists):
    result = fit(model("Normal"), np.random.default_rng(6).normal(3, 1, n), prior="1/ψ", estimands=[estimand])
    assert (result.posterior_mean[estimand] is not None) == exists
    assert exists or "does not exist" in result.reasons["posterior_mean"][estimand]
    assert result.lower[estimand] < result.upper[estimand]


@pytest.mark.parametrize(
    ("name", "data", "prior"),
    [
        ("Normal", [1.0], "1/ψ"),
        ("Normal", [2.0, 2.0, 2.0], "1/ψ"),
        ("Normal", NORMAL, "ψ^(-3)"),
        ("Normal", NORMAL * 200, "exp(λ)"),
        ("Normal", NORMAL * 200, "1/abs(λ)"),
        ("Bernoulli", [1] * 5, "1/(p (1 - p))"),
        ("Poisson", [0, 0], "1/λ"),
        ("UpperPareto", POSITIVE[1:] * 100, "1/b"),
        ("LogisticRegression", {"x": [0, 0, 1, 1], "z": [0, 0, 1, 1]}, "1"),
        ("LogisticRegression", {"x": [0, 1, 0, 1], "z": [1, 1, 1, 1]}, "1"),
    ],
)
def test_an_improper_posterior_is_an_error(name, data, prior):
    with pytest.raises(DataError, match="improper"):
        fit(model(name), data, prior=prior)


@pytest.mark.parametrize(
    ("name", "data", "options", "error", "message"),
    [
        ("Pareto", [1, 2, -3], {}, DataError, "row 2: -3 is outside the support"),
        ("GammaMean", [1, 0, 3], {}, DataError, "row 1: 0 is outside the support"),
        ("LogRatio", [1, 0, 3], {}, DataError, "row 1: 0 is outside the support"),
        ("Spiked", [1, 0, 0.5], {}, DataError, "row 1: 0 is outside the support"),
        ("Poisson", [1, 2.5], {}, DataError, "row 1: 2.5 is outside the support"),
        ("Bernoulli", [0, 2], {}, DataError, "row 1: 2 is outside the support"),
        ("Categorical", {"x": [0, 1], "y": [1, 1]}, {}, DataError, "row 1, column y"),
        ("LogisticRegression", [0, 1], {}, DataError, "z has no value"),
        ("LogisticRegression", BINOMIALS, {"prior": "1 + z"}, UsageError, "changes from row to row"),
        ("Normal", NORMAL, {"prior": "λ"}, DataError, "changed its sign"),
        ("Normal", NORMAL, {"prior": "sqrt(λ)"}, DataError, "has no value at λ = -"),
        ("Normal", NORMAL, {"prior": "0"}, DataError, "is zero"),
        ("Normal", NORMAL, {"prior": "exp(x)"}, UsageError, "depends on x"),
        ("Normal", NORMAL, {"prior": "∂_i ψ"}, UsageError, "scalar"),
        ("Normal", NORMAL, {"level": 95}, UsageError, "level"),
        ("Normal", NORMAL, {"constants": {"k": 1}}, UsageError, "no constant k"),
        ("Normal", STRATA, {"group": "k"}, UsageError, "give both"),
        (
            "Normal",
            STRATA,
            {"group": "k", "per_group": ["λ"], "prior": "exp(λ)"},
            UsageError,
            "between groups",
        ),
    ],
)
def test_refusals(name, data, options, error, message):
    with pytest.raises(error, match=message):
        fit(model(name), data, **{"prior": "1"} | options)


def test_more_than_three_parameters_is_a_clear_limit():
    with pytest.raises(UsageError, match="5 parameters.*at most 3"):
        fit("classical", np.ones((3, 2)), model="BivariateNormal", prior="1")
