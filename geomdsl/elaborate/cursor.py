"""Walks a flat product, in which a name's tag and arguments are factors of their own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from geomdsl.elaborate.names import Place
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree

Factors = Sequence[tree.Factor]
Evaluate = Callable[[tree.Sum, Place], Value]
Bracket = TypeVar("Bracket", tree.Group, tree.Array, tree.Braces)


class Cursor:
    """`span` covers the atoms taken so far, `scripts` is what follows the last, and `end` is next."""

    def __init__(self, factors: Factors, start: int) -> None:
        self.factors = factors
        self.end = start + 1
        self.span = factors[start].atom.span
        self.scripts = factors[start].scripts

    def follows(self, bracket: type[Bracket]) -> Bracket | None:
        """The next factor's atom, if it is such a bracket and only space comes before it."""
        if self.scripts or self.end == len(self.factors):
            return None
        factor = self.factors[self.end]
        return factor.atom if isinstance(factor.atom, bracket) and not factor.joint else None

    def touches(self, bracket: type[Bracket]) -> Bracket | None:
        """The same, with no space before it."""
        atom = self.follows(bracket)
        if atom is None:
            return None
        gap = self.span.source.text[self.factors[self.end - 1].span.end : atom.span.start]
        return atom if gap in ("", "\\left") else None

    def take(self, bracket: type[Bracket]) -> Bracket:
        atom = self.follows(bracket)
        assert atom is not None
        self.span, self.scripts = self.span.to(atom.span), self.factors[self.end].scripts
        self.end += 1
        return atom

    def arguments(self) -> list[tree.Sum]:
        """Takes the round brackets of a call. In `f(a at P)` the one argument is `(a at P)`."""
        group = self.take(tree.Group)
        if group.at:
            only(sides(group.items), group.span)
            factor = tree.Factor("", False, group, (), group.span)
            return [tree.Sum((tree.Product(False, (factor,), group.span),), group.span)]
        return sides(group.items)


def sides(chains: Sequence[tree.Chain]) -> list[tree.Sum]:
    """The expressions in brackets, where no relation may stand."""
    for chain in chains:
        if chain.relations:
            raise ScriptError(f"`{chain.relations[0]}` cannot stand inside an expression", chain.span)
    return [chain.sides[0] for chain in chains]


def only(items: Sequence[tree.Sum], span: Span) -> tree.Sum:
    if len(items) != 1:
        hints = ["a comma separates arguments, and decimals are written with a point"] if items else []
        raise ScriptError("these brackets must hold one expression", span, hints)
    return items[0]
