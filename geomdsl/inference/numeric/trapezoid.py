"""The trapezoid rule, which needs a third of the nodes of panels for a smooth peak with light tails."""

from __future__ import annotations

from functools import cache

import numpy as np

from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.numeric.panels import (
    Estimate,
    Integrand,
    Lines,
    finite_logs,
    inherited_error,
    integrate,
    weighted,
)


@cache
def _rule(count: int) -> tuple[Array, Array, Array]:
    """Nodes in widths, the spacing at each, and the rows that take two Fourier coefficients."""
    t, step = np.linspace(-2.85, 2.85, count, retstep=True)
    phases = np.pi * np.outer([0.5, 0.85], np.arange(count))
    return (
        3 * np.sinh(t)[:, None],
        3 * step * np.cosh(t)[:, None],
        np.vstack([np.cos(phases), np.sin(phases)]),
    )


def integrate_smooth(f: Integrand, lines: Lines, count: int) -> Estimate:
    """As `integrate`, to which it passes the lines on which the trapezoid rule falls short."""
    nodes, spacing, fourier = _rule(3 * count - 3)
    each = np.arange(len(lines.centre))
    u = lines.centre + lines.width * nodes
    sample = f(each, np.clip(u, -lines.reach, lines.reach))
    logs = finite_logs(sample, u.shape)
    level = np.maximum(logs.max(axis=0), -1e300)
    terms = weighted(sample, logs - level, spacing)
    totals, waves = terms.sum(axis=1), fourier @ terms
    low, high = np.hypot(waves[:, 0], waves[:, 2]), np.hypot(waves[:, 1], waves[:, 3])
    # The rule's error is the Fourier coefficient at 2π, which lies 3.3 of these intervals further on.
    error = high * np.minimum(high / (low + 1e-300), 1) ** 2.5 + 4 * np.abs(terms[:, [0, -1]]).sum(axis=1)
    inherited = inherited_error(sample, terms, level).sum(axis=1)
    good = (error <= np.maximum((np.abs(totals) + totals[0]) * lines.tolerance, inherited)).all(axis=0)
    means, errors = totals[1:] / totals[0], (error + inherited) / totals[0]
    found = Estimate(level + np.log(totals[0] * lines.width), means, errors)
    rest = np.flatnonzero(~good | (np.abs(u) > lines.reach).any(axis=0))
    if rest.size:
        others = Lines(lines.centre[rest], lines.width[rest], lines.tolerance[rest], lines.reach)
        for part, better in zip(
            found, integrate(lambda line, u: f(rest[line], u), others, count), strict=True
        ):
            part[..., rest] = better
    return found
