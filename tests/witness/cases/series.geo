# Coefficients, means, substitutions and variations.

manifold Series {
  coordinates x^i
  indices i j k l over x
  metric g_{ij}
  constant ε, δ0
  scalar f, h
  scalar p > 0
  tensor B_{ij}
  point P
  random u^i ~ normal(g^{ij})
  random v ~ normal(p)
  random s ~ exponential(p)

  theorem removable: coefficient((exp(ε f) - 1) / sin(ε), ε, 1) = f^2/2
  refute removable_sign: coefficient((exp(ε f) - 1) / sin(ε), ε, 1) = -f^2/2
  theorem bernoulli: coefficient(ε / (exp(ε) - 1), ε, 4) = -1/720
  theorem pole_in_a_denominator: coefficient(1 / (1/ε^2 + f), ε, 4) = -f
  theorem inside_a_function: coefficient(exp(log(1 + ε f) / ε), ε, 1) = -f^2 exp(f) / 2
  theorem two_constants: coefficient(coefficient((exp(ε δ0 f) - 1) / (ε δ0), ε, 1), δ0, 1) = f^2/2
  theorem derivative_by_the_constant: coefficient(∂_ε sin(ε f), ε, 2) = -f^3/2
  theorem determinant: coefficient(det(g_{ij} + ε B_{ij}), ε, 1) = det(g) g^{ij} B_{ij}

  theorem shifted: mean(coefficient((f at x = x + ε u), ε, 2)) = g^{ij} ∂_i ∂_j f / 2
  refute shifted_whole: mean(coefficient((f at x = x + ε u), ε, 2)) = g^{ij} ∂_i ∂_j f
  theorem derivative_first: coefficient((∂_i f at x = x + ε x), ε, 1) = x^j ∂_j ∂_i f
  theorem derivative_last: ∂_i coefficient((f at x = x + ε x), ε, 1) = x^j ∂_j ∂_i f + ∂_i f
  theorem point_returns: (∂[P]_i ((f at P) h) at P = x) = h ∂_i f
  refute trapezium: (f at P) - f = (∂_i f + (∂_i f at P)) ((x^i at P) - x^i) / 2

  theorem wick: mean(u^i u^j u^k u^l) = g^{ij} g^{kl} + g^{ik} g^{jl} + g^{il} g^{jk}
  theorem law_varies: ∂_k mean(u^i u^j) = ∂_k g^{ij}, mean(s^3) = 6/p^3
  theorem covariance_is_positive: abs(det(g)) mean(u^i u^j) = det(g) g^{ij}
  theorem not_polynomial: mean(exp(v), v) = exp(p/2), mean(abs(v), v) = sqrt(2 p / π)
  refute not_polynomial_doubled: mean(exp(v), v) = exp(p)
  theorem converges_only_sometimes: abs(mean(exp(s), s)) = p / (p - 1)

  theorem euler_lagrange: variation(g^{ij} ∂_i f ∂_j f / 2, f) = -∂_i (g^{ij} ∂_j f)
  theorem second_order: variation(f B^{ij} ∂_i ∂_j h, h) = ∂_i ∂_j (f B^{ij})
  theorem of_a_shift: variation(h coefficient((f at x = x + ε x), ε, 1), f) = -∂_i (h x^i)
  refute euler_lagrange_sign: variation(g^{ij} ∂_i f ∂_j f / 2, f) = ∂_i (g^{ij} ∂_j f)
}

model Plane {
  coordinates a > 0, b
  indices i j over a, b
  tensor C^{ij} := [[a + 1, 1], [1, 1]]
  random u^i ~ normal(C^{ij})
  theorem characteristic_function: mean(cos(u^a - u^b)) = exp(-a/2)
  refute independent: mean(cos(u^a - u^b)) = exp(-(a + 2)/2)
}

model PoleInAMean {
  coordinates a
  constant ε
  random u ~ normal(1)
  theorem beyond_the_need: coefficient(mean(u^2 ε/ε), ε, 0) = 1
  refute dropped: coefficient(mean(u^2 ε/ε), ε, 0) = 0
}

# The mean over u is zero for each s, but the joint mean exists only if a > 0.
model JointMean {
  coordinates a
  random s ~ exponential(1)
  random u ~ normal(1)
  theorem only_where_it_exists: mean(u s^(a - 1)) + a > 0
  refute not_much_further: mean(u s^(a - 1)) + a > 3
}
