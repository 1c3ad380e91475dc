"""An interval with a variable of its own, and the ways to read a scalar as a function of that variable."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from geomdsl.core.expr import Variable
from geomdsl.scalars import NEGATIVE, POSITIVE, Scalar, Scalars

Function = TypeVar("Function", bound=Callable[..., Any])


class Stuck(Exception):
    """One method does not apply. Another may."""


def remembered(function: Function) -> Function:
    """Memoise in the `memo` of the first argument.

    The assumptions that were used are noted again on each call. The conditions that the field records
    are dropped: they belong to the method of integration, and not to the integral.
    """

    @wraps(function)
    def recall(owner: Any, *arguments: Hashable) -> Any:
        key = (function, *arguments)
        known = owner.memo.get(key)
        if known is None:
            with owner.field.record(propagate=False) as ledger:
                try:
                    outcome = function(owner, *arguments)
                except Stuck:
                    outcome = Stuck
            known = owner.memo[key] = outcome, tuple(ledger.assumptions)
        outcome, assumptions = known
        for name in assumptions:
            owner.field.use(name)
        if outcome is Stuck:
            raise Stuck
        return outcome

    return cast(Function, recall)


def sign_of(field: Scalars, value: Scalar) -> int | None:
    """The sign that a value has everywhere, if that is certain."""
    signs = field.signs(value)
    return 1 if signs <= POSITIVE else -1 if signs <= NEGATIVE else None if value else 0


def is_constant(field: Scalars, value: Scalar) -> bool:
    """Whether the value is the same at every point of the manifold."""
    return all(v.kind == "constant" for leaf in value.leaves for v in field.to_expr(leaf).variables)


class Product(NamedTuple):
    """constant · Π base^exponent · exp(argument). Only the bases and the argument have the variable."""

    constant: Scalar
    powers: dict[Scalar, Scalar]
    argument: Scalar


class Partial(NamedTuple):
    """An integral: `closed` plus, for each pair in `rest`, a coefficient times the integral of a function."""

    closed: Scalar
    rest: tuple[tuple[Scalar, Scalar], ...] = ()

    def times(self, factor: Scalar) -> Partial:
        return Partial(self.closed * factor, tuple((c * factor, term) for c, term in self.rest))

    def plus(self, other: Partial) -> Partial:
        return Partial(self.closed + other.closed, self.rest + other.rest)


class Segment:
    """The interval between two ends, of which `None` is infinite.

    The field knows the range of `x`, so substituting `x` for an observation settles its signs.
    """

    has_ends = False

    def __init__(self, field: Scalars, lower: Scalar | None, upper: Scalar | None) -> None:
        self.field, self.lower, self.upper = field, lower, upper
        self.memo: dict[Hashable, Any] = {}
        self.x = field.symbol(Variable("x", "observation"))
        for end, is_lower in (lower, True), (upper, False):
            if end is not None:
                field.bound(self.x, end, is_lower, not self.has_ends)

    def varies(self, value: Scalar) -> bool:
        return self.field.depends(value, self.x)

    def at(self, value: Scalar, point: Scalar) -> Scalar:
        return self.field.substitute(value, {self.x: point}, closed=True)

    def diff(self, value: Scalar) -> Scalar:
        return self.field.diff(value, self.x)

    def laurent(self, value: Scalar) -> dict[int, Scalar]:
        """The coefficient of each power of x."""
        found = self.field.coefficients(value, self.x)
        if found is None or any(map(self.varies, found.values())):
            raise Stuck
        return {n: coefficient for n, coefficient in found.items() if coefficient}

    def polynomial(self, value: Scalar, degree: int | None = None) -> list[Scalar]:
        """The coefficients from the constant upward, of a polynomial of that degree if one is given."""
        found = self.laurent(value)
        top = max(found, default=-1)
        if min(found, default=0) < 0 or degree not in (None, top):
            raise Stuck
        return [found.get(n, self.field.zero) for n in range(top + 1)]

    def root(self, linear: Scalar) -> Scalar:
        constant, slope = self.polynomial(linear, 1)
        return -constant / slope

    def is_rational(self, value: Scalar) -> bool:
        return not any(g.value != self.x and self.varies(g.value) for g in value.generators)

    def factors(self, value: Scalar) -> list[tuple[Scalar, int]]:
        """The irreducible factors that have x, with their multiplicities."""
        return [(p, n) for p, n in self.field.factor(value)[1] if self.varies(p)]

    def groups(self, value: Scalar) -> dict[Scalar, Scalar]:
        """The value as Σ monomial · polynomial in x, keyed by the monomials with their denominators."""
        field = self.field
        terms: dict[Scalar, list[tuple[Scalar, Scalar]]] = defaultdict(list)
        for term, coefficient in field.collect(value, [self.x]):
            power = self.x ** dict(self.factors(term.numerator)).get(self.x, 0)
            terms[term / power].append((coefficient, power))
        return {monomial: field.dot(pairs) for monomial, pairs in terms.items()}

    @remembered
    def split(self, value: Scalar) -> Product:
        field = self.field
        rational, bases, argument = field.powers(value)
        constant, powers = field.number(rational), {}
        for base, exponent in bases.items():
            if self.varies(exponent):
                argument += exponent * field.log(field.abs(base))
            elif self.varies(base):
                powers[base] = exponent
            else:
                constant *= field.power(base, exponent)
        fixed = field.sum(c * term for term, c in field.collect(argument, [self.x]) if not self.varies(term))
        return Product(constant * field.exp(fixed), powers, argument - fixed)
