import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy

import geomdsl
from geomdsl import extras
from geomdsl.core.functions import FUNCTIONS


def script(body):
    return geomdsl.load(geomdsl.Source("test.geo", f"import otef\n{body}"))


@pytest.fixture(scope="module")
def pareto():
    return geomdsl.load("pareto")["Pareto"]


def test_importing_the_package_imports_nothing_else():
    code = "import sys; old = set(sys.modules); import geomdsl; print(*set(sys.modules) - old)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert {name.split(".")[0] for name in loaded.stdout.split()} <= {
        "geomdsl",
        "__future__",
        "importlib",
        "warnings",
    }
    assert "geomdsl." not in loaded.stdout
    assert all(getattr(geomdsl, name) for name in geomdsl.__all__)
    assert not hasattr(geomdsl, "nothing")


def test_check_reports_verdicts_and_errors(tmp_path):
    path = tmp_path / "a.geo"
    path.write_text("model M {\n coordinates t\n theorem yes: t = t\n theorem no: t = 2 t\n}", "utf-8")
    report = geomdsl.check(path)
    assert not report.ok
    assert [(r.name, r.status) for r in report.results] == [("yes", "proved"), ("no", "refuted")]
    path.write_text("model M {\n coordinates t\n show u\n}", "utf-8")
    (error,) = geomdsl.check(str(path)).errors
    assert (error.line, error.column) == (3, 7)


def test_a_value_in_each_form(pareto):
    c = pareto.evaluate("c")
    alpha, k = sympy.symbols("α k", positive=True)
    assert (str(c), c.to_latex(), c.to_sympy()) == ("α/k", r"\frac{\alpha}{k}", alpha / k)
    assert c.symbols == {"α": alpha, "k": k}
    function = pickle.loads(pickle.dumps(c.to_numpy()))
    assert function([[1], [2]], [1, 4]).tolist() == [[1, 0.25], [2, 0.5]]
    assert c(k=2, alpha=3) == 1.5
    assert np.isnan(c(-1, 2))


def test_free_indices_are_the_last_axes(pareto):
    gamma = pareto.evaluate("Γ")
    points = np.array([[1.5, 2.0], [3.0, 0.5]])
    exact = [
        gamma.to_sympy().subs(dict(zip(gamma.symbols.values(), p, strict=True))).tolist() for p in points
    ]
    assert gamma(*points.T) == pytest.approx(np.array(exact, dtype=float))
    assert pareto.evaluate("g").to_sympy().is_diagonal()
    assert pareto.evaluate("χ").to_sympy().shape == (2, 1)


def test_constants_and_observations_become_arguments(pareto):
    value = pareto.evaluate("a exp(ℓ)")
    assert value.arguments == ("α", "k", "a", "x")
    assert value(2, 1, a=3, x=2) == pytest.approx(3 * 2 / 8)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_sympy_and_numpy_agree_on_every_function(name):
    model = script("model M {\n coordinates t > 0\n}")["M"]
    last = "t + 1" if name in ("acosh", "zeta") else "t"
    arguments = ["2", "3"][: FUNCTIONS[name] - 1]
    value = model.evaluate(f"{name}({', '.join([*arguments, last])})")
    assert value(0.4) == pytest.approx(float(value.to_sympy().subs(value.symbols["t"], 0.4)))


def test_arbitrary_functions_and_integrals_reach_sympy():
    model = script(
        "model M extends oTEF {\n coordinates θ > 0, γ\n density ∝ exp(-θ x) for x in [γ, ∞)\n"
        " scalar π > 0, h(η)\n}"
    )["M"]
    value = model.evaluate("pm_truncation(π)")
    theta, gamma = value.symbols.values()
    prior = sympy.Function("π", real=True)(theta, gamma)
    assert sympy.simplify(value.to_sympy().subs(prior, 1 / theta).doit()) == 0
    h = sympy.Function("h", real=True)
    slope = model.evaluate("∂_θ h").to_sympy().replace(h, lambda eta: eta).doit()
    assert sympy.simplify(slope - 1 / theta**2) == 0
    mean = model.evaluate("E[log(1 + exp(x))]")
    assert mean(2, 1) == pytest.approx(float(mean.to_sympy().subs({theta: 2, gamma: 1}).evalf()))


def test_names_are_never_evaluated_by_sympy():
    value = script("model M {\n coordinates I, S, N\n}")["M"].evaluate("I^2 + S N")
    assert {symbol.name for symbol in value.to_sympy().free_symbols} == {"I", "S", "N"}


def test_a_manifold_has_text_and_latex_alone():
    value = geomdsl.load("riemannian")["Riemannian"].evaluate("g^{ij} g_{jk}")
    assert "\\delta" in value.to_latex()
    with pytest.raises(geomdsl.UsageError, match="dimension"):
        value.to_sympy()


def test_a_script_is_a_mapping():
    loaded = geomdsl.load("pareto")
    assert list(loaded) == ["Pareto"] and "Pareto" in loaded and "Paretto" not in loaded
    assert loaded["Pareto"].coordinates == ("α", "k")
    with pytest.raises(geomdsl.UsageError, match="Pareto"):
        loaded["Paretto"]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda m: m.evaluate("c +"),
        lambda m: m.evaluate(""),
        lambda m: m.evaluate(3),
        lambda m: m.evaluate("1/(k - k)"),
        lambda m: m.evaluate("(" * 3000 + "k" + ")" * 3000),
        lambda m: m.evaluate("c")(1),
        lambda m: m.evaluate("c")(1, 2, 3),
        lambda m: m.evaluate("c")(1, alpha=2),
        lambda m: m.evaluate("c")("one", 2),
        lambda m: m.evaluate("c")([1, 2], [1, 2, 3]),
        lambda m: geomdsl.load("no_such_file"),
        lambda m: geomdsl.load(None),
        lambda m: geomdsl.load("model M {\n}"),
        lambda m: geomdsl.check("pareto", timeout=0),
        lambda m: geomdsl.fit(m, [1, -2], prior="1/(α k)"),
        lambda m: geomdsl.fit(geomdsl.Source("empty.geo", ""), [1], prior="1"),
    ],
)
def test_mistakes_are_of_one_family(pareto, mistake):
    with pytest.raises(geomdsl.GeomError):
        mistake(pareto)


def test_an_error_carries_its_position(pareto):
    with pytest.raises(geomdsl.ScriptError) as caught:
        pareto.evaluate("c + jefreys")
    assert (caught.value.line, caught.value.column) == (1, 5)
    assert "jeffreys" in caught.value.hints[0]


def test_fit_and_simulate_take_arrays_frames_and_models(pareto):
    data = np.array([2.0, 2.5, 3.1, 4.0, 7.5, 2.2])
    from_array = geomdsl.fit(pareto, data, prior="1/(α k)")
    from_frame = geomdsl.fit(
        "pareto", pd.DataFrame({"id": range(6), "loss": data}), prior="1/(α k)", column="loss"
    )
    assert from_array.mle == pytest.approx({"α": 6 / np.log(data / 2).sum(), "k": 2})
    assert from_frame.posterior_mean == from_array.posterior_mean
    study = geomdsl.simulate(pareto, truth={"α": 2, "k": 1}, priors=["1/(α k)"], sizes=[8], replicates=20)
    assert study.replicates == 20


def test_a_missing_extra_gives_one_line(pareto, monkeypatch, command):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(geomdsl.UsageError, match=r'pip install "\.\[fit\]"'):
        geomdsl.fit(pareto, [1], prior="1")
    with pytest.raises(geomdsl.UsageError, match=r'pip install "\.\[plot\]"'):
        geomdsl.plot(pareto, "χ")
    code, _, errors = command("lsp")
    assert code == 2 and errors.count("\n") == 1 and '".[lsp]"' in errors


def test_the_example_in_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    names = {}
    exec(page.split("```python\n")[1].split("```")[0], names)
    assert names["result"].n == 5


def test_a_mean_has_no_value_where_it_diverges(pareto):
    np.testing.assert_allclose(pareto.evaluate("E[x]")([0.5, 1, 1.5], 2), [np.nan, np.nan, 6])
    np.testing.assert_allclose(pareto.evaluate("E[x^2] / E[x]")([1.5, 3], 2), [np.nan, 4])
