"""Files that are damaged, or far larger than they look."""

import gzip
import random
import struct
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pytest

from scorefold.errors import InvalidInputError, TooLargeError
from tests.contract.file_samples import FORMATS, as_workbook, by_polars, sample_table
from tests.tables.files.arrow_samples import WRITERS, as_ipc, as_parquet, opened, sparse_vector

LIMIT = 100_000
ZEROS = {"a": [0] * LIMIT}
LONG_TEXT = {"a": ["x" * LIMIT] * 3}
PACKED = {
    "gzip": lambda: gzip.compress(b"a,b\n" * LIMIT),
    "xlsx": lambda: as_workbook(rows=[["x" * 30_000 + str(row)] for row in range(5)]),
    "Parquet rows": lambda: by_polars(ZEROS, "write_parquet"),
    "Parquet text": lambda: by_polars(LONG_TEXT, "write_parquet"),
    "Arrow lists": lambda: by_polars({"a": [[0] * LIMIT]}, "write_ipc", compression="zstd"),
    "Arrow stream": lambda: by_polars(ZEROS, "write_ipc_stream", compression="zstd"),
}


@pytest.mark.parametrize("kind", PACKED)
def test_a_small_file_that_inflates_past_the_limit_is_too_large(read, kind):
    content = PACKED[kind]()
    assert len(content) < LIMIT / 5
    with pytest.raises(TooLargeError, match="SCOREFOLD_MAX_FILE_BYTES"):
        read(content, limit=LIMIT)


@pytest.mark.parametrize("kind", ["tsv.gz", "xlsx", "parquet", "arrow-stream"])
def test_a_file_without_its_end_is_refused(read, kind):
    with pytest.raises(InvalidInputError):
        read(FORMATS[kind](sample_table())[:-8])


def test_a_length_past_the_end_of_the_file_is_refused(read):
    content = by_polars({"a": ["x" * 37]}, "write_ipc")
    text_length = struct.pack("<q", 37)
    assert text_length in content
    with pytest.raises(InvalidInputError, match="damaged"):
        read(content.replace(text_length, struct.pack("<q", 2**62)))


@pytest.mark.parametrize("kind", ["csv", "tsv.gz", "jsonl", "xlsx"])
def test_any_bytes_are_read_or_refused(read, kind):
    whole, chance = FORMATS[kind](sample_table(4)), random.Random(0)
    for _ in range(10):
        cut = chance.randrange(len(whole))
        spoilt = whole[:cut] + chance.randbytes(2) + whole[cut + 2 :]
        for content in (whole[:cut], spoilt, chance.randbytes(cut)):
            with suppress(InvalidInputError):
                assert len(set(map(len, read(content).values()))) == 1


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays([0] * rows, [text])


def shared_views(text, rows):
    _, view, data = pa.array([text], pa.string_view()).buffers()
    views = pa.py_buffer(view.to_pybytes()[:16] * rows)
    return pa.Array.from_buffers(pa.string_view(), rows, [None, views, data])


def with_label(column):
    return {"bomb": column, "y": [1] * len(column)}


# A pool must outlive all that it gave out.
POOLS = []
# Each of 20 MB or more, once inflated.
BOMBS = {
    "one cell of Arrow": lambda: as_ipc(with_label(["x" * 20_000_000]), compression="zstd"),
    "one cell of Parquet": lambda: as_parquet(with_label(["x" * 20_000_000]), compression="zstd"),
    "Arrow dictionary": lambda: as_ipc(with_label(repeated("x" * 20_000, 1000))),
    "Parquet dictionary": lambda: as_parquet(with_label(["x" * 20_000] * 1000)),
    "Parquet deltas": lambda: as_parquet(
        with_label(["x" * 4000] * 5000),
        use_dictionary=False,
        column_encoding={"bomb": "DELTA_BYTE_ARRAY"},
    ),
    "Parquet list": lambda: as_parquet(with_label([[0] * 2_500_000])),
    "list of nulls": lambda: as_ipc(with_label([[None] * 2_500_000])),
    "views": lambda: as_ipc(with_label(shared_views("x" * 20_000, 1000))),
    "sparse vector": lambda: as_parquet(with_label([sparse_vector(2**31, [0], [1.0])])),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_column_past_the_limit_is_never_inflated_and_stops_no_other(tmp_path, kind):
    content, usual = BOMBS[kind](), pa.default_memory_pool()
    pool = pa.proxy_memory_pool(usual)
    pa.set_memory_pool(pool)
    try:
        with opened(tmp_path, content, max_file_bytes=LIMIT) as source:
            assert set(source.values("y").to_pylist()) == {1}
            with pytest.raises(TooLargeError):
                source.values("bomb")
    finally:
        pa.set_memory_pool(usual)
        POOLS.append(pool)
    assert pool.max_memory() < 10_000_000


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
@pytest.mark.parametrize("column", [[0] * 400, ["x" * 4000]])
def test_columns_that_are_read_apart_count_together(tmp_path, kind, column):
    write = partial(as_parquet, write_statistics=False) if kind == "parquet" else as_ipc
    content = write({"a": column, "b": column}, compression="zstd")
    with opened(tmp_path, content, max_file_bytes=6000) as source:
        source.values("a")
        with pytest.raises(TooLargeError):
            source.values("b")


@pytest.mark.parametrize("kind", WRITERS)
def test_nothing_is_held_once_the_file_is_done_with(read, kind):
    content = WRITERS[kind]({"a": list(range(50))})
    before = pa.total_allocated_bytes()
    read(content)
    assert pa.total_allocated_bytes() <= before


def test_only_the_columns_that_are_read_count_as_features(tmp_path):
    with opened(tmp_path, as_parquet({f"x{n}": [n] for n in range(9)}), max_features=2) as source:
        assert source.values("x8").to_pylist() == [8]
        with pytest.raises(InvalidInputError, match="SCOREFOLD_MAX_FEATURES"):
            source.load(source.names)


def test_column_metadata_that_makes_pyarrow_abort_is_refused(read):
    snappy, no_codec = b"\x03abc\x15\x02", b"\x03abc\x15\x42"
    with pytest.raises(InvalidInputError, match="damaged"):
        read(as_parquet({"abc": [1]}).replace(snappy, no_codec))


def test_the_view_of_a_null_is_not_followed(read):
    _, view, data = pa.array(["x" * 40], pa.string_view()).buffers()
    views = view.to_pybytes()[:16] + struct.pack("<4i", 2**30, 0, 99, 2**30)
    buffers = [pa.py_buffer(b"\1"), pa.py_buffer(views), data]
    column = pa.Array.from_buffers(pa.string_view(), 2, buffers)
    assert read(as_ipc({"a": column})) == {"a": ["x" * 40, None]}


@pytest.mark.parametrize("write", [partial(as_parquet, compression="none"), as_ipc])
def test_text_that_is_not_utf8_is_refused(read, write):
    with pytest.raises(InvalidInputError, match="damaged"):
        read(write({"a": ["text"]}).replace(b"text", b"te\xff\xfe"))


@pytest.mark.parametrize("kind", WRITERS)
def test_a_columnar_file_with_any_wrong_byte_is_read_or_refused(read, kind):
    table = {
        "text": pa.array(["x" * 20, None, "y"], pa.string_view()),
        "category": repeated("a", 3),
        "lists": [[1.5], None, []],
        "day": pa.array([0, 1, None], pa.date32()),
    }
    whole, chance = WRITERS[kind](table), random.Random(0)
    for _ in range(150):
        spoilt = bytearray(whole)
        spoilt[chance.randrange(6, len(whole))] = chance.randrange(256)
        with suppress(InvalidInputError, TooLargeError):
            assert len(set(map(len, read(spoilt).values()))) <= 1
