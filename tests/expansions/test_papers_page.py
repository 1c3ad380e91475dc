"""docs/papers.md names only claims that exist, and leaves out no equation of the first paper."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8")


def claims(file, block):
    text = (ROOT / "library" / f"{file}.geo").read_text(encoding="utf-8")
    body = re.search(rf"^(?:manifold|model) {block}\b.*?^}}", text, re.MULTILINE | re.DOTALL)
    return set(re.findall(r"^\s*(?:theorem|refute) (\w+)", body[0], re.MULTILINE)) if body else set()


def test_every_claim_exists():
    rows = re.findall(r"\| `(\w+): (\w+)` \|(.*)\|", PAGE)
    named = [(file, block, name) for file, block, cell in rows for name in re.findall(r"`(\w+)`", cell)]
    assert len(named) > 100
    assert [(file, block, name) for file, block, name in named if name not in claims(file, block)] == []


def test_every_equation_is_accounted_for():
    runs = re.findall(r"\((\d+)\)(?:–\((\d+)\))?", PAGE.split("### Misprints")[0])
    covered = {number for first, last in runs for number in range(int(first), int(last or first) + 1)}
    assert covered == set(range(1, 185))
