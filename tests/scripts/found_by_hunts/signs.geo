# Signs that are plain as written, and hidden once a polynomial is expanded.

model Squares {
  coordinates u, v, w
  scalar p := 1 + (3 u v + v - 3)^2
  scalar n := -2 - (u w - 2 v^2 + w)^2

  theorem positive: p > 0, n < 0, sqrt(p) > 0, p^2 + exp(u) > 1, 1/p^2 <= 1/p
  theorem roots: sqrt(p^2) = p, abs(n p) = -n p
  refute reaches_one: p > 1
  refute square_less_a_little: p - 2 > 0
}

# An angle with many terms is not expanded.
model LongAngles {
  coordinates u, v
  let a := 2 + (3 u v + v - 3)^2

  theorem pythagoras: sqrt(1 - sin(a)^2) = abs(cos(a))
  theorem symmetries: sin(-a) = -sin(a), cos(a + π) = -cos(a), sin(π/2 - a) = cos(a)
  theorem doubling: sin(2 a) = 2 sin(a) cos(a), sin(a + u) = sin(a) cos(u) + cos(a) sin(u)
  theorem derivative: ∂_u cos(a) = -sin(a) ∂_u a
  refute odd_cosine: cos(-a) = -cos(a)
}

# Squares that no longer factor once sin² or a root's square has been rewritten.
manifold HiddenSquares {
  coordinates x^i
  scalar f, h
  scalar p > 0, q > 0

  theorem sine: sqrt((h - sin(h))^2) = abs(h - sin(h))
  theorem root: sqrt(q + 2 f sqrt(q) + f^2) = abs(sqrt(q) + f)
  theorem nested: sqrt(p + q - 2 sqrt(p q)) = abs(sqrt(p) - sqrt(q))
  theorem with_a_factor: sqrt(p (f + abs(h))^2) = sqrt(p) abs(f + abs(h))
  refute sine_without_abs: sqrt((h - sin(h))^2) = h - sin(h)
  refute root_negated: sqrt(q + 2 f sqrt(q) + f^2) = -abs(sqrt(q) + f)
}
