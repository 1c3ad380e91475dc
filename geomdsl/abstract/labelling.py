"""Canonical labels for a connected monomial: equal certificates mean equal monomials, up to a sign.

A monomial is a list of vertices, each an atom with one label for each slot. A negative label
occurs twice and is summed. Any other label occurs once and is free.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block, Variable

_TAG_BITS = 40
_GROUP_BITS = 10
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
        self.tags = [(self << _GROUP_BITS | port.group) << 1 | 1 for port in ports]
        self.parts = 1 + max((port.part for port in ports), default=0)
        self.signed = any(port.sign < 0 for port in ports)
        self.link = len(ports) == 2 and ports[0] == ports[1] and not self.signed
        self.core = len(ports) > 1 and not self.link


Vertex = tuple[Atom, Sequence[int]]
# (from, to, code): the code spells the tags met on the way. `to` is -1 at a free label or a one-slot atom.
_Arc = tuple[int, int, int]
Certificate = tuple[_Arc, ...]


def certify(vertices: Sequence[Vertex]) -> tuple[Certificate, int]:
    """The certificate, and the sign relative to it. The sign is 0 if the monomial is its own negative."""
    size, arcs, twisted = _arcs(vertices)
    if size == 1 and not twisted:
        return tuple(sorted(arcs)), 1
    return _Search(size, arcs, twisted).run()


def _arcs(vertices: Sequence[Vertex]) -> tuple[int, list[_Arc], list[list[tuple[int, int]]]]:
    """The graph on the core atoms, with symmetric matrices and vectors absorbed into its arcs.

    The last result has, for each antisymmetric group, the arc and the edge of each of its slots.
    """
    absorb = any([atom.core for atom, _ in vertices])  # noqa: C419 (a list is faster)
    labels: list[int] = []
    tags: list[int] = []
    owners: list[int] = []
    absorbed = []
    spokes: list[_Arc] = []
    groups: list[list[int]] = []
    size = 0
    for atom, own in vertices:
        if absorb and not atom.core:
            absorbed.append((atom, own))
            continue
        if atom.signed:
            groups += _antisymmetric_groups(atom, len(labels))
        labels += own
        tags += atom.tags
        if atom.parts == 1:
            owners += [size] * len(own)
        else:
            owners += [size + port.part for port in atom.ports]
            for part in range(size + 1, size + atom.parts):
                spokes += [(size, part, -1), (part, size, -2)]
        size += atom.parts
    count = len(labels)
    across = [-1] * count
    for atom, own in absorbed:
        at = len(across)
        across += (at + 1, at) if atom.link else (-1,)
        labels += own
        tags += atom.tags
    owners += [-1] * (len(labels) - count)
    first: dict[int, int] = {}
    mates = [-1] * len(labels)
    for at, label in enumerate(labels):
        if label in first:
            other = mates[at] = first[label]
            mates[other] = at
        else:
            first[label] = at
    arcs = []
    ends = []
    for at in range(count):
        code = tags[at]
        while True:
            other = mates[at]
            if other < 0:
                code = code << _TAG_BITS | labels[at] << 1
                break
            code = code << _TAG_BITS | tags[other]
            at = across[other]
            if at < 0:
                break
        arcs.append((owners[len(ends)], owners[other] if other >= 0 else -1, code))
        ends.append(other)
    if not groups:
        return size, arcs + spokes, []
    # An edge between two antisymmetric groups is named by its first slot. Any other edge is -1.
    signed = {at for group in groups for at in group}
    twisted = [[(at, min(at, ends[at]) if ends[at] in signed else -1) for at in group] for group in groups]
    return size, arcs + spokes, twisted


def _antisymmetric_groups(atom: Atom, start: int) -> list[list[int]]:
    groups: dict[Port, list[int]] = {}
    for at, port in enumerate(atom.ports, start):
        if port.sign < 0:
            groups.setdefault(port, []).append(at)
    return list(groups.values())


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

    def __init__(self, size: int, arcs: list[_Arc], twisted: list[list[tuple[int, int]]]) -> None:
        self.size = size
        self.arcs = arcs
        self.weighted = [(u, v, hash((code,))) for u, v, code in arcs]
        self.twisted = twisted
        self.leaves: dict[tuple[Certificate, tuple[int, ...]], tuple[int, tuple[int, ...]]] = {}
        self.vanishes = False

    def run(self) -> tuple[Certificate, int]:
        colours = [0] * self.size
        for u, _, weight in self.weighted:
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
            for u, v, weight in self.weighted:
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
        ranks.append(-1)
        arcs = [(ranks[u], ranks[v], code) for u, v, code in self.arcs]
        sign = 1
        for group in self.twisted:
            sign *= parity([(*arcs[at], edge) for at, edge in group])
        arcs.sort()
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
