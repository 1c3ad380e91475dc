# What regular and non-regular families share. Extend one of its children, not this.
#
# Definitions: the arrays A30 and A40, the skewness T, Jeffreys' prior, the α-connections, the
#   α-parallel condition, and probability matching for a function of the regular parameters.
# Conventions: i to n run over the regular parameters θ, and a to f over all. A prior is a density
#   in the coordinates. A condition is a residual, zero exactly when the prior meets it.
# Source: numbers in brackets are equations of "The differential structure shared by probability
#   and moment matching priors on non-regular statistical models via the Lie derivative".
import riemannian

# Any density whose support moves with the non-regular parameters alone. The children define g.
manifold Statistical extends Riemannian {
  # Every child inherits this index letter, so it is one that no script would use for anything else.
  coordinates θ^i, nonregular^zNonregular
  indices i j k l m n over θ
  scalar log_kernel(x, θ, nonregular), lower_end(nonregular), upper_end(nonregular)
  density ∝ exp(log_kernel) for x in [lower_end, upper_end]
    otherwise "a parameter that moves the support is written last: extend Jump for one, TwoSided for two"

  # Fisher's information for the regular parameters.
  let fisher_{ij} := E[∂_i ℓ ∂_j ℓ]
  # The skewness tensor of the regular parameters.
  tensor T_{ijk} := E[∂_i ℓ ∂_j ℓ ∂_k ℓ]
  # The mean third derivatives of ℓ (3).
  let A30_{ijk} := E[∂_i ∂_j ∂_k ℓ]
  # The mean fourth derivatives of ℓ (3).
  let A40_{ijkl} := E[∂_i ∂_j ∂_k ∂_l ℓ]

  # Jeffreys' prior.
  let jeffreys := sqrt(det(g))
  # The α-connection. α = 1 gives the e-connection, and α = 0 Levi-Civita's.
  connection alpha_connection(α)_{ab,c} := α E[∂_a ∂_b ℓ ∂_c ℓ] + (1 - α) Γ_{ab,c}
  # Zero when the prior π is parallel under the α-connection.
  let alpha_parallel(π, α)_a := ∂_a log(π) - alpha_connection(α)_{ab}^b

  # The unit gradient of f among the regular parameters.
  let unit_gradient(f)^i := g^{ij} ∂_j f / sqrt(g^{kl} ∂_k f ∂_l f)
  # Zero when π is probability matching for the function of interest f (19).
  let pm_regular(π, f) := ∂_j (π unit_gradient(f)^j) / π
}
