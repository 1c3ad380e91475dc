# A witness meets the declaration of a random variable that the claim does not name.

model Variance {
  coordinates x
  constant v
  refute before: abs(v) = v
  random z ~ normal(v)
  theorem after: abs(v) = v  # hard
  refute still_free: v = 1
}

manifold Covariance {
  coordinates x^i
  indices j over x
  metric g_{ij}
  vector X^i
  refute before: X^i X_i >= 0
  random u^i ~ normal(g^{ij})
  theorem after: X^i X_i >= 0  # hard
  refute still_free: X^i X_i = 0
}
