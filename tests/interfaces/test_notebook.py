import base64
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "docs" / "matching-priors.ipynb"
MODEL = "import otef\nmodel P extends oTEF {\n coordinates α > 0, k > 0\n density ∝ %s for x in [k, ∞)\n}"


@pytest.fixture(scope="module")
def kernel():
    manager, client = start_new_kernel()
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def run(kernel):
    """Runs a cell in a fresh `%%geo` state, with the cell's identity as JupyterLab sends it."""

    def execute(code, cell=None):
        content = {"code": code, "silent": False, "stop_on_error": False}
        request = kernel.session.msg("execute_request", content, metadata={"cellId": cell} if cell else {})
        kernel.shell_channel.send(request)
        found = []
        while True:
            message = kernel.get_iopub_msg(timeout=120)
            content = message["content"]
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            if content.get("execution_state") == "idle":
                return "\n".join(found)
            found += [
                *content.get("data", {}).values(),
                content.get("text", ""),
                *content.get("traceback", []),
            ]

    assert not execute("%reload_ext geomdsl").strip()
    return execute


def test_the_shipped_notebook(tmp_path):
    notebook = nbformat.read(NOTEBOOK, 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    typeset = "".join(output.get("data", {}).get("text/markdown", "") for output in outputs)
    assert typeset.count("✓") >= 12 and "✗" not in typeset and r"\frac{1}{\theta}" in typeset
    pictures = [base64.b64decode(o.data["image/png"]) for o in outputs if "image/png" in o.get("data", {})]
    assert [picture[1:4] for picture in pictures] == [b"PNG"] * 2
    assert "upper covers" in outputs[-1].text


def test_declarations_last_and_blocks_can_be_edited(run):
    run("%%geo\n" + MODEL % "x^(-α - 1)")
    run("%%geo\nmodel Child extends P {\n let twice := 2 c\n}")
    assert r"\frac{2\,\alpha}{k}" in run("%%geo\nshow twice")
    run("%%geo\n" + MODEL % "exp(-α x)")
    assert "= 2 α\n" in run("%%geo Child\nshow twice")
    assert "4.0" in run("m = %geo Child\nprint(m.evaluate('twice')(2, 1))")


def test_a_definition_can_be_edited_and_its_users_follow(run):
    run("%%geo\nmodel M {\n coordinates t\n}")
    run("%%geo\nlet a := t")
    run("%%geo\nlet b := a^2")
    assert "= 9 t^2" in run("%%geo\nlet three := 3\nlet a := three t\nshow b")
    assert "declared twice" in run("%%geo\nlet c := 1\nlet c := 2")


def test_an_assumption_goes_when_it_is_deleted_from_its_cell(run):
    run("%%geo\nmodel M {\n coordinates t\n}", "first")
    claim = "theorem size: abs(t) = t"
    assert "Assuming positive" in run(f"%%geo\nassume positive: t > 0\n{claim}", "second")
    run("%%geo\nmodel Other {\n coordinates u\n}", "third")
    assert "✗ **refuted**" in run(f"%%geo\n{claim}", "second")


def test_a_cell_stays_with_the_block_that_it_continued(run):
    run("%%geo\nmodel M {\n coordinates t\n}", "first")
    run("%%geo\nshow t + t", "second")
    run("%%geo\nmodel Other {\n coordinates u\n}", "third")
    assert "*In M*" in run("%%geo\nshow t t", "second")


def test_an_error_has_no_traceback_and_changes_nothing(run):
    assert "no block" in run("%%geo\nshow 1")
    run("%%geo\nmodel M {\n coordinates t\n let a := t\n}")
    failed = run("%%geo\nlet a := 5\nlet b := oops")
    assert ":2:10: error: `oops` is not declared" in failed and "Traceback" not in failed
    assert "= t\n" in run("%%geo\nshow a")
    for cell in (
        "%%geo --nonsense\nshow a",
        "%%geo N\nshow a",
        "%%geo\nimport nowhere",
        "%%geo --timeout 0\nshow a",
    ):
        failed = run(cell)
        assert "error: " in failed and "Traceback" not in failed


def test_blocks_cannot_be_made_to_extend_each_other(run):
    run("%%geo\nmodel A {\n coordinates t\n}\nmodel B extends A {\n}")
    assert "in turn" in run("%%geo\nmodel A extends B {\n}")
