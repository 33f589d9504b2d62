"""Storing what was worked out from a snapshot, unless the monitor has moved on meanwhile."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, delete, insert, select, tuple_, update

from scorefold.storage.database import Database
from scorefold.storage.monitors.records import Answer, MonitorRecord, OvertakenError
from scorefold.storage.schema import monitor_batches as batches
from scorefold.storage.schema import monitor_days as days
from scorefold.storage.schema import monitor_parts as parts
from scorefold.storage.schema import monitor_windows as windows
from scorefold.storage.schema import monitors

# Databases limit the values that a statement may bind.
_KEYS_AT_ONCE = 400


@contextmanager
def _unchanged(
    database: Database, seen: MonitorRecord, count: str
) -> Iterator[tuple[Connection, MonitorRecord]]:
    """A transaction, and the monitor as it is now, if the named count is still the one `seen`."""
    with database.writing() as connection:
        row = connection.execute(select(monitors).filter_by(id=seen.id)).first()
        if row is None or row.name is None or getattr(row, count) != getattr(seen, count):
            raise OvertakenError
        yield connection, MonitorRecord(*row)


def _add(connection: Connection, monitor: MonitorRecord, answers: Sequence[Answer]) -> None:
    if answers:
        connection.execute(
            insert(windows), [{"monitor": monitor.id, **a._asdict()} for a in answers]
        )


def keep_answers(
    database: Database, seen: MonitorRecord, answers: Sequence[Answer], derived: str
) -> None:
    """Stores windows' answers. Of an expired window, only the `derived` kind is replaced."""
    with _unchanged(database, seen, "revision") as (connection, monitor):
        answers = [a for a in answers if a.start >= monitor.expired_before or a.kind == derived]
        for at in range(0, len(answers), _KEYS_AT_ONCE):
            keys = [(each.start, each.kind) for each in answers[at : at + _KEYS_AT_ONCE]]
            starts = windows.c.start.between(min(keys)[0], max(keys)[0])
            replaced = tuple_(windows.c.start, windows.c.kind).in_(keys)
            connection.execute(
                delete(windows).filter_by(monitor=monitor.id).where(starts, replaced)
            )
        _add(connection, monitor, answers)


def expire(database: Database, seen: MonitorRecord, answers: Sequence[Answer], end: int) -> None:
    """Expires the windows before `end`, of which `answers` become all there is."""
    with _unchanged(database, seen, "revision") as (connection, monitor):
        start = monitor.expired_before
        if end <= start:
            return
        between = windows.c.start >= start, windows.c.start < end
        connection.execute(delete(windows).filter_by(monitor=monitor.id).where(*between))
        _add(connection, monitor, [each for each in answers if each.start >= start])
        connection.execute(update(monitors).filter_by(id=monitor.id).values(expired_before=end))


def keep_only(database: Database, seen: MonitorRecord, kinds: Collection[str], last: int) -> None:
    """Drops the other kinds of answer from the windows that start up to `last`."""
    with _unchanged(database, seen, "revision") as (connection, monitor):
        others = windows.c.start <= last, windows.c.kind.not_in(kinds)
        connection.execute(delete(windows).filter_by(monitor=monitor.id).where(*others))


class Compaction:
    """A rewrite of days: staged one at a time, so that appends get a turn, then swapped in."""

    def __init__(self, database: Database, seen: MonitorRecord) -> None:
        self._database, self._seen = database, seen
        self._staged: list[dict[str, Any]] = []
        self._forgotten: list[tuple[int, int]] = []

    def forget_answers(self, start: int, end: int) -> None:
        """Has the swap drop the answers of the unexpired windows that start in that period."""
        self._forgotten.append((start, end))

    def stage(self, day: int, marks: bytes, hashes: bytes, content: bytes) -> None:
        part = {"monitor": self._seen.id, "id": uuid4().hex, "hashes": hashes, "content": content}
        with _unchanged(self._database, self._seen, "generation") as (connection, monitor):
            connection.execute(insert(parts), part | {"generation": monitor.generation + 1})
        self._staged.append({"monitor": monitor.id, "day": day, "part": part["id"], "marks": marks})

    def swap(
        self,
        replaced: Collection[int],
        slices: Mapping[int, str],
        restock: Callable[[str], str],
        **changed: int,
    ) -> None:
        """The staged days take the place of those `replaced`, and of every batch that was seen."""
        seen = self._seen
        with _unchanged(self._database, seen, "generation") as (connection, monitor):
            old_days = delete(days).filter_by(monitor=seen.id)
            connection.execute(old_days.where(days.c.day.in_(replaced)))
            if self._staged:
                connection.execute(insert(days), self._staged)
            for day, document in slices.items():
                named = update(days).filter_by(monitor=seen.id, day=day)
                connection.execute(named.values(slices=document))
            for start, end in self._forgotten:
                period = windows.c.start.between(max(start, monitor.expired_before), end - 1)
                connection.execute(delete(windows).filter_by(monitor=seen.id).where(period))
            folded = delete(batches).filter_by(monitor=seen.id)
            connection.execute(folded.where(batches.c.number <= seen.changes))
            counts = {
                "generation": monitor.generation + 1,
                # So that a read that began earlier does not store those answers again.
                "revision": monitor.revision + bool(self._forgotten),
                "pending_batches": monitor.pending_batches - seen.pending_batches,
                "pending_rows": monitor.pending_rows - seen.pending_rows,
                "inventory": restock(monitor.inventory),
            }
            connection.execute(update(monitors).filter_by(id=seen.id).values(counts | changed))
