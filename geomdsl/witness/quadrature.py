"""Integrals and sums by product rules. The error that is added to a ball is an estimate, not a bound."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product
from math import prod

import numpy as np
from flint import arb, ctx

from geomdsl.core.expr import Expr
from geomdsl.witness import jets
from geomdsl.witness.frames import Evaluate, Frame, dependence
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import VALUE, Need
from geomdsl.witness.nodes import Integral
from geomdsl.witness.pieces import rules
from geomdsl.witness.reals import Array, Inadmissible, Real, TooCostly, ball, each
from geomdsl.witness.rules import Piece, Rule, Span

_LEVELS = 6
_MOST_NODES = 60_000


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
        self._bits = ctx.prec // (3 if self._continuous <= 1 else 8)

    def _nodes(self, spans: tuple[Span, ...], level: int) -> tuple[Frame, list[tuple[Frame, list[int]]]]:
        """The frame of the nodes that are new at a level, and for each axis its indices there."""
        density = self._node.density
        key = (density, self._rules, spans, level)
        if key not in self._frame.cache:
            grid = [rule.indices(span, level) for rule, span in zip(self._rules, spans, strict=True)]
            if prod(map(len, grid)) > _MOST_NODES:
                raise TooCostly("an integral needs too many nodes")
            refined = [n for n, rule in enumerate(self._rules) if isinstance(rule, Piece)]
            points = [point for point in product(*grid) if not level or any(point[n] % 2 for n in refined)]
            frame, axes = self._frame, []
            for x, rule, indices in zip(
                density.observations, self._rules, zip(*points, strict=True), strict=True
            ):
                axes.append((frame, list(indices)))
                moving = frozenset().union(*(dependence(end) for end in rule if isinstance(end, Expr)))
                position = partial(self._position, self._evaluate, rule, frame, indices, level)
                frame = frame.child({(x, None): position}, moving, connected=isinstance(rule, Piece))
            self._frame.cache[key] = frame, axes
        found: tuple[Frame, list[tuple[Frame, list[int]]]] = self._frame.cache[key]
        return found

    @staticmethod
    def _position(
        evaluate: Evaluate, rule: Rule, frame: Frame, indices: Sequence[int], level: int, need: Need
    ) -> Jet:
        return rule.points(evaluate, frame, indices, level, need).reshaped((1,))

    def _weights(self, spans: tuple[Span, ...], level: int) -> tuple[Frame, Jet]:
        """The kernel times the weights. It must be positive."""
        frame, axes = self._nodes(spans, level)
        if self._need not in frame.cache:
            weights = self._evaluate(self._node.density.kernel, frame, self._need)
            for rule, (outer, indices) in zip(self._rules, axes, strict=True):
                factor = rule.weights(self._evaluate, outer, indices, level, self._need)
                for jet in (factor, weights):
                    if not (jet.truncated(VALUE).value() > 0).all():
                        raise Inadmissible("a density is not positive, or its support is empty")
                weights = jets.multiply(factor, weights, self._need)
            frame.cache[self._need] = weights
        return frame, frame.cache[self._need]

    def _terms(self, spans: tuple[Span, ...], level: int) -> Jet:
        frame, weights = self._weights(spans, level)
        return jets.multiply(weights, self._evaluate(self._node.operand, frame, self._need), self._need)

    def _first_spans(self) -> tuple[Span, ...]:
        """The farthest reach at which the kernel can still be told from zero."""
        key = (self._node.density, self._rules)
        choices = [rule.spans(self._bits) for rule in self._rules]
        count = max(map(len, choices))
        for n in range(self._frame.cache.get(key, 0), count):
            spans = tuple(choice[min(n, len(choice) - 1)] for choice in choices)
            try:
                self._weights(spans, 0)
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
            terms = self._terms(spans, 0)
            sizes = each(_size, terms.data)
            scale = sizes.sum(axis=1, keepdims=True)
            floor = each(lambda total: (total * arb(2) ** -(self._bits + 8)).mid(), scale)
            matters = np.asarray((sizes > floor).any(axis=(0, *range(2, sizes.ndim))))
            pairs = list(zip(self._rules, spans, strict=True))
            matters = matters.reshape([len(rule.indices(span, 0)) for rule, span in pairs])
            wider, trimmed = [], []
            for axis, (rule, span) in enumerate(pairs):
                profile = np.asarray(np.moveaxis(matters, axis, 0).reshape(matters.shape[axis], -1).any(1))
                low, high = (bool(profile[edge].any()) for edge in rule.edges(len(profile)))
                if (new := rule.widened(span, low, high) if low or high else span) is None:
                    raise Inadmissible("a mean does not visibly converge")
                wider.append(new)
                if isinstance(rule, Piece) and profile.any():
                    # Even ends make it likelier that integrands share their nodes.
                    first, last = (span[0] + int(n) for n in np.flatnonzero(profile)[[0, -1]])
                    span = max(span[0], (first - 1) // 2 * 2), min(span[1], (last + 2) // 2 * 2)
                trimmed.append(span)
            if tuple(wider) == spans:
                return _summed(terms), scale, tuple(trimmed)
            spans = tuple(wider)

    def integral(self) -> Jet:
        need = self._need
        if all(not isinstance(rule, Piece) and rule.size for rule in self._rules):
            return _summed(self._terms(self._first_spans(), 0))
        total, scale, spans = self._survey()
        allowance = total.holding(scale * arb(2) ** -self._bits)
        if not self._continuous:
            return self._blurred(total, [allowance])
        for level in range(1, _LEVELS + 1):
            kept = total.scaled(arb(2) ** -self._continuous)
            previous, total = total, jets.add([kept, _summed(self._terms(spans, level))], need)
            change = jets.subtract(total, previous, need)
            relative = total.holding(each(_size, total.data) * arb(2) ** -self._bits)
            excess = jets.subtract(
                change.holding(each(_size, change.data)), jets.add([allowance, relative], need), need
            )
            if not (excess.data > 0).any():
                return self._blurred(total, [change, allowance, relative])
        raise Inadmissible("a mean does not visibly converge")

    def _blurred(self, total: Jet, errors: list[Jet]) -> Jet:
        radii = [error.holding(each(lambda e: arb(0, ball(e).abs_upper()), error.data)) for error in errors]
        return jets.add([total, *radii], self._need)
