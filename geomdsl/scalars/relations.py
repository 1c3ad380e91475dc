"""Relations that the normal form does not apply, tried on a scalar that is not yet zero.

Each looks only at the generators that the scalar has, so all of them have values where it has.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, permutations
from math import gcd, lcm
from typing import Any

from flint import fmpq, fmpq_mat, fmpz_mat, nmod_mat

from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.scalars import circular
from geomdsl.scalars.calculus import Substitution, resolve
from geomdsl.scalars.conditions import POSITIVE, ZERO, Signs
from geomdsl.scalars.exponential import absolute_log
from geomdsl.scalars.generator import Generator, under
from geomdsl.scalars.knowledge import Knowledge
from geomdsl.scalars.scalar import Scalar, to_fraction
from geomdsl.scalars.structure import collect, factor, summands

Images = dict[Generator, Scalar]

_ROUNDS = 6
_LARGEST = 2000
_MOST_ARGUMENTS = 24


def _coordinates(arguments: list[Scalar]) -> list[list[fmpq]]:
    """A matrix whose columns have the linear relations that the arguments have."""
    field = arguments[0].field
    exponents = {f: max(a.below.get(f, 0) for a in arguments) for a in arguments for f in a.below}
    common = field.product(f.value.raised(exponent) for f, exponent in exponents.items())
    columns = [summands(argument * common) for argument in arguments]
    monomials = dict.fromkeys(monomial for column in columns for monomial in column)
    return [[field.number(column.get(m, 0)).constant for column in columns] for m in monomials]


def _lattice(arguments: list[Scalar]) -> tuple[list[Scalar], list[list[int]]] | None:
    """Fewer scalars of which the arguments are integer combinations, with the coefficients."""
    if not 1 < len(arguments) <= _MOST_ARGUMENTS:
        return None
    echelon, rank = fmpq_mat(_coordinates(arguments)).rref()
    if rank == len(arguments):
        return None
    basis, rows = [], []
    for row in echelon.tolist()[:rank]:
        scale = lcm(*(int(entry.q) for entry in row))
        basis.append(arguments[next(k for k, entry in enumerate(row) if entry)] / scale)
        rows.append([int(to_fraction(entry) * scale) for entry in row])
    return basis, [list(column) for column in zip(*rows, strict=True)]


def _exponentials(generators: list[Generator]) -> Images:
    chosen = [generator for generator in generators if generator.kind == "exp"]
    basis, counts = _lattice([generator.arguments[0] for generator in chosen]) or ([], [])
    return {
        generator: basis[0].field.product(
            unit.field.function("exp", (unit,)).raised(count) for unit, count in zip(basis, row, strict=True)
        )
        for generator, row in zip(chosen, counts, strict=False)
    }


def _angles(generators: list[Generator]) -> Images:
    angles = list(dict.fromkeys(g.arguments[0] for g in generators if g.kind in ("cos", "sin")))
    basis, counts = _lattice(angles) or ([], [])
    images = {}
    for angle, row in zip(angles, counts, strict=False):
        if max(map(abs, row)) > circular.LARGEST_MULTIPLE:
            return {}
        turn = angle.field.one, angle.field.zero
        for unit, count in zip(basis, row, strict=True):
            turn = circular.added(turn, circular.multiple(circular.generators_at(unit), count))
        for old, new in zip(circular.generators_at(angle), turn, strict=True):
            images[old.generators[0]] = new
    return images


def _multiplied(generator: Generator, m: int) -> Scalar:
    """Gauss's multiplication formula (DLMF 5.5.6), and its logarithmic derivatives."""
    *order, z = generator.arguments
    field = z.field
    parts = [field.call(generator.kind, *order, (z + k) / m) for k in range(m)]
    if not order:
        scale = field.power(2 * field.pi, field.number(Fraction(1 - m, 2)))
        return scale * field.power(field.number(m), z - Fraction(1, 2)) * field.product(parts)
    mean = field.sum(parts) * field.power(field.number(m), -order[0] - 1)
    return mean if order[0] else mean + field.log(field.number(m))


def _reflected(generator: Generator) -> Scalar | None:
    """Γ(z) Γ(1 − z) = π / sin πz, and its first two logarithmic derivatives."""
    *order, z = generator.arguments
    field = z.field
    cosine, sine = circular.cos_sin(field.pi * z)
    if not sine or (order and order[0] not in (field.zero, field.one)):
        return None
    mirror, ratio = field.call(generator.kind, *order, 1 - z), field.pi / sine
    if not order:
        return ratio / mirror
    return ratio * ratio - mirror if order[0] else mirror - ratio * cosine


def _gammas(generators: list[Generator]) -> Images:
    chosen = [generator for generator in generators if generator.kind in ("Gamma", "polygamma")]
    for first, second in permutations(chosen[:_MOST_ARGUMENTS], 2):
        if first.arguments[:-1] != second.arguments[:-1]:
            continue
        z, w = first.arguments[-1], second.arguments[-1]
        for m in (2, 3, 4, -1):
            gap = (z - m * w).rational
            if gap is None or gap.denominator != 1:
                continue
            if m > 0 and z.leaves:
                return {first: _multiplied(first, m)}
            if m < 0 and first.index > second.index and (image := _reflected(first)):
                return {first: image}
    return {}


def _conjugate_logs(generators: list[Generator]) -> Images:
    """log|a − b r| = log|a² − b² r²| − log|a + b r|"""
    logs = [
        g for g in generators if g.kind == "log" and any(r.kind == "root" for r in g.arguments[0].generators)
    ]
    for first, second in combinations(logs[:_MOST_ARGUMENTS], 2):
        product = first.arguments[0] * second.arguments[0]
        if product and not any(g.kind == "root" for g in product.generators):
            return {second: absolute_log(product) - first.value}
    return {}


def _wronskians(generators: list[Generator]) -> Images:
    """J_(ν+1) Y_ν − J_ν Y_(ν+1) = 2/(π x) and I_(ν+1) K_ν + I_ν K_(ν+1) = 1/x (DLMF 10.5.2, 10.28.2)."""
    values = {(g.kind, *g.arguments): g.value for g in generators}
    for generator in generators:
        if first := {"bessely": "besselj", "besselk": "besseli"}.get(generator.kind):
            order, x = generator.arguments
            keys = (first, order, x), (first, order - 1, x), (generator.kind, order - 1, x)
            if all(key in values for key in keys):
                high, low, other = (values[key] for key in keys)
                top = high * other - 2 / (x.field.pi * x) if first == "besselj" else 1 / x - high * other
                return {generator: top / low}
    return {}


_FINDERS = (_gammas, _conjugate_logs, _exponentials, _angles, _wronskians)


def with_parities(value: Scalar, defined: list[Scalar], knowledge: Knowledge) -> Scalar:
    """Where each (−1)^e has a value, each e is an integer, so Σ n e = m gives Π ((−1)^e)^n = (−1)^m."""
    field = value.field
    if not any(generator.kind == "parity" for generator in under(value)):
        return value
    found = under(value, *(resolve(other, knowledge) for other in defined))
    chosen = [g for g in found if g.kind == "parity" and g.arguments[0].constant is not None]
    matrix, _ = fmpq_mat(_coordinates([*(g.arguments[1] for g in chosen), field.one])).numer_denom()
    size, width = matrix.ncols(), matrix.nrows()
    rows: list[list[Any]] = [
        [*row, *(int(j == k) for j in range(size))] for k, row in enumerate(matrix.transpose().tolist())
    ]
    kernel = [row[width:] for row in fmpz_mat(rows).hnf().tolist() if not any(row[:width])]
    units, images = [*(g.value for g in chosen), -field.one], {}
    for row in nmod_mat(kernel, 2).rref()[0].tolist() if kernel else ():
        odd = [k for k, entry in enumerate(row) if entry != 0]
        if odd == [len(chosen)]:
            return field.zero  # 1 = −1, so there is no such point.
        if odd:
            images[chosen[odd[0]]] = field.product(units[k] for k in odd[1:])
    with field.record(conditions=False):
        return Substitution(images.get)(value)


def simplified(value: Scalar) -> Scalar:
    """The value over fewer independent generators. It may have further removable singularities."""
    field = value.field
    with field.record(conditions=False):
        try:
            for _ in range(_ROUNDS):
                generators = under(value) if value.size <= _LARGEST else []
                images = next(filter(None, (find(generators) for find in _FINDERS)), None)
                if not images:
                    break
                value = Substitution(images.get)(value)
        except (Undefined, Unsupported):
            pass  # What has been reached so far is still the same function.
    return value


def _has_signs(value: Scalar, wanted: Signs, knowledge: Knowledge) -> bool:
    signs, names = knowledge.ask(value)
    if signs and signs <= wanted:
        value.field.use(*names)
        return True
    return False


def _whole_weights(weights: dict[Scalar, Fraction]) -> Fraction | None:
    """The factor that makes the weights coprime integers, if those are small."""
    scale = Fraction(
        lcm(*(w.denominator for w in weights.values())), gcd(*(w.numerator for w in weights.values()))
    )
    return scale if all(abs(weight * scale) <= 16 for weight in weights.values()) else None


def _implications(value: Scalar, knowledge: Knowledge) -> Iterator[Scalar]:
    """Scalars such that the polynomial is zero if any of them is."""
    field = value.field
    weights = dict(summands(value))
    half_turns = weights.pop(field.pi, None)
    kinds = {monomial.generator and monomial.generator.kind for monomial in weights}
    if not weights or not (scale := _whole_weights(weights)):
        return
    if kinds == {"log"} and half_turns is None:
        product = field.product(
            m.generators[0].arguments[0].raised(int(w * scale)) for m, w in weights.items()
        )
        yield product * product - 1
    elif kinds <= {"asin", "atan"}:
        angle = value * scale
        cosine, sine = circular.cos_sin(angle)
        for reach, rest in ((field.pi, sine), (2 * field.pi, cosine - 1)):
            if all(_has_signs(reach + side, POSITIVE, knowledge) for side in (angle, -angle)):
                yield rest


def vanishes(value: Scalar, knowledge: Knowledge, depth: int = 0) -> bool:
    value = resolve(simplified(resolve(value, knowledge)), knowledge)
    if not value:
        return True
    if value.size > _LARGEST or depth == 2 or value.has_singular:
        return False
    for base, exponent in factor(value)[1]:
        if exponent > 0 and base.size > 1:
            if any(g.kind == "root" for g in base.generators) and _has_signs(base, ZERO, knowledge):
                return True
            if any(vanishes(rest, knowledge, depth + 1) for rest in _implications(base, knowledge)):
                return True
    # A sum of logarithms and angles may vanish separately in the coefficient of each monomial.
    others = [g for g in value.generators if g.kind not in ("log", "asin", "atan", "pi")]
    parts = collect(value.numerator, *others) if len(others) < len(value.generators) else []
    return len(parts) > 1 and all(vanishes(part, knowledge, depth) for _, part in parts)
