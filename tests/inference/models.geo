# Models for the tests of fitting and simulation.
import jump
import otef
import regular
import two_sided

model Normal extends Regular {
  coordinates λ, ψ > 0
  density = sqrt(ψ/(2π)) exp(-ψ (x - λ)^2 / 2) for x in (-∞, ∞)
}

model GammaMean extends Regular {
  coordinates λ > 0, ψ > 0
  density = (ψ/λ)^ψ x^(ψ - 1) exp(-ψ x / λ) / Gamma(ψ) for x in (0, ∞)
}

model InverseGaussian extends Regular {
  coordinates λ > 0, ψ > 0
  density = sqrt(ψ/(2π x^3)) exp(-ψ (x - λ)^2 / (2 λ^2 x)) for x in (0, ∞)
}

model Laplace extends Regular {
  coordinates λ, ψ > 0
  density = ψ exp(-ψ abs(x - λ)) / 2 for x in (-∞, ∞)
}

model CauchyLocation extends Regular {
  coordinates μ
  density = 1 / (π (1 + (x - μ)^2)) for x in (-∞, ∞)
}

model Gumbel extends Regular {
  coordinates μ, β > 0
  density = exp(-(x - μ)/β - exp(-(x - μ)/β)) / β for x in (-∞, ∞)
}

model Bernoulli extends Regular {
  coordinates 0 < p < 1
  density = p^x (1 - p)^(1 - x) for x in {0, 1}
}

model Poisson extends Regular {
  coordinates λ > 0
  density = λ^x exp(-λ) / factorial(x) for x in {0, 1, ...}
}

model Categorical extends Regular {
  coordinates p > 0, q > 0
  assume third_class: p + q < 1
  density = p^x q^y (1 - p - q)^(1 - x - y) for x in {0, 1}, y in {0, 1, ..., 1 - x}
}

model Quartic extends Regular {
  coordinates a
  density ∝ exp(a x - x^4) for x in (-∞, ∞)
}

model Exponential extends oTEF {
  coordinates θ > 0, γ
  density = θ exp(-θ (x - γ)) for x in [γ, ∞)
}

model SolvedExponential extends oTEF {
  coordinates theta > 0, gamma
  density ∝ exp(-theta x) for x in [gamma, ∞)
  solve both for scalar p > 0: pm_truncation(p) = 0, pm_regular(p, theta) = 0
}

model Pareto extends oTEF {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)
}

model UpperPareto extends Jump {
  coordinates α > 0, b > 1
  density ∝ x^(-α - 1) for x in [1, b]
}

model Cone extends Jump {
  coordinates t
  density = exp(-t) / 3 for x in [-exp(t), 2 exp(t)]
}

model Uniform extends TwoSided {
  coordinates a, b
  assume ordered: a < b
  density ∝ 1 for x in [a, b]
}

# Likelihoods with several peaks, and ranges that are not one interval.
model SquaredEnd extends Jump {
  coordinates γ
  density ∝ exp(-x) for x in [(γ - 5)^2, ∞)
}

model TwoWindows extends Jump {
  coordinates γ
  density ∝ exp(-x) for x in [((γ - 5)^2 - 1)^2, ∞)
}

model Window {
  coordinates m
  density ∝ 1 for x in [m, m + 3]
}

model SquaredMean {
  coordinates m, σ > 0
  density ∝ exp(-(x - m^2)^2 / (2 σ^2)) for x in (-∞, ∞)
}

model CubedMean {
  coordinates m
  density ∝ exp(-(x - m^3 + 300 m)^2 / 2) for x in (-∞, ∞)
}

model PeriodicMean {
  coordinates m
  density ∝ exp(-(x - 20 sin(m))^2 / 2) for x in (-∞, ∞)
}

model Mixture {
  coordinates a, b, 0 < p < 1
  density = p normal_pdf(x - a) + (1 - p) normal_pdf(x - b) for x in (-∞, ∞)
}

model Step {
  coordinates 0 < m < 3
  density = (2 + abs(x - m)/(x - m)) / (9 - 2 m) for x in [0, 3]
}

model LaplaceLocation {
  coordinates m
  density = exp(-2 abs(x - m)) for x in (-∞, ∞)
}

# At x = 0 the first density is 0, and the second is infinite for a < 1.
model LogRatio {
  coordinates b > 0
  density = 2 x log(b/x) / b^2 + x / b^2 for x in (0, b]
}

model Spiked {
  coordinates a > 0
  density = (1 + a x^(a - 1)) / 2 for x in (0, 1]
}

# The closed form of this mass cancels on each side of m = 0.
model TwoKinks {
  coordinates m
  density ∝ exp(-abs(x - m) - abs(x + m)) for x in (-∞, ∞)
}

model InfiniteAtEnd {
  coordinates b > 0
  density ∝ 1/sqrt(b - x) for x in [0, b)
}
