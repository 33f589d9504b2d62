"""How soon /health answers while the workers are busy."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE, Popen
from time import monotonic

import numpy as np
import orjson

from benchmarks.faults import bodies, probe
from benchmarks.faults.trial import JSON_TYPE, Row, Trial, ask, job_once

_MOST_MILLISECONDS = 100
# At 21.3 bytes a row, a little over 60 MB.
_ROWS = 2_825_000
_SENDERS = 2
# The last is stored whole, as a job's request.
_ROUTES = ("/metrics", "/metrics", "/jobs/metrics")


def health_under_load(trial: Trial) -> Row:
    server = trial.serve()
    large = orjson.dumps(bodies.predictions(trial.seed, _ROWS))
    trial.claim(len(large) >= 60e6, "the bodies are of 60 MB")
    endless = bodies.forest_cv(trial.seed, rows=2000, trees=50, folds=1000)
    long = bodies.forest_cv(trial.seed, rows=2000, trees=100, folds=10)
    job_id = ask(server, "/jobs/cv", endless)["id"]
    job_once(server, job_id, progress=0.001)

    def send_large() -> None:
        for route in _ROUTES:
            answer = server.client.post(route, content=large, headers=JSON_TYPE).raise_for_status()
            is_whole = answer.status_code == 202 or answer.json()["n"] == _ROWS
            trial.claim(is_whole, "every row is scored")

    command = [sys.executable, "-P", probe.__file__, str(server.port)]
    with (
        Popen(command, stdin=PIPE, stdout=PIPE) as prober,
        ThreadPoolExecutor(_SENDERS + 1) as threads,
    ):
        assert prober.stdout is not None
        prober.stdout.readline()
        started = monotonic()
        validation = threads.submit(ask, server, "/cv", long)
        senders = [threads.submit(send_large) for _ in range(_SENDERS)]
        for each in senders:
            each.result()
        validation.result()
        seconds = monotonic() - started
        times = json.loads(prober.communicate()[0])

    running = ask(server, f"/jobs/{job_id}")["status"] == "running"
    trial.claim(running, "the job runs throughout")
    trial.claim(max(times) < _MOST_MILLISECONDS, f"`/health` takes under {_MOST_MILLISECONDS} ms")
    middle, high = np.percentile(times, [50, 99])
    return (
        f"{_SENDERS * len(_ROUTES)} bodies of {len(large) / 1e6:.0f} MB, {_SENDERS} at a time, "
        "beside a forest's cross-validation as a request and another as a job",
        f"{len(times):,} probes of `/health` in {seconds:.0f} s: median {middle:.1f} ms, "
        f"99th percentile {high:.1f} ms, worst {max(times):.0f} ms",
    )
