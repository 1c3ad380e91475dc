"""What a context grants: its density, its facts and its assumptions, and whether any point meets them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable

from geomdsl.abstract.calculus import Coordinate, Transform, directions
from geomdsl.abstract.coefficients import values_in
from geomdsl.abstract.evaluate import Evaluator
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.leaves import bounds_of
from geomdsl.abstract.matrices import Matrix, Volume, only_atom
from geomdsl.abstract.rules import Equation, Equations
from geomdsl.abstract.tensors import Dimension, Factor, Graph, Tensor, difference, outer
from geomdsl.core.algebra import Assumption, Context, Relation, Undefined, Unsupported
from geomdsl.core.expr import (
    Bound,
    Derivative,
    Determinant,
    Expr,
    Field,
    Interval,
    Variable,
    support_parts,
    walk,
)
from geomdsl.scalars import NONNEGATIVE, NONZERO, POSITIVE, Condition, Ledger


class Domain:
    """Raises `Undefined` if an assumption contradicts what comes before it."""

    def __init__(self, context: Context, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.context = context
        self._calculus = evaluator.calculus
        self._field = evaluator.field
        self._region = evaluator.region
        density = context.density
        laws = zip(density.observations, density.supports, strict=True) if density else ()
        continuous = [observation for observation, support in laws if isinstance(support, Interval)]
        along = [along for variable in (context.coordinates, *continuous) for along in directions(variable)]
        self.equations = Equations(evaluator, along)
        # What holds at every point, by declaration or by assumption.
        self._granted: list[Condition] = []
        self._metrics: list[Matrix] = []
        with self._field.record(propagate=False) as self._ledger:
            self._adopt_density()
            for matrix in context.invertible:
                self._attempt(self._grant_invertible, matrix)
            for fact in context.facts:
                self._attempt(self._grant, fact, None)
            for assumption in context.assumptions:
                try:
                    self._attempt(self._assume, assumption)
                except Undefined as error:
                    message = (
                        f"the assumption {assumption.name} contradicts what is declared or assumed before it"
                    )
                    raise Undefined(message, assumption, [str(error)]) from error

    def _attempt(self, step: Callable[..., None], *arguments: object) -> None:
        """What cannot be brought to a normal form is not used, and leaves the domain in doubt."""
        try:
            step(*arguments)
        except Unsupported:
            self._calculus.coefficients.doubt()

    def _adopt_density(self) -> None:
        density = self.context.density
        if density is None:
            return
        with self._field.record(propagate=False) as ledger:
            self.evaluator.adopt(density)
        law = self.evaluator.law
        assert law is not None
        # An arbitrary factor can make any integral converge, and the moments generic.
        if ledger.conditions or not law.arbitrary:
            self._calculus.coefficients.doubt()
        for support in density.supports:
            if not isinstance(support, Interval):
                self._calculus.coefficients.doubt()
            elif support.lower is not None and support.upper is not None:
                width = self.evaluator.scalar(support.upper) - self.evaluator.scalar(support.lower)
                self._ledger.conditions[Condition(width, POSITIVE)] = None
                if all(end.variables.isdisjoint(density.observations) for end in support_parts(support)):
                    if not self._field.possible_signs(width) <= POSITIVE:
                        self._region.widths.append(Condition(width, POSITIVE))
                    self._field.assume(width, POSITIVE)

    def _grant_invertible(self, matrix: Expr) -> None:
        coefficients = self._calculus.coefficients
        volume = coefficients.normal(self.evaluator.value(Determinant(matrix), ()))
        if not volume:
            return
        self._metrics += [
            atom.matrix for atom in self._calculus.atoms_under(volume) if isinstance(atom, Volume)
        ]
        condition = Condition(coefficients.promote(volume), NONZERO)
        for factor, _ in self._field.factor(condition.value)[1]:
            graph = coefficients.graphs.get(factor)
            if not (graph and self._is_generic(graph)) and not self._field.inhabited(
                [Condition(factor, NONZERO)]
            ):
                coefficients.doubt()
        self._granted.append(condition)
        self._field.assume(*condition)

    def _condition(self, relation: Relation) -> Condition:
        gap = self.evaluator.scalar(relation.left) - self.evaluator.scalar(relation.right)
        return Condition(gap, POSITIVE if relation.operator == ">" else NONNEGATIVE)

    def _grant(self, relation: Relation, name: str | None) -> None:
        condition = self._condition(relation)
        self._granted.append(condition)
        self._narrow(condition, name)

    def _narrow(self, condition: Condition, name: str | None) -> None:
        self._field.assume(*condition, name)
        if name is not None:
            self._region.assumed.setdefault(name, []).append(condition)

    def _assume(self, assumption: Assumption) -> None:
        name, relation = assumption
        left, operator, right = relation
        if any(variable.kind == "random" for variable in left.variables | right.variables):
            raise Unsupported("an assumption cannot narrow the law of a random variable")
        for node in walk(left, right):
            bounds: list[Bound] = node.bounds if isinstance(node, Field) else []
            self._granted += map(self._region.gap, bounds_of(node) if isinstance(node, Variable) else bounds)
        if operator in (">", ">="):
            self._grant(relation, name)
        else:
            if operator == "∝":
                self._calculus.coefficients.doubt()
            with self._field.record() as ledger:
                zeros = self._zeros(relation)
            self._region.equations += ledger.conditions
            self.equations.assume(Equation(zero, frozenset([name, *ledger.assumptions])) for zero in zeros)
        self._restate()
        self.equations.rewriting.forget()

    def _zeros(self, relation: Relation) -> list[Tensor]:
        evaluator, calculus = self.evaluator, self._calculus
        if relation.operator == "=":
            return [
                difference(part, evaluator.value(relation.right, at))
                for at, part in evaluator.blocks(relation.left)
            ]
        left, right = evaluator.value(relation.left, ()), evaluator.value(relation.right, ())
        return [
            difference(
                outer(calculus.derivative(left, along, 0), right),
                outer(left, calculus.derivative(right, along, 0)),
            )
            for along in directions(self.context.coordinates)
        ]

    def _restate(self) -> None:
        """What was granted of an atom that a rule removes is granted of what takes its place."""
        for value, signs in dict.fromkeys(self._granted) if self.equations.rewriting.rules else ():
            with self._field.record(propagate=False) as ledger:
                image = self.equations.rewriting.scalar(value)
                self._field.signs(value)
            if image is not value:
                self._narrow(Condition(image, signs), " ".join(ledger.assumptions))

    def assumptions(self, ledger: Ledger) -> tuple[str, ...]:
        """The names of those that were used. A restated fact has several, with spaces between them."""
        used = {name for names in ledger.assumptions for name in names.split()}
        return tuple(dict.fromkeys(name for name, _ in self.context.assumptions if name in used))

    def vanishes(self, tensor: Tensor, ledger: Ledger) -> bool:
        """Whether the tensor is zero wherever the conditions of the ledger, which is open, are met."""
        if not tensor or self._settles(self.evaluator.simplify(tensor), ledger):
            return True
        self.restrict(ledger)
        tensor = self.equations.reduce(tensor)
        if self._settles(tensor, ledger):
            return True
        from geomdsl.abstract.reweighting import reweighted
        from geomdsl.abstract.search import Search

        moved = reweighted(self._calculus, law, tensor) if (law := self.evaluator.law) else tensor
        if moved is not tensor and self._settles(self.equations.reduce(moved), ledger):
            return True
        names = Search(self.evaluator, self.equations, self._metrics, list(ledger.conditions)).prove(tensor)
        for name in names or ():
            self._field.use(name)
        return names is not None

    def restrict(self, ledger: Ledger) -> None:
        """Add to the open ledger its conditions as the rules rewrite them."""
        if self.equations.rewriting.rules:
            self._region.carry(ledger.conditions, self.equations.rewriting)

    def check_defined(self, ledger: Ledger) -> None:
        if self._field.under(ledger.conditions) is None:
            raise Undefined("no point meets the conditions of every denominator, root and logarithm at once")

    def _settles(self, tensor: Tensor, ledger: Ledger) -> bool:
        coefficients = self._calculus.coefficients
        if not values_in(tensor):
            return not tensor
        return all(
            self._field.vanishes(part, list(ledger.conditions))
            for part in coefficients.settle(tensor).values()
        )

    def inhabited(self, relation: Relation, ledger: Ledger) -> bool:
        """Whether there certainly is a point at which the relation, whose ledger this is, is defined."""
        conditions = [*self._ledger.conditions, *ledger.conditions]
        used = [gap for name in ledger.assumptions for gap, _ in self._region.assumed.get(name, ())]
        if used and any(isinstance(node, Derivative) for node in walk(relation.left, relation.right)):
            # What an inequality simplifies has the same derivative only inside it.
            conditions += [Condition(gap, NONZERO) for gap in used]
        if not self.equations.whole:
            return self._has_point(conditions)
        density = self.context.density
        fixed = set(walk(*density.parts)) if density else set()
        if self.equations.have_solution(fixed) and self._has_point(conditions, self.equations.rewriting):
            return True
        if self.context.confined and not fixed.issuperset(self.context.confined):
            return False
        from geomdsl.abstract.flat import flat_solutions

        equations = [equation.tensor for equation in self.equations.whole]
        narrowing = [*ledger.conditions, *(gap for gaps in self._region.assumed.values() for gap in gaps)]
        return any(
            (flat.law is None or self._fits_one_dimension(narrowing, fixed))
            and self._has_point(conditions, flat, self._granted)
            for flat in flat_solutions(self._calculus, self.evaluator.law, equations, fixed)
        )

    def _graphs(self, conditions: Iterable[Condition]) -> list[Graph]:
        graphs = self._calculus.coefficients.graphs
        return [graphs[leaf] for value, _ in conditions for leaf in value.leaves if leaf in graphs]

    def _fits_one_dimension(self, conditions: Iterable[Condition], fixed: Container[Expr]) -> bool:
        """Whether the conditions leave alone the dimension, and all that the density is made of."""

        def is_apart(atom: Factor | None) -> bool:
            if isinstance(atom, Coordinate):
                return atom.direction.variable not in fixed
            if isinstance(atom, Jet):
                return isinstance(atom.function.origin, Field) and atom.function.origin not in fixed
            return isinstance(atom, Volume)

        return all(is_apart(graph.scalar) for graph in self._graphs(conditions))

    def _has_point(
        self,
        conditions: list[Condition],
        solution: Transform | None = None,
        granted: Iterable[Condition] = (),
    ) -> bool:
        """Whether the conditions can be met, and so can their images and those of `granted` in a solution."""
        if solution is not None:
            try:
                with self._field.record(propagate=False) as images:
                    self._region.carry([*conditions, *granted], solution)
            except (Undefined, Unsupported):
                return False
            conditions = [*conditions, *images.conditions]
        both = [*conditions, *self._granted]
        if any(self._calculus.coefficients.is_doubt(value) for value, _ in both):
            return False
        # Closed graphs are independent only if the dimension is large.
        graphs = self._graphs(both)
        if any(isinstance(graph.scalar, Dimension) for graph in graphs) and any(
            graph.edges for graph in graphs
        ):
            return False
        return self._field.inhabited(conditions)

    def _is_generic(self, graph: Graph) -> bool:
        """Whether the graph is a determinant whose diagonal can be made to dominate."""
        if not isinstance(graph.scalar, Volume):
            return False
        matrix, law = graph.scalar.matrix, self.evaluator.law
        atoms = {cell: only_atom(entry) for cell, entry in matrix.entries.items()}
        diagonal = [atoms.get((block, block)) for block in matrix.blocks]
        return matrix.symmetry >= 0 and all(
            atom is not None
            and (atom.arbitrary or (law is not None and law.is_information(atom)))
            and None not in atoms.values()
            and list(atoms.values()).count(atom) == 1
            for atom in diagonal
        )
