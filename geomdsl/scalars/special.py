"""The gamma family, ζ, the normal integral and Bessel's functions, reduced by their recurrences.

The formulas are those of DLMF 5.5, 5.15, 8.8, 8.17, 10.6, 10.16, 10.29, 10.39 and 25.6.
"""

from __future__ import annotations

from fractions import Fraction
from math import factorial, floor

from flint import fmpq

from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.scalars.conditions import ANY, NONNEGATIVE, NONZERO, POSITIVE
from geomdsl.scalars.scalar import Scalar
from geomdsl.scalars.structure import summands

_HALF = Fraction(1, 2)
# A longer shift makes a generator of its own.
MAX_SHIFT = 64
_MAX_NUMERIC_SHIFT = 5000
_MAX_ORDER = 200


def _is_positive(value: Scalar) -> bool:
    return value.field.possible_signs(value) <= POSITIVE


def _constant_term(value: Scalar) -> int:
    return floor(summands(value).get(value.field.one, 0))


def _split(value: Scalar) -> tuple[Scalar, int]:
    """base + shift, where the constant term of the base is in [0, 1) unless it is far from there."""
    shift = _constant_term(value)
    return (value - shift, shift) if abs(shift) <= MAX_SHIFT else (value, 0)


def _split_off_poles(value: Scalar, name: str) -> tuple[Scalar, int]:
    """base + shift, with one base for all near shifts of an argument, and a positive one if possible."""
    if (whole := value.integer) is not None and whole <= 0:
        raise Undefined(f"{name} has a pole at {whole}: it has no value at zero or a negative integer")
    shift = _constant_term(value)
    base, reach = value - shift, MAX_SHIFT if value.rational is None else _MAX_NUMERIC_SHIFT
    offsets = value.field.gamma_offsets.setdefault(base, [])
    offset = next((k for k in offsets if abs(shift - k) <= reach), None)
    if offset is None:
        near = range(min(max(shift, 2), MAX_SHIFT) + 1) if abs(shift) <= reach else ()
        offset = next((k for k in near if _is_positive(base + k)), shift)
        offsets.append(offset)
    return base + offset, shift - offset


def _steps(base: Scalar, shift: int) -> list[Scalar]:
    """The arguments z of the steps z → z + 1 between base and base + shift."""
    return [base + k for k in range(min(shift, 0), max(shift, 0))]


def _defined(value: Scalar) -> Scalar:
    value.field.require(value, ANY)
    return value


def gamma(value: Scalar) -> Scalar:
    field = value.field
    base, shift = _split_off_poles(value, "Gamma")
    if base == field.one:
        result = field.one
    elif base.rational == _HALF:
        result = field.sqrt(field.pi)
    else:
        result = field.function("Gamma", (base,), singular=not _is_positive(base))
    result *= field.product(step if shift > 0 else step.inverse() for step in _steps(base, shift))
    return result if _is_positive(value) else _defined(result)


def binomial(n: Scalar, k: Scalar) -> Scalar:
    field = n.field
    for count in (k.integer, (n - k).integer if _is_positive(n + 1) else None):
        if count is not None and 0 <= count <= MAX_SHIFT:
            return field.product(n - j for j in range(count)) / factorial(count)
    if any(whole is not None and whole < 0 for whole in (n.integer, k.integer, (n - k).integer)):
        if _is_positive(n + 1):
            return field.zero
        raise Unsupported("a binomial coefficient is at a pole of Gamma")
    return gamma(n + 1) * (gamma(k + 1) * gamma(n - k + 1)).inverse()


def polygamma(order: Scalar, value: Scalar) -> Scalar:
    field, n = value.field, order.integer
    if n is None or not 0 <= n <= _MAX_ORDER:
        raise Unsupported(f"the order of polygamma must be a whole number up to {_MAX_ORDER}")
    base, shift = _split_off_poles(value, "polygamma")
    scale = (-1) ** n * factorial(n)
    if base == field.one and n:
        result = -scale * zeta(order + 1)
    elif base.rational == _HALF:
        result = polygamma(order, field.one)
        result = result * (2 ** (n + 1) - 1) if n else result - 2 * field.log(field.number(2))
    else:
        result = field.function("polygamma", (order, base), singular=not _is_positive(base))
    result += field.sum(step.raised(-n - 1) for step in _steps(base, shift)) * (
        scale if shift > 0 else -scale
    )
    return result if _is_positive(value) else _defined(result)


def zeta(value: Scalar) -> Scalar:
    field, n = value.field, value.integer
    field.require(value - 1, NONZERO, "s − 1, for the s of zeta(s),")
    if n is None or abs(n) > _MAX_ORDER or (n > 0 and n % 2):
        return field.function("zeta", (value,))
    if n <= 0:
        return field.number(fmpq.bernoulli(1 - n) * (-1) ** -n / (1 - n))
    return (2 * field.pi) ** n * (abs(fmpq.bernoulli(n)) / (2 * factorial(n)))


def normal_cdf(value: Scalar) -> Scalar:
    if value.leads_negative:
        return 1 - normal_cdf(-value)
    return value.field.function("normal_cdf", (value,)) if value else value.field.number(_HALF)


def gamma_upper(shape: Scalar, x: Scalar) -> Scalar:
    """Γ(a + 1, x) = a Γ(a, x) + x^a e^−x"""
    field = x.field
    if not x:
        field.require(shape, POSITIVE, "the shape of an incomplete gamma function at 0")
        return gamma(shape)
    field.require(x, NONNEGATIVE, "the argument of an incomplete gamma function")
    base, shift = _split(shape)
    if not base and shift > 0:
        base, shift, result = field.one, shift - 1, field.exp(-x)
    elif base.rational == _HALF:
        result = field.sqrt(field.pi) * field.call("erfc", field.sqrt(x))
    else:
        result = field.function("gamma_upper", (base, x), singular=not _is_positive(base))
        if shift < 0 and any(0 in field.possible_signs(step) for step in _steps(base, shift)):
            result.generators[0].singular = True
    steps = _steps(base, shift)
    with field.record(conditions=False):  # The steps may be undefined at x = 0 where the whole is not.
        edges = [field.power(x, step) * field.exp(-x) for step in steps]
    for step, edge in list(zip(steps, edges, strict=True))[:: 1 if shift > 0 else -1]:
        result = step * result + edge if shift > 0 else (result - edge) * step.inverse()
    return _defined(result)


def gamma_lower(shape: Scalar, x: Scalar) -> Scalar:
    shape.field.require(shape, POSITIVE, "the shape of gamma_lower")
    return gamma(shape) - gamma_upper(shape, x)


def beta_lower(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    """(a + b) B(a + 1, b) = a B(a, b) − x^a (1 − x)^b, and likewise in b with a plus."""
    field = x.field
    field.require(a, POSITIVE, "the first shape of beta_lower")
    field.require(x * (1 - x), NONNEGATIVE, "x (1 − x), for the x of beta_lower(a, b, x),")
    if not x:
        return x
    if x == field.one:
        field.require(b, POSITIVE, "the second shape of beta_lower at 1")
        return field.call("Beta", a, b)
    if b == field.one:
        return field.power(x, a) / a
    if _is_positive(b):
        if a == field.one or x.leads_negative:
            mirrored = field.power(1 - x, b) / b if a == field.one else beta_lower(b, a, 1 - x)
            return field.call("Beta", a, b) - mirrored
        for p, q, shape, side in ((a - 1, b, a, -1), (a, b - 1, b, 1)):
            if _split(shape)[1] > 0 and _is_positive(shape - 1):
                edge = field.power(x, p) * field.power(1 - x, q)
                return ((shape - 1) * beta_lower(p, q, x) + side * edge) / (p + q)
    return _defined(field.function("beta_lower", (a, b, x)))


def _half_order_bessels(name: str, x: Scalar) -> tuple[Scalar, Scalar]:
    """Those of order −1/2 and 1/2."""
    field = x.field
    scale = field.sqrt(2 * (field.pi * x).inverse())
    if name == "besselk":
        value = scale * field.pi / 2 * field.exp(-x)
        return value, value
    even, odd = (field.call(f + "h" * (name == "besseli"), x) * scale for f in ("cos", "sin"))
    return (odd, -even) if name == "bessely" else (even, odd)


def bessel(name: str, order: Scalar, x: Scalar) -> Scalar:
    field, whole = x.field, order.integer
    regular = name in ("besseli", "besselj")
    if not regular:
        field.require(x, POSITIVE, f"the argument of {name}")
    elif whole is None:
        if not field.signs(x) <= POSITIVE:
            raise Unsupported(f"{name} of an order that is not an integer needs a positive argument")
    elif not x:
        return field.number(int(whole == 0))
    elif x.leads_negative:
        return bessel(name, order, -x) * (-1) ** (whole % 2)
    if name == "besselk" and order.leads_negative:
        order = -order
    base, shift = _split(order)
    if base.rational == _HALF:
        base, shift = base - 1, shift + 1
        low, high = _half_order_bessels(name, x)
    else:
        low, high = (field.function(name, (base + k, x), singular=not _is_positive(x)) for k in (0, 1))
    # C_(ν+1) = a (2ν/x) C_ν + b C_(ν−1)
    a, b = {"besseli": (-1, 1), "besselk": (1, 1)}.get(name, (1, -1))
    for k in range(shift):
        low, high = high, 2 * a * (base + k + 1) * x.inverse() * high + b * low
    for k in range(-shift):
        low, high = b * (high - 2 * a * (base - k) * x.inverse() * low), low
    return low
