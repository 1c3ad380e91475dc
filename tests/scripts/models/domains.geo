# Where a mean has a value.
import regular
import otef
import jump

model Border extends Regular {
  coordinates θ >= 0
  density ∝ exp(-θ x) / x^4 for x in [1, ∞)

  theorem weakly: θ E[x^2 / x^2] >= 0
  refute converges_only_inside: θ E[x^2 / x^2] > 0
}

model VanishingTail extends oTEF {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)

  theorem mean_needs_a_light_tail: 0 E[x] + abs(α - 1) = α - 1
  refute so_does_a_multiple: 0 E[(α - 1/2) x] + abs(α - 1) = α - 1
}
