"""Batches joined by id to the rows that they bear on. The latest batch wins.

The result depends on the batches alone, and not on when earlier ones were compacted.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from service.deferred import pl
from service.tables.monitors.rows import (
    DAY,
    ERASURE,
    PREDICTIONS,
    TRUTH,
    hash_texts,
    read_batch,
    stack,
)

_TRUTH = ["truth", "truth_number"]
# All days that are open are one scope, in which an id occurs once. A closed day is its own.
_OPEN = -1
_KEY = ["id", "scope"]


@dataclass(frozen=True)
class Arrival:
    """A stored batch. It `came` at that time, when days from `open_from` on were open."""

    number: int
    kind: str
    came: int
    open_from: int
    content: bytes


@dataclass(frozen=True)
class Run:
    """The rows of consecutive batches to which the same days were open."""

    open_from: int
    predictions: pl.DataFrame
    truths: pl.DataFrame
    erasures: pl.DataFrame


def no_rows() -> pl.DataFrame:
    columns = {"id": pl.String, "hash": pl.Int64, "time": pl.Int64, "number": pl.Int64}
    return pl.DataFrame(schema=columns | {"truth": pl.Int32, "truth_number": pl.Int64})


def _rows(arrivals: Sequence[Arrival], kind: str) -> pl.DataFrame:
    chosen = [each for each in arrivals if each.kind == kind]
    if not chosen:
        return no_rows()
    frames = [read_batch(each.content) for each in chosen]
    about = pl.DataFrame(
        {
            "number": [each.number for each in chosen],
            "came": [each.came for each in chosen],
            "rows": [len(frame) for frame in frames],
        }
    ).select(pl.col("number", "came").repeat_by("rows").explode())
    rows, number = stack([no_rows(), *frames]), about["number"]
    ids = (text for part in rows.select("id").iter_slices() for text in part["id"].to_list())
    # Beside a prediction a null truth says nothing. By itself it withdraws one.
    says = pl.col("truth").is_not_null() | (kind == TRUTH)
    return rows.with_columns(
        hash=hash_texts(ids),
        time=rows["time"] if kind == PREDICTIONS else about["came"],
        number=number,
        truth_number=pl.when(says).then(number).otherwise(0),
    )


def read_runs(arrivals: Iterable[Arrival], open_from: int) -> list[Run]:
    """They end with the days that are open now, even if no batch has come since those changed."""
    runs = [(day, list(run)) for day, run in groupby(arrivals, lambda each: each.open_from)]
    if not runs or runs[-1][0] != open_from:
        runs.append((open_from, []))
    kinds = (PREDICTIONS, TRUTH, ERASURE)
    return [Run(day, *(_rows(run, kind) for kind in kinds)) for day, run in runs]


def _latest(rows: pl.DataFrame, number: str, erased: pl.DataFrame) -> pl.DataFrame:
    if len(erased):
        rows = rows.join(erased, "id", "left", maintain_order="left")
        rows = rows.filter(pl.col(number) > pl.col("erased").fill_null(0)).drop("erased")
    return rows.sort(number, maintain_order=True).unique(_KEY, keep="last")


def join_run(
    rows: pl.DataFrame, waiting: pl.DataFrame, run: Run
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows, and the truths that wait for theirs, after the run."""
    day = pl.col("time") // DAY
    is_open = day >= run.open_from
    erased = run.erasures.group_by("id").agg(erased=pl.col("number").max())
    scope = pl.when(is_open).then(_OPEN).otherwise(day).cast(pl.Int64)
    rows = stack([rows, run.predictions]).with_columns(scope=scope)
    alone = stack([waiting.filter(is_open), run.truths]).with_columns(scope=scope)
    attached = rows.filter(pl.col("truth_number") > 0).select(*_KEY, *_TRUTH)
    truths = _latest(stack([alone, attached]), "truth_number", erased)
    rows = _latest(rows, "number", erased).drop(_TRUTH)
    joined = rows.join(truths.select(*_KEY, *_TRUTH), _KEY, "left")
    unmatched = truths.filter(pl.col("truth").is_not_null()).join(rows, _KEY, "anti")
    return (
        joined.with_columns(pl.col("truth_number").fill_null(0)).drop("scope"),
        unmatched.drop("scope"),
    )
