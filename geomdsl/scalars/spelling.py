"""Other spellings of a scalar, in which a symbol stands for a function that the field rewrites."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from geomdsl.scalars.calculus import compose
from geomdsl.scalars.generator import Generator
from geomdsl.scalars.scalar import Scalar
from geomdsl.scalars.structure import by_degree, coefficients, logarithm_in

# The symbol that is written as a call of a function by this name.
Named = Callable[..., Scalar]


def with_square(value: Scalar, generator: Generator, square: Scalar) -> Scalar:
    """A polynomial with the generator's square replaced."""
    parts = by_degree(value, generator).items()
    return value.field.dot((part, generator.value.raised(k % 2), square.raised(k // 2)) for k, part in parts)


def _with_density(value: Scalar, shown: Scalar, named: Named) -> Scalar:
    """Eliminate one exponential in favour of normal_pdf(shown)."""
    density = value.field.call("normal_pdf", shown)
    for generator in density.generators:
        images = {generator: 1}
        if generator.kind == "root" and generator.degree == 2 and (inner := generator.arguments[0].generator):
            images[inner] = 2
        if not any(g.kind == "exp" for g in images) or not set(images) & set(value.generators):
            continue
        for exponent in (1, -1):
            rest = density * generator.value.raised(-exponent)
            if not set(images) & set(rest.generators):
                image = (named("normal_pdf", shown) * rest.inverse()).raised(exponent)
                return compose(value, {g: image.raised(count) for g, count in images.items()})
    return value


def _normal(value: Scalar, generator: Generator, named: Named) -> Iterator[Scalar]:
    field, (u,) = value.field, generator.arguments
    yield _with_density(value, u, named)
    yield compose(_with_density(value, -u, named), {generator: 1 - named("normal_cdf", -u)})
    scaled = u / field.sqrt(field.number(2))
    yield compose(value, {generator: (1 + named("erf", scaled)) / 2})
    yield compose(value, {generator: 1 - named("erfc", scaled) / 2})


def _hyperbolic(value: Scalar, generator: Generator, named: Named) -> Iterator[Scalar]:
    """If numerator and denominator are both even or odd under t → −t, up to one power of exp(t)."""
    field, (t,) = value.field, generator.arguments
    halves = [coefficients(part, generator.value) or {} for part in (value.numerator, value.denominator)]
    middles = {min(half) + max(half) for half in halves}
    if len(middles) > 1 or (middle := middles.pop()) % 2 or middle > 16:
        return
    if not all(
        any(all(half.get(middle - k) == side * c for k, c in half.items()) for side in (1, -1))
        for half in halves
    ):
        return
    if len({k % 2 for k in halves[1]}) > 1:  # The logistic function reads better with exp.
        return
    cosh, sinh = named("cosh", t), named("sinh", t)
    written = []
    for half in halves:
        total = field.dot(
            (c, (cosh + (sinh if 2 * k > middle else -sinh)).raised(abs(k - middle // 2)))
            for k, c in half.items()
        )
        written.append(with_square(total, sinh.generators[0], cosh * cosh - 1))
    yield written[0] * written[1].inverse()


def sinh_of_log(base: Scalar) -> Scalar | None:
    """The u with log|base| = asinh(u), if the base is ±(u + √(u² + 1))."""
    for root in base.generators:
        parts = by_degree(base, root) if root.kind == "root" and root.degree == 2 else {}
        if len(parts) == 2 and parts[1].constant is not None:
            u = -parts[0] if parts[1].leads_negative else parts[0]
            if u.leaves and (parts[1] * root.value).raised(2) == u * u + 1:
                return u
    return None


def spellings(value: Scalar, generator: Generator, named: Named) -> Iterator[Scalar]:
    """The value with one of its generators written another way."""
    if generator.kind == "normal_cdf":
        yield from _normal(value, generator, named)
    elif generator.kind == "gamma_upper" and not generator.singular:
        whole = value.field.call("Gamma", generator.arguments[0])
        yield compose(value, {generator: whole - named("gamma_lower", *generator.arguments)})
    elif generator.kind == "asin":
        yield compose(value, {generator: value.field.pi / 2 - named("acos", *generator.arguments)})
    elif generator.kind == "exp" and generator.leaves and not logarithm_in(generator.arguments[0]):
        yield from _hyperbolic(value, generator, named)
