"""The priors of one model, each as a formula, as an obstruction, or as its equation.

The conditions are the scope's own definitions: `jeffreys`, `alpha_parallel`, `pm_regular` and
`mm_regular`, and every other `pm_…` or `mm_…` that takes just a prior.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import combinations
from typing import NamedTuple, TypeVar

from geomdsl.checking.engines import is_concrete
from geomdsl.checking.session import Session
from geomdsl.components.algebra import ComponentAlgebra
from geomdsl.core import build
from geomdsl.core.algebra import Relation, Undefined, Unsupported
from geomdsl.core.expr import Block, Bound, Derivative, Expr, Field, Inverse, Variable, walk
from geomdsl.core.solution import Solution
from geomdsl.errors import UsageError
from geomdsl.inference.kinks import smoothness
from geomdsl.printing.text import to_text

_KINDS = {"pm": "probability matching", "mm": "moment matching"}
# By how many derivatives of ℓ can be trusted.
_NOT_DEFINED = (
    "not defined: it needs derivatives of ℓ, and the density may jump inside its support",
    "not defined: it needs second derivatives of ℓ, and the density has a kink",
)

T = TypeVar("T")


class Row(NamedTuple):
    """One line of the table. `equation` is `condition` simplified."""

    job: str
    kind: str
    parameters: tuple[str, ...]
    status: str
    prior: str | None
    generality: str
    obstruction: str
    equation: str
    condition: str


class Job(NamedTuple):
    """Something asked of a prior: that `residual` of it be zero. `written` is that residual as text."""

    kind: str
    parameters: tuple[str, ...]
    residual: Callable[[Expr], Expr]
    written: str

    @property
    def label(self) -> str:
        return f"{self.kind} for {', '.join(self.parameters)}" if self.parameters else self.kind


class Finder:
    def __init__(self, session: Session) -> None:
        context = self._context = session.context
        if not is_concrete(context) or "alpha_parallel" not in session.definitions:
            hint = (
                "a model names its coordinates, gives a density, and extends a family such as Regular or oTF"
            )
            raise UsageError(f"`{session.name}` is not a statistical model", hints=[hint])
        self._session, self._notation, self._coordinates = session, session.notation, context.coordinates
        self._names = dict(zip(context.blocks, session.coordinates, strict=True))
        self._unknown = Field(self._unused("p", "prior"), context.coordinates, context.blocks)
        self._unknown.bounds.append(Bound(self._unknown, build.ZERO, True, True))
        spare = session.constants.get("α") not in (
            None,
            *walk(*context.density.parts if context.density else ()),
        )
        self._alpha = Variable("α" if spare else self._unused("α", "α'"), "constant")
        self._notation = self._notation._replace(
            names={**self._notation.names, self._alpha: self._alpha.name}
        )
        self._apply, self._found = cache(self._elaborate), cache(self._find)
        self._jeffreys = Job("Jeffreys", (), self._off_jeffreys, f"∂_a log({self._unknown.name}/jeffreys)")
        self._parallel = Job(
            f"{self._alpha.name}-parallel",
            (),
            partial(self._off_parallel, self._alpha),
            f"alpha_parallel({self._unknown.name}, {self._alpha.name})",
        )

    @cached_property
    def _jobs(self) -> list[Job]:
        return [self._jeffreys, self._parallel, *self._matching_jobs()]

    @cached_property
    def _smoothness(self) -> int:
        return smoothness(self._session)

    def _ask(self, step: Callable[[ComponentAlgebra], T]) -> T:
        """One step of the algebra, within the time that is left for the row."""
        return self._session.engines.concretely(self._context, step)

    def _is_zero(self, expr: Expr) -> bool:
        return self._ask(lambda algebra: algebra.is_zero(expr))

    def _unused(self, *names: str) -> str:
        candidates = (*names, *(f"{names[0]}{k}" for k in range(1, 1000)))
        return next(name for name in candidates if not self._session.declares(name))

    def _elaborate(self, name: str, *arguments: Expr) -> Expr:
        bound = {f"argument{k}": argument for k, argument in enumerate(arguments)}
        return self._session.expression(
            f"{name}({', '.join(bound)})" if bound else name, "priors", **bound
        ).expr

    def _gradient(self, scalar: Expr) -> Expr:
        return Derivative(scalar, self._coordinates, self._coordinates.shape[0])

    def _off_jeffreys(self, prior: Expr) -> Expr:
        return self._gradient(build.call("log", build.divide(prior, self._apply("jeffreys"))))

    def _off_parallel(self, alpha: Expr, prior: Expr) -> Expr:
        return self._apply("alpha_parallel", prior, alpha)

    def _matching_jobs(self) -> Iterator[Job]:
        definitions = self._session.definitions
        regular = self._apply("mm_regular", self._unknown).shape[0] if "mm_regular" in definitions else ()
        names, p = tuple(self._names[block] for block in regular), self._unknown.name
        for prefix, kind in _KINDS.items():
            for block, name in zip(regular, names, strict=True):
                if prefix == "pm":
                    yield Job(kind, (name,), partial(self._probability, block), f"pm_regular({p}, {name})")
                else:
                    yield Job(
                        kind, (name,), partial(self._moment, block), f"g^{{{name} j}} mm_regular({p})_j"
                    )
            if prefix == "mm" and len(regular) > 1:
                yield Job(kind, names, partial(self._apply, "mm_regular"), f"mm_regular({p})_j")
            for name, count in definitions.items():
                if name.startswith(f"{prefix}_") and count == 1 and name != "mm_regular":
                    yield Job(kind, self._subject(name, regular), partial(self._apply, name), f"{name}({p})")

    def _probability(self, block: Block, prior: Expr) -> Expr:
        return self._apply("pm_regular", prior, build.take(self._coordinates, [block]))

    def _moment(self, block: Block, prior: Expr) -> Expr:
        """One parameter is matched when its row of the inverse metric annihilates the residuals."""
        residuals = self._apply("mm_regular", prior)
        row = build.take(Inverse(self._context.invertible[0]), [block, residuals.shape[0]])
        return build.contract([(row, "j"), (residuals, "j")], "")

    def _subject(self, name: str, regular: Sequence[Block]) -> tuple[str]:
        """The one non-regular coordinate by which a condition differentiates the prior, or its name."""
        moving = []
        for block in self._names:
            if block not in regular:
                tilted = build.call("exp", build.take(self._coordinates, [block]))
                with suppress(Undefined, Unsupported):
                    if not self._is_zero(
                        build.subtract(self._apply(name, tilted), self._apply(name, build.ONE))
                    ):
                        moving.append(self._names[block])
        return (moving[0] if len(moving) == 1 else name,)

    def _solve(self, unknown: Expr, residuals: Sequence[Expr], quick: bool = False) -> Solution:
        relations = [Relation(residual, "=", build.zero(residual.shape)) for residual in residuals]
        try:
            return self._ask(lambda algebra: algebra.solve([unknown], relations, self._notation, quick))
        except (Undefined, Unsupported) as failure:
            return Solution("unknown", obstruction=str(failure))

    def _does(self, prior: Expr, job: Job) -> bool:
        with suppress(Undefined, Unsupported):
            return self._is_zero(job.residual(prior))
        return False

    def _find(self, job: Job) -> tuple[Solution, Expr | None]:
        """A solution, and its prior once that has been checked by substitution."""
        if self._smoothness < (2 if job is self._parallel or job.kind == _KINDS["mm"] else 1):
            return Solution("unknown", obstruction=_NOT_DEFINED[self._smoothness]), None
        solution = self._solve(self._unknown, [job.residual(self._unknown)])
        prior = solution.values.get(self._unknown)
        if prior is None or self._does(prior, job):
            return solution, prior
        return Solution("unknown", obstruction="a likely solution could not be confirmed"), None

    def _text(self, prior: Expr) -> str:
        notation = self._notation._replace(definitions={})
        try:
            return to_text(prior, notation)
        except Unsupported:
            return to_text(self._ask(lambda algebra: algebra.simplify(prior)), notation)

    def blank_rows(self) -> list[Row]:
        return [self._row(job, Solution("unknown"), None) for job in self._jobs]

    def row(self, number: int) -> Row:
        self._session.engines.restart()
        job = self._jobs[number]
        return self._row(job, *self._found(job))

    def _row(self, job: Job, solution: Solution, prior: Expr | None) -> Row:
        condition = f"{job.written} = 0"
        found = (
            solution.status,
            self._text(prior) if prior else None,
            solution.generality,
            solution.obstruction,
        )
        return Row(job.label, job.kind, job.parameters, *found, solution.equations or condition, condition)

    def shared(self, solved: Sequence[int]) -> list[tuple[str, list[str]]]:
        """Priors that do the jobs of several of the rows `solved`, each with the names of those."""
        self._session.engines.restart()
        jobs = (self._jobs[number] for number in solved)
        priors = {job: prior for job in jobs if (prior := self._found(job)[1])}
        return [(self._text(prior), labels) for prior, labels in self._shared(priors)]

    def _shared(self, priors: dict[Job, Expr]) -> Iterator[tuple[Expr, list[str]]]:
        """Each pair of jobs is tried, and then extended by one job at a time."""
        single = [job for job in priors if job is self._jeffreys or len(job.parameters) == 1]
        special = (
            self._special_parallels(priors[self._parallel], single[1:]) if self._parallel in priors else []
        )
        jobs = [*single, *special]

        @cache
        def joint(group: frozenset[Job]) -> Expr | None:
            if len(group) > 2 and not all(joint(frozenset(pair)) for pair in combinations(group, 2)):
                return None
            residuals = [job.residual(self._unknown) for job in jobs if job in group]
            return self._solve(self._unknown, residuals, quick=True).values.get(self._unknown)

        groups: list[frozenset[Job]] = []
        for group in map(frozenset, combinations(jobs, 2)):
            if not any(group <= known for known in groups) and joint(group):
                for job in jobs:
                    group |= {job} if joint(group | {job}) else set()
                groups.append(group)
                if (prior := joint(group)) and all(self._does(prior, job) for job in group):
                    yield prior, [job.label for job in jobs if job in group]

    def _special_parallels(self, family: Expr, jobs: Sequence[Job]) -> list[Job]:
        """The α-parallel condition at each α, other than Jeffreys' 0, at which it does another job."""
        solutions = (self._solve(self._alpha, [job.residual(family)], quick=True) for job in jobs)
        values = dict.fromkeys(solution.values.get(self._alpha, build.ZERO) for solution in solutions)
        label = f"{self._parallel.label} with {self._alpha.name} = "
        return [
            Job(label + self._text(value), (), partial(self._off_parallel, value), "")
            for value in values
            if value is not build.ZERO
        ]
