# Families truncated at both ends: densities q(x; θ) exp(−ψ) on [γ1, γ2].
#
# Definitions: each end's jump and field (c1 > 0 > c2, χ1, χ2), the metric, and the probability and
#   moment matching conditions of each end and of θ.
# Results: on an exponential family the two fields commute, and each condition is a Lie derivative.
# Conventions: as in `jump`. Probability matching keeps its form. Moment matching for one end gains
#   the derivative of the other end's jump, because the posterior of that end is integrated out.
import statistical

# A fixed law, cut off below γ1 and above γ2.
manifold TwoSided extends Statistical {
  coordinates (θ^i), (γ1, γ2)
  scalar log_q(x, θ)
  density ∝ exp(log_q) for x in [γ1, γ2]
    otherwise "the last two coordinates are the ends themselves; Jump takes ends that move with one parameter"
  require truncation: ∂_γ1 (ℓ + ψ) = 0, ∂_γ2 (ℓ + ψ) = 0
    otherwise "{γ1} or {γ2} changes the shape of the density, and does not merely truncate it"

  # The jump at the lower end.
  let c1 := E[∂_γ1 ℓ]
  # The jump at the upper end, which is negative.
  let c2 := E[∂_γ2 ℓ]
  # The metric.
  metric g_{ij} := fisher_{ij}, g_{i γ1} := 0, g_{i γ2} := 0,
    g_{γ1 γ1} := c1^2, g_{γ1 γ2} := 0, g_{γ2 γ2} := c2^2
  # The field of the lower end.
  let χ1^i := g^{ij} ∂_j c1, χ1^γ1 := 1, χ1^γ2 := 0
  # The field of the upper end.
  let χ2^i := g^{ij} ∂_j c2, χ2^γ1 := 0, χ2^γ2 := 1

  # Probability matching at an end with the jump c and the field χ.
  let pm_end(π, c, χ) := c/π * ∂_a (π χ^a / c)
  # Moment matching at that end.
  let mm_end(π, c, χ) := lie(χ, log(π / abs(c c1 c2))) + 1/2 g^{ij} ∂_i ∂_j c + 1/2 χ^i A30_{ijk} g^{jk}

  # Zero when π is probability matching for γ1.
  let pm_lower(π) := pm_end(π, c1, χ1)
  # Zero when π is probability matching for γ2.
  let pm_upper(π) := pm_end(π, c2, χ2)
  # Zero when π is moment matching for γ1.
  let mm_lower(π) := mm_end(π, c1, χ1)
  # Zero when π is moment matching for γ2.
  let mm_upper(π) := mm_end(π, c2, χ2)
  # Zero when π is moment matching for θ.
  let mm_regular(π)_i := ∂_i log(π / (-c1 c2)) + 1/2 A30_{ijk} g^{jk}

  theorem jumps_are_the_density_at_the_ends: c1 = (exp(ℓ) at x = γ1), c2 = -(exp(ℓ) at x = γ2)
  theorem signs: c1 > 0, c2 < 0
  theorem volume: jeffreys = -c1 c2 sqrt(det(g_{ij}))
  theorem ends_interact: ∂_γ2 c1 = ∂_γ1 c2 = c1 c2
  refute ends_are_independent: ∂_γ2 c1 = 0
  refute fields_commute: lie(χ1, χ2^a) = 0
}

# An exponential family, cut off at both ends.
manifold TwoSidedExponential extends TwoSided {
  scalar carrier(x)
  tensor statistic_i(x)
  density ∝ exp(carrier + θ^i statistic_i) for x in [γ1, γ2]
  require natural: ∂_i ∂_j (ℓ + ψ) = 0
    otherwise "the parameters {θ} are not natural; TwoSided takes any parameters"

  # The expectation parameters, with both ends.
  coordinates Dual: η_i := ∂_i ψ, γ1' := γ1, γ2' := γ2

  theorem fields_commute: lie(χ1, χ2^a) = 0
  theorem fields_of_the_dual_chart for scalar f: ∂[Dual]_γ1' f = lie(χ1, f), ∂[Dual]_γ2' f = lie(χ2, f)
  theorem probability_matching for scalar π > 0:
    pm_lower(π) = lie(χ1, log(π / (c1 det(g_{ij})))),
    pm_upper(π) = lie(χ2, log(π / (-c2 det(g_{ij}))))
  theorem moment_matching for scalar π > 0:
    mm_lower(π) = lie(χ1, log(π / (-c2 c1^2 sqrt(det(g_{ij}))))),
    mm_upper(π) = lie(χ2, log(π / (c1 c2^2 sqrt(det(g_{ij})))))
  refute other_end_is_ignorable for scalar π > 0:
    mm_lower(π) = lie(χ1, log(π / (c1^2 sqrt(det(g_{ij})))))
}
