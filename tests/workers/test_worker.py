"""One worker process, without a server. The pool is tested over HTTP, in tests/web."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from scorefold.settings import Settings
from scorefold.workers.worker import Worker
from tests.server import ROOT
from tests.web.harness import has_ended, until


def own_id(_context):
    return os.getpid()


@pytest.fixture
def worker():
    made = Worker(Settings(), "max_request_seconds")
    yield made
    made.stop()


def test_a_sigterm_while_it_starts_does_not_end_it(worker):
    started = worker.start().popen
    started.terminate()
    assert worker.call(own_id) == started.pid


def test_one_that_died_while_idle_costs_no_call(worker):
    first = worker.call(own_id)
    os.kill(first, signal.SIGKILL)
    os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
    assert worker.call(own_id) != first


def kill_parent_and_go_on(_context):
    os.kill(os.getppid(), signal.SIGKILL)
    signal.pause()


def test_a_busy_one_exits_when_its_parent_is_killed():
    script = (
        f"from {__name__} import *; worker = Worker(Settings(), 'max_request_seconds');"
        "print(worker.call(own_id), flush=True); worker.call(kill_parent_and_go_on)"
    )
    parent = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE, check=False
    )
    assert parent.returncode == -signal.SIGKILL
    with suppress(psutil.NoSuchProcess):
        orphan = psutil.Process(int(parent.stdout))
        until(lambda: has_ended(orphan))
