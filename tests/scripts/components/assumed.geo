# Assumptions in models: what they prove, and what they must not.

model Inequality {
  coordinates u, v
  assume ordered: u < v
  theorem narrowed: abs(u - v) = v - u
  refute not_positive: abs(v) = v
}

model Growth {
  coordinates u, v
  scalar f
  assume growth: ∂_u f = v f
  theorem prolonged: ∂_u ∂_v f = f + v ∂_v f, ∂_u ∂_u f = v^2 f
  refute not_zero: f = 0
  theorem elsewhere: (∂_u f at v = 2) = 2 (f at v = 2)
}

model Integrability {
  coordinates u, v
  scalar f
  assume first: ∂_u f = v f
  assume second: ∂_v f = 0
  theorem only_zero: f = 0
}

model TiedConstants {
  constant a > 0, b
  coordinates u
  assume tie: a = 2 b
  theorem sign_is_kept: abs(b) = b
  refute equal: a = b
}

model LimitedDependence {
  coordinates u, v
  scalar f(u), h
  assume same: f = h
  theorem dependence_is_kept: ∂_v h = 0
  refute constant: ∂_u h = 0
}
