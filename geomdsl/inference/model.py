"""A model of a script, with values for its constants, ready to be compiled to numerical code."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from itertools import product
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from geomdsl.checking.session import Session, open_scope
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.build import ZERO, number, subtract, take
from geomdsl.core.expr import (
    Assemble,
    Density,
    Derivative,
    Expectation,
    Expr,
    Field,
    LogMass,
    Number,
    Pi,
    Substitute,
    Variable,
    walk,
)
from geomdsl.core.linear import with_children
from geomdsl.errors import Source, UsageError
from geomdsl.inference.numeric.program import compiled
from geomdsl.inference.rewriting import gamma_tail, is_arithmetic, replaced
from geomdsl.printing.numeric import leaves, log_abs
from geomdsl.syntax.spelling import canonical

if TYPE_CHECKING:
    from geomdsl.components.algebra import ComponentAlgebra

T = TypeVar("T")
# An open scope, or what `open_scope` takes: a path, the name of a library file, or text.
Script = Session | Path | str | Source


class Condition(NamedTuple):
    """`slack` > 0, or ≥ 0 unless `strict`. `name` says where it was declared."""

    slack: Expr
    strict: bool
    name: str


class Model:
    """Expressions of one model in closed form, in terms of its coordinates and of what the data supply.

    `size` and `estimates` are the constants `n` and `λ_hat` of a prior. `columns` are the observations,
    and then the covariates: the constants of the density that were given no value.
    """

    def __init__(self, script: Script, name: str | None, constants: Mapping[str, float] | None) -> None:
        session = self.session = script if isinstance(script, Session) else open_scope(script, name)
        context = self._context = session.context
        if not all(block.single for block in context.blocks):
            raise UsageError(
                f"{session.name} is a manifold of any dimension",
                hints=["name a model, which lists its coordinates"],
            )
        self.parameters = context.coordinates
        self.names, self.coordinates = list(session.coordinates), list(session.coordinates.values())
        self._constants = {canonical(name): variable for name, variable in session.constants.items()}
        self._values: dict[Expr, Expr] = {
            self._constant(name): number(Fraction(str(finite(name, value))))
            for name, value in (constants or {}).items()
        }
        self._closed: dict[Expr, Expr] = {}
        self._supplied: dict[str, Expr] = {}
        density = context.density
        used = frozenset().union(*(part.variables for part in density.parts)) if density else frozenset()
        self.covariates = [v for v in self._constants.values() if v in used and v not in self._values]
        self.columns = [*(density.observations if density else ()), *self.covariates]
        self.size = self._from_data("n")
        # A parent may have declared λ_hat for a coordinate that this model calls μ.
        inherited = {
            session.expression(name[:-4]).expr: name
            for name in self._constants
            if name.endswith("_hat") and session.declares(name[:-4])
        }
        self.estimates = [
            self._from_data(f"{canonical(name)}_hat", inherited.get(coordinate))
            for name, coordinate in session.coordinates.items()
        ]
        self.conditions = self._conditions()

    def _constant(self, name: str) -> Variable:
        if canonical(name) not in self._constants:
            known = ", ".join(self.session.constants) or "none"
            raise UsageError(f"{self.session.name} has no constant {name}", hints=[f"its constants: {known}"])
        return self._constants[canonical(name)]

    def _from_data(self, name: str, alias: str | None = None) -> Variable:
        """The constant that the data supply under this name, unless the script means something else by it."""
        variable = self._constants.get(alias or name)
        if variable is None or variable in self._values or variable in self.covariates:
            variable = Variable(name, "constant")
        if not self.session.declares(name):
            self._supplied[name] = variable
        return variable

    def axis(self, name: str) -> int:
        spelt = [canonical(known) for known in self.names]
        if canonical(name) not in spelt:
            hint = f"its coordinates: {', '.join(self.names)}"
            raise UsageError(f"{self.session.name} has no coordinate {name}", hints=[hint])
        return spelt.index(canonical(name))

    def axes(self, *exprs: Expr) -> list[int]:
        """The coordinates that occur in closed forms."""
        return [self.coordinates.index(leaf) for leaf in leaves(exprs, self.coordinates)]

    @property
    def density(self) -> Density:
        """The density as the script declares it."""
        density = self._context.density
        if density is None or any(isinstance(node, Field) for node in walk(*density.parts)):
            raise UsageError(
                f"{self.session.name} has no density of its own", hints=["declare one: density ∝ …"]
            )
        return density

    @property
    def closed_density(self) -> Density:
        return replaced(self.density, {part: self.closed(part) for part in self.density.parts})

    @property
    def log_density(self) -> Expr:
        """ℓ, with the kernel as the script writes it, which is the form least likely to cancel."""
        density = self.density
        mass = ZERO if density.normalised else self.closed(LogMass(density))
        return subtract(log_abs(self.closed(density.kernel)), mass)

    def closed(self, expr: Expr) -> Expr:
        """A scalar with only arithmetic and unsolved integrals left, and the constants' values put in."""
        closed = replaced(self._leaves_closed(expr), self._values, substitute=True)
        masses = (node for node in walk(closed) if isinstance(node, LogMass))
        return replaced(
            closed, {mass: tail for mass in masses if (tail := gamma_tail(mass.density, self.parameters))}
        )

    def _leaves_closed(self, expr: Expr) -> Expr:
        if expr not in self._closed:
            if isinstance(expr, Number | Pi | Variable) or expr in self.coordinates:
                result = expr
            elif is_arithmetic(expr):
                result = with_children(expr, [self._leaves_closed(child) for child in expr.children])
            else:
                result = self.simplified(expr)
            self._closed[expr] = result
        return self._closed[expr]

    def simplified(self, expr: Expr) -> Expr:
        """In the algebra's normal form, whereas `closed` keeps the arithmetic as it is written."""
        return self._exactly(lambda algebra: algebra.simplify(expr))

    def _exactly(self, step: Callable[[ComponentAlgebra], T]) -> T:
        self.session.engines.restart()
        try:
            return self.session.engines.concretely(self._context, step)
        except (Undefined, Unsupported) as reason:
            raise UsageError(f"no formula to compute with: {reason}") from reason

    def convergence(self, expr: Expr) -> list[tuple[Expr, frozenset[int]]]:
        """Closed forms, each with the signs that it has wherever the means in `expr` exist."""
        if is_arithmetic(expr):
            return list(dict.fromkeys(pair for child in expr.children for pair in self.convergence(child)))
        if not any(isinstance(node, Expectation | LogMass) for node in walk(expr)):
            return []
        found = self._exactly(lambda algebra: algebra.convergence(expr))
        return [(self.closed(value), signs) for value, signs in found]

    def read(self, text: str, origin: str) -> Expr:
        """An expression that the user typed, where `origin` names the option."""
        return self.session.expression(text, origin=origin, **self._supplied).expr

    def require_values(self, exprs: Sequence[Expr], known: Collection[Expr], what: str) -> None:
        """Refuse closed forms that use anything arbitrary besides the coordinates and `known`."""
        for node in walk(*exprs):
            if isinstance(node, Field):
                raise UsageError(f"{what} uses {node.name}, which is an arbitrary function")
        for variable in frozenset().union(*(expr.variables for expr in exprs)) - {self.parameters, *known}:
            if variable.kind != "constant":
                raise UsageError(f"{what} depends on {variable.name}, and not on the parameters alone")
            raise UsageError(
                f"{what} uses the constant {variable.name}, which has no value",
                hints=[f"give it one with --set {variable.name}=…"],
            )

    def averaged(self, expr: Expr, what: str) -> tuple[Expr, dict[Expr, Variable]]:
        """The closed form with E[…] averaged over the covariates too, and what its new constants average.

        So Fisher's metric is the mean of the rows' metrics, and Jeffreys' prior is the whole design's.
        """
        covariates = frozenset(self.covariates)
        varying = [n for n in walk(expr) if isinstance(n, Expectation) and n.variables & covariates]
        for node in walk(expr):
            if isinstance(node, Derivative | Substitute) and not set(varying).isdisjoint(walk(node)):
                raise UsageError(f"{what} differentiates or moves a mean E[…] that depends on a covariate")
        means: dict[Expr, Variable] = {}

        def mean(component: Expr) -> Variable:
            return means.setdefault(self.closed(component), Variable("mean", "constant"))

        def means_of(node: Expr) -> Expr:
            parts = tuple((picks, mean(take(node, picks))) for picks in product(*node.shape))
            return Assemble(node.shape, parts) if node.shape else parts[0][1]

        closed = self.closed(replaced(expr, {node: means_of(node) for node in varying}))
        for covariate in closed.variables & covariates:
            raise UsageError(
                f"{what} uses {covariate.name}, which changes from row to row",
                hints=[f"E[{covariate.name}] is its mean over the rows"],
            )
        return closed, {part: variable for part, variable in means.items() if variable in closed.variables}

    def _conditions(self) -> list[Condition]:
        """The ranges and assumptions on the coordinates and covariates. Those on values are checked."""
        names = dict(zip(self.coordinates, self.names, strict=True))
        found = [
            Condition(
                subtract(target, limit) if lower else subtract(limit, target),
                strict,
                f"the declared range of {names.get(target, variable.name)}",
            )
            for variable in (self.parameters, *self._constants.values())
            for target, limit, lower, strict in variable.bounds
        ]
        for name, (left, operator, right) in self._context.assumptions:
            slack = subtract(left, right)
            if any(isinstance(node, Field) for node in walk(slack)):
                continue
            if operator in (">", ">="):
                found.append(Condition(slack, operator == ">", f"the assumption {name}"))
            elif operator == "=" and not slack.shape and self.parameters not in slack.variables:
                found += [
                    Condition(s, False, f"the assumption {name}") for s in (slack, subtract(right, left))
                ]
            elif self.parameters in slack.variables:
                raise UsageError(f"the assumption {name} is an equation, so the coordinates are not free")
        kept = []
        for slack, strict, name in found:
            closed = self.closed(slack)
            if not closed.variables:
                (value,) = compiled([closed], [])()
                if not (value > 0 if strict else value >= 0):
                    raise UsageError(f"the values that were set break {name}")
            elif closed.variables <= {self.parameters, *self.covariates}:
                kept.append(Condition(closed, strict, name))
        return kept


def finite(name: str, value: float) -> float:
    if not (isinstance(value, Real) and math.isfinite(value)):
        raise UsageError(f"the value of {name} must be a finite number, not {value!r}")
    return float(value)


def listed(texts: str | Sequence[str]) -> list[str]:
    """An option that takes one text or several, without repeats."""
    return [texts] if isinstance(texts, str) else list(dict.fromkeys(texts))
