# Divergences, and the geometry that they induce.
#
# Definitions: Bregman's divergence of a potential and Kullback–Leibler's of a family; for any
#   divergence D from P to Q, Eguchi's metric and his two connections.
# Results: these are the Hessian or Fisher's metric and a dual pair; on an exponential family the two
#   divergences agree with their arguments swapped; the Pythagorean theorem.
# Conventions: kullback_leibler(U, V) = ∫ p_U log(p_U / p_V). bregman(U, V) is the height of the
#   potential at U above its tangent at V. Kullback–Leibler's is shown to be the mean of a function that
#   is not negative. That such a mean is not negative is assumed, and so is a potential's convexity.
import regular
import exponential_family

# A manifold with points to compare. The argument D is an expression in P and Q.
manifold Divergence extends Riemannian {
  point P, Q, S

  # Eguchi's metric.
  let eguchi_metric(D)_{ij} := -(∂[P]_i ∂[Q]_j D at P = x, Q = x)
  # The connection of the first point.
  connection eguchi_connection(D)_{ij,k} := -(∂[P]_i ∂[P]_j ∂[Q]_k D at P = x, Q = x)
  # The connection of the second point.
  connection eguchi_dual(D)_{ij,k} := -(∂[Q]_i ∂[Q]_j ∂[P]_k D at P = x, Q = x)
}

# A manifold whose metric is the Hessian of a potential.
manifold Hessian extends Divergence {
  scalar potential
  metric g_{ij} := ∂_i ∂_j potential

  # The coordinates dual to x.
  let slope_i := ∂_i potential
  # Bregman's divergence.
  let bregman(U, V) := (potential at U) - (potential at V) - (slope_i at V) ((x^i at U) - (x^i at V))
  # The Legendre transform of the potential.
  let conjugate := x^i slope_i - potential

  theorem vanishes_on_the_diagonal: bregman(P, P) = 0, (∂[P]_i bregman(P, Q) at P = x, Q = x) = 0
  refute symmetric: bregman(P, Q) = bregman(Q, P)
  theorem canonical_form: bregman(P, Q) = (potential at P) + (conjugate at Q) - (x^i at P) (slope_i at Q)

  theorem induces_the_hessian: eguchi_metric(bregman(P, Q))_{ij} = g_{ij}
  connection first := eguchi_connection(bregman(P, Q))
  connection second := eguchi_dual(bregman(P, Q))
  theorem coordinates_are_affine: first_{ij,k} = 0
  theorem connections_are_dual: dual(first)_{ij,k} = second_{ij,k} = ∂_k g_{ij}
  theorem dually_flat: curvature(second)_{ijk}^l = 0
  refute connections_agree: first_{ij,k} = second_{ij,k}

  # The inner product at Q of the straight line to P and the dual one to S. Zero at a right angle.
  let corner := ((x^i at P) - (x^i at Q)) ((slope_i at S) - (slope_i at Q))
  theorem pythagoras: bregman(P, Q) + bregman(Q, S) - bregman(P, S) = corner
  refute pythagoras_at_any_angle: bregman(P, Q) + bregman(Q, S) = bregman(P, S)
}

# Kullback–Leibler's divergence on a regular family.
manifold KullbackLeibler extends Divergence, Regular {
  # The mean under U of the log likelihood ratio of U to V.
  let kullback_leibler(U, V) := (E[ℓ - (ℓ at V)] at U)
}

# Its geometry on any regular family.
manifold KullbackLeiblerGeometry extends KullbackLeibler {
  let D := kullback_leibler(P, Q)

  theorem vanishes_on_the_diagonal: kullback_leibler(P, P) = 0, (∂[Q]_i D at P = θ, Q = θ) = 0
  let gibbs(ratio) := ratio - 1 - log(ratio)
  theorem is_the_mean_of_a_gap: (kullback_leibler(P, Q) at P = θ) = E[gibbs(exp((ℓ at Q) - ℓ))]
  theorem gap_is_not_negative for scalar ratio > 0: gibbs(ratio) >= 0
  refute symmetric: kullback_leibler(P, Q) = kullback_leibler(Q, P)
  theorem induces_fisher_metric: eguchi_metric(D)_{ij} = g_{ij} = (∂[Q]_i ∂[Q]_j D at P = θ, Q = θ)
  theorem induces_the_m_connection: eguchi_connection(D)_{ij,k} = alpha_connection(-1)_{ij,k}
  theorem induces_the_e_connection: eguchi_dual(D)_{ij,k} = alpha_connection(1)_{ij,k}
  refute connections_swapped: eguchi_connection(D)_{ij,k} = alpha_connection(1)_{ij,k}
  theorem connections_are_dual: ∂_k g_{ij} = eguchi_connection(D)_{ki,j} + eguchi_dual(D)_{kj,i}
}

# On an exponential family it is Bregman's divergence of ψ.
manifold CanonicalDivergence extends KullbackLeibler, ExponentialFamily {
  # Bregman's divergence of ψ.
  let bregman(U, V) := (ψ at U) - (ψ at V) - (η_i at V) ((θ^i at U) - (θ^i at V))

  theorem is_bregman_reversed: kullback_leibler(P, Q) = bregman(Q, P)
  refute is_bregman: kullback_leibler(P, Q) = bregman(P, Q)
  # The right side is zero when the m-geodesic from P meets the e-geodesic to S at a right angle.
  theorem pythagoras:
    kullback_leibler(P, Q) + kullback_leibler(Q, S) - kullback_leibler(P, S)
    = ((η_i at P) - (η_i at Q)) ((θ^i at S) - (θ^i at Q))
}
