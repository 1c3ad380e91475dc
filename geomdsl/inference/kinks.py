"""How far the pointwise derivatives of ℓ can be trusted, where a density is pieced together."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from geomdsl.checking.session import Session
from geomdsl.core import build
from geomdsl.core.algebra import Relation, Undefined, Unsupported
from geomdsl.core.creases import creases
from geomdsl.core.expr import Call, Derivative, Expr, Number, Power, walk
from geomdsl.elaborate.density import moving_names

_BARTLETT = "fisher_{ij} + E[∂_i ∂_j ℓ]"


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
    folds = [node.arguments[0] for node in nodes if isinstance(node, Call) and node.name == "abs"]
    if not _has_moving_zero(session, [*folds, *roots]):
        return 2
    if _has_moving_zero(session, (base for base, n in powers if n is not None and n < 0)):
        return 0
    if any(map(moving_names, density.supports)):
        return 1
    return 2 if _holds(session, session.expression(_BARTLETT, "priors").expr, "=") else 1


def _is_linear(session: Session, expr: Expr) -> bool:
    observations = [x for x in session.scope.observations if x in expr.variables]
    return all(_holds(session, Derivative(Derivative(expr, x, None), x, None), "=") for x in observations)


def _has_moving_zero(session: Session, exprs: Iterable[Expr]) -> bool:
    """Whether one of them may vanish at an observation that depends on the coordinates."""
    factors = (factor for expr in exprs for factor in creases(build.call("abs", expr)))
    return any(
        session.context.coordinates in factor.variables
        and not factor.variables.isdisjoint(session.scope.observations)
        and not any(_holds(session, signed, ">") for signed in (factor, build.negate(factor)))
        for factor in factors
    )


def _holds(session: Session, expr: Expr, operator: Literal["=", ">"]) -> bool:
    relation = Relation(expr, operator, build.zero(expr.shape))
    with suppress(Undefined, Unsupported):
        return session.engines.exactly(session.context, lambda algebra: algebra.decide(relation)).holds
    return False
