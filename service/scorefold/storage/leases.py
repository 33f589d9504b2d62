"""Jobs as their runners see them. Only a job's present holder can change it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, delete, select, update

from scorefold.callers import Caller
from scorefold.settings import Settings
from scorefold.storage.columns import AnyRow
from scorefold.storage.database import Database, Write
from scorefold.storage.jobs import finish, in_queue
from scorefold.storage.schema import job_documents, jobs

_EXPIRED_AT_ONCE = 100


@dataclass(frozen=True)
class Lease:
    """A runner's hold on a job. A `spent` job has no attempt left, and is held to be failed."""

    job_id: str
    kind: str
    holder: str
    attempt: int
    spent: bool
    caller: Caller


def _held(lease: Lease) -> ColumnElement[bool]:
    return (jobs.c.id == lease.job_id) & (jobs.c.holder == lease.holder)


class Leases:
    """The job queues of all projects, as runners use them."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings

    def _finish(self, connection: Connection, lease: Lease, status: str, **outcome: str) -> None:
        now = self._database.now(connection)
        finish(connection, now, self._settings, lease.job_id, status, **outcome)

    def _after(self, connection: Connection, seconds: float) -> datetime:
        return self._database.now(connection) + timedelta(seconds=seconds)

    def _oldest_due(self, connection: Connection, upkeep: bool) -> AnyRow | None:
        due = jobs.c.claimable_at <= self._database.now(connection)
        query = select(jobs.c.id, jobs.c.kind, jobs.c.attempts, jobs.c.key, jobs.c.project)
        query = query.where(due, in_queue(upkeep=upkeep))
        # `+ 0` keeps the planner on the index of unfinished jobs.
        return connection.execute(query.order_by(jobs.c.sequence + 0).limit(1)).first()

    def claim(self, *, upkeep: bool = False) -> Lease | None:
        """Leases the oldest job in that queue that is waiting, or whose lease has run out."""
        # An idle runner asks often, and should not take the write lock to do so.
        with self._database.reading() as connection:
            if self._oldest_due(connection, upkeep) is None:
                return None
        with self._database.writing() as connection:
            if (job := self._oldest_due(connection, upkeep)) is None:
                return None
            spent = job.attempts >= self._settings.max_job_attempts
            attempt, caller = job.attempts + (not spent), Caller(job.key, job.project)
            lease = Lease(job.id, job.kind, uuid4().hex, attempt, spent, caller)
            claimed = {
                "status": "running",
                "holder": lease.holder,
                "claimable_at": self._after(connection, self._settings.job_lease_seconds),
            }
            if not spent:
                started_at = self._database.now(connection)
                claimed |= {"attempts": lease.attempt, "progress": 0, "started_at": started_at}
            connection.execute(update(jobs).where(jobs.c.id == job.id).values(claimed))
            return lease

    def request(self, lease: Lease) -> str | None:
        """The job's request, or None once the job is no longer this lease's."""
        query = select(job_documents.c.request).join(jobs).where(_held(lease))
        with self._database.reading() as connection:
            request: str | None = connection.scalar(query)
            return request

    def renew(self, lease: Lease, progress: float) -> bool:
        """Extends the lease. False if the job has ended or gone to another holder."""
        with self._database.writing() as connection:
            until = self._after(connection, self._settings.job_lease_seconds)
            renewal = update(jobs).where(_held(lease)).values(claimable_at=until, progress=progress)
            return bool(connection.execute(renewal).rowcount)

    def requeue(self, lease: Lease, *, counted: bool, pause: float = 0) -> None:
        with self._database.writing() as connection:
            queued = {
                "status": "queued",
                "holder": None,
                "progress": 0,
                "attempts": lease.attempt - (not counted),
                "claimable_at": self._after(connection, pause),
            }
            connection.execute(update(jobs).where(_held(lease)).values(queued))

    def succeed(self, lease: Lease, write: Write) -> str | None:
        """Finishes the job, in one commit with `write`, which stores and returns its result."""
        with self._database.writing() as connection:
            if not connection.scalar(select(jobs.c.id).where(_held(lease))):
                return None
            result = write(connection)
            self._finish(connection, lease, "succeeded", result=result)
            return result

    def fail(self, lease: Lease, error: str) -> None:
        with self._database.writing() as connection:
            if connection.scalar(select(jobs.c.id).where(_held(lease))):
                self._finish(connection, lease, "failed", error=error)

    def delete_expired(self) -> None:
        """Deletes expired jobs, a few to a transaction so that other writers get a turn."""
        while True:
            with self._database.reading() as connection:
                query = select(jobs.c.id).where(jobs.c.expires_at <= self._database.now(connection))
                expired = connection.scalars(query.limit(_EXPIRED_AT_ONCE)).all()
            if not expired:
                return
            with self._database.writing() as connection:
                connection.execute(delete(jobs).where(jobs.c.id.in_(expired)))
