# The normal distribution truncated below: Example 2 of the paper.
#
# Models: TruncatedNormal in mean and deviation, NaturalTruncatedNormal in natural coordinates, and
#   UnitTruncatedNormal with σ = 1.
# Definitions: ν is the standardised truncation point; Ψ1, Ψ2, Ψ3 are the derivatives of
#   Ψ(ν) = log(1 − Φ(ν)).
# Results: the metric, the arrays A11, A21 and A30, Jeffreys' prior, χ and the matching priors. The
#   Lie-derivative form (61) needs natural coordinates.
# Source: "The differential structure shared by probability and moment matching priors on
#   non-regular statistical models via the Lie derivative". Numbers in brackets are its equations.
import otf
import otef

# The mean μ and deviation σ of the law before truncation.
model TruncatedNormal extends oTF {
  coordinates μ, σ > 0, γ
  density = normal_pdf((x - μ)/σ) / (σ (1 - normal_cdf((γ - μ)/σ))) for x in [γ, ∞)  # (13)
  let ν := (γ - μ)/σ
  let hazard := normal_pdf(ν) / (1 - normal_cdf(ν))

  theorem jump: c = hazard/σ
  theorem mean: E[x] = μ + σ hazard
  refute lie_form_needs_natural_coordinates: pm_truncation(c det(g_{ij})) = 0        # (61)
  theorem probability_matching: pm_truncation(c det(g_{ij}) σ^5) = 0
  theorem moment_matching: mm_truncation(c^2 sqrt(det(g_{ij}))) = 0                  # (62)
}

# α = μ/σ² and β = −1/(2σ²).
model NaturalTruncatedNormal extends oTEF {
  coordinates α, β < 0, γ
  let s := sqrt(-2β)
  let ν := γ s - α/s
  let tail := 1 - normal_cdf(ν)
  density = exp(α x + β x^2 + 1/2 log(-β) + α^2/(4β) - log(tail)) / sqrt(π) for x in [γ, ∞)  # (14)

  # φ′ = −ν φ and φ″ = (ν² − 1) φ.
  let hazard := normal_pdf(ν) / tail
  let Ψ1 := -hazard                                                                  # (26)
  let Ψ2 := ν hazard - hazard^2                                                      # (27)
  let Ψ3 := -(ν^2 - 1) hazard + 3 ν hazard^2 - 2 hazard^3                            # (28)
  theorem derivatives_of_the_log_tail: ∂_γ log(tail) = s Ψ1, ∂_γ Ψ1 = s Ψ2, ∂_γ Ψ2 = s Ψ3

  theorem first_derivatives: ∂_α ν = -1/s, ∂_β ν = -γ/s - α/s^3, ∂_γ ν = s           # (34)
  theorem second_derivatives: ∂_α ∂_β ν = -1/s^3, ∂_β ∂_β ν = -γ/s^3 - 3α/s^5        # (35)
  theorem third_derivatives:                                                         # (55)–(57)
    ∂_α ∂_β ∂_β ν = -3/s^5,
    ∂_β ∂_β ∂_β ν = -3γ/s^5 - 15α/s^7,
    ∂_β ∂_β ∂_γ ν = -1/s^3

  theorem metric:                                                                    # (29)–(33)
    g_{αα} = -1/(2β) + (∂_α ν)^2 Ψ2,
    g_{αβ} = α/(2β^2) + ∂_α ∂_β ν Ψ1 + ∂_α ν ∂_β ν Ψ2,
    g_{ββ} = 1/(2β^2) - α^2/(2β^3) + ∂_β ∂_β ν Ψ1 + (∂_β ν)^2 Ψ2,
    g_{αγ} = g_{βγ} = 0,
    g_{γγ} = Ψ1^2 (∂_γ ν)^2
  refute truncation_leaves_the_metric: g_{αα} = -1/(2β)
  theorem jump:                                                                      # (36)–(38)
    A11_α = -∂_α ν ∂_γ ν Ψ2,
    A11_β = -∂_β ∂_γ ν Ψ1 - ∂_β ν ∂_γ ν Ψ2,
    c = -Ψ1 ∂_γ ν
  theorem regular_third_derivatives:                                                 # (48)–(51)
    A30_{ααα} = -(∂_α ν)^3 Ψ3,
    A30_{ααβ} = -1/(2β^2) - (∂_α ν)^2 ∂_β ν Ψ3 - 2 ∂_α ∂_β ν ∂_α ν Ψ2,
    A30_{αββ} = α/β^3 - ∂_α ν (∂_β ν)^2 Ψ3
      - (2 ∂_α ∂_β ν ∂_β ν + ∂_β ∂_β ν ∂_α ν) Ψ2 - ∂_α ∂_β ∂_β ν Ψ1,
    A30_{βββ} = 1/β^3 - 3α^2/(2β^4) - (∂_β ν)^3 Ψ3 - 3 ∂_β ∂_β ν ∂_β ν Ψ2 - ∂_β ∂_β ∂_β ν Ψ1
  theorem mixed_third_derivatives:                                                   # (52)–(54)
    A21_{αα} = -(∂_α ν)^2 ∂_γ ν Ψ3,
    A21_{αβ} = -∂_α ν ∂_β ν ∂_γ ν Ψ3 - (∂_α ∂_β ν ∂_γ ν + ∂_α ν ∂_β ∂_γ ν) Ψ2,
    A21_{ββ} = -(∂_β ν)^2 ∂_γ ν Ψ3 - (∂_β ∂_β ν ∂_γ ν + 2 ∂_β ∂_γ ν ∂_β ν) Ψ2 - ∂_β ∂_β ∂_γ ν Ψ1

  theorem jeffreys_prior: jeffreys = -sqrt(g_{αα} g_{ββ} - g_{αβ}^2) ∂_γ ν Ψ1        # (58)
  theorem e_flat: alpha_connection(1)_{ij,k} = 0                                     # (59)
  theorem matching_priors: pm_truncation(evol(1/2, 0)) = mm_truncation(evol(0, 1/2)) = 0
  refute jeffreys_matches: pm_truncation(jeffreys) = 0
}

# β = −1/2, so that α is the mean before truncation.
model UnitTruncatedNormal extends oTEF {
  coordinates α, γ
  density ∝ exp(α x - x^2/2) for x in [γ, ∞)
  let ν := γ - α
  let Ψ1 := -normal_pdf(ν) / (1 - normal_cdf(ν))
  let Ψ2 := -Ψ1 (Ψ1 + ν)

  theorem field: χ^α = Ψ2 / (1 + Ψ2), χ^γ = 1                                        # (71)
  theorem expectation_parameter: η_α = E[x] = α - Ψ1
  # So η > γ, where the paper has the whole plane for the range of (η, γ).
  theorem excess_over_the_end: η_α - γ = E[abs(x - γ)]
  refute truncation_leaves_the_mean: η_α = α
}
