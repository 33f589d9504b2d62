"""Jobs as callers see them: accepted, read, cancelled and expired."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, Insert, func, insert, or_, update

from scorefold.errors import NotFoundError, UnavailableError
from scorefold.links import link
from scorefold.settings import Settings
from scorefold.storage.columns import AnyRow, AnySelect
from scorefold.storage.events import queue_event
from scorefold.storage.paging import newest_first
from scorefold.storage.project import Project
from scorefold.storage.schema import job_documents, jobs
from scorefold.wording import show
from scorefold_schemas.codes import Code
from scorefold_schemas.events import JobEvent

STATUSES = ("queued", "running", "succeeded", "failed", "cancelled")
# Monitors' jobs have a queue of their own, so that they never wait behind one of hours.
ERASE, REFRESH = UPKEEP = ("monitors/erase", "monitors/refresh")


def in_queue(*, upkeep: bool) -> ColumnElement[bool]:
    return jobs.c.kind.in_(UPKEEP) if upkeep else jobs.c.kind.not_in(UPKEEP)


@dataclass(frozen=True)
class JobRecord:
    id: str
    kind: str
    status: str
    progress: float
    attempts: int
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None


_RECORD_COLUMNS = [jobs.c[field.name] for field in fields(JobRecord)]


class JobStore:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._project, self._settings = project, settings

    def _unexpired(self, connection: Connection, *columns: Any) -> AnySelect:
        now = self._project.now(connection)
        return self._project.select(jobs, *columns).where(
            or_(jobs.c.expires_at.is_(None), jobs.c.expires_at > now)
        )

    def _row(self, connection: Connection, job_id: str, *more: Any) -> AnyRow:
        query = self._unexpired(connection, *_RECORD_COLUMNS, *more).where(jobs.c.id == job_id)
        query = query.join(job_documents)
        if (row := connection.execute(query).first()) is None:
            cause = f"There is no job {show(job_id)}, or it has expired."
            raise NotFoundError(Code.JOB_NOT_FOUND, cause, "GET /jobs lists them.")
        return row

    def insert(
        self, kind: str, request: str, answer: Callable[[JobRecord], str], connection: Connection
    ) -> str:
        """Queues a job in the caller's transaction, and returns its `answer`."""
        project, most = self._project, self._settings.max_queued_jobs
        waiting = jobs.c.claimable_at.is_not(None) & (jobs.c.status == "queued")
        count = project.select(jobs, func.count()).where(waiting, in_queue(upkeep=kind in UPKEEP))
        if connection.execute(count).scalar_one() >= most:
            cause = f"This project's queue of jobs is full, at {most:,}."
            remedy = "Try again after Retry-After, or raise SCOREFOLD_MAX_QUEUED_JOBS."
            raise UnavailableError(Code.OVERLOADED, cause, remedy)
        owned = project.insert(jobs, key=project.key, key_digest=project.key_digest)
        record = queue(connection, owned, uuid4().hex, kind, request, project.now(connection))
        project.record(connection, "create_job", record.id)
        return answer(record)

    def get(self, job_id: str) -> JobRecord:
        with self._project.reading() as connection:
            return JobRecord(*self._row(connection, job_id))

    def result(self, job_id: str) -> tuple[JobRecord, str | None]:
        with self._project.reading() as connection:
            # One query, so that the two agree.
            *record, result = self._row(connection, job_id, job_documents.c.result)
            return JobRecord(*record), result

    def page(
        self, status: str | None, before: int | None, limit: int
    ) -> tuple[list[JobRecord], int | None]:
        """A page of jobs, newest first, and the `before` of any next page."""
        with self._project.reading() as connection:
            query = self._unexpired(connection, jobs.c.sequence, *_RECORD_COLUMNS)
            if status is not None:
                query = query.where(jobs.c.status == status)
            rows, last = newest_first(connection, query, jobs, before, limit)
        return [JobRecord(*row[1:]) for row in rows], last

    def counts(self) -> dict[str, int]:
        with self._project.reading() as connection:
            query = self._unexpired(connection, jobs.c.status, func.count()).group_by(jobs.c.status)
            found = {row[0]: row[1] for row in connection.execute(query)}
        return dict.fromkeys(STATUSES, 0) | found

    def cancel(self, job_id: str) -> JobRecord:
        """Cancels a job, unless it has finished."""
        with self._project.writing() as connection:
            record = JobRecord(*self._row(connection, job_id))
            if record.finished_at:
                return record
            self._project.record(connection, "cancel_job", job_id)
            now = self._project.now(connection)
            return finish(connection, now, self._settings, job_id, "cancelled")


def queue(
    connection: Connection, owned: Insert, job_id: str, kind: str, request: str, now: datetime
) -> JobRecord:
    """Adds a job to the queue. `owned` inserts into `jobs`, and says whose it is."""
    record = JobRecord(job_id, kind, "queued", 0.0, 0, None, now, None, None, None)
    connection.execute(owned.values(**vars(record), claimable_at=now))
    connection.execute(insert(job_documents).values(id=job_id, request=request))
    return record


def finish(
    connection: Connection,
    now: datetime,
    settings: Settings,
    job_id: str,
    status: str,
    *,
    result: str | None = None,
    error: str | None = None,
) -> JobRecord:
    """Ends any lease, and drops the request: its rows are not needed again."""
    ended: dict[str, Any] = {
        "status": status,
        "error": error,
        "finished_at": now,
        "expires_at": now + timedelta(seconds=settings.job_lifetime_seconds),
        "holder": None,
        "claimable_at": None,
    }
    if result is not None:
        ended["progress"] = 1.0
    documents = update(job_documents).where(job_documents.c.id == job_id)
    connection.execute(documents.values(request=None, result=result))
    job = update(jobs).where(jobs.c.id == job_id).values(ended)
    project, *row = connection.execute(job.returning(jobs.c.project, *_RECORD_COLUMNS)).one()
    record = JobRecord(*row)
    if record.kind != REFRESH:
        url = link(settings, "ui", "jobs", job_id)
        event = JobEvent(id=job_id, kind=record.kind, status=status, url=url)
        queue_event(connection, project, now, "job.finished", event)
    return record
