# Regular families: the support does not move.
#
# Definitions: Fisher's metric g and the moment matching condition. The rest is in `statistical`.
# Results: Bartlett's identities, the α-connections in terms of the skewness, their duality, and the
#   invariance of probability matching.
# Source: numbers in brackets are equations of the paper named in `statistical`.
import statistical

# A family with a fixed support, continuous or discrete.
manifold Regular extends Statistical {
  coordinates (θ^i), ()
  # Fisher's metric.
  metric g := fisher

  # Zero when the posterior mean under π matches the MLE to order 1/n (43).
  let mm_regular(π)_i := ∂_i log(π / jeffreys) - 1/2 alpha_connection(1)_{jk,i} g^{jk}

  theorem score_is_centred: E[∂_i ℓ] = 0
  theorem information_identity: g_{ij} = -E[∂_i ∂_j ℓ]
  theorem third_derivatives: A30_{ijk} = -∂_i g_{jk} - alpha_connection(1)_{jk,i}
  refute derivative_passes_through: A30_{ijk} = -∂_i g_{jk}

  theorem alpha_connection_by_skewness for constant α:                            # (10)
    alpha_connection(α)_{ij,k} = Γ_{ij,k} - α/2 * T_{ijk}
  theorem alpha_duality for constant α: dual(alpha_connection(α))_{ij,k} = alpha_connection(-α)_{ij,k}
  refute e_connection_is_self_dual: dual(alpha_connection(1))_{ij,k} = alpha_connection(1)_{ij,k}
  theorem jeffreys_is_parallel: alpha_parallel(jeffreys, 0)_i = 0

  theorem moment_matching_by_derivatives for scalar π > 0:
    mm_regular(π)_i = ∂_i log(π) + 1/2 A30_{ijk} g^{jk}
  refute jeffreys_always_matches_moments: mm_regular(jeffreys)_i = 0
}

# How the matching conditions behave under a change of coordinates.
manifold ReparametrisedRegular extends Regular {
  scalar f
  scalar π > 0
  coordinates New: ξ^i

  theorem probability_matching_is_invariant: pm_regular[New](π / jacobian(New), f) = pm_regular(π, f)
  refute moment_matching_is_invariant:
    mm_regular[New](π / abs(jacobian(New)))_i = ∂[New]_i θ^j mm_regular(π)_j
}
