# Quadrature and summation against known means.

model HeavyTail {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)
  theorem only_where_it_converges: abs(E[x]) = α k / (α - 1)
  theorem moving_end: ∂_k ∂_α E[log(x)] = 0, ∂_k E[log(x)] = 1/k
  refute fixed_end: ∂_k E[log(x)] = 0
  theorem observation_is_in_the_support: abs(x - k) + 0 ℓ = x - k
}

model Singular {
  coordinates a > 0, b > 0
  density ∝ x^(a - 1) (1 - x)^(b - 1) for x in (0, 1)
  theorem both_ends: E[log(1 - x)] = digamma(b) - digamma(a + b)
  refute swapped: E[log(1 - x)] = digamma(a) - digamma(a + b)
}

model Kink {
  coordinates μ, s > 0
  density ∝ exp(-abs(x - μ) / s) for x in (-∞, ∞)
  theorem information: E[(∂_μ ℓ)^2] = 1/s^2, ∂_μ ∂_μ E[x^2] = 2
  refute bartlett: E[(∂_μ ℓ)^2] = -E[∂_μ ∂_μ ℓ]
}

model Mixture {
  coordinates 0 < p < 1
  density ∝ p exp(-x^2) + (1 - p) exp(-(x - 1000)^2) for x in (-∞, ∞)
  theorem far_component: E[x] = 1000 (1 - p)
  refute near_component: E[x] = 0
}

model Gumbel {
  coordinates μ
  density = exp(μ - x - exp(μ - x)) for x in (-∞, ∞)
  theorem variance: E[(x - E[x])^2] = π^2/6
  refute unit_variance: E[(x - E[x])^2] = 1
}

model Poisson {
  coordinates λ > 0
  density = λ^x exp(-λ) / factorial(x) for x in {0, 1, ...}
  theorem information: E[(∂_λ ℓ)^2] = 1/λ
  theorem only_where_it_converges: abs(E[factorial(x)]) = exp(-λ) / (1 - λ)
  refute second_moment: E[x^2] = λ^2
}

model Bernoulli {
  coordinates 0 < p < 1
  density = p^x (1 - p)^(1 - x) for x in {0, 1}
  theorem information: E[(∂_p ℓ)^2] = 1/(p (1 - p))
  refute skewless: E[(x - p)^3] = 0
}

model Bivariate {
  coordinates -1 < ρ < 1
  density ∝ exp(-(x^2 - 2 ρ x y + y^2) / (2 (1 - ρ^2))) for x in (-∞, ∞), y in (-∞, ∞)
  theorem correlation: E[x y] = ρ
  refute independent: E[x y] = 0
}

model Ordered {
  coordinates λ > 0
  density ∝ exp(-λ y) for x in (0, ∞), y in (x, ∞)
  theorem later: E[y] = 2/λ
  refute same: E[y] = E[x]
}

manifold Unbounded {
  coordinates θ^i
  indices i j over θ
  scalar q(x, θ) > 0
  density ∝ q for x in (0, ∞)
  theorem bartlett: E[∂_i ℓ ∂_j ℓ] = -E[∂_i ∂_j ℓ]
  refute entropy_is_constant: ∂_i E[ℓ] = 0
}

model Trinomial {
  coordinates a > 0, b > 0
  density ∝ a^x b^y / (factorial(x) factorial(y) factorial(3 - x - y)) for x in {0, 1, ..., 3}, y in {0, 1, ..., 3 - x}
  theorem first_count: E[x] = 3 a / (1 + a + b)
  refute uncorrelated: E[x y] = E[x] E[y]
}
