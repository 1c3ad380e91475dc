"""What an exported program computes, whatever its language."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from geomdsl.core import build
from geomdsl.core.expr import Derivative, Expr, Finite, Lattice, Number, Variable
from geomdsl.errors import UsageError
from geomdsl.frontends import comments
from geomdsl.inference.model import Model
from geomdsl.printing import code
from geomdsl.printing.code import Code
from geomdsl.printing.numeric import Plan, leaves, plan
from geomdsl.syntax.spelling import canonical


class Guard(NamedTuple):
    """`left` is `>`, `>=` or `<=`, `<` to `right`, a `whole` number above it, or `among` the `right`."""

    left: Expr
    operator: str
    right: tuple[Expr, ...]


class Function(NamedTuple):
    """It is `value` where every guard holds, and minus infinity elsewhere."""

    name: str
    inputs: list[Expr]
    guards: list[Guard]
    value: Expr

    @property
    def plan(self) -> Plan:
        """Of the value, and then of the parts of each guard."""
        return plan([self.value, *(p for g in self.guards for p in (g.left, *g.right))], self.inputs)

    def conditions(self, parts: list[Code]) -> list[tuple[str, Code, list[Code]]]:
        """Each guard's operator and sides, from the code of their parts."""
        rest = iter(parts)
        return [(guard.operator, next(rest), [next(rest) for _ in guard.right]) for guard in self.guards]

    @property
    def positive(self) -> list[int]:
        """The positions of the inputs that the guards plainly keep from being negative."""
        found: set[Expr] = set()
        # Twice, since x ≥ k may come before k > 0.
        for left, operator, (limit, *_) in [*self.guards, *self.guards]:
            if operator in (">", ">=") and (
                limit in found or (isinstance(limit, Number) and limit.value >= 0)
            ):
                found.add(left)
        return [k for k, leaf in enumerate(self.inputs) if leaf in found]


class Limit(NamedTuple):
    """A `lower` or `upper` bound in earlier coordinates. A column in it stands for its `min` or `max`."""

    coordinate: Expr
    side: str
    value: Expr
    extreme: str


def _sides(slack: Expr, strict: bool) -> Guard:
    """`a - b > 0` as `a > b`."""
    terms = getattr(slack, "terms", (slack,))
    above: list[Expr] = [build.ZERO]
    below = above.copy()
    for term in terms:
        factors = getattr(term, "factors", (term,))
        if isinstance(factors[0], Number) and factors[0].value < 0:
            below.append(build.multiply(build.number(-factors[0].value), *factors[1:]))
        else:
            above.append(term)
    return Guard(build.add(*above), ">" if strict else ">=", (build.add(*below),))


class Posterior:
    """`rows` has the observations and covariates, and `known` the other constants that have no value."""

    def __init__(self, model: Model, prior: str, covariates: Sequence[str]) -> None:
        self.model, self.prior_text = model, " ".join(prior.split())
        density = model.closed_density
        unset = {canonical(variable.name): variable for variable in model.covariates}
        if stray := [name for name in covariates if canonical(name) not in unset]:
            hint = f"its constants with no value: {', '.join(unset) or 'none'}"
            raise UsageError(f"{stray[0]} is not a constant of the density", hints=[hint])
        self.rows: list[Expr] = list(
            dict.fromkeys([*density.observations, *(unset[canonical(c)] for c in covariates)])
        )
        log_density, log_prior = model.log_density, self._log_prior(prior)
        self.known: list[Expr] = sorted(
            (log_density.variables | log_prior.variables).union(model.covariates)
            - {model.parameters, *self.rows},
            key=repr,
        )
        model.require_values([log_density, log_prior], [*self.rows, *self.known], "the model or its prior")
        self.support = list(self._support())
        self.ranges = [_sides(slack, strict) for slack, strict, _ in model.conditions]
        fixed = [guard for guard in self.ranges if not leaves([guard.left, *guard.right], self.rows)]
        self.density = self._function("log_density", self.rows, [*self.ranges, *self.support], log_density)
        self.prior = self._function("log_prior", [], fixed, log_prior)

    @property
    def names(self) -> dict[Expr, str]:
        others = (variable for variable in (*self.rows, *self.known) if isinstance(variable, Variable))
        return dict(zip(self.model.coordinates, self.model.names, strict=True)) | {v: v.name for v in others}

    def _log_prior(self, text: str) -> Expr:
        read = self.model.read(text, "--prior")
        if read.shape:
            raise UsageError("the prior has free indices", hints=["a prior is a scalar"])
        prior = self.model.closed(read)
        for variable in prior.variables:
            if variable in self.rows or variable.kind not in ("constant", "coordinates"):
                raise UsageError(f"the prior depends on {variable.name}, and not on the parameters alone")
        if isinstance(prior, Number) and prior.value <= 0:
            raise UsageError("the prior is not positive")
        return build.call("log", prior)

    def _support(self) -> Iterator[Guard]:
        density = self.model.closed_density
        for x, support in zip(density.observations, density.supports, strict=True):
            if isinstance(support, Finite):
                yield Guard(x, "among", support.values)
                continue
            ends = zip((">=", "<="), support, strict=True)
            yield from (Guard(x, operator, (end,)) for operator, end in ends if end is not None)
            if isinstance(support, Lattice):
                yield Guard(x, "whole", (support.lower,))

    def _function(self, name: str, first: list[Expr], guards: list[Guard], value: Expr) -> Function:
        parts = [value, *(part for guard in guards for part in (guard.left, *guard.right))]
        return Function(name, [*first, *self.model.coordinates, *leaves(parts, self.known)], guards, value)

    def limits(self) -> tuple[list[Limit], bool]:
        """The guards that are linear in their last coordinate, solved for it, and whether others remain."""
        model, found, loose = self.model, [], False
        for left, operator, right in (*self.ranges, *self.support):
            axes = model.axes(left, *right)
            if not axes:
                continue
            slack = build.subtract(left, right[0]) if operator[0] == ">" else build.subtract(right[0], left)
            coordinate, block = model.coordinates[axes[-1]], model.parameters.shape[0][axes[-1]]
            slope = model.closed(build.take(Derivative(slack, model.parameters, (block,)), [block]))
            if not (isinstance(slope, Number) and slope.value) or set(leaves([slack], self.rows)) - {left}:
                loose = True
                continue
            root = build.subtract(coordinate, build.divide(slack, slope))
            value = model.simplified(root)
            side, extreme = "lower" if slope.value > 0 else "upper", "min" if operator[0] == ">" else "max"
            found.append(Limit(coordinate, side, value, extreme))
        return found, loose


def comment(posterior: Posterior, mark: str) -> str:
    """The head of a program, in ASCII for the sake of older Stan compilers."""
    law = posterior.model.session.scope.laws[-1]
    statement = comments.without(law.span.to(law.node.observations[-1][1].span))
    lines = [
        f"The model {posterior.model.session.name}, exported by geomdsl.",
        f"  {statement}",
        f"  prior: {posterior.prior_text}",
    ]
    return "\n".join(f"{mark} {code.transliterated(line)}" for line in lines)
