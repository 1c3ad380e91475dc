"""Runs one statement of a block, and describes what came out."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from typing import NamedTuple

from geomdsl.checking import solutions
from geomdsl.checking.engines import is_concrete
from geomdsl.checking.results import Explanation, Result
from geomdsl.checking.session import DEFAULT_TIMEOUT, REPORTED, Session
from geomdsl.checking.verdict import Verdict, judge
from geomdsl.core import build
from geomdsl.core.algebra import Index, Text, Undefined, Unsupported
from geomdsl.core.expr import Expr
from geomdsl.elaborate.claims import Claim, named_slots
from geomdsl.elaborate.modules import Space
from geomdsl.elaborate.names import Place
from geomdsl.elaborate.notation import notation
from geomdsl.syntax import tree

# A difference is an aid to the reader, and is not worth a long wait.
_DIFFERENCE_SECONDS = 2.0


class Options(NamedTuple):
    timeout: float = DEFAULT_TIMEOUT
    audit: bool = False
    explain: bool = False


def blank(space: Space, position: int) -> Result:
    """The result of a statement about which nothing is known yet."""
    line = space.line(position)
    if line.keyword == "show":
        kind, name = "show", " ".join(line.span.text[len("show") :].split("#")[0].split())
    elif line.keyword in REPORTED and (label := line.label):
        kind, name = line.keyword, label.text
    else:
        kind, name = "require", line.keyword
    return Result(line.span.source.name, line.span.line, space.name, kind, name, line.span.text)


def run(session: Session, position: int, options: Options) -> Iterator[Result]:
    """Raises `ScriptError`. A declaration has a result only for a condition that stays undecided."""
    line, start = session.space.line(position), time.perf_counter()
    session.engines.restart()
    if line.keyword not in REPORTED:
        for name, verdict in session.check_declaration(position):
            yield _with_verdict(blank(session.space, position)._replace(name=name), verdict)
        return
    node, place = session.space.statement(position), Place(session.scope.level, position)
    result = blank(session.space, position)
    try:
        if isinstance(node, tree.Show):
            result = _show(session, node, place, result)
        else:
            assert isinstance(node, tree.Claim)
            runner = _solve if node.kind in ("solve", "unsolvable") else _claim
            result = runner(session, node, place, result, options)
    except Undefined as undefined:
        raise session.located(undefined, line.span) from None
    except Unsupported as stopped:
        result = result._replace(reason=str(stopped))
    yield result._replace(seconds=round(time.perf_counter() - start, 4))


def _with_verdict(result: Result, verdict: Verdict) -> Result:
    shared = ("status", "assumptions", "witness", "reason", "digits", "audited")
    return result._replace(**{field: getattr(verdict, field) for field in shared})


def _text(
    session: Session, claim: Claim, expr: Expr, indices: tuple[Index, ...], seconds: float | None
) -> Text | None:
    with contextlib.suppress(Unsupported, Undefined):
        names = notation(claim.place)
        return session.engines.exactly(claim.context, lambda a: a.show(expr, indices, names), seconds).value
    return None


def _claim(session: Session, node: tree.Claim, place: Place, result: Result, options: Options) -> Result:
    claim = session.claims.claim(node, place)
    relations = [link.relation for link in claim.links]
    sides = [side for left, _, right in relations for side in (left, right)]
    try:
        verdict = judge(relations, session.engines.evidence(claim.context), options.audit)
    except Undefined as undefined:
        raise session.located(undefined, session.space.lines[place.position].span, *sides) from None
    result = _with_verdict(result, verdict)
    if verdict.status == "proved":
        result = result._replace(assumptions=verdict.assumptions + session.claims.presumptions(*sides))
    else:
        (left, operator, right), indices, span = claim.links[verdict.link]
        gap = build.divide(left, right) if operator == "∝" else build.subtract(left, right)
        result = result._replace(
            relation=span.text, difference=_text(session, claim, gap, indices, _DIFFERENCE_SECONDS)
        )
    return result._replace(explanation=_explain(session, node, claim, verdict)) if options.explain else result


def _explain(session: Session, node: tree.Claim, claim: Claim, verdict: Verdict) -> Explanation:
    from geomdsl.elaborate.dependencies import unfolded

    used = unfolded(session.scope, node.chains, claim.place)
    definitions = (
        ", ".join(" ".join(head.span.text.split()) for head in declared.heads) for declared in used
    )
    links = claim.links if verdict.status == "proved" else ()
    forms = (_text(session, claim, link.relation.left, link.indices, None) for link in links)
    return Explanation(
        tuple(definitions), verdict.rules, tuple(form or "(cannot be printed)" for form in forms)
    )


def _show(session: Session, node: tree.Show, place: Place, result: Result) -> Result:
    value = session.claims.shown(node, place)
    context, engines = session.claims.context(place), session.engines
    indices, names = named_slots(value, place), notation(place)
    result = result._replace(status="shown")
    try:
        if node.at and is_concrete(context):
            digits = engines.concretely(context, lambda algebra: algebra.value(value.expr))
            if digits is not None:
                return result._replace(value=digits)
        shown = engines.exactly(context, lambda algebra: algebra.show(value.expr, indices, names))
        if indices and is_concrete(context):
            result = result._replace(
                table=engines.concretely(context, lambda a: a.table(value.expr, indices, names))
            )
    except Undefined as undefined:
        raise session.located(undefined, session.space.lines[place.position].span, value.expr) from None
    return result._replace(value=shown.value, terms=shown.terms)


def _solution_text(session: Session, claim: Claim, value: Expr) -> Text:
    """A model's solver has written the value already, and names the determinants that are long."""
    if is_concrete(claim.context):
        from geomdsl.printing.text import to_text

        with contextlib.suppress(Unsupported):
            return to_text(value, notation(claim.place)._replace(definitions={}))
    return _text(session, claim, value, (), None) or "?"


def _solve(session: Session, node: tree.Claim, place: Place, result: Result, _options: Options) -> Result:
    claim, found = session.solution(node, place)
    result = result._replace(status=found.status, assumptions=found.assumptions)
    if found.status == "solved":
        values = zip(claim.locals, solutions.unknowns(claim).values(), strict=True)
        texts = {d.entry.name: _solution_text(session, claim, found.values[symbol]) for d, symbol in values}
        return result._replace(solution=texts, generality=found.generality)
    if found.status == "unsolvable":
        return result._replace(obstruction=found.obstruction)
    reason = found.obstruction or "neither a solution nor an obstruction was found"
    return result._replace(reason=reason, equations=found.equations or None)
