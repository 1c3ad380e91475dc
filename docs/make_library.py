"""Writes docs/library.md from the comments of library/*.geo. Run it after changing one."""

from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path

from geomdsl.elaborate.modules import Loader, Module, Space
from geomdsl.frontends import comments
from geomdsl.resources import library_files
from geomdsl.syntax import tree

PAGE = Path(__file__).with_name("library.md")

INTRODUCTION = """# The library

`import NAME` reads one of these files, and `geomdsl check NAME` proves its claims.
`geomdsl report NAME -o out.html` typesets them. A block has all the names of the blocks that it extends.

`python docs/make_library.py` writes this page from the files' own comments: the header of each file, and the
comment above each block and definition.
"""


def _text(words: str) -> str:
    """Outside backticks, no character is markup."""
    escapes = {ord(mark): f"\\{mark}" for mark in "*_|<[$"}
    return "`".join(part if k % 2 else part.translate(escapes) for k, part in enumerate(words.split("`")))


def _names(node: tree.Statement) -> str | None:
    if isinstance(node, tree.Declaration):
        return f"{node.kind} {', '.join(item.chain.span.text for item in node.items)}"
    return None


def _block(space: Space) -> Iterator[str]:
    yield f"### {space.name}\n"
    parents = ", ".join(f"[{parent.name}](#{parent.name.lower()})" for parent in space.parents)
    remarks = " ".join(comments.above(comments.opening(space.span)))
    yield f"A {space.kind}{f' that extends {parents}' if parents else ''}. {_text(remarks)}".rstrip() + "\n"
    nodes = [(space.lines[k].span, node) for k, node in space.declarations.items()]
    basis = [
        comments.without(span).split(' otherwise "')[0]
        for span, node in nodes
        if isinstance(node, tree.Density | tree.Coordinates | tree.Claim) or not comments.above(span)
        if not (isinstance(node, tree.Claim) and node.kind == "solve")
        if not (isinstance(node, tree.Declaration) and node.items[0].value)
    ]
    if basis:
        yield "\n".join(["```text", *basis, "```\n"])
    rows = [
        f"| `{name}` | {_text(' '.join(comments.above(span)))} |"
        for span, node in nodes
        if (name := _names(node)) and comments.above(span)
    ]
    if rows:
        yield "\n".join(["| Name | Meaning |", "|---|---|", *rows, ""])


def _file(name: str, module: Module) -> Iterator[str]:
    yield f"## {name}.geo\n"
    yield from (f"{_text(paragraph)}\n" for paragraph in comments.header(module.source))
    for space in module.spaces.values():
        yield from _block(space)


def page() -> str:
    loader = Loader()
    modules = {name: loader.load(path) for name, path in library_files().items()}
    imports = {name: [Path(other.source.name).stem for other in m.imports] for name, m in modules.items()}
    order = list(TopologicalSorter(imports).static_order())
    rows = [
        f"| [{name}](#{name}geo) | {_text(''.join(comments.header(modules[name].source)[:1]))} |"
        for name in order
    ]
    files = (part for name in order for part in _file(name, modules[name]))
    return "\n".join([INTRODUCTION, "| File | Subject |", "|---|---|", *rows, "", *files])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
