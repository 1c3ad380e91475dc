# A name, a bracket or a contraction changes nothing about a value.
import riemannian

manifold NamesInAChart extends Riemannian {
  coordinates New: y^i
  tensor w_i
  let S := w[New]
  let h := g[New]
  let G := Γ[New]
  theorem raised_in_the_chart: S^i = w[New]^i
  refute not_by_the_first_metric: S^i = g^{ij} S_j
  theorem its_connection: levi_civita(h)_{ij}^k = Γ[New]_{ij}^k
  theorem lowered_in_the_chart: G_{ij,k} = Γ[New]_{ij,k}
  show ∇[G]_i w_j  # error: chart
}

manifold Elsewhere extends Riemannian {
  point P
  theorem indices_first: 2 (g^{ij} at P) (g_{ij} at P) = 2 dim(x)
  show (2 (g at P))^{ij}  # error: which point
}

model PotentialInAContraction {
  coordinates a, b < 0
  indices i over a, b
  vector t := [a, b]
  tensor F_i := [x + 1, x^2]
  density ∝ exp(t^i F_i) for x in (-∞, ∞)
  theorem free_term_counts: ∂_a ψ = E[x]
  refute free_term_is_missed: ∂_a ψ = E[x] + 1
}

manifold PotentialInEveryDimension {
  coordinates θ^i
  constant low, high
  tensor F_i(x), shift_i()
  density ∝ exp(θ^i (F_i + shift_i)) for x in [low, high]
  theorem free_term_counts: ∂_i ψ = E[F_i]
  refute free_term_is_missed: ∂_i ψ = E[F_i] + shift_i
}

model Lists extends Riemannian {
  coordinates u, v
  metric g := diag(2, 3)
  tensor w_i
  connection D^k_{ij} := [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]
  theorem nested_as_written: D^u_{uv} = 2, D^v_{uu} = 5
  refute nested_as_stored: D^v_{uu} = 2
  theorem a_list_takes_the_positions: ([1, 1] + w)_i = (w + [1, 1])_i
  refute a_list_is_lowered: ([1, 1] + w)_u = 2 + w_u
}

manifold InAChart extends Riemannian {
  coordinates New: y^i
  tensor N^i_j
  let shifted := δ + N
  theorem delta_is_in_every_chart: shifted[New]^i_j = δ^i_j + N[New]^i_j
  refute components_are_the_same: shifted[New]^i_j = shifted^i_j
  show inverse(g[New]_{ij})_{kl}  # error: which metric
}

manifold ConstantOrLetter extends Riemannian {
  constant b
  scalar f
  vector X^i
  theorem summed: X^b ∂_b (b f) = b X^i ∂_i f
  theorem an_index_elsewhere: ∂_b (b X^c) - b ∂_b X^c + 0 X_b X^c = 0
  theorem not_in_the_operand: ∂_b (f - f) = 0
  theorem captured: ∂_b (b^2) = 0  # error: constant b
}
