"""Who may make a request. Decided from its headers, before any of its body is read."""

import re
from enum import IntEnum
from functools import lru_cache
from hashlib import sha256
from hmac import compare_digest
from ipaddress import ip_address

from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from api_schemas.problems import Problem
from service.problems import problem
from service.settings import Settings, split_list
from service.web.problems import respond
from service.wording import show

_OPEN = re.compile(r"/(health|ready|docs|openapi\.json|assets/[^/]+)?")
# A POST anywhere else counts as a change, so that a new route is closed until it is listed.
_STORING_NOTHING = re.compile(r"/(metrics|cv)(/.*)?|/predict|/datasets/preview")
_PORT = re.compile(r":\d*$")


class Access(IntEnum):
    OPEN = 0
    READ = 1
    WRITE = 2


def access_needed(method: str, path: str) -> Access:
    if method in ("GET", "HEAD"):
        return Access.OPEN if _OPEN.fullmatch(path) else Access.READ
    return Access.READ if method == "POST" and _STORING_NOTHING.fullmatch(path) else Access.WRITE


class AccessControl:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._keys = [
            *((digest, Access.READ) for digest in _digests(settings.read_only_api_keys)),
            *((digest, Access.WRITE) for digest in _digests(settings.api_keys)),
        ]
        self._hosts = set(split_list(settings.allowed_hosts.lower()))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = self._app if refusal is None else respond(refusal)
        await app(scope, receive, send)

    def _refusal(self, scope: Scope) -> Problem | None:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        needed = access_needed(scope["method"], path)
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
