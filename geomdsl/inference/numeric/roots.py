"""Where functions of one variable change sign."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from geomdsl.inference.numeric.operations import Array


def crossings(f: Callable[[Array, Array], Array], grid: Array) -> Array:
    """The zeros of f(lines, u) between points of `grid` (points × L); not a number where a line has fewer."""
    each = np.arange(grid.shape[1])
    values = np.broadcast_to(f(each, grid), grid.shape)
    changes = (values[1:] > 0) & (values[:-1] <= 0) | (values[1:] <= 0) & (values[:-1] > 0)
    place, lines = np.nonzero(changes)
    which = changes.cumsum(axis=0)[place, lines] - 1
    a, b, at_a, at_b = (part[place + side, lines] for part in (grid, values) for side in (0, 1))
    close = 1e-12 * np.abs(b - a)
    roots = np.full((which.max(initial=-1) + 1, len(each)), np.nan)
    for count in range(80):
        if not lines.size:
            break
        # The Illinois rule, with a bisection now and then, which also finds a pole.
        share = at_b / (at_b - at_a)
        c = b + (a - b) * np.where((share >= 0) & (share <= 1) & (count % 4 != 3), share, 0.5)
        at_c = np.broadcast_to(f(lines, c[None]), (1, len(c)))[0]
        roots[which, lines] = c
        same = (at_c > 0) == (at_b > 0)
        going = (at_c != 0) & ((np.abs(c - b) > close) | (np.abs(at_c) > 1e-6 * np.abs(at_a)))
        going &= np.abs(a - b) > close
        a, at_a = np.where(same, a, b), np.where(same, at_a / 2, at_b)
        a, b, at_a, at_b, close, which, lines = (v[going] for v in (a, c, at_a, at_c, close, which, lines))
    return roots


def last_true(holds: Callable[[Array], Array], inside: Array, outside: Array) -> Array:
    """The last float from `inside` towards `outside` at which a monotone condition holds."""

    def flipped(bits: Array) -> Array:
        """Floats as integers in the same order, and back."""
        return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)

    good, bad = (flipped(np.array(end, dtype=float).view(np.int64)) for end in (inside, outside))
    for _ in range(64):
        middle = (good >> 1) + (bad >> 1) + (good & bad & 1)
        passed = holds(flipped(middle).view(float))
        good, bad = np.where(passed, middle, good), np.where(passed, bad, middle)
    return flipped(good).view(float)
