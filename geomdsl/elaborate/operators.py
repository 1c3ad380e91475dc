"""∂, ∇, `lie` and δ in index notation."""

from __future__ import annotations

from collections.abc import Callable

from geomdsl.core import build
from geomdsl.core.expr import Block, Delta, Derivative, Expr, Variable
from geomdsl.elaborate import indices, values
from geomdsl.elaborate.cursor import Cursor, Evaluate, Factors, only
from geomdsl.elaborate.geometry import Chart, apply
from geomdsl.elaborate.lookup import entry_named
from geomdsl.elaborate.names import Place
from geomdsl.elaborate.values import Value, Written
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical

Operand = Callable[[Factors, int, Place], tuple[Value, int]]


def derivative(symbol: str, cursor: Cursor, place: Place, evaluate: Evaluate, operand: Operand) -> Value:
    """Applies ∂ or ∇ to the next factor with its power, and moves the cursor past that."""
    tag = only(cursor.take(tree.Array).items, cursor.span) if cursor.touches(tree.Array) else None
    scripts, start = cursor.scripts, cursor.end
    span = cursor.span.to(scripts[-1].span) if scripts else cursor.span
    if not scripts:
        raise ScriptError(f"`{symbol}` needs an index", span, [f"write `{symbol}_i f`"])
    if start == len(cursor.factors) or cursor.factors[start].joint:
        raise ScriptError(f"`{span.text}` has nothing to act on", span, [f"write `{span.text} (…)`"])
    if cursor.factors[start].is_numeral and start + 1 < len(cursor.factors):
        message = (
            f"ambiguous: does `{span.text}` act on more than the number {cursor.factors[start].span.text}?"
        )
        raise ScriptError(message, span, [f"write `{span.text} (…)`, with brackets"])
    if any(
        s.mark in ("**", "!") or isinstance(s.content, tree.Numeral) and s is not scripts[0] for s in scripts
    ):
        raise ScriptError(
            "a derivative takes no power", span, [f"repeat it, as in `{symbol}_i {symbol}_j f`"]
        )

    def inner(at: Place) -> Value:
        value, cursor.end = operand(cursor.factors, start, at)
        return values.indexed(value, cursor.factors[start].span.to(cursor.factors[cursor.end - 1].span))

    if symbol == "∂":
        result = _partial(tag, scripts, inner(place), place, cursor.span)
    else:
        connection = _connection(tag, place, evaluate, span)
        result = _covariant(
            connection, indices.read(scripts, 1, place, None, cursor.span), inner, place, span
        )
    cursor.scripts = ()
    return result


def _partial(
    tag: tree.Sum | None, scripts: tuple[tree.Script, ...], value: Value, place: Place, span: Span
) -> Value:
    chart: Chart | None = None
    point: Variable | None = None
    key = canonical(scripts[0].span.text.strip("_{} "))
    if tag is not None:
        entry = entry_named(tag, place)
        if entry and entry.kind == "chart" and entry.chart:
            chart = entry.chart()
        elif (
            entry
            and entry.kind in ("point", "argument")
            and entry.value().kind == "point"
            and not place.chart
        ):
            expr = entry.value().expr
            assert isinstance(expr, Variable)
            point = expr
        else:
            raise ScriptError(f"`{tag.span.text}` is neither a chart nor a point", tag.span)
    elif len(scripts) == 1 and place.letter(key) is None and (variable := scalar_variable(key, place)):
        return value.derived(Derivative(value.expr, variable, None))
    reading = indices.read(scripts, None, place, chart, span)
    for index in reversed(reading.indices):
        raised = indices.effective(index, chart)
        if raised and point:
            raise ScriptError("a derivative at a point takes a lower index", index.span)
        range_ = place.geometry.blocks if raised else index.range
        if point:
            slope: Expr = Derivative(value.expr, point, range_)
        else:
            slope = place.geometry.partial(value.expr, range_, chart or place.chart)
        if raised:
            slope = _raised(slope, index, place, chart or place.chart, span)
        value = indices.labelled(slope, [index], place, span, value)._replace(component=False)
    return value


def scalar_variable(key: str, place: Place) -> Variable | None:
    """The observation or constant of that name, by which ∂ can differentiate."""
    entry = place.find(key)
    if (
        entry is None
        or entry.parameters
        or entry.kind not in ("observation", "constant", "random", "argument")
    ):
        return None
    expr = entry.value().expr
    return expr if isinstance(expr, Variable) and not expr.shape else None


def _raised(slope: Expr, index: Written, place: Place, chart: Chart | None, span: Span) -> Expr:
    """Raises a derivative's slot, which is the first."""
    metric = indices.metric_of(place, chart, span, "raise the index of a derivative")
    if not set(index.range) <= set(metric.shape[0]):
        raise ScriptError(f"the metric does not cover the index {index.name}", index.span)
    return apply(place.geometry.inverse(metric), build.take(slope, (metric.shape[0], *slope.shape[1:])), 0)


def whole_metric(place: Place, metric: Expr, span: Span) -> Expr:
    if metric.shape[0] != place.geometry.blocks:
        raise ScriptError("Levi-Civita's connection needs a metric over all coordinates", span)
    return metric


def _check_chart(value: Value, place: Place, span: Span) -> None:
    """∇ and `lie` differentiate by the coordinates of the place where they stand."""
    if value.chart and value.chart is not place.chart:
        name = value.chart.name
        hint = f"define the whole expression with `let`, and read that in the chart: `name[{name}]`"
        raise ScriptError(f"`{span.text}` is in the chart {name}, but this derivative is not", span, [hint])


def _connection(tag: tree.Sum | None, place: Place, evaluate: Evaluate, span: Span) -> Expr:
    if tag is None:
        metric = indices.metric_of(place, place.chart, span, "define `∇`")
        return place.geometry.levi_civita(whole_metric(place, metric, span), place.chart)
    value = evaluate(tag, place.narrow)
    declared = isinstance(tag.atom, tree.Name) and value.kind != "connection"
    if declared or not value.whole or value.upper != (False, False, True):
        raise ScriptError(f"`{tag.span.text}` is not a connection", tag.span, ["name it without indices"])
    _check_chart(value, place, tag.span)
    return place.geometry.widen(value.expr)


def _widened(value: Value, inner: Callable[[Place], Value], place: Place) -> Expr:
    """The operand `value` again, with each free index over all coordinates."""
    if value.letters and any(range_ != place.geometry.blocks for range_ in value.expr.shape):
        value = inner(place._replace(wide=place.wide | set(value.letters)))
    return place.geometry.widen(value.expr)


def _covariant(
    connection: Expr, reading: indices.Reading, inner: Callable[[Place], Value], place: Place, span: Span
) -> Value:
    if reading.rest:
        raise ScriptError("`∇` takes one index", span)
    index, geometry = reading.indices[0], place.geometry
    value = inner(place)
    if value.picked:
        hints = [
            "for a component of the derivative, define it with letters first: `let S_{ij} := ∇_i (…)`",
            "for the derivative of a component, write `∂`",
        ]
        raise ScriptError("ambiguous: the operand of `∇` picks components by name", span, hints)
    slope = geometry.covariant(_widened(value, inner, place), value.upper, connection, place.chart)
    slope = build.take(slope, (geometry.blocks, *value.expr.shape))
    if index.upper:
        slope = _raised(slope, index, place, place.chart, span)
    return indices.labelled(slope, [index], place, span, value)


def lie(nodes: list[tree.Sum], place: Place, evaluate: Evaluate) -> Value:
    field = evaluate(nodes[0], place.narrow)
    if not field.whole or field.upper != (True,):
        hint = "pass the vector whole, as in `lie(X, …)`"
        raise ScriptError(f"`{nodes[0].span.text}` is not a vector field", nodes[0].span, [hint])
    value = evaluate(nodes[1], place)
    _check_chart(field, place, nodes[0].span)
    _check_chart(value, place, nodes[1].span)
    if (value.component and not _is_coordinate(value.expr, place)) or value.kind == "altered connection":
        hints = [
            "to differentiate the whole object first, put the indices after the bracket: `lie(X, g)_{…}`",
            "to differentiate what is written here, give it a name of its own with `let`",
        ]
        message = f"ambiguous: are the indices of `{nodes[1].span.text}` applied before `lie` or after?"
        raise ScriptError(message, nodes[1].span, hints)
    tensor = _widened(value, lambda at: evaluate(nodes[1], at), place)
    result = place.geometry.lie(field.expr, tensor, value.upper, value.kind, place.chart)
    return value.derived(build.take(result, value.expr.shape))


def _is_coordinate(expr: Expr, place: Place) -> bool:
    """Whether it is one coordinate of some chart, and so a function and no component of a tensor."""
    entries = (*place.level.inherited.values(), *place.level.own.values())
    wholes = [entry.value().expr for entry in entries if entry.kind == "chart coordinate"]
    return any(
        build.take(whole, [block]) is expr for whole in wholes if whole.shape for block in whole.shape[0]
    )


def kronecker(cursor: Cursor, place: Place) -> Value:
    """δ^i_j. With both indices level it is the unit matrix, where no metric could have moved one."""
    reading = indices.read(cursor.scripts, 2, place, None, cursor.span)
    blocks, cursor.scripts = place.geometry.blocks, reading.rest
    if not reading.indices:
        return Value(Delta(blocks), (True, False), chart=place.chart)
    first, second = reading.indices
    metric = place.metric()
    if first.upper == second.upper and ((metric and not metric.busy) or not all(b.single for b in blocks)):
        hints = ["write the metric for δ with a moved index, or `diag(1, …)` for a model's unit matrix"]
        raise ScriptError("ambiguous: δ takes one upper and one lower index", cursor.span, hints)
    same = first.pick == second.pick and not isinstance(first.pick, Block)
    return indices.labelled(Delta(first.range if same else blocks), reading.indices, place, cursor.span)
