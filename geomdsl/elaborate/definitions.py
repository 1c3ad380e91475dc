"""Defined objects: `let`s, tensors, metrics and connections, whole or block by block."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations, product

from geomdsl.core import build
from geomdsl.core.expr import Assemble, Block, Expr, Pick, Range, Symmetry, range_of
from geomdsl.elaborate import fields, indices, values
from geomdsl.elaborate.expressions import evaluate
from geomdsl.elaborate.geometry import Chart
from geomdsl.elaborate.heads import Head
from geomdsl.elaborate.names import Compute, Entry, Place, fixed
from geomdsl.elaborate.values import Value, Written
from geomdsl.errors import ScriptError
from geomdsl.syntax.spelling import canonical

Part = tuple[tuple[Pick, ...], Expr]


def entry_for(kind: str, heads: Sequence[Head], place: Place) -> Entry:
    """The entry of one name, which several heads may define block by block."""
    head = heads[0]
    entry = Entry(head.name.text, kind, head.name.span, place.position)
    if head.item.value is None:
        entry.arbitrary = True
        entry.compute = by_law(entry, place, lambda _arguments, _chart: fields.arbitrary(kind, head, place))
        return entry
    parameters = [canonical(name.text) for name in head.arguments or ()]
    if len(set(parameters)) != len(parameters) or head.arguments == ():
        raise ScriptError("the arguments of a definition are distinct names", head.span)
    if any([canonical(name.text) for name in other.arguments or ()] != parameters for other in heads):
        raise ScriptError(f"each block of `{entry.name}` takes the same arguments", heads[-1].span)
    entry.parameters = len(parameters)

    def afresh(arguments: tuple[Value, ...], chart: Chart | None) -> Value:
        local = {key: fixed(key, "argument", value) for key, value in zip(parameters, arguments, strict=True)}
        inner = place._replace(local={**place.local, **local}, chart=chart)
        value = _defined(kind, heads, inner)
        return value._replace(chart=value.chart or chart) if value.upper else value

    entry.compute = afresh if kind == "let" else by_law(entry, place, afresh)
    return entry


def by_law(entry: Entry, place: Place, afresh: Compute) -> Compute:
    """In another chart an object transforms, unless its arguments are in that chart already."""

    def compute(arguments: tuple[Value, ...], chart: Chart | None) -> Value:
        charts = {argument.chart for argument in arguments if argument.upper}
        if charts - {None} and charts != {chart}:
            hint = f"give `{entry.name}` and each of its arguments the same chart"
            raise ScriptError(f"the arguments of `{entry.name}` are in another chart", entry.span, [hint])
        if chart is None or charts == {chart}:
            return afresh(arguments, chart)
        value = entry.value(arguments)
        if not value.upper:
            return value
        return value._replace(
            expr=place.geometry.transform(value.expr, value.upper, value.kind, chart), chart=chart
        )

    return compute


def _defined(kind: str, heads: Sequence[Head], place: Place) -> Value:
    slots = [fields.written_slots(kind, head, place) for head in heads]
    if len(heads) == 1 and not slots[0]:
        value = _whole(kind, heads[0], place)
        expr, upper = value.expr, value.upper
        if kind == "let":  # another name for the value, in whatever chart that is
            fields.symmetry_of(kind, heads[0], expr.shape, upper)
            kept = value.kind if value.kind in ("metric", "connection", "point") else "tensor"
            return Value(expr, upper, kind=kept, chart=value.chart)
    else:
        upper = tuple(index.upper for index in slots[0])
        for head, written in zip(heads, slots, strict=True):
            if tuple(index.upper for index in written) != upper or not written:
                raise ScriptError(
                    f"each block of `{head.name.text}` has its indices in the same positions", head.span
                )
        parts = [_part(head, written, place) for head, written in zip(heads, slots, strict=True)]
        expr = _assembled(kind, heads, parts, upper, place)
    if kind == "connection":
        if upper == (False,) * 3:
            metric = indices.metric_of(place, place.chart, heads[0].span, "raise the last index")
            expr, upper = place.geometry.move(expr, 2, metric, up=True), (False, False, True)
        if expr.shape != (place.geometry.blocks,) * 3:
            raise ScriptError("a connection's indices run over all coordinates", heads[0].span)
    fields.symmetry_of(kind, heads[0], expr.shape, upper)
    if kind == "constant" and (
        fields.coordinates_in(expr) or any(v.kind != "constant" for v in expr.variables)
    ):
        raise ScriptError(f"`{heads[0].name.text}` is not constant", heads[0].span, ["define it with `let`"])
    return Value(expr, upper, kind=kind if kind in ("metric", "connection") else "tensor")


def _whole(kind: str, head: Head, place: Place) -> Value:
    """A definition whose head has no indices."""
    node = head.item.value
    assert node
    value = evaluate(node, place)
    upper = fields.POSITIONS[kind][0] if kind in fields.POSITIONS else value.upper
    if value.expr is build.ZERO or value.kind == "array" and len(value.upper) == len(upper):
        shape = value.expr.shape or (place.geometry.blocks,) * len(upper)
        return Value(value.expr if value.upper else build.zero(shape), upper)
    if value.letters and kind not in ("vector", "metric"):
        hint = "write the same indices on the left"
        raise ScriptError(
            f"`{head.name.text}` has no indices, but its value has {', '.join(value.letters)}",
            node.span,
            [hint],
        )
    if value.upper != upper and not (kind == "connection" and value.upper == (False,) * 3):
        raise ScriptError(
            f"a {kind} has {fields.POSITIONS[kind][1]}, which `{node.span.text}` has not", node.span
        )
    return value


def _part(head: Head, slots: Sequence[Written], place: Place) -> Part:
    node = head.item.value
    if node is None:
        raise ScriptError(
            f"this block of `{head.name.text}` has no value", head.span, ["write `:=` and its value"]
        )
    free = [index for index in slots if not isinstance(index.pick, Block)]
    value = evaluate(node, place)
    if value.kind == "array" and len(value.upper) == len(free):  # nested in the order written
        written = sorted(free, key=lambda index: index.span.start)
        if value.expr.shape == tuple(index.range for index in written):
            value = Value(value.expr, tuple(i.upper for i in written), tuple(i.name for i in written))
    letters = () if value.whole else tuple(index.name for index in free)
    like = Value(build.zero(tuple(i.range for i in free)), tuple(i.upper for i in free), letters)
    return tuple(index.pick for index in slots), values.align(value, like, node.span, "the left side")


def _cells(picks: Sequence[Pick]) -> list[tuple[Block, ...]]:
    return list(product(*map(range_of, picks)))


def _assembled(
    kind: str, heads: Sequence[Head], parts: list[Part], upper: tuple[bool, ...], place: Place
) -> Expr:
    if len(parts) == 1 and parts[0][0] == parts[0][1].shape:
        return parts[0][1]
    name, blocks = heads[0].name.text, place.geometry.blocks
    covered: set[tuple[Block, ...]] = set()
    for head, (picks, _) in zip(heads, parts, strict=True):
        if covered.intersection(_cells(picks)):
            raise ScriptError(f"this block of `{name}` overlaps an earlier one", head.span)
        covered.update(_cells(picks))
    used = [{cell[slot] for cell in covered} for slot in range(len(upper))]
    marked = next((head for head in heads if head.item.symmetry), heads[0])
    if kind == "metric" or marked.item.symmetry:
        used = [set().union(*(u for u, up in zip(used, upper, strict=True) if up == own)) for own in upper]
    shape: tuple[Range, ...] = tuple(tuple(block for block in blocks if block in slot) for slot in used)
    if symmetry := fields.symmetry_of(kind, marked, shape, upper):
        parts = _mirrored(parts, symmetry, covered)
    for cell in _cells(shape):
        if cell not in covered:
            missing = ", ".join(block.name for block in cell)
            raise ScriptError(
                f"`{name}` has no value for the block ({missing})", heads[0].span, ["add it, even if it is 0"]
            )
    return Assemble(shape, tuple(part for part in parts if not build.is_literal_zero(part[1])))


def _mirrored(parts: list[Part], symmetry: Symmetry, covered: set[tuple[Block, ...]]) -> list[Part]:
    """Adds the blocks that follow from those given, and marks them in `covered`."""
    result = list(parts)
    for picks, expr in parts:
        for image in permutations(symmetry.slots):
            order = [dict(zip(symmetry.slots, image, strict=True)).get(k, k) for k in range(len(picks))]
            moved = tuple(picks[k] for k in order)
            if not covered.intersection(_cells(moved)):
                covered.update(_cells(moved))
                kept = [k for k, pick in enumerate(picks) if not isinstance(pick, Block)]
                swaps = sum(a > b for n, a in enumerate(image) for b in image[n + 1 :])
                mirror = build.transpose(expr, [kept.index(k) for k in order if k in kept])
                if not build.is_literal_zero(expr):
                    result.append((moved, build.multiply(build.number(symmetry.sign**swaps), mirror)))
    return result
