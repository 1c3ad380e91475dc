# Regular families: posterior means and modes, the bias of the MLE, and probability matching.
#
# Definitions: SecondOrder, with the Cox–Snell `bias`, `firth_score`, the `mode_shift` of a prior, and
#   `pm_second`, the condition for posterior quantiles to match to order 1/n.
# Results: Lemma 2.1, Theorem 2.1 and its corollary; Jeffreys' prior in canonical coordinates; the
#   Cox–Snell bias and Firth's correction; probability matching to first and second order.
# Conventions: those of `posterior`. With h = −log likelihood / n, h_ij is g and h_ijk is −A30.
# Source: Lemma 2.1 and Theorem 2.1 are those of the paper named in `conditional`, and (43) is of the
#   paper named in `statistical`.
import posterior
import exponential_family

# What the terms in 1/n of a regular family define.
manifold SecondOrder extends RegularPosterior {
  # n times the bias of the MLE (Cox and Snell).
  let bias^i := g^{ij} g^{kl} (E[∂_j ∂_k ℓ ∂_l ℓ] + A30_{jkl} / 2)
  # What Firth adds to the score of the whole sample.
  let firth_score_i := 1/2 g^{jk} (T_{ijk} + E[∂_i ℓ ∂_j ∂_k ℓ])
  # n times the distance from the MLE to the posterior mode under π.
  let mode_shift(π)^i := g^{ij} ∂_j log(π)
  # A function at that mode, to order 1/n.
  let at_mode(f, π) := (f at θ = θ + ε^2 mode_shift(π))

  # The standard error of f, times √n.
  let spread(f) := sqrt(g^{ij} ∂_i f ∂_j f)
  # A30 and the Hessian of f, along the unit gradient of f.
  let twist(f)_k := unit_gradient(f)^i (A30_{ijk} unit_gradient(f)^j / 2 + ∂_i ∂_k f / spread(f))
  # The skewness of the posterior of f, times √n.
  let skewness(f) := unit_gradient(f)^i unit_gradient(f)^j
    * (A30_{ijk} unit_gradient(f)^k + 3 ∂_i ∂_j f / spread(f))
  # With pm_regular(π, f) = 0, zero when the posterior quantiles of f have their level to order 1/n.
  let pm_second(π, f) := (∂_i (π (g^{ij} twist(f)_j - skewness(f) unit_gradient(f)^i / 3))
    - ∂_i ∂_j (π unit_gradient(f)^i unit_gradient(f)^j) / 2) / π
}

# Posterior means, about the MLE and about any estimator within O(1/n) of it.
manifold LaplaceExpansion extends SecondOrder {
  scalar f
  scalar π > 0
  scalar penalty > 0

  theorem moment_matching:                                                        # (43)
    mean(u^i posterior_term(π, 1)) = g^{ij} mm_regular(π)_j, mean(u^i posterior_term(π, 2)) = 0

  # Here the coordinates stand for the other estimator, at which the score −n h_j is bounded.
  tensor score_j
  let tilted := posterior_weight(π) exp(ε score_j u^j)
  let about_estimator(k) := coefficient(mean(moved(f) tilted) / mean(tilted) - f, ε, k)
  let leading(sign) := ∂_i f g^{ij} (∂_j log(π) + sign score_j + g^{kl} A30_{jkl} / 2) + g^{ij} ∂_i ∂_j f / 2
  theorem lemma_2_1:
    about_estimator(0) = about_estimator(1) = about_estimator(3) = 0, about_estimator(2) = leading(1)
  refute score_is_negligible: about_estimator(2) = leading(0)

  let slope_i := E[(∂_i ℓ + ε^2 ∂_i log(π) at θ = θ + ε^2 mode_shift(π))] / ε^2
  theorem mode_is_stationary: coefficient(slope_i, ε, 0) = coefficient(slope_i, ε, 1) = 0

  let from_mode(k) := coefficient(posterior_mean(moved(f), penalty π) - at_mode(f, penalty), ε, k)
  let from_mle(k) := coefficient(posterior_mean(moved(f), π) - f, ε, k)
  theorem theorem_2_1:
    from_mode(0) = from_mle(0), from_mode(1) = from_mle(1), from_mode(2) = from_mle(2),
    from_mode(3) = from_mle(3)
  # So the mean is as near the mode as it is to the MLE without the penalty: within 1/n or 1/n².
  theorem corollary_2_1:
    from_mode(0) = from_mode(1) = from_mode(3) = 0,
    from_mode(2) = ∂_i f g^{ij} mm_regular(π)_j + g^{ij} ∂_i ∂_j f / 2
  refute penalty_leaves_the_mean_alone:
    coefficient(posterior_mean(moved(f), penalty π) - f, ε, 2) = from_mle(2)
}

# The bias of the MLE: the frequentist mean of θ̂ − θ = −ε u.
manifold Bias extends SecondOrder {
  scalar ρ > 0

  let error^i := -mean(u^i posterior_term(ρ, 1))
  theorem cox_snell: frequentist(error, ρ)^i = bias^i
  theorem bias_by_the_m_connection: bias^i = -1/2 g^{jk} alpha_connection(-1)_{jk}^i
  refute bias_by_the_e_connection: bias^i = -1/2 g^{jk} alpha_connection(1)_{jk}^i

  # The root of the adjusted score lies bias/n short of the MLE, so it has no bias of order 1/n.
  let adjusted_score(shift)_i := E[(∂_i ℓ + ε^2 firth_score_i at θ = θ + ε^2 shift)]
  theorem firth_removes_the_bias: coefficient(adjusted_score(-bias)_i, ε, 2) = 0
  refute firth_leaves_the_mle: coefficient(adjusted_score(0 bias)_i, ε, 2) = 0
  # Jeffreys' penalty does that only up to the e-connection.
  theorem bias_of_the_jeffreys_mode:
    bias^i + mode_shift(jeffreys)^i
    = g^{ij} g^{kl} (alpha_connection(1)_{jk,l} - alpha_connection(1)_{kl,j} / 2)
  refute jeffreys_mode_is_always_unbiased: bias^i + mode_shift(jeffreys)^i = 0
}

# An exponential family in its canonical coordinates.
manifold CanonicalPosterior extends SecondOrder, ExponentialFamily {
  theorem jeffreys_mean_is_the_mle_within_order_two:
    mean(u^i posterior_term(jeffreys, 1)) = mean(u^i posterior_term(jeffreys, 2)) = 0
  theorem jeffreys_mean_at_order_two:
    mean(u^i posterior_term(jeffreys, 3)) = -g^{ij} ∂_j (A40_{klmn} g^{kl} g^{mn} / 8 + T_{klm} T^{klm} / 6)
  refute jeffreys_mean_is_the_mle: mean(u^i posterior_term(jeffreys, 3)) = 0

  theorem penalised_mean_is_the_mode_within_order_two for scalar penalty > 0:
    mean(u^i posterior_term(penalty jeffreys, 1)) = mode_shift(penalty)^i,
    mean(u^i posterior_term(penalty jeffreys, 2)) = 0
  theorem firth: firth_score_i = ∂_i log(jeffreys), bias^i + mode_shift(jeffreys)^i = 0
}

# How often the posterior quantile of f under π covers f.
manifold QuantileMatching extends SecondOrder {
  scalar f
  scalar π > 0
  scalar ρ > 0

  # The term in ε^k of the j-th posterior moment of the studentised f.
  let v := (moved(f) - f) / (ε spread(f))
  let moment(j, π, k) := coefficient(posterior_mean(v^j, π), ε, k)
  # Its cumulants are ε centre, 1 + ε² width, ε skewness and ε² kurtosis, with errors in ε³.
  let centre(π) := moment(1, π, 1)
  let width(π) := moment(2, π, 2) - centre(π)^2
  let kurtosis(π) := moment(4, π, 2) - 6 moment(2, π, 2) - 4 centre(π) skewness(f)
  theorem cumulants:
    moment(1, π, 2) = moment(2, π, 1) = moment(3, π, 2) = moment(4, π, 1) = 0,
    moment(3, π, 1) - 3 centre(π) = skewness(f), kurtosis(π) = kurtosis(1)

  # The Cornish–Fisher quantile at the normal score y, less terms in ε² that are free of the prior.
  constant y
  let quantile(π, y) := y + ε (centre(π) + skewness(f) (y^2 - 1) / 6) + ε^2 width(π) y / 2
  # Under ρ, the quantile of π has the normal score y + ε lag + ε² later.
  let lag := centre(π) - centre(ρ)
  let later := y ((width(π) - width(ρ)) / 2 - lag skewness(f) / 3)
  let mismatch(k) := coefficient(quantile(ρ, y + ε lag + ε^2 later) - quantile(π, y), ε, k)
  theorem score_of_the_quantile: mismatch(0) = mismatch(1) = mismatch(2) = 0

  let coverage(k) := frequentist(coefficient(normal_cdf(y + ε lag + ε^2 later), ε, k), ρ)
  theorem first_order_matching: coverage(1) = normal_pdf(y) pm_regular(π, f)
  theorem second_order_matching: coverage(2) = y normal_pdf(y) pm_second(π, f)
  refute jeffreys_always_matches: pm_second(jeffreys, f) = 0
}

# Student's and the χ² intervals are exact under 1/σ. Jeffreys' prior loses the second order.
model NormalQuantiles extends SecondOrder {
  coordinates μ, σ > 0
  density ∝ exp(-(x - μ)^2 / (2 σ^2)) for x in (-∞, ∞)

  theorem right_haar_matches:
    pm_regular(1/σ, μ) = pm_second(1/σ, μ) = 0, pm_regular(1/σ, σ) = pm_second(1/σ, σ) = 0,
    pm_regular(1/σ, μ/σ) = pm_second(1/σ, μ/σ) = 0
  theorem jeffreys_matches_to_first_order: pm_regular(jeffreys, μ) = 0
  refute jeffreys_matches_to_second_order: pm_second(jeffreys, μ) = 0
  theorem bias_of_the_standard_deviation: bias^μ = 0, bias^σ = -3 σ / 4
}
