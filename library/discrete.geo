# The classical discrete families, with their Fisher metrics.
#
# Results: means and metrics; in one dimension Jeffreys' prior meets the condition for coverage, which
#   ignores the steps of a lattice; the categorical and multinomial families are octants of spheres.
# Conventions: the unit sphere has R = 2. A count of trials is a constant, and not a coordinate.
# Source: each formula is derived here from its density.
import regular

# Success probability p.
model Bernoulli extends Regular {
  coordinates 0 < p < 1
  density = p^x (1 - p)^(1 - x) for x in {0, 1}

  theorem metric: g_{pp} = 1/(p (1 - p))
  theorem jeffreys_matches: pm_regular(jeffreys, p) = 0
  theorem haldane_matches_the_mean: mm_regular(1/(p (1 - p)))_p = 0
  refute flat_prior_matches_the_mean: mm_regular(1)_p = 0
}

# Successes in N trials.
model Binomial extends Regular {
  constant N > 0
  coordinates 0 < p < 1
  density = binomial(N, x) p^x (1 - p)^(N - x) for x in {0, 1, ..., N}

  theorem moments: E[x] = N p, E[(x - N p)^2] = N p (1 - p)
  theorem metric: g_{pp} = N/(p (1 - p))
  refute variance_is_the_mean: E[(x - N p)^2] = N p
}

# Mean λ.
model Poisson extends Regular {
  coordinates λ > 0
  density = λ^x exp(-λ) / factorial(x) for x in {0, 1, ...}

  theorem moments: E[x] = E[(x - λ)^2] = E[(x - λ)^3] = λ
  theorem metric: g_{λλ} = 1/λ
  theorem matching_priors: pm_regular(jeffreys, λ) = 0, mm_regular(1/λ)_λ = 0
  refute jeffreys_matches_the_mean: mm_regular(jeffreys)_λ = 0
}

# A Poisson count that is seen only when it is not zero.
model PositivePoisson extends Regular {
  coordinates λ > 0
  density ∝ λ^x / factorial(x) for x in {1, 2, ...}

  theorem mean: E[x] = λ/(1 - exp(-λ))
  theorem metric: g_{λλ} = (1 - (1 + λ) exp(-λ)) / (λ (1 - exp(-λ))^2)
  refute truncation_leaves_the_metric: g_{λλ} = 1/λ
}

# Failures before the first success.
model Geometric extends Regular {
  coordinates 0 < p < 1
  density = p (1 - p)^x for x in {0, 1, ...}

  theorem mean: E[x] = (1 - p)/p
  theorem metric: g_{pp} = 1/(p^2 (1 - p))
  refute mean_counts_the_success: E[x] = 1/p
}

# Failures before success number r, which need not be whole.
model NegativeBinomial extends Regular {
  constant r > 0
  coordinates 0 < p < 1
  density = Gamma(x + r) p^r (1 - p)^x / (Gamma(r) factorial(x)) for x in {0, 1, ...}

  theorem mean: E[x] = r (1 - p)/p
  theorem metric: g_{pp} = r/(p^2 (1 - p))
  refute variance_is_the_mean: E[x^2] - E[x]^2 = E[x]
}

# One draw from three classes; x and y indicate the first two.
model Categorical extends Regular {
  coordinates p > 0, q > 0
  assume third_class: p + q < 1
  density = p^x q^y (1 - p - q)^(1 - x - y) for x in {0, 1}, y in {0, 1, ..., 1 - x}

  theorem metric: g_{pp} = 1/p + 1/(1 - p - q), g_{pq} = 1/(1 - p - q)
  theorem sphere_of_radius_two: R = 1/2
  refute unit_sphere: R = 2
}

# N draws from three classes.
model Multinomial extends Regular {
  constant N > 0
  coordinates p > 0, q > 0
  assume third_class: p + q < 1
  density = factorial(N) p^x q^y (1 - p - q)^(N - x - y)
    / (factorial(x) factorial(y) factorial(N - x - y)) for x in {0, 1, ..., N}, y in {0, 1, ..., N - x}

  theorem covariance: E[x y] - E[x] E[y] = -N p q
  theorem metric: g_{pp} = N/p + N/(1 - p - q), g_{pq} = N/(1 - p - q)
  theorem sphere: R = 1/(2 N)
  refute counts_are_independent: E[x y] = E[x] E[y]
}
