"""The possible values of the parameters: within their declared ranges, with the data in the support."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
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

_LADDER = np.sinh(np.linspace(-7.2, 7.2, 41))


class Limit(NamedTuple):
    """A condition on each row and at most one coordinate: `slack(coordinate, *columns)` > 0, or ≥ 0.

    `column` is the one to blame, and `jump` marks an end of the support.
    """

    slack: Program
    strict: bool
    axis: int | None
    column: int
    name: str
    jump: bool = False

    def holds(self, value: Array, columns: Sequence[Array]) -> Array:
        (slack,) = self.slack(value, *columns)
        return slack > 0 if self.strict else slack >= 0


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
        self.limits: list[Limit] = []
        walls = []
        for condition in model.conditions:
            if len(model.axes(condition.slack)) < 2:
                self._add(
                    model,
                    condition,
                    next((c for c in model.covariates if c in condition.slack.variables), None),
                )
            else:
                model.require_values([condition.slack], [], condition.name)
                walls.append(condition.slack)
        self.walls = compiled(walls, model.coordinates)
        self.declared = self._narrowed(
            self._everything(), [limit for limit in self.limits if limit.column < 0], None
        )
        if support:
            self._add_support(model)

    def _everything(self) -> Box:
        ends = np.tile([[-np.inf], [np.inf]], (self._count, 1, 1))
        return Box(ends, np.zeros(ends.shape, bool))

    def _add(self, model: Model, condition: Condition, column: Variable | None, jump: bool = False) -> None:
        axis = next(iter(model.axes(condition.slack)), None)
        slack = compiled([condition.slack], [model.coordinates[axis or 0], *model.columns])
        blamed = -1 if column is None else model.columns.index(column)
        self.limits.append(Limit(slack, condition.strict, axis, blamed, condition.name, jump))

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
        return sorted({limit.axis for limit in self.limits if limit.jump and limit.axis is not None})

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
            for limit in self.limits:
                if limit.axis == axis and limit.column < 0 and not limit.holds(point[axis], []):
                    raise UsageError(f"{name} = {point[axis]:g} is outside {limit.name}")
        for axis in given:
            raise UsageError(f"{model.names[axis]} varies, so it takes no single value")
        if len(point) == self._count and not self.inside(list(point.values())):
            raise UsageError(f"these values break an assumption of {model.session.name}")
        return point

    def box(self, data: Rows) -> Box:
        samples = len(data.weights)
        box = Box(*(np.repeat(part, samples, axis=2) for part in self.declared))
        return self._narrowed(box, [limit for limit in self.limits if limit.column >= 0], data)

    def _narrowed(self, box: Box, limits: Sequence[Limit], data: Rows | None) -> Box:
        for limit in sorted(limits, key=lambda limit: limit.axis is not None):
            columns = data.columns if data else []
            if limit.axis is None:
                for sample, row in np.argwhere(~limit.holds(0.0, columns))[:1]:
                    raise Breach(limit, sample, row)
                continue
            if limit.jump and len(limit.slack.inputs) == 2:
                # Only the extremes can be the first to leave the support.
                x = columns[limit.column]
                columns = [np.column_stack([x.min(axis=1), x.max(axis=1)])] * len(columns)

            def holds(value: Array, limit: Limit = limit, columns: Sequence[Array] = columns) -> Array:
                return limit.holds(value[:, None], columns).all(axis=1)

            empty = _narrow(box, limit, holds)
            if empty.any():
                if data is None:
                    raise UsageError(f"no value of the coordinates meets {limit.name}")
                sample = int(empty.argmax())
                tried = _ladder(self.declared, limit.axis)[:, 0]
                rows = [column[sample] for column in data.columns]
                possible = np.any([limit.holds(value, rows) for value in tried], axis=0)
                raise Breach(limit, sample, None if possible.all() else int(possible.argmin()))
        return box


def _ladder(box: Box, axis: int) -> Array:
    """Points across a range, on every scale (points × samples), all strictly inside it."""
    ranges = box.ranges[axis]
    u = _LADDER[:, None] if any(ranges.bounded) else np.sinh(_LADDER[:, None] / 2)
    points = ranges.value(np.arange(len(ranges.lower)), u + 0 * box.closed[axis, 0])[0]
    return np.clip(points, np.nextafter(ranges.lower, np.inf), np.nextafter(ranges.upper, -np.inf))


def _narrow(box: Box, limit: Limit, holds: Callable[[Array], Array]) -> Array:
    """Narrow one range to where a condition holds, and tell the samples for which that is nowhere."""
    assert limit.axis is not None
    points = _ladder(box, limit.axis)
    passed = np.array([holds(point) for point in points])
    if ((passed[1:] & ~passed[:-1]).sum(axis=0) + passed[0] > 1).any():
        raise UsageError(
            f"{limit.name} leaves a coordinate more than one interval", hints=["declare its range"]
        )
    each = np.arange(points.shape[1])
    for side, order in enumerate([slice(None), slice(None, None, -1)]):
        first = passed[order].argmax(axis=0)
        if first.any():
            inside, outside = points[order][first, each], points[order][np.maximum(first - 1, 0), each]
            end = last_true(holds, inside, outside)
            box.ends[limit.axis, side, first > 0] = (np.nextafter(end, outside) if limit.strict else end)[
                first > 0
            ]
            box.closed[limit.axis, side, first > 0] = not limit.strict
    return ~passed.any(axis=0) | (box.ends[limit.axis, 0] >= box.ends[limit.axis, 1])
