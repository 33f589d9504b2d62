"""The frames that hold a monitor's rows, and their blobs. This is a stored format.

A row has its `id`, its `time` in microseconds since 1970, and the `number` of the batch that
brought it. Its `truth` is a class's index, or null, and came in batch `truth_number`, or 0. If that
was sent for another version's prediction, `truth_of` is that one's time. Then follow some of
`y_pred`, `y_score`, `y_proba`; marks that are true or null: `untimed` if it came without a time,
`narrow` for float32 scores, `unanswered`, and `unscored` if such a row has no scores; and a column
for each slicing and feature, under a prefix. Slices' values and categories are kept as hashes.

A batch has no numbers yet. A truth without a prediction has the `time` at which it came, and in
`truth_of` any time that it names.
"""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from io import BytesIO

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.deferred import pa, pl

# Of batches. In format 1, an id had one row.
FORMAT = 2
PREDICTIONS, TRUTH, ERASURE = "predictions", "truth", "erasure"
SLICE, NUMBER, CATEGORY = "slice:", "number:", "category:"
MODEL_VERSION = "model_version"
# The day under which truths wait for their predictions.
WAITING = -1

SECOND = 1_000_000
HOUR = 3_600 * SECOND
DAY = 24 * HOUR
# Every zone's hours and days begin at a quarter of an hour, so every window is made of these.
QUARTER = HOUR // 4
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_MARKS = (DAY // QUARTER, 3)
_STORED_INTEGER = np.dtype("<i8")


def micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def moment_at(time: int) -> datetime:
    return _EPOCH + time * _MICROSECOND


def hash_texts(texts: Iterable[str]) -> Ints:
    """Hashes that can be stored, unlike polars' own, which may change between its versions."""
    return unpack(b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts]))


def pack(integers: Ints) -> bytes:
    return integers.astype(_STORED_INTEGER).tobytes()


def unpack(blob: bytes) -> Ints:
    return np.frombuffer(blob, _STORED_INTEGER).astype(np.intp, copy=False)


def write_batch(batch: pl.DataFrame) -> bytes:
    """The batch's bytes, by pyarrow: polars' streaming engine would take twice as long."""
    # By column, as a frame hands that to other threads, for which a small batch would mostly wait.
    oldest, blob = pl.CompatLevel.oldest(), BytesIO()
    table = pa.table({each.name: each.to_arrow(compat_level=oldest) for each in batch})
    with pa.ipc.new_file(blob, table.schema) as file:
        file.write_table(table)
    return blob.getvalue()


def read_batch(blob: bytes) -> pl.DataFrame:
    return pl.read_ipc(BytesIO(blob))


def write_rows(rows: pl.DataFrame) -> bytes:
    rows.write_parquet(blob := BytesIO(), compression_level=1, statistics=False)
    return blob.getvalue()


def read_rows(blob: bytes) -> pl.DataFrame:
    return pl.read_parquet(BytesIO(blob))


def no_rows() -> pl.DataFrame:
    numbers = dict.fromkeys(("hash", "time", "number", "truth_number", "truth_of"), pl.Int64)
    return pl.DataFrame(
        schema={"id": pl.String, **numbers, "truth": pl.Int32, "untimed": pl.Boolean}
    )


def stack(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """A column that a frame lacks is null in its rows."""
    return pl.concat(frames, how="diagonal", rechunk=True)


def no_marks() -> Ints:
    return np.zeros(_MARKS, np.intp)


def read_marks(blob: bytes) -> Ints:
    return unpack(blob).reshape(_MARKS)


def marks_of(rows: pl.DataFrame) -> Ints:
    """For each quarter of one day: its rows, those with a truth, and a sum that any change alters.

    Marks add and subtract, so they tell whether a window has changed without reading its rows.
    """
    mixed = (rows["number"].to_numpy() << 32) ^ rows["truth_number"].to_numpy()
    for _ in range(2):
        mixed = (mixed ^ (mixed >> 29)) * 0x5851F42D4C957F2D
    quarters, marks = rows["time"].to_numpy() % DAY // QUARTER, no_marks()
    labelled = rows["truth"].is_not_null().to_numpy().astype(np.intp)
    for column, amounts in enumerate((np.ones_like(labelled), labelled, mixed)):
        np.add.at(marks[:, column], quarters, amounts)
    return marks
