"""A table of the distinct scalars that occur in arrays, through which every symmetry is used.

An entry of an array is a code: 0 is zero, 1 is one, and −k is the negative of k. Equal scalars have
one code, and arithmetic is memoised on codes. So entries that agree up to sign are computed once,
whether that is declared (g_ij), derived (Γ_ij^k, Riem) or an accident of the model.
"""

from __future__ import annotations

from collections.abc import Iterable

from geomdsl.core.expr import Block
from geomdsl.scalars import Ledger, Scalar, Scalars

# The non-zero entries of an array, by the coordinates of their slots.
Array = dict[tuple[Block, ...], int]


class Values:
    def __init__(self, field: Scalars) -> None:
        self.field = field
        self._scalars = {0: field.zero, 1: field.one}
        self._codes = {field.zero: 0, field.one: 1}
        self._monomials: dict[tuple[int, ...], tuple[tuple[int, ...], int]] = {}
        self._totals: dict[tuple[tuple[int, ...], ...], int] = {}
        self._sums: dict[tuple[tuple[tuple[int, ...], int], ...], int] = {}
        self._derivatives: dict[tuple[int, Scalar], tuple[int, Ledger]] = {}

    def __getitem__(self, code: int) -> Scalar:
        if code not in self._scalars:
            self._scalars[code] = -self._scalars[-code]
        return self._scalars[code]

    def code(self, scalar: Scalar) -> int:
        """Of a scalar and its negative, only the one that leads with a plus is looked up."""
        turned = scalar.leads_negative
        plus = -scalar if turned else scalar
        code = self._codes.setdefault(plus, len(self._codes))
        if code not in self._scalars:
            self._scalars[code] = plus
        return -code if turned else code

    def dot(self, products: Iterable[tuple[int, ...]]) -> int:
        """The sum of the products."""
        counts: dict[tuple[int, ...], int] = {}
        known = self._monomials
        for product in products:
            monomial, sign = known.get(product) or self._monomial(product)
            if count := counts.pop(monomial, 0) + sign:
                counts[monomial] = count
        if not counts:
            return 0
        terms = sorted(counts.items())
        first, count = terms[0]
        if len(terms) == 1 and len(first) <= 1 and count in (1, -1):
            return count * first[0] if first else count
        key = tuple(terms if count > 0 else [(monomial, -times) for monomial, times in terms])
        code = self._sums.get(key)
        if code is None:
            scalar, number = self._scalars.__getitem__, self.field.number
            rows = [(number(times), *map(scalar, monomial)) for monomial, times in key]
            code = self._sums[key] = self.code(self.field.dot(rows))
        return code if count > 0 else -code

    def _monomial(self, product: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
        """The positive codes other than 1, in order, and the sign of the product."""
        sign, factors = 1, []
        for code in product:
            if code <= 0:
                sign, code = -sign if code else 0, -code
            if code > 1:
                factors.append(code)
        factors.sort()
        found = self._monomials[product] = tuple(factors), sign
        return found

    def derivative(self, code: int, symbol: Scalar) -> int:
        key = abs(code), symbol
        known = self._derivatives.get(key)
        if known is None:
            with self.field.record() as ledger:
                result = self.code(self.field.diff(self._scalars[key[0]], symbol))
            self._derivatives[key] = result, ledger
        else:
            result, ledger = known
            if ledger:
                self.field.replay(ledger)
        return result if code > 0 else -result

    def collect(self, products: dict[tuple[Block, ...], list[tuple[int, ...]]]) -> Array:
        """The array with a sum of products in each entry."""
        memo, array = self._totals, {}
        for index, terms in products.items():
            key = tuple(terms)
            code = memo.get(key)
            if code is None:
                code = memo[key] = self.dot(key)
            if code:
                array[index] = code
        return array
