"""Antiderivatives of elementary functions by SymPy, each confirmed by differentiation in the field."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from geomdsl.core import build
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Call, Contract, Expr, Number, Pi, Power, Sum
from geomdsl.scalars import Scalar, Scalars

_ELEMENTARY = {"symbol", "pi", "exp", "log", "root", "sin", "cos", "atan"}
# Spelt alike in SymPy and in the language.
_FUNCTIONS = {
    "exp",
    "log",
    "erf",
    "sin",
    "cos",
    "tan",
    "atan",
    "asin",
    "acos",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
}


def _is_simple(slope: Scalar, x: Scalar) -> bool:
    """Whether it is rational in x and in at most one elementary function of a rational function."""
    field = slope.field
    functions = [g for g in slope.generators if g.arguments and field.depends(g.value, x)]
    nested = any(inner.arguments for g in functions for inner in g.arguments[0].generators)
    elementary = all(g.kind in _ELEMENTARY for g in slope.generators)
    return elementary and not nested and len({g.arguments for g in functions}) <= 1


def integrate(field: Scalars, slope: Scalar, x: Scalar) -> Scalar | None:
    if not _is_simple(slope, x):
        return None
    import sympy

    symbols = {
        field.to_expr(leaf): sympy.Dummy(real=True, positive=field.signs(leaf) == {1} or None)
        for leaf in slope.leaves
    }
    try:
        integrand = _to_sympy(field.to_expr(slope), symbols)
        # Heuristic and Meijer-G integration are left out, for they can run without end.
        found = sympy.integrate(
            integrand, symbols[field.to_expr(x)], heurisch=False, meijerg=False, conds="none"
        )
        result = field.evaluate(_from_sympy(found, {symbol: leaf for leaf, symbol in symbols.items()}))
    except (Undefined, Unsupported, NotImplementedError, sympy.PolynomialError):
        return None
    return result if field.vanishes(field.diff(result, x) - slope) else None


def _to_sympy(expr: Expr, symbols: dict[Expr, Any]) -> Any:
    import sympy

    if expr in symbols:
        return symbols[expr]
    parts = [_to_sympy(child, symbols) for child in expr.children]
    match expr:
        case Number(value):
            return sympy.Rational(value.numerator, value.denominator)
        case Pi():
            return sympy.pi
        case Sum():
            return sympy.Add(*parts)
        case Contract():
            return sympy.Mul(*parts)
        case Power():
            return sympy.Pow(*parts)
        case Call(name) if name in _FUNCTIONS:
            return getattr(sympy, name)(*parts)
    raise Unsupported("not an elementary function")


def _from_sympy(value: Any, leaves: dict[Any, Expr]) -> Expr:
    import sympy

    if value in leaves:
        return leaves[value]
    if value.is_Rational:
        return build.number(Fraction(value.p, value.q))
    if value is sympy.pi:
        return Pi()
    if value is sympy.E:
        return build.call("exp", build.ONE)
    name = type(value).__name__
    joins: dict[str, Any] = {"Add": build.add, "Mul": build.multiply, "Pow": build.power}
    if name not in joins and name not in _FUNCTIONS:
        raise Unsupported("not an elementary function")
    parts = [_from_sympy(argument, leaves) for argument in value.args]
    if name == "log":
        return build.call("log", build.call("abs", *parts))
    return joins[name](*parts) if name in joins else build.call(name, *parts)
