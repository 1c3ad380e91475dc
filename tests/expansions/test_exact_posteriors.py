"""The derived expansions against posteriors that are integrated numerically."""

import numpy as np
import pytest

from geomdsl.checking.run import check
from geomdsl.errors import Source

TWO_PIECES = """
import posterior_higher
model M extends oTEFPosterior {
  coordinates p > 0, q > 0, γ < 0
  density ∝ exp(-p (x + abs(x))/2 - q (x - abs(x))/2) for x in [γ, ∞)
  let prior := p exp(q γ)
  show g^{ij} mm_regular(prior)_j at p = 1, q = 1, γ = -1
  show next_mean_of_θ(prior)^i at p = 1, q = 1, γ = -1
  show mm_truncation(prior) / c^2 at p = 1, q = 1, γ = -1
  show next_mean_of_γ(prior) at p = 1, q = 1, γ = -1
}
"""

TWO_BINOMIALS = """
import conditional
model M extends CanonicalCounts {
  coordinates ξ, ψ
  density ∝ binomial(10, x) binomial(12, y) exp(ξ (x + y) + ψ x) for x in {0, ..., 10}, y in {0, ..., 12}
  scalar profile := log(18 / (exp(ψ) + 3 + sqrt((exp(ψ) + 3)^2 + 468 exp(ψ))))
  let score := ∂_ψ (log(pml) + (ℓ at x = 7, y = 2, ξ = profile))
  show score at ξ = 0, ψ = log(10.12664152172007)
  show score at ξ = 0, ψ = log(35/3)
}
"""


def shown(text):
    report = check([Source("test.geo", text)])
    assert report.ok, (report.errors, report.results)
    return [np.array(result.value, dtype=float) for result in report.results]


def exact_means(n):
    """The posterior mean of (p, q, γ) less the MLE (1, 1, −1). There x + 1 is a unit exponential."""
    statistic = np.array([-1, 1]) / np.e
    fisher = np.diag([2, np.e - 2]) / np.e - np.outer(statistic, statistic)
    nodes, weights = np.polynomial.hermite_e.hermegauss(20)
    times, masses = np.polynomial.laguerre.laggauss(14)
    z1, z2, s = (grid.ravel() for grid in np.meshgrid(nodes, nodes, times, indexing="ij"))
    step = np.vstack([np.linalg.cholesky(np.linalg.inv(n * fisher)) @ [z1, z2], -s / n])
    p, q, gamma = step + [[1], [1], [-1]]
    gain = statistic @ step[:2] - np.log(1 / p + np.expm1(-q * gamma) / q) + 1
    weight = np.einsum("i,j,k->ijk", weights, weights, masses).ravel()
    weight *= p * np.exp(q * gamma + n * gain + (z1**2 + z2**2) / 2 + s)
    return step @ weight / weight.sum()


def test_next_terms_of_the_posterior_means_with_two_regular_parameters():
    first, second, third, fourth = shown(TWO_PIECES)

    def remainders(n):
        means = exact_means(n)
        return np.array([*(n**2 * (means[:2] - first / n)), n**3 * (means[2] + 1 / n - third / n**2)])

    extrapolated = (8 * remainders(8000) - 6 * remainders(4000) + remainders(2000)) / 3
    assert extrapolated == pytest.approx([*second, float(fourth)], rel=1e-3)


def test_gap_between_the_inverse_gaussian_mean_and_the_conditional_mle():
    # With w = 1/λ the posterior is w^(−1/2) ψ^(n/2 − 1) exp(−n ψ q(w)/2), so E[ψ | w] = 1/q(w).
    mean, mle, n = 2.7, 5.865856119814321, 20_000
    w = 1 / mean + np.linspace(-12, 12, 2001) / np.sqrt(n * mle * mean)
    q = 1 + mle * mean * (w - 1 / mean) ** 2
    weight = w**-0.5 * q ** (-n / 2)
    gap = n**2 * (mle * (weight / q).sum() / weight.sum() - mle * (1 - 1 / n))
    (derived,) = shown(
        "import conditional_models\n"
        f"model M extends InverseGaussianMeans {{\n show mean_of_ψ(4) at λ = {mean}, ψ = {mle}\n}}"
    )
    assert gap == pytest.approx(derived, rel=1e-3)


def test_pml_mode_of_two_binomials_is_the_conditional_odds_ratio():
    """7 of 10 against 2 of 12, whose conditional odds ratio is 10.12664152172007."""
    at_the_conditional_mle, at_the_mle = shown(TWO_BINOMIALS)
    assert abs(at_the_conditional_mle) < 1e-13 < 0.1 < abs(at_the_mle)
