# The conditional-MLE priors of families that the library does not list.
import conditional

# x of three trials succeed, and y of those succeed again with probability ψ. Two succeeded at first.
model ThinnedBinomial extends CountSample {
  constant λ_hat := 2
  coordinates 0 < λ < 3, 0 < ψ < 1
  density ∝ binomial(3, x) (λ/(3 - λ))^x binomial(x, y) ψ^y (1 - ψ)^(x - y)
    for x in {0, 1, ..., 3}, y in {0, 1, ..., x}

  theorem count_is_s_ancillary: t = x, pml = 9/4, mpml ∝ jeffreys
  refute mpml_is_flat: mpml ∝ 1
}

# The normal in its mean and variance, which Dispersion does not take.
model NormalVariance extends MeanValue {
  coordinates λ, v > 0
  density ∝ exp(-(x - λ)^2 / (2 v)) for x in (-∞, ∞)

  theorem saddlepoint_is_exact: inversion_term(1) = inversion_term(2) = 0, corrected_mpml ∝ 1/v
  refute jeffreys_is_the_mpml_prior: corrected_mpml ∝ jeffreys
}

# Two normal strata and an inverse Gaussian one, with a common precision.
model MixedStrata extends Strata {
  coordinates λ1, λ2, λ3 > 0, ψ > 0
  density ∝ z^(-3/2) exp(-ψ ((x - λ1)^2 + (y - λ2)^2 + (z - λ3)^2 / (λ3^2 z)) / 2)
    for x, y in (-∞, ∞), z in (0, ∞)

  theorem priors: pml ∝ ψ^(-3/2), mpml ∝ λ3^(-3/2) / ψ
  refute one_stratum_decides: pml ∝ ψ^(-1/2)
}
