# Truncated laws, integrals with no closed form, and terms that converge only together.
import otf
import otef
import regular

model Logistic extends oTF {
  coordinates μ, γ
  density ∝ exp(μ - x) / (1 + exp(μ - x))^2 for x in [γ, ∞)
  theorem jump: c = 1/(1 + exp(μ - γ))
  theorem metric: g_{μμ} = 1/(3 (1 + exp(γ - μ))^2)
  refute near_miss: g_{μμ} = 1/3
}

model Gumbel extends oTF {
  coordinates μ, γ
  density ∝ exp(x - μ - exp(x - μ)) for x in [γ, ∞)
  theorem jump: c = exp(γ - μ), g_{μμ} = 1
}

model Cauchy extends oTF {
  coordinates μ, γ
  density ∝ 1/(1 + (x - μ)^2) for x in [γ, ∞)
  theorem jump: c = 1/((1 + (γ - μ)^2) (π/2 - atan(γ - μ)))
  theorem shortcut: A11_μ = ∂_μ c, g_{μμ} = -E[∂_μ ∂_μ ℓ]
}

model Laplace extends oTF {
  coordinates μ, γ
  density ∝ exp(-abs(x - μ)) for x in [γ, ∞)
  assume below_the_kink: γ < μ
  theorem jump: c = exp(γ - μ)/(2 - exp(γ - μ))
}

model LaplaceOnEitherSide extends oTF {
  coordinates r > 0, γ
  density ∝ exp(-r abs(x)) for x in [γ, ∞)
  refute memoryless: c = r
  theorem memoryless_beyond_the_kink: (c at γ = 1) = r
  theorem before_the_kink: (c at γ = -1) = r/(2 exp(r) - 1)
}

model GammaOfKnownShape extends oTEF {
  constant k > 0
  coordinates λ > 0, γ > 0
  density = λ^k x^(k - 1) exp(-λ x) / gamma_upper(k, λ γ) for x in [γ, ∞)
  theorem mean: E[x] = gamma_upper(k + 1, λ γ) / (λ gamma_upper(k, λ γ))
}

model Beta extends oTEF {
  coordinates p > 0, q > 0, 0 < γ < 1
  density ∝ x^(p - 1) (1 - x)^(q - 1) for x in [γ, 1)
  theorem mean: E[x] = (p + γ (1 - γ) c)/(p + q)
  theorem priors: pm_truncation(evol(1/2, 0)) = 0
}

model Quartic extends oTEF {
  coordinates a, b > 0, γ
  density ∝ exp(a x - b x^4) for x in [γ, ∞)
  theorem by_parts: E[4 b x^3 - a] = c
  refute boundary_term_vanishes: E[4 b x^3 - a] = 0
  theorem derivative_of_a_mean: ∂_a E[x] = E[x^2] - E[x]^2, ∂_γ E[x] = c (E[x] - γ)
  theorem substitution: (∂_a (E[x] at a = 2a) at a = 1) = (2 g_{aa} at a = 2)
}

model MassIsNotBasic extends oTEF {
  coordinates a, γ
  density ∝ (1 + x^2) exp(a x - x^4) for x in [γ, ∞)
  theorem centred: E[∂_a ℓ] = 0, g_{aa} = -E[∂_a ∂_a ℓ]
}

model VonMises extends Regular {
  coordinates μ, κ > 0
  density ∝ exp(κ cos(x - μ)) for x in (-π, π)
  theorem metric: g_{μκ} = 0, g_{μμ} = κ besseli(1, κ)/besseli(0, κ)
  refute near_miss: g_{μμ} = κ
}

model Mixture extends Regular {
  coordinates 0 < w < 1, m
  density = w normal_pdf(x) + (1 - w) normal_pdf(x - m) for x in (-∞, ∞)
  theorem information: g_{ij} = -E[∂_i ∂_j ℓ], E[x] = (1 - w) m
}

model SkewNormal extends Regular {
  coordinates ξ, a
  density = 2 normal_pdf(x - ξ) normal_cdf(a (x - ξ)) for x in (-∞, ∞)
  theorem information: g_{ij} = -E[∂_i ∂_j ℓ]
}

model LogLaplace extends Regular {
  coordinates m, s > 0
  density = exp(-abs(log(x) - m)/s) / (2 s x) for x in (0, ∞)
  theorem metric: g_{mm} = g_{ss} = 1/s^2
}

model NegativeBinomialOfUnknownSize extends Regular {
  coordinates r > 0, 0 < p < 1
  density = binomial(x + r - 1, x) p^r (1 - p)^x for x in {0, 1, ...}
  theorem metric: g_{rp} = -1/p, g_{rr} = trigamma(r) - E[trigamma(x + r)]
  refute near_miss: g_{rp} = 1/p
}

model NormalisedByAnIncompleteGamma extends oTEF {
  coordinates k > 0, λ > 0, γ > 0
  density = λ^k x^(k - 1) exp(-λ x) / gamma_upper(k, λ γ) for x in [γ, ∞)
  theorem priors: pm_truncation(evol(1/2, 0)) = 0
}

model InverseGaussian extends oTF {
  coordinates μ > 0, γ > 0
  density ∝ exp(-(x - μ)^2 / (2 μ^2 x)) / sqrt(x^3) for x in [γ, ∞)
  let tail := normal_cdf((1 - γ/μ)/sqrt(γ)) - exp(2/μ) normal_cdf(-(1 + γ/μ)/sqrt(γ))
  theorem jump: c = exp(-(γ - μ)^2 / (2 μ^2 γ)) / (sqrt(2π γ^3) tail)
}

model GumbelOfMaxima extends oTF {
  coordinates μ, γ
  density = exp(μ - x - exp(μ - x)) / (1 - exp(-exp(μ - γ))) for x in [γ, ∞)
  theorem jump: c = exp(μ - γ) / (exp(exp(μ - γ)) - 1)
}

model TwoObservations extends Regular {
  coordinates p > 0
  density ∝ exp(-p x^4 - y^4 - x^2 y^2) for x in (-∞, ∞), y in (-∞, ∞)
  theorem information: g_{pp} = -E[∂_p ∂_p ℓ]
}

model ConwayMaxwell extends Regular {
  coordinates λ > 0, ν > 0
  density ∝ λ^x / factorial(x)^ν for x in {0, 1, ...}
  theorem metric: g_{λλ} = (E[x^2] - E[x]^2)/λ^2
}

model TogetherOnly extends Regular {
  coordinates 0 < p < 1, q > 0
  density ∝ x^(p - 1) (1 - x)^(q - 1) for x in (0, 1)
  theorem removable: E[(1 - (1 - x)^2)/x] = 2 - p/(p + q)
  theorem logarithm: E[log(1 - x)/x] = ∂_q (Beta(p - 1, q))/Beta(p, q)
}

model HeavyTail extends oTEF {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)
  theorem where_the_mean_exists: abs(E[x]) = E[x]
  refute no_further_condition: abs(α - 2) E[x] = (α - 2) E[x]
}
