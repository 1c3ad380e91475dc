"""Integration along characteristics: in coordinates that include the invariants, a system is a gradient."""

from __future__ import annotations

from collections.abc import Sequence

from geomdsl.components.solving.ansatz import combination, likely_terms, varying_factors
from geomdsl.components.solving.direct import isolate
from geomdsl.components.solving.domain import Domain
from geomdsl.components.solving.rows import Echelon
from geomdsl.core.expr import Variable
from geomdsl.scalars import Scalar

# Only integrands with at most this many terms are attempted.
_MOST_TERMS = 12


def antiderivative(domain: Domain, slope: Scalar, x: Scalar) -> Scalar | None:
    field, line = domain.field, domain.line(x)
    if not field.depends(slope, x):
        return slope * x
    if slope.size + slope.denominator.size > _MOST_TERMS:
        return None
    candidates = [field.log(field.abs(factor)) for factor in varying_factors(line, [slope.denominator])]
    candidates += likely_terms(line, [(slope, x)])
    row = [*([(field.diff(candidate, x),)] for candidate in candidates), [(-slope,)]]
    if weights := combination(line, [row], len(candidates)):
        return field.dot(list(zip(weights, candidates, strict=True)))
    from geomdsl.components.solving.elementary import integrate

    return integrate(field, slope, x)


def along_characteristics(domain: Domain, system: Echelon, invariants: Sequence[Scalar]) -> Scalar | None:
    """A likely solution w of a system in involution. It remains to be checked."""
    field = domain.field
    straighten: dict[Scalar, Scalar] = {}
    restore: dict[Scalar, Scalar] = {}
    free = [x for k, x in enumerate(domain.coordinates) if k not in system.rows]
    for invariant in invariants:
        level = field.symbol(Variable("invariant", "constant"))
        equation = field.substitute(invariant, straighten, closed=True) - level
        for x in free:
            if x not in straighten and (power := isolate(field, equation, x)):
                root = field.power(-power[1] / power[0], field.one / power[2])
                straighten = {
                    y: field.substitute(value, {x: root}, closed=True) for y, value in straighten.items()
                }
                straighten[x], restore[level] = root, invariant
                break
    total = field.zero
    for column, row in system.rows.items():
        x = domain.coordinates[column]
        part = antiderivative(
            domain, -field.substitute(row[-1], straighten, closed=True) - field.diff(total, x), x
        )
        if part is None:
            return None
        total += part
    return field.substitute(total, restore, closed=True)
