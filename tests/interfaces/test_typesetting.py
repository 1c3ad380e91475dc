import random
import re
from xml.etree import ElementTree

import pytest
from support import statuses

from geomdsl.printing import boxes, formula, latex, mathml


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1/2 x", r"\frac{1}{2}\,x"),
        ("a b/c * d", r"\frac{a\,b}{c}\,d"),
        ("a/b/c", r"\frac{a}{b \cdot c}"),
        ("1/(theta + 1)", r"\frac{1}{\theta + 1}"),
        ("x^(1/2) y²", r"x^{1/2}\,y^{2}"),
        ("x^-(a + b)", r"x^{-(a + b)}"),
        ("sqrt(x)^3", r"(\sqrt{x})^{3}"),
        ("Γ_{ij,k} g_ij", r"\Gamma_{ij,k}\,g_{ij}"),
        ("F^i{}_j", r"F^{i}{}_{j}"),
        ("g_{γγ}^(1/2)", r"(g_{\gamma \gamma})^{1/2}"),
        ("pm_truncation(λ_hat)", r"\mathrm{pm\_truncation}(\hat{\lambda})"),
        ("lie(χ1, f')", r"\mathcal{L}_{\chi_{1}}(f^{\prime})"),
        ("1.5e-3", r"1.5 \times 10^{-3}"),
        ("a * -b", r"a \cdot (-b)"),
    ],
)
def test_notation(text, expected):
    assert latex.formula(formula.read(text)) == expected


def expression(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "θ", "2", "3", "0.5", "2e-1"])
    x, y, z = (expression(rng, depth - 1) for _ in range(3))
    forms = [
        "({}) + {}",
        "{} - ({})",
        "({}) ({})",
        "({})/(7 + ({})^2) * ({})",
        "3/4 ({})",
        "-({})^2",
        "({}) * -({})",
    ]
    forms += [
        "({})/b/a",
        "a^-2 * ({})",
        "b^(1/2 a) ({})",
        "sqrt(a)^3/exp({})",
        "\\frac{{{}}}{{b}}^2",
        "{{{}}}^2",
    ]
    return rng.choice(forms).format(x, y, z)


def test_latex_reads_back_as_the_same_value():
    """The language reads \\frac, \\sqrt and \\cdot, so the checker can confirm each layout."""
    rng, claims = random.Random(7), []
    for k in range(120):
        text = expression(rng, rng.randint(1, 3))
        code = re.sub(r"\\mathrm\{(\w+)\}", r"\1", latex.formula(formula.read(text)))
        claims.append(f"theorem t{k}: {text} = {code}")
    wide = " + ".join(f"a^{k}" for k in range(2, 30))
    for k, text in enumerate([f"({wide})/b * a", f"\\frac{{a}}{{{wide}}} b", f"sqrt({wide})^2 b"]):
        claims.append(f"theorem wide{k}: {text} = {latex.formula(formula.read(text))}")
    found = statuses("model M {\ncoordinates a > 0, b > 0, θ > 0\n" + "\n".join(claims) + "\n}")
    assert set(found.values()) == {"proved"}


def test_no_piece_of_a_long_formula_is_wider_than_a_line():
    total = " + ".join(f"{k} a^{k} b" for k in range(2, 60))
    product = " ".join(f"(a + {k})" for k in range(60))
    for text in (
        total,
        product,
        f"({total})/({total})",
        f"exp(sqrt({total}))",
        f"a^({total})",
        [[total] * 2] * 2,
        "9" * 500,
    ):
        row = formula.read(text)
        assert max(map(boxes.width, boxes.pieces(row))) < 2 * boxes.WIDEST < boxes.width(row)


def test_mathml_is_well_formed():
    code = mathml.formula(formula.read([["γ'^2/sqrt(x_m)", "abs(a)"], ["g_{ij}^k", "<b> & co"]]))
    (element,) = ElementTree.fromstring(f"<p>{code}</p>".replace("&nbsp;", " ").replace("<wbr>", ""))
    assert [len(fraction) for fraction in element.iter("mfrac")] == [2]
    assert "<b>" in "".join(element.itertext())
