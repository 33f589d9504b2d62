"""Files as other programs write them are read, and formats that are not read are named."""

import bz2
import gzip
import io
import json
import tarfile
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest

import scorefold
from scorefold.errors import InvalidInputError, TooLargeError
from scorefold.settings import Settings
from scorefold.tables.files.reader import open_file
from scorefold.tables.files.readings import as_label, as_numbers
from scorefold_schemas.files import ReadOptions
from tests.contract.file_samples import as_workbook

CSV, TABLE = "y,p\n1,1\n0,1\n", {"y": [1, 0], "p": [1, 1]}
FRAME = pd.DataFrame(TABLE)


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(members):
    def write(file):
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def as_tar(file):
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("table.csv"))


@pytest.mark.parametrize(
    "members",
    [
        {"table.csv": CSV},
        {"out/": "", "out/t.csv": CSV, "__MACOSX/out/._t.csv": "x", "README.md": "Scores"},
        {"t.csv.gz": gzip.compress(CSV.encode()), "Thumbs.db": "x"},
        {"table.parquet": written(FRAME.to_parquet)},
        {"table.xlsx": as_workbook(rows=[["y", "p"], [1, 1], [0, 1]])},
    ],
    ids=lambda members: next(iter(members)),
)
def test_a_zip_of_one_table_is_that_table(read, members):
    assert read(zipped(members)) == TABLE


def test_a_zip_is_limited_once_unpacked(read):
    with pytest.raises(TooLargeError):
        read(zipped({"table.csv": CSV + "1,1\n" * 9000}), limit=10_000)


FOREIGN = {
    'several files: "a.csv", "b.csv"': zipped({"a.csv": CSV, "b.csv": CSV}),
    "damaged or cut short": zipped({"a.csv": CSV})[:-30],
    "OpenDocument.*read_excel": zipped({"mimetype": "x", "content.xml": "<a/>"}),
    "a NumPy array.*numpy.load": written(lambda file: np.save(file, np.eye(2))),
    "NumPy arrays": written(lambda file: np.savez(file, y=[1], p=[1])),
    "Stata data": written(FRAME.to_stata),
    "Stata.*read_stata": written(lambda file: FRAME.to_stata(file, version=118)),
    "pickle": written(FRAME.to_pickle),
    "ORC": written(FRAME.to_orc),
    "SPSS": b"$FL2@(#) IBM SPSS STATISTICS".ljust(600, b"\0"),
    "R data": gzip.compress(b"RDX3\nX\n\0\0\0\3".ljust(600, b"\0")),
    r"old \.xls": bytes.fromhex("d0cf11e0a1b11ae1").ljust(600, b"\0"),
    "tar archive.*Unpack": written(as_tar),
    "bzip2.*Unpack": bz2.compress(CSV.encode()),
    "LIBSVM": "# by hand\n-1 1:0.5 3:-2\n+1 2:1e-3\n",
    "load_svmlight_file": "1 3:1 10:1\n0 4:1 12:1\n",
    "holds no table": zipped({}),
    "a PDF": b"%PDF-1.4\n%\xe2\xe3\n1 0 obj\n",
    "git lfs pull": "version https://git-lfs.example/spec/v1\noid sha256:4d7a\nsize 12\n",
    "HTML": "<table>\n<tr><td>1</td></tr>\n</table>\n",
}


@pytest.mark.parametrize("said", FOREIGN)
def test_what_is_not_read_is_refused_by_name(read, said):
    with pytest.raises(InvalidInputError, match=said):
        read(FOREIGN[said])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("真实,预测\n正常,正常\n欺诈,正常\n欺诈,欺诈\n", "gbk"),
        ("真實,預測\n正常,正常\n詐欺,正常\n詐欺,詐欺\n", "big5"),
        ("正解,予測\n正常,正常\n不正,正常\n不正,不正\n", "shift_jis"),
        ("정답,예측\n정상,정상\n사기,정상\n사기,사기\n", "euc_kr"),
        ("истина,прогноз\nспам,спам\nспам,норма\nнорма,норма\n", "cp1251"),  # noqa: RUF001
        ("y,p\nniño,niña\nniña,niña\nniño,niño\n", "cp1252"),
        ("réel,prédit\n" + "0,1\n" * 50, "cp1252"),
        ("y,p\n°C,°F\n€€€,°C\n", "cp1252"),
        ("y,p\n“é”…,x\nx,“é”…\n", "cp1252"),
        ("BMI,é\n1,2\n", "cp1252"),
    ],
)
def test_a_code_page_reads_as_utf_8_does(read, text, encoding):
    assert read(text) == read(text.encode(encoding))
    assert read.warnings == ["assumed_encoding"]


def test_control_characters_do_not_make_a_file_binary(read):
    assert read("y\x01p\n1\x011\n0\x011\n", delimiter="\x01") == TABLE


def test_a_refusal_names_the_encoding_that_was_taken(read):
    for rows in ("正常,正常\n欺诈,正常,3\n欺诈,欺诈\n", '正常,"1,234"\n'):
        with pytest.raises(InvalidInputError, match=r"^Line .* was read as gb18030"):
            read(f"真实,预测\n{rows}".encode("gbk"))


@pytest.mark.parametrize("delimiter", [" ", "\t"])
@pytest.mark.parametrize("odd", [[","], ['"', '"'], ['"', ";", "1,2-di"], ['"He', 'left"']])
def test_a_token_may_be_a_comma_or_a_quotation_mark(read, delimiter, odd):
    words = [*"abcdef", *(word for each in odd for word in (each, "x", "y"))]
    for columns in ([words], [words, words]):
        rows = zip(*columns, ["O"] * len(words), strict=True)
        table = read("".join(delimiter.join(row) + "\n" for row in rows), header=False)
        assert list(table.values())[:-1] == columns


def test_a_stray_quotation_mark_swallows_no_rows(read):
    with pytest.raises(InvalidInputError, match="line 2 takes in the next lines"):
        read('text,y\n"5 inch,1\nplain,0\n3 inch",0\nlast,1\n')
    assert read('text\ty\n"a ""b"""\t1\n"c\nd"\t0\n')["text"] == ['a "b"', "c\nd"]


@pytest.mark.parametrize("rows", [3, 4, 5, 6])
@pytest.mark.parametrize("odd", ["1,1,1", "1"])
def test_the_one_ragged_line_is_blamed(read, rows, odd):
    for line in range(3, rows + 1):
        lines = ["y,p", *["1,0"] * (rows - 1)]
        lines[line - 1] = odd
        with pytest.raises(InvalidInputError, match=f"^Line {line} has"):
            read("\n".join(lines))


@pytest.mark.parametrize("labels", [[1, 0, 1, 0], ["b", "a", "b", "a"]])
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("order", [["label", 0, 1], [0, 1, "label"]])
def test_pandas_probabilities_are_headed_by_numbers(read, labels, index, order):
    columns = {"label": labels, 0: [0.2, 0.7, 0.0, 0.6], 1: [0.8, 0.3, 1.0, 0.4]}
    table = read(pd.DataFrame(columns)[order].to_csv(index=index))
    assert {name: table[str(name)] for name in order} == columns


def test_a_first_row_that_recurs_whole_is_no_second_header(read):
    assert read("y,said\n" + "spam,junk\nham,fine\n" * 3)["y"] == ["spam", "ham"] * 3


def test_a_first_row_of_certain_probabilities_is_data(read):
    assert read("a,0,1\nb,0.7,0.3\na,0.2,0.8\n")["c0"] == ["a", "b", "a"]


def test_a_list_of_one_value_is_that_value(tmp_path):
    rows = [{"a": ["A"], "b": [[0.5]], "c": ["A"]}, {"a": [], "b": None, "c": ["A", "B"]}]
    (tmp_path / "file").write_text(json.dumps(rows))
    with open_file(tmp_path / "file", ReadOptions(), Settings()) as source:
        assert source.values("a", as_label).to_pylist() == ["A", None]
        assert source.values("b", as_numbers).to_pylist() == [0.5, None]
        assert source.values("c", as_label).to_pylist() == [["A"], ["A", "B"]]
        assert source.values("a").to_pylist() == [["A"], []]


@pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")
def test_a_field_in_a_list_of_one_object_is_a_column(tmp_path):
    said = [
        [{"message": {"content": c}, "p": p}]
        for c, p in zip("abbb", (0.1, 0.9, 0.8, 0.7), strict=True)
    ]
    rows = zip("ababab", [*said, [], None], strict=True)
    (path := tmp_path / "file").write_text(json.dumps([{"y": y, "choices": c} for y, c in rows]))
    given = {"y_score": "choices.p", "positive_label": "b", "missing": "drop"}
    found = scorefold.metrics("y", "choices.message.content", data=path, **given)
    assert (found.n, found.scores["accuracy"], found.scores["roc_auc"]) == (4, 0.75, 0.75)


def test_each_feature_at_fault_is_placed_in_the_file(tmp_path):
    (path := tmp_path / "file").write_text(json.dumps([{"y": 0, "a": [1], "b": [2]}] * 20))
    with pytest.raises(scorefold.RefusedError, match=r'"a": is a list. Row 1, column "b": is a l'):
        scorefold.cv("nb", y="y", data=path)
