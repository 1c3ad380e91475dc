# The PML and MPML priors of the normal, inverse Gaussian and gamma families, and their estimates.
#
# Results: each family's priors from its density alone, beside the reference and asymptotic priors;
#   the PML mode; the exact posterior means and the risk for the normal; the agreement of the MPML
#   mean with the conditional MLE within O(1/n²); the bias of the gamma's reciprocal estimates.
# Conventions: those of `conditional`. S is the sum of squares about the sample mean.
# Source: the paper named in `conditional`.
import conditional
import posterior

# Mean λ and precision ψ.
model NormalDispersion extends Dispersion {
  coordinates λ, ψ > 0
  density = sqrt(ψ/(2π)) exp(-ψ (x - λ)^2 / 2) for x in (-∞, ∞)

  theorem mean_has_the_law_of_one_observation for constant w < 0:
    E[exp(w x / n)]^n = (E[exp(w x)] at ψ = n ψ)
  theorem profile_prior: pml ∝ ψ^(-1/2), jeffreys ∝ ψ^(-1/2)
  theorem reference_prior: mpml ∝ 1/ψ, mpml ∝ reference
  theorem asymptotic_form_is_exact: asymptotic_mpml ∝ mpml
  refute reference_prior_as_printed: reference ∝ g_{ψψ}
  theorem variance_of_t: E[(x - λ)^2] / n = 1 / (n g_{λλ})
  refute variance_of_t_as_printed: E[(x - λ)^2] / n = g_{λλ} / n

  constant S > 0
  let likelihood := ψ^(n/2) exp(-ψ (S + n (λ - λ_hat)^2) / 2)
  theorem likelihood_of_a_pair for constant y1, y2 > y1:
    (likelihood at n = 2, λ_hat = (y1 + y2)/2, S = (y1 - y2)^2 / 2) ∝ exp((ℓ at x = y1) + (ℓ at x = y2))
  theorem mean_is_sufficient: factorisation_defect(likelihood, marginal) = 0
  theorem score_of_the_pml_mode:
    ∂_λ log(likelihood pml) = n ψ (λ_hat - λ), (∂_ψ log(likelihood pml) at λ = λ_hat) = ((n - 1)/ψ - S) / 2

  # The marginal MLE has t = S, whose density is a factor of the likelihood.
  let density_of_S := ψ^((n - 1)/2) exp(-ψ S / 2)
  theorem marginal_mle_has_the_same_prior: pml_from(likelihood / density_of_S) ∝ pml
}

# Mean λ and shape ψ.
model InverseGaussianDispersion extends Dispersion {
  coordinates λ > 0, ψ > 0
  density = sqrt(ψ/(2π x^3)) exp(-ψ (x - λ)^2 / (2 λ^2 x)) for x in (0, ∞)

  theorem mean_has_the_law_of_one_observation for constant w < 0:
    E[exp(w x / n)]^n = (E[exp(w x)] at ψ = n ψ)
  theorem saddlepoint_is_exact: inversion_term(1) = inversion_term(2) = 0
  theorem profile_prior: pml ∝ ψ^(-1/2)
  theorem reference_prior: mpml ∝ λ^(-3/2) / ψ, mpml ∝ reference
  refute modified_prior_as_printed: mpml ∝ λ^(-3/2) ψ^(-1/2)
  theorem printed_prior_is_jeffreys: jeffreys ∝ λ^(-3/2) ψ^(-1/2)
  theorem asymptotic_form_is_exact: asymptotic_mpml ∝ mpml

  # V = Σ (1/x_i − 1/λ_hat).
  constant V > 0
  let likelihood := ψ^(n/2) exp(-ψ (V + n λ_hat (1/λ - 1/λ_hat)^2) / 2)
  theorem likelihood_of_a_pair for constant y1 > 0, y2 > y1:
    (likelihood at n = 2, λ_hat = (y1 + y2)/2, V = 1/y1 + 1/y2 - 4/(y1 + y2))
    ∝ exp((ℓ at x = y1) + (ℓ at x = y2))
  theorem mean_is_sufficient: factorisation_defect(likelihood, marginal) = 0
  theorem score_of_the_pml_mode: (∂_ψ log(likelihood pml) at λ = λ_hat) = ((n - 1)/ψ - V) / 2
}

# Mean λ and shape ψ.
model GammaDispersion extends Dispersion {
  coordinates λ > 0, ψ > 0
  density = (ψ/λ)^ψ x^(ψ - 1) exp(-ψ x / λ) / Gamma(ψ) for x in (0, ∞)
  let k(z) := z log(z) - z - lgamma(z)
  # Stirling's remainder, plus log(2π)/2.
  let stirling(z) := lgamma(z) - (z - 1/2) log(z) + z

  theorem mean_has_the_law_of_one_observation for constant w < 0:
    E[exp(w x / n)]^n = (E[exp(w x)] at ψ = n ψ)
  theorem inversion_is_stirling_series: inversion_term(1) = -1/(12 ψ), inversion_term(2) = 1/(288 ψ^2)
  theorem profile_prior: pml ∝ exp(-k(n ψ))
  theorem jeffreys_prior: jeffreys = sqrt(ψ trigamma(ψ) - 1) / λ
  theorem reference_prior: reference ∝ mpml exp(-stirling(n ψ))
  refute reference_prior_as_printed: reference ∝ mpml exp(stirling(n ψ))
  theorem asymptotic_form_is_the_reference_prior: asymptotic_mpml ∝ reference
  refute asymptotic_form_is_exact: asymptotic_mpml ∝ mpml

  # D = log λ_hat − mean(log x_i).
  constant D > 0
  let likelihood := exp(n k(ψ) - n ψ (D + λ_hat/λ - 1 - log(λ_hat/λ)))
  theorem likelihood_of_a_pair for constant y1 > 0, y2 > y1:
    (likelihood at n = 2, λ_hat = (y1 + y2)/2, D = log((y1 + y2)/2) - log(y1 y2)/2)
    ∝ exp((ℓ at x = y1) + (ℓ at x = y2))
  theorem mean_is_sufficient: factorisation_defect(likelihood, marginal) = 0
  theorem score_of_the_pml_mode:
    (∂_ψ log(likelihood pml) at λ = λ_hat) = n (∂_ψ k(ψ) - ∂_ψ k(n ψ) / n - D)

  theorem strata_of_two_sizes:
    in_stratum(pml, 2, 1) in_stratum(pml, 3, 5) ∝ exp(-k(2 ψ) - k(3 ψ))

  # The remainder falls by 1/(12 z²) from z = 1/ε to z + 1, so it is of order 1/z and not 1/z².
  constant ε
  let fall := (1/ε + 1/2) log(1 + ε) - 1
  theorem stirling_remainder:
    stirling(ψ) - stirling(ψ + 1) = (fall at ε = 1/ψ), coefficient(fall, ε, 2) = 1/12
  refute stirling_remainder_as_printed: coefficient(fall, ε, 2) = 0
}

# The posterior of a normal sample under the prior ψ^(−a), with x for ψ and y for λ.
model NormalPosteriorMeans extends Regular {
  constant n > 2
  constant 0 < a < 3/2
  coordinates λ_hat, S > 0
  density ∝ x^(n/2 - a) exp(-x (S + n (y - λ_hat)^2) / 2) for x in (0, ∞), y in (-∞, ∞)

  theorem mpml_mean_is_the_conditional_mle: (E[x] at a = 1) = (n - 1)/S
  theorem jeffreys_mean_is_the_mle: (E[x] at a = 1/2) = n/S
  theorem implied_λ_is_the_sample_mean: E[x y] / E[x] = λ_hat
  refute jeffreys_mean_is_the_conditional_mle: (E[x] at a = 1/2) = (n - 1)/S
}

# The same for a gamma sample at fixed ψ under a prior w(ψ)/λ, with x for 1/λ.
model GammaPosteriorMeans extends Regular {
  constant n > 0
  coordinates λ_hat > 0, ψ > 0
  density ∝ x^(n ψ - 1) exp(-n ψ λ_hat x) for x in (0, ∞)

  theorem implied_λ_is_the_sample_mean: E[-ψ x] = -ψ / λ_hat
  theorem integrating_λ_out_gives_the_pml_prior:
    exp(log_mass + n ψ (1 + log(λ_hat))) = Gamma(n ψ) exp(n ψ) (n ψ)^(-n ψ)
  refute posterior_mean_of_λ_is_the_sample_mean: E[1/x] = λ_hat
}

# A gamma pair given its sum, with x for the share of the first. This is the conditional likelihood.
# x (1 − x) is a complete statistic, so no other function of it than `unbiased` has the mean 1/ψ.
model GammaPair extends Regular {
  coordinates ψ > 0
  density ∝ (x (1 - x))^(ψ - 1) for x in (0, 1)
  let unbiased(share) := (2 share - 1) log(share / (1 - share))

  theorem unbiased_reciprocal: E[unbiased(x)] = 1/ψ
  refute reciprocal_of_the_conditional_mle_is_unbiased_as_printed for constant 0 < share < 1/2:
    (∂_ψ ℓ at ψ = 1 / unbiased(share), x = share) = 0
}

# The MPML posterior of that pair, with x for ψ: the conditional likelihood, times the prior of ψ.
model GammaPairPosterior {
  coordinates 0 < share < 1/2
  let pml(ψ) := Gamma(2 ψ) exp(2 ψ) (2 ψ)^(-2 ψ)
  density ∝ (share (1 - share))^x / Beta(x, x) * pml(x) sqrt(x trigamma(x) - 1) for x in (0, ∞)

  refute reciprocal_of_the_mpml_mean_is_unbiased_as_printed:
    1 / E[x] = (2 share - 1) log(share / (1 - share))
}

# The law of S in a normal sample of size n, and the estimates κ/S of ψ.
model NormalRisk extends Regular {
  constant n > 1
  constant κ > 0
  coordinates ψ > 0
  density ∝ x^((n - 3)/2) exp(-ψ x / 2) for x in (0, ∞)

  theorem reciprocal_is_unbiased: E[x / (n - 1)] = 1/ψ
  refute reciprocal_of_the_mle_is_unbiased: E[x / n] = 1/ψ

  # The mean of KL(plug-in ‖ truth). The sample mean contributes 1/n.
  let risk := E[ψ x / κ - 1 - log(ψ x / κ) + 1/n] / 2
  theorem risk_formula: risk = ((n - 1)/κ - 1 + log(κ/2) - digamma((n - 1)/2) + 1/n) / 2
  theorem conditional_mle_has_the_least_risk: ∂_κ risk = (κ - (n - 1)) / (2 κ^2)
}

# The MPML mean of ψ less its MLE, for the inverse Gaussian. The conditional MLE is (1 − 1/n) times the MLE.
model InverseGaussianMeans extends RegularPosterior {
  coordinates λ > 0, ψ > 0
  density = sqrt(ψ/(2π x^3)) exp(-ψ (x - λ)^2 / (2 λ^2 x)) for x in (0, ∞)
  let mean_of_ψ(k) := coefficient(posterior_mean(moved(ψ), λ^(-3/2) / ψ), ε, k)

  theorem agrees_within_order_two: mean_of_ψ(1) = mean_of_ψ(3) = 0, mean_of_ψ(2) = -ψ
  theorem gap_at_order_two: mean_of_ψ(4) = -3 λ / 4
  refute mpml_mean_is_the_conditional_mle: mean_of_ψ(4) = 0
}
