"""Whether an expression vanishes as a function, decided in the field of rational functions."""

from __future__ import annotations

from typing import Any

from flint import arb, fmpq, fmpq_mpoly_ctx

from geomdsl.core.expr import Expr
from geomdsl.witness.evaluator import Evaluator
from geomdsl.witness.frames import at_values, varying
from geomdsl.witness.reals import ONE, Inadmissible, Real, exact

_MOST_TERMS, _HIGHEST_DEGREE = 1500, 400
# A result that is too large, or not rational. It spoils whatever it enters.
_LOST = arb.nan()


def _reduced(top: Any, bottom: Any) -> Real:
    if not bottom.is_constant():
        common = top.gcd(bottom)
        top, bottom = top / common, bottom / common
    if (
        len(top) + len(bottom) > _MOST_TERMS
        or max(top.total_degree(), bottom.total_degree()) > _HIGHEST_DEGREE
    ):
        return _LOST
    if top.is_constant() and bottom.is_constant():
        return (top.leading_coefficient() if len(top) else fmpq(0)) / bottom.leading_coefficient()
    lead = bottom.leading_coefficient()
    return _Quotient(top / lead, bottom / lead)


class _Quotient:
    """A rational function that is not constant. It has no sign, and does not mix with balls."""

    def __init__(self, top: Any, bottom: Any) -> None:
        self.top, self.bottom = top, bottom

    def __add__(self, other: Real) -> Real:
        if not isinstance(other, _Quotient):
            other = exact(other)
            return (
                _Quotient(self.top + other * self.bottom, self.bottom) if isinstance(other, fmpq) else _LOST
            )
        if other.bottom == self.bottom:
            return _reduced(self.top + other.top, self.bottom)
        return _reduced(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __mul__(self, other: Real) -> Real:
        if not isinstance(other, _Quotient):
            other = exact(other)
            if not isinstance(other, fmpq):
                return _LOST
            return _Quotient(self.top * other, self.bottom) if other else other
        return _reduced(self.top * other.top, self.bottom * other.bottom)

    def __pow__(self, exponent: int) -> Real:
        if abs(exponent) > 64:
            return _LOST
        top, bottom = (self.top, self.bottom) if exponent >= 0 else (self.bottom, self.top)
        return _reduced(top ** abs(exponent), bottom ** abs(exponent))

    def __neg__(self) -> Real:
        return _Quotient(-self.top, self.bottom)

    def __sub__(self, other: Real) -> Real:
        return self + -other

    def __rsub__(self, other: Real) -> Real:
        return -self + other

    def __truediv__(self, other: Real) -> Real:
        return self * (ONE / other)

    def __rtruediv__(self, other: Real) -> Real:
        return self**-1 * other

    def _unordered(self, other: Real = None) -> bool:
        raise Inadmissible("an assumption is not a rational identity")

    __radd__, __rmul__ = __add__, __mul__
    __lt__ = __le__ = __gt__ = __ge__ = __abs__ = _unordered


def vanishes(evaluator: Evaluator, expr: Expr) -> bool:
    """Whether it is zero for all values of every variable but the constants. False shows nothing."""
    free = varying(expr)
    sizes = [evaluator.layout.size(block) for _, block in free]
    ring = fmpq_mpoly_ctx.get(("z", sum(sizes) or 1))
    symbols = (_Quotient(generator, ring.constant(1)) for generator in ring.gens())
    sources = {
        part: at_values([next(symbols) for _ in range(size)]) for part, size in zip(free, sizes, strict=True)
    }
    try:
        return all(entry == 0 for entry in evaluator.numbers(expr, evaluator.root.child(sources)))
    except Inadmissible:
        return False
