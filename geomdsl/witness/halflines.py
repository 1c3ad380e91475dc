"""A positive indeterminate X, which has a reciprocal and a logarithm.

Its group has the three generators X, 1/X and log X. Nothing makes X/X cancel, so a power of X is
always read as the difference of two exponents.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from geomdsl.witness import functions, jets
from geomdsl.witness.frames import Layout
from geomdsl.witness.jets import Jet, Terms
from geomdsl.witness.monomials import DEGREES, Group, Need, require_order
from geomdsl.witness.reals import ONE


def group(layout: Layout, name: Hashable) -> Group:
    return layout.group(("halfline", name), 3, small=False)


def powers(halfline: Group, key: int) -> tuple[int, int]:
    """The exponents of X and of log X."""
    up, down, logarithm = halfline.exponents(key)
    return up - down, logarithm


def _times(jet: Jet, halflines: Sequence[Group], exponents: Sequence[int]) -> Jet:
    """The product with a power of each X, in lowest terms."""
    total: Terms = {}
    for key, entry in jet.terms.items():
        for halfline, exponent in zip(halflines, exponents, strict=True):
            power, logarithm = powers(halfline, key)
            power += exponent
            require_order(abs(power))
            key += halfline.monomial((max(power, 0), max(-power, 0), logarithm)) - (key & halfline.bits)
        total[key] = total[key] + entry if key in total else entry
    return jet.holding(jets.nonzero(total))


def factored(jet: Jet, halflines: Sequence[Group]) -> tuple[Jet, list[int]] | None:
    """If the value of a scalar is one term with powers of the X: its quotient by those, and the powers."""
    bare = [key for key in jet.terms if not key & DEGREES] if halflines else []
    exponents = [powers(halfline, bare[0])[0] for halfline in halflines] if len(bare) == 1 else []
    return (_times(jet, halflines, [-k for k in exponents]), exponents) if any(exponents) else None


def logarithm(unit: Jet, exponents: list[int], halflines: Sequence[Group], need: Need) -> Jet:
    """That of a scalar which has been `factored`."""
    terms = {halfline.generators[2]: k * ONE for halfline, k in zip(halflines, exponents, strict=True) if k}
    return jets.add([functions.apply("log", [], unit, need), Jet(terms)], need)


def power(unit: Jet, exponents: list[int], halflines: Sequence[Group], n: int, need: Need) -> Jet:
    """A whole power of a scalar which has been `factored`."""
    return _times(functions.constant_power(unit, n * ONE, True, need), halflines, [n * k for k in exponents])
