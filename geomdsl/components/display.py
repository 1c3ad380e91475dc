"""Scalars and arrays as a person would write them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, permutations
from typing import NamedTuple

from geomdsl.components.evaluator import Evaluator
from geomdsl.components.values import Array
from geomdsl.core import build
from geomdsl.core.algebra import Index, Notation, Text, Undefined, Unsupported
from geomdsl.core.expr import Block, Expr, Shape, Variable
from geomdsl.printing.text import Printer, name
from geomdsl.scalars import NONZERO, Condition, Scalar

# Names are looked for only in results and definitions with at most this many terms.
_MOST_TERMS = 300
# A name takes the place of a coordinate or a constant only if the text shrinks to this fraction.
_WORTH_HIDING_A_SYMBOL = 0.7


class _Definition(NamedTuple):
    label: str
    value: Scalar
    symbol: Variable


class Display:
    """Prints where `conditions` hold, with the names of the block's own definitions where they help."""

    def __init__(self, evaluator: Evaluator, notation: Notation, conditions: Collection[Condition]) -> None:
        self._evaluator, self._field, self._conditions = evaluator, evaluator.field, conditions
        self._notation = notation._replace(definitions={})
        self._given = notation.definitions
        self._definitions: list[_Definition] | None = None
        self._texts: dict[Scalar, str] = {}

    def text(self, scalar: Scalar) -> str:
        if scalar not in self._texts:
            self._texts[scalar] = self._shortest(scalar)
        return self._texts[scalar]

    def equation(self, scalar: Scalar) -> str:
        return f"{self.text(scalar)} = 0"

    def chart_coordinates(self) -> dict[Scalar, str]:
        """The coordinates of the other charts, with their names."""
        found: dict[Scalar, str] = {}
        for chart in self._notation.charts:
            for block in chart.shape[0]:
                with suppress(Undefined, Unsupported):
                    part = build.take(chart, [block])
                    found.setdefault(self._evaluator.scalar(part), Printer(self._notation).piece(part).text)
        return found

    def _print(self, scalar: Scalar, definitions: Sequence[_Definition]) -> str:
        pieces = {}
        for label, value, symbol in definitions:
            pieces[symbol] = name(label, True)
            if not value.generator or value.generator.kind != "symbol":
                pieces[self._field.to_expr(value, self._conditions)] = name(label, True)
        return Printer(self._notation, pieces).piece(self._field.to_expr(scalar, self._conditions)).text

    def _shortest(self, scalar: Scalar) -> str:
        if scalar.size > _MOST_TERMS or scalar.rational is not None:
            return self._print(scalar, ())
        # A definition is not shown as its own name.
        useful = [item for item in self._usable() if item.value != scalar]
        best = self._print(scalar, useful)
        for definition in useful:
            for candidate, share in list(self._rewritings(scalar, definition)):
                with suppress(Unsupported):
                    text = self._print(candidate, useful)
                    if len(text) < share * len(best):
                        scalar, best = candidate, text
        return best

    def _usable(self) -> list[_Definition]:
        """The definitions that are defined wherever the printed expression is."""
        if self._definitions is None:
            self._definitions = []
            for expr, label in self._given.items():
                with suppress(Undefined, Unsupported), self._field.record(propagate=False) as ledger:
                    value = self._evaluator.scalar(expr)
                    defined = all(
                        condition in self._conditions
                        or self._field.signs(condition.value, self._conditions) <= condition.signs
                        for condition in list(ledger.conditions)
                    )
                    if defined and value.leaves and value.size <= _MOST_TERMS:
                        self._definitions.append(_Definition(label, value, Variable(label, "constant")))
        return self._definitions

    def _rewritings(self, scalar: Scalar, definition: _Definition) -> Iterator[tuple[Scalar, float]]:
        """The scalar with one generator G replaced, where the definition is (a G + b) / (c G + d)."""
        field, value = self._field, definition.value
        for generator in value.generators:
            rewritten = None
            with suppress(Undefined, Unsupported), field.record(propagate=False):
                top, bottom = (
                    field.coefficients(part, generator.value) for part in (value.numerator, value.denominator)
                )
                if top is None or bottom is None or not {*top, *bottom} <= {0, 1}:
                    continue
                a, b, c, d = (part.get(degree, field.zero) for part in (top, bottom) for degree in (1, 0))
                if not field.signs(a * d - b * c, self._conditions) <= NONZERO:
                    continue
                symbol = field.symbol(definition.symbol)
                rewritten = self._replace(scalar, generator.value, (d * symbol - b) / (a - c * symbol))
            if rewritten is not None:
                yield rewritten, _WORTH_HIDING_A_SYMBOL if generator.kind == "symbol" else 1.0

    def _replace(self, scalar: Scalar, old: Scalar, new: Scalar) -> Scalar | None:
        field = self._field
        if old.generator and old.generator.kind == "symbol":
            return field.substitute(scalar, {old: new}, closed=True) if old in scalar.leaves else None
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
