# `extends`: binding by position, shadowing, and what a child may define.
import otef
import regular
import two_sided

manifold Parent {
  coordinates θ^i, γ > 0
  indices i j over θ
  constant k > 0
  scalar f(θ)
  vector X^i
  let slope := X^i ∂_i f + k γ
}

model Defines extends Parent {
  coordinates a, b, t > 1
  constant k := 2
  scalar f := a b
  vector X := [a, 1]
  theorem parent_sees_the_definitions: slope = a b + a + 2 t
  theorem parent_names_stay: γ = t, dim(θ) = 2
}

model Shadows extends Parent {
  coordinates t > 0
  constant k
  theorem empty_block: ∂_t slope > 0
  refute new_name_is_not_the_parents: slope = k t
}

manifold TwoBlocks {
  coordinates p^i, q^a
  let count := dim(p) - dim(q)
}

model Grouped extends TwoBlocks {
  coordinates (u, v, w), (z)
  theorem groups: count = 2
}

model Ungrouped extends TwoBlocks {
  coordinates u, v, w  # error: ambiguous
}

model TooFew extends TwoSided {
  coordinates a  # error: TwoSided
}

model OutOfRange extends Parent {
  coordinates a, t  # error: range
}

model WrongSign extends Parent {
  coordinates a, t > 0
  constant k := -1  # error: range
}

model WrongDependence extends Parent {
  coordinates a, t > 0
  scalar f := a t  # error: dependence
}

model Unnamed extends Parent {  # error: coordinates
}

manifold Harmonic {
  coordinates x^i
  scalar f
  vector X^i
  assume conserved: X^i ∂_i f = 0
}

model Meets extends Harmonic {
  coordinates u, v
  scalar f := u^2 + v^2
  vector X := [-v, u]
  theorem holds: X^i ∂_i f = 0
}

model Breaks extends Harmonic {
  coordinates u, v
  scalar f := u^2 + v^2
  vector X := [u, v]  # error: conserved
}

model StillAssumes extends Harmonic {
  coordinates u, v
  vector X := [1, 0]
  theorem inherited: ∂_u ∂_v f = 0
  refute no_more: ∂_v f = 0
}

model Replaced extends oTEF {
  coordinates θ > 0, γ
  density ∝ exp(-θ x) for x in [γ, ∞)
  theorem statistic: F_θ = -x, lower_end = γ
  show statistic_θ  # error: replaced
}

model Again extends Replaced {
  density ∝ exp(-2 θ x) for x in [γ, ∞)  # error: already
}

model ThroughItsField extends oTF {
  coordinates θ > 0, γ
  scalar log_q := -θ x
  constant fixed_end := 10
  assume inside: γ < 10
  theorem concrete: c = θ / (1 - exp(-θ (10 - γ)))
}

model SecondMetric extends oTEF {
  coordinates θ > 0, γ
  metric g := diag(1, 1)  # error: already
}

model UpperEnd extends oTF {
  coordinates a > 0, b > 0
  density ∝ x^(a - 1) for x in (0, b]  # error: Jump
}

model NotNested extends Jump {
  coordinates t > 1
  density ∝ 1 for x in [t, t^2]  # error: nested
}

model Nested extends Jump {
  coordinates t > 0
  density ∝ 1 for x in [-t, 2 t]
  theorem both_ends_move: c = -1/t
}

model NothingMoves extends Jump {
  coordinates λ > 0
  density ∝ exp(-λ x) for x in (0, ∞)  # error: singular
}

model MovingCount extends Regular {
  coordinates N > 1
  density ∝ 1 for x in {1, ..., N}  # error: discrete
}

model HiddenPotential extends oTEF {
  coordinates α > 0, k > 0
  density = α/k * (x/k)^(-α - 1) for x in [k, ∞)
  theorem expanded: ψ = -log(α) - α log(k)
}
