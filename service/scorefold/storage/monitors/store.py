"""A project's monitors: defined, fed, listed and deleted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import lru_cache
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, bindparam, delete, func, insert, update

from scorefold.errors import UnavailableError
from scorefold.storage.columns import AnySelect
from scorefold.storage.monitors.records import (
    BatchRecord,
    MonitorRecord,
    StoredReference,
    no_monitor,
)
from scorefold.storage.monitors.snapshot import Snapshot
from scorefold.storage.monitors.sweeping import purge
from scorefold.storage.paging import newest_first
from scorefold.storage.project import Project, select_in
from scorefold.storage.schema import monitor_batches, monitor_references, monitor_windows, monitors

_COUNTS = (
    *("revision", "changes", "generation", "pending_batches", "pending_rows", "waiting_rows"),
    *("settled_from", "expired_before"),
)
_CHANGED_BY_BATCHES = (
    *("revision", "changes", "pending_batches", "pending_rows"),
    *("last_append_at", "inventory", "state"),
)
# Built once: appends are frequent, and a statement takes longer to build than to run.
_ADD_BATCH = insert(monitor_batches)
_CHANGE = update(monitors).where(monitors.c.id == bindparam("monitor"))


@lru_cache(maxsize=256)
def _by_name(project: str) -> AnySelect:
    return select_in(project, monitors).where(monitors.c.name == bindparam("name"))


class MonitorStore:
    def __init__(self, project: Project) -> None:
        self._project = project

    def find(self, connection: Connection, name: str) -> MonitorRecord | None:
        row = connection.execute(_by_name(self._project.name), {"name": name}).first()
        return None if row is None else MonitorRecord(*row)

    def named(self, connection: Connection, name: str) -> MonitorRecord:
        if (found := self.find(connection, name)) is None:
            raise no_monitor(name)
        return found

    def get(self, name: str) -> tuple[MonitorRecord, datetime]:
        """The monitor, and the time by the clock that all replicas share."""
        with self._project.reading() as connection:
            return self.named(connection, name), self._project.now(connection)

    def now(self) -> datetime:
        with self._project.reading() as connection:
            return self._project.now(connection)

    @contextmanager
    def snapshot(self, name: str) -> Iterator[Snapshot]:
        with self._project.snapshot() as connection:
            monitor = self.named(connection, name)
            yield Snapshot(connection, monitor, self._project.now(connection))

    def count(self, connection: Connection) -> int:
        query = self._project.select(monitors, func.count(monitors.c.name))
        return int(connection.execute(query).scalar_one())

    def page(self, before: int | None, limit: int) -> tuple[list[MonitorRecord], int | None]:
        """A page of monitors, newest first, and the `before` of any next page."""
        query = self._project.select(monitors).where(monitors.c.name.is_not(None))
        with self._project.reading() as connection:
            rows, last = newest_first(connection, query, monitors, before, limit)
        return [MonitorRecord(*row) for row in rows], last

    def states(self) -> tuple[list[Any], datetime]:
        """What a scrape shows of each, and the time."""
        names = ("name", "last_append_at", "stale_at", "state")
        query = self._project.select(monitors, *(monitors.c[name] for name in names))
        with self._project.reading() as connection:
            rows = connection.execute(query.where(monitors.c.name.is_not(None))).all()
            return list(rows), self._project.now(connection)

    def create(self, connection: Connection, name: str, definition: str) -> MonitorRecord:
        now = self._project.now(connection)
        times = dict.fromkeys(("created_at", "stale_at", "rests_until"), now)
        texts = {"id": uuid4().hex, "name": name, "definition": definition, "inventory": "{}"}
        fresh = self._project.insert(monitors, **texts, **times, **dict.fromkeys(_COUNTS, 0))
        connection.execute(fresh)
        self._project.record(connection, "create_monitor", name)
        return self.named(connection, name)

    def redefine(self, connection: Connection, old: MonitorRecord, definition: str) -> None:
        now = self._project.now(connection)
        changed = {"revision": old.revision + 1, "definition": definition, "rests_until": now}
        self._change(connection, old, now, **changed, changes=old.changes + 1, state=None)
        self._project.record(connection, "change_monitor", old.name)

    def set_reference(
        self, connection: Connection, monitor: MonitorRecord, reference: StoredReference | None
    ) -> None:
        connection.execute(delete(monitor_references).filter_by(monitor=monitor.id))
        if reference is not None:
            copied = {"monitor": monitor.id, **reference._asdict()}
            connection.execute(insert(monitor_references), copied)

    def forget_answers(self, connection: Connection, monitor: MonitorRecord) -> None:
        connection.execute(delete(monitor_windows).filter_by(monitor=monitor.id))

    def _change(
        self, connection: Connection, monitor: MonitorRecord, now: datetime, **changed: Any
    ) -> None:
        """Updates a monitor that this transaction read. Its state is stale from `now` on."""
        changed["stale_at"] = min(monitor.stale_at, now)
        connection.execute(_CHANGE, {"monitor": monitor.id, **changed})

    def append(
        self, connection: Connection, monitor: MonitorRecord, batches: Sequence[BatchRecord]
    ) -> None:
        """Stores batches, and the `monitor` as they leave it."""
        connection.execute(_ADD_BATCH, [{"monitor": monitor.id, **b._asdict()} for b in batches])
        changed = {name: getattr(monitor, name) for name in _CHANGED_BY_BATCHES}
        self._change(connection, monitor, batches[0].received_at, **changed)

    def delete(self, name: str) -> None:
        with self._project.writing() as connection:
            monitor = self.named(connection, name)
            connection.execute(update(monitors).filter_by(id=monitor.id).values(name=None))
            self._project.record(connection, "delete_monitor", name)
        # What cannot be done now is left to the sweep.
        with suppress(UnavailableError):
            purge(self._project.database, monitor.id)
