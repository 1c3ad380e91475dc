# The posterior of a large sample, expanded about the MLE in powers of ε = 1/√n.
#
# Definitions: `posterior_term(π, k)`, the B_k of (15) for any k, from the Taylor series of likelihood
#   times prior; `posterior_mean`; and `frequentist`, the shrinkage argument. They are written once,
#   in Posterior. A family says only how its non-regular parameters approach their MLE.
# Results: none beyond normalisation. See posterior_jump, posterior_two_sided, posterior_regular and
#   posterior_higher.
# Conventions: the coordinates stand for the MLE, and E for the mean over the sample, so c, g and the
#   A's are the hatted ones of (5)–(6). u = √n (θ − θ̂) and t = n c (γ − γ̂) have their limiting laws.
#   The expansion is formal: that its remainder is small is assumed (docs/expansions.md).
# Source: numbers in brackets are equations of the paper named in `statistical`.
import regular
import jump
import otf

# The expansion for any family. A child defines `stride`.
manifold Posterior extends Statistical {
  constant ε
  random u^i ~ normal(g^{ij})
  # n times the distance of the non-regular parameters from their MLE.
  tensor stride^zNonregular

  # A function of the parameters, at the point that u and the stride stand for (74).
  let moved(f) := (f at θ = θ + ε u, nonregular = nonregular + ε^2 stride)
  # The log likelihood ratio, less the logarithm of the limiting density (78).
  let excess := E[moved(ℓ) - ℓ] / ε^2 - E[∂_zNonregular ℓ] stride^zNonregular + g_{ij} u^i u^j / 2
  # Prior times likelihood, relative to the limiting law (80).
  let posterior_weight(π) := moved(π) exp(excess)
  # The posterior density is the limiting one times Σ ε^k posterior_term(π, k) (15).
  let posterior_term(π, k) := coefficient(posterior_weight(π) / mean(posterior_weight(π)), ε, k)
  # The posterior mean of a scalar in u, t and ε, as a series in ε. For a function f, pass moved(f).
  let posterior_mean(value, π) := mean(value posterior_weight(π)) / mean(posterior_weight(π))

  # The shrinkage argument. Given a posterior mean under an arbitrary prior ρ, this is the frequentist
  # mean: integrate against ρ by parts, then let ρ shrink to the point (119)–(120).
  let frequentist(value, ρ) := variation(ρ value, ρ)
}

# Laplace's expansion.
manifold RegularPosterior extends Posterior, Regular {
  tensor stride^zNonregular := 0

  theorem normalised for scalar π > 0:
    posterior_term(π, 0) = 1, mean(posterior_term(π, 1)) = mean(posterior_term(π, 2)) = 0
}

# The expansion at a jump. The likelihood is zero beyond the MLE of γ, so t is negative.
manifold JumpPosterior extends Posterior, Jump {
  random s ~ exponential(1)
  # Minus a unit exponential.
  let t := -s
  tensor stride^γ := t / c

  theorem normalised for scalar π > 0:
    posterior_term(π, 0) = 1, mean(posterior_term(π, 1)) = mean(posterior_term(π, 2)) = 0
}

# The expansion on a one-sided truncated family.
manifold oTFPosterior extends JumpPosterior, oTF {
}
