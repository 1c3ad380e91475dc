# A child's density may use its parent's constants, and must still meet its parent's assumptions.
import conditional

model ScaledMean extends Dispersion {
  coordinates λ, ψ > 0
  density ∝ exp(-ψ (x - n λ)^2 / 2) for x in (-∞, ∞)  # error: Dispersion
  show pml
}
