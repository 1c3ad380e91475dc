"""A normal form as index notation that reads back. What cannot be written so is refused."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from geomdsl.abstract.calculus import Coordinate, Direction, Place, directions
from geomdsl.abstract.coefficients import Value, fraction
from geomdsl.abstract.domain import Domain
from geomdsl.abstract.jets import Jet
from geomdsl.abstract.labelling import Port
from geomdsl.abstract.law import Moment
from geomdsl.abstract.matrices import Matrix, Reciprocal, Volume
from geomdsl.abstract.names import Letters, Names
from geomdsl.abstract.raising import folded, is_field
from geomdsl.abstract.tensors import (
    Dimension,
    Factor,
    Graph,
    Identity,
    Monomial,
    Tensor,
    legs,
    scale,
    variables_of,
)
from geomdsl.core import build
from geomdsl.core.algebra import Index, Notation, Shown, Text, Unsupported
from geomdsl.core.expr import Block, Derivative, Expr, Field, Range, Shape, Variable
from geomdsl.printing import text
from geomdsl.printing.text import Piece
from geomdsl.scalars import Condition, Scalar

_ZERO = text.number(0)


def show(domain: Domain, expr: Expr, indices: Sequence[Index], notation: Notation) -> Shown:
    evaluator = domain.evaluator
    with evaluator.field.record(propagate=False) as ledger:
        parts = {blocks: domain.equations.reduce(part) for blocks, part in evaluator.blocks(expr)}
        names = Names(domain, notation)
        writer = _Writer(domain, names, list(ledger.conditions), {})

        def write(own: Mapping[tuple[Block, ...], Tensor], shape: Shape, free: Sequence[Index]) -> str:
            letters = Letters(notation, [index.letter for index in free])
            texts = [writer.array(own, shape, free, letters).text]
            with suppress(Unsupported):
                named = {blocks: names.abbreviation.rewrite(part) for blocks, part in own.items()}
                if named != own:
                    texts.append(writer.array(named, shape, free, letters).text)
            return min(texts, key=len)

        def nested(blocks: tuple[Block, ...]) -> Text:
            if len(blocks) == len(expr.shape):
                return write({(): parts[blocks]}, (), ())
            return [nested((*blocks, block)) for block in expr.shape[len(blocks)]]

        in_model = all(block.single for block in domain.context.blocks)
        value = nested(()) if in_model else write(parts, expr.shape, indices)
    return Shown(value, sum(map(len, parts.values())))


class _Term(NamedTuple):
    """`factor` times the pieces. `upper` has the position of each slot of the atom that they spell."""

    pieces: list[Piece]
    upper: list[bool]
    factor: Fraction = Fraction(1)


class _Writer:
    """`ambient` has the values that an enclosing `at` gives."""

    def __init__(
        self, domain: Domain, names: Names, conditions: list[Condition], ambient: Mapping[Direction, Tensor]
    ) -> None:
        self._domain = domain
        self._calculus = domain.evaluator.calculus
        self._coefficients = self._calculus.coefficients
        self._coordinates = domain.context.coordinates
        self._names = names
        self._notation = names.notation
        self._conditions = conditions
        self._ambient = ambient
        self._terms: dict[tuple[object, ...], _Term] = {}

    def array(
        self,
        parts: Mapping[tuple[Block, ...], Tensor],
        shape: Sequence[Range],
        indices: Sequence[Index],
        outer: Letters,
    ) -> Piece:
        """An index over several blocks reaches each of them through a δ."""
        terms = []
        for blocks, tensor in parts.items():
            graphs = {graph for monomial in tensor for graph, _ in monomial}
            constants = [
                graph for graph in graphs if graph.scalar is not None and self._is_constant(graph.scalar)
            ]
            own = []
            for monomial, scalar in self._coefficients.settle(tensor, constants).items():
                letters = outer.copy()
                deltas, inner = [], []
                for block, range_, index in zip(blocks, shape, indices, strict=True):
                    if block.single or len(range_) > 1:
                        letter = self._block(block) if block.single else letters.fresh(block)
                        deltas.append(_indexed("δ", [index.letter, letter], [index.upper, not index.upper]))
                        index = Index(letter, index.upper)
                    inner.append(index)
                own.append(self._term(monomial, scalar, legs(blocks, inner), letters, deltas))
            terms += sorted(
                (piece for piece in own if piece is not _ZERO),
                key=lambda piece: (len(piece.body), piece.body),
            )
        return text.total(terms)

    def _is_constant(self, atom: Factor) -> bool:
        return isinstance(atom, Dimension) or (
            isinstance(atom, Coordinate) and atom.direction.variable.kind == "constant"
        )

    def _block(self, block: Block) -> str:
        return self._names.of(build.take(self._coordinates, [build.block_pick(block)]))

    def _term(
        self, monomial: Monomial, scalar: Scalar, free: Sequence[Index], letters: Letters, extra: list[Piece]
    ) -> Piece:
        above: list[Piece] = []
        below: list[Piece] = []
        factor = scalar.rational
        if factor is None:
            factor = Fraction(1)
            above.append(self._scalar(scalar, letters))
            if above[0] == _ZERO:  # the signs on the domain make it so
                return _ZERO
        for graph, exponent in sorted(monomial, key=lambda power: (bool(power[0].legs), power[0].edges)):
            pieces, _, own = self._graph(graph, free, letters)
            factor *= own**exponent
            if abs(exponent) > 1:
                pieces = [text.power(text.product(1, pieces), abs(exponent))]
            (above if exponent > 0 else below).extend(pieces)
        if factor.denominator > 1 and not below and any(graph.legs or graph.edges for graph, _ in monomial):
            body = text.product(1, [*above, *extra])
            if body.level >= text.Level.PRODUCT and not body.body[0].isdecimal():
                return Piece(f"{abs(factor)} {body.body}", text.Level.QUOTIENT, (factor < 0) != body.negative)
        return text.product(factor, [*above, *extra], below)

    def _scalar(self, scalar: Scalar, letters: Letters) -> Piece:
        field = self._calculus.field
        pieces = {}
        for leaf in sorted(scalar.leaves, key=self._coefficients.graphs.__getitem__):
            own, _, factor = self._graph(self._coefficients.graphs[leaf], (), letters)
            pieces[field.to_expr(leaf)] = text.product(factor, own)
        return text.Printer(self._notation, pieces).piece(field.to_expr(scalar, self._conditions))

    def _graph(self, graph: Graph, free: Sequence[Index], letters: Letters) -> _Term:
        first, ends = graph.vertices[0]
        if isinstance(first, Identity):
            if free[ends[0]].upper == free[ends[1]].upper:
                raise _unwritable()
            return _Term([_indexed("δ", *zip(*[free[end] for end in ends], strict=True))], [])
        spelt = {leg: free[leg].letter for leg in graph.legs}
        wanted = {leg: free[leg].upper for leg in graph.legs}
        vertices = folded(graph, () if self._ambient else self._names.raising)
        vertices.sort(
            key=lambda vertex: (not isinstance(vertex[0], Reciprocal), len(vertex[2]), -len(vertex[1]))
        )
        pieces, factor = [], Fraction(1)
        for atom, labels, moved in vertices:
            for label, block in zip(labels, atom.slots, strict=True):
                if label not in spelt:
                    spelt[label] = letters.fresh(block)
            if not moved:
                labels = _in_order(atom, labels, spelt)
            own = [spelt[label] for label in labels]
            term = self._moved_field(atom, own, moved) if moved else self._spelt_atom(atom, own, letters)
            for label, upper in zip(labels, term.upper, strict=True):
                if wanted.get(label, upper) != upper:
                    raise _unwritable()
                wanted[label] = not upper
            pieces += term.pieces
            factor *= term.factor
        return _Term(pieces, [], factor)

    def _spelt_atom(self, atom: Factor, spelt: list[str], letters: Letters) -> _Term:
        """As `_atom`, remembered where the atom has no summed letters of its own."""
        key = (atom, *spelt)
        if key in self._terms:
            return self._terms[key]
        before = len(letters)
        term = self._atom(atom, spelt, letters)
        if len(letters) == before and (atom in self._names.aliases or not isinstance(atom, Reciprocal)):
            self._terms[key] = term
        return term

    def _moved_field(self, jet: Factor, spelt: list[str], moved: set[int]) -> _Term:
        assert isinstance(jet, Jet) and isinstance(field := jet.function.origin, Field)
        upper = [up != (slot in moved) for slot, up in enumerate(field.upper)]
        runs = [list(run) for _, run in groupby(zip(spelt, upper, strict=True), key=lambda index: index[1])]
        scripts = "{}".join(text.slots(*zip(*run, strict=True)) for run in runs)
        return _Term([text.indexed(self._names.of(field) + scripts)], upper)

    def _atom(self, atom: Factor, spelt: list[str], letters: Letters) -> _Term:
        """`spelt` has a letter for each slot."""
        if atom in self._names.aliases and not self._ambient:
            return self._alias(atom, spelt, letters)
        match atom:
            case Jet():
                return self._jet(atom, spelt, letters)
            case Moment():
                return self._moment(atom, spelt, letters)
            case Value():
                return _Term([self._scalar(atom.scalar, letters)], [])
            case Dimension():
                return _Term([text.call("dim", Piece(self._block(atom.block)))], [])
            case Coordinate() if atom.direction not in self._ambient:
                variable, block = atom.direction
                if block is None or (block.single and variable is self._coordinates):
                    return _Term([text.name(self._variable(atom.direction))], [])
                upper = self._is_upper(atom.direction)
                piece = _indexed(self._variable(atom.direction), spelt or [self._block(block)], [upper])
                return _Term([piece], [upper] * len(spelt))
            case Volume():
                blocks = atom.matrix.blocks
                matrix, _ = self._matrix(
                    atom.matrix, letters.fresh(*blocks), letters.fresh(*blocks), atom.matrix.sign, letters
                )
                return _Term([text.call("det", matrix)], [])
            case Reciprocal():
                return self._reciprocal(atom, spelt, letters)
        raise _unwritable()

    def _variable(self, direction: Direction) -> str:
        variable, block = direction
        return self._block(block) if block and variable is self._coordinates else self._names.of(variable)

    def _is_upper(self, direction: Direction, chart: Expr | None = None) -> bool:
        """The position of the index of a vector, or of a block of a chart's coordinates."""
        assert direction.block is not None
        if chart is not None:
            blocks: tuple[Block, ...] = (direction.block,)
            function = {blocks: self._domain.evaluator.value(chart, blocks)}
            letters = Letters(self._notation, ())
            with suppress(_Unwritable):
                self.array(function, [blocks], [Index(letters.fresh(direction.block), True)], letters)
                return True
            return False
        positions, part = self._notation.positions, build.take(direction.variable, [(direction.block,)])
        return (positions.get(part) or positions.get(direction.variable) or (True,))[0]

    def _entry(
        self, name: str, blocks: Sequence[Block], spelt: Sequence[str], upper: Sequence[bool]
    ) -> Piece:
        rest = iter(spelt)
        return _indexed(name, [self._block(block) if block.single else next(rest) for block in blocks], upper)

    def _alias(self, atom: Factor, spelt: list[str], letters: Letters) -> _Term:
        alias = self._names.aliases[atom]
        symmetric = len(set(atom.ports)) == len(set(alias.upper)) == 1 and not atom.signed
        factor = 1 / fraction(alias.factor)
        if alias.determinant:
            inside = [letters.fresh(block) for block in alias.blocks]
            return _Term([text.call("det", _indexed(alias.name, inside, [False] * len(inside)))], [], factor)
        by_label = dict(zip(alias.labels, spelt, strict=True))
        ordered = [by_label[label] for label in sorted(by_label, reverse=True)]
        ordered = sorted(ordered, key=spelt.index) if symmetric else ordered
        upper = [legs(alias.blocks, alias.upper)[label] for label in alias.labels]
        return _Term([self._entry(alias.name, alias.blocks, ordered, alias.upper)], upper, factor)

    def _jet(self, jet: Jet, spelt: list[str], letters: Letters) -> _Term:
        function, origin = jet.function, jet.function.origin
        own = spelt[: len(function.slots)]
        if isinstance(origin, Derivative):
            direction = Direction(origin.variable, function.blocks[0])
            piece, up = self._derive(text.name(self._names.of(origin.operand), True), direction, own, None)
            upper = [up] * len(own)
        else:
            declared = origin.upper if isinstance(origin, Field) else ()
            piece = self._entry(self._names.function(function), function.blocks, own, declared)
            upper = legs(function.blocks, declared)[::-1]
        chart = origin.chart if function.charted and isinstance(origin, Field) else None
        for argument, order, labels in zip(
            function.arguments, jet.orders, function.labels(jet.orders), strict=True
        ):
            for step in range(order):
                piece, up = self._derive(
                    piece, argument, [spelt[k] for k in labels[::-1][step : step + 1]], chart
                )
                upper += [up] * len(argument.slots)
        if not function.charted:
            return _Term([self._at(piece, function.arguments, jet.place, letters)], upper)
        # A field of another chart is written at the point itself, or at a named one.
        for point in [self._coordinates, *self._points()]:
            values = {
                d: self._calculus.coordinate(Direction(point, d.block)) for d in directions(self._coordinates)
            }
            place = self._calculus.place(values.values())
            if self._calculus.substitution(values).place(function.home) is jet.place:
                return _Term([self._at(piece, list(values), place, letters)], upper)
        raise _unwritable()

    def _derive(
        self, piece: Piece, direction: Direction, spelt: list[str], chart: Expr | None
    ) -> tuple[Piece, bool]:
        if direction.block is None:
            return text.prefixed("∂" + text.slots([self._variable(direction)], [False]), piece), False
        if chart is not None and chart not in self._notation.charts:
            raise _unwritable()
        mark = "∂" if chart is None else f"∂[{self._notation.charts[chart]}]"
        upper = bool(spelt) and not self._is_upper(direction, chart)
        letter = spelt or [self._names.of(build.take(chart or self._coordinates, [direction.block]))]
        return text.prefixed(mark + text.slots(letter, [upper]), piece), upper

    def _points(self) -> list[Variable]:
        return [expr for expr in self._notation.names if isinstance(expr, Variable) and expr.kind == "point"]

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
            raise _unwritable()
        own = [argument for argument in arguments if argument.variable is self._coordinates]
        for point in self._points() if own else ():
            if all(moved.get(d) == self._calculus.coordinate(Direction(point, d.block)) for d in own):
                piece = Piece(f"({piece.text} at {self._names.of(point)})")
                break
        else:
            own = []
        bindings = [
            f"{self._variable(argument)} = {self._argument(value, letters).text}"
            for argument, value in moved.items()
            if argument not in own
        ]
        return Piece(f"({piece.text} at {', '.join(bindings)})") if bindings else piece

    def _argument(self, value: Tensor, letters: Letters) -> Piece:
        """A scalar, or a combination of whole vectors, which are written without indices."""
        terms = []
        for monomial, scalar in self._coefficients.settle(value).items():
            vectors = [self._vector(graph) for graph, _ in monomial if graph.legs]
            closed = tuple(power for power in monomial if not power[0].legs)
            terms.append(self._term(closed, scalar, (), letters, vectors))
        return text.total(terms)

    def _vector(self, graph: Graph) -> Piece:
        atom = graph.vertices[0][0]
        if isinstance(atom, Coordinate) and not graph.edges:
            variable, block = atom.direction
            if variable is self._coordinates or variable.kind == "point" or variable.shape == ((block,),):
                return text.name(self._variable(atom.direction))
        if isinstance(atom, Jet) and is_field(atom) and not graph.edges:
            field = atom.function.origin
            if isinstance(field, Field) and field.shape == (atom.slots,) and field.upper == (True,):
                return text.name(self._names.of(field), True)
        raise _unwritable()

    def _moment(self, moment: Moment, spelt: list[str], letters: Letters) -> _Term:
        moved = self._moved(moment.law.parameters, moment.place)
        inside = _Writer(self._domain, self._names, self._conditions, {**self._ambient, **moved})
        upper: list[bool] = []
        pieces, factor = [], Fraction(1)
        for atom in dict.fromkeys(moment.factors):
            copies = moment.factors.count(atom)
            for _ in range(copies if atom.slots else 1):
                term = inside._atom(atom, spelt[len(upper) : len(upper) + len(atom.slots)], letters)
                pieces += term.pieces if atom.slots else [text.power(text.product(1, term.pieces), copies)]
                factor *= term.factor if atom.slots else term.factor**copies
                upper += term.upper
        piece = Piece(f"E[{text.product(1, pieces).text}]")
        return _Term([self._at(piece, moment.law.parameters, moment.place, letters)], upper, factor)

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
                return self.array(parts, [matrix.blocks] * 2, indices, letters), upper
            except _Unwritable:
                continue
        raise _unwritable()

    def _reciprocal(self, atom: Reciprocal, spelt: list[str], letters: Letters) -> _Term:
        cell, blocks = (atom.row, atom.column), atom.matrix.blocks
        rest = iter(spelt[::-1])
        outside = [self._block(block) if block.single else next(rest) for block in cell]
        direct = len(blocks) == 1 and outside[0] != outside[1]
        row, column = outside if direct else [letters.fresh(*blocks) for _ in cell]
        matrix, (first, second) = self._matrix(atom.matrix, row, column, 1, letters)
        upper = [not second, not first]
        deltas = [
            _indexed("δ", pair, [up, not up])
            for pair, up in zip(zip(outside, (row, column), strict=True), upper, strict=True)
        ]
        return _Term([text.call("inverse", matrix), *([] if direct else deltas)], legs(cell, upper))


class _Unwritable(Unsupported):
    pass


def _unwritable() -> _Unwritable:
    return _Unwritable("the normal form cannot be written in index notation")


def _in_order(atom: Factor, labels: list[int], spelt: Mapping[int, str]) -> list[int]:
    """The labels with those of each symmetric group in the order of their letters."""
    order = sorted(range(len(labels)), key=lambda slot: (len(spelt[labels[slot]]), spelt[labels[slot]]))
    queues: dict[Port, list[int]] = {}
    for slot in reversed(order):
        queues.setdefault(atom.ports[slot], []).append(labels[slot])
    return [queues[port].pop() if port.sign > 0 else k for port, k in zip(atom.ports, labels, strict=True)]


def _indexed(name: str, letters: Sequence[str], upper: Sequence[bool]) -> Piece:
    return text.indexed(name + text.slots(letters, upper)) if letters else text.name(name, True)
