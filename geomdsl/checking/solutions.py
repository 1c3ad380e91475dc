"""`solve` and `unsolvable`: asks the algebra, and believes a solution only after substituting it."""

from __future__ import annotations

from geomdsl.checking.engines import Engines
from geomdsl.checking.verdict import judge
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Expr
from geomdsl.core.solution import Solution
from geomdsl.elaborate.claims import Claim, Claims, links
from geomdsl.elaborate.conditions import as_declared
from geomdsl.elaborate.names import fixed
from geomdsl.elaborate.notation import notation
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError
from geomdsl.syntax import tree


def unknowns(claim: Claim) -> dict[str, Expr]:
    return {declared.key: declared.entry.value().expr for declared in claim.locals}


def solve(node: tree.Claim, claim: Claim, claims: Claims, engines: Engines) -> Solution:
    _check_form(node, claim)
    symbols, relations = list(unknowns(claim).values()), [link.relation for link in claim.links]
    try:
        found = engines.concretely(
            claim.context, lambda a: a.solve(symbols, relations, notation(claim.place))
        )
    except Unsupported as stopped:
        return Solution("unknown", obstruction=str(stopped))
    if found.status != "solved":
        return found
    local = {
        key: fixed(key, "solution", Value(found.values[symbol])) for key, symbol in unknowns(claim).items()
    }
    evidence = engines.evidence(claim.context)
    verdict = judge(
        [link.relation for link in links(node.chains, claim.place._replace(local=local))], evidence
    )
    declared = (relation for s in symbols for _, relation in as_declared(s, found.values[s], claims.scope))
    if verdict.status != "proved":
        doubt = "a candidate was found, but substituting it gave no proof"
    elif any(judge([relation], evidence).status not in ("proved", "numerical") for relation in declared):
        doubt = "a candidate was found, but not in the declared range"
    else:
        return found._replace(assumptions=verdict.assumptions)
    return Solution("unknown", obstruction=doubt, equations=found.equations)


def _check_form(node: tree.Claim, claim: Claim) -> None:
    if not claim.locals:
        hint = f"write `{node.kind} {node.label.text} for scalar p > 0: …`"
        raise ScriptError(f"`{node.kind}` needs an unknown", node.label.span, [hint])
    for declared in claim.locals:
        if declared.entry.kind not in ("constant", "scalar") or not declared.entry.arbitrary:
            raise ScriptError("an unknown is a `constant` or a `scalar`, with no value", declared.entry.span)
    for link in claim.links:
        if link.relation.operator != "=":
            raise ScriptError(f"`{node.kind}` takes equations", link.span, ["give a range after `for`"])
