"""Integrals and sums by product rules. The error that is added to a ball is an estimate, not a bound."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product
from math import prod

import numpy as np
from flint import arb, ctx

from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Expr
from geomdsl.witness import jets
from geomdsl.witness.frames import Evaluate, Frame, dependence
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import VALUE, Need
from geomdsl.witness.nodes import Integral
from geomdsl.witness.pieces import rules
from geomdsl.witness.reals import Array, Divergent, Inadmissible, Real, TooCostly, ball, each
from geomdsl.witness.rules import Indices, Piece, Rule, Span

_LEVELS = 6
_MOST_NODES = 60_000
_PROBE_PRECISION = 1200
Grid = tuple[Indices, ...]


def integrate(evaluate: Evaluate, node: Integral, frame: Frame, need: Need) -> Jet:
    axes = [rules(evaluate, node, axis, frame, need) for axis in range(len(node.density.observations))]
    return jets.add([_Cell(evaluate, node, cell, frame, need).integral() for cell in product(*axes)], need)


def _size(value: Real) -> arb:
    """A lower bound of the absolute value: what may be rounding noise counts as nothing."""
    return ball(value).abs_lower()


def _summed(terms: Jet) -> Jet:
    return terms.holding(terms.data.sum(axis=1, keepdims=True))


class _Cell:
    """One rule for each observation."""

    def __init__(self, evaluate: Evaluate, node: Integral, cell: Sequence[Rule], frame: Frame, need: Need):
        self._evaluate, self._node, self._rules, self._frame, self._need = evaluate, node, cell, frame, need
        self._continuous = sum(isinstance(rule, Piece) for rule in cell)
        if self._continuous > 2:
            raise Unsupported("the evaluator integrates over at most two continuous observations")
        self._bits = ctx.prec // (3 if self._continuous <= 1 else 8)

    def _grid(self, spans: tuple[Span, ...], level: int) -> Grid:
        return tuple(tuple(rule.indices(span, level)) for rule, span in zip(self._rules, spans, strict=True))

    def _nodes(self, grid: Grid, level: int) -> tuple[Frame, list[tuple[Frame, Indices]]]:
        """The frame of the nodes that are new at a level, and for each axis its indices there."""
        density = self._node.density
        key = (density, self._rules, grid, level)
        if key not in self._frame.cache:
            if prod(map(len, grid)) > _MOST_NODES:
                raise TooCostly("an integral needs too many nodes")
            refined = [n for n, rule in enumerate(self._rules) if isinstance(rule, Piece)]
            points = [point for point in product(*grid) if not level or any(point[n] % 2 for n in refined)]
            frame, axes = self._frame, []
            columns = zip(*points, strict=True)
            for x, rule, indices in zip(density.observations, self._rules, columns, strict=True):
                axes.append((frame, indices))
                moving = frozenset().union(*(dependence(end) for end in rule if isinstance(end, Expr)))
                position = partial(self._position, self._evaluate, rule, frame, indices, level)
                frame = frame.child({(x, None): position}, moving, connected=isinstance(rule, Piece))
            self._frame.cache[key] = frame, axes
        found: tuple[Frame, list[tuple[Frame, Indices]]] = self._frame.cache[key]
        return found

    @staticmethod
    def _position(
        evaluate: Evaluate, rule: Rule, frame: Frame, indices: Indices, level: int, need: Need
    ) -> Jet:
        return rule.points(evaluate, frame, indices, level, need).reshaped((1,))

    def _weights(self, grid: Grid, level: int, need: Need) -> tuple[Frame, Jet]:
        """The kernel times the weights. It must be positive."""
        frame, axes = self._nodes(grid, level)
        if need not in frame.cache:
            weights = self._evaluate(self._node.density.kernel, frame, need)
            for rule, (outer, indices) in zip(self._rules, axes, strict=True):
                factor = rule.weights(self._evaluate, outer, indices, level, need)
                if not all((jet.truncated(VALUE).value() > 0).all() for jet in (factor, weights)):
                    raise Inadmissible("a density is not positive, or its support is empty")
                weights = jets.multiply(factor, weights, need)
            frame.cache[need] = weights
        return frame, frame.cache[need]

    def _terms(self, grid: Grid, level: int, need: Need) -> Jet:
        frame, weights = self._weights(grid, level, need)
        return jets.multiply(weights, self._evaluate(self._node.operand, frame, need), need)

    def _require_decay(self, terms: Jet, grid: Grid) -> None:
        """However small the outermost terms are, they must be falling."""
        data = terms.data.reshape(len(terms.keys), *map(len, grid), prod(terms.shape))
        for axis, rule in enumerate(self._rules):
            for outer, inner in rule.outermost():
                last, before = (
                    abs(data.take(n, 1 + axis)).sum(axis=tuple(range(1, len(grid)))) for n in (outer, inner)
                )
                if (last * 4 > before * 3).any():
                    raise Divergent

    def _probe(self) -> None:
        """Look far beyond the rule's nodes, for a divergence that sets in late. It may be too far to see."""
        grid = tuple(rule.probes() for rule in self._rules)
        try:
            with ctx.workprec(_PROBE_PRECISION):
                terms = self._terms(grid, 0, VALUE)
        except Inadmissible:
            return
        self._require_decay(terms, grid)

    def _first_spans(self) -> tuple[Span, ...]:
        """The farthest reach at which the kernel can still be told from zero."""
        key = (self._node.density, self._rules)
        choices = [rule.spans(self._bits) for rule in self._rules]
        count = max(map(len, choices))
        for n in range(self._frame.cache.get(key, 0), count):
            spans = tuple(choice[min(n, len(choice) - 1)] for choice in choices)
            try:
                self._weights(self._grid(spans, 0), 0, self._need)
                break
            except Inadmissible:
                if n == count - 1:
                    raise
                self._frame.cache[key] = n + 1
        return spans

    def _survey(self) -> tuple[Jet, Array, tuple[Span, ...]]:
        """The sum at level 0, the sum of absolute values, and the ranges in which terms matter."""
        spans = self._first_spans()
        while True:
            grid = self._grid(spans, 0)
            terms = self._terms(grid, 0, self._need)
            sizes = each(_size, terms.data)
            scale = sizes.sum(axis=1, keepdims=True)
            floor = each(lambda total: (total * arb(2) ** -(self._bits + 8)).mid(), scale)
            matters = np.asarray((sizes > floor).any(axis=(0, *range(2, sizes.ndim))))
            pairs = list(zip(self._rules, spans, strict=True))
            matters = matters.reshape([len(indices) for indices in grid])
            wider, trimmed = [], []
            for axis, (rule, span) in enumerate(pairs):
                profile = np.asarray(np.moveaxis(matters, axis, 0).reshape(matters.shape[axis], -1).any(1))
                low, high = (bool(profile[edge].any()) for edge in rule.edges(len(profile)))
                new = rule.widened(span, low, high) if low or high else span
                # The last point of an endless sum is beyond the reach of any widening.
                if new is None or (high and profile[-1] and not isinstance(rule, Piece)):
                    raise Divergent
                wider.append(new)
                if isinstance(rule, Piece) and profile.any():
                    # Even ends make it likelier that integrands share their nodes.
                    first, last = (span[0] + int(n) for n in np.flatnonzero(profile)[[0, -1]])
                    span = max(span[0], (first - 1) // 2 * 2), min(span[1], (last + 2) // 2 * 2)
                trimmed.append(span)
            if tuple(wider) == spans:
                self._require_decay(terms, grid)
                self._probe()
                return _summed(terms), scale, tuple(trimmed)
            spans = tuple(wider)

    def integral(self) -> Jet:
        need = self._need
        if all(not isinstance(rule, Piece) and rule.size for rule in self._rules):
            return _summed(self._terms(self._grid(self._first_spans(), 0), 0, need))
        total, scale, spans = self._survey()
        allowance = total.holding(scale * arb(2) ** -self._bits)
        if not self._continuous:
            return self._blurred(total, [allowance])
        # With the ranges that earlier integrands took, the nodes and the kernel's values are shared.
        key = (self._node.density, self._rules, "spans")
        earlier = zip(spans, self._frame.cache.get(key, spans), strict=True)
        spans = self._frame.cache[key] = tuple((min(a[0], b[0]), max(a[1], b[1])) for a, b in earlier)
        for level in range(1, _LEVELS + 1):
            kept = total.scaled(arb(2) ** -self._continuous)
            previous, total = (
                total,
                jets.add([kept, _summed(self._terms(self._grid(spans, level), level, need))], need),
            )
            change = jets.subtract(total, previous, need)
            relative = total.holding(each(_size, total.data) * arb(2) ** -self._bits)
            excess = jets.subtract(
                change.holding(each(_size, change.data)), jets.add([allowance, relative], need), need
            )
            if not (excess.data > 0).any():
                return self._blurred(total, [change, allowance, relative])
        raise Divergent

    def _blurred(self, total: Jet, errors: list[Jet]) -> Jet:
        radii = [error.holding(each(lambda e: arb(0, ball(e).abs_upper()), error.data)) for error in errors]
        return jets.add([total, *radii], self._need)
