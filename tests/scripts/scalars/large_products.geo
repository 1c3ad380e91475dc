# Dense products stay within the limits on growth.

model Dense {
  coordinates a
  theorem conjugates: (1 + a)^3000 (1 - a)^3000 = (1 - a^2)^3000
  refute one_power_short: (1 + a)^3000 (1 - a)^3000 = (1 - a^2)^2999
}
