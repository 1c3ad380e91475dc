"""Which metrics of a graph can be written as the position of an index."""

from __future__ import annotations

from collections.abc import Container

from geomdsl.abstract.jets import Jet
from geomdsl.abstract.labelling import Atom
from geomdsl.abstract.tensors import Factor, Graph
from geomdsl.core.expr import Field


def folded(graph: Graph, metric: Container[Atom]) -> list[tuple[Factor, list[int], set[int]]]:
    """The vertices that are left, each with its labels and with the slots that a metric has moved.

    `metric` has the atoms of the raising metric and of its inverse. Only a plain field takes one in.
    """
    vertices = [(atom, list(labels), set[int]()) for atom, labels in graph.vertices]
    hosts = [vertex for vertex in reversed(vertices) if is_field(vertex[0]) and vertex[0] not in metric]
    kept = []
    for vertex in vertices:
        atom, ends, _ = vertex
        # A field that has already taken one comes first, which gives T_{ijk} T^{ijk}.
        places = (
            (labels, moved, slot)
            for _, labels, moved in sorted(hosts, key=lambda host: -len(host[2]))
            for slot, label in enumerate(labels)
            if label in ends and slot not in moved
        )
        place = next(places, None) if atom in metric else None
        if place is None:
            kept.append(vertex)
        else:
            labels, moved, slot = place
            labels[slot] = ends[1 - ends.index(labels[slot])]
            moved.add(slot)
    return kept


def is_field(atom: Factor) -> bool:
    if not isinstance(atom, Jet) or any(atom.orders) or atom.place is not atom.function.home:
        return False
    return isinstance(atom.function.origin, Field)
