# Means of Φ, cos and sin under a normal law, and masses that are incomplete gamma or beta functions.
import regular
import otef

model Normal extends Regular {
  constant t
  coordinates μ, v > 0
  density ∝ exp(-(x - μ)^2 / (2 v)) for x in (-∞, ∞)

  theorem characteristic_function:
    E[cos(t x)] = cos(t μ) exp(-v t^2/2), E[(x - μ) sin(x)] = v cos(μ) exp(-v/2)
  refute undamped: E[cos(x)] = cos(μ)
  theorem probit: E[normal_cdf(x)] = normal_cdf(μ / sqrt(1 + v))
  refute unattenuated: E[normal_cdf(x)] = normal_cdf(μ)
}

model SkewNormal extends Regular {
  coordinates ξ, ω > 0, α
  density = 2/ω * normal_pdf((x - ξ)/ω) normal_cdf(α (x - ξ)/ω) for x in (-∞, ∞)

  theorem moments: E[x] = ξ + ω α sqrt(2/π) / sqrt(1 + α^2), E[(x - ξ)^2] = ω^2
}

model TruncatedGamma extends oTEF {
  coordinates a > 0, b > 0, γ > 0
  density = b^a x^(a - 1) exp(-b x) / gamma_upper(a, b γ) for x in [γ, ∞)

  theorem jump: c = b^a γ^(a - 1) exp(-b γ) / gamma_upper(a, b γ)
  theorem first_moment: E[x] = gamma_upper(a + 1, b γ) / (b gamma_upper(a, b γ))
  refute as_a_scale: E[x] = b gamma_upper(a + 1, b γ) / gamma_upper(a, b γ)
}

model TruncatedBeta extends oTEF {
  coordinates a > 0, b > 0, 0 < γ < 1
  density ∝ x^(a - 1) (1 - x)^(b - 1) for x in [γ, 1)

  theorem jump: c = γ^(a - 1) (1 - γ)^(b - 1) / (Beta(a, b) - beta_lower(a, b, γ))
}
