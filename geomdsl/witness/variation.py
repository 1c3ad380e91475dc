"""Integration by parts, by the response of the operand to a wave.

If the operand changes by Σ C_α ∂^α h when f changes by h, then with h = exp(k · (x − P)) and P = x
it changes by the symbol Σ C_α k^α. The variation is Σ (−∂)^α C_α.
"""

from __future__ import annotations

from functools import lru_cache, partial
from typing import NamedTuple

from geomdsl.core.algebra import Unsupported
from geomdsl.core.build import add, call, contract, multiply, subtract
from geomdsl.core.expr import Coefficient, Expr, Variable, Variation
from geomdsl.witness import jets
from geomdsl.witness.frames import Evaluate, Frame, Part, Source, parts
from geomdsl.witness.jets import Jet
from geomdsl.witness.means import indeterminate
from geomdsl.witness.monomials import VALUE, Need, graded
from geomdsl.witness.nodes import Wave, replaced
from geomdsl.witness.slots import take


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
    changed = replaced(node.operand, field, add(field, multiply(size, wave)), {})
    return _Probe(Coefficient(changed, size, 1), wave, centre, x)


def variation(evaluate: Evaluate, node: Variation, frame: Frame, need: Need, orders: dict[Expr, int]) -> Jet:
    """`orders` is where the evaluator records the highest power of k that a wave has had."""
    symbol, wave, centre, x = _probe(node)
    coordinates = parts(x)
    here: dict[Part, Source] = {(centre, part[1]): partial(frame.value, part) for part in coordinates}
    group, inner = frame.kept(
        node, lambda: indeterminate(wave.k, frame.child(here, coordinates), name=wave.k)
    )
    evaluate(symbol, inner, VALUE)
    groups = [frame.group(part) for part in coordinates]
    wider = graded(need, tuple(groups), orders.get(wave, 0))
    directions = [(by, index) for by in groups for index in range(by.size)]
    shape = frame.layout.shape(node)
    terms = [Jet({}, shape)]
    for monomial, term in jets.by_monomial(evaluate(symbol, inner, wider), group.bits).items():
        for (by, index), count in zip(directions, group.exponents(monomial), strict=True):
            for _ in range(count):
                places = ((index,), *(tuple(range(size)) for size in shape))
                term = -take(jets.derivative(term, by, wider), places, shape)
        terms.append(term.truncated(need))
    return jets.add(terms, need)
