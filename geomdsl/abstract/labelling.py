"""Recognises a connected monomial, however its summed labels are named and its factors ordered.

A monomial is a list of vertices, each an atom with one label for each slot. A negative label
occurs twice and is summed. Any other label occurs once and is free.

Vectors and symmetric matrices are absorbed into the edges between the other atoms, the nodes. A
certificate is the whole graph under one numbering of its nodes, so equal certificates mean equal
monomials, up to a sign. Colours only choose the numberings to try: a collision costs nothing but time.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import starmap
from typing import Generic, NamedTuple, TypeVar

from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block, Variable

_TAG_BITS = 44
_GROUP_BITS = 10
_RANK_BITS = 13
_LEAF_BUDGET = 100_000
# Colours are mixed modulo a prime that fits one digit of an int.
_PRIME = 1_073_741_789

_T = TypeVar("_T")


class Port(NamedTuple):
    """Where a slot sits. The slots of one `part` and `group` are all symmetric or all antisymmetric."""

    part: int
    group: int
    sign: int = 1


# A way that starts at a node: the node, the slot if it is antisymmetric or else -1, and the tags on the way.
# The node is -1 at a free label or a vector. The tag of a slot is odd, and any other is even.
_End = tuple[int, ...]


class Atom(int):
    """An indivisible array. Its integer value is its serial number, which makes it cheap to sort.

    The slots are on part 0, except where whole sets of them can be exchanged, as in E[a_{ij} a_{kl}].
    Each such set is a further part, with a node of its own, and exchangeable parts use the same groups.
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
        self.tags = [(self << _GROUP_BITS | port.group) << 1 | 1 for port in ports]
        self.parts = 1 + max((port.part for port in ports), default=0)
        self.signed = any(port.sign < 0 for port in ports)
        # A link is a symmetric matrix, and the core is what is neither that nor a vector.
        self.link = len(ports) == 2 and ports[0] == ports[1] and not self.signed
        self.core = len(ports) > 1 and not self.link
        self._ends: dict[int, list[_End]] = {}

    def ends(self, node: int) -> list[_End]:
        """Its slots, where its first part is at this node."""
        if node not in self._ends:
            self._ends[node] = [
                (node + port.part, at if port.sign < 0 else -1, self.tags[at])
                for at, port in enumerate(self.ports)
            ]
        return self._ends[node]


Vertex = tuple[Atom, Sequence[int]]
_Certificate = tuple[int, ...]
# A certificate, and the sign of the monomial relative to it.
_Numbering = tuple[_Certificate, int]
# Two ways that meet, and the tag of the link between them, or 0.
_Meeting = tuple[_End, int, _End]


class Catalogue(Generic[_T]):
    """One object for each monomial. `new` makes it from the first spelling that is met."""

    def __init__(self, new: Callable[[Sequence[Vertex]], _T]) -> None:
        self._new = new
        # Each monomial has at least one leaf of its search here, with the sign of that leaf.
        self._known: dict[_Certificate, tuple[_T | None, int]] = {}
        self._palettes: set[int] = set()

    def find(self, vertices: Sequence[Vertex]) -> tuple[_T | None, int]:
        """The object and the sign relative to it, or None and 0 if the monomial is its own negative."""
        skeleton = _Skeleton(vertices)
        colours = skeleton.refined(skeleton.colours())
        # Ties are mostly between nodes that a symmetry exchanges, and then any way to break them will do.
        certificate, sign = numbering = skeleton.numbered(colours)
        known = self._known.get(certificate)
        if known is None:
            return self._search(vertices, skeleton, colours, numbering)
        return known[0], sign * known[1]

    def _search(
        self, vertices: Sequence[Vertex], skeleton: _Skeleton, colours: list[int], numbering: _Numbering
    ) -> tuple[_T | None, int]:
        """Go through the leaves until one is known. `numbering` is that of the colours as they are."""
        met = dict([numbering])
        palette = hash(tuple(sorted(colours)))
        # Colours that no monomial had before show that this one is new, but not that it does not vanish.
        novel = palette not in self._palettes and not skeleton.twists
        found: tuple[_T | None, int] | None = None
        tied = len(set(colours)) < len(colours)
        for (certificate, sign), _ in skeleton.leaves(colours) if tied else [(numbering, colours)]:
            if not sign or met.setdefault(certificate, sign) != sign:
                found = None, 0
            elif (known := self._known.get(certificate)) is not None:
                found = known[0], sign * known[1]
            if found or novel:
                break
        item, relative = found or (self._new(vertices), 1)
        self._palettes.add(palette)
        self._known.update({certificate: (item, sign * relative) for certificate, sign in met.items()})
        return item, relative


def symmetries(vertices: Sequence[Vertex]) -> Iterator[dict[int, int]]:
    """Permutations of the core vertices, by position, that leave a monomial alone. Some may be missed."""
    core = [at for at, (atom, _) in enumerate(vertices) if atom.core]
    if not core or any(atom.parts > 1 for atom, _ in vertices):
        return
    skeleton = _Skeleton(vertices)
    orders: dict[_Numbering, list[int]] = {}
    for numbering, colours in skeleton.leaves(skeleton.refined(skeleton.colours())):
        order = [at for _, at in sorted(zip(colours, core, strict=True))]
        if (first := orders.setdefault(numbering, order)) is not order:
            yield dict(zip(first, order, strict=True))


def parity(keys: Sequence[tuple[int, ...]] | Sequence[int]) -> int:
    """The sign of the permutation that sorts `keys`, or 0 if two are equal."""
    if len(set(keys)) < len(keys):
        return 0
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return -1 if sum(a > b for at, a in enumerate(order) for b in order[at + 1 :]) % 2 else 1


def _meetings(vertices: Sequence[Vertex]) -> tuple[int, list[_Meeting], bool]:
    """The number of nodes, the edges between them, and whether any slot is antisymmetric.

    Without a core, every vertex is a node.
    """
    nodes: list[Vertex] = []
    absorbed: list[Vertex] = []
    for vertex in vertices:
        (nodes if vertex[0].core else absorbed).append(vertex)
    if not nodes:
        nodes, absorbed = absorbed, nodes
    loose: dict[int, _End] = {}
    meetings: list[_Meeting] = []
    size, signed = 0, False
    for atom, labels in nodes:
        ends = atom.ends(size)
        for at, label in enumerate(labels):
            if label in loose:
                meetings.append((loose.pop(label), 0, ends[at]))
            else:
                loose[label] = ends[at]
        if atom.parts > 1:
            meetings += [((size, -1, 2), 0, (size + part, -1, 4)) for part in range(1, atom.parts)]
        size += atom.parts
        signed |= atom.signed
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
            if not atom.link:
                meetings.append((loose.pop(near), 0, (-1, -1, atom.tags[0])))
            elif far in loose:
                meetings.append((loose.pop(near), atom.tags[0], loose.pop(far)))
            else:
                loose[far] = (*loose.pop(near), atom.tags[0])
        absorbed = waiting
    for label, end in loose.items():
        meetings.append((end, 0, (-1, -1, 2 * label + 2)))
    return size, meetings, signed


def _code(start: _End, link: int, finish: _End) -> int:
    """A number for the tags from one end to the other, with room for two ranks and a count."""
    tags = [*start[2:], *[link] * bool(link), *finish[:1:-1]]
    return sum([tag << _TAG_BITS * k for k, tag in enumerate(tags, 1)])


@lru_cache(1 << 16)
def _edge(start: _End, link: int, finish: _End) -> tuple[int, int, int, int]:
    """Its nodes, and its codes from each, in one order however the edge was met."""
    there, back = _code(start, link, finish), _code(finish, link, start)
    return max((start[0], finish[0], there, back), (finish[0], start[0], back, there))


def _weight(code: int, loop: bool) -> int:
    return pow(code + loop, 5, _PRIME)


@lru_cache(1 << 16)
def _bundle(edge: tuple[int, int, int, int], times: int) -> tuple[int, int, int, int, int, int]:
    """Parallel edges as one, with a weight for each end. Loops and counts tell most regular graphs apart."""
    u, v, there, back = edge
    count = times << 2 * _RANK_BITS
    return u, v, there + count, back + count, _weight(there + count, u == v), _weight(back + count, u == v)


class _Skeleton:
    """The nodes and edges of one spelling. Lists over the nodes are given one more entry, for node -1."""

    def __init__(self, vertices: Sequence[Vertex]) -> None:
        self._size, meetings, signed = _meetings(vertices)
        if self._size + len(meetings) >= 1 << _RANK_BITS:
            raise Unsupported("a product has too many indices")
        self._bundles = list(starmap(_bundle, Counter(starmap(_edge, meetings)).items()))
        self.twists = _twists(meetings) if signed else []

    def colours(self) -> list[int]:
        colours = [0] * (self._size + 1)
        for u, v, _, _, there, back in self._bundles:
            colours[u] += there
            colours[v] += back
        colours.pop()
        return colours

    def refined(self, colours: list[int]) -> list[int]:
        """Mix the colours of its neighbours into each node's, for as long as that tells more nodes apart."""
        classes = len(set(colours))
        while classes < self._size:
            mixed = [colour * colour % _PRIME for colour in colours]
            mixed.append(1)
            finer = mixed[:]
            for u, v, _, _, there, back in self._bundles:
                finer[u] += there * mixed[v]
                finer[v] += back * mixed[u]
            finer.pop()
            if (count := len(set(finer))) <= classes:
                break
            colours, classes = finer, count
        return colours

    def numbered(self, colours: list[int]) -> _Numbering:
        """The certificate with the nodes in the order of their colours, and the sign relative to it."""
        nodes = range(self._size)
        ranks = sorted(nodes, key=sorted(nodes, key=colours.__getitem__).__getitem__)
        ranks.append(self._size)
        edges = [
            there + (a << _RANK_BITS | b)
            if (a := ranks[u]) <= (b := ranks[v])
            else back + (b << _RANK_BITS | a)
            for u, v, there, back, _, _ in self._bundles
        ]
        edges.sort()
        sign = 1
        for group in self.twists:
            sign *= parity([(ranks[node], code, edge) for node, code, edge in group])
        return tuple(edges), sign

    def leaves(self, colours: list[int]) -> Iterator[tuple[_Numbering, list[int]]]:
        """Single out each node of a tied class in turn, and refine, until no tie is left.

        Every spelling of a monomial has the same set of leaves. Two leaves with one certificate give a
        symmetry, which maps the rest of the current branch onto one that is already explored.
        """
        paths: dict[tuple[_Certificate, tuple[int, ...]], tuple[int, ...]] = {}
        pending: list[tuple[tuple[int, ...], list[int]]] = [((), colours)]
        while pending:
            path, colours = pending.pop()
            if path:
                node = path[-1]
                colours = self.refined([*colours[:node], max(colours) + 1, *colours[node + 1 :]])
            if len(set(colours)) < self._size:
                tied = min([colour for colour in colours if colours.count(colour) > 1])
                pending += [((*path, at), colours) for at, colour in enumerate(colours) if colour == tied]
                continue
            certificate, _ = numbering = self.numbered(colours)
            yield numbering, colours
            # With the path's colours in the key, a symmetry between two leaves maps path to path.
            known = paths.setdefault((certificate, tuple([colours[node] for node in path])), path)
            if known is not path:
                depth = next(depth for depth, node in enumerate(path) if node != known[depth])
                while pending and len(pending[-1][0]) > depth + 1:
                    pending.pop()
            elif len(paths) > _LEAF_BUDGET:
                raise Unsupported("a product has too many index patterns to compare")


def _twists(meetings: Sequence[_Meeting]) -> list[list[tuple[int, int, int]]]:
    """For each antisymmetric group, slot by slot: the node at the far end, the code, and a name for the edge.

    The name is -1 unless the far end is antisymmetric too, so that parallel edges to a symmetric one tie.
    """
    groups: dict[tuple[int, int], dict[int, tuple[int, int, int]]] = {}
    for name, (first, link, second) in enumerate(meetings):
        for near, far in (first, second), (second, first):
            if near[1] >= 0:
                entry = far[0], _code(near, link, far), name if far[1] >= 0 else -1
                groups.setdefault((near[0], near[2]), {})[near[1]] = entry
    return [[group[slot] for slot in sorted(group)] for group in groups.values()]
