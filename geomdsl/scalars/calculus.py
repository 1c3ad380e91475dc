"""Derivations, and substitution for the generators."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.expr import Call, Expr, Variable
from geomdsl.core.functions import partial
from geomdsl.scalars import exponential
from geomdsl.scalars.conditions import ANY, NEGATIVE, NONNEGATIVE, NONPOSITIVE, Ledger
from geomdsl.scalars.denominators import NO_FACTORS
from geomdsl.scalars.generator import Generator, under
from geomdsl.scalars.limits import check_bits
from geomdsl.scalars.ring import bits_of
from geomdsl.scalars.scalar import Scalar, dot, fraction, partial_derivative
from geomdsl.scalars.structure import by_degree, is_integer, logarithm_in, powers, terms

if TYPE_CHECKING:
    from geomdsl.scalars.knowledge import Knowledge

_MOST_ROUNDS = 4
_FEW_POWERS = 8
_PLACEHOLDERS = tuple(Variable(name, "constant") for name in "abc")


def depends(value: Scalar, symbols: frozenset[Scalar]) -> bool:
    if not symbols.isdisjoint(value.leaves):
        return True
    for leaf in value.leaves:
        if (hooks := leaf.generators[0].hooks) and not symbols.isdisjoint(hooks.depends):
            return True
    return False


def _slope(generator: Generator, k: int) -> Scalar:
    """The derivative of a function by its argument k."""
    field, argument = generator.value.field, generator.arguments[k]
    match generator.kind:
        case "exp":
            return generator.value
        case "log":
            return argument.inverse()
        case "root":
            return generator.value * argument.inverse() / generator.degree
        case "sign":
            return field.zero
        case "parity":
            if k:  # A power of a negative number has no derivative by its exponent.
                field.require(
                    generator.arguments[0], NONNEGATIVE, "the base of a power whose exponent varies"
                )
            return field.zero
    values: dict[Expr, Scalar] = dict(zip(_PLACEHOLDERS, generator.arguments, strict=False))
    with field.record(conditions=False):
        return field.evaluate(partial(Call(generator.kind, tuple(values)), k), values.__getitem__)


class Derivation:
    """The derivative by one leaf. Opaques follow it through their hooks."""

    def __init__(self, leaf: Scalar) -> None:
        self.leaf = leaf
        self._rates: dict[int, tuple[Scalar, Ledger]] = {}
        self._constant = 0  # A bit for each generator whose derivative is known to be zero.

    def _rate(self, index: int) -> Scalar:
        field = self.leaf.field
        if index not in self._rates:
            with field.record(propagate=False) as ledger:
                self._rates[index] = self._chain_rule(field.generators[index]), ledger
        rate, ledger = self._rates[index]
        if ledger:
            field.replay(ledger)
        elif not rate:
            self._constant |= 1 << index
        return rate

    def _chain_rule(self, generator: Generator) -> Scalar:
        field = self.leaf.field
        if generator.value == self.leaf:
            return field.one
        if generator.hooks and self.leaf in generator.hooks.depends:
            return generator.hooks.derivative(self.leaf)
        inner = [self(argument) for argument in generator.arguments]
        return dot(field, [(_slope(generator, k), rate) for k, rate in enumerate(inner) if rate])

    def __call__(self, value: Scalar) -> Scalar:
        """(N / Π f^e)' = N' / Π f^e − Σ e (N / Π f^e) f'/f"""
        field = value.field
        rates = [(k, rate) for k in bits_of(value.support & ~self._constant) if (rate := self._rate(k))]
        if not rates:
            return field.zero
        if len(rates) == 1 and rates[0][1] is field.one:
            return partial_derivative(value, rates[0][0])
        products: list[tuple[Scalar, ...]] = []
        for index, rate in rates:
            if value.mask >> index & 1:
                slope = value.poly.derivative(field.ring.position(index))
                products.append((fraction(field, slope, value.below, value.mask), rate))
        for factor, exponent in value.below.items():
            if factor.mask & ~self._constant:
                weight = Scalar(field, None, field.number(-exponent).poly, {factor: 1}, 0)
                products.append((self(factor.value), weight, value))
        return dot(field, products)


def compose(
    value: Scalar, images: Mapping[Generator, Scalar], watch: Callable[[Scalar], None] = lambda _: None
) -> Scalar:
    """The value with generators replaced where they occur directly, and not inside arguments.

    `watch` sees the reciprocal of each factor of the denominator that changes.
    """
    if value.size == 1 and (generator := value.generator):
        return images.get(generator, value)
    reciprocals = []
    for factor, exponent in value.below.items():
        image = _compose_polynomial(factor.value, images)
        reciprocals.append(image.raised(-exponent))
        if image is not factor.value:
            watch(image.inverse())
    return value.field.product([_compose_polynomial(value.numerator, images), *reciprocals])


def _compose_polynomial(value: Scalar, images: Mapping[Generator, Scalar]) -> Scalar:
    field, ring = value.field, value.field.ring
    changed = [generator for generator in value.generators if generator in images]
    if not changed:
        return value
    if all(images[generator].constant is not None for generator in changed):
        numbers = {ring.position(generator.index): images[generator].constant for generator in changed}
        degree = value.poly.total_degree()
        check_bits(degree * (max(number.height_bits() for number in numbers.values()) - 1))
        return fraction(field, value.poly.subs(numbers), NO_FACTORS, value.mask)
    # One generator at a time, and those with denominators first, so that the images are never substituted in.
    generator = next((generator for generator in changed if images[generator].below), changed[0])
    if value.generator:
        return images[generator]
    parts = [(k, _compose_polynomial(part, images)) for k, part in by_degree(value, generator).items()]
    return _at(parts, images[generator])


def _at(parts: list[tuple[int, Scalar]], point: Scalar) -> Scalar:
    """Σ c point^k over pairs (k, c) in rising order. A long sum is halved, so that it needs few powers."""
    if len(parts) <= _FEW_POWERS:
        return dot(point.field, [(c, point.raised(k)) for k, c in parts])
    half = len(parts) // 2
    start = parts[half][0]
    return _at(parts[:half], point) + point.raised(start) * _at(
        [(k - start, c) for k, c in parts[half:]], point
    )


class Substitution:
    """Rebuilds every function whose arguments change. `replace` gives a new value, or None."""

    def __init__(self, replace: Callable[[Generator], Scalar | None]) -> None:
        self._replace = replace
        self._images: dict[Generator, Scalar] = {}

    def _image(self, generator: Generator) -> Scalar:
        if generator not in self._images:
            image = self._replace(generator)
            if image is None:
                arguments = tuple(self(argument) for argument in generator.arguments)
                image = (
                    generator.value if arguments == generator.arguments else _rebuilt(generator, arguments)
                )
            self._images[generator] = image
        return self._images[generator]

    def _directly(self, value: Scalar) -> Scalar:
        images = {g: image for g in value.generators if (image := self._image(g)) != g.value}
        if not images:
            return value
        return compose(value, images, lambda inverse: value.field.require(inverse, ANY))

    def __call__(self, value: Scalar) -> Scalar:
        try:
            return self._directly(value)
        except Undefined as failure:
            # The normal form may have a pole that the function has not: x^(a−1) is x^a / x.
            if any(map(_is_power, value.generators)):
                try:
                    return value.field.sum(self._as_powers(term) for term in terms(value))
                except Undefined:
                    if value.size == 1 and not value.has_singular:
                        raise
            elif not value.has_singular:
                raise
            raise Unsupported(f"a value is a limit at best ({failure})") from None

    def _as_powers(self, term: Scalar) -> Scalar:
        field = term.field
        content, exponents, argument = powers(term)
        parts = (field.power(self._directly(base), self(exponent)) for base, exponent in exponents.items())
        return field.product(parts) * field.exp(self(argument)) * content


def _is_power(generator: Generator) -> bool:
    return generator.kind == "root" or (
        generator.kind == "exp" and bool(logarithm_in(generator.arguments[0]))
    )


def _rebuilt(generator: Generator, arguments: tuple[Scalar, ...]) -> Scalar:
    field, first = generator.value.field, arguments[0]
    match generator.kind:
        case "root":
            return exponential.absolute_power(first, Fraction(1, generator.degree))
        case "sign":
            return exponential.sign(first)
        case "log":
            result = exponential.absolute_log(first)
            field.require(result, ANY)
            return result
        case "parity":
            return exponential.parity(*arguments)
    return field.call(generator.kind, *arguments)


def _check_domain(value: Scalar, values: Mapping[Scalar, Scalar], substitution: Substitution) -> None:
    """The value was simplified under the ranges and assumptions, so they must hold at the new point."""
    field, moved = value.field, frozenset(values)
    for leaf, image in values.items():
        if leaf.generators[0].integer and not is_integer(image):
            error = Unsupported if image.rational is None else Undefined
            raise error(f"the value given to {leaf.generators[0]!r} must be an integer")
    for generator in [generator for generator in field.generators if generator.limits]:
        if generator.is_dummy and generator.value not in moved | value.leaves:
            continue
        # A function keeps its own range at every point, but not when a limit moves without it.
        apart = moved - generator.hooks.depends if generator.hooks else moved
        for gap, signs in generator.declared:
            if depends(gap, apart):
                what = f"a value is outside the range of {generator!r}: its distance inside"
                field.require(substitution(gap), signs, what)
    for (gap, signs), name in field.assumed:
        if name and depends(gap, moved):
            field.require(substitution(gap), signs, f"a value breaks {name}: the difference of its sides")


def substitute(value: Scalar, values: Mapping[Scalar, Scalar], closed: bool) -> Scalar:
    def replace(generator: Generator) -> Scalar | None:
        if generator.is_leaf and generator.value in values:
            return values[generator.value]
        if generator.hooks and not generator.hooks.depends.isdisjoint(values):
            return generator.hooks.substitute(values)
        return None

    field, substitution = value.field, Substitution(replace)
    if not closed:
        _check_domain(value, values, substitution)
    for generator in under(value):
        if generator.kind == "sign" and not substitution(generator.arguments[0]):
            # At a kink the value must be the same from both sides.
            other = Substitution(lambda g, kink=generator: -field.one if g is kink else replace(g))  # type: ignore[misc]
            if other(value) - substitution(value):
                raise Unsupported("a function is taken at a point where it jumps")
    return substitution(value)


def sign_generators(value: Scalar) -> list[Generator]:
    """Those that depend on the sign of their first argument."""
    return [g for g in under(value) if g.kind in ("sign", "parity") and g.arguments[0].constant is None]


def _settled(generator: Generator, knowledge: Knowledge) -> Scalar | None:
    field = generator.value.field
    signs, names = knowledge.ask(generator.arguments[0])
    if not (signs <= NONNEGATIVE or signs <= (NONPOSITIVE if generator.kind == "sign" else NEGATIVE)):
        return None
    field.use(*names)
    if signs <= NONNEGATIVE:
        return field.one
    return -field.one if generator.kind == "sign" else exponential.parity(-field.one, generator.arguments[1])


def resolve(value: Scalar, knowledge: Knowledge) -> Scalar:
    """The value with each sign replaced that is the same wherever its argument is not zero."""
    with value.field.record(conditions=False):
        for _ in range(_MOST_ROUNDS):  # A root's relation can bring a sign back.
            known = {g: image for g in sign_generators(value) if (image := _settled(g, knowledge))}
            if not known:
                break
            value = Substitution(known.get)(value)
    return value
