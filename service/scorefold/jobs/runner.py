"""Threads that claim jobs, keep their leases, and watch the processes that run them."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from math import inf
from threading import Event, Thread
from time import monotonic

from scorefold.context import Context
from scorefold.errors import ScorefoldError, UnavailableError
from scorefold.jobs.loops import start_loop
from scorefold.jobs.work import LeaseLostError, run_job
from scorefold.logs import WorkerFaultError, log, trace
from scorefold.problems import FAULT, problem, to_problem
from scorefold.storage.jobs import REFRESH
from scorefold.storage.leases import Lease, Leases
from scorefold.storage.monitors.schedule import queue_refreshes
from scorefold.storage.monitors.sweeping import purge_deleted
from scorefold.workers.worker import Worker
from scorefold_schemas.codes import Code
from scorefold_schemas.problems import Problem

_POLL_SECONDS = 0.2
# Also how soon progress shows, and a cancelled job stops.
_RENEW_SECONDS = 0.5
_RETRY_SECONDS = 1
_SWEEP_SECONDS = 60
_HAND_BACK_SECONDS = 5


class _DrainedError(Exception):
    pass


def _abandoned(lease: Lease) -> Problem:
    detail = (
        f"The job was started {lease.attempt} times, and its server died or lost the database "
        "before it could finish. Send it again, or raise SCOREFOLD_MAX_JOB_ATTEMPTS."
    )
    return problem(503, Code.JOB_ABANDONED, detail)


class Runner:
    def __init__(self, context: Context) -> None:
        self._context, self._settings = context, context.settings
        self._leases = Leases(context.database, context.settings)
        self._stopping, self._drained_at = Event(), inf
        self._threads = [start_loop("job", self._sweep, _SWEEP_SECONDS, self._stopping)]
        self._workers: list[Worker] = []
        # As many again for monitors. A process starts only when it has work.
        for run in [self._run_due, self._run_upkeep] * self._settings.job_workers:
            self._workers.append(worker := Worker(self._settings, "max_job_seconds"))
            step = partial(run, worker)
            self._threads.append(start_loop("job", step, _POLL_SECONDS, self._stopping))

    def stop(self) -> None:
        """Gives running jobs `drain_seconds` to finish, then leaves them for another server."""
        self._drained_at = monotonic() + self._settings.drain_seconds
        self._stopping.set()
        log(logging.INFO, "jobs drain", seconds=self._settings.drain_seconds)
        for thread in self._threads:
            # A frozen database would hold a thread for ever. Its job comes back by its lease.
            thread.join(self._drained_at + _HAND_BACK_SECONDS - monotonic())
        if any(thread.is_alive() for thread in self._threads):
            log(logging.WARNING, "jobs stop without an answer from the store")
        for worker, thread in zip(self._workers, self._threads[1:], strict=True):
            if thread.is_alive():
                worker.interrupt()
            else:
                worker.stop()

    def _sweep(self) -> None:
        self._leases.delete_expired()
        purge_deleted(self._context.database)
        self._context.loose_files.sweep()

    def _run_upkeep(self, worker: Worker) -> None:
        queue_refreshes(self._context.database)
        self._run_due(worker, upkeep=True)

    def _run_due(self, worker: Worker, *, upkeep: bool = False) -> None:
        while not self._stopping.is_set() and (lease := self._leases.claim(upkeep=upkeep)):
            if lease.spent:
                self._fail(lease, _abandoned(lease))
            else:
                self._attempt(lease, worker)

    def _attempt(self, lease: Lease, worker: Worker) -> None:
        _note(lease, "job started", kind=lease.kind)
        try:
            worker.call(partial(run_job, lease), self._keeper(lease))
        except LeaseLostError:
            _note(lease, "job no longer held")
        except _DrainedError:
            self._leases.requeue(lease, counted=False)
            _note(lease, "job handed back")
        except WorkerFaultError as error:
            self._fail(lease, FAULT, trace=trace(error))
        except ScorefoldError as error:
            passing = isinstance(error, UnavailableError)
            if passing and lease.attempt < self._settings.max_job_attempts:
                self._leases.requeue(lease, counted=True, pause=_RETRY_SECONDS * lease.attempt)
                _note(lease, "job interrupted", logging.WARNING, code=error.code)
            else:
                self._fail(lease, to_problem(error))
        else:
            _note(lease, "job finished")

    def _fail(self, lease: Lease, error: Problem, **fields: str) -> None:
        self._leases.fail(lease, error.model_dump_json())
        level = logging.ERROR if error.status >= 500 else logging.INFO
        _note(lease, "job failed", level, code=error.code, **fields)

    def _keeper(self, lease: Lease) -> Callable[[float], None]:
        length = self._settings.job_lease_seconds
        renewed_at = tried_at = monotonic()
        held = True
        renewal: Future[bool] | None = None

        def keep(progress: float) -> None:
            nonlocal renewed_at, tried_at, held, renewal
            # One turn late: the job's own commit also ends the lease, just before it returns.
            if not held:
                raise LeaseLostError
            if monotonic() > self._drained_at:
                raise _DrainedError
            if renewal is not None and renewal.done():
                try:
                    held, renewed_at = renewal.result(), tried_at
                except UnavailableError:
                    # The database may be back before the lease ends.
                    if monotonic() - renewed_at > length:
                        raise LeaseLostError from None
                renewal = None
            elif renewal is None and monotonic() - tried_at >= min(_RENEW_SECONDS, length / 3):
                # It can wait long for the database, and this thread checks the job's limits.
                tried_at = monotonic()
                renewal = _aside(partial(self._leases.renew, lease, progress))

        return keep


def _aside(call: Callable[[], bool]) -> Future[bool]:
    """Runs `call` on a daemon thread. Python would wait at its exit for an executor's."""
    future: Future[bool] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, name="lease", daemon=True).start()
    return future


def _note(lease: Lease, message: str, level: int = logging.INFO, **fields: str) -> None:
    whose = lease.caller.as_logged
    # A busy monitor is refreshed every few seconds, which is news only if it goes wrong.
    if lease.kind != REFRESH or level > logging.INFO or "code" in fields:
        log(level, message, job_id=lease.job_id, attempt=lease.attempt, **whose, **fields)
