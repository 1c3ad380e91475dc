"""Meeting an assumed equation by defining a field or a constant in terms of the others."""

from __future__ import annotations

from functools import cache, lru_cache
from random import Random
from typing import NamedTuple

from geomdsl.core.build import multiply, number, subtract, transpose, zero
from geomdsl.core.expr import Expr, Field, Variable, walk
from geomdsl.witness.frames import dependence, varying
from geomdsl.witness.instance import Definitions, Instance, Unknown
from geomdsl.witness.isolation import isolate
from geomdsl.witness.tilting import tilted


class _Option(NamedTuple):
    """With `value` for `unknown`, the equation holds if each of `remaining` vanishes."""

    unknown: Unknown
    value: Expr
    remaining: list[Expr]


@lru_cache(maxsize=4096)
def _own_leaves(root: Expr) -> list[Unknown]:
    return [
        n for n in walk(root) if isinstance(n, Field) or (isinstance(n, Variable) and n.kind == "constant")
    ]


def leaves(definitions: Definitions, *roots: Expr) -> list[Unknown]:
    """The fields and constants in some expressions, and in the definitions of those."""
    found = [leaf for root in roots for leaf in _own_leaves(root)]
    inner = [definitions[leaf] for leaf in found if leaf in definitions]
    return list(dict.fromkeys([*found, *(leaves(definitions, *inner) if inner else [])]))


def _asymmetries(field: Field, value: Expr) -> list[Expr]:
    (first, *others), sign = field.symmetry or ((0,), 1)
    orders = ([{first: k, k: first}.get(slot, slot) for slot in range(len(value.shape))] for k in others)
    return [subtract(value, multiply(number(sign), transpose(value, order))) for order in orders]


def _isolated(definitions: Definitions, residual: Expr, unknown: Unknown) -> _Option | None:
    holds = cache(lambda node: unknown in leaves(definitions, node))
    if not (found := isolate(residual, zero(residual.shape), unknown, holds)):
        return None
    moving = set(varying(found.value))
    if isinstance(unknown, Variable):
        return _Option(unknown, found.value, [] if found.certain and not moving else [residual])
    if moving and not (isinstance(unknown.chart, Variable) and moving <= dependence(unknown)):
        return None
    return _Option(
        unknown, found.value, [residual] * (not found.certain) + _asymmetries(unknown, found.value)
    )


@lru_cache(maxsize=256)
def _options(earlier: tuple[tuple[Unknown, Expr], ...], residual: Expr) -> list[_Option]:
    definitions, options = dict(earlier), []
    for unknown in leaves(definitions, residual):
        if unknown in definitions:
            continue
        if option := _isolated(definitions, residual, unknown):
            options.append(option)
        elif isinstance(unknown, Field) and (value := tilted(definitions, residual, unknown)):
            options.append(_Option(unknown, value, []))
    return options


def define(instance: Instance, equations: list[Expr], random: Random, eager: bool) -> None:
    """Solve what can be solved. Unless `eager`, some equations are left to special instances."""
    for residual in equations:
        options = _options(tuple(instance.definitions.items()), residual).copy()
        random.shuffle(options)
        if eager:
            # Giving a constant the value that a function has at the point seldom solves anything.
            options = [
                option for option in options if isinstance(option.unknown, Field) or not option.remaining
            ]
            options.sort(key=lambda option: len(option.remaining))
        if options and (eager or random.random() > 0.5 / len(equations)):
            instance.definitions[options[0].unknown] = options[0].value
            instance.unsolved += options[0].remaining
        else:
            instance.unsolved.append(residual)
