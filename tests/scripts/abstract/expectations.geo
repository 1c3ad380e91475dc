# Densities that the library does not have, and expectations at several points.
import regular

manifold Curved {
  coordinates θ^i
  indices i j k over θ
  scalar M(x), F(x), t
  density ∝ exp(M + t F) for x in [0, 1]

  theorem centred: E[∂_i ℓ] = 0
  theorem information: E[∂_i ℓ ∂_j ℓ] = -E[∂_i ∂_j ℓ] = ∂_i t ∂_j t (E[F^2] - E[F]^2)
  refute uncentred: E[∂_i ℓ ∂_j ℓ] = ∂_i t ∂_j t E[F^2]
  theorem any_function: ∂_i E[sin(F)] = ∂_i t (E[F sin(F)] - E[F] E[sin(F)])
  refute functions_pass_through: E[exp(F)] = exp(E[F])
}

manifold Window {
  coordinates θ^i, γ
  indices i j k over θ
  scalar q(x, θ) > 0
  scalar h(x)
  density ∝ q for x in [γ, 2 γ + 1]
  let p := exp(ℓ)

  theorem both_ends: E[∂_γ ℓ] = (p at x = γ) - 2 (p at x = 2 γ + 1)
  refute one_end: E[∂_γ ℓ] = (p at x = γ)
  theorem leibniz: ∂_γ E[h] = E[h ∂_γ ℓ] + 2 (p h at x = 2 γ + 1) - (p h at x = γ)
  theorem information: E[∂_i ℓ ∂_j ℓ] = -E[∂_i ∂_j ℓ]
}

manifold KullbackLeibler extends Regular {
  point P, Q
  let D := (E[ℓ - (ℓ at Q)] at P)

  theorem vanishes: (D at P = θ, Q = θ) = 0
  theorem is_stationary: (∂[P]_i D at P = θ, Q = θ) = 0
  theorem metric: (∂[P]_i ∂[Q]_j D at P = θ, Q = θ) = -g_{ij}
  theorem e_connection: (∂[Q]_i ∂[Q]_j ∂[P]_k D at P = θ, Q = θ) = -alpha_connection(1)_{ij,k}
  theorem m_connection: (∂[P]_i ∂[P]_j ∂[Q]_k D at P = θ, Q = θ) = -alpha_connection(-1)_{ij,k}
  refute connections_agree: (∂[P]_i ∂[P]_j ∂[Q]_k D at P = θ, Q = θ) = -alpha_connection(1)_{ij,k}
}

manifold Random {
  coordinates θ^i, γ
  indices i j k l over θ
  indices a b c over θ, γ
  metric g_{ab}
  scalar v > 0
  tensor w_a
  random u^a ~ normal(g^{ab})
  random z ~ normal(v)
  random s ~ exponential(v)

  theorem fourth_moment: mean((w_a u^a)^4) = 3 (g^{ab} w_a w_b)^2
  refute fourth_moment_factorises: mean((w_a u^a)^4) = (g^{ab} w_a w_b)^2
  theorem scalars: mean(z^6 s^2) = 30 v
  theorem law_varies: ∂_i mean(z^2) = ∂_i v
  refute derivative_passes_through: ∂_i mean(z^2) = mean(∂_i z^2)
  theorem tilted_normal: mean(exp(w_a u^a) u^b) = exp(g^{ac} w_a w_c / 2) g^{ab} w_a
  refute tilt_only_scales: mean(exp(z) z) = 0
  theorem tilted_exponential: mean(s exp(-v s)) = 1/(4 v)
}

manifold AnyParameters extends Regular {
  scalar h(x) > 0
  tensor t_i(x)
  vector y^i
  density ∝ h exp(y^i t_i) for x in [0, 1]

  theorem e_flat: curvature(alpha_connection(1))_{ijk}^l = 0
  refute e_connection_vanishes: alpha_connection(1)_{ij,k} = 0
}
