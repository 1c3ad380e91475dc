# Variational derivatives through every kind of node.
import riemannian

manifold Lagrangians extends Riemannian {
  constant ε
  scalar f > 0
  scalar h
  vector X^i
  tensor S^{ij}
  random u^i ~ normal(g^{ij})

  theorem by_parts: variation(h f + X^i ∂_i f, f) = h - ∂_i X^i
  refute by_parts_keeps_the_sign: variation(X^i ∂_i f, f) = ∂_i X^i
  theorem twice_by_parts: variation(S^{ij} ∂_i ∂_j f, f) = ∂_i ∂_j S^{ij}
  theorem free_of_the_field: variation(h, f) = 0
  theorem divergences_vanish: variation(∂_i (X^i exp(f) S^{jk} ∂_j f ∂_k h), f) = 0
  theorem free_indices: variation(X^i ∂_j f, f) = -∂_j X^i
  theorem dirichlet_energy: variation(sqrt(det(g)) g^{ij} ∂_i f ∂_j f, f) = -2 sqrt(det(g)) ∇^i ∇_i f
  theorem functions: variation(f log(f) + f^h + sin(f), f) = log(f) + 1 + h f^(h - 1) + cos(f)
  theorem exponent: variation(2^f, f) = 2^f log(2)

  let conformal_{ij} := f g_{ij}
  theorem matrices:
    variation(inverse(conformal_{ij}), f) = -g^{ij} / f^2,
    f variation(det(conformal_{ij}), f) = dim(x) det(conformal_{ij})

  theorem law_is_differentiated: variation(mean(u^i u^j ∂_j f), f) = -∂_j g^{ij}
  refute law_is_constant: variation(mean(u^i u^j ∂_j f), f) = 0
  theorem coefficient_inside: variation(coefficient((f at x = x + ε X), ε, 2), f) = ∂_i ∂_j (X^i X^j) / 2
  theorem coefficient_outside: coefficient(variation(exp(ε f), f), ε, 2) = f
  theorem nested: variation(variation(f^3 h, f), f) = 6 f h
}

manifold Blocks {
  coordinates θ^i, γ
  indices i j over θ
  indices a b over θ, γ
  scalar f, h
  vector X^i := 0, X^γ := f

  theorem one_block: variation(h ∂_γ f, f) = -∂_γ h, variation(h ∂_i ∂_γ f, f) = ∂_i ∂_γ h
  theorem assembled: variation(h ∂_a X^a, f) = -∂_γ h
  refute assembled_is_constant: variation(h ∂_a X^a, f) = 0
}

model Oscillator {
  coordinates t, y
  scalar q

  theorem waves: variation(((∂_t q)^2 - (∂_y q)^2 - q^2) / 2, q) = ∂_y ∂_y q - ∂_t ∂_t q - q
  refute heat: variation((∂_t q)^2 / 2, q) = -∂_t q
}
