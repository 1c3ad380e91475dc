# The PML and MPML priors of library/conditional.geo; n is the sample size.
import conditional

model Normal extends Dispersion {
  coordinates λ, ψ > 0
  density = sqrt(ψ/(2π)) exp(-ψ (x - λ)^2 / 2) for x in (-∞, ∞)

  theorem profile: pml ∝ ψ^(-1/2)
  theorem reference_prior: mpml ∝ 1/ψ
  theorem asymptotic_form_is_exact: asymptotic_mpml ∝ mpml
}

model InverseGaussian extends Dispersion {
  coordinates λ > 0, ψ > 0
  density = sqrt(ψ/(2π x^3)) exp(-ψ (x - λ)^2 / (2 λ^2 x)) for x in (0, ∞)

  theorem reference_prior: mpml ∝ λ^(-3/2) / ψ
  refute as_printed: mpml ∝ λ^(-3/2) ψ^(-1/2)
}

model GammaMean extends Dispersion {
  coordinates λ > 0, ψ > 0
  density = (ψ/λ)^ψ x^(ψ - 1) exp(-ψ x / λ) / Gamma(ψ) for x in (0, ∞)

  theorem profile: pml ∝ Gamma(n ψ) exp(n ψ) (n ψ)^(-n ψ)
  theorem modified: mpml ∝ pml sqrt(ψ trigamma(ψ) - 1) / λ
  refute asymptotic_form_is_exact: asymptotic_mpml ∝ mpml
}
