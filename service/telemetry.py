"""Figures for Prometheus. Every label's value comes from a fixed set, never from a caller."""

import os
from collections.abc import Iterator, Mapping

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
from prometheus_client.multiprocess import MultiProcessCollector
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
    "Worker processes that died, or were ended at a limit.",
    ("reason",),
    registry=_REGISTRY,
)


class _StoredJobs(Collector):
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("scorefold_jobs", "Jobs in the database.", labels=["status"])
        for status, count in self._counts.items():
            jobs.add_metric([status], count)
        yield jobs


def exposition(job_counts: Mapping[str, int]) -> bytes:
    scraped = CollectorRegistry()
    scraped.register(_StoredJobs(job_counts))
    # Set by `scorefold serve --workers`, whose processes then count into files there.
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(scraped)  # type: ignore[no-untyped-call]
    else:
        scraped.register(_REGISTRY)
    return generate_latest(scraped)
