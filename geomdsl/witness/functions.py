"""Powers and the functions of the language, on series.

A few functions have Taylor coefficients of their own. The others are formulas in those.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from math import comb, factorial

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
    Number,
    Pi,
    Power,
    Substitute,
    Variable,
)
from geomdsl.witness import jets
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import VALUE, Need, order
from geomdsl.witness.reals import (
    EXACT_BITS,
    ONE,
    ZERO,
    Inadmissible,
    Real,
    ball,
    each,
    exact,
    is_noise,
    is_whole,
    may_vanish,
    nodewise,
    spread,
)

_1, _2 = build.ONE, number(2)


def _e(x: Expr) -> Expr:
    return call("exp", x)


def _gamma(*terms: Expr) -> Expr:
    return call("Gamma", add(*terms))


_FORMULAS: dict[str, Callable[..., Expr]] = {
    "tan": lambda x: divide(call("sin", x), call("cos", x)),
    "cot": lambda x: divide(call("cos", x), call("sin", x)),
    "sec": lambda x: divide(_1, call("cos", x)),
    "csc": lambda x: divide(_1, call("sin", x)),
    "sinh": lambda x: multiply(HALF, subtract(_e(x), _e(negate(x)))),
    "cosh": lambda x: multiply(HALF, add(_e(x), _e(negate(x)))),
    "tanh": lambda x: divide(call("sinh", x), call("cosh", x)),
    "coth": lambda x: divide(call("cosh", x), call("sinh", x)),
    "sech": lambda x: divide(_1, call("cosh", x)),
    "csch": lambda x: divide(_1, call("sinh", x)),
    "acosh": lambda x: call("log", add(x, power(subtract(power(x, _2), _1), HALF))),
    "atanh": lambda x: multiply(HALF, call("log", divide(add(_1, x), subtract(_1, x)))),
    "digamma": lambda x: call("polygamma", build.ZERO, x),
    "trigamma": lambda x: call("polygamma", _1, x),
    "factorial": lambda x: _gamma(x, _1),
    "normal_pdf": lambda x: divide(_e(negate(multiply(HALF, x, x))), power(multiply(_2, Pi()), HALF)),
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
    support, kernel = Interval(build.ZERO, x), multiply(power(t, subtract(a, _1)), _e(negate(t)))
    if node.name == "gamma_upper":
        support = Interval(x, None)
    elif node.name == "beta_lower":
        kernel = multiply(power(t, subtract(a, _1)), power(subtract(_1, t), subtract(node.arguments[1], _1)))
    elif node.name == "besselk":
        support = Interval(build.ZERO, None)
        kernel = multiply(_e(negate(multiply(x, call("cosh", t)))), call("cosh", multiply(a, t)))
    elif node.name != "gamma_lower":
        raise Unsupported(f"the evaluator has no derivative of {node.name} by its order")
    return _e(LogMass(Density((t,), (support,), kernel, False)))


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
        case Contract((Number(value), *_)) if value < 0:
            pass
        case Contract(factors) if not any(factor.shape for factor in factors):
            return add(*map(split_logarithm, factors))
        case Substitute(operand, bindings):
            return Substitute(split_logarithm(operand), bindings)
    return call("log", argument)


def _require(holds: bool, name: str) -> None:
    if not holds:
        raise Inadmissible(f"{name} is not defined, or not real")


def _number_power(base: Real, exponent: Real) -> list[Real]:
    base, exponent = exact(base), exact(exponent)
    if base == 0:
        return [ZERO]
    if isinstance(base, fmpq) and isinstance(exponent, fmpq):
        if base.height_bits() * abs(exponent.p) <= EXACT_BITS and exponent.q <= 64:
            q = int(exponent.q)
            root = base if q == 1 else fmpq(base.p.root(q), base.q.root(q))
            if root**q == base:
                return [root**exponent.p]
    elif not isinstance(base, arb) and is_whole(exponent):
        return [base ** int(exponent)]
    return [ball(base) ** exponent]


def constant_power(base: Jet, exponent: Real, whole: bool, need: Need) -> Jet:
    """A power whose exponent is a number. The base may be negative only if the exponent is `whole`."""
    (value,), rest = base.split()
    if may_vanish(value) if whole else not value > 0:
        # Zero has positive powers, but they have no derivatives.
        signed = all(b == 0 or (b != 0 if whole else b > 0) for b in spread(value))
        _require(signed and need == VALUE and exponent > 0, "a power or a quotient")
    coefficients = [ONE / value] if exponent == -1 else nodewise(_number_power, [value, exponent])
    if rest.terms:
        reciprocal = ONE / value
        for k in range(1, order(need) + 1):
            coefficients.append(coefficients[-1] * reciprocal * ((exponent - (k - 1)) * fmpq(1, k)))
    return jets.compose(coefficients, rest, need)


def _sign(value: Real, *rest: Real) -> list[Real]:
    if value > 0 or value < 0:
        return [ONE if value > 0 else -ONE]
    _require(is_noise([value, *rest]), "the derivative of abs")
    return [arb(0, 1)]


def absolute(argument: Jet, need: Need) -> Jet:
    """Each term of |u| is ± that of u. Where u vanishes to every order needed, either sign will do."""
    (value,), rest = argument.split()
    if len(need) == 1:
        return jets.scalar(each(abs, value))
    return argument.scaled(nodewise(_sign, [value, *rest.terms.values()])[0])


def _exp(x: Real) -> Real:
    return x.exp() if type(x) is arb else ONE if x == 0 else ball(x).exp()


def _log(x: Real) -> Real:
    return x.log() if type(x) is arb else ZERO if x == 1 else ball(x).log()


def _exp_series(count: int, x: Real) -> list[Real]:
    value = each(_exp, x)
    _require(all(type(v) is not arb or v.is_finite() for v in spread(value)), "exp")
    return [value * fmpq(1, factorial(k)) if k > 1 else value for k in range(count)]


def _log_series(count: int, x: Real) -> list[Real]:
    _require(x > 0, "log")
    found = [each(_log, x), ONE / x] if count > 1 else [each(_log, x)]
    for k in range(2, count):
        found.append(found[-1] * found[1] * fmpq(1 - k, k))
    return found


def _polygamma_series(count: int, n: Real, x: Real) -> list[Real]:
    _require(is_whole(n) and 0 <= n < 1000, "polygamma")
    return [acb(ball(x)).polygamma(n + k).real / factorial(k) for k in range(count)]


def _lgamma_series(count: int, x: Real) -> list[Real]:
    value = ball(x).lgamma() if x > 0 else abs(ball(x).gamma()).log()
    return [value, *(term / (k + 1) for k, term in enumerate(_polygamma_series(count - 1, 0, x)))]


def _from_flint(function: Callable[..., arb_series]) -> Callable[..., list[Real]]:
    def series(count: int, *arguments: Real) -> list[Real]:
        *parameters, x = arguments
        saved, ctx.cap = ctx.cap, count
        try:
            found = function(*map(ball, parameters), arb_series([ball(x), 1], prec=count)).coeffs()
        except (ValueError, ZeroDivisionError) as failure:
            raise Inadmissible("a function is not defined") from failure
        finally:
            ctx.cap = saved
        return [*map(exact, found), *[ZERO] * count][:count]

    return series


def _gamma_series(count: int, x: Real) -> list[Real]:
    if count == 1 and is_whole(x) and 0 < x < 200:
        return [fmpq(factorial(int(exact(x)) - 1))]
    return _from_flint(arb_series.gamma)(count, x)


def _asinh(x: arb_series) -> arb_series:
    sign = -1 if x[0] < 0 else 1
    return sign * (sign * x + (x * x + 1).sqrt()).log()


def _bessel(kind: str, down: int, up: int) -> Callable[..., list[Real]]:
    """From 2 f′_ν = `down` f_(ν−1) + `up` f_(ν+1)."""

    def series(count: int, nu: Real, x: Real) -> list[Real]:
        _require(x > 0 or (kind in "ij" and is_whole(nu)), f"bessel{kind}")
        at = getattr(ball(x), f"bessel_{kind}")
        return [
            sum(comb(k, j) * down ** (k - j) * up**j * at(ball(nu - k + 2 * j)) for j in range(k + 1))
            / (2**k * factorial(k))
            for k in range(count)
        ]

    return series


def _incomplete(name: str) -> Callable[..., list[Real]]:
    def series(count: int, *arguments: Real) -> list[Real]:
        *parameters, x = arguments
        converges = name == "gamma_upper" or parameters[0] > 0
        _require(x > 0 and converges and (name != "beta_lower" or x < 1), name)
        return _from_flint(getattr(arb_series, name))(count, *arguments)

    return series


# Each takes the number of Taylor coefficients wanted, the parameters and the point.
# The first two take columns as they are.
_ARITHMETIC = {"exp": _exp_series, "log": _log_series}
_SERIES: dict[str, Callable[..., list[Real]]] = {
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


def coefficients(name: str, count: int, *arguments: Real) -> list[Real]:
    """The first Taylor coefficients of a basic function, in its last argument."""
    if name in _ARITHMETIC:
        return _ARITHMETIC[name](count, *arguments)
    if name not in _SERIES:
        raise Unsupported(f"the evaluator does not know the function {name}")
    if name in _SLOW and not all(abs(value) < 1000 for value in spread(*arguments[:-1] or arguments)):
        raise Inadmissible(f"a parameter of {name} is too large")
    found = nodewise(partial(_SERIES[name], count), arguments)
    _require(all(type(value) is not arb or value.is_finite() for value in spread(*found)), name)
    return found


def apply(name: str, parameters: list[Real], argument: Jet, need: Need) -> Jet:
    """A basic function of a series."""
    (value,), rest = argument.split()
    # At a kink or an edge there is no derivative, even if the argument is flat as far as is known.
    count = order(need) + 1 if rest.terms else min(order(need) + 1, 2)
    return jets.compose(coefficients(name, count, *parameters, value), rest, need)
