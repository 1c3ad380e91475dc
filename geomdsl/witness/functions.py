"""Powers and the functions of the language, on series.

A few functions have Taylor coefficients of their own. The others are formulas in those.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from math import comb, factorial

import numpy as np
from flint import acb, arb, arb_series, ctx, fmpq

from geomdsl.core import build
from geomdsl.core.algebra import Unsupported
from geomdsl.core.build import HALF, add, call, divide, multiply, negate, number, power, subtract
from geomdsl.core.expr import (
    Call,
    Contract,
    Density,
    Expr,
    Interval,
    LogMass,
    Pi,
    Power,
    Variable,
)
from geomdsl.witness import jets
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import VALUE, Need, order
from geomdsl.witness.reals import (
    EXACT_BITS,
    ONE,
    ZERO,
    Array,
    Inadmissible,
    Real,
    ball,
    each,
    exact,
    is_whole,
    may_vanish,
    vector,
)

_1, _2 = build.ONE, number(2)


def _exp(x: Expr) -> Expr:
    return call("exp", x)


def _gamma(*terms: Expr) -> Expr:
    return call("Gamma", add(*terms))


_FORMULAS: dict[str, Callable[..., Expr]] = {
    "tan": lambda x: divide(call("sin", x), call("cos", x)),
    "cot": lambda x: divide(call("cos", x), call("sin", x)),
    "sec": lambda x: divide(_1, call("cos", x)),
    "csc": lambda x: divide(_1, call("sin", x)),
    "sinh": lambda x: multiply(HALF, subtract(_exp(x), _exp(negate(x)))),
    "cosh": lambda x: multiply(HALF, add(_exp(x), _exp(negate(x)))),
    "tanh": lambda x: divide(call("sinh", x), call("cosh", x)),
    "coth": lambda x: divide(call("cosh", x), call("sinh", x)),
    "sech": lambda x: divide(_1, call("cosh", x)),
    "csch": lambda x: divide(_1, call("sinh", x)),
    "acosh": lambda x: call("log", add(x, power(subtract(power(x, _2), _1), HALF))),
    "atanh": lambda x: multiply(HALF, call("log", divide(add(_1, x), subtract(_1, x)))),
    "digamma": lambda x: call("polygamma", build.ZERO, x),
    "trigamma": lambda x: call("polygamma", _1, x),
    "factorial": lambda x: _gamma(x, _1),
    "normal_pdf": lambda x: divide(_exp(negate(multiply(HALF, x, x))), power(multiply(_2, Pi()), HALF)),
    "normal_cdf": lambda x: multiply(HALF, call("erfc", negate(divide(x, power(_2, HALF))))),
    "Beta": lambda a, b: divide(multiply(_gamma(a), _gamma(b)), _gamma(a, b)),
    "binomial": lambda n, k: divide(_gamma(n, _1), multiply(_gamma(k, _1), _gamma(n, negate(k), _1))),
}


def formula(node: Call) -> Expr | None:
    """The call in terms of more basic functions, unless it is basic itself."""
    return _FORMULAS[node.name](*node.arguments) if node.name in _FORMULAS else None


@lru_cache(maxsize=256)
def as_integral(node: Call) -> Expr:
    """The defining integral, which serves where a derivative by a parameter is wanted."""
    t, (a, *_, x) = Variable("t", "observation"), node.arguments
    support, kernel = Interval(build.ZERO, x), multiply(power(t, subtract(a, _1)), _exp(negate(t)))
    if node.name == "gamma_upper":
        support = Interval(x, None)
    elif node.name == "beta_lower":
        kernel = multiply(power(t, subtract(a, _1)), power(subtract(_1, t), subtract(node.arguments[1], _1)))
    elif node.name == "besselk":
        support = Interval(build.ZERO, None)
        kernel = multiply(_exp(negate(multiply(x, call("cosh", t)))), call("cosh", multiply(a, t)))
    elif node.name != "gamma_lower":
        raise Unsupported(f"the evaluator has no derivative of {node.name} by its order")
    return _exp(LogMass(Density((t,), (support,), kernel, False)))


@lru_cache(maxsize=1024)
def split_logarithm(argument: Expr) -> Expr:
    """The logarithm spread over factors. Where this is defined, so is the logarithm, and they agree."""
    match argument:
        case Call("exp", (exponent,)):
            return exponent
        case Call("normal_pdf"):
            return split_logarithm(_FORMULAS["normal_pdf"](*argument.arguments))
        case Power(base, exponent):
            return multiply(exponent, split_logarithm(base))
        case Contract(factors) if not any(factor.shape for factor in factors):
            return add(*map(split_logarithm, factors))
    return call("log", argument)


def _require(holds: bool, name: str) -> None:
    if not holds:
        raise Inadmissible(f"{name} is not defined, or not real")


def _number_power(base: Real, exponent: Real) -> Real:
    if isinstance(base, fmpq) and isinstance(exponent, fmpq):
        if base.height_bits() * abs(exponent.p) <= EXACT_BITS and exponent.q <= 64:
            q = int(exponent.q)
            root = base if q == 1 else fmpq(base.p.root(q), base.q.root(q))
            if root**q == base:
                return root**exponent.p
    elif is_whole(exponent) and not isinstance(base, arb):
        return base ** int(exponent)
    return ball(base) ** exponent


def constant_power(base: Jet, exponent: Array, whole: bool, need: Need) -> Jet:
    """A power whose exponent is a batch of numbers. The base may be negative only if it is `whole`."""
    value, rest = base.split()
    exponent = each(exact, exponent)
    pairs = list(np.broadcast(value, exponent))
    for b, e in pairs:
        defined = not may_vanish(b) if whole else b > 0
        _require(defined or (need == VALUE and b == 0 and e > 0), "a power or a quotient")
    coefficients = [vector([ZERO if b == 0 else _number_power(exact(b), e) for b, e in pairs])]
    if rest.keys:
        reciprocal = ONE / value
        for k in range(1, order(need) + 1):
            coefficients.append(coefficients[-1] * reciprocal * ((exponent - (k - 1)) * fmpq(1, k)))
    return jets.compose(coefficients, rest, need)


def _exp_series(x: Real, count: int) -> list[Real]:
    value = ONE if x == 0 else ball(x).exp()
    return [value] if count == 1 else [value, value, *(value / factorial(k) for k in range(2, count))]


def _log_series(x: Real, count: int) -> list[Real]:
    _require(x > 0, "log")
    return [ZERO if x == 1 else ball(x).log(), *((-ONE / x) ** k / -k for k in range(1, count))]


def _abs_series(x: Real, count: int) -> list[Real]:
    if count == 1:
        return [abs(x)]
    _require(x > 0 or x < 0, "the derivative of abs")
    return [abs(x), ONE if x > 0 else -ONE, *[ZERO] * (count - 2)]


def _polygamma_series(n: Real, x: Real, count: int) -> list[Real]:
    _require(is_whole(n) and 0 <= n < 1000, "polygamma")
    return [acb(ball(x)).polygamma(n + k).real / factorial(k) for k in range(count)]


def _lgamma_series(x: Real, count: int) -> list[Real]:
    value = ball(x).lgamma() if x > 0 else abs(ball(x).gamma()).log()
    return [value, *(term / (k + 1) for k, term in enumerate(_polygamma_series(0, x, count - 1)))]


def _from_flint(function: Callable[..., arb_series]) -> Callable[..., list[Real]]:
    def series(*arguments: Real) -> list[Real]:
        *parameters, x, count = arguments
        saved, ctx.cap = ctx.cap, count
        try:
            found = function(*map(ball, parameters), arb_series([ball(x), 1], prec=count)).coeffs()
        except (ValueError, ZeroDivisionError) as failure:
            raise Inadmissible("a function is not defined") from failure
        finally:
            ctx.cap = saved
        return [*map(exact, found), *[ZERO] * count][:count]

    return series


def _gamma_series(x: Real, count: int) -> list[Real]:
    if count == 1 and is_whole(x) and 0 < x < 200:
        return [fmpq(factorial(int(exact(x)) - 1))]
    return _from_flint(arb_series.gamma)(x, count)


def _asinh(x: arb_series) -> arb_series:
    sign = -1 if x[0] < 0 else 1
    return sign * (sign * x + (x * x + 1).sqrt()).log()


def _bessel(kind: str, down: int, up: int) -> Callable[..., list[Real]]:
    """From 2 f′_ν = `down` f_(ν−1) + `up` f_(ν+1)."""

    def series(nu: Real, x: Real, count: int) -> list[Real]:
        _require(x > 0 or (kind in "ij" and is_whole(nu)), f"bessel{kind}")
        at = getattr(ball(x), f"bessel_{kind}")
        return [
            sum(comb(k, j) * down ** (k - j) * up**j * at(ball(nu - k + 2 * j)) for j in range(k + 1))
            / (2**k * factorial(k))
            for k in range(count)
        ]

    return series


def _incomplete(name: str) -> Callable[..., list[Real]]:
    def series(*arguments: Real) -> list[Real]:
        *parameters, x, _ = arguments
        converges = name == "gamma_upper" or parameters[0] > 0
        _require(x > 0 and converges and (name != "beta_lower" or x < 1), name)
        return _from_flint(getattr(arb_series, name))(*arguments)

    return series


# Each takes the parameters, the point and the number of Taylor coefficients wanted.
_SERIES: dict[str, Callable[..., list[Real]]] = {
    "exp": _exp_series,
    "log": _log_series,
    "abs": _abs_series,
    "Gamma": _gamma_series,
    "lgamma": _lgamma_series,
    "polygamma": _polygamma_series,
    "asinh": _from_flint(_asinh),
    "besselj": _bessel("j", 1, -1),
    "bessely": _bessel("y", 1, -1),
    "besseli": _bessel("i", 1, 1),
    "besselk": _bessel("k", -1, -1),
    **{name: _incomplete(name) for name in ("gamma_lower", "gamma_upper", "beta_lower")},
    **{
        name: _from_flint(getattr(arb_series, name))
        for name in ("sin", "cos", "asin", "acos", "atan", "erf", "erfc", "zeta")
    },
}
_SLOW = frozenset(["zeta", "gamma_lower", "gamma_upper", "beta_lower", *(f"bessel{kind}" for kind in "ijky")])


def cost(name: str) -> int:
    """The work of a function that is slow at high precision, beyond that of its terms."""
    return 20_000 if name in _SLOW else 0


def apply(name: str, parameters: list[Array], argument: Jet, need: Need) -> Jet:
    """A basic function of a series. Its parameters are batches of numbers."""
    if name not in _SERIES:
        raise Unsupported(f"the evaluator does not know the function {name}")
    value, rest = argument.split()
    # At a kink or an edge there is no derivative, even if the argument is flat as far as is known.
    count = order(need) + 1 if rest.keys else min(order(need) + 1, 2)
    batch = max(map(len, [value, *parameters]))
    columns = [list(column) * (batch // len(column)) for column in (*parameters, value)]
    if name in _SLOW and not all((abs(column) < 1000).all() for column in parameters or [value]):
        raise Inadmissible(f"a parameter of {name} is too large")
    rows = [_SERIES[name](*point, count) for point in zip(*columns, strict=True)]
    _require(all(not isinstance(c, arb) or c.is_finite() for row in rows for c in row), name)
    return jets.compose([vector(list(column)) for column in zip(*rows, strict=True)], rest, need)
