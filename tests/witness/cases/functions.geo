# Each function's Taylor coefficients, checked by a differential equation or a known relation.

model Functions {
  constant a > 0, b > 0
  coordinates z > 0, 0 < p < 1, w
  indices i over z, p, w

  theorem circular: ∂_w tan(w) = sec(w)^2, ∂_w cot(w) = -csc(w)^2, ∂_w ∂_w sin(w) = -sin(w)
  refute circular_sign: ∂_w cos(w) = sin(w)
  theorem inverse_circular: sin(asin(p)) = p, ∂_p acos(p) = -1/sqrt(1 - p^2), ∂_w ∂_w tan(atan(w)) = 0
  refute principal_branch: asin(sin(w)) = w
  theorem hyperbolic: ∂_w tanh(w) = sech(w)^2, ∂_w coth(w) = -csch(w)^2
  theorem inverse_hyperbolic: ∂_w sinh(asinh(w)) = 1, cosh(acosh(1 + z)) = 1 + z, ∂_p atanh(p) = 1/(1 - p^2)
  refute acosh_forgets_the_sign: acosh(cosh(w)) = w
  theorem gamma: ∂_z Gamma(z) = Gamma(z) digamma(z), ∂_z ∂_z ∂_z lgamma(z) = polygamma(2, z) = ∂_z trigamma(z)
  theorem reflection: Gamma(w) Gamma(1 - w) sin(π w) = π, exp(lgamma(w)) = abs(Gamma(w))
  refute gamma_is_positive: exp(lgamma(w)) = Gamma(w)
  theorem beta: Beta(z, 1) = 1/z, binomial(z + 2, 2) = (z + 2) (z + 1)/2, factorial(z) = z Gamma(z)
  theorem zeta: zeta(2) = π^2/6
  theorem errors: ∂_w erf(w) = 2 exp(-w^2)/sqrt(π), erf(w) + erfc(w) = 1, ∂_w normal_cdf(w) = normal_pdf(w)
  theorem incomplete: ∂_z gamma_lower(a, z) = z^(a - 1) exp(-z), ∂_p beta_lower(a, b, p) = p^(a - 1) (1 - p)^(b - 1)
  theorem by_a_parameter: ∂_z (gamma_lower(z, a) + gamma_upper(z, a)) = ∂_z Gamma(z)
  refute by_a_parameter_halved: ∂_z gamma_lower(z, a) = ∂_z Gamma(z)
  let equation(f, sign) := z^2 ∂_z ∂_z f + z ∂_z f + (sign z^2 - a^2) f
  theorem bessel: equation(besselj(a, z), 1) = equation(bessely(a, z), 1) = 0
  theorem modified_bessel: equation(besseli(a, z), -1) = equation(besselk(a, z), -1) = 0
  refute wrong_bessel: equation(besseli(a, z), 1) = 0
  theorem powers: ∂_z z^z = z^z (1 + log(z)), sqrt(w)^2 = abs(w)
  refute negative_base: w^a = abs(w)^a

  refute far_threshold: abs(w - 1000) = 1000 - w
  refute narrow_window: abs((w - 1000) (w - 1001)) = (w - 1000) (w - 1001)
  refute tiny_difference: tanh(100 + z) = 1
  refute sign_of_the_ratio: abs(w) ∝ w
  theorem constant_ratio: a exp(w + b) ∝ exp(w)
  theorem inequality: exp(w) > w, w^2 >= 0
  refute false_inequality: exp(w) > 3 w
  refute touches_at_zero: w^2 > 0
  refute touches_elsewhere: (w - 7)^2 > 0
  theorem substitution_keeps_the_bounds: (abs(z) at z = w) = w
  refute substitution_moves_the_point: (z at z = w) = z
}
