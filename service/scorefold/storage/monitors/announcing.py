"""Telling webhooks how a monitor's alerts differ from when they were last told."""

from collections.abc import Callable

import orjson
from sqlalchemy import Connection, delete, insert, select

from scorefold.storage.monitors.records import MonitorRecord
from scorefold.storage.project import Project
from scorefold.storage.schema import monitor_announcements as announcements
from scorefold_schemas.events import AlertEvent

# By a hash of the rule and the slice's value.
OpenAlerts = dict[str, AlertEvent]


def announce_alerts(
    connection: Connection,
    project: Project,
    monitor: MonitorRecord,
    judged_at: int,
    standing: Callable[[OpenAlerts], OpenAlerts],
) -> None:
    """`standing` is given the alerts that were open, and says how they and any new ones stand."""
    as_of = [monitor.changes, judged_at]
    stored = connection.scalar(select(announcements.c.document).filter_by(monitor=monitor.id))
    before = orjson.loads(stored) if stored else {"as_of": [], "open": {}}
    # An erasure's job may have overtaken a refresh.
    if as_of < before["as_of"]:
        return
    told = {key: AlertEvent(**each) for key, each in before["open"].items()}
    still_open = {}
    for key, alert in standing(told).items():
        if alert.ended is not None:
            project.announce(connection, "alert.closed", alert)
            continue
        if key not in told:
            project.announce(connection, "alert.opened", alert)
        # Without the value, which an erasure would have to find here.
        still_open[key] = alert.model_dump(mode="json") | {"value": None}
    document = orjson.dumps({"as_of": as_of, "open": still_open}).decode()
    connection.execute(delete(announcements).filter_by(monitor=monitor.id))
    connection.execute(insert(announcements).values(monitor=monitor.id, document=document))
