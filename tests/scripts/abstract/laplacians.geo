# Each shorter way to a second derivative against the long one, which a third factor forces.
manifold Laplacians {
  coordinates x^i
  indices i j k l m n over x
  metric g_{ij}
  constant α
  scalar f, h
  vector X^i
  tensor S_{ij} symmetric
  tensor F_{ij} antisymmetric
  tensor T_{ijk} symmetric
  let short(u) := g^{ij} ∂_i ∂_j u
  let long(u) := g^{ik} δ^j_k ∂_i ∂_j u
  let gap(u) := short(u) - long(u)

  theorem products: gap(α f h^2 + exp(f) + log(det(g)) + α X^i X_i) = 0
  theorem twins: gap(T_{ijk} X^i X^j X^k + T_{ijk} T^{ijk}) = 0
  theorem cycles: gap(S_{ij} S^{jk} S_k{}^i + F_{ij} F^{jk} F_{kl} F^{li} + F_{ij} F^{ij}) = 0
  theorem tetrahedron: gap(T^{ijk} T_{il}{}^m T_{jm}{}^n T_{kn}{}^l) = 0
  theorem repeated: short(short(short(f))) = long(long(long(f)))
  theorem covariant: ∇^i ∇_i (X^j X_j) = ∇_i ∇^i (X^j X_j) = 1/2 * (2 g^{ij} ∇_i ∇_j (X^k X_k))
  refute no_cross_term: short(S_{ij} X^i X^j) = X^i X^j g^{kl} ∂_k ∂_l S_{ij} + 2 S_{ij} X^i g^{kl} ∂_k ∂_l X^j
}

manifold HessianLaplacians {
  coordinates x^i, t
  indices i j k over x
  indices a b c over x, t
  scalar ψ
  metric g_{ab} := ∂_a ∂_b ψ
  let short(u) := inverse(g_{ij}) ∂_i ∂_j u
  let long(u) := inverse(g_{ik}) δ^j_k ∂_i ∂_j u

  theorem repeated: short(short(short(log(det(g_{ij}))))) = long(long(long(log(det(g_{ij})))))
  theorem by_blocks: ∇^a ∇_a exp(ψ) = ∇_a ∇^a exp(ψ)
}
