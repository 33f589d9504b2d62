"""What proxies and load balancers expect: a root path, and HEAD wherever there is GET."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scorefold.errors import InvalidInputError
from scorefold.wording import show
from scorefold_schemas.codes import Code


def _is_under(path: str, root: str) -> bool:
    return path == root or path.startswith(f"{root}/")


def root_of(scope: Scope) -> str:
    return str(scope.get("root_path", "")).rstrip("/")


def route_path(scope: Scope) -> str:
    """The path as the router matches it."""
    path: str = scope["path"]
    root = scope.get("root_path")
    return path.removeprefix(root) if root and _is_under(path, root) else path


def check_unambiguous(root: str, paths: Iterable[str]) -> None:
    """Refuses a root that starts as a route does.

    Under `/models`, nothing could tell `/models/metrics` from what a proxy had stripped.
    """
    first = "/".join(root.split("/")[:2])
    if root and any(_is_under(path, first) for path in paths):
        cause, remedy = f"starts with {show(first)}, as a route does.", "Choose another prefix."
        raise InvalidInputError(Code.INVALID_SETTING, cause, remedy, subject="SCOREFOLD_ROOT_PATH")


class RootPath:
    """Puts back a prefix that the proxy stripped, and adds it to each Location."""

    def __init__(self, app: ASGIApp, root: str) -> None:
        self._app, self._root = app, root

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        root = self._root or root_of(scope)
        if not root or scope["type"] != "http":
            return await self._app(scope, receive, send)
        scope = {**scope, "root_path": root}
        if not _is_under(scope["path"], root):
            scope["path"] = root + scope["path"]
            scope["raw_path"] = scope.get("raw_path") and root.encode() + scope["raw_path"]

        async def send_rooted(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [
                    (name, _rooted(value, root) if name == b"location" else value)
                    for name, value in message["headers"]
                ]
            await send(message)

        return await self._app(scope, receive, send_rooted)


def _rooted(location: bytes, root: str) -> bytes:
    """A Location under the root. The router's have it, after a host that may be internal."""
    if location.startswith(b"/"):
        return root.encode() + location
    return urlsplit(location)._replace(scheme=b"", netloc=b"").geturl()


class HeadAsGet:
    """Passes a HEAD on as a GET, so that access and headers cannot differ between the two."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "HEAD":
            return await self._app(scope, receive, send)

        async def send_no_body(message: Message) -> None:
            await send({**message, "body": b""} if "body" in message else message)

        # A copy, as the server frames its answer by the method in its own.
        as_get = {**scope, "method": "GET", "sent_method": "HEAD"}
        return await self._app(as_get, receive, send_no_body)
