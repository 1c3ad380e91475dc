# An integral with no closed form is free of its law's location and scale.
import regular
import jump

model Quartic extends Regular {
  coordinates m, s > 0
  density ∝ exp(-((x - m)/s)^4 - ((x - m)/s)^2) for x in (-∞, ∞)

  theorem invariant_prior: jeffreys ∝ 1/s^2, pm_regular(1/s, s) = 0
  refute other_power: jeffreys ∝ 1/s
  theorem symmetric: E[x] = m, g_{ms} = 0
  refute even_moments_vanish_too: E[(x - m)^2] = 0
  theorem potential: ∂_s ψ = 1/s - 4 m^4/s^5 - 2 m^2/s^3
}

model Precision extends Regular {
  coordinates τ > 0
  density ∝ exp(-τ x^2) / (1 + τ x^2) for x in (-∞, ∞)

  theorem scale_family: g_{ττ} ∝ 1/τ^2, E[x^2] ∝ 1/τ
  refute other_power: E[x^2] ∝ 1/τ^2
}

model HalfLogistic extends Jump {
  coordinates s > 0, m
  density ∝ exp(-(x - m)/s) / (1 + exp(-(x - m)/s))^2 for x in [m, ∞)

  theorem right_haar_matches: pm_truncation(1/s) = 0
  refute jeffreys_matches: pm_truncation(1/s^2) = 0
}

model SkewNormal extends Regular {
  coordinates ξ, a
  density ∝ normal_pdf(x - ξ) normal_cdf(a (x - ξ)) for x in (-∞, ∞)

  theorem location: ∂_ξ g_{ij} = 0
  theorem score_is_centred: E[∂_i ℓ] = 0
}

# The mass has no closed form, and the terms of the squared score diverge one by one.
model NormalTail extends Regular {
  coordinates a > 0
  density ∝ 1 - normal_cdf(a x) for x in (0, ∞)

  theorem scale_family: ∂_a (a^2 g_{aa}) = 0
}
