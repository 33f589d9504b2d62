"""ARFF and KEEL."""

import io

import pytest
from scipy.io import arff

from scorefold.errors import InvalidInputError
from scorefold.settings import Settings
from scorefold.tables.files.reader import open_file
from scorefold_schemas.files import ReadOptions

HEAD = "@relation r\n@attribute x numeric\n@attribute y {no, yes}\n@data\n"


def test_a_plain_file_reads_as_in_scipy(read):
    text = "% A note\n" * 3000 + "$ stray\n" + HEAD + "1.234,yes\n% more\n\n-2e3,no\n.5,no\n"
    expected, _ = arff.loadarff(io.StringIO(text))
    assert read(text) == {"x": list(expected["x"]), "y": [y.decode() for y in expected["y"]]}


def test_quotes_escapes_comments_and_missing_values(read):
    text = r"""@RELATION 'a b' % note
        @Attribute 'the size'	REAL % it's in cm
        @ATTRIBUTE "say \"it\"" String
        @attribute day date "yyyy-MM-dd"
        @attribute code string
        @attribute kind{'a, b', '?',
            o'clock}
        @DATA
        1, 'it\'s 5%, \\ \n.', "2024-01-02", 007, 'a, b' % note, 'open
        ? , "'" , ?, 1, '?'
        03	x	2024-01-03	2	o'clock
    """
    assert read(text) == {
        "the size": [1, None, 3],
        'say "it"': ["it's 5%, \\ \n.", "'", "x"],
        "day": ["2024-01-02", None, "2024-01-03"],
        "code": ["007", "1", "2"],
        "kind": ["a, b", "?", "o'clock"],
    }


def test_a_sparse_row_omits_zeros_and_first_categories(read):
    text = HEAD.replace("yes", "'y, es'") + "{0 2.5, 1 'y, es'}\n{}\n{ 0 ? }\n1,no\n"
    assert read(text) == {"x": [2.5, 0, None, 1], "y": ["y, es", "no", "no", "no"]}


def test_keel_and_the_types_of_categories(tmp_path):
    (tmp_path / "file").write_text(
        "@relation k\n@attribute a real [0.0, 1.0]\n@attribute b integer[0,9]\n"
        "@attribute c {none, 1}\n@attribute v {1.1, 1.10}\n@attribute Class {0, 1}\n"
        "#@inputs a\n@inputs a, b, c, v\n@outputs Class\n@data\n"
        "0.5, <null>, none, 1.1, 1\n1.0, 9, 1, 1.10, 0\n"
    )
    with open_file(tmp_path / "file", ReadOptions(), Settings(), ["class"]) as source:
        columns = [source.values(name).to_pylist() for name in source.names]
        assert repr(columns) == repr(
            [[0.5, 1.0], [None, 9], ["none", "1"], ["1.1", "1.10"], [1, 0]]
        )
        assert source.categorical == ("c", "v", "Class")
        assert source.cells("b").quote(0) == '"<null>"'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "1,no\n%\n2\n", "Line 7 has 1 values"),
        (HEAD + "1,no,3\n", "Line 5 has 3 values"),
        (HEAD + "1,no\nabc,no\n", 'Line 6, column "x"'),
        (HEAD + "1,'no\n", "Line 5 cannot be read"),
        (HEAD + "{2 1}\n", "Line 5 is a sparse row"),
        (HEAD + "{0 1, 0 2}\n", "Line 5 is a sparse row"),
        (HEAD + "{0 1\n", "never closed"),
        (HEAD + "1,no,{2}\n", "instance weight"),
        (HEAD, "no rows"),
        (HEAD.replace("@data", ""), "no @data"),
        (HEAD.replace("@data", "1,no"), "Line 4 of the ARFF header"),
        (HEAD.replace("}", ""), "Line 3 opens a brace"),
        (HEAD.replace(" y ", " x "), "second time"),
        (HEAD.replace("numeric", "relational"), "not supported"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InvalidInputError, match=message):
        read(text)


def test_a_csv_may_start_with_such_a_word(read):
    assert read("@relation,%\n1,2\n3,4\n") == {"@relation": [1, 3], "%": [2, 4]}
