"""Compares the rewriting engine, the component engine and the evaluator on random claims.

Each claim is judged in a manifold and in a model that is an instance of it, and each proof is audited.
"""

import random
from collections import Counter

from geomdsl.checking.session import Session
from geomdsl.elaborate.modules import Loader
from geomdsl.errors import Source
from hunt import worlds
from hunt.claims import LAWS, Generator
from hunt.trial import attempt, main

CLAIMS_IN_A_WORLD = 50
SECONDS = 0.15


def fault(true, general, special):
    """What is wrong with the outcomes in the manifold and in the model, if anything."""
    statuses = {general.status, special.status}
    if wrong := statuses & {"crashed", "contradicted"}:
        return wrong.pop()
    if true and "refuted" in statuses:
        return "a true claim was refuted"
    if general.status == "proved" and special.status == "refuted":
        return "proved in general and refuted in a model"
    if general.status == "undefined" and special.status in ("proved", "refuted"):
        return "defined nowhere in general, but defined in a model"
    return None


def _session(head, definitions):
    text = head + "".join(f"  {line}\n" for line in definitions) + "}\n"
    return text, Session(Loader().load(Source("world.geo", text)).space("M"))


def hunt(seed, count, note):
    """Returns the tally and the faults. `note` is given each claim that was not decided."""
    tally, faults = Counter(), []
    for start in range(0, count, CLAIMS_IN_A_WORLD):
        rng = random.Random(f"{seed} {start}")
        assumption = rng.choice([topic for topic in LAWS if topic.startswith("assume")])
        kind = rng.random()
        world = (
            worlds.family(rng) if kind < 0.1 else worlds.geometry(rng, assumption if kind < 0.35 else None)
        )
        generator = Generator(rng, world)
        claims = [generator.claim() for _ in range(min(CLAIMS_IN_A_WORLD, count - start))]
        texts, sessions = zip(*(_session(head, generator.definitions) for head in world[:2]), strict=True)
        for topic, text, true in claims:
            # A near miss gets the longer audit. In a manifold the second point has dimension 2.
            general, special = (
                attempt(session, text, len(session.space.lines), SECONDS, (audit, 2) if true else (5, 30))
                for session, audit in zip(sessions, (2, 1), strict=True)
            )
            if general.status == special.status == "malformed" and not true:
                continue
            truth = "true" if true else "near miss"
            tally.update(
                ["claims", f"{truth}, manifold: {general.status}", f"{truth}, model: {special.status}"]
            )
            tally.update(
                "proofs not audited" for o in (general, special) if o.status == "proved" and not o.audited
            )
            account = f"{topic}, {truth}: {text}\n  manifold: {general}\n  model: {special}"
            if problem := fault(true, general, special):
                faults.append(f"{problem}: {account}\n{''.join(texts)}")
            elif not {general.status, special.status} <= {"proved", "refuted", "undefined"}:
                note(account)
    return tally, faults


if __name__ == "__main__":
    main(hunt, __doc__)
