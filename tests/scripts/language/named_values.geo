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
