# The classical continuous families, with their Fisher metrics and scalar curvatures.
#
# Results: every location-scale family is a hyperbolic plane, and so is any family that is one after
#   a change of the observation (lognormal, Weibull). The gamma, beta and Dirichlet have polygamma
#   functions for their metrics. The Laplace has a kink, so one of Bartlett's identities fails for it.
# Conventions: the unit sphere has R = 2, so R is twice the Gaussian curvature of a surface.
#   −digamma(1) is Euler's constant.
# Source: each formula is derived here from its density.
import regular

# Mean μ and deviation σ.
model Normal extends Regular {
  constant α
  coordinates μ, σ > 0
  density = exp(-(x - μ)^2 / (2σ^2)) / (sqrt(2π) σ) for x in (-∞, ∞)

  theorem metric: g_{μμ} = 1/σ^2, g_{μσ} = 0, g_{σσ} = 2/σ^2
  theorem curvature: R = -1, scalar_curvature(alpha_connection(α)) = α^2 - 1
  theorem right_haar_matches: pm_regular(1/σ, μ) = pm_regular(1/σ, σ) = 0
  refute jeffreys_matches: pm_regular(jeffreys, σ) = 0
}

# log x is normal.
model Lognormal extends Regular {
  coordinates μ, σ > 0
  density = exp(-(log(x) - μ)^2 / (2σ^2)) / (sqrt(2π) σ x) for x in (0, ∞)

  theorem mean: E[x] = exp(μ + σ^2/2)
  theorem metric: g_{μμ} = 1/σ^2, g_{μσ} = 0, g_{σσ} = 2/σ^2
  theorem curvature: R = -1
  refute mean_is_the_median: E[x] = exp(μ)
}

# Rate λ.
model Exponential extends Regular {
  coordinates λ > 0
  density = λ exp(-λ x) for x in (0, ∞)

  theorem metric: g_{λλ} = 1/λ^2
  theorem jeffreys_matches: pm_regular(jeffreys, λ) = 0
  refute flat_prior_matches: pm_regular(1, λ) = 0
}

# Shape k and rate λ.
model GammaFamily extends Regular {
  coordinates k > 0, λ > 0
  density = λ^k x^(k - 1) exp(-λ x) / Gamma(k) for x in (0, ∞)

  theorem metric: g_{kk} = trigamma(k), g_{kλ} = -1/λ, g_{λλ} = k/λ^2
  theorem curvature: R = (trigamma(k) + k polygamma(2, k)) / (2 (k trigamma(k) - 1)^2)
  refute shape_and_rate_are_orthogonal: g_{kλ} = 0
}

# 1/x has the gamma law with shape k and rate β.
model InverseGamma extends Regular {
  coordinates k > 0, β > 0
  density = β^k x^(-k - 1) exp(-β/x) / Gamma(k) for x in (0, ∞)

  theorem mean: E[x] = β/(k - 1)                                       # it exists for k > 1
  theorem metric: g_{kk} = trigamma(k), g_{kβ} = -1/β, g_{ββ} = k/β^2
  refute mean_is_reciprocal: E[x] = 1/E[1/x]
}

# Shapes α and β.
model BetaFamily extends Regular {
  coordinates α > 0, β > 0
  density = x^(α - 1) (1 - x)^(β - 1) / Beta(α, β) for x in (0, 1)

  theorem mean: E[x] = α/(α + β)
  theorem metric:
    g_{αα} = trigamma(α) - trigamma(α + β),
    g_{αβ} = -trigamma(α + β),
    g_{ββ} = trigamma(β) - trigamma(α + β)
  theorem e_flat: alpha_connection(1)_{ij,k} = 0
  refute flat: R = 0
}

# Shape k and scale λ.
model Weibull extends Regular {
  coordinates k > 0, λ > 0
  density = (k/λ) (x/λ)^(k - 1) exp(-(x/λ)^k) for x in (0, ∞)

  theorem mean: E[x] = λ Gamma(1 + 1/k)
  theorem metric:
    g_{kk} = (digamma(2)^2 + π^2/6)/k^2, g_{kλ} = -digamma(2)/λ, g_{λλ} = k^2/λ^2
  theorem curvature: R = -12/π^2
  refute shape_and_scale_are_orthogonal: g_{kλ} = 0
}

# Scale σ.
model Rayleigh extends Regular {
  coordinates σ > 0
  density = x exp(-x^2 / (2σ^2)) / σ^2 for x in (0, ∞)

  theorem mean: E[x] = σ sqrt(π/2)
  theorem metric: g_{σσ} = 4/σ^2
  refute metric_is_the_normal_one: g_{σσ} = 2/σ^2
}

# The law of maxima, with location μ and scale β.
model Gumbel extends Regular {
  coordinates μ, β > 0
  density = exp(-(x - μ)/β - exp(-(x - μ)/β)) / β for x in (-∞, ∞)

  theorem mean: E[x] = μ - β digamma(1)
  theorem metric: g_{μμ} = 1/β^2, g_{μβ} = -digamma(2)/β^2, g_{ββ} = (digamma(2)^2 + π^2/6)/β^2
  theorem curvature: R = -12/π^2
  refute symmetric: E[x] = μ
}

# Location μ and scale s.
model Logistic extends Regular {
  coordinates μ, s > 0
  density = exp(-(x - μ)/s) / (s (1 + exp(-(x - μ)/s))^2) for x in (-∞, ∞)

  theorem variance: E[(x - μ)^2] = π^2 s^2/3
  theorem metric: g_{μμ} = 1/(3 s^2), g_{μs} = 0, g_{ss} = (π^2 + 3)/(9 s^2)
  theorem curvature: R = -18/(π^2 + 3)
  refute scale_is_the_deviation: E[(x - μ)^2] = s^2
}

# Location μ and scale s.
model Cauchy extends Regular {
  coordinates μ, s > 0
  density = s / (π (s^2 + (x - μ)^2)) for x in (-∞, ∞)

  theorem metric: g_{μμ} = g_{ss} = 1/(2 s^2), g_{μs} = 0
  theorem curvature: R = -4
  theorem no_skewness: T_{ijk} = 0
  refute curvature_is_the_normal_one: R = -1
}

# Location μ and scale σ, with ν degrees of freedom known.
model Student extends Regular {
  constant ν > 0
  coordinates μ, σ > 0
  density ∝ (1 + (x - μ)^2 / (ν σ^2))^(-(ν + 1)/2) for x in (-∞, ∞)

  theorem variance: E[(x - μ)^2] = σ^2 ν/(ν - 2)                       # it exists for ν > 2
  theorem metric: g_{μμ} = (ν + 1)/((ν + 3) σ^2), g_{μσ} = 0, g_{σσ} = 2ν/((ν + 3) σ^2)
  theorem curvature: R = -(ν + 3)/ν
  refute curvature_is_the_normal_one: R = -1
}

# Location μ and scale b. The density has a kink at μ.
model Laplace extends Regular {
  coordinates μ, b > 0
  density = exp(-abs(x - μ)/b) / (2 b) for x in (-∞, ∞)

  theorem metric: g_{μμ} = g_{bb} = 1/b^2, g_{μb} = 0
  theorem curvature: R = -2
  refute bartlett_identity: E[∂_μ ∂_μ ℓ] = -g_{μμ}
}

# Mean μ and shape λ.
model InverseGaussian extends Regular {
  coordinates μ > 0, λ > 0
  density = sqrt(λ/(2π x^3)) exp(-λ (x - μ)^2 / (2 μ^2 x)) for x in (0, ∞)

  theorem means: E[x] = μ, E[1/x] = 1/μ + 1/λ
  theorem metric: g_{μμ} = λ/μ^3, g_{μλ} = 0, g_{λλ} = 1/(2λ^2)
  theorem curvature: R = -1
  refute mean_is_reciprocal: E[1/x] = 1/μ
}

# Tail index α and scale λ.
model Lomax extends Regular {
  coordinates α > 0, λ > 0
  density = (α/λ) (1 + x/λ)^(-α - 1) for x in (0, ∞)

  theorem mean: E[x] = λ/(α - 1)                                       # it exists for α > 1
  theorem metric: g_{αα} = 1/α^2, g_{αλ} = -1/(λ (α + 1)), g_{λλ} = α/(λ^2 (α + 2))
  refute index_and_scale_are_orthogonal: g_{αλ} = 0
}

# Three shares x, y and 1 − x − y.
model Dirichlet extends Regular {
  coordinates α1 > 0, α2 > 0, α3 > 0
  density ∝ x^(α1 - 1) y^(α2 - 1) (1 - x - y)^(α3 - 1) for x in (0, 1), y in (0, 1 - x)
  let total := α1 + α2 + α3

  theorem means: E[x] = α1/total, E[x y] = α1 α2 / (total (total + 1))
  theorem metric: g_{α1 α1} = trigamma(α1) - trigamma(total), g_{α1 α2} = -trigamma(total)
  refute shares_are_independent: E[x y] = E[x] E[y]
}

# Two means, two deviations and the correlation ρ.
model BivariateNormal extends Regular {
  coordinates μ1, μ2, σ1 > 0, σ2 > 0, -1 < ρ < 1
  density ∝ exp(-((x - μ1)^2/σ1^2 - 2ρ (x - μ1) (y - μ2)/(σ1 σ2) + (y - μ2)^2/σ2^2)
    / (2 (1 - ρ^2))) for x in (-∞, ∞), y in (-∞, ∞)

  theorem covariance: E[(x - μ1) (y - μ2)] = ρ σ1 σ2
  theorem metric: g_{μ1 μ1} = 1/(σ1^2 (1 - ρ^2)), g_{ρρ} = (1 + ρ^2)/(1 - ρ^2)^2
  theorem curvature: R = -9/2
  refute uncorrelated: E[x y] = μ1 μ2
}
