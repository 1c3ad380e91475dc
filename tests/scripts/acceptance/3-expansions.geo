# Series and Gaussian means, then the posterior expansion that the library derives with them.
# Numbers in brackets are equations of the paper named in library/statistical.geo.
import posterior

manifold Gaussian {
  coordinates x^i
  indices i j k l over x
  metric g_{ij}
  constant ε
  scalar f, h
  tensor T_{ijk} symmetric
  random u^i ~ normal(g^{ij})
  random s ~ exponential(1)
  let cubic := T_{ijk} u^i u^j u^k

  theorem covariance: mean(u^i u^j) = g^{ij}
  theorem odd_moments: mean(cubic) = 0
  theorem wick: mean(cubic^2) = 6 T_{ijk} T^{ijk} + 9 T^i{}_{ik} T^j{}_j{}^k
  theorem one_variable_at_a_time: mean(s^3 u^i, s) = 6 u^i
  theorem series: coefficient(exp(ε f + ε^2 h), ε, 2) = h + f^2/2
  theorem reciprocal: coefficient(1/(1 + ε f), ε, 3) = -f^3
}

manifold Lemma1 extends oTFPosterior {
  scalar π > 0
  let cubic := A30_{ijk} u^i u^j u^k
  let second(sign) := ∂_γ π (t + 1) / (c π)
    + ∂_i ∂_j π (u^i u^j - g^{ij}) / (2 π)
    + ∂_i π A11_j (u^i u^j t + g^{ij}) / (c π)
    + ∂_i π A30_{jkl} (u^i u^j u^k u^l - 3 g^{ij} g^{kl}) / (6 π)
    + A02 (t^2 - 2) / (2 c^2)
    + sign A21_{ij} (u^i u^j t + g^{ij}) / (2 c)
    + A40_{ijkl} (u^i u^j u^k u^l - 3 g^{ij} g^{kl}) / 24
    + A11_i A11_j (u^i u^j t^2 - 2 g^{ij}) / (2 c^2)
    + (cubic^2 - mean(cubic^2)) / 72
    + A11_i A30_{jkl} (u^i u^j u^k u^l t + 3 g^{ij} g^{kl}) / (6 c)

  theorem first_order: posterior_term(π, 1) = u^i ∂_i log(π) + A11_i u^i t/c + cubic/6   # (98)
  theorem second_order: posterior_term(π, 2) = second(1)
  refute second_order_as_printed: posterior_term(π, 2) = second(-1)                      # (102)
  theorem third_order_is_odd: mean(posterior_term(π, 3), u) = 0
  theorem normalised: mean(posterior_term(π, 2)) = mean(posterior_term(π, 4)) = 0
  theorem theorem_3_truncation: c mean(t posterior_term(π, 2)) = mm_truncation(π)        # (159)
  theorem theorem_3_regular: mean(u^i posterior_term(π, 1)) = g^{ij} mm_regular(π)_j     # (182)
}

manifold Laplace extends RegularPosterior {
  scalar π > 0

  theorem posterior_mean: mean(u^i posterior_term(π, 1)) = g^{ij} mm_regular(π)_j
  theorem no_term_of_order_three_halves: mean(u^i posterior_term(π, 2)) = 0
}
