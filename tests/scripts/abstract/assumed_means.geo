# Equations on means, which the normal location family meets, and equations at another point.
import regular
import exponential_family

manifold WithoutSkewness extends Regular {
  assume symmetric: T_{ijk} = 0

  theorem one_connection: alpha_connection(1)_{ij}^k = Γ_{ij}^k
  theorem one_curvature: curvature(alpha_connection(1))_{ijk}^l = Riem_{ijk}^l
  theorem parallel: alpha_parallel(jeffreys, 1)_i = 0
}

manifold ExponentiallyFlat extends Regular {
  assume affine: alpha_connection(1)_{ij,k} = 0

  theorem hessian: ∂_i g_{jk} = ∂_j g_{ik}
  theorem dually_flat: curvature(alpha_connection(-1))_{ijk}^l = 0
}

manifold QuadraticPotential extends ExponentialFamily {
  assume symmetric: T_{ijk} = 0

  theorem flat: R = 0
}

manifold Elsewhere {
  coordinates x^i
  indices i j over x
  metric g_{ij}
  scalar f
  point P
  assume harmonic: ∇^i ∇_i f = 0

  theorem at_every_point: (∇^i ∇_i f at P) = 0
  refute constant_too: (∇^i f ∇_i f at P) = 0  # hard
}
