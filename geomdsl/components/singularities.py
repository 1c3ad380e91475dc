"""Points at which a closed form misleads: kinks, and poles that the function itself does not have."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from geomdsl.core.algebra import Undefined
from geomdsl.scalars import NONZERO, Scalar, Scalars
from geomdsl.scalars.generator import under

_MOST_DERIVATIVES = 16


def has_kinks(value: Scalar) -> bool:
    return any(generator.kind == "sign" for generator in under(value))


def kinks(field: Scalars, value: Scalar) -> Iterator[Scalar]:
    """Each u at whose zeros the value may have no derivative: sign(u) occurs, and not just as u² sign(u)."""
    generators = under(value)
    yield from (u for generator in generators if generator.hooks for u in generator.hooks.kinks())
    for sign in (generator for generator in generators if generator.kind == "sign"):
        (u,) = sign.arguments
        nested = any(sign in argument.generators for outer in generators for argument in outer.arguments)
        jump = (field.coefficients(value, sign.value) or {}).get(1)
        if nested or jump is None or dict(field.factor(jump)[1]).get(u, 0) < 2:
            yield u


def limit(field: Scalars, value: Scalar, moves: Mapping[Scalar, Scalar]) -> Scalar | None:
    """The limit of 0/0 at the new values, by l'Hôpital's rule along one of the symbols."""
    for symbol in () if has_kinks(value) else moves:
        top, bottom = value.numerator, value.denominator
        with suppress(Undefined):
            for _ in range(_MOST_DERIVATIVES):
                above, below = (field.substitute(part, moves, closed=True) for part in (top, bottom))
                if field.signs(below) <= NONZERO:
                    return above / below
                if above or below or not bottom:
                    break
                top, bottom = field.diff(top, symbol), field.diff(bottom, symbol)
    return None
