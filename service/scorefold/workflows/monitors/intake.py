"""Taking batches into a monitor under the write lock, so that replicas' are checked together."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from scorefold.context import Context
from scorefold.storage.monitors.records import BatchRecord, MonitorRecord, OvertakenError
from scorefold.tables.monitors.batches import Batch
from scorefold.tables.monitors.inventory import Inventory
from scorefold.tables.monitors.rows import DAY, ERASURE, FORMAT, PREDICTIONS, TRUTH, micros
from scorefold.workflows.monitors.capacity import check_backlog, check_room, check_slices
from scorefold.workflows.monitors.definition import parse
from scorefold.workflows.monitors.standings import without_slice_values

if TYPE_CHECKING:
    from sqlalchemy import Connection


@dataclass(frozen=True)
class Append:
    """A write of one batch, which was read when its monitor was as `seen`, and held `known`."""

    seen: MonitorRecord
    known: Inventory
    kind: str
    batch: Batch
    content: bytes
    answer: str
    context: Context

    def __call__(self, connection: Connection) -> str:
        intake = Intake(connection, self.seen.name, self.context)
        intake.accept(self)
        intake.store()
        return self.answer


class Intake:
    """Checks each batch as if those before it were stored. Only `store` writes."""

    def __init__(self, connection: Connection, name: str, context: Context) -> None:
        self._connection, self._context = connection, context
        self._monitor = context.monitors.named(connection, name)
        self._known = Inventory.parse(self._monitor.inventory)
        self._now = context.project.now(connection)
        self._records: list[BatchRecord] = []

    def accept(self, append: Append) -> None:
        """Adds an append, provided that it would be read now as it was."""
        seen, monitor = append.seen, self._monitor
        if (seen.id, seen.revision) != (monitor.id, monitor.revision):
            raise OvertakenError
        if append.known.traits != self._known.traits:
            raise OvertakenError
        self.add(append.kind, append.batch, append.content)

    def add(self, kind: str, batch: Batch, content: bytes) -> None:
        """A batch that is refused leaves no trace."""
        monitor, known, context = self._monitor, self._known, self._context
        definition, now, n = parse(monitor.definition), micros(self._now), len(batch.rows)
        number = monitor.changes + 1
        inventory = known.adding(batch.inventory, number)
        changed: dict[str, Any] = {
            "changes": number,
            "pending_batches": monitor.pending_batches + 1,
            "pending_rows": monitor.pending_rows + n,
        }
        if kind == ERASURE and monitor.state is not None:
            changed["state"] = without_slice_values(monitor.state)
        if kind == PREDICTIONS:
            if (oldest := batch.rows["time"].to_numpy().min()) < monitor.expired_before:
                raise OvertakenError
            if oldest < definition.expires_before(now) and known.backfilled_on != now // DAY:
                inventory = replace(inventory, backfilled_on=now // DAY)
                # An expiry that is under way has not seen these rows, and has to start again.
                changed["revision"] = monitor.revision + 1
            if not known.covers(batch.inventory):
                check_slices(self._connection, monitor, inventory, batch.inventory, context)
            check_room(known, inventory, batch.inventory, definition, context)
            changed["last_append_at"] = self._now
        if kind != ERASURE:
            check_backlog(monitor, inventory, n, definition, context, is_truth=kind == TRUTH)
        open_from = definition.open_from(now)
        self._records.append(BatchRecord(number, kind, n, self._now, open_from, FORMAT, content))
        self._monitor, self._known = replace(monitor, **changed), inventory

    def store(self) -> None:
        if self._records:
            after = replace(self._monitor, inventory=self._known.dump())
            self._context.monitors.append(self._connection, after, self._records)
