"""Runs every script under tests/scripts, and every ```geo block of the manual.

Each claim must get the verdict that it states. One marked `# hard` may stay undecided, but never
gets the opposite verdict. A line marked `# error: WORD` must give an error that names WORD, and no
other line may give one.
"""

import re
from pathlib import Path

import pytest

from geomdsl.checking.run import check
from geomdsl.errors import Source

ROOT = Path(__file__).parent.parent
SCRIPTS = ROOT / "tests" / "scripts"


def sources():
    for path in sorted(SCRIPTS.rglob("*.geo")):
        yield pytest.param(Source(str(path), path.read_text("utf-8")), id=str(path.relative_to(SCRIPTS)))
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]:
        blocks = re.findall(r"^```geo\n(.*?)^```", path.read_text("utf-8"), re.DOTALL | re.MULTILINE)
        for number, block in enumerate(blocks, 1):
            yield pytest.param(Source(f"{path.stem}-{number}.geo", block), id=f"{path.name}-{number}")


def names(word, error):
    pattern = rf"(?<![^\W_]){re.escape(word)}(?![^\W_])" if word.isalnum() else re.escape(word)
    return re.search(pattern, " ".join([error.message, *error.hints]))


@pytest.mark.parametrize("source", list(sources()))
def test_script(source):
    lines = dict(enumerate(source.text.split("\n"), 1))
    expected = {n: mark[1].strip() for n, text in lines.items() if (mark := re.search("# error:(.*)", text))}
    report = check([source], processes=0)

    assert [error.line for error in report.errors] == list(expected), "\n".join(map(str, report.errors))
    for error in report.errors:
        assert names(expected[error.line], error), str(error)

    def holds(result):
        undecided = result.status in ("unknown", "numerical") and "geomdsl" not in (result.reason or "")
        return result.passes() or (undecided and "# hard" in lines[result.line])

    assert (
        report.results or report.errors or not re.search(r"^\s*(theorem|refute)", source.text, re.MULTILINE)
    )
    assert [f"{r.line} {r.name}: {r.status} {r.reason}" for r in report.results if not holds(r)] == []
