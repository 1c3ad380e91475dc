"""Elaborated expressions with their free indices, and Einstein's rules for combining them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from geomdsl.core import build
from geomdsl.core.algebra import Index
from geomdsl.core.expr import Expr, Pick, Range, range_of
from geomdsl.errors import ScriptError, Span

if TYPE_CHECKING:
    from geomdsl.elaborate.geometry import Chart


class Written(NamedTuple):
    """One index as typed. `pick` is a letter's range, or the block that a coordinate's name picks."""

    name: str
    upper: bool
    pick: Pick
    span: Span

    @property
    def range(self) -> Range:
        return range_of(self.pick)


class Value(NamedTuple):
    """`upper` is the position of each slot. `letters` names them all, or none if the value is whole.

    `kind` is tensor, metric, connection, array (components with no position yet), variable (what
    `at` may replace), point or inverted block. A whole value's components are taken in `chart`.

    The rest serves only to refuse text that could be read two ways: the letters `summed` inside,
    whether a component is `picked` anywhere inside, the `doubtful` picks, whose names are index
    letters too, and whether the value is just a `component` of one tensor.
    """

    expr: Expr
    upper: tuple[bool, ...] = ()
    letters: tuple[str, ...] = ()
    kind: str = "tensor"
    chart: Chart | None = None
    summed: frozenset[str] = frozenset()
    picked: bool = False
    doubtful: tuple[Index, ...] = ()
    component: bool = False

    @property
    def whole(self) -> bool:
        """Whether it has slots that no index fills."""
        return bool(self.upper) and not self.letters

    @property
    def indices(self) -> tuple[Index, ...]:
        return tuple(map(Index, self.letters, self.upper))

    def derived(self, expr: Expr) -> Value:
        """Another expression with the same slots."""
        return self._replace(expr=expr, kind="array" if self.kind == "array" else "tensor", component=False)


def spell(indices: Sequence[Index]) -> str:
    return " ".join(("^" if index.upper else "_") + index.letter for index in indices) or "none"


def _slots(value: Value) -> str:
    return f"{len(value.upper)} unfilled slot{'s' * (len(value.upper) > 1)}"


def scalar(value: Value, span: Span, role: str) -> Expr:
    """The expression of a value that must have no slots, such as `role` = "the base of a power"."""
    if value.letters:
        letters = ", ".join(value.letters)
        hint = "sum over it first, or pick a component by a coordinate's name"
        raise ScriptError(f"{role} has the free index {letters}", span, [hint])
    if value.upper:
        raise ScriptError(f"{role} must be a scalar, but `{span.text}` has {_slots(value)}", span)
    return value.expr


def indexed(value: Value, span: Span) -> Value:
    if value.whole:
        raise ScriptError(f"`{span.text}` has {_slots(value)}", span, ["give it indices"])
    return value


def product(factors: Sequence[tuple[Value, Span]]) -> Value:
    """Multiplies, and sums each letter that stands once up and once down."""
    free: dict[str, bool] = {}
    summed: set[str] = set()
    doubtful: tuple[Index, ...] = ()
    picked = False
    if any(value.whole for value, _ in factors):
        return _scaled(factors)
    for value, span in factors:
        picked, doubtful = picked or value.picked, doubtful + value.doubtful
        for letter, upper in zip(value.letters, value.upper, strict=True):
            if letter in summed:
                raise ScriptError(f"the index {letter} is used three times", span, ["rename one pair"])
            if free.get(letter) == upper:
                message = f"the index {letter} stands twice {'up' if upper else 'down'}"
                raise ScriptError(message, span, ["a summed letter stands once up and once down"])
            if letter in free:
                del free[letter]
                summed.add(letter)
            else:
                free[letter] = upper
    for value, span in factors:
        summed |= value.summed
        for letter in value.summed.intersection(free):
            raise ScriptError(f"the index {letter} is both summed and free", span, ["rename the summed pair"])
    expr = build.contract([(value.expr, value.letters) for value, _ in factors], list(free))
    return Value(
        expr, tuple(free.values()), tuple(free), summed=frozenset(summed), picked=picked, doubtful=doubtful
    )


def check_picks(value: Value, span: Span) -> None:
    """Refuses a coordinate's name that stands as a summed letter of that name would."""
    for name in {pick.letter for pick in value.doubtful}:
        if sorted(pick.upper for pick in value.doubtful if pick.letter == name) == [False, True]:
            hints = [
                "to sum, use a letter that is not a coordinate",
                "to multiply the two components, name one of them with `let`",
            ]
            message = f"`{name}` is ambiguous here: it is a coordinate, but stands as a summed index would"
            raise ScriptError(message, span, hints)


def _scaled(factors: Sequence[tuple[Value, Span]]) -> Value:
    """A whole tensor times scalars."""
    slotted = [(value, span) for value, span in factors if value.upper]
    if len(slotted) > 1:
        for value, span in slotted:
            indexed(value, span)
    return slotted[0][0].derived(build.multiply(*(value.expr for value, _ in factors)))


def align(value: Value, like: Value, span: Span, against: str) -> Expr:
    """The expression of `value` with its slots in the order of `like`'s. `0` fits any."""
    if value.expr is build.ZERO:
        return build.zero(like.expr.shape)
    if value.whole or like.whole:
        positions = value.upper == like.upper or "array" in (value.kind, like.kind)
        if value.letters or like.letters or not positions or value.expr.shape != like.expr.shape:
            message = f"the slots of `{span.text}` differ from those of {against}"
            raise ScriptError(message, span, ["write the indices on both"])
        return value.expr
    if (value.letters, value.upper) == (like.letters, like.upper):
        return value.expr
    if set(value.indices) != set(like.indices):
        odd = ", ".join(sorted({index.letter for index in set(value.indices) ^ set(like.indices)}))
        both = f"{spell(value.indices)} here, {spell(like.indices)} in {against}"
        raise ScriptError(f"the free indices differ in {odd}: {both}", span)
    return build.transpose(value.expr, [value.letters.index(letter) for letter in like.letters])


def leader(values: Sequence[Value]) -> Value:
    """The value whose indices the others must share."""
    return min(values, key=lambda value: (value.expr is build.ZERO, value.kind == "array"))


def total(terms: Sequence[tuple[Value, Span]]) -> Value:
    values = [value for value, _ in terms]
    first = leader(values)
    expr = build.add(*(align(value, first, span, "the first term") for value, span in terms))
    if first.whole and any(v.whole and v.chart is not first.chart for v in values):
        raise ScriptError("these terms are in different charts", terms[0][1].to(terms[-1][1]))
    summed = frozenset().union(*(value.summed for value in values))
    # A letter that is free in the sum would stand once in every term.
    others = [value for value in values if value.expr is not build.ZERO]
    doubtful = tuple(pick for pick in first.doubtful if all(pick in other.doubtful for other in others))
    return first.derived(expr)._replace(
        summed=summed, picked=any(v.picked for v in values), doubtful=doubtful
    )
