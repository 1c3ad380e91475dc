"""Scalars and arrays as a person would write them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, permutations, takewhile
from typing import NamedTuple

from geomdsl.components.evaluator import Evaluator
from geomdsl.components.jets import jet_of
from geomdsl.components.values import Array
from geomdsl.core import build
from geomdsl.core.algebra import Index, Notation, Text, Undefined, Unsupported
from geomdsl.core.expr import Block, Derivative, Expr, Shape, Take, Variable, walk
from geomdsl.printing.text import Piece, Printer, name, to_text
from geomdsl.scalars import ANY, NONZERO, POSITIVE, Condition, Scalar
from geomdsl.scalars.generator import under

# Names are looked for only in results and definitions with at most so many terms and generators.
_MOST_TERMS = 400
_MOST_GENERATORS = 60
# Of more definitions than this, only the latest are tried, with those in the shown expression first.
_MOST_DEFINITIONS = 12
# A name takes the place of a coordinate or a constant only if the formula shrinks to this fraction.
_WORTH_HIDING_A_SYMBOL = 0.7


class _Definition(NamedTuple):
    label: str
    value: Scalar
    symbol: Variable


class Display:
    """Prints where `conditions` hold, with the names of the block's own definitions where they help."""

    def __init__(
        self,
        evaluator: Evaluator,
        notation: Notation,
        conditions: Collection[Condition],
        shown: Expr | None = None,
    ) -> None:
        self._evaluator, self._field, self._conditions = evaluator, evaluator.field, conditions
        self._shown = shown
        # A definition is not shown as its own name, nor by later ones, which may rest on it.
        earlier = takewhile(lambda pair: pair[0] is not shown, notation.definitions.items())
        self._notation = notation._replace(definitions=dict(earlier))
        self._texts: dict[Scalar, str] = {}
        self._lengths: dict[Scalar, int] = {}

    def text(self, scalar: Scalar) -> str:
        if scalar not in self._texts:
            self._texts[scalar] = self._printer.piece(self._grouped(scalar)).text
        return self._texts[scalar]

    def written(self, expr: Expr) -> str:
        """The expression as it stands."""
        return to_text(expr, self._notation)

    def equation(self, scalar: Scalar) -> str:
        return f"{self.text(scalar)} = 0"

    def chart_coordinates(self) -> dict[Scalar, str]:
        """The coordinates of the other charts, with their names."""
        found: dict[Scalar, str] = {}
        for chart in self._notation.charts:
            for part in (build.take(chart, [block]) for block in chart.shape[0]):
                with suppress(Undefined, Unsupported):
                    found.setdefault(self._evaluator.scalar(part), self.written(part))
        return found

    @cached_property
    def _definitions(self) -> list[_Definition]:
        """Those that are defined wherever the printed expression is, the latest first."""
        found, field = [], self._field
        definitions = self._notation.definitions
        used = set(walk(self._shown)) if self._shown else ()
        tried = sorted(definitions, key=lambda expr: expr in used)[-_MOST_DEFINITIONS:]
        for expr, label in [pair for pair in definitions.items() if pair[0] in tried][::-1]:
            with suppress(Undefined, Unsupported), field.record(propagate=False) as ledger:
                value = self._evaluator.scalar(expr)
                defined = all(
                    condition in self._conditions or self._is_settled(condition)
                    for condition in list(ledger.conditions)
                )
                plain = value.generator is not None and value.generator.is_leaf
                if defined and value.leaves and value.size <= _MOST_TERMS and not plain:
                    found.append(_Definition(label, value, self._symbol(label)))
        return found

    def _symbol(self, label: str) -> Variable:
        return self._evaluator.memo.setdefault(label, Variable(label, "constant"))

    def _is_settled(self, condition: Condition) -> bool:
        return (
            condition.signs != ANY and self._field.signs(condition.value, self._conditions) <= condition.signs
        )

    @cached_property
    def _printer(self) -> Printer:
        pieces: dict[Expr, Piece] = {}
        for label, value, symbol in self._definitions:
            pieces[symbol] = name(label)
            if value.size <= 12:
                with suppress(Unsupported):
                    pieces[self._field.to_expr(value, self._conditions)] = pieces[symbol]
        return Printer(self._notation._replace(definitions={}), pieces)

    def _grouped(self, scalar: Scalar) -> Expr:
        """A differential operator is written term by term, with ∂p/p as ∂ log(p)."""
        field = self._field
        jets = [leaf for leaf in scalar.leaves if jet_of(leaf)]
        terms = field.collect(scalar, jets) if jets and scalar.size <= 10 * _MOST_TERMS else []
        if not 0 < len(terms) <= 12 or any(part.denominator.size > 1 for part, _ in terms):
            return self._named(scalar)
        return build.add(*(self._term(*term) for term in sorted(terms, key=lambda term: not term[0].leaves)))

    def _term(self, monomial: Scalar, coefficient: Scalar) -> Expr:
        field = self._field
        if not monomial.leaves:
            return self._named(coefficient)
        match field.to_expr(monomial.numerator), field.to_expr(monomial.denominator):
            case Take(Derivative(operand, variable, range_), picks), below if (
                operand is below and field.signs(monomial.denominator) == POSITIVE
            ):
                slope = Take(Derivative(build.call("log", operand), variable, range_), picks)
                return build.multiply(self._named(coefficient), slope)
        return build.multiply(self._named(coefficient), field.to_expr(monomial, self._conditions))

    def _named(self, scalar: Scalar) -> Expr:
        small = scalar.size <= _MOST_TERMS and len(under(scalar)) <= _MOST_GENERATORS
        for definition in self._definitions if small else ():
            if options := list(self._rewritings(scalar, definition)):
                scalar = min([(scalar, 1.0), *options], key=lambda pair: self._length(pair[0]) / pair[1])[0]
        return self._field.to_expr(scalar, self._conditions)

    def _length(self, scalar: Scalar) -> int:
        """Roughly the number of names in the factored form. Writing it out would cost far more."""
        if scalar not in self._lengths:
            length = 0
            for factor, _ in self._field.factor(scalar)[1]:
                names = {g.index: 1 + sum(map(self._length, g.arguments)) for g in factor.generators}
                length += factor.size + sum(names[k] for _, powers in factor.monomials for k, _ in powers)
            self._lengths[scalar] = length
        return self._lengths[scalar]

    def _rewritings(self, scalar: Scalar, definition: _Definition) -> Iterator[tuple[Scalar, float]]:
        """The scalar with one generator G replaced, where the definition is (a G + b) / (c G + d)."""
        field, value = self._field, definition.value
        for generator in value.generators:
            # A definition that is one generator is found in the written expression.
            if generator.order or generator.value == value or generator.leaves.isdisjoint(scalar.leaves):
                continue
            rewritten = None
            with suppress(Undefined, Unsupported), field.record(propagate=False):
                top, bottom = (
                    field.coefficients(part, generator.value) for part in (value.numerator, value.denominator)
                )
                if top is None or bottom is None or not {*top, *bottom} <= {0, 1}:
                    continue
                a, b, c, d = (part.get(degree, field.zero) for part in (top, bottom) for degree in (1, 0))
                if self._is_settled(Condition(a * d - b * c, NONZERO)):
                    symbol = field.symbol(definition.symbol)
                    rewritten = self._replace(scalar, generator.value, (d * symbol - b) / (a - c * symbol))
            if rewritten is not None:
                yield rewritten, _WORTH_HIDING_A_SYMBOL if generator.kind == "symbol" else 1.0

    def _replace(self, scalar: Scalar, old: Scalar, new: Scalar) -> Scalar | None:
        field = self._field
        if old.generator and old.generator.kind == "symbol":
            opaque = any(leaf.generators[0].hooks and field.depends(leaf, old) for leaf in scalar.leaves)
            return (
                field.substitute(scalar, {old: new}, closed=True)
                if old in scalar.leaves and not opaque
                else None
            )
        if old.generator not in scalar.generators:
            return None
        constant, factors = field.factor(scalar)
        result = field.number(constant)
        for factor, exponent in factors:
            parts = field.coefficients(factor, old) or {0: factor}
            result *= field.dot([(part, new**degree) for degree, part in parts.items()]) ** exponent
        return result


def nested(shape: Shape, entry: Callable[[tuple[Block, ...]], str], index: tuple[Block, ...] = ()) -> Text:
    if len(index) == len(shape):
        return entry(index)
    return [nested(shape, entry, (*index, block)) for block in shape[len(index)]]


def distinct_components(array: Array, shape: Shape, indices: Sequence[Index]) -> list[tuple[Block, ...]]:
    """The first of each set of components that the array's symmetries make equal up to sign."""
    kinds = [(range_, index.upper) for range_, index in zip(shape, indices, strict=True)]
    symmetries = []
    for order in _reorderings(len(shape)):
        if [kinds[slot] for slot in order] == kinds:
            moved = {tuple(index[slot] for slot in order): code for index, code in array.items()}
            if moved == array or moved == {index: -code for index, code in array.items()}:
                symmetries.append(order)

    def place(index: Sequence[Block]) -> list[int]:
        return [range_.index(block) for range_, block in zip(shape, index, strict=True)]

    first = [
        index
        for index in array
        if all(place(index) <= place([index[slot] for slot in order]) for order in symmetries)
    ]
    return sorted(first, key=place)


def _reorderings(rank: int) -> Iterator[tuple[int, ...]]:
    """Every permutation of a few slots; only the swaps of more."""
    if rank <= 4:
        yield from permutations(range(rank))
    else:
        for a, b in combinations(range(rank), 2):
            yield tuple({a: b, b: a}.get(slot, slot) for slot in range(rank))


def coordinate_name(coordinates: Expr, block: Block, notation: Notation) -> str:
    return notation.names.get(build.take(coordinates, [block]), block.name)
