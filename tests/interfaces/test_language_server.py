import asyncio
import sys
from contextlib import asynccontextmanager

import psutil
import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from geomdsl.errors import Source
from geomdsl.frontends.lsp.navigation import View
from geomdsl.resources import LIBRARY

TEXT = """import otef, mine
model Pareto extends Mine {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)
  theorem matches: pm_truncation(guess) = 0
  theorem wrong for scalar π > 0: π = Γ_{ab,c} g^{ab} χ^c
  show 𝛼 + 𝛼 + c
}
"""
MINE = "import otef\nmanifold Mine extends oTEF {\n  # A *good* one.\n  let guess := evol(1/2, 0)\n}\n"
SLOW = "import posterior\nmanifold M extends oTFPosterior {\n scalar π > 0\n show posterior_term(π, 30)\n}"


class Editor:
    def __init__(self, client, uri):
        self.client, self.uri, self.version = client, uri, 0
        self.published = asyncio.Queue()
        client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.published.put_nowait(params)
        )

    def type(self, text):
        self.version += 1
        if self.version == 1:
            item = types.TextDocumentItem(self.uri, "geo", 1, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def diagnostics(self, count):
        while True:
            params = await asyncio.wait_for(self.published.get(), 60)
            if params.version == self.version and len(params.diagnostics) == count:
                return sorted(params.diagnostics, key=lambda diagnostic: diagnostic.range.start.line)

    async def ask(self, method, line, character):
        place = types.TextDocumentIdentifier(self.uri), types.Position(line, character)
        params = getattr(types, f"{method.capitalize()}Params")(*place)
        return await asyncio.wait_for(getattr(self.client, f"text_document_{method}_async")(params), 60)


@asynccontextmanager
async def editor(folder):
    (folder / "mine.geo").write_text(MINE, "utf-8")
    client = LanguageClient("test", "1")
    session = Editor(client, (folder / "a b.geo").as_uri())
    await client.start_io(sys.executable, "-m", "geomdsl", "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    client.initialized(types.InitializedParams())
    try:
        yield session
    finally:
        children = psutil.Process(client._server.pid).children(recursive=True)
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()
    assert client._server.returncode == 0
    _, alive = psutil.wait_procs(children, timeout=10)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_an_editing_session(tmp_path):
    async def session():
        async with editor(tmp_path) as e:
            e.type(TEXT.replace("\n", "\r\n"))
            proved, wrong, shown = await e.diagnostics(3)
            assert (proved.code, proved.severity) == ("proved", types.DiagnosticSeverity.Hint)
            assert proved.range == types.Range(types.Position(4, 10), types.Position(4, 17))
            assert wrong.severity == types.DiagnosticSeverity.Error and "witness" in wrong.message
            assert shown.message.startswith("= ")

            hover = await e.ask("hover", 4, 35)
            assert (
                "let guess := evol(1/2, 0)" in hover.contents.value
                and r"A \*good\* one." in hover.contents.value
            )
            place = await e.ask("definition", 4, 35)
            assert (place.uri, place.range.start) == ((tmp_path / "mine.geo").as_uri(), types.Position(3, 6))
            # Each 𝛼 is two UTF-16 units.
            assert (await e.ask("definition", 6, 17)).uri == (LIBRARY / "jump.geo").as_uri()
            assert (await e.ask("hover", 6, 17)).range.start == types.Position(6, 17)
            assert await e.ask("hover", 99, 0) is None

            e.type(TEXT.replace("+ c", "+ jefreys"))
            error = (await e.diagnostics(3))[2]
            assert error.range == types.Range(types.Position(6, 17), types.Position(6, 24))
            assert "jeffreys" in error.message

            e.type(TEXT.replace("+ c", "+ (\\the"))
            (item,) = [item for item in (await e.ask("completion", 6, 22)).items if item.label == "\\theta"]
            assert item.text_edit == types.TextEdit(
                types.Range(types.Position(6, 18), types.Position(6, 22)), "θ"
            )
            assert "never closed" in (await e.diagnostics(1))[0].message

    asyncio.run(session())


def test_a_slow_check_neither_blocks_nor_outlives_its_text(tmp_path):
    async def session():
        async with editor(tmp_path) as e:
            e.type(SLOW)
            await e.diagnostics(0)
            assert "let posterior_term" in (await e.ask("hover", 3, 8)).contents.value
            e.type("model M {\n coordinates a\n theorem same: a = a\n}")
            assert (await e.diagnostics(1))[0].code == "proved"

    asyncio.run(session())


def test_saving_an_import_checks_its_users_again(tmp_path):
    async def session():
        async with editor(tmp_path) as e:
            e.type("import mine\nmanifold M extends Mine {\n theorem t: pm_truncation(guess) = 0\n}")
            assert (await e.diagnostics(1))[0].code == "proved"
            (tmp_path / "mine.geo").write_text(MINE.replace("evol(", "evil("), "utf-8")
            saved = types.TextDocumentIdentifier((tmp_path / "mine.geo").as_uri())
            e.client.text_document_did_save(types.DidSaveTextDocumentParams(saved))
            while (error := (await e.diagnostics(1))[0]).code == "proved":
                pass
            assert "mine.geo" in error.message

    asyncio.run(session())


def view(folder, marked):
    (folder / "mine.geo").write_text(MINE, "utf-8")
    return View(Source(str(folder / "a.geo"), marked.replace("|", "")), marked.index("|"))


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("otef, mine", "otef, mi|ne", "import mine"),
        ("extends Mine", "extends Mi|ne", "manifold Mine extends oTEF"),
        (": π =", ": |π =", "scalar π > 0"),
        ("Γ_{ab,c}", "Γ_{ab,|c}", "indices c over α, k"),
        ("Γ_{ab,c}", "|\\Gamma_{ab,c}", "connection Γ := levi_civita(g)"),
        ("+ c", "+ A11_|i + (", "let A11_i := E[∂_i ∂_γ ℓ]"),
        ("show 𝛼 + 𝛼 + c", "let f(c) := |c", "f(c)"),
        ("show 𝛼 + 𝛼 + c", "let |new := 1", "let new := 1"),
        ("+ c\n}", "+ |k", "coordinates α > 0, k > 0"),
        ("theorem matches", "theorem |c", None),
        ("+ c", "# |c", None),
    ],
)
def test_meanings(tmp_path, old, new, code):
    meaning = view(tmp_path, TEXT.replace(old, new)).meaning()
    assert (meaning and meaning.code) == code


@pytest.mark.parametrize(
    ("old", "new", "offered", "withheld"),
    [
        ("+ c", "+ exp(gu|", "guess", "theorem"),
        ("show 𝛼 + 𝛼 + c", "the|", "theorem", "guess"),
        ("otef, mine", "otef, |", "mine", "a"),
        ("extends Mine {", "extends | {", "Mine", "guess"),
    ],
)
def test_suggestions(tmp_path, old, new, offered, withheld):
    labels = [suggestion.label for suggestion in view(tmp_path, TEXT.replace(old, new)).suggestions()[1]]
    assert offered in labels and withheld not in labels


def test_every_prefix_of_a_script_can_be_asked_about(tmp_path):
    for end in range(0, len(TEXT), 7):
        place = view(tmp_path, TEXT[:end] + "|")
        assert place.suggestions()[0] <= end
        assert (meaning := place.meaning()) is None or meaning.word.end == end
