"""Checks and audits COUNT scripts in which a few numbers, signs or names have been exchanged.

The changes reach densities, supports and assumptions too. Nothing may crash or contradict a proof.
"""

import random
import re
from collections import Counter

from geomdsl.checking.clock import OutOfTime
from geomdsl.checking.run import check
from geomdsl.errors import Source
from hunt.fuzz import blocks
from hunt.trial import main, processor_limit

SECONDS = 1.5
NUMBERS = ["0", "1", "2", "3", "(-1)", "(-2)", "(1/2)", "(3/2)", "10"]
FUNCTIONS = "exp log sqrt abs sin cos atan tanh Gamma erf".split()
SIGNS = [["+", "-"], ["<", ">", ">=", "<="], ["∞", "1", "2"]]


def exchanged(text, rng):
    letters = re.findall(r"\b[^\W\d_]\b", text) if rng.random() < 0.2 else []
    found = list(re.finditer(r"[<>]=?|[-+∞]|\b\d+\b|\b[^\W\d_]+\b", text))
    for _ in found:
        token = rng.choice(found)
        classes = [*SIGNS, FUNCTIONS, letters, [token[0], *NUMBERS] if token[0].isdigit() else []]
        if options := next((options for options in classes if token[0] in options), None):
            return text[: token.start()] + rng.choice(options) + text[token.end() :]
    return text


def hunt(seed, count, note):
    rng, texts = random.Random(seed), list(blocks())
    tally, faults = Counter(), []
    for _ in range(count):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 3)):
            text = exchanged(text, rng)
        tally["scripts"] += 1
        try:
            with processor_limit(SECONDS):
                report = check([Source("mutant.geo", text)], audit=True, processes=0)
        except OutOfTime:
            note(f"out of time:\n{text}")
            continue
        tally.update([*(result.status for result in report.results), *["error"] * len(report.errors)])
        reasons = [result.reason or "" for result in report.results] + [e.message for e in report.errors]
        if wrong := [reason for reason in reasons if re.search("geomdsl failed|fault in geomdsl", reason)]:
            faults.append(f"{wrong[0]}\n{text}")
    return tally, faults


if __name__ == "__main__":
    main(hunt, __doc__)
