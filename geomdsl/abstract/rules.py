"""Assumed equations as rewriting rules that lose nothing.

An equation is solved for an atom whose coefficient is certainly not zero. What the rule then fails
to say (a symmetry, a limited dependence, an integrability condition) is what is left when the equation
and its derivatives are rewritten, and that is assumed in turn. Every equation is also kept whole,
for the linear algebra of `span`.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from geomdsl.abstract.calculus import Calculus, Coordinate, Direction, Transform
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.evaluate import Evaluator
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.matching import Matcher
from geomdsl.abstract.matrices import Reciprocal, Volume
from geomdsl.abstract.span import Equation, cleared
from geomdsl.abstract.tensors import Factor, Graph, Identity, Tensor, merge, outer, scale
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Expr, Field
from geomdsl.scalars import NONZERO

_STEPS = 100_000
_STEPS_PER_EQUATION = 100
_DERIVATIVE_DEPTH = 2
_NESTING_BUDGET = 40


class Rule(NamedTuple):
    """`pivot` is an atom or a closed graph, and equals `value`."""

    pivot: Factor | Graph
    value: Tensor
    source: Equation


def _covers(pivot: Factor | Graph, atom: Factor | Graph) -> bool:
    """Whether the atom is the pivot, or one of its derivatives at any place."""
    if isinstance(pivot, Jet) and isinstance(atom, Jet) and pivot.function is atom.function:
        function = pivot.function
        if pivot.place is function.home and not function.charted:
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
    def __init__(self, calculus: Calculus, matcher: Matcher, rules: Sequence[Rule]) -> None:
        super().__init__(calculus)
        self._matcher = matcher
        self.rules = rules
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
        closed = any(isinstance(rule.pivot, Graph) for rule in self.rules)
        return self(image) if image and closed and ((graph, 1),) not in image else image

    def atom(self, atom: Factor) -> Tensor | None:
        for rule in self.rules:
            if rule.pivot is atom:
                return self._fire(rule, rule.value)
            if isinstance(atom, Jet) and isinstance(rule.pivot, Jet) and _covers(rule.pivot, atom):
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
        self.rewriting = Rewriting(self._calculus, self._matcher, [])
        self.whole: list[Equation] = []
        # Whether every rule is one of the equations as it was given, solved for an atom.
        self._explicit = True
        self._unsolved: list[tuple[Equation, int]] = []

    def reduce(self, tensor: Tensor) -> Tensor:
        if self.rewriting.rules:
            tensor = self.rewriting(tensor)
        return self._evaluator.simplify(tensor)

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

    def assume(self, equations: Iterable[Equation]) -> None:
        """Raise `Undefined` at a contradiction."""
        new = [equation for equation in equations if equation.tensor]
        self.whole += new
        with self._calculus.tensors.budget.of(_STEPS):
            queue = [(equation, 0) for equation in new]
            while queue:
                self._calculus.tensors.budget.spend(_STEPS_PER_EQUATION)
                queue += self._absorb(*queue.pop(0))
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
                earlier.add(atom.function.origin if isinstance(atom, Jet) else _unknown(atom))
            earlier.add(unknown)
        return True

    def _absorb(self, equation: Equation, depth: int) -> list[tuple[Equation, int]]:
        """The equations that are to be looked at next, each with how often it has been differentiated."""
        equation = self.reduced(equation)
        if not equation.tensor:
            return []
        self._check(equation)
        if len(equation.tensor) == 1:
            # A power of a scalar is zero only where the scalar is.
            root = tuple((graph, 1) for graph, exponent in next(iter(equation.tensor)) if exponent > 0)
            equation = equation._replace(tensor={root: 1})
        rule = self._solve(equation)
        if rule is None:
            self._unsolved.append((equation, depth))
            for rate in () if depth else self.derivatives(equation):
                self._check(self.reduced(rate))
            return []
        old = self.rewriting.rules
        kept = [other for other in old if not _covers(rule.pivot, other.pivot)]
        self.rewriting = Rewriting(self._calculus, self._matcher, [*kept, rule])
        self._explicit &= not depth and len(kept) == len(old)
        again = [(other.source, depth) for other in old if _covers(rule.pivot, other.pivot)]
        again += [(equation, depth), *self._unsolved]
        self._unsolved = []
        rates = self.derivatives(equation) if depth < _DERIVATIVE_DEPTH else ()
        return again + [(rate, depth + 1) for rate in rates]

    @property
    def unsolved(self) -> list[Equation]:
        """What the rules leave unsaid of the derivatives of the equations."""
        return [equation for equation, depth in self._unsolved if depth]

    def _check(self, equation: Equation) -> None:
        """A product of δs and of a scalar that is never zero is not zero."""
        opens = {tuple(graph for graph, _ in monomial if graph.legs) for monomial in equation.tensor}
        if len(opens) == 1 and all(isinstance(graph.vertices[0][0], Identity) for graph in next(iter(opens))):
            scalar = {
                tuple(f for f in monomial if not f[0].legs): n for monomial, n in equation.tensor.items()
            }
            if self._is_nonzero(scalar):
                raise Undefined("the equation cannot hold")

    def _is_nonzero(self, scalar: Tensor) -> bool:
        return self._calculus.field.signs(self._calculus.coefficients.promote(scalar)) <= NONZERO

    def _solve(self, equation: Equation) -> Rule | None:
        tensor, rank = cleared(self._calculus, equation.tensor), len(equation.slots)
        graphs = {graph for monomial in tensor for graph, _ in monomial if len(graph.legs) == rank}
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
            present = any(graph is pivot for part in parts for monomial in part for graph, _ in monomial)
            return None if present else (3,)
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
        plain = (
            isinstance(origin, Field) and not pivot.function.charted and pivot.place is pivot.function.home
        )
        constrained = len(set(pivot.ports)) < len(pivot.ports) or (
            isinstance(origin, Field) and bool(origin.bounds)
        )
        return (0 if plain else 1, order, -len(pivot.function.arguments), constrained, -pivot)
