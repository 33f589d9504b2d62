"""Joining batches of format 1, which a database may still hold from before an upgrade.

They were acknowledged under the rule that an id has one row, and the latest batch wins.
"""

from __future__ import annotations

from scorefold.deferred import pl
from scorefold.tables.monitors.arrivals import Run
from scorefold.tables.monitors.rows import DAY, stack

_TRUTH = ["truth", "truth_number"]
# All days that are open are one scope, in which an id occurs once. A closed day is its own.
_OPEN = -1
_KEY = ["id", "scope"]


def upsert(
    rows: pl.DataFrame, waiting: pl.DataFrame, run: Run
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows, and the truths that wait for theirs, after the run."""

    def latest(rows: pl.DataFrame, number: str) -> pl.DataFrame:
        in_order = run.unerased(rows, number).sort(number, maintain_order=True)
        return in_order.unique(_KEY, keep="last")

    day = pl.col("time") // DAY
    is_open = day >= run.open_from
    scope = pl.when(is_open).then(_OPEN).otherwise(day).cast(pl.Int64)
    rows = stack([rows, run.predictions]).with_columns(scope=scope)
    alone = stack([waiting.filter(is_open), run.truths]).with_columns(scope=scope)
    attached = rows.filter(pl.col("truth_number") > 0).select(*_KEY, *_TRUTH)
    truths = latest(stack([alone, attached]), "truth_number")
    rows = latest(rows, "number").drop(_TRUTH)
    joined = rows.join(truths.select(*_KEY, *_TRUTH), _KEY, "left")
    unmatched = truths.filter(pl.col("truth").is_not_null()).join(rows, _KEY, "anti")
    return (
        joined.with_columns(pl.col("truth_number").fill_null(0)).drop("scope"),
        unmatched.drop("scope"),
    )
