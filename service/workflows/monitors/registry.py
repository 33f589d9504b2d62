"""Finding, listing and deleting monitors, and what a scrape shows of them."""

from typing import Any

import orjson

from api_schemas.monitors import Monitor, MonitorPage, MonitorQuery
from service.context import Context
from service.storage.monitors.records import MonitorRecord
from service.workflows.monitors.definition import parse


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


def get_monitor(name: str, context: Context) -> Monitor:
    return describe(context.monitors.get(name)[0])


def list_monitors(query: MonitorQuery, context: Context) -> MonitorPage:
    records, last = context.monitors.page(query.before, query.size)
    return MonitorPage(items=list(map(describe, records)), next_cursor=str(last) if last else None)


def delete_monitor(name: str, context: Context) -> None:
    context.monitors.delete(name)


def stored_states(context: Context) -> dict[str, dict[str, Any]]:
    """By name, what each one's last refresh stored. Nothing is worked out here."""
    rows, now = context.monitors.states()
    return {
        row.name: orjson.loads(row.state or "{}")
        | {
            "last_append_timestamp_seconds": row.last_append_at and row.last_append_at.timestamp(),
            "stale_seconds": max((now - row.stale_at).total_seconds(), 0),
        }
        for row in rows
    }
