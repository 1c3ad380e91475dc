# One law in many spellings and charts. The curvature does not depend on either.
import regular

model NormalByVariance extends Regular {
  coordinates m, v > 0
  density = (2π v)^(-1/2) exp(-x^2/(2v) + m x/v - m^2/(2v)) for x in (-∞, ∞)
  theorem curvature: R = -1, g_{vv} = 1/(2 v^2)
  refute near_miss: g_{vv} = 2/v^2
}

model NormalByLogScale extends Regular {
  coordinates m, t
  density ∝ normal_pdf((x - m) exp(-t)) for x in (-∞, ∞)
  theorem curvature: R = -1, g_{tt} = 2
  theorem generating_function: E[exp(x)] = exp(m + exp(2t)/2)
}

model NormalAsAPowerOfTwo extends Regular {
  coordinates a, b > 0
  density ∝ 2^(a x - b x^2) for x in (-∞, ∞)
  theorem curvature: R = -1, E[x] = a/(2b)
}

model LognormalByMedian extends Regular {
  coordinates m > 0, τ > 0
  density ∝ exp(-τ log(x/m)^2 / 2 - log(x)) for x in (0, ∞)
  theorem curvature: R = -1, E[x^2] = m^2 exp(2/τ)
}

model LognormalAsAPower extends Regular {
  coordinates a, b > 0
  density ∝ x^(a - b log(x)) for x in (0, ∞)
  theorem curvature: R = -1
}

model GammaByScale extends Regular {
  coordinates k > 0, s > 0
  density = exp((k - 1) log(x) - x/s - lgamma(k) - k log(s)) for x in (0, ∞)
  theorem curvature: R = (trigamma(k) + k polygamma(2, k)) / (2 (k trigamma(k) - 1)^2)
  theorem moments: E[x log(x)] = k s (digamma(k + 1) + log(s)), E[sqrt(x)] = sqrt(s) Gamma(k + 1/2)/Gamma(k)
  refute near_miss: E[x log(x)] = k s (digamma(k) + log(s))
}

model LogGamma extends Regular {
  coordinates k > 0, λ > 0
  density ∝ exp(k x - λ exp(x)) for x in (-∞, ∞)
  theorem metric: g_{kk} = trigamma(k), E[x] = digamma(k) - log(λ)
}

model ChiSquared extends Regular {
  coordinates ν > 0
  density = x^(ν/2 - 1) exp(-x/2) / (2^(ν/2) Gamma(ν/2)) for x in (0, ∞)
  theorem metric: g_{νν} = trigamma(ν/2)/4, E[x] = ν
}

model Nakagami extends Regular {
  coordinates m > 0, Ω > 0
  density = 2 m^m x^(2m - 1) exp(-m x^2/Ω) / (Gamma(m) Ω^m) for x in (0, ∞)
  theorem metric: g_{mm} = trigamma(m) - 1/m, g_{mΩ} = 0, g_{ΩΩ} = m/Ω^2
}

model NegativeHalfLine extends Regular {
  coordinates k > 0, λ > 0
  density = λ^k (-x)^(k - 1) exp(λ x) / Gamma(k) for x in (-∞, 0)
  theorem metric: g_{kk} = trigamma(k), E[x] = -k/λ
}

model BetaByMean extends Regular {
  coordinates 0 < m < 1, φ > 0
  density ∝ (x/(1 - x))^(m φ) (1 - x)^(φ - 1) / x for x in (0, 1)
  theorem moments: E[x] = m, E[(x - m)^2] = m (1 - m)/(1 + φ)
  theorem metric: g_{mm} = φ^2 (trigamma(m φ) + trigamma(φ - m φ))
}

model BetaOnAnotherInterval extends Regular {
  coordinates p > 0, q > 0
  density ∝ (1 + x)^(p - 1) (1 - x)^(q - 1) for x in (-1, 1)
  theorem metric: g_{pq} = -trigamma(p + q), E[x] = (p - q)/(p + q)
}

model BetaPrime extends Regular {
  coordinates p > 0, q > 0
  density = x^(p - 1) (1 + x)^(-p - q) / Beta(p, q) for x in (0, ∞)
  theorem metric: g_{pq} = -trigamma(p + q), E[x] = p/(q - 1)
}

model Kumaraswamy extends Regular {
  coordinates p > 0, q > 0
  density = p q x^(p - 1) (1 - x^p)^(q - 1) for x in (0, 1)
  theorem metric: g_{qq} = 1/q^2, E[x] = q Beta(1 + 1/p, q)
}

model WeibullByRate extends Regular {
  coordinates k > 0, r > 0
  density = k r x^(k - 1) exp(-r x^k) for x in (0, ∞)
  theorem curvature: R = -12/π^2
}

model WeibullByLogs extends Regular {
  coordinates μ, σ > 0
  density = exp((log(x) - μ)/σ - exp((log(x) - μ)/σ)) / (σ x) for x in (0, ∞)
  theorem curvature: R = -12/π^2
}

model Frechet extends Regular {
  coordinates k > 0, s > 0
  density = (k/s) (x/s)^(-1 - k) exp(-(s/x)^k) for x in (0, ∞)
  theorem curvature: R = -12/π^2, E[x] = s Gamma(1 - 1/k)
}

model LogisticBySech extends Regular {
  coordinates μ, s > 0
  density = sech((x - μ)/(2s))^2 / (4 s) for x in (-∞, ∞)
  theorem curvature: R = -18/(π^2 + 3)
}

model LogLogistic extends Regular {
  coordinates s > 0, β > 0
  density = (β/s) (x/s)^(β - 1) / (1 + (x/s)^β)^2 for x in (0, ∞)
  theorem curvature: R = -18/(π^2 + 3)
}

model HyperbolicSecant extends Regular {
  coordinates μ
  density = 1/(π cosh(x - μ)) for x in (-∞, ∞)
  theorem metric: g_{μμ} = 1/2, E[(x - μ)^2] = π^2/4
}

model StudentWithThreeDegrees extends Regular {
  coordinates μ, σ > 0
  density ∝ 1/(3σ^2 + (x - μ)^2)^2 for x in (-∞, ∞)
  theorem curvature: R = -2, E[(x - μ)^2] = 3σ^2
}

model StudentWithFourDegrees extends Regular {
  coordinates μ, σ > 0
  density = 3/(8σ) * (1 + (x - μ)^2/(4σ^2))^(-5/2) for x in (-∞, ∞)
  theorem curvature: R = -7/4
}

model StudentWithUnknownDegrees extends Regular {
  coordinates σ > 0, ν > 0
  density = Gamma((ν + 1)/2) (1 + x^2/(ν σ^2))^(-(ν + 1)/2) / (Gamma(ν/2) sqrt(ν π) σ) for x in (-∞, ∞)
  theorem metric:
    g_{σν} = -2/(σ (ν + 1) (ν + 3)),
    g_{νν} = (trigamma(ν/2) - trigamma((ν + 1)/2))/4 - (ν + 5)/(2ν (ν + 1) (ν + 3))
}

model CauchyEntropy extends Regular {
  coordinates m, s > 0
  density ∝ 1/(x^2 - 2 m x + m^2 + s^2) for x in (-∞, ∞)
  theorem entropy: -E[ℓ] = log(4 π s)
}

model InverseGaussianInNaturalCoordinates extends Regular {
  coordinates p > 0, q > 0
  density ∝ exp(-p x - q/x) / sqrt(x)^3 for x in (0, ∞)
  theorem curvature: R = -1, E[x] = sqrt(q/p)
}

model LaplaceByRoot extends Regular {
  coordinates μ, r > 0
  density ∝ exp(-r sqrt((μ - x)^2)) for x in (-∞, ∞)
  theorem metric: g_{μμ} = r^2, E[abs(x - μ)] = 1/r
  refute bartlett: E[∂_μ ∂_μ ℓ] = -r^2
}

model ExponentialPower extends Regular {
  constant p > 1
  coordinates μ, s > 0
  density = p exp(-(abs(x - μ)/s)^p) / (2 s Gamma(1/p)) for x in (-∞, ∞)
  theorem metric: g_{ss} = p/s^2, g_{μs} = 0
}

model Gompertz extends Regular {
  coordinates η > 0, b > 0
  density = b η exp(η + b x - η exp(b x)) for x in (0, ∞)
  theorem metric: g_{ηη} = 1/η^2
}

model PoissonByLogMean extends Regular {
  coordinates t
  density ∝ exp(t x - lgamma(x + 1)) for x in {0, 1, ...}
  theorem metric: g_{tt} = exp(t), E[1/(x + 1)] = (1 - exp(-exp(t))) exp(-t)
}

model BinomialByLogOdds extends Regular {
  coordinates t
  density ∝ binomial(7, x) exp(t x) for x in {0, 1, ..., 7}
  theorem metric: g_{tt} = 7 exp(t)/(1 + exp(t))^2
}

model ManyTrials extends Regular {
  coordinates 0 < p < 1
  density = binomial(300, x) p^x (1 - p)^(300 - x) for x in {0, 1, ..., 300}
  theorem metric: g_{pp} = 300/(p (1 - p))
}

model GeometricByMean extends Regular {
  coordinates m > 1
  density = (1 - 1/m)^(x - 1) / m for x in {1, 2, ...}
  theorem metric: E[x] = m, g_{mm} = 1/(m (m - 1))
}

model NegativeBinomialByMean extends Regular {
  constant r > 0
  coordinates m > 0
  density = binomial(x + r - 1, x) (r/(r + m))^r (m/(r + m))^x for x in {0, 1, ...}
  theorem metric: E[x] = m, g_{mm} = r/(m (r + m))
}

model LogarithmicSeries extends Regular {
  coordinates 0 < p < 1
  density ∝ p^x / x for x in {1, 2, ...}
  theorem mean: E[x] = -p/((1 - p) log(1 - p))
}

model Spin extends Regular {
  coordinates h
  density ∝ exp(h x) for x in {-1, 1}
  theorem metric: g_{hh} = 1 - tanh(h)^2
}

model NormalGivenItsPrecision extends Regular {
  coordinates k > 1, μ
  density ∝ x^(k - 1/2) exp(-x - x (y - μ)^2/2) for x in (0, ∞), y in (-∞, ∞)
  theorem metric: g_{μμ} = k, E[(y - μ)^2] = 1/(k - 1)
}

model PoissonGivenItsMean extends Regular {
  coordinates r > 0
  density = r exp(-r x) x^y exp(-x) / factorial(y) for x in (0, ∞), y in {0, 1, ...}
  theorem moments: E[y] = 1/r, E[x y] = 2/r^2
}
