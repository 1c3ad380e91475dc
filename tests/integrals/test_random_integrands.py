"""Exact values, conditions of convergence and derivatives on random integrands, against the numbers."""

from fractions import Fraction
from itertools import pairwise
from random import Random

import pytest
from flint import arb, ctx
from support import scope

from geomdsl.components.integrals import Law
from geomdsl.components.integrals.quadrature import add_up, integrate
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Density, Interval, Lattice
from geomdsl.scalars import Scalars

# An order that is a constant allows an incomplete gamma or beta function, and a coordinate does not.
SCOPES = [
    scope("model M {\n  constant x\n  coordinates p, q, r\n}\n"),
    scope("model M {\n  constant p, q, x\n  coordinates r\n}\n"),
]

# Supports, the factors of kernels on them, and the factors of operands. p, q and r are positive.
SHAPES = [
    (
        [("0", None), ("r", None), ("0", "r"), ("r", "r + 2")],
        "x^p, x^(-p), x^(q - 1), exp(-q x), exp(-q/x), exp(-x^2), exp(-(x/q)^p), (1 + x)^(-q), 1/(1 + x)^2,"
        " (q + x^2)^(-p), 1/(1 + x^p)^2, exp(-p log(x)^2), 1/sqrt(x), exp(-sqrt(x)), 1/(q + x^2), x,"
        " exp(-p x - q/x)/sqrt(x), exp(-abs(x - p)), 1/(1 + exp(p x)), (x + 2)^(-5/2), 1/(1 + x^3)",
        "x, x^2, 1/x, log(x), log(x)^2, log(1 + x), x^p, sqrt(x), 1/(1 + x), exp(-x), exp(x/2), x - q,"
        " 1 - exp(-x), x/(q + x^2), abs(x - 1), atan(x), log(x/(1 + x))",
    ),
    (
        [(None, None), ("-r", None), (None, "r"), ("-r", "1")],
        "exp(-p x^2), exp(q x), exp(-q x), exp(-x^4), 1/(p + (x - q)^2), (1 + x^2)^(-p), 1/cosh(p x),"
        " 1 + x^2, exp(-exp(p x)), (1 + exp(x))^(-p), exp(-p abs(x - q)), normal_cdf(x), (2 + x^2)^(-3/2)",
        "x, x^2, x^3, abs(x), exp(x), exp(-p x), 1/(1 + x^2), log(1 + x^2), 1/(1 + exp(x)), x - q, tanh(p x)",
    ),
    (
        [("0", "1"), ("0", "1/2"), ("1/(1 + r)", "1")],
        "x^(p - 1), (1 - x)^(q - 1), x^2, 1 - x, (1 - x^2)^q, (1 - x^p)^q, 1/sqrt(1 - x), (1 + x)^(-p),"
        " -log(x)",
        "x, 1/x, 1/(1 - x), log(x), log(1 - x), 1 - x^p, 1/(1 + x), log(1 + x), 2 x - 1",
    ),
]
SERIES = (
    [("0", None), ("1", None), ("3", None), ("2", "250")],
    "p^x, (1 + p)^(-x), 1/factorial(x), Gamma(x + q)/factorial(x), 1/(x + 1), x + q, 2^(-x), 1/Gamma(x + 3)",
    "x, x^2, 1/(x + 1), 1/(x + 2), exp(-x), x - q, log(x + 1), x^3, digamma(x + q)",
)


class Problem:
    def __init__(self, seed, discrete=False):
        rng, names = Random(seed), SCOPES[seed % 2]
        supports, kernels, operands = SERIES if discrete else rng.choice(SHAPES)
        kernel, operand = (
            " * ".join(f"({factor})" for factor in rng.sample(pool.split(", "), rng.randint(1, 2)))
            for pool in (kernels, operands)
        )
        ends = rng.choice(supports)
        self.text = f"E[{operand}] under {kernel} on {ends}"
        self.field = field = Scalars()
        self.x, *symbols = (field.symbol(names.expression(name).expr) for name in "xpqr")
        for symbol in symbols:
            field.bound(symbol, field.zero, True, True)
        self.point = {
            s: Fraction(rng.choice([5, 9, 21, 43, 59]), 16) + Fraction(n, 32) for n, s in enumerate(symbols)
        }
        self.discrete, self.symbols = discrete, symbols[-len(names.coordinates) :]
        ends = [end and names.expression(end).expr for end in ends]
        support = (Lattice if discrete else Interval)(*ends)
        density = Density((names.constants["x"],), (support,), names.expression(kernel).expr, False)
        self.ends = [end and field.evaluate(end) for end in ends]
        self.kernel = field.evaluate(density.kernel)
        self.operand = field.evaluate(names.expression(operand).expr)
        self.law = Law(field, density, field.evaluate)

    def number(self, value, point=None):
        return self.field.ball(value, point or self.point, 40)

    def total(self, integrand):
        """The integral by quadrature alone, or None where that fails."""

        def function(x):
            return self.field.enclose(integrand, {**self.point, self.x: arb(2) ** -200 if x.is_zero() else x})

        with ctx.workprec(300 if self.discrete else 120):
            lower, upper = (None if end is None else self.field.enclose(end, self.point) for end in self.ends)
            kinks = sorted({0.0, 1.0, *map(float, self.point.values())})
            inside = [arb(k) for k in kinks if (lower is None or lower < k) and (upper is None or k < upper)]
            try:
                if self.discrete:
                    return add_up(function, lower, upper and int(float(upper - lower)) + 1, 40)
                return sum(integrate(function, a, b, 40) for a, b in pairwise([lower, *inside, upper]))
            except Unsupported:
                return None


def examine(problem):
    """Whether the integral was found to converge at the problem's point."""
    try:
        integral = problem.law.expectation(problem.operand)
        diverges = any(problem.number(value) < 0 for value, _ in integral.necessary)
    except Undefined:
        diverges = True
    if diverges and problem.discrete:
        return False
    mass, moment = problem.total(problem.kernel), problem.total(problem.kernel * problem.operand)
    if diverges:
        assert mass is None or moment is None or not (moment / mass).rel_accuracy_bits() > 10, problem.text
        return False
    if integral.sufficient is None or not all(problem.number(c) > 0 for c in integral.sufficient):
        return False
    assert mass is not None and moment is not None, problem.text
    exact = problem.number(integral.value)
    assert float(exact) == pytest.approx(float(moment / mass), rel=1e-9, abs=1e-11), problem.text
    for symbol in problem.symbols:
        step = Fraction(1, 2**14)
        above, below = (
            problem.number(integral.value, {**problem.point, symbol: problem.point[symbol] + side * step})
            for side in (1, -1)
        )
        slope = problem.number(problem.field.diff(integral.value, symbol))
        assert float(slope) == pytest.approx(float(above - below) / 2 / step, rel=1e-4, abs=1e-7), (
            problem.text
        )
    return True


def test_random_integrals():
    assert sum(examine(Problem(seed)) for seed in range(24)) >= 8


def test_random_sums():
    assert sum(examine(Problem(seed, discrete=True)) for seed in range(16)) >= 5


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: (-((x - 1000) ** 2) * 10**6).exp(), lambda: (arb.pi() / 10**6).sqrt()),
        (lambda x: (-((abs(x) - 30) ** 2) * 100).exp(), lambda: arb.pi().sqrt() / 5),
        (
            lambda x: (1 + x * x) ** arb(-0.5625),
            lambda: arb.pi().sqrt() * arb(0.0625).gamma() / arb(0.5625).gamma(),
        ),
    ],
    ids=["narrow and far", "two peaks", "heavy tails"],
)
def test_quadrature_of_awkward_integrands(function, expected):
    with ctx.workprec(128):
        found = integrate(function, None, None, 80)
        assert found.overlaps(expected()) and found.rel_accuracy_bits() > 70


def test_a_slow_series():
    with ctx.workprec(128):
        found = add_up(lambda n: 1 / (n * n), arb(1), None, 80)
        assert found.overlaps(arb.pi() ** 2 / 6) and found.rel_accuracy_bits() > 70
