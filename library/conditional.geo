# The PML and MPML priors, under which Bayes estimates reproduce and improve the conditional MLE.
#
# Definitions: with a statistic t whose marginal density is pm, the PML prior is 1/pm at the profile
#   MLE of λ, and the MPML prior is that times Jeffreys'. Conditional takes pm from the user.
#   Dispersion and LocationScale find it from the density alone. The asymptotic priors need only g.
# Results: the PML mode is the conditional MLE; the priors of a dispersion model and of the median;
#   the asymptotic prior as a reference prior. conditional_models, conditional_extensions and
#   conditional_optimality have the examples, and posterior_regular has Lemma 2.1 and Theorem 2.1.
# Conventions: ψ is the parameter of interest, not the log normaliser. g is the information in one
#   observation, n the sample size and λ_hat the MLE of λ. Priors are densities in dλ dψ.
# Source: "A Pair of Novel Priors for Improving and Extending the Conditional MLE". The copy used lacks
#   the displayed equations, so formulas are reconstructed from its text and may differ in form.
import regular

# Any regular family with a nuisance parameter λ and a parameter of interest ψ.
manifold Conditional extends Regular {
  coordinates λ, ψ
  constant n > 0
  constant λ_hat

  # The PML prior, from the marginal density of t and the MLE of λ at each ψ.
  let profile_pml(marginal, profile) := 1 / (marginal at λ = profile)
  # The PML prior where that MLE does not vary with ψ.
  let pml_from(marginal) := profile_pml(marginal, λ_hat)
  # The MPML prior in that case.
  let mpml_from(marginal) := pml_from(marginal) jeffreys
  # Zero when t is sufficient for λ. Otherwise the PML mode is no conditional MLE.
  let factorisation_defect(likelihood, marginal) := ∂_λ log(likelihood / marginal)

  # The PML prior when t = λ_hat is taken to be normal. It needs g_{λψ} = 0.
  let asymptotic_pml := 1 / sqrt((g_{λλ} at λ = λ_hat))
  # The MPML prior in that approximation.
  let asymptotic_mpml := asymptotic_pml sqrt(g_{λλ} g_{ψψ})
}

# Exponential dispersion models with mean λ and precision ψ, where t is the sample mean.
manifold Dispersion extends Conditional {
  coordinates λ, ψ > 0
  assume mean_parameter: ∂_λ ℓ = g_{λλ} (x - λ)
    otherwise "at fixed {ψ} this is no natural exponential family with mean {λ}; Conditional takes any family, with pml_from"
  assume precision_parameter: ψ ∂_ψ g_{λλ} = g_{λλ}
    otherwise "the variance is not inversely proportional to {ψ}; Conditional takes any family, with pml_from"

  # The density of the sample mean at λ_hat. It has the law of one observation, with n ψ for ψ.
  let marginal := (exp(ℓ) at ψ = n ψ, x = λ_hat)
  # The PML prior.
  let pml := pml_from(marginal)
  # The MPML prior.
  let mpml := mpml_from(marginal)
  # The reference prior, with ψ of interest.
  let reference := sqrt(g_{λλ} g_{ψψ} / ψ)
}

# Densities ψ f(ψ (x − λ)), where t is the median of an odd sample.
manifold LocationScale extends Conditional {
  coordinates λ, ψ > 0
  assume location_parameter: ∂_λ ℓ = -∂_x ℓ
    otherwise "{λ} is not a location; Conditional takes any family, with pml_from"
  assume inverse_scale_parameter: ψ ∂_ψ ℓ = 1 + (x - λ) ∂_x ℓ
    otherwise "{ψ} is not the reciprocal of a scale; Conditional takes any family, with pml_from"

  # The PML prior, by the theorem `median_prior`.
  let pml := 1/ψ
  # The MPML prior.
  let mpml := pml jeffreys
}

# A likelihood pm(t | λ, ψ) pc(x | t, ψ) with any factors. With the roles of the two swapped, the same
# theorems give the marginal MLE of a likelihood pm(t | ψ) pc(x | t, λ, ψ).
manifold Factorisation {
  coordinates λ, ψ
  scalar pm > 0
  scalar pc(ψ) > 0
  scalar profile(ψ)
  let on_profile(f) := (f at λ = profile)
  let posterior := pm pc / on_profile(pm)

  theorem mode_in_λ_is_the_profile_mle: ∂_λ log(posterior) = ∂_λ log(pm pc)
  theorem profile_posterior_is_the_conditional_likelihood: on_profile(posterior) = pc
  # The last term is zero at the profile MLE, so the mode in ψ is the conditional MLE.
  theorem mode_in_ψ_is_the_conditional_mle:
    on_profile(∂_ψ log(posterior)) = ∂_ψ log(pc) - ∂_ψ profile on_profile(∂_λ log(pm))
  refute mle_is_the_conditional_mle:
    on_profile(∂_ψ log(pm pc)) = ∂_ψ log(pc) - ∂_ψ profile on_profile(∂_λ log(pm))
  theorem prior_from_the_conditional_likelihood: 1 / on_profile(pm) = pc / on_profile(pm pc)
}

# The densities a(x) exp(k(ψ) − ψ d(x, λ)/2) at the observation y.
manifold ProperDispersion {
  coordinates λ, ψ > 0
  constant n > 0
  constant y
  scalar k(ψ)
  # The Legendre transform of the cumulant function.
  scalar conjugate(λ)

  let link := ∂_λ conjugate
  let deviance := 2 ((conjugate at λ = y) - conjugate - link (y - λ))
  let log_density := k - ψ deviance / 2
  # The second derivatives are linear in y, whose mean is λ.
  let information(second) := -(second at y = λ)

  theorem mle_of_λ_is_the_mean_at_every_ψ: ∂_λ log_density = ψ ∂_λ link (y - λ)
  theorem information_is_diagonal:
    information(∂_λ ∂_λ log_density) = ψ ∂_λ link, information(∂_λ ∂_ψ log_density) = 0,
    information(∂_ψ ∂_ψ log_density) = -∂_ψ ∂_ψ k
  refute information_as_printed: information(∂_ψ ∂_ψ log_density) = ∂_ψ ∂_ψ k
  theorem profile_prior: (log_density at ψ = n ψ, λ = y) = (k at ψ = n ψ)
}

# Information a(λ) b(ψ) for λ, and for ψ one that is free of λ.
manifold SeparableInformation {
  coordinates λ, ψ
  constant λ_hat
  scalar a(λ) > 0, b(ψ) > 0, interest(ψ) > 0
  let asymptotic_mpml := sqrt(a b interest / (a b at λ = λ_hat))

  theorem asymptotic_prior_is_the_reference_prior: asymptotic_mpml ∝ sqrt(a) sqrt(interest)
  refute reference_prior_as_printed: asymptotic_mpml ∝ sqrt(a) interest
}

# The median t of 2m + 1 observations with the distribution function G(ψ (x − λ)).
manifold Median {
  coordinates λ, ψ > 0
  constant m > 0
  constant t
  scalar 0 < G(λ) < 1
  let standard(f) := (f at λ = ψ (t - λ))
  let marginal := ψ standard(∂_λ G (G (1 - G))^m)

  theorem median_prior: ∂_ψ ((marginal at λ = t) / ψ) = 0
  refute median_is_s_ancillary: ∂_ψ (marginal at λ = t) = 0
}
