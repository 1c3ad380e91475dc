"""Growth is given up with the name of its limit, and the arithmetic's shortcuts agree with FLINT."""

import random

import pytest

from geomdsl.checking.run import check
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Variable
from geomdsl.errors import Source
from geomdsl.scalars import Scalars


def symbols(names):
    field = Scalars()
    return field, *(field.symbol(Variable(name, "constant")) for name in names)


@pytest.mark.parametrize(
    ("start", "step", "limit"),
    [
        (lambda f, x, y: x, lambda a: (a + 1) ** 2, "steps|bits"),
        (lambda f, x, y: x + y, lambda a: a * a + 1, "steps"),
        (lambda f, x, y: x / y, lambda a: a * a, "degree"),
        (lambda f, x, y: 1 / x, lambda a: a.field.dot([(a, a)]), "degree"),
        (lambda f, x, y: f.number(3), lambda a: a * a + 1, "bits"),
        (lambda f, x, y: f.number(2), lambda a: a + 1 / a, "bits"),
        (lambda f, x, y: 1 + f.sqrt(f.number(2)), lambda a: a * a, "bits"),
        (lambda f, x, y: x, lambda a: a.field.exp(a) + a * a, "terms"),
    ],
)
def test_repeated_growth_meets_a_named_limit(start, step, limit):
    value = start(*symbols("xy"))
    with pytest.raises(Unsupported, match=limit):
        for _ in range(60):
            value = step(value)


@pytest.mark.parametrize(
    ("text", "length"), [("factorial(4999)", 16_322), ("(x + 1)^1000", 100_000), ("log(3^50000 + 1)", 23_000)]
)
def test_large_results_within_the_limits_are_shown(text, length):
    report = check([Source("m.geo", f"model M {{\n coordinates x\n show {text} + 1\n}}")], processes=0)
    assert len(report.results[0].value) >= length


@pytest.mark.parametrize("seed", range(10))
def test_factors_agree_with_flint(seed):
    rng = random.Random(seed)
    field, *variables = symbols([f"v{k}" for k in range(rng.choice([3, 70]))])
    chosen = rng.sample(variables, 3)

    def polynomial():
        return field.sum(rng.randint(1, 6) * rng.choice(chosen) ** rng.randint(0, 3) for _ in range(3)) - 20

    value = field.product(polynomial() for _ in range(3)) / 7
    content, factors = field.factor(value)
    assert field.product(base**count for base, count in factors) * content == value
    assert {str(base.poly): count for base, count in factors} == {
        str(p): n for p, n in value.poly.factor()[1]
    }


def test_a_factor_cancels_through_the_relations_of_its_roots():
    field, x, y = symbols("xy")
    root = field.sqrt(2 * field.pi)
    divisor, other = root * x + y + 1, root * y - x * x
    assert (divisor * other) / divisor == other
    assert ((divisor * other + 1) / divisor).below
