import json
import re
import subprocess
import sys

SCRIPT = """model M {
  coordinates t
  theorem yes: t + t = 2 t
  theorem no: t = 2 t
  refute no_indeed: t = 2 t
  theorem misspelt: u = t
  show t t
}
model Broken {
  coordinates t
  let a := oops
  theorem unreached: t = t
}
"""


def pytest_in(folder, *options):
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:xdist", *options]
    output = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8").stdout
    return dict(re.findall(r"(?m)^a\.geo::(\S+) (\w+)", output)), output


def test_the_plugin_is_off_until_asked_for(tmp_path):
    (tmp_path / "a.geo").write_text(SCRIPT, "utf-8")
    assert "no tests ran" in pytest_in(tmp_path)[1]
    outcomes, output = pytest_in(tmp_path, "--geo")
    passed = {"M::(declarations)", "M::yes", "M::no_indeed", "M::show@7"}
    failed = {"M::no", "M::misspelt", "Broken::(declarations)", "Broken::unreached"}
    assert outcomes == dict.fromkeys(passed, "PASSED") | dict.fromkeys(failed, "FAILED")
    assert "witness: t =" in output and "`u` is not declared" in output and "Traceback" not in output

    (tmp_path / "pytest.ini").write_text("[pytest]\ngeo = true\n", "utf-8")
    assert pytest_in(tmp_path, "a.geo::M::yes")[0] == {"M::yes": "PASSED"}
    (tmp_path / "a.geo").write_text("import nowhere", "utf-8")
    assert "ERROR collecting a.geo" in pytest_in(tmp_path)[1]


def test_watch_follows_a_script_and_its_import(tmp_path):
    base, script = tmp_path / "base.geo", tmp_path / "a.geo"
    base.write_text("model Base {\n coordinates t\n let a := t\n}", "utf-8")
    script.write_text("import base\nmodel M extends Base {\n theorem claim: a = t\n}", "utf-8")
    command = ["timeout", "120", sys.executable, "-m", "geomdsl", "check", "--watch", "--json", script]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8"
    ) as process:

        def after(path, text):
            (tmp_path / "saved").write_text(text, "utf-8")
            (tmp_path / "saved").replace(path)
            return json.loads(process.stdout.readline())

        try:
            assert json.loads(process.stdout.readline())["results"][0]["status"] == "proved"
            assert (
                after(base, base.read_text("utf-8").replace(":= t", ":= 2 t"))["results"][0]["status"]
                == "refuted"
            )
            assert "never closed" in after(script, "model M {")["errors"][0]["message"]
            assert after(script, "model M {\n coordinates t\n show 1\n}")["results"][0]["value"] == "1"
        finally:
            process.terminate()
