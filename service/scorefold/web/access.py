"""Who may make a request. Decided from its headers, before any of its body is read."""

import re
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import ip_address

from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from scorefold.callers import ANONYMOUS
from scorefold.errors import UnavailableError
from scorefold.operations import ROLES, Access
from scorefold.problems import problem
from scorefold.settings import Settings, split_list
from scorefold.web.keys import KeyRing
from scorefold.web.problems import respond
from scorefold.web.proxy import route_path
from scorefold.web.route import Route
from scorefold.wording import show
from scorefold_schemas.codes import Code
from scorefold_schemas.problems import Problem

_PORT = re.compile(r":\d*$")


class AccessControl:
    def __init__(
        self, app: ASGIApp, settings: Settings, keys: KeyRing, routes: Sequence[Route] = ()
    ) -> None:
        """`routes` are in the order in which the router tries them."""
        self._app, self._keys, self._routes = app, keys, routes
        self._hosts = set(split_list(settings.allowed_hosts.lower()))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await self._refusal(scope) if scope["type"] == "http" else None
        app = self._app if refusal is None else respond(refusal)
        await app(scope, receive, send)

    def _needed(self, method: str, path: str) -> Access:
        """What nobody declared takes a key, and a full one unless it is only read."""
        for route in self._routes:
            if method in (route.methods or ()) and route.path_regex.match(path):
                return route.operation.access
        return Access.READ if method in ("GET", "HEAD") else Access.WRITE

    async def _refusal(self, scope: Scope) -> Problem | None:
        """Why the request is refused, if it is. Notes the `caller` in the scope once known."""
        if (needed := self._needed(scope["method"], route_path(scope))) is Access.OPEN:
            return None
        headers = dict(scope["headers"])
        scheme, _, sent = headers.get(b"authorization", b"").partition(b" ")
        key = sent.strip() if scheme.lower() == b"bearer" else None
        if self._keys.must_refresh(key):
            try:
                await run_in_threadpool(self._keys.refresh)
            except UnavailableError:
                # Not the cause, which can name the database's host and user.
                detail = "Keys cannot be checked while the store does not answer. Try again."
                return problem(503, Code.STORAGE_UNAVAILABLE, detail)
        if not self._keys.are_required:
            scope["caller"] = ANONYMOUS
            return self._check_site(headers)
        if key is None:
            return problem(401, Code.MISSING_KEY, "Send a key, as `Authorization: Bearer <key>`.")
        if (grant := self._keys.find(key)) is None:
            return problem(401, Code.INVALID_KEY, "The key is not one of this service's.")
        scope["caller"] = grant.caller
        if needed in grant.access:
            return None
        roles = " or ".join(f"`{role}`" for role, access in ROLES.items() if needed in access)
        remedy = f"Use a key with the role {roles}, or one of SCOREFOLD_API_KEYS."
        if Access.APPEND in grant.access:
            detail = "This key may only feed monitors, score and predict."
            return problem(403, Code.APPEND_ONLY_KEY, f"{detail} {remedy}")
        detail = "This key is read-only, and the request would change what is stored."
        return problem(403, Code.READ_ONLY_KEY, f"{detail} {remedy}")

    def _check_site(self, headers: dict[bytes, bytes]) -> Problem | None:
        """Refuses other sites: without keys, any open page could make a browser call us."""
        host = headers.get(b"host", b"").decode("latin-1").lower()
        name = _PORT.sub("", host)
        if not (_is_local(name) or name in self._hosts or "*" in self._hosts):
            detail = (
                f"Without keys, the service does not answer to the name {show(name)}, which "
                "another site could point here. Set SCOREFOLD_API_KEYS, or add the name to "
                "SCOREFOLD_ALLOWED_HOSTS."
            )
            return problem(403, Code.UNKNOWN_HOST, detail)
        site, origin = headers.get(b"sec-fetch-site"), headers.get(b"origin")
        # Browsers send the first only to HTTPS and loopback. Unlike Host, no proxy rewrites it.
        if site is not None:
            foreign = site not in (b"same-origin", b"none")
        else:
            foreign = origin is not None and origin.decode("latin-1").partition("://")[2] != host
        if foreign:
            detail = "The request came from another site's page. Call the service directly."
            return problem(403, Code.CROSS_SITE_REQUEST, detail)
        return None


@lru_cache(maxsize=64)
def _is_local(name: str) -> bool:
    """Whether it is an address, or a name that no stranger can register, as a container's."""
    try:
        ip_address(name.strip("[]"))
    except ValueError:
        return "." not in name or name.endswith(".localhost")
    return True
