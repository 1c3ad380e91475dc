"""Every expectation that a model asks for agrees with a naive quadrature in floating point."""

import re
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy import special
from support import report

from geomdsl.components.integrals import Law
from geomdsl.core.expr import Call, Contract, Finite, Interval, Number, Pi, Power, Sum, support_parts, walk

ROOT = Path(__file__).parents[2]
CATALOGUE = ["classical", "discrete", "doubly_truncated", "pareto", "shifted"]
CATALOGUE += ["truncated_exponential", "truncated_lifetimes", "truncated_normal"]

FUNCTIONS = {
    **{name: getattr(np, name) for name in ["exp", "log", "abs", "sin", "cos", "cosh", "sinh", "tanh"]},
    "sech": lambda x: 1 / np.cosh(x),
    "Gamma": special.gamma,
    "lgamma": special.gammaln,
    "factorial": lambda x: special.gamma(x + 1),
    "binomial": special.binom,
    "Beta": special.beta,
    "digamma": special.digamma,
    "trigamma": lambda x: special.polygamma(1, x),
    "polygamma": lambda n, x: special.polygamma(int(n), x),
    "normal_pdf": lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi),
    "normal_cdf": special.ndtr,
    "erf": special.erf,
    "erfc": special.erfc,
    "atan": np.arctan,
    "zeta": special.zeta,
}


def value(expr, at):
    if expr in at:
        return at[expr]
    match expr:
        case Number(number):
            return np.float64(number)
        case Pi():
            return np.pi
        case Sum(terms):
            return sum(value(term, at) for term in terms)
        case Contract(factors):
            return reduce(np.multiply, (value(factor, at) for factor in factors))
        case Power(base, exponent):
            return np.power(value(base, at), value(exponent, at))
        case Call(name, arguments):
            return FUNCTIONS[name](*(value(argument, at) for argument in arguments))
    raise TypeError(expr)


def nodes(support, at, cuts):
    """Points and weights along a new last axis. A kink can only be at the value of a parameter."""
    if isinstance(support, Finite):
        return np.array([value(v, at) for v in support.values]), 1.0
    lower, upper = (None if end is None else np.asarray(value(end, at))[..., None] for end in support)
    if not isinstance(support, Interval):
        x = lower + np.arange(120)
        return x, 1.0 if upper is None else (x <= upper) * 1.0
    t = np.arange(-4, 4, 1 / 32)
    e, de = np.exp(np.pi / 2 * np.sinh(t)), np.exp(np.pi / 2 * np.sinh(t)) * np.pi / 64 * np.cosh(t)
    inside = [
        c for c in cuts if (lower is None or np.all(lower < c)) and (upper is None or np.all(c < upper))
    ]
    parts = []
    for a, b in pairwise([lower, *inside, upper]):
        if a is None or b is None:
            parts.append((b - e if a is None else a + e, de))
        else:
            parts.append((a + (b - a) * e / (1 + e), (b - a) * de / (1 + e) ** 2))
    return (np.concatenate(np.broadcast_arrays(*column), axis=-1) for column in zip(*parts, strict=True))


def quadrature(density, kernel, operands, at):
    """The mass, and the mean of each operand."""
    cuts = sorted(set(at.values())) if len(density.supports) == 1 else [0.0]
    at, weight = dict(at), np.float64(1)
    for n, (observation, support) in enumerate(zip(density.observations, density.supports, strict=True)):
        x, w = nodes(support, at, cuts)
        at.update({earlier: at[earlier][..., None] for earlier in density.observations[:n]})
        at[observation], weight = x, weight[..., None] * w
    weight = weight * value(kernel, at)

    def total(terms):
        return terms[np.isfinite(terms)].sum()

    return total(weight), [total(weight * value(operand, at)) / total(weight) for operand in operands]


def admissible_point(law, values, conditions):
    """A point at which the script's assumptions hold, and the conditions with room to spare."""
    field, rng = law.field, Random(1)
    observations = {field.symbol(x) for x in law.density.observations}
    leaves = {leaf for v in values for leaf in v.leaves if leaf.generator.kind == "symbol"} - observations
    wanted = [c - Fraction(1, 2) for c in conditions]
    for leaf in leaves:
        wanted += [(leaf - limit.value) * (1 if limit.lower else -1) for limit in leaf.generator.limits]
    assumed = [condition for condition, name in field.assumed if name]
    counts = {
        node
        for support in law.density.supports
        for part in support_parts(support)
        for node in walk(part)
        if not isinstance(support, Interval)
    }
    for _ in range(5000):
        point = {
            leaf: Fraction(5)
            if field.to_expr(leaf) in counts
            else Fraction(rng.choice([*range(-9, -4), *range(7, 12), *range(20, 48)]), 16) + Fraction(n, 256)
            for n, leaf in enumerate(sorted(leaves, key=lambda leaf: leaf.support))
        }
        if all(field.ball(c, point, 8) > 0 for c in wanted) and all(
            np.sign(float(field.ball(c, point, 8))) in signs for c, signs in assumed
        ):
            return point
    raise AssertionError("no admissible point")


def models(path):
    text = re.sub(r"^ *(refute|show) .*\n", "", path.read_text(encoding="utf-8"), flags=re.M)
    imports = "".join(re.findall(r"^import .*\n", text, re.M))
    for found in re.finditer(r"^model (\w+).*?^}", text, re.M | re.S):
        yield pytest.param(imports + found[0], id=f"{path.stem}.{found[1]}")


@pytest.mark.parametrize("text", [m for name in CATALOGUE for m in models(ROOT / "library" / f"{name}.geo")])
def test_expectations_of_the_catalogue(text, monkeypatch):
    asked, exact = {}, Law.expectation

    def recording(law, operand):
        integral = asked.setdefault(law, {})[operand] = exact(law, operand)
        return integral

    monkeypatch.setattr(Law, "expectation", recording)
    assert report(text).ok
    monkeypatch.undo()
    assert asked
    for law, integrals in asked.items():
        field, density = law.field, law.density
        parts = [law._evaluate(part) for part in density.parts]
        conditions = [c for integral in integrals.values() for c in integral.sufficient]
        point = admissible_point(law, [*parts, *integrals], conditions)
        at = {field.to_expr(leaf): float(number) for leaf, number in point.items()}
        # An operand may hold the mass or another mean, as the score does.
        opaque = {leaf for f in integrals for leaf in f.leaves if leaf.generator.kind == "opaque"}
        known = {field.to_expr(leaf): float(field.ball(leaf, point, 50)) for leaf in opaque}
        with np.errstate(all="ignore"):
            mass, means = quadrature(density, density.kernel, map(field.to_expr, integrals), at | known)
        assert float(field.ball(law.log_mass().value, point, 40)) == pytest.approx(np.log(mass), abs=1e-7)
        found = [float(field.ball(integral.value, point, 40)) for integral in integrals.values()]
        assert found == pytest.approx(means, rel=1e-6, abs=1e-7)
