# Densities that are cut off at both ends, a below and b above.
#
# Results: each end has its own jump and matching priors. Probability matching keeps the form that it
#   has with one end; moment matching gains the other end's jump as a factor.
# Source: the conditions are those of two_sided.geo.
import two_sided

# Uniform between a and b.
model Uniform extends TwoSided {
  coordinates a, b
  assume ordered: a < b
  density = 1/(b - a) for x in [a, b]

  theorem jumps: c1 = -c2 = 1/(b - a)
  theorem probability_matching: pm_lower(1/(b - a)) = pm_upper(1/(b - a)) = 0
  theorem moment_matching: mm_lower((b - a)^(-3)) = mm_upper((b - a)^(-3)) = 0
  refute other_end_is_ignorable: mm_lower(c1^2) = 0
}

# Tail index α.
model DoublyTruncatedPareto extends TwoSidedExponential {
  coordinates α > 0, a > 0, b > 0
  assume ordered: a < b
  density = α x^(-α - 1) / (a^(-α) - b^(-α)) for x in [a, b]

  theorem jumps: c1 = α b^α / (a (b^α - a^α)), c2 = -α a^α / (b (b^α - a^α))
  theorem metric: g_{αα} = 1/α^2 - (a b)^α log(b/a)^2 / (b^α - a^α)^2
  theorem probability_matching: pm_lower(c1 g_{αα}) = pm_upper(-c2 g_{αα}) = 0
  theorem moment_matching: mm_lower(-c2 c1^2 sqrt(g_{αα})) = 0
  refute one_sided_prior_matches: pm_lower(1/(α a)) = 0
}

# Unit variance, and mean μ before truncation.
model DoublyTruncatedNormal extends TwoSidedExponential {
  coordinates μ, a, b
  assume ordered: a < b
  density ∝ exp(μ x - x^2/2) for x in [a, b]
  let mass := normal_cdf(b - μ) - normal_cdf(a - μ)

  theorem jumps: c1 = normal_pdf(a - μ)/mass, c2 = -normal_pdf(b - μ)/mass
  theorem mean: E[x] = μ + c1 + c2
  theorem probability_matching: pm_lower(c1 g_{μμ}) = pm_upper(-c2 g_{μμ}) = 0
  theorem moment_matching: mm_lower(-c2 c1^2 sqrt(g_{μμ})) = 0
  refute other_end_is_ignorable: mm_lower(c1^2 sqrt(g_{μμ})) = 0
}
