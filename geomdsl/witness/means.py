"""Exact means of polynomials, from the moments of a random variable or the ends of an interval."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache, partial
from math import factorial

from flint import fmpq

from geomdsl.core.build import MINUS_ONE, power
from geomdsl.core.expr import Exponential, Expr, Interval, Variable
from geomdsl.witness import jets, linear
from geomdsl.witness.frames import Evaluate, Frame, fixed, parts
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import VALUE, Group, Need
from geomdsl.witness.nodes import Integral
from geomdsl.witness.reals import ONE, Inadmissible, NotPolynomial


def indeterminate(variable: Variable, frame: Frame, name: Hashable = None) -> tuple[Group, Frame]:
    """A frame in which the variable is a symbol. Its group has a `name`, or is new at this depth."""
    layout = frame.layout
    group = layout.group(name or (frame.depth, variable), (layout.shape(variable) or (1,))[0], small=False)
    if group not in frame.cache:
        whole = jets.generators(group, VALUE)
        places = {
            part: layout.positions(variable.shape[0], part[1]) if part[1] else [0] for part in parts(variable)
        }
        frame.cache[group] = frame.child(
            {part: fixed(whole.holding(whole.data[..., at]).pruned()) for part, at in places.items()}
        )
    return group, frame.cache[group]


def check_law(evaluate: Evaluate, random: Variable, frame: Frame) -> None:
    """A rate must be positive, and a covariance symmetric and positive definite."""
    assert random.law is not None
    matrix = evaluate(random.law[0], frame, VALUE)
    matrix = matrix.reshaped(matrix.shape or (1, 1))
    corners = (matrix.holding(matrix.data[..., :k, :k]) for k in range(1, matrix.shape[0] + 1))
    if (matrix.data != matrix.data.swapaxes(2, 3)).any() or not all(
        (linear.determinant(corner, VALUE).value() > 0).all() for corner in corners
    ):
        raise Inadmissible(f"the law of {random.name} is not a distribution")


def polynomial_mean(evaluate: Evaluate, operand: Expr, random: Variable, frame: Frame, need: Need) -> Jet:
    assert random.law is not None
    group, inner = indeterminate(random, frame)
    polynomial = evaluate(operand, inner, need)
    if isinstance(random.law, Exponential):
        scale = evaluate(power(random.law.rate, MINUS_ONE), frame, need)
        return jets.collapse(
            polynomial, group, lambda k: jets.natural_power(scale, k[0], need).scaled(factorial(k[0])), need
        )
    covariance = evaluate(random.law.covariance, frame, need).reshaped((group.size, group.size))

    def lowered(exponents: tuple[int, ...], index: int) -> tuple[int, ...]:
        return (*exponents[:index], exponents[index] - 1, *exponents[index + 1 :])

    @cache
    def moment(exponents: tuple[int, ...]) -> Jet:
        """By Stein's identity, E[u_i f(u)] = Σ_j C_ij E[∂_j f]."""
        if sum(exponents) % 2 or not any(exponents):
            return jets.zero(()) if any(exponents) else jets.scalar(ONE)
        i = next(index for index, exponent in enumerate(exponents) if exponent)
        rest = lowered(exponents, i)
        terms = [
            jets.multiply(
                covariance.holding(covariance.data[..., i, j] * count), moment(lowered(rest, j)), need
            )
            for j, count in enumerate(rest)
            if count
        ]
        return jets.add(terms, need)

    return jets.collapse(polynomial, group, moment, need)


def polynomial_integral(evaluate: Evaluate, node: Integral, frame: Frame, need: Need) -> Jet:
    """The integral when the law is uniform at the point itself, and all else is polynomial."""
    (x, *more), (support, *_) = node.density.observations, node.density.supports
    if more or not isinstance(support, Interval) or support.lower is None or support.upper is None:
        raise NotPolynomial
    group, inner = indeterminate(x, frame)
    kernel = evaluate(node.density.kernel, inner, need)
    lower, upper = evaluate(support.lower, frame, need), evaluate(support.upper, frame, need)
    if not (kernel.value() > 0).all() or not (lower.value() < upper.value()).all():
        raise Inadmissible("a density is not positive, or its support is empty")
    integrand = jets.multiply(kernel, evaluate(node.operand, inner, need), need)
    product = partial(jets.multiply, need=need)
    powers = [(lower, upper)]

    def moment(exponents: tuple[int, ...]) -> Jet:
        (k,) = exponents
        while len(powers) <= k:
            powers.append((product(powers[-1][0], lower), product(powers[-1][1], upper)))
        return jets.subtract(powers[k][1], powers[k][0], need).scaled(fmpq(1, k + 1))

    return jets.collapse(integrand, group, moment, need)
