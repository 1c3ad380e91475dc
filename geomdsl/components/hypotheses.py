"""Assumptions: an inequality narrows the domain, and an equation becomes a rule if nothing is lost.

A rule replaces a constant, or a jet and all its derivatives, by terms of lower rank. The rules are
completed by their integrability conditions, after which the remaining jets are free (Riquier's theorem).
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from geomdsl.components.jets import Jet, has_function_of_observations, jet_of
from geomdsl.core import build
from geomdsl.core.algebra import Assumption, Undefined, Unsupported
from geomdsl.core.expr import Expr, Field, Variable, walk
from geomdsl.scalars import NONNEGATIVE, NONZERO, POSITIVE, Condition, Scalar, Signs

if TYPE_CHECKING:
    from geomdsl.components.evaluator import Evaluator

_MOST_EQUATIONS = 300


class Equation(NamedTuple):
    """`value` = 0, or in a rule, leaf = `value`; by the assumptions `names`."""

    value: Scalar
    names: tuple[str, ...]


def bound_signs(strict: bool) -> Signs:
    return POSITIVE if strict else NONNEGATIVE


class Hypotheses:
    """`solvable` says that the equations certainly have solutions, in which every unreduced leaf is free."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._field = evaluator, evaluator.field
        self.rules: dict[Scalar, Equation] = {}
        self._leftovers: list[Equation] = []
        self._inequalities: list[tuple[Condition, tuple[str, ...]]] = []
        # Those on a variable that a mean may bind. They hold where it is free, and never inside the mean.
        self._pointwise: dict[Condition, tuple[str, ...]] = {}
        self._stated: list[Equation] = []
        self._declared: dict[Scalar, Variable | Field] = {}
        self._ranks: dict[Expr, int] = {}
        self._bounds: list[tuple[Scalar, Scalar, bool, bool]] = []
        self._domain: list[Condition] = []
        self.solvable = True

    def bound(self, leaf: Scalar, limit: Scalar, lower: bool, strict: bool) -> None:
        """Declare a range, which must still hold once a rule has replaced the leaf or the limit."""
        self._field.bound(leaf, limit, lower, strict)
        self._bounds.append((leaf, limit, lower, strict))

    def listed(self, used: Collection[str]) -> tuple[str, ...]:
        """Names from a record, in the script's order. A fact from several assumptions joins their names."""
        names = {name for joined in used for name in joined.split(" ")}
        return tuple(name for name, _ in self._evaluator.context.assumptions if name in names)

    def _ranges(self, symbols_only: bool = False) -> Iterator[Condition]:
        for leaf, limit, lower, strict in self._bounds:
            if not (symbols_only and jet_of(leaf)):
                yield Condition(leaf - limit if lower else limit - leaf, bound_signs(strict))

    def constraints(self) -> list[Condition]:
        """The declared ranges of the symbols, and the assumed inequalities."""
        return [*self._ranges(symbols_only=True), *(condition for condition, _ in self._inequalities)]

    def admissible(self, conditions: Collection[Condition]) -> list[Condition]:
        """What a point must meet, in the free leaves, for the conditions and the assumptions to hold."""
        if not self.rules:
            return [*conditions, *self._domain, *self._pointwise]
        with self._field.record(propagate=False):
            reduced = [
                Condition(self.reduce(value, condition=True), signs)
                for value, signs in [*conditions, *self._domain, *self._pointwise, *self._ranges()]
            ]
            for value, signs in reduced:
                self._field.require(value, signs, "under the assumptions, a denominator or an argument")
        return reduced

    def add(self, assumption: Assumption) -> None:
        left, operator, right = assumption.relation
        try:
            with self._field.record(propagate=False) as ledger:
                sides = build.subtract(left, right)
                entries = list(self._evaluator.entries(sides).values())
        except Undefined as failure:
            raise Undefined(str(failure), failure.culprit or assumption, failure.hints) from None
        self._rank_leaves(sides)
        self._domain.extend(ledger.conditions)
        names = (assumption.name, *ledger.assumptions)
        try:
            if operator == "=":
                self._complete([Equation(entry, names) for entry in entries])
            else:
                value = entries[0] if entries else self._field.zero
                self._inequalities.append((Condition(value, bound_signs(operator == ">")), names))
            self._assume_inequalities(everything=operator == "=")
            self.admissible(())
        except Undefined:
            message = f"assumption {assumption.name} contradicts the declarations or earlier assumptions"
            raise Undefined(message, assumption) from None

    def _rank_leaves(self, expr: Expr) -> None:
        for node in walk(expr):
            if isinstance(node, Field | Variable):
                self._ranks.setdefault(node, len(self._ranks))
            if isinstance(node, Variable) and node.kind == "constant":
                self._declared[self._evaluator.scalar(node)] = node

    def _assume_inequalities(self, everything: bool) -> None:
        for (value, signs), names in self._inequalities[0 if everything else -1 :]:
            with self._field.record(propagate=False) as ledger:
                reduced = self.reduce(value)
            used = tuple(dict.fromkeys([*names, *ledger.assumptions]))
            if reduced.leaves.isdisjoint(self._evaluator.symbols_of("observation", "random")):
                self._field.assume(reduced, signs, " ".join(used))
                continue
            self._pointwise[Condition(reduced, signs)] = used
            if self._field.under(self._pointwise) is None:
                raise Undefined("contradiction")
            # What a rule leaves of one on an arbitrary function must be met on the whole support.
            if has_function_of_observations(value) and not has_function_of_observations(reduced):
                self.solvable &= self._field.signs(reduced, self._evaluator.supports.between_ends()) <= signs

    def note_pointwise(self) -> bool:
        """Note the inequalities on averaged variables as conditions, and say whether there are any."""
        for condition, names in self._pointwise.items():
            self._field.require(*condition)
            self._field.use(*names)
        return bool(self._pointwise)

    def interior(self) -> list[Condition]:
        """The inequalities on the coordinates, made strict. Only there is a derivative certain to exist."""
        return [
            Condition(value, POSITIVE)
            for (value, signs), _ in self._field.assumed
            if signs == NONNEGATIVE and self._field.depends(value, *self._evaluator.coordinates)
        ]

    def _complete(self, pending: list[Equation]) -> None:
        field = self._field
        self._stated.extend(pending)
        for _ in range(_MOST_EQUATIONS):
            if not pending:
                return
            value, names = pending.pop(0)
            with field.record(propagate=False) as ledger:
                value = self.reduce(value)
                if self.vanishes(value):
                    continue
                if field.signs(value) <= NONZERO:
                    raise Undefined("contradiction")
                rule = self._solve(value)
            names = tuple(dict.fromkeys([*names, *ledger.assumptions]))
            if rule is None:
                pending.extend(self._keep(Equation(value, names)))
            else:
                pending.extend(self._adopt(rule[0], Equation(rule[1], names)))
        self.solvable = False

    def _keep(self, equation: Equation) -> Iterator[Equation]:
        """Set aside an equation that cannot be solved for a leaf."""
        self._leftovers.append(equation)
        self.solvable = False
        if len(self._leftovers) < 4 and not any(map(jet_of, equation.value.leaves)):
            for x in self._evaluator.coordinates:
                yield equation._replace(value=self._field.diff(equation.value, x))

    def _rank(self, leaf: Scalar) -> tuple[object, ...] | None:
        """An orderly ranking of the leaves that a rule may replace."""
        jet = jet_of(leaf)
        if jet is None:
            return (0, self._ranks[self._declared[leaf]]) if leaf in self._declared else None
        if (
            not self._evaluator.jets.is_local(jet)
            or jet.field.chart is not self._evaluator.context.coordinates
        ):
            return None
        component = [slot.index(block) for slot, block in zip(jet.field.shape, jet.component, strict=True)]
        return 1, len(jet.orders), sum(jet.orders), -self._ranks.get(jet.field, 0), component, jet.orders

    def _solve(self, value: Scalar) -> tuple[Scalar, Scalar] | None:
        """The leaf of highest rank, or any constant, and its value, if the equation is linear in it."""
        field = self._field
        ranked = {leaf: rank for leaf in value.leaves if (rank := self._rank(leaf))}
        leaves = sorted(ranked, key=ranked.__getitem__, reverse=True)
        numerator = value.numerator
        for leaf in leaves[:1] if leaves and jet_of(leaves[0]) else leaves:
            parts = field.coefficients(numerator, leaf)
            if not parts or max(parts) != 1 or min(parts) < 0:
                continue
            if (
                not any(self._mentions(part, leaf) for part in parts.values())
                and field.signs(parts[1]) <= NONZERO
            ):
                return leaf, -parts.get(0, field.zero) / parts[1]
        return None

    def _mentions(self, scalar: Scalar, leaf: Scalar) -> bool:
        return leaf in scalar.leaves or (jet_of(leaf) is None and self._field.depends(scalar, leaf))

    def _adopt(self, leaf: Scalar, rule: Equation) -> Iterator[Equation]:
        """Add a rule, and yield the equations that must hold with it."""
        field, jet = self._field, jet_of(leaf)
        arguments = jet.arguments if jet else ()
        for x in self._evaluator.symbols_under(rule.value):
            if x not in arguments and x not in self._declared:
                yield rule._replace(value=field.diff(rule.value, x))
        for other, earlier in list(self.rules.items()):
            known = jet_of(other)
            if jet and known and known[:2] == jet[:2]:
                common = jet._replace(orders=tuple(map(max, jet.orders, known.orders)))
                gap = self._prolong(rule.value, jet, common) - self._prolong(earlier.value, known, common)
                yield Equation(gap, (*rule.names, *earlier.names))
        self.rules[leaf] = rule
        owner = jet.field if jet else self._declared[leaf]
        self._inequalities += [(bound, rule.names) for bound in self._ranges() if leaf in bound.value.leaves]
        fixed = all(self._rank(part) or not jet_of(part) for part in rule.value.leaves)
        count = isinstance(owner, Variable) and owner.integer
        if count and rule.value.rational is not None and rule.value.integer is None:
            raise Undefined("contradiction")
        if not fixed or (count and rule.value.rational is None):
            self.solvable = False

    def _prolong(self, value: Scalar, start: Jet, end: Jet) -> Scalar:
        for argument, low, high in zip(start.arguments, start.orders, end.orders, strict=True):
            for _ in range(high - low):
                value = self._field.diff(value, argument)
        return value

    def reduce(self, scalar: Scalar, condition: bool = False) -> Scalar:
        """The scalar with every rule applied. It notes the assumptions used.

        Unless it is a `condition`, it may be the closed form of an integral, whose poles are no error.
        """
        formula = not condition and self._evaluator.averages.has_integrals
        move = self._evaluator.move if formula else partial(self._field.substitute, closed=True)
        for _ in range(_MOST_EQUATIONS):
            moves = dict(self._matches(scalar)) if self.rules else {}
            if not moves:
                return scalar
            # Constants go last, for a rule for a jet may bring more of them in.
            jets = {leaf: value for leaf, value in moves.items() if jet_of(leaf)}
            scalar = move(scalar, jets or moves)
        raise Unsupported("the assumptions do not reduce this expression to a normal form")

    def _matches(self, scalar: Scalar) -> Iterator[tuple[Scalar, Scalar]]:
        jets = {leaf: jet for leaf in scalar.leaves if (jet := jet_of(leaf))}
        for leader, (value, names) in self.rules.items():
            start = jet_of(leader)
            if start is None:
                found = [(leader, value)] if self._field.depends(scalar, leader) else []
            else:
                found = [
                    (leaf, self._prolong(value, start, jets.pop(leaf)))
                    for leaf, jet in list(jets.items())
                    if jet._replace(orders=start.orders) == start
                    and all(map(int.__ge__, jet.orders, start.orders))
                ]
            for name in names if found else ():
                self._field.use(name)
            yield from found

    def vanishes(self, scalar: Scalar, conditions: Collection[Condition] = ()) -> bool:
        """Whether the scalar is zero under the assumptions, where the conditions hold."""
        field = self._field
        if field.vanishes(scalar, conditions):
            return True
        if not self.rules and not self._leftovers:
            return False
        reduced = self.reduce(scalar)
        if field.vanishes(reduced, [Condition(self.reduce(value), signs) for value, signs in conditions]):
            return True
        for value, names in self._leftovers:
            with field.record(propagate=False):
                divisor = self.reduce(value).numerator
                multiple = (
                    divisor.safe_pivot and (reduced.numerator / divisor).denominator.rational is not None
                )
            if multiple:
                self.reduce(value)
                field.use(*names)
                return True
        return False

    def require_at(self, moves: Mapping[Scalar, Scalar]) -> None:
        """Note that the assumptions and the declared ranges must hold at other values of the symbols too."""
        field = self._field
        for (value, signs), names in self._inequalities:
            if field.depends(value, *moves):
                try:
                    field.require(field.substitute(value, moves, closed=True), signs)
                except Undefined:
                    raise Undefined(f"this point does not meet assumption {names[0]}") from None
                field.use(names[0])
        field.substitute(field.zero, moves)
        constants = {symbol: value for symbol, value in moves.items() if symbol in self._declared}
        for value, names in self._stated:
            if field.depends(value, *constants):
                moved = field.substitute(value, constants, closed=True)
                if field.signs(moved) <= NONZERO:
                    raise Undefined(f"this point does not meet assumption {names[0]}")
                if not self.vanishes(moved):
                    raise Unsupported(f"assumption {names[0]} ties a constant that is given another value")
