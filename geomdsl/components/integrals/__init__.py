"""From a density to its exact expectations. See docs/internals/integrals.md."""

from geomdsl.components.integrals.law import Integral, Law

__all__ = ["Integral", "Law"]
