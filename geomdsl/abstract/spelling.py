"""One atom in index notation, given a letter for each of its slots."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress, groupby
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq

from geomdsl.abstract.calculus import Coordinate, Direction, Place, directions
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.labelling import Port
from geomdsl.abstract.law import Moment
from geomdsl.abstract.letters import Letters
from geomdsl.abstract.matrix_atoms import Matrix, Reciprocal, Volume
from geomdsl.abstract.raising import plain_field
from geomdsl.abstract.tensors import (
    Dimension,
    Factor,
    Graph,
    Rational,
    Tensor,
    closed_part,
    scale,
    variables_of,
)
from geomdsl.core import build
from geomdsl.core.algebra import Index, Unsupported
from geomdsl.core.expr import Block, Derivative, Expr, Field
from geomdsl.printing import text
from geomdsl.printing.text import Piece

if TYPE_CHECKING:
    from geomdsl.abstract.show import Writer

UNIT = fmpq(1)


class Unwritable(Unsupported):
    def __init__(self) -> None:
        super().__init__("the normal form cannot be written in index notation")


class Spelling(NamedTuple):
    """The atom is `factor` times the pieces. `above` has those of its letters that stand as upper indices."""

    pieces: list[Piece]
    above: Sequence[str] = ()
    factor: Rational = UNIT


def indexed(name: str, letters: Sequence[str], upper: Sequence[bool]) -> Piece:
    return text.indexed(name + text.slots(letters, upper)) if letters else text.name(name, True)


class Speller:
    """`writer` writes what an atom is made of. In each method, `spelt` has a letter for each slot."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._names = writer.names
        self._notation = writer.names.notation
        self._ambient = writer.ambient
        self._calculus = writer.domain.evaluator.calculus
        self._coordinates = writer.domain.context.coordinates
        self._plain: dict[tuple[object, ...], Spelling] = {}
        self._marks: dict[tuple[Direction, Expr | None, str | None], tuple[str, bool]] = {}

    def tidy(self, atom: Factor, spelt: list[str], letters: Letters) -> Spelling:
        """With the letters of each symmetric group in order."""
        key = (atom, *spelt)
        spelling = self._plain.get(key)
        if spelling is None:
            ordered = _in_order(atom, spelt)
            # Only these are certain to have no summed letters of their own.
            if not (atom.slots and self._has_alias(atom)) and not (isinstance(atom, Jet) and atom.at_home):
                return self._atom(atom, ordered, letters)
            spelling = (
                self._atom(atom, spelt, letters) if ordered == spelt else self.tidy(atom, ordered, letters)
            )
            self._plain[key] = spelling
        return spelling

    def moved(self, atom: Factor, spelt: list[str], slots: list[int]) -> Spelling:
        """A plain field, with these of its slots raised or lowered by the metric."""
        key = (atom, frozenset(slots), *spelt)
        if key not in self._plain:
            field = plain_field(atom)
            assert field is not None
            upper = [up != (slot in slots) for slot, up in enumerate(field.upper)]
            runs = groupby(zip(spelt, upper, strict=True), key=lambda index: index[1])
            scripts = "{}".join([text.slots(*zip(*run, strict=True)) for _, run in runs])
            self._plain[key] = Spelling(
                [text.indexed(self._names.of(field) + scripts)], [*compress(spelt, upper)]
            )
        return self._plain[key]

    def _has_alias(self, atom: Factor) -> bool:
        return atom in self._names.aliases and not self._ambient

    def _atom(self, atom: Factor, spelt: list[str], letters: Letters) -> Spelling:
        if self._has_alias(atom):
            return self._alias(atom, spelt, letters)
        match atom:
            case Jet():
                return self._jet(atom, spelt, letters)
            case Moment():
                return self._moment(atom, spelt, letters)
            case Value():
                return Spelling([self._writer.scalar(atom.scalar, letters)])
            case Dimension():
                return Spelling([text.call("dim", Piece(self._names.block(atom.block)))])
            case Coordinate() if atom.direction not in self._ambient:
                variable, block = atom.direction
                name = self._names.variable(atom.direction)
                if block is None or (block.single and variable is self._coordinates):
                    return Spelling([text.name(name)])
                upper = self._is_upper(atom.direction)
                return Spelling([indexed(name, spelt or [self._names.block(block)], [upper])], spelt * upper)
            case Volume():
                row, column = (letters.fresh(*atom.matrix.blocks) for _ in range(2))
                matrix, _ = self._matrix(atom.matrix, row, column, atom.matrix.sign, letters)
                return Spelling([text.call("det", matrix)])
            case Reciprocal():
                return self._reciprocal(atom, spelt, letters)
        raise Unwritable

    def _is_upper(self, direction: Direction, chart: Expr | None = None) -> bool:
        """The position of the index of a vector, or of a block of a chart's coordinates."""
        assert direction.block is not None
        blocks: tuple[Block, ...] = (direction.block,)
        if chart is not None:
            function = {blocks: self._writer.domain.evaluator.value(chart, blocks)}
            letters = Letters.besides(self._notation.letters, ())
            with suppress(Unwritable):
                self._writer.array(function, [blocks], [Index(letters.fresh(*blocks), True)], letters)
                return True
            return False
        positions, part = self._notation.positions, build.take(direction.variable, [blocks])
        return (positions.get(part) or positions.get(direction.variable) or (True,))[0]

    def _entry(
        self, name: str, blocks: Sequence[Block], spelt: Sequence[str], upper: Sequence[bool]
    ) -> tuple[Piece, list[str]]:
        """One block of a named array, and those of the letters that are upper."""
        rest = iter(spelt)
        letters = [self._names.block(block) if block.single else next(rest) for block in blocks]
        return indexed(name, letters, upper), [
            letter for letter in compress(letters, upper) if letter in spelt
        ]

    def _alias(self, atom: Factor, spelt: list[str], letters: Letters) -> Spelling:
        alias = self._names.aliases[atom]
        factor = UNIT / alias.factor
        if alias.determinant:
            inside = [letters.fresh(block) for block in alias.blocks]
            return Spelling(
                [text.call("det", indexed(alias.name, inside, [False] * len(inside)))], (), factor
            )
        if len(set(atom.ports)) > 1 or len(set(alias.upper)) > 1 or atom.signed:
            spelt = [letter for _, letter in sorted(zip(alias.labels, spelt, strict=True), reverse=True)]
        piece, above = self._entry(alias.name, alias.blocks, spelt, alias.upper)
        return Spelling([piece], above, factor)

    def _jet(self, jet: Jet, spelt: list[str], letters: Letters) -> Spelling:
        function, origin = jet.function, jet.function.origin
        own = spelt[: len(function.slots)]
        steps: list[tuple[Direction, Expr | None, str | None]] = []
        above: list[str]
        if isinstance(origin, Derivative):
            piece, above = text.name(self._names.of(origin.operand), True), []
            steps.append((Direction(origin.variable, function.blocks[0]), None, own[0] if own else None))
        else:
            declared = origin.upper if isinstance(origin, Field) else ()
            piece, above = self._entry(self._names.function(function), function.blocks, own, declared)
        chart = origin.chart if function.charted and isinstance(origin, Field) else None
        for argument, order, labels in zip(
            function.arguments, jet.orders, function.labels(jet.orders), strict=True
        ):
            steps += [(argument, chart, spelt[k]) for k in labels[::-1]] or [(argument, chart, None)] * order
        if steps:
            marks = [
                self._marks.get(step) or self._marks.setdefault(step, self._mark(*step)) for step in steps
            ]
            above += [letter for (_, _, letter), (_, up) in zip(steps, marks, strict=True) if up and letter]
            piece = text.prefixed(" ".join([mark for mark, _ in reversed(marks)]), piece)
        if not function.charted:
            return Spelling([self._at(piece, function.arguments, jet.place, letters)], above)
        # A field of another chart is written at the point itself, or at a named one.
        for point in [self._coordinates, *self._names.points]:
            values = {
                d: self._calculus.coordinate(Direction(point, d.block)) for d in directions(self._coordinates)
            }
            place = self._calculus.place(values.values())
            if self._calculus.substitution(values).place(function.home) is jet.place:
                return Spelling([self._at(piece, list(values), place, letters)], above)
        raise Unwritable

    def _mark(self, direction: Direction, chart: Expr | None, letter: str | None) -> tuple[str, bool]:
        """One ∂ with its index, and whether that is upper. There is a letter if the direction has a slot."""
        if direction.block is None:
            return "∂" + text.slots([self._names.variable(direction)], [False]), False
        if chart is not None and chart not in self._notation.charts:
            raise Unwritable
        mark = "∂" if chart is None else f"∂[{self._notation.charts[chart]}]"
        upper = letter is not None and not self._is_upper(direction, chart)
        letter = letter or self._names.of(build.take(chart or self._coordinates, [direction.block]))
        return mark + text.slots([letter], [upper]), upper

    def _moved(self, arguments: Sequence[Direction], place: Place) -> dict[Direction, Tensor]:
        return {
            argument: value
            for argument, value in zip(arguments, place.values, strict=True)
            if value != self._ambient.get(argument, self._calculus.coordinate(argument))
        }

    def _at(self, piece: Piece, arguments: Sequence[Direction], place: Place, letters: Letters) -> Piece:
        moved = self._moved(arguments, place)
        if not moved:
            return piece
        if any(
            direction.variable in variables_of(value)
            for direction in self._ambient
            for value in moved.values()
        ):
            raise Unwritable
        own = [argument for argument in arguments if argument.variable is self._coordinates]
        for point in self._names.points if own else ():
            if all(moved.get(d) == self._calculus.coordinate(Direction(point, d.block)) for d in own):
                piece = Piece(f"({piece.text} at {self._names.of(point)})")
                break
        else:
            own = []
        bindings = [
            f"{self._names.variable(argument)} = {self._argument(value, letters).text}"
            for argument, value in moved.items()
            if argument not in own
        ]
        return Piece(f"({piece.text} at {', '.join(bindings)})") if bindings else piece

    def _argument(self, value: Tensor, letters: Letters) -> Piece:
        """A scalar, or a combination of whole vectors, which are written without indices."""
        terms = []
        for monomial, scalar in self._calculus.coefficients.settle(value).items():
            vectors = [self._vector(graph) for graph, _ in monomial if graph.legs]
            terms.append(self._writer.term(closed_part(monomial), scalar, (), letters, vectors))
        return text.total(terms)

    def _vector(self, graph: Graph) -> Piece:
        atom = graph.vertices[0][0]
        if isinstance(atom, Coordinate) and not graph.edges:
            variable, block = atom.direction
            if variable is self._coordinates or variable.kind == "point" or variable.shape == ((block,),):
                return text.name(self._names.variable(atom.direction))
        field = plain_field(atom)
        if field and not graph.edges and field.shape == (atom.slots,) and field.upper == (True,):
            return text.name(self._names.of(field), True)
        raise Unwritable

    def _moment(self, moment: Moment, spelt: list[str], letters: Letters) -> Spelling:
        moved = self._moved(moment.law.parameters, moment.place)
        inside = self._writer.under(moved).speller if moved else self
        above: list[str] = []
        pieces, factor, rest = [], UNIT, iter(spelt)
        for atom in dict.fromkeys(moment.factors):
            copies = moment.factors.count(atom)
            for _ in range(copies if atom.slots else 1):
                own = inside._atom(atom, [next(rest) for _ in atom.slots], letters)
                pieces += own.pieces if atom.slots else [text.power(text.product(1, own.pieces), copies)]
                factor *= own.factor if atom.slots else own.factor**copies
                above += own.above
        piece = Piece(f"E[{text.product(1, pieces).text}]")
        return Spelling([self._at(piece, moment.law.parameters, moment.place, letters)], above, factor)

    def _matrix(
        self, matrix: Matrix, row: str, column: str, sign: int, letters: Letters
    ) -> tuple[Piece, tuple[bool, bool]]:
        """The matrix with these letters, in whichever positions they can stand."""
        parts: dict[tuple[Block, ...], Tensor] = {
            cell: scale(entry, sign) for cell, entry in matrix.entries.items()
        }
        for upper in [(False, False), (True, True), (False, True), (True, False)]:
            try:
                indices = [Index(row, upper[0]), Index(column, upper[1])]
                return self._writer.array(parts, [matrix.blocks] * 2, indices, letters), upper
            except Unwritable:
                continue
        raise Unwritable

    def _reciprocal(self, atom: Reciprocal, spelt: list[str], letters: Letters) -> Spelling:
        cell, blocks = (atom.row, atom.column), atom.matrix.blocks
        rest = iter(spelt[::-1])
        outside = [self._names.block(block) if block.single else next(rest) for block in cell]
        direct = len(blocks) == 1 and outside[0] != outside[1]
        row, column = outside if direct else [letters.fresh(*blocks) for _ in cell]
        matrix, (first, second) = self._matrix(atom.matrix, row, column, 1, letters)
        upper = [not second, not first]
        deltas = [
            indexed("δ", pair, [up, not up])
            for pair, up in zip(zip(outside, (row, column), strict=True), upper, strict=True)
        ]
        above = [letter for letter in compress(outside, upper) if letter in spelt]
        return Spelling([text.call("inverse", matrix), *([] if direct else deltas)], above)


def _in_order(atom: Factor, spelt: list[str]) -> list[str]:
    ordered = sorted(sorted(spelt), key=len)
    if len(set(atom.ports)) < 2:
        return spelt if atom.signed else ordered
    queues: dict[Port, list[str]] = {}
    for letter, port in sorted(zip(spelt, atom.ports, strict=True), key=lambda slot: -ordered.index(slot[0])):
        queues.setdefault(port, []).append(letter)
    return [queues[port].pop() if port.sign > 0 else own for port, own in zip(atom.ports, spelt, strict=True)]
