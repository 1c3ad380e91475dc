"""Each interface, from a wheel and from a git URL, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
ALONE = ["--no-deps", "--no-build-isolation", "--no-index"]
SESSION = """
import geomdsl, pygments.lexers, sys
from IPython.core.interactiveshell import InteractiveShell
assert geomdsl.__file__.startswith(sys.argv[1])
assert pygments.lexers.get_lexer_for_filename("a.geo").name == "geomdsl"
assert geomdsl.check("a.geo").ok and geomdsl.load("pareto")["Pareto"].evaluate("c")(3, 2) == 1.5
shell = InteractiveShell.instance()
shell.run_cell("%load_ext geomdsl").raise_error()
shell.run_cell("%%geo\\n" + open("a.geo").read()).raise_error()
"""


def run(command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def framed(**message):
    body = json.dumps({"jsonrpc": "2.0", **message})
    return f"Content-Length: {len(body)}\r\n\r\n{body}"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_every_interface_runs_once_installed(origin, program, tmp_path):
    source, site, work = tmp_path / "source", tmp_path / "site", tmp_path / "work"
    for folder in ("geomdsl", "grammar", "library"):
        shutil.copytree(
            ROOT / folder,
            source / folder,
            symlinks=True,
            ignore=shutil.ignore_patterns("__pycache__", "node_modules"),
        )
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    if origin == "wheel":
        run([*PIP, "wheel", *ALONE, "--wheel-dir", tmp_path, source])
        (package,) = tmp_path.glob("*.whl")
    else:
        git = [program("git"), "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]):
            run([*git, *words])
        package = f"git+{source.as_uri()}"
    run([*PIP, "install", *ALONE, "--no-compile", "--target", site, package])
    shutil.rmtree(source)
    work.mkdir()
    (work / "a.geo").write_text(
        "import riemannian\nmanifold M extends Riemannian {\n theorem t: g_ij = g_ji\n}"
    )
    environment = {**os.environ, "PYTHONPATH": str(site), "IPYTHONDIR": str(tmp_path / "ipython")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def python(*words, **options):
        return run([sys.executable, *words], cwd=work, env=environment, **options)

    geomdsl = site / "bin" / "geomdsl"
    assert "1 proved" in python("-c", SESSION, site)
    assert "2 passed" in python("-m", "pytest", "--geo", "-p", "no:xdist")
    for name in ("a.html", "a.tex"):
        assert "1 proved" in python(geomdsl, "report", "a.geo", "-o", name)
    assert "def _arrays" in python(geomdsl, "export", "pareto", "--prior", "1", "--to", "python")
    messages = [
        framed(id=1, method="initialize", params={"capabilities": {}}),
        framed(id=2, method="shutdown"),
    ]
    assert "hoverProvider" in python(geomdsl, "lsp", input="".join(messages))
    request = json.dumps([str(work / "a.geo"), (work / "a.geo").read_text(), 60])
    assert "proved" in python("-m", "geomdsl.frontends.lsp.checker", input=request)
