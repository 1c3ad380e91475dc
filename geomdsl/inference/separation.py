"""Splitting a function of the parameters and one row of data into parts that are cheap to sum over rows.

A part a(θ) t(x) needs only the sufficient statistic Σ t(x). A part a(θ) |t(x) − b(θ)| needs the
sorted t(x). What is left is summed row by row.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from geomdsl.core.build import ONE, ZERO, add, call, divide, multiply, negate, number, subtract
from geomdsl.core.expr import Call, Contract, Expr, Number, Pi, Power, Sum, Variable, walk
from geomdsl.printing.numeric import log_abs

# Σ coefficient(θ) · statistic(x), keyed by the statistic.
Terms = dict[Expr, Expr]

_MOST_TERMS = 64


class Kink(NamedTuple):
    """coefficient · |statistic − position|"""

    coefficient: Expr
    statistic: Expr
    position: Expr


def _collect(terms: Terms, statistic: Expr, coefficient: Expr) -> None:
    terms[statistic] = add(terms.get(statistic, ZERO), coefficient)


class Separation:
    """`expr` = the `terms` + the `kinks` + the `rest`.

    Each of `centres` stands for the mean of a function of the data, and of earlier centres.
    """

    def __init__(self, expr: Expr, parameters: Variable, columns: Sequence[Variable]) -> None:
        self._parameters, self._columns = parameters, frozenset(columns)
        self.centres: dict[Expr, Variable] = {}
        self.terms: Terms = {}
        self.kinks: list[Kink] = []
        self._rest: list[Expr] = []
        self._add(expr, ONE)
        self.rest = add(*self._rest) if self._rest else None

    @property
    def kinked(self) -> list[Expr]:
        """What stands inside an absolute value that mixes parameters and data."""
        calls = [node for node in walk(*self._rest) if isinstance(node, Call)]
        smooth = {node.arguments[0] for node in calls if node.name == "log"}
        inside = [node.arguments[0] for node in calls if node.name == "abs" and node not in smooth]
        return [*(kink.position for kink in self.kinks), *filter(self._mixed, inside)]

    def pair(self) -> None:
        """Rewrite a t(x) − a b as a (t(x) − b), which keeps its digits when the data are far from 0."""
        if self.centres or ONE not in self.terms:
            return
        for statistic in [key for key in self.terms if key is not ONE]:
            own, free = _monomials(self.terms[statistic]), _monomials(self.terms[ONE])
            for slope, term in product(own, free):
                if self._parameters in slope.variables and (position := _quotient(term, slope)):
                    own.remove(slope)
                    free.remove(term)
                    self.terms[statistic], self.terms[ONE] = add(ZERO, *own), add(ZERO, *free)
                    for key, coefficient in self._centred([{statistic: ONE, ONE: position}]).items():
                        _collect(self.terms, key, multiply(slope, coefficient))
                    return

    def _mixed(self, expr: Expr) -> bool:
        return self._parameters in expr.variables and bool(self._columns & expr.variables)

    def _add(self, expr: Expr, weight: Expr) -> None:
        """Take in `weight` · `expr`, where the weight is a product of unmixed factors."""
        match expr:
            case Sum(terms) if weight is ONE or self._split(multiply(weight, expr)) is None:
                for term in terms:
                    self._add(term, weight)
                return
            case Contract(factors) if len(mixed := [f for f in factors if self._mixed(f)]) == 1:
                self._add(mixed[0], multiply(weight, *(f for f in factors if f is not mixed[0])))
                return
            case Call("log", (argument,)) if (expanded := _expanded_log(argument)) is not None:
                self._add(expanded, weight)
                return
            case Call("abs", (argument,)) if self._mixed(argument) and not self._columns & weight.variables:
                inside = self._split(argument) or {}
                constant = inside.pop(ONE, ZERO)
                if len(inside) == 1:
                    ((statistic, slope),) = inside.items()
                    position = negate(divide(constant, slope))
                    self.kinks.append(Kink(multiply(weight, call("abs", slope)), statistic, position))
                    return
        whole = multiply(weight, expr)
        split = self._split(whole)
        if split is None:
            self._rest.append(whole)
        for statistic, coefficient in (split or {}).items():
            _collect(self.terms, statistic, coefficient)

    def _split(self, expr: Expr) -> Terms | None:
        if not self._columns & expr.variables:
            return {ONE: expr}
        if self._parameters not in expr.variables:
            return {expr: ONE}
        match expr:
            case Sum(terms):
                parts = [self._split(term) for term in terms]
                return None if None in parts else self._centred([part for part in parts if part])
            case Contract(factors):
                return self._product(factors)
            case Power(base, Number(power)) if power.denominator == 1 and 0 < power <= 4:
                return self._product([base] * int(power))
            case Power(Call("abs", (base,)), Number(power)) if power in (2, 4):
                return self._product([base] * int(power))
            case Call("log", (argument,)) if (expanded := _expanded_log(argument)) is not None:
                return self._split(expanded)
        return None

    def _centred(self, parts: Sequence[Terms]) -> Terms:
        """A sum with each t(x) written (t(x) − t̄) + t̄, so that its square expands without cancellation."""
        terms: Terms = {}
        for part in parts:
            for statistic, coefficient in part.items():
                if statistic is ONE:
                    _collect(terms, ONE, coefficient)
                else:
                    centre = self.centres.setdefault(statistic, Variable("centre", "constant"))
                    _collect(terms, subtract(statistic, centre), coefficient)
                    _collect(terms, ONE, multiply(coefficient, centre))
        return terms

    def _product(self, factors: Sequence[Expr]) -> Terms | None:
        result: Terms = {ONE: ONE}
        for factor in factors:
            terms = self._split(factor)
            if terms is None or len(terms) * len(result) > _MOST_TERMS:
                return None
            before, result = result, {}
            for statistic, coefficient in before.items():
                for other, its_coefficient in terms.items():
                    _collect(result, multiply(statistic, other), multiply(coefficient, its_coefficient))
        return result


def _factors(expr: Expr) -> list[Expr]:
    return [f for part in expr.factors for f in _factors(part)] if isinstance(expr, Contract) else [expr]


def _monomials(expr: Expr) -> list[Expr]:
    """The terms, with each product that has one sum multiplied out."""
    if isinstance(expr, Sum):
        return [part for term in expr.terms for part in _monomials(term)]
    factors = _factors(expr)
    sums = [factor for factor in factors if isinstance(factor, Sum)]
    if len(sums) != 1:
        return [expr]
    factors.remove(sums[0])
    return [multiply(*factors, part) for part in _monomials(sums[0])]


def _quotient(term: Expr, divisor: Expr) -> Expr | None:
    """`term` / `divisor`, if that leaves one factor besides numbers."""
    left = _factors(term)
    for factor in _factors(divisor):
        if factor in left:
            left.remove(factor)
        elif isinstance(factor, Number) and factor.value:
            left.append(number(1 / factor.value))
        else:
            return None
    return multiply(*left) if sum(not isinstance(factor, Number) for factor in left) == 1 else None


def _expanded_log(expr: Expr) -> Expr | None:
    """log |expr| as a sum, if `expr` is a product, a power or an exponential."""
    match expr:
        case Call("abs", (inner,)):
            return _expanded_log(inner)
        case Contract(factors):
            return add(*map(log_abs, factors))
        case Power(base, exponent):
            return multiply(exponent, log_abs(base))
        case Call("exp", (argument,)):
            return argument
        case Call("normal_pdf", (z,)):
            return multiply(number(Fraction(-1, 2)), add(multiply(z, z), log_abs(multiply(number(2), Pi()))))
    return None
