"""One large monitor over HTTP: its reads beside `/metrics`, and its appends beside SQL rows."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any

import orjson
import polars as pl
from numpy.testing import assert_allclose, assert_equal

from benchmarks.speed import servers
from benchmarks.speed.monitors import stream, upsert
from benchmarks.speed.race import Result, best_seconds
from benchmarks.speed.servers import Server, request

_ROWS, _DAYS, _APPENDS = 5_000_000, 30, 1_000
_PATH = "/monitors/race"
_RAISED = {"max_cells": 10**9, "max_work": 10**12, "max_request_seconds": 600}


class _Monitor:
    def __init__(self, server: Server, folder: Path, days: Sequence[pl.DataFrame]) -> None:
        self._server, self._file = server, folder / "scorefold.db"
        definition = {"labels": [0, 1], "alerts": [{"metric": "roc_auc", "min": 0.8}]}
        server.send(request(_PATH, orjson.dumps(definition)).replace(b"POST", b"PUT", 1))
        for day in days:
            server.send(_append(day))
        self._settle()

    def _ask(self, statement: str) -> Any:
        with closing(sqlite3.connect(self._file, timeout=60, isolation_level=None)) as database:
            return database.execute(statement).fetchone()

    def _settle(self) -> None:
        """Until the server has compacted every batch, and has no more to do."""
        # An erasure starts a compaction however few rows wait.
        self._server.send(request(f"{_PATH}/erase", orjson.dumps({"ids": ["none"]})))
        while self._ask("SELECT 1 FROM monitors WHERE pending_rows OR stale_at < datetime('now')"):
            sleep(0.5)

    def read(self) -> list[Any]:
        page = self._server.send(request(f"{_PATH}/windows"))
        windows: list[Any] = page["items"]
        while cursor := page["next_cursor"]:
            page = self._server.send(request(f"{_PATH}/windows?cursor={cursor}"))
            windows += page["items"]
        return windows

    def read_anew(self) -> list[Any]:
        self._ask("DELETE FROM monitor_windows WHERE kind != 'readings'")
        return self.read()

    def time_appends(self, batches: Sequence[pl.DataFrame]) -> tuple[float, int]:
        """The seconds, and the compactions that ended meanwhile."""
        messages, counts = list(map(_append, batches)), "SELECT generation FROM monitors"
        (before,), started = self._ask(counts), perf_counter()
        for message in messages:
            assert_equal(self._server.send(message)["n"], stream.BATCH)
        return perf_counter() - started, self._ask(counts)[0] - before


def _append(batch: pl.DataFrame) -> bytes:
    return request(f"{_PATH}/predictions", orjson.dumps(stream.as_body(batch)))


def _scoring(server: Server, days: Sequence[pl.DataFrame]) -> dict[str, Any]:
    """Of a stored dataset, which has only the rows and columns that are scored."""
    # In a window's order, on which resampling depends.
    rows = pl.concat(days).drop_nulls("y_true").sort("times", "ids")
    rows = rows.select("y_true", "y_score", day=pl.col("times") // stream.DAY)
    rows.write_parquet(file := BytesIO())
    stored = server.send(request("/datasets", file.getvalue(), "application/octet-stream"))
    columns = {"y_true": "y_true", "y_score": "y_score", "slices": ["day"]}
    return {"dataset": {"id": stored["id"], **columns}}


def _agree(windows: list[Any], metrics: Any) -> None:
    for window, day in zip(windows, metrics["slices"], strict=True):
        assert_equal(window["n_labelled"], day["n"])
        for name, interval in day["intervals"].items():
            assert_allclose(window["scores"][name], day["scores"][name], 1e-9)
            ours = window["intervals"][name]
            assert_allclose([ours["low"], ours["high"]], [interval["low"], interval["high"]], 1e-9)


def _reads(monitor: _Monitor, days: Sequence[pl.DataFrame], size: str) -> Iterator[Result]:
    with servers.scorefold(**_RAISED) as peer:
        body = _scoring(peer, days)
        without = partial(peer.send, request("/metrics", orjson.dumps(body)))
        body["confidence"] = {}
        with_intervals = partial(peer.send, request("/metrics", orjson.dumps(body)))
        _agree(monitor.read_anew(), with_intervals())
        first, theirs, bare = best_seconds(monitor.read_anew, with_intervals, without)
    (repeat,) = best_seconds(monitor.read)
    work, sliced = f"first read of {_DAYS} days, {size}", "`/metrics` sliced by day"
    yield Result(work, f"{sliced}, with intervals", 1 / 3, first, theirs)
    yield Result(work, f"{sliced}, without", 1 / 3, first, bare)
    yield Result("the same read again", f"{sliced}, with intervals", 20, repeat, theirs)
    yield Result("the same read again", "the first read", 20, repeat, first)


def results(scale: float = 1) -> Iterator[Result]:
    """A smaller `scale` is for trying the benchmark itself."""
    days = list(stream.past_days(_DAYS, round(scale * _ROWS / _DAYS)))
    batches = stream.latest_batches(round(scale * _APPENDS))
    size = f"{scale * _ROWS / 1e6:g}M rows"
    with TemporaryDirectory() as folder:
        with servers.scorefold(data_dir=folder) as server:
            monitor = _Monitor(server, Path(folder), days)
            yield from _reads(monitor, days, size)
            ours, compactions = monitor.time_appends(batches)
        upsert.fill(table := Path(folder, "peer.db"), days)
        theirs = upsert.seconds_to_upsert(table, batches)
    work = (
        f"append of 1,000 rows to {size}: mean of {len(batches):,}, with {compactions} compactions"
    )
    yield Result(work, "sqlite3 upsert", 5, ours / len(batches), theirs / len(batches))
