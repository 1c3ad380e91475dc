# A divergent mean exists again where its coefficient vanishes, and its formula is wrong there.
model Pareto {
  coordinates a > 0, b
  density ∝ x^(-a - 1) for x in (1, ∞)
  refute cancelled_pole: E[(a - 1) x] = a
  refute at_the_pole: (E[(a - 1) x] at a = 1) = 1
  theorem outside_the_mean: (a - 1) E[x] = a
  theorem left_out: E[(a - 1) x]/(a - 1) = a/(a - 1)
  theorem elsewhere: (E[(a - 1) x] at a = 2) = 2
  theorem where_it_converges: E[(a - 3) x] = a (a - 3)/(a - 1)
  theorem unrelated: E[b x] = a b/(a - 1)
}

model ShiftedGamma {
  coordinates μ, a > 0
  density ∝ (x - μ)^(a - 1) exp(μ - x) for x in (μ, ∞)
  refute centred_score: E[∂_μ ℓ] = 0
}

model SmoothShiftedGamma {
  coordinates μ, a > 0
  assume smooth: a > 1
  density ∝ (x - μ)^(a - 1) exp(μ - x) for x in (μ, ∞)
  theorem centred_score: E[∂_μ ℓ] = 0
}
