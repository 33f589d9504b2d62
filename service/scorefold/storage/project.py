"""One project's part of the database. The stores build every query here, and so see no other's."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from scorefold.callers import Caller
from scorefold.storage.columns import AnySelect
from scorefold.storage.database import Database
from scorefold.storage.events import queue_event
from scorefold.storage.paging import newest_first
from scorefold.storage.schema import audit
from scorefold_schemas.audit import AuditEntry
from scorefold_schemas.events import EventData, EventType


class Project:
    def __init__(self, database: Database, caller: Caller) -> None:
        self.name, self.key, self.key_digest = caller.project, caller.key, caller.digest
        self.reading, self.writing = database.reading, database.writing
        self.snapshot, self.database = database.snapshot, database

    def now(self, connection: sa.Connection) -> datetime:
        return self.database.now(connection)

    def select(self, table: sa.Table, *columns: Any) -> AnySelect:
        return select_in(self.name, table, *columns)

    def insert(self, table: sa.Table, /, **values: Any) -> sa.Insert:
        return sa.insert(table).values(project=self.name, **values)

    def update(self, table: sa.Table) -> sa.Update:
        return sa.update(table).where(table.c.project == self.name)

    def delete(self, table: sa.Table) -> sa.Delete:
        return sa.delete(table).where(table.c.project == self.name)

    def record(
        self, connection: sa.Connection, action: str, target: str, **versions: int | None
    ) -> None:
        """Adds an audit entry. Call it in the write's transaction, to keep both or neither."""
        entry = {"at": self.now(connection), "key": self.key, "action": action, "target": target}
        connection.execute(self.insert(audit, **entry, **versions))

    def announce(self, connection: sa.Connection, kind: EventType, data: EventData) -> None:
        """Queues an event for the project's webhooks. Call it in its cause's transaction."""
        queue_event(connection, self.name, self.now(connection), kind, data)

    def records(self, before: int | None, limit: int) -> tuple[list[AuditEntry], int | None]:
        """A page of audit entries, newest first, and the `before` of any next page."""
        with self.reading() as connection:
            rows, last = newest_first(connection, self.select(audit), audit, before, limit)
        return [AuditEntry(**row._asdict()) for row in rows], last


def select_in(project: str, table: sa.Table, *columns: Any) -> AnySelect:
    return sa.select(*columns or [table]).select_from(table).where(table.c.project == project)
