"""What the hunts share: judging a claim within a budget of processor time, and the command line."""

import argparse
import signal
import sys
import traceback
from collections import Counter
from contextlib import contextmanager
from functools import lru_cache, partial
from multiprocessing import Pool
from typing import NamedTuple

from geomdsl.checking.clock import OutOfTime
from geomdsl.checking.verdict import judge
from geomdsl.checking.workers import cores, dedicate
from geomdsl.core.algebra import Undefined, Unsupported
from geomdsl.elaborate.names import Place
from geomdsl.errors import GeomError, Source
from geomdsl.syntax.layout import whole_line
from geomdsl.syntax.parser import parse
from geomdsl.witness.search import search


class Outcome(NamedTuple):
    """Besides the four verdicts, `status` may be `malformed`, `undefined`, `contradicted` or `crashed`."""

    status: str
    reason: str = ""
    audited: bool = False


@contextmanager
def processor_limit(seconds):
    """Processor time, so that a busy machine gives the same outcomes."""

    def ring(*_):
        raise OutOfTime

    previous = signal.signal(signal.SIGPROF, ring)
    signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


@lru_cache(maxsize=1)
def parsed(statement):
    return parse(whole_line(Source("claim.geo", statement))._replace(keyword="theorem"))


def _is_defined(claim, seconds):
    """Whether the evaluator finds, for each relation, a point at which it has a value."""
    trials = (search(claim.context, link.relation, seconds, 1) for link in claim.links)
    return all(trial.points or trial.witness for trial in trials)


def attempt(session, statement, position, seconds, points=None):
    """`statement` is read at `position` of the block.

    `points` says how many instances to try on a proof and on an open claim, in place of the checker's rule.
    """
    session.engines.restart()
    try:
        with processor_limit(seconds):
            claim = session.claims.claim(parsed(statement), Place(session.scope.level, position))
            evidence = session.engines.evidence(claim.context)
            if points:
                evidence = evidence._replace(
                    sample=lambda relation, _: search(claim.context, relation, 60, points[0]),
                    hunt=lambda relation: search(claim.context, relation, 60, points[1]),
                )
            verdict = judge([link.relation for link in claim.links], evidence, audit=True)
    except GeomError as error:
        return Outcome("malformed", error.message)
    except Undefined as error:
        return Outcome("contradicted" if _is_defined(claim, seconds / 5) else "undefined", str(error))
    except (Unsupported, OutOfTime) as stop:
        return Outcome("unknown", str(stop) or "out of time")
    except Exception:
        session.engines.forget()
        return Outcome("crashed", traceback.format_exc(-4))
    if verdict.status == "unknown" and verdict.witness:
        return Outcome("contradicted", str(verdict.witness))
    return Outcome(verdict.status, verdict.reason or str(verdict.witness or ""), bool(verdict.audited))


def _seeds(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def _ignore(_text):
    pass


def main(hunt, description):
    """`hunt(seed, count, note)` returns a tally and the faults that it found. Each seed gets a process."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("seeds", type=_seeds, help="one, or a range such as 1-20")
    parser.add_argument("count", type=int, help="for each seed")
    parser.add_argument("--verbose", action="store_true", help="also list what stayed undecided")
    arguments = parser.parse_args()
    one = partial(hunt, count=arguments.count, note=print if arguments.verbose else _ignore)
    total = Counter()
    with Pool(cores(), dedicate, maxtasksperchild=1) as pool:
        for seed, (tally, faults) in zip(arguments.seeds, pool.imap(one, arguments.seeds), strict=True):
            total += tally + Counter(faults=len(faults))
            print(*(f"FAULT (seed {seed}) {fault}\n" for fault in faults), sep="", end="", flush=True)
            print(f"seed {seed} is done", file=sys.stderr)
    for key in sorted(total):
        print(f"{total[key]:8} {key}")
    sys.exit("faults" in total)
