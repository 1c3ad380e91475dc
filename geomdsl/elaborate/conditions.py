"""What a block's declarations oblige it to meet, its parents' conditions included."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from geomdsl.core import build
from geomdsl.core.algebra import Relation, Unsupported
from geomdsl.core.expr import Block, Derivative, Expr, Field, Interval, Variable, range_of, support_parts
from geomdsl.elaborate import density, fields
from geomdsl.elaborate.claims import Claims
from geomdsl.elaborate.declarations import Declared
from geomdsl.elaborate.density import Law
from geomdsl.elaborate.modules import HEADER
from geomdsl.elaborate.names import Place
from geomdsl.elaborate.scope import Override, Scope
from geomdsl.elaborate.values import Value
from geomdsl.errors import LimitError, ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical


class Holds(NamedTuple):
    """If the relation is refuted, `error` is reported."""

    name: str
    relation: Relation
    error: ScriptError


class Invertible(NamedTuple):
    matrix: Expr
    error: ScriptError


class IsDensity(NamedTuple):
    """`jumps`: like its parent's, it must be finite and positive at each end that moves."""

    span: Span
    jumps: bool


class Consistent(NamedTuple):
    """The assumption at `place` does not contradict what precedes it."""

    name: str
    place: Place
    span: Span


Condition = Holds | Invertible | IsDensity | Consistent


def of_statement(claims: Claims, position: int) -> Iterator[Condition]:
    """Elaborates one declaration of the block itself, which may raise `ScriptError`."""
    scope = claims.scope
    statement, span = scope.space.declarations.get(position), scope.space.line(position).span
    place = Place(scope.level, position)
    if isinstance(statement, tree.Claim) and statement.kind == "assume":
        if any(link.relation.operator == "∝" for link in claims.hypothesis(statement, place)):
            raise ScriptError(
                "`∝` cannot be assumed", span, ["declare the ratio as a `constant`, and use `=`"]
            )
        yield Consistent(statement.label.text, place._replace(position=position + 1), span)
    elif isinstance(statement, tree.Density):
        assert scope.density
    for declared in scope.own_declarations.get(position, ()):
        try:
            yield from _of_declaration(claims, declared)
        except Unsupported:
            continue  # it rests on a `solve` that found nothing, and each claim that uses it says so
    if position == _last_specialisation(scope):
        yield from _of_parents(claims)


def _of_declaration(claims: Claims, declared: Declared) -> Iterator[Condition]:
    entry = declared.entry
    if entry.kind == "solution":
        return
    if entry.parameters:
        _try_definition(declared)
        return
    if (matrix := claims.matrix(entry)) is not None and not entry.arbitrary:
        what = f"the Jacobian of {entry.name}" if entry.kind == "chart" else f"the metric {entry.name}"
        yield Invertible(matrix, ScriptError(f"{what} is singular everywhere", entry.span))
    if entry.kind == "chart":
        return
    value = entry.value()
    if not entry.arbitrary:
        head = next((head for head in declared.heads if head.item.symmetry), declared.heads[0])
        for bound in fields.bounds(head, value.expr, declared.place):
            error = ScriptError(f"`{entry.name}` leaves its range", head.span)
            yield Holds(f"range of {entry.name}", fields.bound_relation(bound), error)
        if symmetry := fields.symmetry_of(entry.kind, head, value.expr.shape, value.upper):
            word = head.item.symmetry or "symmetric"
            for relation in fields.symmetry_relations(value.expr, symmetry):
                yield Holds(
                    f"{entry.name} is {word}",
                    relation,
                    ScriptError(f"`{entry.name}` is not {word}", entry.span),
                )
    for override in claims.scope.overrides:
        if override.child is declared:
            yield from _of_override(override, claims.scope)


def _try_definition(declared: Declared) -> None:
    """Reports a mistake in a definition that no choice of arguments could put right."""
    names = [name.text for name in declared.heads[0].arguments or ()]
    try:
        declared.entry.value(tuple(Value(Variable(name, "constant"), kind="variable") for name in names))
    except LimitError:
        raise
    except ScriptError as error:
        assert error.span
        body = " ".join(head.item.value.span.text for head in declared.heads if head.item.value)
        word = rf"(?<![^\W_])(?:{'|'.join(map(re.escape, names))})(?![^\W_])"
        takes_tensor = re.search(rf"{word}\s*(?:[_^[]|[,)\]]\s*[_^])", body) or re.search(
            word, error.span.text
        )
        if not takes_tensor or (
            error.message.endswith("not declared") and not _is_letter(error.span, declared.place)
        ):
            raise


def _is_letter(span: Span, place: Place) -> bool:
    return all(place.letter(c) is not None or c == "_" for c in canonical(span.text))


def _of_override(override: Override, scope: Scope) -> Iterator[Condition]:
    entry = override.child.entry
    for what, relation in as_declared(override.original().expr, entry.value().expr, scope):
        if (what, entry.kind) != ("symmetry", "metric"):
            error = ScriptError(
                f"`{entry.name}` does not have the {what} that its parent declares", entry.span
            )
            yield Holds(f"{what} of {entry.name}", relation, error)


def as_declared(symbol: Expr, expr: Expr, scope: Scope) -> Iterator[tuple[str, Relation]]:
    """What `expr` must meet to stand for an arbitrary symbol: its range, symmetry and dependence."""
    assert isinstance(symbol, Field | Variable)
    for bound in symbol.bounds:
        yield "range", fields.bound_relation(bound._replace(target=expr))
    if isinstance(symbol, Field) and symbol.symmetry:
        for relation in fields.symmetry_relations(expr, symbol.symmetry):
            yield "symmetry", relation
    for slope in _excluded(symbol, expr, scope):
        yield "dependence", Relation(slope, "=", build.zero(slope.shape))


def _excluded(symbol: Field | Variable, expr: Expr, scope: Scope) -> Iterator[Expr]:
    """The derivatives of `expr` by what `symbol` does not depend on."""
    field = symbol if isinstance(symbol, Field) else None
    others = tuple(block for block in scope.geometry.blocks if not (field and block in field.depends))
    charts = (declared.entry.chart() for declared in scope.declared if declared.entry.chart)
    chart = (
        next((c for c in charts if c.functions is field.chart), None)
        if field and field.chart is not scope.coordinates
        else None
    )
    if others and scope.coordinates in expr.variables:
        yield scope.geometry.partial(expr, others, chart)
    for observation in scope.observations:
        if observation in expr.variables and not (field and observation in field.observations):
            yield Derivative(expr, observation, None)


def _last_specialisation(scope: Scope) -> int | None:
    """The position of the block's last statement that gives its density or specialises a parent.

    Where parents are joined, one may specialise the other.
    """
    places = [override.child.place for override in scope.overrides] + [law.place for law in scope.laws]
    places += [place for _, _, place in scope.ranges]
    joined = HEADER if len(scope.space.parents) > 1 else None
    return max((place.position for place in places if place.level is scope.level), default=joined)


def _of_parents(claims: Claims) -> Iterator[Condition]:
    scope = claims.scope
    last = _last_specialisation(scope)
    assert last is not None
    own_law = scope.laws[-1] if scope.laws and scope.laws[-1].place.level is scope.level else None
    span = own_law.span if own_law else scope.space.line(last).span
    yield from _of_ranges(scope)
    if scope.density:
        concrete = not density.open_fields(*scope.density.parts)
        met = [] if own_law else scope.laws[-1].place.level.ancestors
        for law in (law for law in reversed(scope.laws[:-1]) if law.place.level not in met):
            if not density.open_fields(law.kernel()):
                raise ScriptError(f"the density is already defined by {law.place.level.space.name}", span)
            yield from _of_support(scope, law, span)
        if concrete:
            yield IsDensity(span, jumps=len(scope.laws) > 1)
    for node, place in scope.hypotheses:
        if place.level is not scope.level and (node.kind == "require" or claims.is_discharged(node, place)):
            name, parent = node.label.text, place.level.space.name
            for link in claims.hypothesis(node, place):
                reason = _filled(node.otherwise, place) if node.otherwise else f"`{link.span.text}` fails"
                message = f"{scope.space.name} does not meet the condition `{name}` of {parent}: {reason}"
                yield Holds(name, link.relation, ScriptError(message, span))
    inherited = scope.end.metric()
    if (
        own_law
        and concrete
        and inherited
        and not inherited.arbitrary
        and inherited not in scope.level.metrics
    ):
        hints = ["each regular parameter must change the law in its own way, and the others move the support"]
        error = ScriptError(
            f"the metric {inherited.name} of this density is singular everywhere", span, hints
        )
        yield Invertible(inherited.value().expr, error)


def _of_ranges(scope: Scope) -> Iterator[Condition]:
    """Restated coordinates stay within the ranges of their parents'."""
    listing = scope.listings[-1] if scope.listings else None
    for head, target, place in scope.ranges if listing and listing.space is scope.space else ():
        for bound in fields.bounds(head, target, place) if place.level is not scope.level else ():
            assert listing
            name = _names(list(fields.coordinates_in(target)))
            message = (
                f"{name} must stay in the range `{head.item.chain.span.text}` of {place.level.space.name}"
            )
            error = ScriptError(message, listing.span, ["declare that range here too"])
            yield Holds(f"range of {name}", fields.bound_relation(bound), error)


def _of_support(scope: Scope, law: Law, span: Span) -> Iterator[Condition]:
    """The support is of the kind that an ancestor's density has."""
    assert scope.density
    first, *others = scope.density.supports
    hints = [_filled(law.node.otherwise, law.place)] if law.node.otherwise else []
    family = next(p for p in scope.space.parents if law.place.level.space in (p, *p.ancestors)).name
    stray = {
        block
        for support in others
        for part in support_parts(support)
        for block in fields.coordinates_in(part)
    }
    for side, node in law.ends():
        end, word = first[side] if isinstance(first, Interval) else None, ("lower", "upper")[side]
        entry = law.place.find(canonical(node.span.text))
        if entry in scope.open_ends or law.open_end(node):
            assert entry
            allowed = fields.coordinates_in(scope.open_ends.get(entry, entry.value)().expr)
            stray |= fields.coordinates_in(end) - allowed if end else set()
            continue
        wanted = density.end_value(node, side, law.place)
        if wanted is not end:
            name = _filled(f"{{{node.span.text}}}", law.place) if entry and entry.pick else node.span.text
            error = ScriptError(f"{family} needs the {word} end of the support to be {name}", span, hints)
            if wanted is None or end is None:
                raise error
            yield Holds(f"{word} end", Relation(end, "=", wanted), error)
    if stray or (
        not list(law.ends())
        and (stray := {b for p in support_parts(first) for b in fields.coordinates_in(p)})
    ):
        ordered = [block for block in scope.geometry.blocks if block in stray]
        raise ScriptError(
            f"the support moves with {_names(ordered)}, which {family} does not allow", span, hints
        )


def _names(blocks: Sequence[Block]) -> str:
    return ", ".join(block.name for block in blocks)


def _filled(text: str, place: Place) -> str:
    """Puts the child's names in place of each `{coordinate}` of a parent's message."""

    def names(match: re.Match[str]) -> str:
        entry = place.find(canonical(match[1]))
        if entry is None or entry.pick is None:
            return match[0]
        return _names(range_of(entry.pick))

    return re.sub(r"\{([^{}]+)\}", names, text)
