# A witness meets the declarations that a claim does not mention, and meets them between its points.
import two_sided

manifold Between {
  coordinates x^i
  constant a, 0 < b < a
  constant c, d < c
  constant 1 < e < 0  # error: empty
}

manifold Confined {
  coordinates x^i
  constant a, 0 < b < a
  constant c, d < c

  theorem a_range_needs_room: abs(a) = a  # hard
  refute a_half_line_always_has_it: abs(c) = c
}

manifold Orientation {
  coordinates x^i
  metric g
  point P

  theorem signature_is_constant: abs(det(g) (det(g) at P)) = det(g) (det(g) at P)  # hard
  refute volume_is_constant: det(g) = (det(g) at P)
}

manifold Unnormalised {
  coordinates θ^i
  scalar q(x, θ) > 0
  density = q for x in (0, 1)  # error: mass
}

manifold Width extends TwoSided {
  theorem ends_are_ordered: abs(γ2 - γ1) = γ2 - γ1
  refute ends_are_positive: abs(γ2) = γ2
}
