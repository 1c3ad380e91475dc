"""One scope with its algebras: checks its declarations, and elaborates text at its end."""

from __future__ import annotations

import warnings
from bisect import bisect_left
from collections.abc import Collection, Iterator
from pathlib import Path

from geomdsl.checking import solutions
from geomdsl.checking.engines import Engines
from geomdsl.checking.verdict import Verdict, judge
from geomdsl.core.algebra import Assumption, Context, Notation, Undefined, Unsupported
from geomdsl.core.expr import Block, Density, Expr, Variable, walk
from geomdsl.core.solution import Solution
from geomdsl.elaborate import conditions
from geomdsl.elaborate.claims import Claim, Claims
from geomdsl.elaborate.modules import CLAIMS, HEADER, Loader, Space
from geomdsl.elaborate.names import Place, fixed
from geomdsl.elaborate.notation import notation
from geomdsl.elaborate.scope import Scope
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError, Source, Span, UndecidedWarning, UsageError
from geomdsl.syntax import tree
from geomdsl.syntax.layout import whole_line
from geomdsl.syntax.parser import parse_expression
from geomdsl.syntax.spelling import canonical

DEFAULT_TIMEOUT = 60.0

# Statements that have a result of their own.
REPORTED = (*CLAIMS, "solve", "require")


class Session:
    """`abandoned` has the positions of statements that have already run out of time."""

    def __init__(self, space: Space, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.name = space.name
        self.space = space
        self.engines = Engines(timeout)
        self.scope = Scope(space, self._solved_values)
        self.claims = Claims(self.scope)
        self.abandoned: Collection[int] = ()
        self._reported = [*(k for k, s in enumerate(space.lines) if s.keyword in REPORTED), len(space.lines)]
        self._solutions: dict[Span, tuple[Claim, Solution]] = {}

    @property
    def context(self) -> Context:
        return self.claims.context(self.scope.end)

    @property
    def notation(self) -> Notation:
        return notation(self.scope.end)

    @property
    def coordinates(self) -> dict[str, Expr]:
        """The single coordinates in order, as the script spells them."""
        entries = (entry for entry in self.scope.end.visible() if entry.kind == "coordinate")
        values = {entry.pick: entry.value().expr for entry in entries if isinstance(entry.pick, Block)}
        return {block.name: values[block] for block in self.context.blocks if block in values}

    @property
    def constants(self) -> dict[str, Variable]:
        """The arbitrary constants in view."""
        entries = (
            entry for entry in self.scope.end.visible() if entry.arbitrary and entry.kind == "constant"
        )
        return {entry.name: expr for entry in entries if isinstance(expr := entry.value().expr, Variable)}

    @property
    def definitions(self) -> dict[str, int]:
        """The `let`s in view, with their numbers of arguments."""
        return {entry.name: entry.parameters for entry in self.scope.end.visible() if entry.kind == "let"}

    def declares(self, name: str) -> bool:
        return self.scope.end.find(canonical(name)) is not None

    def expression(self, text: str, origin: str = "<expression>", **bound: Expr) -> Value:
        """Elaborates text at the end of the block, with the names in `bound` added."""
        local = {
            canonical(name): fixed(name, "constant", Value(expr, kind="variable"))
            for name, expr in bound.items()
        }
        node = parse_expression(whole_line(Source(origin, text)))
        self.engines.restart()
        return self.claims.shown(tree.Show(node, ()), self.scope.end._replace(local=local))

    def solution(self, node: tree.Claim, place: Place) -> tuple[Claim, Solution]:
        span = node.label.span
        if span not in self._solutions:
            claim = self.claims.claim(node, place)
            if place.level is self.scope.level and place.position in self.abandoned:
                self._solutions[span] = claim, Solution("unknown")
            else:
                self._solutions[span] = claim, solutions.solve(node, claim, self.claims, self.engines)
        return self._solutions[span]

    def _solved_values(self, node: tree.Claim, place: Place) -> dict[str, Expr]:
        claim, solution = self.solution(node, place)
        if solution.status != "solved":
            raise Unsupported(f"it rests on `solve {node.label.text}`, which found no solution")
        return {key: solution.values[symbol] for key, symbol in solutions.unknowns(claim).items()}

    def check_declaration(self, position: int) -> Iterator[tuple[str, Verdict]]:
        """Raises `ScriptError` at a condition that fails, and yields each that stays undecided.

        The assumptions that follow the declaration count too, as far as the next claim.
        """
        for condition in conditions.of_statement(self.claims, position):
            following = Place(self.scope.level, self._reported[bisect_left(self._reported, position)])
            try:
                verdict = self._check(condition, following)
            except Undefined as undefined:
                if isinstance(condition, conditions.Invertible) and undefined.culprit is condition.matrix:
                    raise condition.error from None
                span = (
                    condition.error.span
                    if isinstance(condition, conditions.Holds | conditions.Invertible)
                    else None
                )
                raise self.located(undefined, span or self.space.line(position).span) from None
            except Unsupported as stopped:
                if isinstance(condition, conditions.IsDensity):
                    yield "density", Verdict("unknown", reason=str(stopped))
                continue  # otherwise a claim that rests on the condition meets it again
            if verdict and verdict.status != "proved":
                assert isinstance(condition, conditions.Holds)
                if verdict.status == "refuted":
                    raise condition.error
                yield condition.name, verdict

    def _check(self, condition: conditions.Condition, following: Place) -> Verdict | None:
        if isinstance(condition, conditions.Consistent):
            self._validate(condition.place, following)
            return None
        context = self.claims.context(following)
        if isinstance(condition, conditions.Holds):
            # A declaration that breaks a condition may also make the metric singular.
            hunt = self.engines.evidence(context._replace(invertible=())).hunt
            return judge([condition.relation], self.engines.evidence(context)._replace(hunt=hunt))
        if isinstance(condition, conditions.Invertible):
            self.engines.exactly(context, lambda algebra: algebra.check_invertible(condition.matrix))
        else:
            self.engines.concretely(context, lambda algebra: algebra.check_density(condition.jumps))
        return None

    def _validate(self, own: Place, following: Place) -> None:
        """The next claim's algebra answers for all assumptions before it, unless one is at fault."""
        try:
            self.engines.exactly(self.claims.context(following), lambda algebra: algebra.validate())
        except (Undefined, Unsupported, ScriptError):
            self.engines.restart()
            self.engines.exactly(self.claims.context(own), lambda algebra: algebra.validate())

    def located(self, undefined: Undefined, span: Span, *exprs: Expr) -> ScriptError:
        """The error at the declaration that is at fault, or else at `span`, the claim about `exprs`."""
        culprit, message = undefined.culprit, str(undefined)
        if isinstance(culprit, Assumption):
            spans = [node.label.span for node, _ in self.scope.hypotheses if node.label.text == culprit.name]
            span = spans[-1]
            message = message if culprit.name in message else f"the assumption `{culprit.name}`: {message}"
        elif isinstance(culprit, Density):
            span = self.scope.laws[-1].span
        elif exprs:
            span = self._undefined_definition(span, exprs)
        return ScriptError(message, span, undefined.hints)

    def _undefined_definition(self, span: Span, exprs: tuple[Expr, ...]) -> Span:
        """The first of the block's own definitions that has no value, so that its users give one error."""
        nodes = set(walk(*exprs))
        for declared in (d for group in self.scope.own_declarations.values() for d in group):
            entry = declared.entry
            if not declared.heads or entry.parameters or declared.heads[0].span.start > span.start:
                continue
            try:
                if (expr := entry.value().expr) in nodes:
                    self.engines.exactly(
                        self.claims.context(declared.place), lambda a: a.is_zero(expr), seconds=2
                    )
            except Undefined:
                return declared.heads[0].span
            except Unsupported:
                continue
        return span


def open_scope(script: str | Path | Source, name: str | None = None) -> Session:
    """The block `name` of a script, or its last one, once its declarations have been checked."""
    module = Loader().load(script)
    if module.errors:
        raise module.errors[0]
    if name is None and not module.spaces:
        raise UsageError(f"{module.source.name} defines no manifold or model")
    return opened(module.space(name) if name else list(module.spaces.values())[-1])


def opened(space: Space) -> Session:
    """Raises at a condition on a declaration that fails, and warns of one that stays undecided."""
    session = Session(space)
    for position in range(HEADER, len(space.lines)):
        if space.line(position).keyword not in REPORTED:
            session.engines.restart()
            for name, verdict in session.check_declaration(position):
                message = f"the condition `{name}` is taken on trust: {verdict.reason}"
                warnings.warn(f"{space.line(position).span!r}: {message}", UndecidedWarning, stacklevel=2)
    return session
