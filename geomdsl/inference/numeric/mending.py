"""Computing again the values that cancellation has spoilt in floats.

Ball arithmetic does it, at some 50 µs a point. The metric of a truncated location-scale law can need
that at a million points. But there the sum that cancels is one of its terms times a function of one
argument z, the standardised end, and that function is tabulated once.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from geomdsl.inference.numeric.balls import exactly
from geomdsl.inference.numeric.operations import Array
from geomdsl.printing.numeric import Plan, Step

# Makes a plan into a function of floats.
Runner = Callable[[Plan], Callable[..., list[Array]]]

_FEW = 20
_SPECIAL = ("log_normal_cdf", "lgamma", "digamma", "trigamma")
_NODES = np.linspace(0.5, 13, 251)  # in asinh |z|


def mended(plan: Plan, inputs: Sequence[Array], plain: Array, worth: Array, run: Runner) -> Array:
    """Better values for the `plain` output of a plan at some points; not a number where there is none."""
    values, pending = plain, worth
    signs = tuple(-1.0 if x[0] < 0 else 1.0 for x in inputs)
    if len(plain) > _FEW and (by_table := _tabulated(plan, signs, run)):
        tabulated, missed = by_table(inputs)
        values, pending = np.where(missed, plain, tabulated), worth & missed
    if pending.any():
        (exact,) = exactly(plan, [x[pending] for x in inputs], int(pending.sum()))
        values[pending] = np.where(np.isnan(exact) & np.isinf(plain[pending]), plain[pending], exact)
    return values


def _points(parts: Callable[..., list[Array]], base: Array, z: Array) -> list[Array] | None:
    """Points with the given z, which differ from `base` in one input on which z depends linearly."""
    for k in range(len(base)):
        point = [np.full(3, value) for value in base]
        point[k] = base[k] + np.arange(3.0)
        first, second, third = np.broadcast_to(parts(*point)[0], 3)
        if first != second and abs(third - 2 * second + first) < 1e-12 * abs(second - first):
            point = [np.full(len(z), value) for value in base]
            point[k] = base[k] + (z - first) / (second - first)
            return point
    return None


@lru_cache(maxsize=64)
def _tabulated(
    plan: Plan, signs: tuple[float, ...], run: Runner
) -> Callable[..., tuple[Array, Array]] | None:
    """A function that gives the output, and the points that its tables do not reach.

    A table is made along one line of inputs with these `signs`, and kept only if it is right
    midway between its nodes along another.
    """
    from scipy.interpolate import make_interp_spline

    steps = list(plan.steps)
    arguments = {step.operands[0] for step in steps if step.operation in _SPECIAL}
    sums = [k for k, step in enumerate(steps) if step.operation == "log_sum" and len(step.operands) > 4]
    if len(arguments) != 1 or len(sums) != 1:
        return None
    terms = steps[sums[0]].operands
    steps.append(Step("sign_sum", terms))  # The plan has one already, unless it needs no sign.
    places = (steps.index(Step("sign_sum", terms)), sums[0])
    exact = Plan(tuple(steps), places)
    parts = run(Plan(plan.steps, (*arguments, *terms)))

    def ratios(base: Array, z: Array) -> Array:
        """The sign and logarithm of the sum over each of its terms (2 × terms × points)."""
        point = _points(parts, base, z)
        if point is None:
            return np.full((2, len(terms) // 2, len(z)), np.nan)
        sign, log = exactly(exact, point, len(z))
        each = np.array(np.broadcast_arrays(*parts(*point)))
        return np.array([sign * each[1::2], log - each[2::2]])

    tables = {}
    middles = (_NODES[1:] + _NODES[:-1]) / 2
    for side in (-1, 1):
        made = ratios(np.array(signs), side * np.sinh(_NODES))
        tested = ratios(signs * np.sqrt(np.arange(len(signs)) + 1.7), side * np.sinh(middles))
        for term, (sign, log, test_sign, test_log) in enumerate(zip(*made, *tested, strict=True)):
            if np.isfinite(log).all() and (np.hstack([sign, test_sign]) == sign[0]).all():
                spline = make_interp_spline(_NODES, log, k=7)
                if (np.abs(spline(middles) - test_log) < 1e-10 + 2e-14 * np.sinh(middles) ** 2).all():
                    tables[side] = term, sign[0], spline
    for k, place in enumerate(places):
        steps[place] = Step("input", detail=len(signs) + k)
    finish = run(Plan(tuple(steps), plan.outputs))

    def by_table(inputs: Sequence[Array]) -> tuple[Array, Array]:
        z, *each = np.broadcast_arrays(*parts(*inputs))
        t, (sign, log) = np.arcsinh(z), np.full((2, len(z)), np.nan)
        for side, (term, table_sign, spline) in tables.items():
            here = (side * t >= _NODES[0]) & (side * t <= _NODES[-1])
            sign[here] = table_sign * each[2 * term][here]
            log[here] = each[2 * term + 1][here] + spline(side * t[here])
        return finish(*inputs, sign, log)[0], np.isnan(log)

    return by_table if tables else None
