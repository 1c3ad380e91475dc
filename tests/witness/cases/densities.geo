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

model DoubleWell {
  coordinates a > 1
  density ∝ exp(-a (x (x - 12))^2) for x in (-∞, ∞)
  theorem both_wells: E[x] = 6
  refute one_well: E[x] = 0
}

model FarCounts {
  coordinates 0 < p < 1
  density ∝ (p exp(-2) 2^x + (1 - p) exp(-280) 280^x) / factorial(x) for x in {0, 1, ...}
  theorem far_component: E[x] = 2 p + 280 (1 - p)
}

model Roots {
  coordinates μ
  density ∝ exp(-x^2) for x in (-∞, ∞)
  # Twice the density of x³ + x, whose zero no formula here gives.
  theorem moving_root: (∂_μ ∂_μ E[abs(x^3 + x - μ)] at μ = 0) = 2/sqrt(π)
  refute fixed_root: ∂_μ ∂_μ E[abs(x^3 + x - μ)] = 0
}

model Oblique {
  coordinates v, s > 0
  density ∝ exp(-(x^2 + y^2 + z^2) / (2 s)) for x, y, z in (-∞, ∞)
  theorem law_of_the_sum: ∂_v ∂_v E[abs(x + y + z - v)] = 2 exp(-v^2 / (6 s)) / sqrt(6 π s)
  refute law_of_one: ∂_v ∂_v E[abs(x + y + z - v)] = 2 exp(-v^2 / (2 s)) / sqrt(2 π s)
}

# The factor exp(x) exp(-x) hides that an integrand is a polynomial, so the right sides are by quadrature.
model KnownMoments {
  coordinates a > 3, b > 0, γ
  density ∝ (x - γ)^(a - 1) exp(-b (x - γ)^2) for x in (γ, ∞)
  let f := x^3 log(x - γ)^2 + 1/(x - γ)
  theorem against_quadrature: E[f] = E[f exp(x) exp(-x)], ∂_a ∂_γ E[f] = ∂_a ∂_γ E[f exp(x) exp(-x)]
  refute without_the_reciprocal: E[f] = E[x^3 log(x - γ)^2]
}

model Reflected {
  coordinates a > 3, b > 0
  density ∝ (-x)^(-a - 1) exp(b/x) for x in (-∞, 0)
  theorem inverse_gamma: E[x] = -b/(a - 1), E[log(-x)] = log(b) - digamma(a), ψ = lgamma(a) - a log(b)
  refute gamma: E[x] = -a/b
}

model Sample {
  coordinates μ, λ > 0, -1 < ρ < 1, w > 0
  density ∝ exp(-(x - μ)^2 - y^2 + 2 ρ (x - μ) y - λ z) for x, y in (-∞, ∞), z in (0, ∞), t in (0, w)
  theorem moments: E[x y z t] = ρ w / (4 λ (1 - ρ^2)), E[∂_ρ ℓ ∂_λ ℓ] = 0
  theorem mass: (exp(ℓ) at x = μ, y = 0, z = 0, t = 0) = λ sqrt(1 - ρ^2) / (π w)
  refute uncorrelated: E[x y z t] = 0
}

manifold Modulus {
  coordinates θ^i
  scalar q(x, θ) > 0, φ(x, θ)
  density ∝ q for x in (0, 1)
  theorem triangle: E[abs(φ)] + 1/1000 >= abs(E[φ])
  refute one_sign: E[abs(φ)] = abs(E[φ])
}

# At μ = 0 each kink lies on the cut that the peak of the density makes.
model KinkOnACut {
  coordinates μ
  constant ε
  density ∝ exp(-(x - μ)^2) for x in (-∞, ∞)
  theorem rebound: (∂_μ ∂_μ E[(abs(x) at x = x - 2 μ)] at μ = 0) = 2/sqrt(π)
  theorem expanded: (∂_μ E[coefficient(abs(x - 2 μ + ε), ε, 1)] at μ = 0) = -2/sqrt(π)
}

model WellsInThePlane {
  coordinates a > 1
  density ∝ exp(-a (x (x - 12))^2 - (y - x)^2) for x, y in (-∞, ∞)
  theorem both_wells: E[y] = 6
}

model WellsOnALattice {
  coordinates a > 1
  density ∝ exp(-a (x (x - 300))^2) for x in {0, 1, ...}
  theorem both_wells: E[x] > 100
}

model AlgebraicWells {
  coordinates a > 1
  density ∝ 1/(1 + a (x (x - 1000))^2)^40 for x in (-∞, ∞)
  theorem both_wells: E[x] = 500
}

# The odd moments vanish for each t, but y has a third moment only if a > 3/2.
model ScaleMixture {
  coordinates a > 0
  density ∝ t^(a - 1/2) exp(-t - t y^2/2) for t in (0, ∞), y in (-∞, ∞)
  theorem only_where_it_exists: E[y^3] + a > 3/2
  refute not_much_further: E[y^3] + a > 5
}
