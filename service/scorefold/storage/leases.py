"""Jobs as their runners see them. Only a job's present holder can change it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from scorefold.callers import Caller
from scorefold.problems import problem
from scorefold.settings import Settings
from scorefold.storage.database import Database, Write
from scorefold.storage.jobs import finish, in_queue
from scorefold.storage.schema import api_keys, job_documents, jobs, monitors
from scorefold_schemas.codes import Code

_EXPIRED_AT_ONCE = 100
# A refresh is no project's job, but has the id of a project's monitor.
_WITH_OWNERS = jobs.outerjoin(monitors, monitors.c.id == jobs.c.id)
_OWNER = func.coalesce(monitors.c.project, jobs.c.project)
# An erasure that was acknowledged is a promise, and is kept.
_OF_REVOKED_KEYS = select(jobs.c.id).where(
    jobs.c.claimable_at.is_not(None),
    in_queue(upkeep=False),
    jobs.c.key_digest.in_(select(api_keys.c.digest).where(api_keys.c.revoked_at.is_not(None))),
)
_REVOKED = problem(
    403, Code.INVALID_KEY, "The key that sent this job has been revoked. Send it with another."
).model_dump_json()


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
        # When each project last got a job started here, in each queue.
        self._served: dict[tuple[str, bool], int] = {}
        self._claims = count(1)

    def _finish(self, connection: Connection, lease: Lease, status: str, **outcome: str) -> None:
        now = self._database.now(connection)
        finish(connection, now, self._settings, lease.job_id, status, **outcome)

    def _after(self, connection: Connection, seconds: float) -> datetime:
        return self._database.now(connection) + timedelta(seconds=seconds)

    def _fail_revoked(self, connection: Connection) -> None:
        """Call it in a transaction before its lease counts, so that no revocation comes between."""
        for job_id in connection.scalars(_OF_REVOKED_KEYS).all():
            now = self._database.now(connection)
            finish(connection, now, self._settings, job_id, "failed", error=_REVOKED)

    def _next_due(self, connection: Connection, upkeep: bool) -> tuple[str, int] | None:
        """The project that runs fewest jobs and has waited longest, and its oldest due job."""
        due = jobs.c.claimable_at <= self._database.now(connection)
        # `+ 0` keeps the planner on the index of unfinished jobs.
        oldest = func.min(jobs.c.sequence + 0).filter(due)
        running = func.count().filter(~due, jobs.c.status == "running")
        query = select(_OWNER, oldest, running).select_from(_WITH_OWNERS).group_by(_OWNER)
        query = query.where(jobs.c.claimable_at.is_not(None), in_queue(upkeep=upkeep))
        waiting = [
            (n, self._served.get((project, upkeep), 0), sequence, project)
            for project, sequence, n in connection.execute(query)
            if sequence is not None
        ]
        if not waiting:
            return None
        *_, sequence, project = min(waiting)
        return project, sequence

    def claim(self, *, upkeep: bool = False) -> Lease | None:
        """Leases a job in that queue that waits, or whose lease has run out, project by project."""
        # An idle runner asks often, and should not take the write lock to do so.
        with self._database.reading() as connection:
            if self._next_due(connection, upkeep) is None:
                return None
        with self._database.writing() as connection:
            self._fail_revoked(connection)
            if (due := self._next_due(connection, upkeep)) is None:
                return None
            self._served[due[0], upkeep] = next(self._claims)
            job = connection.execute(select(jobs).filter_by(sequence=due[1])).one()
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
            self._fail_revoked(connection)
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
            self._fail_revoked(connection)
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
