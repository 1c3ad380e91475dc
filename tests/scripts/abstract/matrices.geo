# Inverses and determinants of matrices that are not one arbitrary field.
import riemannian

manifold Conformal extends Riemannian {
  scalar f, s
  metric h_{ij} := exp(2 f) g_{ij}
  connection D := levi_civita(h)

  theorem inverse_scales: h^{ij} = exp(-2 f) g^{ij}
  theorem volume_scales: det(h) = exp(2 dim(x) f) det(g)
  refute volume_scales_once: det(h) = exp(2 f) det(g)
  theorem any_multiple: det(s g_{ij}) = s^(dim(x)) det(g)
  refute sign_is_lost: det(s g_{ij}) = abs(s)^(dim(x)) det(g)
  theorem negative: det(-g_{ij})^2 = det(g)^2
  refute negative_keeps_the_sign: det(-g_{ij}) = det(g)
  theorem curvature_law:
    h^{jk} ricci(D)_{jk}
    = exp(-2 f) (R - 2 (dim(x) - 1) ∇^i ∇_i f - (dim(x) - 1) (dim(x) - 2) ∇^i f ∇_i f)
  refute curvature_only_scales: h^{jk} ricci(D)_{jk} = exp(-2 f) R
}

manifold Products {
  coordinates x^i
  indices i j k l over x
  tensor A_i^j, B_i^j
  tensor F_{ij} antisymmetric

  theorem determinants_multiply: det(A_i^k B_k^j) = det(A) det(B)
  refute determinants_add: det(A_i^j + B_i^j) = det(A) + det(B)
  theorem inverses_reverse: inverse(A_i^k B_k^j) = inverse(B_i^k) inverse(A_k^j)
  refute inverses_keep_their_order: inverse(A_i^k B_k^j) = inverse(A_i^k) inverse(B_k^j)
  theorem sum_meets_its_inverse: inverse(A_i^k + B_i^k) (A_k^j + B_k^j) = δ_i^j
  theorem resolvent:
    inverse(A_i^j) - inverse(A_i^j + B_i^j) = inverse(A_i^k) B_k^l inverse(A_l^j + B_l^j)
  refute inverse_is_additive: inverse(A_i^j + B_i^j) = inverse(A_i^j) + inverse(B_i^j)
  theorem symplectic: inverse(F_{ij}) F_{jk} = δ^i_k
  refute symplectic_transposed: inverse(F_{ij}) F_{kj} = δ^i_k
}

manifold Graph extends Riemannian {
  metric h_{ij}
  tensor w_i
  metric g_{ij} := h_{ij} + w_i w_j

  theorem cancels: g^{ij} (h_{jk} + w_j w_k) = δ^i_k
  refute cancels_the_first_term: g^{ij} h_{jk} = δ^i_k
  theorem is_parallel: ∇_k g_{ij} = 0
  theorem pairs: Riem_{ijkl} = Riem_{klij}
  theorem sherman_morrison: g^{ij} = h^{ij} - h^{ik} w_k h^{jl} w_l / (1 + h^{mn} w_m w_n)
  refute sherman_morrison_without_denominator: g^{ij} = h^{ij} - h^{ik} w_k h^{jl} w_l
}

manifold Bordered {
  coordinates θ^i, γ
  indices i j k l over θ
  indices a b c over θ, γ
  metric g_{ab}

  theorem cancels: g^{ab} g_{bc} = δ^a_c
  theorem is_parallel: ∇_c g_{ab} = 0
  theorem cramer: det(g) g^{γγ} = det(g_{ij})
  refute cramer_upside_down: det(g) = g^{γγ} det(g_{ij})
  theorem schur_complement: g^{γγ} (g_{γγ} - g_{γi} inverse(g_{ij}) g_{jγ}) = 1
  refute corner_is_a_reciprocal: g^{γγ} g_{γγ} = 1
}

# The adjugate of a singular matrix need not be zero.
manifold SingularAtTheStart {
  coordinates x^i, t
  indices i j over x
  tensor B_{ij}
  assume singular: (det(B_{ij}) at t = 0) = 0

  theorem squared: (det(B_{ij})^2 at t = 0) = 0
  refute stays_singular: (∂_t det(B_{ij}) at t = 0) = 0  # hard
}
