# ∇, lie and charts against explicit changes of coordinates and explicit flows.
import riemannian

model Polar extends Riemannian {
  constant ε
  coordinates r > 0, 0 < φ < π/2
  metric g := diag(1, r^2)
  coordinates Flat: p := r cos(φ), q := r sin(φ)
  scalar f
  vector X^i
  tensor w_i, B_{i}^{j}
  connection D_{ij}^k

  theorem euclidean: g[Flat]_{pp} = g[Flat]_{qq} = 1, g[Flat]_{pq} = 0, Γ[Flat]_{ij}^k = 0
  theorem derivative: ∂[Flat]_p f = cos(φ) ∂_r f - sin(φ) ∂_φ f / r, jacobian(Flat) = r
  theorem vector: X[Flat]^p = cos(φ) X^r - r sin(φ) X^φ
  theorem covector: w[Flat]_p = cos(φ) w_r - sin(φ) w_φ / r
  theorem laplacian: ∇^i ∇_i f = ∂_r (r ∂_r f) / r + ∂_φ ∂_φ f / r^2
  refute flat_laplacian: ∇^i ∇_i f = ∂_r ∂_r f + ∂_φ ∂_φ f / r^2

  # In flat coordinates, ∇ is ∂.
  tensor slope_{ki}^j := ∇_k B_i^j
  theorem covariant: slope[Flat]_{ki}^j = ∂[Flat]_k B[Flat]_i^j
  tensor plain_{ki}^j := ∂_k B_i^j
  refute partial_is_covariant: plain[Flat]_{ki}^j = ∂[Flat]_k B[Flat]_i^j
  tensor twisted_i^j := ∇[D]_i X^j
  theorem connection_law: twisted[Flat]_i^j = ∂[Flat]_i X[Flat]^j + D[Flat]_{ik}^j X[Flat]^k
  refute connection_slots: twisted[Flat]_i^j = ∂[Flat]_i X[Flat]^j + D[Flat]_{ki}^j X[Flat]^k
}

# A Lie derivative is the first Taylor coefficient of the pull-back along x + ε X.
manifold Flow extends Riemannian {
  constant ε
  vector X^i
  tensor B_{i}^{j}
  connection D_{ij}^k
  let J_i^j := δ_i^j + ε ∂_i X^j
  let K_i^j := δ_i^j - ε ∂_i X^j

  theorem tensor: lie(X, B_i^j) = coefficient(J_i^k K_l^j (B_k^l at x = x + ε X), ε, 1)
  refute tensor_pushed: lie(X, B_i^j) = coefficient(K_i^k J_l^j (B_k^l at x = x + ε X), ε, 1)
  theorem connection:
    lie(X, D_{ij}^k) = coefficient(K_n^k (J_i^l J_j^m (D_{lm}^n at x = x + ε X) + ∂_i J_j^n), ε, 1)
  refute connection_as_a_tensor:
    lie(X, D_{ij}^k) = coefficient(K_n^k J_i^l J_j^m (D_{lm}^n at x = x + ε X), ε, 1)
}
