"""A witness as text."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from geomdsl.core.build import take
from geomdsl.core.expr import Call, Contract, Delta, Expr, Field, Power, Range, Variable, walk
from geomdsl.witness.evaluator import Evaluator
from geomdsl.witness.frames import Layout, Part, parts
from geomdsl.witness.instance import Instance
from geomdsl.witness.jets import Sizes
from geomdsl.witness.problem import Problem
from geomdsl.witness.reals import ZERO, Inadmissible, Real, text

_MOST_TERMS = 24


def entry_names(layout: Layout, range_: Range) -> list[str]:
    """The coordinates of a range: γ for a single one, and θ1, θ2, … for a block."""
    return [
        block.name + ("" if block.single else str(n + 1))
        for block in range_
        for n in range(layout.size(block))
    ]


def _nested(entries: list[str], shape: Sizes) -> str:
    if not shape:
        return entries[0]
    size = prod(shape[1:])
    return f"[{', '.join(_nested(entries[n * size : (n + 1) * size], shape[1:]) for n in range(shape[0]))}]"


def _numbers(evaluator: Evaluator, node: Expr) -> str:
    return _nested(list(map(text, evaluator.numbers(node))), evaluator.layout.shape(node))


def _shifted(name: str, origin: Real) -> str:
    return name if origin == 0 else f"({name} {'-' if origin > 0 else '+'} {abs(origin)})"


def _sum(coefficients: list[Real], monomials: Sequence[str]) -> str:
    terms = [
        ("- " if c < 0 else "+ ")
        + (monomial if monomial and abs(c) == 1 else f"{text(abs(c))} {monomial}".strip())
        for c, monomial in zip(coefficients, monomials, strict=True)
        if c != 0
    ]
    whole = " ".join(terms[:_MOST_TERMS] + ["+ …"] * (len(terms) > _MOST_TERMS)) or "+ 0"
    return whole[2:] if whole[0] == "+" else "-" + whole[2:]


def _polynomial(instance: Instance, field: Field) -> str:
    exponents, rows, shape, known = instance.polynomials[field]
    names, note = entry_names(instance.layout, field.depends), ""
    if names and not isinstance(field.chart, Variable):
        names, note = [f"y{n + 1}" for n in range(len(names))], ", where y are its own arguments"
    origin = instance.origins.get(take(field.chart, [field.depends]), [0] * len(names))
    names = [*map(_shifted, names, origin), *(x.name for x in field.observations)]
    monomials = [
        " ".join(name + f"^{k}" * (k > 1) for name, k in zip(names, monomial, strict=True) if k)
        for monomial in exponents
    ]
    if known is not None:
        note = ", continued as a series that solves the assumption"
    entries = [_sum([row.get(position, ZERO) for row in rows], monomials) for position in range(prod(shape))]
    return _nested(entries, shape) + note


def _field(evaluator: Evaluator, field: Field) -> str:
    instance = evaluator.instance
    definition = instance.definitions.get(field)
    if definition is None:
        return _polynomial(instance, field)
    match definition:
        case Call("exp", (Field() as logarithm,)) if logarithm.name == field.name:
            return f"exp({_polynomial(instance, logarithm)})"
        case Contract((Power(Field() as scale, _), Delta())) if scale.name == field.name:
            return f"δ/({_polynomial(instance, scale)})^2"
    try:
        return f"what the assumptions make it; here {_numbers(evaluator, field)}"
    except Inadmissible:
        return "what the assumptions make it"


def _point(values: list[Real], part: Part) -> str:
    return _nested(list(map(text, values)), (len(values),) if part[1] and not part[1].single else ())


def values(problem: Problem, evaluator: Evaluator) -> dict[str, str]:
    """The point, the constants, and each arbitrary function that the claim or an assumption mentions."""
    instance, found = evaluator.instance, {}
    relations = [problem.relation, *(assumption.relation for assumption in problem.context.assumptions)]
    mentioned = set(walk(*(side for relation in relations for side in (relation.left, relation.right))))
    named = [v for v in problem.variables if v in problem.free and (v in mentioned or v.kind != "constant")]
    for variable in sorted(named, key=lambda v: (v.kind != "coordinates", v.name)):
        if variable.kind != "coordinates":
            found[variable.name] = _numbers(evaluator, variable)
            continue
        for part in parts(variable):
            assert part[1] is not None
            points = [chosen[part] for chosen in (instance.values, instance.second) if part in chosen]
            found[part[1].name] = ", then ".join(_point(point, part) for point in points)
    for field in sorted(filter(mentioned.__contains__, problem.fields), key=lambda field: field.name):
        found[field.name] = _field(evaluator, field)
    return found
