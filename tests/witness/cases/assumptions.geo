# A witness meets each assumed equation as an identity.
import riemannian

manifold Killing extends Riemannian {
  vector X^i
  assume killing: lie(X, g_{ij}) = 0
  theorem no_divergence: ∇_i X^i = 0
  refute parallel: ∇_i X^j = 0
}

manifold Solenoidal extends Riemannian {
  vector X^i
  assume free: ∂_i X^i = 0
  theorem differentiates: ∂_j ∂_i X^i = 0
  refute constant: ∂_j X^i = 0
}

manifold Unit extends Riemannian {
  vector X^i
  assume unit: X^i X_i = 1
  theorem orthogonal: X^i ∇_j X_i = 0
  refute geodesic: X^j ∇_j X^i = 0
}

manifold Einstein extends Riemannian {
  scalar f
  assume einstein: Ric_{ij} = f g_{ij}
  refute schur_in_every_dimension: ∂_i f = 0
  theorem schur: (dim(x) - 2) ∂_i f = 0
}

manifold Harmonic extends Riemannian {
  scalar f
  assume harmonic: ∇^i ∇_i f = 0
  theorem square: ∇^i ∇_i (f^2) = 2 ∇^i f ∇_i f
  refute affine: ∇_i ∇_j f = 0
}

manifold Lowered extends Riemannian {
  scalar f
  vector X^i
  assume gradient: X_i = ∂_i f
  theorem closed: ∂_i X_j = ∂_j X_i
  refute free: ∇_i X^i = 0
}

manifold Products {
  coordinates θ^i, γ
  indices i j over θ
  scalar f, h, k
  scalar u(θ)
  tensor S_{ij} symmetric
  tensor B_{ij}
  assume product: f h = 0
  assume same: S_{ij} = B_{ij}
  assume limited: u = k
  refute first_vanishes: f = 0
  refute second_vanishes: h = 0
  theorem symmetry_is_kept: B_{ij} = B_{ji}
  theorem dependence_is_kept: ∂_γ k = 0
}

manifold Signs {
  coordinates x^i
  indices i over x
  constant a, b
  scalar f, h, k
  scalar q >= 0
  assume killed: (dim(x) - 1) f = 0
  assume root: sqrt(h) = k
  assume circle: a^2 + b^2 = 1
  refute divided_by_dimension: f = 0
  theorem root_is_positive: abs(k) = k
  theorem within_the_circle: abs(1 - a^2) = b^2
  refute on_an_axis: a b = 0
  theorem no_slope_at_a_zero: q^2 + (x^i ∂_i q)^2 >= 0
  refute dimension_is_small: abs(9 - dim(x)) = 9 - dim(x)
}

# These have no polynomial solutions but trivial ones.
manifold Growth {
  coordinates x^i
  indices i over x
  scalar f, h
  assume growth: ∂_i f = f ∂_i h
  refute constant: ∂_i f = 0
  theorem integrated: ∂_i (f exp(-h)) = 0
}

manifold Curved extends Riemannian {
  constant k
  assume constant: R = k
  refute flat: k = 0
  theorem differentiates: ∂_i R = 0
}

model Wave {
  coordinates u, v
  scalar f > 0
  assume wave: ∂_u ∂_u log(f) + u ∂_u ∂_v f = exp(f) ∂_v ∂_v f + 1
  theorem mixed: ∂_u ∂_v (∂_u ∂_u log(f) + u ∂_u ∂_v f - exp(f) ∂_v ∂_v f) = 0
  refute static: ∂_v f = 0
}

# Flat space meets the assumption, and so do waves on it, which need four dimensions.
manifold Vacuum extends Riemannian {
  assume vacuum: Ric_{ij} = 0
  theorem no_scalar: R = 0
  refute flat: Riem_{ijk}^l = 0
}

manifold Centred {
  coordinates θ^i
  indices i j over θ
  scalar q(x, θ) > 0, φ(x, θ), ω(x, θ)
  density ∝ q for x in (0, 1)
  assume centred: E[φ] = 0
  assume orthogonal: E[ω ∂_i ℓ] = 0
  theorem slope: E[∂_i φ] = -E[φ ∂_i ℓ], ∂_i E[ω] = E[∂_i ω]
  refute no_slope: E[∂_i φ] = 0
  refute no_variance: E[φ^2] = 0
  refute also_centred: E[ω] = 0
}

# Only the density is free to make the statistic unbiased.
manifold Unbiased {
  coordinates θ
  scalar q(x, θ) > 0, T(x)
  density ∝ q for x in (0, 1)
  assume unbiased: E[T] = θ
  theorem covariance: E[T ∂_θ ℓ] = 1
  theorem cramer_rao: E[(T - θ)^2] E[(∂_θ ℓ)^2] >= 1
  refute efficient: E[(T - θ)^2] E[(∂_θ ℓ)^2] = 1
}

manifold Rising {
  coordinates t
  scalar f, h
  assume rising: ∂_t f > 0
  assume convex: ∂_t ∂_t h >= 0
  theorem later_is_higher: (f at t = t + 1) > f
  refute much_higher: (f at t = t + 1) > f + 1
  refute concave: 2 h >= (h at t = t + 1/4) + (h at t = t - 1/4)
}

# No function of x alone is centred at every t, unless the density stays as it is.
manifold CentredStatistic {
  coordinates t
  scalar f(x), L(x, t)
  density ∝ exp(L) for x in [0, 1]
  assume centred: E[f] = 0
  refute vanishes: f = 0
}

# An equation, and the bounds of its fields, also hold between two points.
manifold PositiveRate {
  coordinates t
  scalar f, h > 0
  assume rate: ∂_t f = h
  theorem later_is_higher: (f at t = t + 3) > f
  refute much_higher: (f at t = t + 3) > f + 3
}

manifold SteepRate {
  coordinates t
  scalar f, h
  assume rate: ∂_t f = h^2 + 1
  theorem much_higher: (f at t = t + 3) >= f + 3
  refute higher_still: (f at t = t + 3) >= f + 6
}

manifold Reciprocals {
  coordinates t
  scalar f, h, k
  assume reciprocal: f h = 1
  assume formula: k = 1/t
  theorem one_sign: (f at t = t + 1) f > 0
  refute constant: (f at t = t + 1) = f
  refute even: (k at t = -t) = k
}
