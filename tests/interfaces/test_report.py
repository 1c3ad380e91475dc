import os
import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import pytest
from selenium import webdriver

from geomdsl.elaborate.modules import Loader
from geomdsl.frontends.report import graph
from geomdsl.syntax.parser import parse

AWKWARD = Path(__file__).with_name("awkward.geo")


@pytest.fixture
def browser(program, tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    for flag in [
        *flags.split(),
        "disable-component-update",
        "disable-sync",
        f"user-data-dir={tmp_path / 'profile'}",
        "window-size=900,900",
    ]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


def test_html_in_a_browser(browser, command, tmp_path):
    page = tmp_path / "out.html"
    code, output, _ = command("report", AWKWARD, "-o", page)
    assert code == 1 and "1 not as stated" in output
    browser.get(page.as_uri())

    def ask(expression):
        return browser.execute_script(
            f"const all = s => [...document.querySelectorAll(s)]; return {expression}"
        )

    assert browser.title == "awkward.geo"
    assert ask("all('script, img, iframe').length + performance.getEntriesByType('resource').length") == 0
    text = ask("document.body.innerText")
    for words in (
        '<script>document.title = "run"</script>',
        "</div> }",
        "Assuming heavy",
        "Witness",
        "should be proved",
    ):
        assert words in text
    assert ask("all('.claim.failed b').map(b => b.textContent)") == ["wrong_on_purpose"]
    # Fractions are stacked, long formulas take several lines, and nothing runs off the page.
    assert ask(
        "all('mfrac').map(f => [...f.children].map(c => c.getBoundingClientRect().top))"
        ".every(t => t[0] < t[1])"
    )
    assert ask("Math.max(...all('.formula').map(f => f.offsetHeight))") > 100
    assert ask("all('html, .formula').every(e => e.scrollWidth <= e.clientWidth + 1)")
    assert ask("all('svg a').every(a => a.lastChild.getBBox().width < a.firstChild.getBBox().width)")
    browser.find_element("xpath", "//*[name()='text' and .='pm_truncation']").click()
    assert "pm_truncation" in ask("document.querySelector(':target').textContent")


@pytest.mark.parametrize("script", [AWKWARD, "riemannian"])
def test_latex_through_pdflatex(script, program, command, tmp_path):
    pdflatex, pdftotext = program("pdflatex"), program("pdftotext")
    assert command("report", script, "-o", tmp_path / "out.tex")[0] == (script == AWKWARD)
    assert (tmp_path / "out.tex").read_text("utf-8").isascii()
    options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    run = subprocess.run(
        [pdflatex, *options, "out.tex"], cwd=tmp_path, capture_output=True, encoding="latin-1"
    )
    assert run.returncode == 0, run.stdout[-2000:]
    assert "Overfull" not in run.stdout
    text = subprocess.run(
        [pdftotext, tmp_path / "out.pdf", "-"], capture_output=True, encoding="utf-8"
    ).stdout
    expected = [r"\input{nowhere}", "$x^2$ 100%", r"\end{document}", "Müller", "U+6F22"] * (script == AWKWARD)
    assert [
        words for words in [*expected, "proved", "Witness", "What rests on what"] if words not in text
    ] == []


def test_the_graph_follows_definitions_through_parents():
    (space,) = Loader().load(AWKWARD).spaces.values()
    lines = {line.label.text: line for line in space.lines if line.keyword == "theorem"}
    dependencies = graph.Dependencies(space)
    claims = [
        dependencies.add_claim(lines["matches"], parse(lines["matches"]), "matches", ()),
        dependencies.add_claim(lines["assumed"], parse(lines["assumed"]), "assumed", ["heavy"]),
    ]
    beneath = dependencies.beneath(claims)
    edges = {(part.label, user.label) for part, user in beneath.edges}
    assert {("prior", "matches"), ("χ", "pm_truncation"), ("density", "c"), ("heavy", "assumed")} <= edges
    assert ("heavy", "matches") not in edges and (
        "c",
        "pm_truncation",
    ) not in edges  # implied, through χ and g
    drawing = graph.draw(beneath, dict.fromkeys(claims, "proved"))
    assert all(a.x != b.x or abs(a.y - b.y) >= graph.HEIGHT for a, b in combinations(drawing.boxes, 2))
    assert all(start[0] < end[0] for start, end in drawing.curves)


def test_a_mistake_leaves_files_as_they_were(command, tmp_path):
    script, page = tmp_path / "a.geo", tmp_path / "a.html"
    script.write_text("model M {\n coordinates t\n show u\n}", "utf-8")
    page.write_text("old", "utf-8")
    code, _, errors = command("report", script, "-o", page)
    assert code == 2 and "a.geo:3:7" in errors and page.read_text("utf-8") == "old"
    assert command("report", script, "-o", tmp_path / "a.pdf")[0] == 2
    assert command("report", script, "-o", tmp_path / "missing" / "a.tex")[0] == 2
    own = shutil.copy(script, tmp_path / "own.tex")
    assert "is an input" in command("report", own, "-o", own)[2]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.geo", "a.html", "own.tex"]


def test_an_empty_script_has_a_report(command, tmp_path):
    (tmp_path / "a.geo").write_text("", "utf-8")
    assert command("report", tmp_path / "a.geo", "-o", tmp_path / "a.html")[0] == 0
    assert "no claims" in (tmp_path / "a.html").read_text("utf-8")
