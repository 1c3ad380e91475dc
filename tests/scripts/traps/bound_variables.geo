# Substitutions, means and series bind their variables, and never capture a variable of another.

model Named {
  coordinates t
  constant a, ε
  random u ~ normal(t^2 + 1), s ~ exponential(exp(ε)), v ~ normal(1 + ε + ε^2)

  theorem law_stays_at_the_current_point: mean((u^2 at t = 1)) = t^2 + 1
  refute law_moves_with_the_operand: mean((u^2 at t = 1)) = 2
  theorem law_moves_with_the_mean: (mean(u^2) at t = 1) = 2
  theorem random_point_of_a_mean: mean((mean(u^2) at t = u)) = t^2 + 2
  theorem random_value_stays_outside: (mean(a u^2) at a = u) = u (t^2 + 1)
  refute random_value_is_captured: (mean(a u^2) at a = u) = mean(u^3)
  theorem series_variable_stays_outside: (coefficient(exp(a ε), ε, 2) at a = ε) = ε^2/2
  refute series_variable_is_captured: (coefficient(exp(a ε), ε, 2) at a = ε) = 1
  theorem series_of_a_law: coefficient(mean(s), ε, 1) = -1, coefficient(mean(v^4 exp(ε)), ε, 1) = 9
  refute series_passes_through_a_law: coefficient(mean(s), ε, 1) = mean(coefficient(s, ε, 1))
  theorem swap_inside_a_series: coefficient((exp(ε + a) at ε = a, a = 3 ε), ε, 1) = 3 exp(a)
  theorem shift_before_the_derivative: coefficient(∂_t (t^3 at t = t + ε t), ε, 1) = 9 t^2
  theorem shift_after_the_derivative: coefficient((∂_t t^3 at t = t + ε t), ε, 1) = 6 t^2
}

manifold General {
  coordinates t, z^i
  constant a, ε
  random u ~ normal(t^2 + 1), s ~ exponential(exp(ε))

  theorem law_stays_at_the_current_point: mean((u^2 at t = 1)) = t^2 + 1
  refute law_moves_with_the_operand: mean((u^2 at t = 1)) = 2
  theorem random_point_of_a_mean: mean((mean(u^2) at t = u)) = t^2 + 2
  theorem random_value_stays_outside: (mean(a u^2) at a = u) = u (t^2 + 1)
  refute random_value_is_captured: (mean(a u^2) at a = u) = mean(u^3)
  theorem derivative_of_a_law: ∂_ε mean(s^2) = -4 exp(-2 ε)
  refute derivative_passes_through_a_law: ∂_t mean(u^2) = mean(∂_t u^2)
  theorem shifted_law: mean(coefficient((mean(u^2) at t = t + ε u), ε, 2)) = t^2 + 1
}
