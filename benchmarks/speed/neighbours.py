"""One project's callers append a row each to a monitor, while another project predicts.

BENCH_BASELINE may name another checkout, such as the last release's, which then takes turns.
"""

import asyncio
import os
import random
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import count, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple
from uuid import uuid4

import numpy as np
import orjson

from benchmarks.speed import servers
from benchmarks.speed.servers import request, with_key
from tests.postgres import Postgres
from tests.server import ROOT

_CALLERS, _ROUNDS = 32, 3
# The callers' first seconds are not counted.
_WARM_SECONDS, _BUSY_SECONDS, _ALONE_SECONDS = 2, 8, 2
DATABASES = ("SQLite", "PostgreSQL")
# On average. A fixed pause could fall into step with the commits.
_PAUSE_SECONDS = 0.02
_MONITOR = {"labels": [0, 1], "window": "day"}


class Load(NamedTuple):
    """Appends a second, their median and 99th percentile, and the medians of `/predict`."""

    rate: float
    median: float
    tail: float
    alone: float
    beside: float


async def _call(
    port: int, messages: Iterator[bytes], start: float, end: float, pause: float = 0
) -> list[float]:
    """The times of those of one caller's requests that were under way in that period."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    times = []
    while (sent := perf_counter()) < end:
        writer.write(next(messages))
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"The server answered {body[:500]!r}")
        if (answered := perf_counter()) >= start:
            times.append(answered - sent)
        if pause:
            await asyncio.sleep(random.uniform(0, 2 * pause))
    writer.close()
    return times


def _predict(port: int, message: bytes, start: float, end: float) -> float:
    return float(np.median(asyncio.run(_call(port, repeat(message), start, end, _PAUSE_SECONDS))))


async def _append(port: int, messages: Iterator[bytes], start: float, end: float) -> list[float]:
    callers = await asyncio.gather(*(_call(port, messages, start, end) for _ in range(_CALLERS)))
    return [time for times in callers for time in times]


def _measure(port: int, appends: Iterator[bytes], predict: bytes) -> Load:
    # In a process of its own, or it would also wait for the appenders' client.
    with ProcessPoolExecutor(1) as other:
        start = perf_counter() + _WARM_SECONDS
        alone = other.submit(_predict, port, predict, start, start + _ALONE_SECONDS).result()
        start = perf_counter() + _WARM_SECONDS
        beside = other.submit(_predict, port, predict, start, start + _BUSY_SECONDS)
        times = asyncio.run(_append(port, appends, start, start + _BUSY_SECONDS))
        rate = len(times) / (perf_counter() - start)
        median, tail = np.percentile(times, [50, 99])
        return Load(rate, median, tail, alone, beside.result())


def _round(checkout: Path, database_url: str | None) -> Load:
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        settings = {"data_dir": folder, "database_url": database_url}
        busy, quiet = (servers.new_key(p, "write", settings, checkout) for p in ("busy", "quiet"))
        server = stack.enter_context(servers.of_checkout(checkout, **settings))
        rows = np.random.default_rng(0).normal(size=(200, 4))
        table = {"X": rows.tolist(), "y": (rows[:, 0] > 0).astype(int).tolist()}
        model = server.send(with_key(request("/models", orjson.dumps(table)), quiet))["id"]
        put = request("/monitors/m", orjson.dumps(_MONITOR)).replace(b"POST", b"PUT", 1)
        server.send(with_key(put, busy))
        sent = count()
        bodies = (orjson.dumps({"ids": [uuid4().hex], "y_score": [n % 97 / 97]}) for n in sent)
        appends = (with_key(request("/monitors/m/predictions", body), busy) for body in bodies)
        predict = request("/predict", orjson.dumps({"model": model, "X": rows[:1].tolist()}))
        load = _measure(server.port, appends, with_key(predict, quiet))
        read = request("/monitors/m/windows")
        windows = server.send(with_key(read, busy))["items"]
        if sum(window["n"] for window in windows) != next(sent):
            raise RuntimeError("The monitor does not have the rows that were acknowledged.")
        return load


def loads(database: str) -> tuple[Load, Load | None]:
    """Each figure's median over the rounds: this checkout's, and the baseline's."""
    baseline = os.environ.get("BENCH_BASELINE")
    checkouts = [ROOT, Path(baseline)] if baseline else [ROOT]
    with ExitStack() as stack:
        postgres = None if database == "SQLite" else stack.enter_context(Postgres(fsync="on"))
        rounds = [
            [_round(each, postgres.new_database() if postgres else None) for each in checkouts]
            for _ in range(_ROUNDS)
        ]
    ours, *theirs = (Load(*figures) for figures in np.median(rounds, axis=0).tolist())
    return ours, theirs[0] if theirs else None
