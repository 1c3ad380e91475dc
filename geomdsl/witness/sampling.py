"""Drawing an instance that is likely to be admissible. Nothing here need be right: the domain decides."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing, suppress
from operator import ne
from random import Random

from flint import ctx, fmpq

from geomdsl.core.build import block_pick, call, multiply, number, power, take
from geomdsl.core.expr import Block, Delta, Exponential, Expr, Field, Finite, Lattice, Variable
from geomdsl.witness import adjusting, assumptions, cauchy
from geomdsl.witness.coefficients import Coefficients
from geomdsl.witness.domain import Domain
from geomdsl.witness.frames import Layout, Part, dependence, parts
from geomdsl.witness.instance import Instance
from geomdsl.witness.nodes import stand_in
from geomdsl.witness.polynomials import orbits
from geomdsl.witness.reals import ONE, PRECISION, ZERO, Inadmissible, Real
from geomdsl.witness.traits import Style, Traits
from geomdsl.witness.values import Values

# The order in which variables are drawn. The observations come last, after the fields.
_KINDS = ("constant", "coordinates", "point", "random")


def draw(
    traits: Traits, domain: Domain, dimensions: Mapping[Block, int], style: Style, random: Random
) -> Instance:
    with ctx.workprec(PRECISION), closing(Layout(dimensions)) as layout:
        return _Draw(traits, domain, Instance(layout), style, random).complete()


class _Draw:
    def __init__(
        self, traits: Traits, domain: Domain, instance: Instance, style: Style, random: Random
    ) -> None:
        self._traits, self._domain, self._instance = traits, domain, instance
        self._style, self._random = style, random
        self._problem, self._layout = traits.problem, instance.layout
        self._values = Values(random, style.spread, self._problem.numbers, style.exponents)
        self._evaluator = domain.evaluator(instance, guarded=False)
        self._coefficients = Coefficients(traits, self._layout, style, random, self._values)
        self._preferred = self._preferences()

    def _preferences(self) -> dict[Part | Expr, fmpq]:
        """Values that put an arbitrary density on a short interval, and that make it flat."""
        style, random = self._style, self._random
        found: dict[Part | Expr, fmpq] = {}
        if (style.flat and self._traits.is_flat_only_at_zero) or self._traits.is_homogeneous:
            found |= dict.fromkeys(parts(self._problem.context.coordinates), ZERO)
        for ends in self._traits.ends:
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
        instance, problem, random = self._instance, self._problem, self._random
        scales = self._define()
        leaves = dict.fromkeys([*problem.fields, *assumptions.leaves({}, *instance.definitions.values())])
        fields = [field for field in leaves if isinstance(field, Field) and field not in instance.definitions]
        equation = None if scales else self._differential_equation()
        left = [
            residual for residual in instance.unsolved if not equation or residual is not equation.residual
        ]
        involved = assumptions.leaves(instance.definitions, *left)
        special = [field for field in fields if field in involved]
        adjusted = self._adjusted(special)
        # What is adjusted needs room, and the rest of an equation must be simple for it to have a solution.
        degrees = (0,) if self._style.is_rigid else (0, 0, 0, 1, 1, 2) if adjusted else (0, 1, 2, 2, 3)
        room = (2, 2, 3) if self._style.is_rigid else (1, 2, 2, 3)
        limits = {field: random.choice(room if field in adjusted else degrees) for field in special}
        self._choose(fields, limits | dict.fromkeys(scales, 1))
        for field in adjusted:
            adjusting.adjust(self._domain, instance, field, self._wishes(field))
        if equation:
            cauchy.solve(self._domain, instance, equation, random)
        if problem.relation.operator == "∝":
            self._second_point()
        return instance

    def _define(self) -> list[Field]:
        """Gives fields and constants their definitions, and returns the h of each metric that is δ/h²."""
        instance, problem, style, scales = self._instance, self._problem, self._style, []
        for metric in problem.context.invertible if style.method == "hyperbolic" else ():
            if isinstance(metric, Field) and metric in assumptions.leaves({}, *problem.equations):
                scales.append(stand_in(metric))
                instance.definitions[metric] = multiply(power(scales[-1], number(-2)), Delta(metric.shape[0]))
                instance.special = True
        if style.is_rigid:
            instance.unsolved += problem.equations
        else:
            assumptions.define(instance, problem.equations, self._random, style.method == "general")
        for field in self._traits.positive:
            instance.definitions.setdefault(field, call("exp", stand_in(field)))
        return scales

    def _differential_equation(self) -> cauchy.Equation | None:
        found = [] if self._style.is_rigid else cauchy.equations(self._instance)
        found = [e for e in found if self._style.method == "general" or self._random.random() < 0.3]
        return self._random.choice(found) if found else None

    def _adjusted(self, special: list[Field]) -> list[Field]:
        if self._style.is_rigid:
            count = int(self._style.method == "perturbed")
        else:
            count = self._random.choice((0, 1, 1, 1, 2))
            special = [field for field in special if adjusting.is_linear(self._instance, field)]
            if self._layout.length(self._problem.context.blocks) > 2:
                # The high derivatives of a mean are too dear in many coordinates.
                special = [field for field in special if not field.observations]
        return self._random.sample(special, min(len(special), count))

    def _wishes(self, field: Field) -> dict[adjusting.Coefficient, Real]:
        """No change in any coefficient; or to perturb a constant field, a sparse change in one entry."""
        exponents, _, shape, _ = self._instance.polynomials[field]
        rows, free, random = range(len(exponents))[::-1], orbits(shape, field.symmetry), self._random
        if self._style.method != "perturbed" or not free:
            return {(row, orbit): ZERO for row in rows for orbit in free}
        orbit, top = random.choice(free), sum(exponents[-1])
        return {(row, orbit): random.choice((ZERO, ONE, -ONE)) for row in rows if sum(exponents[row]) == top}

    def _choose(self, fields: list[Field], limits: dict[Field, int]) -> None:
        instance, problem, random = self._instance, self._problem, self._random
        variables = [variable for variable in problem.variables if variable not in instance.definitions]
        # A bound helps only if its limit is drawn first, and no one order suits them all.
        random.shuffle(variables)
        random.shuffle(fields)
        for variable in (v for kind in _KINDS for v in variables if v.kind == kind):
            self._variable(variable, instance.values)
        for field in fields:
            is_plain = not field.shape and not field.observations
            is_placed = field.bounds or (is_plain and (field in self._preferred or self._traits.narrowing))
            value = self._bounded(field, field, self._preferred.get(field)) if is_placed else None
            instance.polynomials[field] = self._coefficients.polynomial(field, value, limits.get(field))
        order = [x for density in problem.densities for x in density.observations]
        for x in dict.fromkeys([*order, *(v for v in variables if v.kind == "observation")]):
            instance.values[x, None] = [self._observation(x)]

    def _second_point(self) -> None:
        """Far away, or where arbitrary functions must stay within their bounds, often near."""
        coordinates, instance = self._problem.context.coordinates, self._instance
        self._preferred = {}
        # A coordinate that stays where it was would hide a ratio that depends on it alone.
        for _ in range(4):
            self._variable(coordinates, instance.second)
            if all(all(map(ne, far, instance.values[part])) for part, far in instance.second.items()):
                break
        if self._problem.fields and self._random.random() < 0.7:
            for part, far in instance.second.items():
                instance.second[part] = [
                    a + (b - a) / 32 for a, b in zip(instance.values[part], far, strict=True)
                ]

    def _number(self, node: Expr | None) -> Real | None:
        with suppress(Inadmissible):
            return None if node is None else self._evaluator.number(node)
        return None

    def _bounded(self, leaf: Field | Variable, target: Expr, preferred: fmpq | None) -> fmpq:
        bounds = (bound for bound in (*leaf.bounds, *self._traits.narrowing) if bound.target is target)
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

    def _variable(self, variable: Variable, values: dict[Part, list[Real]]) -> None:
        for part in parts(variable):
            target = variable if part[1] is None else take(variable, [block_pick(part[1])])
            preferred = self._preferred.get(part)
            draws = [self._bounded(variable, target, preferred) for _ in range(self._layout.size(part[1]))]
            if variable.kind == "point" and self._problem.fields and self._random.random() < 0.7:
                here = self._instance.values[self._problem.context.coordinates, part[1]]
                draws = [a + b / 8 for a, b in zip(here, draws, strict=True)]
            values[part] = draws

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
