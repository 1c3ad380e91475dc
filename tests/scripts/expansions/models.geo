# The posterior expansion in models whose exact posterior is known.
import conditional
import posterior
import posterior_two_sided

# Under the prior b^−k the posterior is Pareto, with the mean b (n + k − 1)/(n + k − 2).
model NoRegularParameter extends JumpPosterior {
  constant k
  coordinates b > 0
  density = 1/b for x in (0, b]
  let exact := b (1 + (k - 1) ε^2) / (1 + (k - 2) ε^2)

  theorem mean_to_order_four: coefficient(posterior_mean(moved(b), b^(-k)) - exact, ε, 8) = 0
  refute mean_of_another_prior: coefficient(posterior_mean(moved(b), b^k) - exact, ε, 4) = 0
}

# Under the prior w^−k of the width w, its posterior mean is w (n + k − 1)/(n + k − 3).
model TwoEnds extends TwoSidedPosterior {
  constant k
  coordinates a, b
  assume ordered: a < b
  density ∝ 1 for x in [a, b]
  let exact := (b - a) (1 + (k - 1) ε^2) / (1 + (k - 3) ε^2)

  theorem width_to_order_three: coefficient(posterior_mean(moved(b - a), (b - a)^(-k)) - exact, ε, 6) = 0
  refute width_is_the_range: coefficient(posterior_mean(moved(b - a), 1), ε, 2) = 0
}

model ParetoTail extends oTFPosterior {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)

  theorem any_prior for scalar π > 0: c mean(t posterior_term(π, 2)) = mm_truncation(π)
  theorem normalised: mean(posterior_term(α / k^2, 4)) = 0
  refute jeffreys_matches: mean(t posterior_term(jeffreys, 2)) = 0
}

# Under Jeffreys' prior the posterior is Beta(n p + 1/2, n (1 − p) + 1/2).
model Coin extends RegularPosterior {
  coordinates 0 < p < 1
  density = p^x (1 - p)^(1 - x) for x in {0, 1}
  let gap(k) := coefficient(posterior_mean(moved(p), jeffreys) - (p + ε^2/2) / (1 + ε^2), ε, k)

  theorem mean_to_order_three: gap(2) = gap(4) = gap(6) = 0
  refute mean_is_the_mle: mean(u^p posterior_term(jeffreys, 1)) = 0
}

model RenamedCoordinates extends Dispersion {
  coordinates μ > 0, shape > 0
  density ∝ x^(shape - 1) exp(-shape x / μ) for x in (0, ∞)

  theorem profile: pml ∝ Gamma(n shape) exp(n shape) (n shape)^(-n shape)
  refute profile_is_flat: pml ∝ 1
}

model VarianceIsNoPrecision extends Dispersion {
  coordinates λ, ψ > 0
  density ∝ exp(-(x - λ)^2 / (2 ψ)) for x in (-∞, ∞)  # error: proportional
}
