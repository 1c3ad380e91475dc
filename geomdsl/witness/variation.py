"""Integration by parts, by the response of the operand to a wave.

If the operand changes by Σ C_α ∂^α h when f changes by h, then with h = exp(k · (x − P)) and P = x
it changes by the symbol Σ C_α k^α. The variation is Σ (−∂)^α C_α.
"""

from __future__ import annotations

from functools import cache, lru_cache, partial
from typing import NamedTuple

from geomdsl.core.algebra import Unsupported
from geomdsl.core.build import add, call, contract, multiply, subtract
from geomdsl.core.expr import (
    Binding,
    Coefficient,
    Derivative,
    Expectation,
    Expr,
    Field,
    LogMass,
    Mean,
    Substitute,
    Variable,
    Variation,
    walk,
)
from geomdsl.core.linear import with_children
from geomdsl.witness import jets
from geomdsl.witness.frames import Evaluate, Frame, Part, Source, parts
from geomdsl.witness.jets import Jet
from geomdsl.witness.means import indeterminate
from geomdsl.witness.monomials import VALUE, Need, graded
from geomdsl.witness.nodes import Wave


class _Probe(NamedTuple):
    """`symbol` is the operand's response to `wave`, whose P is `centre`."""

    symbol: Expr
    wave: Wave
    centre: Variable
    coordinates: Variable


@lru_cache(maxsize=256)
def _probe(node: Variation) -> _Probe:
    field, x = node.function, node.function.chart
    if not isinstance(x, Variable) or field.depends != x.shape[0] or field.observations or field.shape:
        raise Unsupported(
            f"a variation needs `{field.name}` to be any scalar function of all the coordinates"
        )
    size, k, centre = Variable("size", "constant"), *(Variable(name, "point", x.shape) for name in "kP")
    wave = Wave(call("exp", contract([(k, "i"), (subtract(x, centre), "i")], "")), k)

    @cache
    def changed(expr: Expr) -> Expr:
        if expr is field:
            return add(field, multiply(size, wave))
        children = [changed(child) for child in expr.children]
        in_chart = isinstance(expr, Field) and field in walk(expr)
        if children == list(expr.children) and not in_chart:
            return expr
        only_operand = children[1:] == list(expr.children[1:])
        match expr:
            case Derivative(_, variable, range_):
                return Derivative(children[0], variable, range_)
            case Coefficient(_, variable, order):
                return Coefficient(children[0], variable, order)
            case Substitute(_, bindings):
                values = zip(bindings, children[1:], strict=True)
                return Substitute(children[0], tuple(Binding(b.variable, b.block, v) for b, v in values))
            case Mean(_, over) if only_operand:
                return Mean(children[0], over)
            case Expectation(_, density) if only_operand:
                return Expectation(children[0], density)
            case Variation(_, function) if only_operand:
                return Variation(children[0], function)
            case _ if not isinstance(expr, Field | Mean | Expectation | LogMass | Variation):
                return with_children(expr, children)
        raise Unsupported(f"a variation needs `{field.name}` outside laws and charts")

    return _Probe(Coefficient(changed(node.operand), size, 1), wave, centre, x)


def variation(evaluate: Evaluate, node: Variation, frame: Frame, need: Need, orders: dict[Expr, int]) -> Jet:
    """`orders` is where the evaluator records the highest power of k that a wave has had."""
    symbol, wave, centre, x = _probe(node)
    coordinates = parts(x)
    if node not in frame.cache:
        here: dict[Part, Source] = {(centre, part[1]): partial(frame.value, part) for part in coordinates}
        frame.cache[node] = indeterminate(wave.k, frame.child(here, coordinates), name=wave.k)
    group, inner = frame.cache[node]
    evaluate(symbol, inner, VALUE)
    groups = [frame.group(part) for part in coordinates]
    wider = graded(need, tuple(groups), orders.get(wave, 0))
    directions = [(g, index) for g in groups for index in range(g.size)]
    terms = [jets.zero(frame.layout.shape(node))]
    for exponents, term in jets.by_monomial(evaluate(symbol, inner, wider), group).items():
        for (by, index), count in zip(directions, exponents, strict=True):
            for _ in range(count):
                term = jets.derivative(term, by, wider)
                term = term.holding(-term.data[:, :, index])
        terms.append(term.truncated(need))
    return jets.add(terms, need)
