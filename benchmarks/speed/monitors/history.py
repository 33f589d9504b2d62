"""The same work on two monitors, of which one has ten times the closed days."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory
from time import perf_counter

import polars as pl

from benchmarks.speed.monitors import stream
from benchmarks.speed.race import GROWTH, Growth
from benchmarks.speed.servers import peak_bytes
from scorefold.context import Context
from scorefold.settings import Settings
from scorefold.workflows.monitors import defining, feeding, reading, upkeep
from scorefold.workflows.monitors.feeding import feed
from scorefold_schemas.monitor_batches import PredictionBatch
from scorefold_schemas.monitor_results import WindowQuery
from scorefold_schemas.monitors import MonitorRequest

_OPEN_DAYS, _CLOSED_DAYS, _ROWS_A_DAY = 30, 30, 5_000
# Enough rows for a compaction to be due.
_APPENDS = 100
_ROUNDS = 3
_NAME, _WARM_UP = "race", "warm-up"

Work = Callable[[], object]


def _open(folder: Path) -> closing[Context]:
    return closing(Context(Settings(data_dir=folder)))


def _append(name: str, batch: PredictionBatch, context: Context) -> None:
    feed(partial(feeding.append_predictions, name), batch, context)


def _as_request(rows: pl.DataFrame) -> PredictionBatch:
    return PredictionBatch.model_validate(stream.as_body(rows))


def _fill(name: str, days: int, context: Context) -> None:
    alerts = [{"metric": "roc_auc", "min": 0.8}]
    definition = {"labels": [0, 1], "alerts": alerts, "open_days": _OPEN_DAYS}
    defining.put_monitor(name, MonitorRequest.model_validate(definition), context)
    for day in stream.past_days(days, _ROWS_A_DAY):
        _append(name, _as_request(day), context)
    upkeep.compact(name, context, now=True)
    upkeep.keep_up(name, context)


def _appends(name: str, count: int, context: Context) -> Work:
    batches = list(map(_as_request, stream.latest_batches(count)))

    def append_all() -> None:
        for batch in batches:
            _append(name, batch, context)

    return append_all


def _job(name: str, _count: int, context: Context) -> Work:
    return partial(upkeep.keep_up, name, context)


def _read(name: str, _count: int, context: Context) -> Work:
    query = WindowQuery(start=datetime.now(UTC) - timedelta(days=_OPEN_DAYS - 1))
    return partial(reading.list_windows, name, query, context)


# In this order, each on what the one before has left.
_STEPS = {
    f"{_APPENDS} appends of 1,000 rows": _appends,
    "the job that compacts them, and replays the alert": _job,
    "first read of the last 30 days": _read,
}


def _cost(step: str, folder: Path) -> tuple[float, int]:
    """Seconds, and the rise in resident memory. Call it in a process that has freed none yet."""
    process = Path("/proc/self")
    with _open(folder) as context:
        # Loads the libraries.
        _STEPS[step](_WARM_UP, 1, context)()
        upkeep.compact(_WARM_UP, context, now=step != next(iter(_STEPS)))
        work = _STEPS[step](_NAME, _APPENDS, context)
        (process / "clear_refs").write_text("5")
        before, started = peak_bytes([process]), perf_counter()
        work()
        return perf_counter() - started, peak_bytes([process]) - before


def growths() -> Iterator[Growth]:
    sizes = (_CLOSED_DAYS, GROWTH * _CLOSED_DAYS)
    costs: dict[tuple[str, int], list[tuple[float, int]]] = {
        (s, n): [] for s in _STEPS for n in sizes
    }
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, fresh:
        for closed in sizes:
            with _open(Path(folder, str(closed))) as context:
                _fill(_WARM_UP, 1, context)
                _fill(_NAME, _OPEN_DAYS + closed, context)
        for turn in range(_ROUNDS):
            copies = {
                n: shutil.copytree(Path(folder, str(n)), Path(folder, f"{n}-{turn}")) for n in sizes
            }
            for (step, closed), taken in costs.items():
                taken.append(fresh.submit(_cost, step, copies[closed]).result())
    for step in _STEPS:
        small, large = (
            (min(seconds for seconds, _ in taken), median_low(peak for _, peak in taken))
            for taken in (costs[step, closed] for closed in sizes)
        )
        yield Growth(step, _CLOSED_DAYS, (small[0], large[0]), (small[1], large[1]))
