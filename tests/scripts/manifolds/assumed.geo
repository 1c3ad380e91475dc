# Hypotheses that only special geometries meet.
import riemannian

manifold Schur extends Riemannian {
  scalar f
  assume large: dim(x) > 2
  assume einstein: Ric_{ij} = f g_{ij}

  theorem factor_is_constant: ∂_i f = 0
}

manifold SpaceForm extends Riemannian {
  constant κ
  assume uniform: Riem_{ijkl} = κ (g_{jk} g_{il} - g_{ik} g_{jl})

  theorem scalar: R = dim(x) (dim(x) - 1) κ
  refute flat: R = 0
}

manifold AlmostComplex {
  coordinates x^i
  indices i j k over x
  tensor J^i_j
  assume root: J^i_k J^k_j = -δ^i_j

  theorem trace_of_the_square_is_constant: J^i_j ∂_k J^j_i = 0
  refute vanishes: J^i_j = 0
}

manifold Congruence extends Riemannian {
  vector X^i
  assume unit: X^i X_i = 1
  assume geodesic: X^j ∇_j X^i = 0

  theorem raychaudhuri: X^j ∇_j ∇_i X^i = -∇_i X^j ∇_j X^i - Ric_{ij} X^i X^j
  refute vanishes: X^i = 0
}

manifold Even {
  coordinates θ^i, γ
  scalar f
  assume even: f = (f at γ = -γ)

  theorem keeps_its_parity: ∂_γ f = -(∂_γ f at γ = -γ)
  refute is_constant: ∂_γ f = 0
}

manifold ZeroProduct {
  coordinates x^i
  indices i j over x
  vector X^i
  tensor w_i
  assume outer: X^i w_j = 0

  theorem inner: X^i w_i = 0
  refute vector_vanishes: X^i = 0
  refute covector_vanishes: w_i = 0
}
