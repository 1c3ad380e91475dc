"""A normal form as index notation that reads back. What cannot be written so is refused."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

from geomdsl.abstract.calculus import Coordinate, Direction
from geomdsl.abstract.coefficients import fraction
from geomdsl.abstract.domain import Domain
from geomdsl.abstract.letters import Letters
from geomdsl.abstract.matrix_atoms import Reciprocal
from geomdsl.abstract.names import Names
from geomdsl.abstract.raising import folded
from geomdsl.abstract.spelling import UNIT, Speller, Unwritable, indexed
from geomdsl.abstract.tensors import Dimension, Graph, Identity, Monomial, Rational, Tensor, graphs_of, legs
from geomdsl.core.algebra import Index, Notation, Shown, Text, Unsupported
from geomdsl.core.expr import Block, Expr, Range, Shape
from geomdsl.printing import text
from geomdsl.printing.text import Piece
from geomdsl.scalars import Condition, Scalar

_ZERO = text.number(0)


def show(domain: Domain, expr: Expr, indices: Sequence[Index], notation: Notation) -> Shown:
    evaluator = domain.evaluator
    with evaluator.field.record(propagate=False) as ledger:
        parts = {blocks: domain.equations.reduce(part) for blocks, part in evaluator.blocks(expr)}
        names = Names(domain, notation)
        writer = Writer(domain, names, list(ledger.conditions), {})

        def write(own: Mapping[tuple[Block, ...], Tensor], shape: Shape, free: Sequence[Index]) -> str:
            letters = Letters.besides(notation.letters, [index.letter for index in free])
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


class Writer:
    """Writes sums and products, and leaves each atom to a `Speller`.

    `conditions` hold wherever the result is defined. `ambient` has the values that an enclosing `at` gives.
    """

    def __init__(
        self, domain: Domain, names: Names, conditions: list[Condition], ambient: Mapping[Direction, Tensor]
    ) -> None:
        self.domain = domain
        self.names = names
        self.ambient = ambient
        self.speller = Speller(self)
        self._coefficients = domain.evaluator.coefficients
        self._conditions = conditions

    def under(self, values: Mapping[Direction, Tensor]) -> Writer:
        """The writer for what stands inside an `at` with these values."""
        return Writer(self.domain, self.names, self._conditions, {**self.ambient, **values})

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
            if not tensor:
                continue
            letters = outer.copy()
            deltas, inner = [], []
            for block, range_, index in zip(blocks, shape, indices, strict=True):
                if block.single or len(range_) > 1:
                    letter = self.names.block(block) if block.single else letters.fresh(block)
                    deltas.append(indexed("δ", [index.letter, letter], [index.upper, not index.upper]))
                    index = Index(letter, index.upper)
                inner.append(index)
            free = tuple(legs(blocks, inner))
            settled = self._coefficients.settle(tensor, filter(_is_constant, graphs_of(tensor)))
            own = [self.term(*term, free, letters.copy(), deltas) for term in settled.items()]
            terms += sorted(
                (piece for piece in own if piece is not _ZERO),
                key=lambda piece: (len(piece.body), piece.body),
            )
        return text.total(terms)

    def term(
        self,
        monomial: Monomial,
        scalar: Scalar,
        free: tuple[Index, ...],
        letters: Letters,
        extra: list[Piece],
    ) -> Piece:
        """The product of the scalar, the monomial and the pieces `extra`."""
        above: list[Piece] = []
        below: list[Piece] = []
        number, units = scalar.rational, UNIT
        if number is None:
            number = Fraction(1)
            above.append(letters.remember(self.scalar, scalar))
            if above[0] == _ZERO:  # the signs on the domain make it so
                return _ZERO
        for graph, exponent in sorted(monomial, key=lambda power: (bool(power[0].legs), power[0].edges)):
            piece, own = letters.remember(self._graph, graph, free if graph.legs else ())
            units *= own**exponent
            (above if exponent > 0 else below).append(text.power(piece, abs(exponent)))
        if units != 1:
            number *= fraction(units)
        if number.denominator > 1 and not below and any(graph.legs or graph.edges for graph, _ in monomial):
            body = text.product(1, [*above, *extra])
            if body.level >= text.Level.PRODUCT and not body.body[0].isdecimal():
                return Piece(f"{abs(number)} {body.body}", text.Level.QUOTIENT, (number < 0) != body.negative)
        return text.product(number, [*above, *extra], below)

    def scalar(self, scalar: Scalar, letters: Letters) -> Piece:
        field, graphs = self._coefficients.field, self._coefficients.graphs
        pieces = {}
        for leaf in sorted(scalar.leaves, key=graphs.__getitem__):
            piece, factor = letters.remember(self._graph, graphs[leaf], ())
            pieces[field.to_expr(leaf)] = piece if factor == 1 else text.product(fraction(factor), [piece])
        return text.Printer(self.names.notation, pieces).piece(field.to_expr(scalar, self._conditions))

    def _graph(self, graph: Graph, free: Sequence[Index], letters: Letters) -> tuple[Piece, Rational]:
        """Text and a number whose product is the graph."""
        first, ends = graph.vertices[0]
        if isinstance(first, Identity):
            if free[ends[0]].upper == free[ends[1]].upper:
                raise Unwritable
            return indexed("δ", *zip(*[free[end] for end in ends], strict=True)), UNIT
        spelt = {leg: free[leg].letter for leg in graph.legs}
        vertices = folded(graph, () if self.ambient else self.names.raising)
        vertices.sort(
            key=lambda vertex: (not isinstance(vertex[0], Reciprocal), len(vertex[2]), -len(vertex[1]))
        )
        pieces, factor = [], UNIT
        # Each letter must stand once up and once down. A free index counts as its own other end.
        above = [free[leg].letter for leg in graph.legs if not free[leg].upper]
        for atom, labels, moved in vertices:
            own = [
                spelt.get(label) or spelt.setdefault(label, letters.fresh(atom.slots[slot]))
                for slot, label in enumerate(labels)
            ]
            spelling = (
                self.speller.moved(atom, own, moved) if moved else self.speller.tidy(atom, own, letters)
            )
            pieces += spelling.pieces
            above += spelling.above
            factor *= spelling.factor
        if not len(above) == len(set(above)) == len(spelt):
            raise Unwritable
        return text.product(1, pieces), factor


def _is_constant(graph: Graph) -> bool:
    atom = graph.scalar
    return isinstance(atom, Dimension) or (
        isinstance(atom, Coordinate) and atom.direction.variable.kind == "constant"
    )
