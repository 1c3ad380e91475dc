"""`geomdsl check` as a process."""

import json
import signal
import subprocess
import sys

import pytest

SCRIPT = """manifold M {
  coordinates x^i
  scalar f, h
  let twice := 2 f
  theorem sum: f + f = twice
  refute product: f f = twice
}
"""
# FLINT does not return from this power for a long time, and Python cannot interrupt it.
STUCK = """
import signal, sys
from flint import fmpz
from geomdsl.abstract.algebra import AbstractAlgebra
from geomdsl.frontends.cli import main

decide = AbstractAlgebra.decide

def stuck(self, relation):
    if relation.left is relation.right:
        print("stuck", file=sys.stderr, flush=True)
        (fmpz(2) ** 200000 + 1).factor()
    return decide(self, relation)

AbstractAlgebra.decide = stuck
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
sys.exit(main(sys.argv[1:]))
"""


def geomdsl(*words, cwd=None):
    command = [sys.executable, "-m", "geomdsl", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, timeout=100)


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "m.geo"
    path.write_text(SCRIPT, encoding="utf-8")
    return path


def test_json_and_exit_status_0(script):
    done = geomdsl("check", "--json", script)
    proved, refuted = json.loads(done.stdout)["results"]
    assert done.returncode == 0
    assert (proved["line"], proved["scope"], proved["name"], proved["status"]) == (5, "M", "sum", "proved")
    assert refuted["status"] == "refuted"
    assert refuted["witness"]["left"] != refuted["witness"]["right"]


def test_a_false_theorem_is_printed_with_its_difference_and_witness(script):
    script.write_text(SCRIPT.replace("refute", "theorem"), encoding="utf-8")
    done = geomdsl("check", script)
    assert done.returncode == 1
    for part in ("theorem product: f f = twice", "left - right = ", "witness: ", "1 not as stated"):
        assert part in done.stdout


def test_an_error_is_underlined_and_the_other_claims_report(script):
    script.write_text(SCRIPT.replace("f f = twice", "f f = twise"), encoding="utf-8")
    done = geomdsl("check", script)
    assert done.returncode == 2
    assert f"{script}:6:25: error: `twise` is not declared" in done.stderr
    assert "^^^^^\n  hint: did you mean `twice`?" in done.stderr
    assert "1 proved" in done.stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [(["nowhere.geo"], "nowhere.geo"), (["--timeout", "nan"], "timeout"), (["--nonsense"], "nonsense")],
)
def test_a_wrong_call_is_still_json(words, said):
    done = geomdsl("check", "--json", *words)
    assert done.returncode == 2
    assert said in json.loads(done.stdout)["errors"][0]["message"]


def test_explain_shows_definitions_and_the_normal_form(script):
    done = geomdsl("check", "--explain", "sum", script)
    assert "twice := 2 f" in done.stdout
    assert "normal form:" in done.stdout
    assert "product" not in done.stdout


def test_a_folder_and_an_import_beside_the_script(script):
    child = "import m\nmanifold N extends M {\n theorem t: twice > f + f - 1\n}"
    (script.parent / "n.geo").write_text(child, encoding="utf-8")
    results = json.loads(geomdsl("check", "--json", script.parent).stdout)["results"]
    assert [result["name"] for result in results] == ["sum", "product", "t"]


def stuck(script, *words):
    script.write_text(SCRIPT.replace("  theorem", "  theorem slow: h = h\n  theorem"), encoding="utf-8")
    command = [sys.executable, "-c", STUCK, "check", "--json", str(script), *words]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")


def outcomes(process):
    results = json.loads(process.communicate(timeout=60)[0])["results"]
    assert process.returncode == 1
    assert [result["status"] for result in results] == ["unknown", "proved", "refuted"]
    return results[0]["reason"]


def test_the_time_limit_stops_a_claim_inside_flint(script):
    assert "out of time" in outcomes(stuck(script, "--timeout", "5"))


def test_ctrl_c_stops_a_claim_inside_flint(script):
    process = stuck(script, "--jobs", "1")
    assert process.stderr.readline() == "stuck\n"
    process.send_signal(signal.SIGINT)
    assert outcomes(process) == "interrupted"
