# Why the posterior mean of the canonical parameter: its plug-in has the least Kullback–Leibler loss.
#
# Results: each predictor's expected loss exceeds that of the posterior mean by a divergence. In the
#   saddlepoint class, each plug-in's loss falls short of the MLE's by a divergence.
# Conventions: the loss is KL(predictor ‖ p_θ), with the predictor first. The results are identities.
#   They give inequalities because a divergence is not negative, which is not checked. They apply as
#   they stand to the conditional family pc(· | t, ψ), whose MLE is the conditional MLE.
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
  # against the posterior mean, which is least at that mean's plug-in, plus a term free of the predictor.
  constant at_mean
  theorem mean_loss_is_the_loss_at_the_mean:
    w loss(first, (normaliser at P)) + (1 - w) loss(second, (normaliser at Q))
    = loss(between, at_mean) + w (normaliser at P) + (1 - w) (normaliser at Q) - at_mean
}

# Plug-in predictors. P is the posterior mean of θ, S the MLE, and Q any other estimate.
manifold PlugInPredictors extends CanonicalDivergence {
  # The posterior mean of ψ, less ψ at P. Nothing else of the posterior matters, by `loss_is_affine`.
  constant jensen_gap
  let expected_loss(U) := kullback_leibler(U, P) + jensen_gap
  theorem loss_is_affine: ∂[P]_i ∂[P]_j (kullback_leibler(Q, P) - (ψ at P)) = 0

  theorem posterior_mean_has_the_least_loss: expected_loss(Q) - expected_loss(P) = kullback_leibler(Q, P)
  refute other_direction_is_affine: ∂[P]_i ∂[P]_j (kullback_leibler(P, Q) - (ψ at P)) = 0

  # The log likelihood of the sample, whose statistic is η at the MLE.
  let log_likelihood(U) := (θ^i at U) (η_i at S) - (ψ at U)
  theorem kullback_identity: kullback_leibler(S, Q) = log_likelihood(S) - log_likelihood(Q)

  # The posterior mean of log(p_U / p_θ) at the sample, less the loss. The saddlepoint class has it zero.
  let defect(U) := log_likelihood(U) - log_likelihood(P) - kullback_leibler(U, P)
  theorem saddlepoint_class_has_both: defect(S) = defect(P) = 0
  refute saddlepoint_class_has_every_plug_in: defect(Q) = 0
  theorem mle_has_the_greatest_loss_in_the_class:
    expected_loss(S) - expected_loss(Q) = kullback_leibler(S, Q) + defect(Q)
}
