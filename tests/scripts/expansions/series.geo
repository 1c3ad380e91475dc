# Taylor coefficients through every kind of node.
import regular

model Functions {
  coordinates a > 0, b
  constant ε, κ

  theorem powers:
    coefficient((a + ε)^5, ε, 2) = 10 a^3, coefficient(sqrt(a + ε), ε, 2) = -a^(-3/2) / 8,
    coefficient((1 + ε)^b, ε, 3) = b (b - 1) (b - 2) / 6, coefficient(a^ε, ε, 2) = log(a)^2 / 2,
    coefficient((b + ε)^2, ε, 3) = 0, coefficient(1 / (1 - ε - ε^2), ε, 30) = 1346269
  refute power_without_its_factorial: coefficient((1 + ε)^b, ε, 2) = b (b - 1)
  theorem functions:
    coefficient(tan(ε), ε, 7) = 17/315, coefficient(log(a + ε b), ε, 3) = b^3 / (3 a^3),
    coefficient(asin(ε), ε, 5) = 3/40, coefficient(erf(ε), ε, 3) = -2 / (3 sqrt(π)),
    coefficient(lgamma(a + ε), ε, 2) = trigamma(a) / 2, coefficient(abs(ε - a), ε, 1) = -1
  refute absolute_value_keeps_the_sign: coefficient(abs(b + ε), ε, 1) = 1

  theorem removable_singularities:
    coefficient(sin(ε) / ε, ε, 2) = -1/6, coefficient(ε / (exp(ε) - 1), ε, 4) = -1/720,
    coefficient(1 / sin(ε)^2 - 1 / ε^2, ε, 0) = 1/3, coefficient((1 + ε)^(1/ε), ε, 1) = -exp(1) / 2,
    coefficient(ε Gamma(ε), ε, 1) = digamma(1), coefficient(sqrt(ε^4 + ε^6), ε, 4) = 1/2,
    coefficient(abs(-ε^2), ε, 2) = 1, coefficient(ε cot(ε), ε, 2) = -1/3
  refute removable_singularity_is_zero: coefficient(sin(ε) / ε, ε, 0) = 0

  theorem substitutions:
    coefficient((sin(b) / b at b = ε), ε, 2) = -1/6, coefficient((ε / (ε + b) at b = ε), ε, 0) = 1/2,
    coefficient((a b^2 at a = a + ε b, b = b + ε a), ε, 2) = a^3 + 2 a b^2,
    coefficient((exp(ε b) at ε = ε + ε^2), ε, 2) = b + b^2/2, coefficient(ε^2 (b^2 at b = 1/ε), ε, 0) = 1
  theorem nested:
    coefficient(coefficient(exp(ε κ b + ε), ε, 2), κ, 1) = b, coefficient(∂_ε exp(ε b), ε, 2) = b^3 / 2,
    coefficient(ε coefficient(exp(ε b), ε, 2), ε, 1) = b^2 / 2

  tensor M_{ij} := [[1 + ε, 1], [1, 1 + ε b]]
  indices i j over a, b
  theorem singular_leading_matrix: coefficient(det(M_{ij}), ε, 1) = 1 + b
}

manifold Tensors {
  coordinates x^i
  indices i j k l over x
  metric g_{ij}
  constant ε
  scalar f, h
  vector X^i
  tensor S_{ij} symmetric
  random u^i ~ normal(g^{ij})
  random s ~ exponential(1 + ε)
  let M_{ij} := g_{ij} + ε S_{ij}
  let Y^i := X^i + ε u^i

  theorem inverse_matrix: coefficient(inverse(M_{ij}), ε, 2) = S^{ik} S_k{}^j
  theorem determinant:
    coefficient(det(M_{ij}), ε, 2) = det(g) ((g^{ij} S_{ij})^2 - S_{ij} S^{ij}) / 2
  refute determinant_is_a_power_of_the_trace: coefficient(det(M_{ij}), ε, 2) = det(g) (g^{ij} S_{ij})^2 / 2
  theorem many_factors:
    coefficient(M_{ij} Y^i Y^j, ε, 2) = g_{ij} u^i u^j + 2 S_{ij} X^i u^j
  theorem derivative: coefficient(∂_i exp(ε f), ε, 2) = f ∂_i f

  theorem constant_shift: coefficient((f at x = x + ε u), ε, 3) = u^i u^j u^k ∂_i ∂_j ∂_k f / 6
  theorem varying_shift:
    coefficient((f at x = x + ε X + ε^2 u), ε, 2) = X^i X^j ∂_i ∂_j f / 2 + u^i ∂_i f
  refute varying_shift_is_a_flow: coefficient((f at x = x + ε X), ε, 2) = lie(X, lie(X, f)) / 2
  theorem shifted_tensor: coefficient((S_{ij} at x = x + ε X), ε, 2) = X^k X^l ∂_k ∂_l S_{ij} / 2
  theorem heat_flow: coefficient(mean((f at x = x + ε u)), ε, 2) = g^{ij} ∂_i ∂_j f / 2
  theorem difference_quotient: coefficient(((f at x = x + ε X) - f) / ε, ε, 0) = lie(X, f)
  theorem law_that_varies: coefficient(mean(s^2 exp(ε h)), ε, 1) = 2 h - 4
}

manifold Expectations extends Regular {
  constant ε
  vector X^i

  theorem divergence_of_a_small_step: coefficient(E[ℓ - (ℓ at θ = θ + ε X)], ε, 2) = g_{ij} X^i X^j / 2
  theorem moving_law: coefficient((g_{ij} at θ = θ + ε X), ε, 1) = X^k ∂_k g_{ij}
  refute law_stays_put: coefficient((g_{ij} at θ = θ + ε X), ε, 1) = -X^k A30_{ijk}
}

model ConstantInTheDensity extends Regular {
  constant -1 < ε < 1
  coordinates λ > 0
  density ∝ exp(-λ (1 + ε) x) for x in [0, ∞)

  theorem moments: coefficient(E[x], ε, 2) = 1/λ, coefficient(ψ, ε, 2) = 1/2
  refute law_is_fixed: coefficient(E[x], ε, 1) = 0
}

# Term by term, each of these would be zero.
model MovingKink extends Regular {
  constant ε
  coordinates μ
  density ∝ exp(-(x - μ)^2 / 2) for x in (-∞, ∞)

  theorem absolute_value: coefficient(E[abs(x - ε)], ε, 2) = normal_pdf(μ)
  theorem root: coefficient(E[sqrt((x - ε)^2)], ε, 2) = normal_pdf(μ)
  theorem shifted: coefficient(E[(abs(x - μ) at μ = μ + ε)], ε, 2) = normal_pdf(0)
  refute term_by_term: coefficient(E[abs(x - ε)], ε, 2) = 0
  refute kink_of_a_logarithm: coefficient(E[exp(log((x - ε)^2)/2)], ε, 2) = 0  # hard
  refute shifted_term_by_term: coefficient(E[(abs(x - μ) at μ = μ + ε)], ε, 2) = 0
}

# A pole may cancel, and a leading term must not vanish on a region.
model Parts {
  coordinates t, s > 0
  constant ε

  theorem pole_of_digamma: coefficient(ε digamma(ε), ε, 1) = digamma(1)
  theorem pole_of_trigamma: coefficient(ε^2 trigamma(ε), ε, 2) = π^2/6
  refute residue: coefficient(ε digamma(ε), ε, 0) = 1
  refute flat_on_one_side: coefficient(ε/(ε + abs(t) - t), ε, 0) = 0  # hard
  theorem known_sign: coefficient(1/(ε + abs(s) + s), ε, 0) = 1/(2 s)
  theorem under_a_logarithm: coefficient(1/(ε + log(abs(t))), ε, 0) = 1/log(abs(t))
  refute on_both_sides: coefficient(1/(ε + sqrt(abs(t))), ε, 0) abs(t) = t/sqrt(abs(t))
  theorem never_flat: coefficient(1/(ε + abs(t) + 1), ε, 0) = 1/(abs(t) + 1)
}
