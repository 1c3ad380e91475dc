# A parent with an arbitrary density allows kinks and fixed jumps, but no jump that moves inside the support.
import regular

model Laplace extends Regular {
  coordinates μ
  density ∝ exp(-abs(x - μ)) for x in (-∞, ∞)
  theorem mean_score: E[∂_μ ℓ] = 0
}

model FixedStep extends Regular {
  coordinates r > 0
  density ∝ (2 + abs(x - 1)/(x - 1)) exp(-r x) for x in (0, ∞)
  theorem mean_score: E[∂_r ℓ] = 0
}

model ChangePoint extends Regular {
  coordinates 0 < m < 1
  density ∝ 2 + abs(x - m)/(x - m) for x in [0, 1]  # error: jump
}

model AssumedIntegrand {
  coordinates t > 0
  density ∝ exp(-t x) for x in (0, ∞)
  scalar f(x), h(x)
  assume given: f = x^2, h = exp(x^2)
  theorem second_moment: E[f] = 2/t^2
  theorem cancels: E[h] - E[h] = 0  # error: diverges
}
