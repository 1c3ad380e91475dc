"""Smooth functions and their partial derivatives, at any values of their arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from geomdsl.abstract.calculus import Calculus, Direction, Place, Transform
from geomdsl.abstract.coefficients import Memo
from geomdsl.abstract.labelling import Port
from geomdsl.abstract.tensors import Factor, Tensor, total
from geomdsl.core.expr import Block, Expr, Field

Orders = tuple[int, ...]


class Function:
    """One block of a field, or a function that a density gives rise to.

    `blocks` has one entry for each slot of `origin`, the expression that it is a block of, and
    the atom's slots are those that are not single, in that order. The `arguments` of a field of
    another chart are that chart's blocks, so they are no directions of differentiation.

    `known` has the arguments along which the derivative is not a new atom. Each entry gives that
    derivative at `home`, with the new slot last.
    """

    def __init__(
        self,
        calculus: Calculus,
        origin: Expr,
        blocks: Sequence[Block],
        arguments: Sequence[Direction],
        ports: Sequence[Port] | None = None,
        home: Place | None = None,
    ) -> None:
        self.calculus = calculus
        self.origin = origin
        self.blocks = tuple(blocks)
        self.slots = tuple(block for block in blocks if not block.single)
        self.ports = [Port(0, at) for at in range(len(self.slots))] if ports is None else ports
        self.arguments = tuple(arguments)
        self.charted = home is not None
        self.home = home or calculus.place(map(calculus.coordinate, arguments))
        self.known: dict[int, Callable[[], Tensor]] = {}
        self._known: Memo[Tensor] = {}

    def jet(self, orders: Orders | None = None, place: Place | None = None) -> Jet:
        own = orders or (0,) * len(self.arguments)
        at = place or self.home

        def fill(atom: Jet) -> None:
            slots, ports = list(self.slots), list(self.ports)
            for argument, order in zip(self.arguments, own, strict=True):
                ports += [Port(0, len(slots))] * (order * len(argument.slots))
                slots += argument.slots * order
            atom.lay_out(slots, ports, at.variables)
            atom.function, atom.orders, atom.place = self, own, at
            # The derivatives of a bounded field are not arbitrary where it touches its bound.
            atom.arbitrary = (
                isinstance(self.origin, Field)
                and at is self.home
                and not self.charted
                and all(bound.strict for bound in self.origin.bounds)
            )

        return self.calculus.tensors.atom(Jet, (self, own, at), fill)

    def labels(self, orders: Orders) -> list[list[int]]:
        """The labels that the derivatives along each argument have in a jet."""
        labels, start = [], len(self.slots)
        for argument, order in zip(self.arguments, orders, strict=True):
            labels.append(list(range(start, start + order * len(argument.slots))))
            start += len(labels[-1])
        return labels

    def prolong(self, tensor: Tensor, base: Orders, jet: Jet, extra: Sequence[int] = ()) -> Tensor:
        """What is to `jet` as `tensor` is to the jet of orders `base` at home. `extra` labels new slots."""
        calculus = self.calculus
        wanted = self.labels(jet.orders)
        shared = [label for labels, order in zip(wanted, base, strict=True) for label in labels[:order]]
        tensor = calculus.tensors.relabel(tensor, [*range(len(self.slots)), *shared, *extra])
        for argument, labels, done, order in zip(self.arguments, wanted, base, jet.orders, strict=True):
            for step in range(done, order):
                tensor = calculus.derivative(tensor, argument, labels[step] if labels else 0)
        return tensor if jet.place is self.home else self.moving(jet.place)(tensor)

    def moving(self, place: Place) -> Transform:
        """The substitution that takes the arguments to `place`."""
        return self.calculus.substitution(dict(zip(self.arguments, place.values, strict=True)))

    def partial(self, jet: Jet, index: int) -> Tensor:
        """The jet's derivative by its argument `index`."""
        new = [len(jet.slots)] * len(self.arguments[index].slots)
        if index in self.known:
            rule = self.calculus.coefficients.remember(self._known, index, self.known[index])
            return self.prolong(rule, (0,) * len(jet.orders), jet, new)
        orders = tuple(order + (at == index) for at, order in enumerate(jet.orders))
        labels = list(range(len(self.slots)))
        for at, own in enumerate(self.labels(jet.orders)):
            labels += own + new if at == index else own
        return self.calculus.tensors.of(self.jet(orders, jet.place), labels)


class Jet(Factor):
    """A derivative of a function. Its slots are the function's, then those of each argument in turn."""

    function: Function
    orders: Orders
    place: Place

    @property
    def at_home(self) -> bool:
        return self.place is self.function.home

    def derivative(self, calculus: Calculus, direction: Direction) -> Tensor:
        function = self.function
        if self.place is function.home and not function.charted:
            if direction not in function.arguments:
                return {}
            return function.partial(self, function.arguments.index(direction))
        return total(
            calculus.chain(function.partial(self, index), len(self.slots), argument.slots, rate, direction)
            for index, (argument, value) in enumerate(zip(function.arguments, self.place.values, strict=True))
            if (rate := calculus.derivative(value, direction, len(argument.slots)))
        )

    def rebuilt(self, transform: Transform) -> Tensor | None:
        place = transform.place(self.place)
        if place is self.place:
            return None
        return transform.calculus.tensors.of(self.function.jet(self.orders, place))

    def contents(self, calculus: Calculus) -> Iterable[Tensor]:
        return self.place.values


class Renaming(Transform):
    """Replaces each jet of some functions by the same derivative of a tensor."""

    def __init__(self, calculus: Calculus, values: Mapping[Function, Tensor]) -> None:
        super().__init__(calculus)
        self._values = values

    def atom(self, atom: Factor) -> Tensor | None:
        if isinstance(atom, Jet) and atom.function in self._values:
            moved = atom.function.jet(atom.orders, self.place(atom.place))
            return atom.function.prolong(self._values[atom.function], (0,) * len(atom.orders), moved)
        return atom.rebuilt(self)
