"""Laurent series whose coefficients are expressions, built on demand, and their recurrences."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from math import inf

from geomdsl.core.algebra import Unsupported
from geomdsl.core.build import add, contract, is_literal_zero, multiply, number, power
from geomdsl.core.expr import Determinant, Expr, Inverse, Number

# The recurrences are quadratic in the order, and their results are as deep as it is high.
MAX_ORDER = 200


class Series:
    """Σ ε^k `rule`(k) for `low` ≤ k ≤ `high`. Neither end need be attained. None stands for zero."""

    def __init__(self, low: int, high: float, rule: Callable[[int], Expr | None]) -> None:
        self.low = low
        self.high = high
        self._rule = rule
        self._terms: dict[int, Expr | None] = {}

    def __getitem__(self, k: int) -> Expr | None:
        if not self.low <= k <= self.high:
            return None
        if k not in self._terms:
            if k - self.low > MAX_ORDER:
                raise Unsupported(f"a series is needed to more than {MAX_ORDER} terms")
            term = self._rule(k)
            self._terms[k] = None if term is None or is_literal_zero(term) else term
        return self._terms[k]

    def terms(self, first: int, last: int) -> Iterator[tuple[int, Expr]]:
        for k in range(max(first, self.low), int(min(last, self.high)) + 1):
            if (term := self[k]) is not None:
                yield k, term

    def map(self, linear: Callable[[Expr], Expr]) -> Series:
        return Series(self.low, self.high, lambda k: None if (term := self[k]) is None else linear(term))

    def starting(self, low: int) -> Series:
        """The same series, once its terms below `low` are known to vanish."""
        return Series(max(low, self.low), self.high, self.__getitem__)

    def shifted(self, by: int) -> Series:
        """The product with ε^`by`."""
        return Series(self.low + by, self.high + by, lambda k: self[k - by])

    def derivative(self) -> Series:
        def rule(k: int) -> Expr | None:
            term = self[k + 1]
            return None if term is None or k == -1 else scale(k + 1, term)

        return Series(self.low - 1 if self.low else 0, self.high - 1, rule)


def monomial(coefficient: Expr, k: int) -> Series:
    return Series(k, k, lambda _: coefficient)


def scale(factor: int | Fraction, expr: Expr) -> Expr:
    return multiply(number(factor), expr)


def total(terms: Iterable[Expr | None]) -> Expr | None:
    kept = [term for term in terms if term is not None]
    return add(*kept) if kept else None


def summed(parts: list[Series]) -> Series:
    low, high = min(part.low for part in parts), max(part.high for part in parts)
    return Series(low, high, lambda k: total(part[k] for part in parts))


def product(a: Series, b: Series, bilinear: Callable[[Expr, Expr], Expr] = multiply) -> Series:
    def rule(k: int) -> Expr | None:
        pairs = ((x, b[k - j]) for j, x in a.terms(int(max(a.low, k - b.high)), k - b.low))
        return total(bilinear(x, y) for x, y in pairs if y is not None)

    return Series(a.low + b.low, a.high + b.high, rule)


def integral(start: Expr, slope: Callable[[], Series]) -> Series:
    """The b with b(0) = `start` and b′ = `slope`, which may be made of b itself."""
    slopes: list[Series] = []

    def rule(k: int) -> Expr | None:
        if k == 0:
            return start
        if not slopes:
            slopes.append(slope())
        term = slopes[0][k - 1]
        return None if term is None else scale(Fraction(1, k), term)

    return Series(0, inf, rule)


def raised(a: Series, lead: Expr, exponent: Expr) -> Series:
    """a^r for a(0) = `lead` ≠ 0. From a b′ = r a′ b: k a₀ b_k = Σ (r j − k + j) a_j b_(k−j)."""
    reciprocal = power(lead, number(-1))

    def rule(k: int) -> Expr | None:
        if k == 0:
            return power(lead, exponent)
        terms = []
        for j, x in a.terms(1, k):
            weight = add(scale(Fraction(j, k), exponent), number(Fraction(j - k, k)))
            if (y := b[k - j]) is not None and not (isinstance(weight, Number) and not weight.value):
                terms.append(multiply(weight, x, y))
        return multiply(reciprocal, add(*terms)) if terms else None

    b = Series(0, inf if a.high else 0, rule)
    return b


def matrix_product(left: Expr, right: Expr) -> Expr:
    return contract([(left, "ij"), (right, "jk")], "ik")


def trace_product(left: Expr, right: Expr) -> Expr:
    return contract([(left, "ij"), (right, "ji")], "")


def inverted(a: Series, lead: Expr) -> Series:
    """a⁻¹ for an invertible a(0) = `lead`: b_k = −b₀ Σ a_j b_(k−j)."""

    def rule(k: int) -> Expr | None:
        if k == 0:
            return Inverse(lead)
        rest = tail[k]
        return None if rest is None else scale(-1, matrix_product(Inverse(lead), rest))

    b = Series(0, inf, rule)
    tail = product(a.starting(1), b, matrix_product)
    return b


def determinant(a: Series, lead: Expr) -> Series:
    """det a for an invertible a(0) = `lead`, by Jacobi's formula b′ = b tr(a⁻¹ a′)."""
    b: Series = integral(
        Determinant(lead), lambda: product(product(inverted(a, lead), a.derivative(), trace_product), b)
    )
    return b
