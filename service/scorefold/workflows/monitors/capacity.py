"""Limits on what a monitor takes in. Within them, every read and compaction fits a worker."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scorefold.context import Context
from scorefold.errors import InvalidInputError, UnavailableError
from scorefold.storage.monitors.records import MonitorRecord
from scorefold.storage.monitors.snapshot import slices_by_day
from scorefold.tables.monitors.inventory import DAYS_A_WEEK, Inventory
from scorefold.tables.monitors.rows import DAY, MODEL_VERSION, moment_at
from scorefold.workflows.monitors.definition import Definition
from scorefold_schemas.codes import Code

if TYPE_CHECKING:
    from sqlalchemy import Connection

# Reading a batch at all takes as long as joining this many rows.
_ROWS_A_BATCH = 64
_RAISE = "raise SCOREFOLD_MAX_MONITOR_BYTES."


def check_slices(
    connection: Connection,
    monitor: MonitorRecord,
    whole: Inventory,
    batch: Inventory,
    context: Context,
) -> None:
    """Limits the slices, and versions apart, so that other values keep no new model out."""
    days = min(batch.days) - DAYS_A_WEEK + 1, max(batch.days) + DAYS_A_WEEK - 1
    nearby = whole.within(*days, slices_by_day(connection, monitor.id, *days))
    for versions in sorted({name == MODEL_VERSION for name in batch.slices}):
        field, counted = (MODEL_VERSION, "model versions") if versions else ("slices", "slices")
        what = f"{counted} in a week, with those that the monitor has,"
        n = nearby.most_slices(versions=versions)
        context.limits.check("max_monitor_slices", n, what, (field,))


def check_room(
    known: Inventory, whole: Inventory, batch: Inventory, definition: Definition, context: Context
) -> None:
    """Refuses a batch that would overfill the monitor. `whole` is `known` with the `batch`."""
    if batch.features:
        what = "features, with those that the monitor has,"
        context.limits.check("max_monitor_features", len(whole.features), what, ("records",))
    width = whole.row_bytes(len(definition.classes))
    # A new column widens every day.
    widens = width > known.row_bytes(len(definition.classes))
    day = max(whole.days if widens else batch.days, key=whole.days.__getitem__)
    most = definition.most_bytes_a_day(context.settings.max_monitor_bytes)
    if whole.days[day] * width > most:
        cause = (
            f"The monitor would hold {whole.days[day]:,} rows of {width:,} bytes on "
            f"{moment_at(day * DAY).date()}, past the limit of {most:,} bytes a day."
        )
        raise InvalidInputError(
            Code.LIMIT_EXCEEDED, cause, f"Send a sample or fewer columns, or {_RAISE}"
        )


def backlog_bytes(monitor: MonitorRecord, width: int) -> int:
    return (monitor.pending_rows + _ROWS_A_BATCH * monitor.pending_batches) * width


def check_backlog(
    monitor: MonitorRecord,
    whole: Inventory,
    rows: int,
    definition: Definition,
    context: Context,
    *,
    is_truth: bool,
) -> None:
    width = whole.pending_row_bytes(len(definition.classes))
    most = context.settings.max_monitor_bytes
    context.limits.check("max_monitor_bytes", rows * width, "bytes of rows in one batch")
    if is_truth and monitor.waiting_rows * width > most:
        cause = f"{monitor.waiting_rows:,} truths already wait for a prediction with their id."
        remedy = f"Send those predictions, erase those ids, or {_RAISE}"
        raise InvalidInputError(Code.LIMIT_EXCEEDED, cause, remedy)
    if backlog_bytes(monitor, width) + rows * width > most:
        cause = f"{monitor.pending_rows:,} rows of this monitor wait to be compacted."
        remedy = "Try again after Retry-After. If it lasts, check that some server runs jobs."
        raise UnavailableError(Code.OVERLOADED, cause, remedy)
