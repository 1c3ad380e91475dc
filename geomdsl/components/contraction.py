"""Einstein summation of sparse arrays, a pair at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import prod
from operator import itemgetter
from typing import NamedTuple

from geomdsl.components.values import Array, Values
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block

Key = tuple[Block, ...]
Products = dict[Key, list[tuple[int, ...]]]

# Below this many entries in an intermediate array, planning costs more than it can save.
_WORTH_PLANNING = 200
_MOST_ENTRIES = 2_000_000


class Operand(NamedTuple):
    """An array whose slots have distinct labels."""

    array: Array
    labels: tuple[int, ...]


def selector(positions: Sequence[int]) -> Callable[[Key], Key]:
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


def _join(left: Operand, right: Operand, output: Sequence[int], scale: tuple[int, ...]) -> Products:
    shared = [label for label in left.labels if label in right.labels]
    left_key = selector([left.labels.index(label) for label in shared])
    right_key = selector([right.labels.index(label) for label in shared])
    result_key = selector([(left.labels + right.labels).index(label) for label in output])
    matches = defaultdict(list)
    for index, code in right.array.items():
        matches[right_key(index)].append((index, (code, *scale)))
    products: Products = defaultdict(list)
    for index, code in left.array.items():
        first = (code,)
        for other, factors in matches.get(left_key(index), ()):
            products[result_key(index + other)].append(first + factors)
        if len(products) > _MOST_ENTRIES:
            raise Unsupported(f"an array has over {_MOST_ENTRIES} non-zero components")
    return products


def _path(
    labels: list[frozenset[int]], output: frozenset[int], sizes: Mapping[int, int]
) -> list[tuple[int, ...]]:
    """The pairs to contract, in opt_einsum's convention: each result goes to the end of the list.

    The written order is kept unless it builds an array larger than every factor and the result.
    """

    def size(slots: frozenset[int]) -> int:
        return prod(sizes[label] for label in slots)

    limit = max(_WORTH_PLANNING, size(output), *map(size, labels))
    rest, path = list(labels), list[tuple[int, ...]]()
    while len(rest) > 1:
        last = rest.pop()
        partner = min(range(len(rest)), key=lambda k: size(rest[k] ^ last))
        path.append((partner, len(rest)))
        rest.append(rest.pop(partner) ^ last)
        if size(rest[-1]) > limit:
            from opt_einsum.paths import auto

            return list(auto(labels, output, dict(sizes)))
    return path


def contract(
    values: Values, operands: Sequence[Operand], output: Sequence[int], sizes: Mapping[int, int]
) -> Products:
    """The products that make up each entry of the result."""
    if not all(operand.array for operand in operands):
        return {}
    scale = tuple(operand.array[()] for operand in operands if not operand.labels)
    rest = [operand for operand in operands if operand.labels]
    if not rest:
        return {(): [scale]}
    if len(scale) > 1:
        scale = (values.dot([scale]),)
    if len(rest) > 2:
        for pair in _path([frozenset(labels) for _, labels in rest], frozenset(output), sizes)[:-1]:
            left, right = (rest.pop(k) for k in sorted(pair, reverse=True))
            labels = tuple(sorted(set(left.labels) ^ set(right.labels)))
            rest.append(Operand(values.collect(_join(left, right, labels, ())), labels))
    return _join(rest[0], rest[1] if len(rest) > 1 else Operand({(): 1}, ()), output, scale)
