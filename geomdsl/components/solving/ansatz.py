"""Solutions of linear differential equations among the combinations of given functions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from geomdsl.components.solving.domain import Domain
from geomdsl.components.solving.rows import Echelon, Row
from geomdsl.scalars import Scalar

# Candidates are taken from an expression only if it has at most this many terms.
_MOST_TERMS = 12


class Combinations(NamedTuple):
    """Constant coefficients: one solution if there is any, and a basis for the homogeneous equations."""

    particular: list[Scalar] | None
    kernel: list[list[Scalar]]


def combine(domain: Domain, equations: Sequence[Row], width: int) -> Combinations:
    """The constants e with Σ e_k row_k + row_last = 0 in the field, for each row."""
    field = domain.field
    system = Echelon(field, width)
    rows = [row for equation in equations for row in _by_monomial(domain, equation)]
    Random(0).shuffle(rows)

    def solves(vector: Sequence[Scalar], last: Scalar) -> bool:
        return not any(field.dot(list(zip([*vector, last], equation, strict=True))) for equation in equations)

    # Most rows repeat what a few say, so the answer is tested whenever many in a row have added nothing.
    idle = 0
    for row in rows:
        rank = len(system.rows)
        system.add(row)
        idle = idle + 1 if len(system.rows) == rank else 0
        settled = len(system.rows) == width and bool(system.obstructions)
        if settled or (
            idle == 2 * width + 10
            and all(solves(vector, field.zero) for vector in system.kernel())
            and (system.obstructions or solves(system.particular(), field.one))
        ):
            break
    return Combinations(None if system.obstructions else system.particular(), system.kernel())


def _by_monomial(domain: Domain, equation: Row) -> list[Row]:
    """The coefficients of each function of the coordinates, once the denominators are cleared."""
    field = domain.field
    belows = [{factor.value: count for factor, count in entry.below.items()} for entry in equation]
    common = {factor: max(below.get(factor, 0) for below in belows) for below in belows for factor in below}
    rows: dict[Scalar, list[Scalar]] = {}
    for column, (entry, below) in enumerate(zip(equation, belows, strict=True)):
        # Multiplying by the whole denominator would rely on a cancellation that a root's relation can hide.
        missing = field.product(
            [factor ** (count - below.get(factor, 0)) for factor, count in common.items()]
        )
        for monomial, coefficient in field.collect(entry.numerator * missing, domain.coordinates):
            rows.setdefault(monomial, [field.zero] * len(equation))[column] = coefficient
    return list(dict.fromkeys(map(tuple, rows.values())))


def varying_factors(domain: Domain, values: Iterable[Scalar]) -> list[Scalar]:
    """The irreducible factors that depend on the coordinates, and the bases of roots; small ones first."""
    found: dict[Scalar, None] = {}
    for value in values:
        for factor in domain.factors(value):
            generator = factor.generator
            if generator and generator.kind in ("root", "sign"):
                found.update(dict.fromkeys(domain.factors(generator.arguments[0])))
            else:
                found[factor] = None
    return sorted(filter(domain.varies, found), key=lambda factor: factor.size)


def likely_terms(domain: Domain, slopes: Iterable[tuple[Scalar, Scalar]]) -> list[Scalar]:
    """Functions that often occur in the integral of a slope along its coordinate."""
    field = domain.field
    found = list(domain.coordinates)
    for slope, x in slopes:
        if not slope or slope.size > _MOST_TERMS:
            continue
        for term, _ in field.collect(slope, domain.coordinates):
            found += [term * x, term]
            found += [term * f for f in domain.factors(term.denominator) if field.depends(f, x)]
            found += [part for part, _ in field.collect(field.diff(term, x), domain.coordinates)]
            for generator in term.generators:
                if generator.kind == "polygamma":
                    order, argument = generator.arguments
                    found.append(
                        field.call("polygamma", order - 1, argument)
                        if order
                        else field.call("lgamma", argument)
                    )
    return [term for term in dict.fromkeys(found) if domain.varies(term)]
