"""The memoised fold from core expressions to sparse arrays of scalars."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import combinations, product
from typing import Any

from geomdsl.components.averages import Averages
from geomdsl.components.contraction import Operand, Products, contract, selector
from geomdsl.components.hypotheses import Hypotheses
from geomdsl.components.jets import Jets
from geomdsl.components.matrices import Matrix
from geomdsl.components.means import Means
from geomdsl.components.narrowing import push_take, push_trace
from geomdsl.components.singularities import kinks, limit
from geomdsl.components.supports import Supports
from geomdsl.components.values import Array, Values
from geomdsl.core import build
from geomdsl.core.algebra import Context, Undefined, Unsupported
from geomdsl.core.expr import (
    Assemble,
    Block,
    Call,
    Coefficient,
    Contract,
    Delta,
    Derivative,
    Determinant,
    Expectation,
    Expr,
    Field,
    Inverse,
    LogMass,
    Mean,
    Number,
    Pi,
    Power,
    Substitute,
    Sum,
    Take,
    Variable,
    Variation,
    range_of,
    walk,
)
from geomdsl.scalars import ANY, NONZERO, Condition, Ledger, Scalar, Scalars


def _has_wave(expr: Expr, count: Variable) -> bool:
    """Whether it has a function, as sin(π n), that the field simplifies at whole numbers only."""
    calls = (node for node in walk(expr) if isinstance(node, Call) and count in node.variables)
    return any(call.name in ("sin", "cos", "tan", "cot", "sec", "csc") for call in calls)


class Evaluator:
    """Evaluating a node notes, in the field's open record, the conditions under which it is defined."""

    def __init__(self, context: Context, standardise: bool = True) -> None:
        self.context = context
        self.field = Scalars()
        self.values = Values(self.field)
        self.jets = Jets(self)
        self.averages = Averages(self, standardise)
        self.supports = Supports(self)
        self.hypotheses = Hypotheses(self)
        self._means = Means(self)
        # What the solver and the display have made that they may need again.
        self.memo: dict[Hashable, Any] = {}
        self._arrays: dict[Expr, tuple[Array, Ledger]] = {}
        self._matrices: dict[tuple[object, ...], Matrix] = {}
        self._symbols: dict[Variable, dict[tuple[Block, ...], Scalar]] = {}

    def array(self, expr: Expr) -> Array:
        known = self._arrays.get(expr)
        if known is None:
            with self.field.record() as ledger:
                array = self._compute(expr)
            self._arrays[expr] = array, ledger
            return array
        if known[1]:
            self.field.replay(known[1])
        return known[0]

    def scalar(self, expr: Expr) -> Scalar:
        return self.values[self.array(expr).get((), 0)]

    def entries(self, expr: Expr) -> dict[tuple[Block, ...], Scalar]:
        """The entries that are not zero in the field."""
        return {index: self.values[code] for index, code in self.array(expr).items()}

    def symbols(self, variable: Variable) -> dict[tuple[Block, ...], Scalar]:
        """The entries of a variable. Its bounds are declared when it is first met."""
        if variable not in self._symbols:
            self._symbols[variable] = {
                index: self.field.symbol(build.take(variable, index), variable.integer)
                for index in product(*variable.shape)
            }
            with self.field.record(propagate=False):
                for target, end, lower, strict in variable.bounds:
                    self.hypotheses.bound(self.scalar(target), self.scalar(end), lower, strict)
        return self._symbols[variable]

    @property
    def coordinates(self) -> list[Scalar]:
        return list(self.symbols(self.context.coordinates).values())

    def symbols_of(self, *kinds: str) -> list[Scalar]:
        """The symbols met so far of some kinds of variable, or of all."""
        chosen = (
            entries for variable, entries in self._symbols.items() if not kinds or variable.kind in kinds
        )
        return [symbol for entries in chosen for symbol in entries.values()]

    def symbols_under(self, *scalars: Scalar) -> frozenset[Scalar]:
        """The symbols on which the scalars may depend."""
        known = self.symbols_of()
        return frozenset(s for s in known if any(self.field.depends(scalar, s) for scalar in scalars))

    def is_zero(self, expr: Expr) -> bool:
        return all(self.hypotheses.vanishes(entry) for entry in self.entries(expr).values())

    def matrix(self, expr: Expr) -> Matrix:
        entries = self.array(expr)
        key = (expr.shape[0], frozenset(entries.items()))
        if key not in self._matrices:
            self._matrices[key] = Matrix(self.values, entries, expr.shape[0])
        return self._matrices[key]

    def _encode(self, entries: Mapping[tuple[Block, ...], Scalar]) -> Array:
        return {index: self.values.code(entry) for index, entry in entries.items() if entry}

    def _compute(self, expr: Expr) -> Array:
        match expr:
            case Contract():
                return self.values.collect(self._products(expr))
            case Sum(terms):
                products: Products = defaultdict(list)
                for term in terms:
                    for index, code in self.array(term).items():
                        products[index].append((code,))
                return self.values.collect(products)
            case Take():
                return self._take(expr)
            case Number() | Pi() | Power() | Call():
                return self._encode({(): self.field.fold(expr, self.scalar)})
            case Derivative():
                return self._derivative(expr)
            case Variable():
                return self._encode(self.symbols(expr))
            case Field():
                return self._encode(self.jets.entries(expr))
            case Delta(range_):
                return {(block, block): 1 for block in range_}
            case Assemble():
                return dict(self._assemble(expr))
            case Determinant(matrix):
                return self.values.collect({(): [self.matrix(matrix).determinants]})
            case Inverse(matrix):
                square = self.matrix(matrix)
                if not all(square.determinants):
                    raise Undefined("the matrix is singular: its determinant is zero", matrix)
                return square.inverse()
            case Expectation():
                return self._encode(self.averages.expectation(expr))
            case LogMass(density):
                return self._encode({(): self.averages.log_mass(density)})
            case Mean():
                return self._encode(self._means.mean(expr))
            case Substitute():
                entries, moves = self.relocate(expr)
                return self._encode({index: self.move(entry, moves) for index, entry in entries.items()})
            case Coefficient():
                from geomdsl.core.series import expand_coefficient

                return self.array(expand_coefficient(expr, self.is_zero))
            case Variation():
                from geomdsl.core.variation import expand_variation

                return self.array(expand_variation(expr, self.is_zero))
        raise Unsupported(f"cannot evaluate a {type(expr).__name__} in a model")

    def _products(self, node: Contract) -> Products:
        operands, sizes = [], dict[int, int]()
        for factor, labels in zip(node.factors, node.labels, strict=True):
            sizes.update(zip(labels, map(len, factor.shape), strict=True))
            operands.append(self._operand(factor, labels))
        return contract(self.values, operands, node.output, sizes)

    def _operand(self, factor: Expr, labels: tuple[int, ...]) -> Operand:
        """A factor, with the traces taken that its own labels ask for."""
        pairs = [(a, b) for a, b in combinations(range(len(labels)), 2) if labels[a] == labels[b]]
        if not pairs:
            return Operand(self.array(factor), labels)
        for pair in pairs:
            if pushed := push_trace(factor, *pair):
                return self._operand(pushed, tuple(label for label in labels if label != labels[pair[0]]))
        kept = [slot for slot, label in enumerate(labels) if labels.count(label) == 1]
        whole = (
            self._derivative(factor, pairs[0][1]) if isinstance(factor, Derivative) else self.array(factor)
        )
        products: Products = defaultdict(list)
        select = selector(kept)
        for index, code in whole.items():
            if all(index[first] is index[second] for first, second in pairs):
                products[select(index)].append((code,))
        return Operand(self.values.collect(products), tuple(labels[slot] for slot in kept))

    def _derivative(self, node: Derivative, traced: int | None = None) -> Array:
        """With `traced`, only the entries in which that slot agrees with the derivative's."""
        operand, symbols = self.array(node.operand), self.symbols(node.variable)
        if node.variable not in node.operand.variables:
            return {}
        if node.variable.integer and _has_wave(node.operand, node.variable):
            raise Unsupported(f"{node.variable.name} is whole, so a wave in it has no derivative")
        if any(generator.kind == "sign" for generator in self.field.generators):
            for kink in dict.fromkeys(
                u for code in operand.values() for u in kinks(self.field, self.values[code])
            ):
                if not kink or self.field.depends(kink, *symbols.values()):
                    self.averages.provided(Condition(kink, NONZERO))
        derivative = self.values.derivative
        return {
            place + index: result
            for place in ([()] if node.range is None else [(block,) for block in node.range])
            for index, code in operand.items()
            if (traced is None or (index[traced - 1],) == place)
            and (result := derivative(code, symbols[place]))
        }

    def _take(self, node: Take) -> Array:
        pushed = push_take(node)
        if pushed is not node:
            return self.array(pushed)
        select = selector([slot for slot, pick in enumerate(node.picks) if isinstance(pick, tuple)])
        allowed = [range_of(pick) for pick in node.picks]
        whole = self.array(node.operand)
        return {select(index): whole[index] for index in product(*allowed) if index in whole}

    def _assemble(self, node: Assemble) -> Iterator[tuple[tuple[Block, ...], int]]:
        for picks, part in node.parts:
            for index, code in self.array(part).items():
                inner = iter(index)
                yield tuple(next(inner) if isinstance(pick, tuple) else pick for pick in picks), code

    def relocate(self, node: Substitute) -> tuple[dict[tuple[Block, ...], Scalar], dict[Scalar, Scalar]]:
        """The entries before substitution, and the new values. The domain is noted at the new values."""
        moves = {}
        for variable, block, image in node.bindings:
            moves[self.symbols(variable)[() if block is None else (block,)]] = self.scalar(image)
        reduce = self.hypotheses.reduce
        with self.field.record(propagate=False) as inner:
            entries = {index: reduce(entry) for index, entry in self.entries(node.operand).items()}
        self.field.use(*inner.assumptions)
        self.hypotheses.require_at(moves)
        self.supports.check_move(node.operand, moves)
        for value, signs in inner.conditions:
            self.averages.require_at(reduce(value), signs, moves)
        return entries, moves

    def move(self, entry: Scalar, moves: Mapping[Scalar, Scalar]) -> Scalar:
        """An entry at other values of the symbols, at which its domain has been checked."""
        try:
            with self.field.record(conditions=False) as ledger:
                moved = self.field.substitute(entry, moves, closed=True)
        except (Undefined, Unsupported) as failure:
            # The fault is the formula's, as in (e^θ − 1)/θ at 0.
            value = limit(self.field, entry, moves)
            if value is None:
                raise Unsupported(f"the closed form does not hold at this point: {failure}") from None
            return value
        for value, signs in ledger.conditions:
            if signs == ANY and value.below and not value.has_singular and self.averages.has_integrals:
                self.averages.provided(Condition(value.denominator, NONZERO))  # The formula's own pole.
            else:
                self.field.require(value, signs)
        return moved
