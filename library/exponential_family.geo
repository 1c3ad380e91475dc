# Exponential families in their natural parameters.
#
# Definitions: the sufficient statistic F, and the chart Dual of expectation parameters η.
# Results: g and T as derivatives of ψ, dual flatness, Legendre duality, and the α-parallel priors.
# Conventions: the density is exp(M(x) + θ^i F_i(x) − ψ).
import regular

# A regular family whose log density is linear in θ, but for ψ.
manifold ExponentialFamily extends Regular {
  scalar carrier(x)
  tensor statistic_i(x)
  density ∝ exp(carrier + θ^i statistic_i) for x in [lower_end, upper_end]
  require natural: ∂_i ∂_j (ℓ + ψ) = 0
    otherwise "the parameters {θ} are not natural; Regular takes any parameters"

  # The sufficient statistic.
  let F_i := ∂_i (ℓ + ψ)
  # The expectation parameters.
  coordinates Dual: η_i := ∂_i ψ

  theorem expectation_parameters: η_i = E[F_i]
  theorem metric_is_a_hessian: g_{ij} = ∂_i ∂_j ψ
  theorem skewness_is_a_third_derivative: T_{ijk} = ∂_i ∂_j ∂_k ψ
  theorem e_connection_vanishes: alpha_connection(1)_{ij,k} = 0
  theorem m_connection_is_flat: curvature(alpha_connection(-1))_{ijk}^l = 0
  refute levi_civita_is_flat: Riem_{ijk}^l = 0
  theorem dual_metric_is_the_inverse: g[Dual]^{ij} = g^{ij}
  theorem legendre_duality: ∂[Dual]^i (θ^j η_j - ψ) = θ^i

  theorem parallel_priors for constant α: alpha_parallel(det(g)^((1 - α)/2), α)_i = 0
  theorem jeffreys_matches_natural_means: mm_regular(jeffreys)_i = 0
  refute jeffreys_matches_expectations: mm_regular[Dual](jeffreys / jacobian(Dual))^i = 0
}
