"""Times reports and the Python, notebook, editor and pytest interfaces, on a small script and a large one.

Usage: python tests/benchmarks/interfaces.py
"""

import asyncio
import contextlib
import io
import sys
import tempfile
import time
from pathlib import Path

from large import claims
from lsprotocol import types
from peers import OWN, timed
from pygls.lsp.client import LanguageClient

import geomdsl

SMALL = """import otef
model M extends oTEF {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)
  theorem matches: pm_truncation(1/(α k)) = 0
}"""
# Each script, with the number of its claims and an expression in it.
SCRIPTS = [(SMALL, 1, "pm_truncation(α)"), (claims(2000), 2000, "lie(X, f^2)")]


def seconds(step, *arguments):
    start = time.perf_counter()
    step(*arguments)
    return time.perf_counter() - start


def processes(path):
    for name, command in {
        "`geomdsl check`": [OWN / "geomdsl", "check", path],
        "`geomdsl report`, HTML": [OWN / "geomdsl", "report", path, "-o", path.with_suffix(".html")],
        "`geomdsl report`, LaTeX": [OWN / "geomdsl", "report", path, "-o", path.with_suffix(".tex")],
        "`pytest --geo`": [sys.executable, "-m", "pytest", "--geo", "-p", "no:cacheprovider", path],
    }.items():
        yield name, timed(command)[0]


def python(path, expression):
    geomdsl.check(geomdsl.Source("empty.geo", ""))  # the imports, which a program pays for once
    yield "Python: `check`", seconds(geomdsl.check, path)
    script = geomdsl.load(path)
    yield "Python: `load(…)[name]`", seconds(lambda: geomdsl.load(path)["M"])
    yield "Python: `evaluate`", seconds(script["M"].evaluate, expression)


def numpy():
    import numpy as np

    function = geomdsl.load("pareto")["Pareto"].evaluate("c").to_numpy()
    return seconds(function, np.linspace(1, 2, 10**6), 2)


def notebook(text, expression):
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    shell.run_line_magic("reload_ext", "geomdsl")
    for name, cell in {"the script as a cell": text, "one more claim": f"show {expression}"}.items():
        with contextlib.redirect_stdout(io.StringIO()):
            taken = seconds(shell.run_cell_magic, "geo", "", cell)
        yield f"Notebook: {name}", taken


async def editor(path, text, count):
    client, published, uri, rows = LanguageClient("benchmark", "1"), asyncio.Queue(), path.as_uri(), []
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.put_nowait(params))
    await client.start_io(sys.executable, "-m", "geomdsl", "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))

    async def verdicts(version):
        while True:
            params = await published.get()
            if (params.version, len(params.diagnostics)) == (version, count):
                return

    async def note(name, answer):
        start = time.perf_counter()
        await answer
        rows.append((f"Editor: {name}", time.perf_counter() - start))

    item = types.TextDocumentItem(uri, "geo", 1, text)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await note("every verdict, on opening", verdicts(1))
    await asyncio.sleep(1)
    change = [types.TextDocumentContentChangeWholeDocument(f"{text}\n")]
    edition = types.VersionedTextDocumentIdentifier(2, uri)
    client.text_document_did_change(types.DidChangeTextDocumentParams(edition, change))
    await note("every verdict, after a key", verdicts(2))
    await asyncio.sleep(1)
    place = types.TextDocumentIdentifier(uri), types.Position(4, 22)
    await note("hover", client.text_document_hover_async(types.HoverParams(*place)))
    await note("completion", client.text_document_completion_async(types.CompletionParams(*place)))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return rows


def column(folder, text, count, expression):
    path = Path(folder) / "job.geo"
    path.write_text(text, encoding="utf-8")
    steps = [*processes(path), *python(path, expression), *notebook(text, expression)]
    return [*steps, *asyncio.run(editor(path, text, count))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        columns = [column(folder, *script) for script in SCRIPTS]
    print("| Interface | A model with one theorem | 2,000 claims |\n|---|---|---|")
    for (name, small), (_, large) in zip(*columns, strict=True):
        print(f"| {name} | {small:.2f} s | {large:.2f} s |")
    print(f"\nPareto's c, from `to_numpy()`, takes {numpy():.2f} s at a million points.")
