"""Solving an equation for something that occurs in it once, by undoing one operation at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from geomdsl.core import build
from geomdsl.core.build import call, contract, divide, multiply, power, subtract
from geomdsl.core.expr import Call, Contract, Expr, Inverse, Number, Power, Sum


class Solution(NamedTuple):
    """If `certain`, the equation holds wherever `value` and both its sides are defined."""

    value: Expr
    certain: bool


def isolate(expr: Expr, target: Expr, unknown: Expr, holds: Callable[[Expr], bool]) -> Solution | None:
    """A value of `unknown` for which `expr` = `target`. `holds` says whether it occurs in a node."""
    certain = True
    while expr is not unknown:
        places = [n for n, child in enumerate(expr.children) if holds(child)]
        if len(places) != 1:
            return None
        place = places[0]
        match expr:
            case Sum(terms):
                target = subtract(target, build.add(*terms[:place], *terms[place + 1 :]))
            case Contract():
                if (step := _undo_product(expr, place, target)) is None:
                    return None
                target, certain = step.value, certain and step.certain
            case Power(_, Number(value)) if value:
                if target is not build.ZERO or value < 0:
                    # Through exp and log, so that sqrt(f) = −1 is not solved by f = 1.
                    root = build.number(1 / value)
                    plain = value.denominator == 1 or abs(value.numerator) > 1
                    target = (
                        power(target, root) if plain else call("exp", multiply(root, call("log", target)))
                    )
            case Call("exp" | "log" as name):
                target = call("log" if name == "exp" else "exp", target)
            case _:
                return None
        expr = expr.children[place]
    return Solution(target, certain)


def _undo_product(node: Contract, place: int, target: Expr) -> Solution | None:
    slots = node.labels[place]
    others = [pair for n, pair in enumerate(zip(node.factors, node.labels, strict=True)) if n != place]
    if len(set(slots)) < len(slots):
        return None
    if not slots and node.output:
        # f A = T gives f = (T · A)/(A · A), if there is a solution at all.
        array = contract(others, node.output)
        square, product = (contract([(array, node.output), (a, node.output)], ()) for a in (array, target))
        return Solution(divide(product, square), False)
    if not slots:
        return Solution(divide(target, contract(others, ())), True)
    undone: list[tuple[Expr, tuple[int, ...]]] = [(target, node.output)]
    for factor, labels in others:
        if not labels:
            undone.append((divide(build.ONE, factor), ()))
        elif (
            len(labels) == 2
            and factor.shape[0] == factor.shape[1]
            and any(a in slots and b in node.output for a, b in (labels, labels[::-1]))
        ):
            undone.append((Inverse(factor), labels[::-1]))
        else:
            return None
    return Solution(contract(undone, slots), True)
