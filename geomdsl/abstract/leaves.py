"""The normal forms of fields, and what the field of scalars is told about each atom without slots."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from geomdsl.abstract.calculus import Calculus, Coordinate, Direction
from geomdsl.abstract.coefficients import Coefficients
from geomdsl.abstract.jets import Function, Jet
from geomdsl.abstract.labelling import Port, parity
from geomdsl.abstract.law import Moment
from geomdsl.abstract.products import Tensors
from geomdsl.abstract.tensors import Dimension, Factor, Tensor, only_atom, scale
from geomdsl.core import build
from geomdsl.core.algebra import Context, Unsupported
from geomdsl.core.expr import Block, Bound, Delta, Exponential, Expr, Field, Number, Take, Variable
from geomdsl.scalars import NONNEGATIVE, POSITIVE, Scalar


def bounds_of(variable: Variable) -> list[Bound]:
    """An observation's support is a bound only where it is fixed, since a moving end can be crossed."""
    if isinstance(variable.law, Exponential):
        return [Bound(variable, build.ZERO, lower=True, strict=True)]
    return [b for b in variable.bounds if variable.kind != "observation" or isinstance(b.limit, Number)]


class Leaves:
    """`value` gives the normal form of one block of an expression."""

    def __init__(self, context: Context, value: Callable[[Expr, tuple[Block, ...]], Tensor]) -> None:
        self._context = context
        self._value = value
        self._functions: dict[tuple[Field, tuple[Block, ...]], Function] = {}
        self.calculus = Calculus(Coefficients(Tensors(), self._symbol, self._declare))

    def field(self, field: Field, blocks: Sequence[Block]) -> Tensor:
        """One block of a field. Symmetric slots are sorted by their blocks."""
        order, sign = list(range(len(blocks))), 1
        groups = [Port(0, at) for at in order]
        if field.symmetry is not None:
            slots, swap = sorted(field.symmetry.slots), field.symmetry.sign
            keys = [(self._context.blocks.index(blocks[at]), 0 if blocks[at].single else at) for at in slots]
            sign = parity(keys) if swap < 0 else 1
            for at, (_, source) in zip(slots, sorted(zip(keys, slots, strict=True)), strict=True):
                order[at] = source
                groups[at] = Port(0, next(k for k in slots if blocks[order[k]] is blocks[source]), swap)
        ordered = tuple(blocks[at] for at in order)
        if (field, ordered) not in self._functions:
            kept = [port for port, block in zip(groups, ordered, strict=True) if not block.single]
            ports = [Port(0, kept.index(port), port.sign if kept.count(port) > 1 else 1) for port in kept]
            self._functions[field, ordered] = self._function(field, ordered, ports)
        labels = [sum(not b.single for b in blocks[at + 1 :]) for at in order if not blocks[at].single]
        return scale(self.calculus.tensors.of(self._functions[field, ordered].jet(), labels), sign)

    def _function(self, field: Field, blocks: Sequence[Block], ports: Sequence[Port]) -> Function:
        arguments = [Direction(self._context.coordinates, block) for block in field.depends]
        observations = [Direction(observation, None) for observation in field.observations]
        home = None
        if field.depends and field.chart is not self._context.coordinates:
            values = [self._value(field.chart, (block,)) for block in field.depends]
            home = self.calculus.place([*values, *map(self.calculus.coordinate, observations)])
        return Function(self.calculus, field, blocks, arguments + observations, ports, home)

    def _symbol(self, atom: Factor) -> Scalar | None:
        field = self.calculus.field
        if isinstance(atom, Dimension):
            return field.symbol(build.contract([(Delta((atom.block,)), "ii")], ""), integer=True)
        if isinstance(atom, Coordinate):
            variable, block = atom.direction
            return field.symbol(variable if block is None else Take(variable, (block,)), variable.integer)
        return None

    def _declare(self, atom: Factor, leaf: Scalar) -> None:
        calculus = self.calculus
        if isinstance(atom, Dimension):
            calculus.field.bound(leaf, calculus.field.one, True, False)
        elif isinstance(atom, Coordinate):
            for bound in bounds_of(atom.direction.variable):
                if only_atom(self._value(bound.target, ())) is atom:
                    self._bound(leaf, self._value(bound.limit, ()), bound)
        elif isinstance(atom, Moment):
            with suppress(Unsupported):
                self._declare_moment(atom, leaf)
        elif isinstance(atom, Jet) and isinstance(atom.function.origin, Field) and not any(atom.orders):
            function = atom.function
            for bound in atom.function.origin.bounds:
                # A limit that varies is known only at the point itself.
                usable = atom.at_home or not bound.limit.variables
                if usable and only_atom(self._value(bound.target, ())) is function.jet():
                    self._bound(leaf, self._value(bound.limit, ()), bound)

    def _declare_moment(self, moment: Moment, leaf: Scalar) -> None:
        """E[f²] ≥ E[f]², and E[f] > 0 where f > 0."""
        field, law, promote = self.calculus.field, moment.law, self.calculus.coefficients.promote
        if moment.factors[::2] == moment.factors[1::2]:
            field.bound(
                leaf, promote(law.expect(law.integrand(moment.factors[::2]), moment.place)) ** 2, True, False
            )
        with field.record(propagate=False) as ledger:
            signs = field.signs(promote(law.integrand(moment.factors)))
        if signs <= NONNEGATIVE and not ledger.assumptions:
            field.bound(leaf, field.zero, True, signs == POSITIVE)

    def _bound(self, leaf: Scalar, limit: Tensor, bound: Bound) -> None:
        self.calculus.field.bound(leaf, self.calculus.coefficients.promote(limit), bound.lower, bound.strict)
