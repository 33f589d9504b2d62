"""Requests to a server: their key, their retries, and their failures as exceptions."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from itertools import count
from time import monotonic, sleep, time
from typing import IO, Any, TypeVar
from urllib.parse import quote
from uuid import uuid4

import httpx
import orjson
from pydantic import BaseModel

from scorefold.api.errors import RefusedError, ServiceError
from scorefold.api.inputs.arrays import plain
from scorefold_schemas.problems import Problem

Answer = TypeVar("Answer", bound=BaseModel)

_BUSY = (429, 503)
# A proxy's word that it lost the server, which may or may not have done the work.
_LOST = (502, 504)
_TRIES_IF_LOST = 3
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0


class OutageError(ServiceError):
    """The server is out of reach or busy, which may pass."""


class ProxyTimeoutError(OutageError):
    """A proxy stopped waiting for the server, which may still be at work."""


def path_of(*steps: str) -> str:
    """A URL's path, in which a user's name stays one step, whatever it holds."""
    for step in steps:
        # A server decodes %2F before it finds the route, so quoting a slash would not do.
        if not isinstance(step, str) or "/" in step or step in ("", ".", ".."):
            raise RefusedError(f"{step!r} is no name or id of anything on a server.")
    return "".join(f"/{quote(step, safe='')}" for step in steps)


def id_of(stored: Any) -> Any:
    """The id of a model, dataset or job that a server returned, or else the value itself."""
    return getattr(stored, "id", stored) if isinstance(stored, BaseModel) else stored


def refusal(problem: Problem) -> RefusedError | ServiceError:
    if problem.status >= 500:
        kind = OutageError if problem.status in _BUSY else ServiceError
        return kind(f"The server answered {problem.status}: {problem.detail}")
    return RefusedError(problem.detail, problem.code, problem.status, problem.job_path)


def _failure(response: httpx.Response) -> Exception:
    with suppress(ValueError):
        return refusal(Problem.model_validate_json(response.content))
    status, url = response.status_code, shown(response.url)
    name = response.headers.get("Server")
    proxy = f"The proxy{f' ({name})' if name else ''} at {url} answered {status}"
    if status == 413:
        size = response.request.headers.get("Content-Length")
        sent = f"the {int(size):,} bytes that were sent" if size else "the request"
        return ServiceError(
            f"{proxy}: it did not pass {sent} on to Scorefold. Raise its limit on a request's "
            "size, which in nginx is `client_max_body_size`."
        )
    if status == 504:
        return ProxyTimeoutError(
            f"{proxy}: it stopped waiting for Scorefold. Raise its time limit, which in nginx is "
            "`proxy_read_timeout`."
        )
    if status in (*_LOST, *_BUSY):
        return OutageError(f"{proxy}: Scorefold is out of its reach, or busy.")
    moved = (
        f" It points to {response.headers['Location']}." if response.has_redirect_location else ""
    )
    return ServiceError(f"{url} answered {status}, not as Scorefold.{moved}")


def shown(url: httpx.URL) -> str:
    """Without a password, as messages end up in logs, and without a query."""
    return str(url.copy_with(userinfo=b"", query=None))


def _retry_after(response: httpx.Response) -> float:
    said = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(said) if said.isdigit() else parsedate_to_datetime(said).timestamp() - time()
    return 0.0


def to_json(body: Any) -> bytes:
    try:
        return orjson.dumps(body, plain, orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError as error:
        raise RefusedError(f"The call holds a value that JSON cannot carry: {error}.") from None


class Connection:
    def __init__(self, http: httpx.Client, patience: float) -> None:
        self.http, self.patience = http, patience

    def link(self, url: str) -> str:
        """A page's address in full. A server that was not told its own gives only a path."""
        return str(httpx.URL(shown(self.http.base_url)).join(url))

    def ask(self, kind: type[Answer], method: str, path: str, **request: Any) -> Answer:
        return kind.model_validate_json(self.read(method, path, **request))

    def read(self, method: str, path: str, **request: Any) -> bytes:
        with self.open(method, path, **request) as response:
            return response.read()

    def pages(self, kind: type[BaseModel], path: str, query: Mapping[str, Any]) -> list[Any]:
        """The items of every page, or of the first if the query has a `limit`."""
        items, cursor = [], query.get("cursor")
        while True:
            page = vars(self.ask(kind, "GET", path, query={**query, "cursor": cursor}))
            items += page["items"]
            if (cursor := page["next_cursor"]) is None or query.get("limit"):
                return items

    @contextmanager
    def open(
        self,
        method: str,
        path: str,
        body: Any = None,
        file: IO[bytes] | None = None,
        query: Mapping[str, Any] | None = None,
        key: str | None = None,
        has_fallback: bool = False,
    ) -> Iterator[httpx.Response]:
        """A successful answer, whose body is yet to be read.

        A caller that `has_fallback` learns of a proxy's timeout at once, as it would only recur.
        """
        # One key for all tries, so that the server stores once whichever of them reach it.
        headers = {"Idempotency-Key": key or uuid4().hex} if method == "POST" else {}
        if body is not None:
            headers["Content-Type"] = "application/json"
        params = {name: plain(v) for name, v in (query or {}).items() if v is not None}
        content = file if body is None else to_json(body)
        try:
            response = self._send(
                method, path, content, has_fallback, params=params, headers=headers
            )
            try:
                yield response
            finally:
                response.close()
        except httpx.TransportError as error:
            reason = str(error) or type(error).__name__
            raise OutageError(f"No answer from {shown(self.http.base_url)} ({reason}).") from error

    def _send(
        self, method: str, path: str, content: Any, has_fallback: bool, **request: Any
    ) -> httpx.Response:
        deadline = monotonic() + self.patience
        # A repeated PUT or DELETE that had got through would be refused for its own effect.
        tries_if_lost = _TRIES_IF_LOST if method in ("GET", "POST") else 1
        for tried in count(1):
            pause = min(_FIRST_PAUSE * 2 ** min(tried - 1, 10), _LONGEST_PAUSE)
            if hasattr(content, "seek"):
                content.seek(0)
            built = self.http.build_request(method, path, content=content, **request)
            try:
                response = self.http.send(built, stream=True)
            except (httpx.NetworkError, httpx.RemoteProtocolError):
                if tried >= tries_if_lost or monotonic() + pause > deadline:
                    raise
            else:
                if response.is_success:
                    break
                response.read()
                status, pause = response.status_code, max(pause, _retry_after(response))
                failure = _failure(response)
                is_lost = isinstance(failure, OutageError) and not (has_fallback and status == 504)
                may_pass = status in _BUSY or (is_lost and tried < tries_if_lost)
                if not may_pass or monotonic() + pause > deadline:
                    raise failure
            sleep(pause)
        return response
