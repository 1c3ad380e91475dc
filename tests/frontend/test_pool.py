"""How statements are shared among workers."""

import json
import os
import subprocess
import sys
import time

import pytest
from support import report

from geomdsl.checking import statements

SCRIPT = """model M {
  coordinates x
  theorem first: x + x = 2 x
  let y := x^2
  refute second: y = x
  let z := undeclared
  theorem never_reached: x = x
}
model N {
  coordinates x
  theorem apart: x - x = 0
}"""
EXPECTED = [("first", "proved"), ("second", "refuted"), ("apart", "proved")]


def outcomes(processes):
    checked = report(SCRIPT, processes=processes, timeout=30)
    assert [error.line for error in checked.errors] == [6]
    return [(result.name, result.status) for result in checked.results]


def before_each(monkeypatch, action):
    run = statements.run

    def patched(session, position, options):
        action(statements.blank(session.space, position).name)
        return run(session, position, options)

    monkeypatch.setattr(statements, "run", patched)


@pytest.mark.parametrize("processes", [0, 1, 2, 5])
def test_the_report_is_the_same_on_any_number_of_processes(processes):
    assert outcomes(processes) == EXPECTED


def test_a_slow_claim_does_not_hold_up_the_next(monkeypatch, tmp_path):
    def wait_for_the_second(name):
        (tmp_path / name).touch()
        while name == "first" and not (tmp_path / "second").exists():
            time.sleep(0.01)

    before_each(monkeypatch, wait_for_the_second)
    assert outcomes(2) == EXPECTED


def test_a_worker_that_dies_loses_only_its_claim(monkeypatch):
    before_each(monkeypatch, lambda name: name == "first" and os._exit(1))
    assert outcomes(1) == [("first", "unknown"), *EXPECTED[1:]]


@pytest.mark.parametrize("depth", [1, 40, 99])
def test_trees_of_any_depth_reach_the_first_worker(tmp_path, depth):
    nested = f"{'(1 + ' * depth}x{')' * depth}"
    claims = f"theorem t: {nested} = x + {depth}\n refute r: {nested} = x"
    (tmp_path / "m.geo").write_text(f"model M {{\n coordinates x\n {claims}\n}}", "utf-8")
    command = [sys.executable, "-m", "geomdsl", "check", "--json", "--jobs", "2", tmp_path]
    results = json.loads(subprocess.run(command, capture_output=True, timeout=100).stdout)["results"]
    assert [result["status"] for result in results] == ["proved", "refuted"]
