"""CSV as people save it: the right numbers, or an error that names the row."""

import numpy as np
import pandas as pd
import pytest

from geomdsl.errors import DataError, UsageError
from geomdsl.inference.csvfile import _body, _regular_body
from geomdsl.inference.table import Table

VALUES = [1.5, 1234.25, -3.0]


def read(data, column=None, decimal=None, encoding="utf-8"):
    table = Table(data, [column or "x"], decimal, encoding)
    (chosen,) = table.match(["x"], [], {"x": column} if column else {}, [])
    return table.numbers(chosen).tolist(), table.notes


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return tmp_path / "data.csv"

    return save


@pytest.mark.parametrize("column", [None, "loss"])
@pytest.mark.parametrize(
    "text",
    [
        "loss\n1.5\n1234.25\n-3",
        "\ufeffloss\r\n1.5\r\n1234.25\r\n-3\r\n\r\n",
        "loss\r1.5\r\r1234.25\r   \r−3\r",
        "Fire losses\nloss\n1.5\n1234.25\n-3\n",
        'Fire losses\n""\nloss\n1.5\n1234.25\n-3\n',
        "Fire losses, 1980 to 1990\n\nloss\n1,5\n1234,25\n-3\n",
        'loss\n"1,5"\n"1.234,25"\n-3\n',
        "LOSS \n1.5\n1,234.25\n-3e0\n",
        "day,loss\nMon,1.5\nTue,1234.25\nWed,-3\n,\n,\n",
        'day, loss,\nMon, 1.5,\nTue, "1,234.25",\nWed, -3,\n',
        "day;loss\nMon;1,5\nTue;1\u00a0234,25\nWed;-3\n",
        "sep=;\nday;loss\nMon;1.5\nTue;1'234.25\nWed;-3\n",
        "Losses;\n;\nday;loss\n03.01.1980;1,5\n04.01.1980;1234,25\n05.01.1980;-3\n",
        "Losses\nday\tloss\n1980-01-03\t1,5\n1980-01-04\t1234,25\n1980-01-05\t-3\n",
        'loss|remark\n1.5|a, b; c\n1234.25|"two\nlines"\n-3|\n',
    ],
)
def test_the_same_numbers_in_many_forms(saved, text, column):
    assert read(saved(text), column)[0] == VALUES


def test_what_is_not_read_as_data_is_reported(saved):
    assert read(saved("1.5\n1234.25\n-3\n")) == (VALUES, ["there is no header, so row 1 is data"])
    notes = read(saved("Fire losses\nloss\n1.5\n\n1234.25\n-3\n"))[1]
    assert notes == ['row 1 was read as a title: "Fire losses"', "row 4 is blank"]
    assert read(saved("x\n\n1\n\n2\n"))[1] == ["row 2 is blank, and so are 1 more"]
    assert "sum of the rows" in read(saved("x\n1\n2\n3\n4\n5\n15\n"))[1][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("loss\n1.5\nabout 2\n3\n", 'row 3: "about 2" is not a finite number'),
        ("loss\nn/a\n2\n3\n", 'row 2: "n/a"'),
        ("Loss in DKK\nn/a\n2\n3\n", 'row 2: "n/a"'),
        ("Loss in DKK\nca. 5\n2\n3\n", 'row 2: "ca. 5"'),
        ("<5\n7\n8\n", 'row 1: "<5"'),
        ('loss\n1\n""\n2\n', "row 3: the value is missing"),
        ("loss\n1\nNaN\n", 'row 3: "NaN"'),
        ("loss\n1\n1e999\n", 'row 3: "1e999"'),
        ("loss\n1\n1_000\n", 'row 3: "1_000"'),
        ("day,loss\nMon,\nTue,2\nWed,3\n", "row 2, column loss: the value is missing"),
        ("day,loss\nMon,1\nTue\nWed,3\n", "row 3, column loss: the value is missing"),
        ("day,loss\nMon,1\nTue,2,5\nWed,3\n", "row 3: there are 3 cells"),
        ('day,loss\nMon,1\n"Tue,2\nWed,3\n', "row 3: unexpected end"),
        ("day,loss\nMon,1\nTue,2\nTotal,3\n", 'row 4: "Total" looks like a summary'),
        ("loss\n1.5\n2,5\n3.5\n", 'row 3: "2,5" is not a number where'),
        ("loss\n162\n1,008\n", "row 3: 1,008 could be 1008 or 1.008"),
        ("loss\n162\n1.008\n", "row 3: 1.008 could be 1.008 or 1008"),
        ("day;loss\nMon;1.234\nTue;2.345\n", "row 2, column loss: 1.234 could be"),
        ("id,loss\n1,2.5\n2,3.5\n", "which column"),
        ("id,loss\n1,2\n2,3\n", "which column"),
        ("x,x\n1,2\n", "2 columns named x"),
        ("loss\n", "no rows"),
        ("\n\n", "is empty"),
    ],
)
def test_doubt_is_an_error_that_names_its_place(saved, text, message):
    with pytest.raises(DataError, match=message):
        read(saved(text))


def test_options_settle_doubt(saved):
    assert read(saved("loss\n162\n1,008\n"), decimal=".")[0] == [162, 1008]
    assert read(saved("loss\n162\n1,008\n"), decimal=",")[0] == [162, 1.008]
    assert read(saved("1,5\n2,5\n"), decimal=",")[0] == [1.5, 2.5]
    assert read(saved("loss\n1.234\n2.345\n"))[0] == [1.234, 2.345]
    assert read(saved("Rows,2\n\nid,2020\n1,5\n2,6\n"), "2020")[0] == [5, 6]
    with pytest.raises(DataError, match="not utf-8 text"):
        read(saved("größe\n1\n", "cp1252"))
    assert read(saved("größe\n1\n", "utf-16"), "größe", encoding="utf-16")[0] == [1]
    with pytest.raises(UsageError, match="cannot read"):
        read(saved("").with_name("absent.csv"))


def test_arrays_and_data_frames():
    frame = pd.DataFrame({"day": ["a", "b", "c"], "loss": VALUES})
    for data in (VALUES, np.array(VALUES), {"x": VALUES, "y": VALUES[::-1]}, frame, frame["loss"]):
        assert read(data)[0] == VALUES
    for data in (
        [1, np.nan],
        [1.25, None],
        pd.Series([1, None], dtype="Int64"),
        np.ma.masked_equal([1, 2], 2),
    ):
        with pytest.raises(DataError, match="row 1"):
            read(data)
    for data in ([], [[1, 2], [3]], {"x": [1], "y": [1, 2]}, 3.0):
        with pytest.raises(DataError, match="the data"):
            read(data)


def test_the_fast_reader_agrees_with_the_one_that_goes_row_by_row():
    generator, agreed = np.random.default_rng(0), 0
    cells = ["1", "2", " 3 ", '"4,5"', "", '""', '"6\n7"', '"8', "9,9", "\x1e", "a\nb"]
    for width in [1, 2, 3] * 300:
        rows = generator.choice(cells, (3, width), p=[0.3, 0.2, 0.15] + [0.14] + [0.03] * 7)
        text = "title\n" + "".join(",".join(row) + "\n" for row in rows)
        if fast := _regular_body(text, ",", 2, width):
            columns, lines = _body(text, ",", 2, width, "data.csv")
            assert (fast[0], list(fast[1])) == (columns, list(lines))
            agreed += 1
    assert 200 < agreed < 800
