import shutil
import subprocess

import numpy as np
import pytest
from scipy import stats

import geomdsl

OWN = """import regular
import jump
model Awkward extends Regular {
  constant real
  coordinates λ > 0, t_1, target'
  density ∝ exp(-λ (x - t_1)^2 - (y - target' - real)^2) for x, y in (-∞, ∞)
}
model Curved extends Jump {
  coordinates γ
  density = exp(exp(γ) - x) for x in [exp(γ), ∞)
}
model Upper extends Jump {
  coordinates γ > 0
  density = 1/(2γ + 1) for x in [0, 2γ + 1]
}
model Lomax extends Regular {
  coordinates λ > 0
  density = (1 + x/λ)^(-λ - 1) for x in [0, ∞)
}
model Unsolved extends Regular {
  coordinates θ > 0
  density ∝ exp(-θ x) / (1 + log(1 + x)) for x in [0, ∞)
}
model UnsolvedSum extends Regular {
  coordinates θ > 0
  density ∝ exp(-θ x) / (1 + log(1 + x)) for x in {0, 1, ...}
}
"""
# A script, a model, a prior, a point, observations, and their log density where SciPy has it.
CASES = [
    ("pareto", "Pareto", "1/(α k)", (2.5, 1.5), [1.5, 4.0], stats.pareto(2.5, scale=1.5).logpdf),
    ("truncated_normal", "TruncatedNormal", "jeffreys", (1, 2, 0.5), [0.7, 90],
     stats.truncnorm(-0.25, np.inf, 1, 2).logpdf),
    ("truncated_lifetimes", "TruncatedGamma", "1", (2.5, 1.5, 0.5), [0.7, 3], None),
    ("truncated_lifetimes", "TruncatedWeibull", "jeffreys", (1.5, 2, 1), [1.2, 3], None),
    ("doubly_truncated", "DoublyTruncatedNormal", "1", (0.3, -1, 2), [0.1, 1], None),
    ("classical", "GammaFamily", "jeffreys", (300, 2), [140, 160], None),
    ("classical", "BetaFamily", "jeffreys", (2, 3), [0.1, 0.6], stats.beta(2, 3).logpdf),
    ("classical", "Logistic", "jeffreys", (0.5, 2), [-4, 1], None),
    ("discrete", "Poisson", "jeffreys", (3.5,), [0, 7], stats.poisson(3.5).logpmf),
    ("discrete", "Bernoulli", "jeffreys", (0.3,), [0, 1], stats.bernoulli(0.3).logpmf),
    ("own", "Curved", "1", (0.2,), [2, 3], stats.expon(np.exp(0.2)).logpdf),
    ("own", "Unsolved", "jeffreys", (0.7,), [0.5, 3], None),
    ("own", "UnsolvedSum", "jeffreys", (0.7,), [0, 3], None),
]  # fmt: skip


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.geo").write_text(OWN, "utf-8")
    return tmp_path / "own.geo"


@pytest.fixture
def export(command, own):
    def run(script, model, prior, language, *options):
        script = own if script == "own" else script
        code, output, errors = command(
            "export", script, "--model", model, "--prior", prior, "--to", language, *options
        )
        assert code == 0, errors
        assert output.isascii() or language == "python"
        return output

    return run


def module(code):
    assert "import geomdsl" not in code and "from geomdsl" not in code
    names = {}
    exec(code, names)
    return names["log_density"], names["log_prior"], names["log_posterior"]


@pytest.mark.parametrize(
    ("script", "model", "prior", "point", "data", "reference"), CASES, ids=[c[1] for c in CASES]
)
def test_python_has_the_right_values(export, own, script, model, prior, point, data, reference):
    log_density, log_prior, log_posterior = module(export(script, model, prior, "python"))
    block = geomdsl.load(own if script == "own" else script)[model]
    expected = reference(data) if reference else block.evaluate("ℓ")(*point, x=data)
    assert log_density(data, *point) == pytest.approx(expected, rel=1e-8)
    assert log_prior(*point) == pytest.approx(np.log(block.evaluate(prior)(*point)), rel=1e-7)
    assert log_posterior(*point, data) == pytest.approx(log_prior(*point) + expected.sum())


def test_python_states_the_support_and_broadcasts(export):
    log_density, log_prior, log_posterior = module(export("pareto", "Pareto", "α^n / k", "python"))
    assert np.isneginf([log_density(1, 2, 1.5), log_density(2, -1, 1), log_prior(1, -1, 3)]).all()
    grid = log_posterior([[1], [2]], [0.5, 1, 3], [2, 4, 5])
    assert np.isfinite(grid).tolist() == [[True, True, False]] * 2
    assert grid[1, 1] == pytest.approx(3 * np.log(2) + stats.pareto(2).logpdf([2, 4, 5]).sum())
    log_density, _, _ = module(export("discrete", "Poisson", "1", "python"))
    assert np.isneginf(log_density([-1, 0.5], 2)).all()


def test_reserved_names_and_covariates(export):
    log_density, _, log_posterior = module(export("own", "Awkward", "1", "python", "--covariate", "real"))
    expected = stats.norm(1, 0.5).logpdf([0, 1]) + stats.norm([5, 6], 0.5**0.5).logpdf([4, 7])
    assert log_density([0, 1], [4, 7], [2, 3], 2, 1, 3) == pytest.approx(expected)
    assert log_posterior(2, 1, 3, [0, 1], [4, 7], [2, 3]) == pytest.approx(expected.sum())


def test_common_subexpressions_are_computed_once(export):
    code = export("truncated_normal", "TruncatedNormal", "jeffreys", "stan")
    assert code.split("real log_prior")[1].count("std_normal_lcdf") == 1


@pytest.mark.parametrize(
    ("script", "model", "declaration"),
    [
        ("pareto", "Pareto", "real<lower=0.0, upper=min(x)> k;"),
        ("doubly_truncated", "Uniform", "real<lower=max({a, max(x)})> b;"),
        ("own", "Upper", "real<lower=max({0.0, 0.5 * (max(x) - 1.0)})> gamma;"),
        ("own", "Curved", "enforced by log_density alone"),
    ],
)
def test_stan_declares_the_bounds_that_the_support_sets(export, script, model, declaration):
    assert declaration in export(script, model, "1", "stan")


@pytest.mark.skipif(not shutil.which("stanc"), reason="stanc, from conda-forge's cmdstan, is not installed")
def test_stan_through_stanc(export, program, tmp_path):
    stanc = program("stanc")
    cases = [case[:3] for case in CASES if case[1] != "UnsolvedSum"] + [
        ("own", "Awkward", "λ_hat^n"),
        ("own", "Upper", "1"),
    ]
    for case in cases:
        export(*case, "stan", "-o", tmp_path / "model.stan")
        run = subprocess.run([stanc, tmp_path / "model.stan"], capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        ("Curved", ["--prior", "x"], "depends on x"),
        ("Curved", ["--prior", "χ"], "free indices"),
        ("Curved", ["--prior", "0"], "not positive"),
        ("Curved", ["--prior", "1", "--covariate", "z"], "not a constant"),
        ("Awkward", ["--prior", "real", "--covariate", "real"], "depends on real"),
        ("UnsolvedSum", ["--prior", "1"], "--to python"),
        ("Regular", ["--prior", "1"], "manifold"),
    ],
)
def test_refusals(command, own, tmp_path, model, options, words):
    code, _, errors = command(
        "export", own, "--model", model, "--to", "stan", "-o", tmp_path / "out", *options
    )
    assert code == 2 and words in errors and not (tmp_path / "out").exists()


def test_a_small_term_beside_one_keeps_its_digits(export):
    log_density, _, _ = module(export("own", "Lomax", "1", "python"))
    assert log_density(2.0, 1e20) == pytest.approx(-2)
    assert "log1p(" in export("own", "Lomax", "1", "stan")
