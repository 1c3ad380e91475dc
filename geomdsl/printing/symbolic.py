"""Scalars in closed form as SymPy objects. No text is parsed on the way."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import sympy

from geomdsl.core import build
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import (
    Block,
    Call,
    Contract,
    Density,
    Derivative,
    Expectation,
    Expr,
    Field,
    Finite,
    Lattice,
    LogMass,
    Number,
    Pi,
    Power,
    Substitute,
    Sum,
    Take,
    Variable,
)
from geomdsl.core.functions import definition

# The functions that SymPy spells otherwise. It has the rest by the same name, or not at all.
_FUNCTIONS: dict[str, Any] = {
    "abs": sympy.Abs,
    "Gamma": sympy.gamma,
    "Beta": sympy.beta,
    "gamma_lower": sympy.lowergamma,
    "gamma_upper": sympy.uppergamma,
    "beta_lower": lambda a, b, x: sympy.betainc(a, b, 0, x),
    "normal_cdf": lambda x: sympy.erfc(-x / sympy.sqrt(2)) / 2,
}


class Converter:
    """`symbols` has the symbol of each coordinate and constant, and `simplify` removes indices."""

    def __init__(self, symbols: Mapping[Expr, Any], simplify: Callable[[Expr], Expr]) -> None:
        self._known = dict(symbols)
        self._simplify = simplify

    def __call__(self, expr: Expr) -> Any:
        if expr not in self._known:
            self._known[expr] = self._convert(expr)
        return self._known[expr]

    def _convert(self, expr: Expr) -> Any:
        match expr:
            case Number(value):
                return sympy.Rational(value.numerator, value.denominator)
            case Pi():
                return sympy.pi
            case Variable(name) if not expr.shape:
                return sympy.Symbol(name, real=True)
            case Sum(terms):
                return sympy.Add(*map(self, terms))
            case Power(base, exponent):
                return sympy.Pow(self(base), self(exponent))
            case Call(name, arguments):
                if function := _FUNCTIONS.get(name) or getattr(sympy, name, None):
                    return function(*map(self, arguments))
                if unfolded := definition(expr):
                    return self(unfolded)
            case Expectation(operand, density):
                mean = self._integral(self(operand), density)
                return mean if density.normalised else mean / self._integral(1, density)
            case LogMass(density):
                return sympy.log(self._integral(1, density))
            case Substitute(operand, bindings):
                old = [self(build.take(v, [block]) if block else v) for v, block, _ in bindings]
                new = [self(binding.value) for binding in bindings]
                return self(operand).subs(list(zip(old, new, strict=True)), simultaneous=True)
            case Take(operand, picks):
                return self._component(operand, picks)  # type: ignore[arg-type]
            case Contract() | Field() | Derivative():
                return self._component(expr, ())
        return self._simplified(expr)

    def _simplified(self, expr: Expr) -> Any:
        simple = self._simplify(expr)
        if simple is expr:
            raise Unsupported(f"SymPy has nothing for a {type(expr).__name__}")
        return self(simple)

    def _component(self, array: Expr, picks: tuple[Block, ...]) -> Any:
        match array:
            case Variable(name):
                return sympy.Symbol(f"{name}_{picks[0].name}", real=True)
            case Contract():
                return self._contraction(array, picks)
            case Derivative(operand, variable, None):
                return self(build.take(operand, picks)).diff(self(variable))
            case Derivative(operand, variable):
                return self(build.take(operand, picks[1:])).diff(self(build.take(variable, picks[:1])))
            case Field(name, chart, depends):
                arguments = (*array.observations, *(build.take(chart, [block]) for block in depends))
                label = "_".join([name, *(block.name for block in picks)])
                if not arguments:
                    return sympy.Symbol(label, real=True)
                return sympy.Function(label, real=True)(*map(self, arguments))
        return self._simplified(build.take(array, picks))

    def _contraction(self, node: Contract, picks: tuple[Block, ...]) -> Any:
        pairs = list(zip(node.factors, node.labels, strict=True))
        ranges = {label: over for f, labels in pairs for label, over in zip(labels, f.shape, strict=True)}
        ranges |= {label: (pick,) for label, pick in zip(node.output, picks, strict=True)}
        choices = (dict(zip(ranges, blocks, strict=True)) for blocks in product(*ranges.values()))
        terms = ([self(build.take(f, map(at.__getitem__, labels))) for f, labels in pairs] for at in choices)
        return sympy.Add(*(sympy.Mul(*factors) for factors in terms))

    def _integral(self, function: Any, density: Density) -> Any:
        total = function * self(density.kernel)
        for observation, support in zip(density.observations[::-1], density.supports[::-1], strict=True):
            x = self(observation)
            if isinstance(support, Finite):
                total = sympy.Add(*(total.subs(x, self(value)) for value in support.values))
            else:
                lower = -sympy.oo if support.lower is None else self(support.lower)
                upper = sympy.oo if support.upper is None else self(support.upper)
                total = (sympy.Sum if isinstance(support, Lattice) else sympy.Integral)(
                    total, (x, lower, upper)
                )
        return total
