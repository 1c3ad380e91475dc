# What was simplified within the domain is not moved out of it.
import otf

manifold Ranges {
  coordinates t, z^i
  constant a, b > a, c
  scalar f > c, h > t, k(z) > t
  random u ~ normal(1), s ~ exponential(1)

  theorem within_another_range: (abs(b - a) at a = b - 1) = 1
  theorem past_another_range: (abs(b - a) at a = b + 1) = -1  # error: bound
  theorem past_a_field: (abs(f - c) at c = f + 1) = -1  # error: bound
  theorem with_the_field: (abs(h - t) at t = 3) = (h at t = 3) - 3
  theorem without_the_field: (abs(k - t) at t = k + 1) = -1  # error: bound
  theorem end_of_a_law: (s^2 + 1 at s = 0) = 1
  theorem past_a_law: (abs(s) at s = -1) = -1  # error: bound
}

manifold Support {
  coordinates θ^i, γ1, γ2
  scalar q(θ, x) > 0
  density ∝ q for x in [γ1, γ2]

  theorem wide: (abs(γ2 - γ1) at γ1 = γ2 - 1) = 1
  theorem reversed: (abs(γ2 - γ1) at γ1 = γ2 + 1) = -1  # error: bound
}

manifold Rule {
  coordinates t, z^i
  scalar f
  assume positive: t > 0
  assume size: f = abs(t)

  theorem inside: (f at t = 2) = 2
  refute elsewhere: (f at t = 2) = 3
}

manifold Truncated extends oTF {
  theorem wider: E[ℓ - (ℓ at γ = γ - 1)] = (ψ at γ = γ - 1) - ψ
  theorem below_the_end: (ℓ at x = γ - 1) = (log_q at x = γ - 1) - ψ  # error: bound
}
