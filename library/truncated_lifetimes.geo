# Lifetimes that are seen only beyond γ: the truncated gamma, lognormal, Weibull and Rayleigh.
#
# Results: the jump c is the hazard at γ. The gamma, lognormal and Rayleigh are exponential families,
#   so the extended volume elements of their natural parameters are their matching priors. The Weibull
#   is not one, and the Lie-derivative form fails.
# Conventions: moments of log x under the gamma and the Weibull have no closed form. They stay
#   expectations with exact derivatives, and `show … at` gives their values.
# Source: the conditions are those of otf.geo and otef.geo. Numbers in brackets are equations of their paper.
import otf
import otef

# Shape k and rate λ.
model TruncatedGamma extends oTEF {
  coordinates k > 0, λ > 0, γ > 0
  density ∝ x^(k - 1) exp(-λ x) for x in [γ, ∞)

  theorem mean: E[x] = (k + γ c)/λ
  theorem metric_is_a_covariance: g_{kk} = E[log(x)^2] - E[log(x)]^2, g_{λλ} = E[x^2] - E[x]^2
  theorem matching_priors: pm_truncation(evol(1/2, 0)) = mm_truncation(evol(0, 1/2)) = 0   # (61), (62)
  refute jeffreys_matches: pm_truncation(jeffreys) = 0
}

# log x is normal with mean μ and deviation σ, before truncation.
model TruncatedLognormal extends oTF {
  coordinates μ, σ > 0, γ > 0
  density ∝ exp(-(log(x) - μ)^2 / (2σ^2)) / x for x in [γ, ∞)
  let ν := (log(γ) - μ)/σ
  let hazard := normal_pdf(ν) / (1 - normal_cdf(ν))

  theorem jump: c = hazard / (σ γ)
  theorem logarithmic_mean: E[log(x)] = μ + σ hazard
  theorem probability_matching: pm_truncation(c det(g_{ij}) σ^5) = 0
  theorem moment_matching: mm_truncation(c^2 sqrt(det(g_{ij}))) = 0                        # (62)
  refute lie_form_needs_natural_coordinates: pm_truncation(c det(g_{ij})) = 0              # (61)
}

# Shape k and scale λ.
model TruncatedWeibull extends oTF {
  coordinates k > 0, λ > 0, γ > 0
  density ∝ x^(k - 1) exp(-(x/λ)^k) for x in [γ, ∞)

  theorem jump: c = k γ^(k - 1) / λ^k
  theorem excess_is_exponential: E[(x/λ)^k] = (γ/λ)^k + 1
  theorem information_on_the_scale: g_{λλ} = k^2/λ^2
  refute lie_form_holds: mm_truncation(c^2 sqrt(det(g_{ij}))) = 0                          # (62)
  show -pm_truncation(1) at k = 3/2, λ = 2, γ = 1
  show -mm_truncation(1) at k = 3/2, λ = 2, γ = 1
}

# The Weibull of shape 2, in its natural parameter.
model TruncatedRayleigh extends oTEF {
  coordinates θ > 0, γ > 0
  density ∝ x exp(-θ x^2) for x in [γ, ∞)

  theorem jump: c = 2 θ γ
  theorem matching_priors: pm_truncation(γ/θ) = mm_truncation(θ γ^2) = 0
  refute exponential_prior_matches: pm_truncation(1/θ) = 0
}
