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


def refusal(problem: Problem) -> Exception:
    if problem.status >= 500:
        return ServiceError(f"The server answered {problem.status}: {problem.detail}")
    return RefusedError(problem.detail, problem.code, problem.status, problem.job_path)


def _failure(response: httpx.Response) -> Exception:
    with suppress(ValueError):
        return refusal(Problem.model_validate_json(response.content))
    moved = (
        f" It points to {response.headers['Location']}." if response.has_redirect_location else ""
    )
    return ServiceError(f"{response.url} answered {response.status_code}, not as Scorefold.{moved}")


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
        self.http, self._patience = http, patience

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
    ) -> Iterator[httpx.Response]:
        """A successful answer, whose body is yet to be read."""
        # One key for all tries, so that the server stores once whichever of them reach it.
        headers = {"Idempotency-Key": uuid4().hex} if method == "POST" else {}
        if body is not None:
            headers["Content-Type"] = "application/json"
        params = {name: plain(v) for name, v in (query or {}).items() if v is not None}
        content = file if body is None else to_json(body)
        try:
            response = self._send(method, path, content, params=params, headers=headers)
            try:
                yield response
            finally:
                response.close()
        except httpx.TransportError as error:
            reason = str(error) or type(error).__name__
            raise ServiceError(f"No answer from {self.http.base_url} ({reason}).") from error

    def _send(self, method: str, path: str, content: Any, **request: Any) -> httpx.Response:
        deadline = monotonic() + self._patience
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
                may_pass = status in _BUSY or (status in _LOST and tried < tries_if_lost)
                if not may_pass or monotonic() + pause > deadline:
                    raise _failure(response)
            sleep(pause)
        return response
