"""The series arithmetic against plain polynomials and matrices."""

from itertools import permutations, product
from random import Random

import numpy as np
import opt_einsum
import pytest
from flint import fmpq, fmpq_mpoly_ctx

from geomdsl.witness import jets, linear
from geomdsl.witness.monomials import VALUE, Group, raised
from geomdsl.witness.polynomials import Polynomial
from geomdsl.witness.reals import filled, vector

RING = fmpq_mpoly_ctx.get(("d", 2))
GROUP = Group(0, 2, True)
ORDER = 3
NEED = raised(VALUE, ORDER * GROUP.unit)
EXPONENTS = tuple(e for e in product(range(ORDER + 1), repeat=2) if sum(e) <= ORDER)


def draw(seed, shape):
    numbers = Random(seed).choices(range(-9, 10), k=len(EXPONENTS) * int(np.prod(shape)))
    polynomial = Polynomial(EXPONENTS, vector([fmpq(n) for n in numbers]).reshape(-1, 1, *shape))
    both = jets.generators(GROUP, NEED)
    return polynomial.at([both.holding(both.data[..., n]) for n in range(2)], NEED)


def plain(jet):
    result = filled(jet.shape, RING.constant(0))
    for key, row in zip(jet.keys, jet.data, strict=True):
        for at in np.ndindex(jet.shape):
            result[at] += RING.term(row[(0, *at)], (GROUP.exponent(key, 0), GROUP.exponent(key, 1)))
    return result


def cut(polynomial):
    return RING.from_dict({e: c for e, c in polynomial.to_dict().items() if sum(e) <= ORDER})


@pytest.mark.parametrize("equation", ["ij,jk,kl->li", "iij,j,,k->k", "ijk,kl,m->mjil", "ij,ji,k->k"])
def test_contraction_matches_opt_einsum_on_polynomials(equation):
    inputs, output = equation.split("->")
    labels = [tuple(map(ord, slots)) for slots in inputs.split(",")]
    factors = [draw(n, tuple(2 + label % 2 for label in slots)) for n, slots in enumerate(labels)]
    expected = opt_einsum.contract(equation, *map(plain, factors), backend="object", optimize=False)
    found = plain(linear.einsum(factors, labels, tuple(map(ord, output)), NEED))
    assert list(found.flat) == [cut(entry) for entry in expected.flat]


@pytest.mark.parametrize("singular", [False, True])
def test_determinant_matches_the_sum_over_permutations(singular):
    matrix = draw(1, (3, 3))
    if singular:
        matrix.data[0, 0, 0] = matrix.data[0, 0, 1]
    m = plain(matrix)
    expected = sum(
        (b - a) * (c - a) * (c - b) // 2 * m[0, a] * m[1, b] * m[2, c] for a, b, c in permutations(range(3))
    )
    assert plain(linear.determinant(matrix, NEED)).item() == cut(expected)


def test_inverse_times_matrix_is_the_identity():
    matrix = draw(2, (3, 3))
    both = plain(matrix) @ plain(linear.inverse(matrix, NEED))
    assert [cut(entry) for entry in both.flat] == [int(i == j) for i in range(3) for j in range(3)]


def test_derivative_matches_flint():
    jet = draw(3, ())
    expected = [plain(jet).item().derivative(n) for n in range(2)]
    assert list(plain(jets.derivative(jet, GROUP, NEED))) == expected
