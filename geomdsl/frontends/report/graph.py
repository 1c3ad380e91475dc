"""The graph of what rests on what, and its drawing in columns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import networkx as nx

from geomdsl.checking.session import Session
from geomdsl.elaborate import heads
from geomdsl.elaborate.dependencies import mentioned
from geomdsl.elaborate.modules import Space
from geomdsl.elaborate.names import Place
from geomdsl.errors import Span
from geomdsl.syntax import tree
from geomdsl.syntax.layout import Line
from geomdsl.syntax.spelling import canonical

# A drawing is measured in points, for labels of 8 points.
_CHARACTER, _PADDING, _GAP, ROW, HEIGHT = 4.5, 9.0, 32.0, 17.0, 12.0
_LONGEST_LABEL = 44
_MOST_NODES = 120
_SWEEPS = 3
_OF_THE_DENSITY = re.compile(r"\bE\s*\[|ℓ|\b(?:ell|log_mass)\b")


class Node(NamedTuple):
    """One name that a statement declares, or else the statement itself."""

    line: Line
    label: str


def _place_line(place: Place) -> Line:
    return place.level.space.lines[place.position]


def _locals(node: tree.Statement) -> frozenset[str]:
    items = (item for local in node.locals for item in local.items) if isinstance(node, tree.Claim) else ()
    return frozenset(canonical(name.text.split("_")[0]) for name in heads.names(items))


class Dependencies:
    """`graph` has an edge from each definition or assumption to what names or used it."""

    def __init__(self, space: Space) -> None:
        self._scope = Session(space).scope
        self._place = {line.span: Place(self._scope.level, k) for k, line in enumerate(space.lines)}
        self.graph = nx.DiGraph()

    def add_claim(self, line: Line, node: tree.Statement, label: str, assumptions: Sequence[str]) -> Node:
        claim = Node(line, label)
        self.graph.add_node(claim)
        self._link(
            claim,
            node.chains if isinstance(node, tree.Claim) else node,
            self._place[line.span],
            _locals(node),
        )
        nearest = {hypothesis.label.text: place for hypothesis, place in self._scope.hypotheses}
        for name in filter(nearest.__contains__, assumptions):
            if (used := _place_line(nearest[name])) is not line:
                self.graph.add_edge(Node(used, name), claim)
        return claim

    def _link(self, user: Node, syntax: tuple[object, ...], place: Place, hidden: frozenset[str]) -> None:
        for declared in mentioned(self._scope, syntax, place, hidden):
            line = _place_line(declared.place)
            values = tuple(head.item.value for head in declared.heads if head.item.value)
            if not values and declared.entry.kind not in ("solution", "chart", "metric"):
                continue  # an arbitrary object rests on nothing, and would only crowd the picture
            solved = declared.entry.kind == "solution" and line.label
            part = Node(line, solved.text if solved else declared.entry.name)
            known = part in self.graph
            self._edge(part, user)
            if not known:
                names = (name.text for head in declared.heads for name in head.arguments or ())
                self._link(part, values, declared.place, frozenset(map(canonical, names)))
        entry = place.find("ψ")
        potential = entry and entry.span is None and re.search(r"ψ|\bpsi\b", user.line.code)
        if self._scope.laws and (potential or _OF_THE_DENSITY.search(user.line.code)):
            law = self._scope.laws[-1]
            density = Node(_place_line(law.place), "density")
            known = density in self.graph
            self._edge(density, user)
            if not known:
                self._link(density, (law.node.kernel,), law.place, frozenset())

    def _edge(self, part: Node, user: Node) -> None:
        """Names are matched by spelling, so an index letter could close a cycle that is not there."""
        self.graph.add_node(part)
        if not nx.has_path(self.graph, user, part):
            self.graph.add_edge(part, user)

    def beneath(self, claims: Sequence[Node]) -> nx.DiGraph:
        """The claims and what they rest on, the nearest first, without edges that others imply."""
        nodes = dict.fromkeys(claims)
        for node in (queue := list(claims)):
            fresh = [part for part in self.graph.predecessors(node) if part not in nodes]
            fresh = fresh[: _MOST_NODES - len(nodes)]
            nodes |= dict.fromkeys(fresh)
            queue += fresh
        whole = nx.DiGraph()
        whole.add_nodes_from(nodes)
        whole.add_edges_from(edge for edge in self.graph.in_edges(nodes) if edge[0] in nodes)
        whole.remove_edges_from(set(whole.edges) - set(nx.transitive_reduction(whole).edges))
        return whole


class Box(NamedTuple):
    """`x` is the left edge and `y` the middle, measured downwards."""

    target: Span
    kind: str
    label: str
    x: float
    y: float
    width: float


Point = tuple[float, float]


class Drawing(NamedTuple):
    """Each curve leaves its first point and reaches its second horizontally."""

    width: float
    height: float
    boxes: list[Box]
    curves: list[tuple[Point, Point]]


# A node in its own column, or in a later one the lane that carries its edges onward.
_Slot = tuple[Node, int]


def _columns(graph: nx.DiGraph) -> dict[Node, int]:
    """Each definition stands as far right as its users allow, and the claims stand last."""
    layers = list(nx.topological_generations(graph.reverse(copy=False)))
    return {node: len(layers) - 1 - k for k, layer in enumerate(layers) for node in layer}


def _slots(graph: nx.DiGraph, column: Mapping[Node, int]) -> nx.DiGraph:
    slots = nx.DiGraph()
    slots.add_nodes_from((node, column[node]) for node in graph)
    for part, user in graph.edges:
        nx.add_path(slots, [*((part, k) for k in range(column[part], column[user])), (user, column[user])])
    return slots


def _heights(slots: nx.DiGraph, layers: list[list[_Slot]], column: Mapping[Node, int]) -> dict[_Slot, float]:
    """Each slot goes near the mean height of its neighbours. The claims keep the script's order."""
    y = {slot: (k + 0.5) * ROW for k, slot in enumerate(layers[-1])}
    for sweep in range(_SWEEPS):
        for layer in reversed(layers[:-1]):
            around = nx.all_neighbors if sweep else nx.DiGraph.successors
            wanted = {slot: fmean(y[other] for other in around(slots, slot)) for slot in layer}
            layer.sort(key=wanted.__getitem__)
            floor = -float("inf")
            for slot in layer:
                room = ROW / 2 if column[slot[0]] == slot[1] else 2.0
                y[slot] = max(wanted[slot], floor + room)
                floor = y[slot] + room
            shift = fmean(y[slot] - wanted[slot] for slot in layer)
            y |= {slot: y[slot] - shift for slot in layer}
    top = min(y.values()) - ROW / 2
    return {slot: height - top for slot, height in y.items()}


def _curves(
    slots: nx.DiGraph, ends: Mapping[_Slot, tuple[float, float, float]], y: Mapping[_Slot, float]
) -> Iterator[tuple[Point, Point]]:
    for slot, (_, right, edge) in ends.items():
        if slots.out_degree(slot) and right < edge:
            yield (right, y[slot]), (edge, y[slot])
    for part, user in slots.edges:
        yield (ends[part][2], y[part]), (ends[user][0], y[user])


def draw(graph: nx.DiGraph, kinds: Mapping[Node, str]) -> Drawing:
    """`kinds` has each claim's colour. Whatever else the graph holds is a definition or an assumption."""
    column = _columns(graph)
    slots = _slots(graph, column)
    layers = [[slot for slot in slots if slot[1] == k] for k in range(max(column.values()) + 1)]
    y = _heights(slots, layers, column)
    labels = {
        n: n.label[: _LONGEST_LABEL - 1] + "…" if len(n.label) > _LONGEST_LABEL else n.label for n in graph
    }
    boxes, x = [], 1.0
    ends: dict[_Slot, tuple[float, float, float]] = {}  # a box's two edges, and its column's right one
    for layer in layers:
        widths = {s: len(labels[s[0]]) * _CHARACTER + _PADDING for s in layer if column[s[0]] == s[1]}
        edge = x + max(widths.values())
        ends |= {slot: (x, x + widths.get(slot, 0), edge) for slot in layer}
        for (node, k), width in widths.items():
            kind = kinds.get(node) or ("assumption" if node.line.keyword == "assume" else "definition")
            boxes.append(Box(node.line.span, kind, labels[node], x, y[node, k], width))
        x = edge + _GAP
    return Drawing(x - _GAP + 1, max(y.values()) + ROW / 2, boxes, list(_curves(slots, ends, y)))
