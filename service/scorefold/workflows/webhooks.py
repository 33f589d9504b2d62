"""Adding and listing webhooks, and the rule for which URLs may be called."""

from base64 import b64encode
from secrets import token_bytes
from typing import TYPE_CHECKING

from scorefold.context import Context
from scorefold.errors import ForbiddenError, invalid
from scorefold.prefixes import WebUrl, is_under, web_url, webhook_prefixes
from scorefold.settings import Settings
from scorefold_schemas.codes import Code
from scorefold_schemas.webhooks import (
    FailurePage,
    Webhook,
    WebhookPage,
    WebhookQuery,
    WebhookRequest,
)

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from scorefold.storage.columns import AnyRow

_SLACK = ("https://hooks.slack.com", "https://hooks.slack-gov.com")


def allowed_url(text: str, project: str, settings: Settings) -> WebUrl:
    """Judges by the text alone, and resolves no name. A refusal quotes no path: it may be a key."""
    allowed = webhook_prefixes(settings.webhook_prefixes.get_secret_value()).get(project, [])
    remedy = (
        f"The operator lists them in SCOREFOLD_WEBHOOK_PREFIXES, as {project}=https://host/path."
    )
    if not allowed:
        cause = "Webhooks are off for this project, as it has no URL prefixes that it may call."
        raise ForbiddenError(Code.WEBHOOK_NOT_ALLOWED, cause, remedy)
    if (url := web_url(text)) is None:
        form = "Send https://host/path, percent-encoded, with no password, `..` or fragment."
        raise invalid(Code.INVALID_FIELD, ("url",), "is not a plain HTTP URL.", form)
    if not is_under(url.place, allowed):
        what = f"This path of {url.origin}" if _has_origin(allowed, url) else url.origin
        cause = f"{what} is not under a prefix that this project may call."
        raise ForbiddenError(Code.WEBHOOK_NOT_ALLOWED, cause, remedy)
    return url


def _has_origin(prefixes: list[str], url: WebUrl) -> bool:
    return any(is_under(prefix, [url.origin]) for prefix in prefixes)


def _describe(row: "AnyRow", secret: str | None = None) -> Webhook:
    url = web_url(row.url)
    assert url is not None
    is_secret = row.format == "slack" or url.origin in _SLACK
    shown = f"{url.origin}/..." if is_secret else url.place + "?..." * bool(url.query)
    return Webhook(**row._asdict() | {"url": shown, "secret": secret})


def create_webhook(request: WebhookRequest, context: Context) -> Webhook:
    url, store = (
        allowed_url(request.url, context.caller.project, context.settings),
        context.webhooks,
    )
    kind = request.format or ("slack" if url.origin in _SLACK else "standard")
    secret = f"whsec_{b64encode(token_bytes(32)).decode()}" if kind == "standard" else None
    events = list(dict.fromkeys(request.events))

    def write(connection: "Connection") -> str:
        context.limits.check("max_webhooks", store.count(connection) + 1, "webhooks")
        row = store.insert(connection, url="".join(url), events=events, format=kind, secret=secret)
        return _describe(row, secret).model_dump_json()

    return Webhook.model_validate_json(context.commit(write))


def get_webhook(webhook_id: str, context: Context) -> Webhook:
    return _describe(context.webhooks.get(webhook_id))


def list_webhooks(query: WebhookQuery, context: Context) -> WebhookPage:
    rows, last = context.webhooks.page(query.before, query.size)
    return WebhookPage(items=list(map(_describe, rows)), next_cursor=str(last) if last else None)


def list_failures(webhook_id: str, query: WebhookQuery, context: Context) -> FailurePage:
    failures, last = context.webhooks.failures(webhook_id, query.before, query.size)
    return FailurePage(items=failures, next_cursor=str(last) if last else None)
