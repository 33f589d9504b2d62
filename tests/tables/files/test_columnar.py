"""Parquet and Arrow files. The text of dates and times is the first release's."""

import io
from base64 import b64decode, b64encode
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet
from pyarrow.parquet import encryption

from scorefold.errors import InvalidInputError
from scorefold.storage.places import Disk
from scorefold.tables.files.folder import open_folder
from tests.contract.file_samples import by_polars
from tests.tables.files.arrow_samples import WRITERS, as_parquet, opened, sparse_vector

NAN = float("nan")
NOON = datetime(2050, 7, 1, 12, 0, 0, 250_000, UTC)
ID = UUID("0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9")
DENSE = {"type": 1, "size": None, "indices": None, "values": [0.2, 0.8]}


def moment(unit, zone=None):
    return pa.array([NOON], pa.timestamp(unit, zone))


COLUMNS = {
    "small integers": (pa.array([-3, None], pa.int8()), [-3, None]),
    "unsigned": (pa.array([2**63 - 1], pa.uint64()), [2**63 - 1]),
    "long ids": (pa.array([1, 2, 2**63], pa.uint64()), ["1", "2", "9223372036854775808"]),
    "NaN": (pa.array([0.1, NAN]), [0.1, None]),
    "decimal ids": (pa.array([Decimal(2**60), Decimal(2**60 + 1)]), [2**60, 2**60 + 1]),
    "decimals": (pa.array([Decimal("85062.4225"), Decimal("0.7")]), [85062.4225, 0.7]),
    "UUIDs": (pa.array([ID.bytes, None], pa.uuid()), [str(ID), None]),
    "JSON": (pa.array(["[1]", "[1]"], pa.json_()), ["[1]", "[1]"]),
    "nulls": (pa.nulls(3), [None] * 3),
    "booleans": (pa.array([True, None]), [True, None]),
    "views": (pa.array(["é" * 20, None, ""], pa.string_view()), ["é" * 20, None, ""]),
    "categories": (pa.array(["b", None, "a"]).dictionary_encode(), ["b", None, "a"]),
    "numbered categories": (pa.array([7, None, 5]).dictionary_encode(), [7, None, 5]),
    "dates": (pa.array([date(1, 2, 3), date.max]), ["0001-02-03", "9999-12-31"]),
    "long dates": (pa.array([date(2020, 1, 2)], pa.date64()), ["2020-01-02 00:00:00.000"]),
    "times": (pa.array([time(1, 2, 3)]), ["01:02:03"]),
    "no zone": (moment("ns"), ["2050-07-01 12:00:00.250000000"]),
    "UTC": (moment("ms", "UTC"), ["2050-07-01 12:00:00.250+00:00"]),
    "zone": (moment("us", "Europe/Paris"), ["2050-07-01 14:00:00.250000+02:00"]),
    "east": (moment("ms", "+05:30"), ["2050-07-01 17:30:00.250+05:30"]),
    "west": (moment("ms", "-03:30"), ["2050-07-01 08:30:00.250-03:30"]),
    "lists": (pa.array([[1.5, NAN], None, []]), [[1.5, None], None, []]),
    "fixed lists": (pa.array([[1, 2]] * 3, pa.list_(pa.int8(), 2)), [[1, 2]] * 3),
    "large lists": (pa.array([["a"], [], ["b"]], pa.large_list(pa.string())), [["a"], [], ["b"]]),
    "lists of dates": (pa.array([[date(2020, 1, 2)]]), [["2020-01-02"]]),
    "vectors": (
        pa.array([sparse_vector(3, [0, 2], [4.0, 5.0]), None, DENSE, sparse_vector(2, [], [])]),
        [[4.0, 0.0, 5.0], None, [0.2, 0.8], [0.0, 0.0]],
    ),
}
UNSUPPORTED = {
    "its type is duration": [timedelta(1)],
    "its type is binary": [b"\xff"],
    "its type is struct": [{"a": 1, "b": "x"}],
    "its type is list of struct": [[{"a": 1}]],
    "its type is map": pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())),
    "Mars/Olympus": pa.array([0], pa.timestamp("ms", "Mars/Olympus")),
    "years away": pa.array([2**31 - 1], pa.date32()),
    "indices do not fit": [sparse_vector(2, [2], [1.0])],
}


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("name", COLUMNS)
def test_each_type_is_read_as_a_plain_one(read, kind, name):
    column, right = COLUMNS[name]
    # As text, since 1 == 1.0.
    assert repr(read(WRITERS[kind]({"a": column}))) == repr({"a": right})


@pytest.mark.parametrize("writer", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_polars_own_types_are_read(read, writer):
    right = {"enum": ["a", None], "sets": [["a"], []]}
    types = [pl.Enum(["b", "a"]), pl.List(pl.Categorical)]
    table = {n: pl.Series(c).cast(t) for (n, c), t in zip(right.items(), types, strict=True)}
    assert read(by_polars(table, writer)) == right
    with pytest.raises(InvalidInputError, match="cast any 128-bit integers to Int64"):
        read(by_polars({"wide": pl.Series([1], dtype=pl.Int128)}, writer))


def test_uuids_are_text_without_arrows_schema_too(read, tmp_path):
    table = pa.table({"id": pa.array([ID.bytes] * 2, pa.uuid())})
    parquet.write_table(table, tmp_path / "part", store_schema=False)
    folder = open_folder(Disk(str(tmp_path))).whole.source(None)
    assert folder.values("id").to_pylist() == [str(ID)] * 2
    assert read((tmp_path / "part").read_bytes())["id"] == [str(ID)] * 2


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("reason", UNSUPPORTED)
def test_an_unsupported_column_is_named_and_stops_no_other(tmp_path, kind, reason):
    with opened(tmp_path, WRITERS[kind]({"odd": UNSUPPORTED[reason], "y": [1]})) as source:
        assert source.usable(source.names)[0] == ["y"]
        assert source.values("y").to_pylist() == [1]
        with pytest.raises(InvalidInputError, match=reason):
            source.values("odd")


@pytest.mark.parametrize("kind", WRITERS)
def test_names_are_taken_as_they_are(read, kind):
    columns = [[1], [2], [{"b": 3}], [4], [5], [6]]
    table = pa.table(columns, names=["twice", "twice", "a", "a.b", "*", ""])
    assert read(WRITERS[kind](table)) == {"a.b": [4], "*": [5], "": [6]}
    assert read.warnings == ["unsupported_column"] * 2


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_without_rows_is_empty(read, kind):
    with pytest.raises(InvalidInputError, match="no rows"):
        read(WRITERS[kind]({"a": pa.array([], pa.int64())}))


def test_rare_encodings_are_read(read):
    encodings = {"a": "DELTA_BYTE_ARRAY", "b": "DELTA_LENGTH_BYTE_ARRAY", "c": "BYTE_STREAM_SPLIT"}
    table = {"a": ["ab", "ac"], "b": ["x", None], "c": [Decimal("1.5"), None]}
    content = as_parquet(table, use_dictionary=False, column_encoding=encodings)
    assert read(content) == table


def test_an_unsupported_codec_is_named(tmp_path):
    snappy, lzo = b"\x03abc\x15\x02", b"\x03abc\x15\x06"
    with opened(tmp_path, as_parquet({"abc": [1], "y": [2]}).replace(snappy, lzo)) as source:
        usable, (warning,) = source.usable(source.names)
        assert usable == ["y"]
        assert "LZO" in warning.message


class KeysInTheClear(encryption.KmsClient):
    def wrap_key(self, key, _master):
        return b64encode(key)

    def unwrap_key(self, wrapped, _master):
        return b64decode(wrapped)


def encrypted(**options):
    properties = encryption.CryptoFactory(lambda _: KeysInTheClear()).file_encryption_properties(
        encryption.KmsConnectionConfig(),
        encryption.EncryptionConfiguration("footer", column_keys={"key": ["a"]}, **options),
    )
    return as_parquet({"a": ["secret"], "y": [1]}, encryption_properties=properties)


def test_encryption_is_named(read):
    assert read(encrypted(plaintext_footer=True)) == {"y": [1]}
    assert read.warnings == ["unsupported_column"]
    with pytest.raises(InvalidInputError, match="encrypted Parquet"):
        read(encrypted())


def test_int96_timestamps_keep_far_dates_and_nanoseconds(read):
    table = {
        "far": pa.array([datetime(9999, 12, 31, tzinfo=UTC), NOON], pa.timestamp("us")),
        "fine": pa.array([1, None], pa.timestamp("ns")),
    }
    assert read(as_parquet(table, use_deprecated_int96_timestamps=True, store_schema=False)) == {
        "far": ["9999-12-31 00:00:00.000000000", "2050-07-01 12:00:00.250000000"],
        "fine": ["1970-01-01 00:00:00.000000001", None],
    }


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
@pytest.mark.parametrize(
    ("index", "names"),
    [
        (pd.RangeIndex(3, name="x"), ()),
        (pd.Index([2, 0, 7]), ("__index_level_0__",)),
        (pd.Index(["a", "b", "c"], name="id"), ("id",)),
        (
            pd.MultiIndex.from_arrays([[1, 1, 2]] * 2, names=["id", None]),
            ("id", "__index_level_1__"),
        ),
    ],
)
def test_pandas_stored_index_is_known(tmp_path, write, index, names):
    write(pd.DataFrame({"x": [1, 2, 3]}, index), file := io.BytesIO())
    with opened(tmp_path, file.getvalue()) as source:
        assert source.index == names


@pytest.mark.parametrize("precision", [np.float16, np.float32])
@pytest.mark.parametrize("threshold", [0.7, 0.9])
def test_a_narrow_score_meets_its_threshold_as_in_numpy(client, precision, threshold):
    scores = np.array([0.7, 0.9, 0.1, 0.2], precision)
    query = {"y_true": "y", "y_score": "s", "threshold": threshold}
    content = as_parquet({"y": [1, 1, 0, 0], "s": scores})
    answer = client.post("/metrics/file", content=content, params=query).json()
    assert answer["scores"]["recall"] == (scores[:2] >= threshold).mean()
