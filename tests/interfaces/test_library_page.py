import runpy
from pathlib import Path

from geomdsl.errors import Source, Span
from geomdsl.frontends import comments

DOCS = Path(__file__).parents[2] / "docs"


def test_the_library_page_is_current():
    page = runpy.run_path(str(DOCS / "make_library.py"))["page"]()
    assert "| `let jeffreys` | Jeffreys' prior. |" in page
    assert page == (DOCS / "library.md").read_text("utf-8"), "run python docs/make_library.py"


def test_comments_belong_to_what_follows_them():
    text = "# Title.\n#\n# Results: one\n#   and two.\n\n"
    text += '# Above.\nmodel M {\n  # Mine.\n  assume a: 1 > 0 otherwise "#" # aside\n}'
    source = Source("a.geo", text)
    assert comments.header(source) == ["Title.", "Results: one and two."]
    assert comments.above(Span(source, text.index("model"), text.index("{"))) == ["Above."]
    assumption = Span(source, text.index("assume"), text.index(" # aside"))
    assert (comments.above(assumption), comments.beside(assumption)) == (["Mine."], "aside")
    assert comments.header(Source("a.geo", "# Of the block.\nmodel M {\n}")) == []
