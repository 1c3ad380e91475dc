# Counts whose first values are cut off: the terms left out of a series take their derivatives with them.

model ZeroTruncated {
  coordinates 0 < p < 1, r > 0
  density ∝ Gamma(x + r)/factorial(x) * p^x for x in {1, 2, ...}

  theorem score_is_centred: E[∂_r ℓ] = 0
  theorem mean_digamma: E[digamma(x + r)] = digamma(r) - log(1 - p)/(1 - (1 - p)^r)
  refute without_its_first_term: E[digamma(x + r)] = -log(1 - p)/(1 - (1 - p)^r)
}

model FromThree {
  coordinates 0 < p < 1, r > 0
  density ∝ binomial(x + r - 1, x) p^x for x in {3, 4, ...}

  theorem score_is_centred: E[∂_r ℓ] = 0
  theorem information_identity: E[∂_r ℓ ∂_p ℓ] = -E[∂_r ∂_p ℓ]
}
