"""How far the pointwise derivatives of ℓ can be trusted, where a density is pieced together."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from geomdsl.checking.session import Session
from geomdsl.core import build
from geomdsl.core.algebra import Relation, Undefined, Unsupported
from geomdsl.core.creases import creases
from geomdsl.core.expr import Call, Density, Derivative, Expr, Number, Power, walk
from geomdsl.elaborate.density import moving_names

_BARTLETT = "fisher_{ij} + E[∂_i ∂_j ℓ]"
_FLUX = "∂_i E[f] - E[f ∂_i ℓ]"


def smoothness(session: Session) -> int:
    """0 if the density may jump at a place that moves, 1 if a kink that moves matters, and otherwise 2.

    With a fixed support the conditions use two derivatives of ℓ, and Bartlett's identity tells whether
    a kink has left out a part of the second. With a moving one they use three, and any kink counts.
    """
    density = session.context.density
    if density is None:
        return 2
    nodes = list(walk(density.kernel))
    powers = [
        (n.base, n.exponent.value if isinstance(n.exponent, Number) else None)
        for n in nodes
        if isinstance(n, Power)
    ]
    # The base of a root is not negative, so inside the support it has no simple zero.
    roots = [base for base, n in powers if (n is None or n.denominator > 1) and not _is_linear(session, base)]
    folds = [
        u for node in nodes if isinstance(node, Call) and node.name in ("abs", "log") for u in creases(node)
    ]
    if not _moving_zeros(session, [*folds, *roots]):
        return 2
    poles = _moving_zeros(session, (base for base, n in powers if n is not None and n < 0))
    if any(map(moving_names, density.supports)):
        return 0 if poles else 1
    if poles and not _is_continuous(session, density, poles):
        return 0
    return 2 if _holds(session, session.expression(_BARTLETT, "priors").expr, "=") else 1


def _is_linear(session: Session, expr: Expr) -> bool:
    observations = [x for x in session.scope.observations if x in expr.variables]
    return all(_holds(session, Derivative(Derivative(expr, x, None), x, None), "=") for x in observations)


def _moving_zeros(session: Session, exprs: Iterable[Expr]) -> set[Expr]:
    """Their factors that may vanish at an observation that depends on the coordinates."""
    return {
        factor
        for expr in exprs
        for factor in creases(build.call("abs", expr))
        if session.context.coordinates in factor.variables
        and not factor.variables.isdisjoint(session.scope.observations)
        and not any(_holds(session, signed, ">") for signed in (factor, build.negate(factor)))
    }


def _is_continuous(session: Session, density: Density, poles: set[Expr]) -> bool:
    """∂E[f] − E[f ∂ℓ] is a sum of f at the jumps. With k of them, it is not 0 for all of 1, …, x^(k−1)."""
    if len(density.observations) > 1 or not all(_is_linear(session, pole) for pole in poles):
        return False
    powers = (build.power(density.observations[0], build.number(k)) for k in range(1, len(poles)))
    return all(
        _holds(session, session.expression(_FLUX, "priors", f=f).expr, "=") for f in (build.ONE, *powers)
    )


def _holds(session: Session, expr: Expr, operator: Literal["=", ">"]) -> bool:
    relation = Relation(expr, operator, build.zero(expr.shape))
    with suppress(Undefined, Unsupported):
        return session.engines.exactly(session.context, lambda algebra: algebra.decide(relation)).holds
    return False
