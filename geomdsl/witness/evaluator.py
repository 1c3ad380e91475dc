"""The value of every kind of node on an instance, to just the orders that are needed."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Protocol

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
from geomdsl.witness import functions, halflines, integrals, jets, linear, means, poles, slots
from geomdsl.witness.frames import Frame, Part, Source, dependence, in_order, parts, source
from geomdsl.witness.instance import Instance, Undrawn
from geomdsl.witness.jets import Jet
from geomdsl.witness.monomials import VALUE, Need, graded, merged, raised, require_order, restricted
from geomdsl.witness.nodes import Integral, Stack, Wave, envelope, mass, mean_as_expectation, squared
from geomdsl.witness.reals import (
    Column,
    Inadmissible,
    NotPolynomial,
    Real,
    TooCostly,
    Unlocated,
    ball,
    each,
    exact,
    is_long,
    is_whole,
    may_vanish,
    nearby,
    rational,
)
from geomdsl.witness.variation import variation

# The work of a node, beyond one for each number in its value.
_NODE = 20
# A higher power is not multiplied out.
_HIGHEST_PRODUCT = 64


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

    def numbers(self, node: Expr, frame: Frame | None = None) -> list[Real]:
        """The value of each entry at the point, row by row."""
        return self.regular(node, frame or self.root, VALUE).split()[0]

    def number(self, node: Expr, frame: Frame | None = None) -> Real:
        return self.numbers(node, frame)[0]

    def __call__(self, node: Expr, frame: Frame, need: Need) -> Jet:
        known = frame.memo.get(node)
        if known is None:
            known = frame.memo[node] = {}
        elif need in known:
            return known[need]
        wanted = dependence(node)
        felt = need if need is VALUE else restricted(need, frame.mask(wanted))
        if frame.parent and wanted.isdisjoint(frame.sources):
            jet = known[need] = self._inherited(node, frame, frame.parent, felt)
            return jet
        for had, jet in known.items():
            if felt <= had:
                jet = known[need] = jet if len(felt) == len(had) else jet.truncated(felt)
                return jet
        if monotonic() > self._deadline:
            raise TooCostly("out of time")
        is_empty = node.shape and 0 in self.layout.shape(node)
        jet = Jet({}, self.layout.shape(node)) if is_empty else self._compute(node, frame, felt)
        self.work += _NODE + len(jet.terms) * (max(frame.columns.values()) if frame.columns else 1)
        is_new = not known
        known[felt] = known[need] = jet
        if is_new and self._guard and isinstance(node, Field):
            try:
                self._guard.field(self, node, frame)
            except Inadmissible:
                # The check has itself computed with the field, and a caller may go on another way.
                frame.memo.clear()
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

    def _inherited(self, node: Expr, frame: Frame, parent: Frame, need: Need) -> Jet:
        """What the frame's new values do not affect. Only the generators of its moving parts are new."""
        if need is VALUE or not frame.moving:
            return self(node, parent, need)
        pairs = tuple([(parent.group(p), frame.group(p)) for p in in_order(dependence(node) & frame.moving)])
        outer = merged(need, pairs)
        jet = self(node, parent, outer)
        return jet if outer == need else jets.shifted(jet, pairs, need)

    def _chosen(self, part: Part, need: Need) -> Jet:
        if part[0] in self.instance.definitions:
            values = self.numbers(self.instance.definitions[part[0]])
        elif part in self.instance.values:
            values = self.instance.values[part]
        else:
            raise Undrawn(part[0].name)
        return jets.constant(values, (len(values),))

    def _compute(self, node: Expr, frame: Frame, need: Need) -> Jet:
        layout = self.layout
        match node:
            case Contract():
                factors = [self(factor, frame, need) for factor in node.factors]
                return _shortened(slots.einsum(factors, node.labels, node.output, need))
            case Sum():
                return jets.add([self(term, frame, need) for term in node.terms], need)
            case Number():
                return jets.scalar(rational(node.value))
            case Variable() | Take(Variable(), _):
                variable = node if isinstance(node, Variable) else node.children[0]
                assert isinstance(variable, Variable)
                values = [frame.value(part, need) for part in parts(variable) if part in dependence(node)]
                return slots.concatenate(values, layout.shape(node), need)
            case Field():
                return self._field(node, frame, need)
            case Derivative():
                return self._derivative(node, frame, need)
            case Power():
                return _shortened(self._power(node, frame, need))
            case Call():
                return self._call(node, frame, need)
            case Take(operand, picks):
                return slots.take(
                    self(operand, frame, need), layout.places(operand.shape, picks), layout.shape(node)
                )
            case Assemble(ranges, blocks):
                places = [layout.places(ranges, picks) for picks, _ in blocks]
                return slots.assemble(
                    layout.shape(node), places, [self(b, frame, need) for _, b in blocks], need
                )
            case Inverse(matrix):
                self._require_no_pole(Determinant(matrix), frame)
                return linear.inverse(self.regular(matrix, frame, need), need)
            case Determinant(matrix):
                return linear.determinant(self(matrix, frame, need), need)
            case Expectation(operand, density) if operand.variables.isdisjoint(density.observations):
                self(mass(density), frame, VALUE)
                return self(operand, frame, need)
            case Expectation() | LogMass() | Integral():
                return integrals.integrate(self, node, frame, need)
            case Substitute():
                return self._substitute(node, frame, need)
            case Mean():
                return self._mean(node, frame, need)
            case Coefficient():
                return self._coefficient(node, frame, need)
            case Pi():
                return jets.scalar(arb.pi())
            case Delta():
                return jets.identity(layout.shape(node)[0])
            case Stack(_, entries):
                return slots.concatenate(
                    [self(entry, frame, need) for entry in entries], (len(entries),), need
                )
            case Variation():
                return variation(self, node, frame, need, self._orders)
            case Wave(value, k):
                jet, group = self(value, frame, need), layout.group(k, layout.shape(k)[0], small=False)
                self._orders[node] = max(
                    [self._orders.get(node, 0), *map(sum, map(group.exponents, jet.terms))]
                )
                return jet
        raise Unsupported(f"the evaluator does not know the node {type(node).__name__}")

    def _field(self, field: Field, frame: Frame, need: Need) -> Jet:
        instance = self.instance
        if field in instance.definitions:
            return self(instance.definitions[field], frame, need)
        if field not in instance.polynomials:
            raise Undrawn(field.name)
        arguments = frame.kept((field.chart, field.depends, need), lambda: self._offsets(field, frame, need))
        observations = [self.regular(x, frame, need) for x in field.observations]
        jet = instance.polynomials[field].at(arguments + observations, need)
        return jet.truncated(need) if self.layout.tangent else jet

    def _offsets(self, field: Field, frame: Frame, need: Need) -> list[Jet]:
        """The coordinates on which a field depends, less the origin that their first use gives them."""
        if not self.layout.length(field.depends):
            return []
        chart, origins = build.take(field.chart, [field.depends]), self.instance.origins
        if chart not in origins:
            origins[chart] = list(map(nearby, self.numbers(chart)))
        jet = self.regular(chart, frame, need)
        return jets.subtract(jet, jets.constant(origins[chart], jet.shape), need).entries()

    def _derivative(self, node: Derivative, frame: Frame, need: Need) -> Jet:
        by, seen = [(node.variable, block) for block in node.range or [None]], dependence(node.operand)
        groups = {part: frame.group(part) for part in by if part in seen}
        jet = self(node.operand, frame, graded(need, tuple(groups.values()), 1))
        slices = [
            jets.derivative(jet, groups[part], need)
            if part in groups
            else Jet({}, (self.layout.size(part[1]), *jet.shape), jet.pole)
            for part in by
        ]
        return slots.concatenate(slices, self.layout.shape(node), need)

    def _changes_sign(self, node: Expr, frame: Frame) -> bool:
        """Whether it certainly has a zero between the nodes of an integral."""
        if not frame.connected or dependence(node).isdisjoint(frame.columns):
            return False
        value = self.number(node, frame)
        return type(value) is Column and any(v > 0 for v in value.values) and any(v < 0 for v in value.values)

    def _require_no_pole(self, denominator: Expr, frame: Frame) -> None:
        if self._changes_sign(denominator, frame):
            raise Inadmissible("an integrand has a pole")

    def _power(self, node: Power, frame: Frame, need: Need) -> Jet:
        (exponent,), rest = self.regular(node.exponent, frame, need).split()
        if rest.terms and rest.pruned().terms:
            return self(
                build.call("exp", build.multiply(node.exponent, build.call("log", node.base))), frame, need
            )
        # A negative base needs an exponent that is whole, and stays so nearby.
        steady = all(variable.integer or variable.kind == "constant" for variable in node.exponent.variables)
        exponent = each(exact, exponent)
        whole = steady and is_whole(exponent)
        n = int(exponent) if whole and type(exponent) is not Column else 0
        if 0 < n <= _HIGHEST_PRODUCT:
            return jets.natural_power(self(node.base, frame, need), n, need)
        if n < 0 and frame.series and (jet := poles.negative_power(self, node.base, n, frame, need)):
            return jet
        base = self.regular(node.base, frame, need)
        if n < 0 and (factors := halflines.factored(base, frame.halflines)):
            return halflines.power(*factors, frame.halflines, n, need)
        if whole and not exponent >= 0:
            self._require_no_pole(node.base, frame)
        return functions.constant_power(
            base, exponent, whole, restricted(need, frame.mask(dependence(node.base)))
        )

    def _call(self, node: Call, frame: Frame, need: Need) -> Jet:
        if (formula := functions.formula(node)) is not None:
            return self(formula, frame, need)
        *leading, last = node.arguments
        if node.name == "log" and (jet := self._unwrapped_logarithm(node, last, frame, need)):
            return jet
        parameters = [self.regular(argument, frame, need).split() for argument in leading]
        values, argument = [value for (value,), _ in parameters], self.regular(last, frame, need)
        if any(rest.pruned().terms for _, rest in parameters):
            functions.coefficients(node.name, 1, *values, argument.value())
            return self(functions.as_integral(node), frame, need)
        if node.name == "log" and (factors := halflines.factored(argument, frame.halflines)):
            return halflines.logarithm(*factors, frame.halflines, need)
        if node.name == "abs":
            if self._changes_sign(last, frame):
                raise Unlocated
            self.cancelled_inexactly |= len(need) > 1 and may_vanish(argument.value())
            return functions.absolute(argument, need)
        self.work += functions.cost(node.name)
        return functions.apply(node.name, values, argument, need)

    def _unwrapped_logarithm(self, node: Call, argument: Expr, frame: Frame, need: Need) -> Jet | None:
        """The logarithm of a kernel, without the kernel, which far in a tail is all rounding error."""
        match self.instance.definitions.get(argument) if isinstance(argument, Field) else None:
            case Call("exp", (exponent,)):
                self(argument, frame, VALUE)  # for the sake of its bounds
                return self(exponent, frame, need)
        observed = any(variable.kind == "observation" for variable in argument.variables)
        if observed and (split := functions.split_logarithm(argument)) is not node:
            with suppress(Inadmissible):
                return self(split, frame, need)
        return None

    def _substitute(self, node: Substitute, frame: Frame, need: Need) -> Jet:
        def below() -> Frame:
            sources = {(b.variable, b.block): source(self, b.value, frame) for b in node.bindings}
            moving = frozenset().union(*(dependence(binding.value) for binding in node.bindings))
            return frame.child(sources, moving, bindings=node.bindings)

        inner = frame.kept(node.bindings, below)
        jet = self(node.operand, inner, need)
        if self._guard:
            self._guard.moved(self, inner, node.operand)
        return jet

    def _mean(self, node: Mean, frame: Frame, need: Need) -> Jet:
        if not node.over:
            return self(node.operand, frame, need)
        random, *others = node.over
        operand = Mean(node.operand, tuple(others)) if others else node.operand
        if self._guard:
            means.check_law(self, random, frame)
        (size,) = self.layout.shape(random) or (1,)
        if not size:
            return self(operand, frame, need)
        try:
            return means.polynomial_mean(self, operand, random, frame, need)
        except NotPolynomial:
            if others:
                bound = envelope(Mean(squared(node.operand), tuple(others)))
                self(mean_as_expectation(bound, random, size), frame, VALUE)  # to see that it converges
            return self(mean_as_expectation(operand, random, size), frame, need)

    def _coefficient(self, node: Coefficient, frame: Frame, need: Need) -> Jet:
        if node.order < 0:
            raise Unsupported("a Taylor coefficient has a negative order")
        group = self.layout.group((frame.depth, "series"), 1)
        sources: dict[Part, Source] = {(node.variable, None): partial(jets.generators, group)}
        inner = frame.kept(node.variable, lambda: frame.child(sources, series=group))
        require_order(node.order)
        monomial = group.monomial([node.order])
        jet = self.regular(node.operand, inner, raised(need, monomial))
        return jets.by_monomial(jet, group.bits).get(monomial) or Jet({}, jet.shape)


def _shortened(jet: Jet) -> Jet:
    """Keeps repeated products from doubling the length of a rational without end."""
    if not any(map(is_long, jet.terms.values())):
        return jet
    return jet.holding(
        {key: each(ball, entry) if is_long(entry) else entry for key, entry in jet.terms.items()}
    )
