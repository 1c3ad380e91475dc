"""Each mistake in a density is one error that says what is wrong."""

import pytest
from support import errors


def model(parent, coordinates, density, claim="show 1"):
    library = {"Regular": "regular", "Jump": "jump", "TwoSided": "two_sided"}[parent]
    body = f"coordinates {coordinates}\n  density {density}\n  {claim}"
    return f"import {library}\nmodel M extends {parent} {{\n  {body}\n}}\n"


@pytest.mark.parametrize(
    ("parent", "coordinates", "density", "words"),
    [
        ("Regular", "θ > 0", "= exp(-θ x) for x in (0, ∞)", "mass of this density is 1/θ"),
        ("Regular", "θ > 0", "= θ^x / factorial(x) for x in {0, 1, ...}", "exp(θ)"),
        ("Regular", "θ > 0", "= exp(-θ x^4 + x) for x in (0, ∞)", "not 1"),
        ("Regular", "θ > 0", "∝ exp(θ x) for x in (0, ∞)", "diverges"),
        ("Regular", "θ", "∝ exp(-θ x) for x in (0, ∞)", "unless θ > 0"),
        ("Regular", "θ > 0", "∝ x^(-θ) for x in (1, ∞)", "unless θ > 1"),
        ("Regular", "θ > 0", "∝ θ^x for x in {0, 1, ...}", "unless θ < 1"),
        ("Regular", "θ > 0", "∝ exp(-θ x) / x for x in (0, ∞)", "diverges"),
        ("Regular", "θ > 0", "∝ exp(-θ x^2) / x^2 for x in (-∞, ∞)", "diverges"),
        ("Regular", "θ > 0", "∝ exp(θ x^3 - x^2) for x in (-∞, ∞)", "diverges"),
        ("Regular", "θ > 0", "∝ factorial(x) θ^x for x in {0, 1, ...}", "diverges"),
        ("Regular", "θ > 0", "∝ (x - 1) exp(-θ x) for x in (0, ∞)", "negative"),
        ("Regular", "θ > 0", "∝ (10 - x) θ^x / factorial(x) for x in {0, 1, ...}", "negative"),
        ("Regular", "θ > 0", "∝ θ^x / (x (1 + θ)^x) for x in {0, 1, ...}", "where x = 0"),
        ("Regular", "0 < θ < 1", "∝ θ^x / x for x in {0, 1, ...}", "where x = 0"),
        ("Jump", "m", "= 1 for x in [m - 1/2, m + 1/2]", "not nested"),
        ("Regular", "θ > 0", "∝ x^θ exp(-x^2) for x in (-∞, ∞)", "x > 0"),
        ("Regular", "θ", "= θ x + (1 - θ) (1 - x) for x in {0, 1}", "negative"),
        ("Regular", "θ > 0", "∝ exp(-θ x) for x in (2, 1)", "empty"),
        ("TwoSided", "a, b", "∝ 1 for x in [a, b]", "a < b"),
        (
            "Jump",
            "m",
            "∝ (x - m) exp(-x) for x in [m, ∞)",
            "zero at the end of its support that moves with m",
        ),
        ("Jump", "m", "∝ exp(-x) / sqrt(x - m) for x in [m, ∞)", "infinite"),
        ("Jump", "k > 0, m", "∝ (x - m)^(k - 1) exp(-x) for x in [m, ∞)", "zero or infinite"),
        ("Jump", "b > 0", "∝ b - x for x in [0, b]", "moves with b"),
    ],
)
def test_a_faulty_density_is_one_error(parent, coordinates, density, words):
    (error,) = errors(model(parent, coordinates, density))
    assert words in error.message
    assert error.line == 4


@pytest.mark.parametrize(
    ("density", "mean"),
    [
        ("∝ 1/(1 + (x - m)^2) for x in (-∞, ∞)", "x"),
        ("∝ 1/(1 + (x - m)^2) for x in (-∞, ∞)", "x^2 - m x"),
        ("∝ exp(-(x - m)^2) for x in (-∞, ∞)", "1/x"),
        ("∝ exp(-(log(x) - m)^2) for x in (0, ∞)", "exp(x)"),
        ("∝ exp(m x - x^4) for x in (-∞, ∞)", "exp(x^6)"),
        ("∝ (1 + (x - m)^2 + y^2)^(-3/2) for x in (-∞, ∞), y in (-∞, ∞)", "y"),
    ],
)
def test_a_mean_that_exists_nowhere_is_an_error(density, mean):
    (error,) = errors(model("Regular", "m", density, f"theorem t: E[{mean}] = 0"))
    assert "diverges" in error.message


@pytest.mark.parametrize(
    ("density", "mean"),
    [
        ("∝ θ^x / factorial(x) for x in {0, 1, ...}", "E[1/x]"),
        ("∝ θ^x / factorial(x) for x in {0, 1, ...}", "E[sqrt(100 - x)]"),
        ("∝ θ^x for x in {0, 1}", "E[sqrt(x - 1/2)]"),
        ("∝ exp(-θ x^2) for x in (-∞, ∞)", "E[sqrt(x)]"),
        ("∝ exp(-θ x) for x in (0, ∞)", "E[log(x - θ)]"),
    ],
)
def test_the_mean_of_what_is_not_real_is_an_error(density, mean):
    (error,) = errors(model("Regular", "θ > 0", density, f"show {mean}"))
    assert "no real value" in error.message
