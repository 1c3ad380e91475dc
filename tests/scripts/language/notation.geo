# How expressions are read. Each `refute` is the reading that was not meant.
import riemannian

model Arithmetic {
  constant x_m > 0, letter, atlas
  coordinates x > 0, y > 0, theta, chi1

  theorem coefficient: 1/2 x = x/2 = 0.5 x = .5x = 5e-1 x = \tfrac{1}{2} x
  theorem division_is_left_to_right: x/y*x = x^2/y, x/y/x = 1/y, x/-y = -(x/y), x * -y = -x y
  theorem signs: -x^2 = -(x^2), x - -y = x + y, x^-2 = x⁻² = x**-2 = x^{-2} = 1/x²
  refute minus_binds_loosely: -x^2 = (-x)^2
  theorem exponent_is_one_atom: x^2y = y x^2, x^1/2 = x/2, x^{1/2} = \sqrt{x} = √(x)
  theorem decimals_are_exact: 0.1 + 0.2 = 0.3, 1e-3 = 1/1000, 1.5E2 = 150
  theorem product_not_call: x(y + 1) = x y + x, 2(x)(y) = 2 x y, π(x + 1) = π x + π
  theorem call_with_space: exp (x) = \exp\left( x \right) = \exp\left\{ x \right\}, ln(x) = log(x)
  theorem spellings: theta = \theta = θ = ϑ = 𝜃, chi1 = χ1 = \chi1 = χ₁, pi = \pi = π
  theorem pasted: x − y = x - y, x × y = x ⋅ y = x \cdot y = x\,y = 𝑥 𝑦
  theorem latex_letters_multiply: \theta\chi1 = θ χ1
  theorem underscore_in_a_name: x_m^2 = x_m x_m, ∂_x_m x_m^2 = 2 x_m
  theorem keywords_end_at_a_word: letter atlas = atlas letter
  theorem factorial: 3! = 6, x! = Gamma(x + 1)
  theorem derivative_takes_the_power: ∂_x x^2 y = 2 x y, ∂_{xy} (x^2 y) = 2 x, partial_theta theta = 1
  refute derivative_takes_one_factor: ∂_x x x = 2 x
  theorem continued: x +
    y   # a comment may stand between
    - x

    = y
  theorem inequalities: 0 < x < x + y, x^2 >= 0, -x \le 0
  refute false_inequality: x > y
  theorem substitution_is_simultaneous: (x - 2 y at x = y, y = x) = y - 2 x
  theorem substitution_follows_derivatives: (∂_x (x y^2) at y = x) = x^2
}

manifold Slots extends Riemannian {
  tensor B_{ij}, F^i{}_j, G^i_j, H_{ij}^k
  tensor S_{ij}^k symmetric
  vector X
  connection D^k_{ij}
  metric h

  theorem declared_counts_fill_in_order: H^k_{ij} = H_{ij}^k = H_ij^k = H^k_ij, F_j^i = F^i{}_j
  theorem staggered_fill_as_written: H^k{}_{ij} = g^{kl} H_{li}^m g_{mj}, B_i^j = B_{ik} g^{kj}
  refute staggering_matters: F_j{}^i = F^i{}_j
  refute order_matters: B_i^j = B^j_i
  theorem symmetry_is_among_like_slots: S_{ij}^k = S_{ji}^k
  theorem connection_slots: ∇[D]_i X^k = ∂_i X^k + D_{ij}^k X^j
  refute derivative_slot_is_first: ∇[D]_i X^k = ∂_i X^k + D_{ji}^k X^j
  theorem raised_derivative: ∂^i det(g) = g^{ij} ∂_j det(g)
  theorem numbered_letters: X^i1 X_i1 = X^i X_i = g_{i2 j2} X^i2 X^j2
  theorem closed_brackets_keep_their_letters: (X^i X_i) (X^i X_i) = (X^j X_j)^2
  theorem second_metric_has_its_own_inverse: h^{ij} h_{jk} = δ^i_k
  theorem first_metric_lowers: X_i = g_{ij} X^j
  theorem second_levi_civita: ∇[levi_civita(h)]_k h_{ij} = 0
  refute first_levi_civita: ∇_k h_{ij} = 0
  theorem inverse_with_its_operands_letters: inverse(B_{ij}) B_{jk} = δ^i_k
  theorem inverse_with_new_letters: inverse(B_{ij})^{kl} B_{lm} = inverse(B)^{kl} B_{lm} = δ^k_m
  refute inverse_is_not_transposed: inverse(B_{ij}) B_{kj} = δ^i_k
  theorem whole_tensors: (2 B - B)_{ij} = B_{ij}, lie(X, g) = lie(X, 2 g)/2, lie(X, g)_{ij} = lie(X, g_{ij})
  theorem lie_of_a_whole_connection: lie(X, D)_{ij}^k = lie(X, D_{ij}^k) = lie(X, D^k_{ij})
  theorem lie_of_a_difference: lie(X, D_{ij}^k - Γ_{ij}^k) = lie(X, D_{ij}^k) - lie(X, Γ_{ij}^k)
  theorem zero_fits_any: 0 = B_{ij} - B_{ij} + 0
}

manifold Parts {
  coordinates θ^i, γ
  indices i j k over θ
  indices a b c over θ, γ
  metric g_{ab}
  vector X^a
  tensor w_a, v_i
  scalar f
  vector V^i := X^i, V^γ := 1
  let u_i := ∂_i f, u_γ := f
  tensor A_{ij} antisymmetric := v_i w_j - v_j w_i, A_{iγ} := v_i, A_{γγ} := 0
  tensor full_{ab} := ∇_a w_b
  tensor dragged_{ab} := lie(X, g_{ab})

  theorem blocks_assemble: V^a u_a = X^i ∂_i f + f, A_{γi} = -v_i, A_{ab} = -A_{ba}
  theorem covariant_derivative_is_a_block_of_the_whole: ∇_i w_j = full_{ij}, ∇_γ w_i = full_{γi}
  theorem component_of_a_covariant_derivative: (∇_i w_b) δ^b_γ = full_{iγ}
  refute not_the_derivative_of_a_component: full_{iγ} = ∂_i w_γ
  theorem lie_derivative_is_a_block_of_the_whole: lie(X, g_{ij}) = dragged_{ij}
  refute lie_within_the_block: lie(X, g_{ij}) = X^a ∂_a g_{ij} + g_{kj} ∂_i X^k + g_{ik} ∂_j X^k
  theorem partial_tensor_is_zero_elsewhere: lie(X, v_i) = X^a ∂_a v_i + v_j ∂_i X^j
  theorem linear: ∇_k (v_i + w_i) = ∇_k v_i + ∇_k w_i
  theorem counts: dim(θ, γ) = δ^a_a, δ^γ_γ = 1, δ^i_γ = 0
}

model Polar extends Riemannian {
  coordinates u > 0, v
  metric g_{ij} := δ_{ij}
  coordinates Round: r := sqrt(u^2 + v^2), φ := atan(v/u)
  vector X := [-v, u]
  let components := X^u
  let twice(D) := scalar_curvature(D)
  let curved := scalar_curvature(Γ)

  theorem metric_law: g[Round]_{rr} = 1, g[Round]_{φφ} = r^2, g[Round]^{φφ} = 1/r^2
  theorem vector_law: X[Round]^r = 0, X[Round]^φ = 1, X[Round]_φ = r^2
  theorem connection_law: Γ[Round]_{φφ}^r = -r
  theorem let_is_read_afresh: components[Round] = 0
  theorem arguments_follow_the_chart: curved[Round] = twice[Round](Γ[Round]) = 0
  theorem either_way: curvature[Round](Γ)_{ijk}^l = curvature[Round](Γ[Round])_{ijk}^l = 0
  theorem jacobian: jacobian(Round) = 1/r
  refute inverted_jacobian: jacobian(Round) = r
}
