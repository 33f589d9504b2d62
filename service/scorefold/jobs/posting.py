"""One attempt to deliver an event: the only place where the service calls a caller's URL."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from ssl import SSLContext

import httpx
from standardwebhooks import Webhook

from scorefold.errors import ScorefoldError
from scorefold.render.messages import slack_body, standard_body
from scorefold.settings import Settings
from scorefold.storage.outbox import Delivery, Hold, Outcome
from scorefold.version import __version__
from scorefold.workflows.webhooks import allowed_url


@cache
def _tls() -> SSLContext:
    """Made once, as reading the certificates takes longer than a delivery."""
    return httpx.create_ssl_context()


def attempt(hold: Hold, delivery: Delivery, settings: Settings) -> Outcome:
    try:
        # The operator may have taken the prefix away since.
        allowed_url(hold.url, hold.project, settings)
    except ScorefoldError as error:
        return Outcome(error=error.detail)
    seconds = settings.webhook_timeout_seconds
    try:
        # httpx's own limits are of silence, which a trickle of bytes would never reach.
        return asyncio.run(asyncio.wait_for(_post(hold, delivery), seconds))
    except TimeoutError:
        return Outcome(error=f"No answer came within {seconds:g} s.")
    except httpx.ConnectError as error:
        return Outcome(error=f"Could not connect: {str(error) or 'the connection was closed'}.")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        # Its text can quote the URL, or what the receiver sent.
        return Outcome(error=f"No HTTP answer came: {type(error).__name__}.")


def _signed(hold: Hold, delivery: Delivery) -> tuple[bytes, dict[str, str]]:
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "user-agent": f"Scorefold/{__version__}",
        "webhook-id": delivery.event,
        "webhook-timestamp": str(int(now.timestamp())),
    }
    if hold.secret is None:
        return slack_body(delivery.type, delivery.data), headers
    body = standard_body(delivery.type, delivery.created_at, delivery.data)
    signature = Webhook(hold.secret).sign(delivery.event, now, body.decode())
    return body, headers | {"webhook-signature": signature}


async def _post(hold: Hold, delivery: Delivery) -> Outcome:
    body, headers = _signed(hold, delivery)
    # The answer's body is never read: it could be endless, and is not the caller's to see.
    async with (
        httpx.AsyncClient(verify=_tls(), timeout=None, follow_redirects=False) as client,
        client.stream("POST", hold.url, content=body, headers=headers) as answer,
    ):
        status = answer.status_code
        if answer.is_success:
            return Outcome(status)
        note = " Redirects are not followed." * answer.is_redirect
        pause = _seconds_until(answer.headers.get("retry-after", ""))
        return Outcome(status, f"The receiver answered {status}.{note}", pause)


def _seconds_until(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - datetime.now(UTC).timestamp()
    return 0
