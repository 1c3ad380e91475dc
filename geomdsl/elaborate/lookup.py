"""Finds the declared name in a word, and says what is wrong when there is none."""

from __future__ import annotations

from collections.abc import Iterable

from geomdsl.elaborate.cursor import Cursor
from geomdsl.elaborate.geometry import Chart
from geomdsl.elaborate.indices import suffix_script
from geomdsl.elaborate.names import Entry, Place
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.complaints import suggest
from geomdsl.syntax.spelling import canonical


def resolve(name: tree.Name, cursor: Cursor, place: Place, functions: Iterable[str]) -> Entry:
    """The longest declared name wins. The rest of the word joins the cursor's scripts as indices."""
    text = name.text
    if entry := place.find(canonical(text)):
        return entry
    cut = len(text)
    while (cut := text.rfind("_", 0, cut)) > 0:
        entry = place.find(canonical(text[:cut]))
        if entry and _has_slots(entry):
            cursor.span = Span(name.span.source, name.span.start, name.span.start + cut)
            cursor.scripts = (suffix_script(name, cut), *cursor.scripts)
            return entry
        if entry:
            hints = suggest(text, (other.name for other in place.visible()))
            raise ScriptError(
                f"`{text}` is not declared, and `{text[:cut]}` takes no indices", name.span, hints
            )
    raise unknown_name(name, place, functions)


def _has_slots(entry: Entry) -> bool:
    if entry.kind in ("builtin", "let") or entry.parameters:
        return True
    return entry.kind not in ("chart", "scalar") and bool(entry.value().upper)


def unknown_name(name: tree.Name, place: Place, functions: Iterable[str] = ()) -> ScriptError:
    text, key = name.text, canonical(name.text)
    stem = key.split("_")[0]
    later = place.level.own.get(key) or place.level.own.get(stem)
    if later and later.span:
        if later.position == place.position:
            return ScriptError(f"`{later.name}` is used in its own declaration", name.span)
        hint = f"move its declaration, on line {later.span.line}, above this one"
        return ScriptError(f"`{later.name}` is used before it is declared", name.span, [hint])
    known = [*(entry.name for entry in place.visible()), *functions]
    hints = suggest(text, known) or suggest(text.split("_")[0], known)
    if len(key) > 1 and all(place.find(character) for character in key):
        hints = [f"for a product, write `{' '.join(key)}`"]
    elif key == "e":
        hints = ["the exponential function is `exp(…)`"]
    elif key in ("E", "ℓ", "ψ"):
        hints = [f"`{key}` comes with a `density`"]
    elif key == "Γ":
        hints = ["write `Gamma(…)` for the function, or extend Riemannian for the connection"]
    return ScriptError(
        f"`{text}` is not declared", name.span, hints or [f"declare it, as in `constant {text}`"]
    )


def entry_named(node: tree.Sum | tree.Name, place: Place) -> Entry | None:
    """The entry of an expression that is one name."""
    atom = node.atom if isinstance(node, tree.Sum) else node
    if not isinstance(atom, tree.Name):
        return None
    entry = place.find(canonical(atom.text))
    if entry is None:
        raise unknown_name(atom, place)
    return entry


def chart_named(node: tree.Sum, place: Place) -> Chart:
    entry = entry_named(node, place)
    if entry is None or entry.kind != "chart" or entry.chart is None:
        hints = ["square brackets after a name hold a chart; round ones multiply"]
        raise ScriptError(f"`{node.span.text}` is not a chart", node.span, hints)
    return entry.chart()
