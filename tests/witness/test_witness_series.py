"""The series arithmetic against plain polynomials and matrices."""

from itertools import permutations, product
from math import prod
from random import Random

import numpy as np
import opt_einsum
import pytest
from flint import fmpq, fmpq_mpoly_ctx

from geomdsl.witness import jets, linear, slots
from geomdsl.witness.monomials import POSITION, VALUE, Group, raised
from geomdsl.witness.polynomials import Polynomial
from geomdsl.witness.reals import Column, NotPolynomial

RING = fmpq_mpoly_ctx.get(("d", 2))
GROUP = Group(1, 2, True)
ORDER = 3
NEED = raised(VALUE, ORDER * GROUP.unit)
EXPONENTS = tuple(e for e in product(range(ORDER + 1), repeat=2) if sum(e) <= ORDER)


def polynomial(seed, shape):
    random = Random(seed)
    rows = [[fmpq(random.randint(-9, 9)) for _ in range(prod(shape))] for _ in EXPONENTS]
    return Polynomial(EXPONENTS, [jets.constant(row, shape).terms for row in rows], shape)


def draw(seed, shape):
    return polynomial(seed, shape).at(jets.generators(GROUP, NEED).entries(), NEED)


def plain(jet):
    result = np.empty(prod(jet.shape), dtype=object)
    result.fill(RING.constant(0))
    for key, entry in jet.terms.items():
        result[key & POSITION] += RING.term(entry, GROUP.exponents(key))
    return result.reshape(jet.shape)


def cut(polynomial):
    return RING.from_dict({e: c for e, c in polynomial.to_dict().items() if sum(e) <= ORDER})


@pytest.mark.parametrize("sizes", [(2, 3), (1, 2), (3, 1)])
@pytest.mark.parametrize(
    "equation", ["ij,jk,kl->li", "iij,j,,k->k", "ijk,kl,m->mjil", "ij,ji,k->k", "ijki->kj", "ijij,kl->lk"]
)
def test_contraction_matches_opt_einsum_on_polynomials(equation, sizes):
    inputs, output = equation.split("->")
    labels = tuple(tuple(map(ord, slots)) for slots in inputs.split(","))
    factors = [draw(n, tuple(sizes[label % 2] for label in own)) for n, own in enumerate(labels)]
    expected = opt_einsum.contract(equation, *map(plain, factors), backend="object", optimize=False)
    found = plain(slots.einsum(factors, labels, tuple(map(ord, output)), NEED))
    assert found.shape == expected.shape
    assert list(found.flat) == [cut(entry) for entry in expected.flat]


def test_parts_and_assembly_match_numpy():
    jet, places = draw(4, (3, 4)), ((2, 0), (1, 3))
    part = slots.take(jet, places, (2, 2))
    assert plain(part).tolist() == plain(jet)[np.ix_(*places)].tolist()
    whole = plain(slots.assemble((3, 4), [places], [part], NEED))
    assert whole[np.ix_(*places)].tolist() == plain(part).tolist()
    assert sum(entry != 0 for entry in whole.flat) == 4


@pytest.mark.parametrize("singular", [False, True])
def test_determinant_matches_the_sum_over_permutations(singular):
    matrix = draw(1, (3, 3))
    if singular:
        matrix = matrix.holding({key: entry for key, entry in matrix.terms.items() if key >= 3})
    m = plain(matrix)
    expected = sum(
        (b - a) * (c - a) * (c - b) // 2 * m[0, a] * m[1, b] * m[2, c] for a, b, c in permutations(range(3))
    )
    assert plain(linear.determinant(matrix, NEED)).item() == cut(expected)


def test_inverse_times_matrix_is_the_identity():
    matrix = draw(2, (3, 3))
    both = plain(matrix) @ plain(linear.inverse(matrix, NEED))
    assert [cut(entry) for entry in both.flat] == [int(i == j) for i in range(3) for j in range(3)]


def test_columns_are_inverted_where_no_one_pivot_serves():
    a, b = Column([fmpq(0), fmpq(2)]), Column([fmpq(4), fmpq(0)])
    found = linear.inverse(jets.constant([a, b, b, a], (2, 2)), VALUE).split()[0]
    assert [column.values for column in found[:2]] == [[0, fmpq(1, 2)], [fmpq(1, 4), 0]]


def test_derivative_matches_flint():
    jet = draw(3, ())
    expected = [plain(jet).item().derivative(n) for n in range(2)]
    assert list(plain(jets.derivative(jet, GROUP, NEED))) == expected


def test_a_polynomial_of_series_matches_composition():
    arguments = [draw(5, ()), draw(6, ())]
    expected = plain(draw(7, ())).item().compose(*(plain(argument).item() for argument in arguments))
    assert plain(polynomial(7, ()).at(arguments, NEED)).item() == cut(expected)


def test_an_exponent_cannot_overflow_into_its_neighbour():
    x = jets.generators(Group(1, 1, False), VALUE).reshaped(())
    with pytest.raises(NotPolynomial):
        jets.natural_power(x, 1 << 16, VALUE)
