# ℓ has no value outside its support, so a divergence between shifted supports is finite one way only.
import otef

model Pareto extends oTEF {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)
  point P
  constant ε
  let divergence := E[ℓ - (ℓ at P)]

  theorem where_it_is_finite: divergence = P^α log(k/P^k) + log(α/P^α) + P^α/α - 1
  theorem likelihood_ratio_loses_mass: E[exp((ℓ at P) - ℓ)] <= 1
  refute likelihood_ratio_keeps_mass: E[exp((ℓ at P) - ℓ)] = 1
  theorem slope_from_below: (∂[P]_k divergence at P = [α, k]) = -c
  theorem formal_series: coefficient(E[(ℓ at k = k + ε)], ε, 1) = c
  theorem end_belongs_to_the_support: (ℓ at x = k) = log(c)
  theorem observation_moves_inward: E[(ℓ at x = 2 x)] = E[ℓ] - (α + 1) log(2)
  theorem whole_mean_moves: (E[ℓ] at k = 2 k) = E[ℓ] - log(2)

  show E[(ℓ at k = 2 k)]  # error: support
  show E[(∂_α ℓ at k = 2 k)]  # error: support
  show E[(ℓ at x = x/2)]  # error: support
}
