# Text that could be read two ways, or not at all.
import exponential_family

manifold Expressions extends Riemannian {
  scalar f, h
  constant α, β
  vector X^i
  tensor w_i
  metric second
  let along(s) := X^i ∂_i s
  let broken := 1/(f - f)  # error: zero

  show broken + 1
  show 2 broken
  show 1/2(f)  # error: ambiguous
  show f^2/2 h  # error: ambiguous
  show f/2/3 h  # error: ambiguous
  show f^2^3  # error: ambiguous
  show f²^3  # error: ambiguous
  show 1 000  # error: ambiguous
  show f(x)  # error: ambiguous
  show f(h + 1)  # error: ambiguous
  show beta(1, 2)  # error: Beta
  show Γ(α)  # error: Gamma
  show αβ  # error: product
  show e^f  # error: exp
  show log f  # error: brackets
  show sin^2(f)  # error: power
  show 2^log(f)^2  # error: ambiguous
  show exp(w_i)  # error: i
  show 1/w_i  # error: i
  show X^i (X^i w_i)  # error: i
  show X w_i  # error: indices
  show w_i + X^i  # error: i
  show g^{-1}  # error: inverse
  show g_{11}  # error: indices
  show f_i  # error: f
  show f^i  # error: i
  show δ_{ij}  # error: ambiguous
  show second^i_j  # error: ambiguous
  show lie(X, Γ_{ij,k})  # error: ambiguous
  show lie(X^i, f)  # error: whole
  show ∂ f  # error: index
  show f ∂_i  # error: nothing
  show ∂_i^2 f  # error: power
  show ∇[X]_i f  # error: connection
  show along(f, h)  # error: argument
  show along(w_i)  # error: whole
  show curvature(f)_{ijk}^l  # error: curvature
  show (f at f = 1)  # error: let
  show coefficient(f, h, 1)  # error: constant
  show coefficient(f, α, 1/2)  # error: whole
  show 1,5  # error: ,
  show |f|  # error: abs
  show ∞  # error: end
  show [f, h]  # error: block
  show E[f]  # error: density
  show later  # error: before
  theorem no_relation: f  # error: relation
  theorem double: f == f  # error: single
  theorem proportional: w_i ∝ w_i  # error: i
  theorem double: f = f  # error: twice
  scalar later
}

model Components extends Riemannian {
  coordinates u > 0, v
  metric g := diag(1, u^2)
  vector X := [u, v]
  coordinates Other: p := u + v, q := u - v

  show lie(X, g_{vv})  # error: ambiguous
  show ∇_u X^v  # error: ambiguous
  show ∇_u (X^u X^v)  # error: ambiguous
  show g_{pp}  # error: Other
  show g[Other]_{uu}  # error: Other
  show g_{uu}(u)  # error: ambiguous
  show (u at p = 1)  # error: p
  show (u at u = 1, u = 2)  # error: twice
  show diag(1, 2, 3)  # error: 3
  show curvature(Γ[Other])_{ijk}^l  # error: chart
}

manifold Swapped extends ExponentialFamily {
  show mean(ℓ)  # error: E
  show ψ(θ)  # error: ambiguous
}

manifold NotSymmetric {
  coordinates x^i
  indices i j over x
  tensor B_{ij}
  metric g_{ij} := B_{ij}  # error: symmetric
}

manifold MissingBlock {
  coordinates θ^i, γ
  indices i j over θ
  tensor S_{ij} symmetric
  metric g_{ij} := S_{ij}, g_{γγ} := 1  # error: block
}

manifold Equals {
  coordinates x^i
  let f = 1  # error: :=
}

manifold Misspelt {
  coordinates x^i
  scaler f  # error: scalar
}

manifold WrongLetters {
  coordinates x^i
  indices i j over x
  tensor w_i
  let v_i := w_j  # error: j
}

manifold UnusedDefinition {
  coordinates x^i
  scalar speed
  let faster(f) := f sped  # error: speed
}

manifold Circular extends Riemannian {
  metric g := (1 + R) g  # error: itself
}

model SingularChart {
  coordinates u, v
  coordinates Flat: p := u + v, q := 2 u + 2 v  # error: singular
}

model ShortChart {
  coordinates u, v
  coordinates Flat: p := u  # error: each
}

model Steps extends Regular {
  coordinates λ > 0
  density ∝ exp(-λ x) for x in {0, 2, ...}  # error: steps
}

model Slips {
  coordinates x > 0
  constant E
  theorem bracketed: ∂_x (1/x) = -1/x^2
  show ∂_x 1/x  # error: number 1
  show 2E-1  # error: E is declared
}
