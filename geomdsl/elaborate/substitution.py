"""`expr at …`: new values for coordinates, points, constants and observations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from geomdsl.core import build
from geomdsl.core.expr import Binding, Block, Expr, Substitute, Take, Variable
from geomdsl.elaborate import values
from geomdsl.elaborate.cursor import Evaluate
from geomdsl.elaborate.names import Place
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical


def substitute(value: Value, chains: Sequence[tree.Chain], place: Place, evaluate: Evaluate) -> Value:
    bindings: dict[tuple[Variable, Block | None], Binding] = {}
    partial: dict[Variable, tree.Chain] = {}
    for chain in chains:
        target, replacement = _sides(chain, place.narrow, evaluate)
        if target.kind == "point" and replacement.shape != target.expr.shape:
            assert isinstance(target.expr, Variable)
            partial[target.expr] = chain
        for binding in _bindings(target.expr, replacement):
            if bindings.setdefault(binding[:2], binding) is not binding:
                raise ScriptError(f"`{chain.sides[0].span.text}` is given a value twice", chain.span)
    for point, chain in partial.items():
        for block in point.shape[0]:
            if (point, block) not in bindings:
                hint = f"add `, {point.name} = {block.name}`"
                raise ScriptError(f"{point.name} is given no value for {block.name}", chain.span, [hint])
    return value.derived(Substitute(value.expr, tuple(bindings.values())))


def _sides(chain: tree.Chain, place: Place, evaluate: Evaluate) -> tuple[Value, Expr]:
    """What is replaced, and by what."""
    left = chain.sides[0]
    target = evaluate(left, place)
    if not chain.relations and target.kind == "point":
        return Value(place.geometry.coordinates, (True,), kind="variable"), target.expr
    if chain.relations != ("=",):
        raise ScriptError("`at` takes a point, or values as in `at μ = 0, σ = 1`", chain.span)
    root = target.expr.operand if isinstance(target.expr, Take) else target.expr
    replaceable = target.kind in ("variable", "point") or _is_indexed_block(left, place)
    if not isinstance(root, Variable) or not replaceable:
        hints = [
            "`at` replaces the first chart's coordinates, points, constants and observations",
            "to vary a function, make it the argument of a `let`",
        ]
        raise ScriptError(f"`{left.span.text}` cannot be given a value", left.span, hints)
    if place.chart and root.shape:
        raise ScriptError(
            f"`{left.span.text}` cannot be given a value in the chart {place.chart.name}", left.span
        )
    right = chain.sides[1]
    new = evaluate(right, place)
    if target.kind == "point" and target.whole and new.kind == "variable" and isinstance(new.expr, Take):
        return target, new.expr if new.upper else _as_vector(new.expr)
    if new.kind == "point" and new.whole and isinstance(target.expr, Take):
        return target, build.take(new.expr, target.expr.picks)
    return target, values.align(new, target, right.span, f"`{left.span.text}`")


def _is_indexed_block(node: tree.Sum, place: Place) -> bool:
    """Whether it is written as `θ^i`."""
    name = node.factors[0].atom if len(node.factors) == 1 else None
    entry = place.find(canonical(name.text)) if isinstance(name, tree.Name) else None
    return entry is not None and entry.kind == "coordinate"


def _as_vector(coordinate: Take) -> Expr:
    block = coordinate.picks[0]
    assert isinstance(block, Block)
    return build.take(coordinate.operand, [(block,)])


def _bindings(target: Expr, replacement: Expr) -> Iterator[Binding]:
    root = target.operand if isinstance(target, Take) else target
    assert isinstance(root, Variable)
    if replacement.shape:
        for block in replacement.shape[0]:
            yield Binding(root, block, build.take(replacement, [build.block_pick(block)]))
    else:
        pick = target.picks[0] if isinstance(target, Take) else None
        assert not isinstance(pick, tuple)
        yield Binding(root, pick, replacement)
