"""Plans as vectorised functions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from geomdsl.core.expr import Expr
from geomdsl.inference.numeric.averages import average
from geomdsl.inference.numeric.operations import OPERATIONS, Array, integer_power
from geomdsl.printing.numeric import Integrals, Plan, plan

_EPSILON = float(np.finfo(float).eps)
_EXACT = ("sign", "sign_sum", "sign_Gamma", "integrals", "if_positive")


class Program:
    """A plan that runs on arrays, which broadcast. It pickles.

    An output has the shape of the inputs that it depends on, and is not a number where undefined.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.inputs = {step.detail: k for k, step in enumerate(plan.steps) if step.operation == "input"}
        self.integrates = any(step.operation == "integrals" for step in plan.steps)
        self._known: list[Array] = [None] * len(plan.steps)
        self._work: list[tuple[int, Any, tuple[int, ...], list[int]]] = []
        last_use = {j: k for k, step in enumerate(plan.steps) for j in step.operands}
        for k, (operation, operands, detail) in enumerate(plan.steps):
            if operation in ("number", "pi"):
                self._known[k] = np.float64(np.pi if operation == "pi" else _float(detail))
            elif operation != "input":
                function = _function(operation, detail)
                if all(self._known[j] is not None for j in operands):
                    with np.errstate(all="ignore"):
                        self._known[k] = function(*[self._known[j] for j in operands])
                else:
                    dead = [j for j in operands if last_use[j] == k and j not in plan.outputs]
                    self._work.append((k, function, operands, dead))

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.plan,)

    def __call__(self, *inputs: Array, jitter: np.random.Generator | None = None) -> list[Array]:
        """With `jitter`, each step is perturbed by a few roundings, which shows how many digits are lost."""
        results = self._known.copy()
        for position, k in self.inputs.items():
            results[k] = np.asarray(inputs[position], dtype=float)
        with np.errstate(all="ignore"):
            for k, function, operands, dead in self._work:
                results[k] = function(*[results[j] for j in operands])
                if jitter is not None and self.plan.steps[k].operation not in _EXACT:
                    results[k] = jittered(results[k], jitter)
                for j in dead:
                    results[j] = None
        return [results[k] for k in self.plan.outputs]

    def careful(self, *inputs: Array, absolute: Array = 0.0, relative: float = 1e-10) -> list[Array]:
        """The outputs, computed again with more digits wherever cancellation takes them past a tolerance."""
        plain = self(*inputs)
        if self.integrates:
            return plain
        jitter = np.random.default_rng(0)
        doubtful = np.False_
        for _ in range(2):
            for value, other in zip(plain, self(*inputs, jitter=jitter), strict=True):
                with np.errstate(all="ignore"):
                    doubtful = doubtful | ~(np.abs(other - value) <= absolute + relative * np.abs(value))
        for position in self.inputs:
            doubtful = doubtful & np.isfinite(inputs[position])
        doubtful = doubtful & np.isfinite(absolute)
        if not doubtful.any():
            return plain
        from geomdsl.inference.numeric.balls import exactly

        chosen = [
            np.broadcast_to(np.asarray(values, dtype=float), doubtful.shape)[doubtful]
            if position in self.inputs
            else np.zeros(doubtful.sum())
            for position, values in enumerate(inputs)
        ]
        mended = [np.array(np.broadcast_to(value, doubtful.shape)) for value in plain]
        for value, better in zip(mended, exactly(self.plan, chosen, int(doubtful.sum())), strict=True):
            value[doubtful] = np.where(np.isnan(better) & np.isinf(value[doubtful]), value[doubtful], better)
        return mended


def jittered(values: Array, jitter: np.random.Generator) -> Array:
    """`values` moved by a few units in the last place."""
    return values * (1 + _EPSILON * int(jitter.choice((-4, -3, -2, 2, 3, 4))))


def compiled(outputs: Sequence[Expr], inputs: Sequence[Expr]) -> Program:
    return Program(plan(outputs, inputs))


class Vectorised:
    """A scalar expression in closed form as a NumPy function of `inputs`, good to about ten digits."""

    def __init__(self, expr: Expr, inputs: Sequence[Expr]) -> None:
        self._program = compiled([expr], inputs)

    def __call__(self, *inputs: Array) -> Array:
        shape = np.broadcast_shapes(*map(np.shape, inputs))
        return np.array(np.broadcast_to(self._program.careful(*inputs)[0], shape))[()]


def _float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return np.inf if value > 0 else -np.inf


def _function(operation: str, detail: Any) -> Any:
    if operation == "integer_power":
        return partial(integer_power, exponent=detail)
    if operation == "item":
        return lambda results: results[detail]
    if operation == "integrals":
        return Integrator(detail)
    return OPERATIONS[operation]


class Integrator:
    """The log mass and the means that `Integrals` describes, stacked on a new first axis."""

    def __init__(self, integrals: Integrals) -> None:
        self.kind = integrals.kind
        self.support, self.body = Program(integrals.support), Program(integrals.body)

    def __call__(self, *operands: Array) -> Array:
        shape = np.broadcast_shapes(*map(np.shape, operands))
        flat = [np.broadcast_to(operand, shape).ravel() for operand in operands]
        parts = [np.broadcast_to(part, shape).ravel() for part in self.support(*operands)]

        def body(lines: Array, x: Array) -> list[Array]:
            return self.body(*(operand[lines] for operand in flat), x)

        results = average(self.kind, parts, body)
        return results.reshape(len(results), *shape)
