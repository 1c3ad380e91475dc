"""Functions that are copied into exported Python, which must run without geomdsl."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import integrate

Array = Any


def _arrays(*values: Array) -> Array:
    return np.broadcast_arrays(*(np.asarray(value, dtype=float) for value in values))


def _quadrature(kind: str, item: int, points: Array, body: Array) -> Array:
    """`points` are the ends of the support, or its members. `body(x)` is the log kernel and the functions."""
    start, grid = next((end for end in points if np.isfinite(end)), 0.0), points
    if kind != "finite":
        steps = np.geomspace(1e-12, 1e12, 4000)
        steps = np.floor(steps) if kind == "lattice" else steps
        grid = start + np.concatenate([-steps[::-1], steps])
        grid = grid[(points[0] <= grid) & (grid <= points[1]) & ((grid != start) | (kind == "lattice"))]
    logs = np.nan_to_num(body(grid)[0] + 0 * grid, nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
    if kind == "interval":
        logs = logs + np.log(np.abs(grid - start))  # the mass near each point of the grid
    top = logs.max(initial=-np.inf)
    if not np.isfinite(top):
        return np.nan

    def total(weighted: bool) -> Array:
        def term(x: Array) -> Array:
            results = body(x)
            weight = np.exp(results[0] - top) + 0 * x
            return np.where(weight > 0, weight * (results[item] if weighted else 1), 0)

        if kind == "finite":
            return term(grid).sum()
        if kind == "lattice":
            last = min(points[1], 2 * grid[logs > top - 60].max() - start + 100)
            return term(np.arange(start, last + 1)).sum() if last - start < 1e7 else np.nan
        # The range is cut at each peak, so that a narrow one is not stepped over.
        summits = (np.diff(logs, prepend=-np.inf) > 0) & (np.diff(logs, append=-np.inf) <= 0)
        edges = np.array([points[0], *grid[summits & (logs > top - 60)], points[1]])
        parts = integrate.tanhsinh(term, edges[:-1], edges[1:], minlevel=4)
        return parts.integral.sum() if parts.error.sum() <= 1e-8 * np.abs(parts.integral).sum() else np.nan

    return total(True) / total(False) if item else top + np.log(total(False))


def _integral(kind: str, item: int, support: Array, body: Array, *operands: Array) -> Array:
    """The log mass of a kernel for item 0, and else a mean under it. NaN if it does not converge."""

    def one(*values: Array) -> Array:
        values = _arrays(*values)
        return _quadrature(kind, item, np.array(support(*values), dtype=float), lambda x: body(*values, x))

    return np.vectorize(one, otypes=[float])(*operands) if operands else one()
