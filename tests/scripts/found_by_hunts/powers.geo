# Laws of powers that fail only at a negative base, with exponents that are whole or half.

manifold Fields {
  coordinates x^i
  constant a, b, c > 0
  scalar f, h
  scalar p > 0

  theorem positive_base: (p^a)^b = p^(a b)
  refute nested: (f^a)^b = f^(a b)
  refute nested_positive_exponent: (f^a)^c = f^(a c)
  refute nested_the_other_way: (f^c)^a = f^(a c)
  refute halved: (f^a)^(3/2) = f^(3a/2)
  refute product: ((f h)^a)^b = (f h)^(a b)
}

model Coordinates {
  coordinates u, v
  constant a, b, c > 0

  theorem whole_outer_exponent: (u^a)^3 = u^(3a)
  refute nested: (u^a)^b = u^(a b)
  refute nested_positive_exponent: (u^a)^c = u^(a c)
  refute of_a_sum: ((u + v)^a)^b = (u + v)^(a b)
}
