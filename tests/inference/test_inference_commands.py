"""`geomdsl fit`, `simulate` and `plot`, as they are typed."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from geomdsl.frontends.cli import main
from geomdsl.inference.plots import plot

MODELS = str(Path(__file__).with_name("models.geo"))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("losses.csv").write_text(
        "\ufeffLosses\n\nday;loss\nMon;1,5\nTue;3\nWed;6\nThu;12\n", encoding="utf-8"
    )

    def run(*words):
        code = main(list(words))
        printed = capsys.readouterr()
        return code, printed.out or printed.err

    return run


def test_fit_prints_json_or_a_table(run):
    words = ["fit", "pareto", "losses.csv", "--model", "Pareto", "--prior", "1/(α k)", "--estimand", "log(k)"]
    code, printed = run(*words, "--column", "loss", "--level", "0.9", "--json")
    report = json.loads(printed)
    total = 6 * np.log(2)
    assert (code, report["n"]) == (0, 4)
    assert report["mle"] == pytest.approx({"α": 4 / total, "k": 1.5, "log(k)": np.log(1.5)})
    assert report["lower"]["log(k)"] == pytest.approx(np.log(1.5) - total / 4 * (10 ** (1 / 3) - 1))
    assert {"adjusted_mle", "posterior_mode", "posterior_mean", "upper", "error"} < report.keys()
    code, printed = run(*words)
    assert code == 0 and "95% lower" in printed and "0.961797" in printed


def test_fit_takes_constants_and_groups(run):
    Path("counts.csv").write_text("x\n3\n5\n")
    words = ["fit", "discrete", "counts.csv", "--model", "Binomial", "--prior", "1", "--json"]
    assert json.loads(run(*words, "--set", "N=10")[1])["posterior_mean"]["p"] == pytest.approx(9 / 22)
    assert "row 3: 5 is outside the support" in run(*words, "--set", "N=4")[1]
    assert "break the declared range of N" in run(*words, "--set", "N=-1")[1]
    assert "cannot read --set" in run(*words, "--set", "N")[1]
    Path("pairs.csv").write_text("pair,x\n1,0\n2,5\n1,2\n2,7\n")
    words = ["--group", "pair", "--per-group", "lambda", "--points-only", "--json"]
    report = json.loads(run("fit", MODELS, "pairs.csv", "--model", "Normal", "--prior", "1", *words)[1])
    assert report["mle"] == pytest.approx({"λ[1]": 1, "λ[2]": 6, "ψ": 1})


def test_an_error_is_one_json_object(run):
    code, printed = run("fit", MODELS, "losses.csv", "--model", "Pareto", "--prior", "α^(-9)", "--json")
    assert code == 2 and "improper" in json.loads(printed)["errors"][0]["message"]


def test_simulate_is_the_same_on_any_number_of_cores(run):
    words = [
        "simulate",
        MODELS,
        "--model",
        "Cone",
        "--at",
        "t=0",
        "--prior",
        "1",
        "-n",
        "3,6",
        "--replicates",
        "40",
    ]
    one, two = (json.loads(run(*words, "--json", "-j", jobs)[1]) for jobs in "12")
    assert one == two and one["outcomes"][0]["replicates"] == 40
    code, printed = run(*words, "-j", "1", "-o", "errors.svg")
    assert code == 0 and "KL risk" in printed and "<svg" in Path("errors.svg").read_text()


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.PDF", b"%PDF")])
def test_plot_writes_each_format(run, name, start):
    assert run("plot", MODELS, "jeffreys", "--model", "Pareto", "--range", "k=1:2", "-o", name) == (0, "")
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["g", "-o", "a.png"], "neither a scalar nor a vector"),
        (["∂_a c", "-o", "a.png"], "neither a scalar nor a vector"),
        (["c", "R", "-o", "a.png"], "one of each"),
        (["c", "-o", "a.jpg"], "format"),
        (["c", "-o", "a.png", "--at", "k=1"], "two coordinates"),
        (["c", "-o", "a.png", "--range", "k=2:1"], "smaller number"),
        (["c", "-o", "a.png", "--range", "k=-2:-1"], "no value anywhere"),
    ],
)
def test_a_refused_plot_leaves_no_file(run, words, message):
    code, printed = run("plot", MODELS, *words, "--model", "Pareto")
    assert code == 2 and message in printed
    assert [path.name for path in Path().iterdir()] == ["losses.csv"]


@pytest.mark.parametrize(
    "words", [["plot", "c"], ["simulate", "--at", "α=1,k=1", "--prior", "1"]], ids=lambda words: words[0]
)
def test_a_file_that_the_script_imports_is_not_overwritten(run, words):
    Path("mine.geo").write_text("import pareto\n")
    Path("top.geo").write_text("import mine\nmodel Top extends Pareto {}\n")
    Path("link.png").symlink_to("mine.geo")
    code, printed = run(words[0], "top.geo", *words[1:], "-o", "link.png")
    assert code == 2 and "is an input" in printed


def test_a_small_fit_does_not_import_scipy(run):
    words = ["fit", "pareto", "losses.csv", "--model", "Pareto", "--prior", "1/(α k)"]
    program = (
        f"import sys; from geomdsl.frontends.cli import main; main({words}); print('scipy' in sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert "95% lower" in printed and printed.endswith("False\n")


def test_streamlines_keep_the_expectation_parameter():
    figure = plot(
        "truncated_exponential", "χ", model="TruncatedExponential", ranges={"γ": (0, 1), "θ": (0.5, 2)}
    )
    lines = figure.axes[0].collections[0].get_segments()
    assert len(lines) > 10
    for gamma, theta in (line.T for line in lines):
        assert np.ptp(1 / theta + gamma) < 0.01 < 0.01 + np.ptp(gamma)
