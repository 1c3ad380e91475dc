"""The quick, seeded part of each hunt. That of `curvatures` is in tests/components."""

import random

import pytest

from hunt import fuzz, library_mutants, random_claims, script_mutants
from hunt.edits import mutants
from hunt.trial import Outcome


def test_every_kind_of_mutant_is_made():
    assert mutants("theorem t for scalar p > 0: p B_{ij} = 0") == {
        "sign": ["theorem t for scalar p > 0: (-(p B_{ij})) = 0"],
        "coefficient": [
            "theorem t for scalar p > 0: (2 * (p B_{ij})) = 0",
            "theorem t for scalar p > 0: p B_{ij} = 1",
        ],
        "index": ["theorem t for scalar p > 0: p B_{ji} = 0"],
        "assumption": ["theorem t for scalar p: p B_{ij} = 0"],
    }


@pytest.mark.parametrize(
    ("true", "general", "special", "wrong"),
    [
        (True, "proved", "numerical", False),
        (False, "refuted", "proved", False),
        (False, "proved", "refuted", True),
        (True, "refuted", "unknown", True),
        (False, "refuted", "contradicted", True),
        (False, "undefined", "proved", True),
    ],
)
def test_what_counts_as_a_disagreement(true, general, special, wrong):
    assert bool(random_claims.fault(true, Outcome(general), Outcome(special))) == wrong


def test_library_mutants_are_refuted_or_confirmed():
    names = ["riemannian", "regular", "exponential_family", "jump", "otf", "truncated_exponential"]
    tally, faults = library_mutants.hunt(0, 1, print, names)
    assert faults == []
    assert tally["refuted"] > 80
    assert tally["unconfirmed"] == 0


def test_the_engines_and_the_evaluator_agree_on_random_claims():
    tally, faults = random_claims.hunt(0, 400, print)
    assert faults == []
    for space in ("manifold", "model"):
        assert tally[f"true, {space}: proved"] > 150
        assert tally[f"near miss, {space}: refuted"] > 90


def test_scripts_with_exchanged_tokens_pass_the_audit():
    tally, faults = script_mutants.hunt(0, 80, print)
    assert faults == []
    assert min(tally["proved"], tally["refuted"]) > 15


def test_changed_scripts_neither_crash_nor_hang():
    rng, blocks = random.Random(0), list(fuzz.blocks())
    texts = (fuzz.changed(rng.choice(blocks), rng.choice(blocks), rng) for _ in range(500))
    assert [(where, text) for text in texts if (where := fuzz.fault(text))] == []
