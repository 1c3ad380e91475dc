"""`geomdsl check`."""

from __future__ import annotations

import argparse
import json
import sys
import time
from pathlib import Path

from geomdsl.checking.results import Report, Result
from geomdsl.checking.run import check, expanded
from geomdsl.elaborate.modules import Loader
from geomdsl.errors import GeomError, UsageError
from geomdsl.frontends import options, terminal
from geomdsl.resources import library_files

_POLL_SECONDS = 0.2
_LOG_SECONDS = 5.0


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "scripts",
        nargs="*",
        metavar="SCRIPT",
        help="files, folders or library names; by default the whole library",
    )
    add("--json", action="store_true", help="print one JSON object")
    options.add_judging(parser)
    add("--explain", metavar="NAME", help="show the proof of the claim with this label")
    add("--jobs", type=int, metavar="N", help="use at most N processes (default: one for each core)")
    add("--quiet", "-q", action="store_true", help="list only what did not come out as stated")
    add("--watch", action="store_true", help="check again whenever a script or one of its imports is saved")


def run(arguments: argparse.Namespace) -> int:
    if arguments.jobs is not None and arguments.jobs < 1:
        raise UsageError("--jobs must be at least 1")
    while arguments.watch:
        watched = _watched(arguments.scripts)
        stamps = _stamps(watched)
        _once(arguments)
        print("watching for changes; Ctrl-C stops", file=sys.stderr, flush=True)
        while _stamps(watched) == stamps:
            time.sleep(_POLL_SECONDS)
    return _once(arguments).exit_code


def _once(arguments: argparse.Namespace) -> Report:
    meter = _Meter()
    report = check(
        arguments.scripts,
        arguments.timeout,
        arguments.audit,
        arguments.explain,
        arguments.accept_numerical,
        arguments.jobs,
        meter.show,
    )
    meter.clear()
    if arguments.json:
        print(json.dumps(report.to_json(), ensure_ascii=False), flush=True)
    else:
        print(terminal.render(report, time.monotonic() - meter.start, arguments.quiet), flush=True)
        for error in report.errors:
            print(error, file=sys.stderr)
    return report


def _watched(scripts: list[str]) -> set[Path]:
    """The scripts and their imports."""
    paths = {Path(script) for script in scripts}
    for script in scripts or library_files():
        try:
            paths.update(path for file in expanded(script) for path in Loader().load(file).files())
        except GeomError:
            continue  # the check reports it
    return paths


def _stamps(paths: set[Path]) -> dict[Path, int]:
    """When each was saved, and each script beside it, for a missing import may appear there."""
    files = paths | {file for path in paths for file in path.parent.glob("*.geo")}
    stamps = {}
    for file in files:
        try:
            stamps[file] = file.stat().st_mtime_ns
        except OSError:
            continue  # an editor is replacing it
    return stamps


class _Meter:
    """Progress on standard error: one line that is rewritten on a terminal, and a rare line in a log."""

    def __init__(self) -> None:
        self.start = self.logged = time.monotonic()
        self.live = sys.stderr.isatty()

    def show(self, count: int, total: int, claim: Result) -> None:
        now, text = time.monotonic(), f"[{count}/{total}] {claim.scope}: {claim.name}"[:78]
        if self.live:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif now - self.logged > _LOG_SECONDS:
            self.logged = now
            print(text, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
