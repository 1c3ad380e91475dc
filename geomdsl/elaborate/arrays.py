"""Components listed in a model: `[…]`, `[[…], …]` and `diag(…)`."""

from __future__ import annotations

from collections.abc import Sequence

from geomdsl.core import build
from geomdsl.core.expr import Assemble, Expr, Pick, Range
from geomdsl.elaborate import values
from geomdsl.elaborate.cursor import Evaluate
from geomdsl.elaborate.names import Place
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree


def _range(count: int, place: Place, span: Span) -> Range:
    """All coordinates, or else the one range of index letters that has `count` of them."""
    blocks = place.geometry.blocks
    ranges = {r for r in (blocks, *place.level.letters.values()) if all(block.single for block in r)}
    fitting = (
        [blocks] if blocks in ranges and len(blocks) == count else [r for r in ranges if len(r) == count]
    )
    if len(fitting) == 1:
        return fitting[0]
    hints = ["round brackets group an expression"] * (count == 1)
    if blocks not in ranges:
        hints.append("in a manifold, define a tensor block by block")
        raise ScriptError("components can be listed only where each coordinate has a name", span, hints)
    raise ScriptError(f"there are {len(blocks)} coordinates, but {count} components here", span, hints)


def _listed(shape: tuple[Range, ...], parts: Sequence[tuple[tuple[Pick, ...], Expr]]) -> Value:
    """Until a declaration says otherwise, a list is a vector and a table has lower indices."""
    kept = tuple((picks, part) for picks, part in parts if not build.is_literal_zero(part))
    return Value(Assemble(shape, kept), (len(shape) == 1,) * len(shape), kind="array")


def array(node: tree.Array, place: Place, evaluate: Evaluate) -> Value:
    range_ = _range(len(node.items), place, node.span)
    rows = [evaluate(item, place.narrow) for item in node.items]
    parts: list[tuple[tuple[Pick, ...], Expr]] = []
    for block, row, item in zip(range_, rows, node.items, strict=True):
        if row.kind != "array":
            values.scalar(row, item.span, "a component")
        if row.expr.shape != rows[0].expr.shape:
            raise ScriptError("this row differs in shape from the first", item.span)
        inner = row.expr.parts if isinstance(row.expr, Assemble) else [(row.expr.shape, row.expr)]
        parts.extend(((block, *picks), part) for picks, part in inner)
    return _listed((range_, *rows[0].expr.shape), parts)


def diagonal(entries: Sequence[Expr], place: Place, span: Span) -> Value:
    range_ = _range(len(entries), place, span)
    return _listed((range_, range_), [((block, block), e) for block, e in zip(range_, entries, strict=True)])
