"""Sums of canonically labelled graphs with rational coefficients, and their products.

A tensor's free labels count its slots from the last, and skip those of single coordinates. So a
derivative, whose slot comes first, takes the next label and leaves the others as they are.
Tensors are shared, and are never changed once they have been returned.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count, repeat
from typing import TYPE_CHECKING, Any, TypeVar

from geomdsl.abstract.budget import Budget
from geomdsl.abstract.labelling import Atom, Catalogue, Port, Vertex
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block, Variable

if TYPE_CHECKING:
    from geomdsl.abstract.calculus import Calculus, Direction, Transform

# What one product may come to: pairs of terms, vertices to label in all and in one graph, bits of a number.
_PRODUCT_TERMS = 1_000_000
_PRODUCT_VERTICES = 1_000_000
_GRAPH_VERTICES = 1_000
NUMBER_BITS = 1 << 20

_T = TypeVar("_T")


class Factor(Atom):
    """An atom with its calculus. The defaults are those of a constant."""

    # Whether its value at a point is arbitrary, and independent of every other atom's.
    arbitrary = False

    def derivative(self, calculus: Calculus, direction: Direction) -> Tensor:
        """The new slot, if there is one, is labelled `len(self.slots)`."""
        return {}

    def rebuilt(self, transform: Transform) -> Tensor | None:
        """The atom with `transform` applied to what it is made of, or None if that changes nothing."""
        return None

    def contents(self, calculus: Calculus) -> Iterable[Tensor]:
        """What it is made of."""
        return ()


class Identity(Factor):
    """δ. In a normal form both of its slots are free."""


class Dimension(Factor):
    block: Block


_F = TypeVar("_F", bound=Factor)


class Graph(int):
    """A connected monomial, one object for each canonical form. Its summed labels are -1 to -`edges`."""

    vertices: tuple[tuple[Factor, tuple[int, ...]], ...]
    edges: int
    legs: tuple[int, ...]
    variables: frozenset[Variable]
    # The atom, if the graph is one atom without slots.
    scalar: Factor | None

    @cached_property
    def twins(self) -> dict[int | tuple[Factor, frozenset[tuple[int, Port]]], list[int]]:
        """The vertices in classes. Equal vectors, or equal links, on the same ports of the core are twins.

        Such a class is filed under its atom and those ports, and any other vertex under its position.
        """
        ports: dict[int, tuple[int, Port]] = {}
        for at, (atom, labels) in enumerate(self.vertices):
            if atom.core and not atom.signed:
                ports.update(zip(labels, zip(repeat(at), atom.ports), strict=True))
        classes: dict[int | tuple[Factor, frozenset[tuple[int, Port]]], list[int]] = {}
        for at, (atom, labels) in enumerate(self.vertices):
            if not atom.core and labels and labels[0] in ports and labels[-1] in ports:
                classes.setdefault((atom, frozenset((ports[labels[0]], ports[labels[-1]]))), []).append(at)
            else:
                classes[at] = [at]
        return classes


# Graphs with their exponents, sorted. Only a graph without legs has an exponent other than 1.
Monomial = tuple[tuple[Graph, int], ...]
# An int or an fmpq.
Rational = Any
Tensor = dict[Monomial, Rational]
Frozen = frozenset[tuple[Monomial, Rational]]
# A graph, and a new label for each of its legs.
_Glued = tuple[Graph, tuple[int, ...]]


def legs(blocks: Iterable[Block | None], names: Iterable[_T]) -> list[_T]:
    """The names of those slots that have labels, in the order of the labels."""
    return [name for block, name in zip(blocks, names, strict=True) if block and not block.single][::-1]


def constant(value: Rational) -> Tensor:
    return {(): value} if value else {}


def freeze(tensor: Tensor) -> Frozen:
    return frozenset(tensor.items())


def graphs_of(tensor: Tensor) -> set[Graph]:
    return {graph for monomial in tensor for graph, _ in monomial}


def variables_of(tensor: Tensor) -> frozenset[Variable]:
    return frozenset().union(*{graph.variables for graph in graphs_of(tensor)})


def closed_part(monomial: Monomial) -> Monomial:
    return tuple([power for power in monomial if not power[0].legs])


def open_part(monomial: Monomial) -> Monomial:
    return tuple([power for power in monomial if power[0].legs])


def merge(left: Monomial, right: Monomial) -> Monomial:
    """The product of monomials that share no label."""
    if not left or not right:
        return left or right
    powers = dict(left)
    for graph, exponent in right:
        exponent += powers.get(graph, 0)
        if exponent:
            powers[graph] = exponent
        else:
            del powers[graph]
    return tuple(sorted(powers.items()))


def raised(monomial: Monomial, power: int) -> Monomial:
    return tuple([(graph, exponent * power) for graph, exponent in monomial]) if power else ()


def add_term(into: Tensor, monomial: Monomial, coefficient: Rational) -> None:
    if coefficient := into.get(monomial, 0) + coefficient:
        into[monomial] = coefficient
    else:
        into.pop(monomial, None)


def accumulate(into: Tensor, tensor: Tensor, factor: Rational = 1, times: Monomial = ()) -> Tensor:
    """Add `factor` · `times` · `tensor` to `into`."""
    for monomial, coefficient in tensor.items():
        if times:
            monomial = merge(monomial, times)
        coefficient = into.get(monomial, 0) + coefficient * factor
        if coefficient:
            into[monomial] = coefficient
        else:
            into.pop(monomial, None)
    return into


def total(tensors: Iterable[Tensor]) -> Tensor:
    result: Tensor = {}
    for tensor in tensors:
        result = accumulate(result, tensor) if result else dict(tensor)
    return result


def scale(tensor: Tensor, factor: Rational, times: Monomial = ()) -> Tensor:
    return accumulate({}, tensor, factor, times)


def difference(left: Tensor, right: Tensor) -> Tensor:
    return accumulate(dict(left), right, -1)


def outer(left: Tensor, right: Tensor) -> Tensor:
    """The product of tensors that share no label."""
    _check_size(left, right)
    result: Tensor = {}
    for monomial, coefficient in left.items():
        accumulate(result, right, coefficient, monomial)
    return result


def _check_size(left: Tensor, right: Tensor) -> None:
    if len(left) * len(right) > _PRODUCT_TERMS:
        raise Unsupported(f"a product has more than {_PRODUCT_TERMS} terms")
    # Under repeated squaring, the number of terms grows if the first coefficient does not.
    for number in left.values():
        if (number.bit_length() if isinstance(number, int) else number.height_bits()) > NUMBER_BITS:
            raise Unsupported("a product has too large a coefficient")
        break


def unfold(graph: Graph, names: Mapping[int, int] | Sequence[int], lowest: int) -> list[Vertex]:
    """The graph's vertices, with `names[k]` for each free label k and its summed labels below `lowest`."""
    return [(atom, [lowest + k if k < 0 else names[k] for k in own]) for atom, own in graph.vertices]


def unfold_all(parts: Iterable[tuple[Graph, Sequence[int]]], lowest: int) -> tuple[list[Vertex], int]:
    """The vertices of a product of graphs, each with labels for its legs, and the product's lowest label."""
    vertices: list[Vertex] = []
    for graph, labels in parts:
        if not lowest and labels == graph.legs:
            vertices += graph.vertices
        else:
            vertices += unfold(graph, dict(zip(graph.legs, labels, strict=True)), lowest)
        lowest -= graph.edges
    return vertices, lowest


def flatten(graphs: Iterable[Graph]) -> tuple[list[Vertex], int]:
    return unfold_all([(graph, graph.legs) for graph in graphs], 0)


class Tensors:
    """The tables of atoms and graphs, and the products that need them."""

    def __init__(self) -> None:
        self.budget = Budget()
        self._serials = count(1)
        self._atoms: dict[tuple[type, Hashable], Any] = {}
        self._graphs = Catalogue(self._new_graph)
        self._scalars: dict[Atom, Graph] = {}
        self._alone: dict[Vertex, Tensor] = {}
        self._glued: dict[tuple[_Glued, ...], tuple[int, Monomial]] = {}
        # The atoms that can cancel: each δ, and each inverse of one atom.
        self.cancelling: set[Atom] = set()

    def atom(self, kind: type[_F], key: Hashable, fill: Callable[[_F], None]) -> _F:
        """The one atom of this kind and key. `fill` sets up a new one."""
        atom = self._atoms.get((kind, key))
        if atom is None:
            atom = kind(next(self._serials))
            fill(atom)
            self._atoms[kind, key] = atom
        return atom

    def identity(self, block: Block) -> Identity:
        def fill(atom: Identity) -> None:
            atom.lay_out((block, block), [Port(0, 0)] * 2, frozenset())
            self.cancelling.add(atom)

        return self.atom(Identity, block, fill)

    def dimension(self, block: Block) -> Dimension:
        def fill(atom: Dimension) -> None:
            atom.lay_out((), (), frozenset())
            atom.block = block

        return self.atom(Dimension, block, fill)

    def delta(self, block: Block | None) -> Tensor:
        return constant(1) if block is None or block.single else self.of(self.identity(block))

    def of(self, atom: Atom, labels: Sequence[int] | None = None) -> Tensor:
        """The atom as a tensor, by default with label k on slot k."""
        key = atom, tuple(range(len(atom.slots)) if labels is None else labels)
        if key not in self._alone:
            self._alone[key] = self.product([key])
        return self._alone[key]

    def product(self, vertices: Sequence[Vertex]) -> Tensor:
        sign, monomial = self.normalise(vertices)
        return {monomial: sign} if sign else {}

    def normalise(self, vertices: Sequence[Vertex], connected: bool = False) -> tuple[int, Monomial]:
        """The sign and the canonical monomial of a product. The sign is 0 if it vanishes."""
        if len(vertices) > _GRAPH_VERTICES:
            raise Unsupported(f"a contraction has more than {_GRAPH_VERTICES} factors")
        sign = 1
        atoms = {atom for atom, _ in vertices}
        for atom in atoms & self.cancelling:
            if atom.reciprocal is None or atom.reciprocal in atoms:
                sign, vertices = self._cancel(list(vertices))
                connected = False
                break
        monomial: Monomial = ()
        for component in [vertices] if connected else _components(vertices):
            graph, own = self._graph(component)
            if graph is None:
                return 0, ()
            sign *= own
            monomial = merge(monomial, ((graph, 1),))
        return sign, monomial

    def _cancel(self, vertices: list[Vertex]) -> tuple[int, list[Vertex]]:
        """Sum over each δ, and turn each matrix that meets its inverse into one."""
        sign = 1
        while step := self._find_cancellation(vertices):
            at, other, mine, theirs = step
            atom, own = vertices[at]
            neighbour, labels = vertices[other]
            if at == other:
                vertices[at] = (self.dimension(atom.slots[0]), ())
                continue
            joined = [*labels[:theirs], own[1 - mine], *labels[theirs + 1 :]]
            if atom.reciprocal is not None:
                sign *= atom.ports[0].sign if mine == theirs else 1
                neighbour = self.identity(atom.slots[0])
            vertices[other] = (neighbour, joined)
            del vertices[at]
        return sign, vertices

    def _find_cancellation(self, vertices: list[Vertex]) -> tuple[int, int, int, int] | None:
        """A cancelling vertex, the one that it meets, and the slot of each at which they do."""
        for at, (atom, own) in enumerate(vertices):
            if atom not in self.cancelling:
                continue
            wanted = atom.reciprocal
            if wanted is None and own[0] == own[1]:
                return at, at, 0, 1
            for mine, label in enumerate(own):
                for other, (neighbour, labels) in enumerate(vertices if label < 0 else ()):
                    if label in labels and other != at and (wanted is None or neighbour is wanted):
                        theirs = labels.index(label)
                        if wanted is None or mine != theirs or atom.ports[0] == atom.ports[1]:
                            return at, other, mine, theirs
        return None

    def _graph(self, vertices: Sequence[Vertex]) -> tuple[Graph | None, int]:
        self.budget.spend(len(vertices))
        first = vertices[0][0]
        if first.slots:
            return self._graphs.find(vertices)
        if first not in self._scalars:
            self._scalars[first] = self._new_graph(vertices)
        return self._scalars[first], 1

    def _new_graph(self, vertices: Sequence[Any]) -> Graph:
        graph = Graph(next(self._serials))
        atoms, owns = zip(*vertices, strict=True)
        labels = sorted(set().union(*owns))
        graph.edges = bisect_left(labels, 0)
        graph.legs = tuple(labels[graph.edges :])
        if graph.edges and labels[0] < -graph.edges:
            rename = dict(zip(labels, [*range(-graph.edges, 0), *graph.legs], strict=True)).__getitem__
            graph.vertices = tuple([(atom, tuple(map(rename, own))) for atom, own in vertices])
        else:
            graph.vertices = tuple(zip(atoms, map(tuple, owns), strict=True))
        graph.variables = frozenset().union(*[atom.variables for atom in set(atoms)])
        graph.scalar = None if labels else atoms[0]
        return graph

    def splice(
        self, rest: Sequence[Vertex], tensor: Tensor, labels: Sequence[int], lowest: int, whole: bool = False
    ) -> Tensor:
        """The product of `rest` and the tensor, whose label k becomes `labels[k]`.

        No label in use is below `lowest`. `whole` says that one vertex with `labels` would connect `rest`.
        """
        result: Tensor = {}
        for monomial, coefficient in tensor.items():
            vertices, closed, low = list(rest), [], lowest
            for graph, exponent in monomial:
                if graph.legs:
                    vertices += unfold(graph, labels, low)
                    low -= graph.edges
                else:
                    closed.append((graph, exponent))
            sign, spliced = self.normalise(vertices, whole and len(monomial) == len(closed) + 1)
            if sign:
                add_term(result, merge(spliced, tuple(closed)) if closed else spliced, sign * coefficient)
        return result

    def _glue(self, parts: tuple[_Glued, ...]) -> tuple[int, Monomial]:
        known = self._glued.get(parts)
        if known is None:
            vertices, _ = unfold_all(parts, min([0, *[min(labels) for _, labels in parts]]))
            connected = len(parts) == 1 or (len(parts) == 2 and not set(parts[0][1]).isdisjoint(parts[1][1]))
            known = self._glued[parts] = self.normalise(vertices, connected)
        return known

    def _prepare(self, tensor: Tensor, labels: Sequence[int]) -> dict[tuple[_Glued, ...], Tensor]:
        """The relabelled terms, grouped by those of their graphs that are about to be summed over."""
        groups: dict[tuple[_Glued, ...], Tensor] = {}
        for monomial, coefficient in tensor.items():
            summed, kept = [], []
            for factor in monomial:
                graph = factor[0]
                new = tuple([labels[leg] for leg in graph.legs])
                if new == graph.legs:
                    kept.append(factor)
                elif min(new) < 0:
                    summed.append((graph, new))
                else:
                    sign, renamed = self._glue(((graph, new),))
                    coefficient *= sign
                    kept += renamed
            kept.sort()
            groups.setdefault(tuple(summed), {})[tuple(kept)] = coefficient
        return groups

    def join(self, left: Tensor, mine: Sequence[int], right: Tensor, theirs: Sequence[int]) -> Tensor:
        """The product of two tensors under new labels, of which the negative ones are summed."""
        _check_size(left, right)
        result: Tensor = {}
        first, second = self._prepare(left, mine), self._prepare(right, theirs)
        if (
            len(first) > 1 < len(second)
            and len(first) * _size(second) + len(second) * _size(first) > _PRODUCT_VERTICES
        ):
            raise Unsupported("a product has too many index patterns to compare")
        for summed, terms in first.items():
            for other, factors in second.items():
                sign, glued = self._glue(summed + other)
                for monomial, coefficient in terms.items() if sign else ():
                    accumulate(result, factors, sign * coefficient, merge(glued, monomial))
        return result

    def relabel(self, tensor: Tensor, labels: Sequence[int]) -> Tensor:
        return tensor if list(labels) == list(range(len(labels))) else self.join(tensor, labels, {(): 1}, ())

    def contract(
        self, factors: Iterable[tuple[Tensor, Sequence[Hashable]]], output: Sequence[Hashable]
    ) -> Tensor:
        """Einstein summation. Each list has a name for each label. Terms are collected after each pair."""
        pending = sorted(factors, key=lambda factor: len(factor[0]))
        if pending and not pending[0][0]:
            return {}
        while len(pending) < 2:
            pending.insert(0, (constant(1), ()))
        tensor, names = pending.pop(0)
        while pending:
            # The smallest factor that closes a label keeps the intermediate result small.
            meets = (at for at, (_, own) in enumerate(pending) if not set(own).isdisjoint(names))
            other, others = pending.pop(next(meets, 0))
            both = [*others, *names]
            kept = [name for name in both if both.count(name) == 1] if pending else output
            codes = {name: -1 - at for at, name in enumerate(dict.fromkeys(both))}
            codes.update((name, at) for at, name in enumerate(kept))
            tensor = self.join(tensor, [codes[n] for n in names], other, [codes[n] for n in others])
            names = kept
        return tensor


def _size(groups: Iterable[tuple[_Glued, ...]]) -> int:
    return sum(len(graph.vertices) for group in groups for graph, _ in group)


def _components(vertices: Sequence[Vertex]) -> list[list[Vertex]]:
    components: list[tuple[set[int], list[Vertex]]] = []
    for vertex in vertices:
        labels, members = set(vertex[1]), [vertex]
        apart = []
        for component in components:
            if labels.isdisjoint(component[0]):
                apart.append(component)
            else:
                labels |= component[0]
                members += component[1]
        components = [*apart, (labels, members)]
    return [members for _, members in components]
