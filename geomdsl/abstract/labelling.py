"""Canonical labels for a connected monomial: equal certificates mean equal monomials, up to a sign.

A monomial is a list of vertices, each an atom with one label for each slot. A negative label
occurs twice and is summed. Any other label occurs once and is free.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block, Variable

_TAG_BITS = 48
_GROUP_BITS = 10
_RANK_BITS = 13
_LEAF_BUDGET = 100_000


class Port(NamedTuple):
    """Where a slot sits. The slots of one `part` and `group` are all symmetric or all antisymmetric."""

    part: int
    group: int
    sign: int = 1


class Atom(int):
    """An indivisible array. Its integer value is its serial number, which makes it cheap to sort.

    The slots are on part 0, except where whole sets of them can be exchanged, as in E[a_{ij} a_{kl}].
    Each such set is a further part, and exchangeable parts use the same groups.
    """

    slots: tuple[Block, ...]
    ports: tuple[Port, ...]
    variables: frozenset[Variable]
    # The atom whose matrix product with this one is the identity, if there is one.
    reciprocal: Atom | None = None

    def lay_out(self, slots: Sequence[Block], ports: Sequence[Port], variables: frozenset[Variable]) -> None:
        if len(slots) >= 1 << (_GROUP_BITS - 1):
            raise Unsupported("an array has too many indices")
        self.slots, self.ports, self.variables = tuple(slots), tuple(ports), variables
        # A tag names the atom and the group. It is odd, and the tag of a free label is even.
        self.tags = [((self << _GROUP_BITS | port.group) << 1 | 1,) for port in ports]
        self.parts = 1 + max((port.part for port in ports), default=0)
        self.signed = any(port.sign < 0 for port in ports)
        self.plain = self.parts == 1 and not self.signed
        self.link = len(ports) == 2 and ports[0] == ports[1] and not self.signed
        self.core = len(ports) > 1 and not self.link


Vertex = tuple[Atom, Sequence[int]]
# The tags that are met on a way through the graph.
_Way = tuple[int, ...]
# (from, to, the way's code). `to` is -1 at a free label or a one-slot atom.
_Arc = tuple[int, int, int]
# An antisymmetric slot: its group's arcs with their edges, and its place among them.
_Twist = tuple[dict[int, tuple[_Arc, int]], int]
# The loose end of a way that starts at a core vertex.
_End = tuple[int, _Way, _Twist | None]
Certificate = tuple[int, ...]


def certify(vertices: Sequence[Vertex]) -> tuple[Certificate, int]:
    """The certificate, and the sign relative to it. The sign is 0 if the monomial is its own negative."""
    return _Search(*_arcs(vertices)).run()


@cache
def _codes(way: _Way) -> tuple[int, int]:
    """A number for the way, and one for the way back, each with room for two ranks and a count."""
    forward, backward = (sum(tag << _TAG_BITS * k for k, tag in enumerate(w, 1)) for w in (way, way[::-1]))
    return forward, backward


def _arcs(vertices: Sequence[Vertex]) -> tuple[int, list[_Arc], list[dict[int, tuple[_Arc, int]]]]:
    """The graph on the core atoms, with symmetric matrices and vectors absorbed into its arcs.

    The last result has the arc of each slot of each antisymmetric group. With it comes a name for
    the edge if its other end is antisymmetric too, and otherwise -1.
    """
    core = [vertex for vertex in vertices if vertex[0].core]
    absorbed = [vertex for vertex in vertices if not vertex[0].core] if core else []
    loose: dict[int, _End] = {}
    edges: list[tuple[_End, _Way, _End]] = []
    arcs: list[_Arc] = []
    twisted: dict[tuple[int, Port], dict[int, tuple[_Arc, int]]] = {}
    size = 0
    for atom, labels in core or vertices:
        for at, label in enumerate(labels):
            if atom.plain:
                end: _End = (size, atom.tags[at], None)
            else:
                port = atom.ports[at]
                twist = (twisted.setdefault((size, port), {}), at) if port.sign < 0 else None
                end = (size + port.part, atom.tags[at], twist)
            if label in loose:
                edges.append((loose.pop(label), (), end))
            else:
                loose[label] = end
        for part in range(1, atom.parts):
            arcs += [(size, size + part, _codes((2, 4))[0]), (size + part, size, _codes((2, 4))[1])]
        size += atom.parts
    while absorbed:
        waiting = []
        for vertex in absorbed:
            atom, labels = vertex
            near, far = labels[0], labels[-1]
            if near not in loose:
                near, far = far, near
            if near not in loose:
                waiting.append(vertex)
                continue
            end = loose.pop(near)
            if not atom.link:
                edges.append((end, (), (-1, atom.tags[0], None)))
            elif far in loose:
                edges.append((end, atom.tags[0], loose.pop(far)))
            else:
                loose[far] = (end[0], end[1] + atom.tags[0], end[2])
        absorbed = waiting
    edges += [(end, (), (-1, (2 * label + 2,), None)) for label, end in loose.items()]
    for (u, start, left), middle, (v, finish, right) in edges:
        forward, backward = _codes(start + middle + finish[::-1])
        arcs.append((u, v, forward))
        if v >= 0:
            arcs.append((v, u, backward))
        if left:
            left[0][left[1]] = (u, v, forward), len(arcs) if right else -1
        if right:
            right[0][right[1]] = (v, u, backward), len(arcs) if left else -1
    return size, arcs, list(twisted.values())


def parity(keys: Sequence[tuple[int, ...]] | Sequence[int]) -> int:
    """The sign of the permutation that sorts `keys`, or 0 if two are equal."""
    if len(set(keys)) < len(keys):
        return 0
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return -1 if sum(a > b for at, a in enumerate(order) for b in order[at + 1 :]) % 2 else 1


class _Search:
    """Colour refinement, then individualisation of each vertex of a tied class in turn.

    A colour is a hash. A collision only makes the search longer, since a certificate is the whole
    relabelled graph. Two leaves with one certificate give an automorphism, which maps the rest of
    the current branch onto one that is already explored.
    """

    def __init__(self, size: int, arcs: list[_Arc], twisted: list[dict[int, tuple[_Arc, int]]]) -> None:
        if max(size, len(arcs)) >= 1 << _RANK_BITS:
            raise Unsupported("a product has too many indices")
        self.size = size
        # Parallel arcs and loops get weights of their own, which tell most regular graphs apart.
        self.arcs = [
            (u, v, code + (times << 2 * _RANK_BITS), hash((code, times, u == v)))
            for (u, v, code), times in Counter(arcs).items()
        ]
        self.twisted = twisted
        self.leaves: dict[tuple[Certificate, tuple[int, ...]], tuple[int, tuple[int, ...]]] = {}
        self.vanishes = False

    def run(self) -> tuple[Certificate, int]:
        colours = [0] * self.size
        for u, _, _, weight in self.arcs:
            colours[u] += weight
        self._descend(colours, ())
        best = min(self.leaves)
        return best[0], 0 if self.vanishes else self.leaves[best][0]

    def _descend(self, colours: list[int], path: tuple[int, ...]) -> int:
        """Explore below `path`, and return the depth at which to go on."""
        size = self.size
        classes = len(set(colours))
        while classes < size:
            mixed = [hash((colour, 0)) for colour in colours]
            refined = mixed[:]
            mixed.append(1)
            for u, v, _, weight in self.arcs:
                refined[u] += weight * mixed[v]
            finer = len(set(refined))
            if finer <= classes:
                break
            colours, classes = refined, finer
        if classes == size:
            return self._leaf(colours, path)
        tied = min(colour for colour in colours if colours.count(colour) > 1)
        fresh = max(colours) + 1
        for vertex in range(size):
            if colours[vertex] == tied:
                depth = self._descend([*colours[:vertex], fresh, *colours[vertex + 1 :]], (*path, vertex))
                if depth < len(path):
                    return depth
        return len(path)

    def _leaf(self, colours: list[int], path: tuple[int, ...]) -> int:
        ranks = list(map(sorted(colours).index, colours))
        ranks.append(self.size)
        arcs = sorted([code + (ranks[u] << _RANK_BITS | ranks[v]) for u, v, code, _ in self.arcs])
        sign = 1
        for group in self.twisted:
            sign *= parity([(ranks[v], code, edge) for _, ((_, v, code), edge) in sorted(group.items())])
        # With the path's ranks in the key, an automorphism between two leaves maps path to path.
        key = (tuple(arcs), tuple([ranks[vertex] for vertex in path]))
        known_sign, known = self.leaves.setdefault(key, (sign, path))
        if not sign or sign != known_sign:
            self.vanishes = True
            return -1
        if known is path:
            if len(self.leaves) > _LEAF_BUDGET:
                raise Unsupported("a product has too many index patterns to compare")
            return len(path)
        return next(depth for depth, (a, b) in enumerate(zip(path, known, strict=False)) if a != b)
