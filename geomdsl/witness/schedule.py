"""The order in which dimensions and styles are tried: small and plain ones first."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, product
from random import Random
from time import monotonic

from geomdsl.core.expr import Block, Coefficient, Delta, Number, Power
from geomdsl.witness.problem import Problem
from geomdsl.witness.traits import Method, Style

Dimensions = dict[Block, int]


class Schedule:
    """A turn goes once through the dimensions. A `brief` search may have time for only one turn."""

    def __init__(self, problem: Problem, deadline: float, brief: bool, random: Random) -> None:
        self._problem, self._deadline, self._random = problem, deadline, random
        self.blocks = [block for block in problem.context.blocks if not block.single]
        self._starts_curved = brief and not any(isinstance(node, Coefficient) for node in problem.nodes)
        self._has_exponents = not problem.densities and any(
            isinstance(node, Power) and not isinstance(node.exponent, Number) for node in problem.nodes
        )
        # The seconds that an instance has taken, by its `excess`.
        self.costs: dict[int, float] = {}

    def dimensions(self, turn: int = 0) -> list[Dimensions]:
        """Those of one turn, smallest first. Every fourth turn has some above 4."""
        blocks = len(self.blocks)
        sizes = [size for size in product(range(1, 5), repeat=min(blocks, 4)) if sum(size) <= len(size) + 3]
        sizes = [size + (1,) * (blocks - len(size)) for size in sizes]
        if blocks and turn % 4 == 2:
            larger = [7] if turn == 6 else [5, 6]
            if any(isinstance(node, Delta) for node in self._problem.nodes):
                # A dimension may be compared with a number.
                larger += [
                    int(n.floor()) + step for n in self._problem.numbers if 5 < n < 200 for step in (0, 1)
                ]
            sizes += [(size,) * blocks for size in dict.fromkeys(larger)]
        return [dict(zip(self.blocks, size, strict=True)) for size in sorted(sizes, key=sum)]

    def __iter__(self) -> Iterator[tuple[int, Dimensions]]:
        for turn in count():
            for dimensions in self.dimensions(turn):
                # Each further dimension costs a few times the last, and must leave time for other values.
                below = [cost for size, cost in self.costs.items() if size < excess(dimensions)]
                expected = self.costs.get(excess(dimensions), 4 * max(below, default=0))
                if not below or expected < (self._deadline - monotonic()) / 2:
                    yield turn, dimensions

    def style(self, turn: int, attempt: int, dimensions: Dimensions, inhabited: bool) -> Style:
        """Until the domain is known to be `inhabited`, ordinary values are the likeliest to be in it."""
        spread = (0, 1)[turn] if turn < 2 else (1, 2, 2, 3, 2)[turn % 5]
        if turn % 2 and self._problem.relation.operator == ">":
            spread = 3
        if attempt > 3 or (turn > 1 and not inhabited):
            spread = self._random.choice((0, 0, 1, 2))
        if exponents := self._has_exponents and turn % 3 == 2:
            spread = 0
        # An arbitrary density that is not flat needs quadrature, which is dear in many dimensions.
        flat = (turn + attempt // 4) % 2 == 0 or excess(dimensions) > (turn % 4 == 3)
        flat &= not (self._starts_curved and turn == 0 and not excess(dimensions) and attempt < 4)
        return Style(spread, flat, self._method(turn, attempt, inhabited), exponents)

    def _method(self, turn: int, attempt: int, inhabited: bool) -> Method:
        if self._problem.equations:
            if attempt % 2 == 0 and (turn % 4 == 3 if inhabited else attempt > 1):
                return "rigid"
            if turn % 3 == 1 and attempt < 6:
                return "hyperbolic"
        return "special" if (turn + attempt) % 3 else "general"


def excess(dimensions: Dimensions) -> int:
    """How far the total dimension is above the least that it can be."""
    return sum(dimensions.values()) - len(dimensions)
