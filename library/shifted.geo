# Densities with one jump that are not truncated from below: upper ends and shifts.
#
# Results: the jump c, which is negative at an upper end, and the matching priors of the end. For a
#   shifted density the score of the end is random, and the shortcut A11 = ∂c of oTF fails.
# Source: the conditions are those of jump.geo.
import jump

# Uniform between 0 and b.
model UniformScale extends Jump {
  coordinates b > 0
  density = 1/b for x in (0, b]

  theorem jump: c = -1/b
  theorem matching_priors: pm_truncation(1/b) = mm_truncation(1/b^2) = 0
  refute flat_prior_matches: pm_truncation(1) = 0
}

# Shape a, greatest value b. The reciprocal of x has Pareto's law.
model PowerFunction extends Jump {
  coordinates a > 0, b > 0
  density = a x^(a - 1) / b^a for x in (0, b]

  theorem jump: c = -a/b, g_{aa} = 1/a^2
  theorem matching_priors: pm_truncation(1/(a b)) = mm_truncation(a/b^2) = 0
  refute jeffreys_matches: pm_truncation(jeffreys) = 0
}

# The right half of a normal law with centre μ.
model HalfNormal extends Jump {
  coordinates σ > 0, μ
  density = sqrt(2/π) exp(-(x - μ)^2 / (2σ^2)) / σ for x in [μ, ∞)

  theorem jump: c = sqrt(2/π)/σ, g_{σσ} = 2/σ^2
  theorem mixed_derivative: A11_σ = 2 ∂_σ c
  refute shortcut_of_truncated_families: A11_σ = ∂_σ c
  theorem right_haar_matches: pm_truncation(1/σ) = 0
  theorem moment_matching: mm_truncation(σ^(π - 5)) = 0
}

# Tail index α and scale λ, starting at μ.
model ShiftedLomax extends Jump {
  coordinates α > 0, λ > 0, μ
  density = (α/λ) (1 + (x - μ)/λ)^(-α - 1) for x in [μ, ∞)

  theorem jump: c = α/λ
  theorem metric: g_{αα} = 1/α^2, g_{αλ} = -1/(λ (α + 1)), g_{λλ} = α/(λ^2 (α + 2))
  theorem field: χ^α = -α^2 (α + 1)/λ, χ^λ = -α^2 - 3α - 1
  theorem probability_matching: pm_truncation(1/(α (α + 1) λ)) = 0
  theorem moment_matching: mm_truncation(α^(11/9) / (λ^(8/3) (α + 1)^(2/3) (α + 3)^(8/9))) = 0
  refute right_haar_matches: pm_truncation(1/λ) = 0
}
