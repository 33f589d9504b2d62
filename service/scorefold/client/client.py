"""A server, with the same scoring calls as the package."""

from typing import Any, Self

import httpx

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.calls import Call
from scorefold.api.scoring import Answer, Scoring
from scorefold.client.calling import run
from scorefold.client.connection import Connection
from scorefold.client.datasets import Datasets
from scorefold.client.jobs import Jobs
from scorefold.client.models import Models
from scorefold.client.monitors import MonitorClient
from scorefold.operations import OnRows
from scorefold_schemas.monitors import Monitor, MonitorPage


class Client(Scoring):
    """An answer may take `timeout` seconds, and a busy server is tried for `patience` seconds.

    `http_options`, such as `verify` or `trust_env`, are those of `httpx.Client`.
    """

    _has_jobs = True

    def __init__(
        self,
        url: str,
        key: str | None = None,
        *,
        timeout: float = 150,
        patience: float = 120,
        **http_options: Any,
    ) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise RefusedError(f"url: is {url!r}. Begin it with http:// or https://.")
        try:
            http = httpx.Client(base_url=url, timeout=timeout, **http_options)
        except httpx.InvalidURL as error:
            raise RefusedError(f"url: is {url!r}. {error}.") from None
        if key := (key or "").strip():
            # httpx would refuse it too, but with the key in its message.
            if not (key.isascii() and key.isprintable()):
                raise RefusedError("key: holds a character that no key has.")
            http.headers["Authorization"] = f"Bearer {key}"
        self._connection = Connection(http, patience)
        self.models = Models(self._connection)
        self.datasets = Datasets(self._connection)
        self.jobs = Jobs(self._connection)

    def monitor(self, name: str) -> MonitorClient:
        """The monitor of that name, which need not exist yet."""
        return MonitorClient(self._connection, name)

    def monitors(self, **query: Any) -> list[Monitor]:
        """Newest first."""
        return self._connection.pages(MonitorPage, "/monitors", query)

    def close(self) -> None:
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def _answer(
        self, operation: OnRows[Any, Any], kind: type[Answer], call: Call, progress: bool | None
    ) -> Answer:
        return run(self._connection, operation, kind, call, progress)
