# `solve` in every dimension.
import otef

manifold Priors extends oTEF {
  solve exponents for constant ρ, τ: pm_truncation(evol(ρ, τ)) = 0
  theorem theorem_4: ρ = 1/2, τ = 0
  refute swapped: ρ = 0
  solve moments for scalar p > 0: mm_truncation(p) = 0
  theorem it_is_the_volume: p ∝ evol(0, 1/2)
  solve both for scalar q > 0: mm_truncation(q) = 0, pm_truncation(q) = 0  # hard
}
