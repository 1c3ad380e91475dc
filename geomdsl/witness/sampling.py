"""Drawing an instance that is likely to be admissible. Nothing here need be right: the domain decides."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, product
from math import comb, prod
from random import Random
from typing import NamedTuple

import numpy as np
from flint import ctx, fmpq

from geomdsl.core.build import block_pick, call, multiply, number, power, take
from geomdsl.core.expr import (
    Block,
    Bound,
    Call,
    Contract,
    Delta,
    Density,
    Derivative,
    Exponential,
    Expr,
    Field,
    Finite,
    Lattice,
    Normal,
    Substitute,
    Sum,
    Variable,
    walk,
)
from geomdsl.witness import assumptions, cauchy
from geomdsl.witness.domain import Domain
from geomdsl.witness.frames import Layout, Part, dependence, parts
from geomdsl.witness.instance import Instance
from geomdsl.witness.polynomials import Exponents, Polynomial, symmetrised
from geomdsl.witness.problem import Problem
from geomdsl.witness.reals import (
    ONE,
    PRECISION,
    ZERO,
    Array,
    Inadmissible,
    Real,
    TooCostly,
    filled,
    identity,
    vector,
)
from geomdsl.witness.values import Values

_MOST_MONOMIALS = 800
_MOST_COEFFICIENTS = 200_000
_COEFFICIENTS = [fmpq(n) for n in (1, -1, 2, -2, 3, -3)]


class Style(NamedTuple):
    """`spread` is that of the values. A `flat` arbitrary density is uniform at the point itself,
    which makes its means exact. If `general`, every equation that can be solved is.
    If `rigid`, none is: their fields are constant, with entries 0, 1 and −1.
    With `exponents`, the plain values are those that tell powers apart."""

    spread: int
    flat: bool
    general: bool
    rigid: bool = False
    hyperbolic: bool = False
    exponents: bool = False


@lru_cache(maxsize=256)
def _monomials(count: int, degree: int) -> list[Exponents]:
    picks = (pick for k in range(degree + 1) for pick in combinations_with_replacement(range(count), k))
    return [tuple(map(pick.count, range(count))) for pick in picks]


def _factors(node: Expr) -> list[Expr]:
    return [f for factor in node.factors for f in _factors(factor)] if isinstance(node, Contract) else [node]


def _terms(node: Expr) -> list[Expr]:
    return [t for term in node.terms for t in _terms(term)] if isinstance(node, Sum) else [node]


class Sampler:
    def __init__(self, problem: Problem, domain: Domain) -> None:
        self.problem, self.domain = problem, domain
        factors = [factor for density in self._arbitrary for factor in _factors(density.kernel)]
        # A field of the observations that must be positive is the exponential of a polynomial.
        self.logarithms = {
            field: Field(field.name, field.chart, field.depends, observations=field.observations)
            for field in problem.fields
            if field.observations
            and not field.shape
            and (field in factors or [b.lower for b in field.bounds] == [True])
        }
        exponents = [f.arguments[0] for f in factors if isinstance(f, Call) and f.name == "exp"]
        self.exponents = {*(term for e in exponents for term in _terms(e)), *self.logarithms.values()}
        # Where the coordinates occur only as the arguments of fields, one point is as good as another.
        coordinates = problem.context.coordinates
        self.is_homogeneous = not any(coordinates in node.children for node in problem.nodes) and (
            coordinates not in (problem.relation.left, problem.relation.right)
        )
        kernels = walk(*(density.kernel for density in self._arbitrary))
        self.is_flat_only_at_zero = any(coordinates in node.children for node in kernels)
        self.narrowing = [
            Bound(target, limit, lower, operator == ">")
            for left, operator, right in (assumption.relation for assumption in problem.context.assumptions)
            for target, limit, lower in ((left, right, True), (right, left, False))
            if operator[0] == ">"
        ]
        self.sees_observations = any(
            isinstance(node, Derivative) and node.variable.kind == "observation" for node in problem.nodes
        )
        laws = [variable.law for variable in problem.variables]
        self.needs_definite = any(isinstance(law, Normal) and law.covariance.shape for law in laws)
        self.moves = problem.relation.operator == "∝" or any(isinstance(n, Substitute) for n in problem.nodes)

    @cached_property
    def _arbitrary(self) -> list[Density]:
        return [
            density
            for density in self.problem.densities
            if any(isinstance(node, Field) and node.observations for node in walk(density.kernel))
        ]

    def ends(self) -> Iterator[tuple[Expr | None, Expr | None]]:
        for density in self._arbitrary:
            yield from ((s.lower, s.upper) for s in density.supports if not isinstance(s, Finite))

    def draw(self, dimensions: Mapping[Block, int], style: Style, random: Random) -> Instance:
        with ctx.workprec(PRECISION):
            return _Draw(self, Instance(Layout(dimensions)), style, random).complete()


class _Draw:
    def __init__(self, sampler: Sampler, instance: Instance, style: Style, random: Random) -> None:
        self._sampler, self._instance, self._style, self._random = sampler, instance, style, random
        self._problem, self._layout = sampler.problem, instance.layout
        self._values = Values(random, style.spread, self._problem.numbers, style.exponents)
        self._evaluator = sampler.domain.evaluator(instance, guarded=False)
        self._definite = random.random() < (0.9 if sampler.needs_definite else 0.3)
        self._preferred = self._preferences()

    def _preferences(self) -> dict[Part | Expr, fmpq]:
        """Values that put an arbitrary density on a short interval, and that make it flat."""
        style, random = self._style, self._random
        found: dict[Part | Expr, fmpq] = {}
        if (style.flat and self._sampler.is_flat_only_at_zero) or self._sampler.is_homogeneous:
            found |= dict.fromkeys(parts(self._problem.context.coordinates), ZERO)
        for ends in self._sampler.ends():
            start = fmpq(-random.randint(0, 2), 2 if style.flat else 4)
            length = ONE if style.flat and not style.spread else fmpq(random.randint(3, 7), 4)
            if style.spread == 2 and (style.flat or random.random() < 0.3):
                start, length = self._values.between(None, None), abs(self._values.between(None, None))
            for end, value in zip(ends, (start, start + length), strict=True):
                if isinstance(end, Field):
                    found[end] = value
                elif end is not None:
                    found |= dict.fromkeys(dependence(end), value)
        return found

    def complete(self) -> Instance:
        instance, problem, sampler = self._instance, self._problem, self._sampler
        rigid, scales = self._style.rigid, self._hyperbolic()
        if rigid:
            instance.unsolved += problem.equations
        else:
            assumptions.define(instance, problem.equations, self._random, self._style.general)
        fields = [field for field in (*problem.fields, *scales) if field not in instance.definitions]
        instance.definitions |= {
            f: call("exp", sampler.logarithms[f]) for f in fields if f in sampler.logarithms
        }
        solvable = [
            e for e in cauchy.equations(instance) if self._style.general or self._random.random() < 0.3
        ]
        equation = self._random.choice(solvable) if solvable and not (rigid or scales) else None
        left = [
            residual for residual in instance.unsolved if not equation or residual is not equation.residual
        ]
        special = assumptions.leaves(instance, *left)
        adjustable = [
            field
            for field in fields
            if field in special and field not in sampler.logarithms and assumptions.is_linear(instance, field)
        ]
        wanted = 0 if rigid else self._random.choice((0, 1, 1, 1, 2))
        adjusted = self._random.sample(adjustable, min(len(adjustable), wanted))
        # What is adjusted needs room, and the rest of an equation must be simple for it to have a solution.
        others = (0,) if rigid else (0, 0, 0, 1, 1, 2) if adjusted else (0, 1, 2, 2, 3)
        limits = {field: (1, 2, 2, 3) if field in adjusted else others for field in special}
        limits |= dict.fromkeys(scales, (1,))
        kinds = ["constant", "coordinates", "point", "random"]
        variables = [variable for variable in problem.variables if variable not in instance.definitions]
        # A bound helps only if its limit is drawn first, and no one order suits them all.
        self._random.shuffle(variables)
        self._random.shuffle(fields)
        for variable in (v for kind in kinds for v in variables if v.kind == kind):
            self._variable(variable, instance.values)
        for field in (sampler.logarithms.get(field, field) for field in fields):
            instance.polynomials[field] = self._polynomial(field, limits.get(field, ()))
        order = [x for density in problem.densities for x in density.observations]
        for x in dict.fromkeys([*order, *(v for v in variables if v.kind == "observation")]):
            instance.values[x, None] = vector([self._observation(x)])
        for field in adjusted:
            assumptions.adjust(sampler.domain, instance, field)
        if equation:
            cauchy.solve(sampler.domain, instance, equation, self._random)
        if problem.relation.operator == "∝":
            self._second_point()
        return instance

    def _hyperbolic(self) -> list[Field]:
        """Makes each metric in an equation δ/h², and returns the h. A linear one gives constant curvature."""
        problem, scales = self._problem, []
        for metric in problem.context.invertible if self._style.hyperbolic else ():
            if isinstance(metric, Field) and metric in walk(*problem.equations):
                scales.append(Field(metric.name, metric.chart, metric.depends))
                self._instance.definitions[metric] = multiply(
                    power(scales[-1], number(-2)), Delta(metric.shape[0])
                )
                self._instance.special = True
        return scales

    def _second_point(self) -> None:
        """Far away, or where arbitrary functions must stay within their bounds, often near."""
        coordinates, instance = self._problem.context.coordinates, self._instance
        self._preferred = {}
        self._variable(coordinates, instance.second)
        if self._problem.fields and self._random.random() < 0.7:
            for part, there in instance.second.items():
                instance.second[part] = instance.values[part] + (there - instance.values[part]) * fmpq(1, 32)

    def _number(self, node: Expr | None) -> Real | None:
        with suppress(Inadmissible):
            return None if node is None else self._evaluator.numbers(node)[0]
        return None

    def _bounded(self, leaf: Field | Variable, target: Expr, preferred: fmpq | None) -> fmpq:
        bounds = (bound for bound in (*leaf.bounds, *self._sampler.narrowing) if bound.target is target)
        limits = [(bound.lower, self._number(bound.limit)) for bound in bounds]
        if isinstance(leaf, Variable) and isinstance(leaf.law, Exponential):
            limits.append((True, ZERO))
        lower = max((limit for low, limit in limits if low and limit is not None), default=None)
        upper = min((limit for low, limit in limits if not low and limit is not None), default=None)
        if (
            preferred is not None
            and (lower is None or preferred > lower)
            and (upper is None or preferred < upper)
        ):
            return preferred
        return self._values.between(lower, upper, isinstance(leaf, Variable) and leaf.integer)

    def _variable(self, variable: Variable, values: dict[Part, Array]) -> None:
        for part in parts(variable):
            target = variable if part[1] is None else take(variable, [block_pick(part[1])])
            preferred = self._preferred.get(part)
            draws = [self._bounded(variable, target, preferred) for _ in range(self._layout.size(part[1]))]
            if variable.kind == "point" and self._problem.fields and self._random.random() < 0.7:
                draws = list(
                    self._instance.values[self._problem.context.coordinates, part[1]] + vector(draws) / 8
                )
            values[part] = vector(draws)

    def _observation(self, x: Variable) -> Real:
        for density in self._problem.densities:
            if x in density.observations and x in self._problem.free:
                support = density.supports[density.observations.index(x)]
                if isinstance(support, Finite):
                    return self._number(self._random.choice(support.values)) or ZERO
                lower, upper = map(self._number, support)
                if isinstance(support, Lattice) and lower is not None:
                    return lower + self._values.between(ZERO, None if upper is None else upper - lower, True)
                return self._values.between(lower, upper)
        return self._bounded(x, x, None)

    def _polynomial(self, field: Field, special: tuple[int, ...]) -> Polynomial:
        """`special` has the degrees to choose from, for a field in an equation that is still unsolved."""
        random, style, sampler = self._random, self._style, self._sampler
        count, shape = self._layout.length(field.depends), self._layout.shape(field)
        degree = min(self._problem.degree + 1, 12) + sampler.moves * (2 + 2 * min(style.spread, 2))
        degree = min(degree, random.choice(special)) if special else degree
        while comb(count + degree, degree) > _MOST_MONOMIALS:
            degree -= 1
        # There must be enough powers of an observation for the scores to be independent.
        powers = self._layout.length(self._problem.context.blocks) + 1 + bool(style.spread)
        powers = max(powers, min(self._problem.degree, 12) * sampler.sees_observations)
        exponents = [
            a + b for a, b in product(_monomials(count, degree), _monomials(len(field.observations), powers))
        ]
        if len(exponents) * prod(shape) > _MOST_COEFFICIENTS:
            raise TooCostly("an array is too large")
        pool = _COEFFICIENTS
        if special and style.rigid:
            pool = [ZERO, ZERO, ONE, -ONE]
        elif special:
            pool = [*pool[:3], ONE, *[ZERO] * random.choice((0, 3, 12, 40))]
        elif style.spread:
            pool = [fmpq(n) for n in range(-9, 10)]
        if field.observations and not style.flat:
            pool = [value / (8 if style.spread else 2) for value in pool]
        coefficients = vector(random.choices(pool, k=len(exponents) * prod(shape))).reshape(
            len(exponents), 1, *shape
        )
        if style.spread >= 2 and not field.observations and not special:
            coefficients[0] = vector([self._values.between(None, None) for _ in range(prod(shape))]).reshape(
                1, *shape
            )
            coefficients[1:] *= self._values.between(None, None) if random.random() < 0.3 else ONE
        if (
            not shape
            and not field.observations
            and (field.bounds or field in self._preferred or sampler.narrowing)
        ):
            coefficients[0] = self._bounded(field, field, self._preferred.get(field))
        square = len(shape) == 2 and shape[0] == shape[1]
        unit = field in self._problem.context.invertible if style.rigid else None
        if square and special and (random.random() < 0.7 if unit is None else unit):
            coefficients[0] = identity(shape[0]) * vector(random.choices([ONE, ONE, -ONE], k=shape[0]))
        elif square and self._definite and not (special and style.rigid):
            coefficients[0] += identity(shape[0]) * (max(pool) * shape[0] + 1)
        elif sampler.needs_definite and self._definite and not shape and not field.observations:
            for row, monomial in enumerate(exponents):
                coefficients[row] += max(pool) * count * (2 in monomial and sum(monomial) == 2)
        if field.observations and field.bounds:
            coefficients *= fmpq(1, 64)
            coefficients[0] = self._bounded(field, field, None)
        polynomial = Polynomial(tuple(exponents), symmetrised(coefficients, field.symmetry))
        return self._log_kernel(polynomial, count, powers) if field in sampler.exponents else polynomial

    def _log_kernel(self, polynomial: Polynomial, count: int, powers: int) -> Polynomial:
        """Make a term of a kernel's exponent vanish at the point, or fall off towards an infinite end."""
        exponents, coefficients, _ = polynomial
        if any(None in ends for ends in self._sampler.ends()):
            size = len(exponents[0])
            tops = [
                tuple((powers + 2 - powers % 2) * (n == k) for n in range(size)) for k in range(count, size)
            ]
            falling = filled((len(tops), 1), -ONE)
            return Polynomial((*exponents, *tops), np.concatenate([coefficients * fmpq(1, 2), falling]))
        if self._style.flat:
            coefficients[[not any(monomial[:count]) for monomial in exponents]] = ZERO
        return polynomial
