"""The writers' record beside the stored blobs and the windows, with none of the product's code."""

from collections import Counter, defaultdict
from datetime import datetime
from io import BytesIO
from math import isclose
from typing import NamedTuple

import pyarrow as pa
from pyarrow import parquet
from sklearn import metrics

from benchmarks.faults.monitors.stores import Store
from benchmarks.faults.monitors.writers import DAY, PATH, Record, Row
from benchmarks.faults.trial import Json, listed
from tests.server import Server

# One statement, and so one moment. A part that no day names has no day.
_BLOBS = """
    SELECT 'part', d.day, p.content FROM monitor_parts p LEFT JOIN monitor_days d ON d.part = p.id
    UNION ALL SELECT kind, number, content FROM monitor_batches
"""
# The day of the truths that have no prediction yet.
_WAITING = -1


class Blob(NamedTuple):
    """`place` is a part's day, or a batch's number."""

    kind: str
    place: int | None
    rows: pa.Table


class Differences(NamedTuple):
    lost: int
    doubled: int
    altered: int


def _blobs(store: Store) -> list[Blob]:
    def decode(kind: str, content: bytes) -> pa.Table:
        if kind == "part":
            return parquet.read_table(BytesIO(content))
        return pa.ipc.open_file(content).read_all()

    return [Blob(kind, place, decode(kind, content)) for kind, place, content in store.rows(_BLOBS)]


def erased_but_stored(store: Store, record: Record) -> set[str]:
    """Of the erasures whose jobs have succeeded, the ids that any blob has, in use or not."""
    done = store.rows("SELECT id FROM jobs WHERE status = 'succeeded'")
    erased = {name for (job,) in done for name in record.erasures.get(job, ())}
    return {name for blob in _blobs(store) for name in blob.rows["id"].to_pylist()} & erased


def compare_blobs(store: Store, record: Record) -> Differences:
    """Once every batch is compacted. A row is known by its id, time and score."""
    days = [blob for blob in _blobs(store) if blob.kind == "part" and blob.place is not None]
    stored = [
        Row(row["id"], row["time"] // 1_000_000, row["y_score"], row["truth"])
        for blob in days
        if blob.place != _WAITING
        for row in blob.rows.to_pylist()
    ]
    truths = {row[:3]: -1 if row.truth is None else row.truth for row in stored}
    waiting = Counter(n for b in days if b.place == _WAITING for n in b.rows["id"].to_pylist())
    expected = {row[:3]: row.truth for row in record.rows()}
    lost = len(expected.keys() - truths.keys()) + (Counter(record.waiting()) - waiting).total()
    return Differences(lost, len(stored) - len(truths), len(truths.items() - expected.items()))


def _expected(rows: list[Row]) -> dict[str, float]:
    labelled = [row for row in rows if row.truth >= 0]
    truth, score = [row.truth for row in labelled], [row.score for row in labelled]
    flagged = [int(each >= 0.5) for each in score]
    return {
        "n": len(rows),
        "n_labelled": len(labelled),
        "accuracy": metrics.accuracy_score(truth, flagged),
        "f1": metrics.f1_score(truth, flagged),
        "roc_auc": metrics.roc_auc_score(truth, score),
        "log_loss": metrics.log_loss(truth, score),
    }


def compare_windows(server: Server, record: Record) -> tuple[int, int]:
    """How many windows there are, and how many of them are unlike scikit-learn's on the record."""
    by_day = defaultdict(list)
    for row in record.rows():
        by_day[row.second // DAY].append(row)
    found: dict[int, Json] = {
        int(datetime.fromisoformat(window["start"]).timestamp()) // DAY: window | window["scores"]
        for window in listed(server, f"{PATH}/windows")
    }
    right = sum(
        all(isclose(found[day][k], v, rel_tol=1e-9) for k, v in _expected(rows).items())
        for day, rows in by_day.items()
        if day in found
    )
    days = len(found.keys() | by_day.keys())
    return days, days - right
