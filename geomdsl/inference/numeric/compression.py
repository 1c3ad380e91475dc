"""A few weighted values that stand for many in a sum of a smooth function."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from geomdsl.inference.numeric.operations import Array


def bins(count: int, ratio: float, nodes: int) -> list[int]:
    """Ranks that cut sorted values into bins, which grow geometrically from both extremes inward."""
    edges = [0]
    while (edge := max(edges[-1] + nodes, int(edges[-1] * ratio))) < count // 2 - nodes:
        edges.append(edge)
    return [*edges, count // 2, *(count - edge for edge in reversed(edges))]


def gauss_rules(values: Array, weights: Array, edges: Sequence[int], nodes: int) -> tuple[Array, Array]:
    """In each bin, the Gauss rule of the data themselves: it sums polynomials of degree < 2 `nodes` exactly.

    Stieltjes's recurrence gives the Jacobi matrix, whose eigenvalues are the nodes (Golub and Welsch).
    """
    order = np.argsort(values, axis=1)
    values, weights = (np.take_along_axis(array, order, axis=1) for array in (values, weights))
    rules = []
    for first, last in pairwise(edges):
        x, w = values[:, first:last], weights[:, first:last]
        if last - first <= nodes:
            rules.append((x, w))
            continue
        low, width, mass = x[:, :1], x[:, -1:] - x[:, :1], w.sum(axis=1, keepdims=True)
        x = (x - low) / np.where(width > 0, width, 1)
        jacobi = np.zeros((len(x), nodes, nodes))
        before, here, norm = 0.0, np.sqrt(w / np.maximum(mass, 1)), np.zeros((len(x), 1))
        for k in range(nodes):
            jacobi[:, k, k] = (x * here**2).sum(axis=1)
            following = (x - jacobi[:, k, k, None]) * here - norm * before
            norm = np.linalg.norm(following, axis=1, keepdims=True)
            norm[norm < 1e-7] = 0
            before, here = here, following / np.where(norm > 0, norm, np.inf)
            jacobi[:, k + 1 : k + 2, k] = norm
        roots, vectors = np.linalg.eigh(jacobi)
        rules.append((low + width * np.clip(roots, 0, 1), mass * vectors[:, 0] ** 2))
    return np.hstack([x for x, _ in rules]), np.hstack([w for _, w in rules])
