"""The derived expansions against posteriors that are integrated numerically."""

import numpy as np
import pytest
from scipy.special import log_ndtr

from geomdsl.checking.run import check
from geomdsl.errors import Source

ALPHA, BETA, GAMMA = 1.0, -0.5, -0.5
TRUNCATED_NORMAL = """
import posterior_higher
model M extends oTEFPosterior {
  coordinates α, β < 0, γ
  density ∝ exp(α x + β x^2) for x in [γ, ∞)
  let prior := exp(α γ) / (-β)
  show g^{ij} mm_regular(prior)_j at α = 1, β = -1/2, γ = -1/2
  show next_mean_of_θ(prior)^i at α = 1, β = -1/2, γ = -1/2
  show mm_truncation(prior) / c^2 at α = 1, β = -1/2, γ = -1/2
  show next_mean_of_γ(prior) at α = 1, β = -1/2, γ = -1/2
}
"""


def shown(text):
    report = check([Source("test.geo", text)])
    assert report.ok, (report.errors, report.results)
    return [np.array(result.value, dtype=float) for result in report.results]


def log_normaliser(alpha, beta, gamma):
    root = np.sqrt(-2 * beta)
    return -(alpha**2) / (4 * beta) - np.log(root) + log_ndtr(alpha / root - gamma * root)


def exact_means(n):
    """The posterior mean of (α, β, γ) less the MLE, where the MLE is (ALPHA, BETA, GAMMA), and c."""
    # At the MLE the law is N(1, 1) above GAMMA, and m_(k+1) = m_k + k m_(k−1) + GAMMA^k c.
    c = np.exp(ALPHA * GAMMA + BETA * GAMMA**2 - log_normaliser(ALPHA, BETA, GAMMA)) / np.sqrt(2 * np.pi)
    m = [1.0, 1 + c]
    for k in range(1, 4):
        m.append(m[k] + k * m[k - 1] + GAMMA**k * c)
    fisher = np.array([[m[i + j] - m[i] * m[j] for j in (1, 2)] for i in (1, 2)])
    nodes, weights = np.polynomial.hermite_e.hermegauss(20)
    times, masses = np.polynomial.laguerre.laggauss(14)
    z1, z2, s = (grid.ravel() for grid in np.meshgrid(nodes, nodes, times, indexing="ij"))
    step = np.vstack([np.linalg.cholesky(np.linalg.inv(n * fisher)) @ [z1, z2], -s / (n * c)])
    alpha, beta, gamma = step + [[ALPHA], [BETA], [GAMMA]]
    gain = step[0] * m[1] + step[1] * m[2] - log_normaliser(alpha, beta, gamma)
    excess = n * (gain + log_normaliser(ALPHA, BETA, GAMMA)) + (z1**2 + z2**2) / 2 + s
    weight = (
        np.einsum("i,j,k->ijk", weights, weights, masses).ravel() * np.exp(excess + alpha * gamma) / -beta
    )
    return step @ weight / weight.sum(), c


def test_next_terms_of_the_posterior_means_of_a_truncated_normal():
    first, second, third, fourth = shown(TRUNCATED_NORMAL)

    def remainders(n):
        means, c = exact_means(n)
        return np.array([*(n**2 * (means[:2] - first / n)), n**3 * (means[2] + 1 / (n * c) - third / n**2)])

    extrapolated = (8 * remainders(8000) - 6 * remainders(4000) + remainders(2000)) / 3
    assert extrapolated == pytest.approx([*second, fourth], rel=1e-3)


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
