# Regression: families whose density has covariates, for `geomdsl fit`.
#
# Definitions: Fisher's information and Jeffreys' prior; linear, logistic and Poisson regression.
# Results: the information of one row has rank one under a canonical link, so it is not a metric.
# Conventions: a covariate is a constant, which `fit` reads from the column of its name. There E[…]
#   also averages over the rows, so `jeffreys` is the prior of the whole design.
# Source: each formula is derived here from its density.

# Any density with a fixed support. One row need not determine the parameters.
manifold Regression {
  coordinates θ^i
  indices i j k l over θ
  scalar log_kernel(x, θ)
  constant lower_end, upper_end
  density ∝ exp(log_kernel) for x in [lower_end, upper_end]

  # Fisher's information in one row.
  let fisher_{ij} := E[∂_i ℓ ∂_j ℓ]
  # Jeffreys' prior.
  let jeffreys := sqrt(det(fisher_{ij}))
}

# A straight line with normal errors.
model LinearRegression extends Regression {
  constant z
  coordinates a, b, σ > 0
  density ∝ exp(-(x - a - b z)^2 / (2σ^2)) for x in (-∞, ∞)

  theorem information: fisher_{ab} = z / σ^2, fisher_{σσ} = 2 / σ^2
  refute slope_is_orthogonal_to_the_intercept: fisher_{ab} = 0
}

# A response of 0 or 1 with log odds ξ + ψ z. For z of 0 or 1, these are two binomials.
model LogisticRegression extends Regression {
  constant z
  coordinates ξ, ψ
  density = exp((ξ + ψ z) x) / (1 + exp(ξ + ψ z)) for x in {0, 1}

  theorem one_row_is_not_enough: det(fisher_{ij}) = 0
  refute information_is_diagonal: fisher_{ξψ} = 0
}

# A count with log mean ξ + ψ z.
model PoissonRegression extends Regression {
  constant z
  coordinates ξ, ψ
  density ∝ exp((ξ + ψ z) x) / factorial(x) for x in {0, 1, ...}

  theorem information: fisher_{ψψ} = z^2 exp(ξ + ψ z)
  refute information_is_constant: fisher_{ψψ} = z^2
}
