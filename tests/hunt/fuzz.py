"""Fuzzes the parser and the elaborator for COUNT seconds, guided by coverage. It needs `atheris`.

An input is a block of a script, changed token by token. It may neither crash nor hang.
"""

import random
import re
import sys
import tempfile
import traceback
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOKEN = re.compile(r"[^\W_]+|\s+|.")
ODD = [*"_^{}()[],0∂∇∞!'²=:\\\n\"", " at ", " for ", "...", ":=", "{}", "^-1", "1e9", "[]", "()"]
SECONDS = 5


def blocks():
    """Each block of the test scripts and of the library, with its imports and two claims at a time."""
    for path in sorted([*(ROOT / "tests" / "scripts").rglob("*.geo"), *(ROOT / "library").glob("*.geo")]):
        text = re.sub("#.*", "", path.read_text("utf-8"))
        imports = "".join(re.findall(r"^import .*\n", text, re.MULTILINE))
        imports += f"import {path.stem}\n" if path.parent.name == "library" else ""
        for block in re.findall(r"^m\w+ .*?^(?=})", text, re.DOTALL | re.MULTILINE):
            statements = re.split(r"^(?=  \w)", block, flags=re.MULTILINE)
            claims = [
                part for part in statements if re.match(" *(theorem|refute|show|solve|unsolvable)", part)
            ]
            head = "".join(part for part in statements if part not in claims)
            for k in range(0, len(claims) or 1, 2):
                yield imports + head + "".join(claims[k : k + 2]) + "}\n"


def changed(text, donor, rng):
    """A run of tokens is dropped, repeated, or replaced by something odd or by a run of the donor's."""
    tokens, others = TOKEN.findall(text), TOKEN.findall(donor)
    start = rng.randint(0, len(tokens))
    end, source = start + rng.choice([0, 1, 1, 1, 2, 4]), rng.randrange(len(others))
    runs = [[], tokens[start:end] * 2, [rng.choice(ODD)], others[source : source + rng.choice([1, 1, 3, 9])]]
    line = "\n" + rng.choice(donor.splitlines()) + "\n"
    if rng.random() < 0.15:
        lines = text.splitlines(keepends=True)
        lines.insert(rng.randint(0, len(lines)), line)
        return "".join(lines)
    tokens[start:end] = rng.choice([*runs, rng.sample(tokens, min(len(tokens), 1))])
    return "".join(tokens)


def fault(text):
    """Where reading the text crashed or hung, if it did."""
    from frontend.test_input import elaborate

    from geomdsl.checking.clock import OutOfTime
    from geomdsl.errors import GeomError
    from hunt.trial import processor_limit

    try:
        with processor_limit(SECONDS):
            elaborate(text)
    except GeomError:
        return None
    except (Exception, OutOfTime) as crash:
        frame = traceback.extract_tb(crash.__traceback__)[-1]
        return f"{type(crash).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    return None


def guided(seed, seconds):
    import atheris

    with atheris.instrument_imports(include=["geomdsl"]):
        import geomdsl.checking.run  # noqa: F401

    donors, seen = list(blocks()), set()

    def mutate(data, size, seed):
        rng = random.Random(seed)
        return changed(data.decode(errors="ignore"), rng.choice(donors), rng).encode()[:size]

    def run(data):
        text = data.decode(errors="ignore")
        if (where := fault(text)) and where not in seen:
            seen.add(where)
            print(f"FAULT {where}\n{text}", flush=True)

    corpus = Path(tempfile.mkdtemp(prefix="geomdsl-corpus-"))
    for number, text in enumerate(donors):
        (corpus / str(number)).write_text(text, "utf-8")
    options = [f"-seed={seed}", f"-max_total_time={seconds}", "-max_len=4000", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], *options, str(corpus)], run, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    guided(*map(int, sys.argv[1:]))
