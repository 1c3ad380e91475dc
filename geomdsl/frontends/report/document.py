"""What a report says, whatever its format."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from geomdsl.checking.results import Report
from geomdsl.elaborate.modules import Module, Space
from geomdsl.frontends import comments, terminal
from geomdsl.frontends.report.entries import Entry, entries, entry
from geomdsl.frontends.report.graph import Dependencies, Drawing, draw

# So many claims fit one page.
_CLAIMS_PER_DRAWING = 30

CAPTION = "A line joins a definition or an assumption, on the left, to what names it or used it."


class Chapter(NamedTuple):
    name: str
    kind: str
    parents: list[str]
    remarks: list[str]
    entries: list[Entry]
    drawings: list[Drawing]


class Document(NamedTuple):
    """`imported` has the definitions from other files that the claims rest on, by their block."""

    title: str
    remarks: list[str]
    summary: str
    ok: bool
    chapters: list[Chapter]
    imported: list[Chapter]


def colour(item: Entry) -> str:
    """A claim that failed stands out from a counterexample that was asked for."""
    if not item.passes:
        return "failed"
    return {"refuted": "refuted", "unsolvable": "refuted", "shown": "shown"}.get(item.status, "proved")


def _chapter(space: Space, items: list[Entry], drawings: list[Drawing]) -> Chapter:
    parents = [parent.name for parent in space.parents]
    return Chapter(
        space.name, space.kind, parents, comments.above(comments.opening(space.span)), items, drawings
    )


def _drawings(space: Space, items: list[Entry], report: Report) -> list[Drawing]:
    used = {r.name: r.assumptions for r in report.results if r.scope == space.name}
    dependencies = Dependencies(space)
    kinds = {}
    for item in items:
        if item.status and item.kind == item.line.keyword:
            label = item.label or comments.without(item.line.span)
            kinds[dependencies.add_claim(item.line, item.node, label, used.get(label, ()))] = colour(item)
    claims = [claim for claim in kinds if dependencies.graph.degree(claim)]
    count = -(-len(claims) // _CLAIMS_PER_DRAWING)
    parts = (claims[k * len(claims) // count : (k + 1) * len(claims) // count] for k in range(count))
    return [draw(dependencies.beneath(part), kinds) for part in parts]


def document(module: Module, report: Report) -> Document:
    chapters = []
    for space in module.spaces.values():
        results = (result for result in report.results if result.scope == space.name)
        items = list(entries(space, results, report.accept_numerical))
        chapters.append(_chapter(space, items, _drawings(space, items, report)))
    needed = {box.target for chapter in chapters for drawing in chapter.drawings for box in drawing.boxes}
    ancestors = dict.fromkeys(up for space in module.spaces.values() for up in space.ancestors)
    imported = [
        _chapter(space, items, [])
        for space in ancestors
        if space not in module.spaces.values()
        and (items := [entry(space, k) for k, line in enumerate(space.lines) if line.span in needed])
    ]
    title, remarks = Path(module.source.name).name, comments.header(module.source)
    return Document(title, remarks, terminal.summary(report), report.ok, chapters, imported)
