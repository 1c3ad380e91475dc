# Constants and functions that are found, and systems that have no solution.
import regular
import otef

model Equations {
  coordinates u > 0, v > 0

  solve linear for constant a, constant b: a u + b v = 2 u - (a + 1) v
  theorem both: a = 2, b = -3
  solve quadratic for constant m > 0: u^2 ∂_u ∂_u (u^m) = 6 u^m
  theorem positive_root: m = 3
  solve exponent for constant k: u^k = u^2
  theorem square: k = 2
  unsolvable varies for constant n: n u = v
  unsolvable imaginary for constant n: n^2 u = -u
  unsolvable out_of_range for constant n > 0: n u = -u

  solve gradient for scalar p > 0: ∂_u log(p) = v + 1/u, ∂_v log(p) = u
  theorem potential: p ∝ u exp(u v)
  unsolvable curl for scalar n > 0: ∂_u log(n) = v, ∂_v log(n) = -u
  solve zero_is_a_solution for scalar z: ∂_u z = v z, ∂_v z = 0
  theorem trivial: z = 0
  solve rotation for scalar q > 0: v ∂_u q - u ∂_v q = q
  solve transport for scalar r > 0: ∂_u r + ∂_v r = r / (1 + (u - v)^2)
  solve additive for scalar s: ∂_u s = log(u), ∂_v s = cos(v)
  solve second_order for scalar t: ∂_u ∂_u t + t = u^2
  solve by_sympy for scalar w > 0: (1 + u + u^2) ∂_u w = w
  unsolvable negative for scalar n > 0: n = -u^2
  unsolvable limited for scalar n(u) > 0: ∂_u n = v n
}

model Commutators {
  coordinates u, v, w
  solve heisenberg for scalar p > 0: ∂_u p = 0, ∂_v p + u ∂_w p = u p
  theorem vertical: p ∝ exp(w)
  unsolvable second_bracket for scalar q > 0: ∂_u q = 0, ∂_v q + u ∂_w q = u^2 q
}

model Pareto extends oTEF {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)

  solve both for scalar p > 0: pm_truncation(p) = 0, pm_regular(p, α) = 0
  theorem reference_prior: p ∝ 1/(α k)
  unsolvable moments for scalar q > 0: mm_truncation(q) = 0, mm_regular(q)_i = 0
}
