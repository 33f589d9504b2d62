"""A real Dask scheduler and its worker processes, all on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.server import SOURCE

# Without a dashboard, Dask still serves HTTP at that address, by default on every interface.
_ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class DaskCluster:
    """`workers` holds a Popen for every worker started. No nanny restarts one that is killed."""

    def __init__(self, workers=2):
        self._scratch = TemporaryDirectory(prefix="scorefold-dask-")
        self.folder = Path(self._scratch.name)
        self.workers = []
        contact = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", contact)
        try:
            self._wait(self.scheduler, lambda: _is_written(contact))
            self.address = json.loads(contact.read_text())["address"]
            for worker in [self._start_worker({}) for _ in range(workers)]:
                self._wait_until_registered(worker)
        except BaseException:
            self.stop()
            raise

    def add_worker(self, **environment):
        """Returns its Popen once the scheduler knows it."""
        worker = self._start_worker(environment)
        self._wait_until_registered(worker)
        return worker

    def stop(self):
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()
        self._scratch.cleanup()

    def _start_worker(self, environment):
        options = ["--nthreads", "1", "--no-nanny", "--memory-limit", "0"]
        self.workers.append(self._start("worker", self.address, *options, **environment))
        return self.workers[-1]

    def _start(self, role, *arguments, **environment):
        defaults = {
            "PYTHONPATH": SOURCE,
            "OMP_NUM_THREADS": "1",
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
        }
        log = self.folder / f"{role}-{len(self.workers)}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", role, *arguments, *_ON_LOOPBACK],
                cwd=self.folder,
                env=os.environ | defaults | environment,
                stdout=output,
                stderr=output,
            )
        process.log = log
        return process

    def _wait_until_registered(self, worker):
        self._wait(worker, lambda: "Registered to" in worker.log.read_text())

    def _wait(self, process, ready):
        deadline = time.monotonic() + 120
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Dask did not start:\n{process.log.read_text()}")
            time.sleep(0.05)


def _is_written(file):
    return file.exists() and file.read_text().endswith("\n}")
