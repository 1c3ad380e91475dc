"""A report as text for people."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from geomdsl.checking.results import WANTED, Report, Result
from geomdsl.core.algebra import Text, Witness

_LONGEST = 600
_GREEN, _RED = "32", "1;31"


def flat(text: Text) -> str:
    """Nested lists as the .geo array that they stand for."""
    return text if isinstance(text, str) else f"[{', '.join(map(flat, text))}]"


def _brief(text: str) -> str:
    """`--json` has the whole text."""
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]} …"


def witness_lines(witness: Witness) -> Iterator[str]:
    place = [f"dim({block}) = {count}" for block, count in witness.dimensions.items()]
    place += [f"{name} = {value}" for name, value in witness.values.items()]
    yield f"witness: {'; '.join(place) or 'anywhere'}"
    component = f" in the component ({', '.join(witness.component)})" if witness.component else ""
    yield f"there{component}: {witness.left} against {witness.right}"


def details(result: Result, passes: bool) -> Iterator[str]:
    """The lines under a result. A claim that came out as stated gets only what it rests on."""
    if not passes:
        yield from (f"| {line.strip()}" for line in _brief(result.text).splitlines())
        if result.relation and result.relation not in result.text.splitlines()[0].partition(": ")[2:]:
            yield f"at fault: {_brief(' '.join(result.relation.split()))}"
    if result.assumptions:
        yield f"assuming {', '.join(result.assumptions)}"
    if result.digits is not None:
        yield f"the sides agreed to {result.digits} digits at random points"
    if result.reason:
        yield result.reason
    if not passes or result.explanation:
        if result.difference is not None:
            label = "left / right" if "∝" in (result.relation or "") else "left - right"
            yield f"{label} = {_brief(flat(result.difference))}"
        if result.witness:
            yield from witness_lines(result.witness)
    if result.table is not None:
        yield from (f"({', '.join(names)}): {text}" for names, text in result.table)
        yield "any other component is 0, or follows by symmetry" if result.table else "= 0"
    elif result.value is not None:
        yield f"= {flat(result.value)}"
    yield from (f"{name} = {flat(text)}" for name, text in (result.solution or {}).items())
    yield from (text for text in (result.generality, result.obstruction, result.equations) if text)
    if result.audited == 0:
        yield "not audited: the evaluator found no instance"
    if result.explanation:
        definitions, rules, forms = result.explanation
        for title, lines in (("definitions unfolded", definitions), ("rules", rules), ("normal form", forms)):
            yield from [f"{title}:"] * bool(lines)
            yield from (f"  {flat(line)}" for line in lines)


def _paint(text: str, colour: str) -> str:
    return f"\x1b[{colour}m{text}\x1b[0m" if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def _lines(result: Result, passes: bool) -> Iterator[str]:
    status = _paint(f"{'✓' if passes else '✗'} {result.status:<10}", _GREEN if passes else _RED)
    note = "" if passes else f"  (line {result.line}: should be {WANTED[result.kind]})"
    yield f"  {status} {result.name}{note}"
    yield from (f"      {line}" for line in details(result, passes))


def summary(report: Report) -> str:
    counts = Counter(result.status for result in report.results)
    failed = sum(not result.passes(report.accept_numerical) for result in report.results)
    parts = [f"{count} {status}" for status, count in counts.most_common()] or ["no claims"]
    problems = [f"{failed} not as stated"] * bool(failed)
    problems += [f"{len(report.errors)} error{'s' * (len(report.errors) > 1)}"] * bool(report.errors)
    return f"{', '.join(parts)}; {', '.join(problems) or 'all as stated'}"


def render(report: Report, seconds: float, quiet: bool = False) -> str:
    lines = []
    listed = (result for result in report.results if not (quiet and result.passes(report.accept_numerical)))
    for (file, scope), results in groupby(listed, key=lambda result: (result.file, result.scope)):
        lines.append(f"{scope}  ({os.path.basename(file) if os.path.isabs(file) else file})")
        lines.extend(
            line for result in results for line in _lines(result, result.passes(report.accept_numerical))
        )
    lines.append(_paint(f"{summary(report)} ({seconds:.1f} s)", _GREEN if report.ok else _RED))
    return "\n".join(lines)
