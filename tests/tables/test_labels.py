"""Long columns take quicker conversions, which must be as strict as those of short ones."""

import numpy as np
import pyarrow as pa
import pytest

from scorefold.errors import InvalidInputError
from scorefold.tables.distinct import factorise_integers, factorise_list
from scorefold.tables.files.cells import Cells
from scorefold.tables.files.columns import FileColumn
from scorefold.tables.files.source import Source
from scorefold.tables.labels import read_labels
from scorefold.tables.lists import ListColumn

ROWS = 70_000
POOLS = {
    "bytes": [7, 0, 255, 1],
    "consecutive": [2, 0, 1],
    "past a byte": [256, 3, 0],
    "negative": [1, -1],
    "256 values": list(range(256)),
    "257 values": list(range(300, 43, -1)),
    "far apart": [10**12, 5, -(10**12)],
    "the ends of 64 bits": [2**63 - 1, -(2**63), 0],
    "beside the end of 64 bits": [2**63 - 1, 2**63 - 2],
    "past 64 bits": [1, 2**64 - 1, 2**70],
    "strings": ["b", "", "2", "a"],
    "booleans": [True, False],
}


def column_of(pool):
    """The last of `pool` occurs only in the last row."""
    picks = np.random.default_rng(0).integers(len(pool) - 1, size=ROWS - 1)
    return [*(pool[pick] for pick in picks), pool[-1]]


def assert_read_as(column, values):
    assert repr(column.distinct) == repr(list(dict.fromkeys(values)))
    assert [column.distinct[code] for code in column.codes] == values
    assert column.types == set(map(type, values))


def file_column(values):
    return FileColumn(Source(["y"], len(values), lambda _: [Cells(pa.array(values))]), "y")


@pytest.mark.parametrize("name", POOLS)
def test_labels_keep_their_values_and_their_order_of_appearance(name):
    values = column_of(POOLS[name])
    assert_read_as(read_labels("y", ListColumn(values)), values)
    if name != "past 64 bits":
        assert_read_as(read_labels("y", file_column(values)), values)


def test_every_row_may_have_its_own_label():
    integers = np.random.default_rng(0).permutation(ROWS)
    distinct, codes = factorise_integers(integers)
    assert distinct == integers.tolist()
    assert codes.tolist() == list(range(ROWS))


@pytest.mark.parametrize("pool", [[1, 2], [-1, 2]])
@pytest.mark.parametrize(
    ("stray", "code"),
    [
        ("2", "mixed_label_types"),
        (1.5, "invalid_label"),
        (1e300, "invalid_label"),
        (None, "invalid_label"),
        ([2], "invalid_label"),
        ([], "invalid_label"),
        ({}, "invalid_label"),
    ],
)
def test_the_first_stray_value_among_integers_is_named(pool, stray, code):
    values = pool * (ROWS // 2)
    values[1501] = values[1700] = stray
    with pytest.raises(InvalidInputError) as refusal:
        read_labels("y", ListColumn(values))
    assert (refusal.value.code, refusal.value.loc) == (code, ("y", 1501))


@pytest.mark.parametrize("pool", [[0, 1, 2], [0, 1, -2]])
@pytest.mark.parametrize("twin", [True, False, 1.0])
def test_a_value_that_equals_an_integer_still_shows_its_type(pool, twin):
    column = read_labels("y", ListColumn([*pool * (ROWS // 3), twin]))
    assert column.types == {int, type(twin)}
    assert repr(column.distinct) == repr(pool)


@pytest.mark.parametrize("stray", [2, None, True, ["a"]])
def test_the_first_stray_value_among_strings_is_named(stray):
    with pytest.raises(InvalidInputError) as refusal:
        read_labels("y", ListColumn([*["a", "2"] * 1000, stray, "a", stray]))
    assert refusal.value.loc == ("y", 2000)


def test_an_empty_cell_among_a_files_integers_is_named():
    with pytest.raises(InvalidInputError) as refusal:
        read_labels("y", file_column([4, 4, 5, None, 4, None]))
    assert (refusal.value.code, refusal.value.loc) == ("invalid_label", ("y", 3))


@pytest.mark.parametrize("last", ["", "a\0", "A", "猫", "\ud800", 1, 1.5, True, None])
def test_a_long_column_of_strings_keeps_its_odd_last_value(last):
    values = ["b", "a"] * 20_000 + [last]
    distinct, codes, types = factorise_list(values)
    assert distinct == ["b", "a", last]
    assert [distinct[code] for code in codes] == values
    assert types == {str, type(last)}


@pytest.mark.parametrize("last", [["a"], {"a": "b"}])
def test_a_long_column_of_strings_does_not_take_a_container_for_text(last):
    with pytest.raises(TypeError):
        factorise_list(["a"] * 40_000 + [last])
