# One-sided truncated exponential families (oTEF) in their natural parameters.
#
# Definitions: the sufficient statistic F, the chart Dual, and the extended volume element evol.
# Results: (60) to (63), Theorem 4, the general matching priors, and the α-parallel priors.
# Conventions: the density is exp(M(x) + θ^i F_i(x) − ψ) on [γ, b). A leaf is a set of constant η.
# Source: numbers in brackets are equations of the paper named in `statistical`.
import otf

# An exponential family, cut off below γ (2).
manifold oTEF extends oTF {
  scalar carrier(x)
  tensor statistic_i(x)
  density ∝ exp(carrier + θ^i statistic_i) for x in [γ, fixed_end)
  require natural: ∂_i ∂_j (ℓ + ψ) = 0
    otherwise "the parameters {θ} are not natural; oTF takes any parameters"

  # The sufficient statistic.
  let F_i := ∂_i (ℓ + ψ)
  # The expectation parameters, with the truncation parameter.
  coordinates Dual: η_i := ∂_i ψ, γ' := γ
  # The extended volume element.
  let evol(ρ, τ) := det(g_{ij})^(ρ + 1/2) g_{γγ}^(τ + 1/2)

  theorem expectation_parameters: η_i = E[F_i]
  theorem metric_is_a_hessian: g_{ij} = ∂_i ∂_j ψ
  theorem cumulants:                                                              # (60)
    ∂_k E[∂_i ∂_j ℓ] = A30_{ijk} = -∂_i ∂_j ∂_k ψ, ∂_l A30_{ijk} = A40_{ijkl} = -∂_i ∂_j ∂_k ∂_l ψ
  refute cumulants_as_printed_for_r_1: ∂_j E[∂_i ℓ] = E[∂_i ∂_j ℓ]                # (60)
  refute cumulants_as_printed_for_r_0: E[∂_i ℓ] = -∂_i ψ                          # (60)
  theorem e_connection_vanishes: alpha_connection(1)_{ij,k} = 0
  theorem bend_vanishes: bend = 0
}

# Section 5 of the source: the Lie derivative that both matching priors share.
manifold oTEFMatching extends oTEF {
  constant α
  scalar f
  scalar π > 0

  theorem probability_matching:                                                   # (61)
    pm_truncation(π) = lie(χ, log(π) - log(det(g_{ij})) - 1/2 log(g_{γγ}))
  theorem moment_matching:                                                        # (62)
    mm_truncation(π) = lie(χ, log(π) - 1/2 log(det(g_{ij})) - log(g_{γγ}))

  # (63) is printed with ∂/∂θ^i on the right, where the free indices disagree.
  theorem expectation_fields: ∂[Dual]^i f = g^{ij} ∂_j f                          # (63)
  theorem truncation_field: ∂[Dual]_γ' f = lie(χ, f)                              # (63)
  refute same_name_same_field: ∂[Dual]_γ' f = ∂_γ f
  theorem field_follows_the_leaves: χ^a ∂_a η_i = 0

  # Theorem 4 restricts the conditions of the whole family to a leaf. Taken as a model on its own,
  # a leaf has other priors: c for probability matching, and c^2 for moment matching (see OneParameterJump).
  let along_leaf(f) := ∂[Dual]_γ' f
  theorem leaf_as_a_model: E[along_leaf(ℓ)] = c, E[along_leaf(along_leaf(ℓ))] = along_leaf(c)
  theorem theorem_4_probability: pm_truncation(evol(1/2, 0)) = 0                  # (64)
  theorem theorem_4_moment: mm_truncation(evol(0, 1/2)) = 0                       # (65)
  refute priors_swapped: pm_truncation(evol(0, 1/2)) = 0
  theorem theorem_4_uniqueness:                                                   # (66), (67)
    pm_truncation(π) = ∂[Dual]_γ' log(π / evol(1/2, 0)),
    mm_truncation(π) = ∂[Dual]_γ' log(π / evol(0, 1/2))
  theorem any_function_of_the_leaf for scalar h(η) > 0:
    pm_truncation(h evol(1/2, 0)) = mm_truncation(h evol(0, 1/2)) = 0
  refute any_function_of_θ for scalar h(θ) > 0: pm_truncation(h evol(1/2, 0)) = 0

  let parallel(α) := evol(-α/2, 0)
  theorem parallel_prior: alpha_parallel(parallel(α), α)_a = 0
  refute parallel_prior_as_printed: alpha_parallel(evol(0, α/2), α)_a = 0
  theorem zero_parallel_is_jeffreys: parallel(0) = jeffreys
  theorem zero_parallel_matches_moments_of_θ: mm_regular(parallel(0))_i = 0
  theorem minus_one_parallel_matches_probabilities: pm_truncation(parallel(-1)) = 0
  theorem half_parallel_squared_matches_moments: mm_truncation(parallel(1/2)^2) = 0
  refute jeffreys_matches_probabilities: pm_truncation(jeffreys) = 0
}

# In other coordinates of θ, (62) still holds and (61) does not.
manifold ReparametrisedoTEF extends oTEF {
  scalar π > 0
  coordinates New: ξ^i(θ), γ'' := γ
  let probability_form(π) := lie(χ, log(π / evol(1/2, 0)))
  let moment_form(π) := lie(χ, log(π / evol(0, 1/2)))

  theorem moment_matching_in_any_chart: mm_truncation[New](π) = moment_form[New](π)
  refute probability_matching_in_any_chart: pm_truncation[New](π) = probability_form[New](π)
}
