"""Pictures: a vector field's streamlines, and a scalar over two coordinates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from geomdsl.core.build import take
from geomdsl.errors import UsageError
from geomdsl.inference.model import Model, Script, finite
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.program import Vectorised
from geomdsl.inference.region import Region

_FORMATS = (".png", ".svg", ".pdf")
_GRID = 121


def check_format(path: str | Path) -> None:
    if Path(path).suffix.lower() not in _FORMATS:
        raise UsageError(
            f"cannot tell the format of {path}", hints=[f"end its name with one of {', '.join(_FORMATS)}"]
        )


def save(figure: Figure, path: str | Path) -> None:
    check_format(path)
    figure.savefig(path, dpi=140)


def literal(text: str) -> str:
    """Text that Matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


class _Plane:
    """A grid over two coordinates of a model, with the others held at given values."""

    def __init__(
        self, model: Model, ranges: Mapping[str, tuple[float, float]], at: Mapping[str, float]
    ) -> None:
        self.model, self._region = model, Region(model, support=False)
        given = {model.axis(name): [finite(name, end) for end in ends] for name, ends in ranges.items()}
        held = {model.axis(name) for name in at}
        self.axes = [*given, *(k for k in range(len(model.names)) if k not in given and k not in held)]
        if len(self.axes) != 2:
            raise UsageError(
                f"a plot needs two coordinates that vary, and {model.session.name} has {len(self.axes)} here",
                hints=[f"hold each of the others with --at, as in --at {model.names[-1]}=1"]
                * (len(self.axes) > 2),
            )
        self.held = self._region.point(model, at, [k for k in range(len(model.names)) if k not in self.axes])
        self.x, self.y = (self._ticks(axis, given.get(axis)) for axis in self.axes)
        varying = dict(zip(self.axes, np.meshgrid(self.x, self.y), strict=True))
        self._point = [(self.held | varying)[k] for k in range(len(model.names))]
        self._possible = self._region.inside(self._point)
        for axis, values in varying.items():
            lower, upper = self._region.declared.ends[axis, :, 0]
            self._possible = self._possible & (values > lower) & (values < upper)

    def _ticks(self, axis: int, ends: Sequence[float] | None) -> Array:
        if ends is None:
            lower, upper = self._region.declared.ends[axis, :, 0]
            if np.isinf(lower) and np.isinf(upper):
                lower, upper = -2, 2
            lower, upper = (
                (upper - 3 if np.isinf(lower) else lower),
                (lower + 3 if np.isinf(upper) else upper),
            )
            ends = lower + (upper - lower) * np.array([0.03, 0.97])
        if len(ends) != 2 or not ends[0] < ends[1]:
            raise UsageError(
                f"the range of {self.model.names[axis]} must run from a smaller number to a larger"
            )
        return np.linspace(ends[0], ends[1], _GRID)

    def evaluate(self, text: str) -> list[Array]:
        """A scalar, or a vector's two components in this plane, masked outside the model's ranges."""
        model = self.model
        value = model.session.expression(text, origin="the plot")
        blocks = model.parameters.shape[0]
        if len(value.expr.shape) > 1 or (value.expr.shape and not all(value.upper)):
            raise UsageError(
                f"{text} is neither a scalar nor a vector", hints=["a vector has one upper index, as in χ^a"]
            )
        parts = [value.expr]
        if value.expr.shape:
            for axis in self.axes:
                if blocks[axis] not in value.expr.shape[0]:
                    raise UsageError(f"{text} has no component along {model.names[axis]}")
            parts = [take(value.expr, [blocks[axis]]) for axis in self.axes]
        closed = [model.closed(part) for part in parts]
        model.require_values(closed, [], text)
        grids = [
            np.where(self._possible, Vectorised(part, model.coordinates)(*self._point), np.nan)
            for part in closed
        ]
        if not np.isfinite(grids).all(axis=0).any():
            raise UsageError(
                f"{text} has no value anywhere in this part of the model",
                hints=["choose other ranges with --range"],
            )
        return [np.ma.masked_invalid(grid) for grid in grids]


def _shade(axes: Axes, plane: _Plane, values: Array, text: str, pale: bool) -> None:
    low, high = np.quantile(values.compressed(), [0.005, 0.995])
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-3):
        axes.contourf(plane.x, plane.y, values, levels=[low - 1, high + 1], colors=["#dbe7f3"])
        axes.text(
            0.5,
            0.5,
            literal(f"{text} = {round(low, 12):.6g} everywhere"),
            ha="center",
            transform=axes.transAxes,
        )
        return
    logarithmic = values.min() > 0 and high > 8 * np.ma.median(values)
    if logarithmic:
        low = max(low, np.ma.median(values) / 1e3)
    levels = (np.geomspace if logarithmic else np.linspace)(low, high, 25)
    shading = axes.contourf(
        plane.x,
        plane.y,
        np.ma.clip(values, low, high),
        levels=levels,
        norm=(LogNorm if logarithmic else Normalize)(low, high),
        cmap=ListedColormap(colormaps["YlGnBu"](np.linspace(0, 0.55, 64))) if pale else "viridis",
    )
    locator = LogLocator(subs=(1, 3) if high < 1e3 * low else (1,)) if logarithmic else MaxNLocator(7)
    ticks = [tick for tick in locator.tick_values(low, high) if low <= tick <= high]
    axes.figure.colorbar(shading, ax=axes, label=literal(text), ticks=ticks, format="%g")


def plot(
    script: Script,
    *expressions: str,
    model: str | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    at: Mapping[str, float] | None = None,
    constants: Mapping[str, float] | None = None,
) -> Figure:
    """The streamlines of a vector field, the shading of a scalar, or one over the other.

    `ranges` gives the horizontal and then the vertical coordinate, and `at` holds any others.
    """
    with np.errstate(all="ignore"):
        plane = _Plane(Model(script, model, constants), ranges or {}, at or {})
        layers = [(text, plane.evaluate(text)) for text in expressions]
    scalars, vectors = ([layer for layer in layers if len(layer[1]) == count] for count in (1, 2))
    if not layers or len(scalars) > 1 or len(vectors) > 1:
        raise UsageError("a plot takes one vector field, one scalar, or one of each")
    figure = Figure(figsize=(6.4, 4.6), layout="constrained")
    axes, names = figure.add_subplot(), plane.model.names
    for text, (values,) in scalars:
        _shade(axes, plane, values, text, pale=bool(vectors))
    for _, (across, up) in vectors:
        axes.streamplot(plane.x, plane.y, across, up, color="#14304f", linewidth=0.9, arrowsize=0.9)
    subject = f"streamlines of {vectors[0][0]}" if vectors else scalars[0][0]
    held = "".join(f", {names[axis]} = {value:g}" for axis, value in plane.held.items())
    axes.set(
        xlim=plane.x[[0, -1]], ylim=plane.y[[0, -1]], xlabel=names[plane.axes[0]], ylabel=names[plane.axes[1]]
    )
    axes.set_title(literal(f"{plane.model.session.name}: {subject}{held}"))
    return figure
