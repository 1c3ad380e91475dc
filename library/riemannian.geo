# Metrics, connections and curvature, in any dimension and signature.
#
# Definitions: Γ, Riem, Ric and R of the metric g; curvature, ricci, scalar_curvature, torsion
#   and dual of any connection.
# Results: the symmetries of Riem, Bianchi's identities, and the duality of curvatures.
# Conventions: ∇_i ∂_j = D_{ij}^k ∂_k. The unit sphere has R = 2.

# A manifold with a metric of any signature.
manifold Riemannian {
  coordinates x^i
  indices a b c d e f i j k l m n over x
  metric g_{ij}

  # The curvature of the connection D.
  tensor curvature(D)_{ijk}^l := ∂_i D_{jk}^l - ∂_j D_{ik}^l + D_{im}^l D_{jk}^m - D_{jm}^l D_{ik}^m
  # Its Ricci tensor, which need not be symmetric.
  tensor ricci(D)_{jk} := curvature(D)_{ijk}^i
  # Its scalar curvature.
  scalar scalar_curvature(D) := g^{jk} ricci(D)_{jk}
  # Its torsion.
  tensor torsion(D)_{ij}^k := D_{ij}^k - D_{ji}^k
  # The connection dual to D with respect to g.
  connection dual(D)_{kj,i} := ∂_k g_{ij} - D_{ki,j}

  # The Levi-Civita connection.
  connection Γ := levi_civita(g)
  # Riemann's tensor.
  tensor Riem := curvature(Γ)
  # Ricci's tensor.
  tensor Ric := ricci(Γ)
  # The scalar curvature.
  scalar R := scalar_curvature(Γ)

  theorem christoffel_symbols: Γ_{ij,k} = 1/2 (∂_i g_{jk} + ∂_j g_{ik} - ∂_k g_{ij})
  theorem metric_is_parallel: ∇_k g_{ij} = 0
  theorem levi_civita_is_self_dual: dual(Γ)_{ij}^k = Γ_{ij}^k
  theorem pair_symmetry: Riem_{ijkl} = -Riem_{jikl} = Riem_{klij}
  refute middle_symmetry: Riem_{ijkl} = Riem_{ikjl}
  theorem first_bianchi: Riem_{ijk}^l + Riem_{jki}^l + Riem_{kij}^l = 0
  theorem second_bianchi: ∇_m Riem_{ijk}^l + ∇_i Riem_{jmk}^l + ∇_j Riem_{mik}^l = 0
  theorem contracted_bianchi: ∇^i Ric_{ij} = 1/2 ∂_j R
  refute ricci_is_divergence_free: ∇^i Ric_{ij} = 0

  theorem duality_is_an_involution for connection D: dual(dual(D))_{ij}^k = D_{ij}^k
  theorem dual_curvature for connection D: curvature(D)_{ijkl} = -curvature(dual(D))_{ijlk}
  refute every_curvature_is_skew for connection D: curvature(D)_{ijkl} = -curvature(D)_{ijlk}
}
