"""Solutions of linear differential equations among the combinations of given functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import prod

from flint import nmod_mat

from geomdsl.components.jets import jet_of
from geomdsl.components.solving.domain import Domain
from geomdsl.components.solving.residues import PRIME, samples, small_fraction
from geomdsl.components.solving.rows import Echelon, Row
from geomdsl.scalars import Scalar

# A sum of products, which is multiplied out only if that proves necessary.
Entry = Sequence[tuple[Scalar, ...]]
Vector = list[Scalar]

# Candidates are taken from an expression only if it has at most this many terms.
_MOST_TERMS = 12


def combination(domain: Domain, equations: Sequence[Sequence[Entry]], width: int) -> Vector | None:
    """Likely constants e with Σ e_k entry_k + entry_last = 0 in each equation, using early entries."""
    reduced = _modular(domain, equations, width, until_clash=True)
    return (
        None if reduced is None or width in reduced else _dependency(domain, equations, reduced, width, width)
    )


def dependencies(domain: Domain, equations: Sequence[Sequence[Entry]], width: int) -> Iterator[Vector]:
    """Likely constants e with Σ e_k entry_k = 0 in each equation: a basis of them."""
    reduced = _modular(domain, equations, width, until_clash=False)
    for free in range(width):
        if (
            reduced is not None
            and free not in reduced
            and (vector := _dependency(domain, equations, reduced, free, width))
        ):
            yield [domain.field.one if k == free else weight for k, weight in enumerate(vector)]


def _modular(
    domain: Domain, equations: Sequence[Sequence[Entry]], width: int, until_clash: bool
) -> dict[int, list[int]] | None:
    """The reduced echelon form of the equations at random points, by pivot."""
    scalars = dict.fromkeys(f for equation in equations for entry in equation for term in entry for f in term)
    reduced: list[list[int]] = []
    for point in samples(domain.field, scalars, domain.varies):
        rows = [
            [sum(prod(map(point, term)) for term in entry) % PRIME for entry in equation]
            for equation in equations
        ]
        matrix, rank = nmod_mat([*reduced, *rows, [0] * (width + 1)], PRIME).rref()
        # If one random point adds nothing, neither would another.
        settled = rank == len(reduced)
        reduced = [[int(entry) for entry in row] for row in matrix.tolist()[:rank]]
        pivots = {next(k for k, entry in enumerate(row) if entry): row for row in reduced}
        if settled or (until_clash and width in pivots):
            return pivots
    return None


def _dependency(
    domain: Domain,
    equations: Sequence[Sequence[Entry]],
    reduced: dict[int, list[int]],
    target: int,
    width: int,
) -> Vector | None:
    """The weights with which the pivots' entries cancel the entry `target`."""
    field = domain.field
    used = [pivot for pivot, row in reduced.items() if row[target]]
    fractions = [small_fraction(-reduced[pivot][target]) for pivot in used]
    weights = [field.number(fraction) for fraction in fractions if fraction is not None]
    if len(weights) < len(used):
        # A weight such as π or α is found exactly, from as many monomials as fix it.
        system = Echelon(field, len(used))
        exact = ([field.dot(equation[k]) for k in (*used, target)] for equation in equations)
        for row in (row for equation in exact for row in _by_monomial(domain, equation)):
            system.add(row)
            if len(system.rows) == len(used):
                break
        if system.obstructions:
            return None
        weights = system.particular()
    found = dict(zip(used, weights, strict=True))
    return [found.get(k, field.zero) for k in range(width)]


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
    bases = (base for value in values for base in domain.bases(value))
    found = dict.fromkeys(base for base in bases if not base.generator or base.generator.kind != "sign")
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
                jet = jet_of(generator.value)
                for k in range(len(jet.orders)) if jet else ():
                    found += [domain.jets.leaf(jet.raised(k, -1))] if jet and jet.orders[k] else []
                if generator.kind == "polygamma":
                    order, argument = generator.arguments
                    found.append(
                        field.call("polygamma", order - 1, argument)
                        if order
                        else field.call("lgamma", argument)
                    )
    return [term for term in dict.fromkeys(found) if domain.varies(term)]
