"""`geomdsl priors` on densities that are pieced together, and on rows that overrun."""

import json
import time

import pytest

from geomdsl.frontends.cli import main
from geomdsl.inference.priors import Finder


def table(capsys, *words):
    assert main(["priors", *map(str, words), "--json"]) == 0
    return {row["job"]: row for row in json.loads(capsys.readouterr().out)["priors"]}


@pytest.mark.parametrize(
    ("family", "density", "undefined"),
    [
        ("Regular", "exp(-θ sqrt((x - γ)^2)) for x in (-∞, ∞)", {"α-parallel", "moment matching"}),
        ("Regular", "exp(-θ exp(log((x - γ)^2)/2)) for x in (-∞, ∞)", {"α-parallel", "moment matching"}),
        ("Regular", "exp(-θ (x - γ)^2) for x in (-∞, ∞)", set()),
        ("Regular", "(1 + θ (x - γ)^2)^(-3/2) for x in (-∞, ∞)", set()),
        ("Regular", "exp(-θ (2 + abs(x - γ)/(x - γ)) (x - γ)^2) for x in (-∞, ∞)", set()),
        ("Jump", "exp(-θ abs(x - γ - 1)) for x in [γ, ∞)", {"α-parallel", "moment matching"}),
        ("Jump", "exp(-θ abs(x - γ + 1)) for x in [γ, ∞)", set()),
        (
            "Regular",
            "(2 + abs(x^2 - θ)/(x^2 - θ)) exp(-(x - γ)^2) for x in (-∞, ∞)",
            {"Jeffreys", "α-parallel", "probability matching", "moment matching"},
        ),
    ],
)
def test_rows_that_pointwise_derivatives_cannot_give(capsys, tmp_path, family, density, undefined):
    script = tmp_path / "m.geo"
    text = (
        f"import regular, jump\nmodel M extends {family} {{\n coordinates θ > 0, γ\n density ∝ {density}\n}}"
    )
    script.write_text(text, "utf-8")
    rows = table(capsys, script).values()
    assert {row["kind"] for row in rows if row["obstruction"].startswith("not defined")} == undefined


def test_a_row_that_cannot_be_interrupted_is_given_up(capsys, monkeypatch):
    row = Finder.row
    monkeypatch.setattr(Finder, "row", lambda self, k: time.sleep(600) if k == 1 else row(self, k))
    rows = table(capsys, "pareto", "--model", "Pareto", "--timeout", 4)
    assert [row["job"] for row in rows.values() if "out of time" in row["obstruction"]] == ["α'-parallel"]
    assert rows["probability matching for k"]["prior"] == "1/(α k)"
