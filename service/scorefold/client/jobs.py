"""A server's jobs."""

from contextlib import suppress
from math import inf
from time import monotonic, sleep
from typing import Any

import orjson

from scorefold.api.errors import RefusedError, ServiceError
from scorefold.api.progress import showing
from scorefold.client.connection import Answer, Connection, id_of, path_of, refusal
from scorefold_schemas.jobs import Job, JobPage

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_STEPS = 1000


class Jobs:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def submit(self, kind: str, **request: Any) -> Job:
        """Start a job such as "cv/compare" without waiting. `request` is as over HTTP."""
        return self._connection.ask(Job, "POST", path_of("jobs", *kind.split("/")), body=request)

    def get(self, id: Job | str) -> Job:
        return self._connection.ask(Job, "GET", path_of("jobs", id_of(id)))

    def cancel(self, id: Job | str) -> Job:
        return self._connection.ask(Job, "DELETE", path_of("jobs", id_of(id)))

    def wait(self, id: Job | str, *, timeout: float = inf, progress: bool | None = None) -> Job:
        """The job once it has succeeded. If it has not, this raises what it failed with."""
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

    def result(self, id: Job | str, *, timeout: float = inf, progress: bool | None = None) -> Any:
        """Wait for the job, and give its answer as plain JSON."""
        self.wait(id, timeout=timeout, progress=progress)
        return orjson.loads(self._connection.read("GET", path_of("jobs", id_of(id), "result")))

    def finish(self, job: Job, kind: type[Answer], progress: bool | None = None) -> Answer:
        """Wait for the job's answer. An interrupt cancels it, as nobody else knows its id."""
        try:
            self.wait(job.id, progress=progress)
        except KeyboardInterrupt:
            with suppress(RefusedError, ServiceError):
                self.cancel(job.id)
            raise
        return self._connection.ask(kind, "GET", path_of("jobs", job.id, "result"))

    def list(self, **query: Any) -> list[Job]:
        """Newest first. `status` and `limit` narrow it."""
        return self._connection.pages(JobPage, "/jobs", query)
