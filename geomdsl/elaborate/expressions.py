"""Sums, products, powers and names: from the flat tree of an expression to its `Value`."""

from __future__ import annotations

from geomdsl.core import build
from geomdsl.core.expr import Expectation, Expr, LogMass, Pi
from geomdsl.elaborate import indices, values
from geomdsl.elaborate.arrays import array
from geomdsl.elaborate.calls import FUNCTION_NAMES, call, is_function
from geomdsl.elaborate.cursor import Cursor, Factors, only, sides
from geomdsl.elaborate.geometry import Chart
from geomdsl.elaborate.lookup import chart_named, resolve
from geomdsl.elaborate.names import Entry, Place
from geomdsl.elaborate.operators import derivative, kronecker
from geomdsl.elaborate.substitution import substitute
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import canonical

_MOST_HINTS = 4


def evaluate(node: tree.Sum, place: Place) -> Value:
    terms = [(_term(term, place), term.span) for term in node.terms]
    return terms[0][0] if len(terms) == 1 else values.total(terms)


def _term(node: tree.Product, place: Place) -> Value:
    factors = node.factors
    parts: list[tuple[Value, Span]] = []
    previous = start = 0
    while start < len(factors):
        first = factors[start]
        if start and not first.joint:
            _check_juxtaposition(factors, start, previous, node)
        dividing = first.joint == "/"
        value, end = operand(factors, start, place.narrow if dividing else place)
        span = first.span.to(factors[end - 1].span)
        if dividing:
            value = Value(build.power(values.scalar(value, span, "a denominator"), build.MINUS_ONE))
        parts.append((value.derived(build.negate(value.expr)) if first.negative else value, span))
        previous, start = start, end
    if node.negative:
        parts.insert(0, (Value(build.MINUS_ONE), node.span))
    result = parts[0][0] if len(parts) == 1 else values.product(parts)
    if result.doubtful:
        values.check_picks(result, node.span)
    return result


def _check_juxtaposition(factors: Factors, start: int, previous: int, node: tree.Product) -> None:
    """Refuses `a/b c` and `1 000`. The operand before `factors[start]` begins at `previous`."""
    before, here = factors[previous], factors[start]
    if before.joint == "/":
        numerator = factors[previous - 1]
        spaced = before.span.end < here.span.start
        if not (numerator.is_numeral and numerator.joint != "/" and before.is_numeral and spaced):
            source, text = node.span.source, node.span.source.text
            stop = next((k for k in range(start + 1, len(factors)) if factors[k].joint), len(factors))
            end = factors[stop - 1].span.end
            head = text[node.span.start : before.span.start]
            under, tail = text[before.span.start : factors[start - 1].span.end], text[here.span.start : end]
            hint = f"write `{head}({under} {tail})` or `{head}{under} * {tail}`"
            span = Span(source, before.span.start, end)
            raise ScriptError(f"ambiguous: is `{tail}` in the denominator or not?", span, [hint])
    if factors[start - 1].is_numeral and here.is_numeral:
        hint = "write `*` to multiply them, or one number with no space"
        raise ScriptError(
            "ambiguous: two numbers side by side", factors[start - 1].span.to(here.span), [hint]
        )


def operand(factors: Factors, start: int, place: Place) -> tuple[Value, int]:
    """The factor at `start` with its tag, arguments, indices and power, and the position after them."""
    cursor = Cursor(factors, start)
    atom = factors[start].atom
    chart = None
    if isinstance(atom, tree.Name):
        value, chart = _named(atom, cursor, place)
    else:
        value = _bracketed(atom, place.narrow if cursor.scripts else place)
    if value.whole and cursor.scripts:
        _check_positions(value, chart or place.chart, atom, place, cursor.span)
        reading = indices.read(cursor.scripts, len(value.upper), place, chart, cursor.span)
        if reading.indices:
            value, cursor.scripts = indices.fill(value, reading, place, chart, cursor.span), reading.rest
            _check_not_applied(cursor, place, always=False)
    return _powered(value, cursor, place), cursor.end


def _check_positions(value: Value, chart: Chart | None, atom: tree.Atom, place: Place, span: Span) -> None:
    """Refuses `(g[Dual])^{ij}`: only a name with its tag swaps the positions of indices."""
    entry = place.find(canonical(atom.text)) if isinstance(atom, tree.Name) else None
    is_named = entry is not None and entry.kind in ("argument", "let")
    if value.chart and value.chart.swapped and value.chart is not chart and not is_named:
        message = f"ambiguous: does the chart {value.chart.name} swap the indices of `{span.text}`?"
        hints = ["put the indices inside the brackets to swap them", "name it with `let` to keep them"]
        raise ScriptError(message, span, hints)


def _powered(value: Value, cursor: Cursor, place: Place) -> Value:
    powered = False
    for script in cursor.scripts:
        base = Span(script.span.source, cursor.span.start, script.span.start)
        if script.mark in ("_", "{}"):
            raise ScriptError(f"`{base.text}` takes no further indices", script.span)
        if powered:
            hint = "write `(a^b)^c` or `a^(b^c)`, with brackets"
            raise ScriptError("ambiguous: two powers in a row", base.to(script.span), [hint])
        powered = True
        if script.content is None:
            value = Value(build.call("factorial", values.scalar(value, base, "the operand of `!`")))
        else:
            expr = values.scalar(value, base, "the base of a power")
            value = Value(build.power(expr, _exponent(script, cursor, place.narrow)))
    return value


def _exponent(script: tree.Script, cursor: Cursor, place: Place) -> Expr:
    """A call takes its brackets with it, as in `f^dim(x)`."""
    assert script.content
    content = script.content
    factors = [tree.Factor("", False, content, (), content.span)]
    if isinstance(content, tree.Name):
        entry = place.find(canonical(content.text))
        if entry is None and place.letter(canonical(content.text)) is not None:
            message = f"`{cursor.span.text}` has no slot left for the index {content.text}"
            raise ScriptError(message, cursor.span.to(script.span))
        is_call = entry.parameters if entry else is_function(content.text)
        if is_call and script is cursor.scripts[-1] and cursor.end < len(cursor.factors):
            factors.append(cursor.factors[cursor.end])
            cursor.end += 1
            if factors[-1].scripts:
                hint = f"put brackets around the exponent, as in `^({content.text}(…))`"
                raise ScriptError("ambiguous: where does the exponent end?", factors[-1].span, [hint])
    value, _ = operand(factors, 0, place)
    exponent = values.scalar(value, content.span, "an exponent")
    return build.negate(exponent) if script.negative else exponent


def _bracketed(atom: tree.Atom, place: Place) -> Value:
    if isinstance(atom, tree.Numeral):
        text = atom.span.text
        digits, letter, exponent = text.partition("E" if "E" in text else "e")
        if exponent[:1] in ("+", "-") and (entry := place.find(letter)) and entry.kind != "builtin":
            hint = f"write `{digits} * 10^({exponent})` or `{digits} {letter} {exponent[0]} {exponent[1:]}`"
            raise ScriptError(f"`{text}` is ambiguous, for {letter} is declared", atom.span, [hint])
        return Value(build.number(atom.value))
    if isinstance(atom, tree.Array):
        return array(atom, place, evaluate)
    if isinstance(atom, tree.Braces):
        return evaluate(only(atom.items, atom.span), place)
    if isinstance(atom, tree.Frac):
        top = evaluate(atom.numerator, place)
        bottom = values.scalar(
            evaluate(atom.denominator, place.narrow), atom.denominator.span, "a denominator"
        )
        return top.derived(build.divide(top.expr, bottom))
    assert isinstance(atom, tree.Group)
    value = evaluate(only(sides(atom.items), atom.span), place)
    return substitute(value, atom.at, place, evaluate) if atom.at else value


def _named(name: tree.Name, cursor: Cursor, place: Place) -> tuple[Value, Chart | None]:
    """The value of a name with its tag and arguments, and the chart that the tag names."""
    entry = place.find(canonical(name.text))
    if is_function(name.text) and not (entry and (entry.parameters or not cursor.touches(tree.Group))):
        return call(name, cursor, place, evaluate), None
    entry = resolve(name, cursor, place, FUNCTION_NAMES)
    if entry.kind == "builtin":
        return _builtin(entry, cursor, place), None
    if entry.kind == "chart":
        raise ScriptError(f"`{entry.name}` is a chart, not a value", name.span, [f"write `g[{entry.name}]`"])
    chart = None
    if cursor.touches(tree.Array):
        chart = chart_named(only(cursor.take(tree.Array).items, cursor.span), place)
    if not entry.parameters:
        _check_not_applied(cursor, place, always=entry.arbitrary and entry.kind != "constant")
    arguments = _arguments(entry, cursor, place.narrow) if entry.parameters else ()
    return _instance(entry, arguments, chart, place, cursor.span), chart


def _instance(
    entry: Entry, arguments: tuple[Value, ...], tag: Chart | None, place: Place, span: Span
) -> Value:
    chart = tag or place.chart
    if entry.kind in ("coordinate", "chart coordinate", "point", "random", "argument"):
        value = entry.value()
        if value.upper and (tag or (chart and entry.kind != "argument")):
            hint = "a chart's coordinates have names of their own, and an argument is taken as given"
            raise ScriptError(f"`{entry.name}` cannot be read in another chart", span, [hint])
        return value
    try:
        return entry.value(arguments, chart)
    except ScriptError as error:
        inside = error.span
        if inside is None:  # about a name that no statement declares, such as ψ
            raise type(error)(error.message, span, error.hints) from None
        if not (arguments or chart or inside.source != span.source):
            raise
        where = f"this is inside the definition of `{entry.name}`, at {inside!r}"
        raise type(error)(error.message, span, [*error.hints[:_MOST_HINTS], where]) from None


def _arguments(entry: Entry, cursor: Cursor, place: Place) -> tuple[Value, ...]:
    nodes = cursor.arguments() if cursor.follows(tree.Group) else []
    if len(nodes) != entry.parameters:
        count = f"{entry.parameters} argument{'s' * (entry.parameters > 1)}"
        raise ScriptError(f"`{entry.name}` takes {count}, not {len(nodes)}", cursor.span)
    arguments = []
    for node in nodes:
        value = evaluate(node, place)
        if value.expr is Pi() and isinstance(node.atom, tree.Name):
            hints = ["for a prior, declare `scalar π > 0` first", "for the number, write `(π)`"]
            raise ScriptError("`π` is the constant 3.14… here", node.span, hints)
        if value.letters:
            hint = "pass a tensor whole, without indices"
            raise ScriptError(f"this argument has the free index {value.letters[0]}", node.span, [hint])
        arguments.append(Value(value.expr, value.upper, kind=value.kind, chart=value.chart))
    return tuple(arguments)


def _check_not_applied(cursor: Cursor, place: Place, always: bool) -> None:
    """Refuses `u(θ)`, which could be the value of u at θ or a product."""
    group = cursor.touches(tree.Group)
    if not group:
        return
    name = cursor.span.text
    if name in ("gamma", "Γ"):
        hints = ["write `Gamma(…)` for the function", f"write `{name} * (…)` for a product"]
        raise ScriptError(f"`{name}(` is ambiguous", cursor.span, hints)
    owner = place.find(canonical(name))
    if owner and owner.kind in ("coordinate", "constant", "observation", "random") and len(group.items) == 1:
        return
    atoms = [chain.sides[0].atom for chain in group.items]
    entries = [place.find(canonical(atom.text)) if isinstance(atom, tree.Name) else None for atom in atoms]
    variables = ("coordinate", "chart coordinate", "observation", "point")
    if always or len(atoms) != 1 or all(entry and entry.kind in variables for entry in entries):
        hints = [
            f"write `{name}` alone for its value, and `({name} at …)` for its value elsewhere",
            f"write `{name} * (…)` for a product",
            *["write `Beta(…)` for the function"] * (canonical(name) == "β"),
        ]
        raise ScriptError(
            f"`{name}(` is ambiguous: `{name}` takes no arguments", cursor.span.to(group.span), hints
        )


def _builtin(entry: Entry, cursor: Cursor, place: Place) -> Value:
    if entry.name in "∂∇":
        return derivative(entry.name, cursor, place, evaluate, operand)
    if entry.name == "δ":
        return kronecker(cursor, place)
    if entry.name == "∞":
        raise ScriptError("∞ can only be an end of a support or of a range", cursor.span)
    if not cursor.follows(tree.Array):
        raise ScriptError("an expectation takes square brackets", cursor.span, ["write `E[…]`"])
    inner = evaluate(only(cursor.take(tree.Array).items, cursor.span), place)
    mass = entry.value().expr
    assert isinstance(mass, LogMass)
    return inner.derived(Expectation(inner.expr, mass.density))
