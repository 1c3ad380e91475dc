# Assumed equations: as rules, and through linear algebra.
import riemannian

manifold Killing extends Riemannian {
  vector X^i
  assume killing: lie(X, g_{ij}) = 0

  theorem no_divergence: ∇_i X^i = 0
  theorem constant_length_along_itself: X^i ∂_i (X^j X_j) = 0
  theorem second_derivative: ∇_i ∇_j X^k + Riem_{lij}^k X^l = 0
  refute is_parallel: ∇_i X^j = 0
}

manifold Unit extends Riemannian {
  vector X^i
  assume unit: X^i X_i = 1

  theorem length: sqrt(X^i X_i) = 1
  theorem turns_sideways: X_i ∇_j X^i = 0
  refute is_geodesic: X^j ∇_j X^i = 0
}

manifold Gradient {
  coordinates θ^i, γ
  indices i j k over θ
  scalar f, h, u(θ), v
  scalar p > 0
  tensor w_i
  assume gradient: ∂_i f = w_i
  assume limited: u = h
  assume positive: p = v
  assume growth: ∂_γ f = f

  theorem closed: ∂_i w_j = ∂_j w_i
  theorem grows: ∂_γ ∂_γ w_i = w_i
  theorem keeps_the_dependence: ∂_γ h = 0
  refute is_constant: ∂_i h = 0
  theorem keeps_the_sign: abs(v) = v
}

manifold Parallel extends Riemannian {
  scalar f
  assume affine: ∇_i ∇_j f = 0

  theorem constant_slope: ∂_i (∇^j f ∇_j f) = 0
  theorem integrability: Riem_{ijk}^l ∂_l f = 0
  refute no_slope: ∂_i f = 0
}
