"""Damages each theorem of the library: COUNT mutants of each kind, for each theorem.

The evaluator must confirm each proof, and 95% of the mutants that are defined and not proved must be refuted.
A proof is `unconfirmed` if the evaluator cannot reach the claim at all.
"""

import random
from collections import Counter
from functools import cache
from warnings import catch_warnings

from geomdsl.checking.clock import OutOfTime
from geomdsl.checking.session import opened
from geomdsl.core.algebra import Unsupported
from geomdsl.elaborate.modules import Loader, read
from geomdsl.errors import GeomError, Source, UndecidedWarning
from geomdsl.resources import library_files
from hunt.edits import mutants, weakenings
from hunt.trial import Outcome, attempt, main, parsed, processor_limit

SECONDS = 10
LEAST_REFUTED = 0.95


def _edited(line):
    """The mutants of a theorem by kind. Each keeps only the chain of relations that was changed."""
    statement, found = line.span.text, {}
    chains = parsed(statement).chains
    for chain in chains:
        for kind, texts in mutants(statement[: chains[0].span.start] + chain.span.text).items():
            found.setdefault(kind, []).extend((None, text) for text in texts)
    return found


def _weakened(space, line):
    """The theorem itself, with each declaration before it in its file that can be made to say less."""
    for block in (*space.ancestors, space):
        for earlier in block.lines:
            if earlier.span.source is line.span.source and earlier.span.start < line.span.start:
                yield from (((earlier.span, text), line.span.text) for text in weakenings(earlier))


def _file(path, rng, count):
    source = read(path)

    @cache
    def session(name, change):
        span, text = change or (None, "")
        text = source.text[: span.start] + text + source.text[span.end :] if span else source.text
        try:
            with processor_limit(SECONDS), catch_warnings(action="ignore", category=UndecidedWarning):
                return opened(Loader().load(Source(source.name, text)).space(name))
        except (GeomError, Unsupported, OutOfTime):
            return None

    for space in Loader().load(source).spaces.values():
        for line in (line for line in space.lines if line.keyword == "theorem"):
            kinds = _edited(line)
            kinds.setdefault("assumption", []).extend(_weakened(space, line))
            for kind, candidates in kinds.items():
                wanted = count
                for change, text in rng.sample(candidates, len(candidates)):
                    outcome = _judged(session(space.name, change), line.label.text, text)
                    if outcome.status != "malformed":
                        note = f" with `{change[1]}` for `{change[0].text}`" if change else ""
                        yield kind, f"{path.stem}, {space.name}{note}: {' '.join(text.split())}", outcome
                        if not (wanted := wanted - 1):
                            break


def _judged(session, label, text):
    if session is None:
        return Outcome("malformed")
    labels = [line.label and line.label.text for line in session.space.lines]
    return attempt(session, text, labels.index(label), SECONDS)


def hunt(seed, count, note, names=None):
    tally, faults = Counter(), []
    for name in names or library_files():
        for kind, text, outcome in _file(library_files()[name], random.Random(f"{seed} {name}"), count):
            status = "unconfirmed" if outcome.status == "proved" and not outcome.audited else outcome.status
            tally.update(["mutants", f"kind: {kind}", status])
            if status in ("crashed", "contradicted", "unconfirmed"):
                faults.append(f"{status}: {text}\n  {outcome.reason}")
            elif status in ("unknown", "numerical"):
                note(f"{status}: {text}\n  {outcome.reason}")
    if tally["refuted"] < LEAST_REFUTED * (tally["refuted"] + tally["unknown"] + tally["numerical"]):
        faults.append("too few mutants were refuted")
    return tally, faults


if __name__ == "__main__":
    main(hunt, __doc__)
