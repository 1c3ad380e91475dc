"""The multiples of a relation in which one of its terms becomes a given monomial."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import permutations, product
from math import factorial, prod

from flint import fmpq

from geomdsl.abstract.labelling import Atom, Port, Vertex, parity
from geomdsl.abstract.products import Tensors, flatten
from geomdsl.abstract.tensors import Graph, Monomial, Tensor, accumulate, closed_part, merge, raised, scale
from geomdsl.core.algebra import Unsupported

_SYMMETRY_BUDGET = 5040


class Matcher:
    def __init__(self, tensors: Tensors) -> None:
        self._tensors = tensors
        self._symmetries: dict[Atom, list[tuple[list[int], int]]] = {}

    def symmetries(self, atom: Atom) -> list[tuple[list[int], int]]:
        """Each permutation of the atom's slots that leaves it alone, up to the sign that comes with it."""
        if atom not in self._symmetries:
            groups: dict[Port, list[int]] = {}
            parts: dict[int, list[int]] = {}
            for at, port in enumerate(atom.ports):
                groups.setdefault(port, []).append(at)
                parts.setdefault(port.part, []).append(at)
            alike: dict[int, list[list[int]]] = {}
            for part, slots in parts.items():
                alike.setdefault(atom.ports[slots[0]].group if part else -1, []).append(slots)
            moves = [([[at] for at in slots], port.sign) for port, slots in groups.items()]
            moves += [(runs, 1) for runs in alike.values()]
            if prod(factorial(len(runs)) for runs, _ in moves) > _SYMMETRY_BUDGET:
                raise Unsupported("an array has too many symmetries to match it against an assumption")
            found = [(list(range(len(atom.slots))), 1)]
            for runs, swap in moves:
                found = [
                    (_permute(order, runs, shuffle), sign * (parity(shuffle) if swap < 0 else 1))
                    for (order, sign), shuffle in product(found, permutations(range(len(runs))))
                ]
            self._symmetries[atom] = found
        return self._symmetries[atom]

    def symmetrised(self, tensor: Tensor, atom: Atom) -> Tensor:
        """The part of the tensor that has all of the atom's symmetries."""
        symmetries = self.symmetries(atom)
        result: Tensor = {}
        for order, sign in symmetries:
            accumulate(result, self._tensors.relabel(tensor, order), fmpq(sign, len(symmetries)))
        return result

    def multipliers(
        self, pattern: Monomial, target: Monomial, nonzero: Callable[[Graph], bool]
    ) -> Iterator[Callable[[Tensor], Tensor]]:
        """Each product and contraction that takes the pattern to ± the target, as a map on tensors.

        Only a closed graph that is `nonzero` is divided by.
        """
        closed = closed_part(pattern)
        powers = dict(target)
        if any(powers.get(graph, 0) < power > 0 and not nonzero(graph) for graph, power in closed):
            return
        quotient = merge(target, raised(closed, -1))
        pieces = [graph for graph, _ in pattern if graph.legs]
        if not pieces:
            if any(graph in powers for graph, _ in closed):
                yield partial(scale, factor=1, times=quotient)
            return
        wanted, _ = flatten(pieces)
        atoms = {atom for atom, _ in wanted}
        opened = tuple(
            (graph, min(power, len(pieces)))
            for graph, power in quotient
            if power > 0 and any(atom in atoms for atom, _ in graph.vertices)
        )
        vertices, lowest = flatten(graph for graph, power in opened for _ in range(power))
        if not atoms <= {atom for atom, _ in vertices}:
            return
        rank = sum(len(graph.legs) for graph in pieces)
        seen = set()
        for used, names in self._embeddings(_walk_order(wanted), vertices, (), {}):
            labels = tuple(names[leg] for leg in range(rank))
            if (key := (frozenset(used), labels)) not in seen:
                seen.add(key)
                rest = [vertex for at, vertex in enumerate(vertices) if at not in used]
                yield partial(self._multiple, rest, labels, lowest, merge(quotient, raised(opened, -1)))

    def _multiple(
        self, rest: list[Vertex], labels: Sequence[int], lowest: int, times: Monomial, tensor: Tensor
    ) -> Tensor:
        return scale(self._tensors.splice(rest, tensor, labels, lowest), 1, times)

    def _embeddings(
        self,
        wanted: Sequence[Vertex],
        vertices: Sequence[Vertex],
        used: tuple[int, ...],
        names: dict[int, int],
    ) -> Iterator[tuple[tuple[int, ...], dict[int, int]]]:
        if len(used) == len(wanted):
            yield used, names
            return
        atom, own = wanted[len(used)]
        for at, (other, labels) in enumerate(vertices):
            if other is atom and at not in used and all(names[k] in labels for k in own if k in names):
                self._tensors.budget.spend(len(self.symmetries(atom)) / 3)
                for order, _ in self.symmetries(atom):
                    extended = dict(names)
                    if all(
                        extended.setdefault(k, labels[slot]) == labels[slot]
                        for k, slot in zip(own, order, strict=True)
                    ):
                        yield from self._embeddings(wanted, vertices, (*used, at), extended)


def _permute(order: list[int], runs: list[list[int]], shuffle: Sequence[int]) -> list[int]:
    result = list(order)
    for run, source in zip(runs, shuffle, strict=True):
        for at, other in zip(run, runs[source], strict=True):
            result[at] = order[other]
    return result


def _walk_order(vertices: list[Vertex]) -> list[Vertex]:
    """The vertices with each next to an earlier one where possible, so that a mismatch shows early."""
    pending = sorted(vertices, key=lambda vertex: -len(vertex[1]))
    ordered: list[Vertex] = []
    seen: set[int] = set()
    while pending:
        ordered.append(
            pending.pop(next((at for at, v in enumerate(pending) if not seen.isdisjoint(v[1])), 0))
        )
        seen.update(ordered[-1][1])
    return ordered
