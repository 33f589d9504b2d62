"""One of a server's monitors."""

from __future__ import annotations

from pathlib import Path
from typing import Unpack

from scorefold.api.docstrings import documented
from scorefold.api.inputs.arrays import plain
from scorefold.api.scoring import keywords_of
from scorefold.api.types import Column, Data, FilePath, Labels, Table
from scorefold.client.calling import post_rows
from scorefold.client.connection import Connection, path_of
from scorefold.client.jobs import Jobs
from scorefold.client.options import BatchOptions, MonitorOptions, Period, WindowFilters
from scorefold.results import warn_of
from scorefold_schemas.jobs import Job
from scorefold_schemas.monitor_batches import Appended, Erasure, PredictionBatch, TruthBatch
from scorefold_schemas.monitor_results import Alerts, Window, WindowPage, WindowQuery
from scorefold_schemas.monitors import Monitor, MonitorRequest


class MonitorClient:
    """One of a server's monitors, as `client.monitor(name)`."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._path = connection, path_of("monitors", name)

    @documented(MonitorRequest)
    def define(self, labels: Labels, **options: Unpack[MonitorOptions]) -> Monitor:
        """Create the monitor, or replace its whole definition.

        Examples
        --------
        >>> monitor = client.monitor("payments")
        >>> monitor.define([0, 1], alerts=[{"metric": "recall", "min": 0.7}]).window
        'day'
        """
        body = plain(keywords_of(locals()))
        return warn_of(self._connection.ask(Monitor, "PUT", self._path, body=body))

    def get(self) -> Monitor:
        """Fetch the monitor's definition and status.

        Examples
        --------
        >>> monitor.get().labels
        [0, 1]
        """
        return self._connection.ask(Monitor, "GET", self._path)

    @documented(PredictionBatch)
    def predictions(
        self,
        ids: Column,
        *,
        y_pred: Column | None = None,
        y_score: Column | None = None,
        y_proba: Table | None = None,
        y_true: Column | None = None,
        data: Data | None = None,
        times: Column | None = None,
        slices: Table | None = None,
        records: Table | None = None,
        model_version: str | None = None,
        **options: Unpack[BatchOptions],
    ) -> Appended:
        """Add predictions, or correct those with the same id, version and time.

        Examples
        --------
        >>> monitor.predictions(["a1", "a2", "a3"], y_score=[0.9, 0.2, 0.6]).n
        3
        """
        keywords = keywords_of(locals())
        path = f"{self._path}/predictions"
        return post_rows(self._connection, path, PredictionBatch, Appended, keywords)

    @documented(TruthBatch)
    def truth(
        self,
        ids: Column,
        y_true: Column,
        *,
        data: Data | None = None,
        times: Column | None = None,
        **options: Unpack[BatchOptions],
    ) -> Appended:
        """Add or correct the truth of each id's latest prediction, or of the one at its `times`.

        Examples
        --------
        >>> monitor.truth(["a1", "a2", "a3"], [1, 0, 0]).n
        3
        """
        keywords = keywords_of(locals())
        return post_rows(self._connection, f"{self._path}/truth", TruthBatch, Appended, keywords)

    @documented(Erasure)
    def erase(self, ids: Column) -> Appended:
        """Remove these ids' rows and truth, and wait until they are gone.

        Examples
        --------
        >>> erased = monitor.erase(["a3"])
        """
        job = self._connection.ask(Job, "POST", f"{self._path}/erase", body={"ids": plain(ids)})
        jobs = Jobs(self._connection)
        # Not `finish`: an interrupt should not call off an erasure.
        return Appended.model_validate(jobs.result(job.id))

    @documented(WindowQuery)
    def windows(self, **query: Unpack[WindowFilters]) -> list[Window]:
        """List the windows and their scores, oldest first.

        Examples
        --------
        >>> len(monitor.windows(limit=1))
        1
        """
        return self._connection.pages(WindowPage, f"{self._path}/windows", query)

    @documented(WindowQuery)
    def alerts(self, **period: Unpack[Period]) -> Alerts:
        """Fetch the state of each alert.

        Examples
        --------
        >>> alerts = monitor.alerts(start="2026-01-01T00:00:00Z")
        """
        return self._connection.ask(Alerts, "GET", f"{self._path}/alerts", query=period)

    @documented(WindowQuery, path="A file to write it to as well.")
    def to_html(self, path: FilePath | None = None, **period: Unpack[Period]) -> str:
        """Fetch the monitor's report as a self-contained page.

        Examples
        --------
        >>> page = monitor.to_html("payments.html")
        """
        page = self._connection.read("GET", f"{self._path}/report", query=period)
        if path is not None:
            Path(path).write_bytes(page)
        return page.decode()

    def delete(self) -> None:
        """Delete the monitor and all its rows.

        Examples
        --------
        >>> monitor.delete()
        """
        self._connection.read("DELETE", self._path)
