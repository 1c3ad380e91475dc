"""`solve` claims no more than is certain, and `geomdsl priors` tabulates what it finds."""

import json
import random

import pytest
from support import algebra, scope, statuses

from geomdsl.core import build
from geomdsl.core.algebra import Relation
from geomdsl.frontends.cli import main


def solved(unknown, *residuals, coordinates="u, v"):
    session = scope(f"model M {{\n coordinates {coordinates}\n constant a, m\n scalar p > 0\n scalar f\n}}")
    relations = [Relation(session.expression(text).expr, "=", build.ZERO) for text in residuals]
    return algebra(session).solve([session.expression(unknown).expr], relations, session.notation)


@pytest.mark.parametrize(
    ("unknown", "residuals"),
    [
        ("p", ["∂_u p - a v p", "∂_v p"]),  # solvable if a = 0
        ("p", ["∂_u p - (a^2 - 2) v p", "∂_v p"]),
        ("p", ["a ∂_u p - a v p", "∂_v p"]),  # the first equation says nothing if a = 0
        ("p", ["∂_u p - f p", "∂_v p"]),  # solvable if f depends on u alone
        ("p", ["∂_u p - (sin(a u) v) p", "∂_v p"]),
        ("p", ["u ∂_u p - 2 p"]),  # u² is not positive everywhere
        ("m", ["m - a u"]),
        ("m", ["m u - f"]),
    ],
)
def test_no_certainty_where_some_case_differs(unknown, residuals):
    assert solved(unknown, *residuals).status == "unknown"


@pytest.mark.parametrize(
    ("unknown", "residuals", "generality"),
    [
        ("p", ["∂_u p - p", "∂_v p"], "unique up to scale"),
        ("p", ["∂_u p - p/u", "∂_v p"], "unique up to scale on each connected part of the domain"),
        ("p", ["∂_u p - p/(1 + u^2)", "∂_v p"], "unique up to scale"),
        ("p", ["a ∂_u p", "∂_v p"], "one solution"),
        ("p", ["(abs(u) + u) ∂_u p", "∂_v p"], "one solution"),
        ("p", ["∂_u p - p"], "times any function of v"),
        ("p", ["a ∂_u p"], "one solution, times any function of v"),
        ("p", ["p^2 - exp(u)"], "unique"),
        ("f", ["∂_u f - v", "∂_v f - u"], "unique up to an added constant"),
        ("m", ["m u - (a + 1) u"], "unique"),
        ("m", ["m a - a"], "one solution"),
        ("m", ["m^2 u - 4 u"], "one solution; also m = "),
    ],
)
def test_generality(unknown, residuals, generality):
    solution = solved(unknown, *residuals)
    assert solution.status == "solved"
    assert solution.generality.rstrip("-2") == generality


@pytest.mark.parametrize("seed", range(8))
def test_a_planted_solution_is_never_denied(seed):
    rng = random.Random(seed)
    pieces = ["1", "u", "v", "w", "u v", "1 + u^2", "1/v", "a", "a u", "exp(w)", "u + v", "sqrt(v)", "0", "0"]
    planted = " * ".join(
        f"({base})^({rng.randint(-3, 3)}/2)" for base in rng.sample(["u", "v", "u + v", "exp(u w)"], 2)
    )

    def along(slopes, function):
        return " + ".join(
            f"({slope}) * ∂_{x} log({function})" for slope, x in zip(slopes, "uvw", strict=True)
        )

    fields = [[rng.choice(pieces) for _ in range(3)] for _ in range(rng.randint(1, 3))]
    equations = ", ".join(f"{along(slopes, 'p')} = {along(slopes, planted)}" for slopes in fields)
    text = (
        f"model M {{\n coordinates u > 0, v > 0, w\n constant a\n solve s for scalar p > 0: {equations}\n}}"
    )
    assert statuses(text)["s"] != "unsolvable"


def table(capsys, script, model):
    assert main(["priors", script, "--model", model, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    return {row["job"]: row for row in found["priors"]}, {e["prior"]: e["jobs"] for e in found["shared"]}


def test_priors_of_the_normal_family(capsys):
    rows, shared = table(capsys, "classical", "Normal")
    assert rows["Jeffreys"]["prior"] == "1/σ^2"
    assert rows["moment matching for μ, σ"]["prior"] == "1/σ^(7/2)"
    assert {"probability matching for μ", "probability matching for σ"} <= set(shared["1/σ"])
    assert "probability matching for σ" not in shared["1/σ^2"]


def test_priors_of_a_truncated_family(capsys):
    rows, shared = table(capsys, "truncated_normal", "TruncatedNormal")
    assert rows["moment matching for μ, σ"]["status"] == "unsolvable"
    assert rows["probability matching for γ"]["prior"] == "det(g_{ij}) sqrt(g_{γγ}) σ^5"
    assert rows["probability matching for γ"]["generality"] == "times any function of E[x], E[x^2]"


def test_priors_as_text(capsys):
    assert main(["priors", "classical", "--model", "Lomax"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert any("moment matching for α, λ" in line and line.endswith("none exists") for line in lines)


def test_priors_need_a_statistical_model(capsys):
    assert main(["priors", "regular", "--model", "Regular"]) == 2
    assert "not a statistical model" in capsys.readouterr().err


def test_a_kink_has_no_moment_matching_prior(capsys, tmp_path):
    script = tmp_path / "laplace.geo"
    density = "density ∝ exp(-abs(x - μ)/b) for x in (-∞, ∞)"
    script.write_text(
        f"import regular\nmodel M extends Regular {{\n coordinates μ, b > 0\n {density}\n}}", "utf-8"
    )
    rows, _ = table(capsys, str(script), "M")
    assert rows["probability matching for b"]["prior"] == "1/b"
    assert rows["moment matching for b"]["prior"] is None
    assert "kink" in rows["moment matching for b"]["obstruction"]
