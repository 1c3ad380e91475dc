"""What is certain about the region on which equations are to be solved."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy

from geomdsl.components.evaluator import Evaluator
from geomdsl.components.hypotheses import bound_signs
from geomdsl.components.jets import jet_of
from geomdsl.core import build
from geomdsl.core.expr import Bound
from geomdsl.scalars import ANY, NEGATIVE, NONNEGATIVE, NONZERO, POSITIVE, Condition, Scalar

# The sign of a longer sum is hardly ever found.
_MOST_TERMS = 12


class Domain:
    """The declared ranges, narrowed by the assumptions and by `conditions`."""

    def __init__(self, evaluator: Evaluator, conditions: Sequence[Condition]) -> None:
        self._evaluator, self.field = evaluator, evaluator.field
        self.conditions = list(conditions)
        self.coordinates, self.jets = evaluator.coordinates, evaluator.jets
        self._non_zero = {f for value, signs in conditions if signs <= NONZERO for f in self.bases(value)}
        facts = [
            Condition(evaluator.scalar(build.subtract(a, b)), NONNEGATIVE)
            for a, _, b in evaluator.context.facts
        ]
        walls = [
            c
            for c in conditions
            if c.signs != NONNEGATIVE or not self.field.signs(c.value, facts) <= NONNEGATIVE
        ]
        walls += evaluator.hypotheses.constraints()
        self._walls = [value for value, signs in walls if not signs >= NONZERO and self.varies(value)]

    def line(self, coordinate: Scalar) -> Domain:
        """The same region, with the other coordinates taken as constants."""
        line = copy(self)
        line.coordinates = [coordinate]
        return line

    def varies(self, value: Scalar) -> bool:
        return self.field.depends(value, *self.coordinates)

    def factors(self, value: Scalar) -> list[Scalar]:
        return [factor for factor, _ in self.field.factor(value)[1]] if value else []

    def bases(self, value: Scalar) -> list[Scalar]:
        """The irreducible factors, with those of a root's argument in place of the root."""
        found = []
        for factor in self.factors(value):
            generator = factor.generator
            found += (
                self.bases(generator.arguments[0]) if generator and generator.kind == "root" else [factor]
            )
        return found

    def never_zero(self, value: Scalar) -> bool:
        return bool(value) and all(
            factor in self._non_zero
            or (factor.size <= _MOST_TERMS and self.field.signs(factor, self.conditions) <= NONZERO)
            for factor in self.bases(value.numerator)
        )

    def smooth(self, value: Scalar) -> bool:
        """Whether a value certainly has no pole and no kink in the region."""
        for generator in value.generators:
            if generator.kind in ("log", "root", "sign") and not self.never_zero(generator.arguments[0]):
                return False
            if (
                generator.kind in ("Gamma", "polygamma")
                and self.field.signs(generator.arguments[-1], self.conditions) != POSITIVE
            ):
                return False
            if not all(map(self.smooth, generator.arguments)):
                return False
        return all(self.never_zero(factor.value) for factor in value.below)

    def meets(self, value: Scalar, bounds: Iterable[Bound]) -> bool | None:
        """Whether a value lies within bounds everywhere (True) or nowhere (False), if either is certain."""
        answer: bool | None = True
        for _, limit, lower, strict in bounds:
            gap = (value - self._evaluator.scalar(limit)) * (1 if lower else -1)
            signs = self.field.signs(gap, self.conditions)
            if not signs & bound_signs(strict):
                return False
            if not signs <= bound_signs(strict):
                answer = None
        return answer

    def connected(self) -> bool:
        """Whether the region is certainly convex, and no pole or other excluded zero cuts it."""
        field = self.field
        walls = [c for c in self.conditions if not c.signs >= NONZERO]
        cuts = [f for f in self._non_zero if self.varies(f)]
        cuts += [f.value for c in self.conditions for f in c.value.below if self.varies(f.value)]
        if any(field.signs(cut, walls) not in (POSITIVE, NEGATIVE) for cut in cuts):
            return False
        if any(c.signs == ANY and c.value.has_singular and self.varies(c.value) for c in self.conditions):
            return False
        if any(self.varies(g.value) and g.kind != "symbol" for wall in self._walls for g in wall.generators):
            return False
        return not any(self.varies(field.diff(wall, x)) for wall in self._walls for x in self.coordinates)

    def _has_parameters(self, value: Scalar) -> bool:
        """Whether it depends on a constant, a point or an arbitrary function."""
        others = self._evaluator.symbols_under(value).difference(self.coordinates)
        return bool(others) or any(map(jet_of, value.leaves))

    def _almost_never_zero(self, factor: Scalar) -> bool:
        """Whether, whatever the constants, it is a polynomial in the coordinates that is not zero."""
        if any(self.varies(g.value) and g.value not in self.coordinates for g in factor.generators):
            return False
        return any(
            self.never_zero(coefficient) for _, coefficient in self.field.collect(factor, self.coordinates)
        )

    def somewhere_non_zero(self, values: Iterable[Scalar]) -> bool:
        """Whether, for every value of the constants, there is a point at which none of the values is zero."""
        if not self._evaluator.hypotheses.solvable:
            return False
        doubtful = [
            factor
            for value in values
            for factor in self.factors(value.numerator)
            if not self.never_zero(factor) and not self._almost_never_zero(factor)
        ]
        # One sample speaks for all constants only if neither the factors nor the region depend on them.
        if doubtful and any(map(self._has_parameters, [*doubtful, *self._walls])):
            return False
        # The equations were differentiated, which says nothing on the edge of the domain.
        inside = [*self.conditions, *self._evaluator.hypotheses.interior()]
        return self.field.inhabited([*inside, *(Condition(factor, NONZERO) for factor in doubtful)])

    def fixed_zeros(self, value: Scalar) -> Scalar:
        """The product of the factors that some values of the constants may make zero everywhere."""
        factors = self.factors(value.numerator)
        return self.field.product(f for f in factors if not self.varies(f) and not self.never_zero(f))

    def densely_non_zero(self, values: Sequence[Scalar]) -> bool:
        """Whether, for every value of the constants, the values vanish on no open set."""
        doubtful = [value for value in values if not self.never_zero(value)]
        analytic = all(_is_analytic(factor) for value in doubtful for factor in self.factors(value.numerator))
        return not doubtful or (analytic and self.somewhere_non_zero(doubtful))


def _is_analytic(value: Scalar) -> bool:
    return all(
        generator.kind not in ("sign", "root", "parity") and all(map(_is_analytic, generator.arguments))
        for generator in value.generators
    )
