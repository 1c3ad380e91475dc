"""Sums that cancel, replaced by tables.

The metric of a truncated location-scale law loses all its digits far along a ridge, and ball arithmetic
is too slow for the million points of a quadrature. But there the sum that cancels is one of its terms
times a function of one argument z, the standardised end, and that function is tabulated once.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from geomdsl.inference.numeric.balls import exactly
from geomdsl.inference.numeric.operations import Array
from geomdsl.printing.numeric import Plan, Step

_SPECIAL = ("log_normal_cdf", "lgamma", "digamma", "trigamma")
# The pieces are equally wide in asinh t, where t = asinh z.
_PIECES, _WIDTH, _DEGREE = 32, 0.2, 11
_END = np.sinh(_PIECES * _WIDTH / 2)
_NODES = np.cos(np.pi * (np.arange(_DEGREE + 1) + 0.5) / (_DEGREE + 1))
_TESTS = np.sinh(np.sinh(np.linspace(-3.27, 3.27, 48)))  # Much further out, FLINT bounds erfc too loosely.
_ALLOWED = 1e-9 + 1e-17 * _TESTS**2  # less than the rounding of log Φ(z)


class Table(NamedTuple):
    """A function of z: polynomials on pieces (powers × pieces), and straight in t beyond them."""

    coefficients: Array
    slopes: Array

    def __call__(self, z: Array) -> Array:
        t = np.arcsinh(z)
        within = np.clip(t, -_END, _END)
        place = np.arcsinh(within) / _WIDTH + _PIECES / 2
        piece = np.fmin(place, _PIECES - 1).astype(int)
        s, value = 2 * (place - piece) - 1, 0.0
        for row in self.coefficients:
            value = value * s + row[piece]
        return value + (t - within) * np.where(t < 0, *self.slopes)


def _table(values: Array) -> Table:
    """From the values at the nodes of each piece (nodes × pieces)."""
    table = Table(np.polyfit(_NODES, values, _DEGREE), np.zeros(2))
    ends = table(np.sinh([[-_END, _END - 1], [1 - _END, _END]]))
    return table._replace(slopes=ends[1] - ends[0])


def _line(argument: Plan, base: Array, z: Array) -> list[Array] | None:
    """Inputs with the given z, which differ from `base` in one on which z depends linearly."""
    for k, unit in enumerate(np.eye(len(base))):
        first, second, third = exactly(argument, base[:, None] + np.outer(unit, range(3)), 3)[0]
        if first != second and abs(third - 2 * second + first) < 1e-12 * abs(second - first):
            return [value + (j == k) * (z - first) / (second - first) for j, value in enumerate(base)]
    return None


def _ratios(plan: Plan, argument: int, total: int, bases: Array, z: Array) -> Iterator[Array]:
    """A sum over each of its terms (terms × z), along a line through each base at which it has values."""
    steps, terms = list(plan.steps), plan.steps[total].operands

    def step(operation: str, *operands: int, detail: int | None = None) -> int:
        steps.append(Step(operation, operands, detail))
        return len(steps) - 1

    sign, minus, ratios = step("sign_sum", *terms), step("number", detail=-1), []
    for term_sign, term_log in zip(terms[::2], terms[1::2], strict=True):
        size = step("exp", step("add", total, step("multiply", minus, term_log)))
        ratios.append(step("multiply", sign, term_sign, size))
    for base in bases:
        if line := _line(_needed(steps, [argument]), base, z):
            values = exactly(_needed(steps, ratios), line, len(z))
            if not np.isnan(values).all():
                yield values


def _needed(steps: list[Step], outputs: list[int]) -> Plan:
    """The plan of some outputs. A step that they do not need is left in its place, as a number."""
    needed = set(outputs)
    for k in reversed(range(len(steps))):
        needed.update(steps[k].operands if k in needed else ())
    return Plan(
        tuple(s if k in needed else Step("number", detail=0) for k, s in enumerate(steps)), tuple(outputs)
    )


def tabulated(plan: Plan) -> Plan | None:
    """The plan with a table for its one long sum, if that is right along other lines of inputs too.

    It has two more operations: `scaled` is a times the number `detail`, and `tabulated` is a + `detail`(z).
    """
    steps = list(plan.steps)
    arguments = {step.operands[0] for step in steps if step.operation in _SPECIAL}
    sums = [k for k, step in enumerate(steps) if step.operation == "log_sum" and len(step.operands) > 4]
    if len(arguments) != 1 or len(sums) != 1:
        return None
    (argument,), (total,) = arguments, sums
    terms, inputs = steps[total].operands, [step.detail for step in steps if step.operation == "input"]
    signs = np.ones((2 ** len(inputs), max(inputs) + 1))
    signs[:, inputs] = list(product([1, -1], repeat=len(inputs)))
    z = np.sinh(np.sinh(_WIDTH * (np.arange(_PIECES) + (_NODES[:, None] + 1 - _PIECES) / 2)))
    made = next(_ratios(plan, argument, total, signs, z.ravel()), ())
    tests = list(_ratios(plan, argument, total, signs * np.sqrt(np.arange(signs.shape[1]) + 1.7), _TESTS))
    for term, ratios in enumerate(made):
        sign, logs = np.sign(ratios[0]), np.log(ratios * np.sign(ratios[0]))
        if np.isfinite(logs).all() and tests:
            table = _table(logs.reshape(z.shape))
            if all((np.abs(np.log(sign * test[term]) - table(_TESTS)) < _ALLOWED).all() for test in tests):
                for k, step in enumerate(steps):
                    if step == Step("sign_sum", terms):
                        steps[k] = Step("scaled", (terms[2 * term],), float(sign))
                steps[total] = Step("tabulated", (terms[2 * term + 1], argument), table)
                return _needed(steps, list(plan.outputs))
    return None
