"""Figures for Prometheus. Labels come from fixed sets or from monitors' definitions."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead
from prometheus_client.registry import Collector

from scorefold_schemas.codes import Code

disable_created_metrics()  # type: ignore[no-untyped-call]
_REGISTRY = CollectorRegistry()
ProcessCollector(registry=_REGISTRY)

REQUESTS = Counter(
    "scorefold_requests", "Requests answered.", ("method", "route", "status"), registry=_REGISTRY
)
DURATIONS = Histogram(
    "scorefold_request_duration_seconds",
    "From a request's headers to the end of its answer.",
    ("method", "route"),
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 30, 120),
    registry=_REGISTRY,
)
POOL_REQUESTS = Gauge(
    "scorefold_pool_requests",
    "Requests that are in a worker process, or on their way to one.",
    registry=_REGISTRY,
    multiprocess_mode="livesum",
)
WORKERS_LOST = Counter(
    "scorefold_workers_lost",
    "Worker processes that died, or were ended at a limit or for a caller who hung up.",
    ("reason",),
    registry=_REGISTRY,
)
# Prometheus sees no increase in a series that first appears at 1.
for _reason in ("died", "time", "memory", Code.CALLER_GONE):
    WORKERS_LOST.labels(_reason)

_ALERT = ("alert", "metric", "slice")
# Each one's help, and its labels after `monitor`.
_OF_MONITORS = {
    "alert_status": ("1 for the status that the alert has, else 0.", *_ALERT, "status"),
    "alert_evidence": ("From 0 to 1. The alert opens at 1, and closes at 0.", *_ALERT),
    "alert_bound": ("The bound that the score is held to.", *_ALERT),
    "alert_slices": ("Values of the alert's slicing that have that status.", *_ALERT, "status"),
    "score": ("Of the latest window that was judged.", "metric"),
    "labelled_ratio": ("The share of that window's rows that have a truth.",),
    "window_end_timestamp_seconds": ("When that window ended.",),
    "last_append_timestamp_seconds": ("When predictions last came.",),
    "unmatched_truth": ("Truths that wait for a prediction with their id.",),
    "stale_seconds": ("For how long these figures have waited for a refresh.",),
}


class _Store(Collector):
    def __init__(self, *, is_up: bool) -> None:
        self._is_up = is_up

    def collect(self) -> Iterator[GaugeMetricFamily]:
        about = "1 if this scrape could read the database. If not, jobs and monitors are left out."
        yield GaugeMetricFamily("scorefold_store_up", about, float(self._is_up))


class _StoredJobs(Collector):
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("scorefold_jobs", "Jobs in the database.", labels=["status"])
        for status, count in self._counts.items():
            jobs.add_metric([status], count)
        yield jobs


class _StoredMonitors(Collector):
    """Gauges from what each monitor's last refresh stored."""

    def __init__(self, states: Mapping[str, Mapping[str, Any]]) -> None:
        self._states = states

    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauges = {
            name: GaugeMetricFamily(f"scorefold_monitor_{name}", about, labels=["monitor", *labels])
            for name, (about, *labels) in _OF_MONITORS.items()
        }
        for monitor, state in self._states.items():
            for name, labels, value in _samples(state):
                if value is not None:
                    gauges[name].add_metric([monitor, *labels], value)
        yield from (gauge for gauge in gauges.values() if gauge.samples)


def _samples(state: Mapping[str, Any]) -> Iterator[tuple[str, list[str], float | None]]:
    yield from ((name, [], state[name]) for name in _OF_MONITORS if name in state)
    yield from (("score", [metric], value) for metric, value in state.get("scores", {}).items())
    for index, alert in enumerate(state.get("alerts", ())):
        labels = [str(index), alert["metric"], alert["slice"] or ""]
        yield from ((f"alert_{name}", labels, alert[name]) for name in ("evidence", "bound"))
        for status in ("passed", "inconclusive", "failed"):
            yield "alert_status", [*labels, status], float(status == alert["status"])
        for status, count in alert.get("slices", {}).items():
            yield "alert_slices", [*labels, status], count


def _forget_dead_processes(folder: Path) -> None:
    """Drops the gauges of killed processes, whose open requests would count for ever."""
    for file in folder.glob("gauge_livesum_*.db"):
        if not psutil.pid_exists(pid := int(file.stem.rpartition("_")[2])):
            with suppress(FileNotFoundError):
                mark_process_dead(pid)  # type: ignore[no-untyped-call]


def exposition(
    job_counts: Mapping[str, int], monitors: Mapping[str, Mapping[str, Any]], *, store_up: bool
) -> bytes:
    scraped = CollectorRegistry()
    scraped.register(_Store(is_up=store_up))
    scraped.register(_StoredJobs(job_counts))
    scraped.register(_StoredMonitors(monitors))
    # Set by `scorefold serve --workers`, whose processes then count into files there.
    if folder := os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
        _forget_dead_processes(Path(folder))
        MultiProcessCollector(scraped)  # type: ignore[no-untyped-call]
    else:
        scraped.register(_REGISTRY)
    return generate_latest(scraped)
