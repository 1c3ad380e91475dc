# Matching priors on one-sided truncated families, in every dimension.
# Numbers in brackets are equations of the paper named in library/statistical.geo.
import otf
import otef

manifold AnyTruncatedFamily extends oTF {
  constant α
  scalar π > 0

  theorem jump: c = -∂_γ ψ = E[∂_γ ℓ]                                            # (4)
  theorem blocks: det(g) = det(g_{ij}) c^2                                       # (7)-(9)
  theorem mixed_derivative: A11_i = ∂_i c
  theorem field: lie(χ, π) = ∂_γ π + A11_i g^{ij} ∂_j π
  theorem regular_block:                                                         # (10)
    alpha_connection(α)_{ij,k} = Γ_{ij,k} - α/2 * E[∂_i ℓ ∂_j ℓ ∂_k ℓ]
  theorem third_derivatives: A30_{jkm} = -∂_j g_{km} - alpha_connection(1)_{km,j}
  refute hessian_metric: g_{ij} = ∂_i ∂_j ψ
  refute boundary_term_vanishes: ∂_γ g_{ij} = -A21_{ij}
  theorem boundary_term: ∂_γ g_{ij} = c g_{ij} - ∂_i c ∂_j c / c

  theorem probability_matching: pm_truncation(π) = c/π * ∂_a (π χ^a / c)         # (123)
  let twist_j := (Γ_{mk,j} - Γ_{kj,m}) g^{km}
  let right_side(sign) := ∂_γ log(c) - g^{ij} ∂_i A11_j
    + A11_i g^{ij} (∂_j log(c) + ∂_j log(det(g_{km})) + sign twist_j)
  theorem theorem_2: pm_truncation(π) = lie(χ, log(π)) - right_side(1)
  refute theorem_2_as_printed: pm_truncation(π) = lie(χ, log(π)) - right_side(-1)  # (18)

  theorem theorem_3_truncation:                                                  # (41)
    mm_truncation(π) = ∂_γ log(π) + 1/2 A21_{ij} g^{ij} - 2 ∂_γ log(c)
      + A11_i g^{ij} (∂_j log(π) - 2 ∂_j log(c) + 1/2 A30_{jkm} g^{km})
  theorem theorem_3_regular:                                                     # (42), (183)
    mm_regular(π)_i = ∂_i log(π / jeffreys) - 1/2 alpha_connection(1)_{jk,i} g^{jk}
    = ∂_i log(π / c) + 1/2 A30_{ijk} g^{jk}
  refute lie_form_needs_an_exponential_family:
    pm_truncation(π) = lie(χ, log(π / (c det(g_{ij}))))
}

manifold AnyTruncatedExponentialFamily extends oTEF {
  constant α
  scalar f
  scalar π > 0

  theorem hessian_metric: g_{ij} = ∂_i ∂_j ψ
  theorem cumulants: A30_{ijk} = -∂_i ∂_j ∂_k ψ                                  # (60)
  theorem e_connection: alpha_connection(1)_{ij,k} = 0
  theorem potential_is_not_arbitrary: ∂_i ∂_j log(c) = -g_{ij}

  theorem probability_matching:                                                  # (61)
    pm_truncation(π) = lie(χ, log(π) - log(det(g_{ij})) - 1/2 log(g_{γγ}))
  theorem moment_matching:                                                       # (62)
    mm_truncation(π) = lie(χ, log(π) - 1/2 log(det(g_{ij})) - log(g_{γγ}))

  theorem expectation_fields: ∂[Dual]^i f = g^{ij} ∂_j f                         # (63)
  theorem truncation_field: ∂[Dual]_γ' f = lie(χ, f)                             # (63)
  refute same_name_same_field: ∂[Dual]_γ' f = ∂_γ f
  theorem leaves: χ^a ∂_a η_i = 0
  theorem not_orthogonal: g[Dual]_{γ'γ'} = c^2 + A11_i A11_j g^{ij}

  theorem theorem_4_probability: pm_truncation(evol(1/2, 0)) = 0                 # (64)
  theorem theorem_4_moment: mm_truncation(evol(0, 1/2)) = 0                      # (65)
  theorem theorem_4_uniqueness: pm_truncation(π) = ∂[Dual]_γ' log(π / evol(1/2, 0))
  theorem any_function_of_the_leaf for scalar h(η) > 0: mm_truncation(h evol(0, 1/2)) = 0
  refute priors_swapped: pm_truncation(evol(0, 1/2)) = 0

  theorem parallel_prior: alpha_parallel(evol(-α/2, 0), α)_a = 0
  refute parallel_prior_as_printed: alpha_parallel(evol(0, α/2), α)_a = 0
  theorem jeffreys_matches_moments: mm_regular(jeffreys)_i = 0
  theorem half_parallel_squared: mm_truncation(evol(-1/4, 0)^2) = 0
}
