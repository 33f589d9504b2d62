"""Reading a monitor as it stood at one moment, whatever is appended or compacted meanwhile."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, Table, select

from scorefold.storage.columns import AnySelect
from scorefold.storage.monitors.records import Answer, BatchRecord, MonitorRecord
from scorefold.storage.schema import monitor_batches as batches
from scorefold.storage.schema import monitor_days as days
from scorefold.storage.schema import monitor_parts as parts
from scorefold.storage.schema import monitor_references as references
from scorefold.storage.schema import monitor_windows as windows


def slices_by_day(connection: Connection, monitor_id: str, first: int, last: int) -> dict[int, str]:
    """The documents that name the slices' values of the days from `first` to `last`."""
    query = select(days.c.day, days.c.slices).filter_by(monitor=monitor_id).order_by(days.c.day)
    query = query.where(days.c.day.between(first, last), days.c.slices.is_not(None))
    return {row.day: row.slices for row in connection.execute(query)}


class Snapshot:
    def __init__(self, connection: Connection, monitor: MonitorRecord, now: datetime) -> None:
        self._connection, self.monitor, self.now = connection, monitor, now

    def _select(self, table: Table, *names: str) -> AnySelect:
        return select(*(table.c[name] for name in names)).where(table.c.monitor == self.monitor.id)

    def batches(self) -> list[BatchRecord]:
        query = self._select(batches, *BatchRecord._fields).order_by(batches.c.number)
        return [BatchRecord(*row) for row in self._connection.execute(query)]

    def oldest_batch(self) -> datetime | None:
        query = self._select(batches, "received_at").order_by(batches.c.number).limit(1)
        received_at: datetime | None = self._connection.scalar(query)
        return received_at

    def has_batch_of(self, kind: str) -> bool:
        query = self._select(batches, "number").where(batches.c.kind == kind).limit(1)
        return self._connection.scalar(query) is not None

    def days(self) -> set[int]:
        return set(self._connection.scalars(self._select(days, "day")))

    def days_without_slices(self) -> set[int]:
        query = self._select(days, "day").where(days.c.slices.is_(None), days.c.day >= 0)
        return set(self._connection.scalars(query))

    def slices(self, first: int, last: int) -> dict[int, str]:
        return slices_by_day(self._connection, self.monitor.id, first, last)

    def marks(self, first: int, last: int) -> dict[int, bytes]:
        query = self._select(days, "day", "marks").where(days.c.day.between(first, last))
        return {row.day: row.marks for row in self._connection.execute(query)}

    def _of_day(self, day: int, column: Column[Any]) -> bytes:
        part = self._select(days, "part").where(days.c.day == day).scalar_subquery()
        query = self._select(parts, column.name).where(parts.c.id == part)
        return bytes(self._connection.execute(query).scalar_one())

    def hashes(self, day: int) -> bytes:
        return self._of_day(day, parts.c.hashes)

    def content(self, day: int) -> bytes:
        return self._of_day(day, parts.c.content)

    def reference_summary(self) -> str | None:
        summary: str | None = self._connection.scalar(self._select(references, "summary"))
        return summary

    def reference_content(self) -> bytes:
        return bytes(self._connection.execute(self._select(references, "content")).scalar_one())

    def _between(self, start: int, end: int, *names: str) -> AnySelect:
        query = self._select(windows, *names).order_by(windows.c.start)
        return query.where(windows.c.start >= start, windows.c.start < end)

    def answered(self, kind: str, start: int, end: int) -> list[int]:
        """The starts of the windows that have that kind of answer."""
        query = self._between(start, end, "start").where(windows.c.kind == kind)
        return list(self._connection.scalars(query))

    def answered_besides(self, kinds: Collection[str], end: int) -> list[int]:
        """The starts of the windows before `end` that have any other kind of answer."""
        query = self._between(0, end, "start").where(windows.c.kind.not_in(kinds))
        return list(self._connection.scalars(query.distinct()))

    def answers(self, kinds: Collection[str] | None, start: int, end: int) -> list[Answer]:
        query = self._between(start, end, *Answer._fields)
        if kinds is not None:
            query = query.where(windows.c.kind.in_(kinds))
        return [Answer(*row) for row in self._connection.execute(query)]
