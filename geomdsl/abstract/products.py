"""The tables of atoms and graphs, and the products that join graphs and so need new labels."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar

from geomdsl.abstract.budget import Budget
from geomdsl.abstract.labelling import Atom, Catalogue, Port, Vertex
from geomdsl.abstract.tensors import (
    Dimension,
    Factor,
    Graph,
    Identity,
    Monomial,
    Tensor,
    accumulate,
    add_term,
    check_size,
    constant,
    merge,
)
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block

# How many vertices one product may have to label in all, and in one of its terms.
_PRODUCT_VERTICES = 1_000_000
_GRAPH_VERTICES = 1_000

_F = TypeVar("_F", bound=Factor)
# A graph, and a new label for each of its legs.
_Glued = tuple[Graph, tuple[int, ...]]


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
        check_size(left, right)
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
