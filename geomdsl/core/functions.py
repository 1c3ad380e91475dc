"""The scalar functions of the language, their definitions and their derivatives."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import factorial

from geomdsl.core.algebra import Unsupported
from geomdsl.core.build import (
    HALF,
    MINUS_ONE,
    ONE,
    ZERO,
    add,
    call,
    divide,
    multiply,
    negate,
    number,
    power,
    subtract,
)
from geomdsl.core.expr import Call, Expr, Number, Pi

TWO = number(2)
_LONGEST_PRODUCT = 100

# Name and number of arguments. A root is a `Power`, so `sqrt` is not here.
#   polygamma(n, x)       n is a whole number; digamma and trigamma are n = 0 and n = 1
#   lgamma(x)             log |Gamma(x)|
#   gamma_lower(a, x)     ∫ t^(a−1) e^−t over (0, x); gamma_upper is over (x, ∞)
#   beta_lower(a, b, x)   ∫ t^(a−1) (1−t)^(b−1) over (0, x)
#   besseli(ν, x)         and likewise the other three
FUNCTIONS: dict[str, int] = {
    **dict.fromkeys(["exp", "log", "abs"], 1),
    **dict.fromkeys(["sin", "cos", "tan", "cot", "sec", "csc", "asin", "acos", "atan"], 1),
    **dict.fromkeys(["sinh", "cosh", "tanh", "coth", "sech", "csch", "asinh", "acosh", "atanh"], 1),
    **dict.fromkeys(["Gamma", "lgamma", "digamma", "trigamma", "factorial", "zeta"], 1),
    **dict.fromkeys(["erf", "erfc", "normal_pdf", "normal_cdf"], 1),
    **dict.fromkeys(["polygamma", "Beta", "binomial", "gamma_lower", "gamma_upper"], 2),
    **dict.fromkeys(["besseli", "besselj", "besselk", "bessely"], 2),
    "beta_lower": 3,
}


def _inverse(x: Expr) -> Expr:
    return power(x, MINUS_ONE)


def _square(x: Expr) -> Expr:
    return power(x, TWO)


def _root(x: Expr) -> Expr:
    return power(x, HALF)


def _gamma(*terms: Expr) -> Expr:
    return call("Gamma", add(*terms))


def binomial_by_gammas(n: Expr, k: Expr) -> Expr:
    return divide(_gamma(n, ONE), multiply(_gamma(k, ONE), _gamma(n, negate(k), ONE)))


def _binomial(n: Expr, k: Expr) -> Expr:
    if isinstance(k, Number) and k.value.denominator == 1 and 0 <= k.value <= _LONGEST_PRODUCT:
        # The polynomial in n, which has a value at the poles of the quotient below too.
        falling = [add(n, number(-j)) for j in range(int(k.value))] or [power(n, ZERO)]
        return multiply(number(Fraction(1, factorial(int(k.value)))), *falling)
    return binomial_by_gammas(n, k)


_DEFINITIONS: dict[str, Callable[..., Expr]] = {
    "tan": lambda x: divide(call("sin", x), call("cos", x)),
    "cot": lambda x: divide(call("cos", x), call("sin", x)),
    "sec": lambda x: _inverse(call("cos", x)),
    "csc": lambda x: _inverse(call("sin", x)),
    "acos": lambda x: subtract(multiply(HALF, Pi()), call("asin", x)),
    "sinh": lambda x: multiply(HALF, subtract(call("exp", x), call("exp", negate(x)))),
    "cosh": lambda x: multiply(HALF, add(call("exp", x), call("exp", negate(x)))),
    "tanh": lambda x: divide(call("sinh", x), call("cosh", x)),
    "coth": lambda x: divide(call("cosh", x), call("sinh", x)),
    "sech": lambda x: _inverse(call("cosh", x)),
    "csch": lambda x: _inverse(call("sinh", x)),
    "asinh": lambda x: call("log", add(x, _root(add(_square(x), ONE)))),
    "acosh": lambda x: call("log", add(x, multiply(_root(add(x, MINUS_ONE)), _root(add(x, ONE))))),
    "atanh": lambda x: multiply(HALF, subtract(call("log", add(ONE, x)), call("log", subtract(ONE, x)))),
    "lgamma": lambda x: call("log", call("abs", _gamma(x))),
    "digamma": lambda x: call("polygamma", ZERO, x),
    "trigamma": lambda x: call("polygamma", ONE, x),
    "factorial": lambda x: _gamma(x, ONE),
    "Beta": lambda a, b: divide(multiply(_gamma(a), _gamma(b)), _gamma(a, b)),
    "binomial": _binomial,
    "erf": lambda x: add(multiply(TWO, call("normal_cdf", multiply(_root(TWO), x))), MINUS_ONE),
    "erfc": lambda x: subtract(ONE, call("erf", x)),
    "normal_pdf": lambda x: divide(
        call("exp", negate(multiply(HALF, _square(x)))), _root(multiply(TWO, Pi()))
    ),
}


def _gamma_kernel(a: Expr, x: Expr) -> Expr:
    return multiply(power(x, add(a, MINUS_ONE)), call("exp", negate(x)))


def _bessel_slope(name: str, below: int, above: int) -> Callable[[Expr, Expr], Expr]:
    """2 C'_ν = below C_(ν−1) + above C_(ν+1), from DLMF 10.6.1 and 10.29.1."""
    return lambda order, x: add(
        multiply(number(Fraction(below, 2)), call(name, add(order, MINUS_ONE), x)),
        multiply(number(Fraction(above, 2)), call(name, add(order, ONE), x)),
    )


# The derivative by the last argument.
_SLOPES: dict[str, Callable[..., Expr]] = {
    "exp": lambda x: call("exp", x),
    "log": _inverse,
    "abs": lambda x: divide(call("abs", x), x),
    "sin": lambda x: call("cos", x),
    "cos": lambda x: negate(call("sin", x)),
    "asin": lambda x: _inverse(_root(subtract(ONE, _square(x)))),
    "atan": lambda x: _inverse(add(ONE, _square(x))),
    "Gamma": lambda x: multiply(_gamma(x), call("polygamma", ZERO, x)),
    "polygamma": lambda n, x: call("polygamma", add(n, ONE), x),
    "normal_cdf": lambda x: call("normal_pdf", x),
    "gamma_lower": _gamma_kernel,
    "gamma_upper": lambda a, x: negate(_gamma_kernel(a, x)),
    "beta_lower": lambda a, b, x: multiply(
        power(x, add(a, MINUS_ONE)), power(subtract(ONE, x), add(b, MINUS_ONE))
    ),
    "besselj": _bessel_slope("besselj", 1, -1),
    "bessely": _bessel_slope("bessely", 1, -1),
    "besseli": _bessel_slope("besseli", 1, 1),
    "besselk": _bessel_slope("besselk", -1, -1),
}


def definition(function: Call) -> Expr | None:
    """The call in terms of more primitive functions, or None if it is primitive."""
    rule = _DEFINITIONS.get(function.name)
    return rule(*function.arguments) if rule else None


def partial(function: Call, k: int) -> Expr:
    """The derivative of a primitive function by its argument `k`. Unfold any other by `definition`."""
    if function.name not in _SLOPES or k != len(function.arguments) - 1:
        raise Unsupported(f"the derivative of {function.name} by its argument {k + 1} has no closed form")
    return _SLOPES[function.name](*function.arguments)
