"""The rules that a proof rests on, in words."""

from __future__ import annotations

from collections.abc import Sequence

from geomdsl.core import expr as ex
from geomdsl.core.algebra import Relation

_RULES: dict[type[ex.Expr], str] = {
    ex.Derivative: "Leibniz's rule and the chain rule; partial derivatives commute",
    ex.Inverse: "M⁻¹ M = δ and ∂M⁻¹ = −M⁻¹ (∂M) M⁻¹, by blocks where M is block triangular",
    ex.Determinant: "det(M N) = det(M) det(N) and ∂det(M) = det(M) tr(M⁻¹ ∂M)",
    ex.Call: "the identities of the functions, with the signs that are declared",
    ex.Expectation: "∂E[f] = E[∂f] + E[f ∂ℓ] + Σ ± p(end) f(end) ∂end, which gives Bartlett's identities",
    ex.Mean: "Wick's theorem for a normal variable, and mean(s^k) = k!/rate^k for an exponential one",
    ex.Coefficient: "Taylor's formula",
    ex.Substitute: "substitution, after the derivatives inside it",
    ex.Variation: "integration by parts",
}


def rules_used(relation: Relation, terms: Sequence[int], assumptions: Sequence[str]) -> tuple[str, ...]:
    """`terms` counts the terms of each side's normal form."""
    kinds = set(map(type, ex.walk(relation.left, relation.right)))
    return (
        *(rule for kind, rule in _RULES.items() if kind in kinds),
        f"canonical summed indices, which leave {terms[0]} and {terms[1]} terms on the two sides",
        *(f"the assumption {name}" for name in assumptions),
    )
