# `extends A, B`: each parent is held to what the other declares.
import riemannian, regular, otef

model Positive { coordinates x > 0 }
model Anywhere { coordinates y }
model BothRanges extends Positive, Anywhere {
  theorem the_range_holds: abs(y) = y
  refute but_no_more: abs(y - 1) = y - 1
}

manifold Flat extends Riemannian { assume flat: R = 0 }
model Sphere extends Riemannian {
  coordinates 0 < θ < 3, φ
  metric g := diag(1, sin(θ)^2)
}
model Plane extends Riemannian {
  coordinates r > 0, φ
  metric g := diag(1, r^2)
}
model FlatSphere extends Flat, Sphere {  # error: flat
  theorem never_reached: R = 2
}
model FlatPlane extends Flat, Plane {
  theorem flat: Riem_{ijk}^l = 0
}

manifold Base {
  coordinates x^i
  scalar f
}
manifold One extends Base {
  scalar f := 1
  scalar w > 0
}
manifold Two extends Base { scalar f := 2 }
manifold Weighted extends Base { scalar w }
manifold Rivals extends One, Two { }  # error: both define
manifold Homonyms extends One, Weighted {  # error: ambiguous
  theorem one_definition_serves: f = 1
  theorem which: abs(w) = w
}

model Centred {
  coordinates μ
  density ∝ exp(-(x - μ)^2/2) for x in (-∞, ∞)
}
model Doubled {
  coordinates ν
  density ∝ exp(-(x - 2 ν)^2/2) for x in (-∞, ∞)
}
model TwoDensities extends Centred, Doubled { }  # error: already defined
model MadeRegular extends Regular, Centred {
  theorem information: g_{μμ} = 1
}

model Shifted {
  coordinates λ > 0, a
  density ∝ exp(-λ x) for x in [2 a, ∞)
}
model WrongEnd extends oTEF, Shifted { }  # error: lower end
