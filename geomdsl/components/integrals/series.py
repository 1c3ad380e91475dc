"""Sums over a lattice, as hypergeometric series.

A term is P(x) H(x), where P is a polynomial and H(x + 1)/H(x) is a ratio of linear factors. The ratio is
found from the term itself, however it is spelt. Three series are known: those of exp(z), of (1 − z)^−a
and of log(1 − z).
"""

from __future__ import annotations

from contextlib import suppress

from geomdsl.components.integrals.convergence import UNKNOWN, Convergence, critical, tail
from geomdsl.components.integrals.growth import ends
from geomdsl.components.integrals.segment import Partial, Segment, Stuck, remembered
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Variable
from geomdsl.scalars import Scalar, Scalars
from geomdsl.scalars.generator import under

# The most terms that are written out one by one.
LONGEST = 200
# Two small symbols. A term may have the second while it is taken beside a point by the first.
_BESIDE, _SHIFT = Variable("ε", "observation"), Variable("δ", "observation")


def _small(field: Scalars, variable: Variable) -> Scalar:
    """A symbol in [0, 1)."""
    symbol = field.symbol(variable)
    if not symbol.generators[0].limits:
        field.bound(symbol, field.zero, True, False)
        field.bound(symbol, field.one, False, True)
    return symbol


def term_at(field: Scalars, term: Scalar, x: Scalar, point: Scalar) -> Scalar:
    """A term at one point.

    The field may write x! as x Γ(x), which is 0·∞ at 0. At a small ε >= 0 it writes Γ(ε + 1), which is not.
    """
    with suppress(Undefined, Unsupported):
        return field.substitute(term, {x: point}, closed=True)
    nudge = _small(field, _BESIDE)
    beside = field.substitute(term, {x: point + nudge}, closed=True)
    return field.substitute(beside, {nudge: field.zero}, closed=True)


class Series(Segment):
    """The range of a discrete observation: `lower`, `lower` + 1, ... as far as `upper`."""

    lower: Scalar
    has_ends = True

    def flux(self, term: Scalar, symbol: Scalar) -> Scalar:
        if any(end is not None and self.field.depends(end, symbol) for end in (self.lower, self.upper)):
            raise Unsupported("cannot differentiate a sum by one of its limits")
        return self.field.zero

    def kinks(self, term: Scalar) -> list[Scalar]:
        """For each kink of a term that a parameter moves, a scalar that is zero when it is on the lattice."""
        field = self.field
        found = (g.arguments[0] for g in under(term) if g.kind == "sign")
        try:
            roots = [self.root(u) for u in found if self.varies(u) and len(u.leaves) > 1]
        except Stuck:
            return [field.zero]
        return [field.call("sin", field.pi * (root - self.lower)) for root in roots]

    @remembered
    def convergence(self, term: Scalar) -> Convergence:
        """A term that is regular between the ends is summable when it is integrable at infinity."""
        try:
            if any(not kink for _, kink in critical(self, term)):
                return UNKNOWN
        except Stuck:
            return UNKNOWN
        return tail(ends(self)[1], term) if self.upper is None else Convergence()

    @remembered
    def integral(self, term: Scalar, kernel: Scalar) -> Partial:
        total = Partial(self.field.zero)
        for monomial, polynomial in self.groups(term).items():
            try:
                total = total.plus(self._group(monomial, polynomial, kernel))
            except (Stuck, Undefined, Unsupported):
                total = total.plus(Partial(self.field.zero, ((self.field.one, monomial * polynomial),)))
        return total

    def _group(self, monomial: Scalar, polynomial: Scalar, kernel: Scalar) -> Partial:
        """digamma(a)^n is the n-th derivative of Γ(a + ε)/Γ(a), less terms with higher polygammas."""
        field = self.field
        found = [
            (f.generator, n)
            for f, n in self.factors(monomial)
            if f.generator and f.generator.kind == "polygamma"
        ]
        if not found:
            return Partial(self._sum(monomial, polynomial))
        (digamma, n), *others = found
        order, argument = digamma.arguments
        if others or order or n < 0:
            raise Stuck
        nudge = _small(field, _SHIFT)
        shifted = (
            monomial
            / digamma.value**n
            * field.call("Gamma", argument + nudge)
            / field.call("Gamma", argument)
        )
        both = self._sum(shifted, polynomial), shifted * polynomial
        for _ in range(n):
            both = field.diff(both[0], nudge), field.diff(both[1], nudge)
        total, summed = (field.substitute(value, {nudge: field.zero}, closed=True) for value in both)
        return Partial(total).plus(self.integral(monomial * polynomial - summed, kernel))

    def _sum(self, monomial: Scalar, polynomial: Scalar) -> Scalar:
        field = self.field
        term = monomial * polynomial
        z, above, below, extra = self._ratio(monomial)
        polynomial, monomial = polynomial * extra, monomial / extra
        if len(above) == len(below) == 1 and (below[0] - above[0]).integer == 1:
            return self._logarithmic(term, polynomial, monomial, z, above[0])
        if not above and not below:
            total = self._from(self.lower, polynomial, monomial, z, [field.one])
            if self.upper is not None:
                total -= self._from(self.upper + 1, polynomial, monomial, z, [field.one])
            return total
        if len(below) != 1 or len(above) > 1:
            raise Stuck
        # H vanishes before `first`, and after −a if the series ends.
        first = 1 - below[0]
        total = self._from(first, polynomial, monomial, z, [a + first for a in above])
        total -= self._stretch(term, first, self.lower)
        if self.upper is not None:
            if not above:
                raise Stuck
            total -= self._stretch(term, self.upper + 1, 1 - above[0])
        return total

    @remembered
    def _ratio(self, monomial: Scalar) -> tuple[Scalar, list[Scalar], list[Scalar], Scalar]:
        """z, the a, the b and a polynomial P such that monomial / P has the ratio z Π(x + a) / Π(x + b)."""
        x = self.x
        ratio = self.at(monomial, x + 1) / monomial
        above: list[Scalar] = []
        below: list[Scalar] = []
        for factor, n in self.factors(ratio):
            shift = -self.root(factor)
            ratio /= (x + shift) ** n
            (above if n > 0 else below).extend([shift] * abs(n))
        polynomial = self.field.one
        for a in list(above):
            for b in below:
                gap = (a - b).integer
                if gap is not None and 0 < gap <= LONGEST:
                    polynomial *= self.field.product(x + b + j for j in range(gap))
                    above.remove(a)
                    below.remove(b)
                    break
        return ratio, above, below, polynomial

    def _from(
        self, first: Scalar, polynomial: Scalar, monomial: Scalar, z: Scalar, above: list[Scalar]
    ) -> Scalar:
        """Σ P(first + n) H(first) (a)_n z^n / n!, by Newton's series of P, with one a or none."""
        field = self.field
        weight = term_at(field, monomial, self.x, first)
        weight *= field.power(1 - z, -above[0]) if above else field.exp(z)
        terms: list[tuple[Scalar, Scalar]] = []
        while polynomial:
            j = len(terms)
            terms.append((self.at(polynomial, first), weight))
            polynomial = (self.at(polynomial, self.x + 1) - polynomial) / (j + 1)
            weight *= z * (above[0] + j) / (1 - z) if above else z
        return field.dot(terms)

    def _logarithmic(
        self, term: Scalar, polynomial: Scalar, monomial: Scalar, z: Scalar, a: Scalar
    ) -> Scalar:
        """H is a geometric term over x + a, and Σ z^n / n = −log(1 − z)."""
        field, first = self.field, 1 - a
        if self.upper is not None:
            raise Stuck
        residue, geometric = self.at(polynomial, -a), monomial * (self.x + a)
        total = self._from(first, (polynomial - residue) / (self.x + a), geometric, z, [field.one])
        total -= residue * term_at(field, geometric, self.x, first) * field.log(1 - z) / z
        return total - self._stretch(term, first, self.lower)

    def _stretch(self, term: Scalar, start: Scalar, stop: Scalar) -> Scalar:
        """The sum from `start` to just before `stop`, or minus the sum the other way."""
        count = (stop - start).integer
        if count is None or abs(count) > LONGEST:
            raise Stuck
        if count < 0:
            return -self._stretch(term, stop, start)
        return self.field.sum(term_at(self.field, term, self.x, start + j) for j in range(count))
