"""Predictions with random 32-character ids: 5% are positive, and 80% have their truth."""

from collections.abc import Iterator
from time import time
from typing import Any

import numpy as np
import polars as pl

DAY = 86_400_000_000
BATCH = 1_000
_ID_BYTES = 16


def now() -> int:
    """In microseconds since 1970, as all times here are."""
    return int(time() * 1e6)


def rows(n: int, start: int, end: int) -> pl.DataFrame:
    """In order of time, and nearly each at a time of its own."""
    random = np.random.default_rng([n, end - start, (now() // DAY - start // DAY)])
    truth = (random.random(n) < 0.05).astype(int)
    score = 1 / (1 + np.exp(3 - 2 * truth - random.normal(size=n)))
    ids = np.frombuffer(random.bytes(_ID_BYTES * n).hex().encode(), f"S{2 * _ID_BYTES}")
    return pl.DataFrame(
        {
            "ids": pl.Series(ids.tolist()).cast(pl.String),
            "times": np.sort(random.integers(start, end, n)),
            "y_score": score.round(6),
            "y_true": pl.Series(truth).scatter(np.flatnonzero(random.random(n) >= 0.8), None),
        }
    )


def past_days(days: int, rows_a_day: int) -> Iterator[pl.DataFrame]:
    """Whole days, up to yesterday."""
    today = now() // DAY
    for day in range(today - days, today):
        yield rows(rows_a_day, day * DAY, (day + 1) * DAY)


def latest_batches(count: int) -> list[pl.DataFrame]:
    """A thousand new rows a second, up to now."""
    end = now()
    return list(rows(count * BATCH, end - count * 1_000_000, end).iter_slices(BATCH))


def as_body(batch: pl.DataFrame) -> dict[str, list[Any]]:
    times = pl.col("times").cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ")
    return batch.with_columns(times).to_dict(as_series=False)
