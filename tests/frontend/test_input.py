"""Scripts as people save them, scripts past the limits, and damaged scripts."""

import random
import re
from pathlib import Path

import pytest
from support import errors, report, statuses

from geomdsl.checking.run import check
from geomdsl.elaborate import conditions
from geomdsl.elaborate.claims import Claims
from geomdsl.elaborate.modules import Loader
from geomdsl.elaborate.names import Place
from geomdsl.elaborate.scope import Scope
from geomdsl.errors import GeomError, ScriptError, Source
from geomdsl.syntax import lalr, parser, tree

SCRIPT = """# Größe
model M {
  coordinates μ, σ > 0
  theorem t: (μ - σ)^2 = μ^2 - 2 μ σ
    + σ^2
  refute r: μ - σ = σ - μ
}
"""
SAVED = {
    "windows": SCRIPT.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": SCRIPT.replace("\n", "\r").encode(),
    "tabs": SCRIPT.replace("  ", "\t").encode(),
    "no last newline": SCRIPT.rstrip().encode(),
    "pasted": SCRIPT.translate(str.maketrans({"-": "−", "μ": "𝜇", " ": "\u00a0"}))
    .replace("^2", "²")
    .encode(),
    "micro sign": SCRIPT.replace("μ", "µ", 1).encode(),
    "brace below": SCRIPT.replace(" {", "\n{").encode(),
}


def block(*lines):
    return "model M {\n  coordinates x\n  " + "\n  ".join(lines) + "\n}\n"


def test_the_grammar_has_no_conflicts():
    assert lalr.build(strict=True).parse("show 1", start="start").data == "show"


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_same_verdicts(form, tmp_path):
    (tmp_path / "m.geo").write_bytes(SAVED[form])
    checked = check([tmp_path / "m.geo"], processes=0)
    assert [(result.name, result.status) for result in checked.results] == [("t", "proved"), ("r", "refuted")]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1253"])
def test_another_encoding_is_named(encoding, tmp_path):
    (tmp_path / "m.geo").write_bytes(SCRIPT.encode(encoding, "replace"))
    (error,) = check([tmp_path / "m.geo"]).errors
    assert "not UTF-8" in error.message


def test_imports_cannot_leave_the_folder_or_go_round(tmp_path):
    assert "unexpected" in errors("import ../secret")[0].message
    (tmp_path / "a.geo").write_text("import b")
    (tmp_path / "b.geo").write_text("import a")
    (error,) = check([tmp_path / "a.geo"]).errors
    assert "imports this file in turn" in error.message


def test_a_script_named_like_a_library_file_imports_the_library(tmp_path):
    (tmp_path / "riemannian.geo").write_text(
        "import riemannian\nmanifold M extends Riemannian {\n show dim(x)\n}"
    )
    assert check([tmp_path / "riemannian.geo"], processes=0).ok


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("(" * 101 + "x" + ")" * 101, "100"),
        ("1" * 1001, "1000"),
        ("1e99999999", "1000"),
        ("x " * 2_500_000, "5,000,000"),
    ],
    ids=["nesting", "digits", "exponent", "size"],
)
def test_input_past_a_limit_is_refused(text, word):
    (error,) = errors(block(f"show {text}"))
    assert word in error.message


def test_definitions_that_unfold_without_bound_are_refused():
    doubling = [f"let a{k + 1}(u) := a{k}(a{k}(u))" for k in range(40)]
    (error,) = errors(block("let a0(u) := u + 1", *doubling, "show a40(x)"))
    assert "nested operations" in error.message


def test_a_huge_power_is_unknown_or_exact():
    (result,) = report(block("theorem t: (x + 1)^(10^30) = x")).results
    assert result.status in ("unknown", "refuted")


def test_a_sum_of_20000_terms():
    terms = " + ".join(f"{k} x" for k in range(1, 20_001))
    lines = f"theorem t: {terms} = 200010000 x", "refute r: x + x = x"
    assert statuses(block(*lines)) == {"t": "proved", "r": "refuted"}


def test_a_long_block_keeps_its_order_on_several_processes():
    lines = [f"theorem t{k}: (x + {k})^2 = x^2 + {2 * k} x + {k * k}" for k in range(250)]
    assert list(statuses(block(*lines), processes=2).items()) == [(f"t{k}", "proved") for k in range(250)]


def unsolved(node, _place):
    raise ScriptError("there is no algebra to solve with", node.label.span)


def elaborate(text):
    """Everything before the algebras. Returns how many claims were read."""
    module, count = Loader().load(Source("fuzz.geo", text)), 0
    for space in module.spaces.values():
        claims = Claims(Scope(space, solver=unsolved))
        for position, line in enumerate(space.lines):
            node, place = parser.parse(line), Place(claims.scope.level, position)
            if isinstance(node, tree.Show):
                claims.shown(node, place)
            elif isinstance(node, tree.Claim) and node.kind != "assume":
                count += bool(claims.claim(node, place))
            else:
                list(conditions.of_statement(claims, position))
    return count


def damaged(text, generator):
    """One block of a script, with a few tokens dropped, repeated or swapped for others."""
    imports = "".join(re.findall(r"^import .*\n", text, re.MULTILINE))
    tokens = re.findall(
        r"\w+|\s+|.", generator.choice(re.findall(r"^m\w+ .*?^}", text, re.DOTALL | re.MULTILINE))
    )
    for _ in range(generator.randint(1, 3)):
        k = generator.randrange(len(tokens))
        tokens[k] = generator.choice(
            ["", tokens[k] * 2, generator.choice(tokens), generator.choice("_^{}()[],0∂∞")]
        )
    return imports + "".join(tokens)


def test_damaged_scripts_give_errors_and_never_a_traceback():
    scripts = Path(__file__).parent.parent / "scripts" / "acceptance"
    texts = [re.sub("#.*", "", path.read_text("utf-8")) for path in sorted(scripts.glob("[123]-*.geo"))]
    generator, read, refused = random.Random(1), 0, 0
    for _ in range(400):
        try:
            read += elaborate(damaged(generator.choice(texts), generator))
        except GeomError as error:
            refused += bool(error.line)
    assert read > 100
    assert refused > 100
