"""The exact differential field of functions in which both algebras keep their coefficients."""

from geomdsl.scalars.conditions import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Condition,
    Ledger,
    Signs,
)
from geomdsl.scalars.field import Scalars
from geomdsl.scalars.generator import Generator, Opaque
from geomdsl.scalars.scalar import Scalar

__all__ = [
    "ANY",
    "NEGATIVE",
    "NONNEGATIVE",
    "NONPOSITIVE",
    "NONZERO",
    "POSITIVE",
    "ZERO",
    "Condition",
    "Generator",
    "Ledger",
    "Opaque",
    "Scalar",
    "Scalars",
    "Signs",
]
