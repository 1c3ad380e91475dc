"""Plans as vectorised functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce
from random import Random
from typing import Any

import numpy as np

from geomdsl.core.expr import Expr
from geomdsl.inference.numeric.averages import average
from geomdsl.inference.numeric.balls import exactly
from geomdsl.inference.numeric.operations import Array, function, integer_power
from geomdsl.inference.numeric.ranges import Logged
from geomdsl.inference.numeric.tables import tabulated
from geomdsl.printing.numeric import Integrals, Plan, Step, plan

_EPSILON = float(np.finfo(float).eps)
_EXACT = ("sign", "sign_sum", "sign_Gamma", "integrals", "if_positive", "scaled")
_WORTH_A_TABLE = 500  # points, in ball arithmetic


class Jitter:
    """Moves values by a few units in the last place, differently at each call and the same in each run."""

    def __init__(self) -> None:
        self._random = Random(0).random

    def __call__(self, values: Array) -> Array:
        return values * (1 + _EPSILON * (-4, -3, -2, 2, 3, 4)[int(6 * self._random())])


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
                compute = _function(operation, detail)
                if all(self._known[j] is not None for j in operands):
                    with np.errstate(all="ignore"):
                        self._known[k] = compute(*[self._known[j] for j in operands])
                else:
                    dead = [j for j in operands if last_use[j] == k and j not in plan.outputs]
                    self._work.append((k, compute, operands, dead))

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.plan,)

    def __call__(self, *inputs: Array, jitter: Jitter | None = None) -> list[Array]:
        """With `jitter`, each step is perturbed by a few roundings, which shows how many digits are lost."""
        results, logs = self._known.copy(), {}
        for position, k in self.inputs.items():
            results[k] = np.asarray(inputs[position], dtype=float)
            if isinstance(inputs[position], Logged) and inputs[position].log is not None:
                logs[k] = inputs[position].log
        with np.errstate(all="ignore"):
            for k, compute, operands, dead in self._work:
                values = [results[j] for j in operands]
                results[k] = compute(*values)
                if logs and operands and operands[0] in logs:
                    results[k] = _by_logarithm(self.plan.steps[k], logs[operands[0]], values[-1], results[k])
                if jitter is not None and self.plan.steps[k].operation not in _EXACT:
                    results[k] = jitter(results[k])
                for j in dead:
                    results[j] = None
        return [results[k] for k in self.plan.outputs]

    @cached_property
    def tabulated(self) -> Program | None:
        """The same outputs, with a table in place of a sum that cancels."""
        with np.errstate(all="ignore"):
            plan = None if self.integrates else tabulated(self.plan)
        return plan and Program(plan)

    def _checked(self, inputs: Sequence[Array], allowed: Callable[[Array], Array]) -> tuple[Array, Array]:
        """The one output, and where rounding moves it by more than is `allowed`."""
        jitter = Jitter()
        value, *others = (self(*inputs, jitter=each)[0] for each in (None, jitter, jitter))
        room = allowed(reduce(np.fmax, others, value))
        return value, ~((np.abs(others[0] - value) <= room) & (np.abs(others[1] - value) <= room))

    @np.errstate(all="ignore")
    def careful(
        self, *inputs: Array, allowed: Callable[[Array], Array] = _ten_digits, worth: Array = True
    ) -> Array:
        """The one output, computed again with more digits wherever cancellation may have spoilt it.

        `allowed` gives the error that a value may have. Only the points `worth` it are computed again.
        """
        if self.integrates:
            return self(*inputs)[0]
        value, doubtful = self._checked(inputs, allowed)
        doubtful = reduce(np.logical_and, (np.isfinite(inputs[k]) for k in self.inputs), doubtful & worth)
        if doubtful.sum() > _WORTH_A_TABLE and self.tabulated:
            better, still = self.tabulated._checked(inputs, allowed)
            value, doubtful = np.where(doubtful & ~still, better, value), doubtful & still
        if not doubtful.any():
            return value
        points = [
            np.broadcast_to(np.asarray(x if k in self.inputs else 0, float), doubtful.shape)[doubtful]
            for k, x in enumerate(inputs)
        ]
        value = np.array(np.broadcast_to(value, doubtful.shape))
        (exact,) = exactly(self.plan, points, int(doubtful.sum()))
        value[doubtful] = np.where(np.isnan(exact) & np.isinf(value[doubtful]), value[doubtful], exact)
        return value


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


def _function(operation: str, detail: Any) -> Callable[..., Array]:
    match operation:
        case "integer_power":
            return partial(integer_power, exponent=detail)
        case "item":
            return lambda results: results[detail]
        case "integrals":
            return Integrator(detail)
        case "scaled":
            return lambda a: detail * a
        case "tabulated":
            return lambda a, z: a + detail(z)
    return function(operation)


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
