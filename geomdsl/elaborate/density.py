"""`density` statements: the law that a scope ends with, and the names that come with it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from geomdsl.core import build
from geomdsl.core.expr import (
    Density,
    Expr,
    Field,
    Finite,
    Interval,
    Lattice,
    LogMass,
    Number,
    Sum,
    Support,
    Variable,
    support_parts,
    walk,
)
from geomdsl.elaborate import fields, values
from geomdsl.elaborate.expressions import evaluate
from geomdsl.elaborate.names import Entry, Place
from geomdsl.elaborate.potential import potential
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical


class Law(NamedTuple):
    """A `density` statement at its place."""

    node: tree.Density
    place: Place
    span: Span

    def kernel(self) -> Expr:
        return _scalar(self.node.kernel, self.place, "a density")

    def ends(self) -> Iterator[tuple[int, tree.Sum]]:
        """The lower (0) and upper (1) end of the first support, if that is an interval."""
        support = self.node.observations[0][1]
        return enumerate(support[:2]) if isinstance(support, tree.Ends) else iter(())

    def open_end(self, node: tree.Sum) -> Entry | None:
        """The entry of an end that is just an arbitrary name, and so is a child's to give."""
        entry = self.place.find(canonical(node.atom.text)) if isinstance(node.atom, tree.Name) else None
        return entry if entry and entry.arbitrary and entry.kind in ("scalar", "constant") else None


def _scalar(node: tree.Sum, place: Place, role: str) -> Expr:
    return values.scalar(evaluate(node, place), node.span, role)


def end_value(node: tree.Sum, side: int, place: Place) -> Expr | None:
    return None if fields.infinity(node) == 2 * side - 1 else _scalar(node, place, "an end of a support")


def _members(node: tree.Members, place: Place) -> Support:
    def member(item: tree.Sum) -> Expr:
        return _scalar(item, place, "a member of a support")

    listed = [item for item in node.items if item is not None]
    if len(listed) == len(node.items):
        members = tuple(map(member, listed))
        if len(set(members)) != len(members):
            raise ScriptError("a member of this set is listed twice", node.span)
        return Finite(members)
    gap = node.items.index(None)
    first, last = [member(item) for item in listed[:gap]], listed[gap:]
    steps = (value is build.add(first[0], build.number(k)) for k, value in enumerate(first))
    if not first or len(listed) + 1 != len(node.items) or len(last) > 1 or not all(steps):
        hints = ["write `{0, 1, ...}` or `{0, 1, ..., n}`"]
        raise ScriptError("a set with `...` counts upward in steps of 1", node.span, hints)
    upper = end_value(last[0], 1, place) if last else None
    if isinstance(first[0], Number) and first[0].value.denominator == 1 and upper is not None:
        for variable in upper.variables:
            variable.integer |= variable.kind == "constant"
    return Lattice(first[0], upper)


def elaborate(law: Law, observations: tuple[Variable, ...]) -> Density:
    supports: list[Support] = []
    for k, (name, node) in enumerate(law.node.observations):
        support: Support
        if isinstance(node, tree.Ends):
            support = Interval(end_value(node.lower, 0, law.place), end_value(node.upper, 1, law.place))
        else:
            support = _members(node, law.place)
        parts = support_parts(support)
        if any(not part.variables.isdisjoint(observations[k:]) for part in parts):
            raise ScriptError(
                f"the support of {name.text} may depend only on earlier observations", node.span
            )
        if not isinstance(support, Interval) and (moving := moving_names(support)):
            hint = "a coordinate varies smoothly; declare a `constant` for a count"
            raise ScriptError(f"a discrete support cannot move with {moving}", node.span, [hint])
        supports.append(support)
    density = Density(observations, tuple(supports), law.kernel(), law.node.relation == "=")
    if any(variable.kind in ("random", "point") for part in density.parts for variable in part.variables):
        raise ScriptError("a density cannot depend on a point or a random variable", law.span)
    if density.normalised and open_fields(density.kernel):
        message = "arbitrary functions of the observations do not have mass 1"
        raise ScriptError(message, law.span, ["write `density ∝ …`, which is normalised for you"])
    return density


def presumed_whole(density: Density) -> list[Variable]:
    """The constants that are taken to be whole though no count says so by itself, as j of {0, ..., 2j}."""
    ends = [support.upper for support in density.supports if isinstance(support, Lattice) and support.upper]
    constants = [{variable for variable in end.variables if variable.integer} for end in ends]
    evident: set[Variable] = set()
    for end, found in zip(ends, constants, strict=True):
        terms = end.terms if isinstance(end, Sum) else (end,)
        others = [term for term in terms if not _is_count(term, evident.union(density.observations))]
        if len(others) == 1 and _is_count(others[0], found):
            evident |= found
    return sorted(set().union(*constants) - evident, key=lambda variable: variable.name)


def _is_count(term: Expr, counts: set[Variable]) -> bool:
    whole = isinstance(term, Number) and term.value.denominator == 1
    return whole or term in counts or term in map(build.negate, counts)


def moving_names(support: Support) -> str:
    """The coordinates with which a support moves, for a message."""
    return ", ".join(sorted({b.name for part in support_parts(support) for b in fields.coordinates_in(part)}))


def open_fields(*exprs: Expr) -> set[Field]:
    """The arbitrary functions of the observations."""
    return {node for node in walk(*exprs) if isinstance(node, Field) and node.observations}


def implied_entries(density: Callable[[], Density]) -> dict[str, Entry]:
    """ℓ, ψ, `log_mass` and `E`. The value of the last is only its way to the density."""

    def entry(name: str, kind: str, make: Callable[[Density], Expr]) -> Entry:
        value = cache(lambda: Value(make(density())))
        return Entry(name, kind, compute=lambda _arguments, _chart: value())

    return {
        "ℓ": entry("ℓ", "scalar", build.log_density),
        "log_mass": entry("log_mass", "scalar", LogMass),
        "ψ": entry("ψ", "scalar", potential),  # where the two are one, the later name is printed
        "E": entry("E", "builtin", LogMass),
    }
