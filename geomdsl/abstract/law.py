"""Expectations under a density exp(ℓ), where ℓ = K − Λ is the log kernel minus the log mass.

    ∂E[f] = E[∂f] + E[f ∂ℓ] + Σ ± p(end) f(end) ∂end

Where K is linear in an arbitrary field, that field is traded for ℓ itself (as in exp(L(x, θ))) or
for a score (as in exp(θ^i F_i)). The score along such a direction is an atom, the derivative of Λ is
free, and the formula above, read backwards, removes each mean of a pure product of scores: these are
all of Bartlett's identities. Along any other direction ∂Λ = E[∂K] + Σ ± p(end) ∂end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, groupby

from flint import fmpq

from geomdsl.abstract.calculus import Calculus, Direction, Place, Transform, directions
from geomdsl.abstract.coefficients import Memo, Value
from geomdsl.abstract.jets import Function, Jet, Renaming
from geomdsl.abstract.kinks import has_kink
from geomdsl.abstract.labelling import Port, Vertex
from geomdsl.abstract.matrices import only_atom
from geomdsl.abstract.tensors import (
    Factor,
    Monomial,
    Tensor,
    accumulate,
    constant,
    difference,
    flatten,
    outer,
    scale,
)
from geomdsl.core import build
from geomdsl.core.algebra import Unsupported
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

_DEGREE_BUDGET = 200


class Moment(Factor):
    """The mean of a product of atoms under the law at `place`. Its slots are theirs, in order."""

    law: Law
    place: Place
    factors: tuple[Factor, ...]

    def derivative(self, calculus: Calculus, direction: Direction) -> Tensor:
        law, rank = self.law, len(self.slots)
        integrand = law.integrand(self.factors)
        law.check_smooth(integrand, direction)
        result = law.expect(calculus.derivative(integrand, direction, rank), self.place)
        for argument, value in zip(law.parameters, self.place.values, strict=True):
            if rate := calculus.derivative(value, direction, len(argument.slots)):
                score = law.at(self.place)(law.score(argument, rank))
                moved = law.expect(outer(integrand, score), self.place)
                accumulate(moved, law.boundary(integrand, argument, rank, self.place))
                accumulate(result, calculus.chain(moved, rank, argument.slots, rate, direction))
        return result

    def rebuilt(self, transform: Transform) -> Tensor | None:
        integrand = self.law.integrand(self.factors)
        image = transform.integrand(self.law.density.observations)(integrand)
        place = transform.place(self.place)
        return None if image is integrand and place is self.place else self.law.expect(image, place)

    def contents(self, calculus: Calculus) -> Iterable[Tensor]:
        return [self.law.integrand(self.factors), *self.place.values]


class Law:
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
        self._moments: Memo[Tensor] = {}
        self._integrands: dict[tuple[Factor, ...], Tensor] = {}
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
        for index, direction in enumerate(self.parameters):
            if direction not in self._scores.values():
                self._mass.known[index] = partial(self._mass_rate, direction)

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

    def is_information(self, atom: Factor) -> bool:
        """Whether the atom is a second derivative of Λ, or the mean of one of ℓ. Either can be any size."""
        jet = atom.factors[0] if isinstance(atom, Moment) and len(atom.factors) == 1 else atom
        if not isinstance(jet, Jet) or isinstance(jet.function.origin, Field | Derivative):
            return False
        at_home = jet.at_home and (not isinstance(atom, Moment) or atom.place is self.home)
        return self.arbitrary and at_home and sum(jet.orders) == 2 == sum(jet.orders[: len(self.parameters)])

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

    def check_smooth(self, integrand: Tensor, direction: Direction) -> None:
        if self._has_kink(integrand, direction):
            raise Unsupported(
                "an expectation is differentiated across a kink, a pole or a zero that may move"
            )

    def at(self, place: Place) -> Transform:
        return self._mass.moving(place)

    def likelihood_ratio(self, place: Place, base: Place) -> Tensor | None:
        """The density at `place` over that at `base`, if it is positive on the same support at both."""
        there, here = self.at(place), self.at(base)
        if not self.arbitrary or any(there(end) != here(end) for ends in self._ends for end in ends):
            return None
        log_density = difference(self.renaming(self._kernel), self.log_mass)
        return self._exp(difference(there(log_density), here(log_density)))

    def _kernel_rate(self, direction: Direction, label: int) -> Tensor:
        self.check_smooth(self._kernel, direction)
        return self.renaming(self._calculus.derivative(self._kernel, direction, label))

    def _mass_rate(self, direction: Direction) -> Tensor:
        mean = self.expect(self._kernel_rate(direction, 0), self.home)
        return accumulate(mean, self.boundary(constant(1), direction, 0, self.home))

    def score(self, direction: Direction, label: int) -> Tensor:
        return difference(
            self._kernel_rate(direction, label), self._calculus.derivative(self.log_mass, direction, label)
        )

    def _moving_ends(self, direction: Direction, label: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Each end that moves along the direction, and its outward speed."""
        for support, ends in zip(self.density.supports, self._ends, strict=True):
            for at, end in enumerate(ends):
                if speed := self._calculus.derivative(end, direction, label):
                    if not isinstance(support, Interval) or len(self._ends) > 1:
                        raise Unsupported("only the interval of a single observation may move")
                    yield end, scale(speed, -1 if at == 0 and support.lower is not None else 1)

    def boundary(self, integrand: Tensor, direction: Direction, label: int, place: Place) -> Tensor:
        """Σ ± p(end) f(end) ∂end"""
        calculus = self._calculus
        result: Tensor = {}
        observation = Direction(self.density.observations[0], None)
        for end, speed in self._moving_ends(direction, label):
            density = self._exp(difference(self.renaming(self._kernel), self.log_mass))
            flux = self.at(place)(outer(calculus.substitution({observation: end})(density), speed))
            there = calculus.substitution({observation: self.at(place)(end)})
            accumulate(result, outer(flux, there(integrand)))
        return result

    def integrand(self, factors: tuple[Factor, ...]) -> Tensor:
        """The product of the atoms, with their slots in order."""
        if factors not in self._integrands:
            result, start = constant(1), 0
            for atom in factors:
                if isinstance(atom, Value):
                    result = outer(result, self._calculus.coefficients.lift(atom.scalar))
                else:
                    result = outer(result, self._tensors.of(atom, range(start, start + len(atom.slots))))
                    start += len(atom.slots)
            self._integrands[factors] = result
        return self._integrands[factors]

    def expect(self, tensor: Tensor, place: Place) -> Tensor:
        result: Tensor = {}
        coefficients = self._calculus.coefficients
        for monomial, number in coefficients.normal(tensor).items():
            random = self._random(monomial)
            mean = coefficients.remember(self._moments, (random, place), self._mean, random, place)
            accumulate(result, mean, number, tuple([factor for factor in monomial if factor not in random]))
        return result

    def _mean(self, monomial: Monomial, place: Place) -> Tensor:
        coefficients = self._calculus.coefficients
        if sum(abs(exponent) for _, exponent in monomial) > _DEGREE_BUDGET:
            raise Unsupported(f"an expectation has more than {_DEGREE_BUDGET} factors")
        vertices, lowest = flatten(graph for graph, exponent in monomial for _ in range(exponent))
        for graph, exponent in monomial:
            if exponent < 0:
                vertices += [(coefficients.value(coefficients.leaf(graph) ** -1), ())] * -exponent
        inside: list[Vertex] = []
        outside: list[Vertex] = []
        for vertex in sorted(vertices, key=lambda vertex: vertex[0]):
            (outside if self._observations.isdisjoint(vertex[0].variables) else inside).append(vertex)
        factors = tuple(atom for atom, _ in inside)
        mean = coefficients.remember(self._moments, (place, factors), self._moment, factors, place)
        return self._tensors.splice(outside, mean, [label for _, own in inside for label in own], lowest)

    def _moment(self, factors: tuple[Factor, ...], place: Place) -> Tensor:
        if not factors:
            return constant(1)
        scores = [atom for atom in factors if self._is_score(atom, place)]
        if len(scores) == len(factors):
            return self.at(place)(self._bartlett([atom for atom in scores if isinstance(atom, Jet)]))

        def fill(atom: Moment) -> None:
            variables = place.variables.union(*[factor.variables for factor in factors]) - self._observations
            atom.lay_out([block for factor in factors for block in factor.slots], _ports(factors), variables)
            atom.law, atom.place, atom.factors = self, place, factors

        return self._tensors.of(self._tensors.atom(Moment, (self, place, factors), fill))

    def _is_score(self, atom: Factor, place: Place) -> bool:
        if not isinstance(atom, Jet) or (atom.function, atom.orders) not in self._scores:
            return False
        return atom.place.values == (*place.values, *atom.function.home.values[len(place.values) :])

    def _bartlett(self, scores: list[Jet]) -> Tensor:
        """E[f ∂ℓ] = ∂E[f] − E[∂f] − Σ ± p(end) f(end) ∂end, at home, with ∂ℓ the last of the scores."""
        *others, last = scores
        direction = self._scores[last.function, last.orders]
        integrand = self.integrand(tuple(score.function.jet(score.orders) for score in others))
        rank = sum(len(score.slots) for score in others)
        derivative = self._calculus.derivative
        result = derivative(self.expect(integrand, self.home), direction, rank)
        accumulate(result, self.expect(derivative(integrand, direction, rank), self.home), -1)
        return accumulate(result, self.boundary(integrand, direction, rank, self.home), -1)


def _ports(factors: Sequence[Factor]) -> list[Port]:
    """The symmetries of a product: those of each factor, and the exchanges of equal factors."""
    ports: list[Port] = []
    parts = 0
    for atom, run in groupby(factors):
        copies, start = len(list(run)), len(ports)
        if atom.parts > 1:
            raise Unsupported("an expectation holds another that depends on its observation")
        for _ in range(copies):
            exchanged = copies > 1 and len(atom.slots) > 1
            parts += exchanged
            ports += [Port(parts if exchanged else 0, start + port.group, port.sign) for port in atom.ports]
    return ports
