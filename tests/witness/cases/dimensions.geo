import riemannian

manifold Lanczos extends Riemannian {
  let Q_{ijkl} := Riem_{ijk}^m g_{ml}
  let raised^{ijkl} := g^{ia} g^{jb} g^{kc} Riem_{abc}^l
  let H_{ij} := R Ric_{ij} - 2 Ric_{ik} Ric_{jl} g^{kl} - 2 Q_{kijl} Ric^{kl} + Q_{iklm} raised^{aklm} g_{aj}
  # It holds up to dimension 4.
  refute in_every_dimension: 4 H_{ij} = g_{ij} g^{kl} H_{kl}
}
