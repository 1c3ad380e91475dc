"""Equations for a function that are no system of the first order: algebraic ones, and other linear ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from geomdsl.components.jets import Jet, jet_of
from geomdsl.components.solving.ansatz import Entry, combination, dependencies, likely_terms
from geomdsl.components.solving.domain import Domain
from geomdsl.core.expr import Field
from geomdsl.scalars import Scalar, Scalars

_MOST_CANDIDATES = 60


def jets_in(value: Scalar, unknown: Field) -> dict[Scalar, Jet]:
    return {leaf: jet for leaf in value.leaves if (jet := jet_of(leaf)) and jet.field is unknown}


def isolate(field: Scalars, equation: Scalar, x: Scalar) -> tuple[Scalar, Scalar, int] | None:
    """The a, b and k with which the equation is a power of x times a x^k + b."""
    parts = field.coefficients(equation.numerator, x) or {}
    if len(parts) != 2 or any(field.depends(part, x) for part in parts.values()):
        return None
    low, high = sorted(parts)
    return parts[high], parts[low], high - low


def superpositions(
    domain: Domain, equations: Sequence[Scalar], unknown: Field, arguments: Sequence[Scalar]
) -> Iterator[Scalar]:
    """Likely solutions of linear equations of any order, for a function of some of the coordinates."""
    field = domain.field
    operators = [dict(field.collect(equation, jets_in(equation, unknown))) for equation in equations]
    sources = [operator.pop(field.one, field.zero) for operator in operators]
    jets = [jet_of(leaf) for operator in operators for leaf in operator]
    if not all(jet and jet.arguments == tuple(arguments) for jet in jets):
        return
    quotients = [
        source / weight
        for source, operator in zip(sources, operators, strict=True)
        for weight in operator.values()
    ]
    terms = [field.one, *likely_terms(domain, [(quotient, x) for quotient in quotients for x in arguments])]
    terms += [term * x for term in terms for x in arguments]
    others = [x for x in domain.coordinates if x not in arguments]
    terms = [
        term for term in dict.fromkeys(terms) if domain.smooth(term) and not field.depends(term, *others)
    ]
    terms = terms[:_MOST_CANDIDATES]

    def derivative(value: Scalar, leaf: Scalar) -> Scalar:
        for x, order in zip(arguments, jets_in(leaf, unknown)[leaf].orders, strict=True):
            for _ in range(order):
                value = field.diff(value, x)
        return value

    rows: list[list[Entry]] = [
        [
            *([(weight, derivative(term, leaf)) for leaf, weight in operator.items()] for term in terms),
            [(source,)],
        ]
        for operator, source in zip(operators, sources, strict=True)
    ]
    if weights := combination(domain, rows, len(terms)):
        particular = field.dot(list(zip(weights, terms, strict=True)))
        yield particular
        for weights in dependencies(domain, rows, len(terms)):
            yield particular + field.dot(list(zip(weights, terms, strict=True)))
