"""The operations of a plan, on arrays of floats."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from types import MappingProxyType
from typing import Any

import numpy as np

# An array of floats or of indices, or a scalar that broadcasts like one.
Array = Any


class _Special:
    """`scipy.special`, which most models do not need, and whose import takes longer than a small fit."""

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("scipy.special"), name)


special = _Special()


def _fold(ufunc: np.ufunc) -> Callable[..., Array]:
    """Small operands go first, so that few operations run over the whole broadcast shape."""
    return lambda *parts: ufunc(*parts) if len(parts) == 2 else reduce(ufunc, sorted(parts, key=np.size))


def _log_difference(a: Array, b: Array) -> Array:
    """log |exp(a) − exp(b)|"""
    top = np.maximum(a, b)
    gap = np.where(top == -np.inf, -np.inf, np.minimum(a, b) - top)
    return top + np.where(gap > -0.7, np.log(-np.expm1(gap)), np.log1p(-np.exp(gap)))


def _scaled_sum(parts: tuple[Array, ...]) -> tuple[Array, Array]:
    signs, logs = parts[::2], parts[1::2]
    top = np.maximum(reduce(np.maximum, logs), -1e300)
    return top, sum(sign * np.exp(log - top) for sign, log in zip(signs, logs, strict=True))


def _log_sum(*parts: Array) -> Array:
    if len(parts) > 4:
        top, total = _scaled_sum(parts)
        return top + np.log(np.abs(total))
    sign_a, a, sign_b, b = parts
    opposite = sign_a * sign_b < 0
    if not np.any(opposite):
        return np.maximum(a, b) + np.log1p(np.exp(-np.fmax(np.abs(a - b), 0)))
    if np.all(opposite):
        return _log_difference(a, b)
    return np.where(opposite, _log_difference(a, b), np.logaddexp(a, b))


def _sign_sum(*parts: Array) -> Array:
    if len(parts) > 4:
        return np.sign(_scaled_sum(parts)[1])
    return np.where(parts[1] > parts[3], parts[0], parts[2])


def _log_normal_between(a: Array, b: Array) -> Array:
    side = np.where(a + b > 0, -1.0, 1.0)
    return _log_difference(special.log_ndtr(side * a), special.log_ndtr(side * b))


def _patched(result: Array, bad: Array, better: Callable[..., Array], *operands: Array) -> Array:
    """`result`, with `better(*operands)` where `bad`."""
    if not np.any(bad):
        return result
    result, bad, *arrays = np.broadcast_arrays(result, bad, *operands)
    result = result.copy()
    result[bad] = better(*(array[bad] for array in arrays))
    return result


def _log_gamma_tail(a: Array, x: Array) -> Array:
    """Legendre's continued fraction (DLMF 8.9.2) from max(x, 2) on, and quadrature in log t below that."""
    start = np.maximum(x, 2)
    fraction = np.zeros_like(start)
    for k in range(80, 0, -1):
        fraction = k * (k - a) / (start + 2 * k + 1 - a - fraction)
    tail = a * np.log(start) - start - np.log(start + 1 - a - fraction)

    def with_head(a: Array, x: Array, tail: Array) -> Array:
        nodes, weights = np.polynomial.legendre.leggauss(96)
        half = np.log(2 / x) / 2
        t = np.log(x) + half * (nodes[:, None] + 1)
        return np.logaddexp(tail, special.logsumexp(a * t - np.exp(t), b=weights[:, None] * half, axis=0))

    return _patched(tail, x < 2, with_head, a, x, tail)


def _log_gamma_upper(a: Array, x: Array) -> Array:
    share = special.gammaincc(a, x)
    bad = (x > 0) & (x < np.inf) & ((a <= 0) | (share < 1e-280))
    return _patched(np.log(share) + special.gammaln(a), bad, _log_gamma_tail, a, x)


def _log_gamma_lower(a: Array, x: Array) -> Array:
    def series(a: Array, x: Array) -> Array:
        return a * np.log(x) - x - np.log(a) + np.log(special.hyp1f1(1, a + 1, x))

    share = special.gammainc(a, x)
    return _patched(np.log(share) + special.gammaln(a), share < 1e-280, series, a, x)


def _log_beta_lower(a: Array, b: Array, x: Array) -> Array:
    def series(a: Array, b: Array, x: Array) -> Array:
        return a * np.log(x) + b * np.log1p(-x) - np.log(a) + np.log(special.hyp2f1(a + b, 1, a + 1, x))

    share = special.betainc(a, b, x)
    return _patched(np.log(share) + special.betaln(a, b), (b <= 0) | (share < 1e-280), series, a, b, x)


def _trigamma(x: Array) -> Array:
    """Ten steps of the recurrence, then the asymptotic series, which on long arrays beats ζ(2, x)."""
    if np.size(x) < 300 or np.any(x <= 0):
        return special.zeta(2, x)
    z = 1 / (x + 10)
    series = np.polyval([7 / 6, -691 / 2730, 5 / 66, -1 / 30, 1 / 42, -1 / 30, 1 / 6, 1], z * z)
    return sum((1 / (x + k) ** 2 for k in range(9, -1, -1)), z * (series + z / 2))


def _polygamma(order: Array, x: Array) -> Array:
    if np.all(order == 0):
        return special.digamma(x)
    if np.all(order == 1):
        return _trigamma(x)
    return (-1.0) ** (order + 1) * special.gamma(order + 1) * special.zeta(order + 1, x)


def integer_power(base: Array, exponent: int) -> Array:
    positive = base if abs(exponent) == 1 else base ** abs(exponent)
    return 1 / positive if exponent < 0 else positive


def function(operation: str) -> Callable[..., Array]:
    return getattr(special, IN_SCIPY[operation]) if operation in IN_SCIPY else _OPERATIONS[operation]


IN_SCIPY = MappingProxyType(
    {
        **{name: name for name in ["digamma", "zeta", "erf"]},
        **{f"bessel{kind}": f"{kind}v" for kind in "ijky"},
        "Gamma": "gamma",
        "lgamma": "gammaln",
        "normal_cdf": "ndtr",
        "log_normal_cdf": "log_ndtr",
    }
)
_OPERATIONS: MappingProxyType[str, Callable[..., Array]] = MappingProxyType(
    {
        **{name: getattr(np, name) for name in ["exp", "abs", "sign", "power"]},
        **{name: getattr(np, name) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
        **{f"a{name}": getattr(np, f"arc{name}") for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
        "add": _fold(np.add),
        "multiply": _fold(np.multiply),
        "log_abs": lambda a: np.log(np.abs(a)),
        "log1p_abs": lambda a: np.log1p(np.maximum(a, -2 - a)),
        "log_sum": _log_sum,
        "sign_sum": _sign_sum,
        "if_positive": lambda a, b: np.where(a < 0, np.nan, b) if np.any(a < 0) else b,
        "log_cosh": lambda a: np.logaddexp(a, -a) - np.log(2),
        "log_sinh": lambda a: _log_difference(a, -a) - np.log(2),
        "sign_Gamma": lambda a: np.where(a > 0, 1.0, np.nan_to_num(special.gammasgn(a), nan=1.0)),
        "trigamma": _trigamma,
        "polygamma": _polygamma,
        "log_normal_between": _log_normal_between,
        "log_gamma_lower": _log_gamma_lower,
        "log_gamma_upper": _log_gamma_upper,
        "log_beta_lower": _log_beta_lower,
        "log_besseli": lambda order, a: np.log(np.abs(special.ive(order, a))) + np.abs(a),
        "log_besselk": lambda order, a: np.log(special.kve(order, a)) - a,
    }
)
