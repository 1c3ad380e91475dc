# Pareto's distribution, an exponential family truncated at its scale.
#
# Results: the metric is hyperbolic; 1/(α k) matches the coverage of both parameters and α/k² the
#   posterior mean of k; the α-parallel priors, whose exponents the paper prints wrongly.
# Source: the conditions are those of otef.geo. Numbers in brackets are equations of its paper.
import otef

# Tail index α, least value k.
model Pareto extends oTEF {
  constant a
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)

  theorem mean: E[x] = α k / (α - 1)                                  # it exists for α > 1
  theorem logarithmic_mean: E[log(x)] = log(k) + 1/α
  theorem metric: g_{αα} = 1/α^2, g_{kk} = α^2/k^2, c = α/k
  theorem hyperbolic: R = -2
  theorem field: χ^α = α^2/k, χ^k = 1

  theorem probability_matching: pm_truncation(1/(α k)) = pm_regular(1/(α k), α) = 0
  theorem moment_matching: mm_truncation(α/k^2) = 0
  theorem volume_elements: evol(1/2, 0) = 1/(α k), evol(0, 1/2) = α/k^2   # (64), (65)
  refute jeffreys_matches: pm_truncation(jeffreys) = 0

  theorem parallel_prior: alpha_parallel(evol(-a/2, 0), a)_b = 0
  refute parallel_prior_as_printed: alpha_parallel(evol(0, a/2), a)_b = 0
}
