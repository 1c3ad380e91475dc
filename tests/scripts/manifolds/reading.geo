# Spellings and charts that are easily misread.
import otef

model SpeltOut extends Riemannian {
  coordinates lambda > 0, mean, delta, t
  metric g := diag(1, lambda^2, 1, 1)

  theorem a_word_is_one_index: ∂_lambda lambda = \partial_\lambda λ = ∂_mean mean = partial_delta delta = 1
  refute and_picks_that_coordinate: ∂_lambda mean = 1
}

manifold Exponents extends Riemannian {
  scalar f

  theorem a_call_keeps_its_brackets: det(f g) = f^dim(x) det(g), 2^-log(4) 2^log(4) = 1
  refute sign_of_the_factor: det(f g) = abs(f)^dim(x) det(g)
  theorem factorial: 3! = 6
  theorem unequal: 1 != 1  # error: refute
}

manifold Elsewhere extends Riemannian {
  scalar f
  constant e
  vector X^i
  point P

  theorem shift_with_indices: (f at x^i = x^i + e X^i) = (f at x = x + e X)
  refute shift_reversed: (f at x^i = x^i + e X^i) = (f at x = x - e X)
  theorem metric_there: (X_i at P) = (g at P)_{ij} (X at P)^j
  show (g at P)^{ij}  # error: ambiguous
  show (f at x_i = 0)  # error: value
  show 2e-1  # error: ambiguous
}

manifold Swapped extends oTEF {
  theorem inside_the_brackets: (g[Dual]^{ij}) = g^{ij}
  show (g[Dual])^{ij}  # error: ambiguous
  show inverse(g[Dual])_{ij}  # error: ambiguous
}

manifold Mixing {
  coordinates θ^i, γ
  indices i j over θ
  indices a b over θ, γ
  metric g_{ab}
  connection D
  tensor w_i
  vector X^i
  scalar f
  coordinates New: y^i, z
  let along := lie(X, f)

  theorem a_vector_gains_components: along[New] = along, X[New]^z = X^i ∂_i z
  refute so_its_block_is_not_enough: X[New]^i ∂[New]_i f = along
  theorem a_covector_too: w[New]^i = ∂_a y^i w^a
  show lie(X[New], f)  # error: New
  show ∇[D[New]]_a X[New]^a  # error: New
}
