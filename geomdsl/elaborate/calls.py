"""The built-in functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from geomdsl.core import build
from geomdsl.core.expr import Coefficient, Delta, Determinant, Expr, Field, Mean, Number, Variable, Variation
from geomdsl.core.functions import FUNCTIONS
from geomdsl.elaborate import values
from geomdsl.elaborate.arrays import diagonal
from geomdsl.elaborate.cursor import Cursor, Evaluate, only
from geomdsl.elaborate.lookup import chart_named
from geomdsl.elaborate.names import Place
from geomdsl.elaborate.operators import lie, whole_metric
from geomdsl.elaborate.values import Value
from geomdsl.errors import ScriptError, Span
from geomdsl.syntax import tree
from geomdsl.syntax.spelling import unadorned

MAX_ORDER = 100

_ALIASES = {
    "ln": "log",
    "loggamma": "lgamma",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"ar{name}": f"a{name}" for name in ("sinh", "cosh", "tanh")},
}


class Site(NamedTuple):
    """One call. `indexed` says that indices follow its closing bracket."""

    name: str
    nodes: list[tree.Sum]
    place: Place
    evaluate: Evaluate
    span: Span
    indexed: bool

    def value(self, k: int) -> Value:
        return self.evaluate(self.nodes[k], self.place)

    def own(self, k: int) -> Value:
        """An argument whose indices do not leave the call."""
        return self.evaluate(self.nodes[k], self.place.narrow)

    def scalars(self) -> list[Expr]:
        role = f"the argument of `{self.name}`"
        return [values.scalar(self.own(k), node.span, role) for k, node in enumerate(self.nodes)]

    def refuse(self, k: int, what: str, *hints: str) -> ScriptError:
        node = self.nodes[k]
        return ScriptError(f"`{self.name}` needs {what} here, not `{node.span.text}`", node.span, hints)

    def first_chart_only(self) -> None:
        if self.place.chart:
            raise ScriptError(f"`{self.name}` cannot be read in the chart {self.place.chart.name}", self.span)


def _function(site: Site) -> Value:
    arguments = site.scalars()
    if site.name == "polygamma":
        _order(site, 0)
    return Value(build.call(site.name, *arguments))


def _sqrt(site: Site) -> Value:
    return Value(build.power(site.scalars()[0], build.HALF))


def _matrix(site: Site) -> Value:
    value = site.own(0)
    if len(value.upper) != 2 or value.expr.shape[0] != value.expr.shape[1]:
        raise site.refuse(0, "two slots with one range")
    return value


def _det(site: Site) -> Value:
    return Value(Determinant(_matrix(site).expr))


def _inverse(site: Site) -> Value:
    """Its indices are those of the operand, in the positions that contract with them."""
    value = _matrix(site)
    expr = site.place.geometry.inverse(value.expr)
    letters = () if site.indexed else value.letters
    if site.place.wide.intersection(letters):
        blocks = site.place.geometry.blocks
        picks = [blocks if letter in site.place.wide else expr.shape[0] for letter in letters]
        expr = build.take(site.place.geometry.widen(expr), picks)
    kind = "inverted block" if value.letters and site.indexed else "tensor"
    return Value(expr, (not value.upper[1], not value.upper[0]), letters, kind, value.chart)


def _dim(site: Site) -> Value:
    counts: list[Expr] = []
    for k in range(len(site.nodes)):
        value = site.evaluate(site.nodes[k], site.place.narrow._replace(chart=None))
        if value.letters or len(value.upper) > 1 or not (value.upper or value.kind == "variable"):
            raise site.refuse(k, "the name of some coordinates")
        for block in value.expr.shape[0] if value.upper else [None]:
            single = block is None or block.single
            counts.append(build.ONE if single or not block else build.contract([(Delta((block,)), "ii")], ""))
    return Value(build.add(build.ZERO, *counts))


def _jacobian(site: Site) -> Value:
    site.first_chart_only()
    return Value(Determinant(site.place.geometry.jacobian(chart_named(site.nodes[0], site.place))))


def _levi_civita(site: Site) -> Value:
    value = site.own(0)
    if value.kind != "metric" or not value.whole:
        raise site.refuse(0, "a metric, without indices")
    metric, chart = whole_metric(site.place, value.expr, site.span), value.chart or site.place.chart
    return Value(
        site.place.geometry.levi_civita(metric, chart), (False, False, True), kind="connection", chart=chart
    )


def _mean(site: Site) -> Value:
    def randoms(expr: Expr) -> list[Variable]:
        return sorted((v for v in expr.variables if v.kind == "random"), key=lambda v: v.name)

    value = site.value(0)
    over = randoms(value.expr) if len(site.nodes) == 1 else []
    for k in range(1, len(site.nodes)):
        found = randoms(site.own(k).expr) if isinstance(site.nodes[k].atom, tree.Name) else []
        if len(found) != 1:
            raise site.refuse(k, "the name of a random variable", "the mean over the observations is `E[…]`")
        over.extend(found)
    if len(site.nodes) == 1 and not over and any(v.kind == "observation" for v in value.expr.variables):
        raise site.refuse(0, "a random variable", "the mean over the observations is `E[…]`")
    return value.derived(Mean(value.expr, tuple(dict.fromkeys(over))) if over else value.expr)


def _order(site: Site, k: int) -> int:
    order = site.own(k).expr
    if not isinstance(order, Number) or order.value.denominator != 1 or not 0 <= order.value <= MAX_ORDER:
        raise site.refuse(k, f"a whole number from 0 to {MAX_ORDER}")
    return int(order.value)


def _coefficient(site: Site) -> Value:
    value, variable = site.value(0), site.own(1).expr
    if not isinstance(variable, Variable) or variable.kind != "constant":
        raise site.refuse(1, "a constant")
    return value.derived(Coefficient(value.expr, variable, _order(site, 2)))


def _variation(site: Site) -> Value:
    site.first_chart_only()
    value, function = site.value(0), site.own(1).expr
    if not isinstance(function, Field) or function.shape:
        raise site.refuse(1, "an arbitrary scalar")
    return value.derived(Variation(value.expr, function))


# Each function's handler and its number of arguments, which None leaves open.
_CALLS: dict[str, tuple[Callable[[Site], Value], int | None]] = {
    **{name: (_function, count) for name, count in FUNCTIONS.items()},
    "sqrt": (_sqrt, 1),
    "det": (_det, 1),
    "inverse": (_inverse, 1),
    "dim": (_dim, None),
    "diag": (lambda site: diagonal(site.scalars(), site.place, site.span), None),
    "jacobian": (_jacobian, 1),
    "levi_civita": (_levi_civita, 1),
    "lie": (lambda site: lie(site.nodes, site.place, site.evaluate), 2),
    "mean": (_mean, None),
    "coefficient": (_coefficient, 3),
    "variation": (_variation, 2),
}
FUNCTION_NAMES = tuple(_CALLS)


def _spelt(text: str) -> str:
    word = unadorned(text)
    return _ALIASES.get(word, word)


def is_function(text: str) -> bool:
    return _spelt(text) in _CALLS


def call(name: tree.Name, cursor: Cursor, place: Place, evaluate: Evaluate) -> Value:
    spelt = _spelt(name.text)
    handler, count = _CALLS[spelt]
    if cursor.follows(tree.Group):
        nodes = cursor.arguments()
    elif cursor.follows(tree.Braces):
        nodes = [only(cursor.take(tree.Braces).items, cursor.span)]
    else:
        hint = f"write `{name.text}(x)^2` for a power" if cursor.scripts else f"write `{name.text}(…)`"
        raise ScriptError(f"`{name.text}` needs its argument in round brackets", name.span, [hint])
    if not nodes or count not in (None, len(nodes)):
        wanted = f"{count or 'at least 1'} argument{'s' * ((count or 1) > 1)}"
        raise ScriptError(f"`{name.text}` takes {wanted}, not {len(nodes)}", cursor.span)
    return handler(Site(spelt, nodes, place, evaluate, cursor.span, bool(cursor.scripts)))
