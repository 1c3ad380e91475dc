"""What a script calls the atoms of a normal form."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from geomdsl.abstract.abbreviation import Abbreviation
from geomdsl.abstract.calculus import Coordinate, Direction
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.domain import Domain
from geomdsl.abstract.jets import Function, Jet
from geomdsl.abstract.tensors import Factor, Identity, Rational, Tensor, legs, only_atom
from geomdsl.core import build
from geomdsl.core.algebra import Notation, Undefined, Unsupported
from geomdsl.core.expr import Block, Determinant, Expectation, Expr, Field, Inverse, Take, Variable


class Alias(NamedTuple):
    """A name whose block `blocks` is `factor` times an atom, with the atom's slots at its labels `labels`.

    A metric with `upper` indices is its inverse. With `determinant`, the atom is that of the block.
    """

    name: str
    determinant: bool
    blocks: tuple[Block, ...]
    upper: tuple[bool, ...]
    labels: tuple[int, ...]
    factor: Rational


class Names:
    def __init__(self, domain: Domain, notation: Notation) -> None:
        self.notation = notation
        self._evaluator = domain.evaluator
        self._coordinates = domain.context.coordinates
        self.aliases: dict[Factor, Alias] = {}
        # The names of ℓ, ψ and the log mass.
        self._functions: dict[Function, str] = {}
        self.points = [expr for expr in notation.names if isinstance(expr, Variable) and expr.kind == "point"]
        self.abbreviation = Abbreviation(domain.evaluator.calculus)
        # The atoms of the metric that raises and lowers, where that is certain.
        self.raising: set[Factor] = set()
        metrics = [expr for expr in domain.context.invertible if expr in notation.names]
        for metric in metrics:
            self._metric(metric, notation.names[metric])
        if metrics == list(domain.context.invertible[:1]) and len(domain.context.blocks) == 1:
            self._find_raising(metrics)
        others = (item for item in notation.names.items() if item[0] not in metrics)
        for expr, name in sorted(
            others, key=lambda item: (item[1] == "log_mass", len(item[0].shape), len(item[1]))
        ):
            if not isinstance(expr, Field | Variable | Take):
                self._learn(expr, name, notation.positions.get(expr, ()))
        for expr, name in notation.definitions.items():
            self._learn(expr, name, ())

    def _find_raising(self, metrics: list[Expr]) -> None:
        for metric in metrics:
            tensors = [part for expr in (metric, Inverse(metric)) for _, part in self._evaluator.blocks(expr)]
            if all(
                list(tensor.values()) == [1] and (atom := only_atom(tensor)) and atom.link
                for tensor in tensors
            ):
                self.raising = {atom for tensor in tensors if (atom := only_atom(tensor))}

    def _metric(self, metric: Expr, name: str) -> None:
        self._learn(metric, name, (False, False))
        self._learn(Inverse(metric), name, (True, True))
        self._learn(Determinant(metric), name, ())
        for block in metric.shape[0]:
            if not block.single:
                self._learn(Determinant(build.take(metric, [(block,)] * 2)), name, (), (block, block))

    def _learn(self, expr: Expr, name: str, upper: tuple[bool, ...], over: tuple[Block, ...] = ()) -> None:
        with suppress(Undefined, Unsupported), self._evaluator.field.record(propagate=False) as ledger:
            for blocks, tensor in self._evaluator.blocks(expr) if len(upper) == len(expr.shape) else ():
                atom = only_atom(tensor)
                if atom is None or isinstance(atom, Value):
                    if isinstance(expr, Expectation) and not ledger.assumptions:
                        self._abbreviate(tensor, name, blocks, upper)
                    continue
                if isinstance(atom, Identity | Coordinate) or ledger.assumptions:
                    continue
                [(((graph, _),), factor)] = tensor.items()
                if isinstance(atom, Jet) and not any(atom.orders) and atom.at_home:
                    if isinstance(atom.function.origin, Field):
                        continue
                    if not blocks and factor == 1:
                        self._functions.setdefault(atom.function, name)
                determinant = isinstance(expr, Determinant) and self.notation.definitions.get(expr) != name
                self.aliases.setdefault(
                    atom, Alias(name, determinant, over or blocks, upper, graph.vertices[0][1], factor)
                )

    def _abbreviate(
        self, tensor: Tensor, name: str, blocks: tuple[Block, ...], upper: tuple[bool, ...]
    ) -> None:
        if (learnt := self.abbreviation.learn(tensor, len(legs(blocks, blocks)))) is not None:
            self.aliases[learnt[0]] = Alias(name, False, blocks, upper, learnt[1], 1)

    def of(self, expr: Expr) -> str:
        if expr not in self.notation.names:
            raise Unsupported(f"the result holds {expr!r}, which has no name here")
        return self.notation.names[expr]

    def function(self, function: Function) -> str:
        return self._functions.get(function) or self.of(function.origin)

    def block(self, block: Block) -> str:
        return self.of(build.take(self._coordinates, [build.block_pick(block)]))

    def variable(self, direction: Direction) -> str:
        variable, block = direction
        return self.block(block) if block and variable is self._coordinates else self.of(variable)
