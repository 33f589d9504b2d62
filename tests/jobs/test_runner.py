"""The runner's threads, without a server."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from scorefold.context import Context
from scorefold.jobs import runner
from scorefold.settings import Settings
from scorefold.workflows import jobs
from scorefold_schemas.cv import CvRequest
from tests.jobs.calls import ENDLESS
from tests.server import ROOT
from tests.web.harness import until


def test_stopping_does_not_wait_for_a_frozen_database(tmp_path, monkeypatch):
    asked, thawed = Event(), Event()

    def frozen(*_, **__):
        asked.set()
        thawed.wait()

    monkeypatch.setattr(runner.Leases, "claim", frozen)
    monkeypatch.setattr(runner, "_HAND_BACK_SECONDS", 0)
    context = Context(Settings(data_dir=tmp_path, drain_seconds=0.01))
    running = runner.Runner(context)
    with ThreadPoolExecutor(1) as thread:
        try:
            assert asked.wait(30)
            thread.submit(running.stop).result(30)
        finally:
            thawed.set()
            context.close()


def test_the_time_limit_holds_while_a_renewal_waits(tmp_path, monkeypatch):
    waiting, thawed = Event(), Event()

    def frozen(*_):
        waiting.set()
        return thawed.wait()

    monkeypatch.setattr(runner.Leases, "renew", frozen)
    context = Context(Settings(data_dir=tmp_path, max_job_seconds=1, drain_seconds=0.01))
    job = jobs.submit("cv", CvRequest.model_validate(ENDLESS), context)
    running = runner.Runner(context)
    try:
        assert waiting.wait(30)
        assert until(lambda: jobs.get_job(job.id, context).error).code == "time_limit_exceeded"
    finally:
        thawed.set()
        running.stop()
        context.close()


def test_compose_gives_dask_workers_as_much_memory_as_its_own():
    limit = re.search(r"--memory-limit \S+:-(\d+)GiB}", (ROOT / "docker-compose.yml").read_text())
    assert int(limit[1]) * 2**30 == Settings.model_fields["max_worker_bytes"].default
