"""Who may make a request. Decided from its headers, before any of its body is read."""

import re
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from hmac import compare_digest
from ipaddress import ip_address

from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from api_schemas.problems import Problem
from service.operations import Access
from service.problems import problem
from service.settings import Settings, split_list
from service.web.problems import respond
from service.web.route import Route
from service.wording import show

_PORT = re.compile(r":\d*$")


class AccessControl:
    def __init__(self, app: ASGIApp, settings: Settings, routes: Sequence[Route] = ()) -> None:
        """`routes` are in the order in which the router tries them."""
        self._app, self._routes = app, routes
        self._keys = [
            *((digest, Access.READ) for digest in _digests(settings.read_only_api_keys)),
            *((digest, Access.WRITE) for digest in _digests(settings.api_keys)),
        ]
        self._hosts = set(split_list(settings.allowed_hosts.lower()))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = self._app if refusal is None else respond(refusal)
        await app(scope, receive, send)

    def _needed(self, method: str, path: str) -> Access:
        """What nobody declared takes a key, and a full one unless it is only read."""
        for route in self._routes:
            if method in (route.methods or ()) and route.path_regex.match(path):
                return route.operation.access
        return Access.READ if method in ("GET", "HEAD") else Access.WRITE

    def _refusal(self, scope: Scope) -> Problem | None:
        needed = self._needed(
            scope["method"], scope["path"].removeprefix(scope.get("root_path", ""))
        )
        if needed is Access.OPEN:
            return None
        headers = dict(scope["headers"])
        return self._check_key(headers, needed) if self._keys else self._check_site(headers)

    def _check_key(self, headers: dict[bytes, bytes], needed: Access) -> Problem | None:
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            return problem(401, "missing_key", "Send a key, as `Authorization: Bearer <key>`.")
        # Digests are of one length, and all are compared, so the time tells nothing of any key.
        sent = sha256(key.strip()).digest()
        granted = max(access * compare_digest(sent, known) for known, access in self._keys)
        if not granted:
            return problem(401, "invalid_key", "The key is not one of this service's.")
        if granted < needed:
            detail = "This key is read-only, and the request would change what is stored."
            return problem(403, "read_only_key", f"{detail} Use one of SCOREFOLD_API_KEYS.")
        return None

    def _check_site(self, headers: dict[bytes, bytes]) -> Problem | None:
        """Without keys, any page that the user has open could make their browser call us."""
        host = headers.get(b"host", b"").decode("latin-1").lower()
        name = _PORT.sub("", host)
        if not (_is_local(name) or name in self._hosts or "*" in self._hosts):
            detail = (
                f"Without keys, the service does not answer to the name {show(name)}, which "
                "another site could point here. Set SCOREFOLD_API_KEYS, or add the name to "
                "SCOREFOLD_ALLOWED_HOSTS."
            )
            return problem(403, "unknown_host", detail)
        site, origin = headers.get(b"sec-fetch-site"), headers.get(b"origin")
        # Browsers send the first only to HTTPS and loopback. Unlike Host, no proxy rewrites it.
        if site is not None:
            foreign = site not in (b"same-origin", b"none")
        else:
            foreign = origin is not None and origin.decode("latin-1").partition("://")[2] != host
        if foreign:
            detail = "The request came from another site's page. Call the service directly."
            return problem(403, "cross_site_request", detail)
        return None


def _digests(keys: SecretStr) -> list[bytes]:
    return [sha256(key.encode()).digest() for key in split_list(keys.get_secret_value())]


@lru_cache(maxsize=64)
def _is_local(name: str) -> bool:
    """An address, or a name that no stranger can register, such as `localhost` or a container's."""
    try:
        ip_address(name.strip("[]"))
    except ValueError:
        return "." not in name or name.endswith(".localhost")
    return True
