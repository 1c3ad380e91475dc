"""The algebra of a model: what the checker asks, answered from exact components."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from geomdsl.components.evaluator import Evaluator
from geomdsl.core import build
from geomdsl.core.algebra import (
    Context,
    Index,
    Notation,
    Reduction,
    Relation,
    Shown,
    Text,
    Trial,
    Undefined,
    Unsupported,
)
from geomdsl.core.expr import Block, Derivative, Determinant, Expr, LogMass, Substitute, walk
from geomdsl.scalars import NONNEGATIVE, NONZERO, Condition, Ledger, Scalar
from geomdsl.scalars.generator import under

if TYPE_CHECKING:
    from geomdsl.core.solution import Solution


class ComponentAlgebra:
    def __init__(self, context: Context, standardise: bool = True) -> None:
        self._context = context
        self._evaluator = Evaluator(context, standardise)
        self._field, self._hypotheses = self._evaluator.field, self._evaluator.hypotheses
        self._validity: Literal[True] | Exception | None = None

    def validate(self) -> None:
        """An assumption that fails may have left rules behind, so its failure stands for good."""
        if self._validity is None:
            try:
                with self._field.record(propagate=False):
                    self._assume()
                self._validity = True
            except (Undefined, Unsupported) as failure:
                self._validity = failure
        if self._validity is not True:
            raise self._validity

    def _assume(self) -> None:
        self._evaluator.symbols(self._context.coordinates)
        for assumption in self._context.assumptions:
            self._hypotheses.add(assumption)
            if self._hypotheses.rules and any(map(self._is_singular, self._context.invertible)):
                raise Undefined(
                    f"assumption {assumption.name} makes a metric or a chart singular", assumption
                )

    @contextmanager
    def _claim(self, *exprs: Expr) -> Iterator[Ledger]:
        """A record of its own, in which a free observation lies in its support."""
        self.validate()
        with self._field.record(propagate=False) as ledger:
            if self._evaluator.supports.are_free_in(*exprs):
                self._evaluator.supports.require()
            yield ledger

    def _require_no_exception(self, ledger: Ledger) -> None:
        for value in self._evaluator.averages.exceptions(ledger):
            if 0 in self._field.signs(self._hypotheses.reduce(value), list(ledger.conditions)):
                raise Unsupported("the closed form of a mean may fail where a coefficient vanishes")

    def decide(self, relation: Relation) -> Reduction:
        with self._claim(relation.left, relation.right) as ledger:
            reduction = self._decide(relation, ledger)
            if not reduction.holds and self._use_facts(ledger):
                reduction = self._decide(relation, ledger)
            if not reduction.holds and self._hypotheses.note_pointwise():
                self._evaluator.supports.require()
                reduction = self._decide(relation, ledger)
            if reduction.holds:
                self._require_no_exception(ledger)
            if self._context.assumptions:
                domain = self._hypotheses.admissible(ledger.conditions)
                if any(isinstance(node, Derivative) for node in walk(relation.left, relation.right)):
                    domain += self._hypotheses.interior()
                inhabited = reduction.holds and self._hypotheses.solvable and self._field.inhabited(domain)
                reduction = reduction._replace(inhabited=inhabited)
        if not reduction.holds and self._evaluator.averages.standardised:
            return self._unstandardised.decide(relation)
        return reduction._replace(assumptions=self._hypotheses.listed(reduction.assumptions))

    @cached_property
    def _unstandardised(self) -> ComponentAlgebra:
        """Standard units show invariance, but hide the identities that come of differentiating the mass."""
        return ComponentAlgebra(self._context, standardise=False)

    def _decide(self, relation: Relation, ledger: Ledger) -> Reduction:
        field, evaluator = self._field, self._evaluator
        if relation.operator == "=":
            gaps = dict.fromkeys(evaluator.entries(build.subtract(relation.left, relation.right)).values())
            return field.conclude(all(self._vanishes(gap, list(ledger.conditions)) for gap in gaps), ledger)
        coordinates = evaluator.coordinates
        reduce = self._hypotheses.reduce

        def gradient(ratio: Scalar) -> Iterator[Scalar]:
            return (reduce(field.diff(ratio, x)) for x in coordinates)

        left, right = reduce(evaluator.scalar(relation.left)), reduce(evaluator.scalar(relation.right))
        return field.decide(
            left,
            relation.operator,
            right,
            ledger,
            gradient,
            varies=lambda leaf: field.depends(leaf, *coordinates),
        )

    def _vanishes(self, gap: Scalar, conditions: list[Condition]) -> bool:
        if self._hypotheses.vanishes(gap, conditions):
            return True
        if not any(generator.kind in ("gamma_upper", "beta_lower") for generator in under(gap)):
            return False
        gap, facts = self._evaluator.averages.unfolded(gap)
        return bool(facts) and self._hypotheses.vanishes(gap, conditions + facts)

    def _use_facts(self, ledger: Ledger) -> bool:
        """Note the facts that are defined wherever the claim is, and say whether any was new."""
        known = len(ledger.conditions)
        for fact in self._context.facts:
            with suppress(Undefined, Unsupported):
                with self._field.record(propagate=False) as own:
                    value = self._evaluator.scalar(build.subtract(fact.left, fact.right))
                if all(condition in ledger.conditions for condition in own.conditions):
                    self._field.replay(own)
                    self._field.require(value, NONNEGATIVE)
        return len(ledger.conditions) > known

    def is_zero(self, expr: Expr) -> bool:
        with self._claim():
            return self._evaluator.is_zero(expr)

    def _is_singular(self, matrix: Expr) -> bool:
        values = self._evaluator.values
        return any(
            self._hypotheses.vanishes(values[code]) for code in self._evaluator.matrix(matrix).determinants
        )

    def check_invertible(self, matrix: Expr) -> None:
        with self._claim():
            if self._is_singular(matrix):
                raise Undefined("the matrix is singular: its determinant is zero", matrix)

    def check_density(self, jumps: bool) -> None:
        """Raise `Undefined` if the density is not one, or has no jump at a moving end although it should."""
        if self._context.density is not None:
            with self._claim():
                self._evaluator.averages.law(self._context.density).check(jumps)

    def _reduced(self, expr: Expr, ledger: Ledger) -> dict[tuple[Block, ...], Scalar]:
        self._hypotheses.note_pointwise()
        entries = {
            index: self._hypotheses.reduce(entry) for index, entry in self._evaluator.entries(expr).items()
        }
        self._hypotheses.admissible(ledger.conditions)
        return entries

    def simplify(self, expr: Expr) -> Expr:
        """A scalar in closed form, as far as it has one."""
        with self._claim(expr) as ledger:
            return self._field.to_expr(
                self._reduced(expr, ledger).get((), self._field.zero), ledger.conditions
            )

    def convergence(self, expr: Expr) -> list[tuple[Expr, frozenset[int]]]:
        """Closed forms, each with the signs outside of which an integral in `expr` certainly diverges."""
        with self._claim(expr) as ledger:
            self._evaluator.entries(expr)
            needed = list(filter(self._evaluator.averages.is_convergence, ledger.conditions))
            return [(self._field.to_expr(value), signs) for value, signs in needed]

    def show(self, expr: Expr, indices: Sequence[Index], notation: Notation) -> Shown:
        from geomdsl.components.display import Display, nested

        with self._claim(expr) as ledger:
            entries = self._reduced(expr, ledger)
            display = Display(self._evaluator, notation, list(ledger.conditions), expr)
            return Shown(nested(expr.shape, lambda index: display.text(entries.get(index, self._field.zero))))

    def table(
        self, expr: Expr, indices: Sequence[Index], notation: Notation
    ) -> list[tuple[tuple[str, ...], str]]:
        """The non-zero components up to symmetry, by the names of the coordinates."""
        from geomdsl.components.display import Display, coordinate_name, distinct_components

        with self._claim(expr) as ledger:
            entries = self._reduced(expr, ledger)
            display = Display(self._evaluator, notation, list(ledger.conditions), expr)
            array = {index: self._evaluator.values.code(entry) for index, entry in entries.items() if entry}
            return [
                (
                    tuple(coordinate_name(self._context.coordinates, block, notation) for block in index),
                    display.text(entries[index]),
                )
                for index in distinct_components(array, expr.shape, indices)
            ]

    def value(self, expr: Expr) -> Text | None:
        """Decimal strings that are good to 20 digits, or None if symbols remain."""
        from geomdsl.components.display import nested
        from geomdsl.components.points import value_at

        with self._claim(expr) as ledger:
            entries, moves = self._evaluator.relocate(
                expr if isinstance(expr, Substitute) else Substitute(expr, ())
            )
            if any(symbol.generators[0].is_dummy for symbol in moves):
                self._evaluator.supports.require_at(moves)
            texts = {
                entry: value_at(self._evaluator, entry, moves) for entry in dict.fromkeys(entries.values())
            }
            if None in texts.values():
                return None
            if not self._field.inhabited(self._hypotheses.admissible(ledger.conditions)):
                raise Unsupported("it is not certain that the expression is defined at this point")
        return nested(expr.shape, lambda index: str(texts[entries[index]]) if index in entries else "0")

    def counterexample(self, relation: Relation) -> Trial:
        from geomdsl.components.points import find_witness

        with self._claim(relation.left, relation.right) as ledger:
            if not self._hypotheses.solvable:
                return Trial(reason="no point is known to meet the assumed equations")
            self._evaluator.array(relation.left)
            self._evaluator.array(relation.right)
            return find_witness(self._evaluator, relation, self._whole_domain(ledger))

    def _whole_domain(self, ledger: Ledger) -> list[Condition]:
        """The recorded conditions, with the model's own: a density, and invertible metrics and charts."""
        if self._context.density is not None:
            self._evaluator.array(LogMass(self._context.density))
        for matrix in self._context.invertible:
            self._field.require(self._evaluator.scalar(Determinant(matrix)), NONZERO)
        return self._hypotheses.admissible(ledger.conditions)

    def solve(
        self, unknowns: Sequence[Expr], relations: Sequence[Relation], notation: Notation, quick: bool = False
    ) -> Solution:
        """Constants, or one scalar field, that meet the relations.

        A `quick` search uses linear algebra alone, and says nothing of other solutions or of none.
        """
        from geomdsl.components.solving import solve

        with self._claim() as ledger:
            solution = solve(
                self._evaluator, unknowns, relations, notation, lambda: self._whole_domain(ledger), quick
            )
        return solution._replace(assumptions=self._hypotheses.listed(ledger.assumptions))
