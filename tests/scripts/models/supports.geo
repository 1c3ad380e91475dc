# What holds on a support, at a free observation, and at other values of the symbols.

model ZeroTruncatedNegativeBinomial {
  coordinates 0 < p < 1, r > 0
  density ∝ Gamma(x + r)/factorial(x) * p^x for x in {1, 2, ...}
  theorem mean_score: E[∂_r ℓ] = 0
  theorem mean_digamma: E[digamma(x + r)] = digamma(r) - log(1 - p)/(1 - (1 - p)^r)
  refute lost_term: E[digamma(x + r)] = -log(1 - p)/(1 - (1 - p)^r)
}

model Stretch {
  constant m, n > m
  coordinates 0 < p < 1
  density ∝ p^x for x in {m, m + 1, ..., n}
  theorem two_points: (E[x] at m = 0, n = 1) = p/(1 + p)
  show E[x] at m = 0, n = 3/2, p = 1/2  # error: whole
}

model AssumedObservation {
  coordinates t
  density ∝ exp(-(x - t)^2/2) for x in (-∞, ∞)
  random u ~ normal(1)
  assume right: x > 0, u > 0
  theorem where_free: abs(x) + abs(u) = x + u
  theorem beside_a_mean: abs(u) mean(abs(u)) = u sqrt(2/π)
  refute inside_an_expectation: E[abs(x)] = E[x]
  refute inside_a_mean: mean(abs(u)) = 0
}

model Shifted {
  coordinates t
  point P
  density ∝ exp(-x) for x in [t, ∞)
  let divergence := E[ℓ - (ℓ at P)]
  theorem wider: E[(ℓ at t = t - 1)] = E[ℓ] - 1
  theorem where_finite: divergence = abs(t - (t at P))
  theorem any_other_function: (x^2 at x = t - 1) = (t - 1)^2
  theorem narrower: E[(ℓ at t = t + 1)] = E[ℓ] + 1  # error: support
  theorem outside: (ℓ at x = t - 1) = 1  # error: support
  show (divergence at P = [t + 1])  # error: negative
}

model MovedLimit {
  coordinates t
  constant c
  scalar f > c
  theorem lower: (abs(f - c) at c = f - 1) = 1
  theorem higher: (abs(f - c) at c = f + 1) = -1  # error: range
}

model Covariances {
  coordinates t, r > 0
  indices i j over t, r
  tensor skew^{ij} := [[1, 1], [0, 1]]
  tensor indefinite^{ij} := diag(-r^2, 1)
  random u^i ~ normal(skew^{ij})
  random v^i ~ normal(indefinite^{ij})
  show mean(u^t u^r, u)  # error: symmetric
  show mean(v^t v^t, v)  # error: variance
}

model Bernoulli {
  coordinates 0 < p < 1
  constant k > 0
  density = p^x (1 - p)^(1 - x) for x in {0, 1}
  theorem positive_power: E[x^k] = p
  show ℓ at x = 2  # error: support
}

model Counts {
  constant n > 0
  coordinates 0 < p < 1
  density ∝ p^x for x in {0, ..., n}
  refute wave_at_whole_numbers: ∂_n sin(π n) = 0
  assume half: 2 n = 1  # error: contradicts
}

model AssumedFunction {
  coordinates t > 0
  density ∝ exp(-t x) for x in (0, ∞)
  scalar h(x)
  assume positive: h > 0
  theorem on_the_whole_support: E[abs(h)] = E[h]
}

model AssumedBound {
  coordinates t
  density ∝ exp(-(x - t)^2/2) for x in (-∞, ∞)
  scalar h(x)
  assume below: h^2 < x
  refute gives_the_observation_a_sign: E[abs(x)] = E[x]  # hard
}
