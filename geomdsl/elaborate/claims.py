"""Claims as relations between core expressions, with the context that holds where they stand."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from geomdsl.core import build
from geomdsl.core.algebra import Assumption, Context, Index, Relation
from geomdsl.core.expr import Determinant, Expectation, Expr, Field, Variable, support_parts, walk
from geomdsl.elaborate import declarations, fields, values
from geomdsl.elaborate.declarations import Declared
from geomdsl.elaborate.density import open_fields, presumed_whole
from geomdsl.elaborate.expressions import evaluate
from geomdsl.elaborate.modules import declared_twice
from geomdsl.elaborate.names import Entry, Place
from geomdsl.elaborate.operators import scalar_variable
from geomdsl.elaborate.scope import Scope
from geomdsl.elaborate.substitution import substitute
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree


class Link(NamedTuple):
    """One relation of a claim, with its free indices and its text."""

    relation: Relation
    indices: tuple[Index, ...]
    span: Span


class Claim(NamedTuple):
    """`place` has the claim's own declarations, `locals`, in view."""

    links: tuple[Link, ...]
    context: Context
    place: Place
    locals: tuple[Declared, ...]


def _evaluated(nodes: Sequence[tree.Sum], place: Place) -> list[Value]:
    """Refuses `∂_b (b^2)`, where b is an index letter, and the text reads as well by the constant b."""
    found = [evaluate(node, place) for node in nodes]
    for letter in dict.fromkeys(letter for value in found for letter in value.letters):
        variable = scalar_variable(letter, place)
        if variable is None or not any(variable in value.expr.variables for value in found):
            continue
        try:
            for node in nodes:
                evaluate(node, place._replace(no_letter=letter))
        except ScriptError:
            continue
        message = (
            f"ambiguous: is `∂_{letter}` by the {variable.kind} {letter}, or is {letter} an index letter?"
        )
        hints = ["for a gradient, use another letter", f"to differentiate by the {variable.kind}, rename it"]
        raise ScriptError(message, nodes[0].span.to(nodes[-1].span), hints)
    return found


def links(chains: Sequence[tree.Chain], place: Place) -> Iterator[Link]:
    for chain in chains:
        if not chain.relations:
            raise ScriptError(
                "a claim needs a relation", chain.span, ["write `… = 0`, or `show` the expression"]
            )
        sides = _evaluated(chain.sides, place)
        for k, operator in enumerate(chain.relations):
            (left, right), (one, other) = sides[k : k + 2], chain.sides[k : k + 2]
            span = one.span.to(other.span)
            if operator == "=":
                like = values.leader([left, right])
                a = values.align(left, like, one.span, "the right side")
                b = values.align(right, like, other.span, "the left side")
                yield Link(Relation(a, "=", b), named_slots(like, place), span)
                continue
            a = values.scalar(left, one.span, f"a side of `{operator}`")
            b = values.scalar(right, other.span, f"a side of `{operator}`")
            if operator == "∝":
                yield Link(Relation(a, "∝", b), (), span)
            else:
                high, low = (a, b) if operator[0] == ">" else (b, a)
                yield Link(Relation(high, ">=" if "=" in operator else ">", low), (), span)


def named_slots(value: Value, place: Place) -> tuple[Index, ...]:
    """The free indices. A whole tensor is given letters of the right ranges."""
    if not value.whole:
        return value.indices
    used: list[str] = []
    for slot, range_ in enumerate(value.expr.shape, 1):
        own = [letter for letter, over in place.level.letters.items() if over == range_]
        used.append(next((letter for letter in own if letter not in used), f"{own[0] if own else 'i'}{slot}"))
    return tuple(map(Index, used, value.upper))


class Claims:
    """Elaborates the claims of one scope."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._links: dict[Span, list[Link]] = {}
        self._contexts: dict[int, Context] = {}
        self._ancestor = cache(lambda space: Scope(space, scope.solver))
        own = [declared.place for declared in scope.declared if declared.entry.kind in ("metric", "chart")]
        own += [place for _, place in scope.hypotheses]
        own += [
            declared.place
            for declared in scope.declared
            if declared.entry.kind == "random" or _is_confined(declared)
        ]
        self._changes = sorted(place.position for place in own if place.level is scope.level)

    def claim(self, node: tree.Claim, place: Place) -> Claim:
        local: dict[str, Entry] = {}
        declared: list[Declared] = []
        for statement in node.locals:
            for one in declarations.declaration(statement, place._replace(local=dict(local)), local):
                if other := local.get(one.key):
                    assert other.span and one.entry.span
                    raise declared_twice(f"`{other.name}`", other.span, one.entry.span)
                if one.heads[0].item.value and (one.heads[0].limits or one.heads[0].item.symmetry):
                    raise ScriptError("after `for`, a definition has no range or symmetry", one.heads[0].span)
                local[one.key] = one.entry
                declared.append(one)
        inner = place._replace(local=local)
        found = tuple(links(node.chains, inner))
        for link in found:
            self._check_in_force(link.span, link.relation.left, link.relation.right)
        context = self.context(place)
        if metrics := [entry.value().expr for entry in local.values() if entry.kind == "metric"]:
            context = context._replace(invertible=(*context.invertible, *metrics))
        context = context._replace(confined=context.confined + _confined(declared))
        return Claim(found, context, inner, tuple(declared))

    def shown(self, node: tree.Show, place: Place) -> Value:
        (value,) = _evaluated([node.expression], place)
        value = substitute(value, node.at, place, evaluate) if node.at else value
        self._check_in_force(node.expression.span, value.expr)
        return value

    def hypothesis(self, node: tree.Claim, place: Place) -> list[Link]:
        """The relations of an `assume` or a `require`."""
        span = node.label.span
        if span not in self._links:
            if node.locals:
                hint = "declare the name on a line of its own"
                raise ScriptError(f"`{node.kind}` takes no `for`", span, [hint])
            self._links[span] = list(links(node.chains, place))
        return self._links[span]

    def is_discharged(self, node: tree.Claim, place: Place) -> bool:
        """Whether children have defined all that an assumption is about, which makes it theirs to meet."""
        scope, level = self.scope, place.level
        if level is scope.level or not (scope.overrides or len(scope.laws) > 1):
            return False
        parent = self._ancestor(level.space)
        about = _symbols(links(node.chains, Place(parent.level, place.position)))
        spans = {d.entry.span for d in parent.declared if d.entry.arbitrary and d.entry.value().expr in about}
        still_open = (d.entry for d in scope.declared if d.entry.arbitrary and d.entry.span in spans)
        mentioned = _symbols(self.hypothesis(node, place))
        return bool(about) and not any(entry.value().expr in mentioned for entry in still_open)

    def context(self, place: Place) -> Context:
        """What the ancestors and the statements before `place` have made true."""
        position = place.position if place.level is self.scope.level else 0
        key = bisect_left(self._changes, position)
        if key not in self._contexts:
            self._contexts[key] = self._context(position)
        return self._contexts[key]

    def _context(self, position: int) -> Context:
        scope = self.scope

        def in_force(place: Place) -> bool:
            return place.level is not scope.level or place.position < position

        assumptions = tuple(
            Assumption(node.label.text, link.relation)
            for node, place in scope.hypotheses
            if node.kind == "assume" and in_force(place) and not self.is_discharged(node, place)
            for link in self.hypothesis(node, place)
        )
        matrices = (self.matrix(declared.entry) for declared in scope.declared if in_force(declared.place))
        invertible = tuple(dict.fromkeys(matrix for matrix in matrices if matrix is not None))
        confined = _confined(declared for declared in scope.declared if in_force(declared.place))
        return Context(scope.coordinates, scope.density, assumptions, invertible, self._facts, confined)

    def presumptions(self, *exprs: Expr) -> tuple[str, ...]:
        """What a proof about `exprs` takes for granted, though no `assume` says it."""
        return tuple(f"{n.name} is whole" for n in self._whole if any(n in expr.variables for expr in exprs))

    @cached_property
    def _whole(self) -> list[Variable]:
        return presumed_whole(self.scope.density) if self.scope.density else []

    def matrix(self, entry: Entry) -> Expr | None:
        """What the declaration of a metric or a chart says is invertible."""
        if entry.kind == "chart" and entry.chart:
            return self.scope.geometry.jacobian(entry.chart())
        return entry.value().expr if entry.kind == "metric" and not entry.parameters else None

    @cached_property
    def _facts(self) -> tuple[Relation, ...]:
        """The covariance of the scores has no negative determinant."""
        density, geometry = self.scope.density, self.scope.geometry
        if density is None:
            return ()
        ends = (part for support in density.supports for part in support_parts(support))
        moving = {block for end in ends for block in fields.coordinates_in(end)}
        regular = tuple(block for block in geometry.blocks if block not in moving)
        score = geometry.partial(build.log_density(density), regular, None)
        fisher = Expectation(build.multiply(score, score), density)
        return (Relation(Determinant(fisher), ">=", build.ZERO),) if regular else ()

    @cached_property
    def _current(self) -> set[Field]:
        return open_fields(*self.scope.density.parts) if self.scope.density else set()

    @cached_property
    def replaced(self) -> set[Field]:
        """The functions that an ancestor's arbitrary density was made of, before a child replaced it."""
        return open_fields(*(law.kernel() for law in self.scope.laws[:-1])) - self._current

    def _check_in_force(self, span: Span, *exprs: Expr) -> None:
        if len(self.scope.laws) > 1:
            for field in open_fields(*exprs) - self._current:
                if field in self.replaced:
                    message = (
                        f"`{field.name}` is part of a parent's arbitrary density, which has been replaced"
                    )
                    raise ScriptError(message, span, ["write it in terms of ℓ and ψ"])


def _is_confined(declared: Declared) -> bool:
    """Whether it has a range, or a law, that is not given by plain numbers."""
    if declared.entry.kind == "random":
        variable = declared.entry.value().expr
        assert isinstance(variable, Variable) and variable.law
        # A law that is made of means is the density's own, and restricts nothing.
        return bool(variable.law[0].variables) and not any(
            isinstance(n, Expectation) for n in walk(variable.law[0])
        )
    limits = (limit.node for head in declared.heads for limit in head.limits)
    return declared.entry.arbitrary and not all(isinstance(node.atom, tree.Numeral) for node in limits)


def _confined(declared: Iterable[Declared]) -> tuple[Expr, ...]:
    return tuple(one.entry.value().expr for one in declared if _is_confined(one))


def _symbols(found: Sequence[Link] | Iterator[Link]) -> set[Expr]:
    """The arbitrary functions and constants in some relations."""
    nodes = walk(*(side for link in found for side in link.relation[::2] if isinstance(side, Expr)))
    return {n for n in nodes if isinstance(n, Field) or (isinstance(n, Variable) and n.kind == "constant")}
