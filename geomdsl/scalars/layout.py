"""The order of factors and terms on the page, and the length of a written form."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from itertools import combinations

from geomdsl.core.expr import Call, Contract, Expr, Number, Power, Sum, Variable
from geomdsl.scalars.generator import Generator
from geomdsl.scalars.scalar import Scalar


def _is_negative(expr: Expr) -> bool:
    lead = expr.factors[0] if isinstance(expr, Contract) and expr.factors else expr
    return isinstance(lead, Number) and lead.value < 0


def product(content: Fraction, factors: Iterable[Expr]) -> Expr:
    flat: list[Expr] = []
    for expr in factors:
        for part in expr.children if is_product(expr) else (expr,):
            if isinstance(part, Number):
                content *= part.value
            else:
                flat.append(part)
    if content != 1 or not flat:
        flat.insert(0, Number(content))
    return Contract(tuple(flat), ((),) * len(flat), ()) if len(flat) > 1 else flat[0]


def is_product(expr: Expr) -> bool:
    return isinstance(expr, Contract) and not any(expr.labels)


def total(parts: Iterable[Expr]) -> Expr:
    """A flat sum that starts with a positive term if it has one."""
    flat = [term for part in parts for term in (part.terms if isinstance(part, Sum) else (part,))]
    flat.sort(key=lambda term: isinstance(term, Number))
    flat.insert(0, flat.pop(next((k for k, term in enumerate(flat) if not _is_negative(term)), 0)))
    return Sum(tuple(flat)) if len(flat) > 1 else flat[0]


def is_plain(generator: Generator) -> bool:
    return generator.kind == "pi" or (generator.kind == "symbol" and not isinstance(generator.key, Call))


def is_lgamma(log: Generator) -> bool:
    inner = log.arguments[0].generator
    return inner is not None and inner.kind == "Gamma"


def place(base: Scalar) -> tuple[int, ...]:
    """Numbers and π, then symbols, then sums of them, then functions."""
    kinds = [0 if not g.leaves else 1 if is_plain(g) else 3 for g in base.generators]
    constant = all(isinstance(g.key, Variable) and g.key.kind == "constant" for g in base.generators)
    return max(kinds, default=-1) + (base.size > 1), base.size - constant, base.support ^ _swapped(base)


def _swapped(base: Scalar) -> int:
    """The bits that put a sine before its cosine."""
    generator = base.generator
    shift = {"cos": 0, "sin": 1}.get(generator.kind) if generator else None
    return 0 if shift is None else base.support * 3 >> shift


def join_conjugates(exponents: dict[Scalar, int]) -> None:
    """(a − b)(a + b) as a² − b²."""
    for first, second in combinations([base for base in exponents if base.size == 2], 2):
        algebraic = (first.support | second.support) & first.field.ring.algebraic
        if algebraic or exponents.get(first, 0) != exponents.get(second):
            continue
        if (square := first * second).size == 2 and square not in exponents and first in exponents:
            exponents[square] = exponents.pop(first)
            del exponents[second]


class Costs:
    """Roughly the number of marks in an expression."""

    def __init__(self) -> None:
        self._costs: dict[Expr, float] = {}

    def __call__(self, expr: Expr) -> float:
        if expr not in self._costs:
            if isinstance(expr, Number):
                cost = 0.3 if expr.value == -1 else 0.6 + 0.4 * (expr.value.denominator > 1)
            elif isinstance(expr, Sum | Power | Call) or is_product(expr):
                own = (
                    1 if isinstance(expr, Call) else 0.3 * len(expr.children) if isinstance(expr, Sum) else 0
                )
                cost = own + sum(map(self, expr.children))
            else:
                cost = 1
            self._costs[expr] = cost
        return self._costs[expr]
