# Integrands whose conditions hold on the whole support, and closed forms with a removable pole.
import regular
import otef

model Poisson extends Regular {
  coordinates λ > 0
  density = λ^x exp(-λ) / factorial(x) for x in {0, 1, ...}

  show E[sqrt(x)] at λ = 1
  theorem alternating: E[(-1)^x] = exp(-2 λ)
  refute even_only: E[(-1)^x] = exp(-λ)
}

model PowerOnAnInterval extends oTEF {
  coordinates a, 0 < γ < 1
  density ∝ x^a for x in [γ, 1]

  theorem log_uniform: (c at a = -1) = -1/(γ log(γ)), (1/E[x] at a = -1) = log(γ)/(γ - 1)
  refute uniform: (c at a = -1) = 1/(1 - γ)
  theorem streamlines_keep_the_mean: lie(χ, η_a) = 0
  refute and_the_end: lie(χ, γ') = 0
  show pm_truncation(1) at a = -1, γ = 1/2
}
