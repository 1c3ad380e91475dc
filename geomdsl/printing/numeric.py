"""Scalar expressions as straight-line numerical code, with each subexpression computed once.

A plan is plain data: it pickles, `inference.numeric` runs it on arrays, and it can be printed in
another language. Whatever may overflow or underflow is carried as a sign and a logarithm, so that
normal_pdf(z) / (1 − normal_cdf(z)) is right at z = 100 and log(Gamma(a)) at a = 1000.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from geomdsl.core import build
from geomdsl.core.expr import (
    Call,
    Contract,
    Density,
    Expectation,
    Expr,
    Field,
    Finite,
    Lattice,
    LogMass,
    Number,
    Pi,
    Power,
    Sum,
    Variable,
    walk,
)
from geomdsl.core.functions import binomial_by_gammas, definition
from geomdsl.errors import UsageError

# Functions with an operation "log_" + name, the logarithm of the absolute value. The first are positive.
_POSITIVE = frozenset(["normal_cdf", "gamma_lower", "gamma_upper", "beta_lower", "besselk", "cosh"])
_SIGNED = frozenset(["Gamma", "sinh", "besseli"])


class Step(NamedTuple):
    """One operation on the results of earlier steps.

    Besides the functions of the language and their "log_" forms, `operation` is one of
      input, number, pi     `detail` is the position of the input, or the Fraction
      add, multiply         of two or more operands
      power, integer_power  the exponent of the second is `detail`
      log_abs, sign         log |a| and the sign of a; `sign_Gamma` is the sign of Γ(a)
      log1p_abs             log |1 + a| from a itself, or (1 + x/λ)^λ would be 1 for a large λ
      log_sum, sign_sum     of s₁ exp(l₁) + s₂ exp(l₂) + …, from the operands s₁, l₁, s₂, l₂, …
      if_positive           b where a > 0, and not a number where a < 0
      log_normal_between    log |Φ(a) − Φ(b)|
      integrals, item       `detail` is an `Integrals`, or the position of one of its results
    """

    operation: str
    operands: tuple[int, ...] = ()
    detail: Any = None


class Plan(NamedTuple):
    """`outputs` are positions in `steps`."""

    steps: tuple[Step, ...]
    outputs: tuple[int, ...]


class Integrals(NamedTuple):
    """The log mass of a kernel in one observation, and then the means of some functions.

    `support` gives the two ends (or the values of a finite set) from the operands of the step.
    `body` gives the log kernel and each function from the operands and then the observation.
    """

    kind: str  # interval, lattice or finite
    support: Plan
    body: Plan


def log_abs(expr: Expr) -> Expr:
    return build.call("log", build.call("abs", expr))


def plan(outputs: Sequence[Expr], inputs: Sequence[Expr]) -> Plan:
    """Code for scalar `outputs` in closed form. An input is a constant, a coordinate or any other node."""
    planner = _Planner(outputs, inputs)
    return planner.finish([planner.value(output) for output in outputs])


def leaves(exprs: Sequence[Expr], inputs: Sequence[Expr]) -> list[Expr]:
    """The inputs that occur in `exprs`."""
    present = set(walk(*exprs))
    return [leaf for leaf in inputs if leaf in present]


def plan_integrals(density: Density, functions: Sequence[Expr], inputs: Sequence[Expr]) -> Integrals:
    if len(density.observations) != 1:
        raise UsageError("an integral over several observations has no closed form, and is not computed")
    (support,) = density.supports
    planner = _Planner(density.parts[1:], inputs)
    if isinstance(support, Finite):
        kind, parts = "finite", [planner.value(value) for value in support.values]
    else:
        kind = "lattice" if isinstance(support, Lattice) else "interval"
        parts = [
            planner.step("number", detail=float(infinity)) if end is None else planner.value(end)
            for end, infinity in zip(support, ("-inf", "inf"), strict=True)
        ]
    body = plan([log_abs(density.kernel), *functions], [*inputs, *density.observations])
    return Integrals(kind, planner.finish(parts), body)


def _scaled(term: Expr) -> tuple[Fraction, Expr]:
    """A term as a number times the rest."""
    if isinstance(term, Number):
        return term.value, build.ONE
    if isinstance(term, Contract) and len(term.factors) == 2 and isinstance(term.factors[0], Number):
        inner, rest = _scaled(term.factors[1])
        return term.factors[0].value * inner, rest
    return Fraction(1), term


def _normal_tails(expr: Sum) -> tuple[Fraction, Expr, Expr | None] | None:
    """(c, a, b) if a sum of erf, erfc, Φ and numbers is c (Φ(a) − Φ(b)); b is None for c Φ(a)."""
    constant, parts = Fraction(0), []
    root = build.power(build.number(2), build.HALF)
    for factor, rest in map(_scaled, expr.terms):
        if rest is build.ONE:
            constant += factor
        elif isinstance(rest, Call) and rest.name == "normal_cdf":
            parts.append((factor, rest.arguments[0]))
        elif isinstance(rest, Call) and rest.name in ("erf", "erfc"):
            signed = factor if rest.name == "erf" else -factor  # erf z = 2Φ(√2 z) − 1 = 1 − erfc z
            constant += -factor if rest.name == "erf" else 2 * factor
            parts.append((2 * signed, build.multiply(root, rest.arguments[0])))
        else:
            return None
    match parts:
        case [(c, a)] if constant == 0:
            return c, a, None
        case [(c, a)] if constant == -c:
            return constant, build.negate(a), None
        case [(c, a), (d, b)] if constant == 0 and d == -c:
            return c, a, b
        case [(c, a), (d, b)] if constant == -c and d == c:
            return c, a, build.negate(b)
    return None


def _in_simpler_functions(expr: Call) -> Expr:
    """A function as a product of those that have a logarithmic form."""
    a, b = expr.arguments[0], expr.arguments[-1]
    match expr.name:
        case "factorial" | "Beta" | "sec" | "csc" | "sech" | "csch":
            return definition(expr) or expr
        case "binomial":
            return binomial_by_gammas(a, b)
        case "normal_pdf":
            bell = build.call("exp", build.multiply(build.number(Fraction(-1, 2)), a, a))
            return build.divide(bell, build.power(build.multiply(build.number(2), Pi()), build.HALF))
        case "erfc":
            z = build.multiply(build.MINUS_ONE, build.power(build.number(2), build.HALF), a)
            return build.multiply(build.number(2), build.call("normal_cdf", z))
        case "cot" | "coth":
            return build.power(build.call("tan" + expr.name[3:], a), build.MINUS_ONE)
    return expr


def _whole(expr: Expr) -> int | None:
    return int(expr.value) if isinstance(expr, Number) and expr.value.denominator == 1 else None


class _Planner:
    def __init__(self, outputs: Sequence[Expr], inputs: Sequence[Expr]) -> None:
        self.outputs, self.inputs = outputs, list(inputs)
        self.steps: dict[Step, int] = {}
        self.values: dict[Expr, int] = {leaf: self.step("input", detail=k) for k, leaf in enumerate(inputs)}
        self.logs: dict[Expr, tuple[int, int]] = {}
        self.wideness: dict[Expr, bool] = dict.fromkeys(inputs, False)
        self.one = self.value(build.ONE)

    def step(self, operation: str, *operands: int, detail: Any = None) -> int:
        if operation == "multiply":
            operands = tuple(sorted(k for k in operands if k != self.one)) or (self.one,)
        if operation in ("add", "multiply") and len(operands) == 1:
            return operands[0]
        return self.steps.setdefault(Step(operation, operands, detail), len(self.steps))

    def finish(self, outputs: Sequence[int]) -> Plan:
        """The steps that the outputs need, numbered afresh."""
        steps, needed = list(self.steps), set(outputs)
        for k in reversed(range(len(steps))):
            if k in needed:
                needed.update(steps[k].operands)
        place = {old: new for new, old in enumerate(sorted(needed))}
        kept = (steps[k]._replace(operands=tuple(place[j] for j in steps[k].operands)) for k in place)
        return Plan(tuple(kept), tuple(place[k] for k in outputs))

    def wide(self, expr: Expr) -> bool:
        """Whether the value may leave the range of floats at moderate arguments."""
        if expr not in self.wideness:
            if isinstance(expr, Call):
                simpler = _in_simpler_functions(expr)
                wide = expr.name == "exp" or expr.name in _POSITIVE | _SIGNED
                wide = wide or (expr.name == "abs" and self.wide(expr.arguments[0]))
                wide = wide if simpler is expr else self.wide(simpler)
            elif isinstance(expr, Power):
                wide = not isinstance(expr.exponent, Number) or self.wide(expr.base)
            elif isinstance(expr, Sum | Contract):
                wide = any(map(self.wide, expr.children))
                wide = wide or (isinstance(expr, Sum) and _normal_tails(expr) is not None)
            else:
                wide = False
            self.wideness[expr] = wide
        return self.wideness[expr]

    def value(self, expr: Expr) -> int:
        if expr not in self.values:
            self.values[expr] = self._value(expr)
        return self.values[expr]

    def _value(self, expr: Expr) -> int:
        match expr:
            case Number(value):
                return self.step("number", detail=value)
            case Pi():
                return self.step("pi")
            case Sum(terms):
                pure = all(rest is build.ONE or self.wide(rest) for _, rest in map(_scaled, terms))
                if (len(terms) == 2 and pure) or _normal_tails(expr):
                    return self._from_log(expr)
                return self.step("add", *map(self.value, terms))
            case Contract(factors) if not any(factor.shape for factor in factors):
                if sum(map(self.wide, factors)) > 1:
                    return self._from_log(expr)
                return self.step("multiply", *map(self.value, factors))
            case Power(base, exponent):
                if self.wide(base):
                    return self._from_log(expr)
                if (whole := _whole(exponent)) is not None:
                    return self.step("integer_power", self.value(base), detail=whole)
                return self.step("power", self.value(base), self.value(exponent))
            case Call("log", (argument,)):
                sign, log = self.signed_log(argument)
                return self._if_positive(sign, log)
            case Call(name, arguments):
                if (simpler := _in_simpler_functions(expr)) is not expr:
                    return self.value(simpler)
                if name in ("gamma_lower", "gamma_upper", "beta_lower"):
                    return self._from_log(expr)
                return self.step(name, *map(self.value, arguments))
            case Expectation(_, density) | LogMass(density):
                return self._integral(expr, density)
            case Variable() | Field():
                raise UsageError(f"{expr.name} has no numerical value")
        raise UsageError(f"a {type(expr).__name__} must be simplified before it is evaluated")

    def _if_positive(self, sign: int, result: int) -> int:
        return result if sign == self.one else self.step("if_positive", sign, result)

    def _from_log(self, expr: Expr) -> int:
        sign, log = self.signed_log(expr)
        return self.step("multiply", sign, self.step("exp", log))

    def signed_log(self, expr: Expr) -> tuple[int, int]:
        """The steps of the sign and of log |expr|."""
        if expr not in self.logs:
            self.logs[expr] = self._signed_log(expr)
        return self.logs[expr]

    def _signed_log(self, expr: Expr) -> tuple[int, int]:
        match None if expr in self.inputs else expr:
            case Number(value) if value:
                log = self.step("log_abs", self.value(expr))
                return self.value(build.ONE if value > 0 else build.MINUS_ONE), log
            case Contract(factors) if not any(factor.shape for factor in factors):
                signs, logs = zip(*map(self.signed_log, factors), strict=True)
                return self.step("multiply", *signs), self.step("add", *logs)
            case Power(base, exponent):
                sign, log = self.signed_log(base)
                log, whole = self.step("multiply", self.value(exponent), log), _whole(exponent)
                if whole is None:
                    return self.one, self._if_positive(sign, log)
                return sign if whole % 2 else self.one, log
            case Sum(terms) if tails := _normal_tails(Sum(terms)):
                factor, a, b = tails
                if b is None:
                    return self.signed_log(build.multiply(build.number(factor), build.call("normal_cdf", a)))
                sign, log = self.signed_log(build.number(factor))
                order = self.step("sign", self.value(build.subtract(a, b)))
                between = self.step("log_normal_between", self.value(a), self.value(b))
                return self.step("multiply", sign, order), self.step("add", log, between)
            case Sum(terms) if self.wide(expr):
                parts = [self.signed_log(term) for term in terms]
                flat = [k for part in parts for k in part]
                positive = all(sign == self.one for sign, _ in parts)
                return self.one if positive else self.step("sign_sum", *flat), self.step("log_sum", *flat)
            case Sum((build.ONE, rest) | (rest, build.ONE)):
                return self.step("sign", self.value(expr)), self.step("log1p_abs", self.value(rest))
            case Call("exp", (argument,)):
                return self.one, self.value(argument)
            case Call("abs", (argument,)):
                return self.one, self.signed_log(argument)[1]
            case Call(name, arguments) if name in _POSITIVE | _SIGNED:
                operands = [self.value(argument) for argument in arguments]
                log = self.step("lgamma" if name == "Gamma" else f"log_{name}", *operands)
                if name in _POSITIVE:
                    return self.one, log
                if name == "Gamma":
                    return self.step("sign_Gamma", *operands), log
                return self.step("sign", self.value(expr)), log
            case Call() as call if (simpler := _in_simpler_functions(call)) is not call:
                return self.signed_log(simpler)
        plain = self.value(expr)
        return self.step("sign", plain), self.step("log_abs", plain)

    @cached_property
    def means(self) -> dict[Density, list[Expr]]:
        """What is averaged under each density, so that one quadrature serves all."""
        found: dict[Density, list[Expr]] = {}
        for node in walk(*self.outputs):
            if isinstance(node, Expectation):
                found.setdefault(node.density, []).append(node.operand)
        return found

    def _integral(self, expr: Expr, density: Density) -> int:
        functions = self.means.get(density, []) if isinstance(expr, Expectation) else []
        free = [leaf for leaf in self.inputs if leaf not in density.observations]
        used = leaves([*density.parts, *functions], free)
        detail = plan_integrals(density, functions, used)
        results = self.step("integrals", *map(self.value, used), detail=detail)
        item = 1 + functions.index(expr.operand) if isinstance(expr, Expectation) else 0
        return self.step("item", results, detail=item)
