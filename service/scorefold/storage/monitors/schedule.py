"""Queueing a refresh for each monitor whose stored state is stale, across projects."""

from datetime import datetime, timedelta

import orjson
from sqlalchemy import Connection, delete, exists, insert, select, update

from scorefold.storage.columns import AnyRow
from scorefold.storage.database import Database
from scorefold.storage.jobs import REFRESH, queue
from scorefold.storage.monitors.records import MonitorRecord
from scorefold.storage.schema import jobs, monitors

# Until a refresh succeeds and says otherwise, so that one that fails does not spin.
_RETRY = timedelta(seconds=60)


def _due(database: Database, connection: Connection) -> list[AnyRow]:
    now = database.now(connection)
    # A refresh has its monitor's id, so there is never more than one.
    under_way = exists().where(jobs.c.id == monitors.c.id, jobs.c.claimable_at.is_not(None))
    query = select(monitors.c.id, monitors.c.project, monitors.c.name)
    query = query.order_by(monitors.c.rests_until)
    stale = monitors.c.name.is_not(None), monitors.c.stale_at <= now, monitors.c.rests_until <= now
    return list(connection.execute(query.where(*stale, ~under_way)))


def queue_refreshes(database: Database) -> None:
    # An idle runner asks often, and should not take the write lock to do so.
    with database.reading() as connection:
        if not _due(database, connection):
            return
    with database.writing() as connection:
        now = database.now(connection)
        for monitor_id, project, name in _due(database, connection):
            connection.execute(delete(jobs).filter_by(id=monitor_id))
            # It is no caller's, and so in a project that no key can have.
            request = orjson.dumps({"project": project, "name": name}).decode()
            queue(connection, insert(jobs).values(project=""), monitor_id, REFRESH, request, now)
            retry = update(monitors).filter_by(id=monitor_id).values(rests_until=now + _RETRY)
            connection.execute(retry)


def resume_soon(connection: Connection, seen: MonitorRecord, now: datetime) -> None:
    """A refresh has used up its turn. The next is queued behind those of the other monitors."""
    connection.execute(update(monitors).filter_by(id=seen.id).values(rests_until=now))


def keep_state(
    connection: Connection,
    seen: MonitorRecord,
    state: str,
    period: tuple[datetime, datetime],
    rests_until: datetime,
) -> bool:
    """Stores the `state` of the monitor as `seen`, which holds for `period` if nothing comes.

    False if the monitor has been redefined or deleted since.
    """
    query = select(monitors.c.changes).filter_by(id=seen.id, name=seen.name, revision=seen.revision)
    if (changes := connection.scalar(query)) is not None:
        stale_at = period[1] if changes == seen.changes else period[0]
        changed = {"state": state, "stale_at": stale_at, "rests_until": rests_until}
        connection.execute(update(monitors).filter_by(id=seen.id).values(changed))
    return changes is not None
