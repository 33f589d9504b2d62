import json
from http.client import HTTPResponse

import psutil
import pytest

from tests.web.harness import (
    PADDING,
    PLANTED,
    Held,
    has_ended,
    log_lines,
    raw_post,
    status_from,
    until,
    until_in_pool,
)

pytestmark = pytest.mark.slow


def test_sigterm_to_every_process_drains_and_leaves_nothing(start_server):
    server = start_server(module=PLANTED, pool_workers=1, drain_seconds=5)
    with Held(server, PADDING) as held, raw_post(server, "/datasets", 100) as unfinished:
        until_in_pool(server, 2)
        main = psutil.Process(server.process.pid)
        processes = [main, *main.children(recursive=True)]
        for process in processes:
            process.terminate()
        until(lambda: "Shutting down" in server.log.read_text())
        assert held.release().status_code == 200

        with HTTPResponse(unfinished) as cut_off:
            cut_off.begin()
            assert (cut_off.status, cut_off.headers["Retry-After"]) == (503, "1")
            assert json.load(cut_off)["code"] == "shutting_down"

    assert server.process.wait(timeout=90) == 0
    assert held.worker in processes and all(map(has_ended, processes))
    assert list(server.temporary.iterdir()) == []
    assert [line for line in log_lines(server) if "trace" in line] == []


def test_a_thread_that_never_returns_does_not_hold_up_the_exit(start_server, tmp_path):
    server = start_server(module=PLANTED, drain_seconds=1)
    body = json.dumps({"text": str(tmp_path / "frozen")}).encode()
    with raw_post(server, "/metrics/freeze", len(body), body) as connection:
        until((tmp_path / "frozen").exists)
        server.process.terminate()
        assert status_from(connection) == 503
    try:
        assert server.process.wait(timeout=60) == 1
    finally:
        server.kill()
