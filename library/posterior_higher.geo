# One order beyond Lemma 1 and Theorem 3, on a truncated exponential family.
#
# Definitions: oTEFPosterior, with `next_mean_of_θ` and `next_mean_of_γ` in closed form.
# Results: B_3 and B_4; the terms in 1/n² of the posterior mean of θ and in 1/n³ of that of γ; and
#   agreement with the exact posterior of the truncated exponential.
# Conventions: those of `posterior`. Here the sample enters only through the MLE, so the terms are
#   functions of the MLE with no further error.
# Source: numbers in brackets are equations of the paper named in `statistical`.
import posterior
import otef

# The expansion on an oTEF. The closed forms integrate γ out by parts, since the log likelihood has
# the slope n c in γ, and then average over θ as Jeffreys' prior does in an exponential family.
manifold oTEFPosterior extends oTFPosterior, oTEF {
  # The term in 1/n of the logarithm of the evidence under Jeffreys' prior, at fixed γ.
  let evidence := -A40_{ijkl} g^{ij} g^{kl} / 8 - A30_{ijk} A30_{lmn} g^{il} g^{jm} g^{kn} / 6
  # The terms in 1/n and 1/n² of the posterior mean of f under that prior.
  let first_average(f) := g^{ij} ∂_i ∂_j f / 2
  let second_average(f) := g^{ij} ∂_i evidence ∂_j f
    + A30_{ijk} g^{il} g^{jm} g^{kn} ∂_l ∂_m ∂_n f / 6 + g^{ij} g^{kl} ∂_i ∂_j ∂_k ∂_l f / 8

  # The terms of the integral over θ of (f0 − f1/n + f2/n²) times the likelihood.
  let volume := sqrt(det(g_{ij}))
  let first_integral(f0, f1) := first_average(f0 / volume) - f1 / volume
  let second_integral(f0, f1, f2) := second_average(f0 / volume) - first_average(f1 / volume) + f2 / volume
  # Integrating the prior over γ gives such a series in P, and −n (γ − γ̂) times the prior one in N.
  let P0(π) := π / c
  let P1(π) := ∂_γ P0(π) / c
  let P2(π) := ∂_γ P1(π) / c
  let N0(π) := P0(π) / c
  let N1(π) := (∂_γ N0(π) + P1(π)) / c
  let N2(π) := (∂_γ N1(π) + P2(π)) / c
  let first_mass(π) := first_integral(P0(π), P1(π)) volume / P0(π)
  let second_mass(π) := second_integral(P0(π), P1(π), P2(π)) volume / P0(π)

  # The term in 1/n² of the posterior mean of θ.
  let next_mean_of_θ(π)^i := g^{ij} ∂_j (evidence + first_mass(π))
  # The term in 1/n³ of the posterior mean of γ.
  let next_mean_of_γ(π) := second_mass(π) / c - first_mass(π) mm_truncation(π) / c^2
    - second_integral(N0(π), N1(π), N2(π)) volume / P0(π)
}

# B_3, B_4 and the posterior means.
manifold HigherOrder extends oTEFPosterior {
  scalar π > 0

  # The derivative along u, and the terms L_k of the logarithm of prior times likelihood.
  let D(f) := u^i ∂_i f
  let τ := t / c
  let p := log(π)
  let L1 := D(p) + τ D(c) - D(D(D(ψ))) / 6
  let L2 := D(D(p)) / 2 + τ ∂_γ p + τ^2 ∂_γ c / 2 + τ D(D(c)) / 2 - D(D(D(D(ψ)))) / 24
  let L3 := D(D(D(p))) / 6 + τ D(∂_γ p) + τ^2 D(∂_γ c) / 2 + τ D(D(D(c))) / 6 - D(D(D(D(D(ψ))))) / 120
  let L4 := D(D(D(D(p)))) / 24 + τ D(D(∂_γ p)) / 2 + τ^2 ∂_γ ∂_γ p / 2
    + τ^3 ∂_γ ∂_γ c / 6 + τ^2 D(D(∂_γ c)) / 4 + τ D(D(D(D(c)))) / 24 - D(D(D(D(D(D(ψ)))))) / 720
  let W2 := L2 + L1^2 / 2
  let W3 := L3 + L1 L2 + L1^3 / 6
  let W4 := L4 + L1 L3 + L2^2 / 2 + L1^2 L2 / 2 + L1^4 / 24

  theorem third_term: posterior_term(π, 3) = W3 - L1 mean(W2)
  refute third_term_needs_no_normalising: posterior_term(π, 3) = W3
  theorem fourth_term: posterior_term(π, 4) = W4 - mean(W4) - (W2 - mean(W2)) mean(W2)
  theorem fourth_term_is_centred: mean(posterior_term(π, 4)) = 0

  theorem mean_of_θ: mean(u^i posterior_term(π, 3)) = next_mean_of_θ(π)^i
  theorem mean_of_γ: mean(t posterior_term(π, 4)) / c = next_mean_of_γ(π)
  # On an oTEF the error in (39) is of order 1/n³, and no smaller.
  theorem no_half_order: mean(t posterior_term(π, 3)) = 0                         # (39)
  refute moment_matching_goes_one_order_further: next_mean_of_γ(evol(0, 1/2)) = 0
}

# Under the prior θ^k, θ has the posterior Gamma(n + k, n/θ̂), and given θ, t is −θ̂/θ times an exponential.
model ExactExponentialPosterior extends oTEFPosterior {
  constant k
  coordinates θ > 0, γ
  density ∝ exp(-θ x) for x in [γ, ∞)

  let n := 1 / ε^2
  let ratio := 1 + ε u^θ / θ
  # Stirling's series for log Gamma(n + k), less the terms that the limiting law accounts for.
  let stirling := (n + k - 1/2) log(1 + k/n) - k + 1 / (12 (n + k)) - 1 / (360 (n + k)^3)
  let exact := exp((n + k) log(ratio) - n (ratio - 1) + t (ratio - 1) + (u^θ / θ)^2 / 2 - stirling)
  theorem terms_of_the_exact_density:
    posterior_term(θ^k, 1) = coefficient(exact, ε, 1), posterior_term(θ^k, 2) = coefficient(exact, ε, 2),
    posterior_term(θ^k, 3) = coefficient(exact, ε, 3), posterior_term(θ^k, 4) = coefficient(exact, ε, 4)

  let exact_mean_of_γ := γ - 1 / (n θ) + (k - 1) / (n θ (n + k - 1))
  theorem next_terms_of_the_exact_means:
    next_mean_of_γ(θ^k) = coefficient(exact_mean_of_γ, ε, 6) = -(k - 1)^2 / θ, next_mean_of_θ(θ^k)^θ = 0
  refute next_term_vanishes: next_mean_of_γ(θ^k) = 0
}
