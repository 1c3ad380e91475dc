"""The sparse, memoised array operations against naive sums."""

import random
from fractions import Fraction
from itertools import permutations, product
from math import prod

import pytest

from geomdsl.components.evaluator import Evaluator
from geomdsl.core import build
from geomdsl.core.algebra import Context, Undefined
from geomdsl.core.expr import Assemble, Block, Determinant, Inverse, Variable


def space(size):
    blocks = tuple(Block(f"x{k}", True) for k in range(size))
    return blocks, Evaluator(Context(Variable("x", "coordinates", (blocks,))))


def random_array(rng, blocks, rank):
    entries = {index: rng.choice((0, 0, 1, -1, 2, -2, 3)) for index in product(blocks, repeat=rank)}
    parts = tuple((index, build.number(value)) for index, value in entries.items())
    return Assemble((blocks,) * rank, parts), entries


def numbers(evaluator, expr):
    return {index: value.rational for index, value in evaluator.entries(expr).items()}


@pytest.mark.parametrize(
    "formula",
    [
        "ab,bc->ca",
        "aab,b->",
        "abc,cd,de,e->ab",
        "abab->",
        "ab,cd,bd->ac",
        "abcd,efgh,ae,bf,cg,dh->",
        "abc,def,ad,g->bcefg",
    ],
)
def test_contraction(formula):
    rng = random.Random(formula)
    blocks, evaluator = space(3)
    inputs, output = formula.split("->")
    factors = [(*random_array(rng, blocks, len(labels)), labels) for labels in inputs.split(",")]
    letters = sorted(set(inputs) - {","})
    expected = dict.fromkeys(product(blocks, repeat=len(output)), 0)
    for choice in product(blocks, repeat=len(letters)):
        at = dict(zip(letters, choice, strict=True))
        term = prod(entries[tuple(at[letter] for letter in labels)] for _, entries, labels in factors)
        expected[tuple(at[letter] for letter in output)] += term
    expr = build.contract([(array, labels) for array, _, labels in factors], output)
    assert numbers(evaluator, expr) == {index: value for index, value in expected.items() if value}
    index = tuple(rng.choice(blocks) for _ in output)
    assert evaluator.scalar(build.take(expr, index)).rational == expected[index]


@pytest.mark.parametrize("seed", range(30))
def test_determinant_and_inverse(seed):
    rng = random.Random(seed)
    blocks, evaluator = space(1 + seed % 6)
    matrix, entries = random_array(rng, blocks, 2)
    expected = sum(
        (-1) ** sum(a > b for k, a in enumerate(order) for b in order[k + 1 :])
        * prod(entries[row, blocks[column]] for row, column in zip(blocks, order, strict=True))
        for order in permutations(range(len(blocks)))
    )
    assert evaluator.scalar(Determinant(matrix)).rational == expected
    if not expected:
        with pytest.raises(Undefined, match="singular"):
            evaluator.array(Inverse(matrix))
        return
    identity = build.contract([(Inverse(matrix), "ab"), (matrix, "bc")], "ac")
    assert numbers(evaluator, identity) == {(block, block): Fraction(1) for block in blocks}
