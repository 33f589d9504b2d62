"""The peer of appends: one SQL row a prediction, through the sqlite3 driver."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from time import perf_counter

import polars as pl

_TABLE = """
    CREATE TABLE predictions (id TEXT PRIMARY KEY, time INTEGER, y_score REAL, y_true INTEGER)
    WITHOUT ROWID
"""
_UPSERT = """
    INSERT INTO predictions VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
    time = excluded.time, y_score = excluded.y_score, y_true = coalesce(excluded.y_true, y_true)
"""


def fill(path: Path, days: Iterable[pl.DataFrame]) -> None:
    """In order of arrival. Sorted by id they would fill each page, and every upsert split one."""
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA cache_size = -1000000")
        database.execute(_TABLE)
        for day in days:
            database.executemany(_UPSERT, day.iter_rows())
        database.execute("CREATE INDEX by_time ON predictions (time)")
        database.commit()


def seconds_to_upsert(path: Path, batches: Sequence[pl.DataFrame]) -> float:
    ready = [batch.rows() for batch in batches]
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = FULL")
        started = perf_counter()
        for batch in ready:
            database.executemany(_UPSERT, batch)
            database.commit()
        return perf_counter() - started
