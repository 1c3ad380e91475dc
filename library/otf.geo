# One-sided truncated families (oTF): densities q(x; θ) exp(−ψ) on [γ, b), with b fixed.
#
# Definitions: those of `jump`, and `bend`, which measures how far the family is from exponential.
# Results: the metric and α-connections, Theorems 2 and 3 in each of their forms, and both matching
#   conditions as Lie derivatives along χ, which the source gives for exponential families alone.
# Source: numbers in brackets are equations of the paper named in `statistical`.
import jump

# A fixed law, cut off below γ (1).
manifold oTF extends Jump {
  scalar log_q(x, θ)
  constant fixed_end
  density ∝ exp(log_q) for x in [γ, fixed_end)
    otherwise "Jump takes an upper end that moves, and an end that is any function of {γ}"
  require truncation: ∂_γ (ℓ + ψ) = 0
    otherwise "{γ} changes the shape of the density, and does not merely truncate it; Jump takes such a density"

  # Zero on an exponential family, in any coordinates of θ.
  let bend := ∂_γ log(det(g_{ij})) + g^{ij} (∂_i ∂_j c - alpha_connection(1)_{ij}^k ∂_k c)

  theorem jump_is_the_density_at_the_end: c = -∂_γ ψ = (exp(ℓ) at x = γ)          # (4)
  theorem jump_is_positive: c > 0
  theorem truncation_block: g_{γγ} = (∂_γ ψ)^2                                    # (9)
  theorem volume: jeffreys = c sqrt(det(g_{ij}))
  theorem shortcut: A11_i = ∂_i c, A02 = ∂_γ c, A21_{ij} = ∂_i ∂_j c
  theorem boundary_term: ∂_γ g_{ij} = c g_{ij} - ∂_i c ∂_j c / c
  refute boundary_term_vanishes: ∂_γ g_{ij} = -A21_{ij}
  refute metric_is_a_hessian: g_{ij} = ∂_i ∂_j ψ
  theorem third_derivatives: A30_{jkm} = -∂_j g_{km} - alpha_connection(1)_{km,j}
  refute skewness_formula_in_every_block:                                         # (10) is for θ alone
    alpha_connection(1)_{ab,c} = Γ_{ab,c} - 1/2 E[∂_a ℓ ∂_b ℓ ∂_c ℓ]
}

# Theorems 2 and 3, and their Lie-derivative forms.
manifold oTFMatching extends oTF {
  scalar π > 0
  scalar f

  let twist_j := (Γ_{mk,j} - Γ_{kj,m}) g^{km}
  let right_side(sign) := ∂_γ log(c) - g^{ij} ∂_i A11_j
    + A11_i g^{ij} (∂_j log(c) + ∂_j log(det(g_{km})) + sign twist_j)
  theorem theorem_2_truncation:                                                   # (17)–(18), (128)–(129)
    pm_truncation(π) = ∂_γ log(π) + A11_i g^{ij} ∂_j log(π) - right_side(1)
  refute theorem_2_truncation_as_printed:                                         # (18), (129)
    pm_truncation(π) = ∂_γ log(π) + A11_i g^{ij} ∂_j log(π) - right_side(-1)

  # With f = θ^1, the gradient is g^{1j} and its length is the root of g^{11}.
  let gradient^j := g^{jk} ∂_k f
  let length := sqrt(gradient^j ∂_j f)
  theorem theorem_2_regular:                                                      # (19), (153)
    pm_regular(π, f) = gradient^j ∂_j log(π) / length + ∂_j (gradient^j / length)
  refute theorem_2_regular_from_the_printed_expansion:                            # (152)
    pm_regular(π, f) = gradient^j ∂_j log(π) / length + length ∂_j (gradient^j / length)

  theorem theorem_3_truncation:                                                   # (41), (171)
    mm_truncation(π) = ∂_γ log(π) + 1/2 A21_{ij} g^{ij} - 2 ∂_γ log(c)
      + A11_i g^{ij} (∂_j log(π) - 2 ∂_j log(c) + 1/2 A30_{jkm} g^{km})
  theorem theorem_3_regular:                                                      # (42), (184)
    mm_regular(π)_i = ∂_i log(π / jeffreys) - 1/2 alpha_connection(1)_{jk,i} g^{jk}
  # One θ^i is matched by g^{ij} times the residuals. The two agree as systems, not one by one.
  refute theorem_3_for_one_parameter_as_printed:                                  # (42)
    gradient^i mm_regular(π)_i ∂_j f = length^2 mm_regular(π)_j
  refute moment_matching_for_θ_is_always_integrable: ∂_i mm_regular(π)_j = ∂_j mm_regular(π)_i

  theorem probability_matching_keeps_a_volume:
    pm_truncation(π) = c (lie(χ / c, log(π)) + ∂_a (χ^a / c))
  theorem probability_matching_as_a_lie_derivative:
    pm_truncation(π) = lie(χ, log(π / (c det(g_{ij})))) + bend + χ^i g^{jk} alpha_connection(1)_{ij,k}
  theorem moment_matching_as_a_lie_derivative:
    mm_truncation(π) = lie(χ, log(π / (c^2 sqrt(det(g_{ij}))))) + bend/2
  refute probability_matching_ignores_the_bend: pm_truncation(π) = lie(χ, log(π / (c det(g_{ij}))))
  refute moment_matching_ignores_the_bend: mm_truncation(π) = lie(χ, log(π / (c^2 sqrt(det(g_{ij})))))
}
