# A field does not depend on a point, a random variable or an observation that it was not declared with.

model OfAPoint {
  coordinates t
  scalar h
  point P
  assume follows_the_point: h = P^t  # error: contradicts
}

model OfARandomVariable {
  coordinates t
  scalar h
  random u ~ normal(1)
  assume is_random: h = u  # error: contradicts
}

model OfAnObservation {
  coordinates t > 0
  density ∝ exp(-t x) for x in (0, ∞)
  scalar f(x), h
  assume square: f = x^2

  theorem rule_reaches_inside_the_mean: E[f] = 2/t^2
  refute mean_is_the_value: E[f] = f

  assume is_observed: h = x  # error: contradicts
}

# An inequality that confines the observation does not confine the mean over it.
model ThroughAFunction {
  coordinates t
  density ∝ exp(-(x - t)^2/2) for x in (-∞, ∞)
  scalar h(x)
  assume below: h^2 < x

  refute observation_is_positive_in_the_mean: E[abs(x)] = E[x]
}
