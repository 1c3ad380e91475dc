"""`solve` and `unsolvable`: asks the algebra, and believes a solution only after substituting it."""

from __future__ import annotations

from collections.abc import Mapping

from geomdsl.checking.engines import Engines, is_concrete
from geomdsl.checking.verdict import judge
from geomdsl.core import build
from geomdsl.core.algebra import Context, Relation, Unsupported
from geomdsl.core.expr import Determinant, Expr, Field, Power, Variable, walk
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


def _substituted(node: tree.Claim, claim: Claim, values: Mapping[Expr, Expr]) -> list[Relation]:
    local = {key: fixed(key, "solution", Value(values[symbol])) for key, symbol in unknowns(claim).items()}
    return [link.relation for link in links(node.chains, claim.place._replace(local=local))]


def solve(node: tree.Claim, claim: Claim, claims: Claims, engines: Engines) -> Solution:
    _check_form(node, claim)
    symbols, relations = list(unknowns(claim).values()), [link.relation for link in claim.links]
    try:
        if is_concrete(claim.context):
            found = engines.concretely(
                claim.context, lambda a: a.solve(symbols, relations, notation(claim.place))
            )
        else:
            found = _in_every_dimension(node, claim, engines)
    except Unsupported as stopped:
        return Solution("unknown", obstruction=str(stopped))
    if found.status != "solved":
        return found
    evidence = engines.evidence(claim.context)
    verdict = judge(_substituted(node, claim, found.values), evidence)
    # A model's solver gives only what is certainly in range wherever the equations are defined.
    declared = (
        relation
        for symbol in symbols
        for what, relation in as_declared(symbol, found.values[symbol], claims.scope)
        if what != "range" or not is_concrete(claim.context)
    )
    if verdict.status != "proved":
        doubt = "a candidate was found, but substituting it gave no proof"
    elif any(judge([relation], evidence).status not in ("proved", "numerical") for relation in declared):
        doubt = "a candidate was found, but not in the declared range"
    else:
        return found._replace(assumptions=verdict.assumptions)
    return Solution("unknown", obstruction=doubt, equations=found.equations)


def _in_every_dimension(node: tree.Claim, claim: Claim, engines: Engines) -> Solution:
    """Makes each coefficient of the normal form vanish, which is enough but may not be needed.

    An unknown function is sought as a product of powers of the determinants and denominators in view.
    """
    symbols = list(unknowns(claim).values())
    nodes = walk(*(side for link in claim.links for side in (link.relation.left, link.relation.right)))
    bases = [
        *map(Determinant, claim.context.invertible[:1]),
        *(n.base for n in nodes if isinstance(n, Power)),
    ]
    bases = [
        build.call("abs", base)
        for base in dict.fromkeys(bases)
        if claim.context.coordinates in base.variables and set(symbols).isdisjoint(walk(base))
    ]
    exponents: dict[Expr, list[Expr]] = {
        s: [Variable("k", "constant") for _ in bases] for s in symbols if isinstance(s, Field)
    }
    constants = [k for symbol in symbols for k in exponents.get(symbol, [symbol])]

    def values(of: Mapping[Expr, Expr]) -> dict[Expr, Expr]:
        powers = {
            s: [build.power(b, of[k]) for b, k in zip(bases, ks, strict=True)] for s, ks in exponents.items()
        }
        return {s: build.multiply(*powers[s]) if s in powers else of[s] for s in symbols}

    gaps = [build.subtract(a, b) for a, _, b in _substituted(node, claim, values({k: k for k in constants}))]
    parts = engines.abstractly(
        claim.context, lambda algebra: [c for gap in gaps for c in algebra.coefficients(gap)]
    )
    system = [Relation(part, "=", build.ZERO) for part in parts]
    nowhere = Context(Variable("coordinates", "coordinates", ((),)))
    found = engines.concretely(
        nowhere, lambda algebra: algebra.solve(constants, system, notation(claim.place))
    )
    if found.status != "solved":
        return Solution(
            "unknown", obstruction="no solution was found that holds term by term; a model may have one"
        )
    return Solution("solved", values(found.values), "one solution")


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
