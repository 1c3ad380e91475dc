"""A report as one HTML file, which runs no script and fetches nothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path

from geomdsl.errors import Span
from geomdsl.frontends.report.document import CAPTION, Chapter, Document, colour
from geomdsl.frontends.report.entries import Entry, Sentence
from geomdsl.frontends.report.graph import HEIGHT, Drawing
from geomdsl.printing import mathml

_PIXELS_PER_POINT = 1.6


def _sentence(parts: Sentence) -> str:
    return "".join(escape(part) if isinstance(part, str) else mathml.formula(part) for part in parts)


def _remarks(paragraphs: list[str]) -> str:
    return "".join(f'<p class="remark">{escape(paragraph)}</p>' for paragraph in paragraphs)


def _entry(item: Entry, anchor: str) -> str:
    formulas = "".join(f'<div class="formula">{mathml.formula(row)}</div>' for row in item.formulas)
    label, kind = f"<b>{escape(item.label)}</b> " * bool(item.label), f'<span class="kind">{item.kind}</span>'
    aside = f'<span class="aside">{escape(item.aside)}</span>' * bool(item.aside)
    if not item.status:
        body = f'<div class="declaration"{anchor}>{kind}<div>{label}{formulas}</div>{aside}</div>'
        return _remarks(item.remarks) + body
    verdict = f'<span class="verdict">{"✓" if item.passes else "✗"} {item.status}</span>'
    details = "".join(f'<p class="detail">{_sentence(detail)}</p>' for detail in item.details)
    head = f"<div>{verdict}{aside}{kind} {label}{_sentence(item.given)}</div>"
    return (
        f'{_remarks(item.remarks)}<div class="claim {colour(item)}"{anchor}>{head}{formulas}{details}</div>'
    )


def _drawing(drawing: Drawing, anchors: Mapping[Span, str]) -> Iterator[str]:
    width, height = drawing.width, drawing.height
    size = f'width="{width * _PIXELS_PER_POINT:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    path = "".join(
        f"M{x:.1f} {y:.1f}C{(x + u) / 2:.1f} {y:.1f} {(x + u) / 2:.1f} {v:.1f} {u:.1f} {v:.1f}"
        for (x, y), (u, v) in drawing.curves
    )
    yield f'<svg {size}><path d="{path}"/>'
    for box in drawing.boxes:
        place = f'x="{box.x:.1f}" y="{box.y - HEIGHT / 2:.1f}" width="{box.width:.1f}" height="{HEIGHT:g}"'
        middle = f'x="{box.x + box.width / 2:.1f}" y="{box.y + 2.6:.1f}" text-anchor="middle"'
        shapes = f'<rect {place} rx="2"/><text {middle}>{escape(box.label)}</text>'
        yield f'<a class="{box.kind}" href="#{anchors[box.target]}">{shapes}</a>'
    yield "</svg>"


def _chapter(chapter: Chapter, tag: str, anchor: str, anchors: Mapping[Span, str]) -> Iterator[str]:
    parents = f", extends {escape(', '.join(chapter.parents))}" * bool(chapter.parents)
    yield f'<{tag} id="{anchor}">{escape(chapter.name)} <small>{chapter.kind}{parents}</small></{tag}>'
    yield _remarks(chapter.remarks)
    for item in chapter.entries:
        yield _entry(item, f' id="{anchors[item.line.span]}"' * (item.kind == item.line.keyword))
    if chapter.drawings:
        yield f"<h3>What rests on what</h3><figure><figcaption>{CAPTION}</figcaption>"
        yield from ("".join(_drawing(drawing, anchors)) for drawing in chapter.drawings)
        yield "</figure>"


def _body(document: Document) -> Iterator[str]:
    items = (item for chapter in (*document.chapters, *document.imported) for item in chapter.entries)
    anchors = {item.line.span: f"s{k}" for k, item in enumerate(items)}
    yield f"<h1>{escape(document.title)}</h1>"
    yield f'<p class="summary {"proved" if document.ok else "failed"}">{document.summary}</p>'
    yield from (f"<p>{escape(paragraph)}</p>" for paragraph in document.remarks)
    if len(document.chapters) > 1:
        links = (f'<a href="#b{k}">{escape(chapter.name)}</a>' for k, chapter in enumerate(document.chapters))
        yield f"<nav>{' '.join(links)}</nav>"
    for k, chapter in enumerate(document.chapters):
        yield from _chapter(chapter, "h2", f"b{k}", anchors)
    if document.imported:
        yield "<h2>Imported definitions</h2>"
    for k, chapter in enumerate(document.imported):
        yield from _chapter(chapter, "h3", f"i{k}", anchors)


def render(document: Document) -> str:
    style = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    head = [
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<link rel="icon" href="data:,">',
        f"<title>{escape(document.title)}</title>",
        f"<style>\n{style}</style>",
    ]
    start = ["<!DOCTYPE html>", '<html lang="en">', "<head>", *head, "</head>", "<body>"]
    return "\n".join([*start, *_body(document), "</body>", "</html>", ""])
