"""Text files as other tools write them. pandas and the csv module are the oracles."""

import csv
import random

import numpy as np
import pandas as pd
import pytest

from scorefold.errors import InvalidInputError
from scorefold.settings import Settings
from scorefold.tables.files.formats import delimited
from scorefold.tables.files.formats.grid import Grid
from scorefold.tables.files.reader import open_file
from scorefold_schemas.files import ReadOptions

FRAME = pd.DataFrame(
    {
        "width": [10.5, 2.25, 300.0, 4.75, 55.125, 6.5],
        "count": [1, 20, 3, 400, 5, 6],
        "kind": ["oak", "elm", "oak", "ash", "elm", "ash"],
    }
)
TABLE = FRAME.to_dict("list")
UNNAMED = {f"c{place}": cells for place, cells in enumerate(TABLE.values())}


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(sep=" ", index=False),
        FRAME.to_string(index=False),
        FRAME.to_csv(sep=" ", index=False).replace(" ", " \t\t").replace("\n", "  \n"),
        FRAME.to_csv(sep=" ", index=False, decimal=","),
        FRAME.to_csv(sep=" ", index=False, quoting=csv.QUOTE_NONNUMERIC),
        "Trees by the road, measured in May\n\n" + FRAME.to_string(index=False),
        "# " + FRAME.to_csv(sep=" ", index=False),
    ],
    ids=["single", "aligned", "tabs too", "decimal commas", "quoted", "title", "numpy"],
)
def test_columns_split_by_spaces(read, content):
    assert read(content) == TABLE


def test_spaces_without_a_header_keep_every_row(read):
    assert read(FRAME.to_string(index=False, header=False)) == UNNAMED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("city\nNew York\nLas Vegas\nSan Jose\n", {"city": ["New York", "Las Vegas", "San Jose"]}),
        ("age\n18 - 25\n26 - 40\n41 - 65\n", {"age": ["18 - 25", "26 - 40", "41 - 65"]}),
        ("a\tb\nx y\t1\nz w\t2\n", {"a": ["x y", "z w"], "b": [1, 2]}),
        ("a b,c\nx y,1\nz w,2\n", {"a b": ["x y", "z w"], "c": [1, 2]}),
        ("a | b\n1 | 2\n3 | 4\n", {"a": [1, 3], "b": [2, 4]}),
    ],
)
def test_spaces_within_cells_split_nothing(read, content, expected):
    assert read(content) == expected


def test_a_first_line_that_the_request_names_whole_is_one_column(tmp_path):
    path = tmp_path / "file"
    path.write_text("true class\nclass 1\nclass 2\nclass 1\n")
    with open_file(path, ReadOptions(), Settings(), ["true class"]) as source:
        assert source.values("true class").to_pylist() == ["class 1", "class 2", "class 1"]


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ";"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_NONNUMERIC, csv.QUOTE_MINIMAL])
def test_rs_row_names_are_a_column_of_their_own(read, delimiter, quoting):
    names = [str(number) for number in range(1, 7)]
    content = FRAME.set_axis(names).to_csv(sep=delimiter, index_label=False, quoting=quoting)
    assert read(content, decimal=".") == {"c0": list(range(1, 7)), **TABLE}
    assert read.warnings == ["unnamed_column"]


@pytest.mark.parametrize("rows", ["0.5,1,0\n0.7,0,0\n0.2,1,1\n", "1,1,0\n1,0,0\n0,1,1\n"])
def test_a_header_that_lacks_a_name_shifts_no_column(read, rows):
    with pytest.raises(InvalidInputError):
        read("first,second\n" + rows)


@pytest.mark.parametrize("delimiter", [",", " "])
def test_quotes_after_a_backslash(read, delimiter):
    rows = [["n", "said"], ["1", r'"a \"b\", c"'], ["2", r'"5\""'], ["3", r'"C:\\x, \"y\""']]
    content = "".join(delimiter.join(row) + "\n" for row in rows)
    assert read(content)["said"] == ['a "b", c', '5"', 'C:\\x, "y"']


def test_a_backslash_in_an_ordinary_file_is_text(read):
    assert read('n,path\n1,"C:\\"\n2,"a""b"\n3,D:\\\\x\n')["path"] == ["C:\\", 'a"b', "D:\\\\x"]


@pytest.mark.parametrize("size", [200_000, 3_000_000])
@pytest.mark.parametrize("quote", ['"', ""])
def test_a_cell_may_be_of_any_length(read, size, quote):
    prose = ("lorem ipsum " * size)[:size] + "."
    table = read(f"n;note;y\n1;{quote}{prose}{quote};a\n2;short;b\n3;short;a\n")
    assert table == {"n": [1, 2, 3], "note": [prose, "short", "short"], "y": ["a", "b", "a"]}


@pytest.mark.parametrize("row", ["sum,sum,0.4", "sum,max,0.4", "total,min,0.4"])
def test_a_class_may_be_called_like_a_total(read, row):
    assert len(read(f"t,p,s\nmax,max,0.9\nmin,max,0.2\nmin,min,0.3\n{row}\n")["t"]) == 4


@pytest.mark.parametrize("row", ["Total,,14", "sum,all,14", "sum,,", "Total,,4.7"])
def test_a_row_of_totals_is_still_refused(read, row):
    with pytest.raises(InvalidInputError, match=r"Line 5 .*totals"):
        read(f"t,p,s\nmax,max,9\nmin,max,2\nmin,min,3\n{row}\n")


@pytest.mark.parametrize(
    ("fault", "message"),
    [("7,0", "Line 30002 has 2 values"), ("7,0,1,9", "Line 30002 has 4"), ('7,0,"1', "Line 30002")],
)
def test_a_fault_far_down_is_named_and_never_padded(read, fault, message):
    rows = "1,0,1\n" * 30_000
    with pytest.raises(InvalidInputError, match=message):
        read(f"a,b,c\n{rows}{fault}\n{rows}")


def test_a_code_page_is_noticed_far_down(read):
    assert read(("a,b\n" + "x,1\n" * 400_000 + "é,2\n").encode("cp1252"))["a"][-1] == "é"


def test_a_regular_file_is_not_split_in_python(read, monkeypatch):
    monkeypatch.setattr(Grid, "_split", lambda *_: pytest.fail("split in Python"))
    content = 'Title\n\nn,said,x\n1,"a, ""b""\nc",\n\n2,5" disk,0.5\n3, d ,NA\n'
    assert read(content) == {
        "n": [1, 2, 3],
        "said": ['a, "b"\nc', '5" disk', "d"],
        "x": [None, 0.5, None],
    }


def outcome(read, content):
    try:
        return read(content, header=True, delimiter=",", skip_rows=0)
    except InvalidInputError as error:
        return error.detail


def test_both_readers_agree_on_any_text(read, monkeypatch):
    chance = random.Random(0)
    cells = ["1", "x", "", " ", '"a,b"', '"a""b"', ' "q"', '"q" ', 'a"b', '"\n"', '"', "\xa0", "é"]
    weights = [20, 20, 6, 2, 3, 3, 1, 0.3, 2, 2, 0.3, 1, 2]

    def row():
        return ",".join(chance.choices(cells, weights, k=chance.choice([3] * 30 + [1, 2, 4])))

    files = ["a,b,c\n" + "\n".join(row() for _ in range(4)) for _ in range(300)]
    native = [outcome(read, content) for content in files]
    monkeypatch.setattr(delimited, "_split_natively", lambda *_: None)
    assert native == [outcome(read, content) for content in files]
    assert 100 < sum(isinstance(each, dict) for each in native) < 300


def test_long_columns_come_back_as_pandas_wrote_them(read):
    draw = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "few": draw.integers(-2, 3, 5000),
            "many": draw.integers(-(2**62), 2**62, 5000),
            "tiny": draw.normal(size=5000) * 10.0 ** draw.integers(-300, 300, 5000),
            "gaps": np.where(draw.random(5000) < 0.1, np.nan, draw.random(5000)),
            "flag": draw.random(5000) < 0.5,
        }
    )
    content = frame.to_csv(index=False, na_rep="NA")
    pd.testing.assert_frame_equal(pd.DataFrame(read(content)), frame, check_exact=True)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["$857.65", "$1,200.50", "-$3", "($4.25)", "NA", "7"],
            [857.65, 1200.5, -3, -4.25, None, 7],
        ),
        (["85,3%", "7 %", "0", "-0,1%"], [0.853, 0.07, 0, -0.001]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["007", "12"], [7, 12]),
    ],
)
def test_a_column_can_be_settled_as_numbers(read, cells, expected):
    content = "n|v\n" + "".join(f"{n}|{cell}\n" for n, cell in enumerate(cells))
    assert read(content, types=["V:number"], header=True)["v"] == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["$5", "€5"], 'Line 3, column "v": is "€5", but the column also holds "\\$5"'),
        (["5%", "5"], 'Line 3, column "v": is "5", but'),
        (["$5", "free"], 'Line 3, column "v": is "free"'),
        (["$1,200", "$3"], "decimals or thousands"),
    ],
)
def test_numbers_in_doubt_are_refused(read, cells, message):
    content = "n|v\n" + "".join(f"{n}|{cell}\n" for n, cell in enumerate(cells))
    with pytest.raises(InvalidInputError, match=message):
        read(content, types=["v:number"], header=True)


def test_a_column_can_be_settled_as_text(read):
    content = 'a:b,c\n1.10,"1,234"\nNA,"2,345"\n3,1\n'
    expected = {"a:b": ["1.10", "NA", "3"], "c": ["1,234", "2,345", "1"]}
    assert read(content, types=["a:b:text", "c:text"]) == expected
    with pytest.raises(InvalidInputError, match='types: is "d"'):
        read(content, types=["d:text"])


@pytest.mark.parametrize(
    ("header", "names"), [("Case no,y\n", ["Case no", "y"]), ("", ["c0", "c1"])]
)
def test_a_comma_after_a_numbered_name_is_a_delimiter(read, header, names):
    cases, classes = [f"case {n}" for n in range(1, 7)], [1, 0, 0, 1, 1, 0]
    content = header + "".join(f"{case},{y}\n" for case, y in zip(cases, classes, strict=True))
    assert read(content) == dict(zip(names, [cases, classes], strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "| y | p |\n|:--|--:|\n| a | {} |\n| b | {} |\n| a | {} |\n",
        "y | p\n--- | ---\na | {}\nb | {}\na | {}\n",
        "y    p\n---  ---\na    {}\nb    {}\na    {}\n",
    ],
)
@pytest.mark.parametrize("cells", [["a", "b", "b"], [1, 2, 3]])
def test_a_rule_below_the_header_is_no_row(read, content, cells):
    assert read(content.format(*cells)) == {"y": ["a", "b", "a"], "p": cells}


def test_names_above_numbers_may_be_classes(read):
    content = "seen,up,down\n" + "up,0.75,0.25\ndown,0.5,0.5\n" * 3
    assert list(read(content)) == ["seen", "up", "down"]


@pytest.mark.parametrize("ids", [("a8.png", "a9.png", "a10.png"), ("3fa1", "b2c4", "9e0d")])
def test_a_last_row_with_only_its_id_is_no_note(read, ids):
    assert read("id,y,p\n{},1,1\n{},0,1\n{},,\n".format(*ids))["y"] == [1, 0, None]
