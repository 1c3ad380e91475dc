# The exponential distribution truncated below: Example 1 of the paper.
#
# Models: TruncatedExponential, and ExponentialLeaf, which is one streamline of χ taken on its own.
# Results: the metric, the arrays and the four matching conditions; the priors 1/θ, θ and 1 that
#   solve them; the priors of a leaf, which the paper prints swapped; the sign of η.
# Source: "The differential structure shared by probability and moment matching priors on
#   non-regular statistical models via the Lie derivative". Numbers in brackets are its equations.
import jump
import otef

# Rate θ, starting at γ.
model TruncatedExponential extends oTEF {
  constant α
  coordinates θ > 0, γ
  density = θ exp(-θ (x - γ)) for x in [γ, ∞)                                     # (12)

  theorem log_normaliser: ψ = -θ γ - log(θ)
  theorem metric: g_{θθ} = 1/θ^2, g_{θγ} = 0, g_{γγ} = θ^2                        # (20), (21)
  theorem connection: alpha_connection(α)_{θθ,θ} = -(1 - α)/θ^3                   # (22)
  theorem jump: A11_θ = 1, c = θ                                                  # (23)
  theorem third_derivatives: A21_{θθ} = 0, A30_{θθθ} = 2/θ^3                      # (44)
  theorem flat_jeffreys: alpha_connection(1)_{θθ,θ} = 0, jeffreys = 1             # (45)

  theorem probability_conditions for scalar π > 0:                                # (24), (25)
    pm_truncation(π) = ∂_γ log(π) + θ^2 ∂_θ log(π) + θ,
    pm_regular(π, θ) = θ (∂_θ log(π) + 1/θ)
  theorem moment_conditions for scalar π > 0:                                     # (46), (47)
    mm_truncation(π) = ∂_γ log(π) + θ^2 ∂_θ log(π) - θ,
    mm_regular(π)_θ = ∂_θ log(π)

  theorem probability_matching: pm_truncation(1/θ) = pm_regular(1/θ, θ) = 0       # (68)
  theorem moment_matching: mm_truncation(θ) = 0, mm_regular(1)_θ = 0              # (69)
  refute one_prior_matches_both: mm_truncation(1/θ) = 0
  theorem field: χ^θ = θ^2, χ^γ = 1                                               # (70)

  # The statistic is F(x) = −x, so η is minus the mean. The leaves are the same.
  theorem expectation_parameter: η_θ = -(1/θ + γ) = -E[x]
  refute expectation_parameter_as_printed: η_θ = 1/θ + γ
  theorem mean_is_constant_on_a_leaf: lie(χ, E[x]) = 0
  theorem priors_on_a_leaf: evol(1/2, 0) = E[x] - γ, evol(0, 1/2) = 1/(E[x] - γ)  # (64), (65)
  refute probability_prior_on_a_leaf_as_printed: evol(1/2, 0) ∝ 1/(E[x] - γ)
  refute moment_prior_on_a_leaf_as_printed: evol(0, 1/2) ∝ E[x] - γ
}

# The mean is held at η0. As a model of its own, a leaf has other priors than (64) and (65).
model ExponentialLeaf extends Jump {
  constant η0
  coordinates γ
  assume inside: γ < η0
  density ∝ exp(-x / (η0 - γ)) for x in [γ, ∞)

  theorem mean: E[x] = η0
  theorem matching_priors: pm_truncation(c) = mm_truncation(c^2) = 0
  refute restricted_prior_matches: pm_truncation(η0 - γ) = 0
}
