"""A server's jobs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from time import monotonic, sleep
from typing import Any, Unpack

import orjson

from scorefold.api.docstrings import documented
from scorefold.api.errors import RefusedError, ServiceError
from scorefold.api.progress import showing
from scorefold.client.connection import Answer, Connection, OutageError, id_of, path_of, refusal
from scorefold.client.options import JobFilters
from scorefold_schemas.jobs import Job, JobPage, JobQuery

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_STEPS = 1000
_JOB = "A job, or its id."
_TIMEOUT = "The seconds after which to raise `TimeoutError`. The job goes on."


class Jobs:
    """A server's jobs, as `client.jobs`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @documented(
        kind="The route under /jobs, such as `cv/compare`.", request="Its JSON body's fields."
    )
    def submit(self, kind: str, **request: Any) -> Job:
        """Start a job without waiting. To wait for it, pass `job=True` to a scoring call instead.

        Examples
        --------
        >>> job = client.jobs.submit("metrics", y_true=[0, 1, 1, 0], y_pred=[0, 1, 0, 0])
        """
        return self._connection.ask(Job, "POST", path_of("jobs", *kind.split("/")), body=request)

    @documented(id=_JOB)
    def get(self, id: Job | str) -> Job:
        """Fetch a job's status and progress.

        Examples
        --------
        >>> client.jobs.get(job.id).kind
        'metrics'
        """
        return self._connection.ask(Job, "GET", path_of("jobs", id_of(id)))

    @documented(id=_JOB, timeout=_TIMEOUT)
    def wait(self, id: Job | str, *, timeout: float = inf, progress: bool | None = None) -> Job:
        """Wait until a job has succeeded, or raise what it failed with.

        It waits through any outage that is shorter than the client's `patience`.

        Examples
        --------
        >>> client.jobs.wait(job, timeout=60).status
        'succeeded'
        """
        with _naming(id_of(id)):
            return _succeeded(_ended(self._connection, id_of(id), timeout, progress))

    @documented(id=_JOB, timeout=_TIMEOUT)
    def result(self, id: Job | str, *, timeout: float = inf, progress: bool | None = None) -> Any:
        """Wait for a job, and return its answer as plain JSON.

        Examples
        --------
        >>> client.jobs.result(job)["scores"]["accuracy"]
        0.75
        """
        self.wait(id, timeout=timeout, progress=progress)
        with _naming(id_of(id)):
            return orjson.loads(_outlasting(self._connection, path_of("jobs", id_of(id), "result")))

    @documented(JobQuery)
    def list(self, **query: Unpack[JobFilters]) -> list[Job]:
        """List the jobs, newest first.

        Examples
        --------
        >>> [each.id for each in client.jobs.list(status="succeeded", limit=1)] == [job.id]
        True
        """
        return self._connection.pages(JobPage, "/jobs", query)

    @documented(id=_JOB)
    def cancel(self, id: Job | str) -> Job:
        """Stop a job that has not finished. It then stores nothing.

        Examples
        --------
        >>> from sklearn.datasets import load_digits
        >>> X, y = load_digits(return_X_y=True)
        >>> slow = client.jobs.submit("cv", X=X, y=y, estimator={"algorithm": "ga2m"})
        >>> client.jobs.cancel(slow).status
        'cancelled'
        """
        return self._connection.ask(Job, "DELETE", path_of("jobs", id_of(id)))


@contextmanager
def _naming(job_id: str) -> Iterator[None]:
    """Puts the job's id in any error, as the caller may have no other way to learn it."""
    try:
        yield
    except (RefusedError, ServiceError) as error:
        error.job_id = job_id
        if job_id not in str(error):
            error.args = (f"{error} The job's id is {job_id}.",)
        raise


def _outlasting(connection: Connection, path: str, deadline: float = inf) -> bytes:
    """Reads through an outage of up to the connection's patience, but not past the `deadline`."""
    deadline, pause = min(deadline, monotonic() + connection.patience), _FIRST_PAUSE
    while True:
        try:
            return Connection(connection.http, deadline - monotonic()).read("GET", path)
        except OutageError:
            if (left := deadline - monotonic()) <= 0:
                raise
            sleep(min(pause, left))
            pause = min(2 * pause, _LONGEST_PAUSE)


def _ended(connection: Connection, job_id: str, timeout: float, progress: bool | None) -> Job:
    deadline, pause, path = monotonic() + timeout, _FIRST_PAUSE, path_of("jobs", job_id)
    with showing("Waiting for the job", progress) as report:
        while True:
            try:
                job = Job.model_validate_json(_outlasting(connection, path, deadline))
            except OutageError as error:
                if monotonic() < deadline:
                    raise
                raise TimeoutError(f"The job {job_id} may be going on. {error}") from error
            if job.finished_at is not None:
                return job
            if (left := deadline - monotonic()) <= 0:
                raise TimeoutError(f"The job {job.id} is still {job.status}, and goes on.")
            report(int(job.progress * _STEPS), _STEPS)
            sleep(min(pause, left))
            pause = min(1.5 * pause, _LONGEST_PAUSE)


def _succeeded(job: Job) -> Job:
    if job.error is not None:
        raise refusal(job.error)
    if job.status != "succeeded":
        raise ServiceError(f"The job {job.id} was {job.status}.")
    return job


def finish(
    connection: Connection,
    job: Job,
    kind: type[Answer],
    progress: bool | None = None,
    once_ended: Callable[[], None] = lambda: None,
) -> Answer:
    """Wait for the job's answer. An interrupt cancels it, as nobody else knows its id.

    A job that is out of reach may still be running, so `once_ended` is then not called.
    """
    with _naming(job.id):
        try:
            ended = _ended(connection, job.id, inf, progress)
        except KeyboardInterrupt as interrupt:
            if _has_stopped(connection, job):
                once_ended()
            else:
                interrupt.add_note(f"The job {job.id} could not be cancelled, and goes on.")
            raise
        except (RefusedError, ServiceError) as error:
            error.args = (
                f"{error} The job {job.id} may be going on, so any dataset that it reads was kept. "
                f"GET /jobs/{job.id}/result, or `client.jobs.result`, fetches its answer.",
            )
            raise
        once_ended()
        _succeeded(ended)
        return kind.model_validate_json(_outlasting(connection, path_of("jobs", job.id, "result")))


def _has_stopped(connection: Connection, job: Job) -> bool:
    """Cancels it, in one try: whoever interrupted does not want to wait."""
    try:
        Jobs(Connection(connection.http, 0)).cancel(job.id)
    except (RefusedError, ServiceError) as error:
        return getattr(error, "status", None) == 409
    return True
