# The matching conditions of a family truncated at both ends, derived from the likelihood.
#
# Definitions: TwoSidedPosterior, the expansion of `posterior` with one exponential for each end.
# Results: each condition of `two_sided` is the gap that its name says, between a posterior and a
#   frequentist law or between a posterior mean and the bias-adjusted MLE.
# Conventions: t1 = n c1 (γ1 − γ̂1) and t2 = n c2 (γ2 − γ̂2) are both negative, since c1 > 0 > c2.
import posterior
import two_sided

# The expansion with two ends.
manifold TwoSidedPosterior extends Posterior, TwoSided {
  random s1 ~ exponential(1)
  random s2 ~ exponential(1)
  # Minus a unit exponential, for the lower end.
  let t1 := -s1
  # Minus a unit exponential, for the upper end.
  let t2 := -s2
  tensor stride^γ1 := t1 / c1, stride^γ2 := t2 / c2
}

# The conditions of TwoSided.
manifold TwoSidedMatching extends TwoSidedPosterior {
  scalar π > 0
  scalar ρ > 0
  scalar f

  theorem normalised: posterior_term(π, 0) = 1, mean(posterior_term(π, 2)) = 0

  # The terms in 1/n of the marginal densities of t1 and t2.
  let lower(π) := mean(mean(posterior_term(π, 2), u), t2)
  let upper(π) := mean(mean(posterior_term(π, 2), u), t1)
  theorem probability_matching_of_the_ends:
    mean(posterior_term(π, 1), u) = 0,
    lower(π) - frequentist(lower(ρ), ρ) = (t1 + 1) pm_lower(π) / c1,
    upper(π) - frequentist(upper(ρ), ρ) = (t2 + 1) pm_upper(π) / c2
  refute one_condition_serves_both_ends: upper(π) - frequentist(upper(ρ), ρ) = (t2 + 1) pm_lower(π) / c1

  theorem moment_matching_of_the_ends:
    c1 mean(t1 posterior_term(π, 2)) = mm_lower(π), c2 mean(t2 posterior_term(π, 2)) = mm_upper(π)
  refute other_end_is_ignorable: c1 mean(t1 posterior_term(π, 2)) = mm_lower(π) + lie(χ1, log(-c2))

  theorem moment_matching_of_θ: mean(u^i posterior_term(π, 1)) = g^{ij} mm_regular(π)_j

  # The term in 1/√n of the density of the studentised f is a cubic, which three moments determine.
  let v := u^i ∂_i f / sqrt(g^{jk} ∂_j f ∂_k f)
  let gap(value) := mean(value posterior_term(π, 1)) - frequentist(mean(value posterior_term(ρ, 1)), ρ)
  theorem probability_matching_of_θ: gap(v) = pm_regular(π, f), gap(v^2) = gap(v^3 - 3 v) = 0
}
