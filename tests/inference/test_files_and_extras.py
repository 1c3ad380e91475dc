import pytest

from geomdsl.errors import UsageError
from geomdsl.extras import require
from geomdsl.frontends.files import replacing


def test_a_missing_extra_gives_one_line_with_the_command():
    require("fit", "json")
    with pytest.raises(UsageError, match=r'needs not_installed: run pip install "\.\[fit\]"') as caught:
        require("fit", "json", "not_installed")
    assert "\n" not in str(caught.value)


def test_output_is_whole_or_absent(tmp_path):
    out = tmp_path / "out.txt"
    with replacing(out) as scratch:
        scratch.write_text("first")
    with pytest.raises(KeyboardInterrupt), replacing(out) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["first"]


def test_an_input_is_not_overwritten_even_through_a_link(tmp_path):
    source, link = tmp_path / "data.csv", tmp_path / "link.csv"
    source.write_text("1")
    link.symlink_to(source)
    with pytest.raises(UsageError, match="is an input"), replacing(link, [source]):
        pass


@pytest.mark.parametrize("name", ["missing/out.txt", "."])
def test_a_path_that_cannot_be_written_is_refused_on_entry(tmp_path, name):
    with pytest.raises(UsageError, match="cannot write"), replacing(tmp_path / name):
        pytest.fail("entered")
