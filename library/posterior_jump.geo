# Appendices A to C: the matching conditions at a jump, derived from the likelihood.
#
# Results: Lemma 1; the marginal posteriors of t and u; the posterior means, hence Theorem 3; and by
#   the shrinkage argument the frequentist probabilities, hence Theorem 2. The source proves them for
#   truncated families. Here they hold for every Jump family, and so derive the conditions of `jump`.
# Conventions: those of `posterior`. On Jump the A's obey no identities, so each result is one about
#   the sample's own derivatives. A function f stands for the source's θ^1, and y for its z.
# Source: numbers in brackets are equations of the paper named in `statistical`.
import posterior

# Lemma 1 and Appendix A.
manifold PosteriorDensity extends JumpPosterior {
  scalar π > 0
  let cubic := A30_{ijk} u^i u^j u^k
  let P1 := u^i ∂_i π
  let P2 := ∂_γ π t / c + u^i u^j ∂_i ∂_j π / 2
  let L1 := A11_i u^i t / c + cubic/6
  let L2 := A02 t^2 / (2 c^2) + A21_{ij} u^i u^j t / (2 c) + A40_{ijkl} u^i u^j u^k u^l / 24
  # A30 twice, against the source's 15 S_6 (g⁻¹)^⊗3.
  let pairings := A30_{ijk} A30_{lmn} (9 g^{ij} g^{kl} g^{mn} + 6 g^{il} g^{jm} g^{kn})

  theorem prior_expansion:                                                        # (74)–(76)
    coefficient(moved(π), ε, 1) = P1, coefficient(moved(π), ε, 2) = P2
  theorem likelihood_expansion:                                                   # (77)–(79)
    coefficient(excess, ε, 0) = 0, coefficient(excess, ε, 1) = L1, coefficient(excess, ε, 2) = L2
  theorem numerator_expansion:                                                    # (80)–(84)
    coefficient(posterior_weight(π), ε, 1) = P1 + π L1,
    coefficient(posterior_weight(π), ε, 2) = P1 L1 + P2 + π (L2 + L1^2 / 2)
  theorem no_first_order_mass: coefficient(mean(posterior_weight(π)), ε, 1) = 0   # (89)
  theorem second_order_mass:                                                      # (90)–(95)
    coefficient(mean(posterior_weight(π)), ε, 2) = -∂_γ π / c + g^{ij} ∂_i ∂_j π / 2
      - ∂_i π A11_j g^{ij} / c + ∂_i π A30_{jkl} g^{ij} g^{kl} / 2
      + π (A02 / c^2 - A21_{ij} g^{ij} / (2 c) + A40_{ijkl} g^{ij} g^{kl} / 8
        + A11_i A11_j g^{ij} / c^2 + pairings/72 - A11_i A30_{jkl} g^{ij} g^{kl} / (2 c))

  let second(sign) := ∂_γ π (t + 1) / (c π)
    + ∂_i ∂_j π (u^i u^j - g^{ij}) / (2 π)
    + ∂_i π A11_j (u^i u^j t + g^{ij}) / (c π)
    + ∂_i π A30_{jkl} (u^i u^j u^k u^l - 3 g^{ij} g^{kl}) / (6 π)
    + A02 (t^2 - 2) / (2 c^2)
    + sign A21_{ij} (u^i u^j t + g^{ij}) / (2 c)
    + A40_{ijkl} (u^i u^j u^k u^l - 3 g^{ij} g^{kl}) / 24
    + A11_i A11_j (u^i u^j t^2 - 2 g^{ij}) / (2 c^2)
    + (cubic^2 - pairings) / 72
    + A11_i A30_{jkl} (u^i u^j u^k u^l t + 3 g^{ij} g^{kl}) / (6 c)
  theorem lemma_1_first_order: posterior_term(π, 1) = u^i ∂_i log(π) + L1         # (15), (96)–(98)
  theorem lemma_1_second_order: posterior_term(π, 2) = second(1)                  # (15), (99)–(104)
  refute lemma_1_second_order_as_printed: posterior_term(π, 2) = second(-1)       # (102)
  theorem misprint_keeps_the_mass: mean(second(-1)) = 0
  theorem third_order_is_odd: mean(posterior_term(π, 3), u) = 0
  refute third_order_vanishes: posterior_term(π, 3) = 0
}

# Appendices B.1 and C.1: the truncation parameter.
manifold PosteriorOfTruncation extends JumpPosterior {
  scalar π > 0
  scalar ρ > 0
  constant y

  let Q1 := A21_{ij} g^{ij} / 2 + χ^i A30_{ijk} g^{jk} / 2                        # (117)
  let Q2 := (A02 + χ^i A11_i) / (2 c)                                             # (118)
  # The terms in 1/n of the density of t and of P(t ≤ y), each over its limit exp(y).
  let marginal(π, y) := ((χ^a ∂_a log(π) + Q1) (y + 1) + Q2 (y^2 - 2)) / c
  let below(π) := ((χ^a ∂_a log(π) + Q1) y + Q2 y (y - 2)) / c

  theorem marginal_of_t:                                                          # (105)–(107)
    mean(posterior_term(π, 1), u) = 0, mean(posterior_term(π, 2), u) = marginal(π, t)
  theorem posterior_probability:                                                  # (108)–(116)
    ∂_y (exp(y) below(π)) = exp(y) marginal(π, y), mean(marginal(π, y + t)) = below(π)
  theorem shrinkage:                                                              # (119), (120)
    frequentist(∂_γ log(ρ) / c, ρ) = -∂_γ (1/c), frequentist(χ^i ∂_i log(ρ) / c, ρ) = -∂_i (χ^i / c)
  theorem frequentist_probability:                                                # (121)–(122)
    frequentist(below(ρ), ρ) = -y ∂_a (χ^a / c) + (Q1 y + Q2 y (y - 2)) / c
  theorem probability_matching:                                                   # (123)
    below(π) - frequentist(below(ρ), ρ) = y pm_truncation(π) / c
  refute flat_prior_gives_the_frequentist_probability: frequentist(below(ρ), ρ) = below(1)

  theorem mean_of_t:                                                              # (154)–(159)
    mean(t) = -1, mean(t posterior_term(π, 1)) = mean(t posterior_term(π, 3)) = 0,
    mean(t posterior_term(π, 2)) = (χ^a ∂_a log(π) + Q1 - 4 Q2) / c
  let mean_of_γ(k) := coefficient(posterior_mean(moved(γ), π), ε, k)
  theorem moment_matching:                                                        # (160)–(170)
    mean_of_γ(2) = -1/c, mean_of_γ(3) = 0, mean_of_γ(4) = mm_truncation(π) / c^2
  refute the_two_conditions_agree: c^2 mean_of_γ(4) = pm_truncation(π)
}

# Appendices B.2 and C.2: the regular parameters.
manifold PosteriorOfRegularPart extends JumpPosterior {
  scalar π > 0
  scalar ρ > 0
  scalar f
  constant y

  let first(π, w) := w^i ∂_i log(π) - A11_i w^i / c + A30_{ijk} w^i w^j w^k / 6
  theorem marginal_of_u: mean(posterior_term(π, 1), t) = first(π, u)              # (130)

  # v is the studentised f. Given v = y, u has the law of `given`, with mean y ξ and covariance h.
  let length := sqrt(g^{ij} ∂_i f ∂_j f)
  let v := u^i ∂_i f / length
  let ξ^i := unit_gradient(f)^i
  let h^{ij} := g^{ij} - ξ^i ξ^j
  let given^i := u^i + (y - v) ξ^i
  theorem decomposition:                                                          # (131)–(136)
    mean(v^2) = 1, mean(v given^i) = 0, mean(given^i given^j) = y^2 ξ^i ξ^j + h^{ij}

  let cubic := A30_{ijk} ξ^i ξ^j ξ^k
  let linear(π) := ξ^i (∂_i log(π) - A11_i / c + A30_{ijk} h^{jk} / 2)
  theorem marginal_of_v: mean(first(π, given)) = linear(π) y + cubic y^3 / 6      # (137)–(141)

  # The term in 1/√n of P(v ≤ y), over normal_pdf(y). The source's Q3 is this Q3 over the length.
  let Q3 := -linear(1) - cubic (y^2 + 2) / 6                                      # (150)
  let below(π) := Q3 - ξ^i ∂_i log(π)
  theorem posterior_probability:                                                  # (142)–(149)
    ∂_y (normal_pdf(y) below(π)) = normal_pdf(y) mean(first(π, given))
  theorem frequentist_probability: frequentist(below(ρ), ρ) = ∂_i ξ^i + Q3        # (151)–(152)
  refute frequentist_probability_as_printed:                                      # (152)
    frequentist(below(ρ), ρ) = length ∂_i ξ^i + Q3
  theorem probability_matching: frequentist(below(ρ), ρ) - below(π) = pm_regular(π, f)  # (153)

  theorem moment_matching:                                                        # (172)–(183)
    mean(u^i posterior_term(π, 1)) = g^{ij} mm_regular(π)_j, mean(u^i posterior_term(π, 2)) = 0
  refute jump_leaves_the_mean_alone:
    mean(u^i posterior_term(π, 1)) = g^{ij} (∂_j log(π) + 1/2 A30_{jkl} g^{kl})
}
