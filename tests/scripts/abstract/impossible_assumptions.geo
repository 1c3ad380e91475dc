# An assumption that no function can meet proves nothing.

manifold FollowsAPoint {
  coordinates t, z^i
  scalar h
  point P
  assume impossible: h = P^t
  refute vacuous: h = P^t  # hard
}

manifold FollowsTheCoordinate {
  coordinates t, z^i
  scalar h
  point P
  assume possible: h = t
  theorem there: (h at P) = P^t
}
