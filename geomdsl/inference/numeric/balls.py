"""Running a plan in ball arithmetic, for the points at which floats lose their digits."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from threading import Lock
from types import MappingProxyType

import numpy as np
from flint import acb, arb, ctx, fmpq

from geomdsl.inference.numeric.operations import Array
from geomdsl.printing.numeric import Plan

_PRECISIONS = (192, 768)
_PRECISION_LOCK = Lock()  # FLINT's working precision belongs to the whole process.


def _signed_sum(*parts: arb) -> arb:
    return sum((sign * log.exp() for sign, log in zip(parts[::2], parts[1::2], strict=True)), arb(0))


def _normal_cdf(a: arb) -> arb:
    return (-a / arb(2).sqrt()).erfc() / 2


def _log_abs(a: arb) -> arb:
    return abs(a).log()


def _log_normal_between(a: arb, b: arb) -> arb:
    side = -1 if a + b > 0 else 1
    return _log_abs(_normal_cdf(side * a) - _normal_cdf(side * b))


_OPERATIONS: MappingProxyType[str, Callable[..., arb]] = MappingProxyType(
    {
        **{name: getattr(arb, name) for name in ["exp", "erf", "zeta", "digamma"]},
        **{
            prefix + name: getattr(arb, prefix + name)
            for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
            for prefix in ("", "a")
        },
        **{
            f"bessel{kind}": lambda order, a, kind=kind: getattr(a, f"bessel_{kind}")(order)
            for kind in "ijky"
        },
        "abs": abs,
        "sign": arb.sgn,
        "power": operator.pow,
        "log_abs": _log_abs,
        "log1p_abs": lambda a: _log_abs(1 + a),
        "log_sum": lambda *parts: _log_abs(_signed_sum(*parts)),
        "sign_sum": lambda *parts: _signed_sum(*parts).sgn(),
        "if_positive": lambda a, b: b if a > 0 else arb("nan"),
        "log_cosh": lambda a: a.cosh().log(),
        "log_sinh": lambda a: _log_abs(a.sinh()),
        "Gamma": arb.gamma,
        "lgamma": lambda a: a.lgamma() if a > 0 else _log_abs(a.gamma()),
        "sign_Gamma": lambda a: arb(1) if a > 0 else a.gamma().sgn(),
        "trigamma": lambda a: acb(a).polygamma(1).real,
        "polygamma": lambda order, a: acb(a).polygamma(order).real,
        "normal_cdf": _normal_cdf,
        "log_normal_cdf": lambda a: _normal_cdf(a).log(),
        "log_normal_between": _log_normal_between,
        "log_gamma_lower": lambda a, x: x.gamma_lower(a).log(),
        "log_gamma_upper": lambda a, x: x.gamma_upper(a).log(),
        "log_beta_lower": lambda a, b, x: x.beta_lower(a, b).log(),
        "log_besseli": lambda order, a: _log_abs(a.bessel_i(order)),
        "log_besselk": lambda order, a: a.bessel_k(order).log(),
    }
)


def _run(plan: Plan, inputs: Sequence[Array]) -> list[Array]:
    """On arrays of balls."""
    results: list[Array] = []
    for operation, operands, detail in plan.steps:
        arguments = [results[k] for k in operands]
        if operation == "input":
            result = np.frompyfunc(arb, 1, 1)(inputs[detail])
        elif operation == "number":
            result = np.array([arb(fmpq(*Fraction(detail).as_integer_ratio()))])
        elif operation == "pi":
            result = np.array([arb.pi()])
        elif operation in ("add", "multiply"):
            result = reduce(getattr(np, operation), sorted(arguments, key=np.size))
        elif operation == "integer_power":
            result = arguments[0] ** detail
        else:
            if operation.removeprefix("log_").startswith(("gamma_", "beta_", "bessel")):
                # FLINT can take minutes over one value with a huge order.
                arguments[:-1] = [
                    np.where(abs(order) < 1000, order, order * np.nan) for order in arguments[:-1]
                ]
            result = np.frompyfunc(_OPERATIONS[operation], len(arguments), 1)(*arguments)
        results.append(result)
    return [results[k] for k in plan.outputs]


def exactly(plan: Plan, inputs: Sequence[Array], count: int) -> Array:
    """The outputs of a plan without integrals; not a number where no precision is enough."""
    found = np.full((len(plan.outputs), count), np.nan)
    pending = np.arange(count)
    for precision in _PRECISIONS:
        with _PRECISION_LOCK, ctx.workprec(precision):
            balls = _run(plan, [values[pending] for values in inputs])
        for row, output in zip(found, balls, strict=True):
            row[pending] = [
                float(ball) if ball.rel_accuracy_bits() > 40 or ball.rad() < 1e-300 else np.nan
                for ball in output
            ]
        pending = pending[np.isnan(found[:, pending]).any(axis=0)]
        if not pending.size:
            break
    return found
