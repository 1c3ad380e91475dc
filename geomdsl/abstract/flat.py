"""The simplest solutions of assumed equations, which show that a domain is not empty.

Each field that the equations differentiate is taken to be a polynomial of low degree, whose lower
derivatives at a point stay arbitrary. So is ℓ in its one parameter, where the density allows that.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from geomdsl.abstract.calculus import Calculus, Transform
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.law import Law, Moment
from geomdsl.abstract.tensors import Factor, Tensor
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Expr, Field

_HIGHEST_DEGREE = 2


class Flat(Transform):
    """The `fields` are polynomials of this degree. Under a `law`, ℓ is quadratic, and ∂∂ℓ is not random."""

    def __init__(self, calculus: Calculus, fields: Container[Expr], degree: int, law: Law | None) -> None:
        super().__init__(calculus)
        self._fields = fields
        self._degree = degree
        self.law = law

    def atom(self, atom: Factor) -> Tensor | None:
        law = self.law
        if isinstance(atom, Moment):
            # Bartlett's identities turn a product of scores into means of fewer factors.
            image = atom.rebuilt(self)
            return None if image is None or image == self.calculus.tensors.of(atom) else self(image)
        if isinstance(atom, Jet) and atom.function.origin in self._fields and sum(atom.orders) > self._degree:
            return {}
        if isinstance(atom, Jet) and law is not None and (order := law.order(atom)) >= 2:
            tensor = self.calculus.tensors.of(atom)
            return {} if order > 2 else mean if (mean := law.expect(tensor, law.home)) != tensor else None
        return atom.rebuilt(self)


def flat_solutions(
    calculus: Calculus, law: Law | None, equations: Sequence[Tensor], fixed: Container[Expr]
) -> Iterator[Flat]:
    """Those under which every equation is an identity. The fields `fixed` are left as they are."""
    atoms = [atom for tensor in equations for atom in calculus.atoms_under(tensor)]
    jets = [atom for atom in atoms if isinstance(atom, Jet) and any(atom.orders)]
    fields = {
        origin
        for jet in jets
        if isinstance(origin := jet.function.origin, Field)
        and not (origin.observations or jet.function.charted or origin in fixed)
    }
    random = any(isinstance(atom, Moment) for atom in atoms) or (law and any(map(law.order, jets)))
    for degree in range(_HIGHEST_DEGREE + 1 if fields else 1):
        flat = Flat(calculus, fields, degree, law if law and random and law.may_be_quadratic() else None)
        try:
            with calculus.field.record(propagate=False):
                solved = not any(calculus.coefficients.normal(flat(tensor)) for tensor in equations)
        except (Undefined, Unsupported):
            continue
        if solved:
            yield flat
