"""Charts, covariant and Lie derivatives, and the raising of indices, in terms of the primitives.

A tensor whose slot runs over part of the coordinates counts as zero in the rest.
A connection's slots are (i, j, k) in ∇_i ∂_j = D_{ij}^k ∂_k.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from geomdsl.core import build
from geomdsl.core.expr import Assemble, Block, Derivative, Expr, Inverse, Range, Variable


@dataclass(eq=False, repr=False)
class Chart:
    """Coordinate functions, whose blocks correspond by position to those of the first chart.

    `names` has its single coordinates. The indices of the blocks in `swapped` change position.
    `depends` has the blocks of the first chart on which each of its own may depend.
    """

    name: str
    functions: Expr
    names: dict[str, Block]
    swapped: frozenset[Block]
    depends: dict[Block, set[Block]]

    def keeps(self, range_: Range, upper: bool) -> bool:
        """Whether a slot that is zero outside `range_` is so in this chart too."""
        if upper:
            return all(old.isdisjoint(range_) for new, old in self.depends.items() if new not in range_)
        return all(self.depends[new].issubset(range_) for new in range_)


def apply(matrix: Expr, tensor: Expr, slot: int) -> Expr:
    """matrix[a, b] tensor[…, b, …], with a in the place of b."""
    slots = list(range(len(tensor.shape)))
    block = build.take(matrix, (matrix.shape[0], tensor.shape[slot]))
    output = ["new" if k == slot else k for k in slots]
    return build.contract([(block, ["new", slot]), (tensor, slots)], output)


def _swap(matrix: Expr) -> Expr:
    return build.transpose(matrix, (1, 0))


class Geometry:
    """The operations on one space. `chart` is None for the first chart."""

    def __init__(self, coordinates: Variable) -> None:
        self.coordinates = coordinates
        self.blocks: Range = coordinates.shape[0]
        self._inverses: dict[Expr, Expr] = {}
        self._moved: dict[tuple[Expr, Expr, int], Expr] = {}

    def widen(self, tensor: Expr) -> Expr:
        shape = (self.blocks,) * len(tensor.shape)
        return tensor if tensor.shape == shape else Assemble(shape, ((tensor.shape, tensor),))

    def jacobian(self, chart: Chart) -> Expr:
        """∂_a y^b"""
        return Derivative(chart.functions, self.coordinates, self.blocks)

    def partial(self, operand: Expr, range_: Range, chart: Chart | None) -> Expr:
        if chart is None:
            return Derivative(operand, self.coordinates, range_)
        frame = build.take(Inverse(self.jacobian(chart)), (range_, self.blocks))
        return apply(frame, Derivative(operand, self.coordinates, self.blocks), 0)

    def inverse(self, matrix: Expr) -> Expr:
        return self._inverses.get(matrix) or Inverse(matrix)

    def move(self, tensor: Expr, slot: int, metric: Expr, up: bool) -> Expr:
        """Raises or lowers one slot. Moving it back gives the expression that it came from."""
        known = self._moved.get((tensor, metric, slot))
        if known is not None:
            return known
        moved = apply(self.inverse(metric) if up else metric, tensor, slot)
        if moved.shape == tensor.shape:
            self._moved[moved, metric, slot] = tensor
        return moved

    def transform(self, tensor: Expr, upper: Sequence[bool], kind: str, chart: Chart) -> Expr:
        """The components in `chart`, by the law of that kind of object."""
        forward = self.jacobian(chart)
        back = Inverse(forward)
        result = tensor
        for slot, up in enumerate(upper):
            kept = kind == "metric" or chart.keeps(tensor.shape[slot], up)
            range_ = tensor.shape[slot] if kept else self.blocks
            matrix = build.take(_swap(forward) if up else back, (range_, self.blocks))
            result = apply(matrix, result, slot)
        if kind == "metric" and tensor.shape[0] == self.blocks:
            self._inverses[result] = self.transform(Inverse(tensor), (True, True), "tensor", chart)
        if kind == "connection":
            bend = self.partial(back, self.blocks, chart)
            result = build.add(result, build.contract([(bend, "ijl"), (forward, "lk")], "ijk"))
        return result

    def levi_civita(self, metric: Expr, chart: Chart | None) -> Expr:
        """Γ_{ij,k} = (∂_i g_{jk} + ∂_j g_{ik} − ∂_k g_{ij})/2, with k raised."""
        slope = self.partial(metric, self.blocks, chart)
        terms = (slope, build.transpose(slope, (1, 0, 2)), build.negate(build.transpose(slope, (1, 2, 0))))
        return self.move(build.multiply(build.HALF, build.add(*terms)), 2, metric, up=True)

    def covariant(self, tensor: Expr, upper: Sequence[bool], connection: Expr, chart: Chart | None) -> Expr:
        """∇ of a tensor over all coordinates, with the derivative's slot first."""
        slots = list(range(len(upper)))
        terms = [self.partial(tensor, self.blocks, chart)]
        for slot, up in enumerate(upper):
            inner = ["m" if k == slot else k for k in slots]
            labels = ["d", "m", slot] if up else ["d", slot, "m"]
            term = build.contract([(connection, labels), (tensor, inner)], ["d", *slots])
            terms.append(term if up else build.negate(term))
        return build.add(*terms)

    def lie(self, field: Expr, tensor: Expr, upper: Sequence[bool], kind: str, chart: Chart | None) -> Expr:
        """The Lie derivative of a tensor or a connection over all coordinates."""
        slots = list(range(len(upper)))
        field = self.widen(field)
        slope = self.partial(field, self.blocks, chart)
        along = self.partial(tensor, self.blocks, chart)
        terms = [build.contract([(field, ["m"]), (along, ["m", *slots])], slots)]
        for slot, up in enumerate(upper):
            terms.append(
                build.negate(apply(_swap(slope), tensor, slot)) if up else apply(slope, tensor, slot)
            )
        if kind == "connection":
            order = [0, 1]
            order.insert(upper.index(True), 2)
            terms.append(build.transpose(self.partial(slope, self.blocks, chart), order))
        return build.add(*terms)
