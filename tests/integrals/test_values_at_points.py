"""Values that need quadrature or summation, where a naive rule would be certain and wrong."""

import math

import pytest

from geomdsl.checking.run import check
from geomdsl.errors import Source


def shown(density, expr, coordinates="a > 0"):
    text = f"model M {{\n coordinates {coordinates}\n constant v\n density ∝ {density}\n show {expr}\n}}"
    report = check([Source("m.geo", text)], processes=0)
    assert not report.errors
    return report.results[0]


POISSON = "a^x/factorial(x) for x in {0, 1, ...}"


@pytest.mark.parametrize(
    ("density", "expr", "value"),
    [
        (POISSON, "E[sin(π x/2)^2] at a = 3", (1 - math.exp(-6)) / 2),
        (POISSON, "∂_v E[abs(x - v)] at v = 5/2, a = 1", 5 / math.e - 1),
        ("exp(-a (x (x - 70) (x - 200))^2/10^6) for x in (-∞, ∞)", "E[x] at a = 2", 69.99994028356403),
        ("exp(-a cosh((x - 1) (x - 21))) for x in (-∞, ∞)", "E[x] at a = 2", 11),
        ("exp(-a (x (x - 400))^2/1000) for x in {0, 1, ...}", "E[x] at a = 2", 200),
    ],
)
def test_zero_terms_and_far_peaks_do_not_end_the_search(density, expr, value):
    assert float(shown(density, expr).value) == pytest.approx(value, rel=1e-13)


@pytest.mark.parametrize(
    ("density", "expr"),
    [
        (POISSON, "∂_v ∂_v E[abs(x - v)] at v = 2, a = 1"),
        ("x^(-a - 1) for x in [2, ∞)", "E[x/log(x)^2] at a = 1"),
        ("x^(-v) for x in [a, 2 a]", "(E[x] at v = 1 + a) at a = 1"),
        ("a^x for x in {0, 1}", "E[x^v]"),
    ],
)
def test_what_has_no_known_value_is_neither_shown_nor_an_error(density, expr):
    assert shown(density, expr).status == "unknown"
