"""The runner's threads, without a server."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

from service.context import Context
from service.jobs import runner
from service.settings import Settings


def test_stopping_does_not_wait_for_a_frozen_database(tmp_path, monkeypatch):
    asked, thawed = Event(), Event()

    def frozen(_store):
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
