"""What the cells of a notebook have declared so far.

A block replaces the one of its name. Statements outside a block continue one, and replace both what
their cell said before and whatever declared the same names.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from geomdsl.elaborate import heads
from geomdsl.elaborate.modules import CLAIMS, Loader, Module, Space
from geomdsl.errors import ScriptError, Source, Span, UsageError
from geomdsl.syntax import tree
from geomdsl.syntax.complaints import suggest
from geomdsl.syntax.layout import Line, sections
from geomdsl.syntax.parser import parse
from geomdsl.syntax.spelling import canonical

_WORD = re.compile(r"[^\W\d][\w']*")
_INDEX = re.compile(r"_.[0-9]*$")


class Statement(NamedTuple):
    """`cell` is the identity that the front end gave its cell, if it gave one."""

    line: Line
    cell: str | None
    declares: frozenset[str]


class Block(NamedTuple):
    header: tree.Header
    statements: tuple[Statement, ...]


def _heads(items: tuple[tree.Item, ...]) -> Iterator[str]:
    return (name.text for name in heads.names(items))


def _declared(line: Line) -> Iterator[str]:
    """A key that no name can be stands for what a block has only one of."""
    match None if line.keyword in CLAIMS else parse(line):
        case tree.Coordinates(chart, items):
            yield from [chart.text, *_heads(items)] if chart else ["<coordinates>"]
        case tree.Declaration(kind, items):
            yield from (name if kind == "constant" else _INDEX.sub("", name) for name in _heads(items))
        case tree.Indices(letters):
            yield from (f"<index {letter.text}>" for letter in letters)
        case tree.Random(draws):
            yield from (word[0] for side, _ in draws if (word := _WORD.search(side.span.text)))
        case tree.Density():
            yield "<density>"
        case tree.Claim(_, label, local):
            yield f"<label {label.text}>"
            yield from (name for declaration in local for name in _heads(declaration.items))


def _statement(line: Line, cell: str | None) -> Statement:
    return Statement(line, cell, frozenset(map(canonical, _declared(line))))


def _uses(statement: Statement, names: set[str]) -> bool:
    words = (canonical(word).split("_") for word in _WORD.findall(statement.line.code))
    stems = {"_".join(parts[: k + 1]) for parts in words for k in range(len(parts))}
    return not names.isdisjoint(stems - statement.declares)


def _merged(old: tuple[Statement, ...], new: list[Statement], cell: str | None) -> tuple[Statement, ...]:
    """What used a replaced name moves behind its new declaration, and is forgotten if there is none."""
    fresh = frozenset().union(*(statement.declares for statement in new))
    merged: list[Statement] = []
    waiting: list[Statement] = []
    missing: set[str] = set()
    for statement in old:
        replaced = (cell is not None and statement.cell == cell) or statement.declares & fresh
        if replaced or _uses(statement, missing):
            missing |= statement.declares
            waiting += [] if replaced else [statement]
        else:
            merged.append(statement)
    for statement in new:
        merged.append(statement)
        missing -= statement.declares
        for moved in list(waiting):
            if not _uses(moved, missing):
                waiting.remove(moved)
                merged.append(moved)
                missing -= moved.declares
    return tuple(merged)


def _imported(line: Line, loader: Loader) -> list[Module]:
    """The loader is shown the one statement, at its own place in the cell."""
    source, start, _ = line.span
    module = loader.load(Source(source.name, re.sub(".", " ", source.text[:start]) + line.span.text))
    if module.errors:
        raise module.errors[0]
    return module.imports


class Declarations(NamedTuple):
    """Never changed, so that a cell with an error leaves no trace. `current` is the last block touched."""

    imports: dict[str, Line] = {}
    blocks: dict[str, Block] = {}
    homes: dict[str | None, str] = {}  # the block that each cell continued
    current: str | None = None

    def key(self, name: str | None) -> str:
        key = canonical(name) if name else self.current
        if key is None:
            raise UsageError("no block has been declared yet", hints=["begin with `model Name { … }`"])
        if key not in self.blocks:
            raise UsageError(f"no cell has declared a block `{name}`", hints=suggest(key, self.blocks))
        return key

    def after(self, source: Source, cell: str | None, target: str | None) -> tuple[Declarations, list[str]]:
        """With a cell's statements, and the blocks that it touches. It continues the block `target`."""
        imports, blocks = dict(self.imports), dict(self.blocks)
        homes, home = dict(self.homes), self.homes.get(cell)
        current = self.key(target) if target else home or self.current
        added: dict[str, list[Statement]] = {}
        for head, body in sections(source):
            node = parse(head) if head.keyword in ("import", "manifold", "model") else None
            if isinstance(node, tree.Import):
                imports[head.code] = head
                continue
            if isinstance(node, tree.Header):
                current = canonical(node.name.text)
                if body is None or current in added:
                    problem = "has no block" if body is None else "is defined twice in this cell"
                    raise ScriptError(f"{node.name.text} {problem}", node.name.span)
                blocks[current], added[current] = Block(node, ()), [_statement(line, cell) for line in body]
            elif current is None:
                parse(head)
                hint = "put it inside `manifold Name { … }` or `model Name { … }`"
                raise ScriptError(f"there is no block for `{head.keyword}` to continue", head.span, [hint])
            else:
                if cell and not added:
                    homes[cell] = current
                added.setdefault(current, []).append(_statement(head, cell))
        if home:
            added.setdefault(home, [])  # takes back what the cell said there
        for key, statements in added.items():
            blocks[key] = blocks[key]._replace(statements=_merged(blocks[key].statements, statements, cell))
        return Declarations(imports, blocks, homes, current), list(added)

    def settled(self) -> Declarations:
        """Without the claims, which declare nothing and have been answered."""
        blocks = {
            key: Block(header, tuple(s for s in statements if s.line.keyword not in CLAIMS))
            for key, (header, statements) in self.blocks.items()
        }
        return self._replace(blocks=blocks)

    def spaces(self, keys: list[str]) -> list[Space]:
        """Built afresh, so that a child sees its parent and its imports as they are now."""
        library, loader = Module(Source("the notebook", ""), None), Loader()
        library.imports = list(
            dict.fromkeys(m for line in self.imports.values() for m in _imported(line, loader))
        )

        def space(key: str, below: tuple[str, ...]) -> Space:
            header, statements = self.blocks[key]
            parents = [parent(name.text, name.span, (*below, key)) for name in header.parents]
            return Space(header, [statement.line for statement in statements], parents)

        def parent(name: str, span: Span, below: tuple[str, ...]) -> Space:
            key = canonical(name)
            if key not in self.blocks or key == below[-1]:
                return library.space(name, span)
            if key in below:
                raise ScriptError(f"`{name}` extends this block in turn", span)
            if key not in built:
                built[key] = space(key, below)
            return built[key]

        built: dict[str, Space] = {}
        return [space(key, ()) for key in keys]
