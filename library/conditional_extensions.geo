# The PML and MPML priors beyond dispersion models.
#
# Results: the two-parameter exponential family and its saddlepoint prior; canonical-link regression
#   and two binomials; the median in the Laplace and logistic families; the location-power family; normal
#   strata of any number and sizes.
# Conventions: those of `conditional`. ξ is the canonical parameter that is paired with t.
# Source: the paper named in `conditional`.
import conditional

# Canonical parameters (ξ, ψ), where λ is the mean of the statistic t of ξ.
manifold TwoParameterExponential extends CanonicalPair {
  coordinates Mixed: λ := η_ξ, ψ' := ψ

  # The saddlepoint approximation to the PML prior, to be taken where λ = t.
  let saddlepoint_pml := sqrt(g_{ξξ})

  theorem mle_of_λ_is_t_at_every_ψ: ∂_ξ ℓ = t - λ
  theorem mixed_coordinates_are_orthogonal: g[Mixed]_{λ ψ'} = 0
  refute canonical_coordinates_are_orthogonal: g_{ξψ} = 0
  # The right side is free of x. So the ratio of the likelihood to the marginal density of t is free of ξ.
  theorem t_is_sufficient_for_ξ: ∂_ξ (ℓ - ξ t) = -E[t]
  theorem saddlepoint_prior_is_the_asymptotic_one: g[Mixed]_{λλ} g_{ξξ} = 1
}

# Logistic regression on two covariate values, as the smallest case of a canonical link.
model CanonicalRegression extends ExponentialFamily {
  constant z1, z2
  assume covariate_varies: z1 < z2
  coordinates α, ψ
  density ∝ exp(α (x + y) + ψ (z1 x + z2 y)) for x in {0, 1}, y in {0, 1}
  let response(predictor) := 1 / (1 + exp(-predictor))

  theorem mean_of_t: E[x + y] = η_α = response(α + ψ z1) + response(α + ψ z2)
  refute mean_of_t_as_printed: E[x + y] = 2 α + ψ (z1 + z2)
}

# x of n1 and y of n2 successes, with log odds ξ + ψ and ξ. The statistic is t = x + y.
model TwoBinomials extends ExponentialFamily {
  constant n1 > 0, n2 > 0
  constant ε
  coordinates ξ, ψ
  density ∝ binomial(n1, x) binomial(n2, y) exp(ξ (x + y) + ψ x)
    for x in {0, 1, ..., n1}, y in {0, 1, ..., n2}
  let p := 1 / (1 + exp(-ξ - ψ))
  let q := 1 / (1 + exp(-ξ))

  # The generating function of t.
  let generating := (1 - p + ε p)^n1 (1 - q + ε q)^n2
  # The probability of a given t.
  let marginal(t) := coefficient(generating, ε, t)
  # The normaliser of the conditional likelihood.
  let C(t) := coefficient((1 + ε exp(ψ))^n1 (1 + ε)^n2, ε, t)
  # exp(ξ) at the MLE for fixed ψ, the positive root of a quadratic. It needs 0 < t < n1 + n2.
  let slope(t) := (n1 - t) exp(ψ) + n2 - t
  let odds(t) := 2 t / (slope(t) + sqrt(slope(t)^2 + 4 t (n1 + n2 - t) exp(ψ)))
  # The reciprocal of the marginal, where exp(ξ) = w.
  let reciprocal(t, w) := (1 + w exp(ψ))^n1 (1 + w)^n2 / (C(t) w^t)
  # The PML prior.
  let pml(t) := reciprocal(t, odds(t))
  # The MPML prior, in dξ dψ.
  let mpml(t) := pml(t) jeffreys

  theorem mean_of_t: E[x + y] = n1 p + n2 q
  theorem law_of_t for constant w > 0: E[w^(x + y)] = (generating at ε = w)
  theorem jeffreys_prior: jeffreys ∝ sqrt(p (1 - p) q (1 - q))
  theorem profile_mle for constant t > 0: (n1 p + n2 q at ξ = log(odds(t))) = t
  theorem profile_prior: reciprocal(1, exp(ξ)) marginal(1) = reciprocal(3, exp(ξ)) marginal(3) = 1
  refute t_is_ancillary: ∂_ψ marginal(3) = 0
}

# The Laplace family, where t is not sufficient for λ.
model LaplaceMedian extends LocationScale, Orthogonal {
  coordinates λ, ψ > 0
  density = ψ exp(-ψ abs(x - λ)) / 2 for x in (-∞, ∞)

  theorem priors: jeffreys = 1, mpml ∝ 1/ψ, asymptotic_mpml ∝ mpml

  # A is the sum of the distances from the median.
  constant A > 0
  theorem score_of_the_pml_mode: ∂_ψ log(ψ^n exp(-ψ A) pml) = (n - 1)/ψ - A

  # The sample (−1, 0, 2) and its median, for 0 < λ < 2.
  let likelihood := ψ^3 exp(-ψ (3 + λ))
  let marginal := ψ exp(-2 ψ λ) (2 - exp(-ψ λ))
  refute median_is_sufficient: factorisation_defect(likelihood, marginal) = 0

  # The likelihood equation of the kernel exp(−ψ |x − λ|^(1 + ε)) on the sample (0, 1, 2, 10).
  constant ε
  let limiting_score(λ) := coefficient(λ^ε + (λ - 1)^ε - (2 - λ)^ε - (10 - λ)^ε, ε, 1)
  theorem limiting_mle: limiting_score(20/11) = 0
  refute limiting_mle_as_printed: limiting_score(3/2) = 0
}

# The logistic family.
model LogisticMedian extends LocationScale, Orthogonal {
  coordinates λ, ψ > 0
  density = ψ exp(-ψ (x - λ)) / (1 + exp(-ψ (x - λ)))^2 for x in (-∞, ∞)

  theorem priors: jeffreys ∝ 1, mpml ∝ 1/ψ, asymptotic_mpml ∝ mpml
  refute median_is_s_ancillary: pml ∝ 1
}

# The location-power family. The kernel as printed exceeds 1 on the whole line, so it has no finite mass.
model LocationPower {
  constant r > 1
  coordinates λ, ψ > 0
  density ∝ exp(-ψ abs(x - λ)^r) for x in (-∞, ∞)

  theorem mass: exp(log_mass) = 2 Gamma(1 + 1/r) ψ^(-1/r)
  theorem printed_kernel_exceeds_one for constant distance > 0: exp(ψ distance^r) > 1
  refute kernel_as_printed_falls_away for constant distance > 0: ∂_distance exp(ψ distance^r) <= 0
}

# Any number of normal strata with means λ^i and one precision, N observations in all.
manifold NormalStrata {
  coordinates λ^i, ψ > 0
  indices i j over λ
  constant N > 0
  constant S > 0
  # The sizes of the strata are its diagonal.
  tensor sizes_{ij}(λ) symmetric
  metric g_{ij} := ψ sizes_{ij}, g_{iψ} := 0, g_{ψψ} := N / (2 ψ^2)
  let K := dim(λ)
  # The product of the priors of the strata, which is ψ^(−1/2) for each whatever its size.
  let pml := ψ^(-K/2)
  let jeffreys := sqrt(det(g))

  theorem priors: ψ ∂_ψ log(jeffreys) = K/2 - 1, ψ ∂_ψ log(pml jeffreys) = -1
  # Integrating the means out leaves ψ^(−K/2). A gamma kernel's mean solves ∂ log(ψ kernel) = 0.
  let kernel(prior) := prior ψ^((N - K)/2) exp(-ψ S / 2)
  theorem mpml_mean_is_the_conditional_mle: ∂_ψ log(ψ kernel(pml jeffreys)) = ((N - K)/ψ - S) / 2
  theorem jeffreys_mean_is_the_mle: ∂_ψ log(ψ kernel(jeffreys)) = (N/ψ - S) / 2
  refute jeffreys_mean_counts_the_strata: ∂_ψ log(ψ kernel(jeffreys)) = ((N - K)/ψ - S) / 2
}

# Two pairs, the smallest Neyman–Scott problem.
model TwoPairs extends Regular {
  coordinates λ1, λ2, ψ > 0
  density ∝ exp(-ψ ((x1 - λ1)^2 + (x2 - λ1)^2 + (y1 - λ2)^2 + (y2 - λ2)^2) / 2)
    for x1 in (-∞, ∞), x2 in (-∞, ∞), y1 in (-∞, ∞), y2 in (-∞, ∞)
  let S := ((x1 - x2)^2 + (y1 - y2)^2) / 2

  theorem information: g_{λ1 λ1} = 2 ψ, g_{λ1 λ2} = g_{λ1 ψ} = 0, g_{ψψ} = 2 / ψ^2
  theorem conditional_mle_is_consistent: E[S] / 2 = 1/ψ
  theorem mle_is_twice_too_precise: E[S] / 4 = 1 / (2 ψ)
  refute mle_is_consistent: E[S] / 4 = 1/ψ
}
