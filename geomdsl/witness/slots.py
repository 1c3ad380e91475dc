"""Operations on the slots of arrays of series: parts, assembly and contraction.

Each is a table of positions, which is made once for each shape.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

from geomdsl.witness import jets
from geomdsl.witness.jets import Jet, Sizes, Terms
from geomdsl.witness.monomials import POSITION, Need
from geomdsl.witness.reals import Real, TooCostly

_LARGEST_TABLE = 2_000_000
Labels = tuple[int, ...]
# For each slot, some of its indices.
Places = tuple[tuple[int, ...], ...]
# For each position of an array, what is to be added to the keys there.
Moves = dict[int, int]


@lru_cache(maxsize=1024)
def _positions(shape: Sizes, places: Places) -> list[int]:
    found = [0]
    for size, indices in zip(shape, places, strict=True):
        found = [position * size + index for position in found for index in indices]
    return found


def _moved(jet: Jet, moves: Moves, shape: Sizes) -> Jet:
    """A position that has no move is dropped, and those that are moved to one place are added."""
    total: Terms = {}
    for key, entry in jet.terms.items():
        move = moves.get(key & POSITION)
        if move is not None:
            key += move
            total[key] = total[key] + entry if key in total else entry
    return Jet(jets.nonzero(total), shape, jet.pole)


def take(jet: Jet, places: Places, shape: Sizes) -> Jet:
    return _moved(jet, {old: new - old for new, old in enumerate(_positions(jet.shape, places))}, shape)


def assemble(shape: Sizes, places: Sequence[Places], parts: Sequence[Jet], need: Need) -> Jet:
    """The array that has each part at its places, and is zero elsewhere."""
    if not parts:
        return Jet({}, shape)
    terms: Terms = {}
    for at, part in zip(places, jets.common_pole(parts, need), strict=True):
        new = _positions(shape, at)
        terms |= {key + new[key & POSITION] - (key & POSITION): entry for key, entry in part.terms.items()}
    return Jet(terms, shape, part.pole)


def concatenate(parts: Sequence[Jet], shape: Sizes, need: Need) -> Jet:
    """The array that has the entries of one part after another."""
    if len(parts) == 1:
        return parts[0].reshaped(shape)
    terms: Terms = {}
    start = 0
    for part in jets.common_pole(parts, need):
        terms |= {key + start: entry for key, entry in part.terms.items()}
        start += prod(part.shape)
    return Jet(terms, shape, part.pole)


class _Side(NamedTuple):
    """A factor of a product. At each position: the indices that are summed, as one number, and the move."""

    operand: int
    table: list[tuple[int, int]]


class _Plan(NamedTuple):
    """Trace some operands, append the product of each pair of sides, and transpose the last if need be."""

    traces: list[tuple[int, Moves]]
    products: list[tuple[_Side, _Side]]
    array: int | None
    transposition: Moves
    scalars: list[int]
    shape: Sizes


def _offsets(labels: Labels, target: Labels, sizes: dict[int, int]) -> list[int]:
    """For each position of an array, the share of its indices in a position of the array `target`."""
    if prod(sizes[label] for label in labels) > _LARGEST_TABLE:
        raise TooCostly("an array is too large")
    strides = {label: prod(sizes[later] for later in target[n + 1 :]) for n, label in enumerate(target)}
    found = [0]
    for label in labels:
        steps = [index * strides.get(label, 0) for index in range(sizes[label])]
        found = [offset + step for offset in found for step in steps]
    return found


def _unpaired(labels: Labels) -> Labels:
    return tuple(label for label in labels if labels.count(label) == 1)


def _moves(labels: Labels, target: Labels, sizes: dict[int, int]) -> Moves:
    """To the array `target`, summing over the labels that occur twice."""
    paired = tuple(dict.fromkeys(label for label in labels if label not in target))
    # The second of a pair gets the label ~k, so that its index can be told from that of the first.
    apart = tuple(~label if label in labels[:n] else label for n, label in enumerate(labels))
    sizes = sizes | {~label: sizes[label] for label in paired}
    offsets = (_offsets(apart, to, sizes) for to in (target, paired, tuple(~label for label in paired)))
    return {old: new - old for old, (new, i, j) in enumerate(zip(*offsets, strict=True)) if i == j}


def _pairs(operands: list[Labels], output: Labels, sizes: dict[int, int]) -> list[tuple[int, int]]:
    """The cheapest order in which to multiply the operands with slots. Each product is the next operand."""
    waiting = [n for n, labels in enumerate(operands) if labels]
    path: Sequence[Sequence[int]] = [(0, 1)] * (len(waiting) - 1)
    if len(waiting) > 2:
        import opt_einsum

        *inputs, result = ("".join(map(opt_einsum.get_symbol, k)) for k in (*filter(None, operands), output))
        shapes = [tuple(sizes[label] for label in operands[n]) for n in waiting]
        path = opt_einsum.contract_path(f"{','.join(inputs)}->{result}", *shapes, shapes=True)[0]
    pairs: list[tuple[int, int]] = []
    for step in path:
        product, *others = (waiting.pop(index) for index in sorted(step, reverse=True))
        for other in others:
            pairs.append((product, other))
            product = len(operands) + len(pairs) - 1
        waiting.append(product)
    return pairs


@lru_cache(maxsize=2048)
def _plan(inputs: tuple[Labels, ...], shapes: tuple[Sizes, ...], output: Labels) -> _Plan:
    sizes = {
        k: n for labels, shape in zip(inputs, shapes, strict=True) for k, n in zip(labels, shape, strict=True)
    }
    shape = tuple(sizes[label] for label in output)
    # A slot of length 1 has no share in a position.
    *operands, output = (tuple(k for k in labels if sizes[k] != 1) for labels in (*inputs, output))
    traces = [(n, _moves(k, _unpaired(k), sizes)) for n, k in enumerate(operands) if k != _unpaired(k)]
    operands = list(map(_unpaired, operands))
    pairs, products = _pairs(operands, output, sizes), []
    scalars = [n for n, labels in enumerate(operands) if not labels]
    for pair in pairs:
        first, second = (operands[n] for n in pair)
        summed = tuple(label for label in first if label in second)
        kept = output if pair == pairs[-1] else _unpaired(first + second)
        sides = []
        for n in pair:
            offsets = zip(*(_offsets(operands[n], to, sizes) for to in (summed, kept)), strict=True)
            sides.append(_Side(n, [(index, new - old) for old, (index, new) in enumerate(offsets)]))
        products.append((sides[0], sides[1]))
        operands.append(kept)
    array = len(operands) - 1 if pairs else next((n for n, labels in enumerate(operands) if labels), None)
    transposition = (
        {} if array is None or operands[array] == output else _moves(operands[array], output, sizes)
    )
    return _Plan(traces, products, array, transposition, scalars, shape)


def _by_index(jet: Jet, table: list[tuple[int, int]]) -> dict[int, list[tuple[int, Real]]]:
    found: dict[int, list[tuple[int, Real]]] = {}
    for key, entry in jet.terms.items():
        index, move = table[key & POSITION]
        found.setdefault(index, []).append((key + move, entry))
    return found


def einsum(factors: Sequence[Jet], labels: tuple[Labels, ...], output: Labels, need: Need) -> Jet:
    """Each label is a natural number, and occurs exactly twice among `labels` and `output`."""
    plan = _plan(labels, tuple([factor.shape for factor in factors]), output)
    operands = list(factors)
    for n, moves in plan.traces:
        operands[n] = _moved(operands[n], moves, ())
    for first, second in plan.products:
        a, b = operands[first.operand], operands[second.operand]
        total: Terms = {}
        partners = _by_index(b, second.table)
        for index, terms in _by_index(a, first.table).items():
            if index in partners:
                jets.accumulate(total, terms, partners[index], need)
        operands.append(jets.finished(total, (), a.pole + b.pole))
    chain = [operands[n] for n in plan.scalars]
    if len(chain) > 2:
        chain.sort(key=lambda jet: len(jet.terms))
    if plan.array is not None:
        array = operands[plan.array]
        chain.append(_moved(array, plan.transposition, ()) if plan.transposition else array)
    product = chain[0]
    for factor in chain[1:]:
        product = jets.multiply(product, factor, need)
    return product.reshaped(plan.shape)
