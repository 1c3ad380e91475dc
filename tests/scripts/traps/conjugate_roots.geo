# Cancelling through a square root neither adds the pole of the conjugate nor removes a true one.

model Roots {
  coordinates t
  constant a > 0, b > 0

  theorem cancels: (a - t^2)/(sqrt(a) + t) = sqrt(a) - t
  refute cancels_the_other_factor: (a - t^2)/(sqrt(a) + t) = sqrt(a) + t
  theorem where_the_conjugate_vanishes: (1/(sqrt(a) + sqrt(b)) at b = a) = 1/(2 sqrt(a))
  theorem slope_where_it_vanishes: (∂_t (1/(sqrt(1 + t^2) + 1)) at t = 0) = 0
  theorem series_where_it_vanishes: coefficient(t/(sqrt(1 + a) + 1), a, 1) = -t/8
  refute root_of_a_square: (t^2 - a^2)/(sqrt(t^2) + a) = t - a

  show ((a - t^2)/(sqrt(a) - t) at t = sqrt(a))  # error: denominator
}
