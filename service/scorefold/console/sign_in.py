"""Trading a key for a cookie, and giving it back."""

import re
from datetime import timedelta
from urllib.parse import unquote

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, SecretStr

from scorefold.console import shell
from scorefold.console.routing import NoFields, form, route
from scorefold.console.shell import View
from scorefold.context import Context
from scorefold.operations import Access
from scorefold.storage import tokens
from scorefold.web import browsers
from scorefold.web.keys import KeyRing
from scorefold_schemas.codes import Code

# Browsers read `//` and `/\` as another host, and drop tabs and line breaks first.
_OWN_ADDRESS = re.compile(r"/(?!/)[!-\[\]-~]*")


def _own(address: str) -> str:
    """`address` if it stays on this service and under its root path, or else the overview's."""
    climbs = ".." in unquote(address.partition("?")[0]).split("/")
    return address if _OWN_ADDRESS.fullmatch(address) and not climbs else browsers.CONSOLE


def _ask(request: Request, then: str, status: int = 200) -> Response:
    values = {"next": _own(then), "was_refused": status != 200}
    return shell.show(request, View("sign_in", "Sign in", values), status)


async def _sign_in_page(request: Request) -> Response:
    then = request.query_params.get("next", "")
    if await run_in_threadpool(shell.recognise, request) is not None:
        return RedirectResponse(_own(then), 303)
    return _ask(request, then)


route("GET", "/sign-in", "sign_in_page", Access.OPEN, _sign_in_page)


class _Credentials(BaseModel):
    key: SecretStr = SecretStr("")
    next: str = ""


@form("/sign-in", Access.OPEN)
def sign_in(request: Request, fields: _Credentials, context: Context) -> Response:
    keys: KeyRing = request.app.state.keys
    # A key may have been made a moment ago.
    keys.refresh()
    if (grant := keys.find(fields.key.get_secret_value().strip().encode())) is None:
        request.scope["problem_code"] = Code.INVALID_KEY
        return _ask(request, fields.next, 403)
    request.scope["caller"] = grant.caller
    tokens.sign_out(context.database, browsers.cookie_of(request) or "")
    seconds = context.settings.sign_in_seconds
    store = tokens.TokenStore(context.but(caller=grant.caller).project, grant.digest)
    response = RedirectResponse(_own(fields.next), 303)
    # Always a new token, as the old cookie may have been planted.
    browsers.set_cookie(request, response, store.sign_in(timedelta(seconds=seconds)), int(seconds))
    return response


@form("/sign-out", Access.OPEN)
def sign_out(request: Request, fields: NoFields, context: Context) -> Response:
    tokens.sign_out(context.database, browsers.cookie_of(request) or "")
    response = RedirectResponse(browsers.SIGN_IN, 303)
    browsers.set_cookie(request, response, "", 0)
    return response
