# The evaluator may meet this equation by defining the constant, and then adjust f and h around it.
manifold ConstantOfAnEquation {
  coordinates x^i
  constant α
  scalar f, h
  vector X^i
  assume given: f = h^2 + α

  theorem slope: lie(X, f) = 2 h lie(X, h)
  theorem long_audit: sqrt((f - α)^3) = abs(h)^3
  refute rare: f + 100 > h^2
}
