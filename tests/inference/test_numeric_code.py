"""Plans against mpmath, in the middle and far out in the tails."""

import pickle
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest

from geomdsl.core.build import (
    MINUS_ONE,
    ONE,
    ZERO,
    add,
    call,
    divide,
    multiply,
    negate,
    number,
    power,
    subtract,
)
from geomdsl.core.expr import Density, Expectation, Finite, Interval, Lattice, LogMass, Variable
from geomdsl.core.functions import FUNCTIONS
from geomdsl.errors import UsageError
from geomdsl.inference.numeric.balls import exactly
from geomdsl.inference.numeric.program import Vectorised, compiled
from geomdsl.printing.numeric import log_abs, plan

a, b, c = (Variable(name, "constant") for name in "abc")
x = Variable("x", "observation")

NAIVE = {
    "abs": abs,
    "Gamma": mp.gamma,
    "lgamma": mp.loggamma,
    "trigamma": lambda t: mp.polygamma(1, t),
    "normal_pdf": mp.npdf,
    "normal_cdf": mp.ncdf,
    "Beta": mp.beta,
    "gamma_lower": lambda s, t: mp.gammainc(s, 0, t),
    "gamma_upper": mp.gammainc,
    "beta_lower": lambda s, t, u: mp.betainc(s, t, 0, u),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_and_its_logarithm(name):
    point = [[1.7 if name in ("acosh", "zeta") else 0.7], [2, 0.6], [2, 1.5, 0.3]][FUNCTIONS[name] - 1]
    inputs = [a, b, c][: len(point)]
    expected = float((NAIVE.get(name) or getattr(mp, name))(*point))
    code = compiled([call(name, *inputs), log_abs(call(name, *inputs))], inputs)
    wanted = pytest.approx([expected, np.log(abs(expected))], rel=1e-12)
    assert code(*point) == wanted
    assert exactly(code.plan, [np.array([float(value)]) for value in point], 1)[:, 0] == wanted


def test_trigamma_on_a_long_array():
    points = np.geomspace(1e-8, 1e12, 400)
    expected = [float(mp.polygamma(1, point)) for point in points]
    assert compiled([call("trigamma", a)], [a])(points)[0] == pytest.approx(expected, rel=2e-15, abs=0)


def tail(z):
    return subtract(ONE, call("normal_cdf", z))


@pytest.mark.parametrize(
    ("expr", "point", "naive"),
    [
        (divide(call("normal_pdf", a), tail(a)), [100], lambda s: mp.npdf(s) / mp.ncdf(-s)),
        (call("log", subtract(ONE, call("erf", a))), [50], lambda s: mp.log(mp.erfc(s))),
        (call("log", subtract(tail(a), tail(b))), [3, 4], lambda s, t: mp.log(mp.ncdf(-s) - mp.ncdf(-t))),
        (
            call("log", subtract(call("normal_cdf", b), call("normal_cdf", a))),
            [50, 51],
            lambda s, t: mp.log(mp.ncdf(-s) - mp.ncdf(-t)),
        ),
        (divide(call("Gamma", a), call("Gamma", b)), [1000.5, 1000], lambda s, t: mp.gamma(s) / mp.gamma(t)),
        (call("log", add(ONE, call("exp", a))), [2000], lambda s: s),
        (call("log", add(ONE, call("exp", a))), [-60], mp.exp),
        (call("log", add(ONE, a)), [1e-20], mp.log1p),
        (log_abs(add(ONE, a)), [-4], lambda s: mp.log(3)),
        (subtract(call("exp", a), ONE), [1e-20], mp.expm1),
        (call("log", call("gamma_upper", a, b)), [2.5, 3000], lambda s, t: mp.log(mp.gammainc(s, t))),
        (call("gamma_upper", a, b), [-1, 0.01], mp.gammainc),
        (call("gamma_upper", a, b), [-2.5, 7], mp.gammainc),
        (call("log", call("gamma_lower", a, b)), [400, 1], lambda s, t: mp.log(mp.gammainc(s, 0, t))),
        (call("log", call("binomial", a, b)), [5000, 2000], lambda s, t: mp.log(mp.binomial(s, t))),
        (call("log", call("cosh", a)), [-900], lambda s: mp.log(mp.cosh(s))),
    ],
)
def test_floats_are_right_in_the_tails(expr, point, naive):
    (value,) = compiled([expr], [a, b][: len(point)])(*point)
    assert value == pytest.approx(float(naive(*map(mp.mpf, point))), rel=1e-10, abs=0)


def test_cancellation_is_mended_with_more_digits():
    hazard = divide(call("normal_pdf", a), tail(a))
    variance = subtract(ONE, multiply(hazard, subtract(hazard, a)))
    points = np.array([0.5, 300, 1e5])
    with mp.workdps(80):
        hazards = [mp.npdf(z) / mp.ncdf(-z) for z in map(mp.mpf, points)]
        expected = [float(1 - h * (h - z)) for h, z in zip(hazards, map(mp.mpf, points), strict=True)]
    assert compiled([variance], [a])(points)[0] != pytest.approx(expected, rel=1e-3, abs=0)
    assert Vectorised(variance, [a])(points) == pytest.approx(expected, rel=1e-9, abs=0)


def test_undefined_values_are_not_numbers():
    root = power(multiply(a, call("exp", a)), number(Fraction(1, 2)))
    for expr in (call("log", a), root, power(a, b)):
        assert np.isnan(Vectorised(expr, [a, b])(-2, 0.5))
    assert Vectorised(power(a, b), [a, b])(-2, 3) == -8


def test_shared_parts_are_computed_once_and_code_pickles():
    shared = call("sin", a)
    code = plan([add(shared, b), multiply(shared, b)], [a, b])
    assert [step.operation for step in code.steps].count("sin") == 1
    function = pickle.loads(pickle.dumps(Vectorised(add(shared, ONE), [a, b])))
    assert function(np.zeros((2, 1)), np.zeros(3)).tolist() == [[1, 1, 1]] * 2


def test_a_constant_with_no_value_is_refused():
    with pytest.raises(UsageError, match="b has no numerical value"):
        plan([add(a, b)], [a])


def test_integrals_with_no_closed_form():
    kernel = multiply(power(x, subtract(a, ONE)), call("exp", negate(multiply(b, x))))
    gamma = Density((x,), (Interval(ZERO, None),), kernel, False)
    shapes, rates = np.array([[0.2], [3], [4000]]), np.array([1e-6, 1, 1e6])
    mass, mean = compiled([LogMass(gamma), Expectation(x, gamma)], [a, b])(shapes, rates)
    assert mass == pytest.approx(
        np.vectorize(lambda s: float(mp.loggamma(s)))(shapes) - shapes * np.log(rates)
    )
    assert mean == pytest.approx(shapes / rates, rel=1e-9)


def test_sums_with_no_closed_form():
    poisson = Density((x,), (Lattice(ZERO, None),), divide(power(a, x), call("factorial", x)), False)
    coin = Density((x,), (Finite((MINUS_ONE, ONE)),), call("exp", multiply(a, x)), False)
    rates = np.array([0.01, 3, 5000])
    results = compiled([LogMass(poisson), Expectation(x, poisson), Expectation(x, coin)], [a])(rates)
    assert np.array(results) == pytest.approx(np.array([rates, rates, np.tanh(rates)]), rel=1e-9)


@pytest.mark.parametrize("support", [Interval(None, None), Lattice(ZERO, None)])
def test_a_kernel_with_two_distant_peaks(support):
    bells = [call("normal_pdf", divide(subtract(x, place), number(5))) for place in (a, b)]
    mixture = Density((x,), (support,), add(*bells), False)
    assert compiled([Expectation(x, mixture)], [a, b])(100, np.array([110, 3000]))[0] == pytest.approx(
        [105, 1550]
    )


def test_a_divergent_integral_is_not_a_number():
    pareto = Density((x,), (Interval(ONE, None),), power(x, negate(add(a, ONE))), False)
    means = Vectorised(Expectation(x, pareto), [a])(np.array([0.5, 1, 2]))
    assert means == pytest.approx([np.nan, np.nan, 2], nan_ok=True)
