"""Exact means of polynomials in a random variable, from its moments."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cache
from math import factorial

from geomdsl.core.build import MINUS_ONE, power
from geomdsl.core.expr import Exponential, Expr, Variable
from geomdsl.witness import jets, linear, slots
from geomdsl.witness.frames import Evaluate, Frame, fixed, parts
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import VALUE, Exponents, Group, Need
from geomdsl.witness.reals import ONE, Inadmissible, any_nonzero


def indeterminate(variable: Variable, frame: Frame, name: Hashable = None) -> tuple[Group, Frame]:
    """A frame in which the variable is a symbol. Its group has a `name`, or is new at this depth."""
    layout = frame.layout
    group = layout.group(name or (frame.depth, variable), (layout.shape(variable) or (1,))[0], small=False)

    def make() -> Frame:
        whole, sources = jets.generators(group, VALUE), {}
        for part in parts(variable):
            places = layout.places(variable.shape, [part[1]]) if part[1] else ((0,),)
            sources[part] = fixed(slots.take(whole, places, (layout.size(part[1]),)))
        return frame.child(sources)

    return group, frame.kept(group, make)


def check_law(evaluate: Evaluate, random: Variable, frame: Frame) -> None:
    """A rate must be positive, and a covariance symmetric and positive definite."""
    assert random.law is not None
    matrix = evaluate.regular(random.law[0], frame, VALUE)
    matrix = matrix.reshaped(matrix.shape or (1, 1))
    skew = jets.subtract(matrix, slots.einsum([matrix], ((0, 1),), (1, 0), VALUE), VALUE)
    if any_nonzero(skew.terms.values()) or not linear.is_positive_definite(matrix):
        raise Inadmissible(f"the law of {random.name} is not a distribution")


def normal_moments(mean: list[Jet], covariance: list[Jet], need: Need) -> Callable[[Exponents], Jet]:
    """By Stein's identity, E[u_i f(u)] = m_i E[f] + Σ_j C_ij E[∂_j f]."""

    def lowered(exponents: Exponents, index: int) -> Exponents:
        return (*exponents[:index], exponents[index] - 1, *exponents[index + 1 :])

    @cache
    def moment(exponents: Exponents) -> Jet:
        if not any(exponents):
            return jets.scalar(ONE)
        i = next(index for index, exponent in enumerate(exponents) if exponent)
        rest, row = lowered(exponents, i), covariance[i * len(mean) :]
        pairs = [
            (row[j].scaled(k), moment(lowered(rest, j))) for j, k in enumerate(rest) if k and row[j].terms
        ]
        return jets.dot([*pairs, (mean[i], moment(rest))] if mean[i].terms else pairs, (), need)

    return moment


def _moments(
    evaluate: Evaluate, random: Variable, size: int, frame: Frame, need: Need
) -> Callable[[Exponents], Jet]:
    assert random.law is not None
    if isinstance(random.law, Exponential):
        scale = evaluate.regular(power(random.law.rate, MINUS_ONE), frame, need)
        return cache(lambda k: jets.natural_power(scale, k[0], need).scaled(factorial(k[0])))
    return normal_moments(
        [Jet({})] * size, evaluate.regular(random.law.covariance, frame, need).entries(), need
    )


def polynomial_mean(evaluate: Evaluate, operand: Expr, random: Variable, frame: Frame, need: Need) -> Jet:
    group, inner = indeterminate(random, frame)
    polynomial = evaluate(operand, inner, need)
    moment = frame.kept((random, need), lambda: _moments(evaluate, random, group.size, frame, need))
    return jets.collapse(polynomial, group.bits, lambda monomial: moment(group.exponents(monomial)), need)
