"""Integrals and sums by product rules. The error that is added to a ball is an estimate, not a bound."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import compress, product
from math import prod
from operator import or_

from flint import arb, ctx

from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Expr
from geomdsl.witness import jets
from geomdsl.witness.frames import Evaluate, Frame, dependence
from geomdsl.witness.jets import Jet, Terms
from geomdsl.witness.monomials import VALUE, Need
from geomdsl.witness.nodes import Integral
from geomdsl.witness.pieces import rules
from geomdsl.witness.reals import ZERO, Divergent, Inadmissible, Real, TooCostly, ball
from geomdsl.witness.rules import Humps, Indices, Piece, Rule, Span

_LEVELS = 6
_MOST_NODES = 60_000
_PROBE_PRECISION = 1200
Grid = tuple[Indices, ...]


def integrate(evaluate: Evaluate, node: Integral, frame: Frame, need: Need) -> Jet:
    axes = [rules(evaluate, node, axis, frame, need) for axis in range(len(node.density.observations))]
    return jets.add([_Cell(evaluate, node, cell, frame, need).integral() for cell in product(*axes)], need)


def _size(value: Real) -> arb:
    """A lower bound of the absolute value: what may be rounding noise counts as nothing."""
    return (value if type(value) is arb else ball(value)).abs_lower()


def _summed(terms: Jet) -> Jet:
    return terms.holding(jets.nonzero({key: sum(column.values) for key, column in terms.terms.items()}))


def _positions(grid: Grid, axis: int) -> list[int]:
    """For each node of a grid, its position on one axis."""
    before, after = prod(map(len, grid[:axis])), prod(map(len, grid[axis + 1 :]))
    return [n for n in range(len(grid[axis])) for _ in range(after)] * before


class _Cell:
    """One rule for each observation."""

    def __init__(self, evaluate: Evaluate, node: Integral, cell: Sequence[Rule], frame: Frame, need: Need):
        self._evaluate, self._node, self._rules, self._frame, self._need = evaluate, node, cell, frame, need
        self._continuous = sum(isinstance(rule, Piece) for rule in cell)
        if self._continuous > 2:
            raise Unsupported("the evaluator's quadrature takes at most two continuous observations")
        self._bits = ctx.prec // (3 if self._continuous <= 1 else 8)

    def _grid(self, spans: tuple[Span, ...], level: int) -> Grid:
        return tuple(tuple(rule.indices(span, level)) for rule, span in zip(self._rules, spans, strict=True))

    def _nodes(self, grid: Grid, level: int) -> tuple[Frame, list[tuple[Frame, Indices]]]:
        """The frame of the nodes that are new at a level, and for each axis its frame and indices."""
        if prod(map(len, grid)) > _MOST_NODES:
            raise TooCostly("an integral needs too many nodes")
        points = list(product(*grid))
        if level:
            refined = [isinstance(rule, Piece) for rule in self._rules]
            points = [point for point in points if any(map((1).__and__, compress(point, refined)))]
        frame, axes = self._frame, []
        columns = zip(*points, strict=True)
        for x, rule, indices in zip(self._node.density.observations, self._rules, columns, strict=True):
            axes.append((frame, indices))
            moving = frozenset().union(*(dependence(end) for end in rule if isinstance(end, Expr)))
            position = partial(rule.points, self._evaluate, frame, indices, level)
            frame = frame.child(
                {(x, None): position}, moving, nodes=len(points), connected=isinstance(rule, Piece)
            )
        return frame, axes

    def _weights(self, grid: Grid, level: int, need: Need) -> tuple[Frame, Jet]:
        """The frame of the nodes, and the kernel times the weights. That must be positive."""
        key = (self._node.density, self._rules, grid, level)
        frame, axes = self._frame.kept(key, lambda: self._nodes(grid, level))

        def make() -> Jet:
            weights = self._evaluate.regular(self._node.density.kernel, frame, need)
            for rule, (outer, indices) in zip(self._rules, axes, strict=True):
                factor = rule.weights(self._evaluate, outer, indices, level, need)
                if not (factor.value() > 0 and weights.value() > 0):
                    raise Inadmissible("a density is not positive, or its support is empty")
                weights = jets.multiply(factor, weights, need)
            return weights

        return frame, frame.kept(need, make)

    def _terms(self, grid: Grid, level: int, need: Need) -> Jet:
        """Every entry is a column, as the weights are."""
        frame, weights = self._weights(grid, level, need)
        return jets.multiply(weights, self._evaluate(self._node.operand, frame, need), need)

    def _require_decay(self, terms: Jet, grid: Grid) -> None:
        """However small the outermost terms are, they must be falling."""
        for axis, rule in enumerate(self._rules):
            positions = _positions(grid, axis)
            for pair in rule.outermost():
                slabs = [[k for k, n in enumerate(positions) if n == end % len(grid[axis])] for end in pair]
                for column in terms.terms.values():
                    last, before = (sum(abs(column.values[k]) for k in slab) for slab in slabs)
                    if last * 4 > before * 3:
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

    def _humps(self, grid: Grid, axis: int) -> Humps:
        frame, weights = self._weights(grid, 0, self._need)

        def make() -> Humps:
            profile = [arb(0)] * len(grid[axis])
            for n, weight in zip(_positions(grid, axis), weights.terms[0].values, strict=True):
                profile[n] += weight
            floor = sum(profile) * arb(2) ** -self._bits
            rises = enumerate(zip(profile, profile[1:], profile[2:], strict=False), 1)
            return {n: here > floor for n, (before, here, after) in rises if before < here > after}

        return frame.kept(axis, make)

    def _survey(self) -> tuple[Jet, Terms, tuple[Span, ...]]:
        """The sum at level 0, the sums of absolute values, and the ranges in which terms matter."""
        spans = self._first_spans()
        while True:
            grid = self._grid(spans, 0)
            terms = self._terms(grid, 0, self._need)
            scales, matters = {}, [False] * prod(map(len, grid))
            for key, column in terms.terms.items():
                sizes = list(map(_size, column.values))
                scales[key] = sum(sizes, arb(0))
                floor = (scales[key] * arb(2) ** -(self._bits + 8)).mid()
                matters = list(map(or_, matters, map(floor.__lt__, sizes)))
            found = [set(compress(_positions(grid, axis), matters)) for axis in range(len(grid))]
            axes = list(zip(self._rules, spans, found, strict=True))
            wider = tuple(
                rule.widened(span, felt, self._humps(grid, n)) for n, (rule, span, felt) in enumerate(axes)
            )
            if wider == spans:
                self._require_decay(terms, grid)
                self._probe()
                return _summed(terms), scales, tuple(rule.trimmed(span, felt) for rule, span, felt in axes)
            spans = wider

    def integral(self) -> Jet:
        need, tolerance = self._need, arb(2) ** -self._bits
        if all(not isinstance(rule, Piece) and rule.size for rule in self._rules):
            return _summed(self._terms(self._grid(self._first_spans(), 0), 0, need))
        total, scales, spans = self._survey()
        if not self._continuous:
            return self._blurred(total, {key: scale * tolerance for key, scale in scales.items()})
        # With the ranges that earlier integrands took, the nodes and the kernel's values are shared.
        key = (self._node.density, self._rules, "spans")
        earlier = zip(spans, self._frame.cache.get(key, spans), strict=True)
        spans = self._frame.cache[key] = tuple((min(a[0], b[0]), max(a[1], b[1])) for a, b in earlier)
        # Each term that was left out is under 2⁻⁸ of the tolerance, and on a continuum they fall very fast.
        tails = 1 if self._continuous < len(self._rules) else arb(2) ** -5
        for level in range(1, _LEVELS + 1):
            previous, new = total, _summed(self._terms(self._grid(spans, level), level, need))
            total = jets.add([previous.scaled(arb(2) ** -self._continuous), new], need)
            changes = jets.subtract(total, previous, need).terms
            allowed = {k: (_size(sum_) + scales.get(k, ZERO)) * tolerance for k, sum_ in total.terms.items()}
            if not any(_size(changes.get(k, ZERO)) > most for k, most in allowed.items()):
                errors = {k: abs(changes.get(k, ZERO)) + most * tails for k, most in allowed.items()}
                return self._blurred(total, errors)
        raise Divergent

    def _blurred(self, total: Jet, errors: Terms) -> Jet:
        self._evaluate.used_quadrature = True
        radii = total.holding({key: arb(0, error.abs_upper()) for key, error in errors.items()})
        return jets.add([total, radii], self._need)
