"""The pass that removes a `Coefficient`: the Laurent series in one constant ε of every kind of node.

Derivatives are expanded term by term, and so are means unless ε moves a kink. A denominator is divided
by its leading coefficient, so the result is defined where that is not zero. A pole or a branch point
is never given a value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import factorial, inf

from geomdsl.core import laurent
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.core.build import (
    MINUS_ONE,
    ONE,
    ZERO,
    add,
    call,
    contract,
    divide,
    multiply,
    number,
    power,
    subtract,
    zero,
)
from geomdsl.core.creases import averaged, creases, pieces
from geomdsl.core.expr import (
    Assemble,
    Binding,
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
    walk,
)
from geomdsl.core.functions import definition, partial
from geomdsl.core.laurent import Series
from geomdsl.core.linear import cofactor_form, keeping, linear_map, vanishing, with_children
from geomdsl.core.taylor import substituted, target, taylor

Predicate = Callable[[Expr], bool]

# How many vanishing terms may precede the leading one of a denominator.
_MAX_CANCELLED = 24
# A mean of a polynomial in ε exists only if that of each term does. This many of them are kept.
_KEPT_TERMS = 12
_POINTWISE = (Sum, Contract, Take, Assemble, Inverse, Determinant, Power, Call)


def expand_coefficient(node: Coefficient, is_zero: Predicate, defer: Predicate = lambda _: False) -> Expr:
    """An expression without ε that equals `node`, and is defined only where its parts are.

    A product that `defer` accepts and that may have a pole is left in `Coefficient` nodes of its own.
    """
    expansion = _Expansion(node.variable, is_zero, defer)
    value = expansion.regular(node.operand, whole=True)[node.order]
    return keeping(zero(node.shape) if value is None else value, expansion.parts(node.operand))


class _Expansion:
    def __init__(self, variable: Variable, is_zero: Predicate, defer: Predicate) -> None:
        self._variable = variable
        self._is_zero = is_zero
        self._defer = defer
        self._simpler: dict[Expr, Expr] = {}
        self._series: dict[Expr, Series] = {}
        self._kinks: dict[Expr, frozenset[Variable]] = {}
        self._parts: dict[Expr, tuple[Expr, ...]] = {}

    def series(self, node: Expr) -> Series:
        if node not in self._series:
            simpler = self._simplified(node)
            series = self._expand(node) if simpler is node else self.series(simpler)
            if series.low < 0 and isinstance(node, Contract) and self._defer(node):
                series = Series(0, inf, lambda k: Coefficient(node, self._variable, k))
            self._series[node] = series
        return self._series[node]

    def regular(self, node: Expr, whole: bool = False) -> Series:
        """The series of a node that must have no pole. One of a part, as in atan(1/ε²), is not an error."""
        series = self.series(node)
        for order, term in series.terms(series.low, -1):
            if not self._is_zero(term):
                where = f"a pole of order {-order} at {self._variable.name} = 0"
                if whole and isinstance(term, Number):
                    raise Undefined(f"there is no Taylor series, because of {where}")
                raise Unsupported(f"no Taylor series was found: there may be {where}")
        return series.starting(0)

    def parts(self, node: Expr) -> tuple[Expr, ...]:
        """Expressions without ε that must be defined for `node` to have its series."""
        if node not in self._parts:
            self._parts[node] = tuple(dict.fromkeys(self._find_parts(node)))
        return self._parts[node]

    def _varies(self, *exprs: Expr) -> bool:
        return any(self._variable in expr.variables for expr in exprs)

    def _start(self, node: Expr) -> Expr:
        term = self.regular(node)[0]
        return zero(node.shape) if term is None else term

    def _leading(self, node: Expr) -> tuple[int, Expr, Series]:
        """v, a(0) and a, where `node` = ε^v a and a(0) is not known to vanish."""
        series = self.series(node)
        for order, term in series.terms(series.low, series.low + _MAX_CANCELLED):
            if not self._is_zero(term):
                return order, term, series.starting(order).shifted(-order)
        raise Unsupported(f"no leading term in {self._variable.name} was found under a power or an inverse")

    def _simplified(self, node: Expr) -> Expr:
        if node not in self._simpler:
            self._simpler[node] = self._simplify(node) if self._varies(node) else node
        return self._simpler[node]

    def _simplify(self, node: Expr) -> Expr:
        """An equal expression whose series is easier to find, or the node itself."""
        match node:
            case Coefficient():
                return expand_coefficient(node, self._is_zero)
            case Variation():
                from geomdsl.core.variation import expand_variation  # each pass calls the other

                return expand_variation(node, self._is_zero)
            case Contract() if sum(map(self._varies, node.factors)) > 2:
                return self._split(node)
            case Power(base, exponent) if self._varies(exponent):
                return call("exp", multiply(exponent, call("log", base)))
            case Power(base, Number(n)) if n.denominator == 1 and n >= 0:
                if n == 0:
                    return keeping(ONE, [base])
                half = power(base, number(n // 2))
                return base if n == 1 else multiply(half, half, *[base] * int(n % 2))
            case Call("Gamma", (argument,)) if self._is_pole_of_gamma(self._start(argument)):
                return divide(call("Gamma", add(argument, ONE)), argument)
            case Call("polygamma", (Number(n) as order, argument)) if n in range(
                _MAX_CANCELLED
            ) and self._is_pole_of_gamma(self._start(argument)):
                pole = laurent.scale((-1) ** int(n) * factorial(int(n)), power(argument, number(-n - 1)))
                return subtract(call("polygamma", order, add(argument, ONE)), pole)
            case Call():
                return definition(node) or node
            case Inverse() | Determinant() if self._is_degenerate(node):
                return cofactor_form(node)
            case Substitute(operand, bindings) if isinstance(operand, (Variable, *_POINTWISE)):
                return self._pushed(node, operand, bindings)
        return node

    def _split(self, node: Contract) -> Expr:
        """The same contraction, as the last factor that varies times all the others."""
        pairs = list(zip(node.factors, node.labels, strict=True))
        last = pairs.pop(max(n for n, factor in enumerate(node.factors) if self._varies(factor)))
        labels = [label for _, slots in pairs for label in slots]
        open_ = [label for label in labels if labels.count(label) == 1]
        return contract([(contract(pairs, open_), open_), last], node.output)

    def _is_pole_of_gamma(self, value: Expr) -> bool:
        if isinstance(value, Number):
            return value.value.denominator == 1 and -_MAX_CANCELLED <= value.value <= 0
        return self._is_zero(value)

    def _is_degenerate(self, node: Inverse | Determinant) -> bool:
        """Whether the recurrences, which invert the leading matrix, do not apply."""
        if not node.matrix.shape[0]:
            return True
        order, lead, _ = self._leading(node.matrix)
        return (order != 0 and isinstance(node, Determinant)) or self._is_zero(Determinant(lead))

    def _pushed(self, node: Substitute, operand: Expr, bindings: Sequence[Binding]) -> Expr:
        """Substitute into a formula's parts, for it may have a removable singularity at the new point."""
        for binding in bindings:
            if operand is target(binding):
                return binding.value
        if isinstance(operand, Variable) or all(self._is_shift(binding) for binding in bindings):
            return node
        return with_children(operand, [substituted(child, bindings) for child in operand.children])

    def _is_shift(self, binding: Binding) -> bool:
        """Whether the new value at ε = 0 is the variable itself."""
        if binding.variable is self._variable or self.series(binding.value).low < 0:
            return False
        start, old = self._start(binding.value), target(binding)
        return start is old or (binding.variable in start.variables and self._is_zero(subtract(start, old)))

    def _base(self, node: Substitute) -> list[Binding]:
        moved = (binding for binding in node.bindings if not self._is_shift(binding))
        return [binding._replace(value=self._start(binding.value)) for binding in moved]

    def _binds(self, node: Substitute) -> bool:
        return any(binding.variable is self._variable for binding in node.bindings)

    def _expand(self, node: Expr) -> Series:
        if not self._varies(node):
            return laurent.monomial(node, 0)
        match node:
            case Variable():
                return laurent.monomial(ONE, 1)
            case Sum(terms):
                return laurent.summed([self.series(term) for term in terms])
            case Contract():
                return self._contracted(node)
            case Assemble(ranges, parts):
                pieces = [Assemble(ranges, (part,)) for part in parts]
                if len(pieces) > 1:
                    return laurent.summed([self.series(piece) for piece in pieces])
                return self.series(parts[0][1]).map(lambda term: with_children(node, [term]))
            case Derivative(operand, variable) if variable is self._variable:
                return self.series(operand).derivative()
            case Take() | Derivative() | Expectation() | Mean() if self._is_termwise(node):
                return self.series(node.operand).map(lambda term: linear_map(node, term))
            case Expectation() | Mean() | LogMass() | Field():
                return self._by_derivatives(node)
            case Power(base, exponent):
                return self._raised(base, exponent)
            case Call("abs", (argument,)):
                order, lead, _ = self._leading(argument)
                self._require_smooth(order % 2 == 0)
                sign = divide(call("abs", lead), lead)
                return self.series(argument).map(lambda term: multiply(sign, term))
            case Call(name, arguments):
                self._require_smooth(name != "log" or not self._is_zero(self._start(arguments[0])))
                start = call(name, *map(self._start, arguments))
                return laurent.integral(start, lambda: self._slope(node))
            case Inverse(matrix):
                order, lead, unit = self._leading(matrix)
                return laurent.inverted(unit, lead).shifted(-order)
            case Determinant(matrix):
                _, lead, unit = self._leading(matrix)
                return laurent.determinant(unit, lead)
            case Substitute(operand, bindings):
                function = laurent.monomial(operand, 0) if self._binds(node) else self.series(operand)
                shifts = [(binding, self.regular(binding.value)) for binding in bindings]
                return taylor(function, shifts, self._base(node))
        raise Unsupported(f"there is no rule for the series of {type(node).__name__}")

    def _is_termwise(self, node: Take | Derivative | Expectation | Mean) -> bool:
        """E[|x − ε|] has a term in ε², which |x − ε| has at no x."""
        if isinstance(node, Take | Derivative):
            return True
        return not self._varies(*node.children[1:]) and self._kinked(node.operand).isdisjoint(averaged(node))

    def _kinked(self, node: Expr) -> frozenset[Variable]:
        """The variables in which the node may have a kink or a jump that moves with ε."""
        if not self._varies(node):
            return frozenset()
        if (simpler := self._simplified(node)) is not node:
            return self._kinked(simpler)
        if node not in self._kinks:
            found = [self._leading(part)[1].variables for part in creases(node) if self._varies(part)]
            found += map(self._kinked, node.children)
            if isinstance(node, Substitute):
                moved = {binding.variable for binding in node.bindings if self._varies(binding.value)}
                parts = (part for inner in walk(node.operand) for part in creases(inner))
                found += [part.variables for part in parts if part.variables & moved]
                inside = frozenset().union(*found)
                found += [new.value.variables for new in self._base(node) if new.variable in inside]
            self._kinks[node] = frozenset().union(*found)
        return self._kinks[node]

    def _contracted(self, node: Contract) -> Series:
        places = [n for n, factor in enumerate(node.factors) if self._varies(factor)]

        def replaced(*terms: Expr) -> Expr:
            new = dict(zip(places, terms, strict=True))
            return with_children(node, [new.get(n, factor) for n, factor in enumerate(node.factors)])

        first, *rest = (self.series(node.factors[n]) for n in places)
        return laurent.product(first, rest[0], replaced) if rest else first.map(replaced)

    def _raised(self, base: Expr, exponent: Expr) -> Series:
        order, lead, unit = self._leading(base)
        if any(map(self._is_zero, pieces(lead, self._is_zero))):
            raise Unsupported(f"a leading term in {self._variable.name} may be zero on a whole region")
        shift = Fraction(0)
        if order:
            self._require_smooth(isinstance(exponent, Number))
            assert isinstance(exponent, Number)
            shift = order * exponent.value
            # A root of ε^v is a power of |ε|, so it is smooth only if both powers are even.
            self._require_smooth(exponent.value.denominator == 1 or order % 2 == shift % 2 == 0)
        return laurent.raised(unit, lead, exponent).shifted(int(shift))

    def _require_smooth(self, smooth: bool) -> None:
        if not smooth:
            name = self._variable.name
            raise Unsupported(f"no Taylor series was found: there is a kink or a branch point at {name} = 0")

    def _chain(self, node: Call) -> list[tuple[Expr, Expr]]:
        """Each argument that varies, with the derivative of the function by it."""
        return [(a, partial(node, n)) for n, a in enumerate(node.arguments) if self._varies(a)]

    def _slope(self, node: Call) -> Series:
        pairs = self._chain(node)
        return laurent.summed(
            [laurent.product(self.regular(a).derivative(), self.regular(f)) for a, f in pairs]
        )

    def _by_derivatives(self, node: Expr) -> Series:
        """Where ε is in a law or a chart, or moves a kink, the algebra's own derivatives give the terms."""
        at_zero = (Binding(self._variable, None, ZERO),)

        def rule(k: int) -> Expr:
            expr = node
            for _ in range(k):
                expr = Derivative(expr, self._variable, None)
            return laurent.scale(Fraction(1, factorial(k)), Substitute(expr, at_zero))

        for child in _inputs(node):
            self.regular(child)
        return Series(0, inf, rule)

    def _find_parts(self, node: Expr) -> Iterable[Expr]:
        if not self._varies(node):
            return [] if isinstance(node, Variable | Field | Number | Pi | Delta) else [node]
        simpler = self._simplified(node)
        if isinstance(node, Substitute):
            found = [part for binding in node.bindings for part in self.parts(binding.value)]
            if simpler is not node:
                return [*found, *self.parts(simpler)]
            inner = [node.operand] if self._binds(node) else self.parts(node.operand)
            return [*found, *(substituted(part, self._base(node)) for part in inner)]
        if simpler is not node:
            return self.parts(simpler)
        found = [part for child in _inputs(node) for part in self.parts(child)]
        match node:
            case Power(base, exponent):
                lead = self._leading(base)[1]
                found += [power(lead, exponent), power(lead, MINUS_ONE)]
            case Call("abs", (argument,)):
                found.append(power(self._leading(argument)[1], MINUS_ONE))
            case Call():
                # A function whose derivative is singular there has a branch point.
                found += [self._start(node), *(self._start(factor) for _, factor in self._chain(node))]
            case Inverse(matrix):
                found.append(Inverse(self._leading(matrix)[1]))
            case LogMass() | Field():
                found.append(self._start(node))
            case Expectation() | Mean():
                series = self.series(node)
                last = series.low + _KEPT_TERMS if series.high < inf else series.low
                found += [term for _, term in series.terms(series.low, last)]
        return self._bound(node, found)

    def _bound(self, node: Expr, parts: list[Expr]) -> list[Expr]:
        """The parts, with those that speak of the variables of a mean put back under it."""
        if not isinstance(node, Expectation | Mean | LogMass):
            return parts
        bound = averaged(node)
        inner = [part for part in parts if not part.variables.isdisjoint(bound)]
        outer = [part for part in parts if part.variables.isdisjoint(bound)]
        if not inner or isinstance(node, LogMass) or not self._is_termwise(node):
            return outer  # the node at ε = 0 is then itself among the parts
        return [*outer, linear_map(node, vanishing(inner))]


def _inputs(node: Expr) -> tuple[Expr, ...]:
    return (node.chart,) if isinstance(node, Field) else node.children
