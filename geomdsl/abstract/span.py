"""Whether a tensor is a combination of multiples of relations, by Gaussian elimination over the rationals.

Nothing is divided by unless it is certainly not zero, so a success holds wherever the relations do.
The multiples are found from the tensor outward: each of its monomials is matched against each term
of each relation, and the monomials of the multiples so found are matched in their turn.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from flint import fmpq

from geomdsl.abstract.calculus import Calculus
from geomdsl.abstract.coefficients import Value
from geomdsl.abstract.labelling import Atom
from geomdsl.abstract.relations import Inverses
from geomdsl.abstract.tensors import Frozen, Identity, Monomial, Tensor, accumulate, freeze, scale
from geomdsl.core.expr import Block

_ROUNDS = 4


class Equation(NamedTuple):
    """`tensor` is zero by the assumptions `names`."""

    tensor: Tensor
    names: frozenset[str]

    @property
    def slots(self) -> list[Block]:
        """The block of each free label."""
        found = {
            label: block
            for graph, _ in next(iter(self.tensor), ())
            for atom, labels in graph.vertices
            for label, block in zip(labels, atom.slots, strict=True)
        }
        return [found[label] for label in sorted(found) if label >= 0]


def cleared(calculus: Calculus, tensor: Tensor) -> Tensor:
    """The tensor times the common denominator of its values."""
    coefficients = calculus.coefficients
    tensor = coefficients.normal(tensor)
    lowest: dict[Monomial, int] = {}
    for monomial in tensor:
        for graph, exponent in monomial:
            if isinstance(graph.scalar, Value) and graph.scalar.scalar.generator is None:
                key = ((graph, 1),)
                lowest[key] = min(lowest.get(key, 0), exponent)
    factor = tuple(sorted((key[0][0], -exponent) for key, exponent in lowest.items() if exponent))
    return coefficients.normal(scale(tensor, 1, factor)) if factor else tensor


class Span:
    """`inverse` gives the inverse of each atom that is a matrix known to be invertible."""

    def __init__(self, calculus: Calculus, inverses: Inverses, inverse: Mapping[Atom, Atom]) -> None:
        self._calculus = calculus
        self._tensors = calculus.tensors
        self._inverses = inverses
        self._inverse = inverse
        self._patterns: list[tuple[Monomial, Equation]] = []
        self._variants: dict[tuple[Frozen, object], Tensor] = {}

    def add(self, equations: Iterable[Equation]) -> None:
        for equation in equations:
            equation = equation._replace(tensor=cleared(self._calculus, equation.tensor))
            for term in equation.tensor:
                self._patterns += self._stripped(term, equation)

    def _stripped(self, term: Monomial, equation: Equation) -> Iterator[tuple[Monomial, Equation]]:
        """Contractions of the equation in which the term has no invertible matrix and no δ on a free index.

        The term then matches wherever it would after its indices are raised, lowered or traced.
        """
        rank = len(slots := equation.slots)
        for graph, _ in term:
            for atom, labels in graph.vertices if graph.legs else ():
                if isinstance(atom, Identity):
                    pairs = [(a, b) for a, b in combinations(range(rank), 2) if a in labels or b in labels]
                    for a, b in pairs:
                        if slots[a] is slots[b]:
                            names = [a if leg == b else leg for leg in range(rank)]
                            yield from self._contracted(term, equation, names, None)
                    return
                if atom in self._inverse and max(labels) >= 0:
                    leg = max(labels)
                    names = [-1 if other == leg else other for other in range(rank)]
                    ends = (leg, -1) if labels[0] == leg else (-1, leg)
                    yield from self._contracted(term, equation, names, (self._inverse[atom], ends))
                    return
        yield term, equation

    def _contracted(
        self,
        term: Monomial,
        equation: Equation,
        names: list[int],
        factor: tuple[Atom, tuple[int, int]] | None,
    ) -> Iterator[tuple[Monomial, Equation]]:
        extra = [] if factor is None else [(self._tensors.of(factor[0]), factor[1])]
        both = [*names, *(factor[1] if factor else ())]
        output = sorted(name for name in both if both.count(name) == 1)
        key = (freeze(equation.tensor), (tuple(names), factor))
        if key not in self._variants:
            self._variants[key] = self._tensors.contract([(equation.tensor, names), *extra], output)
        for image in self._tensors.contract([({term: 1}, names), *extra], output):
            if image in self._variants[key]:
                yield from self._stripped(image, equation._replace(tensor=self._variants[key]))

    def prove(self, target: Tensor) -> frozenset[str] | None:
        """The assumptions by which the target is zero."""
        matcher, normal = self._inverses.matcher, self._calculus.coefficients.normal
        rest = Equation(cleared(self._calculus, target), frozenset())
        # Each row is scaled so that its greatest monomial, under which it is filed, has coefficient 1.
        rows: dict[Monomial, Equation] = {}
        seen = set(rest.tensor)
        tried: set[Frozen] = set()
        frontier = list(rest.tensor)
        for _ in range(_ROUNDS):
            current, frontier = frontier, []
            for monomial in current:
                self._tensors.budget.spend(len(self._patterns))
                for pattern, (relation, names) in self._patterns:
                    for multiple in matcher.multiples(relation, pattern, monomial, self._inverses.nonzero):
                        if (key := freeze(multiple)) in tried:
                            continue
                        tried.add(key)
                        multiple = normal(multiple)
                        frontier += [new for new in multiple if new not in seen]
                        seen.update(multiple)
                        row = self._eliminate(Equation(multiple, names), rows)
                        if row.tensor:
                            lead = max(row.tensor)
                            rows[lead] = row._replace(tensor=scale(row.tensor, 1 / fmpq(row.tensor[lead])))
                rest = self._eliminate(rest, rows)
                if not rest.tensor:
                    return rest.names
        return None

    def _eliminate(self, equation: Equation, rows: Mapping[Monomial, Equation]) -> Equation:
        tensor, names = dict(equation.tensor), equation.names
        while tensor and (lead := max(tensor)) in rows:
            self._tensors.budget.spend((len(tensor) + len(rows[lead].tensor)) / 20)
            accumulate(tensor, rows[lead].tensor, -tensor[lead])
            names |= rows[lead].names
        return Equation(tensor, names)
