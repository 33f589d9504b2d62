"""A project's webhooks: added, listed and deleted."""

from uuid import uuid4

from sqlalchemy import Connection, func, select

from scorefold.errors import NotFoundError
from scorefold.storage.columns import AnyRow
from scorefold.storage.paging import newest_first
from scorefold.storage.project import Project
from scorefold.storage.schema import deliveries, webhooks
from scorefold.wording import show
from scorefold_schemas.codes import Code
from scorefold_schemas.webhooks import Failure

_FAILURE = (
    deliveries.c.event.label("event_id"),
    deliveries.c.due_at.label("retry_at"),
    *deliveries.c["sequence", "type", "created_at", "attempts", "attempted_at", "status", "error"],
)


class WebhookStore:
    def __init__(self, project: Project) -> None:
        self._project = project

    def _row(self, connection: Connection, webhook_id: str) -> AnyRow:
        query = self._project.select(webhooks).where(webhooks.c.id == webhook_id)
        if (row := connection.execute(query).first()) is None:
            cause = f"There is no webhook {show(webhook_id)}."
            raise NotFoundError(Code.WEBHOOK_NOT_FOUND, cause, "GET /webhooks lists them.")
        return row

    def count(self, connection: Connection) -> int:
        return int(connection.execute(self._project.select(webhooks, func.count())).scalar_one())

    def insert(self, connection: Connection, **fields: object) -> AnyRow:
        webhook_id, now = uuid4().hex, self._project.now(connection)
        fields |= {"id": webhook_id, "created_at": now, "claimable_at": now}
        connection.execute(self._project.insert(webhooks, **fields))
        self._project.record(connection, "create_webhook", webhook_id)
        return self._row(connection, webhook_id)

    def get(self, webhook_id: str) -> AnyRow:
        with self._project.reading() as connection:
            return self._row(connection, webhook_id)

    def page(self, before: int | None, limit: int) -> tuple[list[AnyRow], int | None]:
        """A page of webhooks, newest first, and the `before` of any next page."""
        with self._project.reading() as connection:
            query = self._project.select(webhooks)
            rows, last = newest_first(connection, query, webhooks, before, limit)
        return list(rows), last

    def failures(
        self, webhook_id: str, before: int | None, limit: int
    ) -> tuple[list[Failure], int | None]:
        with self._project.reading() as connection:
            own = deliveries.c.webhook == self._row(connection, webhook_id).id
            query = select(*_FAILURE).where(own, deliveries.c.error.is_not(None))
            rows, last = newest_first(connection, query, deliveries, before, limit)
        return [Failure(**row._asdict()) for row in rows], last

    def delete(self, webhook_id: str) -> None:
        with self._project.writing() as connection:
            self._row(connection, webhook_id)
            connection.execute(self._project.delete(webhooks).where(webhooks.c.id == webhook_id))
            self._project.record(connection, "delete_webhook", webhook_id)
