"""`--workers 2`. The tests share one server, and the last one kills it."""

from contextlib import contextmanager
from itertools import filterfalse

import psutil
import pytest

from tests.contract.calls import post, refused
from tests.contract.samples import numeric_table
from tests.server import Server
from tests.web.harness import SMALL, figure, has_ended, log_lines, until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("pair"), "--workers", "2", max_request_seconds=0.2)
    running.client.headers["Connection"] = "close"
    until(lambda: running.log.read_text().count("startup complete") == 2)
    yield running
    running.stop()


@contextmanager
def paused(process):
    """New connections then go to the other one."""
    process.suspend()
    try:
        until(lambda: process.status() == psutil.STATUS_STOPPED)
        yield
    finally:
        process.resume()


def test_telemetry_sums_over_the_processes(pair):
    serving = [child for child in psutil.Process(pair.process.pid).children() if child.children()]
    # Closes the connection that was kept from the wait for the start.
    pair.client.get("/health")
    for process, requests in zip(serving, (2, 3), strict=True):
        with paused(process):
            for _ in range(requests):
                post(pair.client, "/metrics", SMALL)
            # A request is counted just after its answer, and so before the next one.
            pair.client.get("/health")
    for process in serving:
        with paused(process):
            assert figure(pair, "requests_total", route="/metrics") == 5
    assert sum(line.get("route") == "/metrics" for line in log_lines(pair)) == 5


def test_work_past_the_time_limit_is_stopped_and_pointed_to_its_job_route(pair):
    body = {**numeric_table(300), "cv": {"folds": 10, "repeats": 200}}
    refusal = refused(pair.client, "/cv", body)
    assert refusal["code"] == "time_limit_exceeded"
    assert "POST /jobs/cv." in refusal["detail"]
    assert figure(pair, "workers_lost_total", reason="time") == 1


def test_no_process_outlives_a_killed_supervisor(pair):
    processes = psutil.Process(pair.process.pid).children(recursive=True)
    assert len(processes) >= 3
    pair.kill()
    try:
        until(lambda: all(map(has_ended, processes)))
    finally:
        for process in filterfalse(has_ended, processes):
            process.kill()
