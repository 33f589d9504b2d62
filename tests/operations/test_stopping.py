import json
from http.client import HTTPResponse

import psutil

from tests.operations.harness import (
    PADDING,
    PLANTED,
    Held,
    has_ended,
    log_lines,
    raw_post,
    until,
    until_in_pool,
)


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
