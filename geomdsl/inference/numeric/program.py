"""Plans as vectorised functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from geomdsl.core.expr import Expr
from geomdsl.inference.numeric.averages import average
from geomdsl.inference.numeric.mending import mended
from geomdsl.inference.numeric.operations import OPERATIONS, Array, integer_power
from geomdsl.inference.numeric.ranges import Logged
from geomdsl.printing.numeric import Integrals, Plan, Step, plan

_EPSILON = float(np.finfo(float).eps)
_EXACT = ("sign", "sign_sum", "sign_Gamma", "integrals", "if_positive")


def _ten_digits(value: Array) -> Array:
    return 1e-10 * np.abs(value)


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
        results, logs = self._known.copy(), {}
        for position, k in self.inputs.items():
            results[k] = np.asarray(inputs[position], dtype=float)
            if isinstance(inputs[position], Logged) and inputs[position].log is not None:
                logs[k] = inputs[position].log
        with np.errstate(all="ignore"):
            for k, function, operands, dead in self._work:
                values = [results[j] for j in operands]
                results[k] = function(*values)
                if logs and operands and operands[0] in logs:
                    results[k] = _by_logarithm(self.plan.steps[k], logs[operands[0]], values[-1], results[k])
                if jitter is not None and self.plan.steps[k].operation not in _EXACT:
                    results[k] = jittered(results[k], jitter)
                for j in dead:
                    results[j] = None
        return [results[k] for k in self.plan.outputs]

    def careful(
        self, *inputs: Array, allowed: Callable[[Array], Array] = _ten_digits, worth: Array = True
    ) -> Array:
        """The one output, computed again with more digits wherever cancellation may have spoilt it.

        `allowed` gives the error that a value may have. Slow methods serve only the points `worth` them.
        """
        (value,) = self(*inputs)
        if self.integrates:
            return value
        jitter = np.random.default_rng(0)
        others = [self(*inputs, jitter=jitter)[0] for _ in range(2)]
        with np.errstate(all="ignore"):
            room = allowed(reduce(np.fmax, others, value))
            doubtful = ~((np.abs(others[0] - value) <= room) & (np.abs(others[1] - value) <= room))
            for position in self.inputs:
                doubtful = doubtful & np.isfinite(inputs[position])
            doubtful = doubtful | np.zeros(np.shape(worth), bool)
            if not doubtful.any():
                return value
            chosen = [
                np.broadcast_to(np.asarray(values if k in self.inputs else 0, float), doubtful.shape)[
                    doubtful
                ]
                for k, values in enumerate(inputs)
            ]
            result = np.array(np.broadcast_to(value, doubtful.shape))
            worth = np.broadcast_to(worth, doubtful.shape)[doubtful]
            result[doubtful] = mended(self.plan, chosen, result[doubtful], worth, Program)
        return result


def _by_logarithm(step: Step, log: Array, last: Array, plain: Array) -> Array:
    """A step whose first operand has this `log`, which is not a number where that operand is negative."""
    match step.operation:
        case "log_abs":
            better = log
        case "sign":
            better = 1 + 0 * log
        case "power":
            better = np.exp(last * log)
        case _:
            return plain
    return np.where(np.isnan(better), plain, better)


def jittered(values: Array, jitter: np.random.Generator) -> Array:
    """`values` moved by a few units in the last place."""
    return values * (1 + _EPSILON * (-4, -3, -2, 2, 3, 4)[int(6 * jitter.random())])


def compiled(outputs: Sequence[Expr], inputs: Sequence[Expr]) -> Program:
    return Program(plan(outputs, inputs))


class Domain:
    """Where some closed forms have the given signs. One that needs more than `inputs` is left out."""

    def __init__(self, conditions: Sequence[tuple[Expr, frozenset[int]]], inputs: Sequence[Expr]) -> None:
        known = frozenset().union(*(leaf.variables for leaf in inputs))
        kept = [(value, signs) for value, signs in conditions if value.variables <= known]
        self._values = compiled([value for value, _ in kept], inputs)
        self._wrong = [list({-1, 0, 1} - signs) for _, signs in kept]

    def restricted(self, result: Array, *inputs: Array) -> Array:
        """`result`, but not a number wherever a sign is known to be wrong."""
        for value, wrong in zip(self._values(*inputs) if self._wrong else (), self._wrong, strict=True):
            result = np.where(np.isin(np.sign(value), wrong), np.nan, result)
        return result


class Vectorised:
    """A scalar expression in closed form as a NumPy function of `inputs`, good to about nine digits."""

    def __init__(self, expr: Expr, inputs: Sequence[Expr]) -> None:
        self._program = compiled([expr], inputs)

    def __call__(self, *inputs: Array) -> Array:
        shape = np.broadcast_shapes(*map(np.shape, inputs))
        return np.array(np.broadcast_to(self._program.careful(*inputs), shape))[()]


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
