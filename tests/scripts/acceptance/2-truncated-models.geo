# A density is all that a new truncated model needs.
# Numbers in brackets are equations of the paper named in library/statistical.geo.
import otf
import otef

model Exponential extends oTEF {
  constant α
  coordinates θ > 0, γ
  density = θ exp(-θ(x - γ)) for x in [γ, ∞)

  theorem metric: g_{θθ} = 1/θ^2, g_{γγ} = θ^2, g_{θγ} = 0                        # (21)
  theorem connection: alpha_connection(α)_{θθ,θ} = -(1 - α)/θ^3                  # (22)
  theorem arrays: A11_θ = 1, c = θ, A21_{θθ} = 0, A30_{θθθ} = 2/θ^3              # (23), (44)
  theorem conditions for scalar π > 0:                                           # (24), (46)
    pm_truncation(π) = ∂_γ log(π) + θ^2 ∂_θ log(π) + θ,
    mm_truncation(π) = ∂_γ log(π) + θ^2 ∂_θ log(π) - θ
  theorem probability_matching: pm_truncation(1/θ) = pm_regular(1/θ, θ) = 0      # (68)
  theorem moment_matching: mm_truncation(θ) = 0, mm_regular(1)_θ = 0             # (69)
  theorem field: χ^θ = θ^2, χ^γ = 1                                              # (70)
  theorem on_a_leaf: evol(1/2, 0) = E[x] - γ, evol(0, 1/2) = 1/(E[x] - γ)
  refute on_a_leaf_as_printed: evol(1/2, 0) ∝ 1/(E[x] - γ)
}

model Pareto extends oTEF {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)

  theorem jump: c = α/k
  theorem hyperbolic: R = -2
  theorem priors: pm_truncation(1/(α k)) = mm_truncation(α/k^2) = 0
  refute jeffreys_matches: pm_truncation(jeffreys) = 0
}

model UnitNormal extends oTEF {
  coordinates α, γ
  density ∝ exp(α x - x^2/2) for x in [γ, ∞)
  let hazard := normal_pdf(γ - α) / (1 - normal_cdf(γ - α))
  let Ψ2 := -hazard (hazard - (γ - α))

  theorem field: χ^α = Ψ2 / (1 + Ψ2)                                             # (71)
  theorem expectation: η_α = E[x] = α + hazard
}

model NaturalNormal extends oTEF {
  coordinates α, β < 0, γ
  density ∝ exp(α x + β x^2) for x in [γ, ∞)
  let ν := γ sqrt(-2β) - α / sqrt(-2β)
  let Ψ1 := -normal_pdf(ν) / (1 - normal_cdf(ν))
  let Ψ2 := -Ψ1 (Ψ1 + ν)

  theorem metric: g_{αβ} = α/(2β^2) + ∂_α ∂_β ν Ψ1 + ∂_α ν ∂_β ν Ψ2              # (30)
  theorem jump: c = -Ψ1 ∂_γ ν                                                    # (38)
  theorem priors: pm_truncation(evol(1/2, 0)) = mm_truncation(evol(0, 1/2)) = 0
}

model LocationScaleNormal extends oTF {
  coordinates μ, σ > 0, γ
  density ∝ normal_pdf((x - μ)/σ) for x in [γ, ∞)

  refute lie_form_needs_natural_coordinates: pm_truncation(c det(g_{ij})) = 0
  theorem with_the_jacobian_it_holds: pm_truncation(c det(g_{ij}) σ^5) = 0
}

# No elementary normalising constant: the integrals stay symbols with exact derivatives.
model Quartic extends oTEF {
  coordinates a, b > 0, γ
  density ∝ exp(a x - b x^4) for x in [γ, ∞)

  theorem priors: pm_truncation(evol(1/2, 0)) = mm_truncation(evol(0, 1/2)) = 0
  refute jeffreys_matches: pm_truncation(jeffreys) = 0
}
