"""A server, with the same scoring calls as the package."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self, Unpack

import httpx

from scorefold.api.docstrings import documented
from scorefold.api.errors import RefusedError
from scorefold.api.inputs.calls import Call
from scorefold.api.inputs.two_tables import Opened
from scorefold.api.scoring import Answer, Scoring
from scorefold.client.calling import run
from scorefold.client.connection import Connection
from scorefold.client.datasets import Datasets
from scorefold.client.drift import ask_drift
from scorefold.client.evaluations import EvaluationClient, linked
from scorefold.client.jobs import Jobs
from scorefold.client.models import Models
from scorefold.client.monitors import MonitorClient
from scorefold.client.options import HttpOptions, PageOptions
from scorefold.client.webhooks import Webhooks
from scorefold.operations import OnRows
from scorefold.results import DriftResult
from scorefold_schemas.drift import DriftOptions
from scorefold_schemas.evaluations import Evaluation, EvaluationPage, EvaluationQuery
from scorefold_schemas.monitors import Monitor, MonitorPage, MonitorQuery


class Client(Scoring):
    """A connection to a server, with the package's scoring calls.

    What the server stores is under `models`, `datasets`, `jobs`, `webhooks`, `evaluation(name)`
    and `monitor(name)`.

    Parameters
    ----------
    url : str
        The server's address, such as `http://localhost:8000`.
    key : str
        An API key, if the server needs one.
    timeout : float
        The seconds that an answer may take.
    patience : float
        The seconds for which a busy server is tried again, and a job is awaited through an outage.
    **http_options : HttpOptions
        Options of `httpx.Client`, such as `verify`, `proxy` or `trust_env`.

    Examples
    --------
    >>> with scorefold.Client(url) as server:
    ...     server.metrics([0, 1, 1, 0], [0, 1, 0, 0]).scores["accuracy"]
    0.75
    """

    _has_jobs = True

    def __init__(
        self,
        url: str,
        key: str | None = None,
        *,
        timeout: float = 150,
        patience: float = 120,
        **http_options: Unpack[HttpOptions],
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
        self.webhooks = Webhooks(self._connection)

    @documented(name="The evaluation's name.")
    def evaluation(self, name: str) -> EvaluationClient:
        """The evaluation of that name, which its first run makes.

        Examples
        --------
        >>> client.evaluation("spam").add([0, 1, 1, 0], [0, 1, 0, 0]).version
        '1'
        """
        return EvaluationClient(self._connection, name)

    @documented(EvaluationQuery)
    def evaluations(self, **query: Unpack[PageOptions]) -> list[Evaluation]:
        """List the evaluations, newest first.

        Examples
        --------
        >>> [each.name for each in client.evaluations(limit=1)]
        ['spam']
        """
        found = self._connection.pages(EvaluationPage, "/evaluations", query)
        return [linked(self._connection, each) for each in found]

    @documented(name="The monitor's name.")
    def monitor(self, name: str) -> MonitorClient:
        """The monitor of that name, which need not exist yet.

        Examples
        --------
        >>> client.monitor("checkout").define([0, 1]).name
        'checkout'
        """
        return MonitorClient(self._connection, name)

    @documented(MonitorQuery)
    def monitors(self, **query: Unpack[PageOptions]) -> list[Monitor]:
        """List the monitors, newest first.

        Examples
        --------
        >>> [each.name for each in client.monitors(limit=1)]
        ['checkout']
        """
        return self._connection.pages(MonitorPage, "/monitors", query)

    def _drift(self, tables: Sequence[Opened], options: DriftOptions) -> DriftResult:
        return ask_drift(self._connection, DriftResult, tables, options)

    def close(self) -> None:
        """Close the connection, as the end of a `with` block does.

        Examples
        --------
        >>> scorefold.Client(url).close()
        """
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def _answer(
        self, operation: OnRows[Any, Any], kind: type[Answer], call: Call, progress: bool | None
    ) -> Answer:
        return run(self._connection, operation, kind, call, progress)
