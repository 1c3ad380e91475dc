"""What a context grants: its density, its facts and its assumptions."""

from __future__ import annotations

from collections.abc import Callable

from geomdsl.abstract.calculus import directions
from geomdsl.abstract.coefficients import values_in
from geomdsl.abstract.evaluate import Evaluator
from geomdsl.abstract.existence import Existence, is_generic
from geomdsl.abstract.leaves import bounds_of
from geomdsl.abstract.matrix_atoms import Matrix, Volume
from geomdsl.abstract.rules import Equation, Equations
from geomdsl.abstract.tensors import Tensor, difference, outer
from geomdsl.core.algebra import Assumption, Context, Relation, Undefined, Unsupported
from geomdsl.core.expr import (
    Bound,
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
            if not (graph and is_generic(graph, self.evaluator.law)) and not self._field.inhabited(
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
        existence = Existence(self.context, self.evaluator, self.equations, self._granted)
        return existence.is_certain(relation, ledger, self._ledger.conditions)
