"""The Language Server Protocol, on pygls."""

from __future__ import annotations

import os
import re
import sys
from bisect import bisect_right
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from geomdsl.errors import Source, line_starts
from geomdsl.frontends.lsp.checker import Finding
from geomdsl.frontends.lsp.checks import Checks
from geomdsl.frontends.lsp.navigation import Meaning, View

_KINDS = {
    "symbol": types.CompletionItemKind.Text,
    "keyword": types.CompletionItemKind.Keyword,
    "file": types.CompletionItemKind.Module,
    "constant": types.CompletionItemKind.Constant,
    **dict.fromkeys(["manifold", "model"], types.CompletionItemKind.Class),
    **dict.fromkeys(["function", "let"], types.CompletionItemKind.Function),
}
_MARKUP = re.compile(r"[][\\*_<>&~$]")


class Text:
    """Converts offsets to lines and columns. Columns count UTF-16 units, unless agreed otherwise."""

    def __init__(self, source: Source, codec: PositionCodec) -> None:
        self.source, self._units = source, codec.client_num_units
        self._starts = line_starts(source.text)

    def _position(self, offset: int) -> types.Position:
        line = bisect_right(self._starts, offset) - 1
        return types.Position(line, self._units(self.source.text[self._starts[line] : offset]))

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self._position(start), self._position(end))

    def offset(self, position: types.Position) -> int:
        text, used = self.source.text, 0
        offset = self._starts[position.line] if position.line < len(self._starts) else len(text)
        while used < position.character and text[offset : offset + 1] not in ("", "\n"):
            used += self._units(text[offset])
            offset += 1
        return offset


class Server(LanguageServer):
    def __init__(self, timeout: float) -> None:
        super().__init__("geomdsl", version("geomdsl"), types.TextDocumentSyncKind.Full)
        self.checks = Checks(timeout)

    def text(self, uri: str) -> Text:
        content = re.sub(r"\r\n?", "\n", self.workspace.get_text_document(uri).source)
        return Text(Source(to_fs_path(uri) or "untitled.geo", content), self.workspace.position_codec)

    def check(self, uri: str) -> None:
        text, edition = self.text(uri), self.workspace.get_text_document(uri).version

        def publish(findings: list[Finding]) -> None:
            diagnostics = [
                types.Diagnostic(
                    text.range(start, end),
                    message,
                    types.DiagnosticSeverity[severity],
                    code,
                    source="geomdsl",
                )
                for start, end, severity, code, message in findings
            ]
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, edition))

        self.checks.start(uri, text.source, publish)

    def meaning(self, params: types.HoverParams | types.DefinitionParams) -> tuple[Text, Meaning | None]:
        text = self.text(params.text_document.uri)
        return text, View(text.source, text.offset(params.position)).meaning()


def _changed(ls: Server, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    ls.check(params.text_document.uri)


def _saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    """Imports are read from disk, so any other document may have changed its meaning."""
    for uri in ls.workspace.text_documents.keys() - {params.text_document.uri}:
        ls.check(ls.workspace.text_documents[uri].uri)


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.checks.drop(params.text_document.uri)
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


async def _shutdown(ls: Server, _params: None) -> None:
    await ls.checks.close()


def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    text, meaning = ls.meaning(params)
    if meaning is None:
        return None
    remarks = (_MARKUP.sub(r"\\\g<0>", remark) if "`" not in remark else remark for remark in meaning.remarks)
    content = types.MarkupContent(
        types.MarkupKind.Markdown, "\n\n".join([f"```geo\n{meaning.code}\n```", *remarks])
    )
    return types.Hover(content, text.range(meaning.word.start, meaning.word.end))


def _definition(ls: Server, params: types.DefinitionParams) -> types.Location | None:
    text, meaning = ls.meaning(params)
    if meaning is None or meaning.target is None:
        return None
    source, start, end = meaning.target
    if source.name == text.source.name:
        return types.Location(params.text_document.uri, text.range(start, end))
    return types.Location(
        Path(source.name).resolve().as_uri(), Text(source, ls.workspace.position_codec).range(start, end)
    )


def _completion(ls: Server, params: types.CompletionParams) -> types.CompletionList:
    text = ls.text(params.text_document.uri)
    offset = text.offset(params.position)
    start, suggestions = View(text.source, offset).suggestions()
    items = [
        types.CompletionItem(
            label,
            kind=_KINDS.get(kind, types.CompletionItemKind.Variable),
            detail=replacement if kind == "symbol" else kind,
            text_edit=types.TextEdit(text.range(start, offset), replacement),
        )
        for label, replacement, kind in suggestions
    ]
    return types.CompletionList(is_incomplete=False, items=items)


def serve(timeout: float) -> None:
    server = Server(timeout)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.SHUTDOWN)(_shutdown)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["\\"]))(
        _completion
    )
    # pygls closes its output when it stops, and the command line still has to flush its own.
    with open(os.dup(sys.stdout.fileno()), "wb") as output:
        server.start_io(stdout=output)
