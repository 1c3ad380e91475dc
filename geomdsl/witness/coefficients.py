"""Drawing the polynomial that stands for a field."""

from __future__ import annotations

from functools import lru_cache
from itertools import combinations_with_replacement, product
from math import comb, prod
from random import Random

from flint import fmpq

from geomdsl.core.expr import Field
from geomdsl.witness.frames import Layout
from geomdsl.witness.monomials import Exponents
from geomdsl.witness.polynomials import Polynomial, orbits, symmetrised
from geomdsl.witness.reals import ONE, ZERO, Real, TooCostly
from geomdsl.witness.traits import Style, Traits
from geomdsl.witness.values import Values

_HIGHEST_ORDER = 12
_MOST_MONOMIALS = 800
_MOST_COEFFICIENTS = 200_000
_PLAIN = [fmpq(n) for n in (1, -1, 2, -2, 3, -3)]
_DIGITS = [fmpq(n) for n in range(-9, 10)]


@lru_cache(maxsize=256)
def _monomials(*shapes: tuple[int, int]) -> tuple[Exponents, ...]:
    """For each set of so many variables, up to such a degree. The constant comes first."""
    sets = []
    for count, degree in shapes:
        picks = (pick for k in range(degree + 1) for pick in combinations_with_replacement(range(count), k))
        sets.append([tuple(map(pick.count, range(count))) for pick in picks])
    return tuple(sum(exponents, ()) for exponents in product(*sets))


class Coefficients:
    """The polynomials of one instance. If they are `definite`, its matrices are likely to be so."""

    def __init__(self, traits: Traits, layout: Layout, style: Style, random: Random, values: Values) -> None:
        self._traits, self._layout, self._style = traits, layout, style
        self._random, self._values = random, values
        self._definite = random.random() < (0.9 if traits.needs_definite else 0.3)
        # An inequality must hold all the way between two points, as it may for a function that varies slowly.
        self._stretch = random.choice((1, 4, 16, 256)) if traits.moves and traits.narrowing else 1

    def polynomial(self, field: Field, value: Real | None, limit: int | None) -> Polynomial:
        """`value` is the one wanted at the origin. An unsolved equation puts a `limit` on the degree."""
        style, traits, random = self._style, self._traits, self._random
        count, shape = self._layout.length(field.depends), self._layout.shape(field)
        # There must be enough powers of an observation for the scores to be independent.
        powers = self._layout.length(traits.problem.context.blocks) + 1 + bool(style.spread)
        powers = max(powers, min(traits.problem.degree, _HIGHEST_ORDER) * traits.sees_observations)
        exponents = _monomials((count, self._degree(count, limit)), (len(field.observations), powers))
        if len(exponents) * prod(shape) > _MOST_COEFFICIENTS:
            raise TooCostly("an array is too large")
        pool, free = self._pool(field, limit is not None), orbits(shape, field.symmetry)
        drawn, width = random.choices(pool, k=len(exponents) * len(free)), len(free)
        rows = [drawn[n * width : (n + 1) * width] for n in range(len(exponents))]
        if style.spread >= 2 and not field.observations and limit is None:
            factor = self._values.between(None, None) if random.random() < 0.3 else ONE
            rows = [[self._values.between(None, None) for _ in free], *_scaled(rows[1:], factor)]
        if self._stretch != 1:
            rows = [
                [c / self._stretch ** sum(m[:count]) for c in row]
                for row, m in zip(rows, exponents, strict=True)
            ]
        if field.observations and field.bounds:
            rows = _scaled(rows, fmpq(1, 64))
        if value is not None:
            rows[0] = [value] * len(free)
        if len(shape) == 2 and shape[0] == shape[1]:
            rows[0] = self._matrix(field, rows[0], max(pool), limit is not None)
        elif traits.needs_definite and self._definite and not shape and not field.observations:
            # The covariance may be its Hessian.
            for row, monomial in zip(rows, exponents, strict=True):
                row[0] += max(pool) * count * (2 in monomial and sum(monomial) == 2)
        if field in traits.exponents:
            exponents, rows = self._log_kernel(exponents, rows, count, powers)
        if style.method == "perturbed" and limit is not None:
            rows[1:] = _scaled(rows[1:], ZERO)
        return Polynomial(exponents, [symmetrised(row, free) for row in rows], shape)

    def _degree(self, count: int, limit: int | None) -> int:
        """All that the claim can see at a point, and more if it compares points or solves an equation."""
        traits = self._traits
        degree = min(traits.problem.degree + bool(traits.moves or traits.problem.equations), _HIGHEST_ORDER)
        degree += traits.moves * (2 + 2 * min(self._style.spread, 2))
        degree = degree if limit is None else min(degree, limit)
        while comb(count + degree, degree) > _MOST_MONOMIALS:
            degree -= 1
        return degree

    def _pool(self, field: Field, sparse: bool) -> list[fmpq]:
        style = self._style
        if sparse and style.is_rigid:
            pool = [ZERO, ZERO, ONE, -ONE]
        elif sparse:
            pool = [*_PLAIN[:3], ONE, *[ZERO] * self._random.choice((0, 3, 12, 40))]
        else:
            pool = _DIGITS if style.spread else _PLAIN
        is_tame = field.observations and not style.flat
        return [value / (8 if style.spread else 2) for value in pool] if is_tame else pool

    def _matrix(self, field: Field, drawn: list[Real], largest: fmpq, sparse: bool) -> list[Real]:
        """The value of a square matrix at the origin, on each of its orbits."""
        random, rigid, shape = self._random, sparse and self._style.is_rigid, self._layout.shape(field)
        entries = [divmod(orbit[0][0], shape[0]) for orbit in orbits(shape, field.symmetry)]
        if sparse and (field in self._traits.problem.context.invertible if rigid else random.random() < 0.7):
            # A signed permutation. Each pair that it swaps is a pair of null directions.
            order = random.sample(range(shape[0]), shape[0])
            swaps = random.randint(1, max(1, shape[0] // 2)) if self._style.method == "perturbed" else 0
            pairs = list(zip(order[0::2][:swaps], order[1::2], strict=False))
            partner = dict(pairs) | {j: i for i, j in pairs}
            return [random.choice((ONE, ONE, -ONE)) * (partner.get(i, i) == j) for i, j in entries]
        shift = (largest * shape[0] + 1) * (self._definite and not rigid)
        return [value + shift * (i == j) for value, (i, j) in zip(drawn, entries, strict=True)]

    def _log_kernel(
        self, exponents: tuple[Exponents, ...], rows: list[list[Real]], count: int, powers: int
    ) -> tuple[tuple[Exponents, ...], list[list[Real]]]:
        """Make a term of a kernel's exponent fall off towards an infinite end, or vanish at the point."""
        if any(None in ends for ends in self._traits.ends):
            size, top = len(exponents[0]), powers + 2 - powers % 2
            tops = [tuple(top * (n == k) for n in range(size)) for k in range(count, size)]
            return (*exponents, *tops), _scaled(rows, fmpq(1, 2)) + [[-ONE]] * len(tops)
        if self._style.flat:
            rows = [row if any(m[:count]) else [ZERO] for row, m in zip(rows, exponents, strict=True)]
        return exponents, rows


def _scaled(rows: list[list[Real]], factor: fmpq) -> list[list[Real]]:
    return rows if factor == 1 else [[factor * value for value in row] for row in rows]
