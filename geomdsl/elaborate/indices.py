"""Reads subscripts and superscripts as indices, and fills a tensor's slots with them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from geomdsl.core import build
from geomdsl.core.algebra import Index
from geomdsl.core.expr import Block, Contract, Delta, Expr, Inverse, Pick, Substitute, Sum
from geomdsl.elaborate import values
from geomdsl.elaborate.geometry import Chart
from geomdsl.elaborate.names import Place
from geomdsl.elaborate.values import Value, Written
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical, unadorned

MAX_SLOTS = 16
_MAX_WORD = 80
_MAX_READINGS = 64


class Reading(NamedTuple):
    indices: tuple[Written, ...]
    staggered: bool
    rest: tuple[tree.Script, ...]


def suffix_script(name: tree.Name, offset: int) -> tree.Script:
    """The end of a name, from the `_` at `offset`, as the subscript that it is."""
    source, start, end = name.span
    word = tree.Name(Span(source, start + offset + 1, end))
    return tree.Script("_", False, word, Span(source, start + offset, end))


def _meaning(key: str, place: Place, chart: Chart | None) -> Pick | None:
    """A coordinate's name wins over an inherited letter."""
    if chart and key in chart.names:
        return chart.names[key]
    entry = place.find(key)
    coordinate = entry.pick if entry and entry.kind == "coordinate" else None
    shadowed = key in place.level.own_letters and key not in place.level.own
    if isinstance(coordinate, Block) and not shadowed and not (chart and coordinate in chart.names.values()):
        return coordinate
    return place.letter(key)


def _splits(
    text: str, upper: bool, span: Span, place: Place, chart: Chart | None, room: int
) -> Iterator[tuple[Written, ...]]:
    """Each way to read a word as at most `room` indices. After a `_` they are lower ones."""
    if not text:
        yield ()
    elif text[0] == "_":
        yield from _splits(text[1:], False, span, place, chart, room)
    elif room:
        for length in range(len(text), 0, -1):
            key = canonical(text[:length])
            pick = _meaning(key, place, chart)
            if pick is not None:
                for tail in _splits(text[length:], upper, span, place, chart, room - 1):
                    yield (Written(key, upper, pick, span), *tail)


def _words(script: tree.Script) -> Iterator[Span]:
    """The words of a script, each of which may be several indices."""
    content = script.content
    if isinstance(content, tree.Name) and not script.negative:
        yield content.span
        return
    sums = content.items if isinstance(content, tree.Braces) and not script.negative else ()
    factors = [factor for item in sums for factor in item.factors]
    plain = all(isinstance(f.atom, tree.Name) and not f.scripts and not f.joint for f in factors)
    if not sums or not plain or not all(item.factors for item in sums):
        hints = ["an index is a declared letter or a coordinate's name; give all indices before a power"]
        if script.span.text.strip("^{}() ") == "-1":
            hints = ["the inverse of a matrix is `inverse(…)`"]
        raise ScriptError(f"`{script.span.text}` is not a list of indices", script.span, hints)
    yield from (factor.span for factor in factors)


def _unknown(word: Span, place: Place, chart: Chart | None) -> ScriptError:
    odd = {c for c in unadorned(word.text) if c.isalpha() and _meaning(canonical(c), place, chart) is None}
    name = odd.pop() if len(odd) == 1 and not place.find(canonical(word.text)) else word.text
    entry = place.find(canonical(name))
    if entry and entry.kind == "chart coordinate" and entry.chart:
        owner = entry.chart().name
        return ScriptError(
            f"`{name}` belongs to the chart {owner}", word, [f"write `[{owner}]` before the index"]
        )
    if entry and entry.kind == "coordinate" and chart and isinstance(entry.pick, Block):
        return ScriptError(
            f"`{name}` is not a coordinate of {chart.name}", word, [f"it has {', '.join(chart.names)}"]
        )
    letters = " ".join(place.level.letters)
    hints = [f"the letters are {letters}"] * bool(letters) + [f"declare it with `indices {name} over …`"]
    return ScriptError(f"`{name}` is neither an index letter nor a single coordinate", word, hints)


def read(
    scripts: Sequence[tree.Script], rank: int | None, place: Place, chart: Chart | None, owner: Span
) -> Reading:
    """The indices for `rank` slots (any number if None), and the scripts that are left after them."""
    readings: list[tuple[Written, ...]] = [()]
    used = 0
    for script in scripts:
        if script.mark in ("**", "!") or (
            script.mark == "^" and any(len(reading) == rank for reading in readings)
        ):
            break
        used += 1
        for word in _words(script) if script.mark != "{}" else ():
            text = unadorned(word.text)
            if len(text) > _MAX_WORD:
                raise _unknown(word, place, chart)
            # A word that is one index is never cut into letters, as `lambda` could be.
            room = MAX_SLOTS if _meaning(canonical(text), place, chart) is None else 1
            splits = list(islice(_splits(text, script.mark == "^", word, place, chart, room), _MAX_READINGS))
            if not splits:
                raise _unknown(word, place, chart)
            readings = [head + tail for head in readings for tail in splits]
            if len(readings) >= _MAX_READINGS:
                raise ScriptError("these indices are ambiguous", word, ["separate them with spaces"])
    fitting = [reading for reading in readings if rank in (None, len(reading)) or not used]
    span = owner.to(scripts[used - 1].span) if used else owner
    if not fitting or len(fitting[0]) > MAX_SLOTS:
        wanted = f"at most {MAX_SLOTS}" if rank is None else rank
        message = (
            f"`{owner.text}` takes {wanted} {'index' if rank == 1 else 'indices'}, not {len(readings[0])}"
        )
        raise ScriptError(message, span)
    if len(fitting) > 1:
        spellings = " or ".join(f"`{' '.join(index.name for index in r)}`" for r in fitting[:2])
        raise ScriptError("these indices are ambiguous", span, [f"separate them with spaces: {spellings}"])
    staggered = any(script.mark == "{}" for script in scripts[:used])
    return Reading(fitting[0], staggered, tuple(scripts[used:]))


def effective(index: Written, chart: Chart | None) -> bool:
    """Whether the index counts as upper, once a chart with a lower-index block has swapped it."""
    swapped = {block in chart.swapped for block in index.range} if chart else set()
    if len(swapped) > 1:
        assert chart
        message = f"the index {index.name} spans blocks whose positions differ in the chart {chart.name}"
        raise ScriptError(message, index.span, ["take the blocks one at a time"])
    return index.upper != (True in swapped)


def metric_of(place: Place, chart: Chart | None, span: Span, purpose: str) -> Expr:
    entry = place.metric()
    if entry is None:
        raise ScriptError(f"there is no metric to {purpose}", span, ["declare one, as in `metric g_{ij}`"])
    if entry.busy:
        raise ScriptError(f"the metric cannot {purpose} in its own definition", span)
    return entry.value((), chart).expr


def _is_elsewhere(tensor: Expr) -> bool:
    """Whether it is a tensor at another point, but for factors, further terms and inversion."""
    nodes = {tensor}
    while nodes:
        bindings = (binding for node in nodes if isinstance(node, Substitute) for binding in node.bindings)
        if any(binding.variable.kind == "coordinates" for binding in bindings):
            return True
        outer = (node for node in nodes if isinstance(node, Sum | Contract | Inverse))
        parts = {node: [part for part in node.children if part.shape] for node in outer}
        nodes = {p for node, own in parts.items() if isinstance(node, Sum) or len(own) == 1 for p in own}
    return False


def _moved(value: Value, wanted: Sequence[bool], place: Place, span: Span) -> Expr:
    """The whole tensor with its slots in the wanted positions."""
    geometry, expr = place.geometry, value.expr
    if tuple(wanted) == value.upper:
        return expr
    if value.kind == "metric" and all(wanted):
        return geometry.inverse(expr)
    if value.kind == "inverted block":
        message = f"ambiguous: which metric moves the indices of `{span.text}`?"
        raise ScriptError(message, span, ["write the product with the metric that you mean"])
    if _is_elsewhere(expr):
        message = f"ambiguous: the metric at which point moves the indices of `{span.text}`?"
        raise ScriptError(message, span, ["put the indices before `at`, or write the metric that you mean"])
    metric = metric_of(place, value.chart or place.chart, span, f"move the indices of `{span.text}`")
    if value.kind == "metric":
        if metric is not expr:
            hint = "write the product with the metric that you mean"
            raise ScriptError(
                f"`{span.text}` is ambiguous: either metric could raise its index", span, [hint]
            )
        return Delta(expr.shape[0])
    for slot, up in enumerate(wanted):
        if up != value.upper[slot]:
            if not set(expr.shape[slot]) <= set(metric.shape[0]):
                raise ScriptError(f"the metric does not cover the indices of `{span.text}`", span)
            expr = geometry.move(expr, slot, metric, up)
    return expr


def fill(value: Value, reading: Reading, place: Place, chart: Chart | None, owner: Span) -> Value:
    """Gives a whole value its indices. `chart` is the chart that the text names for it."""
    indices = reading.indices
    upper = [effective(index, chart) for index in indices]
    if not reading.staggered and sum(upper) == sum(value.upper):
        slots = {up: [k for k, own in enumerate(value.upper) if own == up] for up in (False, True)}
        expr = build.transpose(value.expr, [slots[up].pop(0) for up in upper])
    else:
        expr = _moved(value, upper, place, owner)
    if any(index.name in place.wide for index in indices):
        expr = place.geometry.widen(expr)
    for index, range_ in zip(indices, expr.shape, strict=True):
        if not set(index.range) <= set(range_):
            covered = ", ".join(block.name for block in range_) or "nothing"
            message = (
                f"the index {index.name} is out of range: that slot of `{owner.text}` runs over {covered}"
            )
            raise ScriptError(message, index.span)
    result = labelled(expr, indices, place, owner)
    if value.kind != "connection":
        return result
    unaltered = sorted(result.upper) == sorted(value.upper) and not (
        reading.staggered and result.upper != value.upper
    )
    return result._replace(kind="connection" if unaltered else "altered connection")


def labelled(
    tensor: Expr, indices: Sequence[Written], place: Place, span: Span, rest: Value | None = None
) -> Value:
    """Applies `indices` to the first slots of `tensor` and sums pairs. Its other slots are `rest`'s."""
    rest = rest or Value(build.ONE)
    free = [index for index in indices if not isinstance(index.pick, Block)]
    picks = [index for index in indices if isinstance(index.pick, Block)]
    value = Value(
        build.take(tensor, (*(index.pick for index in indices), *tensor.shape[len(indices) :])),
        (*(index.upper for index in free), *rest.upper),
        (*(index.name for index in free), *rest.letters),
        summed=rest.summed,
        picked=bool(picks) or rest.picked,
        doubtful=(*(Index(i.name, i.upper) for i in picks if i.name in place.level.letters), *rest.doubtful),
    )
    return values.product([(value, span)])._replace(component=bool(picks))
