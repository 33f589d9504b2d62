"""Figures for Prometheus. Every label's value comes from a fixed set, never from a caller."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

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
for _reason in ("died", "time", "memory", "caller_gone"):
    WORKERS_LOST.labels(_reason)


class _StoredJobs(Collector):
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("scorefold_jobs", "Jobs in the database.", labels=["status"])
        for status, count in self._counts.items():
            jobs.add_metric([status], count)
        yield jobs


def _forget_dead_processes(folder: Path) -> None:
    """Requests that a killed process had in hand would otherwise count for ever."""
    for file in folder.glob("gauge_livesum_*.db"):
        if not psutil.pid_exists(pid := int(file.stem.rpartition("_")[2])):
            with suppress(FileNotFoundError):
                mark_process_dead(pid)  # type: ignore[no-untyped-call]


def exposition(job_counts: Mapping[str, int]) -> bytes:
    scraped = CollectorRegistry()
    scraped.register(_StoredJobs(job_counts))
    # Set by `scorefold serve --workers`, whose processes then count into files there.
    if folder := os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
        _forget_dead_processes(Path(folder))
        MultiProcessCollector(scraped)  # type: ignore[no-untyped-call]
    else:
        scraped.register(_REGISTRY)
    return generate_latest(scraped)
