"""The evaluator alone, on scripts: a `refute` has a witness, and a `theorem` has instances but none."""

from pathlib import Path

import pytest

from geomdsl.checking.session import Session
from geomdsl.elaborate.modules import Loader
from geomdsl.elaborate.names import Place
from geomdsl.errors import Source
from geomdsl.syntax.parser import parse
from geomdsl.witness.search import search

SPACES = [
    space
    for path in sorted((Path(__file__).parent / "cases").glob("*.geo"))
    for space in Loader().load(path).spaces.values()
]


def trials(space, points):
    session = Session(space)
    for position, line in enumerate(space.lines):
        if line.keyword in ("theorem", "refute"):
            claim = session.claims.claim(parse(line), Place(session.scope.level, position))
            for link in claim.links:
                yield line, search(claim.context, link.relation, 600, points[line.keyword])


def trial(body, points=60):
    (space,) = Loader().load(Source("test.geo", f"model M {{\n{body}\n}}")).spaces.values()
    ((_, found),) = trials(space, {"theorem": points})
    return found


@pytest.mark.parametrize("space", SPACES, ids=lambda space: space.name)
def test_claims(space):
    for line, found in trials(space, {"theorem": 9, "refute": 60}):
        assert bool(found.witness) == (line.keyword == "refute"), (line.span.text, found)
        assert found.witness or found.points, (line.span.text, found)


CAUCHY = "coordinates m\ndensity ∝ 1/(1 + (x - m)^2) for x in (-∞, ∞)\n"
NORMAL = "coordinates m\ndensity ∝ exp(-(x - m)^2) for x in (-∞, ∞)\n"


@pytest.mark.parametrize(
    "body",
    [
        CAUCHY + "theorem t: E[x] = m + 1",
        NORMAL + "theorem t: E[1/(x - m)] = 1",
        NORMAL + "theorem t: E[1/(x^3 + x - m)] = 1",
        NORMAL + "theorem t: E[1/(x - m - 100)] = 1",
        NORMAL + "theorem t: E[1/(x - m - 30 π)^2] = 1",
        NORMAL + "theorem t: E[log(x)] = 1",
        "coordinates a > 0\ndensity ∝ exp(-a x) for x in (0, ∞)\ntheorem t: E[exp(x^2/1000000)] = 1",
        "coordinates a > 0\ndensity ∝ exp(-a x) for x in {1, 2, ...}\ntheorem t: E[exp(x^2/1000)] = 1",
        "coordinates u\nconstant ε\ntheorem t: coefficient(exp(u ε)/ε, ε, 1) = 7",
        "coordinates u\nconstant ε\ntheorem t: coefficient(abs(ε), ε, 1) = 7",
        "coordinates a > 0\ndensity ∝ exp(-(a + y^2) x) for x in (0, ∞), y in (-∞, ∞)\ntheorem t: E[y] = 1",
        "coordinates u > 0\ntheorem t: (u at u = -u) = 1",
        "coordinates u\nconstant c\nscalar f > c\ntheorem t: (f at c = f + 1) = 1",
        "coordinates u\ntheorem t: sqrt(-1 - u^2) = 1",
        "coordinates u\nscalar f\nassume a: f^2 + exp(f) = -1\ntheorem t: f = 1",
        "coordinates u, v\nassume a: u = v\ntheorem t: u = 7",
        "coordinates a > 0\ndensity ∝ exp(-a x) for x in (0, ∞)\ntheorem t: E[1/x] = 1",
        "coordinates m\ndensity ∝ exp(-x^2 - m^2) for x in (-∞, 0)\ntheorem t: E[1/(x^2 - 10000)^2] = 1",
    ],
)
def test_a_claim_that_is_defined_nowhere_has_no_instance(body):
    found = trial(body, points=1)
    assert (found.witness, found.points) == (None, 0)
    assert "no admissible instance" in found.reason


@pytest.mark.parametrize(
    "body",
    [
        NORMAL + "theorem t: ∂_m E[abs(tanh(x - m))/tanh(x - m) * x] = 0",
        "coordinates a > 1\ndensity ∝ exp(-50 a (log(x) (log(x) - 5))^2)/x for x in (0, ∞)\n"
        "theorem t: E[log(x)] = 5/2",
        "coordinates a > 1\ndensity ∝ exp(-100000 a sin(x)^2) for x in (0, 10)\ntheorem t: E[x] > 4",
    ],
)
def test_a_kink_or_a_peak_that_is_not_located_gives_no_witness(body):
    found = trial(body, points=1)
    assert not found.witness
    assert "not located" in found.reason


def test_passing_over_kinks_is_marked():
    found = trial(
        "coordinates m > 0\ndensity ∝ 1 for x in (0, 1)\ntheorem t: E[abs(cos(m x))] = sin(m)/m", points=9
    )
    assert found.points
    assert "passed over" in found.reason


def test_repeated_squaring_stays_small():
    squares = "".join(f"let a{n + 1} := a{n} a{n} + 1\n" for n in range(60))
    assert trial(f"coordinates u\nlet a0 := u\n{squares}theorem t: a60 = u").witness


def test_a_narrow_peak_is_not_missed():
    found = trial(NORMAL + "theorem t: E[1 + exp(-1000000 (x - m - 1/3)^2)] = 1")
    assert found.witness


def test_a_witness_says_what_each_function_is():
    found = trial("coordinates u\nscalar f\ntheorem t: ∂_u ∂_u f = 0")
    assert found == trial("coordinates u\nscalar f\ntheorem t: ∂_u ∂_u f = 0")
    assert found.witness.values["u"] == "0"
    assert "u^2" in found.witness.values["f"]
    assert found.witness.right == "0"


def test_agreement_on_special_solutions_is_marked():
    found = trial("coordinates u\nscalar f\nassume a: (∂_u f)^2 + f^2 = 0\ntheorem t: ∂_u f = f", points=3)
    assert found.points
    assert "special" in found.reason
