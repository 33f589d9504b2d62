"""Events, queued for each webhook that wants them in the transaction of their cause."""

from datetime import datetime
from uuid import uuid4

from sqlalchemy import Connection, insert, select

from scorefold.storage.schema import deliveries, webhooks
from scorefold_schemas.events import EventData, EventType


def queue_event(
    connection: Connection, project: str, now: datetime, kind: EventType, data: EventData
) -> None:
    query = select(webhooks.c.id, webhooks.c.events).filter_by(project=project, disabled_at=None)
    if wanting := [row.id for row in connection.execute(query) if kind in row.events]:
        event = {"event": uuid4().hex, "type": kind, "data": data.model_dump_json()}
        waiting = insert(deliveries).values(**event, created_at=now, due_at=now, attempts=0)
        connection.execute(waiting, [{"webhook": each} for each in wanting])
