"""The variables of the polynomial ring, each of which stands for a function."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from flint import arb

from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Expr, Take, Variable
from geomdsl.scalars.conditions import ANY, NONNEGATIVE, POSITIVE, Condition, Signs

if TYPE_CHECKING:
    from geomdsl.scalars.scalar import Scalar


class Opaque:
    """What a client knows about a generator of its own.

    `free` says that at one point it can take any value in `signs`, whatever the other leaves are.
    `depends` has the symbols of which it is a function.
    """

    signs: Signs = ANY
    free: bool = False
    smooth: bool = True
    depends: frozenset[Scalar] = frozenset()

    def derivative(self, symbol: Scalar) -> Scalar:
        raise Unsupported("a derivative is not known")

    def substitute(self, values: Mapping[Scalar, Scalar]) -> Scalar:
        raise Unsupported("a function cannot be taken at another point")

    def kinks(self) -> Iterable[Scalar]:
        """Scalars at whose zeros it may have no derivative."""
        return ()

    def ball(self, point: Mapping[Scalar, arb]) -> arb:
        raise Unsupported("an arbitrary function has no numerical value")

    def expr(self) -> Expr:
        raise Unsupported("a function has no written form")


class Limit(NamedTuple):
    """A generator is above `value` (`lower`) or below it, by the assumptions in `names`."""

    value: Scalar
    lower: bool
    strict: bool
    names: frozenset[str] = frozenset()


class Generator:
    """A leaf (a symbol or an opaque), or a function of scalars in earlier generators.

    An algebraic one has the relation `value`^`order` = `power`. A `root` is
    |argument|^(1/`degree`), a `log` is of |argument|, a `sign` is 1 where its argument is zero,
    and the `parity` of b and n is (−1)^n where b < 0 and otherwise 1.
    A `singular` one may have a pole where a scalar that contains it has none, as Γ(k) has in
    Γ(k + 1) = k Γ(k). `limits` is the declared range of a leaf.
    """

    value: Scalar
    leaves: frozenset[Scalar]

    def __init__(self, index: int, kind: str, arguments: tuple[Scalar, ...], key: Hashable) -> None:
        self.index = index
        self.kind = kind
        self.arguments = arguments
        self.key = key
        self.degree = 1
        self.order = 0
        self.power: Scalar | None = None
        self.hooks: Opaque | None = None
        self.integer = False
        self.singular = False
        self.limits: list[Limit] = []

    @property
    def is_leaf(self) -> bool:
        return self.kind in ("symbol", "opaque")

    @property
    def is_dummy(self) -> bool:
        """A variable of integration, whose range is no part of a claim's domain."""
        return isinstance(self.key, Variable) and self.key.kind == "observation"

    @property
    def declared(self) -> list[Condition]:
        return [
            Condition(self.value - edge if lower else edge - self.value, POSITIVE if strict else NONNEGATIVE)
            for edge, lower, strict, _ in self.limits
        ]

    def __hash__(self) -> int:
        return self.index

    def __repr__(self) -> str:
        if isinstance(self.key, Take):
            return " ".join(map(repr, self.key.picks))
        if self.is_leaf:
            return repr(self.key)
        return f"{self.kind}{self.degree if self.kind == 'root' else ''}{list(self.arguments) or ''}"


def under(*values: Scalar) -> list[Generator]:
    """The generators of the values and of their arguments at any depth, oldest first."""
    found: set[Generator] = set()
    stack = list(values)
    while stack:
        for generator in stack.pop().generators:
            if generator not in found:
                found.add(generator)
                stack.extend(generator.arguments)
    return sorted(found, key=lambda generator: generator.index)


def with_relations(generators: Iterable[Generator]) -> list[Generator]:
    """The generators and those in their relations at any depth, oldest first."""
    found = set(generators)
    inner = {part for generator in found if generator.power for part in generator.power.generators}
    return (
        sorted(found, key=lambda generator: generator.index)
        if inner <= found
        else with_relations(found | inner)
    )
