"""The pass that removes a `Variation`: linearise in the jets of the field, then integrate by parts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import reduce

from geomdsl.core.algebra import Unsupported
from geomdsl.core.build import MINUS_ONE, ONE, add, call, contract, multiply, number, power, transpose, zero
from geomdsl.core.creases import averaged, creases
from geomdsl.core.expr import (
    Assemble,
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
    Mean,
    Number,
    Power,
    Shape,
    Substitute,
    Sum,
    Take,
    Variable,
    Variation,
    walk,
)
from geomdsl.core.functions import definition, partial
from geomdsl.core.linear import keeping, linear_map
from geomdsl.core.series import Predicate, expand_coefficient

# When f changes by h, a node changes by Σ C^(a…b) ∂_a … ∂_b h. This maps the ranges of a … b to C,
# whose slots are those of the node and then a … b.
Linear = dict[Shape, Expr]


def expand_variation(node: Variation, is_zero: Predicate) -> Expr:
    """Σ (−1)^k ∂_a … ∂_b C^(a…b), the Euler–Lagrange expression of the operand."""
    field = node.function
    coordinates = field.chart
    if (
        not isinstance(coordinates, Variable)
        or field.depends != coordinates.shape[0]
        or field.observations
        or field.shape
    ):
        raise Unsupported(
            f"a variation needs `{field.name}` to be any scalar function of all the coordinates"
        )

    def divergence(expr: Expr, _: object) -> Expr:
        slots = range(len(expr.shape))
        return contract([(Derivative(expr, coordinates, expr.shape[-1]), [slots[-1], *slots])], slots[:-1])

    change = _Linearisation(field, is_zero).of(node.operand)
    terms = [multiply(number((-1) ** len(jet)), reduce(divergence, jet, c)) for jet, c in change.items()]
    return keeping(add(zero(node.shape), *terms), [node.operand])


def _collected(terms: Iterable[tuple[Shape, Expr]]) -> Linear:
    groups: dict[Shape, list[Expr]] = {}
    for jet, coefficient in terms:
        groups.setdefault(jet, []).append(coefficient)
    return {jet: add(*group) for jet, group in groups.items()}


class _Linearisation:
    def __init__(self, field: Field, is_zero: Predicate) -> None:
        self._field = field
        self._is_zero = is_zero
        self._changes: dict[Expr, Linear] = {field: {(): ONE}}
        self._depends: dict[Expr, bool] = {field: True}

    def of(self, node: Expr) -> Linear:
        if node not in self._changes:
            self._changes[node] = _collected(self._terms(node)) if self._has_field(node) else {}
        return self._changes[node]

    def _has_field(self, node: Expr) -> bool:
        if node not in self._depends:
            inside = self._field in walk(node) if isinstance(node, Field) else False
            self._depends[node] = inside or any(map(self._has_field, node.children))
        return self._depends[node]

    def _mapped(self, operand: Expr, linear: Callable[[Expr], Expr]) -> list[tuple[Shape, Expr]]:
        return [(jet, linear(coefficient)) for jet, coefficient in self.of(operand).items()]

    def _times(self, factor: Expr, operand: Expr) -> list[tuple[Shape, Expr]]:
        return self._mapped(operand, lambda coefficient: multiply(factor, coefficient))

    def _terms(self, node: Expr) -> Iterable[tuple[Shape, Expr]]:
        match node:
            case Sum(terms):
                return [term for child in terms for term in self.of(child).items()]
            case Contract(factors):
                return [term for n in range(len(factors)) for term in self._in_factor(node, n)]
            case Assemble(ranges, parts):
                return [
                    (jet, Assemble((*ranges, *jet), (((*picks, *jet), coefficient),)))
                    for picks, part in parts
                    for jet, coefficient in self.of(part).items()
                ]
            case Derivative(operand, variable) if variable is self._field.chart:
                return [
                    *self._mapped(operand, lambda c: linear_map(node, c)),
                    *self._one_more_derivative(node),
                ]
            case Expectation() | Mean() if self._moves_a_kink(node):
                raise Unsupported(f"`{self._field.name}` may move a kink inside a mean")
            case Take() | Derivative() | Expectation() | Mean() if self._only_in_operand(node):
                return self._mapped(node.operand, lambda c: linear_map(node, c))
            case Substitute(operand, bindings) if self._only_in_operand(node) and all(
                binding.variable is not self._field.chart for binding in bindings
            ):
                return self._mapped(operand, lambda c: Substitute(c, bindings))
            case Power(base, exponent):
                if isinstance(exponent, Number) and not exponent.value:
                    return []
                by_base = multiply(exponent, power(base, add(exponent, MINUS_ONE)))
                return [
                    *self._times(by_base, base),
                    *self._times(multiply(node, call("log", base)), exponent),
                ]
            case Call(_, arguments):
                if (defined := definition(node)) is not None:
                    return self.of(defined).items()
                varying = [(n, a) for n, a in enumerate(arguments) if self._has_field(a)]
                return [term for n, a in varying for term in self._times(partial(node, n), a)]
            case Inverse(matrix):
                pairs = [(MINUS_ONE, ""), (node, "ij"), (matrix, "jk"), (node, "kl")]
                return self._in_product(pairs, 2, "il")
            case Determinant(matrix):
                return self._in_product([(node, ""), (Inverse(matrix), "ij"), (matrix, "ji")], 2, "")
            case Coefficient():
                return self.of(self._expanded(node)).items()
            case Variation():
                return self.of(expand_variation(node, self._is_zero)).items()
        name = self._field.name
        raise Unsupported(f"a variation needs `{name}` at the current point, and outside laws and charts")

    def _expanded(self, node: Coefficient) -> Expr:
        try:
            return expand_coefficient(node, self._is_zero)
        except Unsupported:
            # A pole may cancel in a part without the field. The caller can take that coefficient itself.
            return expand_coefficient(node, self._is_zero, lambda part: not self._has_field(part))

    def _moves_a_kink(self, node: Expectation | Mean) -> bool:
        parts = (part for inner in walk(node.operand) for part in creases(inner))
        return any(self._has_field(part) and not part.variables.isdisjoint(averaged(node)) for part in parts)

    def _only_in_operand(self, node: Expr) -> bool:
        return not any(map(self._has_field, node.children[1:]))

    def _in_factor(self, node: Contract, place: int) -> list[tuple[Shape, Expr]]:
        return self._in_product(list(zip(node.factors, node.labels, strict=True)), place, node.output)

    def _in_product(
        self, pairs: Sequence[tuple[Expr, Sequence[Hashable]]], place: int, output: Sequence[Hashable]
    ) -> list[tuple[Shape, Expr]]:
        """The change of a contraction that comes from its factor at `place`."""
        factor, labels = pairs[place]

        def replaced(coefficient: Expr) -> Expr:
            jet = [("jet", n) for n in range(len(coefficient.shape) - len(factor.shape))]
            new = (coefficient, [*labels, *jet])
            return contract([*pairs[:place], new, *pairs[place + 1 :]], [*output, *jet])

        return self._mapped(factor, replaced)

    def _one_more_derivative(self, node: Derivative) -> Iterable[tuple[Shape, Expr]]:
        """The terms C^(a…b) δ_c^d ∂_a … ∂_b ∂_d h of ∂_c (C^(a…b) ∂_a … ∂_b h)."""
        assert node.range is not None
        for jet, coefficient in self.of(node.operand).items():
            both = multiply(Delta(node.range), coefficient)
            yield (*jet, node.range), transpose(both, [0, *range(2, len(both.shape)), 1])
