"""Turns evidence into a verdict. Nothing else makes `proved`, `refuted` or `numerical`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from geomdsl.core.algebra import Reduction, Relation, Trial, Unsupported, Witness

# How many admissible instances the evaluator is asked for.
_TO_INHABIT, _TO_AUDIT = 1, 6
_LEAST_DIGITS = 6


class Evidence(NamedTuple):
    """The two independent sources: exact rewriting, and evaluation on explicit instances."""

    reduce: Callable[[Relation], Reduction]
    sample: Callable[[Relation, int], Trial]  # on up to so many instances
    hunt: Callable[[Relation], Trial]  # for as long as a witness is worth


class Verdict(NamedTuple):
    """`link` is the position of the relation that decided a verdict other than `proved`."""

    status: Literal["proved", "refuted", "numerical", "unknown"]
    link: int = 0
    assumptions: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    witness: Witness | None = None
    reason: str | None = None
    digits: int | None = None
    audited: int | None = None


def judge(relations: Sequence[Relation], evidence: Evidence, audit: bool = False) -> Verdict:
    """The verdict on all of the relations together. `Undefined` passes through, as an error."""
    verdicts = []
    for link, relation in enumerate(relations):
        verdict = _judge(relation, evidence, audit)._replace(link=link)
        if verdict.status == "refuted":
            return verdict
        verdicts.append(verdict)
    assumptions = tuple(dict.fromkeys(name for verdict in verdicts for name in verdict.assumptions))
    for status in ("unknown", "numerical"):
        if weakest := [verdict for verdict in verdicts if verdict.status == status]:
            return min(weakest, key=lambda verdict: verdict.digits or 0)
    rules = tuple(dict.fromkeys(rule for verdict in verdicts for rule in verdict.rules))
    audited = min(verdict.audited or 0 for verdict in verdicts) if audit else None
    return Verdict("proved", assumptions=assumptions, rules=rules, audited=audited)


def _judge(relation: Relation, evidence: Evidence, audit: bool) -> Verdict:
    try:
        reduction, obstacle = evidence.reduce(relation), "no proof was found"
    except Unsupported as stopped:
        reduction, obstacle = Reduction(holds=False), str(stopped)
    if reduction.holds:
        return _confirmed(relation, reduction, evidence, audit)
    trial = evidence.hunt(relation)
    if trial.witness:
        return Verdict("refuted", witness=trial.witness)
    if trial.points and not trial.reason and trial.digits >= _LEAST_DIGITS:
        return Verdict("numerical", reason=obstacle, digits=trial.digits)
    return Verdict(
        "unknown", reason=f"{obstacle}, and no counterexample: {trial.reason or 'the sides agreed'}"
    )


def _confirmed(relation: Relation, reduction: Reduction, evidence: Evidence, audit: bool) -> Verdict:
    """An identity is proved once it is known to be about something, and nothing contradicts it."""
    proved = Verdict("proved", assumptions=reduction.assumptions, rules=reduction.rules)
    if reduction.inhabited and not audit:
        return proved
    trial = evidence.sample(relation, _TO_AUDIT if audit else _TO_INHABIT)
    if trial.witness:
        reason = "the evaluator contradicts the proof, which is a fault in geomdsl: please report this script"
        return Verdict("unknown", witness=trial.witness, reason=reason)
    if not trial.points and not reduction.inhabited:
        reason = (
            "it holds wherever it is defined, but no point was found that meets its domain and assumptions"
        )
        return Verdict("unknown", reason=reason)
    return proved._replace(audited=trial.points)
