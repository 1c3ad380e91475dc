"""`geomdsl priors`: the priors of one model, each as a formula, as "none exists", or as its equation.

The conditions are the scope's own definitions: `jeffreys`, `alpha_parallel`, `pm_regular` and
`mm_regular`, and every other `pm_…` or `mm_…` that takes just a prior.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from geomdsl.checking.session import Session, open_scope
from geomdsl.components.algebra import ComponentAlgebra
from geomdsl.core import build
from geomdsl.core.algebra import Relation, Undefined, Unsupported
from geomdsl.core.expr import Block, Bound, Derivative, Expr, Field, Inverse, Variable
from geomdsl.core.solution import Solution
from geomdsl.errors import UsageError
from geomdsl.printing.text import to_text

_KINDS = {"pm": "probability matching", "mm": "moment matching"}
# The table cuts an equation or an obstruction at this length. JSON has them whole.
_LONGEST_TEXT = 300


class Job(NamedTuple):
    """Something asked of a prior: that `residual` of it be zero."""

    kind: str
    parameters: tuple[str, ...]
    residual: Callable[[Expr], Expr]

    @property
    def label(self) -> str:
        return f"{self.kind} for {', '.join(self.parameters)}" if self.parameters else self.kind


class Finder:
    def __init__(self, session: Session) -> None:
        algebra, context = session.algebra, session.context
        if not isinstance(algebra, ComponentAlgebra) or "alpha_parallel" not in session.definitions:
            hint = (
                "a model names its coordinates, gives a density, and extends a family such as Regular or oTF"
            )
            raise UsageError(f"`{session.name}` is not a statistical model", hints=[hint])
        self._session, self._algebra, self._coordinates = session, algebra, context.coordinates
        self._names = dict(zip(context.blocks, session.coordinates, strict=True))
        self._unknown = Field(self._unused("p", "prior"), context.coordinates, context.blocks)
        self._unknown.bounds.append(Bound(self._unknown, build.ZERO, True, True))
        self._alpha = Variable(self._unused("α", "α'"), "constant")
        self._apply = cache(self._elaborate)
        self._jeffreys = Job("Jeffreys", (), self._off_jeffreys)
        self._parallel = Job(
            f"{self._alpha.name}-parallel", (), lambda p: self._apply("alpha_parallel", p, self._alpha)
        )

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

    def _matching_jobs(self) -> Iterator[Job]:
        definitions = self._session.definitions
        regular = self._apply("mm_regular", self._unknown).shape[0] if "mm_regular" in definitions else ()
        for prefix, kind in _KINDS.items():
            for block in regular:
                residual = self._probability if prefix == "pm" else self._moment
                yield Job(kind, (self._names[block],), partial(residual, block))
            if prefix == "mm" and len(regular) > 1:
                yield Job(
                    kind, tuple(self._names[block] for block in regular), partial(self._apply, "mm_regular")
                )
            for name, count in definitions.items():
                if name.startswith(f"{prefix}_") and count == 1 and name != "mm_regular":
                    yield Job(kind, self._subject(name, regular), partial(self._apply, name))

    def _probability(self, block: Block, prior: Expr) -> Expr:
        return self._apply("pm_regular", prior, build.take(self._coordinates, [block]))

    def _moment(self, block: Block, prior: Expr) -> Expr:
        """One parameter is matched when its row of the inverse metric annihilates the residuals."""
        residuals = self._apply("mm_regular", prior)
        row = build.take(Inverse(self._session.context.invertible[0]), [block, residuals.shape[0]])
        return build.contract([(row, "j"), (residuals, "j")], "")

    def _subject(self, name: str, regular: Sequence[Block]) -> tuple[str]:
        """The one non-regular coordinate by which a condition differentiates the prior, or its name."""
        moving = []
        for block in self._names:
            if block not in regular:
                tilted = build.call("exp", build.take(self._coordinates, [block]))
                with suppress(Undefined, Unsupported):
                    if not self._algebra.is_zero(
                        build.subtract(self._apply(name, tilted), self._apply(name, build.ONE))
                    ):
                        moving.append(self._names[block])
        return (moving[0] if len(moving) == 1 else name,)

    def _solve(self, unknown: Expr, residuals: Sequence[Expr], quick: bool = False) -> Solution:
        relations = [Relation(residual, "=", build.zero(residual.shape)) for residual in residuals]
        try:
            return self._algebra.solve([unknown], relations, self._session.notation, quick)
        except (Undefined, Unsupported) as failure:
            return Solution("unknown", obstruction=str(failure))

    def _does(self, prior: Expr, job: Job) -> bool:
        with suppress(Undefined, Unsupported):
            return self._algebra.is_zero(job.residual(prior))
        return False

    def _find(self, jobs: Sequence[Job], quick: bool = False) -> tuple[Solution, Expr | None]:
        """A solution, and its prior once that has been checked by substitution."""
        solution = self._solve(self._unknown, [job.residual(self._unknown) for job in jobs], quick)
        prior = solution.values.get(self._unknown)
        if prior is None or all(self._does(prior, job) for job in jobs):
            return solution, prior
        return Solution("unknown", obstruction="a likely solution could not be confirmed"), None

    def _text(self, prior: Expr) -> str:
        notation = self._session.notation._replace(definitions={})
        try:
            return to_text(prior, notation)
        except Unsupported:
            return to_text(self._algebra.simplify(prior), notation)

    def table(self) -> dict[str, Any]:
        rows, priors = [], {}
        for job in [self._jeffreys, self._parallel, *self._matching_jobs()]:
            solution, prior = self._find([job])
            if prior is not None:
                priors[job] = prior
            rows.append(
                {
                    "job": job.label,
                    "kind": job.kind,
                    "parameters": list(job.parameters),
                    "status": solution.status,
                    "prior": None if prior is None else self._text(prior),
                    "generality": solution.generality,
                    "obstruction": solution.obstruction,
                    "equation": solution.equations,
                }
            )
        shared = [{"prior": self._text(prior), "jobs": labels} for prior, labels in self._shared(priors)]
        return {
            "model": self._session.name,
            "coordinates": list(self._names.values()),
            "priors": rows,
            "shared": shared,
        }

    def _shared(self, priors: dict[Job, Expr]) -> Iterator[tuple[Expr, list[str]]]:
        """Priors that do several jobs: each pair of jobs is tried, and then extended by one job at a time."""
        single = [job for job in priors if job is self._jeffreys or len(job.parameters) == 1]
        groups: list[list[Job]] = []
        for pair in combinations(single, 2):
            if any(set(pair) <= set(group) for group in groups):
                continue
            group, prior = [pair[0]], priors[pair[0]]
            for job in [pair[1], *(other for other in single if other not in pair)]:
                joint = self._joint(prior, group, job)
                if joint is not None:
                    group, prior = [*group, job], joint
                elif job is pair[1]:
                    break
            else:
                groups.append(group)
                yield (
                    prior,
                    [job.label for job in single if job in group] + self._parallel_values(prior, group),
                )
        for job in single if self._parallel in priors else ():
            prior = None if job is self._jeffreys else self._parallel_prior(priors[self._parallel], job)
            if prior is not None and not any(
                job in group and all(self._does(prior, other) for other in group) for group in groups
            ):
                yield prior, [job.label, *self._parallel_values(prior, [job])]

    def _parallel_prior(self, family: Expr, job: Job) -> Expr | None:
        """The one α-parallel prior that does the job, if there is just one."""
        solution = self._solve(self._alpha, [job.residual(family)], quick=True)
        if solution.generality != "unique":
            return None
        alpha = solution.values[self._alpha]
        return self._find([Job("", (), lambda p: self._apply("alpha_parallel", p, alpha))], quick=True)[1]

    def _joint(self, prior: Expr, group: list[Job], job: Job) -> Expr | None:
        if self._does(prior, job):
            return prior
        return None if self._jeffreys in group else self._find([*group, job], quick=True)[1]

    def _parallel_values(self, prior: Expr, group: Sequence[Job]) -> list[str]:
        if self._jeffreys in group:
            return []
        value = self._solve(self._alpha, [self._parallel.residual(prior)], quick=True).values.get(self._alpha)
        return (
            [] if value is None else [f"{self._parallel.label} with {self._alpha.name} = {self._text(value)}"]
        )


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} … (--json has all of it)"


def _lines(table: dict[str, Any]) -> Iterator[str]:
    yield f"{table['model']}: priors for {', '.join(table['coordinates'])}, each up to a constant factor"
    yield ""
    width = max(len(row["job"]) for row in table["priors"])
    reach = max(
        (len(row["prior"]) for row in table["priors"] if row["prior"] and len(row["prior"]) < 40), default=0
    )
    for row in table["priors"]:
        if row["status"] == "solved":
            cells = [f"{row['prior']:<{reach}}  ({row['generality']})" if row["parameters"] else row["prior"]]
        elif row["status"] == "unsolvable":
            cells = ["none exists"]
        elif row["obstruction"].startswith("none exists"):
            cells = [row["obstruction"]]
        else:
            cells = [f"not found: {_cut(row['equation'] or row['obstruction'])}"]
        yield f"  {row['job']:<{width}}  {cells[0]}"
    if table["shared"]:
        yield from ("", "Priors that do several jobs", "")
    for entry in table["shared"]:
        yield f"  {entry['prior']}"
        yield from (f"      {label}" for label in entry["jobs"])


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", help="a .geo file, or the name of a library file")
    parser.add_argument("--model", metavar="NAME", help="the model; by default, the script's last")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.script)
    table = Finder(
        open_scope(path if path.suffix or path.exists() else arguments.script, arguments.model)
    ).table()
    print(json.dumps(table, ensure_ascii=False, indent=2) if arguments.json else "\n".join(_lines(table)))
    return 0
