# Charts that depend on a constant or on a point, and charts with a lower index.
import exponential_family
import riemannian

manifold Moving extends Riemannian {
  vector X^i
  constant ε
  point P
  coordinates Flow: z^i := x^i + ε X^i
  coordinates Centred: w^i := x^i - P^i
  scalar h(z), k(w)

  theorem function_moves_with_the_constant: ∂_ε h = X^i ∂[Flow]_i h
  refute function_ignores_the_constant: ∂_ε h = 0
  theorem flow_of_the_metric: coefficient(g[Flow]_{ij}, ε, 1) = -g_{kj} ∂_i X^k - g_{ik} ∂_j X^k
  theorem flow_of_the_volume: coefficient(jacobian(Flow), ε, 1) = ∂_i X^i
  theorem function_moves_with_the_point: ∂[P]_i k = -∂_i k
  theorem centre_is_fixed: ∂[P]_i (k at P) = 0
  refute function_is_its_central_value: (k at P) = k
}

manifold LowerIndex extends ExponentialFamily {
  vector X^i
  tensor N^i_j
  connection D
  tensor w_i
  let by_formula_{ij} := ∇[D]_i w_j
  tensor by_law_{ij} := ∇[D]_i w_j
  let divergence(V) := ∂_i V^i

  theorem vector: X[Dual]_i = g_{ij} X^j, X[Dual]^i = X^i
  theorem mixed_tensor: N[Dual]_i^j = g_{ik} N^k_l g^{lj}
  theorem mixture_connection_vanishes: alpha_connection[Dual](-1)^{ij}_k = 0
  refute exponential_connection_vanishes: alpha_connection[Dual](1)^{ij}_k = 0
  theorem covariant_derivative_is_a_tensor: by_formula[Dual]^{ij} = by_law[Dual]^{ij}
  theorem argument_in_the_chart: divergence[Dual](X[Dual]) = ∂[Dual]^i X[Dual]_i
  refute argument_is_transformed_unasked: divergence[Dual](X) = divergence[Dual](X[Dual])
}
