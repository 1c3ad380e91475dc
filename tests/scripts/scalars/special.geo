# Identities of the special functions, each beside a near miss.

model GammaFunction {
  coordinates a > 0, b > 0, 0 < p < 1, z

  theorem shifts: Gamma(a + 3) = a (a + 1) (a + 2) Gamma(a), factorial(z) = z Gamma(z), lgamma(a + 1) = lgamma(a) + log(a)
  theorem far_shifts: Gamma(a + 100) = (a + 99) Gamma(a + 99), factorial(3000) = 3000 factorial(2999)
  refute wrong_shift: Gamma(a + 1) = (a + 1) Gamma(a)
  theorem values: Gamma(5) = 24, Gamma(1/2)^2 = π, Gamma(-3/2) = 4 sqrt(π)/3, binomial(5, 2) = 10, binomial(2, 3) = 0
  theorem beta: Beta(a + 1, b) + Beta(a, b + 1) = Beta(a, b), Beta(a, 1) = 1/a
  theorem pascal: binomial(a + b + 1, b) = binomial(a + b, b) + binomial(a + b, b - 1)
  theorem duplication: Gamma(a) Gamma(a + 1/2) = 2^(1 - 2a) sqrt(π) Gamma(2a)
  theorem digamma_duplication: digamma(a/2) + digamma((a + 1)/2) = 2 digamma(a) - 2 log(2)
  theorem trigamma_duplication: trigamma(a) + trigamma(a + 1/2) = 4 trigamma(2a)
  refute wrong_duplication: trigamma(a) + trigamma(a + 1/2) = 2 trigamma(2a)
  theorem reflection: Gamma(p) Gamma(1 - p) = π/sin(π p), digamma(1 - p) - digamma(p) = π cot(π p)
  theorem reflected_values: Gamma(1/3) Gamma(2/3) = 2π/sqrt(3), trigamma(1/4) + trigamma(3/4) = 2π^2
  theorem polygammas: digamma(a + 1) = digamma(a) + 1/a, ∂_a lgamma(a) = digamma(a), ∂_a trigamma(a) = polygamma(2, a)
  theorem polygamma_values: trigamma(1) = π^2/6, trigamma(1/2) = π^2/2, polygamma(2, 1) = -2 zeta(3)
  theorem zetas: zeta(4) = π^4/90, zeta(0) = -1/2, zeta(-1) = -1/12, digamma(1/2) = digamma(1) - 2 log(2)
  theorem information_is_positive: a trigamma(a) > 1, Gamma(a) > 0
  refute gamma_is_positive_everywhere: Gamma(z) > 0
}

model Integrals {
  coordinates a > 0, b > 0, x > 0, 0 < p < 1, u

  theorem parity: erf(-u) = -erf(u), erfc(u) + erfc(-u) = 2, normal_cdf(u) + normal_cdf(-u) = 1
  theorem normal: normal_cdf(u) = erfc(-u/sqrt(2))/2, ∂_u normal_cdf(u) = normal_pdf(u) = exp(-u^2/2)/sqrt(2π)
  refute wrong_scale: normal_cdf(u) = (1 + erf(u))/2
  theorem increasing: normal_cdf(u + x) > normal_cdf(u), erf(x) > 0
  theorem incomplete_gamma: gamma_lower(a, x) + gamma_upper(a, x) = Gamma(a), gamma_upper(2, x) = (1 + x) exp(-x)
  theorem gamma_recurrence: gamma_lower(a + 1, x) = a gamma_lower(a, x) - x^a exp(-x)
  theorem half_order: gamma_lower(1/2, x^2) = sqrt(π) erf(x), ∂_x gamma_upper(a, x) = -x^(a - 1) exp(-x)
  theorem incomplete_beta: beta_lower(a, b, p) + beta_lower(b, a, 1 - p) = Beta(a, b)
  theorem beta_recurrence: beta_lower(a + 1, b, p) + beta_lower(a, b + 1, p) = beta_lower(a, b, p)
  theorem beta_values: beta_lower(2, 2, p) = p^2/2 - p^3/3, ∂_p beta_lower(a, b, p) = p^(a - 1) (1 - p)^(b - 1)
  refute beta_is_symmetric: beta_lower(a, b, p) = beta_lower(b, a, p)
}

model Bessel {
  constant ν
  coordinates x > 0, u

  let J := besselj(ν, x)
  let K := besselk(ν, x)
  theorem equation: x^2 ∂_x ∂_x J + x ∂_x J + (x^2 - ν^2) J = 0
  theorem modified_equation: x^2 ∂_x ∂_x K + x ∂_x K - (x^2 + ν^2) K = 0
  refute modified_is_not_ordinary: x^2 ∂_x ∂_x K + x ∂_x K + (x^2 - ν^2) K = 0
  theorem von_mises: ∂_u besseli(0, u) = besseli(1, u), besseli(1, -u) = -besseli(1, u), besseli(0, u) > 0
  theorem orders: besselk(-ν, x) = K, besselj(-3, u) = -besselj(3, u), ∂_x bessely(0, x) = -bessely(1, x)
  theorem wronskian: J ∂_x bessely(ν, x) - ∂_x J bessely(ν, x) = 2/(π x), K ∂_x besseli(ν, x) - besseli(ν, x) ∂_x K = 1/x
  theorem half_orders: besselk(3/2, x) = sqrt(π/(2x)) exp(-x) (1 + 1/x), besselj(1/2, x) = sqrt(2/(π x)) sin(x)
}
