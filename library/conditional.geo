# The PML and MPML priors, under which Bayes estimates reproduce and improve the conditional MLE.
#
# Definitions: with a statistic t whose marginal density is pm, the PML prior is 1/pm at the profile
#   MLE of λ, and the MPML prior is that times Jeffreys'. Conditional takes pm from the user.
#   Dispersion, Strata, LocationScale, ContinuousSample and CountSample find it from the density alone,
#   and CanonicalCounts from the density and the profile. Orthogonal and MeanValue approximate it.
# Results: the PML mode is the conditional MLE; the priors of a dispersion model and of the median;
#   the asymptotic prior as a reference prior. conditional_models, conditional_samples,
#   conditional_extensions and conditional_optimality have the examples, and posterior_regular has
#   Lemma 2.1 and Theorem 2.1.
# Conventions: ψ is the parameter of interest, not the log normaliser. g is the information in one
#   observation, n the sample size and λ_hat the MLE of λ. Priors are densities in dλ dψ.
# Source: "A Pair of Novel Priors for Improving and Extending the Conditional MLE". The copy used lacks
#   the displayed equations, so formulas are reconstructed from its text and may differ in form.
import exponential_family

# The law of any statistic of the observations. Half the second derivative of |t − v| in v is a unit
# mass at t, and so is half its second difference on the whole numbers.
manifold Marginals extends Regular {
  constant dummy_value

  # The density of a continuous statistic at a value.
  let density_of(statistic, value) :=
    (∂_{dummy_value} ∂_{dummy_value} E[abs(statistic - dummy_value)] at dummy_value = value) / 2
  # The probability that a statistic takes a value, where both are whole numbers.
  let probability_of(statistic, value) := (E[abs(statistic - dummy_value + 1)
    - 2 abs(statistic - dummy_value) + abs(statistic - dummy_value - 1)] at dummy_value = value) / 2
}

# Any regular family with a nuisance parameter λ and a parameter of interest ψ.
manifold Conditional extends Marginals {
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
  # A prior in a stratum with its own size and estimate. The PML priors of independent strata multiply.
  let in_stratum(prior, size, estimate) := (prior at n = size, λ_hat = estimate)
}

# A family in which λ is orthogonal to ψ, so that t = λ_hat is nearly normal with variance 1/(n g_{λλ}).
manifold Orthogonal extends Conditional {
  assume orthogonal: g_{λψ} = 0
    otherwise "{λ} is not orthogonal to {ψ}, as the asymptotic prior needs and as the mean of a dispersion model is; Conditional takes any family, with profile_pml"

  # The PML prior when t is taken to be normal.
  let asymptotic_pml := 1 / sqrt((g_{λλ} at λ = λ_hat))
  # The MPML prior in that approximation.
  let asymptotic_mpml := asymptotic_pml jeffreys
}

# At each ψ, an exponential family with mean λ. Its statistic is sufficient for λ, and is the MLE.
manifold MeanValue extends Orthogonal {
  # That statistic, in one observation.
  let t := λ + ∂_λ ℓ / g_{λλ}
  assume mean_of_a_statistic: ∂_a t = 0
    otherwise "at fixed {ψ} this is no exponential family with mean {λ}; Conditional takes any family, with pml_from"

  constant dummy_step
  random dummy_frequency ~ normal(g_{λλ})
  # The inversion integral of the characteristic function, expanded about its saddlepoint: at λ, the
  # mean of n values of t has the density √(n g_{λλ}/2π) Σ inversion_term(k)/n^k. Taking the frequency
  # real in place of imaginary only turns n into −n.
  let inversion_term(k) := (-1)^k coefficient(mean(exp(dummy_frequency^2 / (2 g_{λλ})
    - log(E[exp(dummy_step dummy_frequency (t - λ))]) / dummy_step^2)), dummy_step, 2 k)
  # The PML prior of n observations, with a relative error of order 1/n².
  let corrected_pml := asymptotic_pml exp(-(inversion_term(1) at λ = λ_hat) / n)
  # The MPML prior to that order.
  let corrected_mpml := corrected_pml jeffreys
}

# Such a family with a continuous t, where the density is that of the whole sample.
manifold ContinuousSample extends MeanValue {
  # The density of t at λ_hat.
  let marginal := density_of(t, λ_hat)
  # The PML prior.
  let pml := pml_from(marginal)
  # The MPML prior.
  let mpml := mpml_from(marginal)
}

# The same where t, and so λ_hat, is a whole number. A finite sample space is enumerated.
manifold CountSample extends MeanValue {
  assume whole_statistic: E[sin(π t)^2] = 0
    otherwise "{λ} is not the mean of a whole number; make it the mean of the total"

  # The probability that t is λ_hat.
  let marginal := probability_of(t, λ_hat)
  # The PML prior.
  let pml := pml_from(marginal)
  # The MPML prior.
  let mpml := mpml_from(marginal)
}

# Exponential dispersion models with mean λ and precision ψ, where t is the sample mean.
manifold Dispersion extends MeanValue {
  coordinates λ, ψ > 0
  assume mean_parameter: ∂_λ ℓ = g_{λλ} (x - λ)
    otherwise "{λ} is not the mean of the observation itself; Strata takes the mean of any statistic, even with one stratum"
  assume precision_parameter: ψ ∂_ψ g_{λλ} = g_{λλ}
    otherwise "the variance is not inversely proportional to {ψ}; Conditional takes any family, with pml_from"

  # The density of the sample mean at λ_hat. It has the law of one observation, with n ψ for ψ.
  let marginal := (exp(ℓ) at ψ = n ψ, x = λ_hat)
  # The PML prior.
  let pml := pml_from(marginal)
  # The MPML prior.
  let mpml := mpml_from(marginal)
  # The reference prior with ψ of interest, where g_{ψψ} is free of λ.
  let reference := sqrt(g_{λλ} g_{ψψ} / ψ)
}

# Any number of dispersion models with their own means and one precision. The density is that of one
# observation from each stratum, and each stratum has n observations.
manifold Strata extends Regular {
  coordinates λ^i, ψ > 0
  indices i j k l m n over λ
  constant n > 0
  # The statistics whose means are λ.
  let t^i := λ^i + g^{ij} ∂_j ℓ
  assume precision_parameter: ψ ∂_ψ g_{ij} = g_{ij}
    otherwise "the variances are not inversely proportional to {ψ}"
  assume means_of_statistics: ∂_a t^i = 0
    otherwise "at fixed {ψ} this is no exponential family with the means {λ}"
  # ℓ at its maximum over λ.
  let peak := (ℓ at λ = t)
  # Its slope has no variance, so it is the same for all data.
  assume one_observation_each: E[(∂_ψ peak)^2] <= E[∂_ψ peak]^2
    otherwise "give the density of one observation from each stratum; n is the size of a stratum"

  # The PML prior. The stratum means have the law of these observations, with n ψ for ψ.
  let pml := exp(-E[(peak at ψ = n ψ) - (peak at ψ = 1)])
  # The MPML prior.
  let mpml := pml jeffreys
}

# A location λ and any function ψ of the scale, where t is the median of an odd sample.
manifold LocationScale extends Conditional {
  # The density at λ.
  let centre := (exp(ℓ) at x = λ)
  assume location_parameter: ∂_λ ℓ = -∂_x ℓ
    otherwise "{λ} is not a location; Conditional takes any family, with pml_from"
  assume scale_parameter: ∂_ψ ℓ = ∂_ψ log(centre) (1 + (x - λ) ∂_x ℓ)
    otherwise "{ψ} does not merely change the scale; Conditional takes any family, with pml_from"

  # The PML prior, with the median for λ. The rest of the median's density is then constant (see Median).
  let pml := 1 / centre
  # The MPML prior.
  let mpml := pml jeffreys
}

# An exponential family with two canonical parameters.
manifold CanonicalPair extends Marginals, ExponentialFamily {
  coordinates ξ, ψ
  # The statistic that is paired with ξ.
  let t := F_ξ
}

# A whole sample of counts whose t is a whole number. The MLE of ξ at each ψ has no general formula.
# A model gives it as `scalar profile := …`, which is checked.
manifold CanonicalCounts extends CanonicalPair {
  scalar profile(ψ)
  # The observed t, which the MLE makes its mean.
  let observed := (E[t] at ξ = profile)
  assume whole_statistic: E[sin(π t)^2] = 0
    otherwise "the statistic of {ξ} is not a whole number"
  assume likelihood_equation: ∂_ψ observed = 0
    otherwise "`profile` does not keep the mean of the statistic of {ξ} at one value"

  # The PML prior.
  let pml := 1 / (probability_of(t, observed) at ξ = profile)
  # The MPML prior, in dξ dψ.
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
  refute sample_size_is_irrelevant: (log_density at ψ = n ψ, λ = y) = k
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

# The median t of 2m + 1 observations with the distribution function G(ψ (x − λ)). Its density is that
# of one observation, times the chance that m others fall on each side.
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
