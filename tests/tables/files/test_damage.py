"""Files that are damaged, or far larger than they look."""

import gzip
import random
import struct
from contextlib import suppress

import pytest

from service.errors import InvalidInputError, TooLargeError
from tests.contract.file_samples import FORMATS, as_workbook, by_polars, sample_table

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


def test_a_length_that_makes_polars_abort_is_refused(read):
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
