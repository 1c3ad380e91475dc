"""Relations that the normal form does not apply, tried on a scalar that is not yet zero."""

from __future__ import annotations

from collections.abc import Callable

from geomdsl.scalars.knowledge import Knowledge
from geomdsl.scalars.scalar import Scalar


def simplified(value: Scalar) -> Scalar:
    return value


def vanishes(value: Scalar, knowledge: Knowledge, resolve: Callable[[Scalar, Knowledge], Scalar]) -> bool:
    return not simplified(value)
