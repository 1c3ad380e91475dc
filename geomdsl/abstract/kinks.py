"""Whether a derivative may be taken under an integral sign."""

from __future__ import annotations

from collections.abc import Iterator

from geomdsl.abstract.calculus import Calculus, Direction
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.matrix_atoms import Reciprocal
from geomdsl.abstract.tensors import Tensor, variables_of
from geomdsl.core.expr import Variable
from geomdsl.scalars import NONZERO, Scalar, Signs

_ENTIRE = frozenset(["symbol", "opaque", "pi", "exp", "cos", "sin", "atan", "normal_cdf"])
_SMOOTH_OFF_ZERO = frozenset(["log", "root", "sign"])


def has_kink(
    calculus: Calculus, tensor: Tensor, observations: frozenset[Variable], direction: Direction
) -> bool:
    """Whether the tensor may have a singular point, in the observations, that moves along the direction."""
    coefficients = calculus.coefficients

    def moves(part: Tensor) -> bool:
        return not observations.isdisjoint(variables_of(part)) and bool(
            calculus.derivative(part, direction, 0)
        )

    needed: list[tuple[Scalar, Signs]] = []
    parts = [tensor]
    for atom in calculus.atoms_under(tensor):
        if observations.isdisjoint(atom.variables):
            continue
        parts += atom.contents(calculus)
        if isinstance(atom, Value):
            needed += _smooth_where(atom.scalar)
        elif isinstance(atom, Reciprocal):
            volume = atom.matrix.owner.volume(atom.matrix)
            needed.append((coefficients.promote(volume), NONZERO))
    poles = {graph for part in parts for monomial in part for graph, exponent in monomial if exponent < 0}
    needed += [
        (coefficients.leaf(graph), NONZERO) for graph in poles if not observations.isdisjoint(graph.variables)
    ]
    with calculus.field.record(propagate=False):
        risky = [(scalar, signs) for scalar, signs in needed if moves(coefficients.lift(scalar))]
    return any(not calculus.field.signs(scalar) <= signs for scalar, signs in risky)


def _smooth_where(scalar: Scalar) -> Iterator[tuple[Scalar, Signs]]:
    """Conditions under which the scalar is a smooth function of its leaves."""
    if scalar.denominator.rational is None:
        yield scalar.denominator, NONZERO
    for generator in scalar.generators:
        for argument in generator.arguments:
            yield from _smooth_where(argument)
            if generator.kind not in _ENTIRE:
                yield argument, NONZERO if generator.kind in _SMOOTH_OFF_ZERO else frozenset()
