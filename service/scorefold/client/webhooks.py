"""A server's webhooks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, Unpack

from scorefold.api.docstrings import documented
from scorefold.api.inputs.keywords import as_names
from scorefold.client.connection import Connection, id_of, path_of
from scorefold.client.options import PageOptions
from scorefold_schemas.events import EventType
from scorefold_schemas.paging import PageQuery
from scorefold_schemas.webhooks import Failure, FailurePage, Webhook, WebhookPage, WebhookRequest

_WEBHOOK = "A webhook, or its id."


class Webhooks:
    """A server's webhooks, as `client.webhooks`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @documented(WebhookRequest)
    def create(
        self,
        url: str,
        events: EventType | Sequence[EventType],
        *,
        format: Literal["standard", "slack"] | None = None,
    ) -> Webhook:
        """Have events sent to a URL. Keep the result's `secret`, which is never shown again.

        Examples
        --------
        >>> webhook = client.webhooks.create(receiver, ["run.failed", "alert.opened"])
        >>> webhook.secret[:6]
        'whsec_'
        """
        body = {"url": url, "events": as_names(events), "format": format}
        return self._connection.ask(Webhook, "POST", "/webhooks", body=body)

    @documented(webhook=_WEBHOOK)
    def get(self, webhook: Webhook | str) -> Webhook:
        """Fetch a webhook's description.

        Examples
        --------
        >>> client.webhooks.get(webhook.id).format
        'standard'
        """
        return self._connection.ask(Webhook, "GET", path_of("webhooks", id_of(webhook)))

    @documented(PageQuery, webhook=_WEBHOOK)
    def failures(self, webhook: Webhook | str, **query: Unpack[PageOptions]) -> list[Failure]:
        """List the events that were tried and have not arrived, newest first.

        Examples
        --------
        >>> client.webhooks.failures(webhook)
        []
        """
        path = path_of("webhooks", id_of(webhook), "failures")
        return self._connection.pages(FailurePage, path, query)

    @documented(PageQuery)
    def list(self, **query: Unpack[PageOptions]) -> list[Webhook]:
        """List the webhooks, newest first.

        Examples
        --------
        >>> [each.id for each in client.webhooks.list()] == [webhook.id]
        True
        """
        return self._connection.pages(WebhookPage, "/webhooks", query)

    @documented(webhook=_WEBHOOK)
    def delete(self, webhook: Webhook | str) -> None:
        """Delete a webhook, and the events that wait for it.

        Examples
        --------
        >>> client.webhooks.delete(webhook)
        """
        self._connection.read("DELETE", path_of("webhooks", id_of(webhook)))
