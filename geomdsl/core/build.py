"""Shorthands that build expressions. They fold numbers, and never drop a part that may be undefined."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from math import prod

from geomdsl.core.expr import (
    Assemble,
    Block,
    Call,
    Contract,
    Density,
    Expr,
    LogMass,
    Number,
    Pick,
    Power,
    Shape,
    Sum,
    Take,
)

# Larger products and powers of numbers are left to the algebras, which refuse those past their limits.
_FOLDED_BITS = 4096


@lru_cache(maxsize=1024)  # a Fraction is slow to make and to hash
def number(value: int | Fraction) -> Number:
    return Number(Fraction(value))


ZERO, ONE, MINUS_ONE, HALF = number(0), number(1), number(-1), number(Fraction(1, 2))


def _bits(constant: Number) -> int:
    return constant.value.numerator.bit_length() + constant.value.denominator.bit_length()


def zero(shape: Shape) -> Expr:
    return Assemble(shape, ()) if shape else ZERO


def is_literal_zero(expr: Expr) -> bool:
    return expr is ZERO or (isinstance(expr, Assemble) and not expr.parts)


def add(*terms: Expr) -> Expr:
    """The sum of at least one term."""
    constant = sum(term.value for term in terms if isinstance(term, Number))
    kept = [term for term in terms if not isinstance(term, Number) and not is_literal_zero(term)]
    if constant:
        kept.append(number(constant))
    if len(kept) > 1:
        return Sum(tuple(kept))
    return kept[0] if kept else zero(terms[0].shape)


def contract(factors: Iterable[tuple[Expr, Sequence[Hashable]]], output: Sequence[Hashable]) -> Expr:
    """Einstein summation with any labels, as in `contract([(a, "ij"), (b, "j")], "i")`."""
    pairs = list(factors)
    numbers = [factor for factor, _ in pairs if isinstance(factor, Number)]
    if not pairs or len(numbers) == 1 or 0 < sum(map(_bits, numbers)) <= _FOLDED_BITS:
        constant = numbers[0] if len(numbers) == 1 else number(prod(factor.value for factor in numbers))
        pairs = [pair for pair in pairs if not isinstance(pair[0], Number)]
        if constant is not ONE or not pairs:
            pairs.insert(0, (constant, ()))
    if len(pairs) == 1 and tuple(pairs[0][1]) == tuple(output):
        return pairs[0][0]
    codes: dict[Hashable, int] = {}
    labels = [tuple([codes.setdefault(label, len(codes)) for label in slots]) for _, slots in pairs]
    return Contract(
        tuple([factor for factor, _ in pairs]), tuple(labels), tuple(map(codes.__getitem__, output))
    )


def multiply(*factors: Expr) -> Expr:
    """The outer product: the slots of the factors, in order."""
    pairs = [(factor, [(n, k) for k in range(len(factor.shape))]) for n, factor in enumerate(factors)]
    return contract(pairs, [label for _, labels in pairs for label in labels])


def negate(expr: Expr) -> Expr:
    return multiply(MINUS_ONE, expr)


def subtract(left: Expr, right: Expr) -> Expr:
    return add(left, negate(right))


def power(base: Expr, exponent: Expr) -> Expr:
    if exponent is ONE:
        return base
    if isinstance(base, Number) and isinstance(exponent, Number) and exponent.value.denominator == 1:
        value, n = base.value, exponent.value.numerator
        if (value or n >= 0) and _bits(base) * abs(n) <= _FOLDED_BITS:
            return Number(value**n)
    return Power(base, exponent)


def divide(numerator: Expr, denominator: Expr) -> Expr:
    return multiply(numerator, power(denominator, MINUS_ONE))


def call(name: str, *arguments: Expr) -> Expr:
    return Call(name, arguments)


def transpose(expr: Expr, order: Sequence[int]) -> Expr:
    """Slot k of the result is slot `order[k]` of `expr`."""
    return contract([(expr, range(len(order)))], order)


def take(expr: Expr, picks: Iterable[Pick]) -> Expr:
    picks = tuple(picks)
    if picks == expr.shape:
        return expr
    if isinstance(expr, Take):
        inner = iter(picks)
        return take(expr.operand, (next(inner) if isinstance(pick, tuple) else pick for pick in expr.picks))
    return Take(expr, picks)


def block_pick(block: Block) -> Pick:
    """The pick of exactly one block, which leaves a slot only if the block needs one."""
    return block if block.single else (block,)


def log_density(density: Density) -> Expr:
    """ℓ"""
    return subtract(call("log", density.kernel), LogMass(density))
