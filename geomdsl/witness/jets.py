"""Arrays of truncated Taylor series, and their ring operations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from geomdsl.witness import monomials
from geomdsl.witness.monomials import DEGREES, Group, Keys, Need
from geomdsl.witness.reals import ONE, Array, NotPolynomial, Real, TooCostly, filled

_MOST_PRODUCTS = 3_000_000
Labels = tuple[int, ...]


class Jet(NamedTuple):
    """The sum of `data[n]` times the monomial `keys[n]`, over the monomial `pole`.

    The keys ascend. Axis 1 of `data` is a batch, such as the nodes of a quadrature rule; a batch
    of one stands for any. The other axes are the slots. It is the numerator that is truncated.
    """

    keys: Keys
    data: Array
    pole: int = 0

    @property
    def batch(self) -> int:
        return int(self.data.shape[1])

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.data.shape[2:])

    def holding(self, data: Array) -> Jet:
        return Jet(self.keys, data, self.pole)

    def reshaped(self, shape: tuple[int, ...]) -> Jet:
        return self.holding(self.data.reshape(*self.data.shape[:2], *shape))

    def scaled(self, factor: Real) -> Jet:
        return self.holding(self.data * factor)

    def selected(self, move: Callable[[int], int | None]) -> Jet:
        """The terms for which `move` gives a new key. It must keep their order."""
        kept = [(row, new) for row, key in enumerate(self.keys) if (new := move(key)) is not None]
        data = self.data if len(kept) == len(self.keys) else self.data[[row for row, _ in kept]]
        return Jet(tuple(key for _, key in kept), data, self.pole)

    def truncated(self, need: Need) -> Jet:
        return self.selected(lambda key: key if key & DEGREES in need else None)

    def pruned(self) -> Jet:
        """Without the terms that are exactly zero."""
        empty = (self.data == 0).all(axis=tuple(range(1, self.data.ndim)))
        if not empty.any():
            return self
        keys = tuple(key for key, gone in zip(self.keys, empty, strict=True) if not gone)
        return Jet(keys, self.data[~empty], self.pole)

    def split(self) -> tuple[Array, Jet]:
        """The value at the point, and the nilpotent rest."""
        has_value = self.keys[:1] == (0,)
        rest = Jet(self.keys[has_value:], self.data[has_value:]).pruned()
        if self.pole or not all(key & DEGREES for key in rest.keys):
            raise NotPolynomial("a mean is not that of a polynomial")
        return self.data[0] if has_value else filled(self.data.shape[1:]), rest

    def value(self) -> Array:
        return self.split()[0]


def constant(batch: Array) -> Jet:
    return Jet((0,), batch[None])


def scalar(value: Real) -> Jet:
    return Jet((0,), filled((1, 1), value))


def zero(shape: tuple[int, ...]) -> Jet:
    return Jet((), filled((0, 1, *shape)))


def generators(group: Group, need: Need) -> Jet:
    """The vector of a group's generators."""
    if group.unit not in need:
        return zero((group.size,))
    data = filled((group.size, 1, group.size))
    data[range(group.size), 0, range(group.size)] = ONE
    return Jet(tuple(group.generator(index) for index in range(group.size)), data)


def _over(jet: Jet, pole: int, need: Need) -> Jet:
    if jet.pole == pole:
        return jet
    return Jet(tuple(key + pole - jet.pole for key in jet.keys), jet.data, pole).truncated(need)


def _aligned(jets: Sequence[Jet], need: Need) -> tuple[Keys, int, list[tuple[list[int], Array]]]:
    """Common keys and a common pole, with the rows that each jet's data takes among them."""
    pole = monomials.common_multiple(jet.pole for jet in jets)
    jets = [_over(jet, pole, need) for jet in jets]
    keys = tuple(sorted(set().union(*[jet.keys for jet in jets])))
    rows = {key: row for row, key in enumerate(keys)}
    return keys, pole, [([rows[key] for key in jet.keys], jet.data) for jet in jets]


def add(jets: Sequence[Jet], need: Need) -> Jet:
    first = jets[0]
    if all(jet.keys == first.keys and jet.pole == first.pole for jet in jets):
        return first.holding(sum((jet.data for jet in jets[1:]), first.data))
    keys, pole, parts = _aligned(jets, need)
    data = filled((len(keys), max(jet.batch for jet in jets), *first.shape))
    data[parts[0][0]] = parts[0][1]
    for rows, part in parts[1:]:
        data[rows] += part
    return Jet(keys, data, pole)


def subtract(left: Jet, right: Jet, need: Need) -> Jet:
    return add([left, right.holding(-right.data)], need)


def assemble(shape: tuple[int, ...], parts: Sequence[tuple[Sequence[Sequence[int]], Jet]], need: Need) -> Jet:
    """The array that has each part at the given positions of each slot, and is zero elsewhere."""
    keys, pole, aligned = _aligned([jet for _, jet in parts], need)
    batch = max((jet.batch for _, jet in parts), default=1)
    data = filled((len(keys), batch, *shape))
    for (places, _), (rows, part) in zip(parts, aligned, strict=True):
        data[np.ix_(rows, range(batch), *places)] = part.reshape(*part.shape[:2], *map(len, places))
    return Jet(keys, data, pole)


def concatenate(jets: Sequence[Jet], need: Need) -> Jet:
    """Join arrays along their first slot."""
    if len(jets) == 1:
        return jets[0]
    ends = np.cumsum([jet.shape[0] for jet in jets])
    others = [range(size) for size in jets[0].shape[1:]]
    parts = [([range(end - jet.shape[0], end), *others], jet) for end, jet in zip(ends, jets, strict=True)]
    return assemble((ends[-1], *jets[0].shape[1:]), parts, need)


def batched(jets: Sequence[Jet], need: Need) -> Jet:
    """One batch made of jets that have none."""
    joined = concatenate([jet.reshaped((1, *jet.shape)) for jet in jets], need)
    return joined.holding(joined.data[:, 0])


def _convolve(a: Jet, b: Jet, need: Need, size: int, combine: Callable[[Array, Array], Array]) -> Jet:
    plan = monomials.product_plan(a.keys, b.keys, need)
    if len(plan.left) * max(a.batch, b.batch) * size > _MOST_PRODUCTS:
        raise TooCostly("a series is too long")
    data = combine(a.data[plan.left], b.data[plan.right if plan.keys else plan.left])
    if len(plan.keys) < len(plan.left):
        data = np.add.reduceat(data, plan.starts)
    return Jet(plan.keys, data, a.pole + b.pole)


def multiply(factor: Jet, array: Jet, need: Need) -> Jet:
    """A scalar times an array."""
    return _convolve(factor.reshaped((1,) * len(array.shape)), array, need, prod(array.shape), np.multiply)


def contract(a: Jet, first: Labels, b: Jet, second: Labels, need: Need) -> tuple[Jet, Labels]:
    """Sum over the labels that two arrays share. Neither repeats a label."""
    sizes = dict(zip(first + second, a.shape + b.shape, strict=True))
    shared = tuple(label for label in first if label in second)
    rows, columns = (tuple(label for label in side if label not in shared) for side in (first, second))
    m, k, n = (prod(sizes[label] for label in labels) for labels in (rows, shared, columns))
    a = transposed(a, first, rows + shared).reshaped((m, k))
    b = transposed(b, second, shared + columns).reshaped((k, n))
    product = _convolve(a, b, need, m * k * n, np.multiply if k == 1 else np.matmul)
    return product.reshaped(tuple(sizes[label] for label in rows + columns)), rows + columns


def transposed(jet: Jet, labels: Labels, output: Labels) -> Jet:
    return jet.holding(jet.data.transpose(0, 1, *(2 + labels.index(label) for label in output)))


def traced(jet: Jet, labels: Labels) -> tuple[Jet, Labels]:
    """Sum over the labels that occur twice."""
    for first, label in enumerate(labels):
        if label in labels[first + 1 :]:
            data = jet.data.diagonal(0, 2 + first, 2 + labels.index(label, first + 1)).sum(axis=-1)
            return traced(jet.holding(data), tuple(other for other in labels if other != label))
    return jet, labels


def derivative(jet: Jet, group: Group, need: Need) -> Jet:
    """The gradient by a group's generators, in a new first slot."""
    slices = []
    for index in range(group.size):
        step = group.generator(index)
        rows = [
            row
            for row, key in enumerate(jet.keys)
            if group.exponent(key, index) and (key - step) & DEGREES in need
        ]
        data = jet.data[rows]
        for new, row in enumerate(rows):
            if (exponent := group.exponent(jet.keys[row], index)) > 1:
                data[new] *= exponent
        slices.append(Jet(tuple(jet.keys[row] - step for row in rows), data[:, :, None], jet.pole))
    return concatenate(slices, need)


def shifted(jet: Jet, pairs: tuple[tuple[Group, Group], ...], need: Need) -> Jet:
    """f(d + e) from f(d), for pairs of groups (d, e)."""
    plan = monomials.shift_plan(jet.keys, pairs, need)
    factors = plan.right.astype(object).reshape(-1, *(1,) * (jet.data.ndim - 1))
    return Jet(plan.keys, jet.data[plan.left] * factors, jet.pole)


def natural_power(jet: Jet, exponent: int, need: Need) -> Jet:
    if exponent <= 1:
        return jet if exponent else scalar(ONE)
    half = natural_power(jet, exponent // 2, need)
    square = multiply(half, half, need)
    return multiply(jet, square, need) if exponent % 2 else square


def compose(coefficients: Sequence[Array], rest: Jet, need: Need) -> Jet:
    """The sum of `coefficients[k]` times `rest`^k, where each coefficient is a batch."""
    terms, power = [constant(coefficients[0])], rest
    for k, coefficient in enumerate(coefficients[1:]):
        power = multiply(power, rest, need) if k else rest
        if not power.keys:
            break
        terms.append(power.holding(power.data * coefficient))
    return add(terms, need)


def by_monomial(jet: Jet, group: Group) -> dict[tuple[int, ...], Jet]:
    """The coefficient of each monomial in a group, by its exponents."""
    rows: dict[tuple[int, ...], list[int]] = {}
    for row, key in enumerate(jet.keys):
        rows.setdefault(tuple(group.exponent(key, index) for index in range(group.size)), []).append(row)
    found = {}
    for exponents, at in rows.items():
        monomial = sum(exponent * group.generator(index) for index, exponent in enumerate(exponents))
        found[exponents] = Jet(tuple(jet.keys[row] - monomial for row in at), jet.data[at], jet.pole)
    return found


def collapse(jet: Jet, group: Group, image: Callable[[tuple[int, ...]], Jet], need: Need) -> Jet:
    """Apply the linear map that sends each monomial in a group to the scalar `image(exponents)`."""
    terms = [multiply(image(exponents), part, need) for exponents, part in by_monomial(jet, group).items()]
    return add([zero(jet.shape), *terms], need)
