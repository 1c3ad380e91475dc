# Models and manifolds under the library's parents, spelt as the library does not spell them.
import conditional
import otef
import posterior

# No helper of the library captures a script's own names.
model ObservationZ extends Regular {
  coordinates λ > 0
  density ∝ exp(-λ z) for z in (0, ∞)
  let mean_z := E[z]
  theorem slope: ∂_z ℓ = -λ, mean_z = 1/λ
  refute no_slope: ∂_z ℓ = 0
}

manifold OwnHelpers extends oTFPosterior {
  scalar p > 0, s, excess, moved
  tensor stride^i := 0
  constant ε
  theorem unchanged: c mean(t posterior_term(p, 2)) = mm_truncation(p), mean(t^2, t) = 2
}

model OwnNames extends Dispersion {
  coordinates mu, tau > 0
  density propto exp(-tau (y - mu)^2) for y in (-inf, inf)
  constant t, u, ε
  theorem priors: pml propto tau^(-1/2), mpml propto 1/tau, asymptotic_mpml propto mpml
}

model KnownSize extends Dispersion {
  constant n := 5
  coordinates m > 0, k > 0
  density ∝ t^(k - 1) exp(-k t/m) for t in (0, ∞)
  theorem prior: pml ∝ Gamma(5 k) exp(5 k) (5 k)^(-5 k)
}

# Under a flat prior the posterior mean of p is (n p + 1)/(n + 2).
model BernoulliPosterior extends RegularPosterior {
  coordinates 0 < p < 1
  density = p^k (1 - p)^(1 - k) for k in {0, 1}
  theorem exact_mean: mean(u^p posterior_term(1, 1)) = 1 - 2 p, mean(u^p posterior_term(1, 3)) = -2 (1 - 2 p)
}

model OneLognormalStratum extends Strata {
  coordinates λ, ψ > 0
  density ∝ exp(-ψ (log(x) - λ)^2 / 2) / x for x in (0, ∞)
  theorem prior: mpml ∝ 1/ψ
}

model GumbelMedian extends LocationScale {
  coordinates μ, β > 0
  density = exp(-(x - μ)/β - exp(-(x - μ)/β)) / β for x in (-∞, ∞)
  theorem prior: mpml ∝ 1/β
  show asymptotic_mpml  # error: asymptotic_mpml
}

model LogarithmOfASubstitution extends Regular {
  coordinates λ > 0
  density ∝ exp(-x/λ) for x in (0, ∞)
  theorem mean: E[(log(λ) at λ = x)] = log(λ) + digamma(1)
  refute at_the_mean: E[(log(λ) at λ = x)] = log(λ)
}

# A family that does not fit gets no prior.
model SkewedIsNotOrthogonal extends LocationScale, Orthogonal {
  coordinates μ, β > 0
  density = exp(-(x - μ)/β - exp(-(x - μ)/β)) / β for x in (-∞, ∞)  # error: orthogonal
}

model ShapeIsNoScale extends LocationScale {
  coordinates μ, ν > 0
  density ∝ (1 + (x - μ)^2)^(-1 - ν) for x in (-∞, ∞)  # error: scale_parameter
}

model VarianceIsNoPrecision extends Dispersion {
  coordinates λ, v > 0
  density ∝ exp(-(x - λ)^2 / (2 v)) for x in (-∞, ∞)  # error: precision_parameter
}

model WholeStratum extends Strata {
  coordinates λ, ψ > 0
  density ∝ exp(-ψ ((x - λ)^2 + (y - λ)^2) / 2) for x, y in (-∞, ∞)  # error: one_observation_each
}

model Proportion extends CountSample {
  coordinates 0 < λ < 1, 0 < ψ < 1
  density ∝ binomial(2, x) (λ/(1 - λ))^x (ψ/(1 - ψ))^y for x in {0, 1, 2}, y in {0, 1}  # error: whole_statistic
}

model WrongProfile extends CanonicalCounts {
  coordinates ξ, ψ
  scalar profile := -ψ
  density ∝ exp(ξ (x + y) + ψ x) for x, y in {0, 1}  # error: likelihood_equation
}

model MatchedPair extends CanonicalCounts {
  coordinates ξ, ψ
  density ∝ exp(ξ (x + y) + ψ x) for x, y in {0, 1}
  scalar profile := -ψ/2
  theorem prior: observed = 1, pml = (1 + exp(ψ/2))^2 / (1 + exp(ψ))
}

# The location-power kernel with its printed sign, and (63) with its printed index.
model PrintedKernel {
  coordinates λ, ψ > 0
  density ∝ exp(ψ abs(x - λ)^(3/2)) for x in (-∞, ∞)  # error: diverges
}

manifold PrintedIndex extends oTEF {
  scalar f
  theorem printed: ∂[Dual]^i f = g^{ij} ∂_i f  # error: indices
}
