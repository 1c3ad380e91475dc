"""Which metrics of a graph can be written as the position of an index."""

from __future__ import annotations

from collections.abc import Collection

from geomdsl.abstract.jets import Jet
from geomdsl.abstract.labelling import Atom
from geomdsl.abstract.tensors import Factor, Graph
from geomdsl.core.expr import Field


def folded(graph: Graph, metric: Collection[Atom]) -> list[tuple[Factor, list[int], list[int]]]:
    """The vertices that are left, each with its labels and with the slots that a metric has moved.

    `metric` has the atoms of the raising metric and of its inverse. Only a plain field takes one in.
    """
    vertices = [(atom, list(labels), list[int]()) for atom, labels in graph.vertices]
    hosts = {atom for atom in dict(graph.vertices) if metric and atom not in metric and plain_field(atom)}
    if not hosts:
        return vertices
    places = {
        label: (at, slot)
        for at, (atom, labels) in enumerate(graph.vertices)
        if atom in hosts
        for slot, label in enumerate(labels)
    }
    kept = []
    for vertex in vertices:
        atom, ends, _ = vertex
        options = [places[label] for label in ends if label in places] if atom in metric else None
        if not options:
            kept.append(vertex)
            continue
        # A field that has already taken one comes first, which gives T_{ijk} T^{ijk}.
        at, slot = max(options, key=lambda place: (len(vertices[place[0]][2]), place[0], -place[1]))
        _, labels, moved = vertices[at]
        labels[slot] = ends[1 - ends.index(labels[slot])]
        moved.append(slot)
    return kept


def plain_field(atom: Factor) -> Field | None:
    """The field that the atom is a block of, without a derivative and at the point itself."""
    if isinstance(atom, Jet) and not any(atom.orders) and atom.at_home:
        return origin if isinstance(origin := atom.function.origin, Field) else None
    return None
