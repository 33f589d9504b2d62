"""Stored batches, read into runs that can each be joined at once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from scorefold.deferred import pl
from scorefold.tables.monitors.rows import (
    ERASURE,
    FORMAT,
    PREDICTIONS,
    TRUTH,
    hash_texts,
    no_rows,
    read_batch,
    stack,
)


@dataclass(frozen=True)
class Arrival:
    """A stored batch. It `came` at that time, when days from `open_from` on were open."""

    number: int
    kind: str
    came: int
    open_from: int
    format: int
    content: bytes


@dataclass(frozen=True)
class Run:
    """The rows of consecutive batches of one format, to which the same days were open."""

    open_from: int
    format: int
    predictions: pl.DataFrame
    truths: pl.DataFrame
    erasures: pl.DataFrame

    def unerased(self, rows: pl.DataFrame, number: str = "number") -> pl.DataFrame:
        """The rows that came after their id's last erasure, by the batch in column `number`."""
        if self.erasures.is_empty():
            return rows
        erased = self.erasures.group_by("id").agg(erased=pl.col("number").max())
        rows = rows.join(erased, "id", "left", maintain_order="left")
        return rows.filter(pl.col(number) > pl.col("erased").fill_null(0)).drop("erased")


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
    """The batches in runs. The last has the days that are open now, even if it has no batch."""
    grouped = groupby(arrivals, lambda each: (each.open_from, each.format))
    runs = [(key, list(run)) for key, run in grouped]
    if not runs or runs[-1][0][0] != open_from:
        runs.append(((open_from, FORMAT), []))
    kinds = (PREDICTIONS, TRUTH, ERASURE)
    return [Run(*key, *(_rows(run, kind) for kind in kinds)) for key, run in runs]
