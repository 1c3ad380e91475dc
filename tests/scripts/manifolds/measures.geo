# A change of measure, which needs the same support at both points.
import exponential_family
import otf

manifold Ratios extends Regular {
  constant α
  scalar φ(x)
  point P, Q
  let affinity(U, V, a) := (E[exp((1 + a)/2 * ((ℓ at V) - (ℓ at U)))] at U)

  theorem unit_mean: E[exp((ℓ at Q) - ℓ)] = 1
  refute unit_second_moment: E[exp(2 (ℓ at Q) - 2 ℓ)] = 1
  theorem importance_sampling: E[φ exp((ℓ at Q) - ℓ)] = (E[φ] at Q)
  theorem duality: affinity(P, Q, α) = affinity(Q, P, -α)
  refute symmetry: affinity(P, Q, α) = affinity(Q, P, α)
}

manifold Tilting extends ExponentialFamily {
  vector V^i

  theorem generating_function: E[exp(V^i F_i)] = exp((ψ at θ = θ + V) - ψ)
  refute reversed: E[exp(V^i F_i)] = exp((ψ at θ = θ - V) - ψ)
}

manifold MovingSupport extends oTF {
  point P

  theorem with_the_end_fixed: E[exp((ℓ at θ = P) - ℓ)] = 1
  refute with_the_end_moved: E[exp((ℓ at P) - ℓ)] = 1
}
