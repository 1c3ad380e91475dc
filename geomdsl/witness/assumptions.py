"""Meeting assumed equations: by defining a field or constant, or by adjusting a polynomial."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from random import Random

import numpy as np
from flint import fmpq, fmpq_mat

from geomdsl.core.build import multiply, number, subtract, transpose, zero
from geomdsl.core.expr import (
    Assemble,
    Contract,
    Derivative,
    Expr,
    Field,
    Substitute,
    Sum,
    Take,
    Variable,
    walk,
)
from geomdsl.witness.domain import Domain
from geomdsl.witness.frames import dependence, in_order
from geomdsl.witness.instance import Instance
from geomdsl.witness.isolation import isolate
from geomdsl.witness.monomials import VALUE, graded
from geomdsl.witness.polynomials import Polynomial, symmetrised
from geomdsl.witness.reals import ONE, Array, Inadmissible, exact, filled

_MOST_UNKNOWNS = 300
Unknown = Field | Variable


def leaves(instance: Instance, *roots: Expr) -> list[Unknown]:
    """The fields and constants in some expressions, and in the definitions of those."""
    found = [
        n for n in walk(*roots) if isinstance(n, Field) or (isinstance(n, Variable) and n.kind == "constant")
    ]
    inner = [instance.definitions[leaf] for leaf in found if leaf in instance.definitions]
    return list(dict.fromkeys([*found, *(leaves(instance, *inner) if inner else [])]))


def _definitions(instance: Instance, residual: Expr) -> Iterator[tuple[Unknown, Expr, list[Expr]]]:
    """Each way to define something so that the residual may vanish, with what would remain to verify."""
    for unknown in leaves(instance, residual):
        holds = cache(lambda node, unknown=unknown: unknown in leaves(instance, node))
        if unknown in instance.definitions or not (
            found := isolate(residual, zero(residual.shape), unknown, holds)
        ):
            continue
        value, remaining = found.value, [] if found.certain else [residual]
        varying = {part for part in dependence(value) if part[0].kind != "constant"}
        if isinstance(unknown, Variable):
            remaining = [residual] if varying else remaining
        elif varying and not (isinstance(unknown.chart, Variable) and varying <= dependence(unknown)):
            continue
        elif unknown.symmetry:
            first, *others = unknown.symmetry.slots
            for other in others:
                order = [{first: other, other: first}.get(slot, slot) for slot in range(len(value.shape))]
                remaining.append(
                    subtract(value, multiply(number(unknown.symmetry.sign), transpose(value, order)))
                )
        yield unknown, value, remaining


def define(instance: Instance, equations: list[Expr], random: Random, eager: bool) -> None:
    """Solve what can be solved. Unless `eager`, some equations are left to special instances."""
    for residual in equations:
        options = list(_definitions(instance, residual))
        random.shuffle(options)
        if eager:
            # Giving a constant the value that a function has at the point seldom solves anything.
            options = [option for option in options if isinstance(option[0], Field) or not option[2]]
            options.sort(key=lambda option: len(option[2]))
        if options and (eager or random.random() > 0.5 / len(equations)):
            unknown, value, remaining = options[0]
            instance.definitions[unknown] = value
            instance.unsolved += remaining
        else:
            instance.unsolved.append(residual)


def is_linear(instance: Instance, field: Field) -> bool:
    """Whether the field is only added, scaled, shifted and differentiated in what is unsolved."""

    @cache
    def degree(node: Expr) -> int:
        if isinstance(node, Field):
            return degree(instance.definitions[node]) if node in instance.definitions else int(node is field)
        below = list(map(degree, node.children))
        if isinstance(node, Contract):
            return sum(below)
        if isinstance(node, Substitute) and not any(below[1:]):
            return below[0]
        return max(below, default=0) * (1 if isinstance(node, Sum | Take | Assemble | Derivative) else 2)

    return max(map(degree, instance.unsolved), default=0) == 1


def _basis(field: Field, polynomial: Polynomial) -> Array:
    """Coefficients that span the polynomials with these monomials and the field's symmetry, as a batch."""
    rows, _, *shape = polynomial.coefficients.shape
    slots = field.symmetry.slots if field.symmetry else ()
    entries = [
        at for at in product(*map(range, shape)) if [at[s] for s in slots] == sorted(at[s] for s in slots)
    ]
    if rows * len(entries) > _MOST_UNKNOWNS:
        raise Inadmissible("an assumed equation has too many unknowns")
    basis = filled((rows, rows * len(entries), *shape))
    for column, (row, at) in enumerate(product(reversed(range(rows)), entries)):
        basis[(row, column, *at)] = ONE
    return symmetrised(basis, field.symmetry)


def adjust(domain: Domain, instance: Instance, field: Field) -> None:
    """Change a polynomial so that the unsolved equations hold, given that they are linear in it.

    Only their leading Taylor coefficients are solved for, so the result remains to be verified.
    """
    polynomial = instance.polynomials[field]
    basis = _basis(field, polynomial)
    trials = np.concatenate([polynomial.coefficients, polynomial.coefficients + basis], axis=1)
    polynomials = {**instance.polynomials, field: polynomial._replace(coefficients=trials)}
    evaluator = domain.evaluator(replace(instance, polynomials=polynomials), guarded=False)
    rows = []
    for residual in instance.unsolved:
        if field in leaves(instance, residual):
            free = [part for part in in_order(dependence(residual)) if part[0].kind != "constant"]
            need = graded(
                VALUE, tuple(map(evaluator.root.group, free)), max(map(sum, polynomial.exponents)) + 2
            )
            data = evaluator(residual, evaluator.root, need).pruned().data
            data = np.broadcast_to(data, (len(data), trials.shape[1], *data.shape[2:]))
            for value, *moved in np.moveaxis(data, 1, -1).reshape(-1, trials.shape[1]):
                rows.append([*(exact(entry - value) for entry in moved), exact(-value)])
    if not all(isinstance(entry, fmpq) for row in rows for entry in row):
        raise Inadmissible("an assumption is not a rational identity")
    coefficients = polynomial.coefficients
    if rows:
        reduced, rank = fmpq_mat(rows).rref()
        for *row, step in reduced.tolist()[:rank]:
            if not any(row):
                raise Inadmissible("an assumed equation fails")
            column = next(n for n, entry in enumerate(row) if entry)
            coefficients = coefficients + basis[:, column : column + 1] * step
    instance.polynomials[field] = polynomial._replace(coefficients=coefficients)
