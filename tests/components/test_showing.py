"""What a model prints: short text that reads back, tables, values and counterexamples."""

import pytest
from support import algebra, errors, scope, statuses

from geomdsl.checking.run import check
from geomdsl.core.algebra import Index, Relation
from geomdsl.errors import Source

TRUNCATED = """
import otef
model M extends oTEF {
  coordinates α, γ
  density ∝ exp(α x - x^2/2) for x in [γ, ∞)
  let hazard := normal_pdf(γ - α) / (1 - normal_cdf(γ - α))
  scalar π > 0
  scalar h(η)
  scalar f
  point P
  CLAIMS
}"""
SPHERE = """
import riemannian
model S extends Riemannian {
  coordinates 0 < θ < π, φ
  metric g := diag(1, sin(θ)^2)
}"""
PARETO = """
import otef
model P extends oTEF {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)
  assume small: k < 10
  CLAIMS
}"""


def shown(session, text):
    return algebra(session).show(session.expression(text).expr, [], session.notation).value


def test_text_reads_back():
    session = scope(TRUNCATED.replace("CLAIMS", ""))
    texts = [
        "pm_truncation(π)",
        "∂_α ∂_γ h",
        "(∂_α f at P) - (f at α = 0) f",
        "f (α + 1) / (2 γ) - 2^α * 3^γ",
        "(∂_α f)^2 / ∂_γ π + 1/sqrt(π)",
        "ℓ",
        "acos(-1) α",
    ]
    claims = [f"theorem t{k}: {text} = {shown(session, text)}" for k, text in enumerate(texts)]
    assert set(statuses(TRUNCATED.replace("CLAIMS", "\n".join(claims))).values()) == {"proved"}


def test_own_names_shorten_a_result():
    session = scope(TRUNCATED.replace("CLAIMS", ""))
    assert shown(session, "g_{γγ}") == "hazard^2"
    assert "hazard" not in shown(session, "hazard")
    assert "∂_γ log(π)" in shown(session, "pm_truncation(π)")


def test_table_has_one_entry_for_each_orbit():
    session = scope(SPHERE)

    def table(text):
        value = session.expression(text)
        indices = [Index(*pair) for pair in zip(value.letters, value.upper, strict=True)]
        return algebra(session).table(value.expr, indices, session.notation)

    assert table("Riem_{ijkl}") == [(("θ", "φ", "θ", "φ"), "-sin(θ)^2")]
    assert [names for names, _ in table("Γ_{ij}^k")] == [("θ", "φ", "φ"), ("φ", "φ", "θ")]


def test_values():
    session = scope(PARETO.replace("CLAIMS", ""))

    def value(text):
        return algebra(session).value(session.expression(text).expr)

    assert value("(g_{ab} at α = 2, k = 1)") == [["0.25", "0"], ["0", "4"]]
    assert value("(log(k) at k = 2)").startswith("0.69314718055994530941")
    assert value("(c at α = 2)") is None


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("E[x] at α = 1/2, k = 1", "diverges"),
        ("c at α = -1, k = 1", "range"),
        ("c at α = 1, k = 11", "small"),
        ("(k - 1)/(k - 1) at α = 1, k = 1", "zero"),
        ("ℓ at α = 1, k = 2, x = 1", "support"),
    ],
)
def test_no_value_outside_the_domain(text, word):
    (error,) = errors(PARETO.replace("CLAIMS", f"show {text}"))
    assert word in error.message


@pytest.mark.parametrize(
    ("left", "operator", "right", "found"),
    [
        ("abs(α - 2) E[x]", "=", "(α - 2) E[x]", True),
        ("abs(α - 2) E[x^2]", "=", "(α - 2) E[x^2]", False),
        ("abs(k - 10)", "=", "10 - k", False),
        ("c", "∝", "1/k", True),
        ("c", "∝", "2 α/k", False),
        ("log(4 k)", "=", "log(k) + 2 log(2)", False),
        ("k", ">", "α", True),
    ],
)
def test_counterexamples_lie_in_the_domain(left, operator, right, found):
    session = scope(PARETO.replace("CLAIMS", ""))
    relation = Relation(session.expression(left).expr, operator, session.expression(right).expr)
    assert (algebra(session).counterexample(relation).witness is not None) == found


@pytest.mark.parametrize(
    "assumptions",
    [
        ("f = 1", "f = 2"),
        ("u > 1", "u < 0"),
        ("∂_u f = v", "∂_v f = -u"),
        ("a = 2 b", "b = -1"),
        ("f > 0", "f = -u^2"),
        ("f = f", "u = v"),
        ("f = f", "b = u"),
    ],
)
def test_contradictions_name_the_later_assumption(assumptions):
    text = (
        "model M {{\n coordinates u, v\n constant a > 0, b\n scalar f\n assume one: {}\n assume two: {}\n}}"
    )
    (error,) = errors(text.format(*assumptions))
    assert (error.line, "two" in error.message) == (6, True)


def test_a_kink_has_no_derivative():
    found = statuses("""
        model M {
          coordinates u
          theorem smooth_enough: (∂_u (u abs(u)) at u = 0) = 0
          theorem elsewhere: u ∂_u abs(u) = abs(u)
          theorem at_the_kink: (∂_u ∂_u abs(u) at u = 0) = 0
        }""")
    assert found == {"smooth_enough": "proved", "elsewhere": "proved", "at_the_kink": "unknown"}


def test_a_pole_of_the_closed_form_alone_is_removed():
    session = scope("model M {\n coordinates θ\n density ∝ exp(θ x) for x in [0, 1]\n}")
    assert algebra(session).value(session.expression("(12 ∂_θ E[x] at θ = 0)").expr) == "1"


@pytest.mark.parametrize("text", ["Beta(a, b)", "x^2/Beta(a/2, b/2)", "asinh(x)", "2 asinh(x)/sqrt(x^2 + 1)"])
def test_functions_that_the_field_unfolds_are_written_by_name(text):
    script = f"model M {{\n coordinates a > 0, b > 0, x\n show {text}\n}}"
    assert check([Source("m.geo", script)], processes=0).results[0].value == text
