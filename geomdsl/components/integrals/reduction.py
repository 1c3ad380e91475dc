"""Integration by parts, as Hermite's reduction.

An integrand is a sum of terms r·K·Λ, where r is rational in x, the twist K has a rational logarithmic
derivative A/B, and Λ is a product of logarithms of polynomials. Since

    (B t K)′ = (B t′ + (B′ + A) t) K,

the poles and the high powers of r can be taken off one at a time. What is left is a combination of a few
basic integrals, which do not depend on r. See Bostan, Chen, Chyzak, Li and Xin, "Hermite reduction and
creative telescoping for hyperexponential functions" (2013).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from geomdsl.components.integrals.segment import Segment, Stuck, remembered
from geomdsl.core.algebra import Unsupported
from geomdsl.scalars import NONZERO, Scalar

_STEPS = 400


class Form(NamedTuple):
    """rational · twist · logs"""

    rational: Scalar
    twist: Scalar
    logs: Scalar

    @property
    def value(self) -> Scalar:
        return self.rational * self.twist * self.logs


class Reduced(NamedTuple):
    """An integrand is the derivative of the sum of `parts`, plus each coefficient times its basic form."""

    parts: list[Form]
    basis: list[tuple[Scalar, Form]]


@remembered
def forms(segment: Segment, integrand: Scalar) -> list[Form]:
    field = segment.field
    rationals: dict[tuple[Scalar, Scalar], Scalar] = defaultdict(lambda: field.zero)
    for monomial, polynomial in segment.groups(integrand).items():
        twist = logs = field.one
        for factor, n in segment.factors(monomial):
            generator = factor.generator
            if segment.is_rational(factor):
                continue
            if generator and generator.kind in ("exp", "root"):
                twist *= factor**n
            elif (
                generator and generator.kind == "log" and n > 0 and segment.is_rational(*generator.arguments)
            ):
                logs *= factor**n
            else:
                raise Stuck
        if not segment.is_rational(_slope(segment, twist)):
            raise Stuck
        rationals[twist, logs] += polynomial * (monomial / (twist * logs))
    return [Form(rational, *key) for key, rational in rationals.items() if rational]


@remembered
def _slope(segment: Segment, twist: Scalar) -> Scalar:
    return segment.diff(twist) / twist


@remembered
def anchored(segment: Segment, twist: Scalar, kernel: Scalar) -> Scalar:
    """The twist times the whole powers that it has in the kernel, so that the mass is a basic integral."""
    try:
        own = forms(segment, kernel)
    except Stuck:
        return twist
    if len(own) != 1 or own[0].twist != twist:
        return twist
    singular = dict(segment.factors(_slope(segment, twist).denominator))
    return twist * segment.field.product(p**n for p, n in segment.factors(own[0].rational) if p in singular)


def reduce(segment: Segment, terms: list[Form], kernel: Scalar) -> Reduced:
    result = Reduced([], [])
    for plain in dict.fromkeys(term.twist for term in terms):
        twist = anchored(segment, plain, kernel)
        pending = {term.logs: term.rational * (plain / twist) for term in terms if term.twist == plain}
        while pending:
            logs = max(pending, key=lambda product: sum(n for _, n in segment.factors(product)))
            part, basis = _Reducer(segment, twist).run(pending.pop(logs))
            result.basis.extend((c, Form(rational, twist, logs)) for c, rational in basis)
            if part:
                result.parts.append(Form(part, twist, logs))
                for rational, _, fewer in forms(segment, segment.diff(logs)):
                    pending[fewer] = pending.get(fewer, segment.field.zero) - part * rational
    return result


class _Reducer:
    """The reduction of rational functions under one twist."""

    def __init__(self, segment: Segment, twist: Scalar) -> None:
        self.segment, self.field = segment, segment.field
        slope = _slope(segment, twist)
        self.singular = dict(segment.factors(slope.denominator))
        self.b = self.field.product(p**n for p, n in self.singular.items())
        self.a = slope * self.b
        # How far the image raises the degree of a polynomial.
        self.rise = max(len(segment.polynomial(self.b)) - 2, len(segment.polynomial(self.a)) - 1)

    def run(self, rational: Scalar) -> tuple[Scalar, list[tuple[Scalar, Scalar]]]:
        """s and the pairs (c, e) such that rational · K = (s K)′ + Σ c e K."""
        part = self.field.zero
        basis: list[tuple[Scalar, Scalar]] = []
        for _ in range(_STEPS):
            if not rational:
                return self.b * part, basis
            poles = self.segment.factors(rational.denominator)
            step, left = self._pole(rational, *poles[0]) if poles else self._top(rational)
            part += step
            basis += left
            rational -= self._image(step) + self.field.dot(left)
        raise Unsupported(f"an integral needs more than {_STEPS} integrations by parts")

    def _image(self, t: Scalar) -> Scalar:
        return self.segment.diff(self.b * t) + self.a * t

    def _top(self, polynomial: Scalar) -> tuple[Scalar, list[tuple[Scalar, Scalar]]]:
        """Take off the highest power."""
        segment = self.segment
        *lower, top = segment.polynomial(polynomial)
        degree = len(lower)
        for trial in self._trials(degree):
            pivot = segment.laurent(self._image(trial)).get(degree)
            if pivot:
                return trial * top / self._safe(pivot), []
        return self.field.zero, [(top, segment.x**degree)]

    def _trials(self, degree: int) -> Iterator[Scalar]:
        """The polynomials whose image may have this degree.

        The image of one power may lose its leading term. What is left of it then reduces a lower degree.
        """
        segment = self.segment
        if degree >= self.rise:
            yield segment.x ** (degree - self.rise)
        a, b = segment.polynomial(self.a), segment.polynomial(self.b)
        n = (-a[-1] / b[-1] - len(a)).integer if a and len(a) == len(b) - 1 else None
        if n is None or n < 0 or n + self.rise <= degree:
            return
        trial = segment.x**n
        while len(image := segment.polynomial(self._image(trial))) > max(self.rise, degree + 1):
            power = segment.x ** (len(image) - 1 - self.rise)
            trial -= power * image[-1] / self._safe(segment.polynomial(self._image(power))[-1])
        if len(image) == degree + 1:
            yield trial

    def _pole(self, rational: Scalar, p: Scalar, n: int) -> tuple[Scalar, list[tuple[Scalar, Scalar]]]:
        """Lower the order n of the pole at p."""
        top = rational * p**n
        trial = p ** -(n if p in self.singular else n - 1)
        pivot = self._image(trial) * p**n
        if self._residue(pivot, p):
            return trial * self._residue(top / pivot, p), []
        left = enumerate(self.segment.polynomial(self._residue(top, p)))
        return self.field.zero, [(c, self.segment.x**j / p**n) for j, c in left if c]

    def _residue(self, rational: Scalar, p: Scalar) -> Scalar:
        """The polynomial of lower degree than p that equals a rational function modulo p."""
        a, b = p, self._divide(rational.denominator, p)[1]
        before, inverse = self.field.zero, self.field.one
        while self.segment.varies(b):
            quotient, remainder = self._divide(a, b)
            a, b, before, inverse = b, remainder, inverse, before - quotient * inverse
        return self._divide(rational.numerator * inverse, p)[1] / self._safe(b)

    def _divide(self, a: Scalar, b: Scalar) -> tuple[Scalar, Scalar]:
        x = self.segment.x
        left = self.segment.polynomial(a)
        *lower, top = self.segment.polynomial(b)
        quotient = self.field.zero
        while len(left) > len(lower):
            c = left.pop() / self._safe(top)
            shift = len(left) - len(lower)
            quotient += c * x**shift
            left[shift:] = [mine - c * theirs for mine, theirs in zip(left[shift:], lower, strict=True)]
        return quotient, self.field.dot((c, x**j) for j, c in enumerate(left))

    def _safe(self, divisor: Scalar) -> Scalar:
        """A divisor that vanishes on no open set of the parameters."""
        if not divisor.safe_pivot and not self.field.signs(divisor) <= NONZERO:
            raise Stuck
        return divisor
