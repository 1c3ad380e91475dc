"""Expectations under a density exp(ℓ), where ℓ = K − Λ is the log kernel minus the log mass.

    ∂E[f] = E[∂f] + E[f ∂ℓ] + Σ ± p(end) f(end) ∂end

Along a direction whose score is an atom, the formula, read backwards, removes each mean of a pure
product of scores: these are all of Bartlett's identities. Along any other, ∂Λ = E[∂K] + Σ ± p(end) ∂end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

from geomdsl.abstract.calculus import Calculus, Direction, Place, Transform
from geomdsl.abstract.coefficients import Memo, Value
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.labelling import Port, Vertex
from geomdsl.abstract.log_density import LogDensity
from geomdsl.abstract.products import flatten
from geomdsl.abstract.tensors import (
    Factor,
    Monomial,
    Tensor,
    accumulate,
    constant,
    difference,
    outer,
    scale,
)
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import (
    Density,
    Derivative,
    Expr,
    Field,
    Interval,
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


class Law(LogDensity):
    def __init__(self, calculus: Calculus, density: Density, value: Callable[[Expr], Tensor]) -> None:
        super().__init__(calculus, density, value)
        self._moments: Memo[Tensor] = {}
        self._integrands: dict[tuple[Factor, ...], Tensor] = {}
        for index, direction in enumerate(self.parameters):
            if direction not in self._scores.values():
                self._mass.known[index] = partial(self._mass_rate, direction)

    def is_information(self, atom: Factor) -> bool:
        """Whether the atom is a second derivative of Λ, or the mean of one of ℓ. Either can be any size."""
        jet = atom.factors[0] if isinstance(atom, Moment) and len(atom.factors) == 1 else atom
        if not isinstance(jet, Jet) or isinstance(jet.function.origin, Field | Derivative):
            return False
        at_home = jet.at_home and (not isinstance(atom, Moment) or atom.place is self.home)
        return self.arbitrary and at_home and sum(jet.orders) == 2 == sum(jet.orders[: len(self.parameters)])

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
        log_density = self._log_density()
        return self._exp(difference(there(log_density), here(log_density)))

    def _log_density(self) -> Tensor:
        return difference(self.renaming(self._kernel), self.log_mass)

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
            density = self._exp(self._log_density())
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
