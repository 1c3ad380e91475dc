"""Relates the values of ℓ and of the scores at different points.

A traded function is a field plus an offset. Along the parameters on which the field does not depend
only the offset changes, so S(there) = S(here) + offset(there) − offset(here).
"""

from __future__ import annotations

from geomdsl.abstract.calculus import Calculus, Place, Transform
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.law import Law, Moment
from geomdsl.abstract.tensors import Factor, Tensor, difference, total


class Rebasing(Transform):
    """Moves each traded function to `base` along those parameters, or inside a mean to the mean's place."""

    def __init__(self, calculus: Calculus, law: Law, base: Place) -> None:
        super().__init__(calculus)
        self._law = law
        self._base = base
        self._inner: dict[Place, Rebasing] = {base: self}

    def atom(self, atom: Factor) -> Tensor | None:
        if isinstance(atom, Moment):
            if atom.place not in self._inner:
                self._inner[atom.place] = Rebasing(self.calculus, self._law, atom.place)
            integrand = self._law.integrand(atom.factors)
            image = self._inner[atom.place](integrand)
            return None if image is integrand else self._law.expect(image, atom.place)
        if not isinstance(atom, Jet) or atom.function not in self._law.offsets:
            return atom.rebuilt(self)
        function, base = atom.function, self._base.values
        values = enumerate(atom.place.values)
        place = self.calculus.place(
            base[k] if k in function.known and k < len(base) else v for k, v in values
        )
        if place is atom.place:
            return None
        here = function.jet(atom.orders, place)
        offset, orders = self._law.offsets[function], (0,) * len(atom.orders)
        change = difference(function.prolong(offset, orders, atom), function.prolong(offset, orders, here))
        return total([self.calculus.tensors.of(here), self(change)])
