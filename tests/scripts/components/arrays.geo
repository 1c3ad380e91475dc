# Curvature, charts and arbitrary fields in models, each claim beside a near miss.
import riemannian

model HalfPlane extends Riemannian {
  coordinates u, v > 0
  metric g := diag(1/v^2, 1/v^2)
  vector dilation := [u, v]
  vector shear := [v, 0]
  scalar f

  theorem constant_curvature: R = -2, Ric_{ij} = -g_{ij}
  refute positive_curvature: R = 2
  theorem isometry: lie(dilation, g_{ij}) = 0, lie(dilation, Γ)_{ij}^k = 0
  refute shear_is_no_isometry: lie(shear, g_{ij}) = 0
  theorem laplacian: ∇^i ∇_i f = v^2 (∂_u ∂_u f + ∂_v ∂_v f)
  refute flat_laplacian: ∇^i ∇_i f = ∂_u ∂_u f + ∂_v ∂_v f

  coordinates Horocyclic: s := u, t := log(v)
  scalar h(t) > 0
  theorem pulled_back: g[Horocyclic]_{tt} = 1, g[Horocyclic]_{ss} = exp(-2 t), R[Horocyclic] = R
  theorem chain_rule: ∂_u h = 0, v ∂_v h = ∂[Horocyclic]_t h, sqrt(h^2) = h
  refute chain_rule_without_its_factor: ∂_v h = ∂[Horocyclic]_t h
}

model AnySurface extends Riemannian {
  coordinates u, v
  tensor F_{ij} antisymmetric

  theorem einstein: Ric_{ij} = 1/2 R g_{ij}
  refute flat: R = 0
  theorem two_form: F_{uu} = 0, F_{uv} = -F_{vu}
  refute symmetric_form: F_{uv} = F_{vu}
}

# Five rows are inverted by elimination, and the zero corner forces an exchange of rows.
model Exchange extends Riemannian {
  coordinates p, q, r, s, t
  metric g := [[0, p, 0, 0, 1], [p, 0, q, 0, 0], [0, q, 1, r, 0], [0, 0, r, s, t], [1, 0, 0, t, 0]]

  theorem inverse: g^{ij} g_{jk} = δ^i_k
  theorem jacobi: ∂_k det(g) = det(g) g^{ij} ∂_k g_{ij}
  theorem determinant: det(g) = p^2 t^2 + q^2 s + 2 p q r t
  refute other_sign: det(g) = -(p^2 t^2 + q^2 s + 2 p q r t)
}

model Points {
  coordinates u > 0, v
  point P
  scalar f
  constant ε

  theorem swap_is_simultaneous: (u - v^2 at u = v^2 + 1, v = u) = v^2 + 1 - u^2
  theorem range_of_a_point: (sqrt(u^2) at P) = (u at P)
  refute no_range: (sqrt(v^2) at P) = (v at P)
  theorem derivative_first: (∂_u (u^2 f) at u = 1) = 2 (f at u = 1) + (∂_u f at u = 1)
  theorem taylor: coefficient((f at v = v + ε u), ε, 2) = u^2 ∂_v ∂_v f / 2
}

model Averages extends Riemannian {
  coordinates p > 0, q
  metric g := [[p, 1], [1, p + 2/p]]
  random w^i ~ normal(g^{ij})
  random s ~ exponential(p)
  random z ~ normal(p)

  theorem chi_squared: mean(w^i w_i) = 2, mean((w^i w_i)^2) = 8
  refute no_cross_terms: mean((w^i w_i)^2) = 4
  theorem exponential: mean(s^3 w^i, s) = 6 w^i / p^3
  theorem generating_function: mean(exp(q z)) = exp(p q^2 / 2)
  refute unit_variance: mean(z^2) = 1
}
