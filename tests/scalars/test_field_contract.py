"""What the algebras rely on: growth, hooks, ledgers, domains and limits."""

from fractions import Fraction
from random import Random

import pytest

from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Variable
from geomdsl.scalars import NONZERO, POSITIVE, Ledger, Opaque, Scalars


@pytest.fixture
def field():
    return Scalars()


def symbols(field, names, positive=False, integer=False):
    made = [field.symbol(Variable(name, "constant"), integer) for name in names]
    for symbol in made if positive else ():
        field.bound(symbol, field.zero, True, True)
    return made


def decide(field, sides, operator="="):
    with field.record() as ledger:
        left, right = sides()
    return field.decide(left, operator, right, ledger)


def test_scalars_keep_their_identity_as_the_ring_grows(field):
    x, y = symbols(field, "xy")

    def build():
        return [(x + y + 1) ** 5 / (x - y), field.sqrt(x) / y, field.number(3)]

    before = {value: k for k, value in enumerate(build())}
    last = symbols(field, map(str, range(100)))[-1]
    assert [before[value] for value in build()] == [0, 1, 2]
    assert (last * last - x * x) / (last - x) == last + x


def test_a_sum_of_products_agrees_with_plain_arithmetic(field):
    rng, (x, y) = Random(0), symbols(field, "xy")
    pool = [x, 1 / y, field.sqrt(x), field.abs(y), 1 / (x + y), x + y, field.zero, field.number(-2)]
    pool += [field.call("sin", x), 1 / (1 + field.sqrt(x))]
    for _ in range(200):
        rows = [rng.choices(pool, k=rng.randrange(4)) for _ in range(rng.randrange(5))]
        assert not field.dot(rows) - sum(map(field.product, rows), field.zero)


def test_an_opaque_follows_its_hooks(field):
    (x,) = symbols(field, "x")

    class Jet(Opaque):
        depends = frozenset([x])

        def __init__(self, order):
            self.order = order

        def derivative(self, symbol):
            return field.opaque(self.order + 1, Jet(self.order + 1))

    f = field.opaque(0, Jet(0))
    value = x * field.log(f)
    assert field.diff(value, x) == field.log(f) + x * field.opaque(1) / f
    assert field.depends(f, x)
    assert not field.inhabited([(f, NONZERO)])


def test_a_claim_lists_only_its_own_assumptions(field):
    a, b, c = symbols(field, "abc")
    field.assume(b - a, POSITIVE, "first")
    field.assume(c - b, POSITIVE, "second")
    for _ in range(2):
        assert set(decide(field, lambda: (field.abs(c - a), c - a)).assumptions) == {"first", "second"}
        assert decide(field, lambda: (field.abs(a - b), b - a))[:3] == (True, True, ("first",))
        assert decide(field, lambda: (field.abs(a) ** 2, a * a))[:3] == (True, True, ())
    with pytest.raises(Undefined, match="contradicts first, second"):
        field.assume(a - c, POSITIVE, "third")


def test_the_range_of_one_symbol_says_nothing_of_its_ends(field):
    a, b, x = symbols(field, "abx")
    field.bound(x, a, True, True)
    field.bound(x, b, False, True)
    assert field.signs((x - a) * (b - x)) == POSITIVE
    assert field.signs(b - a) != POSITIVE


def test_a_denominator_that_is_zero_in_disguise_is_not_inhabited(field):
    (x,) = symbols(field, "x")
    hidden = field.call("cos", x) - 1 + 2 * field.call("sin", x / 2) ** 2
    assert decide(field, lambda: (hidden / hidden, field.one))[:2] == (True, False)
    assert decide(field, lambda: ((hidden + 1) / (hidden + 1), field.one))[:2] == (True, True)


def test_conditions_that_exclude_each_other_are_an_error(field):
    (x,) = symbols(field, "x")
    with pytest.raises(Undefined, match="no point"):
        decide(field, lambda: (field.log(x) + field.log(-x), field.log(x * x)))


def test_a_thin_piece_of_the_domain_counts(field):
    f, h = symbols(field, "fh")
    assert not decide(field, lambda: (field.abs(h - 1), h - 1 + 0 * field.sqrt(f * f * (h - 1)))).holds
    assert decide(field, lambda: (field.abs(h - 1), h - 1 + 0 * field.log(f * f * (h - 1)))).holds


def test_a_zero_that_meets_a_pole_is_not_zero(field):
    (k,) = symbols(field, "k")
    shifted = k * field.call("Gamma", k)
    assert shifted == field.call("Gamma", k + 1)
    assert not decide(field, lambda: (shifted + field.sqrt(-k * k), field.zero)).holds
    assert not decide(field, lambda: ((k / shifted) ** 2, field.zero), ">").holds


def test_integer_powers_allow_a_negative_base(field):
    (n,), (x,) = symbols(field, "n", positive=True, integer=True), symbols(field, "x")
    assert decide(field, lambda: (field.power(x, n + 1), x * field.power(x, n))).holds
    assert decide(field, lambda: (field.power(-x, 2 * n), field.power(x * x, n))).holds
    assert not decide(field, lambda: (field.power(x, n), field.power(field.abs(x), n))).holds
    assert field.substitute(field.power(x, n), {n: field.number(3)}) == x**3
    assert field.decide(n, ">=", field.one, Ledger()).holds
    with pytest.raises(Undefined, match="integer"):
        field.substitute(field.call("sin", field.pi * n), {n: field.number(Fraction(1, 2))})


def test_a_real_exponent_may_be_an_integer(field):
    a, x = symbols(field, "ax")
    assert not decide(field, lambda: (field.power(x * x, a), field.power(x, 2 * a))).holds
    assert decide(field, lambda: (field.power(x * x, a), field.power(field.abs(x), 2 * a))).holds


def test_substitution_at_the_edge_of_a_range(field):
    x, a = symbols(field, "xa", positive=True)
    for exponent in (a, a + Fraction(1, 6), field.number(Fraction(1, 6))):
        assert not field.substitute(field.power(x, exponent), {x: field.zero}, closed=True)
    with pytest.raises(Undefined, match="range of x"):
        field.substitute(x, {x: field.zero})
    with pytest.raises(Undefined, match="zero"):
        field.substitute(1 / field.sqrt(x), {x: field.zero}, closed=True)


def test_powers_are_merged_by_base(field):
    x, a, rate = symbols(field, "xar", positive=True)
    term = 3 * field.power(x, a - Fraction(1, 2)) * field.exp(-rate * x) * field.log(x) ** 2 / (1 + x)
    exponents = {x: a - Fraction(1, 2), field.log(x): field.number(2), 1 + x: -field.one}
    assert field.powers(term) == (3, exponents, -rate * x)


def test_a_ball_gains_precision_until_cancellation_is_overcome(field):
    (x,) = symbols(field, "x")
    ball = field.ball(1 - field.call("tanh", x), {x: 100}) + field.ball(1 - field.call("erf", x), {x: 30})
    assert ball > 0
    assert ball.rel_accuracy_bits() > 45


@pytest.mark.parametrize(
    "build",
    [
        lambda field, x, y: (x + y) ** 10**9,
        lambda field, x, y: (x + y + 1) ** 5000,
        lambda field, x, y: field.number(10) ** 10**9,
        lambda field, x, y: field.power(x, field.number(Fraction(1, 10**30 + 57))),
        lambda field, x, y: field.exp(10**9 * field.log(x + y)),
        lambda field, x, y: field.call("polygamma", y, x),
        lambda field, x, y: field.diff(field.call("gamma_upper", y, x), y),
    ],
)
def test_limits(field, build):
    with pytest.raises(Unsupported):
        build(field, *symbols(field, "xy"))
