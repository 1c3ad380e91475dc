"""The possible values of the parameters: within their declared ranges, with the data in the support."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from geomdsl.core.build import add, call, multiply, negate, number, subtract
from geomdsl.core.expr import Expr, Finite, Lattice, Pi, Variable
from geomdsl.errors import UsageError
from geomdsl.inference.model import Condition, Model, finite
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.program import Program, compiled
from geomdsl.inference.numeric.ranges import Ranges
from geomdsl.inference.numeric.roots import last_true
from geomdsl.inference.sums import Rows

_STEPS = np.linspace(-1, 1, 401)[:, None]
_LADDER = 12 * _STEPS + 650 * _STEPS**15


class Limit(NamedTuple):
    """A condition on each row and at most one coordinate: `slack(coordinate, *columns)` > 0, or ≥ 0.

    `column` is the one to blame, if it reads the data, and `jump` marks a moving end of the support.
    """

    slack: Program
    strict: bool
    axis: int | None
    column: int | None
    name: str
    jump: bool = False

    def allows(self, slack: Array) -> Array:
        return slack > 0 if self.strict else slack >= 0

    def holds(self, value: Array, columns: Sequence[Array]) -> Array:
        return self.allows(self.slack(value, *columns)[0])


class Box(NamedTuple):
    """For each axis and sample, the two ends (k × 2 × samples), and whether each is itself possible."""

    ends: Array
    closed: Array

    @property
    def ranges(self) -> list[Ranges]:
        # The samples must agree on which ends are finite.
        finite = np.isfinite(self.ends).any(axis=2, keepdims=True)
        return [Ranges(*ends) for ends in np.where(finite, np.clip(self.ends, -1e100, 1e100), self.ends)]


class Breach(Exception):
    """A row of a sample breaks a limit, whatever the parameters. With no row, all break it together."""

    def __init__(self, limit: Limit, sample: int, row: int | None) -> None:
        self.limit, self.sample, self.row = limit, sample, row


class Region:
    """The limits of one model, compiled. It pickles. `walls` are those that tie coordinates together."""

    def __init__(self, model: Model, support: bool = True) -> None:
        self._count = len(model.coordinates)
        self._limits: list[Limit] = []
        walls = []
        for condition in model.conditions:
            if len(model.axes(condition.slack)) < 2:
                columns = [z for z in model.covariates if z in condition.slack.variables]
                self._add(model, condition, columns[0] if columns else None)
            else:
                model.require_values([condition.slack], [], condition.name)
                walls.append(condition.slack)
        self.walls = compiled(walls, model.coordinates)
        self._own = [limit for limit in self._limits if limit.column is None]
        ends = np.tile([[-np.inf], [np.inf]], (self._count, 1, 1))
        self.declared = Box(ends, np.zeros(ends.shape, bool))
        for limit in self._own:
            if _narrow(self.declared, limit, []).any():
                raise UsageError(f"no value of the coordinates meets {limit.name}")
        if support:
            self._add_support(model)

    def _add(self, model: Model, condition: Condition, column: Variable | None, jump: bool = False) -> None:
        axis = next(iter(model.axes(condition.slack)), None)
        slack = compiled([condition.slack], [model.coordinates[axis or 0], *model.columns])
        blamed = None if column is None else model.columns.index(column)
        self._limits.append(Limit(slack, condition.strict, axis, blamed, condition.name, jump))

    def _add_support(self, model: Model) -> None:
        density = model.closed_density
        for x, support in zip(density.observations, density.supports, strict=True):
            slacks: list[Expr] = []
            if isinstance(support, Finite):
                slacks = [negate(call("abs", multiply(*(subtract(x, value) for value in support.values))))]
            else:
                lower, upper = support
                slacks += [] if lower is None else [subtract(x, lower)]
                slacks += [] if upper is None else [subtract(upper, x)]
            if isinstance(support, Lattice):
                # sin(π (x − lower)) vanishes at whole steps, up to a rounding that grows with x.
                miss = call("abs", call("sin", multiply(Pi(), subtract(x, support.lower))))
                room = multiply(number(Fraction(1, 10**14)), add(number(1), call("abs", x)))
                slacks.append(subtract(room, miss))
            for slack in slacks:
                moving = [model.names[axis] for axis in model.axes(slack)]
                if moving and isinstance(support, Finite | Lattice):
                    raise UsageError(f"{moving[0]} moves a discrete support, so its posterior has no density")
                if len(moving) > 1:
                    raise UsageError(
                        f"one end of the support depends on both {moving[0]} and {moving[1]}",
                        hints=["take that end itself as a coordinate"],
                    )
                self._add(model, Condition(slack, False, "the support"), x, jump=bool(moving))

    @property
    def jumps(self) -> list[int]:
        """The truncation parameters."""
        return sorted({limit.axis for limit in self._limits if limit.jump and limit.axis is not None})

    def inside(self, point: Sequence[Array]) -> Array:
        """Whether a point of the box is within the walls too."""
        inside = np.True_
        for slack in self.walls(*point):
            inside = inside & (slack > 0)
        return inside

    def point(self, model: Model, values: Mapping[str, float], axes: Iterable[int]) -> dict[int, float]:
        """The values that the user gave to the coordinates `axes`, which must be possible."""
        given = {model.axis(name): finite(name, value) for name, value in values.items()}
        point = {}
        for axis in axes:
            name = model.names[axis]
            if axis not in given:
                raise UsageError(f"{name} needs a value", hints=[f"give it one with --at {name}=…"])
            point[axis] = given.pop(axis)
            for limit in self._own:
                if limit.axis == axis and not limit.holds(point[axis], []):
                    raise UsageError(f"{name} = {point[axis]:g} is outside {limit.name}")
        for axis in given:
            raise UsageError(f"{model.names[axis]} varies, so it takes no single value")
        if len(point) == self._count and not self.inside(list(point.values())):
            raise UsageError(f"these values break an assumption of {model.session.name}")
        return point

    def box(self, data: Rows) -> Box:
        """The declared ranges, narrowed to where each sample is possible."""
        box = Box(*(np.repeat(part, len(data.weights), axis=2) for part in self.declared))
        for limit in sorted(self._limits, key=lambda limit: limit.axis is not None):
            if limit.column is None:
                continue
            columns = data.columns
            if limit.axis is None:
                for sample, row in np.argwhere(~limit.holds(0.0, columns))[:1]:
                    raise Breach(limit, sample, row)
                continue
            if limit.jump and len(limit.slack.inputs) == 2:
                # Only the extremes can be the first to leave the support.
                x = columns[limit.column]
                columns = [np.column_stack([x.min(axis=1), x.max(axis=1)])] * len(columns)
            for sample in np.flatnonzero(_narrow(box, limit, columns))[:1]:
                rows = [column[sample] for column in data.columns]
                tried = _ladder(self.declared, limit.axis, len(rows[0]))[:, 0]
                possible = np.any([limit.holds(value, rows) for value in tried], axis=0)
                raise Breach(limit, sample, None if possible.all() else int(possible.argmin()))
        return box

    def on_fixed_ends(self, data: Rows) -> Array:
        """Which rows lie on a border that no coordinate moves (samples × rows)."""
        fixed = (limit for limit in self._limits if limit.axis is None)
        slacks = (limit.slack(0.0, *data.columns)[0] == 0 for limit in fixed)
        return reduce(np.logical_or, slacks, np.zeros(data.weights.shape, bool))


def _ladder(box: Box, axis: int, rows: int) -> Array:
    """Points strictly inside a range, on every scale (points × samples); fewer if each costs many `rows`."""
    ranges, u = box.ranges[axis], _LADDER[:: 1 if rows < 1000 else 10]
    u = u if any(ranges.bounded) else np.sinh(u / 2 + np.clip(u, -12, 12) / 2)
    points = ranges.value(np.arange(len(ranges.lower)), u + 0 * box.closed[axis, 0])[0]
    return np.clip(points, np.nextafter(ranges.lower, np.inf), np.nextafter(ranges.upper, -np.inf))


def _refined(points: Array, slack: Callable[[Array], Array]) -> tuple[Array, Array]:
    """More points wherever `slack` turns back on its way to zero, which it may cross; and its values."""
    values = slack(points)
    for _ in range(40):
        size = values[1:-1] * np.sign(values[1:-1])
        beside = np.minimum(*(part * np.sign(values[1:-1]) for part in (values[:-2], values[2:])))
        turns = np.flatnonzero((size < beside * (1 - 1e-9)).any(axis=1))
        if not turns.size:
            break
        gaps = np.unique([turns + 1, turns + 2])
        middles = (points[gaps - 1] + points[gaps]) / 2
        points, values = (
            np.insert(points, gaps, middles, axis=0),
            np.insert(values, gaps, slack(middles), axis=0),
        )
    return points, values


def _narrow(box: Box, limit: Limit, columns: Sequence[Array]) -> Array:
    """Narrow one range to where a limit holds for all rows. Tells the samples for which that is nowhere."""
    axis, rows = limit.axis, columns[0].shape[1] if columns else 1
    assert axis is not None

    def least(values: Array) -> Array:
        blocks = np.array_split(values, len(values)) if rows * values.size > 1e6 else [values]
        return np.concatenate([limit.slack(block[..., None], *columns)[0].min(axis=-1) for block in blocks])

    points, slacks = _refined(_ladder(box, axis, rows), least)
    passed, each = limit.allows(slacks), np.arange(points.shape[1])
    if ((passed[1:] & ~passed[:-1]).sum(axis=0) + passed[0] > 1).any():
        raise UsageError(
            f"{limit.name} leaves a coordinate more than one interval", hints=["declare its range"]
        )
    for side, order in enumerate([slice(None), slice(None, None, -1)]):
        first = passed[order].argmax(axis=0)
        if (moved := first > 0).any():
            inside, outside = points[order][first, each], points[order][np.maximum(first - 1, 0), each]
            end = last_true(lambda value: limit.allows(least(value[None])[0]), inside, outside)
            box.ends[axis, side, moved] = (np.nextafter(end, outside) if limit.strict else end)[moved]
            box.closed[axis, side, moved] = not limit.strict
    return ~passed.any(axis=0) | (box.ends[axis, 0] >= box.ends[axis, 1])
