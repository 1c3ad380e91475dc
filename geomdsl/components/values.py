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
        self._scalars = {0: field.zero, 1: field.one, -1: -field.one}
        self._codes = {scalar: code for code, scalar in self._scalars.items()}
        self._sums: dict[tuple[tuple[tuple[int, ...], int], ...], int] = {}
        self._derivatives: dict[tuple[int, Scalar], tuple[int, Ledger]] = {}

    def __getitem__(self, code: int) -> Scalar:
        return self._scalars[code]

    def code(self, scalar: Scalar) -> int:
        code = self._codes.get(scalar)
        if code is None:
            code, negative = len(self._scalars) // 2 + 1, -scalar
            self._codes[scalar], self._codes[negative] = code, -code
            self._scalars[code], self._scalars[-code] = scalar, negative
        return code

    def dot(self, products: Iterable[tuple[int, ...]]) -> int:
        """The sum of the products."""
        counts: dict[tuple[int, ...], int] = {}
        for product in products:
            sign, factors = 1, []
            for code in product:
                if code < 0:
                    sign, code = -sign, -code
                if code > 1:
                    factors.append(code)
                elif not code:
                    break
            else:
                factors.sort()
                monomial = tuple(factors)
                counts[monomial] = counts.get(monomial, 0) + sign
        terms = sorted([term for term in counts.items() if term[1]])
        if not terms:
            return 0
        sign = 1 if terms[0][1] > 0 else -1
        key = tuple(terms if sign > 0 else [(monomial, -count) for monomial, count in terms])
        if len(key) == 1 and key[0][1] == 1 and len(key[0][0]) == 1:
            return sign * key[0][0][0]
        if key not in self._sums:
            self._sums[key] = self.code(self.field.dot([self._factors(*term) for term in key]))
        return sign * self._sums[key]

    def _factors(self, monomial: tuple[int, ...], count: int) -> tuple[Scalar, ...]:
        factors = tuple([self._scalars[code] for code in monomial])
        return factors if count == 1 and factors else (self.field.number(count), *factors)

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
        return {index: code for index, terms in products.items() if (code := self.dot(terms))}
