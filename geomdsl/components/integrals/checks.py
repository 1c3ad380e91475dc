"""The mistakes that a density can have. Each is reported only when it is certain."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from flint import ctx

from geomdsl.components.integrals.convergence import Convergence, pieces
from geomdsl.components.integrals.growth import End, ends
from geomdsl.components.integrals.line import Line
from geomdsl.components.integrals.segment import Stuck, is_constant
from geomdsl.components.integrals.series import Series
from geomdsl.components.integrals.support import Path, Region
from geomdsl.components.singularities import has_kinks
from geomdsl.core.algebra import Notation, Undefined, Unsupported
from geomdsl.core.expr import Block, Expr, Pi, Take, Variable, walk
from geomdsl.printing.text import to_text
from geomdsl.scalars import NEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, Condition, Scalar, Signs

_BITS = 64
_POINTS = 4


class DensityCheck:
    def __init__(self, region: Region, kernel: Scalar) -> None:
        self._region, self._kernel, self._field = region, kernel, region.field
        self._depth = len(region.observations)

    def support(self) -> None:
        for path, axis in self._axes():
            name = self._region.density.observations[len(path)].name
            if isinstance(axis, list):
                if not axis and not path:
                    raise self._error(f"the support of {name} is empty")
            elif axis.lower is not None and axis.upper is not None:
                length = axis.upper - axis.lower
                if isinstance(axis, Line) and self._field.signs(length) <= NONPOSITIVE:
                    raise self._error(f"the support of {name} is empty", "write its lower end first")
                if self._somewhere(length, NEGATIVE):
                    needed = f"{self._text(axis.lower, path)} < {self._text(axis.upper, path)}"
                    raise self._error(f"the support of {name} is empty unless {needed}", _declare(needed))

    def kernel(self, conditions: list[Condition]) -> None:
        """`conditions` are those under which the kernel is real."""
        for value, signs in conditions:
            forbidden = NONZERO - signs
            if any(self._somewhere(sample, forbidden) for sample in self._region.probes(value)):
                needed = f"{self._text(value)} {'>' if forbidden == NEGATIVE else '<'} 0"
                raise self._error(
                    f"this density is real only where {needed}, which fails on part of its support",
                    "narrow the support, or the ranges of the parameters",
                )
        if any(self._somewhere(sample, NEGATIVE) for sample in self._region.probes(self._kernel)):
            raise self._error(
                "this density is negative on part of its support",
                "narrow the support, or the ranges of the parameters",
            )

    def values(self, conditions: list[Condition]) -> None:
        """Unlike an interval, a lattice has no point to spare."""
        for value, signs in conditions:
            if 0 not in signs and not all(self._region.probes(value)):
                raise self._error(
                    f"this density has no value at a point of its support, where {self._text(value)} = 0"
                )

    def mass(self, mass: Scalar, convergence: Convergence) -> None:
        for condition in convergence.necessary:
            if self._somewhere(condition, NEGATIVE):
                needed = self._inequality(condition)
                raise self._error(f"the mass of this density diverges unless {needed}", _declare(needed))
        if not self._region.density.normalised or self._field.vanishes(mass - 1):
            return
        closed = all(leaf.generator and leaf.generator.kind == "symbol" for leaf in mass.leaves)
        if self._somewhere(mass - 1, NONZERO) if closed else self._differs(mass):
            raise self._error(
                f"the mass of this density is {self._text(mass) + ', ' if closed else ''}not 1",
                "write `density ∝ …` to have it normalised",
            )

    def _differs(self, mass: Scalar) -> bool:
        """Whether a mass with no closed form is not 1 at one of a few points."""
        field, wanted = self._field, [Condition(mass, POSITIVE)]
        with suppress(Unsupported):
            for _ in range(_POINTS):
                if (point := field.sample(wanted)) is None:
                    break
                with ctx.workprec(_BITS):
                    if not field.enclose(mass, point).contains(1):
                        return True
                wanted += [Condition(leaf - value, NONZERO) for leaf, value in point.items()]
        return False

    def jumps(self) -> None:
        for path, axis in self._axes():
            if isinstance(axis, list):
                continue
            kernel = self._region.at(self._kernel, (*path, axis.x))
            for end in ends(axis):
                names = self._movers(end.point, path)
                if names and (fault := self._fault(end, kernel)):
                    raise self._error(
                        f"this density {fault} at the end of its support that moves with {names}",
                        "the theory needs a jump there, from 0 to a finite positive value: without one,"
                        f" the estimate of {names} does not have an exponential error of order 1/n",
                    )
            if isinstance(axis, Line) and has_kinks(kernel):
                self._inner_jumps(axis, kernel, path)

    def _inner_jumps(self, axis: Line, kernel: Scalar, path: Path) -> None:
        for leaf in sorted(kernel.leaves - {axis.x, *path}, key=lambda leaf: leaf.support):
            with suppress(Unsupported):
                if self._movers(leaf, path) and self._somewhere(
                    axis.flux(kernel, leaf, with_ends=False), NONZERO
                ):
                    raise self._error(
                        f"this density has a jump inside its support that moves with {self._text(leaf)}",
                        "its parent allows a kink there, but a moving jump only at an end",
                    )

    def _fault(self, end: End, kernel: Scalar) -> str | None:
        if isinstance(end.segment, Series):
            return "is discrete"
        with suppress(Stuck):
            for _, segment, smooth in pieces(end.segment, kernel):
                side = ends(segment)[end.outward > 0]
                if side.point == end.point:
                    order = side.order(side.leading(smooth)[1])
                    if order != 0:
                        return {1: "is infinite", -1: "is zero", None: "is zero or infinite"}[order]
        return None

    def _movers(self, point: Scalar | None, path: Path) -> str:
        """The coordinates on which an end depends."""
        leaves = () if point is None else point.leaves - set(path)
        return " and ".join(sorted(self._text(leaf) for leaf in leaves if not is_constant(self._field, leaf)))

    def _axes(self) -> Iterator[tuple[Path, Line | Series | list[Scalar]]]:
        for depth in range(self._depth):
            for path in self._region.paths(depth):
                yield path, self._region.axis(path)

    def _somewhere(self, value: Scalar, signs: Signs) -> bool:
        field = self._field
        with suppress(Unsupported):
            return bool(field.signs(value) & signs) and field.inhabited([Condition(value, signs)])
        return False

    def _inequality(self, condition: Scalar) -> str:
        """That a condition is positive, with each term on the side where it has a plus."""
        field = self._field
        sign = 1 if field.signs(condition.denominator) <= POSITIVE else 0
        terms = field.terms(condition.numerator) if sign else [condition]
        left = field.sum(term for term in terms if field.factor(term)[0] > 0)
        right = left - field.sum(terms)
        if left.rational is not None:
            return f"{self._text(right)} < {self._text(left)}"
        return f"{self._text(left)} > {self._text(right)}"

    def _text(self, value: Scalar, path: Path = ()) -> str:
        originals = {
            point: x for x, point in zip(self._region.observations, path, strict=False) if point.generator
        }
        expr = self._field.to_expr(self._field.substitute(value, originals, closed=True))
        names: dict[Expr, str] = {}
        for node in walk(expr):
            match node:
                case Variable(name, shape=()) | Take(Variable(), (Block(name),)):
                    names[node] = name
                case Pi():
                    names[node] = "π"
        return to_text(expr, Notation(names, {}, {}, {}, {}))

    def _error(self, message: str, *hints: str) -> Undefined:
        return Undefined(message, self._region.density, hints)


def _declare(condition: str) -> str:
    return f"narrow the ranges of the parameters, or add `assume name: {condition}` before the density"
