"""Changes of measure between two points at which the support is the same.

E_P[f] = E_Q[f exp(ℓ_P − ℓ_Q)]
"""

from __future__ import annotations

from collections.abc import Sequence

from geomdsl.abstract.calculus import Calculus, Place, Transform
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.law import Law, Moment
from geomdsl.abstract.rebasing import Rebasing
from geomdsl.abstract.tensors import Factor, Tensor, outer


def reweighted(calculus: Calculus, law: Law, tensor: Tensor) -> Tensor:
    """Moves each mean to the first of the tensor's points that rids it of exponentials, or else home."""
    places = [law.home]
    for atom in sorted(calculus.atoms_under(tensor)):
        if isinstance(atom, Moment):
            places.append(atom.place)
        elif isinstance(atom, Jet) and atom.function.arguments[: len(law.parameters)] == (*law.parameters,):
            places.append(calculus.place(atom.place.values[: len(law.parameters)]))
    fixed = [place for place in dict.fromkeys(places) if place.variables.isdisjoint(law.density.observations)]
    return _Reweighting(calculus, law, fixed)(tensor) if len(fixed) > 1 else tensor


class _Reweighting(Transform):
    def __init__(self, calculus: Calculus, law: Law, places: Sequence[Place]) -> None:
        super().__init__(calculus)
        self._law = law
        self._places = places
        self._rebasing = Rebasing(calculus, law, law.home)

    def atom(self, atom: Factor) -> Tensor | None:
        if not isinstance(atom, Moment):
            return atom.rebuilt(self)
        law = self._law
        images = [
            self._rebasing(law.expect(outer(law.integrand(atom.factors), ratio), place))
            for place in self._places
            if (ratio := law.likelihood_ratio(atom.place, place)) is not None
        ]
        return min(images, key=self._exponentials, default=None)

    def _exponentials(self, tensor: Tensor) -> bool:
        means = (atom for atom in self.calculus.atoms_under(tensor) if isinstance(atom, Moment))
        return any(isinstance(factor, Value) for mean in means for factor in mean.factors)
