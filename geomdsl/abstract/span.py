"""Whether a tensor is a combination of multiples of relations, by Gaussian elimination over the rationals.

Nothing is divided by unless it is certainly not zero, so a success holds wherever the relations do.
The multiples are found from the tensor outward: each of its monomials is matched against each term
of each relation, and the monomials of the multiples so found are matched in their turn.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from flint import fmpq

from geomdsl.abstract.budget import Budget
from geomdsl.abstract.calculus import Calculus
from geomdsl.abstract.jets import Function, Jet
from geomdsl.abstract.labelling import Atom
from geomdsl.abstract.relations import Inverses
from geomdsl.abstract.rules import Equation, cleared
from geomdsl.abstract.tensors import Identity, Monomial, Tensor, accumulate, outer, scale

_ROUNDS = 4


class _Move(NamedTuple):
    """A contraction: new labels for a tensor's slots, and perhaps a matrix with the labels `ends`."""

    labels: tuple[int, ...]
    matrix: Atom | None = None
    ends: tuple[int, ...] = ()


_Moves = tuple[_Move, ...]


class _Pattern(NamedTuple):
    """A term of a relation after `moves`. It is `principal` if it has a highest derivative of some function.

    `variants` has the relation itself, and each contraction of it that has been needed.
    `heads` has the same for its principal terms.
    """

    term: Monomial
    principal: bool
    names: frozenset[str]
    moves: _Moves
    variants: dict[_Moves, Tensor]
    heads: dict[_Moves, Tensor]


def _jets(terms: Iterable[Monomial]) -> set[Jet]:
    return {
        atom for term in terms for graph, _ in term for atom, _ in graph.vertices if isinstance(atom, Jet)
    }


class Span:
    """`inverse` gives the inverse of each atom that is a matrix known to be invertible.

    It is enough to reach a target times one of the scalars `factors`, if that is `nonzero`.
    """

    def __init__(
        self,
        calculus: Calculus,
        inverses: Inverses,
        inverse: Mapping[Atom, Atom],
        factors: Sequence[Tensor],
        nonzero: Callable[[Tensor], bool],
    ) -> None:
        self._factors, self._nonzero = factors, nonzero
        self._calculus = calculus
        self._tensors = calculus.tensors
        self._inverses = inverses
        self._inverse = inverse
        self._patterns: list[_Pattern] = []

    def add(self, equations: Iterable[Equation]) -> None:
        for tensor, names in equations:
            equation = Equation(cleared(self._calculus, tensor), names)
            highest: dict[Function, int] = {}
            for jet in _jets(equation.tensor):
                highest[jet.function] = max(highest.get(jet.function, 0), sum(jet.orders))
            head = {
                term: number
                for term, number in equation.tensor.items()
                if not (jets := _jets([term]))
                or any(sum(jet.orders) == highest[jet.function] for jet in jets)
            }
            variants: dict[_Moves, Tensor] = {(): equation.tensor}
            heads: dict[_Moves, Tensor] = {(): head}
            for term in equation.tensor:
                for pattern, moves in self._stripped(term, ()):
                    self._patterns.append(_Pattern(pattern, term in head, names, moves, variants, heads))

    def _stripped(self, term: Monomial, moves: _Moves) -> Iterator[tuple[Monomial, _Moves]]:
        """Contractions after which the term has no invertible matrix and no δ on a free index.

        The term then matches wherever it would after its indices are raised, lowered or traced.
        """
        options = self._moves(term)
        if not options:
            yield term, moves
        for move in options:
            for image in self._moved({term: 1}, move):
                yield from self._stripped(image, (*moves, move))

    def _moves(self, term: Monomial) -> list[_Move]:
        slots = Equation({term: 1}, frozenset()).slots
        legs = range(len(slots))
        for graph, _ in term:
            for atom, labels in graph.vertices if graph.legs else ():
                if isinstance(atom, Identity):
                    return [
                        _Move(tuple(a if leg == b else leg for leg in legs))
                        for a, b in combinations(legs, 2)
                        if slots[a] is slots[b] and (a in labels or b in labels)
                    ]
                if atom in self._inverse and (free := max(labels)) >= 0:
                    ends = (free, -1) if labels[0] == free else (-1, free)
                    return [
                        _Move(tuple(-1 if leg == free else leg for leg in legs), self._inverse[atom], ends)
                    ]
        return []

    def _moved(self, tensor: Tensor, move: _Move) -> Tensor:
        factor = [] if move.matrix is None else [(self._tensors.of(move.matrix), move.ends)]
        both = move.labels + move.ends
        return self._tensors.contract(
            [(tensor, move.labels), *factor], sorted(k for k in both if both.count(k) == 1)
        )

    def _variant(self, variants: dict[_Moves, Tensor], moves: _Moves) -> Tensor:
        if moves not in variants:
            variants[moves] = self._moved(self._variant(variants, moves[:-1]), moves[-1])
        return variants[moves]

    def prove(self, target: Tensor, principal: bool) -> frozenset[str] | None:
        """The assumptions by which the target is zero.

        With `principal`, only principal terms are matched, and a multiple is worked out in full only
        if its principal part is new.
        """
        normal, budget = self._calculus.coefficients.normal, self._tensors.budget
        patterns = [pattern for pattern in self._patterns if pattern.principal or not principal]
        rest = Equation(cleared(self._calculus, target), frozenset())
        rests = [(factor, Equation(outer(factor, rest.tensor), rest.names)) for factor in self._factors]
        rows, heads = _Echelon(budget), _Echelon(budget)
        seen = set(rest.tensor)
        frontier = list(rest.tensor)
        for _ in range(_ROUNDS):
            current, frontier = frontier, []
            for monomial in current:
                budget.spend(len(patterns))
                for pattern, multiply in self._multipliers(patterns, monomial):
                    if principal:
                        head = multiply(self._variant(pattern.heads, pattern.moves))
                        if not heads.add(Equation(head, pattern.names)):
                            continue
                    multiple = normal(multiply(self._variant(pattern.variants, pattern.moves)))
                    frontier += [new for new in multiple if new not in seen]
                    seen.update(multiple)
                    rows.add(Equation(multiple, pattern.names))
                rests = [(factor, rows.eliminate(remainder)) for factor, remainder in rests]
                for factor, remainder in rests:
                    if not remainder.tensor and self._nonzero(factor):
                        return remainder.names
        return None

    def _multipliers(
        self, patterns: list[_Pattern], monomial: Monomial
    ) -> Iterator[tuple[_Pattern, Callable[[Tensor], Tensor]]]:
        for pattern in patterns:
            for multiply in self._inverses.matcher.multipliers(
                pattern.term, monomial, self._inverses.nonzero
            ):
                yield pattern, multiply


class _Echelon:
    """Each row is filed under its greatest monomial, whose coefficient is 1."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._rows: dict[Monomial, Equation] = {}

    def eliminate(self, equation: Equation) -> Equation:
        tensor, names = dict(equation.tensor), equation.names
        while tensor and (lead := max(tensor)) in self._rows:
            row = self._rows[lead]
            self._budget.spend((len(tensor) + len(row.tensor)) / 20)
            accumulate(tensor, row.tensor, -tensor[lead])
            names |= row.names
        return Equation(tensor, names)

    def add(self, equation: Equation) -> bool:
        """Whether the row is new."""
        tensor, names = self.eliminate(equation)
        if tensor:
            lead = max(tensor)
            self._rows[lead] = Equation(scale(tensor, 1 / fmpq(tensor[lead])), names)
        return bool(tensor)
