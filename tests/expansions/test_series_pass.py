"""The series of random formulas against repeated differentiation, and what must get no value."""

import random
from math import factorial

import pytest
from support import algebra, scope, statuses

from geomdsl.checking.run import check
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.errors import Source

MODEL = """model M {{
  coordinates a > 0, b
  constant ε
  scalar f, h, q(a)
  random w ~ normal(1)
  {}
}}"""


def formula(rng, depth):
    """A formula that is smooth at ε = 0."""
    if depth == 0:
        return rng.choice(["ε", "(a + ε)", "(ε b)", "(ε^2 - 1)", "a", "(f at a = a + ε b, b = b + ε^2)"])
    x, y = formula(rng, depth - 1), formula(rng, depth - 1)
    return rng.choice(
        [
            f"({x} + {y})",
            f"({x} * {y})",
            f"({x})^3",
            f"({x} / (a + ε * {y}))",
            f"exp({x})",
            f"sin(ε * {x})",
            f"log(a + ε * {x})",
            f"(1 + ε * {x})^b",
            f"(∂_a ({x} * {y}))",
        ]
    )


@pytest.mark.parametrize("seed", range(25))
def test_coefficient_is_the_derivative_at_zero(seed):
    rng = random.Random(seed)
    text, order = formula(rng, 2), rng.randint(1, 3)
    naive = f"({'∂_ε ' * order}({text}) at ε = 0) / {factorial(order)}"
    claim = f"theorem same: coefficient({text}, ε, {order}) = {naive}"
    assert statuses(MODEL.format(claim)) == {"same": "proved"}


@pytest.mark.parametrize(
    "expression",
    [
        "coefficient(1/ε, ε, 1)",
        "coefficient(b / sin(ε), ε, 0)",
        "coefficient(sqrt(ε), ε, 0)",
        "coefficient(sqrt(ε^2), ε, 2)",
        "coefficient(ε^(3/2), ε, 1)",
        "coefficient(ε^a, ε, 0)",
        "coefficient(abs(ε), ε, 0)",
        "coefficient(ε log(ε), ε, 0)",
        "coefficient(exp(-1/ε^2), ε, 1)",
        "coefficient(ε acosh(1 + ε), ε, 0)",
        "coefficient(ε^3 / (b - b), ε, 1)",
        "coefficient(ε^3 / (ε - ε), ε, 1)",
        "coefficient(ε^3 log(-a + ε), ε, 1)",
        "coefficient(ε^3 (1/b at b = 0 ε), ε, 1)",
        "coefficient(ε^3 (f at b = 1/ε), ε, 0)",
        "coefficient((1/ε)^0 / ε, ε, 1)",
        "variation(h / (b - b), f)",
        "variation((f at b = 0), f)",
        "variation(∂_a q, q)",
        "variation(mean(abs(w - f) / (w - f)), f)",
    ],
)
def test_no_value_where_there_is_none(expression):
    session = scope(MODEL.format(""))
    value = session.expression(expression)
    with pytest.raises((Undefined, Unsupported)):
        algebra(session).is_zero(value.expr)


@pytest.mark.parametrize("operand", ["log(ε^2) - log(ε^2 + ε^3)", "atan(1/ε^2)"])
def test_a_singular_part_is_not_an_error(operand):
    session = scope(MODEL.format(""))
    value = session.expression(f"coefficient({operand}, ε, 2)")
    with pytest.raises(Unsupported):
        algebra(session).is_zero(value.expr)


def test_a_divergent_mean_is_not_dropped():
    text = """import regular
    model M extends Regular {
      constant ε
      coordinates μ
      density ∝ 1 / (1 + (x - μ)^2) for x in (-∞, ∞)
      theorem t: coefficient(E[ε + ε^3 x^2], ε, 1) = 1
    }"""
    (error,) = check([Source("test.geo", text)]).errors
    assert "diverge" in error.message
