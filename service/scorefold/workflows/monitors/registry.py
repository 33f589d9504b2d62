"""Finding, listing and deleting monitors, and what a scrape shows of them."""

from datetime import datetime, timedelta
from typing import Any

import orjson

from scorefold.compute.inference.requirements import INCONCLUSIVE, PASSED
from scorefold.context import Context
from scorefold.storage.monitors.records import MonitorRecord
from scorefold.workflows.monitors.definition import parse
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.monitors import Monitor, MonitorPage, MonitorQuery

# A refresh that works is late by seconds.
STALE_AFTER = timedelta(minutes=15)


def describe(record: MonitorRecord) -> Monitor:
    stored = parse(record.definition).stored
    return Monitor(
        **dict(stored.request),
        name=record.name,
        created_at=record.created_at,
        last_append_at=record.last_append_at,
        status=record.state and orjson.loads(record.state)["status"],
        warnings=stored.warnings,
    )


def _as_of(record: MonitorRecord, now: datetime) -> Monitor:
    monitor = describe(record)
    if monitor.alerts and now - record.stale_at > STALE_AFTER:
        message = (
            f"`status` has waited for a refresh since {record.stale_at:%Y-%m-%d %H:%M} UTC. Read "
            "the alerts for the present one, and check that some server runs jobs, and its log."
        )
        monitor.warnings = [Notice(code=Code.STALE_STATUS, message=message), *monitor.warnings]
        if monitor.status == PASSED:
            monitor.status = INCONCLUSIVE
    return monitor


def get_monitor(name: str, context: Context) -> Monitor:
    return _as_of(*context.monitors.get(name))


def list_monitors(query: MonitorQuery, context: Context) -> MonitorPage:
    records, last = context.monitors.page(query.before, query.size)
    now = context.monitors.now()
    items = [_as_of(record, now) for record in records]
    return MonitorPage(items=items, next_cursor=str(last) if last else None)


def delete_monitor(name: str, context: Context) -> None:
    context.monitors.delete(name)


def stored_states(context: Context) -> dict[str, dict[str, Any]]:
    """What each monitor's last refresh stored, by name. Nothing is worked out here."""
    rows, now = context.monitors.states()
    return {
        row.name: orjson.loads(row.state or "{}")
        | {
            "last_append_timestamp_seconds": row.last_append_at and row.last_append_at.timestamp(),
            "stale_seconds": max((now - row.stale_at).total_seconds(), 0),
        }
        for row in rows
    }
