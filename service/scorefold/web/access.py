"""Who may make a request. Decided from its headers, before any of its body is read."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from ipaddress import ip_address

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from scorefold.errors import UnavailableError
from scorefold.operations import ROLES, Access
from scorefold.problems import problem
from scorefold.settings import Settings, split_list
from scorefold.web import browsers
from scorefold.web.keys import WITHOUT_KEYS, Grant, KeyRing
from scorefold.web.problems import respond
from scorefold.web.proxy import route_path
from scorefold.web.route import Route
from scorefold.wording import show
from scorefold_schemas.codes import Code
from scorefold_schemas.problems import Problem

_PORT = re.compile(r":\d*$")
_NO_KEY = problem(401, Code.MISSING_KEY, "Send a key, as `Authorization: Bearer <key>`.")
# Not the cause, which can name the database's host and user.
_NO_STORE = problem(
    503,
    Code.STORAGE_UNAVAILABLE,
    "Keys cannot be checked while the store does not answer. Try again.",
)


class AccessControl:
    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        keys: KeyRing,
        routes: Sequence[Route] = (),
        as_page: Callable[[Request, Problem], Response] = lambda _, refusal: respond(refusal),
    ) -> None:
        """`routes` are in the order in which the router tries them.

        `as_page` shows a refusal to someone at a browser.
        """
        self._app, self._keys, self._routes, self._as_page = app, keys, routes, as_page
        self._hosts = set(split_list(settings.allowed_hosts.lower()))
        self._public_url = settings.public_url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and (refusal := await self._refusal(Request(scope))):
            app = self._answer(Request(scope), refusal)
        await app(scope, receive, send)

    def _answer(self, request: Request, refusal: Problem) -> Response:
        if not browsers.wants_a_page(request):
            return respond(refusal)
        if refusal.code == Code.MISSING_KEY:
            then = browsers.address_of(request) if request.method == "GET" else browsers.CONSOLE
            return browsers.to_sign_in(then)
        return respond(refusal) if refusal.status == 401 else self._as_page(request, refusal)

    def _needed(self, method: str, path: str) -> tuple[Access, bool]:
        """And whether the answer is a page.

        What nobody declared takes a key, and a full one unless it is only read.
        """
        for route in self._routes:
            if method in (route.methods or ()) and route.path_regex.match(path):
                return route.operation.access, route.response_class is HTMLResponse
        return Access.READ if method in ("GET", "HEAD") else Access.WRITE, False

    async def _refusal(self, request: Request) -> Problem | None:
        """Why the request is refused, if it is. Notes the `caller` and `grant` in the scope."""
        needed, is_page = self._needed(request.method, route_path(request.scope))
        if needed is Access.OPEN:
            return None
        sent = dict(request.scope["headers"]).get(b"authorization", b"")
        scheme, _, rest = sent.partition(b" ")
        key = rest.strip() if scheme.lower() == b"bearer" else None
        try:
            grant = await self._grant(request, key)
        except UnavailableError:
            return _NO_STORE
        if grant is None:
            wrong = "The key is not one of this service's."
            return _NO_KEY if key is None else problem(401, Code.INVALID_KEY, wrong)
        if grant is WITHOUT_KEYS and (refusal := self._check_host(request)):
            request.scope["caller"] = grant.caller
            return refusal
        request.scope.update(caller=grant.caller, grant=grant)
        # Unlike a key, these go with whatever request any open page makes the browser send.
        if grant is WITHOUT_KEYS or key is None:
            is_link = is_page and browsers.follows_a_link(request)
            if not is_link and browsers.is_foreign(request, self._public_url):
                return browsers.FROM_ANOTHER_SITE
            if grant is not WITHOUT_KEYS and _lacks_csrf_token(request):
                return browsers.NO_CSRF_TOKEN
        return None if needed in grant.access else _wrong_role(grant, needed)

    async def _grant(self, request: Request, key: bytes | None) -> Grant | None:
        if self._keys.must_refresh(key):
            await run_in_threadpool(self._keys.refresh)
        if not self._keys.are_required:
            return WITHOUT_KEYS
        if key is not None:
            return self._keys.find(key)
        cookie = browsers.cookie_of(request)
        return None if cookie is None else await run_in_threadpool(self._keys.of_browser, cookie)

    def _check_host(self, request: Request) -> Problem | None:
        name = _PORT.sub("", request.headers.get("host", "").lower())
        if _is_local(name) or name in self._hosts or "*" in self._hosts:
            return None
        detail = (
            f"Without keys, the service does not answer to the name {show(name)}, which "
            "another site could point here. Set SCOREFOLD_API_KEYS, or add the name to "
            "SCOREFOLD_ALLOWED_HOSTS."
        )
        return problem(403, Code.UNKNOWN_HOST, detail)


def _lacks_csrf_token(request: Request) -> bool:
    """The console's forms have theirs in the body, and check it there."""
    if request.method == "GET" or browsers.is_in_console(request):
        return False
    return not browsers.has_csrf_token(request, request.headers.get(browsers.CSRF_HEADER, ""))


def _wrong_role(grant: Grant, needed: Access) -> Problem:
    roles = " or ".join(f"`{role}`" for role, access in ROLES.items() if needed in access)
    remedy = f"Use a key with the role {roles}, or one of SCOREFOLD_API_KEYS."
    if Access.APPEND in grant.access:
        detail = "This key may only feed monitors, add runs, score and predict."
        return problem(403, Code.APPEND_ONLY_KEY, f"{detail} {remedy}")
    detail = "This key is read-only, and the request would change what is stored."
    return problem(403, Code.READ_ONLY_KEY, f"{detail} {remedy}")


@lru_cache(maxsize=64)
def _is_local(name: str) -> bool:
    """Whether it is an address, or a name that no stranger can register, as a container's."""
    try:
        ip_address(name.strip("[]"))
    except ValueError:
        return "." not in name or name.endswith(".localhost")
    return True
