from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response

from scorefold.web.endpoint import (
    AppContext,
    IdempotencyKey,
    creates,
    refuse_body,
    refusing_query,
    reply,
)
from scorefold.web.route import Route, quick
from scorefold.workflows import webhooks
from scorefold.workflows.repeats import fingerprint, store_once
from scorefold_schemas.webhooks import (
    FailurePage,
    Webhook,
    WebhookPage,
    WebhookQuery,
    WebhookRequest,
)

router = APIRouter(tags=["webhooks"], route_class=Route)

WebhookId = Annotated[str, Path(description="From the answer that created the webhook.")]
Paging = Annotated[WebhookQuery, Query()]
_ID_ALONE = [refusing_query("It deletes the whole webhook"), Depends(refuse_body)]


@router.post("/webhooks", **creates(Webhook))
@quick("to write")
def create_webhook(
    body: WebhookRequest, context: AppContext, key: IdempotencyKey = None
) -> Response:
    """Have the project's events sent to a URL. Keep the `secret`, which is not shown again."""
    work = partial(webhooks.create_webhook, body)
    made = store_once(work, Webhook, key, partial(fingerprint, body, "webhooks"), context)
    return reply(made, 201, {"Location": f"/webhooks/{made.id}"})


@router.get("/webhooks")
def list_webhooks(query: Paging, context: AppContext) -> WebhookPage:
    """The project's webhooks, newest first."""
    return webhooks.list_webhooks(query, context)


@router.get("/webhooks/{id}")
def get_webhook(id: WebhookId, context: AppContext) -> Webhook:
    """A webhook, without its secret."""
    return webhooks.get_webhook(id, context)


@router.get("/webhooks/{id}/failures")
def list_webhook_failures(id: WebhookId, query: Paging, context: AppContext) -> FailurePage:
    """The events that were tried and have not arrived, newest first."""
    return webhooks.list_failures(id, query, context)


@router.delete("/webhooks/{id}", status_code=204, dependencies=_ID_ALONE)
def delete_webhook(id: WebhookId, context: AppContext) -> None:
    """Delete a webhook, with the events that wait for it."""
    context.webhooks.delete(id)
