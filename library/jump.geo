# Families whose density jumps at an end of the support that moves with γ.
#
# Definitions: the jump c, the metric, the arrays A11, A21 and A02, the field χ, and the probability
#   and moment matching conditions of γ and θ.
# Results: χ is orthogonal to the regular scores, Theorem 2 in its two forms, and the priors where γ
#   is the only parameter.
# Conventions: c is signed: positive where the support shrinks as γ grows, negative where it widens.
#   Either end may move, or both, as any functions of γ under which the supports are nested.
# Source: numbers in brackets are equations of the paper named in `statistical`. It treats truncated
#   families; with c and the A's as expectations, (123) and (169)–(170) hold for all of these.
import statistical

# Any density that is finite and positive at an end which moves with γ.
manifold Jump extends Statistical {
  coordinates (θ^i), (γ)
  assume nested: ∂_γ lower_end ∂_γ upper_end <= 0
    otherwise "the supports are not nested: both ends move the same way with {γ}, so no one extreme of the data estimates it"

  # The rate at which the likelihood climbs towards its jump (4).
  let c := E[∂_γ ℓ]
  # The metric (7)–(9).
  metric g_{ij} := fisher_{ij}, g_{iγ} := 0, g_{γγ} := c^2
  # The mean mixed derivative of ℓ (3).
  let A11_i := E[∂_i ∂_γ ℓ]
  # The mean derivative of ℓ, twice in θ and once in γ (3).
  let A21_{ij} := E[∂_i ∂_j ∂_γ ℓ]
  # The mean second derivative of ℓ in γ (3).
  let A02 := E[∂_γ ∂_γ ℓ]
  # The field along which both matching conditions of γ differentiate the prior.
  let χ^i := g^{ij} A11_j, χ^γ := 1

  # Zero when π is probability matching for γ (123).
  let pm_truncation(π) := c/π * ∂_a (π χ^a / c)
  # Zero when the posterior mean of γ under π matches the bias-adjusted MLE (169)–(170).
  let mm_truncation(π) := χ^a ∂_a log(π) + 1/2 A21_{ij} g^{ij} + 1/2 χ^i A30_{ijk} g^{jk}
    - 2 (A02 + χ^i A11_i) / c
  # Zero when the posterior mean of θ under π matches the MLE (183).
  let mm_regular(π)_i := ∂_i log(π) - A11_i / c + 1/2 A30_{ijk} g^{jk}

  theorem regular_block_by_second_derivatives: g_{ij} = -E[∂_i ∂_j ℓ]             # (7)
  theorem field_keeps_the_likelihood_equations: χ^a E[∂_i ∂_a ℓ] = 0
  theorem mixed_scores: E[∂_i ℓ ∂_γ ℓ] = ∂_i c - A11_i
  refute shortcut_of_truncated_families: A11_i = ∂_i c
  refute jump_is_positive: abs(c) = c

  theorem regular_alpha_connection for constant α:                                # (10)
    alpha_connection(α)_{ij,k} = Γ_{ij,k} - α/2 * T_{ijk}
  theorem probability_matching_expanded for scalar π > 0:                         # (123)
    pm_truncation(π) = ∂_γ log(π) + A11_i g^{ij} ∂_j log(π) + c (∂_γ (1/c) + ∂_i (g^{ij} A11_j / c))
  refute truncated_form_of_moment_matching for scalar π > 0:                      # (41) needs the shortcut
    mm_truncation(π) = lie(χ, log(π / c^2)) + 1/2 A21_{ij} g^{ij} + 1/2 χ^i A30_{ijk} g^{jk}
}

# No regular parameter. A02 = ∂_γ c on a truncated family and on a leaf of an oTEF, and then c^2 matches.
manifold OneParameterJump extends Jump {
  coordinates (), (γ)

  theorem probability_matching for scalar π > 0: pm_truncation(π) = ∂_γ log(π / abs(c))
  theorem moment_matching for scalar π > 0: mm_truncation(π) = ∂_γ log(π / c^2) + 2 (∂_γ c - A02) / c
  refute square_of_the_jump_always_matches: mm_truncation(c^2) = 0
}
