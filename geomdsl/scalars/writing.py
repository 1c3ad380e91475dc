"""A scalar as an expression, factored and grouped as a person would write it."""

from __future__ import annotations

from geomdsl.core import build
from geomdsl.core.expr import Expr, Pi
from geomdsl.scalars.generator import Generator
from geomdsl.scalars.knowledge import Knowledge
from geomdsl.scalars.scalar import Scalar
from geomdsl.scalars.structure import merged_powers, terms


class Writer:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge

    def __call__(self, value: Scalar) -> Expr:
        if value.rational is not None:
            return build.number(value.rational)
        content, whole, real, argument = merged_powers(value)
        parts = [build.power(self._base(b), self(e)) for b, e in whole.items()]
        parts += [build.power(self._size(b), self(e)) for b, e in real.items()]
        if argument:
            parts.append(build.call("exp", self(argument)))
        return build.multiply(build.number(content), *parts)

    def _size(self, base: Scalar) -> Expr:
        return self(base) if -1 not in self.knowledge.ask(base)[0] else build.call("abs", self(base))

    def _base(self, base: Scalar) -> Expr:
        return self._generator(base.generator) if base.generator else build.add(*map(self, terms(base)))

    def _generator(self, g: Generator) -> Expr:
        if g.hooks:
            return g.hooks.expr()
        if isinstance(g.key, Expr):
            return g.key
        if g.kind == "pi":
            return Pi()
        if g.kind == "log":
            return build.call("log", self._size(g.arguments[0]))
        if g.kind == "sign":
            return build.divide(self._size(g.arguments[0]), self(g.arguments[0]))
        if g.kind == "parity":
            return build.power(build.MINUS_ONE, self(g.arguments[0]))
        return build.call(g.kind, *map(self, g.arguments))
