# Why the posterior mean of the canonical parameter: its plug-in has the least Kullback–Leibler loss.
#
# Results: each predictor's expected loss exceeds that of the posterior mean by a divergence. In the
#   saddlepoint class, each plug-in's loss falls short of the MLE's by a divergence.
# Conventions: the loss is KL(predictor ‖ p_θ), with the predictor first. The results are identities.
#   They give inequalities because a divergence is not negative. `divergence` shows that it is the mean
#   of a function that is not negative, and that last step is assumed. They apply as they stand to the
#   conditional family pc(· | t, ψ), whose MLE is the conditional MLE.
# Source: the paper named in `conditional`.
import divergence

# Any predictor, here the density, against an exponential family with the log normaliser `normaliser`.
manifold AnyPredictor extends Regular {
  point P, Q
  scalar carrier(x), normaliser
  tensor statistic_i(x)
  constant w
  let loss(value, normalising) := E[ℓ - carrier - value^i statistic_i] + normalising
  let first^i := (θ^i at P)
  let second^i := (θ^i at Q)
  let between^i := w first^i + (1 - w) second^i

  # The loss is affine in θ but for the normaliser. So over any posterior it averages to the loss
  # against the posterior mean, plus a term free of the predictor. That loss is a divergence: it is zero
  # at that mean's plug-in, and is assumed not to be negative elsewhere.
  constant at_mean
  theorem mean_loss_is_the_loss_at_the_mean:
    w loss(first, (normaliser at P)) + (1 - w) loss(second, (normaliser at Q))
    = loss(between, at_mean) + w (normaliser at P) + (1 - w) (normaliser at Q) - at_mean
  refute normaliser_averages_too:
    w loss(first, (normaliser at P)) + (1 - w) loss(second, (normaliser at Q)) = loss(between, at_mean)
}

# Plug-in predictors under any posterior. The potential is the log normaliser, so Bregman's divergence
# is the loss, with its arguments swapped (see CanonicalDivergence). S is the MLE and Q any estimate.
manifold PlugInPredictors extends Hessian {
  # The posterior is the law of `value`, a function of y. So E is the posterior mean.
  scalar log_posterior(y)
  tensor value^i(y)
  constant first_y, last_y
  density ∝ exp(log_posterior) for y in [first_y, last_y]

  let centre^i := E[value^i]
  let loss(truth, U) := (bregman(P, U) at P = truth)
  let expected_loss := E[loss(value, Q)]

  # The right side is a divergence, which is assumed not to be negative.
  theorem posterior_mean_has_the_least_loss:
    expected_loss - (expected_loss at Q = centre) = loss(centre, Q)
  refute excess_is_the_reversed_divergence:
    expected_loss - (expected_loss at Q = centre) = (bregman(Q, P) at P = centre)

  # The log likelihood of the sample, whose statistic is the expectation parameter at the MLE.
  let log_likelihood(U) := (x^i at U) (slope_i at S) - (potential at U)
  theorem kullback_identity: bregman(Q, S) = log_likelihood(S) - log_likelihood(Q)

  # The posterior mean of log(p_Q / p_θ) at the sample, less the loss. The saddlepoint class has it zero.
  let defect := log_likelihood(Q) - E[(log_likelihood(P) at P = value)] - expected_loss
  theorem saddlepoint_class_has_both: (defect at Q = S) = (defect at Q = centre) = 0
  refute saddlepoint_class_has_every_plug_in: defect = 0
  # Again the first term on the right is assumed not to be negative.
  theorem mle_has_the_greatest_loss_in_the_class:
    (expected_loss at Q = S) - expected_loss = bregman(Q, S) + defect
}
