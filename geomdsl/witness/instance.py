"""One choice of everything that a claim leaves arbitrary."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from geomdsl.core.expr import Expr, Field, Variable
from geomdsl.witness.frames import Layout, Part
from geomdsl.witness.polynomials import Polynomial
from geomdsl.witness.reals import Inadmissible, Real

Unknown = Field | Variable
Definitions = Mapping[Unknown, Expr]


@dataclass
class Instance:
    """A field or a constant has either a definition, or a polynomial or value of its own.

    `origins` has, for each chart, the point about which the polynomials in it are written.
    `second` is the other point at which the sides of `∝` are compared.
    """

    layout: Layout
    values: dict[Part, list[Real]] = field(default_factory=dict)
    polynomials: dict[Field, Polynomial] = field(default_factory=dict)
    definitions: dict[Unknown, Expr] = field(default_factory=dict)
    origins: dict[Expr, list[Real]] = field(default_factory=dict)
    second: dict[Part, list[Real]] = field(default_factory=dict)
    # Equations that were not solved by a definition, and so remain to be verified.
    unsolved: list[Expr] = field(default_factory=list)
    # Whether an equation was met in a way that works in these dimensions only.
    special: bool = False


class Undrawn(Inadmissible):
    """A value was asked for before it was chosen."""
