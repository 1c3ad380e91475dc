# Identities of the elementary functions, each beside a near miss.

model Powers {
  constant a, b
  coordinates x > 0, y > 0, u, v

  theorem exponents_add: x^a x^b = x^(a + b), x^(a + 1/2) = x^a sqrt(x), 2^a 3^a = 6^a, 4^a = 2^(2a)
  theorem powers_nest: (x^a)^b = x^(a b), (x^(1/3))^(3/2) = sqrt(x), (x y)^a = x^a y^a, x^0.5 x^0.25 = x^0.75
  theorem any_base: u^a u^b = u^(a + b), (u^a)^2 = u^(2a), (u v)^a = u^a v^a, u^(a + 1/2) = u^a sqrt(u)
  theorem any_base_derivative: ∂_u (u^a) = a u^(a - 1), (u^a at u = -2, a = 3) = -8
  theorem constant_factor: a x ∝ x, exp(u + a) ∝ exp(u)
  refute exponent_may_be_whole: u^a = abs(u)^a
  refute powers_do_not_add: (x + y)^a = x^a + y^a
  theorem exponentials: exp(u/2)^2 = exp(u), exp(u/2) exp(u/3) = exp(5u/6), exp(u + v) = exp(u) exp(v)
  theorem fractions_in_exponents: exp(1/(x + 1)) exp(1/(y + 1)) = exp((x + y + 2)/((x + 1) (y + 1)))
  theorem large_exponents: exp(1000000 u) = exp(500000 u)^2, x^(a/(a + 1)) x^(1/(a + 1)) = x
  theorem logarithms: log(exp(u)) = u, exp(a log(x)) = x^a, log(12 x^2/y) = 2 log(2 x) + log(3) - log(y)
  theorem softplus: log(1 + exp(u)) - log(1 + exp(-u)) = u
  theorem log_of_a_square: log(u^2) = 2 log(abs(u))
  theorem conjugates: 1/(sqrt(x + 1) + sqrt(x)) = sqrt(x + 1) - sqrt(x)
  theorem conjugate_logarithms: x log(sqrt(x + 1) + sqrt(x)) + x log(sqrt(x + 1) - sqrt(x)) = 0
  theorem conjugate_powers: (1 + sqrt(1 + x))^a (sqrt(1 + x) - 1)^a = x^a
  theorem nested_roots: sqrt(3 + 2 sqrt(2)) = 1 + sqrt(2), sqrt(x + 2 sqrt(x) + 1) = 1 + sqrt(x)
  refute nested_root_of_the_wrong_sign: sqrt(3 - 2 sqrt(2)) = 1 - sqrt(2)
  theorem derivatives: ∂_x (x^x) = x^x (1 + log(x)), ∂_u asinh(u) = 1/sqrt(1 + u^2), ∂_u (abs(u)^3) = 3 u abs(u)
}

model Signs {
  coordinates u, v, 0 < p < 1

  theorem absolute_values: sqrt(u^2) = abs(u), abs(u v) = abs(u) abs(v), abs(abs(u) + 1) = abs(u) + 1
  theorem root_narrows_the_domain: sqrt(u)^2 = abs(u), sqrt(u v)^2 = u v, sqrt(u) exp(abs(u)) = sqrt(u) exp(u)
  refute roots_do_not_split: sqrt(u v) sqrt(u/v) = u
  theorem both_halves: (u + abs(u)) (u - abs(u)) = 0
  refute one_half: u + abs(u) = 0
  theorem zero_divisor: u/(u + abs(u)) = 1/2
  theorem thin_piece_vanishes: sqrt(u^2 (v - 1)) abs(v - 1) = sqrt(u^2 (v - 1)) (v - 1)
  theorem ranges: sqrt((p - 1)^2) = 1 - p, abs(log(p)) = -log(p), p^2 < p, p (1 - p) <= 1/4
  theorem squares: u^2 + u v + v^2 >= 0, u^4 - u + 1 > 0, exp(u) >= 1 + u, cosh(u) >= 1, abs(u) + abs(v) >= u - v
  refute square_is_larger: u^2 >= u
  theorem constant_ratio: sqrt(4 u^2) ∝ abs(u), sqrt(u) abs(u) ∝ u^(3/2)
  refute ratio_jumps: abs(u) ∝ u
  refute smooth_pieces_differ: atan(u) + atan(1/u) ∝ 1
}

model Disc {
  coordinates u, v
  assume inside: u^2 + v^2 < 1

  theorem shadows: abs(1 - u) = 1 - u, abs(v + 2) = v + 2, u^2 + v^2 < 2
  refute no_smaller: u < 1/2
}

model Circular {
  coordinates 0 < θ < π, 0 < x < 1, u, v

  theorem pythagoras: sin(u)^2 + cos(u)^2 = 1, sec(u)^2 = 1 + tan(u)^2, csc(u)^2 = 1 + cot(u)^2
  theorem sums: sin(u + v) = sin(u) cos(v) + cos(u) sin(v), cos(3u) = 4 cos(u)^3 - 3 cos(u)
  theorem halves: cos(u) = 1 - 2 sin(u/2)^2, tan(u/2) = sin(u)/(1 + cos(u))
  theorem sum_to_product: sin(u) + sin(v) = 2 sin((u + v)/2) cos((u - v)/2)
  theorem half_angle_root: sin(θ/2) = sqrt((1 - cos(θ))/2)
  theorem shifts: sin(u + π/2) = cos(u), cos(π - u) = -cos(u), tan(u + π) = tan(u)
  theorem values: sin(π/6) = 1/2, cos(π/12) = (sqrt(6) + sqrt(2))/4, cos(π/5) - cos(2π/5) = 1/2, tan(π/8) = sqrt(2) - 1
  theorem sine_is_positive: sqrt(1 - cos(θ)^2) = sin(θ), log(sin(θ)^2) = 2 log(sin(θ))
  refute cosine_is_not: sqrt(1 - sin(θ)^2) = cos(θ)
  theorem inverses: sin(asin(x)) = x, cos(atan(u)) = 1/sqrt(1 + u^2), acos(cos(θ)) = θ, atan(tan(x)) = x
  refute half_angle_of_any_sign: sqrt(2 + 2 cos(u)) ∝ cos(u/2)
  refute inverse_off_its_branch: asin(sin(θ)) = θ
  theorem inverse_values: atan(1) = π/4, acos(1/2) = π/3, atan(sqrt(3)) = π/3, asin(0) = atan(0) = 0
  theorem machin: 4 atan(1/5) - atan(1/239) = π/4
  theorem complement: atan(x) + atan(1/x) = π/2, asin(x) = atan(x/sqrt(1 - x^2)), acos(x) = asin(sqrt(1 - x^2))
  refute complement_of_any_sign: atan(u) + atan(1/u) = π/2
  theorem hyperbolic: cosh(u)^2 - sinh(u)^2 = 1, sinh(2u) = 2 sinh(u) cosh(u), tanh(u/2) = sinh(u)/(1 + cosh(u))
  theorem inverse_hyperbolic: sinh(asinh(u)) = u, asinh(-u) = -asinh(u), atanh(tanh(u)) = u, asinh(sinh(u)) = u
  theorem even_inverse: acosh(cosh(x)) = x
  refute even_inverse_of_any_sign: acosh(cosh(u)) = u
}
