# The PML and MPML priors from the density of a whole sample, or of several strata.
#
# Results: the exact prior of a normal pair and of two binomials, each from the law of its statistic;
#   gamma strata, whose PML priors multiply.
# Conventions: those of `conditional`.
# Source: the paper named in `conditional`.
import conditional

# Two normal observations.
model NormalPair extends ContinuousSample {
  coordinates λ, ψ > 0
  density ∝ exp(-ψ ((x - λ)^2 + (y - λ)^2) / 2) for x, y in (-∞, ∞)

  theorem law_of_the_mean: t = (x + y)/2, marginal = sqrt(ψ/π) exp(-ψ (λ_hat - λ)^2)
  theorem priors: pml ∝ ψ^(-1/2), mpml ∝ 1/ψ
  refute mean_is_s_ancillary: pml ∝ 1
}

# x of 3 and y of 2 successes, with log odds ξ + ψ and ξ, where two succeeded in all.
model SmallBinomials extends CanonicalCounts {
  coordinates ξ, ψ
  density ∝ binomial(3, x) binomial(2, y) exp(ξ (x + y) + ψ x)
    for x in {0, 1, ..., 3}, y in {0, 1, ..., 2}
  scalar profile := log(4 / (exp(ψ) + sqrt(exp(2 ψ) + 24 exp(ψ))))
  # The normaliser of the conditional likelihood.
  let C := 1 + 6 exp(ψ) + 3 exp(2 ψ)
  let on_profile(f) := (f at ξ = profile)

  theorem profile_prior: observed = 2, pml = on_profile((1 + exp(ξ + ψ))^3 (1 + exp(ξ))^2 exp(-2 ξ)) / C
  # The profile log likelihood, where k of the two successes are in x.
  let profiled(k) := on_profile((ℓ at x = k, y = 2 - k))
  theorem mode_is_the_conditional_mle:
    ∂_ψ (profiled(1) + log(pml)) = 1 - ∂_ψ C / C, ∂_ψ (profiled(2) + log(pml)) = 2 - ∂_ψ C / C
  refute mle_is_the_conditional_mle: ∂_ψ profiled(1) = 1 - ∂_ψ C / C
}

# Two gamma strata with a common shape.
model GammaStrata extends Strata {
  coordinates λ1 > 0, λ2 > 0, ψ > 0
  density ∝ (x y)^(ψ - 1) exp(-ψ (x/λ1 + y/λ2)) for x, y in (0, ∞)
  let one_stratum := Gamma(n ψ) exp(n ψ) (n ψ)^(-n ψ)

  theorem priors_multiply: pml ∝ one_stratum^2, mpml ∝ pml sqrt(ψ (ψ trigamma(ψ) - 1)) / (λ1 λ2)
  refute strata_can_be_pooled: pml ∝ (one_stratum at n = 2 n)
}
