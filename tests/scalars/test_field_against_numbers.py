"""Random formulas: whatever the field says is compared with mpmath, applied to the formula as written."""

from fractions import Fraction
from random import Random

import mpmath as mp
import pytest

from geomdsl.core import build
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Call, Contract, Number, Pi, Power, Sum, Variable
from geomdsl.scalars import ANY, POSITIVE, Scalars

X, Y, K, T = VARIABLES = [Variable(name, "constant") for name in "xykt"]
SEEDS = range(100)
ELEMENTARY = "exp log abs abs sin cos tan atan asin acos sinh cosh tanh asinh acosh atanh".split()
SPECIAL = "Gamma lgamma digamma trigamma factorial erf erfc normal_cdf normal_pdf".split()
ORDERED = "gamma_lower gamma_upper besseli besselj besselk bessely Beta".split()
NUMBERS = [Fraction(n) for n in (1, 1, 2, 3, -1, -1, -2, 4, "1/2", "-1/2", "3/2", "1/3")]
EXPONENTS = [
    Fraction(n) for n in (2, 2, 3, -1, -1, -2, "1/2", "1/2", "1/2", "-1/2", "3/2", "1/3", "5/6", "1/4")
]
TINY = 1e-25
FUNCTIONS = {
    "abs": abs,
    "Gamma": mp.gamma,
    "lgamma": lambda x: mp.log(abs(mp.gamma(x))),
    "trigamma": lambda x: mp.psi(1, x),
    "polygamma": lambda n, x: mp.psi(int(n), x),
    "normal_cdf": mp.ncdf,
    "normal_pdf": mp.npdf,
    "Beta": lambda a, b: mp.gamma(a) * mp.gamma(b) / mp.gamma(a + b),
    "gamma_lower": lambda a, x: mp.gammainc(a, 0, x) if a > 0 and x >= 0 else mp.nan,
    "gamma_upper": lambda a, x: mp.gammainc(a, x) if x > 0 or (x == 0 and a > 0) else mp.nan,
    "besselk": lambda n, x: mp.besselk(n, x) if x > 0 else mp.nan,
    "bessely": lambda n, x: mp.bessely(n, x) if x > 0 else mp.nan,
}


@pytest.fixture(autouse=True)
def precision():
    with mp.workdps(50):
        yield


def real(value):
    return mp.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else value


def direct(expr, point, doubtful=None):
    """The value, None where it is undefined, or `doubtful` where rounding could decide which."""

    def value(node):
        match node:
            case Number(n):
                return real(n)
            case Pi():
                return +mp.pi
            case Sum(terms):
                result = mp.fsum(map(value, terms))
            case Contract(factors):
                result = mp.fprod(map(value, factors))
            case Power(base, exponent):
                b, e = value(base), value(exponent)
                literal = isinstance(exponent, Number) and exponent.value.denominator == 1
                result = b**e if literal or b or e > 0 else mp.nan
            case Call(name, arguments):
                values = list(map(value, arguments))
                if abs(values[-1]) > 50:
                    raise OverflowError
                result = (FUNCTIONS.get(name) or getattr(mp, name))(*values)
            case _:
                return real(point[node])
        if not isinstance(result, mp.mpf) or not mp.isfinite(result):
            raise ValueError
        if not (result == 0 or 1e-12 < abs(result) < 1e12):
            raise OverflowError
        return result

    try:
        return value(expr)
    except (ValueError, ZeroDivisionError):
        return None
    except OverflowError:
        return doubtful


def formula(rng, depth):
    kind = rng.random()
    if depth == 0 or kind < 0.08:
        return rng.choice([*VARIABLES, X, Y, build.number(rng.choice(NUMBERS)), build.add(X, build.ONE)])
    inner = formula(rng, depth - 1)
    if kind < 0.3:
        return build.add(inner, build.multiply(build.number(rng.choice(NUMBERS)), formula(rng, depth - 1)))
    if kind < 0.5:
        return build.multiply(inner, formula(rng, depth - 1))
    if kind < 0.7:
        return Power(inner, build.number(rng.choice(EXPONENTS)))
    if kind < 0.75:
        return Power(inner, build.add(rng.choice([K, Y]), build.number(rng.choice(NUMBERS))))
    if kind < 0.93:
        return build.call(rng.choice(ELEMENTARY), inner)
    if kind < 0.98:
        return build.call(rng.choice(SPECIAL), inner)
    return build.call(rng.choice(ORDERED), build.number(rng.choice(NUMBERS)), inner)


def points(rng, count, special):
    """k > 0 and 0 < t < π. The special points are where factors vanish."""
    for _ in range(count):
        x, y, k, t = (Fraction(rng.randrange(1, 600, 2), 199) for _ in range(4))
        x, y = x * rng.choice((1, -1)), y * rng.choice((1, -1))
        if special:
            x, y = (rng.choice([value, value, *map(Fraction, (0, 0, 1, -1))]) for value in (x, y))
            k = rng.choice([k, Fraction(1), Fraction(2), Fraction(1, 2), Fraction(3, 2)])
        yield {X: x, Y: y, K: k, T: t}


def fresh():
    field = Scalars()
    _, _, k, t = map(field.symbol, VARIABLES)
    field.bound(k, field.zero, True, True)
    field.bound(t, field.zero, True, True)
    field.bound(t, field.pi, False, True)
    return field


def convert(field, expr, rng):
    try:
        with field.record() as ledger:
            return field.evaluate(expr), ledger
    except Undefined:
        assert all(direct(expr, point) is None for point in points(rng, 12, True))
    except Unsupported:
        pass
    return None, None


def agrees(field, value, point, expected, tolerance=1e-12):
    ball = field.ball(value, {field.symbol(variable): x for variable, x in point.items()}, 60)
    return not ball.is_finite() or abs(float(ball) - expected) <= tolerance * (1 + abs(expected)) + float(
        ball.rad()
    )


def sign(x):
    return 0 if abs(x) < TINY else int(mp.sign(x))


@pytest.mark.parametrize("seed", SEEDS)
def test_values_signs_and_conditions(seed):
    rng, field = Random(seed), fresh()
    expr = formula(rng, 3)
    value, ledger = convert(field, expr, rng)
    if value is None:
        return
    signs = field.signs(value, ledger.conditions)
    for point in points(rng, 10, True):
        if (expected := direct(expr, point)) is None:
            continue
        assert agrees(field, value, point, expected)
        assert sign(expected) in signs
        for condition in ledger.conditions:
            ball = field.ball(condition.value, {field.symbol(v): x for v, x in point.items()})
            assert condition.signs == ANY or not any(ball * s > 0 for s in {1, -1} - condition.signs)
    if (found := field.sample(ledger.conditions)) is not None:
        point = next(points(rng, 1, False)) | {leaf.generator.key: x for leaf, x in found.items()}
        assert direct(expr, point, doubtful=True) is not None


@pytest.mark.parametrize("seed", SEEDS)
def test_derivative_substitution_and_written_form(seed):
    rng, field = Random(-seed - 1), fresh()
    expr, inner = formula(rng, 3), formula(rng, 1)
    value, ledger = convert(field, expr, rng)
    if value is None:
        return
    x = field.symbol(X)
    slope, written = field.diff(value, x), field.to_expr(value, ledger.conditions)
    try:
        moved = field.substitute(value, {x: field.evaluate(inner)})
    except (Undefined, Unsupported):
        moved = None
    step = Fraction(1, 10**15)
    for point in points(rng, 5, False):
        here, ahead, behind = (direct(expr, point | {X: point[X] + h}) for h in (0, step, -step))
        if None not in (here, ahead, behind):
            assert agrees(field, slope, point, (ahead - behind) / (2 * real(step)), 1e-8)
            read = direct(written, point)
            assert read is None or abs(read - here) < 1e-15 * (1 + abs(here))
        at = direct(inner, point)
        if moved is not None and at is not None and (expected := direct(expr, point | {X: at})) is not None:
            assert agrees(field, moved, point, expected)


def signed_formula(rng, depth):
    """Small formulas with few shapes, so that many pairs are equal on part of the plane."""
    if depth == 0:
        return rng.choice([X, X, Y, Y, build.add(Y, build.MINUS_ONE), build.negate(X)])
    first, second = signed_formula(rng, depth - 1), signed_formula(rng, rng.randrange(depth))
    return rng.choice(
        [
            build.call("abs", first),
            Power(first, build.HALF),
            Power(first, build.number(2)),
            Power(
                first, rng.choice([K, K, build.add(K, K), build.add(K, build.HALF), build.add(K, build.ONE)])
            ),
            build.multiply(first, second),
            build.multiply(first, second),
            build.divide(first, second),
            build.add(first, second),
            build.call("exp", build.call("log", first)),
        ]
    )


def regrouped(expr, unsigned=False):
    """The formula after the school rules for powers, which hold only for some signs."""
    match expr:
        case Power(Power(base, inner), outer):
            return Power(regrouped(base, unsigned), build.multiply(inner, outer))
        case Power(Contract(factors), outer):
            return build.multiply(*(regrouped(Power(factor, outer), unsigned) for factor in factors))
        case Power(base, outer) if unsigned:
            return Power(build.call("abs", base), outer)
        case Contract(factors):
            return build.multiply(*(regrouped(factor, unsigned) for factor in factors))
    return expr


@pytest.mark.parametrize("seed", SEEDS)
def test_a_decision_holds_at_every_point_of_the_domain(seed):
    rng, field = Random(seed), fresh()
    domain, expr = signed_formula(rng, 2), signed_formula(rng, rng.choice((1, 2, 3)))
    left = Sum((build.multiply(build.ZERO, domain), expr))
    others = [
        build.call("abs", expr),
        build.negate(build.call("abs", expr)),
        build.ZERO,
        X,
        build.call("abs", Y),
    ]
    for right in [*others, regrouped(expr), regrouped(expr, True)]:
        value, ledger = convert(field, build.subtract(left, right), rng)
        if value is None:
            continue
        gaps = [direct(build.subtract(left, right), point) for point in points(rng, 25, True)]
        seen = {sign(gap) for gap in gaps if gap is not None}
        for operator, allowed in (("=", {0}), (">=", {0, 1}), (">", {1})):
            try:
                assert not field.decide(value, operator, field.zero, ledger).holds or seen <= allowed
            except Undefined:
                assert not seen


@pytest.mark.parametrize("seed", SEEDS)
def test_signs_under_random_inequalities(seed):
    rng, field = Random(seed), fresh()

    variables = VARIABLES[: rng.randint(1, 4)]

    def polynomial():
        monomials = [build.multiply(*rng.choices(variables, k=rng.choice((0, 1, 2)))) for _ in range(3)]
        return build.add(*(build.multiply(build.number(rng.choice(NUMBERS)), m) for m in monomials))

    assumed = [polynomial() for _ in range(2)]
    inside = [p for p in points(rng, 60, True) if all((direct(e, p) or 0) > 0 for e in assumed)]
    try:
        for number, expr in enumerate(assumed):
            field.assume(field.evaluate(expr), POSITIVE, str(number))
    except Undefined:
        assert not inside
        return
    for expr in [polynomial(), build.add(*assumed), build.add(assumed[0], polynomial()), *VARIABLES]:
        with field.record() as ledger:
            signs = field.signs(field.evaluate(expr))
        listed = [assumed[int(name)] for name in ledger.assumptions]
        region = [p for p in points(rng, 25, True) if all((direct(e, p) or 0) > 0 for e in listed)]
        assert {sign(x) for p in inside + region if (x := direct(expr, p)) is not None} <= signs
