"""Sets of signs, the conditions under which a scalar has a value, and the record of both."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from geomdsl.scalars.scalar import Scalar

# The signs that a value may take.
Signs = frozenset[int]
POSITIVE, NEGATIVE, ZERO = frozenset([1]), frozenset([-1]), frozenset([0])
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | ZERO, NEGATIVE | ZERO, POSITIVE | NEGATIVE
ANY = NONZERO | ZERO


@cache
def times(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a in left for b in right)


@cache
def plus(left: Signs, right: Signs) -> Signs:
    if -1 in times(left, right):
        return ANY
    return frozenset(a or b for a in left for b in right)


def raised(signs: Signs, exponent: int) -> Signs:
    return signs if exponent % 2 else frozenset(map(abs, signs))


class Condition(NamedTuple):
    """`value` is defined and has one of `signs`."""

    value: Scalar
    signs: Signs


class Ledger:
    """The conditions that a computation needed, and the names of the assumptions that it used."""

    __slots__ = ("assumptions", "conditions")

    def __init__(self) -> None:
        self.conditions: dict[Condition, None] = {}
        self.assumptions: dict[str, None] = {}

    def __bool__(self) -> bool:
        return bool(self.conditions or self.assumptions)

    def merge(self, other: Ledger) -> None:
        self.conditions.update(other.conditions)
        self.assumptions.update(other.assumptions)


class Record:
    """A context in which a fresh ledger is on top of the stack."""

    __slots__ = ("conditions", "propagate", "stack")

    def __init__(self, stack: list[Ledger], propagate: bool, conditions: bool) -> None:
        self.stack = stack
        self.propagate = propagate
        self.conditions = conditions

    def __enter__(self) -> Ledger:
        self.stack.append(Ledger())
        return self.stack[-1]

    def __exit__(self, *_: object) -> None:
        ledger = self.stack.pop()
        if self.propagate and self.conditions:
            self.stack[-1].merge(ledger)
        elif self.propagate:
            self.stack[-1].assumptions.update(ledger.assumptions)
