"""The few integrals that are known in closed form.

A term is given its finite part where it diverges as a power or a logarithm. That is linear, so it is the
true value for a sum of terms that converges as a whole.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial

from geomdsl.components.integrals.growth import End, ends
from geomdsl.components.integrals.reduction import Form, forms
from geomdsl.components.integrals.segment import Segment, Stuck, is_constant, remembered, sign_of
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Variable
from geomdsl.scalars import Scalar


def across(segment: Segment, form: Form) -> Scalar:
    """A form at the upper end, less its value at the lower."""
    return segment.field.sum(end.outward * _finite_part(end, form) for end in ends(segment))


def _finite_part(end: End, form: Form) -> Scalar:
    """The constant term of the expansion in τ and log τ."""
    field = end.field
    value = field.zero
    for term in end.growth(form.rational * form.twist):
        order = end.order(term)
        generic = term.power.rational is None and not term.rate
        if order == 0 and term.coefficient is not None:
            value = term.coefficient
        elif order in (0, 1) and not generic:
            raise Stuck
    for log, n in end.segment.factors(form.logs) if value else ():
        value *= field.log(field.abs(end.leading(_logarithm_of(log))[0])) ** n
    return value


def _logarithm_of(log: Scalar) -> Scalar:
    assert log.generator
    return log.generator.arguments[0]


@remembered
def closed_form(segment: Segment, form: Form) -> Scalar:
    """The incomplete functions have no derivative in their orders, so these must be constant."""
    for method in _rational, _gaussian, complete, _reciprocal:
        with suppress(Stuck, Undefined, Unsupported):
            return method(segment, form)
    value = incomplete(segment, form)
    special = (g for g in value.generators if g.kind in ("gamma_upper", "beta_lower"))
    if not all(is_constant(segment.field, order) for g in special for order in g.arguments[:-1]):
        raise Stuck
    return value


def incomplete(segment: Segment, form: Form) -> Scalar:
    for method in _incomplete_gamma, _incomplete_beta:
        with suppress(Stuck, Undefined, Unsupported):
            return method(segment, form)
    raise Stuck


def _between(segment: Segment, primitive: Callable[[Scalar], Scalar], below: Scalar, above: Scalar) -> Scalar:
    """The change in a primitive, whose limits at −∞ and ∞ are given."""
    lower, upper = segment.lower, segment.upper
    return (above if upper is None else primitive(upper)) - (below if lower is None else primitive(lower))


def _rational(segment: Segment, form: Form) -> Scalar:
    """∫ log(p)^m / p for a linear p, and ∫ (a + b x)/p for a quadratic p with no real root."""
    field = segment.field
    poles = segment.factors(form.rational.denominator)
    if segment.varies(form.twist) or len(poles) != 1 or poles[0][1] != 1:
        raise Stuck
    p = poles[0][0]
    log = field.log(field.abs(p))
    m = dict(segment.factors(form.logs)).get(log, 0)
    below, above = segment.polynomial(p), segment.polynomial(form.rational * p)
    if len(below) > 3 or len(above) >= len(below) or form.logs != log**m:
        raise Stuck
    # The numerator is a multiple of p′, plus a constant.
    multiple = above[-1] / (below[-1] * len(above)) if len(above) == len(below) - 1 else field.zero
    constant = form.rational * p - multiple * segment.diff(p)
    value = across(segment, Form(multiple / (m + 1), field.one, log ** (m + 1)))
    if not constant:
        return value
    c0, c1, c2 = below
    if m or sign_of(field, 4 * c0 * c2 - c1**2) != 1:
        raise Stuck
    width, edge = field.sqrt(4 * c0 * c2 - c1**2), field.pi * field.abs(c2) / (2 * c2)
    angle = _between(segment, lambda x: field.call("atan", (2 * c2 * x + c1) / width), -edge, edge)
    return value + 2 * constant * angle / width


def _gaussian(segment: Segment, form: Form) -> Scalar:
    """∫ exp(b x + c x²). Convergence at an infinite end shows that c is negative."""
    field = segment.field
    constant, powers, argument = segment.split(form.value)
    a, b, c = segment.polynomial(argument, 2)
    if powers or (sign_of(field, c) != -1 and segment.lower is not None and segment.upper is not None):
        raise Stuck
    w = field.sqrt(-2 * c)
    share = _between(
        segment, lambda x: field.call("normal_cdf", w * (x + b / (2 * c))), field.zero, field.one
    )
    return constant * field.sqrt(2 * field.pi) / w * field.exp(a - b**2 / (4 * c)) * share


def _reciprocal(segment: Segment, form: Form) -> Scalar:
    """∫ x^(−1/2) and ∫ x^(−3/2) times exp(−(a² x + b²/x)/2), from the derivatives of Φ(a √x ± b/√x)."""
    field, x = segment.field, segment.x
    constant, powers, argument = segment.split(form.value)
    rates = segment.laurent(argument)
    turn = {Fraction(-1, 2): 1, Fraction(-3, 2): -1}.get(powers.get(x, field.zero).rational or Fraction(0))
    if (
        not turn
        or len(powers) > 1
        or rates.keys() != {1, -1}
        or {sign_of(field, r) for r in rates.values()} != {-1}
    ):
        raise Stuck
    a, b = field.sqrt(-2 * rates[1]), field.sqrt(-2 * rates[-1])

    def primitive(side: int, point: Scalar) -> Scalar:
        if not point:
            return field.number(int(side > 0))
        return field.call("normal_cdf", (a * point + side * b) / field.sqrt(point))

    plus, minus = (
        field.exp(side * a * b) * _between(segment, partial(primitive, side), field.zero, field.one)
        for side in (1, -1)
    )
    return constant * field.sqrt(2 * field.pi) * (minus + turn * plus) / (a if turn > 0 else b)


def _incomplete_gamma(segment: Segment, form: Form) -> Scalar:
    """∫ p^(a−1) exp(−b p^q) for a linear p."""
    field = segment.field
    constant, powers, argument = segment.split(form.value)
    if len(powers) != 1:
        raise Stuck
    ((p, exponent),) = powers.items()
    slope = segment.polynomial(p, 1)[1]
    rates = segment.laurent(segment.at(argument, segment.root(p) + segment.x / slope))
    constant *= field.exp(rates.pop(0, field.zero))
    if len(rates) != 1:
        raise Stuck
    ((q, rate),) = rates.items()
    order = (exponent + 1) / q
    _require_positive(segment, order, p, -rate)

    def primitive(end: End) -> Scalar:
        z = end.limit(-rate * p**q)
        return field.zero if z is None else -field.call("gamma_upper", order, z)

    change = field.sum(primitive(end) * end.outward for end in ends(segment))
    return constant * field.power(-rate, -order) * change / (slope * q)


def _incomplete_beta(segment: Segment, form: Form) -> Scalar:
    """∫ p^(a−1) q^(b−1) for linear p and q, between their roots."""
    field = segment.field
    constant, powers, argument = segment.split(form.value)
    if len(powers) != 2 or argument:
        raise Stuck
    (p, q), (a, b) = powers, (exponent + 1 for exponent in powers.values())
    top_p, top_q = segment.at(p, segment.root(q)), segment.at(q, segment.root(p))
    _require_positive(segment, a, b, p, q, top_p, top_q)
    change = _between(
        segment, lambda x: field.call("beta_lower", a, b, segment.at(p, x) / top_p), field.zero, field.zero
    )
    return constant * field.power(top_p, a) * field.power(top_q, b - 1) * change / segment.diff(p)


def _require_positive(segment: Segment, *values: Scalar) -> None:
    if any(sign_of(segment.field, value) != 1 for value in values):
        raise Stuck


def smoothed(segment: Segment, integrand: Scalar) -> Scalar:
    """Over the whole line, ∫ x^n exp(b x + c x²) f(u) for a linear u. Each x is a derivative in b.

    For a normal u of variance v, E[Φ(u)] = Φ(E[u]/√(1 + v)) and E[cos u] = e^(−v/2) cos E[u], as for sin.
    """
    field, x, b = segment.field, segment.x, _half_line(segment)[1]
    constant, powers, argument = segment.split(integrand)
    n = powers.get(x, field.zero).integer
    others = [(base.generator, exponent) for base, exponent in powers.items() if base != x]
    if segment.lower is not None or segment.upper is not None or n is None or n < 0 or len(others) != 1:
        raise Stuck
    ((f, exponent),) = others
    if f is None or f.kind not in ("normal_cdf", "cos", "sin") or exponent != field.one:
        raise Stuck
    (a, slope, c), (p, q) = segment.polynomial(argument, 2), segment.polynomial(f.arguments[0], 1)
    centre, variance = p - q * b / (2 * c), -(q**2) / (2 * c)
    if f.kind == "normal_cdf":
        mean = field.call(f.kind, centre / field.sqrt(1 + variance))
    else:
        mean = field.call(f.kind, centre) * field.exp(-variance / 2)
    transform = field.sqrt(-field.pi / c) * field.exp(a - b**2 / (4 * c)) * mean
    for _ in range(n):
        transform = field.diff(transform, b)
    return constant * field.substitute(transform, {b: slope}, closed=True)


def periodic(segment: Segment, integrand: Scalar) -> Scalar:
    """Over a period, ∫ exp(a cos x + b sin x) = 2π I₀(√(a² + b²)). Each cos or sin is a derivative."""
    field = segment.field
    if segment.lower is None or segment.upper is None or segment.upper - segment.lower != 2 * field.pi:
        raise Stuck
    circle = field.call("cos", segment.x), field.call("sin", segment.x)
    symbols = _half_line(segment)[1:]
    total = field.zero
    for term, coefficient in field.collect(integrand, [segment.x]):
        constant, powers, argument = segment.split(term)
        rates = dict(field.collect(argument, [segment.x]))
        if not rates or not {*rates, *powers} <= set(circle):
            raise Stuck
        transform = (
            2 * field.pi * field.call("besseli", field.zero, field.sqrt(field.sum(s**2 for s in symbols)))
        )
        for function, symbol in zip(circle, symbols, strict=True):
            n = powers.get(function, field.zero).integer
            if n is None or n < 0:
                raise Stuck
            for _ in range(n):
                transform = field.diff(transform, symbol)
        values = {s: rates.get(function, field.zero) for function, s in zip(circle, symbols, strict=True)}
        total += coefficient * constant * field.substitute(transform, values, closed=True)
    return total


@remembered
def _half_line(segment: Segment) -> tuple[Segment, Scalar, Scalar]:
    """(0, ∞), and two symbols by which to differentiate."""
    field = segment.field
    s, beta = (field.symbol(Variable(name, "constant")) for name in "sβ")
    return Segment(field, field.zero, None), s, beta


def complete(segment: Segment, form: Form) -> Scalar:
    """Carry the segment onto (0, ∞), where the integral may be a Mellin transform."""
    half, s, beta = _half_line(segment)
    t, a, b = half.x, segment.lower, segment.upper
    if a is not None and b is not None:
        image = segment.at(form.value, (a + b * t) / (1 + t)) * (b - a) / (1 + t) ** 2
    elif a is not None:
        image = segment.at(form.value, a + t)
    elif b is not None:
        image = segment.at(form.value, b - t)
    else:
        centre = _centre(segment, form)
        image = segment.at(form.value, centre + t) + segment.at(form.value, centre - t)
    return segment.field.sum(_mellin(half, s, beta, term) for term in forms(half, image))


def _centre(segment: Segment, form: Form) -> Scalar:
    """The only point about which the twist and the denominator can be even."""
    _, powers, argument = segment.split(form.twist / form.rational.denominator)
    coefficients = segment.polynomial(next(iter(powers), argument))
    if len(coefficients) < 3:
        raise Stuck
    return -coefficients[-2] / ((len(coefficients) - 1) * coefficients[-1])


def _mellin(half: Segment, s: Scalar, beta: Scalar, form: Form) -> Scalar:
    """∫ t^(s−1) w(t) over (0, ∞). Each log t is a derivative in s, and each log p one in the power of p."""
    field, t = half.field, half.x
    constant, powers, argument = half.split(form.twist / form.rational.denominator)
    exponent = powers.get(t, field.zero) + 1
    others = {base: e for base, e in powers.items() if base != t}
    base = field.product(others)
    if len(set(others.values())) == 1 and not argument:
        values = {beta: next(iter(others.values()))}
        constant *= field.power(base / field.abs(base), values[beta])
        transform = _binomial(half, s, beta, field.abs(base))
    elif not others:
        values, transform = {}, _exponential(half, s, argument)
    else:
        raise Stuck
    logs = half.factors(form.logs)
    if any(g.kind == "besselk" for g in transform.generators) and (logs or not is_constant(field, exponent)):
        raise Stuck
    for log, n in logs:
        if log not in (field.log(t), field.log(field.abs(base))):
            raise Stuck
        for _ in range(n):
            transform = field.diff(transform, s if log == field.log(t) else beta)
    return constant * field.dot(
        (c, field.substitute(transform, {s: exponent + j, **values}, closed=True))
        for j, c in half.laurent(form.rational.numerator).items()
    )


def _binomial(half: Segment, s: Scalar, beta: Scalar, base: Scalar) -> Scalar:
    """The transform of (a + b t^q)^β is a^β (a/b)^(s/q) B(s/q, −β − s/q)/q."""
    field = half.field
    coefficients = half.laurent(base)
    q = max(coefficients)
    if coefficients.keys() != {0, q}:
        raise Stuck
    a, b = coefficients[0], coefficients[q]
    return field.power(a, beta) * field.power(a / b, s / q) * field.call("Beta", s / q, -beta - s / q) / q


def _exponential(half: Segment, s: Scalar, argument: Scalar) -> Scalar:
    """The transforms of exp(−b t^q) and of exp(−b t^q − c t^−q)."""
    field = half.field
    coefficients = half.laurent(argument)
    constant = field.exp(coefficients.pop(0, field.zero))
    if not coefficients:
        raise Stuck
    q = max(coefficients)
    b = -coefficients[q]
    if len(coefficients) == 1:
        return constant * field.power(b, -s / q) * field.call("Gamma", s / q) / abs(q)
    if coefficients.keys() != {q, -q}:
        raise Stuck
    c = -coefficients[-q]
    return (
        constant
        * 2
        * field.power(c / b, s / (2 * q))
        * field.call("besselk", s / q, 2 * field.sqrt(b * c))
        / q
    )
