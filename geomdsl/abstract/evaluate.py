"""From expressions to normal forms, one block of the indices at a time, before any assumed equation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from itertools import product
from typing import TYPE_CHECKING

from geomdsl.abstract.budget import within_limits
from geomdsl.abstract.calculus import Direction
from geomdsl.abstract.coefficients import Memo, rational
from geomdsl.abstract.factoring import Entries
from geomdsl.abstract.law import Law
from geomdsl.abstract.leaves import Leaves
from geomdsl.abstract.matrices import Matrices
from geomdsl.abstract.operators import Operator, exposed, is_gradient, is_hessian
from geomdsl.abstract.rebasing import Rebasing
from geomdsl.abstract.region import Region
from geomdsl.abstract.relations import Inverses
from geomdsl.abstract.tensors import (
    Tensor,
    constant,
    legs,
    only_atom,
    outer,
    scale,
    total,
    variables_of,
)
from geomdsl.core import expr as ex
from geomdsl.core.algebra import Context, Undefined, Unsupported
from geomdsl.core.build import MINUS_ONE
from geomdsl.core.expr import Block, Expr, Pick, Variable
from geomdsl.scalars import NONNEGATIVE, NONZERO, POSITIVE, Ledger, Scalar

if TYPE_CHECKING:
    from geomdsl.abstract.wick import Normals

Blocks = tuple[Block, ...]


class Evaluator:
    def __init__(self, context: Context) -> None:
        self._leaves = Leaves(context, self.value)
        self.calculus = self._leaves.calculus
        self.coefficients = self.calculus.coefficients
        self.tensors = self.calculus.tensors
        self.field = self.calculus.field
        self.matrices = Matrices(self.calculus)
        self.inverses = Inverses(self.calculus, self.matrices)
        self.region = Region(context, self.calculus, self.value)
        self._assumed = set(
            ex.walk(*(side for _, (left, _, right) in context.assumptions for side in (left, right)))
        )
        self._values: Memo[Tensor] = {}
        self._inverted: Memo[Entries] = {}
        self._expanded: Memo[Expr] = {}
        self._operators: dict[tuple[object, ...], Operator] = {}
        self._normals: dict[Variable, Normals] = {}
        # How many derivatives wait for the value that is being worked out.
        self._derivatives_ahead = 0
        self.law: Law | None = None
        self._rebasing: Rebasing | None = None

    def adopt(self, density: ex.Density) -> None:
        """Take the density as the law of the observations. The fields that it trades get new normal forms."""
        self.law = Law(self.calculus, density, lambda node: self.value(node, ()))
        self._rebasing = Rebasing(self.calculus, self.law, self.law.home)
        self._values, self._inverted, self._expanded, self._normals = {}, {}, {}, {}

    def value(self, node: Expr, blocks: Blocks) -> Tensor:
        return self.coefficients.remember(self._values, (node, blocks), self._value, node, blocks)

    def blocks(self, node: Expr) -> Iterator[tuple[Blocks, Tensor]]:
        return ((blocks, self.value(node, blocks)) for blocks in product(*node.shape))

    def scalar(self, node: Expr) -> Scalar:
        return self.coefficients.promote(self.simplify(self.value(node, ())))

    def is_zero(self, node: Expr) -> bool:
        return not any(self.simplify(part) for _, part in self.blocks(node))

    def simplify(self, tensor: Tensor) -> Tensor:
        """Apply the relations that are too costly to apply at every step."""
        tensor = self.coefficients.normal(self.inverses.reduce(tensor))
        if self._rebasing is None or (rebased := self._rebasing(tensor)) is tensor:
            return tensor
        return min(self.coefficients.normal(rebased), tensor, key=len)

    def _value(self, node: Expr, blocks: Blocks) -> Tensor:
        match node:
            case ex.Contract():
                return self._contract(node, blocks)
            case ex.Sum(terms):
                return total([self.value(term, blocks) for term in terms])
            case ex.Take(operand, picks):
                rest = iter(blocks)
                return self.value(operand, tuple(next(rest) if isinstance(p, tuple) else p for p in picks))
            case ex.Derivative(operand, variable, range_):
                direction = Direction(variable, None if range_ is None else blocks[0])
                inner = blocks if range_ is None else blocks[1:]
                derive = partial(self.calculus.derivative, direction=direction, label=len(legs(inner, inner)))
                return self._derived(operand, inner, derive)
            case ex.Number(number):
                return constant(rational(number))
            case ex.Assemble(_, parts):
                for picks, part in parts:
                    if (inner_blocks := _within(picks, blocks)) is not None:
                        return self.value(part, inner_blocks)
                return {}
            case ex.Delta():
                return self.tensors.delta(blocks[0]) if blocks[0] is blocks[1] else {}
            case Variable():
                return self.calculus.coordinate(Direction(node, blocks[0] if blocks else None))
            case ex.Field():
                tensor = self._leaves.field(node, blocks)
                return tensor if self.law is None else self.law.renaming(tensor)
            case ex.Inverse(matrix):
                return self.inverse(matrix).get((blocks[0], blocks[1]), {})
            case ex.Determinant(matrix):
                return self._determinant(matrix)
            case ex.Power(base, ex.Number(number)) if number.denominator == 1:
                tensor = self.value(base, ())
                return self.coefficients.power(self.simplify(tensor) if number < 0 else tensor, int(number))
            case ex.Call("log", (ex.Call("exp", (argument,)),)):
                return self.value(argument, ())
            case ex.Power() | ex.Call() | ex.Pi():
                return self.coefficients.lift(self.field.fold(node, self.scalar))
            case ex.LogMass(density):
                return self._law(density).log_mass
            case ex.Expectation(operand, density):
                law = self._law(density)
                return law.expect(self._averaged(operand, blocks, density.observations), law.home)
            case ex.Mean(operand, over):
                return reduce(self._mean, over, self._averaged(operand, blocks, over))
            case ex.Substitute():
                return self._substitute(node, blocks)
            case ex.Coefficient() | ex.Variation():
                return self.value(
                    self.coefficients.remember(self._expanded, node, self._expand, node), blocks
                )
        raise Unsupported(f"a manifold cannot hold a {type(node).__name__}")

    def _derived(self, operand: Expr, blocks: Blocks, derive: Callable[[Tensor], Tensor]) -> Tensor:
        self._derivatives_ahead += 1
        try:
            tensor = self.value(operand, blocks)
        finally:
            self._derivatives_ahead -= 1
        return within_limits(derive, tensor, self._derivatives_ahead)

    def _expand(self, node: ex.Coefficient | ex.Variation) -> Expr:
        if isinstance(node, ex.Coefficient):
            from geomdsl.core.series import expand_coefficient

            return expand_coefficient(node, self.is_zero)
        from geomdsl.core.variation import expand_variation

        return expand_variation(node, self.is_zero)

    def _contract(self, node: ex.Contract, blocks: Blocks) -> Tensor:
        if not blocks and (simpler := exposed(node)) is not None:
            return self.value(simpler, ())
        chosen = dict(zip(node.output, blocks, strict=True))
        pairs = list(zip(node.factors, node.labels, strict=True))
        summed = {
            label: range_
            for factor, labels in pairs
            for label, range_ in zip(labels, factor.shape, strict=True)
            if label not in chosen
        }
        terms = []
        for choice in product(*summed.values()):
            chosen.update(zip(summed, choice, strict=True))
            parts = [(factor, tuple([chosen[label] for label in labels]), labels) for factor, labels in pairs]
            term = self._operated(parts) if len(parts) == 2 and not blocks else None
            if term is None:
                factors = [(self.value(factor, own), legs(own, labels)) for factor, own, labels in parts]
                term = self.tensors.contract(factors, legs(blocks, node.output))
            terms.append(term)
        return terms[0] if len(terms) == 1 else total(terms)

    def _operated(self, parts: list[tuple[Expr, Blocks, tuple[int, ...]]]) -> Tensor | None:
        """The shorter way to a scalar such as u^i ∂_i f or g^{ij} ∂_i w_j, if the product is one."""
        for (node, blocks, labels), (other, theirs, names) in (parts, parts[::-1]):
            if not is_gradient(node) or blocks[0].single:
                continue
            if sorted(labels) != sorted(names) or isinstance(other, ex.Derivative):
                continue
            factor = self.value(other, theirs)
            if (atom := only_atom(factor)) is None:
                continue
            [(((graph, _),), number)] = factor.items()
            order = tuple([legs(blocks, labels).index(name) for name in legs(theirs, names)])
            key = Direction(node.variable, blocks[0]), graph, order
            if key not in self._operators:
                self._operators[key] = Operator(self.calculus, *key)
            operator = self._operators[key]
            if atom.link and is_hessian(node) and blocks[0] is blocks[1]:
                return scale(self._derived(node.operand.children[0], (), operator.laplacian), number)
            return scale(self._derived(node.operand, blocks[1:], operator.divergence), number)
        return None

    def entries(self, matrix: Expr) -> Entries:
        return {(row, column): self.simplify(entry) for (row, column), entry in self.blocks(matrix) if entry}

    def inverse(self, matrix: Expr) -> Entries:
        return self.coefficients.remember(self._inverted, matrix, self._inverse, matrix)

    def _inverse(self, matrix: Expr) -> Entries:
        volume = self.value(ex.Determinant(matrix), ())
        if not self.coefficients.normal(volume):
            raise Undefined("the matrix is singular: its determinant is zero", matrix)
        self.field.require(self.coefficients.promote(volume), NONZERO, "a determinant")
        if isinstance(matrix, ex.Inverse):
            return self.entries(matrix.matrix)
        if (chain := _chain(matrix)) is None:
            return self.matrices.inverse(matrix.shape[0], self.entries(matrix))
        scalars, factors = chain
        factor = reduce(outer, [self.value(ex.Power(s, MINUS_ONE), ()) for s in scalars], constant(1))
        result = {(block, block): outer(factor, self.tensors.delta(block)) for block in matrix.shape[0]}
        for part, transposed in factors:
            inverse = self.inverse(part)
            result = self.matrices.multiply(
                self.matrices.transpose(inverse) if transposed else inverse, result
            )
        return result

    def _determinant(self, matrix: Expr) -> Tensor:
        if isinstance(matrix, ex.Inverse):
            return self.value(ex.Power(ex.Determinant(matrix.matrix), MINUS_ONE), ())
        if (chain := _chain(matrix)) is None:
            return self.matrices.determinant(matrix.shape[0], self.entries(matrix))
        scalars, factors = chain
        factor = reduce(outer, [self.value(scalar, ()) for scalar in scalars], constant(1))
        volumes = [self.value(ex.Determinant(part), ()) for part, _ in factors]
        return reduce(outer, volumes, self.matrices.scalar_determinant(matrix.shape[0], factor))

    def _law(self, density: ex.Density) -> Law:
        if self.law is None or self.law.density != density:
            raise Unsupported("an expectation is under a density other than the manifold's")
        return self.law

    def _apart(self, node: Expr, blocks: Blocks) -> tuple[Tensor, Ledger]:
        """A value whose conditions are for the caller to pass on."""
        with self.field.record(propagate=False) as ledger:
            tensor = self.value(node, blocks)
        for name in ledger.assumptions:
            self.field.use(name)
        return tensor, ledger

    def _averaged(self, operand: Expr, blocks: Blocks, over: Iterable[Variable]) -> Tensor:
        """The operand of a mean. A condition on what is averaged over holds of no one value of it."""
        tensor, ledger = self._apart(operand, blocks)
        for condition in ledger.conditions:
            doubt = self.coefficients.is_doubt(condition.value)
            if doubt or not variables_of(self.coefficients.lift(condition.value)).isdisjoint(over):
                self.coefficients.doubt()
            else:
                self.field.require(*condition)
        return tensor

    def _mean(self, tensor: Tensor, variable: Variable) -> Tensor:
        from geomdsl.abstract.wick import Exponentials, Normals

        assert variable.law is not None
        parameter = variable.law[0]
        if isinstance(variable.law, ex.Exponential):
            self.field.require(self.scalar(parameter), POSITIVE, "the rate of an exponential law")
            return Exponentials(self.calculus, variable, self.value(parameter, ())).mean(tensor)
        covariance = self._covariance(parameter)
        if variable not in self._normals:
            self._normals[variable] = Normals(self.calculus, variable, covariance)
        return self._normals[variable].mean(tensor)

    def _covariance(self, matrix: Expr) -> Callable[[Block | None, Block | None], Tensor]:
        if not matrix.shape:
            self.field.require(self.scalar(matrix), NONNEGATIVE, "the variance of a normal law")
            variance = self.value(matrix, ())
            return lambda *_: variance
        entries = self.entries(matrix)
        if entries != self.matrices.transpose(entries):
            raise Unsupported("the covariance of a normal law is not known to be symmetric")
        atoms = [only_atom(entry) for entry in entries.values()]
        free = all(atom and atom.arbitrary for atom in atoms) and self._assumed.isdisjoint(
            node for node in ex.walk(matrix) if isinstance(node, ex.Field)
        )
        if not free and not self.field.signs(self.scalar(ex.Determinant(matrix))) <= POSITIVE:
            self.coefficients.doubt()
        return lambda row, column: entries.get((row, column), {}) if row and column else {}

    def _substitute(self, node: ex.Substitute, blocks: Blocks) -> Tensor:
        values = {
            Direction(variable, block): self.value(value, (block,) if block and not block.single else ())
            for variable, block, value in node.bindings
        }
        substitution = self.calculus.substitution(values)
        tensor, ledger = self._apart(node.operand, blocks)
        self.region.carry(self.region.of_operand(node, ledger), substitution)
        self.region.carry(self.region.of_support(node.operand, substitution), substitution)
        return substitution(tensor)


def _within(picks: tuple[Pick, ...], blocks: Blocks) -> Blocks | None:
    """The blocks of a part of an `Assemble`, if the part covers these blocks of the whole."""
    pairs = list(zip(picks, blocks, strict=True))
    if all(block in pick if isinstance(pick, tuple) else block is pick for pick, block in pairs):
        return tuple(block for pick, block in pairs if isinstance(pick, tuple))
    return None


def _chain(matrix: Expr) -> tuple[list[Expr], list[tuple[Expr, bool]]] | None:
    """A product of scalars and of square matrices, each with whether it is transposed, from left to right."""
    if not isinstance(matrix, ex.Contract) or not matrix.shape[0]:
        return None
    pending = [pair for pair in zip(matrix.factors, matrix.labels, strict=True) if pair[1]]
    if any(factor.shape != matrix.shape for factor, _ in pending):
        return None
    factors, label = [], matrix.output[0]
    while label != matrix.output[1]:
        factor, labels = pending.pop(next(at for at, (_, labels) in enumerate(pending) if label in labels))
        factors.append((factor, labels[1] == label))
        label = labels[0] if labels[1] == label else labels[1]
    # A multiple of one plain matrix is taken apart as well by its normal form.
    if pending or (len(factors) == 1 and not isinstance(factors[0][0], ex.Contract | ex.Inverse)):
        return None
    return ([factor for factor in matrix.factors if not factor.shape], factors)
