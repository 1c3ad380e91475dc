"""Assumed equations as rewriting rules that lose nothing.

An equation is solved for an atom whose coefficient is certainly not zero. What the rule then fails
to say (a symmetry, a limited dependence, an integrability condition) is what is left when the equation
and its derivatives are rewritten, and that is assumed in turn. Every equation is also kept whole,
for the linear algebra of `span`.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from geomdsl.abstract.calculus import Calculus, Coordinate, Direction, Place, Transform
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.evaluate import Evaluator
from geomdsl.abstract.jets import Function, Jet
from geomdsl.abstract.matrix_atoms import Reciprocal, Volume
from geomdsl.abstract.tensors import (
    Factor,
    Graph,
    Identity,
    Tensor,
    closed_part,
    graphs_of,
    merge,
    open_part,
    outer,
    raised,
    scale,
)
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Block, Expr, Field
from geomdsl.scalars import NONZERO

_STEPS = 100_000
_STEPS_PER_EQUATION = 100
_DERIVATIVE_DEPTH = 2
_NESTING_BUDGET = 40
# The sign of a longer derivative is too costly to look for, and a proof needs a point of the domain anyway.
_CHECKED_TERMS = 8


class Equation(NamedTuple):
    """`tensor` is zero by the assumptions `names`."""

    tensor: Tensor
    names: frozenset[str]

    @property
    def slots(self) -> list[Block]:
        """The block of each free label."""
        found = {
            label: block
            for graph, _ in next(iter(self.tensor), ())
            for atom, labels in graph.vertices
            for label, block in zip(labels, atom.slots, strict=True)
        }
        return [found[label] for label in sorted(found) if label >= 0]


def cleared(calculus: Calculus, tensor: Tensor) -> Tensor:
    """The tensor times the common denominator of its values."""
    coefficients = calculus.coefficients
    tensor = coefficients.normal(tensor)
    lowest: dict[Graph, int] = {}
    for monomial in tensor:
        for graph, exponent in monomial:
            if exponent < 0 and isinstance(graph.scalar, Value) and graph.scalar.scalar.generator is None:
                lowest[graph] = min(lowest.get(graph, 0), exponent)
    factor = raised(tuple(sorted(lowest.items())), -1)
    return coefficients.normal(scale(tensor, 1, factor)) if factor else tensor


class Rule(NamedTuple):
    """`pivot` is an atom or a closed graph, and equals `value`."""

    pivot: Factor | Graph
    value: Tensor
    source: Equation


def _covers(pivot: Factor | Graph, atom: Factor | Graph) -> bool:
    """Whether the atom is the pivot, or one of its derivatives at any place."""
    if isinstance(pivot, Jet) and isinstance(atom, Jet) and pivot.function is atom.function:
        function = pivot.function
        if pivot.at_home and not function.charted:
            return all(low <= high for low, high in zip(pivot.orders, atom.orders, strict=True))
    return pivot is atom


def _unknown(pivot: Factor | Graph) -> Expr | None:
    """The real constant or the field that a pivot is, or is a derivative of along one coordinate."""
    if isinstance(pivot, Coordinate):
        return None if pivot.direction.variable.integer else pivot.direction.variable
    if not isinstance(pivot, Jet) or not pivot.arbitrary:
        return None
    function = pivot.function
    along = [argument for argument, order in zip(function.arguments, pivot.orders, strict=True) if order]
    plain = all(argument.block is not None for argument in function.arguments)
    return function.origin if plain and len(along) < 2 and not any(one.slots for one in along) else None


class Rewriting(Transform):
    def __init__(self, evaluator: Evaluator, rules: Sequence[Rule]) -> None:
        super().__init__(evaluator.calculus)
        self._matcher = evaluator.inverses.matcher
        self._region = evaluator.region
        self.rules = rules
        self._closed = any(isinstance(rule.pivot, Graph) for rule in rules)
        self._depth = 0

    def _fire(self, rule: Rule, value: Tensor) -> Tensor:
        for name in sorted(rule.source.names):
            self.calculus.field.use(name)
        if self._depth > _NESTING_BUDGET:
            raise Unsupported("the assumptions rewrite each other without end")
        self._depth += 1
        try:
            return self(value)
        finally:
            self._depth -= 1

    def graph(self, graph: Graph) -> Tensor | None:
        for rule in self.rules:
            if rule.pivot is graph:
                return self._fire(rule, rule.value)
        image = super().graph(graph)
        return self(image) if image and self._closed and ((graph, 1),) not in image else image

    def atom(self, atom: Factor) -> Tensor | None:
        for rule in self.rules:
            if rule.pivot is atom:
                return self._fire(rule, rule.value)
            if isinstance(atom, Jet) and isinstance(rule.pivot, Jet) and _covers(rule.pivot, atom):
                if not atom.at_home:
                    self._region.carry(
                        self._region.of_rule(rule.source.names), atom.function.moving(atom.place)
                    )
                value = self._fire(rule, atom.function.prolong(rule.value, rule.pivot.orders, atom))
                # The derivatives of a value need not commute with those that the pivot already has.
                return self._matcher.symmetrised(value, atom) if any(rule.pivot.orders) else value
        return atom.rebuilt(self)


class Equations:
    """`along` has the directions in which an equation holds with its derivatives."""

    def __init__(self, evaluator: Evaluator, along: Sequence[Direction]) -> None:
        self._calculus = evaluator.calculus
        self._evaluator = evaluator
        self._matcher = evaluator.inverses.matcher
        self._along = along
        self.rewriting = Rewriting(self._evaluator, [])
        self.whole: list[Equation] = []
        # Those of them that are more than the definition of a field.
        self.searched: list[Equation] = []
        # Whether every rule is one of the equations as it was given, solved for an atom.
        self._explicit = True
        self._unsolved: list[tuple[Equation, int]] = []

    def reduce(self, tensor: Tensor) -> Tensor:
        if any(isinstance(rule.pivot, Volume) for rule in self.rewriting.rules):
            self._check_inverses(tensor)
        if self.rewriting.rules:
            tensor = self.rewriting(tensor)
        return self._evaluator.simplify(tensor)

    def _check_inverses(self, tensor: Tensor) -> None:
        """Jacobi's formula writes the adjugate as det(M) M⁻¹, which need not vanish where det(M) does."""
        for atom in self._calculus.atoms_under(tensor):
            if isinstance(atom, Reciprocal):
                with self._calculus.field.record(propagate=False):
                    volume = self.rewriting(self._evaluator.matrices.volume(atom.matrix))
                    if not self._evaluator.simplify(volume):
                        raise Unsupported("the determinant of a singular matrix is differentiated")

    def reduced(self, equation: Equation) -> Equation:
        with self._calculus.field.record(propagate=False) as ledger:
            tensor = self.reduce(equation.tensor)
        return Equation(tensor, equation.names.union(ledger.assumptions))

    def derivatives(self, equation: Equation) -> Iterator[Equation]:
        for direction in self._along:
            with self._calculus.field.record(propagate=False) as ledger:
                rate = self._calculus.derivative(equation.tensor, direction, len(equation.slots))
            if rate:
                yield Equation(rate, equation.names.union(ledger.assumptions))

    def moved(
        self, equations: Sequence[Equation], places: Iterable[tuple[Function, Place]]
    ) -> list[Equation]:
        """The equations at each place of a field of the coordinates that certainly lies in the domain."""
        field, region = self._calculus.field, self._evaluator.region
        whole = tuple(along for along in self._along if along.variable.kind == "coordinates")
        moves = [own.moving(place) for own, place in places if own.arguments == whole and not own.charted]
        images = []
        for move, (tensor, names) in product(dict.fromkeys(moves), equations):
            with suppress(Undefined, Unsupported), field.record(propagate=False) as ledger:
                region.carry([*region.of_rule(names), *region.equations], move)
                image = move(tensor)
                if not ledger.conditions:
                    images.append(Equation(image, names.union(ledger.assumptions)))
        return images

    def assume(self, equations: Iterable[Equation]) -> None:
        """Raise `Undefined` at a contradiction."""
        new = [equation for equation in equations if equation.tensor]
        self.whole += new
        self.searched += new
        with self._calculus.tensors.budget.of(_STEPS):
            queue = [(equation, 0) for equation in new]
            rules, checked = self.rewriting.rules, len(self._unsolved)
            while queue:
                self._calculus.tensors.budget.spend(_STEPS_PER_EQUATION)
                queue += self._absorb(*queue.pop(0))
            for equation, depth in self._unsolved[checked if rules is self.rewriting.rules else 0 :]:
                for rate in () if depth else self.derivatives(equation):
                    self._check(self.reduced(rate), 1)
            return
        self._explicit = False

    def have_solution(self, fixed: Container[Expr]) -> bool:
        """Whether the equations certainly hold near some point, whatever the objects `fixed` are.

        They do if each in turn defines a new unknown, or gives its highest derivative along one
        coordinate, for then Cauchy and Kovalevskaya's theorem solves it from any analytic data.
        """
        if self._unsolved or not self._explicit:
            return False
        earlier: set[object] = set()
        for pivot, value, _ in self.rewriting.rules:
            unknown = _unknown(pivot)
            if unknown is None or unknown in fixed or unknown in earlier:
                return False
            for atom in self._calculus.atoms_under(value):
                # An unknown cannot follow a point, an observation or a random variable that it does not take.
                if any(
                    other.kind not in ("constant", "coordinates")
                    for other in atom.variables - unknown.variables
                ):
                    return False
                earlier.add(atom.function.origin if isinstance(atom, Jet) else _unknown(atom))
            earlier.add(unknown)
        return True

    def _absorb(self, equation: Equation, depth: int) -> list[tuple[Equation, int]]:
        """The equations that are to be looked at next, each with how often it has been differentiated."""
        original, equation = equation, self.reduced(equation)
        if not equation.tensor:
            return []
        given = equation
        if len(equation.tensor) == 1:
            # A power of a scalar is zero only where the scalar is.
            root = tuple((graph, 1) for graph, exponent in next(iter(equation.tensor)) if exponent > 0)
            equation = equation._replace(tensor={root: 1})
        rule = self._solve(equation)
        defines = rule is not None and self._defines(rule.pivot)
        if defines:
            self.searched = [other for other in self.searched if other is not original]
        else:
            self._check(given, depth)
        if rule is None:
            self._unsolved.append((equation, depth))
            return []
        old = self.rewriting.rules
        kept = [other for other in old if not _covers(rule.pivot, other.pivot)]
        self.rewriting = Rewriting(self._evaluator, [*kept, rule])
        self._explicit &= not depth and len(kept) == len(old)
        again = [(other.source, depth) for other in old if _covers(rule.pivot, other.pivot)]
        again += [(equation, depth), *self._unsolved]
        self._unsolved = []
        rates = self.derivatives(equation) if depth < _DERIVATIVE_DEPTH and not defines else ()
        return again + [(rate, depth + 1) for rate in rates]

    def _defines(self, pivot: Factor | Graph) -> bool:
        """Whether the pivot is a field that any value fits, so that its rule has no further consequence.

        What has been granted of the field is restated of its value by the caller.
        """
        if not isinstance(pivot, Jet) or not pivot.arbitrary or any(pivot.orders):
            return False
        function = pivot.function
        free = isinstance(function.origin, Field) and not function.origin.observations
        return (
            free and len(set(pivot.ports)) == len(pivot.ports) and set(self._along) <= set(function.arguments)
        )

    @property
    def unsolved(self) -> list[Equation]:
        """What the rules leave unsaid of the derivatives of the equations."""
        return [equation for equation, depth in self._unsolved if depth]

    def _check(self, equation: Equation, depth: int) -> None:
        """A product of δs and of a scalar that is never zero is not zero."""
        tensor = equation.tensor
        opens = set(map(open_part, tensor))
        if len(opens) != 1 or (depth and len(tensor) > _CHECKED_TERMS):
            return
        deltas = all(isinstance(graph.vertices[0][0], Identity) for graph, _ in opens.pop())
        if deltas and self._is_nonzero({closed_part(monomial): n for monomial, n in tensor.items()}):
            raise Undefined("the equation cannot hold")

    def _is_nonzero(self, scalar: Tensor) -> bool:
        return self._calculus.field.signs(self._calculus.coefficients.promote(scalar)) <= NONZERO

    def _solve(self, equation: Equation) -> Rule | None:
        tensor, rank = cleared(self._calculus, equation.tensor), len(equation.slots)
        graphs = [graph for graph in graphs_of(tensor) if len(graph.legs) == rank]
        candidates = []
        for graph in graphs:
            pivot = graph if graph.edges else graph.vertices[0][0]
            if (graph.edges and rank) or isinstance(pivot, Identity | Value | Reciprocal):
                continue
            if isinstance(pivot, Coordinate) and pivot.direction.variable.kind != "constant":
                continue
            factor = {merge(m, ((graph, -1),)): number for m, number in tensor.items() if (graph, 1) in m}
            rest = {monomial: number for monomial, number in tensor.items() if (graph, 1) not in monomial}
            if (cost := self._cost(pivot, [factor, rest])) is not None:
                candidates.append((cost, graph, pivot, factor, rest))
        for _, graph, pivot, factor, rest in sorted(candidates):
            with self._calculus.field.record(propagate=False) as ledger:
                if not factor or not self._is_nonzero(factor):
                    continue
                value = outer(scale(rest, -1), self._calculus.coefficients.power(factor, -1))
            if isinstance(pivot, Factor) and pivot.slots:
                labels = graph.vertices[0][1]
                value = self._calculus.tensors.relabel(value, [labels.index(leg) for leg in range(rank)])
                value = self._matcher.symmetrised(value, pivot)
            return Rule(pivot, value, equation._replace(names=equation.names.union(ledger.assumptions)))
        return None

    def _cost(self, pivot: Factor | Graph, others: list[Tensor]) -> tuple[int, ...] | None:
        """Which pivot to prefer, or None if the rule would not remove it."""
        atoms = [atom for tensor in others for atom in self._calculus.atoms_under(tensor)]
        if isinstance(pivot, Graph):
            parts = [*others, *(part for atom in atoms for part in atom.contents(self._calculus))]
            return None if any(pivot in graphs_of(part) for part in parts) else (3,)
        if pivot in atoms:
            return None
        if not isinstance(pivot, Jet):
            return (2, isinstance(pivot, Volume))
        order = sum(pivot.orders)
        related = [atom for atom in atoms if isinstance(atom, Jet) and atom.function is pivot.function]
        # Among the jets of one function, a rule must lead downward, and must not move their place.
        if any(
            atom.place is not pivot.place
            or (sum(atom.orders), atom.orders[::-1]) > (order, pivot.orders[::-1])
            for atom in related
        ):
            return None
        origin = pivot.function.origin
        plain = isinstance(origin, Field) and not pivot.function.charted and pivot.at_home
        constrained = len(set(pivot.ports)) < len(pivot.ports) or (
            isinstance(origin, Field) and bool(origin.bounds)
        )
        return (0 if plain else 1, order, -len(pivot.function.arguments), constrained, -pivot)
