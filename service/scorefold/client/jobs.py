"""A server's jobs."""

from __future__ import annotations

from contextlib import suppress
from math import inf
from time import monotonic, sleep
from typing import Any, Unpack

import orjson

from scorefold.api.docstrings import documented
from scorefold.api.errors import RefusedError, ServiceError
from scorefold.api.progress import showing
from scorefold.client.connection import Answer, Connection, id_of, path_of, refusal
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

        Examples
        --------
        >>> client.jobs.wait(job, timeout=60).status
        'succeeded'
        """
        deadline, pause = monotonic() + timeout, _FIRST_PAUSE
        with showing("Waiting for the job", progress) as report:
            while (job := self.get(id)).finished_at is None:
                if (left := deadline - monotonic()) <= 0:
                    raise TimeoutError(f"The job {job.id} is still {job.status}, and goes on.")
                report(int(job.progress * _STEPS), _STEPS)
                sleep(min(pause, left))
                pause = min(1.5 * pause, _LONGEST_PAUSE)
        if job.error is not None:
            raise refusal(job.error)
        if job.status != "succeeded":
            raise ServiceError(f"The job {job.id} was {job.status}.")
        return job

    @documented(id=_JOB, timeout=_TIMEOUT)
    def result(self, id: Job | str, *, timeout: float = inf, progress: bool | None = None) -> Any:
        """Wait for a job, and return its answer as plain JSON.

        Examples
        --------
        >>> client.jobs.result(job)["scores"]["accuracy"]
        0.75
        """
        self.wait(id, timeout=timeout, progress=progress)
        return orjson.loads(self._connection.read("GET", path_of("jobs", id_of(id), "result")))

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


def finish(
    connection: Connection, job: Job, kind: type[Answer], progress: bool | None = None
) -> Answer:
    """Wait for the job's answer. An interrupt cancels it, as nobody else knows its id."""
    jobs = Jobs(connection)
    try:
        jobs.wait(job.id, progress=progress)
    except KeyboardInterrupt:
        with suppress(RefusedError, ServiceError):
            jobs.cancel(job.id)
        raise
    return connection.ask(kind, "GET", path_of("jobs", job.id, "result"))
