"""Canonical labels against a search through every way of writing a monomial."""

import random
from itertools import permutations, product

import pytest

from geomdsl.abstract.labelling import Port, parity, symmetries
from geomdsl.abstract.matching import Matcher
from geomdsl.abstract.products import Tensors
from geomdsl.abstract.tensors import Factor
from geomdsl.core.expr import Block

X = Block("x", False)
S, A = Port(0, 0), Port(0, 0, -1)
LAYOUTS = {
    "vector": [S],
    "symmetric": [S, S],
    "other symmetric": [S, S],
    "antisymmetric": [A, A],
    "general": [S, Port(0, 1)],
    "cubic": [S, S, S],
    "three-form": [A, A, A],
    "jet of a form": [A, A, Port(0, 2)],
    "mean of two equal matrices": [Port(1, 0), Port(1, 0), Port(2, 0), Port(2, 0)],
    "mean of two equal forms": [Port(1, 0, -1), Port(1, 0, -1), Port(2, 0, -1), Port(2, 0, -1)],
}


def make(tensors, name):
    ports = LAYOUTS[name]
    return tensors.atom(Factor, name, lambda atom: atom.lay_out([X] * len(ports), ports, frozenset()))


def wire(atoms, free, rng):
    slots = sum(len(atom.slots) for atom in atoms)
    free += (slots - free) % 2
    labels = [*range(min(free, slots)), *[-1 - k // 2 for k in range(slots - free)]]
    rng.shuffle(labels)
    return [(atom, [labels.pop() for _ in atom.slots]) for atom in atoms]


def brute_force(vertices, matcher):
    """The least spelling, and its sign, which is 0 if both signs occur."""
    signs = {}
    for order in permutations(sorted(vertices)):
        if [atom for atom, _ in order] != sorted(atom for atom, _ in vertices):
            continue
        for choice in product(*[matcher.symmetries(atom) for atom, _ in order]):
            names, spelling, sign = {}, [], 1
            for (_, labels), (shuffle, own) in zip(order, choice, strict=True):
                sign *= own
                spelling += [
                    k if k >= 0 else names.setdefault(k, -1 - len(names))
                    for k in (labels[s] for s in shuffle)
                ]
            signs.setdefault(tuple(spelling), set()).add(sign)
    return min(signs), sum(signs[min(signs)])


def scramble(vertices, matcher, rng):
    dummies = sorted({k for _, labels in vertices for k in labels if k < 0})
    names = dict(zip(dummies, rng.sample(dummies, len(dummies)), strict=True))
    result, sign = [], 1
    for atom, labels in rng.sample(vertices, len(vertices)):
        shuffle, own = rng.choice(matcher.symmetries(atom))
        result.append((atom, [names.get(labels[s], labels[s]) for s in shuffle]))
        sign *= own
    return result, sign


@pytest.mark.parametrize("seed", range(40))
def test_labels_agree_with_brute_force(seed):
    rng, tensors = random.Random(seed), Tensors()
    matcher = Matcher(tensors)
    kinds = rng.sample(sorted(LAYOUTS), 2)
    atoms = [make(tensors, rng.choice(kinds)) for _ in range(3)] + [
        make(tensors, rng.choice(sorted(LAYOUTS)[:2]))
    ]
    forward, backward = {}, {}
    for _ in range(12):
        vertices = wire(atoms, seed % 3, rng)
        spelling, expected = brute_force(vertices, matcher)
        sign, monomial = tensors.normalise(vertices)
        assert bool(sign) == bool(expected)
        if sign:
            assert forward.setdefault(spelling, (monomial, sign * expected)) == (monomial, sign * expected)
            assert backward.setdefault(monomial, spelling) == spelling


@pytest.mark.parametrize("seed", range(40))
def test_large_monomials_keep_their_labels_when_rewritten(seed):
    rng, tensors = random.Random(seed), Tensors()
    matcher = Matcher(tensors)
    kinds = rng.sample(sorted(LAYOUTS), 1 + seed % 3)
    for _ in range(10):
        vertices = wire([make(tensors, rng.choice(kinds)) for _ in range(rng.randint(4, 12))], seed % 2, rng)
        sign, monomial = tensors.normalise(vertices)
        for _ in range(5):
            other, flip = scramble(vertices, matcher, rng)
            assert tensors.product(other) == ({monomial: sign * flip} if sign else {})


PRISM = ["ab", "bc", "ca", "de", "ef", "fd", "ad", "be", "cf"]
UTILITY = [u + v for u in "abc" for v in "def"]


def cubic_graph(tensors, edges):
    cubic = make(tensors, "cubic")
    return [(cubic, [-1 - k for k, edge in enumerate(edges) if v in edge]) for v in "abcdef"]


def test_the_prism_is_not_the_utility_graph():
    tensors = Tensors()
    assert tensors.product(cubic_graph(tensors, PRISM)) != tensors.product(cubic_graph(tensors, UTILITY))


@pytest.mark.parametrize("edges", [PRISM, UTILITY])
def test_symmetries_keep_the_edges(edges):
    pairs = {frozenset(map("abcdef".index, edge)) for edge in edges}
    moves = list(symmetries(cubic_graph(Tensors(), edges)))
    assert moves
    assert all({frozenset(map(move.get, pair)) for pair in pairs} == pairs for move in moves)


def test_parity():
    assert [parity(keys) for keys in ([1, 2, 3], [2, 1, 3], [3, 1, 2], [1, 1])] == [1, -1, 1, 0]
