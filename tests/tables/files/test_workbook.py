"""Workbooks: formulas, far cells, and numbers as keys."""

import io
import time
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
import xlsxwriter
from openpyxl.worksheet._reader import WorkSheetParser

from scorefold.errors import InvalidInputError
from scorefold.settings import Settings
from scorefold.tables.files.reader import open_file
from scorefold.tables.files.readings import as_key, as_written
from scorefold_schemas.files import ReadOptions
from tests.contract.file_samples import as_workbook

SHEET = "xl/worksheets/sheet1.xml"
FORMULAS = [["y", "p"], [1, "=A2"], [0, "=A3"], [1, "=A4"]]


def by_xlsxwriter(rows):
    """A pair is a formula and its value."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(rows):
            for place, cell in enumerate(row):
                if isinstance(cell, tuple):
                    sheet.write_formula(line, place, cell[0], None, cell[1])
                else:
                    sheet.write(line, place, cell)
    return file.getvalue()


def edited(content, part, old, new):
    file = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as source, ZipFile(file, "w", ZIP_DEFLATED) as target:
        assert old.encode() in source.read(part)
        for name in source.namelist():
            text = source.read(name)
            target.writestr(
                name, text.replace(old.encode(), new.encode()) if name == part else text
            )
    return file.getvalue()


@pytest.fixture
def opened(tmp_path):
    def opened(content):
        (tmp_path / "file").write_bytes(content)
        return open_file(tmp_path / "file", ReadOptions(), Settings())

    return opened


@pytest.mark.parametrize("write", [by_xlsxwriter, lambda rows: as_workbook(rows=rows)])
def test_formulas_never_computed_are_refused_when_used(opened, write):
    with opened(write(FORMULAS)) as source:
        assert source.values("y").to_pylist() == [1, 0, 1]
        with pytest.raises(InvalidInputError, match="Cell B2 holds a formula that was never"):
            source.values("p")


def test_a_sheet_of_nothing_but_formulas_is_not_called_empty(read):
    with pytest.raises(InvalidInputError, match="Cell A2 holds a formula"):
        read(as_workbook(rows=[["y", "p"], ["=1", "=0"]]))


def test_notes_on_another_sheet_are_passed_over(read, tmp_path):
    table = [["y", "p"], [1, 0], [0, 0]]
    assert read(as_workbook(notes=[["Read me"], ["Made in May"]], rows=table))["y"] == [1, 0]
    (tmp_path / "file").write_bytes(as_workbook(costs=[["a", "b"], [1, 2]], rows=table))
    with open_file(tmp_path / "file", ReadOptions(), Settings(), ["Y", "p"]) as source:
        assert source.names == ["y", "p"]


def test_a_formula_in_a_title_stops_nothing(read):
    rows = [["Report"], ["=TODAY()"], [], ["a", "b", "c"], *[[1, 2, 3]] * 5]
    assert read(as_workbook(rows=rows))["a"] == [1] * 5


@pytest.mark.parametrize("values", [[0, 1, 0], [False] * 3, ["a", "b", "a"]])
def test_formulas_that_were_given_values_are_read(read, values):
    rows = [["y", "p"], *([1, ("=A2", value)] for value in values)]
    assert read(by_xlsxwriter(rows)) == {"y": [1] * 3, "p": values}


@pytest.mark.parametrize(
    ("values", "cell"),
    [
        ([None] * 4, "C2"),
        (["cat", None, "dog"], "C3"),
        ([True, False, None], "C4"),
        ([0.25, None, 0.75], "C3"),
        ([1, 0, 1, 1] + [None] * 20, "C3"),
        ([None] * 20 + [1, 2, 1], "C2"),
    ],
)
def test_one_computed_formula_does_not_vouch_for_the_others(opened, values, cell):
    formulas = ("=A2" if value is None else ("=A2", value) for value in values)
    rows = [["y", "given", "p"], *([1, ("=A2", 1), formula] for formula in formulas)]
    with opened(by_xlsxwriter(rows)) as source:
        assert source.values("given").to_pylist() == [1] * len(values)
        with pytest.raises(InvalidInputError, match=f"Cell {cell} holds a formula"):
            source.values("p")


def test_formulas_computed_as_zero_or_as_empty_text_are_read(read):
    computed = edited(by_xlsxwriter(FORMULAS), "xl/workbook.xml", ' fullCalcOnLoad="1"', "")
    assert read(computed)["p"] == [0, 0, 0]
    empty = edited(computed, SHEET, "><f>A3</f><v>0</v>", ' t="str"><f>A3</f><v></v>')
    assert read(empty)["p"] == [0, None, 0]


FAR = '<row><c r="MAA1"><v>1</v></c></row>'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<row r="3"', '<row r="2000000000"', "row 2,000,000,000"),
        ('r="B3"', 'r="ZZZ3"', "column 18,278"),
        ('r="B3"', 'r="ZZZZZZZ3"', "no whole xlsx"),
        ('r="B3"', 'r="XFD3"', "feature columns"),
        ("</sheetData>", FAR * 50_000 + "</sheetData>", "nearly all its cells are empty"),
    ],
    ids=lambda text: text[:20],
)
def test_far_cells_are_refused_quickly(read, old, new, message):
    content = edited(by_xlsxwriter([["y", "p"], [1, 0], [0, 1]]), SHEET, old, new)
    started = time.process_time()
    with pytest.raises(Exception, match=message) as refusal:
        read(content)
    assert refusal.value.status == 422
    assert time.process_time() - started < 10


def test_numbers_are_shown_naturally_and_never_taken_for_thousands(opened):
    rows = [["v", "w", "comma"], [1.234, 1.234, "1,5"], [2.125, "a", "2,5"], [3, "1.2340", "3,5"]]
    with opened(by_xlsxwriter(rows)) as source:
        assert source.values("v").to_pylist() == [1.234, 2.125, 3]
        for reading in (as_key, as_written):
            assert source.values("v", reading).to_pylist() == ["1.234", "2.125", "3"]
        assert source.values("w").to_pylist() == ["1.234", "a", "1.2340"]


def test_a_sheet_is_parsed_about_once_and_not_after_it_is_closed(opened, monkeypatch):
    parsed, parse_row = [], WorkSheetParser.parse_row
    monkeypatch.setattr(
        WorkSheetParser, "parse_row", lambda *given: parsed.append(1) or parse_row(*given)
    )
    with opened(by_xlsxwriter([["y", "p"], [], *[[1, 0]] * 2000])) as source:
        assert len(parsed) < 2300
        parsed.clear()
        assert source.values("p").to_pylist() == [0] * 2000
        assert source.place(1999, "p") == 'Line 2002, column "p"'
        assert not parsed
