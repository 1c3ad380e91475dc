"""ℓ = K − Λ, the log kernel minus the log mass, in terms of atoms.

Where K is linear in an arbitrary field, that field is traded for ℓ itself (as in exp(L(x, θ))) or
for a score (as in exp(θ^i F_i)). The score along such a direction is an atom, and the derivative
of Λ is free.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import compress

from flint import fmpq

from geomdsl.abstract.calculus import Calculus, Direction, directions
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.jets import Function, Jet, Renaming
from geomdsl.abstract.kinks import has_kink
from geomdsl.abstract.tensors import (
    Monomial,
    Tensor,
    difference,
    only_atom,
    scale,
)
from geomdsl.core import build
from geomdsl.core.expr import (
    Density,
    Derivative,
    Expr,
    Field,
    Interval,
    LogMass,
    Variable,
    support_parts,
    walk,
)


class LogDensity:
    """`value` gives the normal form of a scalar expression, with every field as it is declared.

    `renaming` then takes a tensor to the form in which ℓ and the scores are atoms.
    """

    def __init__(self, calculus: Calculus, density: Density, value: Callable[[Expr], Tensor]) -> None:
        self.density = density
        self._calculus = calculus
        self._tensors = calculus.tensors
        self._observations = frozenset(density.observations)
        used = LogMass(density).variables
        variables = dict.fromkeys(
            v for node in walk(*density.parts) for v in sorted(node.variables & used, key=repr)
        )
        self.parameters = [direction for variable in variables for direction in directions(variable)]
        self._mass = Function(calculus, LogMass(density), (), self.parameters)
        self.home = self._mass.home
        self.log_mass = self._tensors.of(self._mass.jet())
        self._kernel = value(build.call("log", density.kernel))
        self._ends = [[value(part) for part in support_parts(support)] for support in density.supports]
        # The direction of each function and orders that is a score.
        self._scores: dict[tuple[Function, tuple[int, ...]], Direction] = {}
        self._traded: dict[Function, Tensor] = {}
        # What each function that stands for a field adds to it.
        self.offsets: dict[Function, Tensor] = {}
        self.renaming = Renaming(calculus, self._traded)
        # Whether the log kernel has an arbitrary function of the observations as a term.
        self.arbitrary = False
        if not any(self._has_kink(self._kernel, direction) for direction in self.parameters):
            self._trade_scores()
            self._trade_log_density()

    def _random(self, monomial: Monomial) -> Monomial:
        return tuple(
            [factor for factor in monomial if not self._observations.isdisjoint(factor[0].variables)]
        )

    def _free_field(self, term: Tensor) -> Function | None:
        """The field, if the term is a multiple of an unbounded one, or of the logarithm of a positive one."""
        atom, ranges = only_atom(term), []
        if isinstance(atom, Value) and (generator := atom.scalar.generator) and generator.kind == "log":
            atom, ranges = (
                only_atom(self._calculus.coefficients.lift(generator.arguments[0])),
                [(build.ZERO, True)],
            )
        if isinstance(atom, Jet) and atom.arbitrary and not any(atom.orders):
            origin = atom.function.origin
            if isinstance(origin, Field) and origin.observations:
                return (
                    atom.function
                    if [(bound.limit, bound.lower) for bound in origin.bounds] == ranges
                    else None
                )
        return None

    def _trade(self, origin: Expr, field: Function, term: Tensor, rest: Tensor, mass: Tensor) -> Function:
        """A new function, `term` + `rest` − `mass`, in place of the field that `term` holds."""
        arguments = [*self.parameters, *(Direction(x, None) for x in self.density.observations)]
        new = Function(self._calculus, origin, field.blocks, arguments)
        rank = len(new.slots)

        def rate(direction: Direction) -> Tensor:
            own = self.renaming(self._calculus.derivative(rest, direction, rank))
            return difference(own, self._calculus.derivative(mass, direction, rank))

        for index, direction in enumerate(arguments):
            if direction not in field.arguments:
                new.known[index] = partial(rate, direction)
        self.offsets[new] = difference(Renaming(self._calculus, self._traded)(rest), mass)
        value = difference(self._tensors.of(new.jet()), self.offsets[new])
        value = scale(value, 1 / fmpq(next(iter(term.values()))))
        self._traded[field] = self._exp(value) if isinstance(only_atom(term), Value) else value
        return new

    def _exp(self, tensor: Tensor) -> Tensor:
        coefficients = self._calculus.coefficients
        return coefficients.lift(coefficients.field.exp(coefficients.promote(tensor)))

    def _trade_scores(self) -> None:
        """Along each direction in which ∂K is a field of the observations alone, plus what is not random."""
        for index, direction in enumerate(self.parameters):
            if direction.variable.kind != "coordinates" or direction.block is None:
                continue
            rate = self._calculus.derivative(self._kernel, direction, 0)
            term = {monomial: number for monomial, number in rate.items() if self._random(monomial)}
            field = self._free_field(term)
            rest = difference(rate, term)
            if field is None or field in self._traded or not self._is_absent(rest, field):
                continue
            if all(argument.variable in self._observations for argument in field.arguments):
                origin = Derivative(build.log_density(self.density), direction.variable, (direction.block,))
                mass = self._mass.partial(self._mass.jet(), index)
                score = self._trade(origin, field, term, rest, mass)
                score.blocks = (direction.block,)
                self._scores[score, score.jet().orders] = direction

    def _trade_log_density(self) -> None:
        """For the term of K that is the field with the most arguments."""
        candidates = []
        for monomial, number in self._kernel.items():
            term = {monomial: number}
            rest = difference(self._kernel, term)
            field = self._free_field(term)
            if field is not None and field not in self._traded and self._is_absent(rest, field):
                candidates.append((field, term, rest))
        if not candidates:
            return
        field, term, rest = max(candidates, key=lambda candidate: len(candidate[0].arguments))
        new = self._trade(build.log_density(self.density), field, term, rest, self.log_mass)
        self.arbitrary = self._observations <= {argument.variable for argument in field.arguments}
        if len(self._ends) == 1 and isinstance(self.density.supports[0], Interval):
            for end in self._ends[0]:
                there = self._calculus.substitution({new.arguments[-1]: end})
                new.jet(place=there.place(new.home)).arbitrary = True
        for index, direction in enumerate(self.parameters):
            if direction in field.arguments:
                self._scores[new, tuple(int(at == index) for at in range(len(new.arguments)))] = direction

    def _is_absent(self, rest: Tensor, field: Function) -> bool:
        """Whether the field is absent from `rest`."""
        atoms = self._calculus.atoms_under(rest)
        return not any(isinstance(atom, Jet) and atom.function is field for atom in atoms)

    def may_be_quadratic(self) -> bool:
        """Whether ℓ can be that of the normal location family, with one parameter.

        An end that is an arbitrary name may be infinite, as it is in a model that gives it that value.
        """
        [support, *others] = self.density.supports
        ends = support_parts(support)
        shape = [direction for direction in self.parameters if direction.variable not in ends]
        return (
            self.arbitrary
            and isinstance(support, Interval)
            and not others
            and all(isinstance(end, Variable) and end.kind == "constant" and not end.bounds for end in ends)
            and len(shape) == 1
            and shape == list(self._scores.values())
            and all(map(self._random, self._kernel))
        )

    def order(self, jet: Jet) -> int:
        """How often the jet differentiates ℓ or Λ, if that is at home and only along what has a score."""
        function = jet.function
        if not jet.at_home or not (function is self._mass or function in self.offsets):
            return 0
        if not set(compress(function.arguments, jet.orders)) <= set(self._scores.values()):
            return 0
        return sum(jet.orders) + isinstance(function.origin, Derivative)

    def _has_kink(self, tensor: Tensor, direction: Direction) -> bool:
        return has_kink(self._calculus, tensor, self._observations, direction)
