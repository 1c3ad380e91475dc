"""The value of every kind of node on an instance, to just the orders that are needed."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any, Protocol

import numpy as np
from flint import arb

from geomdsl.core import build
from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import (
    Assemble,
    Call,
    Coefficient,
    Contract,
    Delta,
    Derivative,
    Determinant,
    Expectation,
    Expr,
    Field,
    Inverse,
    LogMass,
    Mean,
    Number,
    Pi,
    Power,
    Substitute,
    Sum,
    Take,
    Variable,
    Variation,
)
from geomdsl.witness import functions, jets, linear, means, poles, quadrature
from geomdsl.witness.frames import Frame, Part, Source, dependence, in_order, parts, source
from geomdsl.witness.instance import Instance, Undrawn
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import VALUE, Need, graded, merged, raised, restricted
from geomdsl.witness.nodes import Integral, Stack, Wave, iterated, mass, mean_as_expectation
from geomdsl.witness.reals import (
    Array,
    Inadmissible,
    NotPolynomial,
    TooCostly,
    each,
    identity,
    is_whole,
    nearby,
    rational,
)
from geomdsl.witness.variation import variation

_LARGEST_ARRAY = 300_000


class Guard(Protocol):
    """Told of each field and each moved point, so that it can raise `Inadmissible`."""

    def field(self, evaluator: Evaluator, field: Field, frame: Frame) -> None: ...

    def moved(self, evaluator: Evaluator, frame: Frame, operand: Expr) -> None: ...


class Evaluator:
    """`work` measures the effort so far, without a clock. The two flags record what was only estimated."""

    def __init__(self, instance: Instance, variables: list[Variable], guard: Guard | None, deadline: float):
        self.instance = instance
        self.layout = instance.layout
        self._guard = guard
        self._deadline = deadline
        sources = {part: partial(self._chosen, part) for variable in variables for part in parts(variable)}
        self.root = Frame(self.layout, None, sources)
        self._orders: dict[Expr, int] = {}
        self.work = 0
        self.used_quadrature = False
        self.cancelled_inexactly = False

    def numbers(self, node: Expr, frame: Frame | None = None) -> Array:
        """The batch of plain values."""
        return self.regular(node, frame or self.root, VALUE).value()

    def __call__(self, node: Expr, frame: Frame, need: Need) -> Jet:
        wanted = dependence(node)
        need = restricted(need, frame.mask(wanted))
        if frame.parent and wanted.isdisjoint(frame.sources):
            pairs = tuple((frame.parent.group(p), frame.group(p)) for p in in_order(wanted & frame.moving))
            outer = merged(need, pairs)
            jet = self(node, frame.parent, outer)
            return jet if outer == need else jets.shifted(jet, pairs, need)
        known = frame.memo.setdefault(node, [])
        for had, jet in known:
            if need <= had:
                return jet if len(need) == len(had) else jet.truncated(need)
        shape = self.layout.shape(node)
        if monotonic() > self._deadline or (shape and np.prod(shape, dtype=float) > _LARGEST_ARRAY):
            raise TooCostly("out of time" if monotonic() > self._deadline else "an array is too large")
        jet = self._compute(node, frame, need) if all(shape) else jets.zero(shape)
        self.work += 40 + jet.data.size
        known.append((need, jet))
        if self._guard and isinstance(node, Field) and len(known) == 1:
            try:
                self._guard.field(self, node, frame)
            except Inadmissible:
                known.clear()
                raise
        return jet

    def regular(self, node: Expr, frame: Frame, need: Need) -> Jet:
        """The series with any removable singularity removed."""
        jet = self(node, frame, need)
        if not frame.series:
            return jet
        jet, exactly = poles.removed(self(node, frame, raised(need, jet.pole)), jet.pole, need)
        self.cancelled_inexactly |= not exactly
        return jet

    def _chosen(self, part: Part, need: Need) -> Jet:
        if part[0] in self.instance.definitions:
            return jets.constant(self.numbers(self.instance.definitions[part[0]])[:, None])
        if part not in self.instance.values:
            raise Undrawn(part[0].name)
        return jets.constant(self.instance.values[part][None])

    def _compute(self, node: Expr, frame: Frame, need: Need) -> Jet:
        layout = self.layout
        match node:
            case Contract(factors, labels, output):
                return linear.einsum([self(factor, frame, need) for factor in factors], labels, output, need)
            case Sum(terms):
                return jets.add([self(term, frame, need) for term in terms], need)
            case Number(value):
                return jets.scalar(rational(value)) if value else jets.zero(())
            case Pi():
                return jets.scalar(arb.pi())
            case Delta(range_):
                return jets.constant(identity(layout.length(range_))[None])
            case Variable():
                return self._vector(parts(node), frame, need).reshaped(layout.shape(node))
            case Take(Variable() as variable, _):
                picked = [part for part in parts(variable) if part in dependence(node)]
                return self._vector(picked, frame, need).reshaped(layout.shape(node))
            case Take(operand, picks):
                jet = self(operand, frame, need)
                data = jet.data
                for axis, (range_, pick) in enumerate(zip(operand.shape, picks, strict=True)):
                    data = (
                        data if pick == range_ else data.take(layout.positions(range_, pick), axis=2 + axis)
                    )
                return jet.holding(data).reshaped(layout.shape(node))
            case Assemble(ranges, blocks):
                placed = [
                    (list(map(layout.positions, ranges, at)), self(part, frame, need)) for at, part in blocks
                ]
                return jets.assemble(layout.shape(node), placed, need)
            case Stack(_, entries):
                return jets.concatenate([self(entry, frame, need).reshaped((1,)) for entry in entries], need)
            case Field():
                return self._field(node, frame, need)
            case Derivative():
                return self._derivative(node, frame, need)
            case Inverse(matrix):
                self._unbroken(Determinant(matrix), frame)
                return linear.inverse(self.regular(matrix, frame, need), need)
            case Determinant(matrix):
                return linear.determinant(self(matrix, frame, need), need)
            case Power():
                return self._power(node, frame, need)
            case Call():
                return self._call(node, frame, need)
            case Expectation(operand, density):
                if operand.variables.isdisjoint(density.observations):
                    self(mass(density), frame, VALUE)
                    return self(operand, frame, need)
                return self(build.divide(Integral(operand, density), mass(density)), frame, need)
            case LogMass(density):
                return self(build.call("log", mass(density)), frame, need)
            case Integral():
                return self._integral(node, frame, need)
            case Mean():
                return self._mean(node, frame, need)
            case Coefficient():
                return self._coefficient(node, frame, need)
            case Substitute(operand, bindings):
                sources = {(b.variable, b.block): source(self.regular, b.value, frame) for b in bindings}
                moving = frozenset().union(*(dependence(binding.value) for binding in bindings))
                inner = self._below(frame, bindings, lambda: frame.child(sources, moving, bindings=bindings))
                jet = self(operand, inner, need)
                if self._guard:
                    self._guard.moved(self, inner, operand)
                return jet
            case Variation():
                return variation(self, node, frame, need, self._orders)
            case Wave(value, k):
                jet = self(value, frame, need)
                degrees = jets.by_monomial(jet, layout.group(k, layout.shape(k)[0], small=False))
                self._orders[node] = max([self._orders.get(node, 0), *map(sum, degrees)])
                return jet
        raise Unsupported(f"the evaluator does not know the node {type(node).__name__}")

    @staticmethod
    def _below(frame: Frame, key: Any, make: Callable[[], Frame]) -> Frame:
        if key not in frame.cache:
            frame.cache[key] = make()
        inner: Frame = frame.cache[key]
        return inner

    def _vector(self, wanted: list[Part], frame: Frame, need: Need) -> Jet:
        return jets.concatenate([frame.value(part, need) for part in wanted], need)

    def _field(self, field: Field, frame: Frame, need: Need) -> Jet:
        instance = self.instance
        if field in instance.definitions:
            return self(instance.definitions[field], frame, need)
        if field not in instance.polynomials:
            raise Undrawn(field.name)
        arguments = []
        if self.layout.length(field.depends):
            chart = build.take(field.chart, [field.depends])
            if chart not in instance.origins:
                instance.origins[chart] = each(nearby, self.numbers(chart)[0])
            moved = jets.subtract(
                self(chart, frame, need), jets.constant(instance.origins[chart][None]), need
            )
            arguments = [moved.holding(moved.data[..., n]) for n in range(moved.shape[0])]
        return instance.polynomials[field].at(
            [*arguments, *(self(x, frame, need) for x in field.observations)], need
        )

    def _derivative(self, node: Derivative, frame: Frame, need: Need) -> Jet:
        by = [(node.variable, block) for block in node.range or [None]]
        groups = {part: frame.group(part) for part in by if part in dependence(node.operand)}
        jet = self(node.operand, frame, graded(need, tuple(groups.values()), 1))
        slices = [
            jets.derivative(jet, groups[part], need)
            if part in groups
            else jets.zero((self.layout.size(part[1]), *jet.shape))
            for part in by
        ]
        return jets.concatenate(slices, need).reshaped(self.layout.shape(node))

    def _unbroken(self, node: Expr, frame: Frame) -> None:
        """A quantity that must not vanish must keep its sign between the nodes of an integral."""
        if frame.connected:
            values = self.numbers(node, frame)
            if len(values) > 1 and (values > 0).any() and (values < 0).any():
                raise Inadmissible("an integrand has a kink or a pole that was not located")

    def _power(self, node: Power, frame: Frame, need: Need) -> Jet:
        exponent, varying = self.regular(node.exponent, frame, need).split()
        if varying.keys:
            return self(
                build.call("exp", build.multiply(node.exponent, build.call("log", node.base))), frame, need
            )
        # A negative base needs an exponent that is whole, and stays so nearby.
        steady = all(variable.integer or variable.kind == "constant" for variable in node.exponent.variables)
        whole = steady and all(map(is_whole, exponent))
        if whole and len(exponent) == 1 and 0 < exponent[0] <= 64:
            return jets.natural_power(self(node.base, frame, need), int(nearby(exponent[0])), need)
        if whole and len(exponent) == 1 and exponent[0] < 0 and frame.series:
            base, divisor = poles.unit(self, node.base, frame, need)
            if divisor or base.pole:
                n = -int(nearby(exponent[0]))
                jet = functions.constant_power(Jet(base.keys, base.data), exponent, True, need)
                return Jet(tuple(key + n * base.pole for key in jet.keys), jet.data, n * divisor).truncated(
                    need
                )
        if whole and (exponent < 0).any():
            self._unbroken(node.base, frame)
        base = self.regular(node.base, frame, need)
        return functions.constant_power(
            base, exponent, whole, restricted(need, frame.mask(dependence(node.base)))
        )

    def _call(self, node: Call, frame: Frame, need: Need) -> Jet:
        if (formula := functions.formula(node)) is not None:
            return self(formula, frame, need)
        *leading, last = node.arguments
        observed = any(variable.kind == "observation" for variable in last.variables)
        if node.name == "log" and observed and (split := functions.split_logarithm(last)) is not node:
            # Far in a tail the kernel is all rounding error, but its logarithm is not.
            with suppress(Inadmissible):
                return self(split, frame, need)
        parameters = [self.regular(argument, frame, need).split() for argument in leading]
        argument = self.regular(last, frame, need)
        if any(rest.keys for _, rest in parameters):
            functions.apply(node.name, [value for value, _ in parameters], argument.truncated(VALUE), VALUE)
            return self(functions.as_integral(node), frame, need)
        self.work += functions.cost(node.name)
        if node.name == "abs":
            self._unbroken(last, frame)
        return functions.apply(node.name, [value for value, _ in parameters], argument, need)

    def _integral(self, node: Integral, frame: Frame, need: Need) -> Jet:
        if frame.bindings and (outer := frame.parent) and outer.parent:
            # A moved integral that the enclosing frame does not affect is computed once, outside it.
            moved = Substitute(node, frame.bindings)
            seen = dependence(moved)
            if seen.isdisjoint(outer.sources) and restricted(need, outer.mask(seen)) == need:
                return self(moved, outer, need)
        wanted = in_order(dependence(node))
        spread = {part: size for part in wanted if (size := frame.value(part, VALUE).batch) > 1}
        if spread:
            # Inside another integral: once for each of its nodes.
            def entry(part: Part, n: int, inner: Need) -> Jet:
                jet = frame.value(part, inner)
                return jet.holding(jet.data[:, n : n + 1]) if jet.batch > 1 else jet

            rows = range(max(spread.values()))
            frames = (frame.child({part: partial(entry, part, n) for part in spread}, spread) for n in rows)
            return jets.batched([self(node, inner, need) for inner in frames], need)
        if (nested := iterated(node)) is not None:
            return self(nested, frame, need)
        try:
            return means.polynomial_integral(self, node, frame, need)
        except NotPolynomial:
            jet = quadrature.integrate(self, node, frame, need)
        self.used_quadrature |= any(isinstance(entry, arb) for entry in jet.data.flat)
        return jet

    def _mean(self, node: Mean, frame: Frame, need: Need) -> Jet:
        if not node.over:
            return self(node.operand, frame, need)
        random, *others = node.over
        operand = Mean(node.operand, tuple(others)) if others else node.operand
        if self._guard:
            means.check_law(self, random, frame)
        if 0 in self.layout.shape(random):
            return self(operand, frame, need)
        try:
            return means.polynomial_mean(self, operand, random, frame, need)
        except NotPolynomial:
            return self(
                mean_as_expectation(operand, random, (self.layout.shape(random) or (1,))[0]), frame, need
            )

    def _coefficient(self, node: Coefficient, frame: Frame, need: Need) -> Jet:
        if node.order < 0:
            raise Unsupported("a Taylor coefficient has a negative order")
        group = self.layout.group((frame.depth, "series"), 1)
        sources: dict[Part, Source] = {(node.variable, None): partial(jets.generators, group)}
        inner = self._below(frame, node.variable, lambda: frame.child(sources, series=group))
        monomial = node.order * group.generator()
        jet = self.regular(node.operand, inner, raised(need, monomial))
        return jet.selected(lambda key: key - monomial if group.exponent(key) == node.order else None)
