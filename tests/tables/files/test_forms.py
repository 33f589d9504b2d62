"""A file as people save it reads as the clean one does, or is refused with the way out."""

import re

import pytest

from scorefold.errors import InvalidInputError
from tests.contract.file_samples import as_csv, as_workbook, rows_of, sample_table

TABLE = sample_table()
CLEAN = as_csv(TABLE).decode()
HEADER, BODY = CLEAN.split("\n", 1)
FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "code page": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,,,,,,,\n", 5) + "\n\n",
    "title": "Fraud, by shop\n\n" + CLEAN,
    "padded title": "Fraud by shop,,,,,,,,,,\nRows:,40,,,,,,,,,\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "TRUE and false": CLEAN.replace("True", "TRUE").replace("False", "false"),
    "? among numbers": CLEAN.replace(",,", ",?,"),
    "NA among numbers": CLEAN.replace(",,", ",NA,"),
    "sheet with a title and a margin": as_workbook(
        rows=[["Fraud"], [], *([None, *row] for row in [list(TABLE), *rows_of(TABLE)])]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_table(read, form):
    # By repr, since True == 1 == 1.0.
    assert repr(read(FORMS[form])) == repr(TABLE)
    assert ("skipped_lines" in read.warnings) == ("title" in form)
    assert ("assumed_encoding" in read.warnings) == (form == "code page")


def test_without_a_header_every_row_is_kept(read):
    assert read(BODY) == {f"c{place}": cells for place, cells in enumerate(TABLE.values())}


@pytest.mark.parametrize("label", ["€5", "猫", "é"])
def test_utf_8_is_never_taken_for_a_code_page(read, label):
    assert read("truth,guess\n" + f"{label},ok\n" * 40)["truth"] == [label] * 40


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\nNA,01\nEU,1\n", {"a": ["NA", "EU"], "b": ["01", "1"]}),
        ("a,b\nb,b\nb,a\n", {"c0": ["a", "b", "b"], "c1": ["b", "b", "a"]}),
        (
            "y,p\nlow,.2\nhigh,.9\naverage,.5\n",
            {"y": ["low", "high", "average"], "p": [0.2, 0.9, 0.5]},
        ),
        ("0,1\n1,1\n0,0\n", {"c0": [0, 1, 0], "c1": [1, 1, 0]}),
        ("NA,ok\n1,ok\n2,no\n", {"c0": [None, 1, 2], "c1": ["ok", "ok", "no"]}),
        ("ok,\nok,ok\nno,ok\n", {"c0": ["ok", "ok", "no"], "c1": [None, "ok", "ok"]}),
        ("a,b\n\nNA,NA\n1,2\n3,4\n", {"a": [None, 1, 3], "b": [None, 2, 4]}),
        ("From:,lab\n\na,b\n1,2\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
        (",a,b\n0,x,y\n1,y,y\n", {"c0": [0, 1], "a": ["x", "y"], "b": ["y", "y"]}),
        ("a;b\n1.234;0,5\n2.000;1\n", {"a": [1234, 2000], "b": [0.5, 1]}),
        ("*,^a$\n1,x\n2,y\n", {"*": [1, 2], "^a$": ["x", "y"]}),
        ('{"a":"NA","b":[1]}\n\n{"b":[1.5]}\n', {"a": ["NA", None], "b": [[1], [1.5]]}),
    ],
)
def test_nothing_is_dropped_invented_or_merged(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    ("content", "place", "option", "expected"),
    [
        ("a;b\n5;1.234\n6;2.345\n", 'Line 2, column "b"', {"decimal": ","}, [1234, 2345]),
        ('a,b\n5,1\n6,"2,345"\n', 'Line 3, column "b"', {"decimal": "."}, [1, 2345]),
        ("0,1,2\n5,6,7\n", "Line 1", {"header": True}, [7]),
        ("0,1\n.5,.5\n.2,.8\n", "Line 1", {"header": True}, [0.5, 0.8]),
        ("y,0,1\na,.2,.8\nb,.3,.7\n", "Line 1", {"header": True}, [0.8, 0.7]),
        ("oops,ok\n1,ok\n2,no\n", "Line 1", {"header": False}, ["ok", "ok", "no"]),
        ("label,spam\nspam,ham\nham,ham\n", "Line 1", {"header": True}, ["ham", "ham"]),
        ("a,b\nkg,m\n1,2\n3,4\n", "Lines 1 and 2", {"skip_rows": 1}, [2, 4]),
        ("Q1, all\na,b\nx,y\nx,y\n", "Lines 1 and 2", {"skip_rows": 1}, ["y", "y"]),
        ("1\n1,2,3\n4,5,6\n", "Line 1", {"skip_rows": 1}, [3, 6]),
        (",a\n0,1\n1,5\n", "Line 1", {"skip_rows": 0}, [1, 5]),
        (as_workbook(x=[["a"], [1]], y=[["a"], [2]]), '"x", "y"', {"sheet": "Y"}, [2]),
        ("a,b\nx,1\ny,2\n".encode("utf-16-le"), "is text", {"encoding": "utf-16-le"}, [1, 2]),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_doubt_names_its_place_and_the_option_that_settles_it(
    read, content, place, option, expected
):
    with pytest.raises(InvalidInputError) as refusal:
        read(content)
    assert place in refusal.value.detail
    assert f"`{next(iter(option))}`" in refusal.value.detail
    assert list(read(content, **option).values())[-1] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,3\n\n4,5\n6,7,8\n9,1,2\n", "Line 4 .* column 3.*`delimiter`"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "Line 3 .* column 3.*`delimiter`"),
        ('a,b\n1,2\n3,"x\n4,5\n', "Line 3 .*quotation marks"),
        ("a,a\n1,2\n", 'two columns "a".*`header`'),
        ("a,b\n1,2\n3,4\na,b\n5,6\n7,8\n", "Line 4 repeats the header"),
        ("a,b\nx,2\ny,4\nTotal,6\n", "Line 4 .*totals"),
        ("a,b,c\nx,2,1\ny,4,1\nx,3,2\nSource: lab,,\n", "Line 5 .*note"),
        ("id,y,p\na,1,2\nb,2,2\nc,4,3\nAverage,2.33,2.33\n", "Line 5 .*totals"),
        ("a,b\n", "no rows"),
        ('{"a":1}\n{"a":', "Line 2, column"),
        ('{"a":1}\n{"a":"1"}\n', 'Line 2, column "a"'),
        ('{"a":["x"]}\n{"a":[1]}\n', '"a" mixes types'),
    ],
)
def test_a_torn_file_is_refused(read, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(content)


def test_options_override_detection(read):
    content = "名:数\n猫:-999\n无:2\n".encode("gb18030")
    options = {"encoding": "gb18030", "delimiter": ":", "null_values": ["-999", "无"]}
    assert read(content, **options) == {"名": ["猫", None], "数": [None, 2]}
    with pytest.raises(InvalidInputError, match="`sheet` has no effect"):
        read(CLEAN, sheet="x")


def test_the_tutorials_file_needs_no_option(read, reference_data):
    content = (reference_data / "tutorial" / "multiple1.txt").read_text()
    expected = [list(map(float, line.split(","))) for line in content.split()]
    assert len(expected) == 400
    assert rows_of(read(content)) == expected


def test_the_imbalanced_sets_need_no_option(read, reference_data):
    paths = list((reference_data / "imbalanced").glob("*.csv"))
    assert len(paths) == 13
    for path in paths:
        names, *rows = (line.split(",") for line in path.read_text().splitlines())
        expected = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
        for name, cells in expected.items():
            if not re.search("[a-df-zA-DF-Z]", "".join(cells)):
                expected[name] = list(map(float, cells))
        assert read(path.read_bytes()) == expected, path.name
