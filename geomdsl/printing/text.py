"""Scalar expressions as .geo text that reads back.

A `Piece` is text that knows how tightly it binds. The functions that join pieces put in the
brackets and the `*` without which the language would refuse the text or read it otherwise.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

from geomdsl.core import build
from geomdsl.core.algebra import Notation, Unsupported
from geomdsl.core.expr import (
    Block,
    Call,
    Contract,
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
)
from geomdsl.core.functions import FUNCTIONS

# Python is slow to write a number of many more bits than this, and soon refuses.
_SHORT_NUMBER = 2000
# Text writes out what an expression shares, so it can be exponentially longer.
_MOST_CHARACTERS = 50_000_000


class Level(IntEnum):
    """How tightly a piece binds. `FACTOR` is a power, a derivative or a name with indices."""

    SUM = 0
    QUOTIENT = 1
    PRODUCT = 2
    FACTOR = 3
    ATOM = 4


class Piece(NamedTuple):
    """`body`, or minus it. `callable` says that a bracket after it might be read as its arguments."""

    body: str
    level: Level = Level.ATOM
    negative: bool = False
    callable: bool = False

    @property
    def text(self) -> str:
        if not self.negative:
            return self.body
        return f"-({self.body})" if self.level is Level.SUM else f"-{self.body}"

    def at_least(self, level: Level) -> Piece:
        return self if self.level >= level and not self.negative else Piece(f"({self.text})")


def name(text: str, field: bool = False) -> Piece:
    return Piece(text, callable=field or text in FUNCTIONS or text in ("gamma", "sqrt"))


def indexed(text: str) -> Piece:
    """A name with its indices, such as `g_{ij}`."""
    return Piece(text, Level.FACTOR, callable=True)


def number(value: int | Fraction) -> Piece:
    level = Level.ATOM if value.denominator == 1 else Level.QUOTIENT
    top, bottom = abs(value.numerator), value.denominator
    if max(top, bottom).bit_length() <= _SHORT_NUMBER:
        return Piece(str(abs(value)), level, value < 0)
    from flint import fmpq

    return Piece(str(fmpq(top, bottom)), level, value < 0)


def call(function: str, *arguments: Piece) -> Piece:
    return Piece(f"{function}({', '.join(argument.text for argument in arguments)})")


def prefixed(operator: str, operand: Piece) -> Piece:
    """A derivative, such as `∂_i`, of the operand."""
    operand = operand.at_least(Level.FACTOR)
    return Piece(f"{operator} {operand.body}", Level.FACTOR, callable=operand.callable)


def power(base: Piece, exponent: Piece | int | Fraction) -> Piece:
    if not isinstance(exponent, Piece):
        if exponent == 1:
            return base
        if exponent == Fraction(1, 2):
            return call("sqrt", base)
        exponent = number(exponent)
    # Any exponent but one number or one letter goes in brackets, where it cannot be taken for indices.
    plain = exponent.text.isdecimal() or len(exponent.text) == 1
    raised = exponent.text if plain else f"({exponent.text})"
    text = f"{base.at_least(Level.ATOM).body}^{raised}"
    return Piece(text, Level.FACTOR, callable=plain and not raised.isdecimal())


def _juxtapose(factors: Sequence[Piece]) -> Piece:
    if len(factors) == 1:
        return factors[0]
    factors = [factor.at_least(Level.PRODUCT) for factor in factors]
    words = [factors[0].body]
    for before, factor in zip(factors, factors[1:], strict=False):
        if factor.body[0].isdecimal() or (before.callable and factor.body[0] == "("):
            words.append("*")
        words.append(factor.body)
    return Piece(" ".join(words), Level.PRODUCT, callable=factors[-1].callable)


def product(coefficient: int | Fraction, above: Iterable[Piece], below: Iterable[Piece] = ()) -> Piece:
    """`coefficient` times the factors `above`, over the factors `below`."""
    sides: tuple[list[Piece], list[Piece]] = ([], [])
    negative = coefficient < 0
    for side, part, factors in zip(
        sides, (coefficient.numerator, coefficient.denominator), (above, below), strict=True
    ):
        if abs(part) != 1:
            side.append(number(abs(part)))
        for factor in factors:
            negative ^= factor.negative
            side.append(factor._replace(negative=False) if factor.negative else factor)
    top = _juxtapose(sides[0] or [number(1)])
    if not sides[1]:
        return top._replace(negative=True) if negative else top
    bottom = _juxtapose(sides[1])
    bottom = bottom.at_least(Level.ATOM if bottom.body.startswith("∂") else Level.FACTOR)
    return Piece(f"{top.at_least(Level.PRODUCT).body}/{bottom.body}", Level.QUOTIENT, negative)


def total(terms: Iterable[Piece]) -> Piece:
    """The sum, which starts with its first positive term if it has one."""
    terms = list(terms)
    if len(terms) < 2:
        return terms[0] if terms else number(0)
    first = terms.pop(next((k for k, term in enumerate(terms) if not term.negative), 0))
    words = [first.text]
    for term in terms:
        text = term.text
        words.append(f"- {text[1:]}" if text.startswith("-") else f"+ {text}")
    return Piece(" ".join(words), Level.SUM)


def slots(letters: Sequence[str], upper: Sequence[bool]) -> str:
    """Indices in their declared positions: the lower ones in order, then the upper ones."""
    text = ""
    for mark, position in (("_", False), ("^", True)):
        group = [letter for letter, up in zip(letters, upper, strict=True) if up == position]
        if len(group) == 1 and len(group[0]) == 1:
            text += mark + group[0]
        elif group:
            text += mark + "{" + ("" if all(len(letter) == 1 for letter in group) else " ").join(group) + "}"
    return text


class Printer:
    """Prints under one notation. `pieces` gives the text of any nodes that the caller prints itself."""

    def __init__(self, notation: Notation, pieces: Mapping[Expr, Piece] | None = None) -> None:
        self._notation = notation
        self._pieces = dict(pieces or {})
        self._named = {*self._pieces, *notation.names, *notation.definitions}
        self._written = 0

    def piece(self, expr: Expr) -> Piece:
        if expr not in self._pieces:
            known = self._notation.names.get(expr) or self._notation.definitions.get(expr)
            plain = isinstance(expr, Variable | Pi) or (
                isinstance(expr, Take) and isinstance(expr.operand, Variable)
            )
            self._pieces[expr] = name(known, not plain) if known else self._print(expr)
            self._written += len(self._pieces[expr].body)
            if self._written > _MOST_CHARACTERS:
                raise Unsupported(
                    f"a formula and its parts grow past the limit of {_MOST_CHARACTERS:,} characters"
                )
        return self._pieces[expr]

    def _print(self, expr: Expr) -> Piece:
        match expr:
            case _ if expr.shape:
                pass
            case Number(value):
                return number(value)
            case Pi():
                return Piece("acos(-1)")
            case Variable() | Field():
                return name(self._name(expr), isinstance(expr, Field))
            case Sum(terms):
                return total(map(self.piece, terms))
            case Contract(factors, labels) if not any(labels):
                return self._product(factors)
            case Contract((Take(Inverse(Derivative(chart)), (Block() as block, _)), Derivative(operand))):
                return prefixed(self._chart_derivative(chart, block), self.piece(operand))
            case Determinant(matrix):
                return call("det", self._matrix(matrix))
            case Power():
                return self._product([expr])
            case Call(function, arguments):
                return call(function, *map(self.piece, arguments))
            case Take(operand, picks):
                return self._component(operand, [pick for pick in picks if isinstance(pick, Block)])
            case Derivative(operand, variable):
                return prefixed("∂" + slots([self.piece(variable).text], [False]), self.piece(operand))
            case Expectation(operand):
                return Piece(f"E[{self.piece(operand).text}]")
            case LogMass():
                return name("log_mass", True)
            case Mean(operand, over):
                inner = self.piece(operand)
                for random in over:
                    inner = call("mean", inner, name(self._name(random)))
                return inner
            case Substitute(operand, bindings):
                values = ", ".join(
                    f"{self.piece(variable if block is None else Take(variable, (block,))).text}"
                    f" = {self.piece(value).text}"
                    for variable, block, value in bindings
                )
                return Piece(f"({self.piece(operand).text} at {values})")
        raise Unsupported(f"cannot print a {type(expr).__name__} as a scalar")

    def _name(self, leaf: Variable | Field) -> str:
        names = self._notation.names
        if leaf not in names and leaf.name in (*names.values(), *self._notation.definitions.values()):
            raise Unsupported(
                f"the result holds a parent's {leaf.name}, which another {leaf.name} shadows here"
            )
        return names.get(leaf, leaf.name)

    def _chart_derivative(self, chart: Expr, block: Block) -> str:
        """The derivative by η_α has an upper index; that by ξ^α or by a single coordinate has a lower one."""
        coordinate = self._notation.names.get(build.take(chart, [block]))
        if coordinate is None or chart not in self._notation.charts:
            raise Unsupported("cannot print a derivative in a chart that has no name here")
        letter = self._coordinate(block)
        lower, upper = (coordinate.endswith((mark + letter, f"{mark}{{{letter}}}")) for mark in "_^")
        return f"∂[{self._notation.charts[chart]}]" + slots(
            [letter if lower or upper else coordinate], [lower]
        )

    def _matrix(self, matrix: Expr) -> Piece:
        """A named matrix, or a square block of one."""
        whole = matrix.operand if isinstance(matrix, Take) else matrix
        letters = self._notation.letters.get(matrix.shape[0], ())[:2]
        if whole is matrix and whole in self._notation.names:
            return name(self._notation.names[whole], True)
        if whole in self._notation.names and len(letters) == 2 and len(whole.shape) == 2:
            return indexed(self._notation.names[whole] + slots(letters, self._notation.positions[whole]))
        raise Unsupported("cannot print the determinant of a matrix that has no name")

    def _product(self, factors: Iterable[Expr]) -> Piece:
        coefficient, above, below = Fraction(1), list[Piece](), list[Piece]()
        pending = list(factors)[::-1]
        while pending:
            factor = pending.pop()
            named = factor in self._named
            if isinstance(factor, Number):
                coefficient *= factor.value
            elif isinstance(factor, Contract) and not any(factor.labels) and not named:
                pending.extend(reversed(factor.factors))
            elif not isinstance(factor, Power) or named:
                above.append(self.piece(factor))
            elif not isinstance(factor.exponent, Number):
                above.append(power(self.piece(factor.base), self.piece(factor.exponent)))
            else:
                value = factor.exponent.value
                (below if value < 0 else above).append(power(self.piece(factor.base), abs(value)))
        return product(coefficient, above, below)

    def _coordinate(self, block: Block) -> str:
        for expr, text in self._notation.names.items():
            match expr:
                case Take(Variable(kind="coordinates"), picks) if picks == (block,):
                    return text
        return block.name

    def _component(self, array: Expr, blocks: list[Block]) -> Piece:
        """One entry of an array, by the names of the coordinates."""
        letters = [self._coordinate(block) for block in blocks]
        match array:
            case Variable(kind="coordinates"):
                return name(letters[0])
            case Variable():
                return indexed(
                    self._name(array) + slots(letters, self._notation.positions.get(array, (True,)))
                )
            case Field():
                return indexed(self._name(array) + slots(letters, array.upper))
            case Derivative(operand, variable, range_) if range_ is not None:
                mark = "∂" if variable.kind == "coordinates" else f"∂[{self._name(variable)}]"
                return prefixed(
                    mark + slots(letters[:1], [False]), self.piece(build.take(operand, blocks[1:]))
                )
            case Inverse(metric) if self._notation.positions.get(metric) == (False, False):
                return indexed(self._notation.names[metric] + slots(letters, (True, True)))
            case _ if array in self._notation.names and array in self._notation.positions:
                return indexed(self._notation.names[array] + slots(letters, self._notation.positions[array]))
        raise Unsupported(f"cannot print an entry of a {type(array).__name__}")


def to_text(expr: Expr, notation: Notation) -> str:
    return Printer(notation).piece(expr).text
